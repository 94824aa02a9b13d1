//! The profilers' own files, as the page and `docs/formats.md` describe them.
//!
//! `offlens-profiles` reads them. They are described here because the page lists them before it loads that crate.

use offlens_model::commands;

pub struct ProfileFormat {
    pub name: &'static str,
    /// The usual endings of such a file's name. The file is known by its content.
    pub endings: &'static str,
    /// The command that writes such a file.
    pub command: &'static str,
    pub tells: &'static str,
}

pub static PROFILE_FORMATS: &[ProfileFormat] = &[
    ProfileFormat {
        name: "Nsight Systems",
        endings: "`.nsys-rep`, `.qdrep`, `.sqlite`",
        command: commands::NSYS_GPU_TRACE,
        tells: "when each kernel, copy, API call and NVTX range ran, which shows why the GPU waits",
    },
    ProfileFormat {
        name: "Nsight Compute",
        endings: "`.ncu-rep`, `.ncu-repz`",
        command: commands::NCU_REPORT,
        tells: "each kernel's hardware counters, which show why the kernel is slow",
    },
    ProfileFormat {
        name: "rocprofv3 and rocprof",
        endings: "`.db` of ROCm 7, `results.json` of rocprof v1",
        command: commands::ROCPROF_DATABASE,
        tells: "when each kernel, copy and API call ran, which shows why the GPU waits",
    },
    ProfileFormat {
        name: "PyTorch's profiler",
        endings: "`.json`, `.json.gz`",
        command: commands::PYTORCH_TRACE,
        tells: "when each kernel, copy and operator ran, which shows in which operator the GPU waits",
    },
];
