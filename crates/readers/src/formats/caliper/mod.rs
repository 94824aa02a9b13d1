//! Caliper's reports: a tree of regions with a column for each measure, or a flat list of MPI calls.
//!
//! A region that was not measured has a name and no figures, like any line of the program's output. Such lines wait
//! until a row comes that is nested in them.

mod columns;
mod regions;
mod report;

use columns::{Header, Row};
use offlens_model::{Evidence, commands};
use regions::Regions;

use crate::{
    format::{LineHints, LogFormat},
    line::Line,
    output::ReaderOutput,
    reader::{DeclinedLines, LineOutcome, Reader, ReaderFactory},
    scan::{contains, contains_any, u32_after},
};

pub const FORMAT: LogFormat = LogFormat {
    name: "Caliper",
    command: commands::CALIPER_REPORT,
    versions: "1.9 to 2.14: `runtime-report` with and without MPI, `mpi-report`, `sample-report`, `cuda-activity-report` and `rocm-activity-report`",
    tells: "the tree of regions; the time in each, on average and on the slowest rank; MPI calls; the GPU time that each region causes",
    cannot_tell: "how many ranks ran, unless the command line is pasted too; the number of launches and copies",
    units: None,
    opens,
    reader_factory: ReaderFactory::of::<CaliperReader>,
    line_hints: LineHints::NONE,
};

/// Caliper indents each level by so many blanks.
const INDENT_OF_LEVEL: usize = 2;
/// Judged: more lines without figures than any chain of unmeasured regions has. After so many, the table has ended.
const MAX_LINES_WITHOUT_FIGURES: usize = 32;

const OTHER_REPORT: &str = "This report of Caliper has no column that offlens reads. Run the program with \
     `CALI_CONFIG=runtime-report`, and give the table that it prints.";

fn opens(line: &Line) -> bool {
    contains(line.text, "CALI_CONFIG=") || is_header(line.trimmed())
}

fn is_header(text: &str) -> bool {
    let titles = ["time/rank", "Time (E)", "Host Time", "Exclusive time", "Time (sec)", "Time (thread)", ".duration"];
    (text.starts_with("Path") && contains_any(text, &titles))
        || (text.starts_with("Function") && contains(text, "Count (min)"))
}

#[derive(Default)]
struct CaliperReader {
    /// What the latest command line gave its launcher.
    ranks: Option<u32>,
    table: Option<OpenTable>,
}

struct OpenTable {
    header: Header,
    regions: Regions,
    ranks: Option<u32>,
    /// The lines without figures since the latest row.
    bare_lines: Vec<BareLine>,
}

struct BareLine {
    indent: usize,
    /// It is `None` where the line is too long to be a region.
    name: Option<String>,
    evidence: Evidence,
}

impl Reader for CaliperReader {
    fn read(&mut self, line: &Line, out: &mut ReaderOutput) -> LineOutcome {
        if is_header(line.trimmed()) {
            return self.begin_table(line, out);
        }
        if contains(line.text, "CALI_CONFIG=") {
            self.end_table(out);
            self.ranks = [" -np ", " -n ", " -n", " --ntasks="].iter().find_map(|flag| u32_after(line.text, flag));
            return LineOutcome::Noise;
        }
        let Some(table) = &mut self.table else { return LineOutcome::NotMine };
        let outcome = table.read(line, out);
        if table.bare_lines.len() > MAX_LINES_WITHOUT_FIGURES {
            self.end_table(out);
        }
        outcome
    }

    fn finish(mut self: Box<Self>, out: &mut ReaderOutput) {
        self.end_table(out);
    }
}

impl CaliperReader {
    fn begin_table(&mut self, line: &Line, out: &mut ReaderOutput) -> LineOutcome {
        self.end_table(out);
        let Some(header) = Header::parse(line.text) else {
            out.note(OTHER_REPORT, line);
            return LineOutcome::NotUnderstood;
        };
        let regions = Regions::new(line.evidence());
        self.table = Some(OpenTable { header, regions, ranks: self.ranks.take(), bare_lines: Vec::new() });
        LineOutcome::Noise
    }

    fn end_table(&mut self, out: &mut ReaderOutput) {
        if let Some(table) = self.table.take() {
            report::emit(table.regions, &table.header, table.ranks, out);
        }
    }
}

impl OpenTable {
    fn read(&mut self, line: &Line, out: &mut ReaderOutput) -> LineOutcome {
        let text = line.trimmed();
        if text.is_empty() {
            return LineOutcome::NotMine;
        }
        if matches!(text, "..." | "(...)" | "[...]" | "…") {
            self.regions.mark_gap();
            return LineOutcome::Noise;
        }
        let indent = line.text.len() - text.len();
        let Some(row) = self.header.parse_row(line.text) else {
            if columns::has_figure_of_caliper(text) && self.bare_lines.is_empty() {
                self.regions.mark_gap();
                return LineOutcome::NotUnderstood;
            }
            let name = self.header.fits_names(line.text).then(|| text.into());
            self.bare_lines.push(BareLine { indent, name, evidence: line.evidence() });
            return LineOutcome::NotMine;
        };
        self.add_regions_above(&row, indent, out);
        self.regions.add_row(indent, &row, &self.header, line, &mut out.names);
        LineOutcome::Read
    }

    /// Takes those of the lines without figures that lead, level by level, down to this row.
    fn add_regions_above(&mut self, row: &Row, indent: usize, out: &mut ReaderOutput) {
        // The mark of a further record stands one blank to the right of its region. A label may have taken one.
        let mut step = if row.is_further_record() { 1 } else { INDENT_OF_LEVEL };
        let mut indent_below = indent;
        let mut first = self.bare_lines.len();
        while let Some(above) = self.bare_lines[..first].last()
            && above.name.is_some()
            && (indent_below..=indent_below + 1).contains(&(above.indent + step))
        {
            first -= 1;
            indent_below = above.indent;
            step = INDENT_OF_LEVEL;
        }
        let regions = self.bare_lines.split_off(first);
        self.bare_lines.clear();
        if let Some(topmost) = regions.first() {
            out.reclaimed_lines = DeclinedLines { first: topmost.evidence.at.number, count: regions.len() as u64 };
        }
        for BareLine { indent, name, evidence } in regions {
            self.regions.open(indent, &name.unwrap_or_default(), evidence, &mut out.names);
        }
    }
}
