use offlens_model::{
    units::{bytes, factor, seconds},
    *,
};

use crate::{
    rules::{
        Case, LooksAt, Page, Rule,
        support::{kernels_where, warning_if, words::sentence},
    },
    run::Process,
};

pub static RULE: Rule = Rule {
    id: RuleId::new("rank-imbalance"),
    looks_at: LooksAt::TheRun,
    check: |context| Case::run(context, check),
    page: PAGE,
};

const PAGE: Page = Page {
    what: "One rank gives its GPU much more to do than the others.",
    why: "Ranks wait for each other at every exchange, so the job runs at the pace of the slowest. The causes are an \
          uneven decomposition, extra duties of one rank, or ranks that share a GPU.",
    ignore_when: "The ranks have different jobs by design, as in a coupled model or with an output server, or they \
                  are separate runs.",
    fortran: [
        "\
rows = n / ranks
if (rank == ranks - 1) rows = n - rows * (ranks - 1)",
        "\
rows = n / ranks
if (rank < mod(n, ranks)) rows = rows + 1",
    ],
    c: ["omp_set_default_device(0);", "omp_set_default_device(local_rank % omp_get_num_devices());"],
};

const UNEVEN: f64 = 1.15;

pub fn check(case: &mut Case) {
    let all = &case.cx.run.processes;
    let first = all.first().map(|process| &process.identity);
    let of_one_job = |process: &Process| {
        let own = &process.identity;
        (own.rank.is_some() || (own.pid.is_some() && first.is_some_and(|first| first.command == own.command)))
            && !process.scope.incomplete
            && !process.scope.replayed
    };
    let active: Vec<usize> = (0..all.len()).filter(|&at| all[at].launches > Some(0)).collect();
    if active.len() < 2 || !active.iter().all(|&at| of_one_job(&all[at])) {
        return in_tree(case);
    }
    let timed = active.iter().all(|&at| all[at].kernel_seconds.is_some());
    let moved = |process: &Process| process.flows.iter().filter_map(|flow| flow.bytes).map(|bytes| bytes as f64).sum();
    let load = |at: usize| if timed { all[at].device_seconds() } else { moved(&all[at]) };
    let mean = active.iter().map(|&at| load(at)).sum::<f64>() / active.len() as f64;
    let Some(worst) = active.iter().copied().max_by(|&a, &b| load(a).total_cmp(&load(b))) else { return };
    if load(worst) < UNEVEN * mean || (!timed && load(worst) - mean < 1e6) || mean <= 0.0 {
        return;
    }
    let write = if timed { seconds } else { bytes };
    let (label, least) = (all[worst].label(worst), active.iter().map(|&at| load(at)).fold(f64::INFINITY, f64::min));
    // What other fixes take from the slowest rank cannot be balanced away as well.
    let claimed: f64 = case.context.seconds_saved_so_far();
    let excess =
        if timed { (load(worst) - mean) * (1.0 - claimed / case.costs.accounted.estimate).max(0.0) } else { 0.0 };
    let finding = Finding {
        severity: warning_if(excess > 0.0),
        title: format!(
            "{} {} {} the mean",
            sentence(&label),
            if timed { "keeps its GPU busy for" } else { "copies" },
            factor(load(worst) / mean)
        ),
        detail: vec![format!(
            "It has {}, the mean of {} processes is {}, and the least is {}. Ranks that exchange data run at the pace \
             of the slowest.",
            write(load(worst)),
            active.len(),
            write(mean),
            write(least)
        )],
        condition: Some("If these are the ranks of one job, and the work can be spread evenly.".into()),
        advice:
            "Compare the ranks' kernels. More launches or bytes point to the decomposition, or to extra duties such \
              as output. The same launches in more time point to a shared GPU or a bad binding."
                .into(),
        saving: case.saving(
            Range::new(0.2, 0.8, 1.0) * excess,
            "The slowest rank's GPU time over the mean, after the other fixes.",
        ),
        subjects: vec![Subject::Process(worst as u32)],
        evidence: kernels_where(&all[worst], &|_| true)
            .iter()
            .take(2)
            .map(|&at| all[worst].kernels[at].evidence.clone())
            .collect(),
        ..Finding::default()
    };
    case.add(finding, 0.0);
}

/// A tree that was merged over ranks gives each kernel's slowest rank, though not which that is.
fn in_tree(case: &mut Case) {
    let tree = case.process.tree;
    let excess = |node: &TreeNode| {
        node.slowest_rank_seconds
            .zip(node.time)
            .map_or(0.0, |(slowest, mean)| if slowest >= UNEVEN * mean.seconds { slowest - mean.seconds } else { 0.0 })
    };
    let kernels = (0..tree.len()).filter(|&at| matches!(tree[at].kind, NodeKind::Kernel(_)));
    let Some(at) = kernels.max_by(|&a, &b| excess(&tree[a]).total_cmp(&excess(&tree[b]))) else { return };
    let (node, excess) = (&tree[at], excess(&tree[at]));
    if excess <= 0.02 * case.costs.whole() {
        return;
    }
    let mean = node.time.unwrap_or_default().seconds;
    let finding = Finding {
        title: format!("{} takes {} longer on its slowest rank than on average", code(&node.label), seconds(excess)),
        detail: vec![format!(
            "It takes {} there, against a mean of {}. A merged tree does not say whether that rank has less of other \
             work.",
            seconds(mean + excess),
            seconds(mean)
        )],
        advice: "Check how the work of this kernel is divided, and that each rank has a GPU of its own.".into(),
        subjects: vec![Subject::Node(at as u32)],
        evidence: vec![node.evidence.clone()],
        ..Finding::default()
    };
    case.add(finding, excess);
}
