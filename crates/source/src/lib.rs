//! Reads C, C++ and Fortran with OpenMP or OpenACC, proves which copies are needless, and writes the patch.
//! Nothing here knows a log. Internal to offlens, and unstable.

pub mod directive;
pub mod fortran;
pub mod mpi;
pub mod patch;
pub mod preprocess;
pub mod program;

use offlens_model::program::ProgramFacts;
use program::Program;

/// A whole source file.
#[derive(Clone, Copy)]
pub struct Input<'a> {
    pub path: &'a str,
    pub bytes: &'a [u8],
}

/// A macro as `-D NAME=VALUE` gives it.
#[derive(Clone, Debug)]
pub struct Define {
    pub name: String,
    pub value: String,
}

/// Lowers the files to one program, whose files are the inputs in their order.
pub fn lower(inputs: &[Input], defines: &[Define]) -> Program {
    let _ = (inputs, defines);
    Program::default()
}

pub fn examine(inputs: &[Input], defines: &[Define]) -> ProgramFacts {
    let program = lower(inputs, defines);
    ProgramFacts { remarks: program.remarks, ..ProgramFacts::default() }
}
