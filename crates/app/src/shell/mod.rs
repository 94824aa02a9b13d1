//! The components around the detail views: input, verdict, findings, hardware, tabs and dialogs.
//!
//! [`App`] owns the state and hands parts of it down as props. A component changes the state only by dispatching an
//! action through the context. The `hooks` turn changes of the state into requests to the worker and to the browser.

mod app;
mod change_notice;
mod compare;
mod context;
mod dialogs;
mod events;
mod hooks;
mod intake;
mod landing;
mod log_chooser;
mod notices;
mod overview;
mod panel;
mod patch;
mod pickers;
mod program_fields;
mod study;
mod subjects;
mod summary;
mod tab_bar;
mod tab_rows;
mod top_bar;
mod typed_input;
mod widgets;

pub use app::{App, AppProps};
pub use hooks::action_channel;
