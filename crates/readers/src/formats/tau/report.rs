//! One output of pprof. It sorts each rank's threads into those of the CPU and those of a GPU, and sums the ranks.

use offlens_model::{CallKind, Content, Names, Section, SectionKind};

use super::{
    gpu::GpuWork,
    host::{HostTimers, whole_of},
    lines::{Columns, Heading, RESOLUTION_SECONDS},
    summary::Summary,
    timer::{Timer, TimerKind},
};
use crate::{line::Line, output::ReaderOutput, profiler::ProfilerSection};

/// Judged: the rows of a whole table reach this share of its thread's time, but for what pprof cuts off each.
const MIN_SHARE_OF_WHOLE_TABLE: f64 = 0.98;
/// Judged: a thread that waits for longer than it works says little about the program.
const MAX_WAITING_SHARE_OF_LEADING_THREAD: f64 = 0.5;

const CUT: &str = "The rows of a TAU table do not add up to the time of its thread, so some rows are missing or \
     damaged. Give the whole output of pprof.";
const THREADS_MISSING: &str = "TAU's summary covers threads or ranks that have no table of their own here. offlens \
     analyses only those that have a table. Give the whole output of pprof.";
const OTHER_THREADS: &str = "The times of routines are those of one thread of each rank. TAU also timed other threads, which ran at the \
     same time.";
const NO_ROWS: &str = "The TAU table ends before its first row, or its rows are damaged. Write the output of pprof \
     to a file, and open that file.";

pub struct Table {
    pub heading: Heading,
    pub columns: Columns,
    pub timers: Vec<Timer>,
}

pub struct Report {
    pub output: ProfilerSection,
    pub gpu: GpuWork,
    host: HostTimers,
    are_counts: bool,
    latest_heading: Option<Heading>,
    /// The tables of the latest rank.
    threads: Vec<Table>,
    pub waiting_rows: usize,
    thread_count: u32,
    longest_rank: f64,
    /// The first summary. A second one has the same figures, divided by the number of threads.
    summary: Option<Table>,
}

impl Report {
    pub fn new(are_counts: bool, line: &Line) -> Self {
        Self {
            output: ProfilerSection::new(SectionKind::new("tau", Content::Functions), "", None, &line.cite()),
            gpu: GpuWork::default(),
            host: HostTimers::default(),
            are_counts,
            latest_heading: None,
            threads: Vec::new(),
            waiting_rows: 0,
            thread_count: 0,
            longest_rank: 0.0,
            summary: None,
        }
    }

    /// A heading that is out of pprof's order begins another output.
    pub fn goes_on_with(&self, heading: Heading) -> bool {
        heading != Heading::None && self.latest_heading < Some(heading)
    }

    pub fn add_table(&mut self, table: Table, names: &mut Names) {
        let node_of = |heading| if let Heading::Thread { node, .. } = heading { Some(node) } else { None };
        if self.latest_heading.and_then(node_of) != node_of(table.heading) {
            self.end_rank(names);
        }
        self.latest_heading = Some(table.heading);
        if table.timers.is_empty() || self.summary.is_some() {
            return;
        }
        if node_of(table.heading).is_some() {
            self.thread_count += 1;
            self.waiting_rows += table.timers.len();
            self.threads.push(table);
        } else {
            self.summary = Some(table);
        }
    }

    fn end_rank(&mut self, names: &mut Names) {
        let threads = std::mem::take(&mut self.threads);
        self.waiting_rows = 0;
        let launches_kernels = threads.iter().flat_map(|thread| &thread.timers).any(|timer| match timer.kind {
            TimerKind::Api(class) => class.kind == CallKind::Launch || timer.name.starts_with("ze"),
            TimerKind::OpenAcc | TimerKind::Device => true,
            _ => false,
        });
        let mut host_threads = Vec::new();
        let mut has_openacc_events = false;
        for Table { heading, timers, .. } in &threads {
            self.check_is_whole(timers);
            let is_first = matches!(heading, Heading::Thread { thread: 0, .. });
            if !is_first && launches_kernels && work_of(timers).all(Timer::may_be_on_device) {
                work_of(timers).for_each(|timer| self.gpu.add_device_work(timer, names));
                continue;
            }
            // CUDA's tracing lists the OpenACC events of the first thread again, on a thread of its own.
            for timer in work_of(timers).filter(|timer| timer.kind != TimerKind::OpenAcc || !has_openacc_events) {
                self.gpu.add_host_timer(timer, &mut self.output, names);
            }
            has_openacc_events |= work_of(timers).any(|timer| timer.kind == TimerKind::OpenAcc);
            host_threads.push(timers.as_slice());
        }
        if let Some(timers) = leading_thread(&host_threads) {
            self.host.add_rank(timers, 1.0, names);
            self.longest_rank = self.longest_rank.max(whole_of(host_threads[0]));
        }
        if host_threads.iter().filter(|timers| working_seconds(timers) > 0.0).count() > 1 {
            self.output.note(OTHER_THREADS, None);
        }
    }

