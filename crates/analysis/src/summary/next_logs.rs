//! Which further log would sharpen the answer.

use offlens_model::{Counters, Layer, NextLog, ProgrammingModel, Severity, Toolchain, Vendor, commands};

use super::uses_gpu;
use crate::{
    Context,
    rules::{
        Diagnosis,
        data::{repeated_transfer, transfer_bound},
        dispatches::is_timed_by_dispatches,
        kernels::{hot_kernel, serial_kernel, slow_twin, underfilled_gpu},
    },
    run::Run,
};

/// A report suggests at most so many logs. Judged: each costs the user another run.
const MAX_NEXT_LOGS: usize = 3;

/// The most useful comes first.
pub fn next_logs(analysis: &Context, diagnosis: &Diagnosis) -> Vec<NextLog> {
    let run = &analysis.run;
    // Kokkos's timers may be of a run on a CPU. Their findings name the next measurement themselves.
    if run.is_failed_build() || is_timed_by_dispatches(run) {
        return Vec::new();
    }
    let known = KnownSoFar {
        run,
        diagnosis,
        vendor: analysis.vendor(),
        has_times: run.kernels.iter().any(|kernel| kernel.time.is_some()) && !diagnosis.process.scope.replayed,
        has_array_names: run.transfers.iter().any(|row| row.array.is_some()),
        has_failed: diagnosis.findings.iter().any(|finding| finding.severity == Severity::Error),
    };
    let logs = [
        known.runtime_trace(),
        known.profile(),
        known.copy_trace(),
        known.counters(),
        known.compiler_feedback(),
        known.wall_time(),
    ];
    logs.into_iter().flatten().take(MAX_NEXT_LOGS).collect()
}

/// Each method suggests one kind of log, if that would add to what is known.
struct KnownSoFar<'a> {
    run: &'a Run<'a>,
    diagnosis: &'a Diagnosis<'a>,
    vendor: Vendor,
    has_times: bool,
    has_array_names: bool,
    has_failed: bool,
}

fn suggest(gives: &str, command: &str) -> Option<NextLog> {
    Some(NextLog { gives: gives.into(), command: command.into() })
}

impl KnownSoFar<'_> {
    fn runtime_trace(&self) -> Option<NextLog> {
        let run = self.run;
        let has_runtime_error =
            run.profile.sections.iter().any(|section| section.scope.runtime && !section.errors.is_empty());
        let would_explain_failure = has_runtime_error && run.accounts().all(|process| process.allocations.is_empty());
        let has_directives =
            matches!(run.programming_model, Some(ProgrammingModel::OpenAcc | ProgrammingModel::OpenMp));
        let may_copy_too_much = !self.has_times
            || self.diagnosis.has_finding_of(&transfer_bound::RULE)
            || self.diagnosis.has_finding_of(&repeated_transfer::RULE);
        let would_explain_copies = has_directives && uses_gpu(run) && may_copy_too_much;
        let names_arrays = run.toolchain != Some(Toolchain::Gcc);
        if self.has_array_names || !names_arrays || !(would_explain_failure || would_explain_copies) {
            return None;
        }
        let command = commands::runtime_trace(run.toolchain, run.programming_model);
        suggest("This command shows which arrays the program maps and copies, and on which source lines.", command)
    }

    fn profile(&self) -> Option<NextLog> {
        let has_calls = self.run.calls.iter().any(|call| matches!(call.layer, Layer::Api | Layer::System));
        if self.has_times || self.has_failed || !(uses_gpu(self.run) || has_calls) {
            return None;
        }
        let command = commands::gpu_trace(self.vendor);
        suggest("This command times the kernels and the copies of the whole run.", command)
    }

    fn copy_trace(&self) -> Option<NextLog> {
        let lacks_sizes = self.run.transfers.iter().any(|row| row.bytes.is_none());
        let would_help = self.has_times && lacks_sizes && self.diagnosis.has_finding_of(&transfer_bound::RULE);
        if !would_help || self.vendor == Vendor::Amd || self.has_array_names {
            return None;
        }
        suggest(
            "This command shows the size of each copy, and whether its memory is pinned. offlens can then judge \
             the speed of the link.",
            commands::gpu_trace(self.vendor),
        )
    }

    fn counters(&self) -> Option<NextLog> {
        let has_counters = self.run.kernels.iter().any(|kernel| kernel.counters != Counters::default());
        let has_slow_kernel =
            self.diagnosis.has_finding_of(&hot_kernel::RULE) || self.diagnosis.has_finding_of(&slow_twin::RULE);
        if has_counters || !self.has_times || !has_slow_kernel {
            return None;
        }
        let command = commands::kernel_counters(self.vendor, None);
        suggest("This command records the hardware counters, which show what limits the longest kernels.", &command)
    }

    fn compiler_feedback(&self) -> Option<NextLog> {
        // offlens does not read the optimisation reports of Intel's compilers.
        if self.vendor == Vendor::Intel {
            return None;
        }
        let about_schedules = [&serial_kernel::RULE, &underfilled_gpu::RULE, &slow_twin::RULE];
        if !self.run.remarks.is_empty() || !about_schedules.iter().any(|rule| self.diagnosis.has_finding_of(rule)) {
            return None;
        }
        let command = commands::compiler_feedback(self.run.toolchain?, self.run.language, self.run.programming_model)?;
        suggest("This command makes the compiler say which loops are parallel, and why the others are not.", &command)
    }

    fn wall_time(&self) -> Option<NextLog> {
        let diagnosis = self.diagnosis;
        let has_unbounded_saving = diagnosis.saving.is_some() && diagnosis.costs.wall.is_none();
        if !has_unbounded_saving || !uses_gpu(self.run) || diagnosis.process.scope.replayed {
            return None;
        }
        suggest(
            "Time the run without any profiler or trace, since no saving can be larger than the wall time. Enter \
             the wall time under Hardware on the page, or with `--wall`.",
            commands::WALL_TIME,
        )
    }
}
