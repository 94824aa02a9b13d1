//! The summary that APEX prints at exit: flat timers and counters, summed over threads and ranks.

use offlens_model::{Cause, Content, Direction, Layer, Names, NodeKind, Position, SectionKind, Timing, record::Cite};

use super::timers::Timer;
use crate::{
    line::Line,
    output::ReaderOutput,
    profiler::{Activity, Report, Summed, activity},
    reader::{DeclinedLines, LineOutcome},
    table::{Field, Form, Found, Row, Schema, Style, Table, column, decimal, uncommented, whole},
};

const COARSE: &str = "APEX printed some GPU timers as zero seconds, so their time is unknown. The task tree has more digits: run with `apex_exec --apex:tasktree`.";

/// Timers and counters share a layout. A name keeps the colon that ends it.
const SCHEMA: Schema = Schema {
    cues: &["#calls", "#samp"],
    columns: &[
        column(Field::Name, Form::Text, "timer|cputimers|gputimers|action|counter").needed(),
        column(Field::Count, Form::Whole, "calls|samples|samp").needed(),
        column(Field::Mean, Form::Decimal, "mean"),
        column(Field::Seconds, Form::Decimal, "total"),
        column(Field::Min, Form::Decimal, "minimum"),
        column(Field::Max, Form::Decimal, "maximum|max"),
        column(Field::Share, Form::Decimal, "%total").unit("%"),
        column(Field::Unused, Form::Decimal, "stddev|yields|threads|totthr|%wall"),
    ],
    style: Style::PLAIN,
};

pub fn header(text: &str) -> Option<Table> {
    let (subject, titles) = SCHEMA.is_cued_by(text).then(|| text.split_once(" :")).flatten()?;
    Table::open(&SCHEMA, &format!("{subject}  {}", titles.replace('|', "  ")))
}

/// A program may print `Elapsed time:` too, so it counts only once the rest follows.
pub fn elapsed(text: &str) -> Option<f64> {
    let figure = text.strip_prefix("Elapsed time: ")?.trim_end_matches(" seconds");
    decimal(figure).filter(|_| !figure.contains(' '))
}

const PREAMBLE: &[&str] = &[
    "Cores detected",
    "HW Threads detected",
    "Worker Threads observed",
    "Available CPU time",
    "Total processes detected",
];
const ASIDES: &[&str] = &["APEX Idle :", "Total timers :", "APEX Version:", "Start Date/Time:", "Configured features:"];

#[derive(Default)]
pub struct Screen {
    elapsed: Option<(f64, Position)>,
    report: Option<Report>,
    table: Option<Table>,
    /// What `% total` is a share of.
    available_seconds: Option<f64>,
    timers: Vec<Summed>,
    /// Bytes by kind of copy, from the counters.
    copied: Vec<((Direction, Cause), u64)>,
}

impl Screen {
    pub fn read(&mut self, line: &Line, out: &mut ReaderOutput) -> LineOutcome {
        let (text, cite) = (uncommented(line.text), line.cite());
        if let Some(seconds) = elapsed(text) {
            self.elapsed = Some((seconds, line.at));
            return LineOutcome::NotMine;
        }
        let elapsed = self.elapsed.take_if(|_| !text.is_empty());
        if let Some(label) = PREAMBLE.iter().find(|label| text.starts_with(*label)) {
            if let Some((seconds, at)) = elapsed {
                self.finish(out);
                self.report(&Cite { at, ..cite }).section().wall_seconds = Some(seconds);
                out.reclaimed_lines =
                    DeclinedLines { first: at.number, count: (at.number + 1 == line.at.number).into() };
            }
            let figure = text.rsplit(": ").next().unwrap_or("");
            let merged = whole(figure).and_then(|ranks| ranks.try_into().ok()).filter(|_| label.starts_with("Total"));
            let process = &mut self.report(&cite).section().process;
            process.merged = process.merged.or(merged);
            self.available_seconds =
                self.available_seconds.or(decimal(figure).filter(|_| label.starts_with("Available")));
        } else if let Some(table) = header(line.text) {
            self.report(&cite);
            self.table = Some(table);
        } else if self.report.is_none() {
            return LineOutcome::NotMine;
        } else if ASIDES.iter().any(|aside| text.starts_with(aside))
            || text.contains(" : DISABLED")
            || text.ends_with("since reset.")
        {
            self.table.take_if(|_| text.starts_with("Total"));
            return LineOutcome::Noise;
        } else {
            return self.row(line, &out.names);
        }
        LineOutcome::Read
    }

