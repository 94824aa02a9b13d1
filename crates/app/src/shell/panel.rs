//! The panel under the tabs, which shows the current one.

use std::rc::Rc;

use by_address::ByAddress;
use offlens_model::{Options, views::View};
use yew::{AttrValue, Html, Properties, component, html};

use super::{
    compare::CompareTab,
    context::use_app,
    hooks::use_view_actions,
    overview::{AboutTheAnswer, FindingList, WhatIfPanel},
    pickers::HardwarePickers,
    program_fields::ProgramFields,
    study::StudyTab,
};
use crate::{
    state::{ComparisonStatus, Mode, OpenAnalysis, Place, StudyStatus, Tab},
    views::DetailView,
};

/// On the page, the first of these views that has data is also drawn under the findings.
const VIEWS_UNDER_FINDINGS: [View; 5] = [View::Bandwidth, View::Kernels, View::Loops, View::Tree, View::Copies];

#[derive(Properties, PartialEq)]
pub struct TabPanelProps {
    pub analysis: OpenAnalysis,
    pub place: Rc<Place>,
    /// The options that the user last asked for. Controls show these, so they do not jump back while the user waits.
    pub wanted_options: Rc<Options>,
    pub search: AttrValue,
    pub find_requests: u32,
    pub comparison: ComparisonStatus,
    pub study: StudyStatus,
    pub findings_unfolded: bool,
}

#[component]
pub fn TabPanel(props: &TabPanelProps) -> Html {
    let TabPanelProps { analysis, place, wanted_options, search, comparison, study, findings_unfolded, .. } = props;
    let app = use_app();
    let on_view_action = use_view_actions(analysis);
    let tab = place.viewpoint.tab;
    let find_requests = props.find_requests;
    let detail_view = |view: View| {
        html! {
            <DetailView
                report={ByAddress(analysis.report.clone())}
                options={&place.inputs.options}
                {view}
                selection={place.viewpoint.selection.clone()}
                {search}
                find_requests={if tab == Tab::Findings { 0 } else { find_requests }}
                log_at={place.viewpoint.log_position}
                on_request={&on_view_action}
            />
        }
    };

    // A new key makes the content forget what the user folded, sorted or typed in it.
    let source_ids: String = place.inputs.sources.iter().map(|source| source.id.as_str()).collect();
    let key = format!("{} {source_ids}", tab.id());
    let content = match tab {
        Tab::Findings => html! {
            <div {key} class="overview">
                <FindingList
                    analysis={analysis.clone()}
                    selection={place.viewpoint.selection.clone()}
                    {search}
                    {find_requests}
                    all_unfolded={findings_unfolded}
                />
                <AboutTheAnswer analysis={analysis.clone()} options={&place.inputs.options} {wanted_options} />
                <WhatIfPanel analysis={analysis.clone()} {wanted_options} />
                if let Some(view) = view_under_findings(analysis, app.mode) {
                    <section class="closer">
                        <h2>{view.title()}</h2>
                        {detail_view(view)}
                    </section>
                }
            </div>
        },
        Tab::Detail(view) => html! {
            <div {key} class="card">
                if view == View::Copies {
                    <ProgramFields analysis={analysis.clone()} options={&place.inputs.options} />
                }
                if matches!(view, View::Bandwidth | View::Roofline | View::Copies) {
                    <HardwarePickers used={analysis.report.hardware.clone()} {wanted_options} />
                }
                {detail_view(view)}
            </div>
        },
        Tab::Compare => html! {
            <CompareTab {key} analysis={analysis.clone()} {place} status={comparison.clone()} {search} {find_requests} />
        },
        Tab::Study => html! {
            <StudyTab {key} analysis={analysis.clone()} {place} status={study.clone()} {search} {find_requests} />
        },
    };
    html! { <div class="panel" role="tabpanel" aria-label={tab.title()}>{content}</div> }
}

fn view_under_findings(analysis: &OpenAnalysis, mode: Mode) -> Option<View> {
    if mode != Mode::Page {
        return None;
    }
    VIEWS_UNDER_FINDINGS.into_iter().find(|view| analysis.tabs.contains(&Tab::Detail(*view)))
}
