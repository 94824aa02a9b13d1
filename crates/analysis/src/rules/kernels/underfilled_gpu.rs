use offlens_model::{
    units::{count, counted, seconds},
    *,
};
use rustc_hash::FxHashSet;

use crate::rules::{
    Case, LooksAt, Page, Rule,
    support::{
        about_kernels, kernel_seconds, kernels_where, mean_seconds, warning_if,
        words::{self, NAMED, agree, at},
    },
};

pub static RULE: Rule = Rule {
    id: RuleId::new("underfilled-gpu"),
    looks_at: LooksAt::EachProcess,
    check: |context| Case::run(context, check),
    page: PAGE,
};

const PAGE: Page = Page {
    what: "A kernel has too few blocks to reach all multiprocessors, or only one thread in each block.",
    why: "A block runs on one multiprocessor, and a current GPU has over a hundred. It takes several blocks on each, \
          with at least 32 or 64 threads, to hide the latency of memory.",
    ignore_when: "The kernel is short, as a boundary condition or the last stage of a reduction is, or other streams \
                  or ranks use the rest of the GPU at the same time.",
    fortran: [
        "\
!$acc parallel loop gang
do k = 1, 5
  !$acc loop vector
  do i = 1, n",
        "\
!$acc parallel loop gang vector collapse(2)
do k = 1, 5
  do i = 1, n",
    ],
    c: [
        "\
#pragma omp target parallel for   // one team
for (int i = 0; i < n; i++) y[i] += a * x[i];",
        "\
#pragma omp target teams distribute parallel for
for (int i = 0; i < n; i++) y[i] += a * x[i];",
    ],
};

/// No kernel is much shorter than this, however well it is spread.
const LEAST_SECONDS: f64 = 5e-6;
/// Likewise with its launch.
const LEAST_ON_HOST_SECONDS: f64 = 25e-6;

pub fn check(case: &mut Case) {
    launched(case);
    if case.leads {
        compiled(case);
    }
}

/// The share of the device that a launch can use.
fn used(case: &Case, shape: Shape) -> f64 {
    let blocks = (shape.blocks as f64 / case.cx.compute_units().unwrap_or(56) as f64).min(1.0);
    if shape.threads == 1 { blocks / 8.0 } else { blocks }
}

