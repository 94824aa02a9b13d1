//! Which rank or host is slow, and in what.

use offlens_model::{Options, Report, Severity};

use super::{analyze, files, on_hosts, profile, trace};
use crate::{
    logs::{DOWN, MAP_IN, MAP_OUT, MB, Trace, UPLOAD, even, nvprof},
    support::{assert_saves, assert_says, finding, rules, text},
};

const RULE: &str = "rank-imbalance";

fn severity(report: &Report) -> Option<Severity> {
    rules(report).contains(&RULE).then(|| finding(report, RULE).severity)
}

#[test]
fn three_times_the_traffic_warns_without_times_and_names_the_array() {
    for ranks in [2, 12] {
        let report = analyze(&files("job/out.#", 0..ranks, |rank| trace(if rank == 1 { 240 } else { 80 })));
        assert_eq!(severity(&report), Some(Severity::Warning));
        let phrases = ["Rank 1 copies", "(`out.1`)", "2.40 GB instead of 802 MB", "are in `halo`.", "has more work"];
        assert_says(finding(&report, RULE), &phrases);
        assert!(finding(&report, RULE).saving.is_none());
        assert!(report.verdict.contains("rank 1 (`out.1`), the slowest"), "{}", report.verdict);
    }
}

#[test]
fn traffic_that_cannot_matter_is_a_note() {
    let with_heavy = |usual, heavy| files("out.#", 0..8, |rank| trace(if rank == 3 { heavy } else { usual }));
    let twice_the_neighbours = with_heavy(80, 160);
    assert_eq!(severity(&analyze(&twice_the_neighbours)), Some(Severity::Note));
    assert_eq!(severity(&analyze(&with_heavy(1, 3))), Some(Severity::Note));

    let during = |wall| Options { wall_seconds: Some(wall), ..Options::default() };
    let with_wall = |wall| severity(&offlens_analysis::analyze(&twice_the_neighbours, &during(wall)).unwrap());
    assert_eq!([0.4, 100.0].map(with_wall), [Some(Severity::Warning), Some(Severity::Note)]);
}

#[test]
fn a_rank_that_writes_the_output_is_no_warning() {
    let log_of = |rank| {
        let outputs = if rank == 0 { 4 } else { 0 };
        Trace::resident(1, 80 * MB, |run| {
            run.repeat(50, |step| step.kernel(20)).repeat(outputs, |step| step.kernel(20).moves(40, DOWN, "u", 80 * MB))
        })
    };
    let report = analyze(&files("out.#", 0..8, log_of));
    assert_eq!(severity(&report), Some(Severity::Note));
    assert_says(finding(&report, RULE), &["Only the downloads of rank 0 differ"]);
}

#[test]
fn the_scatter_of_many_ranks_is_no_finding_but_an_outlier_in_it_is() {
    // A triangular scatter of 18% to either side.
    let noise = |rank: u32| 1.0 + 0.18 * (f64::from(rank % 20) + f64::from(rank / 20) - 19.0) / 19.0;
    let job = |outlier: f64| {
        let seconds = |rank| if rank == 210 { outlier } else { noise(rank) };
        analyze(&files("out.#", 0..400, |rank| nvprof(5000 + rank, &[even("advect", 100, seconds(rank) / 100.0)], &[])))
    };
    assert_eq!(severity(&job(1.0)), None);
    assert_says(finding(&job(1.6), RULE), &["Rank 210 keeps its GPU busy for 1.60x the mean time (`out.210`)"]);
}

#[test]
fn the_kernel_is_named_and_so_is_whether_it_has_more_work() {
    let job = |launches: u64, mean: f64| {
        let advect = |rank| if rank == 2 { even("advect", launches, mean) } else { even("advect", 100, 0.01) };
        analyze(&files("out.#", 0..4, |rank| nvprof(5000 + rank, &[advect(rank), even("diffuse", 100, 0.01)], &[])))
    };
    let more_launches = job(300, 0.01);
    let phrases = ["`advect` takes 3.00 s instead of 1.00 s, in 300 launches instead of 100.", "rank 2 has more work"];
    assert_says(finding(&more_launches, RULE), &phrases);
    assert!(!text(finding(&more_launches, RULE)).contains("diffuse"));
    assert_says(
        finding(&job(100, 0.03), RULE),
        &["the same 100 launches", "does not show whether rank 2 has more work"],
    );
}

