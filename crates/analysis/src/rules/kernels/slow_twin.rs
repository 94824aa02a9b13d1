use offlens_model::{
    units::{bytes, counted, factor, rate, seconds},
    *,
};

use crate::rules::{
    Case, LooksAt, Page, Rule,
    support::{
        about_kernels, kernels_where, mean_seconds, warning_if,
        words::{self, NAMED, agree, place},
    },
};

pub static RULE: Rule = Rule {
    id: RuleId::new("slow-twin"),
    looks_at: LooksAt::EachProcess,
    check: |context| Case::run(context, check),
    page: PAGE,
};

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

const SLOWER: f64 = 1.3;
/// Below this, launch noise hides any difference.
const LEAST_SECONDS: f64 = 50e-6;

fn twins(one: &Kernel, other: &Kernel) -> bool {
    let file = |kernel: &Kernel| kernel.location.as_ref().and_then(|location| location.file.clone());
    let like =
        |kernel: &Kernel| (kernel.shape, kernel.mapped_bytes, kernel.arrays.len(), kernel.launches, kernel.reduction);
    like(one) == like(other) && one.routine == other.routine && file(one) == file(other)
}

pub fn check(case: &mut Case) {
    let kernels = &case.process.kernels;
    let mean = |at: usize| mean_seconds(&kernels[at]).unwrap_or(0.0);
    let comparable = |kernel: &Kernel| {
        kernel.shape.is_some() && kernel.mapped_bytes > Some(0) && mean_seconds(kernel) >= Some(LEAST_SECONDS)
    };
    let mut candidates = kernels_where(case.process, &comparable);
    candidates.truncate(200);
    let mut reported = 0;
    for &slow in &candidates {
        let family =
            || candidates.iter().copied().filter(|&other| other != slow && twins(&kernels[slow], &kernels[other]));
        let fast: Vec<usize> = family().collect();
        // Where the others differ among themselves too, they are different loops on the same arrays.
        let (least, most) =
            fast.iter().fold((f64::INFINITY, 0.0_f64), |(least, most), &at| (least.min(mean(at)), most.max(mean(at))));
        if !fast.is_empty() && most <= 1.1 * least && mean(slow) >= SLOWER * most && reported < NAMED {
            reported += 1;
            report(case, slow, &fast, most);
        }
    }
}

fn report(case: &mut Case, index: usize, fast: &[usize], usual: f64) {
    let process = case.process;
    let slow = &process.kernels[index];
    let (mean, data, shape) =
        (mean_seconds(slow).unwrap_or(0.0), slow.mapped_bytes.unwrap_or(0) as f64, slow.shape.unwrap_or_default());
    let sites: Vec<Location> = fast.iter().filter_map(|&at| process.kernels[at].location.clone()).collect();
    let subject = slow
        .location
        .as_ref()
        .map_or_else(|| code(&slow.label), |location| format!("The kernel at {}", place(location)));
    let saved = case.claim_kernel(index, Range::new(0.0, 1.0, 1.0) * (1.0 - usual / mean));
    let finding = Finding {
        severity: warning_if(fast.len() > 1 && case.share(saved.estimate) >= Some(0.05)),
        title: format!(
            "{subject} is {} slower than {}{}",
            factor(mean / usual),
            agree(fast.len(), "its twin", "its twins"),
            words::at(&sites, slow.location.as_ref())
        ),
        detail: vec![format!(
            "Each runs {} of {} on {} of data, in {} against {} a launch. If each mapped byte is touched once, that \
             is an estimated {} against {}.",
            counted(shape.blocks, "block", "blocks"),
            counted(shape.threads, "thread", "threads"),
            bytes(data),
            seconds(mean),
            seconds(usual),
            rate(data / mean),
            rate(data / usual)
        )],
        condition: Some("If they do the same work.".into()),
        advice:
            "Write the slow loop like the fast one. Compare their loop order and how their arrays are declared and \
              passed, and read the compiler's remarks on both."
                .into(),
        saving: case.saving(saved, "The measured difference, over all launches of the slow kernel."),
        ..about_kernels(process, &[&[index], fast].concat())
    };
    case.add(finding, 0.0);
}
