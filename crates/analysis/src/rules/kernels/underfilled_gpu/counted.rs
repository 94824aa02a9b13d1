//! The words for kernels whose hardware counters show that their grid limits them.

use offlens_model::{Prose, units::percent};

use super::wording::{FEW_BLOCKS_ARE_SLOW, MORE_PARALLEL_WORK};
use crate::rules::{
    kernels::{
        checks::Results,
        faults::{Fault, FaultWording, KernelFault},
    },
    wording::phrases::if_some,
};

/// Nsight Compute rounds a smaller share of the GPU to zero.
const MIN_WRITTEN_WAVES: f64 = 0.01;

pub static FEW_BLOCKS: FaultWording = FaultWording {
    fault: Fault::FewBlocks,
    title: "leaves most of the GPU idle",
    symptom: describe_few_blocks,
    why: FEW_BLOCKS_ARE_SLOW,
    condition: "The kernel must have enough work for more threads, and no thread may read or write what another \
                thread writes. A barrier and shared memory work only within one block, so a sum over several blocks \
                needs a reduction. The fix helps only if nothing else uses the GPU at the same time.",
    advice: |dialect| {
        let in_cuda = "Launch more blocks, so that each thread has one element. Or launch several blocks for each \
                       multiprocessor, and let each thread loop over the elements with a stride of the whole grid. If \
                       each problem is small, solve several problems in one launch.";
        if dialect.is_cuda_or_hip() { in_cuda } else { MORE_PARALLEL_WORK }.into()
    },
    action: "Launch more blocks for",
    clauses: Some("collapse(2)"),
    results: Results::RunInParallel,
    after_fix: "the same bytes and instructions are spread over the whole GPU",
};

pub static SMALL_BLOCKS: FaultWording = FaultWording {
    fault: Fault::SmallBlocks,
    title: "has too few threads in each block",
    symptom: |fault| format!("The kernel runs {}.", fault.grid()),
    why: "The GPU can start and run only a limited number of blocks at once. So very small blocks leave most of the \
          GPU idle.",
    condition: "The kernel must not depend on its block size, for example in the size of a shared array or in a sum \
                within a block.",
    advice: |dialect| {
        let how = if dialect.has_directives() {
            "Set that number with `vector_length` or `thread_limit`."
        } else {
            "Launch fewer blocks, so that the threads still cover all elements. Threads beyond the last element must \
             do nothing."
        };
        format!("Use about 256 threads in each block. {how}")
    },
    action: "Use larger blocks for",
    clauses: None,
    ..FEW_BLOCKS
};

fn describe_few_blocks(fault: &KernelFault) -> Prose {
    let device = if_some(fault.compute_units, |units| format!(", on a GPU with {units} multiprocessors (SMs)"));
    let filled = if fault.symptom < MIN_WRITTEN_WAVES { "under 1%".into() } else { percent(fault.symptom) };
    format!("The kernel runs {}{device}. That is {filled} of the blocks that the GPU can run at once.", fault.grid())
}
