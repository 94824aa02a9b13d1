//! The headline is the largest thing, from the run that the verdict is about.

use offlens_model::{Outcome, Severity};

use crate::{
    logs::{DOWN, MAP_IN, MAP_OUT, MB, SummaryRow, Trace, UP, UPLOAD, even, nvprof},
    outcome::{assert_verdict, counted_kernel},
    support::{assert_says, finding, fixture, report, rules, text, verdict_with_notes, warnings},
};

fn text_of(path: &str) -> String {
    String::from_utf8(fixture(path)).unwrap()
}

#[test]
fn a_set_up_kernel_is_a_note_until_it_takes_a_real_share() {
    let log = text_of("verdicts/ncu-setup-kernel.txt");
    let small = report(&log);
    assert_verdict(&small, Outcome::Inconclusive, &["`shade` takes 98%"]);
    assert_eq!(rules(&small), ["hot-kernel", "serial-kernel"]);
    assert_eq!(warnings(&report(log.replace("  60.00", " 600.00"))), ["serial-kernel"]);
}

#[test]
fn a_fault_of_a_small_run_neither_leads_nor_decides() {
    let log = text_of("verdicts/nvprof-several-runs.txt");
    let beside_large = report(&log);
    assert_verdict(&beside_large, Outcome::Inconclusive, &["process 22", "`attract` takes >99.9% of the 2.00 s"]);
    assert_eq!(rules(&beside_large), ["hot-kernel", "unified-memory-faults"]);
    assert_says(&beside_large.findings[1], &["process 11"]);
    let beside_equal = log.replace(
        "2.00000s        10  200.00ms  199.00ms  201.00ms",
        "6.0000ms        10  600.00us  590.00us  610.00us",
    );
    assert_eq!(warnings(&report(beside_equal)), ["unified-memory-faults"]);
}

#[test]
fn a_host_call_that_dwarfs_the_kernels_leads() {
    let log = text_of("verdicts/rocprof-host-time.csv");
    let slow = report(&log);
    assert_verdict(
        &slow,
        Outcome::Inconclusive,
        &["222 times as long as the kernels", "starts the GPU or waits for copies"],
    );
    assert!(slow.verdict.starts_with("`hipMemcpy` takes 400"));
    assert_says(&slow.findings[0], &["`hipMemcpy` takes 400 ms", "rocprofv3"]);
    assert_says(finding(&slow, "hot-kernel"), &["of the kernel time"]);
}

#[test]
fn a_copy_call_that_only_waits_for_the_kernels_does_not_lead() {
    let report =
        report(nvprof(7, &[even("step(float*)", 20, 0.02), even(UPLOAD, 2, 1e-3)], &[even("cudaMemcpy", 20, 0.021)]));
    assert!(report.verdict.starts_with("The kernel `step` takes"), "{}", report.verdict);
    assert_eq!(rules(&report), ["hot-kernel"]);
}

#[test]
fn start_up_leads_only_where_it_is_unusually_long() {
    let starting_in = |longest: f64| {
        let malloc = SummaryRow { name: "cudaMalloc", calls: 3, mean: (longest + 2e-4) / 3.0, longest };
        report(nvprof(7, &[even("step(float*)", 20, 1e-3)], &[malloc])).verdict.replace('\u{a0}', " ")
    };
    assert!(starting_in(45.0).starts_with("The CPU spends 45.0 s in `cudaMalloc`"), "{}", starting_in(45.0));
    assert!(starting_in(0.2).starts_with("The kernel `step` takes"), "{}", starting_in(0.2));
}

/// An early report of Nsight Compute that has no grid, and whose figure for arithmetic is missing.
fn without_arithmetic(dram: f64, caches: f64) -> String {
    let rule = format!("    {} {} {}\n", "-".repeat(40), "-".repeat(15), "-".repeat(20));
    let row = |name: &str, unit: &str, value: &str| format!("    {name:<40} {unit:>15} {value:>20}\n");
    [
        "[52] mix@127.0.0.1\n  blend(float*,int), 2021-Mar-04 10:11:12, Context 1, Stream 7\n".into(),
        "    Section: GPU Speed Of Light\n".into(),
        rule.clone(),
        row("SOL FB", "%", &dram.to_string()),
        row("Memory [%]", "%", &caches.to_string()),
        row("Duration", "second", "3.20"),
        row("SM [%]", "%", "(!) nan"),
        rule,
    ]
    .concat()
}

