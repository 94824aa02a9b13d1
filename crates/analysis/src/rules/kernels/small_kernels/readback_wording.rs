//! The words for a loop that reads a value back in every step.
//!
//! There is no snippet: both cures change the loop itself, which no log shows.

use offlens_model::{
    ProgrammingModel, Prose, code, commands,
    units::{bytes, count, seconds},
};

use super::readback::{LoopWork, ReadbackLoop};
use crate::rules::{
    Wording,
    kernels::checks::{Results, check_wall_time},
    wording::phrases::{at_places, capitalized, names, names_or, paragraph},
};

const CHECK_EVERY_FEW_STEPS: &str = "copy and test the value only in every tenth step, if extra steps after the end \
                                     do no harm. Extra steps are harmless in a search that has nothing left to find. \
                                     A solver takes up to nine more steps, which changes the last digits of its \
                                     result. A solver that divides by its residual can fail.";

impl ReadbackLoop {
    fn value(&self) -> Prose {
        names_or(&self.values, "a small value")
    }

    fn describe_work(&self) -> Prose {
        let sizes = match self.work {
            LoopWork::Timed { seconds: work } => return format!("The kernels work for only {}.", seconds(work)),
            LoopWork::Untimed { threads, bytes: data } => [
                threads.map(|threads| format!("No kernel has more than {} threads or iterations.", count(threads))),
                data.map(|data| format!("The log shows {} of data on the GPU.", bytes(data as f64))),
            ],
        };
        format!(
            "{} So the kernels are probably short, but the log has no times. To measure them, run {}.",
            paragraph(sizes.into_iter().flatten()),
            code(commands::gpu_trace(self.vendor))
        )
    }

    fn how_to_move_loop(&self) -> Prose {
        let how = match self.model {
            Some(ProgrammingModel::OpenMp) => {
                "one `target parallel` region without `teams`. Make each kernel an `omp for` loop (Fortran: `omp do`) \
                 inside that region"
            }
            Some(ProgrammingModel::OpenAcc) => {
                "one `parallel num_gangs(1)` region. Make each kernel a `loop vector` inside that region"
            }
            _ => "one kernel with one block. Put a barrier where each of the old kernels ended",
        };
        format!(
            "Move the loop to the GPU, into {how}. Use only one block, because blocks cannot wait for each other. One \
             block saves little with more than 100,000 elements. With a million elements, one block is slower than \
             the present code."
        )
    }
}

impl Wording for ReadbackLoop {
    fn title(&self) -> Prose {
        format!("a loop of tiny kernels waits for {} from the GPU {} times", self.value(), count(self.readbacks))
    }

    fn detail(&self) -> Vec<Prose> {
        let what = format!(
            "Every step launches {} and copies {} back to the CPU{}. The {} launches and {} small copies take about \
             {}, which is {} for each wait.",
            names(&self.kernels),
            self.value(),
            at_places(&self.sites),
            count(self.launches),
            count(self.small_copies),
            seconds(self.latency_seconds),
            seconds(self.latency_seconds_per_readback)
        );
        vec![what, self.describe_work()]
    }

    fn why(&self) -> Option<Prose> {
        let why = "The CPU must wait for the value before it can launch the next step. So the GPU is idle during \
                   every launch and every small copy.";
        Some(why.into())
    }

    fn condition(&self) -> Option<Prose> {
        if self.model == Some(ProgrammingModel::PyTorch) {
            return Some("The next step must not depend on what the CPU does with the value.".into());
        }
        let are_short = match self.work {
            LoopWork::Timed { .. } => "",
            LoopWork::Untimed { .. } => " The fix helps only if each kernel takes just a few microseconds.",
        };
        let extra_steps = if self.fits_one_block {
            ""
        } else {
            " A few extra steps after the end must do no harm, although they change the last digits of a solver's \
             result."
        };
        Some(format!(
            "The CPU must use the value only to end the loop. The CPU must do no other work in the loop, such as MPI \
             calls or output.{extra_steps}{are_short}"
        ))
    }

    fn advice(&self) -> Prose {
        if self.model == Some(ProgrammingModel::PyTorch) {
            return "Find the code that reads a tensor in every step, such as `.item()`, `float()`, `print` or an \
                    `if`. Keep sums and logs in tensors on the GPU, and read them once after the loop. If the value \
                    ends the loop, test the value only every few steps. Do that only if extra steps do no harm."
                .into();
        }
        let fixes = if self.fits_one_block {
            format!("{} As another fix, {CHECK_EVERY_FEW_STEPS}", self.how_to_move_loop())
        } else {
            capitalized(CHECK_EVERY_FEW_STEPS)
        };
        format!(
            "{fixes} Do not simply remove the copy of {}, and do not leave it to a data region. The CPU would then \
             read an old value.",
            names_or(&self.values, "the value")
        )
    }

    fn action(&self) -> Option<Prose> {
        let action =
            if self.fits_one_block { "Move the whole loop to the GPU" } else { "Read the value on the CPU less often" };
        Some(action.into())
    }

    fn check(&self) -> Option<Prose> {
        let steps = "Also compare the number of steps. It may grow only by the extra steps between two tests.";
        Some(format!("{} {steps}", check_wall_time(Results::AllMayRound)))
    }

    fn assumption(&self) -> Prose {
        if self.are_gaps_measured {
            return "This assumes that nine tenths of the gaps between launches and copies disappear. The profiler's \
                    own cost is first subtracted from the measured gaps."
                .into();
        }
        let launches = if self.fits_one_block {
            "With the loop on the GPU, most of the launches disappear too."
        } else {
            "The launches cost a quarter less, because the CPU can launch while the GPU works."
        };
        format!(
            "This assumes that nine tenths of the small copies disappear. {launches} The time of each launch and copy \
             is estimated."
        )
    }
}
