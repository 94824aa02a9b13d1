//! A lane of copies and kernels for each rank, or in a large job for each group of alike ranks.

use offlens_model::{
    Activity, Unit, units,
    views::{Chart, Lane, Mark, View},
};

use super::{Job, RankGroup, RankTimes};
use crate::views::{
    builders::{ChartBuilder, axes, lanes_drawing},
    context::ViewContext,
};

/// Judged: more lanes do not fit on a screen.
const MAX_LANES: usize = 64;

pub fn chart(context: &ViewContext, job: &Job, groups: &[RankGroup]) -> Chart {
    let mut caption = format!(
        "This chart compares the time that each process spends in copies and in kernels. The copy times are {}. Where \
         streams work at the same time, their times are added.",
        job.copy_basis.word()
    );
    let mut shown: Vec<(String, &RankTimes)> = Vec::new();
    if job.ranks.len() <= MAX_LANES {
        shown.extend(job.ranks.iter().map(|rank| (rank.priced.label(), rank)));
    } else {
        shown.extend(groups.iter().take(MAX_LANES).map(|group| (label_of(group), group.members[0])));
        caption += " Similar ranks form a group, and each lane shows the busiest rank of one group.";
        if groups.len() > MAX_LANES {
            caption += &format!(" The chart shows the {MAX_LANES} busiest groups. The table shows all groups.");
        }
    }
    let folded = job.ranks.iter().filter(|rank| rank.priced.process.is_folded()).count();
    if folded > 0 {
        let folded = units::counted(folded as u64, "rank", "ranks");
        caption +=
            &format!(" For {folded} with the same behaviour as others, offlens kept only the totals and no timeline.");
    }
    let title = if job.run.are_separate_runs() { "Copies and kernels by run" } else { "Copies and kernels by rank" };
    let mut chart = ChartBuilder::new(View::Ranks, "rank-times", title);
    let lanes: Vec<Lane> = shown.iter().map(|(label, rank)| lane(context, label, rank, &mut chart)).collect();
    chart.add_activity_keys();
    let length =
        |rank: &RankTimes| rank.copy_seconds.unwrap_or(0.0) + rank.priced.process.kernel_seconds.unwrap_or(0.0);
    let longest = shown.iter().map(|(_, rank)| length(rank)).fold(0.0, f64::max);
    chart.finish(&caption, lanes_drawing(axes::linear("Time", Some(Unit::Seconds), longest), lanes))
}

fn label_of(group: &RankGroup) -> String {
    match group.members[..] {
        [only] => only.priced.label(),
        _ => group.set.plain(),
    }
}

fn lane(context: &ViewContext, label: &str, rank: &RankTimes, chart: &mut ChartBuilder) -> Lane {
    let [to_device, to_host] = rank.priced.costs.link_seconds;
    let parts = [
        (Activity::Upload, to_device, "to the GPU"),
        (Activity::Download, to_host, "to the CPU"),
        (Activity::Kernel, rank.priced.process.kernel_seconds, "in kernels"),
    ];
    let mut lane = Lane::new(label);
    let mut start = 0.0;
    for (activity, seconds, what) in parts {
        let Some(seconds) = seconds else { continue };
        let label = format!("{} {what}", units::seconds(seconds));
        let mut mark = Mark::new(&label, rank.priced.label(), activity).with_subjects(vec![rank.priced.subject()]);
        // One flag at the start of the lane is enough.
        if start == 0.0 {
            mark.style = context.style_for(&mark.subjects);
        }
        lane.add_block([start, start + seconds], chart.add_mark(mark));
        start += seconds;
    }
    lane
}
