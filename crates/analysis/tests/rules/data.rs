//! The rules about copies and allocations.

use offlens_model::Severity;

use crate::{
    logs::{
        DOWN, DOWNLOAD, MAP_IN, MAP_OUT, MB, SummaryRow, Trace, UP, UPLOAD, download, even, nvprof, timed_copies,
        upload,
    },
    support::{assert_saves, assert_says, finding, report, rules, text, warnings},
};

#[test]
fn data_that_stays_on_the_device_draws_no_finding() {
    assert_eq!(rules(&report(Trace::resident(50, 400 * MB, |step| step.kernel(20)))), [""; 0]);
}

#[test]
fn a_missing_data_region_is_one_finding_with_parts_and_one_saving() {
    let mut trace = Trace::new();
    trace.repeat(10, |step| {
        step.moves(20, MAP_IN, "u", 100 * MB).moves(20, MAP_IN, "mesh", 50 * MB).kernel(20);
        step.moves(25, MAP_OUT, "u", 100 * MB).moves(25, "free", "mesh", 50 * MB)
    });
    let report = report(&trace.0);
    let [lead, parts @ ..] = &report.findings[..] else { panic!("no finding") };
    assert_eq!(rules(&report), ["round-trip", "repeated-transfer", "repeated-allocation"]);
    assert!(parts.iter().all(|part| part.part_of.as_ref() == Some(&lead.id) && part.saving.is_none()));
    assert_eq!(report.saving, Some(lead.saving.as_ref().unwrap().seconds));
    assert_says(lead, &["!$omp target data map(tofrom: u) map(to: mesh)", "!$acc data copy(u) copyin(mesh)"]);
}

#[test]
fn the_directive_leaves_out_arrays_that_are_mapped_once() {
    let step = |step: &mut Trace| {
        step.moves(20, MAP_IN, "table", 80 * MB).kernel(20).moves(25, "free", "table", 80 * MB);
    };
    let report = report(Trace::resident(10, 80 * MB, |trace| {
        step(trace);
        trace
    }));
    assert_says(finding(&report, "repeated-transfer"), &["to the GPU 10 times", "target data map(to: table)\n"]);
}

#[test]
fn a_repeated_copy_is_priced_at_the_time_that_the_profile_gives_it() {
    let trace = Trace::resident(3, 500 * MB, |step| step.moves(19, UP, "u", 500 * MB).kernel(20));
    let times = [even(UPLOAD, 4, 0.05), even(DOWNLOAD, 1, 0.04), even("solver_$ck_L20_1", 3, 0.002)];
    let report = report(trace + &nvprof(1, &times, &[]));
    assert_saves(finding(&report, "repeated-transfer"), 3.0 * 0.05);
    assert_says(
        finding(&report, "transfer-bound"),
        &["98% of the time in which the GPU is busy", "after about 120 launches"],
    );
}

#[test]
fn updates_both_ways_in_every_step_may_be_a_halo_exchange() {
    let log =
        Trace::resident(20, 80 * MB, |step| step.kernel(20).moves(30, DOWN, "u", 80 * MB).moves(34, UP, "u", 80 * MB));
    let of_one_rank: String = log.to_string().lines().map(|line| format!("3: {line}\n")).collect();
    let [alone, in_job] = [report(log), report(of_one_rank)];
    assert_eq!(warnings(&alone), ["round-trip"]);
    assert_says(&alone.findings[0], &["halo exchange", "cannot simply remove the copies", "GPU-aware MPI"]);
    // Only the log of a job gives a reason to write code for MPI.
    assert_eq!(alone.findings[0].snippet, None);
    assert_says(&in_job.findings[0], &["use_device_addr(u)"]);
}

#[test]
fn a_download_in_every_step_is_reported_and_occasional_output_is_not() {
    let every = |steps| {
        report(Trace::resident(200 / steps, 80 * MB, |trace| {
            trace.repeat(steps, |step| step.kernel(20)).moves(30, DOWN, "u", 80 * MB)
        }))
    };
    assert_says(finding(&every(1), "repeated-transfer"), &["the CPU must need only the last download of `u`"]);
    assert_eq!(rules(&every(20)), [""; 0]);
}

#[test]
fn a_scalar_that_travels_in_every_step_is_no_fault() {
    let log = Trace::resident(500, 80 * MB, |step| {
        step.moves(20, MAP_IN, "norm", 8).kernel(20).moves(25, MAP_OUT, "norm", 8)
    });
    assert_eq!(warnings(&report(log)), [""; 0]);
}

