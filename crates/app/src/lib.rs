//! The offlens page and its embeddable element.
//!
//! Each module uses only those below it in this list:
//!
//! - `root` is the handle by which a script mounts the app on an element.
//! - `shell` holds the components around the detail views, and the hooks that act on the state.
//! - `views` and `chart` draw the detail views, and `ui` holds the pieces that they share with the shell.
//! - `host` calls the script, which runs the worker.
//! - `state` is what the app knows, and how each action changes that. It never calls the browser.

mod chart;
mod dom;
mod host;
mod root;
mod shell;
mod state;
mod ui;
mod views;
