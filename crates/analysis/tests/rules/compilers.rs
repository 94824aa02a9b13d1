//! Compiler feedback that looks healthy and is not, and the reverse.

use offlens_model::{Options, Outcome, Severity};

use crate::support::{assert_says, finding, fixture, report, rules, text, warnings};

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
        assert!(report.verdict.starts_with("The build failed: "), "{}", report.verdict);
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
    assert_says(
        &report(caller).findings[0],
        &["no iteration reads or writes what another iteration writes", "Keep the clauses"],
    );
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
    assert_says(found, &["only the interior of `grid`."]);
    assert!(!text(found).contains("change["));
}

#[test]
fn a_call_without_acc_routine_names_the_routine_and_the_cure() {
    let report = report(fixture("logs/nvhpc/no-acc-routine.txt"));
    assert_eq!(report.outcome, Outcome::Failed);
    assert!(report.verdict.contains("`canopy.f90:57` calls `wall_drag`"), "{}", report.verdict);
    assert_says(&report.findings[0], &["`acc routine seq`", "move the call", "not a bug in the compiler"]);
}

#[test]
fn every_compilers_error_has_its_place_its_cause_and_who_is_at_fault() {
    let gfortran = String::from_utf8(fixture("logs/failure/gfortran.txt")).unwrap();
    let linker = String::from_utf8(fixture("logs/failure/linker.txt")).unwrap();
    let suspect = "This is probably a bug in the compiler.";
    for (log, line, phrases) in [
        (&*gfortran, Some(3), ["USE statement", "only if another compiler"]),
        (&linker, None, ["does not find `f`", "link command"]),
        ("flow.c:2:32: error: use of undeclared identifier 'n'", Some(2), ["undeclared", "Correct this error"]),
        ("flow.c:1:10: fatal error: mpi.h: No such file or directory", Some(1), ["is missing", "not a bug"]),
        ("gcc: error: unrecognized command-line option ‘-acc’", None, ["an option", "`-fopenacc`"]),
        ("clang-22: error: cannot find libdevice for sm_80; provide path", None, ["not set up", "CUDA or ROCm"]),
        ("nvcc fatal   : Unsupported gpu architecture 'compute_35'", None, ["not set up", "an old GPU"]),
        ("nvlink error   : Undefined reference to 'drag_' in 'flow.o'", None, ["no GPU code for `drag_`", "-rdc"]),
        (
            "flow.cu(8): error: calling a __host__ function(\"drag(double)\") from a __global__ function(\"step\")",
            Some(8),
            ["calls `drag`", "`__host__ __device__`"],
        ),
        ("\"flow.cpp\", line 14: error: identifier \"n\" is undefined", Some(14), ["is undefined", "Correct this"]),
        (
            "error: loc(\"flow.f90\":5:7): not yet implemented: reduction",
            Some(5),
            ["does not support", "may be correct"],
        ),
        (
            "NVFORTRAN-S-1054-Module variables used in acc routine need to be in !$acc declare create() - dt (m.f90: 4)",
            Some(4),
            ["uses `dt`", "`update` after each change"],
        ),
        ("NVFORTRAN-F-0000-Internal compiler error. bad ili 0 (flow.f90: 31)", Some(31), ["crashed", suspect]),
        ("nvfortran-Fatal-/opt/bin/tools/fort2 TERMINATED by signal 11", None, ["crashed", suspect]),
        ("f951: internal compiler error: Segmentation fault\nSegmentation fault", None, ["crashed", suspect]),
        ("ftn-7991 ftn: INTERNAL STEP, File = flow.f90, Line = 9\n  Bad node.", Some(9), ["crashed", suspect]),
    ] {
        let report = report(log);
        assert_eq!((report.outcome, rules(&report)), (Outcome::Failed, vec!["no-gpu-work"]), "{log}");
        assert_eq!(report.findings[0].location.as_ref().map(|location| location.line), line, "{log}");
        assert_says(&report.findings[0], &phrases);
    }
}

#[test]
fn a_failed_build_leads_also_where_an_old_executable_ran_after_it() {
    let report = report([fixture("logs/failure/linker.txt"), fixture("logs/cray/level2.txt")].concat());
    assert_eq!((report.outcome, report.findings[0].severity), (Outcome::Failed, Severity::Error));
    assert!(report.verdict.starts_with("The build failed: the linker does not find `f`. "), "{}", report.verdict);
    assert_says(&report.findings[0], &["older executable"]);
}

#[test]
fn a_fragment_of_feedback_asks_for_the_whole_routine() {
    let report = report(fixture("logs/nvhpc/minfo-fragment.txt"));
    assert_eq!((report.outcome, rules(&report)), (Outcome::Inconclusive, vec!["carried-dependence"]));
    assert_eq!(report.totals.kernels_generated, None);
    assert_says(&report.findings[0], &["`flux_sum`", "line 312", "the whole routine"]);
    assert!(!report.verdict.contains("no GPU kernel"), "{}", report.verdict);
}

#[test]
fn no_prefix_of_feedback_is_healthy_or_denies_its_kernels() {
    for name in ["examples/smooth-minfo.txt", "logs/nvhpc/minfo-with-source.txt", "logs/nvhpc/minfo-2013.txt"] {
        let log = fixture(name);
        for length in 1..=log.len() {
            let profile = offlens_readers::read("log", &log[..length]).unwrap();
            let Ok(report) = offlens_analysis::analyze(&profile, &Options::default()) else { continue };
            let place = format!("{name} up to byte {length}: {}", report.verdict);
            assert!(matches!(report.outcome, Outcome::Inconclusive | Outcome::Fixable), "{place}");
            assert!(!rules(&report).contains(&"no-gpu-work") && !report.verdict.contains("no GPU kernel"), "{place}");
        }
    }
}

#[test]
fn a_schedule_that_is_cut_inside_its_clauses_leaves_no_threads_idle() {
    for end in ["ga", "gang,", "gang, vec"] {
        let log = format!("step:\n     30, Generating NVIDIA GPU code\n         31, !$acc loop {end}");
        assert_eq!(rules(&report(log)), [""; 0], "{end}");
    }
}

#[test]
fn both_obstacles_of_a_loop_get_a_cure_that_keeps_the_results() {
    let report = report(fixture("logs/nvhpc/minfo-alias-and-reduction.txt"));
    assert_says(
        finding(&report, "serial-kernel"),
        &[
            "Declare `told` and `tnew` `restrict`, but only if they never point into the same array",
            "if `resid` is only a sum, a minimum or a maximum",
            "`reduction` clause",
            "`private` would change the results",
            "check that the results are the same",
        ],
    );
}

#[test]
fn the_compilers_own_copy_loop_is_not_the_users_to_make_parallel() {
    let report = report(fixture("logs/nvhpc/minfo-array-temporary.txt"));
    let found = finding(&report, "serial-kernel");
    assert_says(found, &["copies `w` into a temporary array", "Pass a contiguous section"]);
    assert!(!text(found).contains("`seq`"));
}

#[test]
fn an_obstacle_in_another_folders_file_does_not_explain_a_failure() {
    let remark = "ocean/step.c:\nmix:\n     10, Accelerator restriction: size of the GPU copy of salt is unknown\n";
    let names_salt = |file: &str| {
        let failure = format!("NVC++-S-0155-Compiler failed to translate accelerator region ({file}: 9)\n");
        text(&report(format!("{remark}{failure}")).findings[0]).contains("`salt`")
    };
    assert_eq!(["src/ocean/step.c", "step.c", "ice/step.c"].map(names_salt), [true, true, false]);
}
