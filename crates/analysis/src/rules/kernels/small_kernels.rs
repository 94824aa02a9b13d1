//! Launches that cost the host about as much as their kernels cost the GPU.

use std::cmp::Reverse;

use offlens_model::{
    CallKind, Name, NodeKind, ProgrammingModel, Prose, Range, RuleId, Severity, Subject,
    units::{count, counted, percent, seconds},
};

use crate::{
    order::{SortableFigure, largest_first},
    rules::{
        About, Detection, Gain, LooksAt, Page, Resource, Rule, RuleContext, Wording,
        shared::{
            kernels::{labels_of, likely_step_count, mean_seconds, seconds_of, total_seconds},
            lists::{distinct, indices_where, saturating_sum},
            stalls::find_stalls,
        },
        warning_if,
        wording::phrases::names,
    },
    run::Process,
};

pub static RULE: Rule = Rule { id: RuleId::new("small-kernels"), looks_at: LooksAt::EachProcess, check, page: PAGE };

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

/// A kernel up to this long is small. Judged: a launch and its wait take about as long.
const MAX_SMALL_SECONDS: f64 = 15e-6;
/// It takes this many launches. Judged: fewer cost about a millisecond in all.
const MIN_LAUNCHES: u64 = 100;
/// The overhead must be this share of the time that it is compared with. Judged: less is the normal price of a launch.
const MIN_OVERHEAD_SHARE: f64 = 0.1;
/// The launch's share of a small kernel that was timed on the host. Judged: little of so short a time can be work.
const LAUNCH_SHARE_OF_HOST_TIME: Range = Range::new(0.5, 0.7, 0.9);
/// With this many waits for each launch, the overhead is exposed. Judged: launches then seldom queue up.
const MIN_WAITS_PER_LAUNCH: f64 = 0.5;
/// The share of exposed overhead that fusing removes. Judged: some launches always remain.
const GAIN_IF_EXPOSED: Range = Range::new(0.25, 0.5, 0.9);
/// The same where longer kernels may hide the overhead. Judged: then nothing at all may be gained.
const GAIN_IF_HIDDEN: Range = Range::new(0.0, 0.25, 0.9);
/// A dispatch that runs this often in a step can be fused with itself. Judged: twice shows a loop around it.
const MIN_CALLS_PER_STEP: u64 = 2;
/// At least this share of a dispatch's overhead goes. Judged: one that runs once a step can still join a neighbour.
const MIN_SPARED_SHARE: f64 = 0.5;
/// The share of measured idle time that is gained. Judged: part of it is the profiler's own.
const GAIN_OF_IDLE_TIME: Range = Range::new(0.5, 1.0, 1.0);
/// The same where each dispatch holds a fence. Judged: the profiler has likely added the fences too.
const GAIN_OF_FENCED_IDLE_TIME: Range = Range::new(0.25, 1.0, 1.0);

/// A flat profile shows many short kernels.
struct SmallLaunches {
    labels: Vec<Name>,
    launches: u64,
    share_of_all_launches: f64,
    kernel_seconds: f64,
    mean_kernel_seconds: f64,
    overhead: LaunchOverhead,
    is_exposed: bool,
    model: Option<ProgrammingModel>,
}

enum LaunchOverhead {
    /// The kernels were timed on the host.
    InsideKernelTime,
    Separate {
        seconds_each: f64,
        seconds_in_all: f64,
        is_modelled: bool,
    },
}

/// A tree of timers measures the host's time around each kernel.
struct IdleDispatches {
    labels: Vec<Name>,
    launches: u64,
    share_of_all_launches: f64,
    steps: u64,
    host_seconds: f64,
    kernel_seconds: f64,
    idle_seconds: f64,
    idle_seconds_per_launch: f64,
    is_fenced: bool,
    model: Option<ProgrammingModel>,
}

/// An outermost dispatch in the tree, with what lies under it.
#[derive(Default)]
struct Dispatch {
    node: usize,
    calls: u64,
    host_seconds: f64,
    kernels: Vec<usize>,
    kernel_seconds: f64,
    /// All device work, and single stalls. Neither is overhead.
    explained_seconds: f64,
    waits: u64,
}

impl Dispatch {
    fn idle_seconds(&self) -> f64 {
        (self.host_seconds - self.explained_seconds).max(0.0)
    }

    fn is_too_frequent(&self, steps: u64) -> bool {
        let repeats_within_step = self.calls >= steps.saturating_mul(MIN_CALLS_PER_STEP);
        self.calls >= MIN_LAUNCHES && (repeats_within_step || self.idle_seconds() >= self.kernel_seconds)
    }

    /// The idle time that goes if the kernel runs only once in each step.
    fn spared_seconds(&self, steps: u64) -> f64 {
        self.idle_seconds() * (1.0 - steps as f64 / self.calls as f64).max(MIN_SPARED_SHARE)
    }
}

fn check(context: &mut RuleContext) -> Vec<Detection> {
    let has_dispatches = context.process.tree.iter().any(|node| node.kind == NodeKind::Dispatch);
    let detection = if has_dispatches { check_dispatches(context) } else { check_launches(context) };
    detection.map(|detection| detection.with_kernel_schedule(context.run)).into_iter().collect()
}

