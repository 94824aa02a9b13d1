//! Launches that were measured with hardware counters, folded into their kernels.

use offlens_model::{
    Counters, Evidence, Kernel, LaunchGroup, NameId, Names, Resources, Shape, Timing,
    record::{LaunchRecord, Occurrence},
};

use super::{DeviceActivity, ProfilerSection};
use crate::line::cite_evidence;

/// A kernel keeps so many shapes apart, and a further one joins the nearest. Judged: a multigrid has about ten levels.
const MAX_LAUNCH_GROUPS: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FloatWidth {
    Double,
    Single,
    Half,
}

/// One launch, or the mean of `count` launches.
#[derive(Default)]
pub struct MeasuredLaunch {
    pub name: Option<NameId>,
    pub count: u64,
    pub seconds: Option<f64>,
    pub shape: Option<Shape>,
    pub resources: Resources,
    pub counters: Counters,
    pub evidence: Evidence,
}

impl ProfilerSection {
    /// Adds the launch to its kernel. A copy or a fill that was measured like a kernel is left out.
    pub fn add_measured_launch(&mut self, names: &mut Names, launch: &MeasuredLaunch) {
        let identity = launch.name.map(|name| self.identify(names, &names.get(name)));
        if identity.is_some_and(|(_, activity)| activity != DeviceActivity::Kernel) {
            return;
        }
        let record = LaunchRecord {
            name: identity.map(|(name, _)| name),
            shape: launch.shape,
            time: launch.time(),
            occurrence: Occurrence::Summed(launch.count),
            ..LaunchRecord::default()
        };
        let kernel = self.recorder.launch(names, &cite_evidence(&launch.evidence), record);
        launch.add_to_figures(kernel.launches, kernel.time, &mut kernel.counters, &mut kernel.resources);
        launch.add_to_group(&mut kernel.groups);
    }
}

/// Keeps a kernel's groups only if there are several, and if they hold all its launches.
pub(super) fn drop_needless_groups(kernel: &mut Kernel) {
    let grouped_launches = kernel.groups.iter().map(|group| group.launches).fold(0, u64::saturating_add);
    if kernel.groups.len() == 1 || grouped_launches != kernel.launches {
        kernel.groups = Vec::new();
    }
}

impl MeasuredLaunch {
    fn time(&self) -> Option<Timing> {
        let each = self.seconds?;
        Some(if self.count == 1 { Timing::single(each) } else { Timing::total(each * self.count as f64) })
    }

    fn add_to_group(&self, groups: &mut Vec<LaunchGroup>) {
        let Some(shape) = self.shape else { return };
        if groups.len() < MAX_LAUNCH_GROUPS && !groups.iter().any(|group| group.shape.is_like(shape)) {
            groups.push(LaunchGroup { shape, ..LaunchGroup::default() });
        }
        let distance = |group: &LaunchGroup| group.shape.factor_to(shape);
        let Some(group) = groups.iter_mut().min_by(|one, other| distance(one).total_cmp(&distance(other))) else {
            return;
        };
        group.launches = group.launches.saturating_add(self.count);
        Timing::accumulate(&mut group.time, self.time());
        self.add_to_figures(group.launches, group.time, &mut group.counters, &mut group.resources);
    }

    /// Adds to the figures of a kernel or a group, whose `launches` and `time` already include this one.
    fn add_to_figures(&self, launches: u64, time: Option<Timing>, counters: &mut Counters, resources: &mut Resources) {
        let count = self.count as f64;
        let share_of_all = match (self.time(), time) {
            (Some(own), Some(all)) if all.seconds > 0.0 => own.seconds / all.seconds,
            _ => count / launches.max(1) as f64,
        };
        let weight = LaunchWeight { count, share_of_all, is_first: launches == self.count };
        weight.add_counters(counters, &self.counters);
        weight.add_resources(resources, &self.resources);
    }
}

/// How much the new launches count in the figures of their kernel or group.
struct LaunchWeight {
    count: f64,
    /// Their share of the time so far, or of the launches where there is no time.
    share_of_all: f64,
    is_first: bool,
}

impl LaunchWeight {
    fn add_counters(&self, all: &mut Counters, own: &Counters) {
        let both_ways = own.dram_read_bytes.zip(own.dram_written_bytes).map(|(read, written)| read + written);
        let own = Counters { dram_bytes: own.dram_bytes.or(both_ways), ..own.clone() };
        for (sum, count) in all.counts_mut().into_iter().zip(own.counts()) {
            self.add_to_sum(sum, count);
        }
        for (mean, ratio) in all.ratios_mut().into_iter().zip(own.ratios()) {
            self.add_to_mean(mean, ratio);
        }
    }

    fn add_resources(&self, all: &mut Resources, own: &Resources) {
        self.add_to_mean(&mut all.occupancy, own.occupancy);
        self.add_to_mean(&mut all.waves, own.waves);
        all.registers = all.registers.max(own.registers);
        all.shared_bytes = all.shared_bytes.max(own.shared_bytes);
        all.scratch_bytes = all.scratch_bytes.max(own.scratch_bytes);
    }

    /// A sum is unknown once any launch lacks the counter, because it would be divided by the time of all launches.
    fn add_to_sum(&self, sum: &mut Option<f64>, per_launch: Option<f64>) {
        let so_far = if self.is_first { Some(sum.unwrap_or(0.0)) } else { *sum };
        *sum = so_far.zip(per_launch).map(|(so_far, per_launch)| so_far + per_launch * self.count);
    }

    fn add_to_mean(&self, mean: &mut Option<f64>, value: Option<f64>) {
        let Some(value) = value else { return };
        *mean = Some(mean.map_or(value, |mean| mean + (value - mean) * self.share_of_all));
    }
}
