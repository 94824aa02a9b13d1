//! A kernel that takes much longer than others that look just like it.

use offlens_model::{
    Kernel, Location, Name, Prose, Range, RuleId, Shape, code,
    units::{bytes, counted, factor, rate, seconds},
};

use crate::rules::{
    About, Detection, LooksAt, Page, Rule, RuleContext, Wording,
    shared::kernels::{longest_kernels_where, mean_seconds},
    warning_if,
    wording::phrases::{agree, at_places_near, place},
};

pub static RULE: Rule = Rule { id: RuleId::new("slow-twin"), looks_at: LooksAt::EachProcess, check, page: PAGE };

const PAGE: Page = Page {
    what: "Kernels of one routine have the same grid, the same amount of data and the same number of launches, but \
           one takes much longer.",
    why: "If they are variants of one loop, the difference lies in how it is written: the order of the loops, the \
          kind of array argument, or what the compiler may assume about overlap. The fast one shows what is possible.",
    ignore_when: "The slow kernel simply does more work on the same arrays.",
    fortran: [
        "\
subroutine sweep(a, b)
  real(8) :: a(:, :), b(:, :)   ! any stride",
        "\
subroutine sweep(a, b)
  real(8), contiguous :: a(:, :), b(:, :)",
    ],
    c: ["void sweep(double *a, double *b, int n)", "void sweep(const double *restrict a, double *restrict b, int n)"],
};

/// The slow kernel takes this many times its slowest twin. Judged: well above the spread between equal kernels.
const MIN_SLOWDOWN: f64 = 1.3;
/// The twins must lie within this factor of each other. Judged: otherwise they are different loops on the same arrays.
const MAX_SPREAD_OF_TWINS: f64 = 1.1;
/// A launch must last this long. Judged: in a shorter one, the noise of launching hides any difference.
const MIN_MEAN_SECONDS: f64 = 50e-6;
/// So many of the longest kernels are compared. Judged: each is compared with all others, so the work needs a bound.
const MAX_CANDIDATES: usize = 200;
/// So many kernels get a finding each. Judged: further ones likely have the same cause.
const MAX_FINDINGS: usize = 4;
/// A warning needs this many twins. Judged: of only two kernels, either may simply do other work.
const MIN_TWINS_FOR_WARNING: usize = 2;
/// A warning needs this share of the run. Judged: the likeness is only a guess, so it takes more than usual.
const MIN_WARNING_SHARE: f64 = 0.05;
/// The share of the difference that is gained. Judged: it is nothing if the slow kernel does more work.
const GAIN_OF_DIFFERENCE: Range = Range::new(0.0, 1.0, 1.0);

struct SlowTwin {
    label: Name,
    location: Option<Location>,
    twin_count: usize,
    twin_sites: Vec<Location>,
    shape: Shape,
    mapped_bytes: f64,
    slowdown: f64,
    slow: LaunchSpeed,
    twins: LaunchSpeed,
}

struct LaunchSpeed {
    seconds: f64,
    /// Bytes per second, if each mapped byte is touched once.
    rate: f64,
}

fn check(context: &mut RuleContext) -> Vec<Detection> {
    let kernels = &context.process.kernels;
    let launch_seconds = |index: usize| mean_seconds(&kernels[index]).unwrap_or(0.0);
    let mut candidates = longest_kernels_where(context.process, can_be_compared);
    candidates.truncate(MAX_CANDIDATES);

    let mut detections = Vec::new();
    for &index in &candidates {
        let mut twins = candidates.clone();
        twins.retain(|&other| other != index && are_twins(&kernels[index], &kernels[other]));
        let twin_seconds = twins.iter().map(|&twin| launch_seconds(twin));
        let Some(slowest_twin) = twin_seconds.clone().reduce(f64::max) else { continue };
        let fastest_twin = twin_seconds.fold(slowest_twin, f64::min);
        if slowest_twin <= MAX_SPREAD_OF_TWINS * fastest_twin && launch_seconds(index) >= MIN_SLOWDOWN * slowest_twin {
            detections.push(detect(context, index, &twins, slowest_twin));
        }
        if detections.len() == MAX_FINDINGS {
            break;
        }
    }
    detections
}

