//! Gathers the two tables of one report, and makes one list of routines of them.

use offlens_model::{Content, CpuFunction, Evidence, FunctionBasis, HostWork, Name, Names, Position, SectionKind};
use rustc_hash::FxHashMap;

use super::rows::{self, Row};
use crate::{
    line::{Line, cite_evidence},
    names::routine::RoutineList,
    output::{ReaderOutput, add_note_once},
    profiler::ProfilerSection,
    reader::LineOutcome,
    scan::after,
    table::parse_decimal,
};

/// Judged: rounding takes less than this from a whole table's shares.
const MAX_MISSING_SHARE: f64 = 0.02;
/// Judged: a smaller share under a wrong name does not change what to port.
const MIN_MISPLACED_SHARE: f64 = 0.05;
/// Judged: a percentage with two decimals that is smaller than this is too coarse to count the samples by.
const MIN_PERCENT_OF_SAMPLE: f64 = 0.1;

const NO_TIME: &str = "gprof took no samples. The run was shorter than 0.01 s, or it spent its time in shared libraries or in waiting. Profile a run of several seconds, or use `perf record ./app` and `perf report --stdio`.";
const NO_START: &str = "This is only a part of a report of gprof. It lacks the header and the routines that take \
     the most time. Give the report, starting at the line `Flat profile:`.";
const NO_ROWS: &str = "This report of gprof has no rows. Give its flat profile, starting at the heading.";
const CUT: &str = "Rows of this profile are missing, since their shares do not add up to 100%. The shares of the listed rows are \
     right.";
const MISPLACED: &str = "gprof reports time in start-up code such as `frame_dummy`. That time belongs to code whose \
     name gprof does not know, most often an OpenMP region. Use `perf record ./app` and `perf report --stdio` to \
     see it.";
const FROM_GRAPH: &str = "There is no flat profile, so each routine's own time is taken from the call graph.";

#[derive(Default)]
pub struct Report {
    pub first: Option<Evidence>,
    last: Position,
    pub flat_rows: Vec<Row>,
    pub graph_entries: Vec<Row>,
    /// Rows came before any header.
    pub lacks_start: bool,
    pub sample_seconds: Option<f64>,
    /// These two are what the line above the call graph says.
    percent_of_sample: Option<f64>,
    stated_seconds: Option<f64>,
    damaged_row: Option<Evidence>,
}

impl Report {
    /// `granularity: each sample hit covers 4 byte(s) for 0.03% of 38.20 seconds`
    pub fn read_granularity(&mut self, text: &str) {
        self.percent_of_sample = after(text, " for ").and_then(parse_decimal);
        self.stated_seconds = after(text, "% of ").and_then(parse_decimal);
    }

    pub fn read_flat_row(&mut self, line: &Line, names: &mut Names) -> LineOutcome {
        if !rows::resembles_flat_row(line.text) {
            return LineOutcome::NotMine;
        }
        let Some(row) = rows::flat_row(line, names) else { return self.reject(line) };
        names.count_row();
        self.flat_rows.push(row);
        self.last = line.at;
        LineOutcome::Read
    }

    pub fn read_graph_entry(&mut self, line: &Line, names: &mut Names) -> LineOutcome {
        let Some(entry) = rows::graph_entry(line, names) else { return LineOutcome::NotMine };
        // The entry of a whole cycle repeats the time of its members.
        if entry.name.starts_with("<cycle ") {
            return LineOutcome::Noise;
        }
        names.count_row();
        self.graph_entries.push(entry);
        self.last = line.at;
        LineOutcome::Read
    }

    fn reject(&mut self, line: &Line) -> LineOutcome {
        self.damaged_row.get_or_insert_with(|| line.evidence());
        LineOutcome::NotUnderstood
    }

    /// The time that the shares are of, also where rows are missing.
    fn whole_seconds(&self) -> Option<f64> {
        let rows = if self.flat_rows.is_empty() { &self.graph_entries } else { &self.flat_rows };
        let seconds: f64 = rows.iter().map(|row| row.own_seconds + row.callee_seconds).sum();
        let share: f64 = rows.iter().map(|row| row.share).sum();
        let is_whole = !self.flat_rows.is_empty() && share >= 1.0 - MAX_MISSING_SHARE;
        let stated = self.stated_seconds.filter(|_| self.flat_rows.is_empty());
        let whole = stated.unwrap_or(if is_whole { seconds } else { seconds / share });
        (share > 0.0 && whole > 0.0).then_some(whole)
    }

