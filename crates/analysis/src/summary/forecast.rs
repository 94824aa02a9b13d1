//! Predicts the time after the ticked fixes, with pinned memory, or on another machine.
//!
//! The forecast starts from the best figure that there is for the run's time, and subtracts the savings of the ticked
//! findings. Their claims say which copies and kernels remain. Those are priced again for pinned memory or for the
//! other machine, and the difference is subtracted too. The result never falls below the time that is left.

use offlens_model::{
    Basis, Cause, Clock, DeviceHint, Direction, Finding, Forecast, HardwareChoice, HostMemory, Kernel, Prose, Range,
    Transfer, WhatIf,
};
use offlens_roofline::{Machine, Roofs};
use rustc_hash::FxHashMap;

use super::{gpu_time::Total, has_copy_sizes, wall_time};
use crate::{
    AnalysisError, Context,
    cost::modelled,
    cpu::LoopTable,
    placement::{Bound, Precision},
    rules::{Diagnosis, Resource, data::slow_link},
    time_left::TimeLeft,
};

/// How far a kernel's time on another GPU may lie from the ratio of the roofs.
/// Judged: a kernel that is not bound by a roof follows it only loosely.
const KERNEL_SCALING_DOUBT: Range = Range::new(0.7, 1.0, 1.5);
/// Models that differ by less than this share give the same time. Judged: they are then of the same GPU or link.
const MAX_DIFFERENCE_OF_EQUAL_MODELS: f64 = 0.01;
/// At least this share of the time remains. Judged: it keeps the speedup finite.
const MIN_REMAINING_SHARE: f64 = 1e-3;
/// Pinning or another machine lowers the bottom of the range, relative to its estimate, to no less than this share of
/// what it was. Judged: the best cases of all changes seldom come together.
const MIN_SHARE_OF_LOW_END: f64 = 0.5;
/// The bottom of the range, relative to its estimate, where the savings could reach all the time there is.
/// Judged: such a range has an unknown end, which does not mean that nothing remains.
const LOW_END_IF_UNKNOWN: f64 = 0.25;

/// Which time the forecast starts from.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Baseline {
    Wall,
    Steps,
    Sampled,
    Replayed,
    Gpu,
    ModelledOffload,
}

/// The models of the machine that the log is from, and of the one to move to.
struct MachineChange {
    from: Machine,
    to: Machine,
}

/// What the ticked findings save, and which time they remove.
#[derive(Default)]
struct TickedFixes {
    saved_seconds: Range,
    removed_shares: FxHashMap<Resource, f64>,
}

pub fn forecast(analysis: &Context, diagnosis: &Diagnosis) -> Result<Option<Forecast>, AnalysisError> {
    let what_if = &analysis.options.what_if;
    let process = diagnosis.process;
    let change = MachineChange::wanted(analysis)?;
    let (baseline, before) = baseline(analysis, diagnosis);
    let can_move = has_copy_sizes(process) || process.kernel_seconds > Some(0.0);
    if before.low <= 0.0 || (diagnosis.saving.is_none() && !can_move) {
        return Ok(None);
    }

    let fixes = TickedFixes::of(diagnosis, what_if);
    let left = TimeLeft::of(analysis, process, &diagnosis.costs, &|resource| fixes.remaining_share(resource));
    let mut hardware_gain = gain_of_copies(analysis, diagnosis, change.as_ref(), &fixes);
    let mut min_seconds = if change.is_some() || what_if.pin_memory { left.kernels } else { left.total() };
    let mut assumptions: Vec<Prose> = Vec::new();
    if let Some(change) = &change {
        let ratios = kernel_time_ratios(analysis, diagnosis, &change.to);
        if let Some(ratios) = &ratios {
            hardware_gain = hardware_gain + gain_of_kernels(diagnosis, ratios, &fixes);
            min_seconds *= ratios.iter().map(|ratio| ratio.low).fold(1.0, f64::min);
        }
        assumptions.push(kernel_assumption(ratios.is_some()).into());
    } else if what_if.device.is_some() {
        assumptions.push("The log is already from this GPU, so the choice changes nothing.".into());
    }
    if what_if.pin_memory {
        assumptions
            .push("The forecast assumes that the arrays are pinned once. It leaves out the time to pin them.".into());
    }
    assumptions.extend(wall_time::caveat(analysis).map(|caveat| caveat.text));
    assumptions.extend(baseline.assumption());

    // Where the time itself is modelled, it errs together with the savings: a slower link raises both.
    let is_modelled = !baseline.is_measured() && diagnosis.costs.copy_basis == Basis::Estimated;
    let after_fixes = if is_modelled {
        before * (1.0 - fixes.saved_seconds.estimate / before.estimate).max(0.0)
    } else {
        fixes.saved_seconds.taken_from(before.estimate)
    };
    let after_fixes = after_fixes.map(|seconds| seconds.max(left.total().min(before.low)));
    let min_seconds = min_seconds.max(MIN_REMAINING_SHARE * before.estimate).min(before.low);
    let after = remaining_time(after_fixes, hardware_gain * diagnosis.costs.fitting_share(), min_seconds);
    let speedup = speedup(if is_modelled { before } else { Range::exact(before.estimate) }, after);
    let can_pin = process.transfers.iter().any(may_be_pageable) && !analysis.machine.unified();
    Ok(Some(Forecast { of: baseline.name().into(), before, after, speedup, can_pin, can_move, assumptions }))
}

