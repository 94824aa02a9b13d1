use offlens_model::{
    units::{count, counted, percent, seconds},
    *,
};

use crate::{
    order::largest_first,
    rules::{
        Case, LooksAt, Page, Resource, Rule,
        support::{
            about_kernels, distinct, kernel_seconds, kernels_where, mean_seconds, stalls::stalls, steps, warning_if,
            words,
        },
    },
};

pub static RULE: Rule = Rule {
    id: RuleId::new("small-kernels"),
    looks_at: LooksAt::EachProcess,
    check: |context| Case::run(context, check),
    page: PAGE,
};

const PAGE: Page = Page {
    what: "Many launches each do so little that the host's work around them rivals the kernels.",
    why: "A launch costs the host some microseconds, and much more when it waits for each kernel or a portability \
          layer adds fences. Meanwhile the GPU is idle, and tuning the kernels changes nothing.",
    ignore_when: "The launches are asynchronous and queue up behind longer kernels. A profiler adds to the cost of \
                  every launch, so time the run without it first.",
    fortran: [
        "\
do s = 1, species
  !$acc parallel loop
  do i = 1, n
    y(i, s) = y(i, s) * decay(s)
  end do
end do",
        "\
!$acc parallel loop collapse(2) async(1)
do s = 1, species
  do i = 1, n
    y(i, s) = y(i, s) * decay(s)
  end do
end do",
    ],
    c: [
        "\
for (int r = 0; r < regions; r++)
  update<<<blocks(r), 256>>>(cells + first[r], size[r]);",
        "update_all<<<all_blocks, 256>>>(cells, region_of, total);",
    ],
};

/// A kernel this short takes no longer than its launch.
const SMALL_SECONDS: f64 = 15e-6;
/// Of the time of such a kernel, where that was taken on the host.
const LAUNCH_SHARE: Range = Range::new(0.5, 0.7, 0.9);
const MANY: u64 = 100;
const CONDITION: &str =
    "If the kernels can be fused or launched together, and the overhead remains without the profiler.";

pub fn check(case: &mut Case) {
    if case.process.tree.iter().any(|node| node.kind == NodeKind::Dispatch) {
        dispatched(case);
    } else if !case.process.scope.replayed {
        launched(case);
    }
}

fn fix(case: &Case) -> Prose {
    let then = match case.dialect.model {
        Some(ProgrammingModel::OpenAcc) => Some("Put `async` on those that remain, with one `wait` at the end."),
        Some(ProgrammingModel::OpenMp) => {
            Some("Put `nowait` and `depend` on those that remain, with one `taskwait` at the end.")
        }
        _ => None,
    };
    format!(
        "Fuse neighbouring kernels, or move the host loop around them into the kernel. {}",
        then.unwrap_or("Do not wait after each launch, and replay a fixed sequence as a graph.")
    )
}

fn launched(case: &mut Case) {
    let process = case.process;
    let mut small = kernels_where(process, &|kernel| mean_seconds(kernel).is_some_and(|mean| mean <= SMALL_SECONDS));
    largest_first(&mut small, |&at| process.kernels[at].launches as f64);
    let launches = small.iter().fold(0, |sum, &at| process.kernels[at].launches.saturating_add(sum));
    let (all, busy) = (process.launches.unwrap_or(0), process.kernel_seconds.unwrap_or(0.0));
    let spent: f64 = small.iter().map(|&at| kernel_seconds(&process.kernels[at])).sum();
    let included = small.iter().all(|&at| process.kernels[at].timed_on_host);
    let each = if included { LAUNCH_SHARE * (spent / launches as f64) } else { case.costs.launch };
    let overhead = each * launches as f64;
    if launches < MANY || overhead.estimate < 0.1 * busy {
        return;
    }
    let waits: f64 = process.api_calls(CallKind::Wait).map(|call| call.count as f64).sum();
    let exposed = included || waits >= all as f64 / 2.0 || overhead.estimate > busy;
    let labels: Vec<Name> = small.iter().map(|&at| process.kernels[at].label.clone()).collect();
    let source = if each.low == each.high { "" } else { " by the model" };
    let cost = if included {
        small.iter().for_each(|&at| _ = case.claim(Resource::Kernel(at), LAUNCH_SHARE.high));
        format!("They are timed from the host, and most of their {} is the launch and the wait.", seconds(spent))
    } else {
        format!(
            "A launch costs the host {}{source}: {} in all, for {} of work.",
            seconds(each.estimate),
            seconds(overhead.estimate),
            seconds(spent)
        )
    };
    let finding = Finding {
        severity: warning_if(exposed),
        title: format!("{} launches run for only {} each", count(launches), seconds(spent / launches as f64)),
        detail: vec![
            format!(
                "They are {} of all launches, of {}. {cost}",
                percent(launches as f64 / all.max(1) as f64),
                words::names(&labels),
            ),
            if exposed {
                String::new()
            } else {
                "Longer kernels may hide this, since the host does not wait after each launch.".into()
            },
        ],
        condition: Some(CONDITION.into()),
        advice: fix(case),
        saving: case.saving(
            overhead * if exposed { Range::new(0.25, 0.5, 0.9) } else { Range::new(0.0, 0.25, 0.9) },
            "The host's time for these launches, if a quarter to nine tenths of them went.",
        ),
        ..about_kernels(process, &small)
    };
    case.add(finding, 0.0);
}

