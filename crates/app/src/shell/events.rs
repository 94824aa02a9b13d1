//! Helps with the events that `html!` cannot listen to: those of the window and the document, and `beforeinput`.

use gloo::events::{EventListener, EventListenerOptions};
use wasm_bindgen::JsCast;
use web_sys::{Element, Event, EventTarget};

/// A listener that may prevent the event's default, which gloo's plain one may not. It ends when it is dropped.
pub fn listen(target: &EventTarget, kind: &'static str, handler: impl FnMut(&Event) + 'static) -> EventListener {
    EventListener::new_with_options(target, kind, EventListenerOptions::enable_prevent_default(), handler)
}

/// The element that an event comes from, also where that lies in a shadow root.
pub fn original_target(event: &Event) -> Option<Element> {
    event.composed_path().get(0).dyn_into().ok()
}

/// Whether the event comes from a control that takes typing.
pub fn is_in_field(event: &Event) -> bool {
    is_in_text_field(event) || comes_from(event, "select")
}

/// Whether the event comes from a field in which the browser itself pastes and undoes.
pub fn is_in_text_field(event: &Event) -> bool {
    comes_from(event, "textarea, input:not([type=checkbox], [type=radio], [type=file])")
}

fn comes_from(event: &Event, selector: &str) -> bool {
    original_target(event).is_some_and(|target| target.matches(selector).unwrap_or(false))
}
