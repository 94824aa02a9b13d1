//! Chooses among the tables of one report, and makes one list of routines of them.

use offlens_model::{Content, CpuFunction, Evidence, FunctionBasis, HostWork, Names, SectionKind};

use super::rows::{Row, UNKNOWN};
use crate::{
    line::{Line, cite_evidence},
    names::routine::RoutineList,
    output::{ReaderOutput, add_note_once},
    profiler::ProfilerSection,
    scan::{after, before, decimal_u64},
};

const CYCLES: &[&str] = &["cycles", "cpu-cycles", "cpu_cycles", "ref-cycles", "cpu_clk_unhalted"];
/// These events count nanoseconds.
const CLOCKS: &[&str] = &["cpu-clock", "task-clock"];

/// Judged: rows that round to 0.00% take less than this from a whole table.
const MAX_MISSING_SHARE: f64 = 0.05;
/// Judged: rounding thousands of tiny rows up adds less than this.
const MAX_EXCESS_SHARE: f64 = 0.25;
/// Judged: a caller that has no time of its own is of interest from this share on.
const MIN_SHARE_OF_CALLER: f64 = 0.01;
/// Judged: a smaller share without names does not change what to port.
const MIN_UNNAMED_SHARE: f64 = 0.1;
/// Judged: from this share on, the interpreter matters more than any compiled routine.
const MIN_PYTHON_SHARE: f64 = 0.3;
/// Judged: a processor counts a few dozen events at once, so a further table is of another report.
const MAX_EVENTS: usize = 256;

const NO_ROWS: &str =
    "This report of perf has no row with a share and a symbol. Run `perf report --stdio --no-children`.";
const OVERLAPPING: &str = "The shares in this table of perf add up to far more than 100%, so the table contains \
     several reports or lacks its header. Give one report, with the lines above its rows.";
const CUT: &str = "Rows of this profile are missing, since their own shares do not add up to 100%. The shares of \
     the listed rows are right. `perf report --stdio --no-children -g none` prints the largest rows first, without \
     call chains.";
const OTHER_EVENTS: &str =
    "The report has tables for several events. offlens analyses only one event, and prefers time or cycles.";
const NOT_TIME: &str =
    "These shares are of an event that does not measure time. Run `perf record` without `-e` to sample the time.";
const JOINED: &str = "The report has a table for each kind of core, or separate tables for the program and the \
     operating system. offlens adds the tables, each weighted by its count of events.";
const UNNAMED: &str = "perf found no names for a large part of the samples. Build with `-g`, do not strip the program, and run `perf report` on the machine that recorded it.";
const PYTHON: &str = "Much of the time is in Python's interpreter, where perf does not see your functions. Run \
     `python -m cProfile -s tottime app.py` to find them. Then move their loops into NumPy, CuPy or Numba.";
const CPU_SECONDS: &str = "The seconds are CPU time, added over all threads. The run may have been shorter.";

/// The rows of one event, or of one group of events.
#[derive(Default)]
pub struct Table {
    first: Evidence,
    /// As it is printed, such as `cpu_core/cycles/P`. It is empty where the paste does not say.
    printed_event: String,
    /// In a group, this is the first event that measures time, if there is one.
    pub place_in_group: usize,
    samples: Option<u64>,
    pub event_count: Option<u64>,
    /// A note on why the columns are of no use.
    pub unusable: Option<&'static str>,
    pub rows: Vec<Row>,
}

/// An event without its unit of the processor and its modifiers: `cycles` for `cpu_core/cycles/P` and `cycles:u`.
fn plain_event(event: &str) -> &str {
    let event = event.split('/').nth(1).unwrap_or(event);
    event.split([':', '.']).next().unwrap_or(event).trim_matches([' ', '}'])
}

fn measures_time(event: &str) -> bool {
    CYCLES.iter().chain(CLOCKS).any(|known| known.eq_ignore_ascii_case(event))
}

/// `263`, `11K` or `2M`.
fn parse_samples(text: &str) -> Option<u64> {
    let (unit, count) = decimal_u64(text.trim_ascii_start()).ok()?;
    match unit.as_bytes().first() {
        Some(b'K') => count.checked_mul(1000),
        Some(b'M') => count.checked_mul(1_000_000),
        _ => Some(count),
    }
}

impl Table {
    /// `Samples: 11K of event 'cycles:u'`. The terminal's browser adds the count of events to the same line.
    pub fn of_event(text: &str, line: &Line) -> Self {
        let mut table = Self {
            first: line.evidence(),
            printed_event: text.split('\'').nth(1).or(text.rsplit(' ').next()).unwrap_or("").into(),
            samples: after(text, ":").and_then(parse_samples),
            event_count: after(text, "(approx.):").and_then(parse_samples),
            ..Self::default()
        };
        let place = table.events().position(measures_time);
        table.place_in_group = place.unwrap_or(0);
        table
    }

    fn events(&self) -> impl Iterator<Item = &str> {
        after(&self.printed_event, "{ ").unwrap_or(&self.printed_event).split(", ").map(plain_event)
    }

    fn event(&self) -> &str {
        self.events().nth(self.place_in_group).unwrap_or("")
    }

    /// A group's count is the sum over its events, which says nothing.
    fn count_of_event(&self) -> Option<f64> {
        self.event_count.filter(|&count| count > 0 && self.events().count() == 1).map(|count| count as f64)
    }

    pub fn add(&mut self, row: Row, names: &Names) {
        if row.own_share > 0.0 || row.share_with_callees >= Some(MIN_SHARE_OF_CALLER) {
            names.count_row();
            self.rows.push(row);
        }
    }
}

#[derive(Default)]
pub struct Report {
    tables: Vec<Table>,
}