impl MachineChange {
    /// `None` if the user chose no machine to move to, or the one that the log is from.
    fn wanted(analysis: &Context) -> Result<Option<Self>, AnalysisError> {
        let Some(target) = &analysis.options.what_if.device else { return Ok(None) };
        let choice = HardwareChoice { device: Some(target.clone()), ..HardwareChoice::default() };
        let to = Machine::resolve(&choice, &DeviceHint::default())?;
        let (machine, hardware) = (&analysis.machine, &analysis.options.hardware);
        let mut own_ids = hardware.device.as_deref().into_iter().chain(machine.device().map(|device| device.id));
        if own_ids.any(|id| id.eq_ignore_ascii_case(target)) {
            return Ok(None);
        }
        if machine.link().is_none() && !machine.unified() {
            // The table has no model of an unknown link, so the log's own copies stand for one.
            return Ok(Some(Self { from: analysis.as_measured.clone(), to }));
        }
        // A calibration describes the host too, and the other machine has none to set against it.
        let uncalibrated = HardwareChoice { calibration: Vec::new(), ..hardware.clone() };
        Ok(Some(Self { from: Machine::resolve(&uncalibrated, &analysis.run.device)?, to }))
    }

    /// The time of a row's copies on the new machine: the time that they take now, times the ratio of the two models.
    fn copy_seconds(&self, row: &Transfer, memory: Option<HostMemory>, seconds_now: Range) -> Range {
        let on_old = modelled(&self.from, row, memory, Clock::Device).estimate;
        let ratio = modelled(&self.to, row, memory, Clock::Device).map(|on_new| on_new / on_old);
        if on_old <= 0.0 || is_same_speed(ratio.estimate) {
            return seconds_now;
        }
        // Copies that beat the old model may have been pinned, and still cannot beat the new link.
        let fastest = modelled(&self.to, row, Some(HostMemory::Pinned), Clock::Device).low;
        let least = if ratio.estimate < 1.0 { fastest.min(seconds_now.estimate) } else { fastest };
        (ratio * seconds_now.estimate).map(|seconds| seconds.max(least))
    }
}

fn is_same_speed(ratio: f64) -> bool {
    (ratio - 1.0).abs() < MAX_DIFFERENCE_OF_EQUAL_MODELS
}

