//! The sentences that the findings on small kernels share.

use offlens_model::{ProgrammingModel, Prose};

use crate::rules::kernels::checks::{Results, check_wall_time};

pub const WHY: &str = "Each launch takes time on the CPU, however little work the kernel has. When the kernels are \
                       short, the GPU must wait for the next launch.";

pub const CONDITION: &str = "The CPU must not use the kernels' data between the launches. The fix helps only if the \
                             launches also cost this time without the profiler.";

/// It covers both orders: an iteration may need another's new value, or the old value that another overwrites.
pub const WHEN_FUSING_IS_RIGHT: &str =
    "No iteration of the new kernel may read or write what another iteration writes. Otherwise the results change.";

pub const FUSE_IN_KOKKOS: &str = "Fuse neighbouring `parallel_for` calls over the same range into one call. If a loop \
                                  on the CPU calls a kernel for independent pieces, move that loop into the kernel. \
                                  The loop becomes a dimension of an `MDRangePolicy`, or the league of a \
                                  `TeamPolicy`.";

const USE_GRAPH: &str =
    "If the sequence of launches is always the same, record it once as a graph, and launch the graph.";

/// It names no method, because each has a condition that only the whole advice gives.
pub const ACTION: &str = "Do the same work in fewer, larger launches";

pub fn advice_for(model: Option<ProgrammingModel>, are_of_library: bool) -> Prose {
    if model == Some(ProgrammingModel::PyTorch) {
        return "Use `torch.compile` to fuse the operators. Its mode `reduce-overhead` also launches them together, as \
                a graph. Fusing can change the last digits of the results. For inference, a larger batch of inputs \
                helps too.".into();
    }
    if are_of_library {
        return format!(
            "Give the library more work in each call, for example with its batched routines. These kernels come from \
             a library, so you cannot change them. Do not wait for the GPU after each call. {USE_GRAPH}"
        );
    }
    let fuse = if model == Some(ProgrammingModel::Kokkos) {
        FUSE_IN_KOKKOS
    } else {
        "Fuse neighbouring kernels into one, or move the CPU loop around the launches into the kernel."
    };
    let for_the_rest = match model {
        Some(ProgrammingModel::OpenAcc) => {
            "Put the same `async` clause on all remaining kernels. Add a `wait` before the program copies their data, \
             or uses it on the CPU."
                .into()
        }
        Some(ProgrammingModel::OpenMp) => {
            "Put `nowait` on the remaining kernels, and keep their order with `depend`. Add a `taskwait` before the \
             program copies their data, or uses it on the CPU."
                .into()
        }
        _ => format!("Do not wait for the GPU after each launch, but only before the CPU uses the data. {USE_GRAPH}"),
    };
    format!("{fuse} {WHEN_FUSING_IS_RIGHT} {for_the_rest}")
}

pub fn check_for(model: Option<ProgrammingModel>, are_of_library: bool) -> Prose {
    let may_compute_otherwise = are_of_library || model == Some(ProgrammingModel::PyTorch);
    check_wall_time(if may_compute_otherwise { Results::AllMayRound } else { Results::RunInParallel })
}