    fn check_is_whole(&mut self, timers: &[Timer]) {
        let flat = || timers.iter().filter(|timer| timer.is_flat());
        let listed: f64 = flat().map(|timer| timer.own + RESOLUTION_SECONDS).sum();
        if listed < MIN_SHARE_OF_WHOLE_TABLE * whole_of(timers) {
            self.output.mark_incomplete(CUT, None);
        }
    }

    pub fn finish(mut self, out: &mut ReaderOutput) {
        self.end_rank(&mut out.names);
        let mut ranks = self.host.ranks;
        let mut wall_seconds = Some(self.longest_rank).filter(|&seconds| seconds > 0.0);
        let mut scope = if ranks > 1 { ", means over ranks" } else { "" };
        match self.summary.take() {
            Some(table) if self.thread_count == 0 => {
                self.check_is_whole(&table.timers);
                let summary = Summary::new(table);
                summary.add_to(&mut self.host, &mut self.gpu, &mut self.output, &mut out.names);
                (ranks, wall_seconds, scope) = (summary.ranks, summary.wall_seconds(), summary.scope());
            }
            Some(table) if table.heading == Heading::Total => {
                let root = table.timers.iter().find(|timer| timer.is_root());
                if root.is_some_and(|root| root.calls > f64::from(self.thread_count)) {
                    self.output.mark_incomplete(THREADS_MISSING, None);
                }
            }
            None if self.thread_count == 0 => self.output.mark_incomplete(NO_ROWS, None),
            _ => {}
        }

        let uses_gpu = self.gpu.is_used();
        self.gpu.fill(&mut self.output, &mut out.names);
        self.host.fill(&mut self.output, &mut out.names);
        let section = self.output.section();
        section.title = format!("TAU profile, exclusive {}{scope}", if self.are_counts { "counts" } else { "times" });
        section.wall_seconds = wall_seconds;
        section.process.merged = Some(ranks).filter(|&ranks| ranks > 1);
        section.host.function_basis.uses_gpu = uses_gpu.then_some(true);
        if self.are_counts {
            keep_only_shares(section);
        }
        self.output.finish(out);
    }
}

/// The figures of a counter's table are no seconds.
fn keep_only_shares(section: &mut Section) {
    section.wall_seconds = None;
    section.gpu = Default::default();
    (section.scope.launches, section.scope.copies) = (false, false);
    section.host.calls.clear();
    section.host.tree.clear();
    section.host.functions.iter_mut().for_each(|function| function.seconds = None);
    section.host.function_basis.counts_other_event = true;
}

fn work_of(timers: &[Timer]) -> impl Iterator<Item = &Timer> {
    timers.iter().filter(|timer| timer.is_flat() && !timer.is_root())
}

fn is_waiting_for_threads(timer: &Timer) -> bool {
    timer.name.starts_with("pthread_")
}

fn working_seconds(timers: &[Timer]) -> f64 {
    work_of(timers)
        .filter(|timer| timer.kind == TimerKind::Plain && !is_waiting_for_threads(timer))
        .map(|timer| timer.own)
        .sum()
}

/// The thread that stands for its rank: the first, or the busiest where the first only waits for the others.
fn leading_thread<'a>(threads: &[&'a [Timer]]) -> Option<&'a [Timer]> {
    let first = *threads.first()?;
    let waiting: f64 = work_of(first).filter(|timer| is_waiting_for_threads(timer)).map(|timer| timer.own).sum();
    if waiting <= MAX_WAITING_SHARE_OF_LEADING_THREAD * whole_of(first) {
        return Some(first);
    }
    threads
        .iter()
        .copied()
        .reduce(|busiest, other| if working_seconds(other) > working_seconds(busiest) { other } else { busiest })
}
