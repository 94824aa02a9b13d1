//! The occupancy that registers and shared memory allow.

use offlens_model::{Outcome, Severity};

use crate::support::{
    assert_says, finding, fixture, on_device, report, report_with, rules, verdict_with_notes, warnings,
};

fn ptxas(architecture: u32, registers: u32, shared_bytes: u32) -> String {
    format!(
        "ptxas info    : Compiling entry function '_Z4stepPd' for 'sm_{architecture}'\n\
         ptxas info    : Function properties for _Z4stepPd\n    \
         0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads\n\
         ptxas info    : Used {registers} registers, {shared_bytes} bytes smem, 380 bytes cmem[0]\n"
    )
}

fn amd(registers: u32, waves: u32, spills: u32, scratch: u32) -> String {
    let lines = format!(
        "Function Name: _Z4stepPd\n    SGPRs: 40\n    VGPRs: {registers}\n    AGPRs: 0\n    \
         ScratchSize [bytes/lane]: {scratch}\n    Occupancy [waves/SIMD]: {waves}\n    SGPRs Spill: 0\n    \
         VGPRs Spill: {spills}\n    LDS Size [bytes/block]: 0"
    );
    lines.lines().map(|line| format!("a.hip:9:1: remark: {line} [-Rpass-analysis=kernel-resource-usage]\n")).collect()
}

/// Two kernels with their grids. `step` takes this many of 100 ms.
fn profile(milliseconds: u32, blocks: u32, threads: u32) -> String {
    let launch = |name: &str, milliseconds: u32| {
        format!(
            "  {name} ({blocks}, 1, 1)x({threads}, 1, 1), Context 1, Stream 7, Device 0, CC 9.0\n    \
             Section: Command line profiler metrics\n    \
             ---------------------- ----------- ------------\n    \
             Metric Name            Metric Unit Metric Value\n    \
             ---------------------- ----------- ------------\n    \
             gpu__time_duration.sum          ms {milliseconds:>12}\n    \
             ---------------------- ----------- ------------\n\n"
        )
    };
    format!("[7] app@127.0.0.1\n{}{}", launch("step(double *)", milliseconds), launch("other(int)", 100 - milliseconds))
}

#[test]
fn a_low_occupancy_alone_is_a_note_with_the_next_step() {
    let report = report(ptxas(90, 168, 0));
    assert_eq!((report.outcome, warnings(&report)), (Outcome::Inconclusive, vec![]));
    assert_says(
        finding(&report, "low-occupancy"),
        &[
            "8 of 64 warps",
            "128 registers, which is 40 fewer, the occupancy would be 25%",
            "(256, 2)",
            "sm_90",
            "is assumed",
        ],
    );
}

#[test]
fn an_ordinary_occupancy_is_no_finding_and_no_all_clear() {
    let report = report(ptxas(90, 40, 0));
    assert_eq!((report.outcome, rules(&report)), (Outcome::Inconclusive, vec![]));
    assert!(verdict_with_notes(&report).contains("48 of 64 warps"), "{}", report.verdict);
}

#[test]
fn shared_memory_has_its_own_step() {
    let report = report(ptxas(80, 32, 42_000));
    assert_says(
        finding(&report, "low-occupancy"),
        &["by its shared memory", "24 of 64", "40,960 bytes, which is 1,040"],
    );
}

#[test]
fn the_chosen_gpu_picks_the_entry_and_the_limits() {
    let build = ptxas(80, 96, 0) + &ptxas(90, 168, 0);
    assert_says(finding(&report_with(build, &on_device("a40")), "low-occupancy"), &["96 registers", "16 of 48 warps"]);
}

#[test]
fn only_a_long_kernel_with_a_large_grid_warns() {
    let hot = report(ptxas(90, 168, 0) + &profile(90, 50_000, 128));
    assert_eq!(finding(&hot, "low-occupancy").severity, Severity::Warning);
    assert_says(
        finding(&hot, "low-occupancy"),
        &["90% of the kernel time", "blocks of 128 threads", "12 of 64", "(128, 4)"],
    );
    for harmless in [profile(3, 50_000, 128), profile(90, 8, 128)] {
        assert!(!rules(&report(ptxas(90, 168, 0) + &harmless)).contains(&"low-occupancy"));
    }
}

#[test]
fn amds_own_figure_tells_the_gpu() {
    let on_mi200 = report(amd(104, 4, 0, 0));
    assert_says(finding(&on_mi200, "low-occupancy"), &["4 of 8 waves", "gfx90a", "96 registers", "(256, 5)"]);
    assert_says(finding(&report(amd(104, 2, 0, 0)), "low-occupancy"), &["2 of 10 waves", "gfx908", "84 registers"]);
}

#[test]
fn a_figure_that_no_gpu_explains_is_only_repeated() {
    let report = report(amd(32, 3, 0, 0));
    assert!(
        rules(&report).is_empty() && verdict_with_notes(&report).contains("3 waves per SIMD"),
        "{}",
        report.verdict
    );
}

#[test]
fn a_kernel_that_spills_is_not_told_to_use_fewer_registers() {
    assert_eq!(rules(&report(amd(128, 4, 90, 400))), ["register-spills"]);
    // Without scratch memory, the values went to matrix registers.
    assert_eq!(rules(&report(amd(128, 4, 90, 0))), ["low-occupancy"]);
}

#[test]
fn remarks_and_assembly_give_the_same_findings() {
    for log in ["resource-usage.txt", "assembly-without-instructions.txt"] {
        let report = report(fixture(&format!("logs/amd/{log}")));
        assert_says(finding(&report, "register-spills"), &["`react<96>`", "spills 510 registers", "1,444 bytes"]);
        assert_says(finding(&report, "low-occupancy"), &["`transpose`", "1 of 8 waves", "512 fewer"]);
    }
}

#[test]
fn amds_spills_warn_beside_a_profile() {
    let stats = "\"Name\",\"Calls\",\"TotalDurationNs\",\"AverageNs\",\"Percentage\"\n\
                 \"step(double*) [clone .kd]\",10,990000000,99000000,99.0\n\"other(int) [clone .kd]\",10,10000000,1000000,1.0\n";
    assert_eq!(warnings(&report(amd(128, 4, 90, 400) + stats)), ["register-spills"]);
}