fn check_launches(context: &mut RuleContext) -> Option<Detection> {
    let process = context.process;
    let kernels = &process.kernels;
    let mut small = indices_where(kernels, |kernel| mean_seconds(kernel).is_some_and(|mean| mean <= MAX_SMALL_SECONDS));
    small.sort_by_key(|&index| {
        (Reverse(kernels[index].launches), Reverse(SortableFigure(total_seconds(&kernels[index]))))
    });
    let launches = saturating_sum(small.iter().map(|&index| kernels[index].launches));
    if launches < MIN_LAUNCHES || process.scope.replayed {
        return None;
    }
    let kernel_seconds = seconds_of(process, &small);
    let mean_kernel_seconds = kernel_seconds / launches as f64;
    let is_timed_on_host = small.iter().all(|&index| kernels[index].timed_on_host);
    let one_launch =
        if is_timed_on_host { LAUNCH_SHARE_OF_HOST_TIME * mean_kernel_seconds } else { context.costs.launch };
    let all_launches = one_launch * launches as f64;
    if all_launches.estimate < MIN_OVERHEAD_SHARE * process.kernel_seconds.unwrap_or(0.0) {
        return None;
    }

    let is_exposed = is_timed_on_host || cannot_hide(process, all_launches.estimate);
    let mut gain = Gain::without_claims(all_launches * if is_exposed { GAIN_IF_EXPOSED } else { GAIN_IF_HIDDEN });
    let overhead = if is_timed_on_host {
        let share = LAUNCH_SHARE_OF_HOST_TIME.high;
        gain.claims = small.iter().map(|&index| context.claim(Resource::Kernel(index), share)).collect();
        LaunchOverhead::InsideKernelTime
    } else {
        let is_modelled = one_launch.low != one_launch.high;
        LaunchOverhead::Separate {
            seconds_each: one_launch.estimate,
            seconds_in_all: all_launches.estimate,
            is_modelled,
        }
    };
    let facts = SmallLaunches {
        labels: labels_of(process, &small),
        launches,
        share_of_all_launches: share_of_all_launches(launches as f64, process),
        kernel_seconds,
        mean_kernel_seconds,
        overhead,
        is_exposed,
        model: context.run.programming_model,
    };
    Some(Detection { gain, ..Detection::new(warning_if(is_exposed), About::kernels(process, &small), facts) })
}

/// Launches hide behind kernels only if the host does not wait for them, and if the kernels last long enough.
fn cannot_hide(process: &Process, overhead_seconds: f64) -> bool {
    let waits: f64 = process.api_calls(CallKind::Wait).map(|call| call.count as f64).sum();
    waits >= MIN_WAITS_PER_LAUNCH * process.launches.unwrap_or(0) as f64
        || overhead_seconds > process.kernel_seconds.unwrap_or(0.0)
}

fn share_of_all_launches(launches: f64, process: &Process) -> f64 {
    launches / process.launches.unwrap_or(0).max(1) as f64
}

fn check_dispatches(context: &RuleContext) -> Option<Detection> {
    let process = context.process;
    let steps = likely_step_count(process).unwrap_or(1);
    let mut dispatches = dispatches_with_kernels(process);
    dispatches.retain(|dispatch| dispatch.is_too_frequent(steps));
    largest_first(&mut dispatches, |dispatch| dispatch.idle_seconds());
    let sum = |figure: fn(&Dispatch) -> f64| dispatches.iter().map(figure).sum::<f64>();
    let launches = sum(|dispatch| dispatch.calls as f64);
    let host_seconds = sum(|dispatch| dispatch.host_seconds);
    let idle_seconds = sum(Dispatch::idle_seconds);
    if dispatches.is_empty() || idle_seconds < MIN_OVERHEAD_SHARE * host_seconds {
        return None;
    }

    let kernels = distinct(dispatches.iter().flat_map(|dispatch| dispatch.kernels.iter().copied()));
    let facts = IdleDispatches {
        labels: labels_of(process, &kernels),
        launches: launches as u64,
        share_of_all_launches: share_of_all_launches(launches, process),
        steps,
        host_seconds,
        kernel_seconds: sum(|dispatch| dispatch.kernel_seconds),
        idle_seconds,
        idle_seconds_per_launch: idle_seconds / launches,
        is_fenced: sum(|dispatch| dispatch.waits as f64) >= launches,
        model: context.run.programming_model,
    };
    let spared_seconds: f64 = dispatches.iter().map(|dispatch| dispatch.spared_seconds(steps)).sum();
    let gained_share = if facts.is_fenced { GAIN_OF_FENCED_IDLE_TIME } else { GAIN_OF_IDLE_TIME };
    let mut about = About::kernels(process, &kernels);
    about.evidence = dispatches.iter().map(|dispatch| process.tree[dispatch.node].evidence.clone()).collect();
    about.subjects.extend(dispatches.iter().map(|dispatch| Subject::Node(dispatch.node as u32)));
    let gain = Gain::without_claims(gained_share * spared_seconds);
    Some(Detection { gain, ..Detection::new(Severity::Warning, about, facts) })
}

