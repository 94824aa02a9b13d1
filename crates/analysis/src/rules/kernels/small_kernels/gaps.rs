//! Short gaps between launches, which a timeline measures one by one.

use offlens_model::{
    Name, ProgrammingModel, Prose, Range, Severity, ShortGaps, TimeSplit,
    units::{count, percent, seconds},
};

use super::{
    are_mostly_of_library,
    wording::{ACTION, CONDITION, WHY, advice_for, check_for},
};
use crate::{
    order::largest_first,
    rules::{
        About, Detection, Gain, Resource, RuleContext, Wording,
        shared::{
            kernels::{labels_of, seconds_of},
            lists::{indices_where, saturating_sum},
            profiler_cost::unprofiled_gaps,
        },
        wording::phrases::names,
    },
};

/// It takes this many gaps before kernels. Judged: fewer may all belong to the start of the program.
const MIN_GAPS: u64 = 30;
/// The fix must save this share of the steps. Judged: less is the normal price of launching.
const MIN_SAVED_SHARE: f64 = 0.07;
/// A kernel is named if it has this share of the launches. Judged: rarer ones add little to the gaps.
const MIN_SHARE_OF_LAUNCHES: f64 = 0.01;
/// The share of the gaps that a graph or fusing removes. Measured: a graph's kernels follow each other without a gap.
/// The low end is judged, for a sequence that can be fused only in part.
const REMOVED_SHARE: Range = Range::new(0.5, 0.95, 1.0);
/// The CPU waits after most launches if it does so before this share of the gaps.
const MIN_SHARE_AFTER_WAITS: f64 = 0.5;

struct LaunchGaps {
    labels: Vec<Name>,
    launches: u64,
    mean_kernel_seconds: f64,
    gaps: ShortGaps,
    share_of_steps: f64,
    is_mostly_after_waits: bool,
    are_of_library: bool,
    model: Option<ProgrammingModel>,
}

fn all_gaps(split: &TimeSplit) -> ShortGaps {
    let mut gaps = split.gaps_before_kernels;
    gaps.add(split.gaps_before_copies);
    gaps
}

/// What the gaps cost without the profiler. Those before a copy go with it if an earlier finding removes that.
pub fn unclaimed_seconds(context: &RuleContext, split: &TimeSplit) -> Range {
    let (process, gaps) = (context.process, all_gaps(split));
    let (mut copies, mut copies_left) = (0.0, 0.0);
    for (index, row) in process.transfers.iter().enumerate() {
        copies += row.count as f64;
        copies_left += row.count as f64 * context.unclaimed_share(Resource::Copy(index));
    }
    let share_left = if copies > 0.0 { copies_left / copies } else { 1.0 };
    let seconds_left = split.gaps_before_kernels.seconds() + split.gaps_before_copies.seconds() * share_left;
    unprofiled_gaps(process, gaps.count, gaps.seconds()) * (seconds_left / gaps.seconds().max(f64::MIN_POSITIVE))
}

pub fn check(context: &RuleContext, split: &TimeSplit) -> Option<Detection> {
    let (process, gaps) = (context.process, all_gaps(split));
    let saved_seconds = unclaimed_seconds(context, split) * REMOVED_SHARE;

    if split.gaps_before_kernels.count < MIN_GAPS || saved_seconds.estimate < MIN_SAVED_SHARE * split.seconds() {
        return None;
    }
    let min_launches = MIN_SHARE_OF_LAUNCHES * process.launches? as f64;
    let mut frequent = indices_where(&process.kernels, |kernel| kernel.launches as f64 >= min_launches);
    if frequent.is_empty() {
        frequent.extend(0..process.kernels.len());
    }
    largest_first(&mut frequent, |&index| process.kernels[index].launches as f64);
    let launches = saturating_sum(frequent.iter().map(|&index| process.kernels[index].launches));
    let facts = LaunchGaps {
        labels: labels_of(process, &frequent),
        launches,
        mean_kernel_seconds: seconds_of(process, &frequent) / launches.max(1) as f64,
        gaps,
        share_of_steps: gaps.seconds() / split.seconds(),
        is_mostly_after_waits: gaps.after_waits as f64 >= MIN_SHARE_AFTER_WAITS * gaps.count as f64,
        are_of_library: are_mostly_of_library(process, &frequent),
        model: context.run.programming_model,
    };
    let gain = Gain::without_claims(saved_seconds);
    Some(Detection { gain, ..Detection::new(Severity::Warning, About::kernels(process, &frequent), facts) })
}

impl Wording for LaunchGaps {
    fn title(&self) -> Prose {
        format!(
            "the GPU is idle for {} in {} short gaps between launches",
            seconds(self.gaps.seconds()),
            count(self.gaps.count)
        )
    }

    fn detail(&self) -> Vec<Prose> {
        let cause = if self.is_mostly_after_waits {
            "The CPU waits for most of these kernels before it launches the next one."
        } else {
            "The GPU finishes these kernels about as fast as the CPU can launch them."
        };
        vec![format!(
            "The gaps take {} of the time of the program's steps. The {} launches of {} run for only {} on average. \
             {cause}",
            percent(self.share_of_steps),
            count(self.launches),
            names(&self.labels),
            seconds(self.mean_kernel_seconds)
        )]
    }

    fn why(&self) -> Option<Prose> {
        Some(WHY.into())
    }

    fn condition(&self) -> Option<Prose> {
        Some(CONDITION.into())
    }

    fn advice(&self) -> Prose {
        advice_for(self.model, self.are_of_library)
    }

    fn action(&self) -> Option<Prose> {
        Some(ACTION.into())
    }

    fn check(&self) -> Option<Prose> {
        Some(check_for(self.model, self.are_of_library))
    }

    fn assumption(&self) -> Prose {
        "This assumes that nearly all gaps disappear, as they do in a graph. The profiler's own cost is first \
         subtracted from the measured gaps."
            .into()
    }
}
