//! The outcome, the verdict, the command to run next, the figures and the one bar.

use offlens_model::{Breakdown, Figure, Part, units};
use yew::{Html, Properties, component, html};

use super::widgets::{BasisBadge, CommandLine};
use crate::{
    state::OpenAnalysis,
    ui::{TermMarker, activity_class, with_terms},
};

/// The `flex-grow` of a whole bar. CSS leaves part of a row empty where the factors add up to less than 1.
const WHOLE_BAR_GROWTH: f64 = 1000.0;

#[derive(Properties, PartialEq)]
pub struct ReportSummaryProps {
    pub analysis: OpenAnalysis,
    /// Stands under the verdict.
    pub question: Html,
}

#[component]
pub fn ReportSummary(ReportSummaryProps { analysis, question }: &ReportSummaryProps) -> Html {
    let report = &analysis.report;
    let mut terms = TermMarker::default();
    html! {
        <div class="summary">
            <div>
                <p class="outcome-label" data-outcome={report.outcome.word()}>{report.outcome.label()}</p>
                <p class="verdict" role="status">{terms.inline(&report.verdict)}</p>
                for note in &report.verdict_notes {
                    <p class="verdict-note">{terms.inline(note)}</p>
                }
                if let Some(step) = &report.next_step {
                    <div class="next-step">
                        <p><strong>{"Run next: "}</strong>{terms.inline(&step.gives)}</p>
                        <CommandLine command={step.command.clone()} />
                    </div>
                }
            </div>
            {question.clone()}
            if let Some(breakdown) = &report.breakdown {
                <BreakdownBar breakdown={breakdown.clone()} />
            }
        </div>
    }
}

#[derive(Properties, PartialEq)]
struct BreakdownBarProps {
    breakdown: Breakdown,
}

/// The legend holds every figure of the bar, so a screen reader can skip the bar.
#[component]
fn BreakdownBar(BreakdownBarProps { breakdown }: &BreakdownBarProps) -> Html {
    let value_of = |part: &Part| breakdown.unit.write(part.value);
    html! {
        <figure class="breakdown">
            <figcaption>
                <span>{with_terms(&breakdown.title)}</span>
                <strong>{breakdown.unit.write(breakdown.total)}</strong>
                <BasisBadge basis={breakdown.basis} />
            </figcaption>
            <div class="time-bar" aria-hidden="true">
                for part in &breakdown.parts {
                    <span
                        class={activity_class(part.activity)}
                        style={format!("flex-grow: {:.1}", part.share * WHOLE_BAR_GROWTH)}
                        title={format!("{}: {}, {}", part.label, value_of(part), units::percent(part.share))}
                    />
                }
            </div>
            <ul class="time-legend">
                for part in &breakdown.parts {
                    <li>
                        <i class={activity_class(part.activity)} />
                        <span class="label">{with_terms(&part.label)}</span>
                        <strong>{value_of(part)}</strong>
                        <span class="muted">{units::percent(part.share)}</span>
                    </li>
                }
            </ul>
        </figure>
    }
}

/// The few figures that describe the whole run.
pub fn key_figures(figures: &[Figure]) -> Html {
    html! {
        if !figures.is_empty() {
            <dl class="key-figures">
                for figure in figures {
                    <div>
                        <dt>{&figure.label}</dt>
                        <dd>
                            <strong>{figure.unit.write(figure.value)}</strong>
                            <BasisBadge basis={figure.basis} />
                        </dd>
                    </div>
                }
            </dl>
        }
    }
}
