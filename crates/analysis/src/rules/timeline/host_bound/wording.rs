//! The words for a GPU that waits for the CPU.

use offlens_model::{
    Prose, Vendor, code, commands,
    units::{percent, seconds},
};

use super::{CpuWork, Culprit, HostBound};
use crate::rules::{
    Wording,
    kernels::checks::{Results, check_wall_time},
    wording::phrases::{if_some, list, times},
};

impl Culprit {
    /// "in `fwrite` within `output`". `None` where the profile names nothing.
    fn place(&self) -> Option<Prose> {
        match (&self.inner, &self.range) {
            (Some(inner), Some(range)) => Some(format!("in {} within {}", code(inner), code(range))),
            (Some(only), None) | (None, Some(only)) => Some(format!("in {}", code(only))),
            (None, None) => None,
        }
    }

    fn describe(&self) -> Prose {
        format!(
            "{} {}",
            seconds(self.seconds),
            self.place().unwrap_or_else(|| "in code that the profile does not name".into())
        )
    }
}

impl HostBound {
    fn how_to_find_out(&self) -> Prose {
        match self.work {
            CpuWork::Python if !self.has_ranges => {
                " To see which code the CPU runs, put `torch.profiler.record_function` around each part of a step, \
                 and profile again."
                    .into()
            }
            CpuWork::OwnCode if !self.has_ranges => {
                let marker = match self.vendor {
                    Vendor::Nvidia => "NVTX",
                    Vendor::Amd => "ROCTx",
                    Vendor::Intel => "ITT",
                };
                format!(
                    " To see which code the CPU runs, mark each part of a step with {marker} ranges. Then run `{}`.",
                    commands::gpu_trace(self.vendor)
                )
            }
            _ => Prose::new(),
        }
    }

    fn what_to_change(&self) -> &'static str {
        match self.work {
            CpuWork::Allocation => {
                "Allocate the buffers once, before the first step, and reuse them. Or take the buffers from a memory \
                 pool."
            }
            CpuWork::Mpi => {
                "Let kernels run while MPI communicates. Start the messages with `MPI_Isend` and `MPI_Irecv`, or with \
                 a non-blocking collective such as `MPI_Iallreduce`. Then launch the kernels that do not use the \
                 message buffers, and only then call `MPI_Waitall`. If the ranks wait for a slower rank, fix that \
                 load imbalance first."
            }
            CpuWork::System => {
                "Read or write less often, if this work is input or output. Or launch the next kernels first, and let \
                 the CPU work on its own copy of the data."
            }
            CpuWork::DataLoader => {
                "Give the `DataLoader` more `num_workers`, and set `persistent_workers=True`. The workers then \
                 prepare the next batches while the GPU works. Random augmentations then use other random numbers, \
                 which changes the results."
            }
            CpuWork::PyTorchOperators => {
                "Try `torch.compile`, which can change the last digits of the results. Or use a larger batch, which \
                 changes how the training proceeds. Keep the tensors on the GPU. Avoid calls that make the CPU wait \
                 for the GPU, such as `.item()`."
            }
            CpuWork::Python => {
                "Give the `DataLoader` more `num_workers`, if this code loads data. Otherwise, avoid calls such as \
                 `.item()` and `.cpu()` before this code. They make the CPU wait for the GPU, so that the two cannot \
                 work at the same time."
            }
            CpuWork::OwnCode => {
                "Launch the next kernels before the CPU starts this work, and wait for them only afterwards. If the \
                 kernels need the result of this work, move the work to the GPU, or do it less often."
            }
        }
    }
}

impl Wording for HostBound {
    fn title(&self) -> Prose {
        let leader = self.culprits.first().filter(|_| self.is_led_by_first);
        let place = if_some(leader.and_then(Culprit::place), |place| format!(" {place}"));
        let rarely = if self.repeats.is_some() { "" } else { ", but not in every step" };
        format!("the GPU waits {} for the CPU{place}{rarely}", seconds(self.seconds))
    }

