//! What `repeated-allocation` says.

use offlens_model::{
    ProgrammingModel, Prose, Vendor,
    units::{bytes, counted, seconds},
};

use super::{AllocationCause, ProfiledAllocations, TracedAllocations};
use crate::rules::{
    Wording,
    wording::{
        copies::{MAX_ARRAYS_IN_TITLE, arrays_in_title, check_with_new_log},
        directives::Dialect,
        phrases::{at_places, checklist, if_some, names, times},
    },
};

const ACTION: &str = "Allocate the GPU memory once before the loop";
const ALLOCATION_IS_SLOW: &str = "An allocation takes much longer on the GPU than on the CPU. To free the memory, the \
                                  CPU must also wait for the GPU.";

impl TracedAllocations {
    fn has_copies(&self) -> bool {
        matches!(self.cause, AllocationCause::Temporary { copied_bytes } if copied_bytes > 0)
    }
}

impl Wording for TracedAllocations {
    fn title(&self) -> Prose {
        let is_temporary = matches!(self.cause, AllocationCause::Temporary { .. });
        format!(
            "The program repeats the GPU allocation{} of {} {}",
            if self.has_copies() { " and the copies" } else { "" },
            arrays_in_title(&self.arrays, if is_temporary { "a temporary array" } else { "the same memory" }),
            times(self.repeats)
        )
    }

    fn detail(&self) -> Vec<Prose> {
        let (sites, mean) = (at_places(&self.sites), bytes(self.mean_bytes));
        let mut detail = match self.cause {
            AllocationCause::Temporary { .. } => {
                format!(
                    "The allocations{sites} have a new address or size each time. Their average size is {mean}. So the \
                     CPU probably creates a temporary array in each step."
                )
            }
            AllocationCause::MissingRegion(_) | AllocationCause::UsedByCpu => {
                format!(
                    "The program frees GPU memory, and soon allocates memory for the same data again{sites}. The \
                     average size of these allocations is {mean}."
                )
            }
        };
        if let AllocationCause::Temporary { copied_bytes: copied_bytes @ 1.. } = self.cause {
            detail += &format!(
                " The program also copies that array to the GPU and back each time, {} in all.",
                bytes(copied_bytes as f64)
            );
        }
        if self.arrays.len() > MAX_ARRAYS_IN_TITLE {
            detail += &format!(" The arrays that cost most time are {}.", names(&self.arrays));
        }
        vec![detail]
    }

    fn why(&self) -> Option<Prose> {
        Some(ALLOCATION_IS_SLOW.into())
    }

    fn condition(&self) -> Option<Prose> {
        Some(match &self.cause {
            AllocationCause::MissingRegion(region) => region.condition(),
            _ if self.has_copies() => {
                "Only kernels may use the values of the array. If the CPU uses them too, the copies must stay, and you \
                 save only the allocations."
                    .into()
            }
            _ => checklist(vec![
                "The GPU must have enough free memory to keep the array.".into(),
                "An `update` directive must replace each copy that a clause in the loop makes now. Otherwise the \
                 results change."
                    .into(),
            ]),
        })
    }

    fn advice(&self) -> Prose {
        const ALLOCATE_ONCE: &str = "Allocate the array once before the loop, at its largest size. Do that on the CPU, \
                                     and also on the GPU with `alloc` or `create`. The clauses inside the loop then \
                                     copy nothing.";
        match &self.cause {
            AllocationCause::MissingRegion(region) => {
                format!(
                    "{} If an array is local to a routine, first move its declaration to the caller or to a module.",
                    region.advice()
                )
            }
            _ if self.has_copies() => {
                format!("{ALLOCATE_ONCE} So add an `update` directive for any values that the CPU sets or reads.")
            }
            _ => format!("{ALLOCATE_ONCE} So add an `update` directive for each copy that those clauses made before."),
        }
    }

    fn action(&self) -> Option<Prose> {
        Some(ACTION.into())
    }

    fn check(&self) -> Option<Prose> {
        check_with_new_log("fewer allocations")
    }

    fn snippet(&self, dialect: Dialect) -> Option<String> {
        let AllocationCause::MissingRegion(region) = &self.cause else { return None };
        dialect.data_region(&region.clauses)
    }

    fn assumption(&self) -> Prose {
        let allocations = if self.is_timed {
            "The log measures the time of all allocations and frees. The estimate counts the share of them that are \
             repeated."
        } else {
            "A model computes the time of the repeated allocations and frees from their sizes. If the runtime has a \
             memory pool, the saving is smaller."
        };
        let copies = if self.has_copies() {
            " The estimate also counts the copies, but the low end of its range does not."
        } else {
            ""
        };
        format!("{allocations}{copies}")
    }
}

impl Wording for ProfiledAllocations {
    fn title(&self) -> Prose {
        let per_step = if_some(self.allocations_per_step, |number| format!(", about {} in each step", times(number)));
        format!("The program allocates GPU memory {}{per_step}", times(self.allocations.calls))
    }

    fn detail(&self) -> Vec<Prose> {
        let steps = if_some(self.steps, |steps| {
            format!(" Most kernels run {}, so offlens assumes that the run has that many steps.", times(steps))
        });
        vec![format!(
            "{} take {}, and {} take {}. These times leave out the longest call of each kind, because that call may \
             include the start of the GPU.{steps}",
            counted(self.allocations.calls, "allocation", "allocations"),
            seconds(self.allocations.seconds),
            counted(self.frees.calls, "free", "frees"),
            seconds(self.frees.seconds)
        )]
    }

    fn why(&self) -> Option<Prose> {
        Some(ALLOCATION_IS_SLOW.into())
    }

    fn condition(&self) -> Option<Prose> {
        if self.are_waits_measured {
            return Some(
                "The buffers must have the same sizes in every step, or you must know their largest sizes.".into(),
            );
        }
        Some("The fix helps only if the program makes these calls inside the loop, and not during its set-up.".into())
    }

    fn advice(&self) -> Prose {
        if self.dialect.model == Some(ProgrammingModel::Kokkos) {
            return "Create the views once, before the time loop. If a kernel fills a view anyway, create that view \
                    with `Kokkos::WithoutInitializing`."
                .into();
        }
        if self.dialect.vendor == Vendor::Intel {
            return "Allocate the buffers once before the loop, and reuse them. In OpenMP, map temporary arrays once \
                    with `target enter data map(alloc:)`."
                .into();
        }
        let api = self.dialect.api_prefix();
        format!(
            "Allocate the buffers once before the loop, and reuse them. You can also take them from a memory pool, \
             with `{api}MallocAsync`."
        )
    }

    fn action(&self) -> Option<Prose> {
        Some(ACTION.into())
    }

    fn check(&self) -> Option<Prose> {
        check_with_new_log("fewer allocations")
    }

    fn assumption(&self) -> Prose {
        if self.are_waits_measured {
            return "The estimate counts the time in which the GPU waits for these calls during the steps.".into();
        }
        "The estimate counts the measured time of the allocations and frees. A free also waits for kernels, so only a \
         part of its time is counted."
            .into()
    }
}
