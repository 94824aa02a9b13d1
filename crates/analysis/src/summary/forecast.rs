//! What if: the time after the ticked fixes, with pinned memory, or on another machine.

use offlens_model::*;
use offlens_roofline::Machine;
use rustc_hash::FxHashMap;

use crate::{
    AnalysisError, Context,
    cost::modelled,
    cpu::LoopTable,
    rules::{Diagnosis, Resource},
};

/// A kernel that is not bound by memory follows the memory roof only loosely.
const KERNEL_DOUBT: Range = Range::new(0.7, 1.0, 1.5);

pub fn forecast(cx: &Context, found: &Diagnosis) -> Result<Option<Forecast>, AnalysisError> {
    let (what_if, process, costs) = (&cx.options.what_if, found.process, &found.costs);
    let target = what_if.device.clone().map(|id| HardwareChoice { device: Some(id), ..HardwareChoice::default() });
    let target = target.map(|choice| Machine::resolve(&choice, &DeviceHint::default())).transpose()?;
    let loops = LoopTable::new(cx.run.loops);
    let wall = costs.wall.or(loops.as_ref().and_then(|table| table.wall_seconds));
    let measured = wall.or(loops.and_then(|table| table.sampled_seconds));
    let can_move = process.transfers.iter().any(|row| row.bytes > Some(0)) || process.kernel_seconds > Some(0.0);
    let (of, before) = match measured {
        Some(seconds) => (if wall.is_some() { "wall time" } else { "sampled time" }, Range::exact(seconds)),
        None if process.kernel_seconds.is_some() => ("GPU time with the host's overhead", costs.accounted),
        None => ("modelled offload time", costs.accounted),
    };
    if before.low <= 0.0 || (found.saving.is_none() && !can_move) {
        return Ok(None);
    }
    let (mut saved, mut gone) = (Range::default(), FxHashMap::<Resource, f64>::default());
    for (finding, claims) in found.findings.iter().zip(&found.claims) {
        if let Some(saving) = finding.saving.as_ref().filter(|_| !what_if.unfixed.contains(&finding.id)) {
            saved = saved + saving.seconds;
            claims.iter().for_each(|claim| *gone.entry(claim.resource).or_default() += claim.share);
        }
    }
    let left = |resource| (1.0 - gone.get(&resource).unwrap_or(&0.0)).max(0.0);
    let mut assumptions: Vec<Prose> = Vec::new();
    let pinned_already = found
        .findings
        .iter()
        .any(|finding| finding.rule.as_str() == "slow-link" && !what_if.unfixed.contains(&finding.id));
    let mut gained = copies_gain(cx, found, target.as_ref(), what_if.pin_memory && !pinned_already, &left);
    if let Some(target) = &target {
        gained = gained + kernels_gain(cx, found, target, &left, &mut assumptions);
    }
    if what_if.pin_memory {
        assumptions.push("The host arrays are pinned once, and the time that takes is left out.".into());
    }
    if measured.is_none() {
        let missing = if process.kernel_seconds.is_some() {
            "the host's own work"
        } else {
            "the host's own work and most of the kernels' time"
        };
        assumptions.push(format!(
            "This leaves out {missing}, so the whole run gains less. Give the wall time to see how much."
        ));
    }
    // Where the time itself is modelled, its error is the savings' error too: a slow link raises both.
    let modelled = measured.is_none() && costs.copy_basis == Basis::Estimated;
    let rest = if modelled {
        let share = (1.0 - saved.estimate / before.estimate).max(0.0);
        before * share
    } else {
        saved.taken_from(before.estimate)
    };
    let floor = 1e-3 * before.estimate;
    let after = Range::new(rest.low - gained.high, rest.estimate - gained.estimate, rest.high - gained.low)
        .map(|seconds| seconds.max(floor));
    // A range of savings may reach all the time there is, which says that its end is unknown, not that nothing is left.
    let least = if rest.low > floor { rest.low / rest.estimate.max(floor) / 2.0 } else { 0.25 };
    let after = Range { low: after.low.max(after.estimate * least).min(after.estimate), ..after };
    let base = if modelled { before } else { Range::exact(before.estimate) };
    let [one, likely, other] = [base.low / after.low, base.estimate / after.estimate, base.high / after.high];
    let speedup = Range::new(one.min(other).min(likely), likely, one.max(other).max(likely));
    let pageable =
        |row: &Transfer| row.bytes > Some(0) && row.memory != Some(HostMemory::Pinned) && row.cause != Cause::Migration;
    let can_pin = process.transfers.iter().any(pageable) && !cx.machine.unified();
    Ok(Some(Forecast { of: of.into(), before, after, speedup, can_pin, can_move, assumptions }))
}

/// What the remaining copies gain; negative on a slower link.
fn copies_gain(
    cx: &Context,
    found: &Diagnosis,
    target: Option<&Machine>,
    pin: bool,
    left: &dyn Fn(Resource) -> f64,
) -> Range {
    let rows = found.process.transfers.iter().zip(&found.costs.copy_wall).enumerate();
    let gain = |(at, (row, cost)): (usize, (&Transfer, &Range))| {
        if (target.is_none() && !pin)
            || row.bytes.is_none()
            || row.direction == Direction::Other
            || row.cause == Cause::Migration
        {
            return Range::default();
        }
        let overhead = found.costs.copy_overhead.estimate * row.count as f64;
        let now = found.costs.copy_device[at].estimate + overhead;
        let then = modelled(target.unwrap_or(&cx.machine), row, pin.then_some(HostMemory::Pinned), Clock::Device)
            .map(|seconds| seconds + overhead);
        // Pinning never slows a copy down.
        let then = if target.is_none() { then.at_most(now) } else { then };
        Range::new(now - then.high, now - then.estimate, now - then.low)
            * (cost.estimate / now * left(Resource::Copy(at)))
    };
    rows.map(gain).sum()
}

fn kernels_gain(
    cx: &Context,
    found: &Diagnosis,
    target: &Machine,
    left: &dyn Fn(Resource) -> f64,
    assumptions: &mut Vec<Prose>,
) -> Range {
    let (here, there) = (cx.machine.roofs(), target.roofs());
    let Some(by_memory) = here.memory.zip(there.memory).map(|(here, there)| here / there) else {
        assumptions.push("Only the copies are repriced. Choose the GPU of this log to scale the kernels too.".into());
        return Range::default();
    };
    assumptions.push(
        "Kernels scale with the memory bandwidth, or with the arithmetic peak where counters show that it binds."
            .into(),
    );
    let gain = |(at, kernel): (usize, &Kernel)| {
        let ratio = match cx.placement(kernel) {
            Some(placed) if placed.bound == crate::placement::Bound::Compute => {
                let single = placed.precision == crate::placement::Precision::Fp32;
                let peaks = if single { here.fp32.zip(there.fp32) } else { here.fp64.zip(there.fp64) };
                peaks.map_or(by_memory, |(here, there)| here / there)
            }
            Some(placed) if placed.bound == crate::placement::Bound::Underfilled => 1.0,
            _ => by_memory,
        };
        let then = if (ratio - 1.0).abs() < 0.01 { Range::exact(1.0) } else { KERNEL_DOUBT * ratio };
        Range::new(1.0 - then.high, 1.0 - then.estimate, 1.0 - then.low)
            * (kernel.time.unwrap_or_default().seconds * found.costs.kernel_exposed * left(Resource::Kernel(at)))
    };
    found.process.kernels.iter().enumerate().map(gain).sum()
}
