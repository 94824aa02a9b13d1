//! The ways in which the user gives logs: typing, pasting, dropping and choosing files.
//!
//! These components hand text and files to the script, which wraps them as sources and offers them to the app. The bytes
//! of a log stay in the script's Blobs, and never enter the memory of the page's wasm.

mod drop_zones;
mod file_button;
mod paste;
mod paste_box;
mod paste_target;
mod source_list;
mod undo_buttons;

use yew::{Html, html};

pub use self::{
    drop_zones::DropZones,
    file_button::{FileButton, FolderButton},
    paste::PasteField,
    paste_target::PasteTarget,
};
use self::{paste_box::PasteBox, source_list::SourceList, undo_buttons::undo_buttons};
use super::context::AppContext;
use crate::{
    host::SourceUse,
    state::{AppState, Mode},
};

/// The box is the same element before and after input, so it keeps its text, caret and undo history.
pub fn intake(app: &AppContext, state: &AppState, has_report: bool) -> Html {
    let sources = &state.place().inputs.sources;
    let placeholder = if has_report {
        "Paste more of this run: a profiler table, compiler feedback or source code"
    } else {
        "Paste a trace, a profiler table, compiler feedback, a whole job output or source here. \
         Or drop files or a folder: .nsys-rep, .ncu-rep, .sqlite, .db and PyTorch traces open as they are."
    };
    let source_in_box = sources.iter().find(|source| source.is_in_box).cloned();
    // Files that are chosen while the first are being read join those. In an element, `New` is for its author's log.
    let first_purpose = if state.is_busy() || app.mode != Mode::Page { SourceUse::Add } else { SourceUse::New };
    html! {
        <div class="intake">
            if has_report {
                <SourceList sources={sources.clone()} analysis={state.analysis.clone()} />
            }
            <PasteBox {placeholder} source={source_in_box} resets={state.box_resets} target={PasteTarget::of(state)} />
            if has_report {
                <FileButton label="Add files" purpose={SourceUse::Add} />
                <FolderButton label="Add a folder" purpose={SourceUse::Add} />
            } else {
                <FileButton label="Choose files" purpose={first_purpose} is_primary=true />
                <FolderButton label="Choose a folder" purpose={first_purpose} />
            }
            if !has_report && app.mode == Mode::Page {
                <span class="muted">{"Read in this tab. Nothing is uploaded or stored, and the browser enforces that."}</span>
            }
            {undo_buttons(app, state)}
        </div>
    }
}