/// Sums what lies under each outermost dispatch. Parents come before their children, so one pass is enough.
fn dispatches_with_kernels(process: &Process) -> Vec<Dispatch> {
    let mut dispatches: Vec<Dispatch> = Vec::new();
    // For each node, the index into `dispatches` of its outermost dispatch, which may be the node itself.
    let mut owners: Vec<Option<usize>> = Vec::new();
    for (index, node) in process.tree.iter().enumerate() {
        let seconds = node.time.unwrap_or_default().seconds;
        let mut owner = node.parent.and_then(|parent| *owners.get(parent as usize)?);
        if let Some(owner) = owner {
            let dispatch = &mut dispatches[owner];
            match node.kind {
                NodeKind::Kernel(kernel) => {
                    if (kernel as usize) < process.kernels.len() {
                        dispatch.kernels.push(kernel as usize);
                    }
                    dispatch.kernel_seconds += seconds;
                    dispatch.explained_seconds += seconds;
                }
                NodeKind::DeviceCopy(_) | NodeKind::DeviceFill => dispatch.explained_seconds += seconds,
                NodeKind::Call(CallKind::Wait) => dispatch.waits = dispatch.waits.saturating_add(node.calls),
                _ => {}
            }
        } else if node.kind == NodeKind::Dispatch {
            owner = Some(dispatches.len());
            dispatches.push(Dispatch { node: index, calls: node.calls, host_seconds: seconds, ..Dispatch::default() });
        }
        owners.push(owner);
    }
    for stall in find_stalls(process) {
        if let Some(owner) = stall.node.and_then(|node| owners[node]) {
            dispatches[owner].explained_seconds += stall.seconds;
        }
    }
    dispatches.retain(|dispatch| !dispatch.kernels.is_empty());
    dispatches
}

const CONDITION: &str =
    "If the kernels can be fused or launched together, and the overhead remains without the profiler.";

fn advice_for(model: Option<ProgrammingModel>) -> Prose {
    let for_the_rest = match model {
        Some(ProgrammingModel::OpenAcc) => "Put `async` on those that remain, with one `wait` at the end.",
        Some(ProgrammingModel::OpenMp) => {
            "Put `nowait` and `depend` on those that remain, with one `taskwait` at the end."
        }
        _ => "Do not wait after each launch, and replay a fixed sequence as a graph.",
    };
    format!("Fuse neighbouring kernels, or move the host loop around them into the kernel. {for_the_rest}")
}

impl Wording for SmallLaunches {
    fn title(&self) -> Prose {
        format!("{} launches run for only {} each", count(self.launches), seconds(self.mean_kernel_seconds))
    }

    fn detail(&self) -> Vec<Prose> {
        let work = seconds(self.kernel_seconds);
        let cost = match self.overhead {
            LaunchOverhead::InsideKernelTime => {
                format!("They are timed from the host, and most of their {work} is the launch and the wait.")
            }
            LaunchOverhead::Separate { seconds_each, seconds_in_all, is_modelled } => {
                let source = if is_modelled { " by the model" } else { "" };
                let (each, in_all) = (seconds(seconds_each), seconds(seconds_in_all));
                format!("A launch costs the host {each}{source}: {in_all} in all, for {work} of work.")
            }
        };
        let share = percent(self.share_of_all_launches);
        let mut detail = vec![format!("They are {share} of all launches, of {}. {cost}", names(&self.labels))];
        if !self.is_exposed {
            detail.push("Longer kernels may hide this, since the host does not wait after each launch.".into());
        }
        detail
    }

    fn condition(&self) -> Option<Prose> {
        Some(CONDITION.into())
    }

    fn advice(&self) -> Prose {
        advice_for(self.model)
    }

    fn assumption(&self) -> Prose {
        "The host's time for these launches, if a quarter to nine tenths of them went.".into()
    }
}

impl Wording for IdleDispatches {
    fn title(&self) -> Prose {
        format!("{} small launches leave the GPU idle for {}", count(self.launches), seconds(self.idle_seconds))
    }

    fn detail(&self) -> Vec<Prose> {
        let mut detail = vec![format!(
            "{} of all launches are of {}, in a run of {}. They keep the host for {} and the GPU for {}. Without \
             single stalls and copies, that leaves {} of idle time a launch.",
            percent(self.share_of_all_launches),
            names(&self.labels),
            counted(self.steps, "step", "steps"),
            seconds(self.host_seconds),
            seconds(self.kernel_seconds),
            seconds(self.idle_seconds_per_launch)
        )];
        if self.is_fenced {
            detail.push(
                "Every one of them holds a fence, as a profiler asks for. Re-time without the profiler's fences \
                 before you act."
                    .into(),
            );
        }
        detail
    }

    fn condition(&self) -> Option<Prose> {
        Some(CONDITION.into())
    }

    fn advice(&self) -> Prose {
        advice_for(self.model)
    }

    fn assumption(&self) -> Prose {
        "The measured idle time around these launches, if each kernel ran once a step. Part of it is the profiler's \
         own."
            .into()
    }
}
