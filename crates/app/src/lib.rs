//! The offlens page and its embeddable element.
//!
//! Each module uses only those below it in this list:
//!
//! - `root` is the handle by which a script mounts the app on an element.
//! - `shell` holds the components around the detail views, and the hooks that act on the state.
//! - `views` lays out the detail views.
//! - `chart` draws their charts.
//! - `table` draws their tables.
//! - `ui` holds the pieces that all of these share.
//! - `host` calls the script, which runs the worker.
//! - `state` is what the app knows, and how each action changes that. It never calls the browser.

mod chart;
mod host;
mod root;
mod shell;
mod state;
mod table;
mod ui;
mod views;
