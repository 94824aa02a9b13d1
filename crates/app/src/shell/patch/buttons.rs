//! Copy and Download, for a patch.

use std::time::Duration;

use gloo::timers::future::sleep;
use offlens_model::Diff;
use yew::{AttrValue, Callback, Html, Properties, classes, component, html, use_state_eq};

use crate::{shell::context::use_app, state::RequestFailure, ui::download};

/// How long "Copied" shows. Judged: long enough to be seen, and over before the next patch is copied.
const COPIED_NOTE_TIME: Duration = Duration::from_secs(2);

const NOT_TEXT: &str = "This patch has bytes that are not UTF-8, and the clipboard would change them. Use Download.";
const NO_CLIPBOARD: &str = "The browser does not let this page use the clipboard. Use Download.";

#[derive(Properties, PartialEq)]
pub struct PatchButtonsProps {
    pub diff: Diff,
    pub file_name: AttrValue,
    /// Completes the names that a screen reader gives the buttons.
    pub subject: AttrValue,
    #[prop_or_default]
    pub is_primary: bool,
}

#[component]
pub fn PatchButtons(PatchButtonsProps { diff, file_name, subject, is_primary }: &PatchButtonsProps) -> Html {
    let app = use_app();
    let just_copied = use_state_eq(|| false);
    let copy = {
        let (diff, set_just_copied) = (diff.clone(), just_copied.setter());
        Callback::from(move |_| {
            let (diff, set_just_copied) = (diff.clone(), set_just_copied.clone());
            app.spawn(async move |app| {
                let text = str::from_utf8(&diff.bytes).map_err(|_| RequestFailure::Refused(NOT_TEXT.into()))?;
                app.host.copy_to_clipboard(text).await.map_err(|_| RequestFailure::Refused(NO_CLIPBOARD.into()))?;
                set_just_copied.set(true);
                sleep(COPIED_NOTE_TIME).await;
                set_just_copied.set(false);
                Ok(())
            });
        })
    };
    let save = {
        let (diff, file_name) = (diff.clone(), file_name.clone());
        Callback::from(move |_| download(&file_name, "text/x-diff", diff.bytes.as_slice()))
    };
    html! {
        <div class="patch-buttons">
            <span class="muted" role="status">
                if *just_copied {
                    {"Copied"}
                }
            </span>
            <button type="button" aria-label={format!("Copy {subject}")} onclick={copy}>{"Copy"}</button>
            <button
                type="button"
                class={classes!(is_primary.then_some("primary"))}
                aria-label={format!("Download {subject}")}
                onclick={save}
            >
                {"Download"}
            </button>
        </div>
    }
}
