//! Keeps the browser's history in step with the visited places.
//!
//! An entry of the history stands for the index of a place. The place itself, with any text of a log, stays in memory.

use gloo::{
    events::EventListener,
    history::{BrowserHistory, History},
    utils::window,
};
use yew::{hook, use_effect_with, use_mut_ref};

use crate::{
    shell::context::AppContext,
    state::{AppAction, AppState, Mode},
};

/// The state of an entry. Entries from before a reload have none, because their places are gone.
struct PlaceIndex(usize);

#[derive(Clone, Default, PartialEq)]
struct HistoryEntry {
    place_index: usize,
    /// The fragment of its URL, without the `#`.
    address: String,
}

#[hook]
pub fn use_browser_history(app: &AppContext, state: &AppState) {
    use_effect_with(app.clone(), |app| {
        let app = app.clone();
        // `History::listen` would also report the entries that this hook writes.
        let listener =
            (app.mode == Mode::Page).then(|| EventListener::new(&window(), "popstate", move |_| follow_entry(&app)));
        move || drop(listener)
    });

    let has_history = app.mode == Mode::Page;
    let was_pushed = state.visited.was_pushed;
    let last_entry = use_mut_ref(HistoryEntry::default);
    let entry = HistoryEntry { place_index: state.visited.current_index(), address: state.place().address() };
    use_effect_with(entry, move |entry| {
        if has_history && last_entry.replace(entry.clone()) != *entry {
            write_entry(entry, was_pushed);
        }
    });
}

fn follow_entry(app: &AppContext) {
    match BrowserHistory::new().location().state::<PlaceIndex>() {
        Some(index) => app.dispatch(AppAction::Revisit(index.0)),
        None => app.host.follow_url(),
    }
}

fn write_entry(entry: &HistoryEntry, is_new: bool) {
    let history = BrowserHistory::new();
    let location = history.location();
    let bare_url = format!("{}{}", location.path(), location.query_str());
    let url = if entry.address.is_empty() { bare_url.clone() } else { format!("#{}", entry.address) };
    let has_place = location.state::<PlaceIndex>().is_some();
    // The user has opened this very place by its URL, so its entry exists already.
    let was_opened_by_url = !has_place && !location.hash().is_empty();
    if !is_new || was_opened_by_url {
        return history.replace_with_state(url, PlaceIndex(entry.place_index));
    }
    if !has_place {
        // Back is to lead to the landing page, which is the first place.
        history.replace_with_state(bare_url, PlaceIndex(0));
    }
    history.push_with_state(url, PlaceIndex(entry.place_index));
}
