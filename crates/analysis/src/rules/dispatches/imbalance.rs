//! Kernels that take much longer on one rank than on the others.

use offlens_model::{
    Name, NodeKind, Prose, Range, Subject, code,
    units::{factor, seconds},
};

use super::times::DispatchTimes;
use crate::{
    balance::{Loads, MIN_IMBALANCE, comparable_ranks},
    rules::{
        About, Detection, Gain, RuleContext, Wording,
        kernels::checks::{Results, check_wall_time},
        warning_if,
        whole::rank_imbalance::difference::Difference,
    },
    run::ProcessName,
};

/// Its excess is reported from this share of the run on. Judged: less is lost in the spread between runs.
const MIN_REPORTED_SHARE: f64 = 0.03;
/// It warns from this share on. Judged: the report cannot show that the other ranks wait, so it takes more than usual.
const MIN_WARNING_SHARE: f64 = 0.1;
/// The share of the excess that balancing gains. Judged: the slow rank may have less of other work.
const GAIN_OF_EXCESS: Range = Range::new(0.0, 0.7, 1.0);

struct UnevenWork {
    work: Work,
    mean_seconds: f64,
    slowest_seconds: f64,
    imbalance: f64,
    uses_gpu: Option<bool>,
}

enum Work {
    /// One report gives means over the ranks, and does not say which is the slowest.
    Kernel(Name),
    /// Each rank has its own report, and this one's kernels take longest.
    AllKernelsOf(ProcessName, Difference),
}

pub fn check(context: &mut RuleContext) -> Vec<Detection> {
    let times = DispatchTimes::of(context.process, context.costs);
    let Some((work, about, [mean_seconds, slowest_seconds])) = busiest_rank(context).or(most_uneven_kernel(context))
    else {
        return Vec::new();
    };
    let (excess, imbalance) = (slowest_seconds - mean_seconds, slowest_seconds / mean_seconds);
    if mean_seconds <= 0.0 || imbalance < MIN_IMBALANCE || times.share(excess) < MIN_REPORTED_SHARE {
        return Vec::new();
    }
    let facts = UnevenWork { work, mean_seconds, slowest_seconds, imbalance, uses_gpu: times.uses_gpu };
    let detection = Detection::new(warning_if(times.share(excess) >= MIN_WARNING_SHARE), about, facts);
    vec![Detection { gain: Gain::without_claims(GAIN_OF_EXCESS * excess), ..detection }]
}

/// With the mean and the largest of the ranks' kernel times. `None` unless each rank has its own report.
fn busiest_rank(context: &RuleContext) -> Option<(Work, About, [f64; 2])> {
    let processes = &context.run.processes;
    let loads = Loads::of(&comparable_ranks(context.run)?, &|index| processes[index].kernel_seconds.unwrap_or(0.0));
    let (index, busiest) = (loads.largest().process, &processes[loads.largest().process]);
    let difference = Difference::between(busiest, &processes[loads.usual().process], context.analysis);
    let about = About { subjects: vec![Subject::Process(index as u32)], ..About::evidence(&difference.evidence) };
    Some((Work::AllKernelsOf(busiest.name.clone(), difference), about, [loads.mean, loads.largest().load]))
}

/// Regions are left out, since the one in which the other ranks wait is uneven too.
fn most_uneven_kernel(context: &RuleContext) -> Option<(Work, About, [f64; 2])> {
    let kernels = context.process.tree.iter().enumerate().filter(|(_, node)| node.kind == NodeKind::Dispatch);
    let (index, node, mean, slowest) = kernels
        .filter_map(|(index, node)| Some((index, node, node.time?.seconds, node.slowest_rank_seconds?)))
        .filter(|&(_, _, mean, slowest)| slowest >= MIN_IMBALANCE * mean)
        .max_by(|one, other| (one.3 - one.2).total_cmp(&(other.3 - other.2)))?;
    let about = About { subjects: vec![Subject::Node(index as u32)], ..About::evidence([&node.evidence]) };
    Some((Work::Kernel(node.label.clone()), about, [mean, slowest]))
}

impl Wording for UnevenWork {
    fn title(&self) -> Prose {
        let imbalance = factor(self.imbalance);
        match &self.work {
            Work::Kernel(label) => format!("On its slowest rank, {} takes {imbalance} the mean time", code(label)),
            Work::AllKernelsOf(rank, _) => {
                format!("The kernels of {} take {imbalance} the mean time{}", rank.short(), rank.file_in_brackets())
            }
        }
    }

    fn detail(&self) -> Vec<Prose> {
        let mut detail = vec![format!(
            "That rank takes {}, and the mean of all ranks is {}.",
            seconds(self.slowest_seconds),
            seconds(self.mean_seconds)
        )];
        if let Work::AllKernelsOf(rank, difference) = &self.work {
            detail.extend(difference.describe(&rank.short()));
        }
        detail
    }

    fn why(&self) -> Option<Prose> {
        Some(
            "Ranks that exchange data must wait for the slowest rank. So the other ranks probably spend the \
             difference waiting in MPI."
                .into(),
        )
    }

    fn condition(&self) -> Option<Prose> {
        Some(
            "You must be able to spread the work evenly. The fix does not help if the slow rank has less work in \
             other parts of the program."
                .into(),
        )
    }

    fn advice(&self) -> Prose {
        let share = if self.uses_gpu == Some(true) { "share a GPU" } else { "share their cores" };
        format!(
            "Print how many cells or particles each rank has. If the numbers differ, divide the work more evenly \
             among the ranks. If the numbers are equal, check whether some ranks {share}."
        )
    }

    fn action(&self) -> Option<Prose> {
        Some("Divide the work more evenly among the ranks".into())
    }

    fn check(&self) -> Option<Prose> {
        Some(check_wall_time(Results::SumsMayRound))
    }

    fn assumption(&self) -> Prose {
        "This assumes that an even division of the work removes most of the difference between the slowest rank and \
         the mean."
            .into()
    }
}