fn launched(case: &mut Case) {
    let (process, cx) = (case.process, case.cx);
    let narrow = |kernel: &Kernel| {
        let sparse = |shape: Shape| shape.all_threads() > 1 && (cx.underfills(shape) || shape.threads == 1);
        let cut_down = kernel.resources.requested_blocks > kernel.shape.map(|shape| shape.blocks);
        let may_last = cut_down || kernel.mapped_bytes.is_none_or(|bytes| bytes >= 100_000);
        let least = if kernel.timed_on_host { LEAST_ON_HOST_SECONDS } else { LEAST_SECONDS };
        let lasts = mean_seconds(kernel).map_or(may_last, |mean| mean >= 2.0 * least);
        !kernel.reduction && kernel.shape.is_some_and(sparse) && lasts
    };
    let found = kernels_where(process, &narrow);
    // Kernels that run side by side are narrow on purpose.
    if found.is_empty() || case.costs.kernel_exposed < 0.67 {
        return;
    }
    let mut saved = Range::default();
    for &index in &found {
        let kernel = &process.kernels[index];
        if let Some((mean, shape)) = mean_seconds(kernel).zip(kernel.shape) {
            saved = saved
                + case.claim_kernel(
                    index,
                    Range::new(0.4, 0.85, 1.0) * (1.0 - used(case, shape).max(LEAST_SECONDS / mean)),
                );
        }
    }
    let describe = |&index: &usize| {
        let kernel = &process.kernels[index];
        let Shape { blocks, threads } = kernel.shape.unwrap_or_default();
        let Resources { trip_count, requested_blocks, .. } = kernel.resources;
        let time = kernel.time.map_or_else(String::new, |time| format!(" and takes {}", seconds(time.seconds)));
        let trips = trip_count
            .filter(|&trips| trips > 0)
            .map_or_else(String::new, |trips| format!("; its loop has {}", counted(trips, "iteration", "iterations")));
        let asked = requested_blocks.filter(|&asked| asked > blocks).map_or_else(String::new, |asked| {
            format!(", so the runtime did not start the {} that were asked for", count(asked))
        });
        format!(
            "{} runs {} of {}{time}{trips}{asked}.",
            code(&kernel.label),
            counted(blocks, "block", "blocks"),
            counted(threads, "thread", "threads")
        )
    };
    let device = cx.compute_units().map_or_else(
        || "A current GPU has about a hundred multiprocessors".into(),
        |units| format!("This GPU has {units} multiprocessors"),
    );
    // Without times, only a large loop or much data shows that the kernel matters.
    let fills = |kernel: &Kernel| kernel.shape.is_some_and(|shape| !cx.underfills(shape) && shape.threads > 1);
    let none_fills = !process.kernels.iter().any(fills);
    let heavy = |&index: &usize| {
        let kernel = &process.kernels[index];
        kernel.resources.trip_count > Some(100_000) || (none_fills && kernel.mapped_bytes > Some(10_000_000))
    };
    let finding = Finding {
        severity: warning_if(saved.high > 0.0 || found.iter().any(heavy)),
        title: format!(
            "{} {} most of the GPU idle",
            words::kernels(&process.kernels, &found),
            agree(found.len(), "leaves", "leave")
        ),
        detail: vec![
            found.iter().take(NAMED).map(describe).collect::<Vec<_>>().join(" "),
            format!(
                "{device}, and a block runs on only one of them.{}",
                if saved.high > 0.0 {
                    ""
                } else {
                    " The log has no times for these kernels, so they may be too short to matter."
                }
            ),
        ],
        condition: Some(
            "If the kernel holds enough independent iterations, and nothing else uses the GPU meanwhile.".into(),
        ),
        advice:
            "Give it more parallel work: collapse nested loops, spread them over blocks as well as threads, drop a \
              fixed number of blocks, or handle several small problems in one launch."
                .into(),
        snippet: case.dialect.parallel_loop("collapse(2)"),
        saving: case.saving(
            saved,
            "The kernels' measured time, if it fell with the share of the GPU in use, down to the length of a launch.",
        ),
        ..about_kernels(process, &found)
    };
    case.add(finding, found.iter().map(|&index| kernel_seconds(&process.kernels[index])).sum());
}

/// Schedules that leave out one of the two levels.
fn compiled(case: &mut Case) {
    let levels = |kernel: &CompiledKernel| {
        (kernel.loops.iter().any(|own| own.across_blocks), kernel.loops.iter().any(|own| own.across_threads))
    };
    let cases = [
        (
            (true, false),
            "one thread in each block",
            "No loop is spread over the threads of a block, which leaves at least 31 of 32 lanes idle, unless a \
             routine that it calls has such a loop.",
        ),
        ((false, true), "in a single block", "No loop is spread over blocks, so one multiprocessor does all the work."),
    ];
    let run = &case.cx.run;
    let with_kernels: FxHashSet<&Option<Name>> = run.compiled_kernels.iter().map(|kernel| &kernel.routine).collect();
    let in_a_routine =
        |remark: &&Remark| remark.kind == RemarkKind::Schedule && !with_kernels.contains(&remark.routine);
    let routines_have_loops = run.remarks.iter().any(in_a_routine);
    for (wanted, how, why) in cases.into_iter().skip(routines_have_loops.into()) {
        let lopsided = |kernel: &&CompiledKernel| {
            !kernel.serial && levels(kernel) == wanted && !case.context.has_warning_at(&kernel.location)
        };
        let found: Vec<&CompiledKernel> = case.cx.run.compiled_kernels.iter().copied().filter(lopsided).collect();
        let sites: Vec<Location> = found.iter().map(|kernel| kernel.location.clone()).collect();
        if found.is_empty() || case.process.kernels.iter().any(|kernel| kernel.shape.is_some()) {
            continue;
        }
        let finding = Finding {
            title: format!(
                "The {}{} {} {how}",
                agree(found.len(), "kernel", "kernels"),
                at(&sites, None),
                agree(found.len(), "runs", "run")
            ),
            detail: vec![why.into()],
            advice: "Spread the loops over both blocks and threads.".into(),
            snippet: case.dialect.parallel_loop(""),
            location: sites.first().cloned(),
            evidence: found.iter().map(|kernel| kernel.evidence.clone()).collect(),
            ..Finding::default()
        };
        case.add(finding, 0.0);
    }
}
