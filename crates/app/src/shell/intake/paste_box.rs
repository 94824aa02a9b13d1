//! The paste box. It also takes what is pasted anywhere else in the app, outside other fields.

use std::cell::Cell;

use gloo::{events::EventListener, timers::callback::Timeout};
use js_sys::JsString;
use web_sys::{FocusEvent, HtmlTextAreaElement, InputEvent, MouseEvent};
use yew::{
    AttrValue, Callback, Html, Properties, TargetCast, component, html, use_callback, use_effect_with, use_node_ref,
};

use super::paste::{Pasted, listen_for_logs};
use crate::{
    host::{Host, SourceUse, text_of},
    shell::{
        context::{AppContext, use_app},
        events::{is_in_field, listen},
    },
    state::InputSource,
};

/// Judged: longer than the gap between two keys, and short enough to seem at once.
const TYPING_PAUSE_MS: u32 = 350;

#[derive(Properties, PartialEq)]
pub struct PasteBoxProps {
    pub placeholder: AttrValue,
    /// The source whose text the box takes each time that `resets` goes up. In between, the text is the user's own.
    pub source: Option<InputSource>,
    pub resets: u32,
}

#[component]
pub fn PasteBox(PasteBoxProps { placeholder, source, resets }: &PasteBoxProps) -> Html {
    let app = use_app();
    let node = use_node_ref();
    let drawn_box = {
        let node = node.clone();
        move || node.cast::<HtmlTextAreaElement>().expect("an effect runs after its element is drawn")
    };
    use_effect_with(app.clone(), {
        let drawn_box = drawn_box.clone();
        move |app| {
            let listeners = (listen_in_box(app, drawn_box()), listen_outside_fields(app, drawn_box()));
            move || drop(listeners)
        }
    });
    let source = source.clone();
    use_effect_with(*resets, move |&resets| {
        let text = source.as_ref().and_then(text_of).unwrap_or_default();
        // Setting the same text again would move the caret.
        if resets > 0 && drawn_box().value() != text {
            drawn_box().set_value(&text);
        }
    });

    let end_of_typing = Cell::new(None);
    let oninput = use_callback(app.host, move |event: InputEvent, host| {
        let (host, paste_box) = (host.clone(), event.target_unchecked_into::<HtmlTextAreaElement>());
        let analyse = move || host.offer_text(SourceUse::BoxText.id(), &paste_box.value());
        end_of_typing.set(Some(Timeout::new(TYPING_PAUSE_MS, analyse)));
    });
    let onfocusout = |event: FocusEvent| {
        event.target_unchecked_into::<HtmlTextAreaElement>().scroll_to_with_x_and_y(0.0, 0.0);
    };
    html! {
        <textarea
            ref={node}
            class="box"
            aria-label="Log text"
            {placeholder}
            spellcheck="false"
            autocomplete="off"
            wrap="off"
            {oninput}
            {onfocusout}
            onmousedown={unfold_at_end}
        />
    }
}

/// The folded box shows its first line, where a click would put the next paste in mid-sentence.
fn unfold_at_end(event: MouseEvent) {
    let paste_box: HtmlTextAreaElement = event.target_unchecked_into();
    if !paste_box.matches(".loaded :not(:focus)").unwrap_or(false) {
        return;
    }
    event.prevent_default();
    let end = paste_box.text_length();
    let _ = paste_box.focus();
    let _ = paste_box.set_selection_range(end, end);
    paste_box.set_scroll_top(paste_box.scroll_height());
}

fn listen_in_box(app: &AppContext, paste_box: HtmlTextAreaElement) -> [EventListener; 2] {
    let host = app.host.clone();
    let field = paste_box.clone();
    let on_log = Callback::from(move |pasted| match pasted {
        Pasted::Text(text) => paste_at_caret(&host, &paste_box, &text),
        Pasted::Files(files) => host.offer_files(SourceUse::New.id(), &files),
    });
    listen_for_logs(&field, on_log)
}

fn paste_at_caret(host: &Host, paste_box: &HtmlTextAreaElement, text: &JsString) {
    let length = paste_box.text_length();
    let start = paste_box.selection_start().ok().flatten().unwrap_or(length);
    let end = paste_box.selection_end().ok().flatten().unwrap_or(length);
    let keeps_text = end - start < length;
    if host.fits_in_box(text) {
        // A log that follows another starts on a line of its own.
        let follows_open_line = keeps_text && start == length && !paste_box.value().ends_with('\n');
        let inserted = if follows_open_line { JsString::from("\n").concat(text) } else { text.clone() };
        let _ = paste_box.set_range_text_with_start_and_end_and_mode(&String::from(inserted), start, end, "end");
        host.offer_text(SourceUse::BoxText.id(), &paste_box.value());
    } else {
        host.offer_text_as_file(if keeps_text { SourceUse::Add } else { SourceUse::New }.id(), text);
    }
    // The keys are the page's again, and the box folds away from the report.
    let _ = paste_box.blur();
}

/// A paste outside all fields starts a new analysis.
fn listen_outside_fields(app: &AppContext, paste_box: HtmlTextAreaElement) -> EventListener {
    let host = app.host.clone();
    let purpose = SourceUse::New.id();
    listen(&app.input_scope(), "paste", move |event| {
        if is_in_field(event) {
            return;
        }
        event.prevent_default();
        match Pasted::from_clipboard(event) {
            Some(Pasted::Text(text)) if host.fits_in_box(&text) => {
                let text = String::from(text);
                paste_box.set_value(&text);
                host.offer_text(purpose, &text);
            }
            Some(Pasted::Text(text)) => host.offer_text_as_file(purpose, &text),
            Some(Pasted::Files(files)) => host.offer_files(purpose, &files),
            None => {}
        }
    })
}
