//! The row of tabs, with the selection and the search box.

use std::rc::Rc;

use offlens_model::{Subject, units};
use wasm_bindgen::JsCast;
use web_sys::{Element, HtmlElement, InputEvent, KeyboardEvent};
use yew::{AttrValue, Callback, Html, NodeRef, Properties, component, html, use_node_ref};

use super::{
    context::use_app,
    hooks::digit_of_tab,
    subjects::{is_about, subject_name},
    widgets::RemoveButton,
};
use crate::{
    state::{AppAction, Mode, OpenAnalysis, Tab, Viewpoint},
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
        <div class="tab-bar">
            <TabList tabs={analysis.tabs.clone()} current={viewpoint.tab} />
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
        </div>
    }
}

#[derive(Properties, PartialEq)]
struct TabListProps {
    tabs: Rc<[Tab]>,
    current: Tab,
}

/// Only the current tab is a stop for the Tab key. The arrow keys lead to the others.
#[component]
fn TabList(TabListProps { tabs, current }: &TabListProps) -> Html {
    let app = use_app();
    let list = use_node_ref();
    let onkeydown = {
        let (app, list, tabs, current) = (app.clone(), list.clone(), tabs.clone(), *current);
        Callback::from(move |event: KeyboardEvent| {
            if event.alt_key() || event.meta_key() {
                return;
            }
            let Some(tab) = tab_after_key(&tabs, current, &event.key()) else { return };
            event.prevent_default();
            focus_tab(&list, tab);
            app.dispatch(AppAction::ShowTab(tab));
        })
    };
    html! {
        <div ref={list} class="tabs" role="tablist" aria-label="Views" {onkeydown}>
            for (index, &tab) in tabs.iter().enumerate() {
                <button
                    type="button"
                    role="tab"
                    data-tab={tab.id()}
                    aria-selected={(tab == *current).to_string()}
                    aria-keyshortcuts={if app.mode == Mode::Page { digit_of_tab(index) } else { None }}
                    tabindex={if tab == *current { None } else { Some("-1") }}
                    onclick={app.dispatching(AppAction::ShowTab(tab))}
                >
                    {tab.title()}
                </button>
            }
        </div>
    }
}

fn tab_after_key(tabs: &[Tab], current: Tab, key: &str) -> Option<Tab> {
    let index = tabs.iter().position(|tab| *tab == current)?;
    let last = tabs.len() - 1;
    let next_index = match key {
        "ArrowRight" if index == last => 0,
        "ArrowRight" => index + 1,
        "ArrowLeft" if index == 0 => last,
        "ArrowLeft" => index - 1,
        "Home" => 0,
        "End" => last,
        _ => return None,
    };
    Some(tabs[next_index])
}

fn focus_tab(list: &NodeRef, tab: Tab) {
    let Some(list) = list.cast::<Element>() else { return };
    if let Ok(Some(button)) = list.query_selector(&format!("[data-tab={}]", tab.id())) {
        let _ = button.unchecked_into::<HtmlElement>().focus();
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

#[cfg(test)]
mod tests {
    use offlens_model::views::View;

    use super::*;

    #[test]
    fn the_arrow_keys_wrap_around() {
        let log = Tab::Detail(View::Log);
        let tabs = [Tab::Findings, log, Tab::Compare];
        assert_eq!(tab_after_key(&tabs, Tab::Findings, "ArrowRight"), Some(log));
        assert_eq!(tab_after_key(&tabs, Tab::Findings, "ArrowLeft"), Some(Tab::Compare));
        assert_eq!(tab_after_key(&tabs, Tab::Compare, "ArrowRight"), Some(Tab::Findings));
        assert_eq!(tab_after_key(&tabs, log, "End"), Some(Tab::Compare));
        assert_eq!(tab_after_key(&tabs, log, "Enter"), None);
    }
}
