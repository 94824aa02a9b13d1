//! Chooses one of the assembler's entries for each kernel, and finds that of a kernel which ran.

use offlens_model::{AssembledKernel, DeviceHint, Kernel, Name, Section};
use rustc_hash::FxHashMap;

use super::kernel_identity::spelling_of_name;
use crate::order::FirstSeenMap;

/// For each name, the entry of the newest architecture that the GPU runs, or of the newest of all where the logs name
/// no GPU. Of equals, it is the one that spills most.
pub(super) fn one_for_each_kernel<'a>(sections: &'a [Section], device: &DeviceHint) -> Vec<&'a AssembledKernel> {
    let of_device: Option<u32> = device.architecture.as_ref().and_then(|name| name.replace('.', "").parse().ok());
    let preference = |kernel: &AssembledKernel| {
        (kernel.architecture <= of_device, kernel.architecture, kernel.spill_store_bytes, kernel.stack_bytes)
    };
    let mut chosen: FirstSeenMap<&Name, &AssembledKernel> = FirstSeenMap::default();
    for kernel in sections.iter().flat_map(|section| &section.compiler.assembled) {
        let known = chosen.entry(&kernel.name).or_insert(kernel);
        if preference(kernel) > preference(known) {
            *known = kernel;
        }
    }
    chosen.into_values().collect()
}

/// A key that several entries share leads to `None`.
pub struct AssembledKernelFinder<'a> {
    by_key: FxHashMap<String, Option<&'a AssembledKernel>>,
}

impl<'a> AssembledKernelFinder<'a> {
    pub fn new(kernels: &[&'a AssembledKernel]) -> Self {
        let mut by_key = FxHashMap::default();
        for &kernel in kernels {
            for key in keys(&kernel.name, &kernel.label) {
                by_key.entry(key).and_modify(|found| *found = None).or_insert(Some(kernel));
            }
        }
        Self { by_key }
    }

    pub fn find(&self, kernel: &Kernel) -> Option<&'a AssembledKernel> {
        let keys = keys(kernel.name.as_ref().unwrap_or(&kernel.label), &kernel.label);
        keys.iter().find_map(|key| self.by_key.get(key).copied().flatten())
    }
}

/// The full name, the words of it on which tools agree, and the function without its arguments, for a name that a
/// profiler has cut or shortened. Demanglers differ in where they put `const`.
fn keys(name: &str, label: &str) -> [String; 3] {
    let function = label.split(['<', ' ']).next().unwrap_or(label);
    [
        format!("name {name}"),
        format!("words {}", spelling_of_name(name).replace("const ", "")),
        format!("function {function}"),
    ]
}
