//! The reports of compute-sanitizer and cuda-memcheck.

use offlens_model::{Outcome, Report};

use crate::support::{assert_says, fixture, report, rules, verdict_with_notes};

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
        &["`shift` reads memory out of bounds", "bad.cu:2", "4,000 bytes", "index 1,000 in an array of 1,000"],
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
            "`add` uses a barrier wrongly",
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
    assert!(verdict_with_notes(&report).contains("cannot show how fast"), "{}", report.verdict);
}

#[test]
fn whatever_stops_a_kernel_is_the_one_finding() {
    let echo = "Program hit cudaErrorLaunchFailure (error 719) due to \"unspecified launch failure\" on CUDA API call to \
                cudaDeviceSynchronize.\n\nERROR SUMMARY: 2 errors";
    for (heading, title) in [
        ("Trace/breakpoint trap", "`walk` stops at a failed check at `w.cu:5`"),
        ("Stack overflow", "`walk` overflows its stack at `w.cu:5`"),
        (
            "Malloc/Free Error encountered : Device-side double free",
            "`walk` frees memory that is not allocated at `w.cu:5`",
        ),
        ("Illegal instruction", "The sanitizer found an error in `walk` at `w.cu:5`"),
    ] {
        let report = checked(&format!("{heading}\n    at walk(double *)+0x20 in w.cu:5\n\n{echo}"));
        assert_eq!(report.findings.iter().map(|finding| &finding.title).collect::<Vec<_>>(), [title]);
    }
}

#[test]
fn a_failed_assertion_is_placed_by_the_programs_own_message() {
    let assertion = "w.cu:9: void check(double *): block: [0,0,0], thread: [1,0,0] Assertion `u[0] > 1` failed.\n";
    let echo = "CUDA error: device-side assert triggered\n";
    for log in [
        format!("{assertion}{echo}"),
        format!("{assertion}========= Warp assert\n=========     at __assertfail+0x19a0\n{echo}"),
    ] {
        let report = report(log);
        assert_eq!(report.findings.len(), 1);
        assert_says(&report.findings[0], &["A kernel stopped itself at `w.cu:9`", "u[0] > 1"]);
    }
}

#[test]
fn the_line_is_the_users_and_not_that_of_a_cuda_header() {
    let report = checked(
        "Invalid __global__ atomic of size 4 bytes\n    at atomicAdd(int *, int)+0x60 in device_atomic_functions.hpp:107\n    \
         Access to 0x7f42cc800400 is out of bounds\n        Device Frame: count(int *)+0x30 in w.cu:12",
    );
    assert_says(&report.findings[0], &["`count` atomically updates memory out of bounds at `w.cu:12`"]);
}

#[test]
fn an_address_far_from_the_device_is_the_hosts() {
    let report = checked(
        "Invalid __global__ read of size 8 bytes\n    at gather(double *)+0xf0\n    Access to 0x55e409b7a730 is out of bounds\n    \
         and is 45,568,844,388,560 bytes before the nearest allocation at 0x7f55dc800000 of size 512 bytes",
    );
    assert_says(&report.findings[0], &["the CPU's memory", "Copy the array to the GPU"]);
}

#[test]
fn libgomps_further_messages_have_their_causes() {
    for (message, phrase) in [
        ("device 7 out of range", "no GPU that it can use"),
        ("cuStreamSynchronize error: unspecified launch failure (perhaps abort was called)", "stopped itself"),
        (
            "invalid size\n\nlibgomp: Copying of dev object [0x10..0x90) to host object [0x110..0x190) failed",
            "only partly",
        ),
    ] {
        let report = report(format!("libgomp: {message}\n"));
        assert_eq!(report.findings.len(), 1);
        assert_says(&report.findings[0], &[phrase]);
    }
}

#[test]
fn a_cut_paste_is_read_as_far_as_it_goes() {
    let wrapped = checked("Invalid __global__ read of size 4\n    at 0x00000ae8 in d:\\work\\mod");
    assert_says(&wrapped.findings[0], &["A kernel reads"]);
    assert_eq!(report("========= Error: process didn't terminate successfully\n").outcome, Outcome::Failed);
}

#[test]
fn libgomps_guess_at_an_abort_is_an_echo_of_an_invalid_access() {
    let mut log = fixture("logs/sanitizer/memcheck.txt");
    log.extend(b"libgomp: cuStreamSynchronize error: unspecified launch failure (perhaps abort was called)\n");
    assert_eq!(report(log).findings.len(), 1);
}
