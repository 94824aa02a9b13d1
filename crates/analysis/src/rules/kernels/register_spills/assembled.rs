//! The spills and stack frames that the assembler reports. They warn only where a profile shows that the kernel matters.

use offlens_model::{
    AssembledKernel, Prose, Severity, code,
    units::{count, counted, percent},
};
use rustc_hash::FxHashSet;

use super::{
    ADVICE, MIN_SCRATCH_BYTES, MIN_SHARE_OF_KERNEL_TIME, MIN_WARNING_SPILLS, REDUCE_SPILLS, REMOVE_REGISTER_LIMIT,
    SHARE_AT_STAKE, WHY,
};
use crate::{
    Context,
    order::largest_first,
    rules::{
        About, Detection, RuleContext, Wording,
        kernels::{
            checks::{Results, check_by_compiling},
            faults::{has_serious_fault, is_limit_counted},
            low_occupancy::{AllowedOccupancy, OccupancyCalculator},
        },
        shared::{
            compiler::share_of_kernel_time,
            kernels::{longest_kernels_where, seconds_of},
        },
        warning_if,
        wording::{
            compiler::{NOT_TIMED, target_of},
            phrases::{MAX_NAMED, describe_first, if_some, kernels_with_verb, list},
        },
    },
    run::AssembledKernelFinder,
};

const REGISTER_BYTES: u64 = 4;
/// NVIDIA's limit for one thread. AMD's is one more.
const MAX_REGISTERS: u32 = 255;

struct AssembledSpills {
    kernels: Vec<SpillingEntry>,
}

struct SpillingEntry {
    entry: AssembledKernel,
    allowed: Option<AllowedOccupancy>,
    share_of_kernel_time: Option<f64>,
}

fn spill_bytes(entry: &AssembledKernel) -> u64 {
    entry.spilled_bytes().unwrap_or(0)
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
    let (finder, calculator) =
        (AssembledKernelFinder::new(&analysis.assembled_kernels()), OccupancyCalculator::new(analysis));
    let (mut indices, mut kernels, mut is_serious) = (Vec::new(), Vec::new(), false);
    for index in longest_kernels_where(process, |kernel| !has_serious_fault(kernel, analysis)) {
        let kernel = &process.kernels[index];
        let Some(entry) = finder.find(kernel).filter(|entry| uses_local_memory(entry)) else { continue };
        let share_of_kernel_time = share_of_kernel_time(kernel, process);
        if share_of_kernel_time.is_some_and(|share| share < MIN_SHARE_OF_KERNEL_TIME) {
            continue;
        }
        is_serious |= share_of_kernel_time.is_some()
            && spill_bytes(entry) >= u64::from(MIN_WARNING_SPILLS) * REGISTER_BYTES
            && !is_limit_counted(kernel, analysis);
        indices.push(index);
        let allowed = calculator.of_launched(kernel, Some(entry));
        let entry = AssembledKernel { label: kernel.label.clone(), ..entry.clone() };
        kernels.push(SpillingEntry { entry, allowed, share_of_kernel_time });
    }
    let mut about = About::kernels(process, &indices);
    let first = &kernels.first()?.entry;
    about.evidence.insert(0, first.evidence.clone());
    about.location = first.location.clone().or(about.location);
    Some(Detection {
        stake: SHARE_AT_STAKE * seconds_of(process, &indices),
        ..Detection::new(warning_if(is_serious), about, AssembledSpills { kernels })
    })
}