    fn samples(&self, whole_seconds: f64) -> Option<u64> {
        let by_length = self.sample_seconds.filter(|&seconds| seconds > 0.0).map(|seconds| whole_seconds / seconds);
        let by_share = self.percent_of_sample.filter(|&percent| percent >= MIN_PERCENT_OF_SAMPLE);
        Some(by_length.or(by_share.map(|percent| 100.0 / percent))?.round() as u64)
    }

    /// Routines without any time, of their own or below them, are left out.
    fn routines(&self, whole_seconds: f64, names: &mut Names) -> Vec<CpuFunction> {
        let has_flat_rows = !self.flat_rows.is_empty();
        let rows = if has_flat_rows { &self.flat_rows } else { &self.graph_entries };
        let own_share = |row: &Row| if has_flat_rows { row.share } else { row.own_seconds / whole_seconds };
        // gprof's shares often add up to a little more than the whole, all by one factor.
        let sum_of_shares = rows.iter().map(own_share).sum::<f64>().max(1.0);
        let timed_entries = self.graph_entries.iter().filter(|entry| entry.share > 0.0);
        let mut with_callees: FxHashMap<&Name, f64> = timed_entries.map(|entry| (&entry.name, entry.share)).collect();
        let mut list = RoutineList::default();
        for row in rows {
            let coverage = own_share(row) / sum_of_shares;
            let figures = CpuFunction {
                location: row.location.clone(),
                coverage,
                seconds: Some(row.own_seconds),
                coverage_with_callees: with_callees.remove(&row.name).map(|share| share.max(coverage).min(1.0)),
                calls: row.calls,
                evidence: row.evidence.clone(),
                ..CpuFunction::default()
            };
            let routine = list.add(&row.name, None, figures, names);
            // The C library is not compiled with `-pg`, so a `read` or a `random` with counted calls is the program's.
            let is_of_library = matches!(routine.work, HostWork::InputOutput | HostWork::OtherLibrary);
            if is_of_library && row.calls.is_some() && row.name.bytes().all(|byte| byte.is_ascii_lowercase()) {
                routine.work = HostWork::Program;
            }
        }
        let mut routines = list.finish(names);
        routines.retain(|routine| routine.coverage > 0.0 || routine.coverage_with_callees.is_some());
        routines
    }

    pub fn finish(self, out: &mut ReaderOutput) {
        if self.lacks_start && self.flat_rows.is_empty() && self.whole_seconds().is_none() {
            return add_note_once(&mut out.notes, NO_START, None);
        }
        let Some(first) = &self.first else { return };
        let cite = cite_evidence(first);
        let Some(whole_seconds) = self.whole_seconds() else {
            let has_rows = !self.flat_rows.is_empty() || !self.graph_entries.is_empty();
            return add_note_once(&mut out.notes, if has_rows { NO_TIME } else { NO_ROWS }, Some(&cite));
        };
        let title = if self.flat_rows.is_empty() { "gprof call graph" } else { "gprof flat profile" };
        let mut report = ProfilerSection::new(SectionKind::new("gprof", Content::Functions), title, None, &cite);
        let routines = self.routines(whole_seconds, &mut out.names);
        if let Some(row) = &self.damaged_row {
            report.reject_row(&cite_evidence(row));
        } else if routines.iter().map(|routine| routine.coverage).sum::<f64>() < 1.0 - MAX_MISSING_SHARE {
            report.mark_incomplete(CUT, Some(&cite));
        }
        if self.flat_rows.is_empty() {
            report.note(FROM_GRAPH, Some(&cite));
        }
        if let Some(row) = routines.iter().find(|row| row.work == HostWork::Unnamed)
            && row.coverage >= MIN_MISPLACED_SHARE
        {
            report.note(MISPLACED, Some(&cite_evidence(&row.evidence)));
        }
        let section = report.section();
        section.last = section.last.max(self.last);
        section.host.functions = routines;
        section.host.function_basis =
            FunctionBasis { samples: self.samples(whole_seconds), omits_libraries: true, ..FunctionBasis::default() };
        report.finish(out);
    }
}
