//! The rules about kernels.

use offlens_model::Report;

use crate::{
    logs::{DOWNLOAD, MB, SummaryRow, Trace, UPLOAD, even, nvprof},
    support::{assert_saves, assert_says, finding, fixture, on_device, report, report_with, rules, warnings},
};

const SUM: &str = "product:\n     24, Loop is parallelizable\n     25, Loop carried dependence of c prevents \
    parallelization\n     26, Loop is parallelizable\n         Generating NVIDIA GPU code\n         24, !$acc loop gang ! \
    blockidx%y\n         25, !$acc loop seq\n         26, !$acc loop gang, vector(64) ! blockidx%x threadidx%x\n";

#[test]
fn a_sequential_loop_inside_a_parallel_kernel_is_only_a_note() {
    let report = report(SUM);
    assert_eq!((rules(&report), warnings(&report)), (vec!["carried-dependence"], vec![]));
    assert_says(&report.findings[0], &["on `c`", "line 25", "normal for a sum"]);
}

#[test]
fn a_scalar_that_is_read_after_its_loop_warns_with_both_lines() {
    let report = report(SUM.to_owned() + "     24, Scalar last value needed after loop for last at line 41\n");
    assert_eq!(warnings(&report), ["carried-dependence"]);
    assert_says(&report.findings[0], &["line 24 sets `last`", "at line 41", "wrong results"]);
}

#[test]
fn a_serial_kernel_is_priced_by_the_profile_and_explained_by_the_compiler() {
    let times = nvprof(1, &[even("smooth_3_gpu", 10, 0.2), even("smooth_6_gpu", 10, 1e-3)], &[]);
    let report = report([fixture("examples/smooth-minfo.txt"), times.into_bytes()].concat());
    assert_eq!(warnings(&report), ["serial-kernel"]);
    assert_says(&report.findings[0], &["`restrict`"]);
    assert_saves(&report.findings[0], 0.9 * 2.0);
}

#[test]
fn one_thread_matters_only_where_it_runs_long() {
    let lasting = |mean| {
        let trace = Trace::resident(10, 80 * MB, |step| step.launches(20, 1, 1));
        let times = [even(UPLOAD, 1, 7e-3), even(DOWNLOAD, 1, 7e-3), even("solver_$ck_L20_1", 10, mean)];
        report(trace + &nvprof(1, &times, &[]))
    };
    assert_eq!(warnings(&lasting(0.5)), ["serial-kernel"]);
    assert!(!rules(&lasting(3e-6)).contains(&"serial-kernel"));
}

#[test]
fn few_blocks_warn_where_no_kernel_fills_the_device() {
    let step = |trace: &mut Trace| {
        trace.moves(20, "present", "u", 80 * MB).launches(20, 1, 128);
    };
    let run = |with_main_kernel: bool| {
        report(Trace::resident(10, 80 * MB, |trace| {
            step(trace);
            if with_main_kernel { trace.kernel(30) } else { trace }
        }))
    };
    assert_eq!(warnings(&run(false)), ["underfilled-gpu"]);
    assert_eq!((rules(&run(true)), warnings(&run(true))), (vec!["underfilled-gpu"], vec![]));
}

#[test]
fn short_kernels_matter_unless_long_ones_hide_their_launches() {
    let with = |long: f64| {
        let kernels = [even("tiny(int)", 50_000, 2e-6), even("main(double*)", 100, long)];
        report(nvprof(1, &kernels, &[even("cudaLaunchKernel", 50_100, 6e-6)]))
    };
    assert_saves(finding(&with(1e-4), "small-kernels"), 50_000.0 * 6e-6 / 2.0);
    assert!(!rules(&with(0.1)).contains(&"small-kernels"));
}

fn three_kernels(means: [f64; 3]) -> Report {
    let mut trace = Trace::new();
    for line in [10, 20, 30] {
        trace.repeat(2, |step| step.moves(line, "present", "u", 1000 * MB).kernel(line));
    }
    let names = ["solver_$ck_L10_1", "solver_$ck_L20_1", "solver_$ck_L30_1"];
    let rows: Vec<SummaryRow> = names.into_iter().zip(means).map(|(name, mean)| even(name, 2, mean)).collect();
    report(trace.0 + &nvprof(1, &rows, &[]))
}

#[test]
fn a_slow_twin_needs_twins_that_agree() {
    let report = three_kernels([4e-3, 2e-3, 2e-3]);
    let twin = finding(&report, "slow-twin");
    assert_says(twin, &["`solver.f90:10` is 2.00x slower", "lines 20 and 30", "250 GB/s against 500 GB/s"]);
    assert_saves(twin, 4e-3);
    assert!(!rules(&three_kernels([4e-3, 2.8e-3, 2e-3])).contains(&"slow-twin"));
}

#[test]
fn the_measured_kernels_get_their_readings() {
    let report = report_with(fixture("examples/kernels-ncu.txt"), &on_device("h100-sxm"));
    assert_eq!(warnings(&report), ["underfilled-gpu", "below-roofline"]);
    assert_says(&report.findings[0], &["`one_block` leaves", "runs 1 block", "132 multiprocessors"]);
    assert_says(&report.findings[1], &["`strided` reaches only 19% of the peak memory bandwidth", "uncoalesced"]);
}

#[test]
fn vector_spills_warn_and_scalar_spills_do_not() {
    let spilling = |scalar: u32, vector: u32| {
        report(format!(
            "DEVID:  0 SGN:2 ConstWGSize:256  args: 3 teamsXthrds:( 440X 256) reqd:(   0X   0) lds_usage:0B \
             sgpr_count:106 vgpr_count:128 sgpr_spill_count:{scalar} vgpr_spill_count:{vector} tripcount:112640 rpc:0 \
             n:__omp_offloading_3a_b1_flux_l77\n"
        ))
    };
    assert_says(finding(&spilling(0, 60), "register-spills"), &["spills 60 registers"]);
    assert_eq!(rules(&spilling(38, 0)), [""; 0]);
}

#[test]
fn hot_kernels_come_with_their_schedule_and_waiting_is_no_saving() {
    let kernels = [even("product_26_gpu", 10, 0.07), even("other(int)", 10, 0.03)];
    let report = report(SUM.to_owned() + &nvprof(1, &kernels, &[even("cuStreamSynchronize", 20, 0.05)]));
    let phrases = ["takes 70% of the GPU's time", "1.54x", "not a saving", "line 25 as `seq`"];
    assert_says(finding(&report, "hot-kernel"), &phrases);
    assert_eq!(report.saving, None);
}
