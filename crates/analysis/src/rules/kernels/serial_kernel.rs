use offlens_model::{units::seconds, *};

use crate::rules::{
    Case, LooksAt, Page, Rule,
    support::{
        about_kernels,
        compiler::{explain, kernel_at, obstacles, obstacles_of, variables},
        kernel_seconds, kernels_where, mean_seconds, warning_if,
        words::{self, NAMED, agree, place, times},
    },
};

pub static RULE: Rule = Rule {
    id: RuleId::new("serial-kernel"),
    looks_at: LooksAt::EachProcess,
    check: |context| Case::run(context, check),
    page: PAGE,
};

const PAGE: Page = Page {
    what: "A kernel runs on one GPU thread.",
    why: "One GPU thread is far slower than one CPU core, so a loop that the compiler could not parallelise can take \
          longer than the rest of the program. The compiler's remarks name the obstacle.",
    ignore_when: "The kernel is a few scalar statements that are there to keep data on the device.",
    fortran: [
        "\
!$acc kernels
do i = 1, n
  work(:) = a(:, i)
  b(i) = sum(work)
end do
!$acc end kernels",
        "\
!$acc parallel loop private(work)
do i = 1, n
  work(:) = a(:, i)
  b(i) = sum(work)
end do",
    ],
    c: [
        "\
void axpy(int n, double a, double *x, double *y) {
  #pragma acc kernels
  for (int i = 0; i < n; i++) y[i] += a * x[i];
}",
        "\
void axpy(int n, double a, double *restrict x, double *restrict y) {
  #pragma acc kernels
  for (int i = 0; i < n; i++) y[i] += a * x[i];
}",
    ],
};

/// A launch that lasts this long holds a loop, not a few statements.
const LOOP_SECONDS: f64 = 30e-6;
const PARALLEL_GAIN: Range = Range::new(0.5, 0.9, 0.99);
const ASSUMPTION: &str =
    "The kernel's measured time, if it ran at least twice and typically ten times as fast in parallel.";
const CONDITION: &str = "If the iterations are independent, or can be made so.";

pub fn check(case: &mut Case) {
    case.adds_schedule = false;
    let process = case.process;
    let mut launched = kernels_where(process, &|kernel| {
        kernel.shape.is_some_and(|shape| shape.all_threads() == 1) && !kernel.reduction
    });
    if case.leads {
        compiled(case, &mut launched);
    }
    let loops = |&at: &usize| {
        let kernel = &process.kernels[at];
        mean_seconds(kernel).map_or(kernel.resources.trip_count > Some(32), |mean| mean >= LOOP_SECONDS)
    };
    launched.retain(loops);
    if launched.is_empty() {
        return;
    }
    let spent: f64 = launched.iter().map(|&at| kernel_seconds(&process.kernels[at])).sum();
    let saved = launched.iter().map(|&at| case.claim_kernel(at, PARALLEL_GAIN)).sum();
    let describe = |&at: &usize| {
        let kernel = &process.kernels[at];
        let each =
            mean_seconds(kernel).map_or_else(String::new, |mean| format!(", and takes {} a launch", seconds(mean)));
        format!("{} is launched {} with one block of one thread{each}.", code(&kernel.label), times(kernel.launches))
    };
    let finding = Finding {
        severity: Severity::Warning,
        title: format!(
            "{} {} on one thread",
            words::kernels(&process.kernels, &launched),
            agree(launched.len(), "runs", "run")
        ),
        detail: vec![launched.iter().take(NAMED).map(describe).collect::<Vec<_>>().join(" ")],
        condition: Some(CONDITION.into()),
        advice: "Spread the loop over blocks and threads. Where a compiler chose the schedule, its feedback says what \
              stopped it."
            .into(),
        snippet: case.dialect.parallel_loop(""),
        saving: case.saving(saved, ASSUMPTION),
        ..about_kernels(process, &launched)
    };
    case.add(finding, spent);
}

/// One finding for each of the first serial kernels, since each has its own cause.
fn compiled(case: &mut Case, launched: &mut Vec<usize>) {
    let (run, process) = (&case.cx.run, case.process);
    let all_obstacles = obstacles(run);
    let of = |kernel: &CompiledKernel| obstacles_of(&all_obstacles, kernel);
    let loops = |kernel: &&CompiledKernel| kernel.serial && (!kernel.loops.is_empty() || !of(kernel).is_empty());
    let mut serial: Vec<&CompiledKernel> = run.compiled_kernels.iter().copied().filter(loops).collect();
    serial.dedup_by_key(|kernel| (&kernel.location, &kernel.routine));
    for (nth, &kernel) in serial.iter().enumerate().take(2 * NAMED) {
        let remarks = of(kernel);
        let runs = |other: &Kernel| {
            let nest = other.location.as_ref().and_then(|location| kernel_at(run, location, None));
            nest.is_some_and(|nest| std::ptr::eq(nest, kernel))
                && other.shape.is_none_or(|shape| shape.all_threads() == 1)
        };
        let timed = kernels_where(process, &runs);
        launched.retain(|at| !timed.contains(at));
        let saved = timed.iter().map(|&at| case.claim_kernel(at, PARALLEL_GAIN)).sum();
        let (cause, cure) = explain(&remarks).unwrap_or_else(|| {
            (
                "every loop in it is scheduled sequentially".into(),
                "Remove `seq` from the outer loop, or put a `loop` directive on it.".into(),
            )
        });
        let routine = kernel.routine.as_ref().map_or_else(String::new, |routine| format!(" in {}", code(routine)));
        let rest: Vec<Location> = serial.iter().skip(2 * NAMED).map(|kernel| kernel.location.clone()).collect();
        let more = if nth + 1 == 2 * NAMED && !rest.is_empty() {
            format!("More serial kernels are{}.", words::at(&rest, None))
        } else {
            String::new()
        };
        let mut finding = Finding {
            severity: warning_if(!remarks.is_empty() || !timed.is_empty()),
            title: format!("The kernel at {}{routine} runs on one thread", place(&kernel.location)),
            detail: vec![
                format!("No loop of it is parallel, because {cause}. One GPU thread is much slower than one CPU core."),
                more,
            ],
            condition: Some(CONDITION.into()),
            advice: cure,
            location: Some(kernel.location.clone()),
            saving: case.saving(saved, ASSUMPTION),
            ..about_kernels(process, &timed)
        };
        finding
            .evidence
            .extend(remarks.iter().take(NAMED).map(|remark| &remark.evidence).chain([&kernel.evidence]).cloned());
        finding.subjects.extend(variables(&remarks).into_iter().map(Subject::Array));
        case.add(finding, 0.0);
    }
}