impl Report {
    pub fn add_table(&mut self, table: Table) {
        self.tables.push(table);
    }

    pub fn has_event_of(&self, table: &Table) -> bool {
        let is_same = |known: &Table| known.printed_event == table.printed_event || known.printed_event.is_empty();
        self.tables.len() >= MAX_EVENTS || self.tables.iter().any(is_same)
    }

    /// The table that is being read. One without a known event begins at this line if there is none.
    pub fn table(&mut self, line: &Line) -> &mut Table {
        if self.tables.is_empty() {
            self.tables.push(Table { first: line.evidence(), ..Table::default() });
        }
        let last = self.tables.len() - 1;
        &mut self.tables[last]
    }

    /// The tables to analyse. There are several where kinds of core count one event apart.
    fn chosen_tables(&self) -> Vec<&Table> {
        let usable = || self.tables.iter().filter(|table| !table.rows.is_empty() && table.unusable.is_none());
        let Some(main) = usable().find(|table| measures_time(table.event())).or(usable().next()) else {
            return Vec::new();
        };
        let alike: Vec<&Table> = usable().filter(|table| table.event() == main.event()).collect();
        if alike.iter().all(|table| table.count_of_event().is_some()) { alike } else { vec![main] }
    }

    pub fn finish(self, out: &mut ReaderOutput) {
        let tables = self.chosen_tables();
        let Some(&main) = tables.first() else {
            if let Some(table) = self.tables.first() {
                add_note_once(&mut out.notes, table.unusable.unwrap_or(NO_ROWS), Some(&cite_evidence(&table.first)));
            }
            return;
        };
        let cite = cite_evidence(&main.first);
        let mut routines = routines_of(&tables, &mut out.names);
        let sum_of_shares: f64 = routines.iter().map(|routine| routine.coverage).sum();
        if sum_of_shares > 1.0 + MAX_EXCESS_SHARE {
            return add_note_once(&mut out.notes, OVERLAPPING, Some(&cite));
        }
        remove_excess(&mut routines, sum_of_shares - 1.0);
        let mut report = ProfilerSection::new(SectionKind::new("perf", Content::Functions), "perf report", None, &cite);
        if sum_of_shares < 1.0 - MAX_MISSING_SHARE {
            report.mark_incomplete(CUT, Some(&cite));
        }
        let counts_other_event = !main.event().is_empty() && !measures_time(main.event());
        let unnamed = routines.iter().filter(|routine| routine.work == HostWork::Unnamed);
        let in_python = routines.iter().filter(|routine| routine.module.as_deref().is_some_and(is_python));
        let filled_tables = self.tables.iter().filter(|table| !table.rows.is_empty()).count();
        for (applies, note) in [
            (counts_other_event, NOT_TIME),
            (filled_tables > tables.len() || main.events().count() > 1, OTHER_EVENTS),
            (tables.len() > 1, JOINED),
            (unnamed.map(|routine| routine.coverage).sum::<f64>() >= MIN_UNNAMED_SHARE, UNNAMED),
            (in_python.map(|routine| routine.coverage).sum::<f64>() >= MIN_PYTHON_SHARE, PYTHON),
            (routines.iter().any(|routine| routine.seconds.is_some()), CPU_SECONDS),
        ] {
            if applies {
                report.note(note, Some(&cite));
            }
        }
        let samples = tables.iter().try_fold(0, |sum: u64, table| sum.checked_add(table.samples?));
        let section = report.section();
        section.last = tables.iter().filter_map(|table| Some(table.rows.last()?.evidence.at)).max().unwrap_or(cite.at);
        section.host.functions = routines;
        section.host.function_basis = FunctionBasis { samples, counts_other_event, ..FunctionBasis::default() };
        report.finish(out);
    }
}

fn is_python(module: &str) -> bool {
    module.trim_start_matches("lib").starts_with("python")
}

fn routines_of(tables: &[&Table], names: &mut Names) -> Vec<CpuFunction> {
    let all_events: f64 = tables.iter().filter_map(|table| table.count_of_event()).sum();
    let mut list = RoutineList::default();
    for table in tables {
        let weight = table.count_of_event().map_or(1.0, |count| count / all_events);
        let seconds = table.count_of_event().filter(|_| CLOCKS.contains(&table.event())).map(|count| count / 1e9);
        for row in &table.rows {
            let figures = CpuFunction {
                location: row.location.clone(),
                coverage: row.own_share * weight,
                seconds: seconds.map(|seconds| seconds * row.own_share),
                coverage_with_callees: row.share_with_callees.map(|share| share * weight),
                evidence: row.evidence.clone(),
                ..CpuFunction::default()
            };
            let routine = list.add(&row.symbol, row.module.as_deref(), figures, names);
            if let Some(module) = row.module.as_deref().filter(|&module| &*row.symbol == UNKNOWN && module != UNKNOWN) {
                routine.label = Some(names.text(&format!("{UNKNOWN} in {}", before(module, ".so"))));
            }
        }
    }
    let mut routines = list.finish(names);
    routines.retain(|routine| routine.coverage > 0.0 || routine.work == HostWork::Program);
    routines
}

/// Shares that add up to more than the whole come from rounding many tiny rows up, so the smallest rows give it back.
fn remove_excess(routines: &mut [CpuFunction], mut excess: f64) {
    for routine in routines.iter_mut().rev().filter(|routine| routine.coverage > 0.0) {
        if excess <= 0.0 {
            break;
        }
        let kept = (routine.coverage - excess).max(0.0);
        excess -= routine.coverage;
        routine.seconds = routine.seconds.map(|seconds| seconds * kept / routine.coverage);
        routine.coverage = kept;
    }
}
