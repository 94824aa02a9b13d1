//! A report in reading order: the verdict, where the time went, the findings, then the small print.

use offlens_model::{
    Basis, Breakdown, Evidence, Finding, Forecast, Input, Position, Prose, Report, Saving, Severity, code, units,
};

use super::{Block, Grid, table};

const TABLES: usize = 3;
const TABLE_ROWS: usize = 8;
const EVIDENCE_LINES: usize = 3;
const INPUTS: usize = 6;

pub fn report(report: &Report) -> Vec<Block> {
    let mut blocks = vec![Block::Lead(report.verdict.clone())];
    if !report.figures.is_empty() {
        let rows = report.figures.iter().map(|f| vec![f.label.clone(), f.unit.write(f.value), mark(f.basis).into()]);
        blocks.push(Block::Grid(Grid::new(&["", ">", ""], rows.collect())));
    }
    blocks.extend(report.breakdown.iter().filter(|bar| bar.parts.len() > 1).flat_map(breakdown));
    findings(report, &mut blocks);
    blocks.extend(report.forecast.iter().filter(|f| (f.speedup.high - 1.0).abs() >= 0.005).flat_map(forecast));
    blocks.extend(report.views.tables.iter().take(TABLES).flat_map(|one| table(one, TABLE_ROWS)));
    grounds(report, &mut blocks);
    if !report.next_logs.is_empty() {
        blocks.push(Block::Heading("For a sharper answer".into()));
    }
    for next in &report.next_logs {
        blocks.extend([Block::Text("", next.gives.clone()), Block::Code(next.command.clone())]);
    }
    blocks
}

/// Nothing for a measured figure, which is the rule.
pub(super) fn mark(basis: Basis) -> &'static str {
    if basis == Basis::Measured { "" } else { basis.word() }
}

fn breakdown(bar: &Breakdown) -> [Block; 2] {
    let rows =
        bar.parts.iter().map(|part| vec![part.label.clone(), bar.unit.write(part.value), units::percent(part.share)]);
    let bars = bar.parts.iter().map(|part| (part.share, part.activity)).collect();
    [
        Block::Heading(format!("{}: {}, {}", bar.title, bar.unit.write(bar.total), bar.basis.word())),
        Block::Grid(Grid { bars, ..Grid::new(&["", ">", ">"], rows.collect()) }),
    ]
}

fn findings(report: &Report, blocks: &mut Vec<Block>) {
    let is_part = |finding: &Finding| {
        report.findings.iter().any(|whole| whole.part_of.is_none() && finding.part_of.as_ref() == Some(&whole.id))
    };
    if !report.findings.is_empty() {
        blocks.push(Block::Heading("Findings".into()));
    }
    for (at, whole) in report.findings.iter().filter(|finding| !is_part(finding)).enumerate() {
        let mut body = explanation(whole, &report.inputs);
        let parts = report.findings.iter().filter(|part| part.part_of.as_ref() == Some(&whole.id) && is_part(part));
        for (place, part) in parts.enumerate() {
            let detail = part.detail.iter().chain(&part.condition).map(|text| Block::Text("", text.clone()));
            body.push(card(format!("{}.{}", at + 1, place + 1), part, detail.collect()));
        }
        blocks.push(card(format!("{}.", at + 1), whole, body));
    }
    if let Some(all) = report.saving.filter(|_| report.findings.iter().filter(|f| f.saving.is_some()).count() > 1) {
        blocks.push(Block::Text("All fixes together", format!("{} saved.", units::seconds_range(all))));
    }
}

pub(super) fn card(number: String, finding: &Finding, body: Vec<Block>) -> Block {
    let place =
        finding.location.as_ref().map(|at| if at.file.is_some() { code(&at.to_string()) } else { at.to_string() });
    let place = place.filter(|place| !(place.starts_with('`') && finding.title.contains(place)));
    let facts: Vec<Prose> =
        [place, finding.saving.as_ref().map(saving), Some(finding.rule.to_string())].into_iter().flatten().collect();
    Block::Card { number, severity: finding.severity, title: finding.title.clone(), facts: facts.join(" · "), body }
}

fn saving(saving: &Saving) -> Prose {
    let share = saving.share.map_or(String::new(), |share| format!(", {}", units::percent(share)));
    format!("saves {}{share}, {}", units::seconds_range(saving.seconds), saving.basis.word())
}

