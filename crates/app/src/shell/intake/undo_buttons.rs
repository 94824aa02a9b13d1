//! The buttons for Undo and Redo.

use yew::{Html, html};

use crate::{
    shell::context::AppContext,
    state::{AppAction, AppState, UndoDirection},
};

/// Nothing before the first change. After that both buttons stay, so that neither vanishes while it has the focus.
pub fn undo_buttons(app: &AppContext, state: &AppState) -> Html {
    let button = |direction, label: &'static str, keys: &'static str| {
        let onclick = app.dispatching(AppAction::TakeUndoStep(direction));
        let is_disabled = (!state.has_step(direction)).to_string();
        html! { <button type="button" class="quiet" title={keys} aria-disabled={is_disabled} {onclick}>{label}</button> }
    };
    html! {
        if state.has_undo_steps() {
            <div class="undo">
                {button(UndoDirection::Undo, "Undo", "Ctrl+Z or ⌘Z")}
                {button(UndoDirection::Redo, "Redo", "Shift+Ctrl+Z or Shift+⌘Z")}
            </div>
        }
    }
}
