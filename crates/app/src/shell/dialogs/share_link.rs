//! The button that makes a link to the analysis, and the link once it is made.

use std::{rc::Rc, time::Duration};

use futures::{FutureExt, future::abortable};
use gloo::timers::future::sleep;
use offlens_model::{Prose, units};
use wasm_bindgen_futures::spawn_local;
use web_sys::MouseEvent;
use yew::{Callback, Html, Properties, UseStateSetter, component, html, use_effect_with, use_state};

use crate::{
    shell::context::{AppContext, use_app},
    state::{AppAction, Place, RequestFailure},
    ui::prose,
};

/// How long "Copied" shows. Judged: long enough to be read, and over before the clipboard is likely to change.
const COPIED_NOTE_TIME: Duration = Duration::from_secs(4);

const LINK_PURPOSE: &str =
    "The analysis is inside the link, and offlens stores it on no server. Anyone who has the link can read it.";

enum LinkStatus {
    NotAsked,
    Made { link: String, just_copied: bool },
    Refused(Prose),
}

#[derive(Properties, PartialEq)]
pub struct ShareLinkProps {
    pub place: Rc<Place>,
    pub anonymise: bool,
    /// Is offered where the analysis is too large for a link.
    pub on_save_instead: Callback<MouseEvent>,
}

#[component]
pub fn ShareLink(ShareLinkProps { place, anonymise, on_save_instead }: &ShareLinkProps) -> Html {
    let app = use_app();
    let status = use_state(|| LinkStatus::NotAsked);
    let clicks = use_state(|| 0_u32);
    let sharing = make_and_copy_link(app, place.clone(), *anonymise, status.setter());
    // Another click or the end of this component stops the task, so that no stale link reaches the clipboard.
    use_effect_with(*clicks, |&clicks| {
        let (sharing, handle) = abortable(sharing);
        if clicks > 0 {
            spawn_local(sharing.map(drop));
        }
        move || handle.abort()
    });
    let onclick = Callback::from(move |_| clicks.set(*clicks + 1));

    html! {
        <>
            <div class="export">
                <button type="button" class="primary" {onclick}>{"Copy link"}</button>
                <span class="muted">{LINK_PURPOSE}</span>
            </div>
            {link_status(&status, on_save_instead)}
        </>
    }
}

/// All three cases are the same element, so that a screen reader announces the change.
fn link_status(status: &LinkStatus, on_save_instead: &Callback<MouseEvent>) -> Html {
    match status {
        LinkStatus::NotAsked => html! { <div role="status" /> },
        LinkStatus::Made { link, just_copied } => html! {
            <div class="shared-link" role="status">
                <input readonly=true aria-label="Link" value={link.clone()} />
                <span class="muted">
                    if *just_copied {
                        {"Copied, "}
                    }
                    {units::counted(link.len() as u64, "character", "characters")}
                </span>
            </div>
        },
        LinkStatus::Refused(reason) => html! {
            <div class="notice problem" role="status">
                {prose("", reason)}
                <button type="button" onclick={on_save_instead}>{"Save it as a file"}</button>
            </div>
        },
    }
}

async fn make_and_copy_link(app: AppContext, place: Rc<Place>, anonymise: bool, status: UseStateSetter<LinkStatus>) {
    let link = match app.host.share_link(&place.inputs, anonymise).await {
        Ok(link) => link,
        Err(RequestFailure::Refused(reason)) => return status.set(LinkStatus::Refused(reason)),
        Err(failure) => return app.dispatch(AppAction::Failed(failure)),
    };
    let show_link = |just_copied| status.set(LinkStatus::Made { link: link.clone(), just_copied });
    show_link(false);
    // Where the browser refuses the clipboard, the user can still copy the link from its field.
    if app.host.copy_to_clipboard(&link).await.is_ok() {
        show_link(true);
        sleep(COPIED_NOTE_TIME).await;
        show_link(false);
    }
}
