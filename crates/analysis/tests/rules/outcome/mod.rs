//! "Nothing is wrong" and "this log cannot tell" are different answers.

mod cut_logs;

use offlens_model::{Options, Outcome, Report, commands};

use crate::{
    logs::{DOWN, DOWNLOAD, LoopRow, MAP_IN, MB, Trace, UP, UPLOAD, download, even, maqao, nvprof, timed_copies},
    support::{fixture, on_device, report, report_with, verdict_with_notes, warnings},
};

#[track_caller]
pub fn assert_verdict(report: &Report, outcome: Outcome, phrases: &[&str]) {
    let verdict = verdict_with_notes(report);
    assert_eq!(report.outcome, outcome, "{verdict}");
    assert_eq!(report.next_step.is_some(), outcome == Outcome::Inconclusive, "{verdict}");
    for phrase in phrases {
        assert!(verdict.contains(phrase), "no {phrase:?} in: {verdict}");
    }
}

#[track_caller]
fn next_command(report: &Report) -> &str {
    &report.next_step.as_ref().expect("a next step").command
}

/// Nsight Compute's figures for one launch of 4,096 blocks. The shares are in percent.
pub fn counted_kernel(name: &str, milliseconds: f64, memory: f64, compute: f64) -> String {
    format!(
        "  {name}(float *) (4096, 1, 1)x(256, 1, 1), Context 1, Stream 7, Device 0, CC 8.0
    Section: GPU Speed Of Light Throughput
    ----------------------- ----------- ------------
    Metric Name             Metric Unit Metric Value
    ----------------------- ----------- ------------
    Memory Throughput                 %        {memory:.2}
    DRAM Throughput                   %        {memory:.2}
    Duration                         ms        {milliseconds:.2}
    Compute (SM) Throughput           %        {compute:.2}
    ----------------------- ----------- ------------\n\n"
    )
}

fn resident_loop() -> String {
    Trace::resident(50, 400 * MB, |trace| trace.kernel(20))
}

#[test]
fn one_slow_kernel_is_held_against_its_bytes_and_gets_the_command_for_its_grid() {
    let log = String::from_utf8(fixture("verdicts/nsys-one-slow-kernel.txt")).unwrap();
    let slow = report(&log);
    assert_verdict(
        &slow,
        Outcome::Inconclusive,
        &["`shift`", "800 MB", "64.5 MB/s. That is far below the bandwidth of any GPU", "few threads"],
    );
    assert_eq!(next_command(&slow), commands::NSYS_GPU_TRACE);
    assert_verdict(&report_with(&log, &on_device("h100-sxm")), Outcome::Inconclusive, &["far below this GPU's"]);
}

#[test]
fn a_dominant_kernel_of_plausible_length_gets_the_command_for_its_counters() {
    let log = String::from_utf8(fixture("verdicts/nsys-one-slow-kernel.txt")).unwrap();
    let brisk = report(log.replace("12,400,000,000", "4,000,000").replace("40,000,000", "1,000,000"));
    assert_verdict(&brisk, Outcome::Inconclusive, &["200 GB/s. That is a normal rate"]);
    assert!(next_command(&brisk).starts_with("ncu") && next_command(&brisk).contains("shift"));
}

#[test]
fn without_sizes_a_slow_kernel_is_held_against_the_copies_or_the_clock() {
    let add = even("add(int, float*, float*)", 1, 25.0);
    let with_copies = report(nvprof(7, &[add, even(UPLOAD, 2, 0.04), even(DOWNLOAD, 1, 0.02)], &[]));
    assert_verdict(&with_copies, Outcome::Inconclusive, &["250 times as long as all copies", "few threads"]);
    let alone = report(nvprof(7, &[add], &[]));
    assert_verdict(&alone, Outcome::Inconclusive, &["can read 5.00 TB", "few threads"]);
    assert_eq!(next_command(&alone), commands::NSYS_GPU_TRACE);
}

#[test]
fn a_table_of_kernels_alone_asks_for_the_copies_first() {
    let table = "\"Name\",\"Calls\",\"TotalDurationNs\",\"AverageNs\",\"Percentage\"\n\"add(float*)\",1,3000000,3000000,100.0\n";
    assert_eq!(next_command(&report(table)), commands::ROCPROF_TRACE);
}

