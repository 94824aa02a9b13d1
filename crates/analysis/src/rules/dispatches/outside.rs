//! Time that lies in none of Kokkos's kernels and copies.

use offlens_model::{
    Evidence, Layer, Name, Prose, Severity, code, commands,
    units::{factor, percent, seconds},
};

use super::times::{DispatchTimes, MIN_SHARE_OUTSIDE, regions};
use crate::{
    cpu::speedup_from,
    order::largest_first,
    rules::{
        About, Detection, RuleContext, Wording,
        wording::phrases::{MAX_NAMED, list},
    },
    run::Process,
};

/// Judged: any program spends less on starting and ending.
const MIN_SECONDS: f64 = 0.01;
/// A region is named if it has this share of the time outside. Judged: a smaller one does not explain it.
const MIN_SHARE_OF_NAMED_REGION: f64 = 0.1;
/// The same where only a lower bound is known. Judged: the region then holds more than all other places.
const MIN_SHARE_OF_BOUNDED_REGION: f64 = 0.5;
/// A shorter time may be only the start of the program. Judged: starting a GPU can take most of a second.
const MIN_SECONDS_BEYOND_START: f64 = 1.0;

struct OutsideKokkos {
    seconds: f64,
    share: f64,
    speedup_without_kokkos_time: f64,
    regions: Vec<RegionTime>,
    /// The report is a tree. Otherwise the time of a region is a lower bound.
    is_tree: bool,
    lists_copies: bool,
    may_be_start: bool,
}

struct RegionTime {
    label: Name,
    seconds: f64,
    evidence: Evidence,
}

pub fn check(context: &mut RuleContext) -> Vec<Detection> {
    let (process, times) = (context.process, DispatchTimes::of(context.process, context.costs));
    let Some(seconds) = times.outside.filter(|&seconds| seconds >= MIN_SECONDS) else { return Vec::new() };
    let share = times.share(seconds);
    if share < MIN_SHARE_OUTSIDE {
        return Vec::new();
    }
    let regions = if times.is_tree {
        regions_of_tree(process, seconds)
    } else {
        Vec::from_iter(innermost_long_region(process, &times, seconds))
    };
    let about = About::evidence(regions.iter().map(|region| &region.evidence));
    let facts = OutsideKokkos {
        seconds,
        share,
        speedup_without_kokkos_time: speedup_from(1.0 - share),
        regions,
        is_tree: times.is_tree,
        lists_copies: times.lists_copies,
        may_be_start: seconds < MIN_SECONDS_BEYOND_START,
    };
    vec![Detection { stake: seconds, ..Detection::new(Severity::Note, about, facts) }]
}

fn regions_of_tree(process: &Process, outside_seconds: f64) -> Vec<RegionTime> {
    let mut named = Vec::new();
    for row in regions(process) {
        if let Some(seconds) = row.seconds.filter(|&seconds| seconds >= MIN_SHARE_OF_NAMED_REGION * outside_seconds) {
            named.push(RegionTime { label: row.shown_name().clone(), seconds, evidence: row.evidence.clone() });
        }
    }
    largest_first(&mut named, |region| region.seconds);
    named.truncate(MAX_NAMED);
    named
}

/// A flat list does not say which kernels a region holds. But it holds at most all of them.
fn innermost_long_region(process: &Process, times: &DispatchTimes, outside_seconds: f64) -> Option<RegionTime> {
    let min_seconds = times.inside() + MIN_SHARE_OF_BOUNDED_REGION * outside_seconds;
    let long = process.calls.iter().filter(|call| call.layer == Layer::Range && call.time.seconds >= min_seconds);
    let region = long.min_by(|one, other| one.time.seconds.total_cmp(&other.time.seconds))?;
    let seconds = (region.time.seconds - times.inside()).min(outside_seconds);
    Some(RegionTime { label: region.name.clone(), seconds, evidence: region.evidence.clone() })
}

impl Wording for OutsideKokkos {
    fn title(&self) -> Prose {
        let inside = if self.lists_copies { "kernels and copies" } else { "kernels" };
        format!("{} of the run is outside Kokkos's {inside}", percent(self.share))
    }

    fn detail(&self) -> Vec<Prose> {
        let copies = if self.lists_copies {
            ""
        } else {
            " This log does not list `deep_copy`, so copies may also be a part of that time."
        };
        let mut detail = vec![format!(
            "The program spends {} there. That time can be code on the CPU, the allocation of views, files, MPI, or a \
             library with its own kernels.{copies}",
            seconds(self.seconds)
        )];
        if !self.regions.is_empty() {
            let describe = |region: &RegionTime| format!("{} in {}", seconds(region.seconds), code(&region.label));
            let bound = if self.is_tree { "" } else { "at least " };
            detail
                .push(format!("Of this time, the program spends {bound}{}.", list(self.regions.iter().map(describe))));
        }
        detail
    }

    fn why(&self) -> Option<Prose> {
        Some(format!(
            "Faster kernels do not shorten this time. Even with infinitely fast kernels, the speedup of the run is at \
             most {}.",
            factor(self.speedup_without_kokkos_time)
        ))
    }

    fn advice(&self) -> Prose {
        let start = if self.may_be_start {
            "Profile a run of your real length first, because this time may be only set-up. "
        } else {
            ""
        };
        let place =
            if self.regions.is_empty() { "set-up, output and MPI" } else { "the parts of each region named above" };
        format!(
            "{start}Mark {place} with `Kokkos::Profiling::pushRegion` and `popRegion`. Then run `{}` to see the time \
             of each region. Or find the slow routines with `{}`. A long loop in such a routine can become a \
             `parallel_for`, if its iterations are independent.",
            commands::KOKKOS_SPACE_TIME_STACK,
            commands::PERF_REPORT
        )
    }
}
