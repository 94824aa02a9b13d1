//! The simple kernel timer of Kokkos Tools, as it prints its table itself or as `kp_reader` does.
//!
//! A row is a label, and then its type and five figures. Since 2018 the label has a line of its own. Regions hold
//! kernels and each other, and the table does not say which. It has no row for a `deep_copy`.

use offlens_model::{commands, record::Citation};

use super::{
    report::TimedRow,
    timer_json::{self, JsonReader},
    timer_table::{RowShares, TimerTable},
};
use crate::{
    format::{LineHints, LogFormat},
    line::Line,
    names::clip,
    output::ReaderOutput,
    reader::{DeclinedLines, LineOutcome, Reader, ReaderFactory},
    scan::{around, contains_any, starts_with_any, strip_any_prefix},
    table::{is_rule, parse_decimal, parse_whole, uncommented},
};

pub const FORMAT: LogFormat = LogFormat {
    name: "Kokkos kernel timer",
    command: commands::KOKKOS_KERNEL_TIMER,
    versions: "2018 and later: its own table, that of `kp_reader` with any options, and both kinds of JSON",
    tells: "wall time; the number and the time of kernels and regions; the cost of initialising each view",
    cannot_tell: "copies, how regions nest, or the back end. For several files, `kp_reader` prints sums, also of the wall time",
    units: None,
    opens,
    reader_factory: ReaderFactory::of::<KernelTimerReader>,
    line_hints: LineHints::NONE,
};

const TYPES: &[&str] = &["(ParFor)", "(ParRed)", "(ParScan)", "(REGION)", "(Region)"];
const LEGEND: &str = "(Type) ";
const REGIONS: &str = "Regions:";
const KERNELS: &str = "Kernels:";
const WALL_TIME: &str = "Total Execution Time (incl. Kokkos";
const KERNEL_TIME: &str = "Total Time in Kokkos kernels";
const CALLS: &str = "Total Calls to Kokkos Kernels";
const OTHER_LINES: &[&str] =
    &["-> Time outside Kokkos", "-> Percentage in Kokkos", "KokkosP: Simple Kernel", "KokkosP: Kernel timing"];

/// Stands for the label of a row where a paste begins below the table's headings.
const LOST_LABEL: &str = "first row";
const LABEL_LOST: &str = "The paste begins inside the kernel timer's table, so the label of its first row was not \
     read. Paste the table, starting at the line `Regions:` or `Kernels:`.";

/// The headings are common words, but the label of the first row follows them, and has no mark of its own.
fn opens(line: &Line) -> bool {
    let text = uncommented(line.text);
    contains_any(text, &["(ParFor) ", "(ParRed) ", "(ParScan) ", "(REGION)  "])
        || matches!(text, REGIONS | KERNELS)
        || starts_with_any(text, &[WALL_TIME, "(Type)   Total Time, Call", "- Kokkos", "\"total-app-time\""])
}

/// The figures after a row's type.
struct Figures {
    calls: u64,
    shares: RowShares,
}

impl Figures {
    /// `kp_reader --delimiter` puts its sign before each figure.
    fn parse(text: &str) -> Option<Self> {
        let delimiter = text.trim_start().chars().next().filter(char::is_ascii_punctuation);
        let mut words = text.split(|sign: char| sign.is_whitespace() || Some(sign) == delimiter);
        let mut next = || words.find(|word| !word.is_empty());
        let (seconds, calls) = (parse_decimal(next()?)?, parse_whole(next()?)?);
        let _mean = next()?;
        // Without any kernel, the share of the kernels' time is `inf`.
        let mut percent = || next().map(|word| parse_decimal(word).unwrap_or(0.0));
        Some(Self { calls, shares: RowShares { seconds, percent_of_kernels: percent()?, percent_of_run: percent()? } })
    }
}

/// The text before a row's type, whether the type is a region's, and the text after it.
fn split_at_type(text: &str) -> Option<(&str, bool, &str)> {
    TYPES.iter().find_map(|&kind| {
        let (label, figures) = around(text, kind)?;
        Some((label.trim(), kind.starts_with("(R"), figures))
    })
}

/// The figure that ends a line of the summary.
fn figure_of_summary(text: &str) -> &str {
    text.rsplit(':').next().unwrap_or_default().trim_start()
}

#[derive(Default)]
struct KernelTimerReader {
    table: Option<TimerTable>,
    /// A heading or a row has come, and the summary has not.
    expects_rows: bool,
    /// The latest line that may be a label, and its number. It counts as read once its figures follow.
    label: String,
    label_line: u64,
    json: JsonReader,
}

