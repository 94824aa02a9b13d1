//! The keys that work anywhere on the page.

use gloo::utils::window;
use wasm_bindgen::JsCast;
use web_sys::{HtmlElement, KeyboardEvent};
use yew::{NodeRef, hook, use_effect_with};

use crate::{
    shell::{
        context::AppContext,
        events::{is_in_field, listen},
    },
    state::{AppAction, OpenDialog, TabGroup},
};

pub struct KeyHelp {
    pub keys: &'static str,
    pub effect: &'static str,
}

pub const KEY_HELP: [KeyHelp; 8] = [
    KeyHelp { keys: "1 to 4", effect: "Open a question. Press the key again for its next view" },
    KeyHelp { keys: "/", effect: "Search the view. Enter goes to the next match" },
    KeyHelp { keys: "Esc", effect: "Clear the selection and the search" },
    KeyHelp { keys: "Arrows", effect: "Move among tabs, rows and the marks of a chart" },
    KeyHelp { keys: "Ctrl+V", effect: "Add the clipboard to this run. On Compare or Study, give it as another run" },
    KeyHelp { keys: "Ctrl+Z", effect: "Undo the last change of the input" },
    KeyHelp { keys: "Shift+Ctrl+Z", effect: "Redo that change" },
    KeyHelp { keys: "?", effect: "Show this help" },
];

#[hook]
pub fn use_shortcuts(app: &AppContext, search_field: &NodeRef, dialog_is_open: bool) {
    let app = app.clone();
    let search_field = search_field.clone();
    let is_active = app.mode.owns_window() && !dialog_is_open;
    use_effect_with(is_active, move |&is_active| {
        let on_key = move |event: &web_sys::Event| handle_key(event.unchecked_ref(), &app, &search_field);
        let listener = is_active.then(|| listen(&window(), "keydown", on_key));
        move || drop(listener)
    });
}

fn handle_key(event: &KeyboardEvent, app: &AppContext, search_field: &NodeRef) {
    let is_for_the_browser = event.ctrl_key() || event.meta_key() || event.alt_key();
    if is_for_the_browser || event.default_prevented() || is_in_field(event) {
        return;
    }
    match event.key().as_str() {
        "/" => {
            if let Some(field) = search_field.cast::<HtmlElement>() {
                let _ = field.focus();
            }
        }
        "?" => app.dispatch(AppAction::ShowDialog(OpenDialog::Help)),
        "Escape" => app.dispatch(AppAction::ClearSelectionAndSearch),
        key => {
            let Some(group) = TabGroup::ALL.into_iter().find(|group| group.key() == key) else { return };
            app.dispatch(AppAction::ShowNextTabOf(group));
        }
    }
    event.prevent_default();
}
