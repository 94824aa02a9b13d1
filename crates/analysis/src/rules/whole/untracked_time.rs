use offlens_model::{
    units::{factor, percent, seconds},
    *,
};

use crate::{
    cost::steady_seconds,
    cpu::speedup_from,
    rules::{
        Case, LooksAt, Page, Rule,
        support::{kernels_where, warning_if},
    },
};

pub static RULE: Rule = Rule {
    id: RuleId::new("untracked-time"),
    looks_at: LooksAt::TheRun,
    check: |context| Case::run(context, check),
    page: PAGE,
};

const PAGE: Page = Page {
    what: "A large part of the run lies outside everything that the log measured.",
    why: "No work on the GPU can shorten that part, so it bounds every gain. It is usually set-up, input and output, \
          MPI, or loops that still run on the host.",
    ignore_when: "It is set-up that a production run does not repeat.",
    fortran: [
        "call read_mesh(mesh)",
        "\
call nvtxStartRange(\"read mesh\")
call read_mesh(mesh)
call nvtxEndRange()",
    ],
    c: [
        "build_mesh(mesh);",
        "\
roctxRangePush(\"build mesh\");
build_mesh(mesh);
roctxRangePop();",
    ],
};

const OF_TREE: f64 = 0.05;
const OF_RUN: f64 = 0.5;
const LEAST_SECONDS: f64 = 0.01;
const WAIT_SECONDS: f64 = 10e-6;

pub fn check(case: &mut Case) {
    if case.process.tree.iter().any(|node| node.parent.is_some()) {
        in_tree(case);
    } else {
        outside_the_gpu(case);
        long_waits(case);
    }
}

fn fix(case: &Case) -> Prose {
    let ranges = match case.dialect.model {
        Some(ProgrammingModel::Kokkos) => "`Kokkos::Profiling::pushRegion`",
        _ if !case.process.tree.is_empty() => "timers",
        _ if case.cx.amd() => "ROCTx ranges",
        _ => "NVTX ranges",
    };
    format!(
        "Mark set-up, input and output, MPI and the time loop with {ranges} and run again, or sample the host with a \
         CPU profiler."
    )
}

fn in_tree(case: &mut Case) {
    let tree = case.process.tree;
    let Some(root) = tree.iter().position(|node| node.kind == NodeKind::Root) else { return };
    let children = tree.iter().filter(|node| node.parent == Some(root as u32) && !node.kind.on_device());
    let whole = tree[root].time.unwrap_or_default().seconds;
    let rest = whole - children.map(|node| node.time.unwrap_or_default().seconds).sum::<f64>();
    if rest < LEAST_SECONDS.max(OF_TREE * whole) {
        return;
    }
    let finding = Finding {
        title: format!("{} of the run is untracked", percent(rest / whole)),
        detail: vec![format!(
            "{} of {} lie under no timer. That is host time, likely set-up, but a tree has no timeline to prove it.",
            seconds(rest),
            seconds(whole)
        )],
        advice: fix(case),
        subjects: vec![Subject::Node(root as u32)],
        evidence: vec![tree[root].evidence.clone()],
        ..Finding::default()
    };
    case.add(finding, rest);
}

fn outside_the_gpu(case: &mut Case) {
    let process = case.process;
    let span = process.timed.and_then(|section| section.order.timeline.extent).map(|[start, end]| end - start);
    let (Some(whole), Some(_)) = (case.costs.wall.or(span), process.kernel_seconds.filter(|&seconds| seconds > 0.0))
    else {
        return;
    };
    let busy = if process.copy_seconds().is_some() { process.device_seconds() } else { case.costs.accounted.estimate };
    let idle = whole - busy;
    if process.scope.replayed || process.scope.incomplete || idle < LEAST_SECONDS.max(OF_RUN * whole) {
        return;
    }
    let of = if case.costs.wall.is_some() { "the run" } else { "the time from the first to the last event" };
    let staged = process.scope.runtime
        && (case.context.has_finding_of(&crate::rules::data::repeated_transfer::RULE)
            || case.context.has_finding_of(&crate::rules::data::round_trip::RULE));
    let first = if staged {
        "Remove the repeated copies first: the runtime passes each through a buffer on the host, which its time leaves \
         out. "
    } else {
        ""
    };
    let finding = Finding {
        severity: warning_if(
            case.costs.wall.is_some() && idle >= 1.0 && whole - case.costs.accounted.estimate >= OF_RUN * whole,
        ),
        title: format!("The GPU work in this log fills only {} of {of}", percent(busy / whole)),
        detail: vec![format!(
            "It takes {} of {}; the other {} pass on the host, or in work that the log does not show. Even a GPU that \
             took no time would gain only {}.",
            seconds(busy),
            seconds(whole),
            seconds(idle),
            factor(speedup_from(busy / whole))
        )],
        advice: format!("{first}{}", fix(case)),
        evidence: kernels_where(process, &|_| true)
            .first()
            .map(|&at| process.kernels[at].evidence.clone())
            .into_iter()
            .collect(),
        ..Finding::default()
    };
    case.add(finding, idle);
}

/// Waiting for the GPU cannot honestly take much longer than its work, plus the latency of each wait.
fn long_waits(case: &mut Case) {
    let process = case.process;
    let waits: Vec<&HostCall> = process.api_calls(CallKind::Wait).collect();
    let waited: f64 = waits.iter().map(|call| steady_seconds(call)).sum();
    let latency: f64 = waits.iter().map(|call| call.count as f64 * WAIT_SECONDS).sum();
    let busy = process.device_seconds();
    if process.kernel_seconds.is_none() || process.scope.incomplete || waited < (3.0 * busy + latency).max(0.1) {
        return;
    }
    let causes =
        "Other processes may share the GPU, several threads may wait at once, or the profiler slows each wait.";
    let finding = Finding {
        title: format!("The host waits {} for {} of GPU work", seconds(waited), seconds(busy)),
        detail: vec![format!("The work in this log cannot explain that. {causes}")],
        advice: "Time the run without the profiler, on a GPU of its own. If the waits remain, look at a timeline."
            .into(),
        evidence: waits.iter().map(|call| call.evidence.clone()).collect(),
        ..Finding::default()
    };
    case.add(finding, waited - busy);
}
