//! The frame that all dialogs share.

use web_sys::HtmlDialogElement;
use yew::{AttrValue, Html, NodeRef, Properties, component, html, use_effect_with, use_node_ref};

use crate::{
    shell::{context::use_app, widgets::RemoveButton},
    state::AppAction,
};

#[derive(Properties, PartialEq)]
pub struct ModalProps {
    pub title: AttrValue,
    /// Is attached to the part that scrolls, so that a dialog can focus it.
    #[prop_or_default]
    pub body: NodeRef,
    pub children: Html,
}

/// Is open for as long as it is mounted.
#[component]
pub fn Modal(ModalProps { title, body, children }: &ModalProps) -> Html {
    let app = use_app();
    let dialog = use_node_ref();
    use_effect_with(dialog.clone(), |dialog| {
        let dialog = dialog.cast::<HtmlDialogElement>().expect("an effect runs after its element is drawn");
        // This fails only where the app has been taken out of the document meanwhile.
        let _ = dialog.show_modal();
        // Closing gives the focus back to the control that had it. Merely removing the element would not.
        move || dialog.close()
    });
    html! {
        <dialog ref={dialog} aria-label={title} closedby="any" onclose={app.dispatching(AppAction::CloseDialog)}>
            <div class="dialog-title">
                <h2>{title}</h2>
                <RemoveButton label="Close" onclick={app.dispatching(AppAction::CloseDialog)} />
            </div>
            <div ref={body} class="dialog-body" tabindex="0">{children.clone()}</div>
        </dialog>
    }
}
