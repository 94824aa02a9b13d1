//! One finding: a row that unfolds into its explanation, its fix and its evidence.

use offlens_model::{Evidence, Finding, Range, Report, Saving, Subject, units};
use yew::{Html, Properties, classes, component, html};

use super::evidence::EvidenceQuote;
use crate::{
    shell::{
        context::use_app,
        patch::{FindingPatch, patch_tag},
        subjects::{is_about, subject_name},
        widgets::BasisBadge,
    },
    state::{AppAction, OpenAnalysis, OpenDialog},
    ui::{TermMarker, inline_prose, with_terms},
};

/// How many of a finding's subjects get a button. Judged: the most important come first, and more than about two
/// rows of buttons would push the next finding away.
const SUBJECT_BUTTONS: usize = 8;

/// The findings that the fix of `whole` also cures. They are drawn inside its card, one level deep.
pub fn parts_of<'a>(report: &'a Report, whole: &Finding) -> Vec<&'a Finding> {
    if whole.part_of.is_some() {
        return Vec::new();
    }
    report.findings.iter().filter(|part| part.part_of.as_ref() == Some(&whole.id)).collect()
}

#[derive(Properties, PartialEq)]
pub struct FindingCardProps {
    pub analysis: OpenAnalysis,
    pub finding: Finding,
    pub selection: Option<Subject>,
    /// The first card starts unfolded. The user folds and unfolds a card without the app's knowledge.
    #[prop_or_default]
    pub is_first: bool,
    pub all_unfolded: bool,
}

#[component]
pub fn FindingCard(
    FindingCardProps { analysis, finding, selection, is_first, all_unfolded }: &FindingCardProps,
) -> Html {
    let app = use_app();
    let parts = parts_of(&analysis.report, finding);
    let is_marked = selection
        .as_ref()
        .is_some_and(|subject| is_about(finding, subject) || parts.iter().any(|part| is_about(part, subject)));
    html! {
        <details
            class={classes!("finding", finding.severity.word(), is_marked.then_some("marked"))}
            data-rule={finding.rule.to_string()}
            open={*is_first || *all_unfolded}
        >
            <summary onclick={app.dispatching(AppAction::Select(Some(Subject::Finding(finding.id.clone()))))}>
                {headline(finding)}
                if let Some(saving) = &finding.saving {
                    <SavingAmount saving={saving.clone()} />
                }
            </summary>
            <div class="finding-body">
                <div class="explanation">{explanation(finding)}</div>
                if finding.fix.is_some() || finding.snippet.is_some() {
                    <div class="code-change">
                        <FindingPatch finding={finding.clone()} />
                        if let Some(snippet) = &finding.snippet {
                            {titled("The change, as code", html! { <pre><code>{snippet}</code></pre> })}
                        }
                    </div>
                }
                <div class="grounds">
                    {grounds(analysis, finding)}
                    <FindingLinks analysis={analysis.clone()} finding={finding.clone()} selection={selection.clone()} />
                </div>
                if !parts.is_empty() {
                    <div class="parts">
                        <h3>{"The same change also fixes"}</h3>
                        for part in parts {
                            <FindingCard
                                analysis={analysis.clone()}
                                finding={part.clone()}
                                selection={selection.clone()}
                                {all_unfolded}
                            />
                        }
                    </div>
                }
            </div>
        </details>
    }
}

fn headline(finding: &Finding) -> Html {
    html! {
        <span class="headline">
            <span class="title">{with_terms(&finding.title)}</span>
            <span class="facts">
                <span class="severity">{finding.severity.word()}</span>
                if let Some(location) = &finding.location {
                    <span class="place">{location.to_string()}</span>
                }
                {finding.fix.as_ref().map(patch_tag)}
                <span class="gist">{inline_prose(first_sentence(&finding.advice))}</span>
            </span>
        </span>
    }
}

fn first_sentence(text: &str) -> &str {
    text.split_inclusive(". ").next().unwrap_or_default()
}

fn titled(heading: &'static str, content: Html) -> Html {
    html! { <div class="titled"><h3>{heading}</h3>{content}</div> }
}