#[test]
fn a_whole_trace_whose_data_stays_on_the_gpu_is_healthy_and_says_what_it_cannot_show() {
    assert_verdict(&report(resident_loop()), Outcome::Healthy, &["data stays on the GPU", "how fast the kernels are"]);
}

#[test]
fn a_trace_that_is_filtered_to_its_launches_is_inconclusive() {
    let log = resident_loop();
    let launches: Vec<&str> = log.lines().filter(|line| line.contains("Execute")).collect();
    assert_verdict(&report(launches.join("\n")), Outcome::Inconclusive, &["50 launches"]);
}

#[test]
fn a_trace_that_explains_little_of_the_wall_time_is_inconclusive() {
    let lasting =
        |seconds| report_with(resident_loop(), &Options { wall_seconds: Some(seconds), ..Options::default() });
    assert_verdict(&lasting(25.0), Outcome::Inconclusive, &["explains only", "kernels or CPU work"]);
    assert_verdict(&lasting(0.1), Outcome::Healthy, &[]);
}

#[test]
fn a_trace_cannot_clear_a_kernel_on_one_thread_or_one_without_a_grid() {
    let serial = Trace::resident(50, 400 * MB, |trace| trace.kernel(20).launches(30, 1, 1));
    assert_verdict(&report(serial), Outcome::Inconclusive, &["only 1 thread"]);
    let without_grids = resident_loop().replace(" blocks:8000 threads:128", "");
    assert_verdict(&report(without_grids), Outcome::Inconclusive, &["how many threads"]);
}

#[test]
fn a_fault_in_a_run_too_short_to_warn_of_is_no_all_clear() {
    let log = Trace::resident(10, 1000, |trace| trace.moves(19, UP, "u", 1000).kernel(20).moves(21, DOWN, "u", 1000));
    let report = report(log);
    assert_eq!(warnings(&report), [""; 0]);
    assert_verdict(&report, Outcome::Inconclusive, &["too short"]);
}

#[test]
fn a_cut_log_with_a_fault_is_fixable_and_says_that_it_is_cut() {
    let mut trace = Trace::new();
    trace.moves(5, MAP_IN, "u", 400 * MB);
    trace.repeat(10, |trace| trace.moves(19, UP, "u", 400 * MB).kernel(20).moves(21, DOWN, "u", 400 * MB));
    let log = trace.0 + "ACC: Start transfer 1 items from solver.f90:19\n";
    assert_verdict(&report(log), Outcome::Fixable, &["incomplete"]);
}

#[test]
fn a_table_that_lacks_rows_is_inconclusive() {
    let rows = [even("one(float*)", 10, 0.4), even("two(float*)", 10, 0.3), even("three(float*)", 10, 0.3)];
    let whole = nvprof(7, &rows, &[]);
    let cut: Vec<&str> = whole.lines().filter(|line| !line.contains("three")).collect();
    assert_verdict(&report(cut.join("\n")), Outcome::Inconclusive, &["incomplete"]);
}

#[test]
fn sums_in_which_no_kernel_stands_out_ask_for_the_trace() {
    let names = ["a(float*)", "b(float*)", "c(float*)", "d(float*)"];
    let flat = report(nvprof(7, &names.map(|name| even(name, 100, 1e-3)), &[]));
    assert_verdict(&flat, Outcome::Inconclusive, &["No single kernel dominates"]);
    assert_eq!(next_command(&flat), commands::NSYS_GPU_TRACE);
}

/// An nvprof trace of 100 steps that start `period` seconds apart. Each has four kernels of 5 ms, which follow one
/// another unless they run `side_by_side`. The result comes down at the end.
fn timeline(period: f64, side_by_side: bool) -> String {
    let mut log: String = timed_copies(&[], 0.0, 0.0).split_inclusive('\n').take(4).collect();
    let device = "\"Tesla V100-PCIE-32GB (0)\",\"1\"";
    let copy = |start: f64, from: &str, to: &str, name: &str| {
        format!("{start:.6},0.011000,,,,,,,128.0,\"{from}\",\"{to}\",{device},\"7\",\"{name}\"\n")
    };
    log += &copy(0.989, "Pinned", "Device", UPLOAD);
    for step in 0..100 {
        for part in 0..4 {
            let (delay, stream) = if side_by_side { (0.0, 7 + part) } else { (0.005 * f64::from(part), 7) };
            let start = 1.0 + f64::from(step) * period + delay;
            log += &format!("{start:.6},0.005000,8000,1,1,128,1,1,,,,{device},\"{stream}\",\"part{part}(double*)\"\n");
        }
    }
    log + &copy(1.0 + 100.0 * period, "Device", "Pinned", DOWNLOAD)
}

