//! The Compare tab: the run on the screen against one made after a change.

use std::rc::Rc;

use by_address::ByAddress;
use offlens_model::{Change, Finding, units};
use yew::{AttrValue, Callback, Html, Properties, component, html};

use super::{
    context::use_app,
    hooks::use_view_actions,
    intake::{FileButton, PasteField},
    widgets::{BarRow, BasisBadge, first_source_names},
};
use crate::{
    host::SourceUse,
    state::{AppAction, ComparedRuns, ComparisonStatus, OpenAnalysis, Place},
    table::DataTable,
    ui::{Highlight, download, inline_prose, prose, with_terms},
};

#[derive(Properties, PartialEq)]
pub struct CompareTabProps {
    pub analysis: OpenAnalysis,
    pub place: Rc<Place>,
    pub status: ComparisonStatus,
    pub search: AttrValue,
    pub find_requests: u32,
}

#[component]
pub fn CompareTab(CompareTabProps { analysis, place, status, search, find_requests }: &CompareTabProps) -> Html {
    let app = use_app();
    let compared = match status {
        ComparisonStatus::Done(compared) => Some(compared),
        _ => None,
    };
    let heading = match compared {
        Some(_) => format!("The run after the change: {}", first_source_names(&place.inputs.sources_after_change)),
        None => {
            "Have you changed the program? Give the log of a run after the change, to see what is faster.".to_owned()
        }
    };
    let download_markdown = |compared: &Rc<ComparedRuns>| {
        let compared = compared.clone();
        Callback::from(move |_| download("offlens-comparison.md", "text/markdown", compared.markdown.as_str()))
    };
    let highlight = Highlight::new(&analysis.report, None, search).with_find_requests(*find_requests);
    html! {
        <div class="card compare">
            <div class="compare-intake">
                <p>{heading}</p>
                <PasteField label="Log of the run after" purpose={SourceUse::Compare} />
                <FileButton label="Choose files" purpose={SourceUse::Compare} />
                if let Some(compared) = compared {
                    <button type="button" onclick={app.dispatching(AppAction::SwapRuns)}>
                        {"Swap before and after"}
                    </button>
                    <button type="button" onclick={download_markdown(compared)}>{"Markdown"}</button>
                }
            </div>
            if let Some(compared) = compared {
                <ComparisonResult analysis={analysis.clone()} {compared} {highlight} />
            }
        </div>
    }
}

#[derive(Properties, PartialEq)]
struct ComparisonResultProps {
    analysis: OpenAnalysis,
    compared: Rc<ComparedRuns>,
    highlight: Highlight,
}

#[component]
fn ComparisonResult(ComparisonResultProps { analysis, compared, highlight }: &ComparisonResultProps) -> Html {
    let on_view_action = use_view_actions(analysis);
    let comparison = &compared.comparison;
    html! {
        <div class="compared">
            <h2 class="hidden-text">{"What changed"}</h2>
            <p class="outcome" role="status">{with_terms(&comparison.verdict)}</p>
            if !comparison.is_comparable() {
                <div class="mismatches">
                    <h3>{"Not comparable"}</h3>
                    for reason in comparison.reasons() {
                        {prose("reason", reason)}
                    }
                </div>
            }
            for check in &comparison.checks {
                {prose("result-check", check)}
            }
            for caveat in &comparison.caveats {
                {prose("muted", caveat)}
            }
            <div class="changes-of-figures">
                for change in comparison.per_step.iter().chain(&comparison.figures) {
                    <FigureChange change={change.clone()} shows_growth={comparison.do_figures_compare()} />
                }
            </div>
            <div class="fates">
                <h2 class="hidden-text">{"Findings"}</h2>
                <FindingGroup title="Fixed" findings={comparison.fixed.clone()} />
                <FindingGroup title="New" findings={comparison.new.clone()} />
                <FindingGroup title="Remaining" findings={comparison.remaining.clone()} />
                if !comparison.unchecked.is_empty() {
                    <FindingGroup title="Not checked" findings={comparison.unchecked.clone()} />
                }
            </div>
            for table in &compared.tables {
                <DataTable
                    key={table.id.as_str()}
                    table={ByAddress(table.clone())}
                    highlight={highlight.clone()}
                    on_request={&on_view_action}
                />
            }
        </div>
    }
}

#[derive(Properties, PartialEq)]
struct FigureChangeProps {
    change: Change,
    /// False where the runs cannot be compared, so that a fall is no gain.
    shows_growth: bool,
}

#[component]
fn FigureChange(FigureChangeProps { change, shows_growth }: &FigureChangeProps) -> Html {
    let full_scale = change.before.max(change.after);
    html! {
        <div class="change">
            <p>
                {&change.label}
                if *shows_growth {
                    <strong>{change.write_growth()}</strong>
                }
                <BasisBadge basis={change.basis} />
            </p>
            <BarRow label="Before" text={change.unit.write(change.before)} value={change.before} {full_scale} />
            <BarRow label="After" text={change.unit.write(change.after)} value={change.after} {full_scale} />
        </div>
    }
}

/// `None` where the title names the place already.
fn place_beside_title(finding: &Finding) -> Option<String> {
    let place = finding.location.as_ref()?.to_string();
    let is_whole_place = |rest: &str| !rest.starts_with(|next: char| next.is_ascii_digit());
    let is_in_title = finding.title.split(place.as_str()).skip(1).any(is_whole_place);
    (!is_in_title).then_some(place)
}

#[derive(Properties, PartialEq)]
struct FindingGroupProps {
    title: AttrValue,
    findings: Vec<Finding>,
}

#[component]
fn FindingGroup(FindingGroupProps { title, findings }: &FindingGroupProps) -> Html {
    html! {
        <div data-fate={title}>
            <h3>{format!("{title}: {}", units::count(findings.len() as u64))}</h3>
            <ul>
                for finding in findings {
                    <li class={finding.severity.word()} data-rule={finding.rule.to_string()}>
                        <span class="severity">{finding.severity.word()}</span>
                        {" "}
                        {inline_prose(&finding.title)}
                        {" "}
                        if let Some(place) = place_beside_title(finding) {
                            <span class="place">{place}</span>
                        }
                    </li>
                }
            </ul>
        </div>
    }
}