fn can_be_compared(kernel: &Kernel) -> bool {
    kernel.shape.is_some() && kernel.mapped_bytes > Some(0) && mean_seconds(kernel) >= Some(MIN_MEAN_SECONDS)
}

fn are_twins(one: &Kernel, other: &Kernel) -> bool {
    one.shape == other.shape
        && one.mapped_bytes == other.mapped_bytes
        && one.arrays.len() == other.arrays.len()
        && one.launches == other.launches
        && one.reduction == other.reduction
        && one.routine == other.routine
        && file_of(one) == file_of(other)
}

fn file_of(kernel: &Kernel) -> Option<&Name> {
    kernel.location.as_ref()?.file.as_ref()
}

fn detect(context: &mut RuleContext, index: usize, twins: &[usize], twin_seconds: f64) -> Detection {
    let process = context.process;
    let kernel = &process.kernels[index];
    let slow_seconds = mean_seconds(kernel).unwrap_or(0.0);
    let mapped_bytes = kernel.mapped_bytes.unwrap_or(0) as f64;
    let speed = |seconds: f64| LaunchSpeed { seconds, rate: mapped_bytes / seconds };
    let facts = SlowTwin {
        label: kernel.label.clone(),
        location: kernel.location.clone(),
        twin_count: twins.len(),
        twin_sites: twins.iter().filter_map(|&twin| process.kernels[twin].location.clone()).collect(),
        shape: kernel.shape.unwrap_or_default(),
        mapped_bytes,
        slowdown: slow_seconds / twin_seconds,
        slow: speed(slow_seconds),
        twins: speed(twin_seconds),
    };

    let gain = context.claim_kernel(index, GAIN_OF_DIFFERENCE * (1.0 - twin_seconds / slow_seconds));
    let share_of_run = context.known_run_seconds().map(|run_seconds| gain.seconds.estimate / run_seconds);
    let severity = warning_if(twins.len() >= MIN_TWINS_FOR_WARNING && share_of_run >= Some(MIN_WARNING_SHARE));
    let about = About::kernels(process, &[&[index], twins].concat());
    Detection { gain, ..Detection::new(severity, about, facts) }.with_kernel_schedule(context.run)
}

impl Wording for SlowTwin {
    fn title(&self) -> Prose {
        let kernel = match &self.location {
            Some(location) => format!("The kernel at {}", place(location)),
            None => code(&self.label),
        };
        format!(
            "{kernel} is {} slower than {}{}",
            factor(self.slowdown),
            agree(self.twin_count, "its twin", "its twins"),
            at_places_near(&self.twin_sites, self.location.as_ref())
        )
    }

    fn detail(&self) -> Vec<Prose> {
        vec![format!(
            "Each runs {} of {} on {} of data, in {} against {} a launch. If each mapped byte is touched once, that \
             is an estimated {} against {}.",
            counted(self.shape.blocks, "block", "blocks"),
            counted(self.shape.threads, "thread", "threads"),
            bytes(self.mapped_bytes),
            seconds(self.slow.seconds),
            seconds(self.twins.seconds),
            rate(self.slow.rate),
            rate(self.twins.rate)
        )]
    }

    fn condition(&self) -> Option<Prose> {
        Some("If they do the same work.".into())
    }

    fn advice(&self) -> Prose {
        "Write the slow loop like the fast one. Compare their loop order and how their arrays are declared and \
         passed, and read the compiler's remarks on both."
            .into()
    }

    fn assumption(&self) -> Prose {
        "The measured difference, over all launches of the slow kernel.".into()
    }
}