/// What lies under one dispatch of a tree.
#[derive(Clone, Default)]
struct Under {
    kernels: Vec<usize>,
    kernel_seconds: f64,
    /// All device work, and single stalls: neither is overhead.
    explained: f64,
    waits: u64,
}

fn under_dispatches(case: &Case) -> Vec<Under> {
    let tree = case.process.tree;
    let (mut owner, mut under) = (Vec::<Option<usize>>::new(), vec![Under::default(); tree.len()]);
    for (at, node) in tree.iter().enumerate() {
        let inherited = node.parent.and_then(|parent| *owner.get(parent as usize)?);
        owner.push(inherited.or((node.kind == NodeKind::Dispatch).then_some(at)));
        let Some(sum) = inherited.map(|owner| &mut under[owner]) else { continue };
        let seconds = node.time.unwrap_or_default().seconds;
        match node.kind {
            NodeKind::Kernel(kernel) => {
                sum.kernels.extend(Some(kernel as usize).filter(|&kernel| kernel < case.process.kernels.len()));
                (sum.kernel_seconds, sum.explained) = (sum.kernel_seconds + seconds, sum.explained + seconds);
            }
            NodeKind::DeviceCopy(_) | NodeKind::DeviceFill => sum.explained += seconds,
            NodeKind::Call(CallKind::Wait) => sum.waits = sum.waits.saturating_add(node.calls),
            _ => {}
        }
    }
    for stall in stalls(case.process) {
        if let Some(owner) = stall.node.and_then(|node| owner[node]) {
            under[owner].explained += stall.seconds;
        }
    }
    under
}

/// In a tree, the host's time around each kernel is measured.
fn dispatched(case: &mut Case) {
    let (process, under) = (case.process, under_dispatches(case));
    let (tree, steps) = (process.tree, steps(process).unwrap_or(1));
    let host = |at: usize| tree[at].time.unwrap_or_default().seconds;
    let overhead = |at: usize| (host(at) - under[at].explained).max(0.0);
    let brief = |at: usize| overhead(at) >= under[at].kernel_seconds;
    let often = |&at: &usize| tree[at].calls >= MANY && (tree[at].calls >= steps.saturating_mul(2) || brief(at));
    let mut nodes: Vec<usize> = (0..tree.len()).filter(|&at| !under[at].kernels.is_empty()).filter(often).collect();
    largest_first(&mut nodes, |&at| overhead(at));
    let sum = |figure: &dyn Fn(usize) -> f64| nodes.iter().map(|&at| figure(at)).sum::<f64>();
    let (launches, idle, kept) = (sum(&|at| tree[at].calls as f64), sum(&overhead), sum(&host));
    if nodes.is_empty() || idle < 0.1 * kept {
        return;
    }
    let spared = sum(&|at| overhead(at) * (1.0 - steps as f64 / tree[at].calls as f64).max(0.5));
    let kernels = distinct(nodes.iter().flat_map(|&at| under[at].kernels.iter().copied()));
    let labels: Vec<Name> = kernels.iter().map(|&at| process.kernels[at].label.clone()).collect();
    let fenced = sum(&|at| under[at].waits as f64) >= launches;
    let mut finding = Finding {
        severity: Severity::Warning,
        title: format!("{} small launches leave the GPU idle for {}", count(launches as u64), seconds(idle)),
        detail: vec![
            format!(
                "{} of all launches are of {}, in a run of {}. They keep the host for {} and the GPU for {}. Without \
                 single stalls and copies, that leaves {} of idle time a launch.",
                percent(launches / process.launches.unwrap_or(1).max(1) as f64),
                words::names(&labels),
                counted(steps, "step", "steps"),
                seconds(kept),
                seconds(sum(&|at| under[at].kernel_seconds)),
                seconds(idle / launches)
            ),
            if fenced {
                "Every one of them holds a fence, as a profiler asks for. Re-time without the profiler's fences before \
                 you act."
                    .into()
            } else {
                String::new()
            },
        ],
        condition: Some(CONDITION.into()),
        advice: fix(case),
        saving: case.saving(
            Range::new(if fenced { 0.25 } else { 0.5 }, 1.0, 1.0) * spared,
            "The measured idle time around these launches, if each kernel ran once a step. Part of it is the \
             profiler's own.",
        ),
        ..about_kernels(process, &kernels)
    };
    finding.evidence = nodes.iter().map(|&at| tree[at].evidence.clone()).collect();
    finding.subjects.extend(nodes.iter().map(|&at| Subject::Node(at as u32)));
    case.add(finding, 0.0);
}
