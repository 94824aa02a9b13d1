//! The hooks that connect the state to the world outside it.

mod history;
mod inbox;
mod shortcuts;
mod undo_keys;
mod view_actions;
mod worker;

pub use history::use_browser_history;
pub use inbox::{ActionInbox, action_channel, use_inbox};
pub use shortcuts::{KEY_HELP, use_shortcuts};
pub use undo_keys::use_undo_keys;
pub use view_actions::use_view_actions;
pub use worker::use_worker_requests;