    fn detail(&self) -> Vec<Prose> {
        let how_often = match self.repeats {
            Some(waits) => format!("The GPU must wait {}. These waits take", times(waits)),
            None => "A few long pauses take".into(),
        };
        let spent = match self.culprits.as_slice() {
            [] => "During that time, the CPU works in many different places.".into(),
            all @ [Culprit { range: Some(range), .. }, _, ..]
                if all.iter().all(|one| one.range.as_ref() == Some(range)) =>
            {
                let describe = |one: &Culprit| {
                    let place =
                        one.inner.as_deref().map_or("in other code".into(), |inner| format!("in {}", code(inner)));
                    format!("{} {place}", seconds(one.seconds))
                };
                format!("Within {}, the CPU spends {}.", code(range), list(all.iter().map(describe)))
            }
            culprits => format!("During that time, the CPU spends {}.", list(culprits.iter().map(Culprit::describe))),
        };
        vec![format!("{how_often} {} of the time of the program's steps. {spent}", percent(self.share_of_steps))]
    }

    fn why(&self) -> Option<Prose> {
        Some(
            "The CPU launches the next kernel only after its own work. So the times of the CPU and the GPU add up."
                .into(),
        )
    }

    fn condition(&self) -> Option<Prose> {
        self.repeats?;
        let condition = match self.work {
            CpuWork::Allocation => {
                "The buffers must have the same sizes in every step, or you must know their largest size."
            }
            CpuWork::DataLoader => {
                "The fix helps only if the CPU has idle cores, and the storage can deliver data faster."
            }
            CpuWork::PyTorchOperators => {
                "The fix helps only if the GPU also waits without the profiler, which slows every operator."
            }
            _ => {
                "The CPU's work must not write data that the next kernels use. Those kernels must not write data that \
                 the CPU's work uses."
            }
        };
        Some(condition.into())
    }

    fn advice(&self) -> Prose {
        let change = match self.repeats {
            Some(_) => self.what_to_change(),
            None => "Change nothing if this work is set-up or rare output. Such work matters less in a longer run.",
        };
        format!("{change}{}", self.how_to_find_out())
    }

    fn action(&self) -> Option<Prose> {
        let action = match self.work {
            CpuWork::Allocation => "Allocate the buffers once, before the first step",
            CpuWork::Mpi => "Let kernels run while MPI communicates",
            CpuWork::DataLoader => "Give the `DataLoader` more workers",
            CpuWork::PyTorchOperators => "Try `torch.compile`",
            CpuWork::System | CpuWork::Python | CpuWork::OwnCode => "Let kernels run while the CPU does its work",
        };
        self.repeats.map(|_| action.into())
    }

    fn check(&self) -> Option<Prose> {
        self.repeats?;
        Some(match self.work {
            CpuWork::DataLoader | CpuWork::PyTorchOperators | CpuWork::Python => format!(
                "{} For this comparison, keep the batch size and turn random augmentations off.",
                check_wall_time(Results::AllMayRound)
            ),
            CpuWork::Allocation => check_wall_time(Results::Same),
            CpuWork::System => check_wall_time(Results::Overlapped),
            CpuWork::Mpi | CpuWork::OwnCode => check_wall_time(Results::RunInParallel),
        })
    }

    fn assumption(&self) -> Prose {
        let share = if self.work == CpuWork::Allocation {
            "all repeated waits disappear"
        } else if self.can_hide_all {
            "the GPU works during all repeated waits"
        } else if self.work.is_pytorch() {
            "the GPU's work fills as much of the repeated waits as it can, and that at least half of their time \
             disappears"
        } else {
            "the GPU's work fills as much of the repeated waits as it can, and that at least a quarter of their time \
             disappears"
        };
        format!("This assumes that {share}. The profiler's own cost is first subtracted from the measured waits.")
    }
}
