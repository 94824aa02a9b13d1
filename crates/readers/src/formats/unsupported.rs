//! Knows the reports of tools that offlens does not read, so that it can say whose they are and what to run instead.

use offlens_model::commands;

use super::FORMATS;
use crate::{
    format::{Instead, UnsupportedOutput},
    scan::starts_with_any,
};

const CPU_PROFILE: Instead = Instead { gives: "the time of each routine", command: commands::PERF_REPORT };
const NVIDIA_PROFILE: Instead =
    Instead { gives: "the kernels and copies of an NVIDIA GPU", command: commands::NSYS_GPU_TRACE };
const AMD_PROFILE: Instead = Instead { gives: "the times of kernels and copies", command: commands::ROCPROF_TRACE };
const INTEL_PROFILE: Instead = Instead { gives: "the times of kernels and copies", command: commands::UNITRACE_TIMING };
const KOKKOS_TREE: Instead = Instead {
    gives: "the same tree as text, without `KOKKOS_PROFILE_EXPORT_JSON`",
    command: commands::KOKKOS_SPACE_TIME_STACK,
};

const fn output(tool: &'static str, line_starts: &'static [&'static str], instead: Instead) -> UnsupportedOutput {
    UnsupportedOutput { tool, line_starts, instead }
}

const OTHER_TOOLS: &[UnsupportedOutput] = &[
    output("`perf stat`", &["Performance counter stats for"], CPU_PROFILE),
    output("VTune's analysis of a GPU", &["Hottest GPU Computing Tasks"], INTEL_PROFILE),
    output("VTune", &["vtune: ", "Top Hotspots"], CPU_PROFILE),
    output("Score-P", &["Estimated aggregate size of event trace"], CPU_PROFILE),
    output("mpiP", &["@ mpiP"], CPU_PROFILE),
    output("Callgrind", &["# callgrind format", "Profile data file 'callgrind."], CPU_PROFILE),
    output("Intel's optimisation report", &["LOOP BEGIN at "], CPU_PROFILE),
    output("cProfile", &["ncalls  tottime"], NVIDIA_PROFILE),
    output("GCC's `GOMP_DEBUG`", &["GOACC_parallel_keyed:"], NVIDIA_PROFILE),
    output("rocprof-compute (Omniperf)", &["0. Top Stat"], AMD_PROFILE),
    output("iprof (THAPI)", &["BACKEND_ZE |", "BACKEND_CL |"], INTEL_PROFILE),
    output("oneprof", &["== Raw Metrics =="], INTEL_PROFILE),
    output("unitrace's call logging", &[">>>> ["], INTEL_PROFILE),
    output("Kokkos Tools as JSON", &["\"space-time-stack-data\""], KOKKOS_TREE),
];

const CHROME_TRACE_STARTS: &[&str] = &["{\"traceEvents\"", "\"traceEvents\""];
const CHROME_TRACE_IN_TEXT: &str =
    "The input contains a Chrome trace within other text. Give the whole trace as a file of its own.";

/// Two sentences on the tool that wrote this line, if it is one that offlens does not read.
pub fn note_on_unsupported_output(line: &str) -> Option<String> {
    if starts_with_any(line, CHROME_TRACE_STARTS) {
        return Some(CHROME_TRACE_IN_TEXT.into());
    }
    let of_known_tools = FORMATS.iter().flat_map(|format| format.line_hints.unsupported);
    let output = OTHER_TOOLS.iter().chain(of_known_tools).find(|output| starts_with_any(line, output.line_starts))?;
    let UnsupportedOutput { tool, instead: Instead { gives, command }, .. } = output;
    let (command, comment) = commands::split_off_comment(command);
    let remark = if comment.is_empty() { String::new() } else { format!(" ({comment})") };
    Some(format!(
        "The input contains output of {tool}, which offlens does not read. For {gives}, run `{command}`{remark}."
    ))
}
