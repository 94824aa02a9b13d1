//! The one choice of a rank, which stands above each view that draws a single rank.

use std::rc::Rc;

use by_address::ByAddress;
use offlens_model::{
    Report, Subject,
    views::{RankMenu, View},
};
use web_sys::{Event, HtmlSelectElement};
use yew::{Callback, Html, Properties, component, html, use_effect_with, use_node_ref};

use crate::ui::{Highlight, ViewRequest, inline_prose, input_value};

#[derive(Properties, PartialEq)]
pub struct RankChooserProps {
    pub report: ByAddress<Rc<Report>>,
    pub view: View,
    /// Without the search, so that typing does not draw thousands of entries again.
    pub highlight: Highlight,
    pub on_request: Callback<ViewRequest>,
}

/// It is empty for a run of one process, and in a view that shows all ranks.
#[component]
pub fn RankChooser(RankChooserProps { report, view, highlight, on_request }: &RankChooserProps) -> Html {
    let select = use_node_ref();
    let menu = report.views.rank_menu.as_ref();
    // Once the user has picked something, a `select` ignores the `selected` attributes of its options.
    use_effect_with(report.clone(), {
        let (select, chosen) = (select.clone(), menu.map_or(0, |menu| menu.chosen));
        move |_| {
            if let Some(select) = select.cast::<HtmlSelectElement>() {
                select.set_selected_index(chosen as i32);
            }
        }
    });
    let Some(menu) = menu else { return Html::default() };
    let Some(of_view) = menu.views.iter().find(|of_view| of_view.view == *view) else { return Html::default() };

    // A selected rank follows the choice, so that the page never names two ranks as the current one.
    let is_rank_selected = matches!(highlight.selected().first(), Some(Subject::Process(_)));
    let on_choose = on_request.reform(move |rank| {
        if is_rank_selected { ViewRequest::Select(Some(Subject::Process(rank))) } else { ViewRequest::ChooseRank(rank) }
    });
    let onchange = on_choose.reform(|event: Event| input_value(&event).parse().unwrap_or(0));
    html! {
        <div class="rank-chooser">
            <label>
                <span>{&menu.label}</span>
                <select ref={select} aria-label={menu.label.clone()} {onchange}>
                    for (rank, name) in menu.names.iter().enumerate() {
                        <option value={rank.to_string()}>{name}</option>
                    }
                </select>
            </label>
            {shortcut(menu, highlight, &on_choose)}
            <p role="status">{inline_prose(&of_view.note)}</p>
        </div>
    }
}

/// Leads to a rank that has the selected finding, or else to the rank of the verdict. The button stays once it is
/// there, so that it keeps the focus.
fn shortcut(menu: &RankMenu, highlight: &Highlight, on_choose: &Callback<u32>) -> Html {
    let (rank, reason) = match rank_of_selected_finding(menu, highlight) {
        Some(rank) => (rank, "The selected finding is about "),
        None => (menu.of_verdict, "The verdict describes "),
    };
    html! {
        <span class="aside">
            {reason}
            <button type="button" class="link" onclick={on_choose.reform(move |_| rank)}>
                {&menu.names[rank as usize]}
            </button>
        </span>
    }
}

/// The chosen rank is preferred, if the finding is about several.
fn rank_of_selected_finding(menu: &RankMenu, highlight: &Highlight) -> Option<u32> {
    let [Subject::Finding(_), subjects @ ..] = highlight.selected() else { return None };
    if subjects.contains(&Subject::Process(menu.chosen)) {
        return Some(menu.chosen);
    }
    subjects.iter().find_map(|subject| match subject {
        Subject::Process(rank) => Some(*rank),
        _ => None,
    })
}
