//! The words for the rows of a flat profile, and for checking a change to work on the CPU.

use offlens_model::{CpuFunction, HostWork, Prose, code, units::percent};

use super::phrases::list;

/// How to check a change that can reorder arithmetic. `expectation` is a sentence on the figure that must change.
pub fn check_by_new_profile(expectation: &str) -> Option<Prose> {
    Some(format!(
        "Profile the same input again, in the same way. {expectation} The program's results must be the same, apart \
         from rounding in the last digits."
    ))
}

/// It completes "20% of the time is spent".
pub fn name_of_work(work: HostWork) -> &'static str {
    match work {
        HostWork::Program => "in the program's own routines",
        HostWork::Intrinsic => "in small functions of the language",
        HostWork::NumericalLibrary => "in numerical libraries",
        HostWork::Communication => "in communication",
        HostWork::InputOutput => "in input and output",
        HostWork::ThreadRuntime => "in threads that start or wait",
        HostWork::GpuRuntime => "in calls to the GPU",
        HostWork::OtherLibrary => "in other libraries and the system",
        HostWork::Unnamed => "in code that the profile does not name",
    }
}

/// "`a` (20%) and `b` (7.5%)".
pub fn rows_with_shares(rows: &[CpuFunction]) -> Prose {
    list(rows.iter().map(|row| format!("{} ({})", code(row.shown_name()), percent(row.coverage))))
}

/// For a legend or a table.
pub fn label_of_work(work: HostWork) -> &'static str {
    match work {
        HostWork::Program => "Other routines",
        HostWork::Intrinsic => "Small functions",
        HostWork::NumericalLibrary => "Numerical libraries",
        HostWork::Communication => "Communication",
        HostWork::InputOutput => "Input and output",
        HostWork::ThreadRuntime => "Threads",
        HostWork::GpuRuntime => "Calls to the GPU",
        HostWork::OtherLibrary => "Libraries and system",
        HostWork::Unnamed => "Unnamed",
    }
}
