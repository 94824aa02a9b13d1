//! Makes one flat profile of a run's tables of functions.

use offlens_model::{Caveat, CpuFunction, FunctionBasis, Name, Section, file_names::FileRanks, units::count};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{cpu::whole_seconds, order::largest_first};

#[derive(Default)]
pub struct JoinedFunctions<'a> {
    /// The largest comes first.
    pub rows: Vec<CpuFunction>,
    pub basis: FunctionBasis,
    /// The rows are means over so many ranks. It is at most one for a single process.
    pub ranks: u32,
    /// The tables that the rows come from.
    pub tables: Vec<&'a Section>,
}

/// Several reports of one tool's timers in one input, each with its own wall time and none with a rank. Their shares do
/// not add up, so the longest stands for the run, in the totals as in the flat profile.
pub struct RepeatedReports<'a> {
    pub longest: &'a Section,
    pub count: usize,
}

impl<'a> RepeatedReports<'a> {
    pub fn among(sections: &'a [Section]) -> Option<Self> {
        let first = sections.iter().find(|section| !section.host.functions.is_empty() && is_unlabelled_run(section))?;
        let reports = || sections.iter().filter(|section| are_alike(section, first));
        let longest =
            reports().reduce(|longest, next| if next.wall_seconds > longest.wall_seconds { next } else { longest })?;
        Some(Self { longest, count: reports().count() }).filter(|reports| reports.count > 1)
    }

    pub fn leaves_out(&self, section: &Section) -> bool {
        are_alike(section, self.longest) && !std::ptr::eq(section, self.longest)
    }
}

fn is_unlabelled_run(section: &Section) -> bool {
    section.wall_seconds.is_some() && section.process.rank.is_none() && section.process.pid.is_none()
}

fn are_alike(section: &Section, report: &Section) -> bool {
    is_unlabelled_run(section) && section.kind == report.kind && section.first.input == report.first.input
}

/// Takes the first table that measures time, together with those that the same tool wrote of other ranks. Samples come
/// before timers, because they also show what lies inside a timer.
///
/// With `are_ranks`, the user has said that each file without a rank is another rank.
pub fn join<'a>(
    sections: &'a [Section],
    file_ranks: &FileRanks,
    are_ranks: bool,
    caveats: &mut Vec<Caveat>,
) -> JoinedFunctions<'a> {
    let repeated = RepeatedReports::among(sections);
    let is_left_out = |section: &Section| repeated.as_ref().is_some_and(|reports| reports.leaves_out(section));
    let all = || sections.iter().filter(|section| !section.host.functions.is_empty() && !is_left_out(section));
    let of_time = || all().filter(|section| !section.host.function_basis.counts_other_event);
    let sampled = of_time().find(|section| !section.host.function_basis.is_of_timers);
    let Some(first) = sampled.or(of_time().next()).or(all().next()) else { return JoinedFunctions::default() };

    let rank_or_file = |table: &Section| match file_ranks.rank_of(&table.process) {
        Some(rank) => Some((Some(rank), 0)),
        None => are_ranks.then_some((None, table.process.input)),
    };
    let mut seen: FxHashSet<(Option<u32>, u32)> = FxHashSet::from_iter(rank_or_file(first));
    let mut tables = vec![first];
    let mut has_other_tables = false;
    for section in of_time().filter(|section| !std::ptr::eq(*section, first)) {
        let is_of_same_job = section.kind == first.kind && rank_or_file(first).is_some();
        if is_of_same_job && rank_or_file(section).is_some_and(|key| seen.insert(key)) {
            tables.push(section);
        } else {
            has_other_tables = true;
        }
    }
    if has_other_tables {
        let text = format!(
            "The input has several tables of routines that are not from different ranks. Their shares cannot be \
             added, so offlens analyses only the {} from line {}. To compare two runs, use Compare on the page or \
             `offlens compare`.",
            first.title.split(',').next().unwrap_or_default(),
            count(first.first.number)
        );
        caveats.push(Caveat { text, evidence: Some(first.host.functions[0].evidence.clone()) });
    }

    let mut rows = if tables.len() == 1 { first.host.functions.clone() } else { mean_over_ranks(&tables) };
    largest_first(&mut rows, |row| row.coverage);
    let samples = tables.iter().filter_map(|table| table.host.function_basis.samples).reduce(u64::saturating_add);
    let ranks = first.process.merged.unwrap_or(tables.len() as u32);
    JoinedFunctions { rows, basis: FunctionBasis { samples, ..first.host.function_basis }, ranks, tables }
}

/// The time that a table's shares are of, in whole nanoseconds. The error of the division would otherwise have a time
/// such as 698.5 s rounded up here, and down where it is the wall time.
pub fn seconds_of_table(rows: &[CpuFunction]) -> Option<f64> {
    whole_seconds(rows.iter().filter_map(|row| Some((row.seconds?, row.coverage))))
        .map(|seconds| (seconds * 1e9).round() / 1e9)
        .filter(|&seconds| seconds > 0.0)
}

/// A rank that lacks a routine spends no time in it. Tables without times count alike.
fn mean_over_ranks(tables: &[&Section]) -> Vec<CpuFunction> {
    let ranks = tables.len() as f64;
    let seconds: Option<Vec<f64>> = tables.iter().map(|table| seconds_of_table(&table.host.functions)).collect();
    let mean_seconds = seconds.as_ref().map(|seconds| seconds.iter().sum::<f64>() / ranks);

    let mut means: Vec<CpuFunction> = Vec::new();
    let mut index_of_name: FxHashMap<Name, usize> = FxHashMap::default();
    for (rank, table) in tables.iter().enumerate() {
        let weight = seconds.as_ref().zip(mean_seconds).map_or(1.0, |(seconds, mean)| seconds[rank] / mean);
        for row in &table.host.functions {
            let index = *index_of_name.entry(row.name.clone()).or_insert(means.len());
            if index == means.len() {
                means.push(CpuFunction { coverage: 0.0, coverage_with_callees: None, calls: None, ..row.clone() });
            }
            let mean = &mut means[index];
            mean.coverage += weight * row.coverage / ranks;
            mean.slowest_rank_coverage = Some(mean.slowest_rank_coverage.unwrap_or(0.0).max(weight * row.coverage));
            if let Some(share) = row.coverage_with_callees {
                *mean.coverage_with_callees.get_or_insert(0.0) += weight * share / ranks;
            }
            if let Some(calls) = row.calls {
                mean.calls = Some(mean.calls.unwrap_or(0).saturating_add(calls));
            }
        }
    }
    for mean in &mut means {
        mean.seconds = mean_seconds.map(|seconds| seconds * mean.coverage);
        mean.calls = mean.calls.map(|calls| calls.div_ceil(tables.len() as u64));
    }
    means
}
