//! A drawn chart, and the component that shows it.

use std::rc::Rc;

use by_address::ByAddress;
use yew::{AttrValue, Html, Properties, classes, component, html};

use super::hits::HitArea;
use crate::ui::pixels;

pub struct Picture {
    pub title: AttrValue,
    pub width: f64,
    pub height: f64,
    /// From the back to the front.
    pub paths: Vec<PicturePath>,
    pub labels: Vec<PictureLabel>,
    pub hit_areas: Vec<HitArea>,
}

/// All shapes of one look.
pub struct PicturePath {
    pub class: AttrValue,
    pub outline: AttrValue,
}

pub struct PictureLabel {
    pub class: &'static str,
    pub left: f64,
    pub baseline: f64,
    pub text: AttrValue,
}

#[derive(Properties, PartialEq)]
pub struct PictureSvgProps {
    pub picture: ByAddress<Rc<Picture>>,
}

/// The picture is compared by its address, so a moving pointer does not render this again.
#[component]
pub fn PictureSvg(PictureSvgProps { picture }: &PictureSvgProps) -> Html {
    html! {
        <svg
            class="picture"
            role="img"
            aria-label={&picture.title}
            width={pixels(picture.width)}
            height={pixels(picture.height)}
            viewBox={format!("0 0 {} {}", picture.width, picture.height)}
        >
            for path in &picture.paths {
                <path class={&path.class} d={&path.outline} />
            }
            <g>
                for label in &picture.labels {
                    <text class={classes!(label.class)} x={pixels(label.left)} y={pixels(label.baseline)}>
                        {&label.text}
                    </text>
                }
            </g>
        </svg>
    }
}
