//! Profiles whose figures mislead when they are taken at face value.

use offlens_model::{HardwareChoice, Options, Report};

use crate::{
    logs::{SummaryRow, even, nvprof, timed_copies, upload},
    support::{assert_saves, assert_says, finding, report, report_with, rules, verdict_with_notes, warnings},
};

const TRACE: &str = "==7== Profiling result:\n\"Start\",\"Duration\",\"Grid X\",\"Grid Y\",\"Grid Z\",\"Block \
                     X\",\"Block Y\",\"Block \
                     Z\",\"Size\",\"Device\",\"Context\",\"Stream\",\"Name\"\ns,s,,,,,,,MB,,,,\n";

#[test]
fn kernels_side_by_side_save_no_more_than_they_last() {
    let launches = |blocks, apart: f64| {
        let launch = |nth| {
            format!("{},0.1,{blocks},1,1,{blocks},1,1,,\"Tesla T4 (0)\",1,{nth},\"spin()\"\n", f64::from(nth) * apart)
        };
        report(TRACE.to_owned() + &(1..=8).map(launch).collect::<String>())
    };
    assert_saves(finding(&launches(1, 0.1), "serial-kernel"), 0.72);
    assert_saves(finding(&launches(1, 0.0), "serial-kernel"), 0.09);
    assert_eq!(warnings(&launches(4, 0.1)), ["underfilled-gpu"]);
    assert_eq!(warnings(&launches(4, 0.0)), [""; 0]);
}

#[test]
fn a_gpu_that_nothing_is_known_of_may_have_a_slow_link() {
    let log = timed_copies(&[upload("Pageable", 1.6); 3], 9.0, 0.001).replace("Tesla V100-PCIE-32GB", "GeForce GT 710");
    let unknown = report(&log);
    assert_eq!((warnings(&unknown), &finding(&unknown, "slow-link").saving), (vec![], &None));
    let hardware = HardwareChoice { link: Some("pcie3-x16".into()), ..Default::default() };
    assert!(warnings(&report_with(&log, &Options { hardware, ..Default::default() })).contains(&"slow-link"));
}

#[test]
fn prefetches_are_not_faults() {
    let (up, down) = ("[Unified Memory Memcpy HtoD]", "[Unified Memory Memcpy DtoH]");
    let (prefetched, kernel) = (even(up, 300, 160e-6), even("step(double*)", 1, 0.01));
    assert!(!rules(&report(nvprof(7, &[prefetched, kernel], &[]))).contains(&"unified-memory-faults"));
    let faulting = report(nvprof(
        7,
        &[prefetched, SummaryRow { name: down, calls: 900, mean: 30e-6, longest: 170e-6 }, kernel],
        &[],
    ));
    assert_says(finding(&faulting, "unified-memory-faults"), &["900 pieces", "Only the CPU causes page faults"]);
}

#[test]
fn small_prefetches_are_no_faults_and_a_kernel_that_waits_for_pages_is_not_hot() {
    let managed = |calls: &[SummaryRow], faults: &str| {
        let table = "==7== Unified Memory profiling result:
   Count  Avg Size  Min Size  Max Size  Total Size  Total Time  Name
      10  64.000KB  64.000KB  64.000KB  640.0000KB  90.00000us  Host To Device
";
        report(nvprof(7, &[even("step(double*)", 10, 4e-4)], calls) + table + faults)
    };
    assert_eq!(rules(&managed(&[even("cudaMemPrefetchAsync", 10, 1e-5)], "")), ["hot-kernel"]);
    let faults = "      30         -         -         -           -  3.800000ms  Gpu page fault groups";
    assert_eq!(rules(&managed(&[], faults)), ["unified-memory-faults"]);
}

fn counters(microseconds: u32, dram: u32, memory: u32, compute: u32) -> Report {
    report(format!(
        "  tile(float *) (4096, 1, 1)x(256, 1, 1), Context 1, Stream 7, Device 0, CC 8.0
    Section: GPU Speed Of Light Throughput
    ----------------------- ----------- ------------
    Metric Name             Metric Unit Metric Value
    ----------------------- ----------- ------------
    Memory Throughput                 %        {memory}.00
    DRAM Throughput                   %        {dram}.00
    Duration                         us       {microseconds}.00
    Compute (SM) Throughput           %        {compute}.00
    ----------------------- ----------- ------------"
    ))
}

#[test]
fn busy_caches_and_short_kernels_get_their_own_reading() {
    assert_says(finding(&counters(900, 12, 97, 97), "hot-kernel"), &["caches or shared memory", "bank conflicts"]);
    assert_says(finding(&counters(900, 12, 40, 97), "hot-kernel"), &["limited by its instructions"]);
    assert_says(finding(&counters(12, 40, 40, 10), "hot-kernel"), &["too short to reach a limit"]);
}

#[test]
fn set_up_calls_are_one_offs_also_without_device_times() {
    let calls = [
        SummaryRow { name: "cudaStreamCreate", calls: 8, mean: 0.1, longest: 0.799 },
        even("cudaMallocHost", 2, 0.3),
        even("cudaMemcpy", 9, 0.2),
    ];
    let report = report(nvprof(7, &[], &calls));
    let titles: Vec<String> = report.findings.iter().map(|finding| finding.title.replace('\u{a0}', " ")).collect();
    assert_eq!(
        titles,
        [
            "One call of `cudaStreamCreate` takes 799 ms, which is probably a one-time cost",
            "Pinning CPU memory takes 600 ms"
        ]
    );
    assert!(verdict_with_notes(&report).ends_with("cannot show what a call computes, or what it waits for."));
    assert!(report.next_step.unwrap().command.starts_with("nsys"));
}

#[test]
fn copies_hide_behind_the_kernels_of_another_table() {
    let log = |kernel_start: u64| {
        let kernels = format!(
            "Kernel_Name,Queue_Id,Start_Timestamp,End_Timestamp\nstep,1,{kernel_start},{}\n\n",
            kernel_start + 100_000_000
        );
        kernels + "Direction,Start_Timestamp,End_Timestamp\nMEMORY_COPY_HOST_TO_DEVICE,1000000000,1100000000\n"
    };
    let accounted = |kernel_start| report(log(kernel_start)).forecast.unwrap().before.estimate;
    assert!((accounted(2_000_000_000) - 0.2).abs() < 0.001);
    assert!((accounted(1_000_000_000) - 0.1).abs() < 0.001);
}