#[test]
fn a_timeline_is_healthy_only_while_the_gpu_is_busy() {
    assert_verdict(&report(timeline(0.0204, false)), Outcome::Healthy, &["busy for 98%"]);
    assert_verdict(
        &report(timeline(0.08, false)),
        Outcome::Inconclusive,
        &["The GPU is idle during 75% of its timeline. ", "waits 6.00 s for the CPU"],
    );
}

#[test]
fn kernels_that_run_side_by_side_do_not_hide_an_idle_gpu() {
    assert_verdict(&report(timeline(0.0204, true)), Outcome::Inconclusive, &["for the CPU (75% of the time)"]);
}

#[test]
fn a_busy_timeline_that_would_not_show_a_copy_is_inconclusive() {
    let mut log = String::from("Kernel_Name,Queue_Id,Grid_Size_X,Workgroup_Size_X,Start_Timestamp,End_Timestamp\n");
    for launch in 0..400_u64 {
        let start = 1_000_000_000 + launch * 5_100_000;
        log += &format!("part{},1,1048576,256,{start},{}\n", launch % 4, start + 5_000_000);
    }
    assert_verdict(&report(&log), Outcome::Inconclusive, &["lists no copies"]);
    let with_wall_time = report_with(&log, &Options { wall_seconds: Some(2.2), ..Options::default() });
    assert_verdict(&with_wall_time, Outcome::Healthy, &["busy for 91%"]);
}

#[test]
fn kernels_hidden_in_graphs_lead_and_get_the_command_that_lists_them() {
    let graphs = report(fixture("verdicts/nsys-graph-launches.txt"));
    assert_verdict(&graphs, Outcome::Inconclusive, &["The program makes 200 graph launches, and the CPU waits 2.00 s"]);
    assert_eq!(next_command(&graphs), commands::NSYS_GRAPH_NODES);
}

#[test]
fn a_trace_that_does_not_name_its_gpu_gets_the_commands_of_both_makers() {
    let log = Trace::resident(1, 400 * MB, |trace| trace.kernel(20));
    let names_amd = |log: &str| report(log).next_step.unwrap().gives.contains(commands::ROCPROF_TRACE);
    assert!(names_amd(&log.replace("ACC: Initialize CUDA\n", "")));
    assert!(!names_amd(&log));
}

#[test]
fn a_gain_that_is_spread_over_many_small_loops_is_no_all_clear() {
    let small = LoopRow { coverage: 0.5, vectorised: 0.0, width: 100.0, speedup: 4.0, imbalance: 1.0 };
    assert_verdict(&report(maqao(50.0, 1, &[small; 190])), Outcome::Inconclusive, &["spread over many loops"]);
}

#[test]
fn copies_that_dominate_are_inconclusive_even_at_a_good_rate() {
    let log = timed_copies(&[download("Pinned", 12.5)], 0.99, 0.002);
    assert_verdict(&report(log), Outcome::Inconclusive, &["at a normal rate", "the last download"]);
}

fn coalesced_triad() -> String {
    let sectors = "    memory_l2_theoretical_sectors_global  sectors  4096\n    \
                   memory_l2_theoretical_sectors_global_ideal  sectors  4096\n";
    counted_kernel("triad", 5.0, 90.0, 8.0).replacen("    Duration", &format!("{sectors}    Duration"), 1)
}

#[test]
fn busy_memory_is_no_all_clear_until_counters_show_that_its_bytes_are_used() {
    let basic = report(counted_kernel("triad", 5.0, 90.0, 8.0));
    assert_verdict(&basic, Outcome::Inconclusive, &["whether its threads use all those bytes"]);
    assert!(next_command(&basic).starts_with("ncu --set detailed"));
}

