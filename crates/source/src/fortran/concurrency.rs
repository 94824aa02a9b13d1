//! Guesses whether a program is built with a flag that runs `do concurrent` on the GPU, such as `-stdpar=gpu`.
//!
//! The source does not say. Without such a flag the loops run on the CPU, and that is what offlens takes for granted
//! unless the program leans on them.

use super::{
    names::flattened,
    syntax::tree::{LoopControl, NodeKind, Unit},
};
use crate::directive::Construct;

/// Fewer loops show nothing about how a program is built. Judged.
const LEAST_OFFLOADED_LOOPS: usize = 8;

/// True if `do concurrent` loops are many, and outnumber the kernels that directives make.
pub fn offloads_do_concurrent(units: &[Unit]) -> bool {
    let (mut waiting, mut loop_count, mut kernel_count) = (units.iter().collect::<Vec<_>>(), 0, 0);
    while let Some(unit) = waiting.pop() {
        waiting.extend(&unit.contained);
        let mut nodes = Vec::new();
        flattened(&unit.body, false, &mut nodes);
        for (node, _) in nodes {
            match &node.kind {
                NodeKind::Do(LoopControl::Concurrent(_), _) => loop_count += 1,
                NodeKind::Directed(line, _) if line.directive.construct() == Some(Construct::Kernel) => {
                    kernel_count += 1
                }
                _ => {}
            }
        }
    }
    loop_count >= LEAST_OFFLOADED_LOOPS && loop_count > kernel_count
}
