//! Kernels whose private data does not fit in registers.

mod assembled;

use std::cmp::Reverse;

use offlens_model::{
    Kernel, Location, Name, Prose, Resources, RuleId, Severity, SharedSort, Vendor, code,
    units::{bytes, counted, percent},
};

use super::{
    checks::{Results, check_by_compiling, check_kernel_time},
    faults::{self, Fault, FaultWording, has_serious_fault},
};
use crate::{
    Context,
    rules::{
        About, Detection, LooksAt, Page, Rule, RuleContext, Wording,
        shared::kernels::{longest_kernels_where, seconds_of},
        warning_if,
        wording::phrases::{MAX_NAMED, describe_first, kernels_at_with_verb, kernels_with_verb, list},
    },
    run::{Process, Run},
};

pub static RULE: Rule = Rule { id: RuleId::new("register-spills"), looks_at: LooksAt::EachProcess, check };

pub static PAGE: Page = Page {
    rule: RULE.id.as_str(),
    what: "A kernel needs more registers than a thread can have, or keeps private data in local memory. AMD calls \
           that memory scratch memory.",
    why: "Data that does not fit in registers goes to the GPU's main memory, where an access takes hundreds of \
          cycles. A kernel at the register limit also runs few threads at once. So the GPU has little other work to \
          do during those accesses.",
    ignore_when: "The kernel takes a small part of the run. Or only scalar registers spill, on an AMD GPU. Their \
                  values go to vector registers, which costs little time.",
    fortran: [
        "\
!$acc parallel loop private(flux)
do i = 1, n
  call all_physics(u, i, flux)
end do",
        "\
! no iteration reads what another writes, and each routine has its own work array
!$acc parallel loop
do i = 1, n
  call advection(u, i)
end do
!$acc parallel loop
do i = 1, n
  call chemistry(u, i)
end do",
    ],
    c: [
        "__global__ void step(double *u)   // compiled for 1024 threads",
        "__global__ void __launch_bounds__(256) step(double *u)",
    ],
};

/// A thread must keep this much in scratch memory. Judged: less is an ordinary stack frame.
const MIN_SCRATCH_BYTES: u64 = 64;
/// A timed kernel must take this share of the kernel time. Judged: tuning a smaller one is not worth the work.
const MIN_SHARE_OF_KERNEL_TIME: f64 = 0.02;
/// From this many spilled vector registers on, the finding warns. Judged: a few may lie outside the hot loop.
const MIN_WARNING_SPILLS: u32 = 8;
/// The share of the kernels' time that is at stake. Judged: the cost is unknown, so they rank below their full time.
const SHARE_AT_STAKE: f64 = 0.5;

/// The log shows the resources of kernels that ran.
struct SpillingKernels {
    /// Those that spill registers come first.
    kernels: Vec<SpillingKernel>,
    has_spills: bool,
    vendor: Vendor,
}

struct SpillingKernel {
    label: Name,
    resources: Resources,
    share_of_kernel_time: Option<f64>,
}

/// The compiler says that kernels use local memory.
struct LocalMemory {
    sites: Vec<Location>,
    most_bytes: u64,
}

fn check(context: &mut RuleContext) -> Vec<Detection> {
    let mut detections = faults::detect(context, &[&LOCAL_TRAFFIC]);
    let uncounted = assembled::check_launched(context).or_else(|| check_launched(context.process, context.analysis));
    detections.extend(uncounted.map(|detection| detection.with_kernel_schedule(context.run)));
    if !detections.is_empty() || !context.is_slowest {
        return detections;
    }
    assembled::check_unlaunched(context.analysis).or_else(|| check_compiled(context.run)).into_iter().collect()
}

/// For kernels whose counters name no fault.
fn check_launched(process: &Process, analysis: &Context) -> Option<Detection> {
    let share_of_kernel_time = |kernel: &Kernel| Some(kernel.time?.seconds / process.kernel_seconds?);
    let mut indices = longest_kernels_where(process, |kernel| {
        (spills(kernel) || kernel.resources.scratch_bytes >= Some(MIN_SCRATCH_BYTES))
            && share_of_kernel_time(kernel).is_none_or(|share| share >= MIN_SHARE_OF_KERNEL_TIME)
            && !kernel.from_library
            && !has_serious_fault(kernel, analysis)
    });
    indices.shared_sort_by_key(|&index| Reverse(spills(&process.kernels[index])));
    let has_spills = spills(&process.kernels[*indices.first()?]);

    let mut kernels = Vec::new();
    for kernel in indices.iter().map(|&index| &process.kernels[index]) {
        kernels.push(SpillingKernel {
            label: kernel.label.clone(),
            resources: kernel.resources.clone(),
            share_of_kernel_time: share_of_kernel_time(kernel),
        });
    }
    let severity = warning_if(kernels.iter().any(|kernel| kernel.resources.vector_spills >= Some(MIN_WARNING_SPILLS)));
    Some(Detection {
        stake: SHARE_AT_STAKE * seconds_of(process, &indices),
        ..Detection::new(
            severity,
            About::kernels(process, &indices),
            SpillingKernels { kernels, has_spills, vendor: analysis.vendor() },
        )
    })
}

fn spills(kernel: &Kernel) -> bool {
    kernel.resources.vector_spills > Some(0)
}

