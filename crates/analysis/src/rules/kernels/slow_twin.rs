//! A kernel that takes much longer than others that look just like it.

use offlens_model::{
    Kernel, Location, Name, Prose, Range, RuleId, Shape, Vendor, code,
    units::{bytes, counted, factor, rate, seconds},
};
use rustc_hash::FxHashMap;

use super::{
    checks::{Results, check_kernel_time},
    faults::has_serious_fault,
};
use crate::rules::{
    About, Detection, LooksAt, Page, Rule, RuleContext, Wording,
    engine::detect_first_kernels,
    shared::kernels::{longest_kernels_where, mean_seconds},
    warning_if,
    wording::phrases::{agree, at_places_near, place},
};

pub static RULE: Rule = Rule { id: RuleId::new("slow-twin"), looks_at: LooksAt::EachProcess, check };

pub static PAGE: Page = Page {
    rule: RULE.id.as_str(),
    what: "Several kernels of one routine have the same grid, the same amount of data and the same number of \
           launches. But one of them takes much longer than the others.",
    why: "If the kernels do the same work, the difference comes from how the slow loop is written. The cause can be \
          the order of the loops, or the kind of array argument. Or the compiler must assume that two arrays overlap. \
          The fast kernel shows what speed is possible.",
    ignore_when: "The slow kernel simply does more work on the same arrays.",
    fortran: [
        "\
subroutine sweep(a, b)
  real(8) :: a(:, :), b(:, :)   ! any stride",
        "\
subroutine sweep(a, b)
  real(8), contiguous :: a(:, :), b(:, :)",
    ],
    c: [
        "void sweep(double *a, double *b, int n)",
        "void sweep(const double *restrict a, double *restrict b, int n)   // a and b never overlap",
    ],
};

/// The slow kernel takes this many times its slowest twin. Judged: well above the spread between equal kernels.
const MIN_SLOWDOWN: f64 = 1.3;
/// The twins must lie within this factor of each other. Judged: otherwise they are different loops on the same arrays.
const MAX_SPREAD_OF_TWINS: f64 = 1.1;
/// A launch must last this long. Judged: in a shorter one, the noise of launching hides any difference.
const MIN_MEAN_SECONDS: f64 = 50e-6;
/// So many kernels get a finding each, and the last of those names the rest. Judged: further ones likely have the same cause.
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
    vendor: Vendor,
}

struct LaunchSpeed {
    seconds: f64,
    /// Bytes per second, if each mapped byte is touched once.
    rate: f64,
}

fn check(context: &mut RuleContext) -> Vec<Detection> {
    let kernels = &context.process.kernels;
    let launch_seconds = |index: usize| mean_seconds(&kernels[index]).unwrap_or(0.0);
    let candidates = longest_kernels_where(context.process, can_be_compared);
    let mut groups: FxHashMap<Likeness, Vec<usize>> = FxHashMap::default();
    for &index in &candidates {
        groups.entry(Likeness::of(&kernels[index])).or_default().push(index);
    }
    let group_of = |index: usize| &groups[&Likeness::of(&kernels[index])];

    // Twins have the same number of launches, so each group is in order of the time for one launch.
    let is_slow_twin = |&index: &usize| {
        let [slowest, twins @ ..] = &group_of(index)[..] else { return false };
        let (Some(&slowest_twin), Some(&fastest_twin)) = (twins.first(), twins.last()) else { return false };
        *slowest == index
            && launch_seconds(slowest_twin) <= MAX_SPREAD_OF_TWINS * launch_seconds(fastest_twin)
            && launch_seconds(index) >= MIN_SLOWDOWN * launch_seconds(slowest_twin)
    };
    let mut slow: Vec<usize> = candidates.iter().copied().filter(is_slow_twin).collect();
    slow.retain(|&index| !has_serious_fault(&kernels[index], context.analysis));
    detect_first_kernels(context, &slow, MAX_FINDINGS, |context, index| {
        let twins = &group_of(index)[1..];
        Some(detect(context, index, twins, launch_seconds(twins[0])))
    })
}

fn can_be_compared(kernel: &Kernel) -> bool {
    !kernel.from_library
        && kernel.shape.is_some()
        && kernel.mapped_bytes > Some(0)
        && mean_seconds(kernel) >= Some(MIN_MEAN_SECONDS)
}

/// Kernels that agree in all of this are twins.
#[derive(PartialEq, Eq, Hash)]
struct Likeness<'a> {
    blocks_and_threads: Option<(u64, u64)>,
    mapped_bytes: Option<u64>,
    array_count: usize,
    launches: u64,
    is_reduction: bool,
    routine: Option<&'a Name>,
    file: Option<&'a Name>,
}

impl<'a> Likeness<'a> {
    fn of(kernel: &'a Kernel) -> Self {
        Self {
            blocks_and_threads: kernel.shape.map(|shape| (shape.blocks, shape.threads)),
            mapped_bytes: kernel.mapped_bytes,
            array_count: kernel.arrays.len(),
            launches: kernel.launches,
            is_reduction: kernel.reduction,
            routine: kernel.routine.as_ref(),
            file: kernel.location.as_ref().and_then(|location| location.file.as_ref()),
        }
    }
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
        vendor: context.analysis.vendor(),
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
            agree(self.twin_count, "a similar kernel", "similar kernels"),
            at_places_near(&self.twin_sites, self.location.as_ref())
        )
    }

    fn detail(&self) -> Vec<Prose> {
        vec![format!(
            "Each of these kernels runs {} of {} on {} of data. One launch takes {} for the slow kernel, but only {} \
             for a fast one. If a kernel uses each byte of its data once, that is an estimated {} against {}.",
            counted(self.shape.blocks, "block", "blocks"),
            counted(self.shape.threads, "thread", "threads"),
            bytes(self.mapped_bytes),
            seconds(self.slow.seconds),
            seconds(self.twins.seconds),
            rate(self.slow.rate),
            rate(self.twins.rate)
        )]
    }

    fn why(&self) -> Option<Prose> {
        let why = "Kernels that do the same work on the same amount of data should take the same time. So the way in \
                   which the slow loop is written probably costs the extra time.";
        Some(why.into())
    }

    fn condition(&self) -> Option<Prose> {
        let condition = "The kernels must do the same work. Exchange two loops only if their iterations are \
                         independent. Add `restrict` only if the arrays never overlap.";
        Some(condition.into())
    }

    fn advice(&self) -> Prose {
        "Write the slow loop like the fast loop. Compare the order of their loops, and how their arrays are declared \
         and passed. Also read the compiler feedback for both loops."
            .into()
    }

    fn action(&self) -> Option<Prose> {
        Some("Write the slow loop like the similar fast loops".into())
    }

    fn check(&self) -> Option<Prose> {
        Some(check_kernel_time(self.vendor, Results::SumsMayRound))
    }

    fn assumption(&self) -> Prose {
        "This assumes that every launch of the slow kernel becomes as fast as a launch of a similar kernel.".into()
    }
}
