//! The paste box. It also takes what is pasted anywhere else in the app, outside other fields.

use std::cell::Cell;

use gloo::timers::callback::Timeout;
use js_sys::JsString;
use web_sys::{Event, FocusEvent, HtmlTextAreaElement, InputEvent, MouseEvent};
use yew::{
    AttrValue, Callback, Html, Properties, TargetCast, component, html, use_callback, use_effect_with, use_node_ref,
};

use super::{
    paste::{Pasted, listen_for_logs},
    paste_target::PasteTarget,
};
use crate::{
    host::{SourceUse, text_of},
    shell::{
        context::{AppContext, use_app},
        events::{is_in_text_field, listen},
    },
    state::{AppAction, InputSource, Purpose},
};

/// Judged: longer than the gap between two keys, and short enough to seem at once.
const TYPING_PAUSE_MS: u32 = 350;

#[derive(Properties, PartialEq)]
pub struct PasteBoxProps {
    pub placeholder: AttrValue,
    /// The source whose text the box takes each time that `resets` goes up. In between, the text is the user's own.
    pub source: Option<InputSource>,
    pub resets: u32,
    pub target: PasteTarget,
}

#[component]
pub fn PasteBox(PasteBoxProps { placeholder, source, resets, target }: &PasteBoxProps) -> Html {
    let app = use_app();
    let node = use_node_ref();
    let drawn_box = {
        let node = node.clone();
        move || node.cast::<HtmlTextAreaElement>().expect("an effect runs after its element is drawn")
    };
    use_effect_with((app.clone(), *target), {
        let drawn_box = drawn_box.clone();
        move |(app, target)| {
            let taker = PasteTaker { app: app.clone(), paste_box: drawn_box(), target: *target };
            let in_box = taker.clone();
            let in_box = listen_for_logs(&drawn_box(), Callback::from(move |pasted| in_box.take_in_box(pasted)));
            let on_page = listen(&app.input_scope(), "paste", move |event| taker.take_on_page(event));
            move || drop((in_box, on_page))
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

#[derive(Clone)]
struct PasteTaker {
    app: AppContext,
    paste_box: HtmlTextAreaElement,
    target: PasteTarget,
}

impl PasteTaker {
    fn take_in_box(&self, pasted: Pasted) {
        let length = self.paste_box.text_length();
        let start = self.paste_box.selection_start().ok().flatten().unwrap_or(length);
        let end = self.paste_box.selection_end().ok().flatten().unwrap_or(length);
        let replaces_text = length > 0 && end - start == length;
        let purpose = if replaces_text { SourceUse::OverBoxText } else { SourceUse::Join };
        match pasted {
            Pasted::Text(text) if self.app.host.belongs_in_box(&text) => self.insert(&text, start, end),
            Pasted::Text(_) => pasted.offer(&self.app, purpose, self.target.name),
            _ => pasted.offer(&self.app, SourceUse::Join, self.target.name),
        }
        // The keys are the page's again, and the box folds away from the report.
        let _ = self.paste_box.blur();
    }

    fn take_on_page(&self, event: &Event) {
        if is_in_text_field(event) {
            return;
        }
        event.prevent_default();
        let length = self.paste_box.text_length();
        match Pasted::from_clipboard(event) {
            Pasted::Text(text) if self.target.is_box && self.app.host.belongs_in_box(&text) => {
                self.insert(&text, length, length);
            }
            pasted => pasted.offer(&self.app, self.target.purpose, self.target.name),
        }
    }

    /// Puts `text` in the place of the characters from `start` to `end`, and has the box analysed.
    fn insert(&self, text: &JsString, start: u32, end: u32) {
        let Self { app, paste_box, target } = self;
        let text = String::from(text);
        let length = paste_box.text_length();
        let is_appended = length > 0 && start == length;
        // A log that follows another starts on a line of its own.
        let line_break = if is_appended && !paste_box.value().ends_with('\n') { "\n" } else { "" };
        let _ = paste_box.set_range_text_with_start_and_end_and_mode(&[line_break, &text].concat(), start, end, "end");
        let box_text = app.host.source_of_text(&paste_box.value()).into();
        app.dispatch(if !target.has_box_text {
            AppAction::GiveSources(Purpose::JoinRun, vec![box_text])
        } else if end - start == length {
            AppAction::GiveSources(Purpose::BoxReplaced, vec![box_text])
        } else {
            let appended = is_appended.then(|| app.host.source_of_text(&text).into());
            let lines = text.lines().filter(|line| !line.trim().is_empty()).count() as u64;
            AppAction::PasteIntoText { box_text, appended, lines }
        });
    }
}
