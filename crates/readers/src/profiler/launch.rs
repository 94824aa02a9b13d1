//! Launches that were measured with hardware counters, folded into their kernels.

use offlens_model::{
    Counters, Evidence, NameId, Names, Resources, Shape, Timing,
    record::{LaunchRecord, Occurrence},
};

use super::{Activity, Report};
use crate::line::cite_evidence;

/// One launch, or the mean of `count` launches.
#[derive(Default)]
pub struct Launch {
    pub name: Option<NameId>,
    pub count: u64,
    pub seconds: Option<f64>,
    pub shape: Option<Shape>,
    pub resources: Resources,
    pub counters: Counters,
    pub evidence: Evidence,
}

impl Report {
    pub fn measured(&mut self, names: &mut Names, launch: &Launch) {
        let known = launch.name.map(|name| self.identify(names, &names.get(name)));
        if known.is_some_and(|(_, activity)| activity != Activity::Kernel) {
            return;
        }
        let count = launch.count as f64;
        let time = launch
            .seconds
            .map(|each| if launch.count == 1 { Timing::single(each) } else { Timing::total(each * count) });
        let (name, occurrence) = (known.map(|(name, _)| name), Occurrence::Summed(launch.count));
        let record = LaunchRecord { name, shape: launch.shape, time, occurrence, ..LaunchRecord::default() };
        let kernel = self.recorder.launch(names, &cite_evidence(&launch.evidence), record);

        let by_time = time.zip(kernel.time).filter(|(_, all)| all.seconds > 0.0);
        let weight = by_time.map_or(count / kernel.launches.max(1) as f64, |(own, all)| own.seconds / all.seconds);
        let mean = |mean: &mut Option<f64>, more: Option<f64>| {
            *mean = more.map(|more| mean.map_or(more, |mean| mean + (more - mean) * weight)).or(*mean);
        };
        // A count that covers only some launches would be divided by the time of all.
        let first = kernel.launches == launch.count;
        let sum = |sum: &mut Option<f64>, each: Option<f64>| {
            *sum = sum.or(first.then_some(0.0)).zip(each).map(|(sum, each)| sum + each * count);
        };

        let (all, own) = (&mut kernel.counters, &launch.counters);
        sum(&mut all.fp64, own.fp64);
        sum(&mut all.fp32, own.fp32);
        sum(&mut all.fp16, own.fp16);
        let both_ways = own.dram_read_bytes.zip(own.dram_written_bytes).map(|(read, written)| read + written);
        sum(&mut all.dram_bytes, own.dram_bytes.or(both_ways));
        sum(&mut all.dram_read_bytes, own.dram_read_bytes);
        sum(&mut all.dram_written_bytes, own.dram_written_bytes);
        mean(&mut all.dram_share, own.dram_share);
        mean(&mut all.memory_share, own.memory_share);
        mean(&mut all.compute_share, own.compute_share);
        mean(&mut all.peak_dram, own.peak_dram);
        mean(&mut all.peak_fp64, own.peak_fp64);
        mean(&mut all.peak_fp32, own.peak_fp32);

        let (all, own) = (&mut kernel.resources, &launch.resources);
        mean(&mut all.occupancy, own.occupancy);
        all.registers = all.registers.max(own.registers);
        all.shared_bytes = all.shared_bytes.max(own.shared_bytes);
        all.scratch_bytes = all.scratch_bytes.max(own.scratch_bytes);
    }
}
