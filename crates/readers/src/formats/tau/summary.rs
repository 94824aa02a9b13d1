//! A table that sums or averages all threads, where it is all that was pasted.

use offlens_model::{CallKind, Names, limits};

use super::{
    gpu::GpuWork,
    host::{HostTimers, whole_of},
    lines::Heading,
    report::Table,
    timer::{ROOT, Timer, TimerKind},
};
use crate::profiler::ProfilerSection;

/// pprof prints a number of calls with six digits, so a multiple of it is this close to a whole number.
const ROUNDING_OF_CALLS: f64 = 1e-5;
/// Judged: further rows seldom show another fraction, and each can take thousands of trials.
const MAX_ROWS_TO_INFER_THREADS: usize = 1000;

const MIXES_THREADS: &str = "This summary of TAU mixes all threads, including idle threads and a GPU's streams. So \
     the summary has no wall time, and its shares are smaller than the shares of the run. Give the whole output of \
     pprof, which has a table for each thread.";
const THREADS_INFERRED: &str = "TAU's table of means does not say how many threads it averages. The totals assume \
     the smallest number of threads for which every count of calls is a whole number.";

pub struct Summary {
    /// Their figures are sums over all threads.
    timers: Vec<Timer>,
    heading: Heading,
    threads: f64,
    pub ranks: u32,
    has_device_work: bool,
    has_threading: bool,
}

impl Summary {
    pub fn new(table: Table) -> Self {
        let Table { mut timers, heading, .. } = table;
        let threads_of_mean = if heading == Heading::Total { 1.0 } else { fewest_threads(&timers) };
        for timer in &mut timers {
            timer.own *= threads_of_mean;
            timer.inclusive *= threads_of_mean;
            timer.calls = (timer.calls * threads_of_mean).round();
        }
        mark_kernels(&mut timers);
        let calls_of = |start: &str| {
            timers.iter().find(|timer| timer.is_flat() && timer.name.starts_with(start)).map(|timer| timer.calls)
        };
        // Each thread enters its outermost timer once, and each rank starts MPI once.
        let outermost = timers.iter().find(|timer| timer.is_flat() && timer.percent == 100.0);
        let threads = calls_of(ROOT).or(outermost.map(|timer| timer.calls)).unwrap_or(threads_of_mean);
        let has_device_work = timers.iter().any(|timer| timer.kind == TimerKind::Device);
        let knows_ranks = heading == Heading::Total || has_device_work;
        Self {
            threads: threads.max(1.0),
            ranks: calls_of("MPI_Init").filter(|_| knows_ranks).map_or(1, |calls| calls.max(1.0) as u32),
            has_device_work,
            has_threading: timers.iter().any(Timer::is_of_threading),
            timers,
            heading,
        }
    }

    pub fn add_to(&self, host: &mut HostTimers, gpu: &mut GpuWork, output: &mut ProfilerSection, names: &mut Names) {
        for timer in &self.timers {
            gpu.add_host_timer(timer, output, names);
        }
        let parts = if self.has_device_work { self.ranks.into() } else { self.threads };
        host.add_rank(&self.timers, 1.0 / parts, names);
        if self.mixes_threads() {
            host.has_idle_threads = true;
            output.note(MIXES_THREADS, None);
        }
        if self.has_device_work && self.heading != Heading::Total && self.threads > 1.0 {
            output.note(THREADS_INFERRED, None);
        }
    }

    fn mixes_threads(&self) -> bool {
        self.has_device_work || (self.has_threading && (self.heading == Heading::Mean || self.threads > 1.0))
    }

    pub fn wall_seconds(&self) -> Option<f64> {
        Some(whole_of(&self.timers) / self.threads).filter(|&seconds| seconds > 0.0 && !self.mixes_threads())
    }

    /// The end of the section's title.
    pub fn scope(&self) -> &'static str {
        if self.has_device_work {
            ", sums over threads"
        } else if self.heading == Heading::None && self.threads == 1.0 {
            ""
        } else {
            ", means over ranks and threads"
        }
    }
}

fn fewest_threads(timers: &[Timer]) -> f64 {
    let mut threads = 1.0;
    for timer in timers.iter().filter(|timer| timer.is_flat()).take(MAX_ROWS_TO_INFER_THREADS) {
        let makes_whole = |count: &f64| {
            let calls = timer.calls * count;
            (calls - calls.round()).abs() <= ROUNDING_OF_CALLS * calls
        };
        let multiples = (1..=limits::RANKS).map(|factor| factor as f64 * threads);
        threads = multiples.take_while(|&count| count <= limits::RANKS as f64).find(makes_whole).unwrap_or(threads);
    }
    threads
}

/// TAU does not mark the kernels of CUDA and OpenCL. The rows that could be kernels are taken for them if the program
/// launched that many.
fn mark_kernels(timers: &mut [Timer]) {
    let is_launch = |timer: &Timer| matches!(timer.kind, TimerKind::Api(class) if class.kind == CallKind::Launch);
    let is_unmarked = |timer: &Timer| timer.kind == TimerKind::Plain && timer.may_be_on_device();
    let launches: f64 = timers.iter().filter(|timer| is_launch(timer)).map(|timer| timer.calls).sum();
    let unmarked: f64 = timers.iter().filter(|timer| is_unmarked(timer)).map(|timer| timer.calls).sum();
    if unmarked == launches {
        timers.iter_mut().filter(|timer| is_unmarked(timer)).for_each(|timer| timer.kind = TimerKind::Device);
    }
}
