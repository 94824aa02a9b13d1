//! The buttons that open the browser's dialogs for files and for a folder.

use web_sys::{Event, HtmlInputElement};
use yew::{AttrValue, Callback, Html, Properties, TargetCast, classes, component, html};

use crate::{host::SourceUse, shell::context::use_app};

#[derive(Properties, PartialEq)]
pub struct FileButtonProps {
    pub label: AttrValue,
    pub purpose: SourceUse,
    #[prop_or_default]
    pub is_primary: bool,
}

#[component]
pub fn FileButton(FileButtonProps { label, purpose, is_primary }: &FileButtonProps) -> Html {
    let host = use_app().host;
    let purpose = *purpose;
    let onchange = Callback::from(move |event: Event| {
        let input: HtmlInputElement = event.target_unchecked_into();
        if let Some(files) = input.files().filter(|files| files.length() > 0) {
            host.offer_files(purpose.id(), &files);
        }
        // Without this, choosing the same file again would be no change.
        input.set_value("");
    });
    let multiple = purpose != SourceUse::Calibrate;
    html! {
        <label class={classes!("button", is_primary.then_some("primary"))}>
            <input type="file" class="hidden-text" data-files={purpose.id()} {multiple} {onchange} />
            {label}
        </label>
    }
}

#[derive(Properties, PartialEq)]
pub struct FolderButtonProps {
    pub label: AttrValue,
    pub purpose: SourceUse,
}

#[component]
pub fn FolderButton(FolderButtonProps { label, purpose }: &FolderButtonProps) -> Html {
    let host = use_app().host;
    let purpose = *purpose;
    let onclick = Callback::from(move |_| host.offer_chosen_folder(purpose.id()));
    html! { <button type="button" class="button folder" {onclick}>{label}</button> }
}