/// An nvprof trace of ten launches.
fn launches(process: u32, blocks: u32, seconds: f64) -> String {
    let mut log = format!(
        "=={process}== Profiling result:\n\"Start\",\"Duration\",\"Grid X\",\"Grid Y\",\"Grid Z\",\"Block X\",\"Block Y\",\
         \"Block Z\",\"Device\",\"Context\",\"Stream\",\"Name\"\ns,s,,,,,,,,,,\n"
    );
    for step in 0..10 {
        let start = f64::from(step) * seconds;
        log +=
            &format!("{start},{seconds},{blocks},1,1,128,1,1,\"Tesla V100-PCIE-32GB (0)\",\"1\",\"7\",\"advect()\"\n");
    }
    log
}

#[test]
fn a_larger_grid_is_more_work() {
    let log_of = |rank| if rank == 2 { launches(5002, 24_000, 0.3) } else { launches(5000 + rank, 8000, 0.1) };
    let report = analyze(&files("out.#", 0..4, log_of));
    assert_says(finding(&report, RULE), &["Each launch is 3.00x as large.", "rank 2 has more work", "Divide the work"]);
}

#[test]
fn slow_ranks_that_fill_a_host_blame_the_host() {
    let job = |slow: &[u32]| {
        let log_of = |rank| launches(5000 + rank, 8000, if slow.contains(&rank) { 0.2 } else { 0.1 });
        analyze(&on_hosts(files("out.#", 0..16, log_of), 4))
    };
    let phrases =
        ["The ranks on node `nid2` keep", "ranks 8 to 11 (`out.8` and 3 more files)", "same work more slowly"];
    assert_says(finding(&job(&[8, 9, 10, 11]), RULE), &[&phrases[..], &["--exclude"]].concat());

    let scattered = job(&[1, 9]);
    assert_says(
        finding(&scattered, RULE),
        &["Ranks 1 and 9 keep", "(`out.1` and `out.9`)", "Six other ranks there are not slow"],
    );
    assert!(!text(finding(&scattered, RULE)).contains("--exclude"));
}

#[test]
fn slow_copies_of_the_same_size_are_named() {
    let log_of = |rank| {
        let upload = even(UPLOAD, 10, if rank == 1 { 0.3 } else { 0.1 });
        nvprof(5000 + rank, &[upload, even("advect", 100, 0.01)], &[])
    };
    let report = analyze(&files("out.#", 0..4, log_of));
    assert_says(
        finding(&report, RULE),
        &["The slow rank makes the same 10 copies. The copies take 3.00 s instead of 1.00 s."],
    );
}

#[test]
fn time_in_kernels_that_wait_is_no_work() {
    let log_of = |rank| {
        let (work, wait) = if rank == 2 { (0.03, 0.001) } else { (0.01, 0.0211) };
        nvprof(5000 + rank, &[even("advect", 100, work), even("ncclDevKernel_AllReduce", 100, wait)], &[])
    };
    let report = analyze(&files("out.#", 0..4, log_of));
    assert!(report.verdict.starts_with("On rank 2 (`out.2`), the slowest"), "{}", report.verdict);
    assert_says(finding(&report, RULE), &["Rank 2 keeps its GPU busy for 2.00x the mean"]);
    assert_saves(finding(&report, RULE), 0.8 * 1.5);
}

#[test]
fn a_rank_that_never_waits_is_the_one_that_is_waited_for() {
    let job = |waits: [f64; 4]| {
        let wait = |rank: u32| even("ncclDevKernel_AllReduce", 100, waits[rank as usize]);
        analyze(&files("out.#", 0..4, |rank| nvprof(5000 + rank, &[even("advect", 100, 0.01), wait(rank)], &[])))
    };
    let late = job([0.01, 0.01, 0.01, 0.001]);
    assert_eq!(severity(&late), Some(Severity::Warning));
    assert_says(finding(&late, RULE), &["The other ranks wait for rank 3 (`out.3`)", "its CPU is probably the cause"]);
    assert!(late.verdict.starts_with("On rank 3 (`out.3`), the slowest"), "{}", late.verdict);
    let [fewer_neighbours, one_idle] = [[0.01, 0.01, 0.01, 0.005], [0.001, 0.001, 0.001, 0.01]].map(job);
    assert_eq!([severity(&fewer_neighbours), severity(&one_idle)], [None, None]);
}

