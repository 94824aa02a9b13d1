//! Input that offlens does not read gets a short refusal, with a command that makes something it does read.

use offlens_model::{Options, commands};

use crate::support::{fixture, report};

/// Judged: two sentences and a command.
const MAX_REFUSAL_BYTES: usize = 260;

#[track_caller]
fn assert_refused(name: &str, bytes: &[u8], phrases: &[&str]) {
    let profile = offlens_readers::read(name, bytes).unwrap();
    let refusal = offlens_analysis::analyze(&profile, &Options::default()).unwrap_err().0;
    assert!(refusal.len() <= MAX_REFUSAL_BYTES && phrases.iter().all(|phrase| refusal.contains(phrase)), "{refusal}");
}

#[test]
fn a_report_of_another_tool_gets_the_command_for_its_question() {
    for (line, tool, command) in [
        (" Performance counter stats for './heat':", "`perf stat`", commands::PERF_REPORT),
        ("Top Hotspots", "VTune", commands::PERF_REPORT),
        ("@ mpiP", "mpiP", commands::PERF_REPORT),
        ("0. Top Stats", "rocprof-compute", commands::ROCPROF_TRACE),
        ("BACKEND_ZE | 1 Hostnames | 1 Processes | 1 Threads |", "iprof", commands::UNITRACE_TIMING),
        ("GOACC_parallel_keyed: mapnum=3", "GOMP_DEBUG", "`nsys profile -f true -o run ./app` (writes run.nsys-rep)"),
        ("omptarget --> Init target library!", "LIBOMPTARGET_DEBUG", "LIBOMPTARGET_INFO=57"),
        ("Self CPU time total: 2.5ms", "PyTorch", commands::PRINT_PYTORCH_TABLE),
    ] {
        assert_refused("log", format!("{line}\n").as_bytes(), &[tool, command]);
    }
}

#[test]
fn a_tools_raw_file_gets_its_converter() {
    let zeros = [0; 64];
    let files: [(&str, &[u8], &str); 9] = [
        ("gmon.out", b"gmon\x01\0\0\0\0\0\0\0", commands::GMON_TO_TEXT),
        ("renamed", b"PERFILE2h\0\0\0\0\0\0\0", commands::PERF_DATA_TO_TEXT),
        ("app+pat/ap2-files/000000.ap2", b"SQLite format 3\0", commands::CRAYPAT_DATA_TO_TEXT),
        ("000000.xf", &zeros, commands::CRAYPAT_DATA_TO_TEXT),
        ("run.cali", b"__rec=node,id=12,attr=10,data=64\n", commands::CALIPER_DATA_TO_TEXT),
        ("node07-31544.dat", &zeros, commands::KOKKOS_TIMER_TO_TEXT),
        ("profile.0.0.0", b"12 templated_functions_MULTI_TIME\n", commands::TAU_PROFILE_TO_TEXT),
        ("profile.cubex", &zeros, commands::PERF_REPORT),
        ("traces.otf2", &zeros, commands::PERF_REPORT),
    ];
    for (name, bytes, command) in files {
        assert_refused(name, bytes, &[command]);
    }
    assert_refused("mesh.dat", &zeros, &["binary data"]);
}

#[test]
fn unknown_text_is_quoted_without_a_list_of_formats() {
    assert_refused("log", b"Dear colleague,\n", &["No known log", "`Dear colleague,`"]);
}

#[test]
fn the_last_rows_of_a_table_get_a_hint_about_its_header() {
    for name in [
        "examples/ocean-maqao.txt",
        "logs/maqao/loops.md",
        "logs/nsys/trace.csv",
        "logs/nvprof/trace.csv",
        "logs/rocprof/kernel_stats.csv",
        "logs/tau/cuda.txt",
    ] {
        let table = String::from_utf8(fixture(name)).unwrap();
        let last_rows: Vec<&str> = table.trim_end().lines().rev().take(2).collect();
        assert_refused("rows", last_rows.join("\n").as_bytes(), &["without its header"]);
    }
}

#[test]
fn a_report_that_is_not_read_leaves_the_rest_of_the_input_alone() {
    let log = [fixture("logs/intel/plugin.txt"), b" Performance counter stats for './heat':\n".into()].concat();
    let report = report(log);
    assert_eq!(report.totals.kernel_launches, Some(1100));
    assert!(report.caveats.iter().any(|caveat| caveat.text.contains("`perf stat`")));
}
