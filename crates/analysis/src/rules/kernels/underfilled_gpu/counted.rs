//! The words for kernels whose hardware counters show that their grid limits them.

use offlens_model::{Prose, units::percent};

use super::MORE_PARALLEL_WORK;
use crate::rules::{
    kernels::faults::{Fault, FaultWording, KernelFault},
    wording::phrases::if_some,
};

/// Nsight Compute rounds a smaller share of the GPU to zero.
const MIN_WRITTEN_WAVES: f64 = 0.01;

pub static FEW_BLOCKS: FaultWording = FaultWording {
    fault: Fault::FewBlocks,
    title: "leaves most of the GPU idle",
    symptom: describe_few_blocks,
    condition: "If it has enough independent work for more threads, and nothing else uses the GPU meanwhile. A sum over \
                more threads rounds differently.",
    advice: |dialect| {
        let in_cuda = "Launch more blocks: one thread for each element, or a grid-stride loop with several blocks for \
                       each multiprocessor. If the problem is small, handle several in one launch.";
        if dialect.is_cuda_or_hip() { in_cuda } else { MORE_PARALLEL_WORK }.into()
    },
    clauses: Some("collapse(2)"),
    after_fix: "the same bytes and instructions are spread over the whole GPU",
};

pub static SMALL_BLOCKS: FaultWording = FaultWording {
    fault: Fault::SmallBlocks,
    title: "has too few threads in each block",
    symptom: |fault| {
        format!(
            "It runs {}. The GPU can start and hold only a limited number of blocks, so blocks this small leave most \
             of it idle.",
            fault.grid()
        )
    },
    condition: "If the kernel does not rely on the size of its blocks, as for shared memory or a sum within a block.",
    advice: |dialect| {
        let how = if dialect.has_directives() { " (`vector_length`, `thread_limit`)" } else { "" };
        format!("Use about 256 threads in each block{how}, and as many fewer blocks.")
    },
    clauses: None,
    ..FEW_BLOCKS
};

fn describe_few_blocks(fault: &KernelFault) -> Prose {
    let device = if_some(fault.compute_units, |units| format!(" on {units} multiprocessors"));
    let filled = if fault.symptom < MIN_WRITTEN_WAVES { "under 1%".into() } else { percent(fault.symptom) };
    format!("It runs {}{device}. That is {filled} of the blocks that the GPU can run at once.", fault.grid())
}
