//! The list of findings, narrowed by the search.

use offlens_model::{Basis, Finding, Outcome, Report, Subject, units};
use wasm_bindgen::JsCast;
use web_sys::{Element, HtmlDetailsElement, HtmlElement};
use yew::{AttrValue, Html, NodeRef, Properties, component, html, use_effect_with, use_node_ref};

use super::finding_card::{FindingCard, parts_of};
use crate::{
    shell::{context::use_app, patch::SafePatch},
    state::{AppAction, OpenAnalysis},
    ui::{bring_into_view, use_on_change},
};

#[derive(Properties, PartialEq)]
pub struct FindingListProps {
    pub analysis: OpenAnalysis,
    pub selection: Option<Subject>,
    pub search: AttrValue,
    /// How often the user has asked for the next match.
    pub find_requests: u32,
    pub all_unfolded: bool,
}

#[component]
pub fn FindingList(props: &FindingListProps) -> Html {
    let FindingListProps { analysis, selection, search, find_requests, all_unfolded } = props;
    let app = use_app();
    let section = use_node_ref();
    // The list is mounted when the user comes from another tab, where they may have selected something.
    use_effect_with((section.clone(), *find_requests), |(section, _)| reveal_marked_finding(section));

    let report = &analysis.report;
    let shown = matching_findings(report, search);
    use_on_change(*find_requests, |_| {
        if !search.trim().is_empty() {
            app.dispatch(AppAction::Select(next_finding(&shown, selection.as_ref())));
        }
    });
    let has_log = report.recognised.iter().any(|part| part.kind.is_some());
    let input = if has_log { "log" } else { "source" };
    let fixes_with_saving = report.findings.iter().filter(|finding| finding.saving.is_some()).count();
    let go_to_hardware = {
        let section = section.clone();
        move |_| focus_gpu_picker(&section).unwrap_or_default()
    };
    let toggle_unfolded = app.dispatching(AppAction::SetFindingsUnfolded(!all_unfolded));
    html! {
        <section ref={section} class="findings">
            <div class="heading">
                <h2>{"What to fix first"}</h2>
                if let Some(saving) = report.saving.filter(|saving| fixes_with_saving > 1 && saving.high > 0.0) {
                    <span class="together">
                        {"All fixes together could save "}<strong>{units::seconds_range(saving)}</strong>
                    </span>
                }
                if savings_depend_on_unknown_gpu(report) {
                    <button type="button" class="link" onclick={go_to_hardware}>
                        {"Choose your GPU for a better estimate"}
                    </button>
                }
                if report.findings.len() > 1 {
                    <button type="button" class="link fold" onclick={toggle_unfolded}>
                        {if *all_unfolded { "Fold all" } else { "Unfold all" }}
                    </button>
                }
            </div>
            <SafePatch analysis={analysis.clone()} />
            if report.findings.is_empty() && report.outcome == Outcome::Healthy {
                <p class="no-findings">{format!("This {input} shows nothing to fix.")}</p>
            } else if report.findings.is_empty() {
                <p class="no-findings">{format!("offlens found nothing to fix. But this {input} does not show enough to prove that the program is fast.")}</p>
            } else if shown.is_empty() {
                <p class="no-findings">{"No finding contains the text that you searched for."}</p>
            } else {
                // A new key draws the cards anew, so that they forget what the user folded by hand.
                <div key={all_unfolded.to_string()} class="finding-list">
                    for (index, finding) in shown.into_iter().enumerate() {
                        <FindingCard
                            key={finding.id.as_str()}
                            analysis={analysis.clone()}
                            finding={finding.clone()}
                            selection={selection.clone()}
                            is_first={index == 0}
                            {all_unfolded}
                        />
                    }
                </div>
            }
        </section>
    }
}

fn savings_depend_on_unknown_gpu(report: &Report) -> bool {
    report.saving.is_some()
        && report.hardware.as_ref().is_some_and(|hardware| hardware.device.is_none())
        && report.breakdown.as_ref().is_some_and(|breakdown| breakdown.basis == Basis::Estimated)
}

/// The picker stands under the findings, and the focus scrolls it into view.
fn focus_gpu_picker(section: &NodeRef) -> Option<()> {
    let picker = section.cast::<Element>()?.parent_element()?.query_selector(".hardware select").ok()??;
    picker.unchecked_into::<HtmlElement>().focus().ok()
}

/// The findings that get a card of their own, and that mention the search themselves or in one of their parts.
fn matching_findings<'a>(report: &'a Report, search: &str) -> Vec<&'a Finding> {
    let search = search.trim().to_ascii_lowercase();
    let is_match = |whole: &&Finding| {
        mentions(whole, &search) || parts_of(report, whole).iter().any(|part| mentions(part, &search))
    };
    report.findings.iter().filter(|finding| finding.part_of.is_none()).filter(is_match).collect()
}

/// After the last finding comes the first again.
fn next_finding(shown: &[&Finding], selection: Option<&Subject>) -> Option<Subject> {
    let subject_of = |finding: &&Finding| Subject::Finding(finding.id.clone());
    let current = shown.iter().position(|finding| Some(&subject_of(finding)) == selection);
    current.and_then(|index| shown.get(index + 1)).or(shown.first()).map(subject_of)
}

fn mentions(finding: &Finding, lower_case_search: &str) -> bool {
    let has_it = |text: &str| text.to_ascii_lowercase().contains(lower_case_search);
    has_it(&finding.title)
        || has_it(finding.rule.as_str())
        || has_it(&finding.advice)
        || finding
            .detail
            .iter()
            .chain(&finding.why)
            .chain(&finding.condition)
            .chain(&finding.check)
            .any(|paragraph| has_it(paragraph))
        || finding.location.as_ref().is_some_and(|location| has_it(&location.to_string()))
}

fn reveal_marked_finding(section: &NodeRef) {
    let Some(card) = cards(section, "details.finding.marked").into_iter().next() else { return };
    card.set_open(true);
    bring_into_view(&card);
}

fn cards(section: &NodeRef, selector: &str) -> Vec<HtmlDetailsElement> {
    let Some(section) = section.cast::<Element>() else { return Vec::new() };
    let Ok(nodes) = section.query_selector_all(selector) else { return Vec::new() };
    (0..nodes.length()).filter_map(|index| nodes.get(index)).map(JsCast::unchecked_into).collect()
}
