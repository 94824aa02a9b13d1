//! MAQAO ONE View: its tables of loops and functions, copied from the browser, as Markdown or as CSV.
//!
//! A copy holds only the rows and columns that were visible. Times are sampled, and the speedups are
//! modelled with all data in the first cache. Nothing in it is about a GPU.

mod rows;
mod runs;
mod tables;

use offlens_model::{Content, Evidence, Note, SectionKind, commands};

use crate::{
    format::{LineHints, LogFormat},
    line::Line,
    names::routine::RoutineList,
    output::ReaderOutput,
    profiler::ProfilerSection,
    reader::{LineOutcome, Reader, ReaderFactory},
    scan::contains_any,
    table::{Field, TableLine, TableReader},
};

pub const FORMAT: LogFormat = LogFormat {
    name: "MAQAO",
    command: commands::MAQAO_LOOPS,
    versions: "ONE View 2.12 to 2.20 and later: the Loops and Functions pages as a browser's copy or Markdown, with one run or several; `expert_loops.csv`, `lprof_loops.csv`, `lprof_functions.csv`",
    tells: "for each CPU loop: its share of the time, source lines, strides, how well it is vectorised, and the \
         best speedup from vectorising it",
    cannot_tell: "anything about a GPU, or whether the memory bandwidth allows that speedup",
    units: None,
    opens: |line| is_page_text(line.trimmed()) || is_global_metrics(line) || open_table(line).is_some(),
    reader_factory: ReaderFactory::of::<MaqaoReader>,
    line_hints: LineHints::NONE,
};

/// Judged: one damaged row is a cut paste. More of them would leave a table that misleads.
const MAX_DAMAGED_ROWS: u64 = 1;

const NO_SPEEDUPS: &str = "This table has no speedup columns, so it cannot show how much faster vectorised loops \
     would be. On MAQAO's Loops page, open \"Columns Filter\", tick every column and copy again. Or use \
     `expert_loops.csv`.";
const INNERMOST_ONLY: &str = "MAQAO's page showed only the innermost loops when you copied it. Press \"Show Full \
     Profile\" there and copy again to include the outer loops.";
const SEVERAL_RUNS: &str = "This table has several runs. offlens analyses only the first run.";
const TABS_LOST: &str = "The tabs of this MAQAO table became spaces and some cells are empty. So offlens cannot \
     match the numbers to their columns. Copy the table from the browser again, and paste it here directly.";
const NO_LOOPS: &str = "MAQAO's global metrics name no loop. Copy MAQAO's Loops page, or use `expert_loops.csv`.";

fn is_global_metrics(line: &Line) -> bool {
    line.trimmed().starts_with("metric;help;value") || line.trimmed() == "Global Metrics"
}

/// Whether the text is of the menu or the buttons, which come along when the whole page is copied.
fn is_page_text(text: &str) -> bool {
    text.starts_with(['▶', '▼'])
        || text.ends_with("Open Expert Summary")
        || text.starts_with("OV - ")
        || matches!(text, "Global" | "Loops Index" | "Functions and Loops")
}

const MENU: &[&str] = &[
    "Summary",
    "Configurations",
    "Report Configuration",
    "Environment Variables",
    "Outputs",
    "Logs",
    "Application",
    "Functions",
    "Loops",
    "Topology",
];

/// Any program could print these, so they count only after a line that [`is_page_text`].
fn is_rest_of_page(text: &str) -> bool {
    MENU.contains(&text) || contains_any(text, &[" (%) ", "have been discarded"])
}

fn open_table(line: &Line) -> Option<TableReader> {
    TableReader::open(&tables::LOOPS, line.text).or_else(|| TableReader::open(&tables::FUNCTIONS, line.text))
}

#[derive(Default)]
struct MaqaoReader {
    open: Option<(TableReader, ProfilerSection)>,
    functions: RoutineList,
    runs: Vec<runs::RunOfTable>,
    innermost_only: bool,
    /// The page's menu has begun, so more of it and the list of its columns may follow.
    is_in_page: bool,
    damaged_rows: u64,
    global_metrics: Option<Evidence>,
}