#[test]
fn order_is_not_trusted_where_ranks_are_mixed() {
    let mut trace = Trace::new();
    trace.repeat(10, |step| step.moves(20, MAP_IN, "u", 100 * MB).kernel(20).moves(25, MAP_OUT, "u", 100 * MB));
    let mixed: String = trace.0.lines().flat_map(|line| [line, "\n", line, "\n"]).collect();
    let of_one_rank = report(mixed.lines().map(|line| format!("3: {line}\n")).collect::<String>());
    let report = report(mixed);
    assert_eq!((report.totals.bytes_to_device, rules(&report)), (Some(2000 * MB), vec![]));
    let caveat = &report.caveats[0].text;
    assert!(caveat.contains("leaves out the findings") && caveat.contains("srun --label"), "{caveat}");

    let caveat = &of_one_rank.caveats[0].text;
    assert!(caveat.contains("several threads or GPUs of one rank") && !caveat.contains("srun"), "{caveat}");
    assert!(of_one_rank.next_step.unwrap().command.starts_with("OMP_NUM_THREADS=1 "));
}

#[test]
fn an_upload_that_no_kernel_follows_is_unused() {
    let mut trace = Trace::new();
    trace.kernel(10).moves(20, MAP_IN, "tracer", 400 * MB).moves(25, "free", "tracer", 400 * MB).kernel(30);
    assert_says(
        finding(&report(&trace.0), "unused-transfer"),
        &["copies `tracer` to the GPU, and frees", "No library"],
    );
}

#[test]
fn a_work_array_made_in_every_step_costs_its_allocations() {
    let report = report(Trace::resident(100, MB, |step| {
        step.moves(20, "allocate", "work", 200 * MB).kernel(20).moves(25, "free", "work", 200 * MB)
    }));
    assert_eq!(warnings(&report), ["repeated-allocation"]);
    assert_says(&report.findings[0], &["allocation of `work` 99 times", "map(alloc: work)"]);
}

#[test]
fn allocations_in_a_profile_are_told_from_start_up() {
    let with = |calls: &[SummaryRow]| report(nvprof(1, &[even("step(double*)", 100, 1e-3)], calls));
    let in_loop = with(&[even("cudaMalloc", 301, 2e-4), even("cudaFree", 301, 1e-4)]);
    assert_says(finding(&in_loop, "repeated-allocation"), &["about 3 times in each step"]);
    assert_saves(finding(&in_loop, "repeated-allocation"), 300.0 * 3e-4);
    let at_start =
        with(&[SummaryRow { name: "cudaMalloc", calls: 3, mean: 0.1001, longest: 0.3 }, even("cudaFree", 3, 1e-4)]);
    assert!(!rules(&at_start).contains(&"repeated-allocation"));
    assert_says(finding(&at_start, "one-off-cost"), &["One call of `cudaMalloc` takes 300 ms"]);
}

#[test]
fn small_copies_can_be_batched_only_where_no_kernel_parts_them() {
    let in_bursts =
        report(Trace::resident(20, MB, |step| step.repeat(64, |row| row.moves(19, UP, "row", 2000)).kernel(20)));
    assert_eq!(warnings(&in_bursts), ["small-transfers"]);
    assert_says(&in_bursts.findings[0], &["1,280 small uploads, of 2.00 kB"]);
    let one_by_one = report(Trace::resident(1280, MB, |step| step.moves(19, UP, "dt", 8).kernel(20)));
    assert_eq!(rules(&one_by_one), [""; 0]);
}

#[test]
fn a_flood_of_copies_within_the_device_calls_for_batching() {
    let report =
        report(nvprof(1, &[even("[CUDA memcpy DtoD]", 900_000, 1.4e-6), even("step(double*)", 40, 1e-4)], &[]));
    assert_says(finding(&report, "small-transfers"), &["900,000 small copies within the GPU"]);
}

#[test]
fn a_profile_prices_copies_in_the_loop_but_not_the_loading_of_data() {
    let each_step =
        report(nvprof(1, &[even(UPLOAD, 200, 4e-3), even(DOWNLOAD, 200, 4e-3), even("step(double*)", 200, 1e-3)], &[]));
    assert_saves(finding(&each_step, "transfer-bound"), 2.0 * 196.0 * 4e-3);
    let loading = report(nvprof(1, &[even(UPLOAD, 200, 4e-3), even("step(double*)", 5000, 1e-4)], &[]));
    assert_eq!((finding(&loading, "transfer-bound").severity, loading.saving), (Severity::Note, None));
}