#[test]
fn one_cut_log_does_not_hide_a_slow_rank() {
    let mut job = files("out.#", 0..8, |rank| profile(rank, if rank == 5 { 4.0 } else { 1.0 }));
    job.sections[1].scope.incomplete = true;
    assert_says(finding(&analyze(&job), RULE), &["Rank 5", "mean of 7 ranks"]);
}

#[test]
fn a_fault_and_a_crash_name_their_files() {
    let log_of = |rank| crate::ranks::launch(36, rank == 5);
    let report = analyze(&files("logs/trace.77.#.err", 0..8, log_of));
    assert_says(finding(&report, "serial-kernel"), &["happens on rank 5 (1 of 8 ranks). Its log is `trace.77.5.err`."]);

    let crash = |rank| trace(1) + if rank == 2 { "Segmentation fault\n" } else { "" };
    assert_says(finding(&analyze(&files("out.#", 0..4, crash)), "runtime-error"), &["on rank 2. Its log is `out.2`."]);
}

#[test]
fn a_kernel_with_one_thread_is_serial_where_other_ranks_spread_the_same_data() {
    let job = |bytes_of_first| {
        let log_of = |rank| {
            let (bytes, blocks, threads) = if rank == 0 { (bytes_of_first, 1, 1) } else { (80 * MB, 8000, 128) };
            Trace::new()
                .moves(20, MAP_IN, "u", bytes)
                .launches(20, blocks, threads)
                .moves(20, MAP_OUT, "u", bytes)
                .0
                .clone()
        };
        analyze(&files("out.#", 0..4, log_of))
    };
    assert_says(finding(&job(80 * MB), "serial-kernel"), &["happens on rank 0 (1 of 4 ranks)"]);
    assert!(!rules(&job(8)).contains(&"serial-kernel"));
}

#[test]
fn waits_in_mpi_show_the_late_rank_but_starting_mpi_does_not() {
    let job = |call: &str| {
        let in_mpi = |rank| even(call, 100, if rank == 1 { 0.001 } else { 0.01 });
        analyze(&files("out.#", 0..4, |rank| nvprof(5000 + rank, &[even("advect", 100, 0.01)], &[in_mpi(rank)])))
    };
    assert_says(finding(&job("MPI_Waitall"), RULE), &["The other ranks wait for rank 1 (`out.1`)"]);
    assert_eq!(severity(&job("MPI_Init")), None);
}

#[test]
fn a_far_larger_grid_shows_without_times() {
    let log_of =
        |rank| Trace::resident(200, 80 * MB, |step| step.launches(20, if rank == 5 { 40_000 } else { 4000 }, 256));
    let report = analyze(&files("out.#", 0..8, log_of));
    assert_eq!(severity(&report), Some(Severity::Warning));
    assert_says(finding(&report, RULE), &["Rank 5 starts 4.71x the mean number of threads", "as large"]);
    assert!(report.verdict.contains("rank 5 (`out.5`), the slowest"), "{}", report.verdict);
}

#[test]
fn a_few_idle_ranks_are_no_noise_and_hosts_come_from_names_too() {
    let job = |is_slow: fn(u32) -> bool| {
        let file = |rank| {
            (
                format!("report.nid{}.{rank}.txt", rank / 4),
                launches(5000 + rank, 8000, if is_slow(rank) { 0.3 } else { 0.1 }),
            )
        };
        analyze(&super::read_files((0..8).map(file)))
    };
    assert_says(finding(&job(|rank| rank >= 2), RULE), &["Ranks 2 to 7", "1.20x the mean"]);
    assert_says(finding(&job(|rank| rank >= 4), RULE), &["The ranks on node `nid1`"]);
}