fn explanation(finding: &Finding, inputs: &[Input]) -> Vec<Block> {
    let mut body = Vec::new();
    if let Some((statement, location)) = finding.statement.as_ref().zip(finding.location.as_ref()) {
        body.extend(excerpt([(location.line.to_string(), &**statement)].into_iter()));
    }
    body.extend(finding.detail.iter().map(|text| Block::Text("", text.clone())));
    body.extend(finding.condition.iter().map(|text| Block::Text("Condition", text.clone())));
    if !finding.advice.is_empty() {
        body.push(Block::Text("Fix", finding.advice.clone()));
    }
    body.extend(finding.snippet.iter().map(|snippet| Block::Code(snippet.clone())));
    let assumption = finding.saving.iter().map(|saving| &saving.assumption).filter(|text| !text.is_empty());
    body.extend(assumption.map(|text| Block::Aside(format!("Saving: {text}"))));
    let most = if finding.severity == Severity::Note { 1 } else { EVIDENCE_LINES };
    body.extend(excerpt(finding.evidence.iter().take(most).map(|Evidence { at, text }| (place(*at, inputs), &**text))));
    body
}

/// Nothing where the text has been dropped.
fn excerpt<'a>(lines: impl Iterator<Item = (String, &'a str)>) -> Option<Block> {
    let kept = lines.filter(|(_, text)| !text.is_empty()).map(|(place, text)| (place, text.trim().into()));
    Some(kept.collect::<Vec<_>>()).filter(|lines| !lines.is_empty()).map(Block::Excerpt)
}

fn place(at: Position, inputs: &[Input]) -> String {
    let name =
        inputs.get(at.input as usize).filter(|_| inputs.len() > 1).and_then(|input| input.name.rsplit('/').next());
    format!("{}:{}", name.unwrap_or("log"), at.number)
}

fn forecast(forecast: &Forecast) -> Vec<Block> {
    let [low, estimate, high] =
        [forecast.speedup.low, forecast.speedup.estimate, forecast.speedup.high].map(units::factor);
    let speedup = if low == high { estimate } else { format!("{estimate} ({low} to {high})") };
    let rows = [
        ("Now", units::seconds_range(forecast.before)),
        ("After", units::seconds_range(forecast.after)),
        ("Speedup", speedup),
    ];
    let mut blocks = vec![
        Block::Heading(format!("Forecast of the {}", forecast.of)),
        Block::Grid(Grid::new(&["", ""], rows.map(|(label, value)| vec![label.into(), value]).into())),
    ];
    if !forecast.assumptions.is_empty() {
        blocks.push(Block::Aside(forecast.assumptions.join(" ")));
    }
    blocks
}

fn grounds(report: &Report, blocks: &mut Vec<Block>) {
    let inputs = report.inputs.iter().enumerate().take(INPUTS);
    let mut items: Vec<Prose> = inputs.map(|(index, input)| input_account(report, index, input)).collect();
    if report.inputs.len() > INPUTS {
        let rest = &report.inputs[INPUTS..];
        let unknown = rest.iter().map(|input| input.lines_not_understood).fold(0, u64::saturating_add);
        let (files, lines) =
            (units::counted(rest.len() as u64, "more file", "more files"), units::counted(unknown, "line", "lines"));
        items.push(format!("{files}, with {lines} not understood."));
    }
    items.extend(report.hardware.iter().map(|hardware| hardware.account.clone()));
    items.extend(report.caveats.iter().map(|caveat| match &caveat.evidence {
        Some(evidence) => format!("{} ({})", caveat.text, code(&place(evidence.at, &report.inputs))),
        None => caveat.text.clone(),
    }));
    blocks.extend([Block::Heading("What this rests on".into()), Block::List(items)]);
}

fn input_account(report: &Report, index: usize, input: &Input) -> Prose {
    let found = report.recognised.iter().filter(|section| section.first.input as usize == index).map(|section| {
        let processes =
            if section.processes > 1 { format!(", {} processes", section.processes) } else { String::new() };
        match (section.first.number, section.last.number) {
            (first, last) if first == last => format!("{} (line {first}{processes})", section.title),
            (first, last) => format!("{} (lines {first} to {last}{processes})", section.title),
        }
    });
    let found = found.collect::<Vec<_>>().join(", ");
    let unknown = match input.lines_not_understood {
        0 => String::new(),
        lines => {
            format!("; {} of {} not understood", units::count(lines), units::counted(input.lines(), "line", "lines"))
        }
    };
    format!("{}: {}{unknown}.", code(&input.name), if found.is_empty() { "no log" } else { &found })
}
