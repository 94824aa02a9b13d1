//! Whole-run figures from a table of sampled CPU loops.

use offlens_model::CpuLoop;

/// Judged: a table's shares are rounded and can add up to 100%, which must not give an infinite speedup.
const MAX_GAIN: f64 = 0.999;
/// Judged: times have two decimals, so loops this many times shorter than the longest are too coarse to be used.
const COARSE_LOOP_FACTOR: f64 = 10.0;
/// Judged: a loop that uses this share of the vector width has little to gain from better arithmetic.
const FULL_VECTOR_WIDTH_SHARE: f64 = 0.9;
/// Judged: a streaming loop reads at least one array and writes another.
const MIN_STREAMS: f64 = 2.0;
/// Judged: fewer threads than this seldom use up the bandwidth of a socket's memory.
const MIN_THREADS_TO_SATURATE_MEMORY: u64 = 8;
/// Judged: memory limits a run when streaming loops take most of its time.
const MIN_STREAMING_COVERAGE: f64 = 0.5;

pub struct LoopTable<'a> {
    pub loops: &'a [CpuLoop],
    /// The loops' share of the sampled time.
    pub coverage: f64,
    pub sampled_seconds: Option<f64>,
    pub wall_seconds: Option<f64>,
}

/// The share of the sampled time that a loop's speedup would remove.
pub fn gain(row: &CpuLoop, speedup: Option<f64>) -> f64 {
    match speedup {
        Some(speedup) if speedup > 1.0 => row.coverage * (1.0 - 1.0 / speedup),
        _ => 0.0,
    }
}

/// Amdahl's law: the speedup of the whole when this share of its time is removed.
pub fn speedup_from(gain: f64) -> f64 {
    1.0 / (1.0 - gain.min(MAX_GAIN))
}

/// The length of a whole, from parts that are each known in seconds and as a share of it.
pub fn whole_seconds(seconds_and_shares: impl Iterator<Item = (f64, f64)>) -> Option<f64> {
    let mut seconds = 0.0;
    let mut share = 0.0;
    for (part_seconds, part_share) in seconds_and_shares {
        seconds += part_seconds;
        share += part_share;
    }
    if share > 0.0 { Some(seconds / share) } else { None }
}

impl<'a> LoopTable<'a> {
    /// `None` if there are no loops.
    pub fn new(loops: &'a [CpuLoop]) -> Option<Self> {
        let largest_coverage = loops.iter().map(|row| row.coverage).reduce(f64::max)?;
        let long_loops = || loops.iter().filter(|row| row.coverage >= largest_coverage / COARSE_LOOP_FACTOR);
        let of_sampled_time = long_loops().filter_map(|row| Some((row.seconds?, row.coverage)));
        let of_wall_time = long_loops().filter_map(|row| row.slowest_thread_seconds.zip(row.slowest_thread_share));
        Some(Self {
            loops,
            coverage: loops.iter().map(|row| row.coverage).sum(),
            sampled_seconds: whole_seconds(of_sampled_time).filter(|&seconds| seconds > 0.0),
            wall_seconds: whole_seconds(of_wall_time).filter(|&seconds| seconds > 0.0),
        })
    }

    /// The speedup of the sampled time if every loop had the speedup in this column. `None` if the table lacks it.
    pub fn speedup(&self, column: fn(&CpuLoop) -> Option<f64>) -> Option<f64> {
        if self.loops.iter().all(|row| column(row).is_none()) {
            return None;
        }
        Some(speedup_from(self.loops.iter().map(|row| gain(row, column(row))).sum()))
    }

    /// Whether many threads spend most of the time in fully vectorised loops that stream through arrays.
    pub fn likely_memory_bound(&self) -> bool {
        let has_many_threads = self.loops.iter().any(|row| row.threads >= Some(MIN_THREADS_TO_SATURATE_MEMORY));
        let streaming_coverage: f64 = self.loops.iter().filter(|row| is_streaming(row)).map(|row| row.coverage).sum();
        has_many_threads && streaming_coverage >= MIN_STREAMING_COVERAGE
    }
}

fn is_streaming(row: &CpuLoop) -> bool {
    let Some(strides) = row.strides else { return false };
    row.vector_width_used >= Some(FULL_VECTOR_WIDTH_SHARE) && strides.unit + strides.unknown >= MIN_STREAMS
}
