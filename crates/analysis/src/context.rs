//! A run together with the machine it ran on: what rules and views work from.

use offlens_model::*;
use offlens_roofline::Machine;

use crate::{AnalysisError, run::Run};

pub struct Context<'a> {
    pub run: Run<'a>,
    pub options: &'a Options,
    /// From the table and the user's calibration: what is achievable.
    pub machine: Machine,
    /// The same, corrected by the copies that this log timed: what copies cost in this run.
    pub as_measured: Machine,
}

impl<'a> Context<'a> {
    pub fn new(profile: &'a Profile, options: &'a Options) -> Result<Self, AnalysisError> {
        if options.wall_seconds.is_some_and(|seconds| !(seconds > 0.0 && seconds.is_finite())) {
            return Err(AnalysisError("The wall time must be a positive number of seconds.".into()));
        }
        let run = Run::new(profile);
        let machine = Machine::resolve(&options.hardware, &run.device)?;
        let as_measured = machine.with_samples(&samples_of(&run));
        Ok(Self { run, options, machine, as_measured })
    }

    /// Whether advice should name AMD's tools and calls.
    pub fn amd(&self) -> bool {
        self.machine.device().map(|device| device.vendor).or(self.run.device.vendor) == Some(Vendor::Amd)
    }
}

/// The copies of a log whose size and time are both known, to calibrate another log's analysis.
pub fn samples(profile: &Profile) -> Vec<Sample> {
    samples_of(&Run::new(profile))
}

fn samples_of(run: &Run) -> Vec<Sample> {
    let mut samples = Vec::new();
    for process in run.accounts().take(SAMPLED_PROCESSES) {
        let before = samples.len();
        // A runtime times the call, which for an asynchronous copy is not the copy.
        let profiled = process.sections.iter().filter(|section| !section.scope.runtime);
        let rows = profiled.flat_map(|section| &section.gpu.transfers);
        rows.for_each(|row| samples.extend(row_samples(row)));
        if samples.len() == before && process.sections.len() > 1 {
            samples.extend(Direction::BOTH.into_iter().filter_map(|direction| {
                let flow = process.flow(direction);
                let rows = process.transfers.iter().filter(|row| row.direction == direction);
                let bytes = typical_size(rows)?;
                Some(Sample {
                    operation: Operation::Copy(direction, None),
                    bytes,
                    seconds: bytes / flow.rate()?,
                    clock: Clock::Device,
                })
            }));
        }
    }
    samples
}

const SAMPLED_PROCESSES: usize = 16;

/// The mean size of the copies, where nine tenths of the bytes move in copies of about that size.
fn typical_size<'t>(rows: impl Iterator<Item = &'t Transfer>) -> Option<f64> {
    let mut classes = [Tally::default(); 65];
    for bin in rows.flat_map(|row| &row.sizes) {
        classes.get_mut(usize::from(bin.class))?.add(bin.count, bin.bytes);
    }
    let all: f64 = classes.iter().map(|class| class.bytes as f64).sum();
    let main = classes.iter().find(|class| class.count > 0 && class.bytes as f64 >= 0.9 * all)?;
    Some(main.bytes as f64 / main.count as f64)
}

fn row_samples(row: &Transfer) -> Vec<Sample> {
    let Some(time) = row.time.filter(|_| row.direction != Direction::Other && row.cause != Cause::Migration) else {
        return Vec::new();
    };
    // A summary's mean is a point of the curve only if its copies are alike.
    let alike = time.min.zip(time.max).is_some_and(|(min, max)| max <= 1.5 * min) || row.count == 1;
    let summary = row.bytes.filter(|_| row.sizes.is_empty() && alike).map(|bytes| (row.count, bytes, time.seconds));
    let groups = row.sizes.iter().map(|bin| (bin.count, bin.bytes, bin.seconds)).chain(summary);
    let sample = |(count, bytes, seconds): (u64, u64, f64)| Sample {
        operation: Operation::Copy(row.direction, row.memory),
        bytes: bytes as f64 / count as f64,
        seconds: seconds / count as f64,
        clock: Clock::Device,
    };
    groups.filter(|&(count, bytes, seconds)| count > 0 && bytes > 0 && seconds > 0.0).map(sample).collect()
}
