//! What nsys prints between its tables.

use offlens_model::Layer;

use crate::{
    line::Line,
    scan::{after, before, contains_in_any_case, ends_with_any, starts_with_any},
};

/// `** CUDA API Summary (cuda_api_sum):`
pub fn is_title(line: &Line) -> bool {
    line.text.ends_with("):") && line.text.contains("** ")
}

/// Whether nsys says in this line what it is doing. In old versions that is also a table's title.
pub fn is_progress(text: &str) -> bool {
    // This runs on a program's own output too, so the first letter turns most lines away.
    match text.as_bytes().first() {
        Some(b'[') => {
            after(text, "] ").is_some_and(|step| starts_with_any(step, &["Executing '", "[0%"]) || step.contains("%] "))
        }
        Some(b'S') => text.starts_with("SKIPPED: ") && text.contains(" contain "),
        Some(b'C' | b'E' | b'G' | b'N' | b'O' | b'P' | b'R') => {
            is_old_title(text) || runs_report(text) || text.starts_with("Executing '") || begins_profile(text)
        }
        _ => false,
    }
}

pub fn begins_profile(text: &str) -> bool {
    text.ends_with(".qdstrm'") || text.starts_with("Generating SQLite")
}

fn is_old_title(text: &str) -> bool {
    text.contains(" Statistics")
        && starts_with_any(text, &["CUDA ", "Operating System", "NVTX ", "Generating ", "OpenMP "])
}

fn runs_report(text: &str) -> bool {
    starts_with_any(text, &["Processing [", "Running [", "Exporting ["]) && text.contains(".sqlite")
}

pub fn is_noise(text: &str) -> bool {
    let starts =
        ["+--", "Generated:", "NOTICE: Existing SQLite", "It is assumed file was", "Consider using --force-export"];
    starts_with_any(text, &starts) || ends_with_any(text.trim_end_matches('"'), &[".nsys-rep", ".sqlite", ".qdrep"])
}

const LAYER_WORDS: &[(&[&str], Layer)] = &[
    (&["nvtx_sum", "nvtxsum", "nvtx push", "nvtx range summary", "mpi"], Layer::Range),
    (&["openacc", "openmp"], Layer::Construct),
    (&["osrt", "operating system", "syscall", "opengl", "vulkan", "dx11", "dx12"], Layer::System),
];

/// What the title above a table adds to its header.
#[derive(Default)]
pub struct NsysTitle {
    pub layer: Option<Layer>,
    pub size_unit: Option<&'static str>,
}

impl NsysTitle {
    /// Takes a title or a line of progress, which may hold the path of the report's script.
    pub fn parse(text: &str) -> Self {
        // Version 2019 may print "Generating" for the next table before it prints the current one, so that is no title.
        if starts_with_any(text, &["SKIPPED", "Generating"]) || text.contains("%] ") {
            return Self::default();
        }
        let report = before(text.rsplit(['/', '\\', '[']).next().unwrap_or(text), ".py");
        let layer = LAYER_WORDS.iter().find(|(words, _)| words.iter().any(|word| contains_in_any_case(report, word)));
        Self {
            layer: layer.map(|&(_, layer)| layer),
            size_unit: ["KiB", "MiB", "bytes"].into_iter().find(|unit| report.contains(unit)),
        }
    }
}
