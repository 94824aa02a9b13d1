//! Under the findings: the key figures, what was read, what limits the answer, the hardware, and which log would improve it.

use std::rc::Rc;

use offlens_model::{Input, Options, Position, PositionKind, Recognised, units};
use yew::{AttrValue, Html, Properties, component, html};

use super::{
    evidence::{EvidenceQuote, describe_range},
    hardware::HardwareSection,
};
use crate::{
    shell::{context::use_app, program_fields::ProgramFields, summary::key_figures, widgets::CommandLine},
    state::{AppAction, OpenAnalysis, OpenDialog},
    ui::TermMarker,
};

/// How many recognised parts of the input are listed. Judged: a run can have a file for each rank, and the list
/// should be no longer than the sections beside it.
const LISTED_PARTS: usize = 8;

#[derive(Properties, PartialEq)]
pub struct AboutTheAnswerProps {
    pub analysis: OpenAnalysis,
    /// Those of the report on the screen.
    pub options: Rc<Options>,
    pub wanted_options: Rc<Options>,
}

#[component]
pub fn AboutTheAnswer(AboutTheAnswerProps { analysis, options, wanted_options }: &AboutTheAnswerProps) -> Html {
    let report = &analysis.report;
    let show_glossary = use_app().dispatching(AppAction::ShowDialog(OpenDialog::Glossary));
    let mut terms = TermMarker::default();
    html! {
        <div class="about">
            {key_figures(&report.figures)}
            <div class="about-parts">
                <RecognisedSection analysis={analysis.clone()} />
                <ProgramFields analysis={analysis.clone()} {options} />
                if !report.caveats.is_empty() {
                    <section class="caveats">
                        <h2>{"Limits of this answer"}</h2>
                        for caveat in &report.caveats {
                            {terms.paragraph(&caveat.text)}
                            if let Some(evidence) = &caveat.evidence {
                                <EvidenceQuote analysis={analysis.clone()} evidence={evidence.clone()} />
                            }
                        }
                    </section>
                }
                <HardwareSection used={report.hardware.clone()} {options} {wanted_options} />
                if !report.next_logs.is_empty() {
                    <section class="next-logs">
                        <h2>{"What to measure next"}</h2>
                        for next_log in &report.next_logs {
                            {terms.paragraph(&next_log.gives)}
                            if !next_log.command.is_empty() {
                                <CommandLine command={next_log.command.clone()} />
                            }
                        }
                    </section>
                }
            </div>
            <p class="muted">
                {"Point at an underlined word to see its meaning, or "}
                <button type="button" class="link" onclick={show_glossary}>{"open the glossary"}</button>
                {"."}
            </p>
        </div>
    }
}

#[derive(Properties, PartialEq)]
struct RecognisedSectionProps {
    analysis: OpenAnalysis,
}

#[component]
fn RecognisedSection(RecognisedSectionProps { analysis }: &RecognisedSectionProps) -> Html {
    let report = &analysis.report;
    let unlisted_count = report.recognised.len().saturating_sub(LISTED_PARTS);
    html! {
        <section class="recognised">
            <h2>{"What offlens read"}</h2>
            <ul>
                for part in report.recognised.iter().take(LISTED_PARTS) {
                    {recognised_part(part, &report.inputs)}
                }
                if unlisted_count > 0 {
                    <li class="muted">{format!("and {unlisted_count} more")}</li>
                }
            </ul>
            {line_counts(&report.inputs)}
        </section>
    }
}

fn recognised_part(part: &Recognised, inputs: &[Input]) -> Html {
    // A lone input needs no naming.
    let named_input = if inputs.len() > 1 { inputs.get(part.first.input as usize) } else { None };
    html! {
        <li>
            <span>
                {&part.title}
                if part.processes > 1 {
                    {format!(", {} ranks", units::count(part.processes))}
                }
                if let Some(input) = named_input {
                    <span class="muted">{format!(" in {}", input.name)}</span>
                }
            </span>
            <LogLink text={describe_range(part.first, part.last)} position={part.first} />
        </li>
    }
}

/// Accounts for every line of the inputs.
fn line_counts(inputs: &[Input]) -> Html {
    let total = |lines_of: fn(&Input) -> u64| inputs.iter().map(lines_of).fold(0, u64::saturating_add);
    if total(Input::lines) == 0 {
        return Html::default();
    }
    let understood = format!(
        "{}: {} read, {} without data, ",
        units::counted(total(Input::lines), "line", "lines"),
        units::count(total(|input| input.lines_read)),
        units::count(total(|input| input.lines_noise)),
    );
    let not_understood = format!("{} not understood", units::count(total(|input| input.lines_not_understood)));
    let first_stretch = inputs.iter().find_map(|input| input.not_understood.first());
    html! {
        <p class="muted">
            {understood}
            <LogLink text={not_understood} position={first_stretch.map(|stretch| stretch.first.at)} />
            if first_stretch.is_some() {
                {". The program's own output is counted there too."}
            }
        </p>
    }
}

#[derive(Properties, PartialEq)]
struct LogLinkProps {
    text: AttrValue,
    position: Option<Position>,
}

/// Opens the Log tab at a line. Anything but a line leaves it as plain text.
#[component]
fn LogLink(LogLinkProps { text, position }: &LogLinkProps) -> Html {
    let app = use_app();
    match *position {
        Some(line) if line.kind == PositionKind::Line => html! {
            <button type="button" class="link" onclick={app.dispatching(AppAction::ShowLogAt(line))}>{text}</button>
        },
        _ => html! { <span>{text}</span> },
    }
}
