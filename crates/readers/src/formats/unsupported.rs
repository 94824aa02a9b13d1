//! Knows the reports of tools that offlens does not read, so that it can say whose they are.

use super::FORMATS;
use crate::{format::UnsupportedOutput, scan::starts_with_any};

/// An entry has no effect once [`FORMATS`] has a format of the same name.
const OTHER_TOOLS: &[UnsupportedOutput] = &[
    UnsupportedOutput { tool: "CrayPat", line_starts: &["CrayPat/X:", "Table 1:  Profile by"] },
    UnsupportedOutput { tool: "gprof", line_starts: &["Flat profile:"] },
    UnsupportedOutput { tool: "perf", line_starts: &["Performance counter stats for", "# Overhead "] },
    UnsupportedOutput { tool: "VTune", line_starts: &["vtune: ", "Top Hotspots"] },
    UnsupportedOutput { tool: "Score-P", line_starts: &["Estimated aggregate size of event trace"] },
    UnsupportedOutput { tool: "TAU", line_starts: &["%Time    Exclusive    Inclusive"] },
    UnsupportedOutput { tool: "cProfile", line_starts: &["ncalls  tottime"] },
    UnsupportedOutput { tool: "unitrace", line_starts: &["=== API Timing Results", "=== Device Timing Results"] },
    UnsupportedOutput { tool: "Intel's OpenMP plugin profile", line_starts: &["LIBOMPTARGET_PLUGIN_PROFILE("] },
    UnsupportedOutput { tool: "GCC's GOMP_DEBUG", line_starts: &["GOACC_parallel_keyed:"] },
    UnsupportedOutput { tool: "Kokkos Tools", line_starts: &["BEGIN KOKKOS PROFILING REPORT"] },
    UnsupportedOutput { tool: "rocprof-compute (Omniperf)", line_starts: &["0. Top Stat"] },
    UnsupportedOutput { tool: "Intel's optimisation report", line_starts: &["LOOP BEGIN at "] },
    UnsupportedOutput { tool: "mpiP", line_starts: &["@ mpiP"] },
];

const CHROME_TRACE_STARTS: &[&str] = &["{\"traceEvents\"", "\"traceEvents\""];
const CHROME_TRACE_IN_TEXT: &str = "A Chrome trace stands amid other text. Give it whole, as a file of its own.";

/// A sentence on the tool that wrote this line, if it is one that offlens does not read.
pub fn note_on_unsupported_output(line: &str) -> Option<String> {
    if starts_with_any(line, CHROME_TRACE_STARTS) {
        return Some(CHROME_TRACE_IN_TEXT.into());
    }
    let of_known_tools = FORMATS.iter().flat_map(|format| format.line_hints.unsupported);
    let output = OTHER_TOOLS.iter().chain(of_known_tools).find(|output| starts_with_any(line, output.line_starts))?;
    if FORMATS.iter().any(|format| format.name == output.tool) {
        return None;
    }
    Some(format!("The input holds output of {}, which offlens does not read.", output.tool))
}
