//! Small components that several parts of the shell use. None of them knows the state.

use offlens_model::{Basis, Range};
use web_sys::{Event, HtmlInputElement, MouseEvent};
use yew::{AttrValue, Callback, Html, Properties, TargetCast, component, html};

use crate::state::InputSource;

/// How many sources a sentence names. Judged: a job can have a file for each rank, and three show which run is meant.
const NAMED_SOURCES: usize = 3;

pub fn first_source_names(sources: &[InputSource]) -> String {
    let names: Vec<&str> = sources.iter().take(NAMED_SOURCES).map(|source| source.name.as_str()).collect();
    names.join(", ")
}

#[derive(Properties, PartialEq)]
pub struct CommandLineProps {
    pub command: AttrValue,
}

/// Each word has an element of its own, so that the line wraps between words and not at the hyphens of options.
#[component]
pub fn CommandLine(CommandLineProps { command }: &CommandLineProps) -> Html {
    html! {
        <pre class="command">
            <code>
                for word in command.split_inclusive(' ') {
                    <span>{word}</span>
                }
            </code>
        </pre>
    }
}

#[derive(Properties, PartialEq)]
pub struct BasisBadgeProps {
    pub basis: Basis,
}

/// Says how far a figure is from the log.
#[component]
pub fn BasisBadge(BasisBadgeProps { basis }: &BasisBadgeProps) -> Html {
    let meaning = match basis {
        Basis::Measured => "The log contains this figure, or figures that add up to it",
        Basis::Derived => "Calculated from measured figures",
        Basis::Estimated => "Not measured: this figure comes from a model or an assumption",
    };
    html! { <span class="grounding" title={meaning}>{basis.word()}</span> }
}

#[derive(Properties, PartialEq)]
pub struct RemoveButtonProps {
    /// The name that a screen reader gives it.
    pub label: AttrValue,
    pub onclick: Callback<MouseEvent>,
}

#[component]
pub fn RemoveButton(RemoveButtonProps { label, onclick }: &RemoveButtonProps) -> Html {
    html! { <button type="button" class="remove" aria-label={label} {onclick}>{"×"}</button> }
}

#[derive(Properties, PartialEq)]
pub struct CheckboxProps {
    pub checked: bool,
    /// Gets whether the box is now ticked.
    pub on_toggle: Callback<bool>,
    pub children: Html,
}

#[component]
pub fn Checkbox(CheckboxProps { checked, on_toggle, children }: &CheckboxProps) -> Html {
    let onchange = on_toggle.reform(|event: Event| event.target_unchecked_into::<HtmlInputElement>().checked());
    html! {
        <label class="check">
            <input type="checkbox" checked={*checked} {onchange} />
            <span>{children.clone()}</span>
        </label>
    }
}

#[derive(Properties, PartialEq)]
pub struct BarRowProps {
    pub label: AttrValue,
    /// The value as text, with its unit.
    pub text: AttrValue,
    pub value: f64,
    /// The value that fills the whole track.
    pub full_scale: f64,
    /// Where the true value may lie. It is drawn over the bar.
    #[prop_or_default]
    pub bounds: Option<Range>,
}

/// A figure with a bar, to be compared with the row above or below it.
#[component]
pub fn BarRow(BarRowProps { label, text, value, full_scale, bounds }: &BarRowProps) -> Html {
    let percent = |value: f64| if *full_scale > 0.0 { 100.0 * value / full_scale } else { 0.0 };
    html! {
        <div class="predicted">
            <span class="muted">{label}</span>
            <strong>{text}</strong>
            <div class="track">
                <i style={format!("width: {:.1}%", percent(*value))} />
                if let Some(Range { low, high, .. }) = bounds.filter(|bounds| bounds.high > bounds.low) {
                    <b style={format!("left: {:.1}%; width: {:.1}%", percent(low), percent(high - low))} />
                }
            </div>
        </div>
    }
}
