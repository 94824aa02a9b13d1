//! Errors that only their code or one phrase tells apart.

use offlens_model::{Outcome, Report, Severity};

use crate::support::{assert_says, finding, fixture, report, rules, text, warnings};

const FATAL: &str = "Accelerator Fatal Error:";
const PLACE: &str = "\n File: flow.f90\n Function: step:8\n Line: 31\n";

#[test]
fn each_error_gets_its_own_cause_and_cure() {
    for (log, line, phrase) in [
        (
            format!("{FATAL} call to cuStreamSynchronize returned error 719: Launch failed{PLACE}"),
            Some(31),
            "out of bounds",
        ),
        (format!("{FATAL} call to cuMemcpyDtoHAsync returned error 700{PLACE}"), Some(31), "out of bounds"),
        (
            format!("{FATAL} call to cuLaunchKernel returned error 701: Launch out of resources{PLACE}"),
            Some(31),
            "fewer threads",
        ),
        (
            format!(
                "{FATAL} This file was compiled: -gpu=cc70\nRebuild this file with -gpu=cc90 to use NVIDIA Tesla GPU \
                 0{PLACE}"
            ),
            Some(31),
            "-gpu=cc90",
        ),
        (
            "\"PluginInterface\" error: Error in cuStreamSynchronize: misaligned address".into(),
            None,
            "multiple of the value's size",
        ),
        ("omptarget error: Failed to load image 0x1000".into(), None, "--offload-arch"),
        (
            ":0:rocdevice.cpp :2001: 17 us: Device::callbackQueue aborting with status: 0x29".into(),
            None,
            "out of bounds",
        ),
        (
            "Kernel 'omp target in step @ 31 (k)'\nOFFLOAD ERROR: memory access fault by GPU 1".into(),
            Some(31),
            "out of bounds",
        ),
    ] {
        let report = report(&log);
        assert_eq!(warnings(&report), ["runtime-error"], "{log}");
        assert_eq!(report.findings[0].location.as_ref().map(|location| location.line), line, "{log}");
        assert_says(&report.findings[0], &[phrase]);
    }
}

#[test]
fn advice_is_for_the_runtime_and_the_language_that_failed() {
    let cray = report("ACC: find_in_present_table failed for 'rho(:,:)' (0x1000-0x2000)");
    assert_says(&cray.findings[0], &["!$acc enter data copyin(rho)"]);
    assert_eq!(cray.next_logs[0].command, "CRAY_ACC_DEBUG=2 srun --label ./app 2> trace.txt");
    let nvhpc = report(format!("{FATAL} call to cuStreamSynchronize returned error 700{PLACE}"));
    assert_eq!(nvhpc.next_logs[0].command, "NV_ACC_NOTIFY=3 ./app 2> trace.txt");
}

fn fixture_text(path: &str) -> String {
    String::from_utf8(fixture(path)).unwrap()
}

/// The report of a log with one failure, which leads it.
#[track_caller]
fn failed(log: &str) -> Report {
    let report = report(log);
    assert_eq!(report.outcome, Outcome::Failed, "{log}");
    assert_eq!(rules(&report).iter().filter(|&&rule| rule == "runtime-error").count(), 1, "{log}");
    assert_eq!(report.findings[0].rule.as_str(), "runtime-error", "{log}");
    assert_says(&report.findings[0], &["the compiler"]);
    report
}

#[test]
fn an_illegal_address_is_one_finding_under_every_runtime() {
    let nvhpc = failed(&format!("{FATAL} call to cuStreamSynchronize returned error 700"));
    for log in [
        &fixture_text("logs/failure/libgomp-error.txt"),
        "GPUassert: an illegal memory access was encountered flow.cu 88",
        "terminate called after throwing an instance of 'std::runtime_error'\n  what():  cudaDeviceSynchronize() \
         error( cudaErrorIllegalAddress): an illegal memory access was encountered\nAborted (core dumped)",
        "CUDA error: an illegal memory access was encountered\n\
         Libomptarget fatal error 1: failure of target construct while offloading is mandatory",
    ] {
        assert_eq!(text(&failed(log).findings[0]), text(&nvhpc.findings[0]), "{log}");
    }
}

#[test]
fn arguments_that_do_not_match_point_at_the_build_and_then_at_the_compiler() {
    let report = failed(&fixture_text("logs/omptarget/argument-mismatch.txt"));
    assert_says(&report.findings[0], &["do not match", "build everything again", "Suspect the compiler if"]);
}

