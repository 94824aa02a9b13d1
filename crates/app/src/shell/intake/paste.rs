//! Catches text that arrives all at once, before the browser lays it out in a field.

use gloo::events::EventListener;
use js_sys::JsString;
use wasm_bindgen::{JsCast, prelude::wasm_bindgen};
use web_sys::{ClipboardEvent, Event, FileList, HtmlTextAreaElement};
use yew::{AttrValue, Callback, Html, Properties, component, html, use_effect_with, use_node_ref};

use super::paste_target::PASTED_TEXT;
use crate::{
    host::SourceUse,
    shell::{
        context::{AppContext, use_app},
        events::listen,
    },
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
    /// The clipboard has neither files nor anything but white space.
    Nothing,
}

impl Pasted {
    pub fn from_clipboard(event: &Event) -> Self {
        let text = clipboard_text(event);
        if text.trim().length() > 0 {
            return Self::Text(text);
        }
        let files = event.unchecked_ref::<ClipboardEvent>().clipboard_data().and_then(|clipboard| clipboard.files());
        files.filter(|files| files.length() > 0).map_or(Self::Nothing, Self::Files)
    }

    /// Text becomes a file with this `name`.
    pub fn offer(&self, app: &AppContext, purpose: SourceUse, name: &str) {
        match self {
            Self::Text(text) => app.host.offer_text_as_file(purpose.id(), text, name),
            Self::Files(files) => app.host.offer_files(purpose.id(), files),
            Self::Nothing => app.host.refuse_empty_paste(),
        }
    }
}

fn clipboard_text(event: &Event) -> JsString {
    let clipboard = event.unchecked_ref::<ClipboardEvent>().clipboard_data();
    clipboard.map_or_else(|| "".into(), |clipboard| clipboard.unchecked_ref::<ClipboardText>().get_data("text/plain"))
}

/// Whether a paste is a few characters that go into a text, and leave some of that text.
fn is_small_edit(event: &Event, field: &HtmlTextAreaElement) -> bool {
    let selects_all = field.selection_start() == Ok(Some(0)) && field.selection_end() == Ok(Some(field.text_length()));
    !selects_all && (1..SHORTEST_LOG_CHARACTERS).contains(&clipboard_text(event).length())
}

/// Hands logs that are pasted into `field` to `on_log`, for as long as the listeners are kept.
pub fn listen_for_logs(field: &HtmlTextAreaElement, on_log: Callback<Pasted>) -> [EventListener; 2] {
    let (pasted_field, on_inserted) = (field.clone(), on_log.clone());
    [
        listen(field, "paste", move |event| {
            let pasted = Pasted::from_clipboard(event);
            let is_long = matches!(&pasted, Pasted::Text(text) if text.length() >= SHORTEST_LOG_CHARACTERS);
            if is_long || !is_small_edit(event, &pasted_field) {
                event.prevent_default();
                on_log.emit(pasted);
            }
        }),
        // Text also arrives without a paste, as from the clipboard of an on-screen keyboard.
        listen(field, "beforeinput", move |event| {
            let inserted = event.unchecked_ref::<InsertionEvent>().data();
            if let Some(text) = inserted.filter(|text| text.length() >= SHORTEST_LOG_CHARACTERS) {
                event.prevent_default();
                on_inserted.emit(Pasted::Text(text));
            }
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
    let app = use_app();
    let field = use_node_ref();
    use_effect_with((field.clone(), *purpose), move |(field, purpose)| {
        let field = field.cast::<HtmlTextAreaElement>().expect("an effect runs after its element is drawn");
        let purpose = *purpose;
        let on_log = Callback::from(move |pasted: Pasted| pasted.offer(&app, purpose, PASTED_TEXT));
        let listeners = listen_for_logs(&field, on_log);
        move || drop(listeners)
    });
    html! { <textarea ref={field} data-paste={purpose.id()} rows="1" aria-label={label} placeholder="Paste the log here" /> }
}
