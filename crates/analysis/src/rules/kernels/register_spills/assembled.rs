//! The spills and stack frames that the assembler reports. They warn only where a profile shows that the kernel matters.

use offlens_model::{
    AssembledKernel, Prose, Severity, code,
    units::{count, counted, percent},
};
use rustc_hash::FxHashSet;

use super::{ADVICE, MIN_SCRATCH_BYTES, MIN_SHARE_OF_KERNEL_TIME, MIN_WARNING_SPILLS, SHARE_AT_STAKE};
use crate::{
    order::largest_first,
    rules::{
        About, Detection, RuleContext, Wording,
        kernels::faults::{has_serious_fault, is_limit_counted},
        shared::kernels::{longest_kernels_where, seconds_of},
        warning_if,
        wording::phrases::{MAX_NAMED, describe_first, if_some, kernels_with_verb, list},
    },
    run::{AssembledKernelFinder, Run},
};

const REGISTER_BYTES: u64 = 4;
/// NVIDIA's limit for one thread.
const MAX_REGISTERS: u32 = 255;

struct AssembledSpills {
    kernels: Vec<SpillingEntry>,
}

struct SpillingEntry {
    entry: AssembledKernel,
    share_of_kernel_time: Option<f64>,
}

fn spill_bytes(entry: &AssembledKernel) -> u64 {
    entry.spill_store_bytes.unwrap_or(0)
}

fn uses_local_memory(entry: &AssembledKernel) -> bool {
    spill_bytes(entry) > 0 || entry.stack_bytes >= Some(MIN_SCRATCH_BYTES)
}

/// For kernels that ran, and whose counters name no fault.
pub fn check_launched(context: &RuleContext) -> Option<Detection> {
    let (process, analysis) = (context.process, context.analysis);
    if context.run.assembled_kernels.is_empty() {
        return None;
    }
    let finder = AssembledKernelFinder::new(&context.run.assembled_kernels);
    let (mut indices, mut kernels, mut is_serious) = (Vec::new(), Vec::new(), false);
    for index in longest_kernels_where(process, |kernel| !has_serious_fault(kernel, analysis)) {
        let kernel = &process.kernels[index];
        let Some(entry) = finder.find(kernel).filter(|entry| uses_local_memory(entry)) else { continue };
        let share_of_kernel_time = kernel.time.zip(process.kernel_seconds).map(|(time, all)| time.seconds / all);
        if share_of_kernel_time.is_some_and(|share| share < MIN_SHARE_OF_KERNEL_TIME) {
            continue;
        }
        is_serious |= share_of_kernel_time.is_some()
            && spill_bytes(entry) >= u64::from(MIN_WARNING_SPILLS) * REGISTER_BYTES
            && !is_limit_counted(kernel, analysis);
        indices.push(index);
        let entry = AssembledKernel { label: kernel.label.clone(), ..entry.clone() };
        kernels.push(SpillingEntry { entry, share_of_kernel_time });
    }
    let mut about = About::kernels(process, &indices);
    about.evidence.insert(0, kernels.first()?.entry.evidence.clone());
    Some(Detection {
        stake: SHARE_AT_STAKE * seconds_of(process, &indices),
        ..Detection::new(warning_if(is_serious), about, AssembledSpills { kernels })
    })
}

/// For kernels that no log of a run lists.
pub fn check_unlaunched(run: &Run) -> Option<Detection> {
    let mut entries = run.assembled_kernels.clone();
    entries.retain(|entry| uses_local_memory(entry));
    entries.first()?;
    let finder = AssembledKernelFinder::new(&run.assembled_kernels);
    let launched: FxHashSet<_> = run.kernels.iter().filter_map(|kernel| Some(&finder.find(kernel)?.name)).collect();
    entries.retain(|entry| !launched.contains(&entry.name));
    entries.first()?;
    largest_first(&mut entries, |entry| spill_bytes(entry) as f64);
    let about = About::evidence(entries.iter().map(|entry| &entry.evidence));
    let kernels = entries.into_iter().map(|entry| SpillingEntry { entry: entry.clone(), share_of_kernel_time: None });
    Some(Detection::new(Severity::Note, about, AssembledSpills { kernels: kernels.collect() }))
}

fn describe_kernel(SpillingEntry { entry, share_of_kernel_time }: &SpillingEntry) -> Prose {
    let exact = |bytes: u64| counted(bytes, "byte", "bytes");
    let spills = entry.spill_store_bytes.zip(entry.spill_load_bytes).filter(|&(stores, _)| stores > 0);
    let clauses = [
        entry.registers.map(|registers| format!("uses {registers} registers")),
        entry.stack_bytes.map(|stack| format!("has a stack frame of {}", exact(stack))),
        spills.map(|(stores, loads)| format!("spills with {} of stores and {} of loads", exact(stores), count(loads))),
        share_of_kernel_time.map(|share| format!("takes {} of the kernel time", percent(share))),
    ];
    let architecture = if_some(entry.architecture, |number| format!(", built for sm_{number},"));
    format!("{}{architecture} {}.", code(&entry.label), list(clauses.into_iter().flatten()))
}

impl AssembledSpills {
    fn spilling(&self) -> impl Iterator<Item = &AssembledKernel> {
        self.kernels.iter().map(|kernel| &kernel.entry).filter(|entry| spill_bytes(entry) > 0)
    }
}

impl Wording for AssembledSpills {
    fn title(&self) -> Prose {
        let labels = self.kernels.iter().map(|kernel| &kernel.entry.label);
        if self.spilling().next().is_some() {
            kernels_with_verb(labels, "spills registers to memory", "spill registers or use local memory")
        } else {
            kernels_with_verb(labels, "uses local memory", "use local memory")
        }
    }

    fn detail(&self) -> Vec<Prose> {
        let limit = if self.kernels.iter().any(|kernel| kernel.share_of_kernel_time.is_some()) {
            "The compiler does not know how often that memory is touched, so no saving is given."
        } else {
            "No log here times a kernel of that name, so it may not matter. A profile beside this log would show that."
        };
        vec![
            describe_first(&self.kernels, MAX_NAMED, describe_kernel, |kernel| code(&kernel.entry.label)),
            limit.into(),
        ]
    }

    fn advice(&self) -> Prose {
        match self.spilling().next() {
            Some(entry) if entry.registers >= Some(MAX_REGISTERS) => {
                "A thread cannot have more registers. Split the kernel, unroll less, or give each thread less work."
                    .into()
            }
            Some(_) => format!(
                "Remove any limit on registers (`maxrregcount`, or the second number in `__launch_bounds__`). {ADVICE}"
            ),
            None => "A stack frame without spills holds private arrays and the arguments of calls. Index such arrays \
                     only with constants or in loops that unroll, and inline the functions that the kernel calls."
                .into(),
        }
    }
}
