use offlens_model::{
    units::{bytes, counted, percent},
    *,
};

use crate::rules::{
    Case, LooksAt, Page, Rule,
    support::{
        about_kernels, kernel_seconds, kernels_where, warning_if,
        words::{self, NAMED, agree, at},
    },
};

pub static RULE: Rule = Rule {
    id: RuleId::new("register-spills"),
    looks_at: LooksAt::EachProcess,
    check: |context| Case::run(context, check),
    page: PAGE,
};

const PAGE: Page = Page {
    what: "A kernel needs more registers than a thread can have, or keeps private data in scratch memory.",
    why: "What does not fit goes to device memory, which is hundreds of cycles away. A kernel at the register limit \
          also runs few threads at a time, so it hides that latency badly.",
    ignore_when: "The kernel takes little of the time, or only scalar registers spill: those go to vector registers, \
                  which is cheap.",
    fortran: [
        "\
!$acc parallel loop private(flux)
do i = 1, n
  call all_physics(u, i, flux)
end do",
        "\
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

/// Less scratch memory than this is a stack frame.
const SCRATCH_BYTES: u64 = 64;
const FIX: &str = "Launch it with fewer threads a block and tell the compiler so (`thread_limit`, `vector_length` or \
                   `__launch_bounds__`), which allows each thread more registers. Otherwise split the kernel, and \
                   give private arrays a fixed size.";

pub fn check(case: &mut Case) {
    let process = case.process;
    let spills = |kernel: &Kernel| kernel.resources.vector_spills > Some(0);
    let share = |kernel: &Kernel| kernel.time.zip(process.kernel_seconds).map(|(time, all)| time.seconds / all);
    let affected = |kernel: &Kernel| {
        (spills(kernel) || kernel.resources.scratch_bytes >= Some(SCRATCH_BYTES))
            && share(kernel).is_none_or(|share| share >= 0.02)
    };
    let mut found = kernels_where(process, &affected);
    crate::order::largest_first(&mut found, |&at| f64::from(spills(&process.kernels[at])));
    if found.is_empty() {
        return compiled(case);
    }
    let describe = |&index: &usize| {
        let kernel = &process.kernels[index];
        let Resources { registers, scratch_bytes, vector_spills, occupancy, .. } = kernel.resources;
        let facts = [
            registers.map(|registers| format!("uses {registers} registers")),
            vector_spills
                .filter(|&spills| spills > 0)
                .map(|spills| format!("spills {}", counted(spills.into(), "register", "registers"))),
            scratch_bytes
                .filter(|&scratch| scratch > 0)
                .map(|scratch| format!("keeps {} a thread in scratch memory", bytes(scratch as f64))),
            occupancy.map(|occupancy| format!("reaches an occupancy of {}", percent(occupancy))),
            share(kernel).map(|share| format!("takes {} of the kernel time", percent(share))),
        ];
        format!("{} {}.", code(&kernel.label), words::list(&facts.into_iter().flatten().collect::<Vec<_>>()))
    };
    let spilling = found.iter().any(|&index| spills(&process.kernels[index]));
    let what = if spilling {
        agree(found.len(), "spills registers to memory", "spill registers or use scratch memory")
    } else {
        agree(found.len(), "uses scratch memory", "use scratch memory")
    };
    let finding = Finding {
        severity: warning_if(found.iter().any(|&index| process.kernels[index].resources.vector_spills >= Some(8))),
        title: format!("{} {what}", words::kernels(&process.kernels, &found)),
        detail: vec![
            found.iter().take(NAMED).map(describe).collect::<Vec<_>>().join(" "),
            "The log does not say how often that memory is touched, so no saving is given.".into(),
        ],
        advice: FIX.into(),
        ..about_kernels(process, &found)
    };
    case.add(finding, found.iter().map(|&index| kernel_seconds(&process.kernels[index])).sum::<f64>() / 2.0);
}

fn compiled(case: &mut Case) {
    let local = |kernel: &&CompiledKernel| kernel.local_bytes >= Some(SCRATCH_BYTES);
    let found: Vec<&CompiledKernel> = case.cx.run.compiled_kernels.iter().copied().filter(local).collect();
    let Some(most) = found.iter().filter_map(|kernel| kernel.local_bytes).max().filter(|_| case.leads) else { return };
    let sites: Vec<Location> = found.iter().map(|kernel| kernel.location.clone()).collect();
    let finding = Finding {
        title: format!(
            "The {}{} {} local memory",
            agree(found.len(), "kernel", "kernels"),
            at(&sites, None),
            agree(found.len(), "uses", "use")
        ),
        detail: vec![format!(
            "Each thread keeps up to {} outside its registers: spilled values or private arrays.",
            bytes(most as f64)
        )],
        advice: FIX.into(),
        location: sites.first().cloned(),
        evidence: found.iter().map(|kernel| kernel.evidence.clone()).collect(),
        ..Finding::default()
    };
    case.add(finding, 0.0);
}
