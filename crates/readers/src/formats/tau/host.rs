//! The time of the CPU: a flat profile and a tree, as means over one thread of each rank.

use offlens_model::{
    CpuFunction, Evidence, HostWork, Location, Name, Names, NodeKind, SharedSort, Timing, TreeNode, limits, units,
};
use rustc_hash::FxHashMap;

use super::{
    gpu::event_label,
    timer::{PATH_SEPARATOR, ROOT, Timer, TimerKind, classify},
};
use crate::{
    names::routine::named_routine,
    profiler::{ProfilerSection, TimerRow, TimerTable, named_timer},
    scan::{before, contains_in_any_case, starts_with_any},
};

/// A percentage has one decimal, so one of this size gives the time of the thread to within 1%.
const MIN_PERCENT_TO_DERIVE_WHOLE: f64 = 5.0;
/// Judged: with more of the run outside any timer, the profile says too little about the program's own code.
const MIN_UNTIMED_SHARE_TO_NOTE: f64 = 0.3;
/// Judged: from this share of the time on, the profile is one of samples rather than of timers.
const MIN_SAMPLED_SHARE: f64 = 0.5;

/// Until the end, all figures are sums over the ranks.
#[derive(Default)]
pub struct HostTimers {
    pub ranks: u32,

    /// The figures include threads that mostly wait, whose time has no timer.
    pub has_idle_threads: bool,
    seconds: f64,
    sampled_seconds: f64,
    samples: f64,
    /// The excess of a row holds the longest time of any rank.
    timers: TimerTable,
    paths: FxHashMap<Name, CallPath>,
}

struct CallPath {
    seconds: f64,
    slowest_rank_seconds: f64,
    calls: f64,
    evidence: Evidence,
}

/// The time of a table's thread, also where its first rows were not pasted.
pub fn whole_of(timers: &[Timer]) -> f64 {
    let flat = || timers.iter().filter(|timer| timer.is_flat());
    let longest = flat().reduce(|longest, timer| if timer.inclusive > longest.inclusive { timer } else { longest });
    match flat().find(|timer| timer.is_root()).or(longest) {
        Some(timer) if timer.is_root() || timer.percent < MIN_PERCENT_TO_DERIVE_WHOLE => timer.inclusive,
        Some(timer) => timer.inclusive * 100.0 / timer.percent.min(100.0),
        None => 0.0,
    }
}

impl HostTimers {
    /// Each figure of the timers counts `weight` times.
    pub fn add_rank(&mut self, timers: &[Timer], weight: f64, names: &mut Names) {
        self.ranks += 1;
        self.seconds += whole_of(timers) * weight;

        let mut rows = RowsOfRank::default();
        for timer in timers.iter().filter(|timer| timer.is_flat() && timer.kind != TimerKind::Device) {
            let function =
                CpuFunction { calls: Some((timer.calls * weight).round() as u64), ..function_of(timer, names) };
            rows.add(function, timer.own, Some(timer.inclusive));
        }
        self.add_samples(timers, &mut rows, weight, names);
        for mut row in rows.rows {
            row.own_seconds *= weight;
            row.seconds_with_callees = row.seconds_with_callees.map(|seconds| seconds * weight);
            row.excess_of_slowest_rank = Some(row.own_seconds);
            self.timers.add(row, names);
        }
        self.add_paths(timers, weight, names);
    }

