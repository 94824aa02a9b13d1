//! The two rows of tabs: the questions, and under them the views that answer the current question.

use std::rc::Rc;

use wasm_bindgen::JsCast;
use web_sys::{Element, HtmlElement, KeyboardEvent};
use yew::{Callback, Html, Properties, TargetCast, component, html, use_mut_ref};

use super::context::{AppContext, use_app};
use crate::state::{AppAction, Mode, Tab, TabGroup};

#[derive(Properties, PartialEq)]
pub struct TabRowsProps {
    pub tabs: Rc<[Tab]>,
    pub current: Tab,
    /// Stand at the end of the first row.
    pub children: Html,
}

#[component]
pub fn TabRows(TabRowsProps { tabs, current, children }: &TabRowsProps) -> Html {
    let app = use_app();
    let current_group = TabGroup::of(*current);
    // A question opens the view that the user last had open under it.
    let last_opened = use_mut_ref(|| [Tab::default(); TabGroup::ALL.len()]);
    last_opened.borrow_mut()[current_group as usize] = *current;

    let mut questions = Vec::new();
    for group in TabGroup::ALL {
        let members = group.members(tabs);
        let remembered = members.iter().find(|&&tab| tab == last_opened.borrow()[group as usize]);
        if let Some(&opens) = remembered.or(members.first()) {
            let key = (app.mode == Mode::Page).then(|| group.key());
            questions.push(TabButton { title: group.title(tabs), opens, members, key });
        }
    }
    let view_button = |tab: Tab| TabButton { title: tab.title(), opens: tab, members: vec![tab], key: None };
    let views: Vec<TabButton> = current_group.members(tabs).into_iter().map(view_button).collect();
    html! {
        <>
            <div class="tab-bar">
                {tab_row(&app, "questions", "Questions", &questions, *current)}
                {children.clone()}
            </div>
            if views.len() > 1 {
                {tab_row(&app, "views", "Views", &views, *current)}
            }
        </>
    }
}

struct TabButton {
    title: &'static str,
    opens: Tab,
    /// The tabs that the button stands for.
    members: Vec<Tab>,
    key: Option<&'static str>,
}

/// Only the current button is a stop for the Tab key. The arrow keys lead to the others.
fn tab_row(app: &AppContext, class: &'static str, label: &'static str, buttons: &[TabButton], current: Tab) -> Html {
    let button = |TabButton { title, opens, members, key }: &TabButton| {
        let ids: Vec<&str> = members.iter().map(|tab| tab.id()).collect();
        html! {
            <button
                type="button"
                role="tab"
                data-tabs={ids.join(" ")}
                data-tab={(members.len() == 1).then(|| opens.id())}
                aria-selected={(*opens == current).to_string()}
                aria-keyshortcuts={*key}
                tabindex={(*opens != current).then_some("-1")}
                onclick={app.dispatching(AppAction::ShowTab(*opens))}
            >
                {*title}
            </button>
        }
    };
    html! {
        <div class={["tabs", class]} role="tablist" aria-label={label} onkeydown={Callback::from(follow_arrow_key)}>
            {for buttons.iter().map(button)}
        </div>
    }
}

fn follow_arrow_key(event: KeyboardEvent) {
    if event.alt_key() || event.meta_key() {
        return;
    }
    if let Some(button) = button_after_key(&event.target_unchecked_into(), &event.key()) {
        event.prevent_default();
        let button: HtmlElement = button.unchecked_into();
        let _ = button.focus();
        button.click();
    }
}

fn button_after_key(button: &Element, key: &str) -> Option<Element> {
    let row = button.parent_element()?;
    match key {
        "ArrowRight" => button.next_element_sibling().or(row.first_element_child()),
        "ArrowLeft" => button.previous_element_sibling().or(row.last_element_child()),
        "Home" => row.first_element_child(),
        "End" => row.last_element_child(),
        _ => None,
    }
}