fn baseline(analysis: &Context, diagnosis: &Diagnosis) -> (Baseline, Range) {
    let loops = LoopTable::new(analysis.run.loops);
    let loops = loops.as_ref();
    if let Some(seconds) = diagnosis.costs.wall.or(loops.and_then(|table| table.wall_seconds)) {
        (if diagnosis.costs.is_wall_of_steps { Baseline::Steps } else { Baseline::Wall }, Range::exact(seconds))
    } else if let Some(seconds) = loops.and_then(|table| table.sampled_seconds) {
        (Baseline::Sampled, Range::exact(seconds))
    } else if diagnosis.process.scope.replayed {
        (Baseline::Replayed, diagnosis.costs.accounted)
    } else if diagnosis.process.kernel_seconds.is_some() {
        (Baseline::Gpu, diagnosis.costs.accounted)
    } else {
        (Baseline::ModelledOffload, diagnosis.costs.accounted)
    }
}

fn is_ticked(finding: &Finding, what_if: &WhatIf) -> bool {
    !what_if.unfixed.contains(&finding.id)
}

impl TickedFixes {
    fn of(diagnosis: &Diagnosis, what_if: &WhatIf) -> Self {
        let mut fixes = Self::default();
        for (finding, claims) in diagnosis.findings.iter().zip(&diagnosis.claims) {
            let Some(saving) = &finding.saving else { continue };
            if !is_ticked(finding, what_if) {
                continue;
            }
            fixes.saved_seconds = fixes.saved_seconds + saving.seconds;
            for claim in claims {
                *fixes.removed_shares.entry(claim.resource).or_default() += claim.share;
            }
        }
        fixes
    }

    fn remaining_share(&self, resource: Resource) -> f64 {
        (1.0 - self.removed_shares.get(&resource).unwrap_or(&0.0)).max(0.0)
    }
}

fn may_be_pageable(row: &Transfer) -> bool {
    row.bytes > Some(0) && row.memory != Some(HostMemory::Pinned) && row.cause != Cause::Migration
}

/// `minuend` less a range. Unlike [`Range::taken_from`], the result may be negative.
fn difference(minuend: f64, range: Range) -> Range {
    Range::new(minuend - range.high, minuend - range.estimate, minuend - range.low)
}

/// What the remaining copies gain from pinned memory and from the target's link. It is negative on a slower link.
fn gain_of_copies(
    analysis: &Context,
    diagnosis: &Diagnosis,
    change: Option<&MachineChange>,
    fixes: &TickedFixes,
) -> Range {
    let what_if = &analysis.options.what_if;
    // The saving of a ticked `slow-link` finding is the gain from pinning, which must not count twice.
    let is_pinning_counted =
        diagnosis.findings.iter().any(|finding| finding.rule == slow_link::RULE.id && is_ticked(finding, what_if));
    let new_memory = if what_if.pin_memory && !is_pinning_counted { Some(HostMemory::Pinned) } else { None };
    let mut gain = Range::default();
    if change.is_none() && new_memory.is_none() {
        return gain;
    }
    let costs = &diagnosis.costs;
    for (index, row) in diagnosis.process.transfers.iter().enumerate() {
        if row.bytes.is_none() || row.direction == Direction::Other || row.cause == Cause::Migration {
            continue;
        }
        let seconds_now = costs.copy_device[index].estimate;
        let mut seconds_then = Range::exact(seconds_now);
        if new_memory.is_some() {
            // Pinning never slows a copy down.
            seconds_then = modelled(&analysis.machine, row, new_memory, Clock::Device).at_most(seconds_now);
        }
        if let Some(change) = change {
            seconds_then = change.copy_seconds(row, new_memory, seconds_then);
        }
        let host_seconds = costs.copy_overhead.estimate * row.count as f64;
        let exposed_share = costs.copy_wall[index].estimate / (seconds_now + host_seconds);
        gain = gain
            + difference(seconds_now, seconds_then) * (exposed_share * fixes.remaining_share(Resource::Copy(index)));
    }
    gain
}