    /// Samples divide the own time of the timer that was running. Those inside MPI or a GPU's runtime are left out, since
    /// the name of the call says more.
    fn add_samples(&mut self, timers: &[Timer], rows: &mut RowsOfRank, weight: f64, names: &mut Names) {
        let has_contexts = timers.iter().any(|timer| matches!(timer.kind, TimerKind::Sample { context: Some(_) }));
        let own = |index: &usize| rows.rows[*index].own_seconds;
        let longest =
            (0..rows.rows.len()).reduce(|longest, index| if own(&index) > own(&longest) { index } else { longest });
        let mut samples: Vec<(&Timer, usize)> = Vec::new();
        let mut sampled_seconds = vec![0.0; rows.rows.len()];
        for timer in timers {
            let context = match &timer.kind {
                TimerKind::Sample { context: Some(context) } => {
                    rows.index_by_name.get(&context.as_str().into()).copied()
                }
                TimerKind::Sample { context: None } if !has_contexts => longest,
                _ => None,
            };
            if let Some(context) = context
                && matches!(rows.rows[context].function.work, HostWork::Program | HostWork::Unnamed)
            {
                samples.push((timer, context));
                sampled_seconds[context] += timer.own;
            }
        }
        // Each sample counts a whole period, so they can add up to more than the timer.
        let mut fitting_shares = Vec::new();
        for (row, sampled) in rows.rows.iter_mut().zip(sampled_seconds) {
            fitting_shares.push(if sampled > row.own_seconds { row.own_seconds / sampled } else { 1.0 });
            row.own_seconds = (row.own_seconds - sampled).max(0.0);
        }
        for (timer, context) in samples {
            let seconds = timer.own * fitting_shares[context];
            self.sampled_seconds += seconds * weight;
            self.samples += timer.calls;
            rows.add(function_of(timer, names), seconds, None);
        }
    }

    fn add_paths(&mut self, timers: &[Timer], weight: f64, names: &mut Names) {
        let Some(first) = timers.iter().find(|timer| timer.kind == TimerKind::Path) else { return };
        let outermost = timers
            .iter()
            .filter(|timer| timer.is_flat() && first.name.split(PATH_SEPARATOR).next() == Some(&timer.name));
        for timer in outermost.chain(timers.iter().filter(|timer| timer.kind == TimerKind::Path)) {
            let path = self.paths.entry(names.name(&timer.name)).or_insert_with(|| {
                names.count_row();
                CallPath { seconds: 0.0, slowest_rank_seconds: 0.0, calls: 0.0, evidence: timer.evidence.clone() }
            });
            path.seconds += timer.inclusive * weight;
            path.slowest_rank_seconds = path.slowest_rank_seconds.max(timer.inclusive * weight);
            path.calls += timer.calls * weight;
        }
    }

    pub fn fill(mut self, output: &mut ProfilerSection, names: &mut Names) {
        let ranks = f64::from(self.ranks.max(1));
        let untimed = self.timers.rows.iter().filter(|row| is_outermost(&row.function.name));
        let untimed_share = untimed.map(|row| row.own_seconds).sum::<f64>() / self.seconds;
        if untimed_share >= MIN_UNTIMED_SHARE_TO_NOTE && self.samples == 0.0 && !self.has_idle_threads {
            let advice = "To see the routines in that time, run the program with `tau_exec -ebs`, which takes samples.";
            output.note(&format!("No timer covers {} of the time. {advice}", units::percent(untimed_share)), None);
        }
        for row in &mut self.timers.rows {
            row.own_seconds /= ranks;
            row.seconds_with_callees = row.seconds_with_callees.map(|seconds| seconds / ranks);
            row.function.calls = row.function.calls.map(|calls| calls.div_ceil(self.ranks.max(1).into()));
            let longest = row.excess_of_slowest_rank.filter(|_| self.ranks > 1);
            row.excess_of_slowest_rank = longest.map(|longest| (longest - row.own_seconds).max(0.0));
        }
        let section = output.section();
        section.host.tree = self.tree(ranks, names).unwrap_or_default();
        self.timers.fill(section, self.seconds / ranks);
        if self.sampled_seconds > MIN_SAMPLED_SHARE * self.seconds {
            section.host.function_basis.is_of_timers = false;
            section.host.function_basis.samples = Some(self.samples as u64);
        }
    }