impl KernelTimerReader {
    fn end_table(&mut self, out: &mut ReaderOutput) {
        if let Some(table) = self.table.take() {
            table.finish(out);
        }
    }

    fn end_table_if(&mut self, has_ended: impl Fn(&TimerTable) -> bool, out: &mut ReaderOutput) {
        if self.table.as_ref().is_some_and(has_ended) {
            self.end_table(out);
        }
    }

    fn read_row(&mut self, parts: (&str, bool, &str), line: &Line, out: &mut ReaderOutput) -> LineOutcome {
        let (label_in_line, is_region, figures) = parts;
        let label_above = std::mem::take(&mut self.label);
        let Some(Figures { calls, shares }) = Figures::parse(figures) else {
            let table = self.table.as_mut().filter(|_| self.expects_rows);
            return table.map_or(LineOutcome::NotMine, |table| table.report.lists.reject_row(&line.cite()));
        };
        self.end_table_if(|table| table.wall_seconds.is_some(), out);
        self.expects_rows = true;
        let table = self.table.get_or_insert_with(|| TimerTable::new(&line.cite()));
        let label = if !label_in_line.is_empty() {
            without_bullet(label_in_line)
        } else if label_above.is_empty() {
            table.report.lists.note(LABEL_LOST, Some(&line.cite()));
            LOST_LABEL
        } else {
            out.reclaimed_lines = DeclinedLines { first: self.label_line, count: 1 };
            &label_above
        };
        // Figures alone would not tell a reader of the evidence which kernel they are of.
        let text =
            if label_in_line.is_empty() { format!("{} {}", clip(label), line.trimmed()) } else { line.text.into() };
        let cite = Citation { at: line.at, text: &text };
        table.add(&TimedRow { label, calls, seconds: shares.seconds, cite }, is_region, &mut out.names);
        table.add_shares(shares);
        LineOutcome::Read
    }

    fn read_summary(&mut self, text: &str, line: &Line, out: &mut ReaderOutput) -> LineOutcome {
        if text.starts_with(WALL_TIME) {
            self.end_table_if(|table| table.wall_seconds.is_some(), out);
        }
        self.expects_rows = false;
        let table = self.table.get_or_insert_with(|| TimerTable::new(&line.cite()));
        table.report.lists.section().last = line.at;
        let figure = figure_of_summary(text);
        if text.starts_with(WALL_TIME) {
            table.wall_seconds = parse_decimal(figure);
        } else if text.starts_with(KERNEL_TIME) {
            table.total_kernel_seconds = parse_decimal(figure);
        } else {
            table.total_calls = parse_whole(figure);
        }
        LineOutcome::Read
    }
}

fn without_bullet(text: &str) -> &str {
    strip_any_prefix(text, &["- ", "• "]).unwrap_or(text).trim_start()
}

impl Reader for KernelTimerReader {
    fn read(&mut self, line: &Line, out: &mut ReaderOutput) -> LineOutcome {
        if self.json.is_open() || timer_json::begins_report(line.trimmed()) {
            let outcome = self.json.read(line, out);
            if outcome != LineOutcome::NotMine {
                return outcome;
            }
        }
        let text = uncommented(line.text);
        if let Some(parts) = split_at_type(text) {
            return self.read_row(parts, line, out);
        }
        if starts_with_any(text, &[WALL_TIME, KERNEL_TIME, CALLS]) {
            return self.read_summary(text, line, out);
        }
        if matches!(text, REGIONS | KERNELS) || text.starts_with(LEGEND) {
            self.end_table_if(|table| table.has_kernels || table.wall_seconds.is_some(), out);
            self.expects_rows = true;
            self.label.clear();
            return LineOutcome::Noise;
        }
        let is_inside_report = self.expects_rows || self.table.as_ref().is_some_and(|table| is_just_after(table, line));
        if starts_with_any(text, OTHER_LINES) || (is_inside_report && (is_rule(text) || text == "Summary:")) {
            return LineOutcome::Noise;
        }
        if !text.is_empty() && (self.expects_rows || text.starts_with("- ")) {
            self.label.clear();
            self.label.push_str(without_bullet(text));
            self.label_line = line.at.number;
        }
        LineOutcome::NotMine
    }

    fn finish(mut self: Box<Self>, out: &mut ReaderOutput) {
        self.end_table(out);
        self.json.end_report(out);
    }
}

/// A blank line and a rule follow the summary.
fn is_just_after(table: &TimerTable, line: &Line) -> bool {
    line.at.number <= table.report.lists.recorder.section.last.number + 2
}
