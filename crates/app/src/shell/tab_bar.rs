//! The tabs, with the selection and the search box.

use offlens_model::{Subject, units};
use web_sys::{InputEvent, KeyboardEvent};
use yew::{AttrValue, Html, NodeRef, Properties, component, html};

use super::{
    context::use_app,
    subjects::{is_about, subject_name},
    tab_rows::TabRows,
    widgets::RemoveButton,
};
use crate::{
    state::{AppAction, OpenAnalysis, Tab, Viewpoint},
    ui::{inline_prose, input_value},
};

#[derive(Properties, PartialEq)]
pub struct TabBarProps {
    pub analysis: OpenAnalysis,
    pub viewpoint: Viewpoint,
    pub search: AttrValue,
    /// Is attached to the search box, so that a shortcut can focus it.
    pub search_field: NodeRef,
}

#[component]
pub fn TabBar(TabBarProps { analysis, viewpoint, search, search_field }: &TabBarProps) -> Html {
    let app = use_app();
    let oninput = app.dispatcher.reform(|event: InputEvent| AppAction::Search(input_value(&event).into()));
    let onkeydown = move |event: KeyboardEvent| {
        if event.key() == "Enter" {
            app.dispatch(AppAction::FindNext);
        }
    };
    html! {
        <TabRows tabs={analysis.tabs.clone()} current={viewpoint.tab}>
            if let Some(subject) = &viewpoint.selection {
                <SelectionChip analysis={analysis.clone()} subject={subject.clone()} current_tab={viewpoint.tab} />
            }
            <input
                ref={search_field}
                type="search"
                class="search"
                aria-label="Search"
                placeholder="Search"
                autocomplete="off"
                value={search}
                {oninput}
                {onkeydown}
            />
        </TabRows>
    }
}

#[derive(Properties, PartialEq)]
struct SelectionChipProps {
    analysis: OpenAnalysis,
    subject: Subject,
    current_tab: Tab,
}

#[component]
fn SelectionChip(SelectionChipProps { analysis, subject, current_tab }: &SelectionChipProps) -> Html {
    let app = use_app();
    let related_findings = analysis.report.findings.iter().filter(|finding| is_about(finding, subject)).count();
    html! {
        <div class="selection">
            <span class="name">{inline_prose(&subject_name(&analysis.report, subject))}</span>
            if related_findings > 0 && *current_tab != Tab::Findings {
                <button type="button" class="link" onclick={app.dispatching(AppAction::ShowTab(Tab::Findings))}>
                    {units::counted(related_findings as u64, "finding", "findings")}
                </button>
            }
            <RemoveButton label="Clear the selection" onclick={app.dispatching(AppAction::Select(None))} />
        </div>
    }
}
