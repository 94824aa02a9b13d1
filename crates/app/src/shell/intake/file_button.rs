//! A button that opens the browser's file dialog.

use web_sys::{Event, HtmlInputElement};
use yew::{AttrValue, Callback, Html, Properties, TargetCast, classes, component, html};

use crate::{host::SourceUse, shell::context::use_app};

#[derive(Properties, PartialEq)]
pub struct FileButtonProps {
    pub label: AttrValue,
    pub purpose: SourceUse,
    #[prop_or_default]
    pub is_primary: bool,
    /// Whether the dialog chooses a folder, with all the files in it.
    #[prop_or_default]
    pub takes_folder: bool,
}

#[component]
pub fn FileButton(FileButtonProps { label, purpose, is_primary, takes_folder }: &FileButtonProps) -> Html {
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
            if *takes_folder {
                <input type="file" class="hidden-text" data-folder={purpose.id()} webkitdirectory=true {onchange} />
            } else {
                <input type="file" class="hidden-text" data-files={purpose.id()} {multiple} {onchange} />
            }
            {label}
        </label>
    }
}