#[test]
fn a_kernel_with_idle_memory_warns_even_if_its_arithmetic_was_not_counted() {
    let idle = report(without_arithmetic(0.1, 0.5));
    assert_eq!(warnings(&idle), ["below-roofline"]);
    assert_says(
        &idle.findings[0],
        &["0.1% of the peak bandwidth", "Check how many threads the kernel has", "must not be busy with arithmetic"],
    );
    assert_verdict(&report(without_arithmetic(0.1, 45.0)), Outcome::Inconclusive, &["memory or arithmetic"]);
    assert_eq!(warnings(&report(counted_kernel("bodies", 900.0, 0.1, 85.0))), [""; 0]);
}

#[test]
fn the_total_includes_the_cpus_calls_to_the_gpu() {
    let tiny_launches = report(nvprof(7, &[even("step(float*)", 100_000, 2e-6)], &[]));
    assert_verdict(
        &tiny_launches,
        Outcome::Fixable,
        &["calls to the GPU take an estimated 82% of the 1.10 s", "`step`, takes 18%"],
    );
    let one_total = report(counted_kernel("gather", 8.0, 10.0, 5.0));
    assert_verdict(&one_total, Outcome::Fixable, &["100% of the 8.00 ms of profiled launches"]);
}

#[test]
fn a_small_saving_in_a_trace_without_times_is_a_note_beside_large_copies() {
    let beside = |bytes| {
        let mut trace = Trace::new();
        trace.moves(5, MAP_IN, "u", bytes).moves(6, MAP_IN, "w", 10 * MB);
        trace.repeat(20, |trace| trace.moves(19, UP, "w", 10 * MB).kernel(20).moves(21, DOWN, "w", 10 * MB));
        trace.moves(90, MAP_OUT, "u", bytes);
        finding(&report(&trace.0), "round-trip").severity
    };
    assert_eq!([beside(100 * MB), beside(40_000 * MB)], [Severity::Warning, Severity::Note]);
}

#[test]
fn a_part_from_another_rank_has_its_lead_or_its_own_advice() {
    let labelled = |rank: u32, trace: &str| trace.lines().map(|line| format!("{rank}: {line}\n")).collect::<String>();
    let without_region = |trace: &mut Trace| {
        trace
            .repeat(20, |trace| trace.moves(19, MAP_IN, "w", 100 * MB).kernel(20).moves(21, MAP_OUT, "w", 100 * MB))
            .0
            .clone()
    };
    let faster = labelled(1, &without_region(&mut Trace::new()));
    let healthy = Trace::resident(20, 4000 * MB, |trace| trace.kernel(20));
    let with_updates = Trace::resident(20, 200 * MB, |trace| {
        trace.moves(19, UP, "u", 200 * MB).kernel(20).moves(21, DOWN, "u", 200 * MB)
    });
    for slowest in [healthy, with_updates] {
        let report = report(labelled(0, &slowest) + &faster);
        let of_faster: Vec<_> = report.findings.iter().filter(|finding| text(finding).contains("on rank 1")).collect();
        assert!(!of_faster.is_empty(), "{:?}", rules(&report));
        for finding in of_faster {
            let has_lead = report.findings.iter().any(|lead| finding.part_of.as_ref() == Some(&lead.id));
            assert_eq!(finding.advice.contains("The same data region"), has_lead, "{}", text(finding));
        }
    }
}

#[test]
fn a_warning_does_not_hide_a_far_larger_kernel_that_is_implausibly_slow() {
    let log = text_of("verdicts/nvprof-several-runs.txt");
    let first_run = log[..log.find("==22==").unwrap()].replace("3.500000ms", "3.500000s");
    let slow = first_run.replace("4.0000ms        10  400.00us  390.00us  410.00us", "25.000s  10  2.5s  2.4s  2.6s");
    assert_verdict(&report(slow), Outcome::Fixable, &["`drift` reaches", "too few threads", "to save about 3.50 s"]);
    let brisk = report(first_run);
    assert!(
        brisk.outcome == Outcome::Fixable && !verdict_with_notes(&brisk).contains("too few threads"),
        "{}",
        brisk.verdict
    );
}

#[test]
fn a_table_of_loops_gives_its_part_of_the_run_in_plain_sentences() {
    let loops = report(fixture("examples/ocean-maqao.txt"));
    assert_verdict(
        &loops,
        Outcome::Fixable,
        &["9 loops take 92% of the sampled 62.0 s", "at most 1.43x", "wait for memory"],
    );
}
