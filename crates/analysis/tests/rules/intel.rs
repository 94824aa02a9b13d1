//! Intel's profilers get the same diagnoses as the others, in Intel's terms.

use offlens_model::{Options, Report, commands};

use crate::support::{assert_says, finding, fixture, on_device, report, report_with, root, rules, text, warnings};

fn log(name: &str) -> String {
    String::from_utf8(fixture(&format!("logs/intel/{name}"))).unwrap()
}

/// A device table from the name, the count and the nanoseconds of each run of its commands.
fn device_timing(rows: &[(&str, u64, u64)]) -> String {
    let all: u64 = rows.iter().map(|(_, count, each)| count * each).sum();
    let mut table = String::from("Kernel, Calls, Time (ns), Time (%), Average (ns), Min (ns), Max (ns)\n");
    for (name, count, each) in rows {
        let share = 100.0 * (count * each) as f64 / all as f64;
        table += &format!("\"{name}\", {count}, {}, {share:.6}, {each}, {each}, {each}\n", count * each);
    }
    table
}

fn all_advice(report: &Report) -> String {
    let next_logs = report.next_step.iter().chain(&report.next_logs);
    let commands = next_logs.map(|next| format!("{} {}", next.gives, next.command));
    report.findings.iter().map(text).chain(commands).collect::<Vec<_>>().join("\n")
}

#[test]
fn copies_pageable_memory_and_spills_are_found() {
    let report = report(log("unitrace.txt"));
    assert_eq!((report.totals.ranks, report.totals.kernel_launches), (Some(1), Some(400)));
    assert!(warnings(&report).contains(&"transfer-bound"), "{:?}", rules(&report));
    assert_says(finding(&report, "slow-link"), &["`omp_target_alloc_host`"]);
    assert_says(finding(&report, "register-spills"), &["`flux_l84`", "spills 40 registers", "pvc:large"]);
}

#[test]
fn compilation_is_a_one_off_with_the_flags_of_the_programs_model() {
    for name in ["unitrace.txt", "plugin.txt", "plugin-old.txt"] {
        let report = report(log(name));
        assert_says(finding(&report, "one-off-cost"), &["Compiling the kernels", "-fopenmp-targets=spir64_gen"]);
    }
    let in_sycl = log("unitrace.txt").replace("__omp_offloading_39_51c2e7_", "solve(sycl::_V1::queue&)::");
    assert_says(finding(&report(in_sycl), "one-off-cost"), &["-fsycl-targets=spir64_gen"]);
    let built_ahead = report(log("unitrace.txt").replace("JIT", "AOT"));
    assert!(!text(finding(&built_ahead, "one-off-cost")).contains("spir64_gen"));
}

#[test]
fn the_plugins_wait_for_a_kernel_is_no_cost_of_its_launch() {
    let report = report(log("plugin.txt"));
    assert_eq!(warnings(&report), [""; 0]);
    assert_says(finding(&report, "hot-kernel"), &["`flux_l84`", commands::UNITRACE_COUNTERS]);
}

#[test]
fn the_plugins_name_of_a_gpu_selects_it() {
    for (name, device) in [("plugin.txt", "max1100"), ("plugin-old.txt", "max1550-stack")] {
        assert_eq!(report(log(name)).hardware.unwrap().device.as_deref(), Some(device));
    }
}

#[test]
fn a_timeline_and_its_summary_are_one_run() {
    let totals = report(log("unitrace-timeline.txt")).totals;
    assert_eq!((totals.ranks, totals.kernel_launches, totals.copies_to_device), (Some(1), Some(3), Some(1)));
}

#[test]
fn counters_place_a_kernel_and_are_not_asked_for_again() {
    let timing = device_timing(&[("_ZTSZ4mainE5Relax", 5000, 420_000)]);
    let report = report_with(timing + &log("unitrace-counters.txt"), &on_device("aurora"));
    assert_eq!(report.totals.kernel_launches, Some(5000));
    assert_says(finding(&report, "hot-kernel"), &["If memory limits a kernel, make it move fewer bytes"]);
    for report in [report, report_with(log("unitrace-counters.txt"), &Options::default())] {
        assert!(!all_advice(&report).contains(commands::UNITRACE_COUNTERS), "{}", all_advice(&report));
    }
}

fn logs_with_faults() -> [(String, &'static str); 4] {
    let work = ("step[SIMD32 {4096; 1; 1} {256; 1; 1}]", 100, 1_000_000);
    let allocations = "Function, Calls, Time (ns), Time (%), Average (ns), Min (ns), Max (ns)\n\
                       zeMemAllocDevice, 4000, 800000000, 66.67, 200000, 150000, 300000\n\
                       zeMemFree, 4000, 400000000, 33.33, 100000, 80000, 200000\n";
    [
        (device_timing(&[("step[SIMD32 {1; 1; 1} {1; 1; 1}]", 10, 400_000_000)]), "serial-kernel"),
        (device_timing(&[("step[SIMD32 {64; 1; 1} {256; 1; 1}]", 500_000, 2500)]), "small-kernels"),
        (device_timing(&[work, ("zeCommandListAppendMemoryCopy(H2D)[67108864]", 100, 30_000_000)]), "slow-link"),
        (format!("{allocations}{}", device_timing(&[work])), "repeated-allocation"),
    ]
}

#[test]
fn the_rules_for_summaries_apply() {
    for (log, rule) in logs_with_faults() {
        finding(&report_with(log, &on_device("aurora")), rule);
    }
}

#[test]
fn no_advice_names_another_vendors_tool_or_call() {
    let fixtures = std::fs::read_dir(root().join("fixtures/logs/intel")).unwrap();
    let fixtures = fixtures.map(|entry| std::fs::read_to_string(entry.unwrap().path()).unwrap());
    for log in fixtures.chain(logs_with_faults().map(|(log, _)| log)) {
        for options in [Options::default(), on_device("aurora")] {
            let advice = all_advice(&report_with(&log, &options));
            for word in ["nsys", "ncu ", "cuda", "CUDA", "NVTX", "nvidia", "rocprof", "`hip", "__launch_bounds__"] {
                assert!(!advice.contains(word), "{word} in:\n{advice}");
            }
        }
    }
}
