//! What `untracked-time` says of time that no timer and no GPU work explains.

use offlens_model::{
    Prose, code, commands,
    units::{factor, percent, seconds},
};

use super::{AroundSteps, IdleGpu, RangeMarker, UntrackedInTree};
use crate::rules::Wording;

const LIMITS_OTHER_FIXES: &str = "Faster kernels do not shorten this time.";
const CHECK_OF_MARKS: &str = "The new profile must show which phase or routine takes this time.";

fn advice_to_mark_phases(marker: &RangeMarker) -> Prose {
    let marker = match marker {
        RangeMarker::KokkosRegion => "`Kokkos::Profiling::pushRegion`",
        RangeMarker::RecordFunction => "`torch.profiler.record_function`",
        RangeMarker::Timer => "timers",
        RangeMarker::Roctx => "ROCTx ranges",
        RangeMarker::Nvtx => "NVTX ranges",
    };
    format!(
        "Mark the program's phases with {marker}, and profile it again. Useful phases are set-up, input and output, \
         MPI and the time loop. Or measure the routines on the CPU: {}.",
        code(commands::PERF_REPORT)
    )
}

impl Wording for UntrackedInTree {
    fn title(&self) -> Prose {
        format!("{} of the run is outside all timers", percent(self.share))
    }

    fn detail(&self) -> Vec<Prose> {
        vec![format!(
            "The run takes {}, and no timer covers {} of it. The CPU spends this time, probably on set-up. A tree of \
             timers does not show when the time passes, so it cannot prove that.",
            seconds(self.run_seconds),
            seconds(self.seconds)
        )]
    }

    fn why(&self) -> Option<Prose> {
        Some(LIMITS_OTHER_FIXES.into())
    }

    fn advice(&self) -> Prose {
        advice_to_mark_phases(&self.marker)
    }

    fn check(&self) -> Option<Prose> {
        Some(CHECK_OF_MARKS.into())
    }
}

impl Wording for AroundSteps {
    fn title(&self) -> Prose {
        format!("{} of the run passes before and after the GPU's work", percent(self.share))
    }

    fn detail(&self) -> Vec<Prose> {
        vec![format!(
            "This is {} of a run of {}. The time probably goes to set-up and output. These would be a smaller part of \
             a run with more steps.",
            seconds(self.seconds),
            seconds(self.run_seconds)
        )]
    }

    fn why(&self) -> Option<Prose> {
        Some(LIMITS_OTHER_FIXES.into())
    }

    fn advice(&self) -> Prose {
        advice_to_mark_phases(&self.marker)
    }

    fn check(&self) -> Option<Prose> {
        Some(CHECK_OF_MARKS.into())
    }
}

impl Wording for IdleGpu {
    fn title(&self) -> Prose {
        let total = if self.is_total_wall_time { "the run" } else { "the time from the first to the last event" };
        format!("The GPU work in this log fills only {} of {total}", percent(self.busy_share))
    }

    fn detail(&self) -> Vec<Prose> {
        vec![format!(
            "The GPU works for {} out of {}. The other {} go to the CPU, or to work that the log does not show.",
            seconds(self.busy_seconds),
            seconds(self.total_seconds),
            seconds(self.idle_seconds)
        )]
    }

    fn why(&self) -> Option<Prose> {
        Some(format!(
            "{LIMITS_OTHER_FIXES} Even if the GPU's work took no time, the speedup would be only {}.",
            factor(self.speedup_without_gpu_time)
        ))
    }

    fn advice(&self) -> Prose {
        let mark_phases = advice_to_mark_phases(&self.marker);
        if !self.has_staged_copies {
            return mark_phases;
        }
        format!(
            "Remove the repeated copies first, as their finding describes. The runtime passes each copy through a \
             buffer on the CPU, and the log leaves that time out. {mark_phases}"
        )
    }

    fn action(&self) -> Option<Prose> {
        Some("Measure what the CPU does while the GPU is idle".into())
    }

    fn check(&self) -> Option<Prose> {
        Some(CHECK_OF_MARKS.into())
    }
}