    /// TAU keeps only the last few callers of a timer, so the paths are a tree only if each reaches the outermost one.
    fn tree(&self, ranks: f64, names: &mut Names) -> Option<Vec<TreeNode>> {
        let mut paths: Vec<(&Name, &CallPath)> = self.paths.iter().collect();
        paths.shared_sort_by_key(|&(name, _)| (name.len(), name.clone()));
        let mut index_by_path: FxHashMap<&str, u32> = FxHashMap::default();
        let mut tree = Vec::new();
        for (path, figures) in paths {
            let (parent, name) = match path.rsplit_once(PATH_SEPARATOR) {
                Some((callers, name)) => (Some(*index_by_path.get(callers)?), name),
                None if tree.is_empty() => (None, &**path),
                None => return None,
            };
            if path.matches(PATH_SEPARATOR).count() >= limits::TREE_DEPTH {
                return None;
            }
            let (name, kind) = match classify(name) {
                _ if parent.is_none() => (name, NodeKind::Root),
                (_, TimerKind::Device) => continue,
                (symbol, TimerKind::Api(class)) => (symbol, NodeKind::Call(class.kind)),
                _ => (name, NodeKind::Region),
            };
            index_by_path.insert(path, tree.len() as u32);
            tree.push(TreeNode {
                parent,
                name: names.text(name),
                label: named_row(name, names).shown_name().clone(),
                kind,
                calls: (figures.calls / ranks).ceil() as u64,
                time: Some(Timing::total(figures.seconds / ranks)),
                slowest_rank_seconds: (ranks > 1.0).then_some(figures.slowest_rank_seconds),
                evidence: figures.evidence.clone(),
            });
        }
        Some(tree)
    }
}

/// The rows of one rank. They are not counted towards the limit, since they last only until the next rank.
#[derive(Default)]
struct RowsOfRank {
    rows: Vec<TimerRow>,
    index_by_name: FxHashMap<Name, usize>,
}

impl RowsOfRank {
    /// The samples of each line of a routine come in a row of their own, the longest first.
    fn add(&mut self, function: CpuFunction, own_seconds: f64, seconds_with_callees: Option<f64>) {
        let index = *self.index_by_name.entry(function.name.clone()).or_insert(self.rows.len());
        match self.rows.get_mut(index) {
            Some(row) => row.own_seconds += own_seconds,
            None => {
                self.rows.push(TimerRow { function, own_seconds, seconds_with_callees, excess_of_slowest_rank: None })
            }
        }
    }
}

/// TAU's own timers around the whole program.
fn is_outermost(name: &str) -> bool {
    name == ROOT || starts_with_any(name, &["taupreload_main", "int taupreload_main", "int apex_preload_main"])
}

fn function_of(timer: &Timer, names: &mut Names) -> CpuFunction {
    let name = timer.name.as_str();
    let function = match (&timer.kind, name.strip_prefix("UNRESOLVED ")) {
        (TimerKind::Sample { .. }, Some(module)) => {
            let work = named_routine("[unknown]", module.split(' ').next(), names).work;
            let work = if work == HostWork::Program { HostWork::Unnamed } else { work };
            CpuFunction { name: names.name(name), work, ..CpuFunction::default() }
        }
        (TimerKind::Sample { .. }, None) => named_routine(name, None, names),
        (TimerKind::OpenAcc, _) => {
            CpuFunction { name: names.name(&event_label(timer)), work: HostWork::GpuRuntime, ..CpuFunction::default() }
        }
        _ => named_row(name, names),
    };
    let location = timer.place.as_ref().map(|place| Location { file: Some(names.name(&place.file)), line: place.line });
    CpuFunction { location, evidence: timer.evidence.clone(), ..function }
}

/// A timer is a routine with its arguments, or a region with any text as its name.
fn named_row(name: &str, names: &mut Names) -> CpuFunction {
    // Old versions put the type behind the name, as in `solve() void (int)`.
    let without_type = before(name, "() ");
    let is_routine = without_type.ends_with(')') && !starts_with_any(name, &["OpenMP_", "[", "Loop: ", "Kokkos::"]);
    let function = if is_routine { named_routine(name, None, names) } else { named_timer(without_type, names) };
    let label = Some(function.shown_name().clone()).filter(|label| **label != *name);
    let is_waiting = ["barrier", "wait", "_sync_", "_thread_type"].iter().any(|word| contains_in_any_case(name, word));
    let work = if is_outermost(name) || name == "-others-" || name.starts_with("[PTHREAD] addr=") {
        HostWork::Unnamed
    } else if name.starts_with("OpenMP_Target") {
        HostWork::GpuRuntime
    } else if name.starts_with("OpenMP_") && is_waiting {
        HostWork::ThreadRuntime
    } else {
        function.work
    };
    CpuFunction { name: names.name(name), label, work, ..function }
}