fn check_compiled(run: &Run) -> Option<Detection> {
    let mut kernels = run.compiled_kernels.clone();
    kernels.retain(|kernel| kernel.local_bytes >= Some(MIN_SCRATCH_BYTES));
    let most_bytes = kernels.iter().filter_map(|kernel| kernel.local_bytes).max()?;
    let sites: Vec<Location> = kernels.iter().map(|kernel| kernel.location.clone()).collect();
    let about =
        About { location: sites.first().cloned(), ..About::evidence(kernels.iter().map(|kernel| &kernel.evidence)) };
    Some(Detection::new(Severity::Note, about, LocalMemory { sites, most_bytes }))
}

const WHY: &str =
    "Private data that is not in registers lies in the GPU's main memory, which is much slower than a register.";

/// A kernel's name follows it.
const REDUCE_SPILLS: &str = "Keep more private data in the registers of";

const REMOVE_REGISTER_LIMIT: &str =
    "Remove any limit on registers: `-maxrregcount`, `-gpu=maxregcount`, or the second number in `__launch_bounds__`.";

const ADVICE: &str = "Use fewer threads in each block, so that each thread can have more registers. Tell the compiler \
                      the block size, with `thread_limit`, `vector_length` or `__launch_bounds__`. In CUDA or HIP, \
                      smaller blocks need a larger grid, and the kernel must not depend on the block size. If that \
                      does not help, split the kernel, and give private arrays a fixed size.";

const ADVICE_ON_INTEL: &str = "Give each work-item more registers. If the kernel has 128 registers, compile with \
                               `-ftarget-register-alloc-mode=pvc:large`. Or lower the kernel's SIMD width from 32 to \
                               16, but not if the kernel uses sub-groups and depends on their size. Measure both \
                               changes, because the GPU then runs fewer work-items at once. If neither helps, split \
                               the kernel, and give private arrays a fixed size.";

static LOCAL_TRAFFIC: FaultWording = FaultWording {
    fault: Fault::LocalMemory,
    title: "keeps private data in memory instead of registers",
    symptom: |fault| {
        format!(
            "About {} of the kernel's memory traffic is for local memory. Local memory contains the registers that \
             spill, and private arrays whose index the compiler does not know.",
            percent(fault.symptom)
        )
    },
    why: WHY,
    condition: "The private data of a thread must fit in 255 registers, or you must be able to split the kernel until \
                it fits.",
    advice: |_| format!("{REMOVE_REGISTER_LIMIT} {ADVICE}"),
    action: REDUCE_SPILLS,
    clauses: None,
    results: Results::SumsMayRound,
    after_fix: "the kernel no longer uses local memory, but runs the same instructions",
};

fn describe_kernel(kernel: &SpillingKernel) -> Prose {
    let Resources { registers, scratch_bytes, vector_spills, occupancy, .. } = kernel.resources;
    let vector_spills = vector_spills.filter(|&spills| spills > 0);
    let scratch_bytes = scratch_bytes.filter(|&scratch| scratch > 0);
    let clauses = [
        registers.map(|registers| format!("uses {registers} registers")),
        vector_spills.map(|spills| format!("spills {}", counted(spills.into(), "register", "registers"))),
        scratch_bytes.map(|scratch| format!("keeps {} of scratch memory for each thread", bytes(scratch as f64))),
        occupancy.map(|occupancy| format!("reaches an occupancy of {}", percent(occupancy))),
        kernel.share_of_kernel_time.map(|share| format!("takes {} of the kernel time", percent(share))),
    ];
    format!("{} {}.", code(&kernel.label), list(clauses.into_iter().flatten()))
}

impl Wording for SpillingKernels {
    fn title(&self) -> Prose {
        let labels = self.kernels.iter().map(|kernel| &kernel.label);
        if self.has_spills {
            kernels_with_verb(labels, "spills registers to memory", "spill registers or use scratch memory")
        } else {
            kernels_with_verb(labels, "uses scratch memory", "use scratch memory")
        }
    }

    fn detail(&self) -> Vec<Prose> {
        vec![
            describe_first(&self.kernels, MAX_NAMED, describe_kernel, |kernel| code(&kernel.label)),
            "The log does not say how often the kernel uses that memory, so offlens cannot estimate a saving.".into(),
        ]
    }

    fn why(&self) -> Option<Prose> {
        Some(WHY.into())
    }

    fn advice(&self) -> Prose {
        if self.vendor == Vendor::Intel { ADVICE_ON_INTEL } else { ADVICE }.into()
    }

    fn action(&self) -> Option<Prose> {
        Some(format!("{REDUCE_SPILLS} {}", code(&self.kernels[0].label)))
    }

    fn check(&self) -> Option<Prose> {
        Some(check_kernel_time(self.vendor, Results::SumsMayRound))
    }
}

impl Wording for LocalMemory {
    fn title(&self) -> Prose {
        format!("{} local memory", kernels_at_with_verb(&self.sites, "uses", "use"))
    }

    fn detail(&self) -> Vec<Prose> {
        let size = bytes(self.most_bytes as f64);
        vec![format!(
            "Each thread keeps up to {size} outside its registers. These are spilled values or private arrays."
        )]
    }

    fn why(&self) -> Option<Prose> {
        Some(WHY.into())
    }

    fn advice(&self) -> Prose {
        ADVICE.into()
    }

    fn check(&self) -> Option<Prose> {
        Some(check_by_compiling("The compiler must now report less local memory.", Results::SumsMayRound))
    }
}
