//! The form that puts the user's own kernel on the roofline.

use std::{ops::Range, rc::Rc};

use offlens_model::{Options, UserPoint, units};
use web_sys::{HtmlInputElement, HtmlSelectElement, SubmitEvent};
use yew::{Callback, Html, NodeRef, Properties, component, html, use_memo, use_node_ref, use_state};

use super::expression::evaluate;
use crate::ui::ViewRequest;

/// Judged: no kernel takes under a picosecond or does 1e30 operations, and a logarithmic axis cannot show zero.
const PLAUSIBLE_FIGURES: Range<f64> = 1e-12..1e30;

const INSTRUCTIONS: &str = "Count the kernel's floating-point operations (FLOP), and the bytes that it reads and writes \
    in GPU memory. Measure its time in seconds. You can type arithmetic, such as 2*4096^3.";

struct PointField {
    label: &'static str,
    example: &'static str,
}

const FIELDS: [PointField; 4] = [
    PointField { label: "Name", example: "my kernel" },
    PointField { label: "FLOP", example: "2*4096^3" },
    PointField { label: "Bytes", example: "3*8*4096^2" },
    PointField { label: "Seconds", example: "2.28" },
];

#[derive(Properties, PartialEq)]
pub struct OwnPointsProps {
    pub options: Rc<Options>,
    pub on_request: Callback<ViewRequest>,
}

#[component]
pub fn OwnPoints(props: &OwnPointsProps) -> Html {
    let inputs = use_memo((), |()| FIELDS.map(|_| NodeRef::default()));
    let precision = use_node_ref();
    let problem = use_state(String::new);
    let onsubmit = {
        let inputs = inputs.clone();
        let precision = precision.clone();
        let problem = problem.clone();
        let options = props.options.clone();
        let on_request = props.on_request.clone();
        move |event: SubmitEvent| {
            event.prevent_default();
            match read_point(inputs.each_ref().map(typed_text), options.points.len()) {
                Ok(point) => {
                    problem.set(String::new());
                    let mut options = Options::clone(&options);
                    let is_single_precision =
                        precision.cast::<HtmlSelectElement>().is_some_and(|select| select.value() == "single");
                    options.points.push(UserPoint { is_single_precision, ..point });
                    on_request.emit(ViewRequest::SetOptions(Box::new(options)));
                }
                Err(sentence) => problem.set(sentence),
            }
        }
    };
    html! {
        <div class="own-points">
            <div class="view-bar"><h2>{"Add your own kernel"}</h2></div>
            <p class="caption">{INSTRUCTIONS}</p>
            <form class="own-point" aria-label="Add your own kernel" {onsubmit}>
                for (field, input) in FIELDS.iter().zip(inputs.iter()) {
                    <label>
                        <span>{field.label}</span>
                        <input ref={input} placeholder={field.example} autocomplete="off" spellcheck="false" />
                    </label>
                }
                <label>
                    <span>{"Precision"}</span>
                    <select ref={precision} aria-label="Precision">
                        <option value="double" selected=true>{"Double (FP64)"}</option>
                        <option value="single">{"Single (FP32)"}</option>
                    </select>
                </label>
                <button>{"Add"}</button>
            </form>
            <p class="problem" role="alert">{problem.as_str()}</p>
            for index in 0..props.options.points.len() {
                {added_point(index, props)}
            }
        </div>
    }
}

fn added_point(index: usize, OwnPointsProps { options, on_request }: &OwnPointsProps) -> Html {
    let point = &options.points[index];
    let precision = if point.is_single_precision { "FP32" } else { "FP64" };
    let options = options.clone();
    let onclick = on_request.reform(move |_| {
        let mut options = Options::clone(&options);
        options.points.remove(index);
        ViewRequest::SetOptions(Box::new(options))
    });
    html! {
        <div class="readout">
            <code>{&*point.label}</code>
            <span>{format!("{precision}, moves {} in {}", units::bytes(point.bytes), units::seconds(point.seconds))}</span>
            <button type="button" aria-label={format!("Remove {}", point.label)} {onclick}>{"Remove"}</button>
        </div>
    }
}

fn typed_text(input: &NodeRef) -> String {
    input.cast::<HtmlInputElement>().map(|input| input.value()).unwrap_or_default()
}

/// The error is a sentence for the user.
fn read_point([name, flop, bytes, seconds]: [String; 4], earlier_points: usize) -> Result<UserPoint, String> {
    let [_, flop_field, bytes_field, seconds_field] = &FIELDS;
    let label = match name.trim() {
        "" => format!("Your kernel {}", earlier_points + 1),
        name => name.to_owned(),
    };
    Ok(UserPoint {
        label: label.as_str().into(),
        flop: read_figure(&flop, flop_field)?,
        bytes: read_figure(&bytes, bytes_field)?,
        seconds: read_figure(&seconds, seconds_field)?,
        is_single_precision: false,
    })
}

fn read_figure(text: &str, PointField { label, example }: &PointField) -> Result<f64, String> {
    match evaluate(text) {
        Some(figure) if PLAUSIBLE_FIGURES.contains(&figure) => Ok(figure),
        _ => Err(format!(
            "{label} must be a positive number, with a point for decimals, or arithmetic such as {example}."
        )),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_point_without_a_name_is_numbered() {
        let point = read_point([" ", "2^3", "4", "0.5"].map(String::from), 2);
        assert_eq!(
            point,
            Ok(UserPoint {
                label: "Your kernel 3".into(),
                flop: 8.0,
                bytes: 4.0,
                seconds: 0.5,
                is_single_precision: false
            })
        );
    }

    #[test]
    fn the_first_bad_field_is_named() {
        let problem = read_point(["k", "1", "0", "-1"].map(String::from), 0).unwrap_err();
        assert!(problem.starts_with("Bytes must be"), "{problem}");
    }
}
