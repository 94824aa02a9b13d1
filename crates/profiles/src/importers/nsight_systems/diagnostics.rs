//! Says in our own words why a profile is empty or lacks events. The profiler's messages can hold paths, and are not kept.

use offlens_model::commands;
use offlens_readers::importing::ProfilerSection;

/// What is missing comes before its possible reasons.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Diagnostic {
    NoCuda,
    EventsDropped,
    WorkMissing,
    UnknownWork,
    StoppedEarly,
    TracingFailed,
    DriverTooNew,
}

/// Parts of the profiler's messages. The first match decides.
const PHRASES: &[(&str, Diagnostic)] = &[
    ("CUPTI events might be missing", Diagnostic::EventsDropped),
    ("incomplete CUPTI events dropped", Diagnostic::EventsDropped),
    ("CUPTI events were detected incomplete", Diagnostic::EventsDropped),
    ("Not all CUDA events might have been collected", Diagnostic::StoppedEarly),
    ("CUPTI_ERROR_", Diagnostic::TracingFailed),
    ("CUDA injection initialization failed", Diagnostic::TracingFailed),
    ("is not supported by this build of Nsight Systems", Diagnostic::DriverTooNew),
];

impl Diagnostic {
    pub fn of_message(text: &str) -> Option<Self> {
        PHRASES.iter().find(|(phrase, _)| text.contains(phrase)).map(|&(_, diagnostic)| diagnostic)
    }

    pub fn note(self) -> String {
        match self {
            Self::NoCuda => format!(
                "Nsight Systems recorded no CUDA activity: either the program never used the GPU, or CUDA was not traced. \
                 To trace it, run `{}`.",
                commands::NSYS_TRACE_WITH_CUDA
            ),
            Self::EventsDropped => {
                "Nsight Systems dropped some of the GPU's events, so the totals are too low. Profile \
                                    fewer steps, and let the program end by itself."
                    .into()
            }
            Self::StoppedEarly => {
                "The recording stopped before the program ended, so its last events may be missing.".into()
            }
            Self::TracingFailed => "Nsight Systems reported an error while it traced CUDA.".into(),
            Self::DriverTooNew => {
                "The CUDA driver is newer than this Nsight Systems supports. Use a newer Nsight Systems.".into()
            }
            Self::WorkMissing => {
                "The program gives the GPU work that Nsight Systems did not record, so its time is not known.".into()
            }
            Self::UnknownWork => format!(
                "The GPU did work of a kind that offlens does not know, which is left out. To see it, run `{}`.",
                commands::NSYS_REPORT_TO_TEXT
            ),
        }
    }

    /// A possible reason for missing events is given only where some are missing.
    pub fn add_to(self, report: &mut ProfilerSection) {
        match self {
            Self::EventsDropped | Self::WorkMissing | Self::UnknownWork => report.mark_incomplete(&self.note(), None),
            Self::DriverTooNew if !report.section().scope.incomplete => {}
            _ => report.note(&self.note(), None),
        }
    }
}