impl Reader for MaqaoReader {
    fn read(&mut self, line: &Line, out: &mut ReaderOutput) -> LineOutcome {
        let outcome = self.read_row(line, out);
        if outcome != LineOutcome::NotMine {
            return outcome;
        }
        let text = line.trimmed();
        if let Some(table) = open_table(line) {
            self.end_table(out);
            self.begin_table(table, line);
        } else if is_global_metrics(line) {
            self.global_metrics = Some(line.evidence());
        } else if is_page_text(text) {
            self.innermost_only |= text.starts_with("Show Full Profile");
            self.is_in_page = true;
        } else if !self.is_in_page || !is_rest_of_page(text) {
            return LineOutcome::NotMine;
        }
        LineOutcome::Noise
    }

    fn finish(mut self: Box<Self>, out: &mut ReaderOutput) {
        if self.open.is_none() && self.global_metrics.is_some() {
            out.notes.push(Note { text: NO_LOOPS.into(), evidence: self.global_metrics.take() });
        }
        self.end_table(out);
    }
}

impl MaqaoReader {
    fn begin_table(&mut self, table: TableReader, line: &Line) {
        let cite = line.cite();
        let lists_loops = table.has(Field::Id);
        let (content, title) =
            if lists_loops { (Content::Loops, "MAQAO loops") } else { (Content::Functions, "MAQAO functions") };
        let mut report = ProfilerSection::new(SectionKind::new("maqao", content), title, None, &cite);
        if lists_loops && !table.has(Field::SpeedupFull) && !table.has(Field::SpeedupArithmetic) {
            report.note(NO_SPEEDUPS, Some(&cite));
        }
        if lists_loops && self.innermost_only {
            report.note(INNERMOST_ONLY, Some(&cite));
            self.innermost_only = false;
        }
        self.runs = runs::runs_of(&table);
        if table.repeats_columns() && self.runs.is_empty() {
            report.note(SEVERAL_RUNS, Some(&cite));
        }
        self.open = Some((table, report));
    }

    fn read_row(&mut self, line: &Line, out: &mut ReaderOutput) -> LineOutcome {
        let Some((table, report)) = &mut self.open else { return LineOutcome::NotMine };
        let cite = line.cite();
        let section = report.section();
        let read = match table.read(line.text) {
            TableLine::Row(row) if row.table.has(Field::Id) => {
                rows::cpu_loop(&row, &cite, &mut out.names).map(|first| {
                    self.runs.iter_mut().for_each(|run| run.add_loop(&row, &first));
                    section.host.loops.push(first);
                })
            }
            // An unfolded loop is counted in its function.
            TableLine::Row(row) if rows::function_name(&row).starts_with("Loop ") => return LineOutcome::Noise,
            TableLine::Row(row) => rows::figures_of_function(&row, &cite).map(|first| {
                self.runs.iter_mut().for_each(|run| run.add_function(&row, &first, &mut out.names));
                rows::add_function(&row, first, &mut self.functions, &mut out.names);
            }),
            TableLine::Damaged => None,
            TableLine::Decoration => return LineOutcome::Noise,
            TableLine::Other => return LineOutcome::NotMine,
        };
        (0..=self.runs.len()).for_each(|_| out.names.count_row());
        if read.is_none() {
            self.damaged_rows += 1;
        }
        report.account_for_row(read, &cite)
    }

    fn end_table(&mut self, out: &mut ReaderOutput) {
        let Some((table, mut report)) = self.open.take() else { return };
        report.section().host.functions = rows::finish_functions(std::mem::take(&mut self.functions), &mut out.names);
        report.section().host.table_runs = self.runs.drain(..).map(|run| run.finish(&mut out.names)).collect();
        if std::mem::take(&mut self.damaged_rows) > MAX_DAMAGED_ROWS && table.is_aligned() {
            let evidence = report.section().notes.last().and_then(|note| note.evidence.clone());
            out.notes.push(Note { text: TABS_LOST.into(), evidence });
            return;
        }
        report.end_table(&table);
        report.finish(out);
    }
}
