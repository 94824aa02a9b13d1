//! The keys for Undo and Redo. In a text field they stay the browser's, and undo the typing there.

use wasm_bindgen::JsCast;
use web_sys::{Event, KeyboardEvent};
use yew::{hook, use_effect_with};

use crate::{
    shell::{
        context::AppContext,
        events::{is_in_text_field, listen},
    },
    state::{AppAction, AppState, UndoDirection},
};

#[hook]
pub fn use_undo_keys(app: &AppContext, state: &AppState) {
    let is_active = state.has_undo_steps() && state.dialog.is_none();
    use_effect_with((app.clone(), is_active), |(app, is_active)| {
        let scope = app.input_scope();
        let app = app.clone();
        let listener = is_active.then(|| listen(&scope, "keydown", move |event| handle_key(event, &app)));
        move || drop(listener)
    });
    // An element hears keys only while it has the focus, which a paste or the removal of a button takes away.
    let needs_focus = is_active && !app.mode.owns_window();
    let host = app.host.clone();
    use_effect_with(state.place().inputs.sources.clone(), move |_| {
        if needs_focus {
            host.take_lost_focus();
        }
    });
}

fn handle_key(event: &Event, app: &AppContext) {
    let Some(direction) = direction_of(event.unchecked_ref()).filter(|_| !is_in_text_field(event)) else { return };
    event.prevent_default();
    // The page around an element must not undo something of its own as well.
    event.stop_propagation();
    app.dispatch(AppAction::TakeUndoStep(direction));
}

fn direction_of(event: &KeyboardEvent) -> Option<UndoDirection> {
    if !(event.ctrl_key() || event.meta_key()) || event.alt_key() {
        return None;
    }
    // On a keyboard without Latin letters, the position of the key counts.
    let key = if event.key().is_ascii() { event.key() } else { event.code() };
    match key.as_str() {
        "z" | "Z" | "KeyZ" if event.shift_key() => Some(UndoDirection::Redo),
        "z" | "Z" | "KeyZ" => Some(UndoDirection::Undo),
        "y" | "KeyY" if event.ctrl_key() => Some(UndoDirection::Redo),
        _ => None,
    }
}
