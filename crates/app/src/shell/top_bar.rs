//! The bar at the top of the page.

use yew::{Html, Properties, component, html};

use super::context::use_app;
use crate::state::{AppAction, OpenDialog};

#[derive(Properties, PartialEq)]
pub struct TopBarProps {
    pub has_report: bool,
    /// A study has its own buttons for export.
    pub shows_study: bool,
}

#[component]
pub fn TopBar(&TopBarProps { has_report, shows_study }: &TopBarProps) -> Html {
    let app = use_app();
    let start_again = app.dispatching(AppAction::StartAgain);
    let show = |dialog| app.dispatching(AppAction::ShowDialog(dialog));
    html! {
        <header class="top">
            <h1><button type="button" class="brand" title="Start again" onclick={&start_again}>{"offlens"}</button></h1>
            <span class="promise">{"Nothing leaves this machine"}</span>
            // The style sheet shows this once the script has marked the page as stored.
            <span class="offline-ready">{"Ready for offline use"}</span>
            <div class="actions">
                if has_report {
                    <button type="button" class="quiet" onclick={start_again}>{"New"}</button>
                }
                if has_report && !shows_study {
                    <button type="button" class="quiet" onclick={show(OpenDialog::Export)}>{"Export"}</button>
                }
                <button type="button" class="quiet" onclick={show(OpenDialog::RuleList)}>{"Rules"}</button>
                <button type="button" class="quiet glossary" onclick={show(OpenDialog::Glossary)}>{"Glossary"}</button>
                <button type="button" class="quiet" onclick={show(OpenDialog::Help)}>{"Help"}</button>
            </div>
        </header>
    }
}
