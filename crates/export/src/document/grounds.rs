//! What a report rests on: the inputs and what was recognised in them, the hardware, and the caveats.

use offlens_model::{Caveat, Input, Position, PositionKind, Prose, Recognised, Report, code, units};

use super::{DocumentBlock, GROUNDS_HEADING};
use crate::position;

/// Judged: a job may have a file for each of a thousand ranks, and the first few show what they are like.
const MAX_LISTED_INPUTS: usize = 6;

pub(super) fn grounds(report: &Report) -> [DocumentBlock; 2] {
    let (listed, others) = report.inputs.split_at(report.inputs.len().min(MAX_LISTED_INPUTS));
    let mut items: Vec<Prose> = (0..listed.len()).map(|index| describe_input(report, index)).collect();
    if !others.is_empty() {
        items.push(describe_other_inputs(others));
    }
    if let Some(hardware) = &report.hardware {
        items.push(hardware.account.clone());
    }
    items.extend(report.caveats.iter().map(|caveat| describe_caveat(caveat, &report.inputs)));
    [DocumentBlock::Heading(GROUNDS_HEADING.into()), DocumentBlock::List(items)]
}

/// "log:12" for a line, and "log, event 5" or "log, row 17 of KERNELS" for the others.
/// Among several inputs, the file's name stands in place of "log".
pub(super) fn evidence_place(at: Position, inputs: &[Input]) -> String {
    let name = match inputs.get(at.input as usize) {
        Some(input) if inputs.len() > 1 => input.name.rsplit('/').next().unwrap_or_default(),
        _ => "log",
    };
    if at.kind == PositionKind::Line {
        return format!("{name}:{}", at.number);
    }
    format!("{name}, {}", position::describe(at, inputs, str::to_owned))
}

fn describe_input(report: &Report, index: usize) -> Prose {
    let input = &report.inputs[index];
    let in_input = report.recognised.iter().filter(|recognised| recognised.first.input as usize == index);
    let contents: Vec<Prose> = in_input.map(|recognised| describe_recognised(recognised, &report.inputs)).collect();
    let mut text = if contents.is_empty() { "no log was found in this file".into() } else { contents.join(", ") };
    if input.lines_not_understood > 0 {
        let all_lines = units::counted(input.lines(), "line", "lines");
        text += &format!(". offlens did not understand {} of {all_lines}", units::count(input.lines_not_understood));
    }
    format!("{}: {text}.", code(&input.name))
}

fn describe_recognised(recognised: &Recognised, inputs: &[Input]) -> Prose {
    let mut extent = position::describe_range(recognised.first, recognised.last, inputs, code);
    if recognised.processes > 1 {
        extent += &format!(", {} processes", recognised.processes);
    }
    format!("{} ({extent})", recognised.title)
}

fn describe_other_inputs(inputs: &[Input]) -> Prose {
    let not_understood = inputs.iter().map(|input| input.lines_not_understood).fold(0, u64::saturating_add);
    let files = units::counted(inputs.len() as u64, "more file", "more files");
    format!("{files}, in which offlens did not understand {}.", units::counted(not_understood, "line", "lines"))
}

fn describe_caveat(caveat: &Caveat, inputs: &[Input]) -> Prose {
    match &caveat.evidence {
        Some(evidence) => format!("{} ({})", caveat.text, code(&evidence_place(evidence.at, inputs))),
        None => caveat.text.clone(),
    }
}
