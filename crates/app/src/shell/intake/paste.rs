//! Catches text that arrives all at once, before the browser lays it out in a field.

use gloo::events::EventListener;
use js_sys::JsString;
use wasm_bindgen::{JsCast, prelude::wasm_bindgen};
use web_sys::{ClipboardEvent, Event, EventTarget, FileList, HtmlElement};
use yew::{AttrValue, Callback, Html, Properties, component, html, use_effect_with, use_node_ref};

use crate::{
    host::SourceUse,
    shell::{context::use_app, events::listen},
};

/// Judged: text with fewer characters is an edit and not a log, so the browser inserts it as usual.
const SHORTEST_LOG_CHARACTERS: u32 = 20;

// web-sys has both of these too, but copies their text into the wasm's memory. A paste can be 50 MB long.
#[wasm_bindgen]
extern "C" {
    type ClipboardText;
    #[wasm_bindgen(method, js_name = getData)]
    fn get_data(this: &ClipboardText, format: &str) -> JsString;

    type InsertionEvent;
    #[wasm_bindgen(method, getter)]
    fn data(this: &InsertionEvent) -> Option<JsString>;
}

pub enum Pasted {
    Text(JsString),
    Files(FileList),
}

impl Pasted {
    /// `None` where the clipboard holds neither files nor anything but white space.
    pub fn from_clipboard(event: &Event) -> Option<Self> {
        let clipboard = event.unchecked_ref::<ClipboardEvent>().clipboard_data()?;
        let text = clipboard.unchecked_ref::<ClipboardText>().get_data("text/plain");
        if text.trim().length() > 0 {
            return Some(Self::Text(text));
        }
        clipboard.files().filter(|files| files.length() > 0).map(Self::Files)
    }

    fn is_small_edit(&self) -> bool {
        matches!(self, Self::Text(text) if text.length() < SHORTEST_LOG_CHARACTERS)
    }
}

/// Hands logs that are pasted into `field` to `on_log`, for as long as the listeners are kept.
pub fn listen_for_logs(field: &EventTarget, on_log: Callback<Pasted>) -> [EventListener; 2] {
    let take = move |event: &Event, pasted: Option<Pasted>| {
        if let Some(log) = pasted.filter(|pasted| !pasted.is_small_edit()) {
            event.prevent_default();
            on_log.emit(log);
        }
    };
    let take_inserted = take.clone();
    [
        listen(field, "paste", move |event| take(event, Pasted::from_clipboard(event))),
        // Text also arrives without a paste, as from the clipboard of an on-screen keyboard.
        listen(field, "beforeinput", move |event| {
            take_inserted(event, event.unchecked_ref::<InsertionEvent>().data().map(Pasted::Text));
        }),
    ]
}

#[derive(Properties, PartialEq)]
pub struct PasteFieldProps {
    pub label: AttrValue,
    pub purpose: SourceUse,
}

/// A field that takes a pasted log and does not show it.
#[component]
pub fn PasteField(PasteFieldProps { label, purpose }: &PasteFieldProps) -> Html {
    let host = use_app().host;
    let field = use_node_ref();
    use_effect_with((field.clone(), *purpose), move |(field, purpose)| {
        let field = field.cast::<HtmlElement>().expect("an effect runs after its element is drawn");
        let purpose = purpose.id();
        let on_log = Callback::from(move |pasted| match pasted {
            Pasted::Text(text) => host.offer_text_as_file(purpose, &text),
            Pasted::Files(files) => host.offer_files(purpose, &files),
        });
        let listeners = listen_for_logs(&field, on_log);
        move || drop(listeners)
    });
    html! { <textarea ref={field} data-paste={purpose.id()} rows="1" aria-label={label} placeholder="Paste it here" /> }
}