#[test]
fn gcc_and_the_drivers_are_understood() {
    for (log, phrase) in [
        (
            "libgomp: Trying to map into device [0x1000..0x3000) object when [0x1000..0x2000) is already mapped",
            "ends 4,096 bytes after the block's end",
        ),
        ("libgomp: present clause: !acc_is_present (0x1000, 800 (0x320))", "is not on the GPU"),
        ("libgomp: OMP_TARGET_OFFLOAD is set to MANDATORY, but device not found", "found no GPU"),
        ("libgomp: nvptx_alloc error: out of memory", "ran out of memory"),
        ("libgomp: Cannot map target functions or variables (expected 3, have 2)", "do not match"),
        ("libgomp: cuLaunchKernel error: invalid argument", "invalid argument"),
        ("HIP error at flow.hip:12: invalid configuration argument", "invalid grid"),
        ("CUDA error 35: CUDA driver version is insufficient for CUDA runtime version", "driver is too old"),
    ] {
        let report = failed(log);
        assert_says(&report.findings[0], &[phrase]);
        assert_eq!(report.next_logs, [], "no trace of these runtimes is read");
    }
}

const TIME_LIMIT: &str =
    "slurmstepd: error: *** JOB 81 ON nid07 CANCELLED AT 2025-03-01T10:15:02 DUE TO TIME LIMIT ***\n";

#[test]
fn a_process_that_died_leads_the_report_and_changes_no_total() {
    let trace = fixture_text("logs/cray/level2.txt");
    let whole = report(&trace);
    for (end, phrase) in [
        ("Segmentation fault (core dumped)", "invalid address on the CPU"),
        ("/var/spool/job.sh: line 12:  4711 Bus error               ./app", "invalid address on the CPU"),
        ("Program received signal SIGSEGV: Segmentation fault - invalid memory reference.", "`ulimit -s unlimited`"),
        ("[nid07:4711] Signal: Floating point exception (8)", "arithmetic error"),
        ("mpirun noticed that process rank 3 with PID 0 on node n7 exited on signal 9 (Killed).", "on rank 3"),
        ("nid07: rank 2 died from signal 4 and dumped core", "instruction that this CPU does not have"),
        ("srun: error: nid07: tasks 1-2: Segmentation fault (core dumped)", "on ranks 1 and 2"),
        ("srun: error: nid07: task 0: Exited with exit code 2", "ended with an error"),
        (TIME_LIMIT, "time limit"),
        ("[2025-03-01T10:15:02.003] error: *** STEP 81.0 ON n7 CANCELLED AT 10:15 DUE TO TIME LIMIT ***", "time limit"),
        ("=>> PBS: job killed: walltime 3620 exceeded limit 3600", "time limit"),
        ("slurmstepd-n7: error: Detected 1 oom_kill event in StepId=81.0.", "CPU memory"),
        ("Fortran runtime error: Index '0' of dimension 1 of array 'u' below lower bound of 1", "below lower bound"),
        ("ERROR STOP 1\n\nError termination. Backtrace:", "ended with an error"),
        ("Fortran ERROR STOP: code 1", "one of its checks failed"),
        ("Traceback (most recent call last):", "one of its checks failed"),
        ("./app: error while loading shared libraries: libomptarget.so: cannot open shared object file", "`ldd ./app`"),
    ] {
        assert_says(&failed(end).findings[0], &[phrase]);
        let after_trace = failed(&format!("{trace}{end}\n"));
        assert_says(&after_trace.findings[0], &[phrase]);
        assert_eq!(after_trace.totals, whole.totals, "{end}");
    }
}

#[test]
fn the_cause_is_reported_and_not_what_follows_from_it() {
    let aborted = "Aborted (core dumped)\nsrun: error: nid07: task 3: Exited with exit code 134\n";
    let step_cancelled = "slurmstepd: error: *** STEP 81.0 ON nid07 CANCELLED AT 2025-03-01T10:15:02 ***\n";
    let killed = "srun: error: nid07: tasks 0-2: Killed\n";
    let not_present = "ACC: find_in_present_table failed for 'rho(:,:)' (0x1000-0x2000)\n";
    for (log, phrases) in [
        ([not_present, aborted, step_cancelled, killed].concat(), ["`rho` is not on the GPU", "on rank 3."]),
        (["Segmentation fault\n", aborted, TIME_LIMIT].concat(), ["invalid address", "on rank 3."]),
        ([killed, step_cancelled, TIME_LIMIT].concat(), ["time limit", "probably not a bug"]),
        ([killed, "srun: error: nid07: task 3: Out Of Memory\n"].concat(), ["ran out of CPU memory", "on rank 3."]),
    ] {
        assert_says(&failed(&log).findings[0], &phrases);
    }
}

