//! A one-line field for a value of the inputs. It shows the value that is in use, also after Undo and after a refusal.

use web_sys::{Event, HtmlInputElement};
use yew::{AttrValue, Callback, Html, Properties, TargetCast, component, html, use_effect_with, use_node_ref};

use super::context::use_app;
use crate::state::{AppAction, RequestFailure};

#[derive(Properties, PartialEq)]
pub struct TypedInputProps {
    /// The value in use.
    pub text: AttrValue,
    /// Gives the action for what the user has typed, or the reason to refuse it.
    pub read: Callback<String, Result<AppAction, String>>,
    #[prop_or_default]
    pub inputmode: Option<AttrValue>,
    #[prop_or_default]
    pub placeholder: Option<AttrValue>,
    /// Only a field that stands in no `label` needs it.
    #[prop_or_default]
    pub label: Option<AttrValue>,
}

#[component]
pub fn TypedInput(TypedInputProps { text, read, inputmode, placeholder, label }: &TypedInputProps) -> Html {
    let node = use_node_ref();
    // The text is only the default value, so a report that arrives does not wipe what the user is typing.
    use_effect_with((node.clone(), text.clone()), |(node, text)| {
        if let Some(input) = node.cast::<HtmlInputElement>() {
            input.set_value(text);
        }
    });
    let (app, read) = (use_app(), read.clone());
    let onchange = Callback::from(move |event: Event| {
        let input: HtmlInputElement = event.target_unchecked_into();
        // The value in use is no change, and must not clear the message of a refusal.
        if input.value() == input.default_value() {
            return;
        }
        app.dispatch(read.emit(input.value()).unwrap_or_else(|reason| {
            input.set_value(&input.default_value());
            AppAction::Failed(RequestFailure::Refused(reason + " The field keeps its earlier value."))
        }));
    });
    html! {
        <input
            ref={node}
            type="text"
            {inputmode}
            {placeholder}
            aria-label={label}
            autocomplete="off"
            autocapitalize="off"
            spellcheck="false"
            ~defaultValue={text.to_string()}
            {onchange}
        />
    }
}