#[test]
fn counters_clear_only_kernels_that_are_at_a_roof() {
    assert_verdict(&report(coalesced_triad()), Outcome::Healthy, &["time between kernels"]);
    let below = report(coalesced_triad() + &counted_kernel("gather", 5.0, 50.0, 8.0));
    assert_verdict(&below, Outcome::Inconclusive, &["`gather` is at 50% of the peak bandwidth"]);
    assert!(next_command(&below).starts_with("ncu --set detailed") && next_command(&below).contains("gather"));
}

/// Measured on an H100: the fixes make these kernels 4.8x and 3.6x faster.
#[test]
fn a_kernel_that_is_at_a_roof_through_waste_is_no_all_clear() {
    for ending in ["txt", "csv"] {
        let strided = report(fixture(&format!("verdicts/ncu-array-of-structs.{ending}")));
        assert_verdict(&strided, Outcome::Fixable, &["`drift`"]);
        let divergent = report(fixture(&format!("verdicts/ncu-divergent.{ending}")));
        assert_verdict(&divergent, Outcome::Fixable, &["`react`"]);
    }
    let busy = report(counted_kernel("react", 5.0, 4.0, 99.0));
    assert_verdict(&busy, Outcome::Inconclusive, &["whether all those instructions are useful"]);
    assert!(next_command(&busy).starts_with("ncu --set detailed"));
}

#[test]
fn a_log_without_a_fault_does_not_clear_the_larger_time_beside_it() {
    let at_roof = coalesced_triad().repeat(5);
    let long_run = report_with(&at_roof, &Options { wall_seconds: Some(100.0), ..Options::default() });
    assert_verdict(&long_run, Outcome::Inconclusive, &["explains only"]);

    let header = "\"Name\",\"Calls\",\"TotalDurationNs\",\"AverageNs\",\"Percentage\"\n";
    let copies = format!("{at_roof}{header}\"CopyHostToDevice\",2,2000000000,1000000000,100.0\n");
    assert_verdict(&report(copies), Outcome::Inconclusive, &["Another log shows 2.00 s"]);

    let waits = format!("{}{header}\"hipStreamSynchronize\",50,25000000000,500000000,100.0\n", resident_loop());
    assert_verdict(&report(waits), Outcome::Inconclusive, &["`hipStreamSynchronize` takes 25.0 s"]);
}

#[test]
fn counters_complete_an_inconclusive_profile() {
    let profile = nvprof(7, &[even("triad(float *)", 100, 5e-3), even(UPLOAD, 2, 0.01)], &[]);
    assert_verdict(&report(&profile), Outcome::Inconclusive, &[]);
    assert_verdict(&report(profile + "\n" + &coalesced_triad()), Outcome::Healthy, &[]);
}

#[test]
fn compiler_feedback_alone_and_host_calls_alone_are_inconclusive() {
    let feedback = "saxpy:\n      5, Generating NVIDIA GPU code\n          6, #pragma acc loop gang, vector(128) /* blockIdx.x threadIdx.x */\n";
    let compiled = report(feedback);
    assert_verdict(&compiled, Outcome::Inconclusive, &["one GPU kernel", "how long a kernel runs"]);
    assert_eq!(next_command(&compiled), commands::NVHPC_TRACE);
    let calls = report(nvprof(7, &[], &[even("cudaMemcpy", 9, 0.2)]));
    assert_verdict(&calls, Outcome::Inconclusive, &["`cudaMemcpy`"]);
    assert_eq!(next_command(&calls), commands::NSYS_GPU_TRACE);
}

#[test]
fn tuned_loops_are_healthy_only_if_they_cover_the_run() {
    let covering = |coverage| {
        report(maqao(50.0, 1, &[LoopRow { coverage, vectorised: 100.0, width: 100.0, speedup: 1.0, imbalance: 1.0 }]))
    };
    assert_verdict(&covering(95.0), Outcome::Healthy, &[]);
    assert_verdict(&covering(12.0), Outcome::Inconclusive, &["the other 88%"]);
}

#[test]
fn an_error_makes_a_failed_outcome() {
    assert_verdict(&report(fixture("examples/overlap-cray-error.txt")), Outcome::Failed, &["failed"]);
}