/// What happens, why it costs, what to change, and how to check.
fn explanation(finding: &Finding) -> Html {
    let mut terms = TermMarker::default();
    html! {
        <>
            if !finding.detail.is_empty() {
                {titled("What happens", finding.detail.iter().map(|text| terms.paragraph(text)).collect())}
            }
            if let Some(why) = &finding.why {
                {titled(finding.why_heading(), terms.paragraph(why))}
            }
            // A patch shows its condition beside its buttons.
            if let (Some(condition), None) = (&finding.condition, &finding.fix) {
                <div class="condition">{titled("Condition: check this first", terms.paragraph(condition))}</div>
            }
            if !finding.advice.is_empty() {
                <div class="fix">{titled(finding.advice_heading(), terms.paragraph(&finding.advice))}</div>
            }
            if let Some(check) = &finding.check {
                {titled("How to check", terms.paragraph(check))}
            }
        </>
    }
}

/// The source line, the evidence and the assumption behind the finding.
fn grounds(analysis: &OpenAnalysis, finding: &Finding) -> Html {
    let assumption = finding.saving.as_ref().map_or("", |saving| &saving.assumption);
    let quote =
        |evidence: &Evidence| html! { <EvidenceQuote analysis={analysis.clone()} evidence={evidence.clone()} /> };
    html! {
        <>
            // A patch shows the line already.
            if let (Some(statement), Some(location), None) = (&finding.statement, &finding.location, &finding.fix) {
                {titled("In the source", html! {
                    <div class="statement">
                        <span class="at">{location.line}</span>
                        <code>{statement.trim()}</code>
                    </div>
                })}
            }
            if !finding.evidence.is_empty() {
                {titled("In the log", html! { <div class="evidence-lines">{for finding.evidence.iter().map(quote)}</div> })}
            }
            if !assumption.is_empty() {
                <details class="more estimate">
                    <summary>{"How the saving was estimated"}</summary>
                    <p>{with_terms(assumption)}</p>
                </details>
            }
        </>
    }
}

#[derive(Properties, PartialEq)]
struct FindingLinksProps {
    analysis: OpenAnalysis,
    finding: Finding,
    selection: Option<Subject>,
}

/// Buttons that select what the finding is about, and one that opens the page of its rule.
#[component]
fn FindingLinks(FindingLinksProps { analysis, finding, selection }: &FindingLinksProps) -> Html {
    let app = use_app();
    let subject_button = |subject: &Subject| {
        let is_selected = selection.as_ref() == Some(subject);
        let next_selection = if is_selected { None } else { Some(subject.clone()) };
        html! {
            <button
                type="button"
                class="subject"
                title="Select it in every view"
                aria-pressed={is_selected.to_string()}
                onclick={app.dispatching(AppAction::Select(next_selection))}
            >
                {inline_prose(&subject_name(&analysis.report, subject))}
            </button>
        }
    };
    let show_rule = app.dispatching(AppAction::ShowDialog(OpenDialog::RulePage(finding.rule.to_string())));
    html! {
        <div class="links">
            for subject in finding.subjects.iter().take(SUBJECT_BUTTONS) {
                {subject_button(subject)}
            }
            <button type="button" class="link rule" onclick={show_rule}>{format!("About the rule {}", finding.rule)}</button>
        </div>
    }
}

#[derive(Properties, PartialEq)]
struct SavingAmountProps {
    saving: Saving,
}

#[component]
fn SavingAmount(SavingAmountProps { saving }: &SavingAmountProps) -> Html {
    let SavingText { amount, bounds } = saving_text(saving.seconds);
    html! {
        <span class="saving">
            <span class="amount">
                <span class="muted">{"saves "}</span>
                <strong>{amount}</strong>
                if let Some(share) = saving.share {
                    <span class="share">{units::percent(share)}</span>
                }
            </span>
            <span class="bounds">{bounds}<BasisBadge basis={saving.basis} /></span>
        </span>
    }
}

struct SavingText {
    amount: String,
    /// Empty where the bounds would add nothing to the amount.
    bounds: String,
}

/// The times are compared as they are written, so that bounds which round to one figure are left out.
fn saving_text(seconds: Range) -> SavingText {
    let low = units::seconds(seconds.low);
    let estimate = units::seconds(seconds.estimate);
    let high = units::seconds(seconds.high);
    if low == high {
        return SavingText { amount: estimate, bounds: String::new() };
    }
    if seconds.low == 0.0 && estimate == high {
        return SavingText { amount: format!("up to {high}"), bounds: String::new() };
    }
    SavingText { amount: estimate, bounds: format!("{low} to {high}") }
}