    fn report(&mut self, cite: &Cite) -> &mut Report {
        self.report
            .get_or_insert_with(|| Report::new(SectionKind::new("apex", Content::Summary), "APEX summary", None, cite))
    }

    fn row(&mut self, line: &Line, names: &Names) -> LineOutcome {
        let Some((table, report)) = self.table.as_mut().zip(self.report.as_mut()) else { return LineOutcome::NotMine };
        let row = match table.read(line.text) {
            Found::Row(row) if row.raw(Field::Name).ends_with(" :") => row,
            Found::Decoration => return LineOutcome::Noise,
            _ => return LineOutcome::NotMine,
        };
        names.count_row();
        let name = row.raw(Field::Name).trim_end_matches([' ', ':']);
        let is_counter =
            !row.table.has(Field::Seconds) || (row.table.has(Field::Share) && row.text(Field::Share).is_none());
        let read = if is_counter {
            self.copied.extend(copied(name, &row).filter(|_| self.copied.len() < 64));
            Some(())
        } else {
            timer(name, &row, self.available_seconds, &line.cite()).map(|timer| self.timers.push(timer))
        };
        report.took(read, &line.cite())
    }

    pub fn finish(&mut self, out: &mut ReaderOutput) {
        let Self { report: Some(mut report), timers, copied, .. } = std::mem::take(self) else { return };
        // The CUDA runtime's calls contain the driver's.
        let has_runtime = timers.iter().any(|row| row.name.starts_with("cuda"));
        for row in timers {
            let nested = has_runtime && !row.name.starts_with("cuda") && row.name.starts_with("cu");
            list(row, nested, &mut report, &mut out.names);
        }
        for transfer in &mut report.section().gpu.transfers {
            let of_its_kind = copied.iter().filter(|(kind, _)| *kind == (transfer.direction, transfer.cause));
            transfer.bytes = of_its_kind.map(|&(_, bytes)| bytes).reduce(u64::saturating_add);
        }
        let section = report.section();
        let on_device = !section.gpu.kernels.is_empty() || !section.gpu.transfers.is_empty();
        (section.scope.launches, section.scope.copies) = (on_device, on_device);
        report.finish(out);
    }
}

fn list(mut row: Summed, nested: bool, report: &mut Report, names: &mut Names) {
    let name = std::mem::take(&mut row.name);
    let timer = Timer::new(&name);
    row.name = timer.name.into();
    if timer.kind == NodeKind::Root {
        let wall = &mut report.section().wall_seconds;
        *wall = wall.or(row.time.map(|time| time.seconds));
    }
    if timer.kind.on_device() && row.time.take_if(|time| time.seconds == 0.0).is_some() {
        report.note(COARSE, Some(&row.cite()));
    }
    timer.list(&row, nested && timer.call.is_some_and(|call| call.layer == Layer::Api), report, names);
}

/// Times have two or three decimals. Of a short timer, the percentage has more digits.
fn timer(name: &str, row: &Row, available_seconds: Option<f64>, cite: &Cite) -> Option<Summed> {
    let printed = row.number(Field::Seconds)?;
    let by_share = row
        .number(Field::Share)
        .zip(available_seconds)
        .filter(|&(_, available)| available < 100.0)
        .map(|(share, available)| share * available);
    let seconds = by_share.filter(|seconds| (seconds - printed).abs() <= 0.0005 && printed < 0.1).unwrap_or(printed);
    let time = Timing { seconds, min: row.number(Field::Min), max: row.number(Field::Max) };
    Some(Summed::new(name, row.count(Field::Count)?, Some(time), cite))
}

/// From `GPU: Bytes: Memcpy HtoD`, `GPU: Bytes <- …` or `GPU: CopyHostToDevice Bytes`. Counters have no total.
fn copied(name: &str, row: &Row) -> Option<((Direction, Cause), u64)> {
    let counter = name.strip_prefix("GPU: ")?;
    let copy = counter
        .strip_suffix(" Bytes")
        .or_else(|| counter.strip_prefix("Bytes"))?
        .trim_start_matches([':', ' ', '<', '-']);
    let Activity::Copy(direction, cause) = activity(copy) else { return None };
    Some(((direction, cause), (row.number(Field::Count)? * row.number(Field::Mean)? + 0.5) as u64))
}
