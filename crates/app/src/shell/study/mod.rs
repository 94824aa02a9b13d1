//! The Study tab: a series of runs, how they scale, and what changed from each to the next.

mod offer;
mod runs;
mod tools;

use std::rc::Rc;

use by_address::ByAddress;
use offlens_export::study_page::ChangeRow;
use offlens_model::Prose;
use yew::{AttrValue, Html, Properties, component, html};

pub use self::offer::study_offer;
use self::{
    runs::RunTable,
    tools::{export_buttons, intake_buttons},
};
use super::{
    context::{AppContext, use_app},
    hooks::use_view_actions,
};
use crate::{
    chart::ChartHandle,
    state::{AppAction, OpenAnalysis, Place, ShownStudy, StudyStatus, Tab},
    table::DataTable,
    ui::{Highlight, prose, with_terms},
    views::ViewFigures,
};

/// Stands where the verdict of a report would.
pub fn study_summary(status: &StudyStatus) -> Html {
    let page = status.shown.as_ref().map(|shown| &shown.page);
    html! {
        <div class="summary study-summary">
            <h2 class="outcome-label">{"Study"}</h2>
            <p class="verdict" role="status">
                {with_terms(page.map_or("How does the time change from run to run?", |page| &page.verdict))}
            </p>
            {prose_list(page.map_or(&[], |page| &page.conclusions))}
        </div>
    }
}

#[derive(Properties, PartialEq)]
pub struct StudyTabProps {
    pub analysis: OpenAnalysis,
    pub place: Rc<Place>,
    pub status: StudyStatus,
    pub search: AttrValue,
    pub find_requests: u32,
}

#[component]
pub fn StudyTab(StudyTabProps { analysis, place, status, search, find_requests }: &StudyTabProps) -> Html {
    let app = use_app();
    let on_request = use_view_actions(analysis);
    let highlight =
        Highlight::new(&analysis.report, place.viewpoint.selection.as_ref(), search).with_find_requests(*find_requests);
    let inputs = &place.inputs;
    let was_interrupted =
        !inputs.study.runs.is_empty() && status.asked.is_none() && !status.is_up_to_date(&inputs.study);
    html! {
        <div class="card detail study" data-view="study">
            <div class="study-tools">
                if inputs.study.runs.is_empty() {
                    {invitation(&app, place)}
                }
                {intake_buttons()}
                if was_interrupted {
                    {app.button("Read the runs again", AppAction::ShowTab(Tab::Study))}
                }
                if let Some(shown) = status.shown.as_ref().filter(|shown| shown.page.is_study) {
                    {export_buttons(&app, &shown.inputs)}
                }
            </div>
            if let Some(shown) = &status.shown {
                <RunTable study={shown.clone()} {place} />
                <ViewFigures
                    charts={ChartHandle::all_of_study(shown)}
                    highlight={highlight.clone()}
                    on_request={&on_request}
                />
                if shown.page.is_study {
                    <section class="study-changes">
                        <h2>{"What changed"}</h2>
                        <ul>
                            for change in &shown.page.changes {
                                {change_row(&app, shown, change)}
                            }
                        </ul>
                    </section>
                    for table in &shown.tables {
                        <DataTable
                            key={table.id.as_str()}
                            table={ByAddress(table.clone())}
                            highlight={highlight.clone()}
                            on_request={&on_request}
                        />
                    }
                    <section>
                        <h2>{"Assumptions and limits"}</h2>
                        {prose_list(&shown.page.notes)}
                    </section>
                }
            }
        </div>
    }
}

fn invitation(app: &AppContext, place: &Place) -> Html {
    let sources = &place.inputs.sources;
    let request = if sources.is_empty() {
        "Drop or choose the runs of a series. For each run, give a log, a profile, a saved analysis or a folder of ranks."
    } else {
        "Have you run the program with other sizes, numbers of ranks or versions? Add those runs to see how its time \
         changes."
    };
    html! {
        <>
            {prose("invitation", request)}
            if sources.len() > 1 {
                {app.button("Study the open files as separate runs", AppAction::StudyAsSeparateRuns(sources.clone()))}
            }
        </>
    }
}

fn change_row(app: &AppContext, study: &ShownStudy, change: &ChangeRow) -> Html {
    let sources_of = |given_run: u32| study.inputs.runs[given_run as usize].sources.clone();
    let compare = change.given_runs.map(|[before, after]| {
        let onclick = app.dispatching(AppAction::OpenRunOfStudy(sources_of(before), sources_of(after)));
        html! { <button type="button" aria-label={change.button_label.clone()} {onclick}>{"Compare"}</button> }
    });
    html! { <li>{prose("", &change.text)}{compare}</li> }
}

fn prose_list(items: &[Prose]) -> Html {
    html! {
        <ul class="study-notes">
            for item in items {
                <li>{with_terms(item)}</li>
            }
        </ul>
    }
}
