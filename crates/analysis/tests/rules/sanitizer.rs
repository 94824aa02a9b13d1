//! The reports of compute-sanitizer and cuda-memcheck.

use offlens_model::{Outcome, Report};

use crate::support::{assert_says, fixture, report, rules};

fn checked(lines: &str) -> Report {
    report(format!("COMPUTE-SANITIZER\n{lines}").lines().map(|line| format!("========= {line}\n")).collect::<String>())
}

#[test]
fn the_first_invalid_access_is_the_one_finding() {
    let mut log = fixture("logs/sanitizer/memcheck.txt");
    log.extend(b"CUDA error: unspecified launch failure\n");
    let report = report(log);
    assert_eq!((report.outcome, rules(&report)), (Outcome::Failed, vec!["runtime-error"]));
    assert_says(
        &report.findings[0],
        &["`shift` reads memory out of bounds", "bad.cu:2", "4,000 bytes", "index 1,000 of an array of 1,000"],
    );
}

#[test]
fn each_release_names_the_kernel_and_the_line() {
    for place in [
        "at 0x000000c8 in /src/heat.cu:14:relax(double*, int)",
        "at relax(double *, int)+0xc8 in /src/heat.cu:14",
        "at load(double *)+0x10 in /src/heat.cu:14\n    Device Frame: relax(double *, int)+0xc8 in /src/heat.cu:30",
        "at 0x10 in /src/heat.cu:14:load(double*)\n    Device Frame:/src/heat.cu:30:relax(double*, int) [0xc8]",
    ] {
        let report =
            checked(&format!("Invalid __shared__ write of size 8\n    {place}\n    Address 0x404 is misaligned"));
        assert_says(&report.findings[0], &["`relax` writes shared memory at a misaligned address", "heat.cu:14"]);
    }
}

#[test]
fn each_tool_gets_its_own_finding() {
    for (lines, outcome, phrase) in [
        (
            "Error: Race reported between Write access at scan(int *)+0x50 in s.cu:8\n    and Read access at scan(int *)+0x90 in s.cu:11 [64 hazards]",
            Outcome::Failed,
            "other access is on line 11",
        ),
        (
            "Warning: Race reported between Write access at 0x50 in scan(int *)",
            Outcome::Inconclusive,
            "`scan` may have a race",
        ),
        ("RACECHECK SUMMARY: 2 hazards displayed (2 errors, 0 warnings)", Outcome::Failed, "has a race"),
        (
            "Uninitialized __global__ memory read of size 4 bytes\n    at 0x70 in add(int *)",
            Outcome::Failed,
            "never written",
        ),
        (
            "Barrier error detected. Divergent thread(s) in block\n    at 0x70 in add(int *)",
            Outcome::Failed,
            "`add` misuses a barrier",
        ),
        (
            "Leaked 1,024 bytes at 0x7f00\n\nLeaked 8 bytes at 0x7f80\n\nERROR SUMMARY: 2 errors",
            Outcome::Inconclusive,
            "1,032 bytes",
        ),
        (
            "Unused memory in allocation 0x7f00 of size 64\n\nERROR SUMMARY: 1 error",
            Outcome::Inconclusive,
            "allocated and never",
        ),
        ("Leaked 8 bytes at 0x7f80\n\nSomething new\n    Saved host backtrace", Outcome::Failed, "Something new"),
        (
            "Program hit error 1 on CUDA API call to cuFuncSetAttribute.\nERROR SUMMARY: 1 error",
            Outcome::Inconclusive,
            "expect the error",
        ),
        (
            "Program hit error 1 on CUDA API call to cuFuncSetAttribute.\nProgram hit error 1 on CUDA API call to cudaMemcpy.\nERROR SUMMARY: 2 errors",
            Outcome::Failed,
            "cudaMemcpy",
        ),
        ("Illegal instruction\n    at 0x70 in add(int *)", Outcome::Failed, "an error in `add`"),
        ("Something new\n\nERROR SUMMARY: 1 error", Outcome::Failed, "Something new"),
        ("Error: Target application terminated before first instrumented API call", Outcome::Failed, "could not check"),
        (
            "Program hit cudaErrorMemoryAllocation (error 2) due to \"out of memory\" on CUDA API call to cudaMalloc.",
            Outcome::Failed,
            "ran out of memory",
        ),
        (
            "Program hit CUDA_ERROR_INVALID_VALUE (error 1) due to \"invalid argument\" on CUDA API call to cuPointerGetAttribute.",
            Outcome::Inconclusive,
            "expect the error",
        ),
    ] {
        let report = checked(lines);
        assert_eq!((report.outcome, report.findings.len()), (outcome, 1), "{lines}");
        assert_says(&report.findings[0], &[phrase]);
    }
}

#[test]
fn a_clean_run_says_nothing_of_speed() {
    let report = checked("ERROR SUMMARY: 0 errors");
    assert_eq!((report.outcome, rules(&report)), (Outcome::Inconclusive, vec![]));
    assert!(report.verdict.contains("cannot show how fast"), "{}", report.verdict);
}