/// For each kernel, its time on the target over its time now. `None` where the memory roof of either GPU is unknown.
fn kernel_time_ratios(analysis: &Context, diagnosis: &Diagnosis, target: &Machine) -> Option<Vec<Range>> {
    let (here, there) = (analysis.machine.roofs(), target.roofs());
    let memory_ratio = here.memory? / there.memory?;
    let ratio_of = |kernel| {
        let ratio = time_ratio_unless_memory_bound(analysis, kernel, &here, &there).unwrap_or(memory_ratio);
        if is_same_speed(ratio) { Range::exact(1.0) } else { KERNEL_SCALING_DOUBT * ratio }
    };
    Some(diagnosis.process.kernels.iter().map(ratio_of).collect())
}

/// What the remaining kernels gain where each takes this ratio of its time.
fn gain_of_kernels(diagnosis: &Diagnosis, ratios: &[Range], fixes: &TickedFixes) -> Range {
    let mut gain = Range::default();
    for (index, (kernel, &ratio)) in diagnosis.process.kernels.iter().zip(ratios).enumerate() {
        let exposed_seconds = kernel.time.unwrap_or_default().seconds * diagnosis.costs.kernel_exposed;
        gain = gain + difference(1.0, ratio) * (exposed_seconds * fixes.remaining_share(Resource::Kernel(index)));
    }
    gain
}

/// A kernel's time there over its time here, where something else than the memory roof is known to decide it.
fn time_ratio_unless_memory_bound(analysis: &Context, kernel: &Kernel, here: &Roofs, there: &Roofs) -> Option<f64> {
    let placement = analysis.placement(kernel)?;
    match (placement.bound, placement.precision) {
        (Bound::Compute, Precision::Fp32) => Some(here.fp32? / there.fp32?),
        (Bound::Compute, Precision::Fp64) => Some(here.fp64? / there.fp64?),
        (Bound::Underfilled, _) => Some(1.0),
        _ => None,
    }
}

fn remaining_time(after_fixes: Range, hardware_gain: Range, min_seconds: f64) -> Range {
    let estimate = (after_fixes.estimate - hardware_gain.estimate).max(min_seconds);
    let high = (after_fixes.high - hardware_gain.low).max(min_seconds);
    let low = (after_fixes.low - hardware_gain.high).max(min_seconds);
    let min_ratio_of_low_end = if after_fixes.low > min_seconds {
        after_fixes.low / after_fixes.estimate.max(min_seconds) * MIN_SHARE_OF_LOW_END
    } else {
        LOW_END_IF_UNKNOWN
    };
    Range::new(low.max(estimate * min_ratio_of_low_end).min(estimate), estimate, high)
}

fn speedup(before: Range, after: Range) -> Range {
    let estimate = before.estimate / after.estimate;
    let (at_low_end, at_high_end) = (before.low / after.low, before.high / after.high);
    Range::new(at_low_end.min(at_high_end).min(estimate), estimate, at_low_end.max(at_high_end).max(estimate))
}

impl Baseline {
    fn is_measured(self) -> bool {
        matches!(self, Self::Wall | Self::Steps | Self::Sampled)
    }

    fn name(self) -> &'static str {
        match self {
            Self::Wall => Total::Wall.name(),
            Self::Steps => Total::WithoutStartUp.name(),
            Self::Sampled => "sampled time",
            Self::Replayed => Total::Replayed.name(),
            Self::Gpu => Total::Explained.name(),
            Self::ModelledOffload => "estimated time that the log explains",
        }
    }

    fn assumption(self) -> Option<Prose> {
        let left_out = match self {
            Self::Wall | Self::Steps | Self::Sampled => return None,
            Self::Replayed | Self::Gpu => "the CPU's own work",
            Self::ModelledOffload => "the CPU's own work and most of the kernels' time",
        };
        Some(format!(
            "The forecast leaves out {left_out}. So the speedup of the whole run is smaller. Enter the wall time of the \
             run to see that speedup."
        ))
    }
}

fn kernel_assumption(are_kernels_scaled: bool) -> &'static str {
    if are_kernels_scaled {
        "The speed of a kernel is assumed to follow the GPU's memory bandwidth. Where the counters show that arithmetic \
         limits a kernel, its speed follows the GPU's peak FLOP rate."
    } else {
        "Only the copies are estimated for the other GPU. To estimate the kernels too, choose the GPU that this log is from."
    }
}