#[test]
fn copies_hidden_behind_a_kernel_save_nothing() {
    let copies = [upload("Pageable", 4.0); 12];
    assert_eq!(warnings(&report(timed_copies(&copies, 0.5, 0.01))), ["slow-link"]);
    assert_eq!(report(timed_copies(&copies, 0.5, 2.0)).saving, None);
}

#[test]
fn a_slow_link_gets_its_likely_cause() {
    let cause = |memory, up, down| {
        let report = report(timed_copies(&[upload(memory, up), download(memory, down)], 0.5, 0.01));
        report.findings.iter().find(|finding| finding.rule.as_str() == "slow-link").map(text).unwrap_or_default()
    };
    assert!(cause("Pageable", 4.8, 4.6).contains("shows that the arrays are in pageable memory"));
    assert!(cause("Pageable", 4.8, 1.7).contains("never used the destination"));
    assert!(cause("Pinned", 5.0, 5.0).contains("NUMA"));
    assert!(cause("Pageable", 0.4, 0.4).contains("few of its lanes"));
    assert_eq!(cause("Pinned", 12.0, 12.5), "");
}

#[test]
fn page_faults_call_for_a_prefetch() {
    let paging = "==1== Unified Memory profiling result:\nDevice \"Tesla V100-PCIE-32GB (0)\"\n   \
        Count  Avg Size  Min Size  Max Size  Total Size  Total Time  Name\n    \
        8192  64.000KB  4.0000KB  0.9961MB  512.0000MB  90.00000ms  Host To Device\n     \
        700         -         -         -           -  210.0000ms  Gpu page fault groups\n";
    let report = report(nvprof(1, &[even("step(double*)", 1, 0.22)], &[]) + paging);
    let found = finding(&report, "unified-memory-faults");
    assert_says(found, &["8,192 pieces", "Kernels wait 210 ms", "cudaMemPrefetchAsync"]);
    assert!((0.15..0.18).contains(&found.saving.as_ref().unwrap().seconds.estimate));
}

#[test]
fn an_implicit_copy_is_kept_only_where_the_run_bears_it_out() {
    let feedback = "solver:\n     20, Generating implicit copy(u(:)) [if not already present]\n         \
        Generating NVIDIA GPU code\n         21, !$acc loop gang, vector(128) ! blockidx%x threadidx%x\n";
    assert_eq!(finding(&report(feedback), "implicit-copy").severity, Severity::Note);
    assert_eq!(rules(&report(feedback.to_owned() + &Trace::resident(9, 80 * MB, |step| step.kernel(20)))), [""; 0]);
    let mut trace = Trace::new();
    trace.repeat(9, |step| step.moves(20, MAP_IN, "u", 80 * MB).kernel(20).moves(20, MAP_OUT, "u", 80 * MB));
    let joined = report(feedback.to_owned() + &trace.0);
    assert_eq!(finding(&joined, "implicit-copy").part_of.as_deref(), Some("round-trip-1"));
}

#[test]
fn an_implicit_copy_of_an_interior_warns() {
    let feedback = "smooth:\n     12, Generating implicit copyout(b[1:n-2][1:m-2]) [if not already present]\n         \
        Generating NVIDIA GPU code\n         13, #pragma acc loop gang, vector(128) /* blockIdx.x threadIdx.x */\n";
    let report = report(feedback);
    assert_eq!(warnings(&report), ["implicit-copy"]);
    assert_says(&report.findings[0], &["only the interior of `b`", "copy(b[0:<length>])"]);
}

#[test]
fn counts_of_arrays_and_lines_are_exact_however_many_there_are() {
    let mut trace = Trace::new();
    for (line, array) in (1..=1500).cycle().take(3000).map(|line| (line, format!("a{line}"))) {
        trace.moves(line, MAP_IN, &array, 8 * MB).kernel(line).moves(line, "free", &array, 8 * MB);
    }
    let report = report(&trace.0);
    assert_says(
        finding(&report, "repeated-transfer"),
        &["copies 1,500 arrays to the GPU twice", "4 and 1,496 more of"],
    );
    assert_says(finding(&report, "repeated-allocation"), &["1,500 arrays"]);
}

#[test]
fn send_and_receive_buffers_are_an_exchange_and_not_repeats() {
    let log = Trace::resident(50, 80 * MB, |step| {
        step.kernel(20).moves(30, DOWN, "send", 4 * MB).moves(34, UP, "receive", 4 * MB)
    });
    let report = report(log);
    assert_eq!(rules(&report), ["round-trip"]);
    assert_says(&report.findings[0], &["50 times", "cannot simply remove the copies", "use_device(send, receive)"]);
    assert!(report.forecast.unwrap().speedup.low > 1.0);
}
