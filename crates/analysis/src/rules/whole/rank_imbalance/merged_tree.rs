//! A kernel that takes much longer on one rank, in a tree that was merged over the ranks.

use offlens_model::{Name, NodeKind, Prose, Severity, Subject, TreeNode, code, units::seconds};

use super::wording::{SLOWEST_RANK_LIMITS, check_of_balance};
use crate::{
    balance::MIN_IMBALANCE,
    rules::{About, Detection, RuleContext, Wording},
};

/// A kernel's excess must be more than this share of the run.
/// Judged: the tree cannot show that the job waits for it, so it takes more than usual.
const MIN_SHARE_IN_TREE: f64 = 0.02;

/// A tree that was merged over ranks gives each kernel's time on its slowest rank, but not which rank that is.
struct UnevenKernel {
    label: Name,
    mean_seconds: f64,
    slowest_seconds: f64,
    excess_seconds: f64,
}

pub fn check(context: &RuleContext) -> Option<Detection> {
    let kernels = context.process.tree.iter().enumerate().filter(|(_, node)| matches!(node.kind, NodeKind::Kernel(_)));
    let (index, node) = kernels.max_by(|(_, one), (_, other)| excess_seconds(one).total_cmp(&excess_seconds(other)))?;
    let excess_seconds = excess_seconds(node);
    if excess_seconds <= MIN_SHARE_IN_TREE * context.costs.whole() {
        return None;
    }
    let facts = UnevenKernel {
        label: node.label.clone(),
        mean_seconds: node.time?.seconds,
        slowest_seconds: node.slowest_rank_seconds?,
        excess_seconds,
    };
    let about = About { subjects: vec![Subject::Node(index as u32)], ..About::evidence([&node.evidence]) };
    Some(Detection { stake: excess_seconds, ..Detection::new(Severity::Note, about, facts) })
}

/// How much longer the slowest rank takes than the mean, or zero if the ranks are even.
fn excess_seconds(node: &TreeNode) -> f64 {
    match (node.slowest_rank_seconds, node.time) {
        (Some(slowest), Some(mean)) if slowest >= MIN_IMBALANCE * mean.seconds => slowest - mean.seconds,
        _ => 0.0,
    }
}

impl Wording for UnevenKernel {
    fn title(&self) -> Prose {
        format!(
            "{} takes {} longer on its slowest rank than on average",
            code(&self.label),
            seconds(self.excess_seconds)
        )
    }

    fn detail(&self) -> Vec<Prose> {
        vec![format!(
            "The kernel takes {} on that rank, and {} on average. The log merges all ranks, so it does not show \
             whether that rank has less of other work.",
            seconds(self.slowest_seconds),
            seconds(self.mean_seconds)
        )]
    }

    fn why(&self) -> Option<Prose> {
        Some(SLOWEST_RANK_LIMITS.into())
    }

    fn advice(&self) -> Prose {
        "Check how the work of this kernel is divided among the ranks. Also check that each rank has its own GPU."
            .into()
    }

    fn check(&self) -> Option<Prose> {
        check_of_balance()
    }
}
