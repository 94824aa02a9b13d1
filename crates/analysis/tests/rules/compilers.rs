//! Compiler feedback that looks healthy and is not, and the reverse.

use crate::support::{assert_says, finding, report, rules, text, warnings};

#[test]
fn a_failed_build_is_not_a_healthy_kernel() {
    let nvhpc = report(
        "NVC++-S-0155-Compiler failed to translate accelerator region (see -Minfo messages): no index (blur.c: 9)
blur:
      9, Generating NVIDIA GPU code
         10, #pragma acc loop gang, vector(128) /* blockIdx.x threadIdx.x */
     10, Accelerator restriction: size of the GPU copy of image is unknown
NVC++-F-0704-Compilation aborted due to previous errors. (blur.c)",
    );
    let cray = report("ftn-7060 ftn: ERROR BLUR, File = blur.f90, Line = 9\n  Unsupported OpenACC construct\n");
    for report in [&nvhpc, &cray] {
        assert!(report.verdict.starts_with("The build failed."), "{}", report.verdict);
        assert_eq!(warnings(report), ["no-gpu-work"]);
        assert_eq!(report.findings[0].location.as_ref().unwrap().line, 9);
    }
    assert_says(&nvhpc.findings[0], &["the size of `image`", "Give the bounds"]);
}

#[test]
fn a_dependence_on_the_outer_loop_leaves_one_block() {
    let report = report(
        "apply:
     14, Complex loop carried dependence of w->,x-> prevents parallelization
         Generating NVIDIA GPU code
         14, #pragma acc loop seq
         17, #pragma acc loop vector(128) /* threadIdx.x */
     14, Generating copyin(w[:n]) [if not already present]",
    );
    assert_eq!((rules(&report), warnings(&report)), (vec!["carried-dependence"], vec!["carried-dependence"]));
    assert_says(&report.findings[0], &["outer loop", "one multiprocessor", "`restrict`"]);
}

#[test]
fn a_gang_loop_may_leave_its_threads_to_a_routine() {
    let caller = "main:
     30, Generating NVIDIA GPU code
         31, #pragma acc loop gang /* blockIdx.x */
";
    let routine = "column:
      5, Generating NVIDIA GPU code
          7, #pragma acc loop vector /* threadIdx.x */
";
    assert_eq!(rules(&report(caller)), ["underfilled-gpu"]);
    assert_eq!(rules(&report(format!("{routine}{caller}"))), [""; 0]);
}

#[test]
fn a_scalar_beside_an_array_is_no_implicit_copy() {
    let report = report(
        "relax:
     20, Generating implicit copy(change,edge[:],grid[1:500][1:500]) [if not already present]
         Generating NVIDIA GPU code
         20, #pragma acc loop gang, vector(128) /* blockIdx.x threadIdx.x */",
    );
    let found = finding(&report, "implicit-copy");
    assert_says(found, &["Only the interior of `grid` is"]);
    assert!(!text(found).contains("change["));
}