#[test]
fn words_of_failure_in_a_programs_output_or_source_are_no_failure() {
    let trace = fixture_text("logs/cray/level2.txt");
    for line in [
        "Killed 12 particles at the boundary",
        "Aborted steps: 0",
        "Segmentation fault handler installed",
        "max error: 1.2e-9 on GPU",
        "solver.cpp:12: error: 0.003",
        "srun: error: ioctl(TIOCGWINSZ): Inappropriate ioctl for device",
        "srun: job 81 has been allocated resources",
        "job.sh: line 20:  4711 Terminated              nvidia-smi -l 1",
        "libgomp: Invalid value for environment variable OMP_NUM_THREADS",
        "Warning: CUDA error: out of memory, using a smaller pool",
        "  fprintf(stderr, \"CUDA error: out of memory\\n\");",
        "  printf(\"rank %d died from signal 11\\n\", rank);",
        "solver.c:12:3: warning: unused variable 'error' [-Wunused-variable]",
        "solver.f90:12:3:\n\n   12 | x = 1\n      |   1\nWarning: Unused variable at (1)\nError: 1.0e-9",
    ] {
        let report = report(format!("{trace}{line}\n"));
        assert!(report.findings.iter().all(|finding| finding.severity < Severity::Error), "{line}");
        assert!(!rules(&report).contains(&"no-gpu-work"), "{line}");
    }
}

#[test]
fn a_launch_that_failed_under_the_profiler_has_no_valid_metric() {
    let report = failed(&fixture_text("logs/ncu/launch-failed.txt"));
    assert_eq!(rules(&report), ["runtime-error"]);
    assert!(report.verdict.starts_with("The profile failed: the launch of `march` failed under the profiler. "));
    assert_says(&report.findings[0], &["No measurement of that launch is valid", "`compute-sanitizer ./app`"]);
    assert_eq!(report.totals.kernel_seconds, None);
}

const FORBIDDEN: &str = "==ERROR== ERR_NVGPUCTRPERM - The user does not have permission to access the counters.\n";

#[test]
fn a_profiler_that_measured_nothing_says_why() {
    let no_kernels = "==WARNING== No kernels were profiled.\n";
    for (log, phrase) in [
        (FORBIDDEN, "NVreg_RestrictProfilingToAdminUsers"),
        ("==ERROR== Profiling failed because a driver resource was unavailable.\n", "DCGM"),
        (
            "==ERROR== An error was reported by the driver:\n==ERROR== Cuda driver is not compatible with it.\n",
            "its driver",
        ),
        ("==ERROR== The application returned an error code (11).\n", "invalid address on the CPU"),
        ("==ERROR== Unknown Error on device 0.\n", "Unknown Error"),
        ("", "--target-processes all"),
    ] {
        assert_says(&failed(&format!("{log}{no_kernels}")).findings[0], &[phrase]);
    }
    for (log, phrase) in [
        ("==81== Warning: ERR_NVGPUCTRPERM - The user does not have permission to profile.", "not allowed"),
        (
            "======== Warning: nvprof is not supported on devices with compute capability 8.0 and higher.",
            "nsys profile",
        ),
        (
            "==81== NVPROF is profiling process 81, command: ./app\n======== Error: Application received signal 11",
            "CPU",
        ),
    ] {
        assert_says(&failed(log).findings[0], &[phrase]);
    }
}

#[test]
fn a_complaint_beside_valid_measurements_is_a_note() {
    for (complaint, profile) in [
        ("==ERROR== The application returned an error code (1).\n", "logs/ncu/details.txt"),
        (FORBIDDEN, "logs/nsys/stats.txt"),
    ] {
        let profile = fixture_text(profile);
        let (clean, report) = (report(&profile), report(format!("{complaint}{profile}")));
        assert_eq!(finding(&report, "runtime-error").severity, Severity::Note);
        assert_eq!((report.outcome, report.totals), (clean.outcome, clean.totals));
    }
}
