//! Carries actions from outside the component tree to the reducer.
//!
//! Yew mounts a component a moment after it is asked to. The channel keeps what the script sends before then.

use std::{cell::Cell, rc::Rc};

use futures::{
    StreamExt,
    channel::mpsc::{UnboundedReceiver, unbounded},
};
use wasm_bindgen_futures::spawn_local;
use yew::{Callback, hook, use_effect_with};

use crate::{shell::context::AppContext, state::AppAction};

/// The receiving end of [`action_channel`]. The app takes it out when it is mounted.
#[derive(Clone)]
pub struct ActionInbox(Rc<Cell<Option<UnboundedReceiver<AppAction>>>>);

impl PartialEq for ActionInbox {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }
}

pub fn action_channel() -> (Callback<AppAction>, ActionInbox) {
    let (sender, receiver) = unbounded();
    let send = Callback::from(move |action| {
        // Sending fails only where no app is left to act on it.
        let _ = sender.unbounded_send(action);
    });
    (send, ActionInbox(Rc::new(Cell::new(Some(receiver)))))
}

#[hook]
pub fn use_inbox(app: &AppContext, inbox: &ActionInbox) {
    let app = app.clone();
    use_effect_with(inbox.clone(), move |inbox| {
        let Some(mut actions) = inbox.0.take() else { return };
        spawn_local(async move {
            while let Some(action) = actions.next().await {
                app.dispatch(action);
            }
        });
    });
}