/// For kernels that no log of a run lists.
pub fn check_unlaunched(analysis: &Context) -> Option<Detection> {
    let mut entries = analysis.assembled_kernels();
    let (finder, calculator) = (AssembledKernelFinder::new(&entries), OccupancyCalculator::new(analysis));
    entries.retain(|entry| uses_local_memory(entry));
    entries.first()?;
    let launched: FxHashSet<_> =
        analysis.run.kernels.iter().filter_map(|kernel| Some(&finder.find(kernel)?.name)).collect();
    entries.retain(|entry| !launched.contains(&entry.name));
    largest_first(&mut entries, |entry| spill_bytes(entry) as f64);
    let about = About {
        location: entries.first()?.location.clone(),
        ..About::evidence(entries.iter().map(|entry| &entry.evidence))
    };
    let kernels = entries.into_iter().map(|entry| SpillingEntry {
        entry: entry.clone(),
        allowed: calculator.of_entry(entry, None),
        share_of_kernel_time: None,
    });
    Some(Detection::new(Severity::Note, about, AssembledSpills { kernels: kernels.collect() }))
}

fn describe_kernel(SpillingEntry { entry, allowed, share_of_kernel_time }: &SpillingEntry) -> Prose {
    let exact = |bytes: u64| counted(bytes, "byte", "bytes");
    let spills = entry.spill_store_bytes.zip(entry.spill_load_bytes).filter(|&(stores, _)| stores > 0);
    let (kind, stack) = match entry.amd {
        Some(_) => (
            "vector ",
            entry.stack_bytes.map(|stack| format!("keeps {} of scratch memory for each thread", exact(stack))),
        ),
        None => ("", entry.stack_bytes.map(|stack| format!("has a stack frame of {}", exact(stack)))),
    };
    let vector_spills = entry.amd.as_ref().and_then(|amd| amd.vector_spills).filter(|&spills| spills > 0);
    let clauses = [
        entry.registers.map(|registers| format!("uses {registers} {kind}registers")),
        vector_spills.map(|spills| format!("spills {}", counted(spills.into(), "register", "registers"))),
        stack,
        share_of_kernel_time.map(|share| format!("takes {} of the kernel time", percent(share))),
    ];
    let traffic = if_some(spills, |(stores, loads)| {
        format!(" Its spills need {} of stores and {} of loads.", exact(stores), exact(loads))
    });
    let target = if_some(entry.target(), |_| format!(", built for {},", code(&target_of(entry))));
    let occupancy = if_some(allowed.as_ref(), |allowed| {
        let threads = count(allowed.needs.threads.into());
        let block = if allowed.is_block_assumed { "If its blocks have" } else { "With its blocks of" };
        format!(" {block} {threads} threads, the occupancy can reach {}.", allowed.describe())
    });
    format!("{}{target} {}.{traffic}{occupancy}", code(&entry.label), list(clauses.into_iter().flatten()))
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
            "The compiler does not know how often the kernel uses that memory, so offlens cannot estimate a saving."
        } else {
            NOT_TIMED
        };
        vec![
            describe_first(&self.kernels, MAX_NAMED, describe_kernel, |kernel| code(&kernel.entry.label)),
            limit.into(),
        ]
    }

    fn why(&self) -> Option<Prose> {
        Some(WHY.into())
    }

    fn advice(&self) -> Prose {
        match self.spilling().next() {
            Some(entry) if entry.registers >= Some(MAX_REGISTERS) => {
                "Split the kernel, unroll loops less, or give each thread less work. Each thread already has the most \
                 registers that the GPU allows."
                    .into()
            }
            Some(entry) if entry.amd.is_some() => {
                format!("{ADVICE} If you give no block size, AMD's compiler leaves room for blocks of 1,024 threads.")
            }
            Some(_) => format!("{REMOVE_REGISTER_LIMIT} {ADVICE}"),
            None => "Index private arrays only with constants, or in loops that the compiler unrolls. Also inline the \
                     functions that the kernel calls. No registers spill here, so the local memory contains private \
                     arrays and the arguments of calls."
                .into(),
        }
    }

    fn action(&self) -> Option<Prose> {
        Some(format!("{REDUCE_SPILLS} {}", code(&self.kernels[0].entry.label)))
    }

    fn check(&self) -> Option<Prose> {
        Some(check_by_compiling(
            "The compiler must now report fewer bytes of spills, stack or scratch memory.",
            Results::SumsMayRound,
        ))
    }
}
