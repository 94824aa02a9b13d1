//! The table of formats. A new format is one module and one row here.
//!
//! Where two formats could begin with the same line, the earlier row gets it.

mod apex;
mod cray;
mod failure;
mod gpu_fault;
mod maqao;
pub mod ncu;
mod nsys;
mod nvhpc;
mod nvprof;
mod omptarget;
mod ptxas;
pub mod rocprof;
mod sanitizer;
mod torch;
mod unsupported;

pub(crate) use self::unsupported::note_on_unsupported_output;
use crate::format::LogFormat;

pub static FORMATS: &[LogFormat] = &[
    // Runtimes and compilers.
    cray::FORMAT,
    cray::messages::FORMAT,
    nvhpc::feedback::FORMAT,
    nvhpc::notify::FORMAT,
    nvhpc::timing::FORMAT,
    nvhpc::errors::FORMAT,
    omptarget::FORMAT,
    gpu_fault::FORMAT,
    ptxas::FORMAT,
    sanitizer::FORMAT,
    // Profilers.
    nsys::FORMAT,
    ncu::FORMAT,
    nvprof::FORMAT,
    rocprof::FORMAT,
    torch::FORMAT,
    apex::FORMAT,
    maqao::FORMAT,
    // Failures that any log may hold.
    failure::build::FORMAT,
    failure::libgomp::FORMAT,
    failure::gpu_call::FORMAT,
    failure::process_end::FORMAT,
];
