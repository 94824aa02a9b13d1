//! OpenMP kernels that the compiler could not turn from generic mode into SPMD mode.

use offlens_model::{Location, OpenMpRemark, Prose, Remark, RuleId};

use super::checks::{Results, check_by_compiling};
use crate::rules::{
    Detection, LooksAt, Page, Rule, RuleContext, Wording,
    shared::openmp::{HotKernel, about_remarks, kernel_remarks_that_matter, remarks_of, sites_of},
    warning_if,
    wording::{
        compiler::{LINK_TIME_OPTIMIZATION, describe_hot_kernel},
        phrases::{agree, at_places, kernels_at_with_verb},
    },
};

pub static RULE: Rule = Rule { id: RuleId::new("generic-mode"), looks_at: LooksAt::TheRun, check };

pub static PAGE: Page = Page {
    rule: RULE.id.as_str(),
    what: "Clang compiles an OpenMP kernel in generic mode, which is the slower of its two modes.",
    why: "In generic mode, one thread of each team runs the code between `teams` and `parallel`. That thread must \
          wake the other threads for each parallel region. In the other mode, called SPMD, all threads start \
          together, which takes much less time.",
    ignore_when: "The kernel takes a small part of the run, or each of its parallel regions runs for a long time.",
    fortran: [
        "\
!$omp target teams distribute
do j = 1, m
  call prepare(j)
  !$omp parallel do
  do i = 1, n
    v(i, j) = 2 * u(i, j)
  end do
end do",
        "\
! prepare(j) needs nothing from the inner loop, and now runs in a kernel before this one
!$omp target teams distribute parallel do collapse(2)
do j = 1, m
  do i = 1, n
    v(i, j) = 2 * u(i, j)
  end do
end do",
    ],
    c: [
        "clang -O2 -fopenmp --offload-arch=native solver.c physics.c   // a kernel calls into physics.c",
        "clang -O2 -fopenmp --offload-arch=native -foffload-lto solver.c physics.c",
    ],
};

struct GenericKernels {
    /// Empty where the compiler names only the causes, as it does before link-time optimisation.
    kernels: Vec<Location>,
    causes: Vec<Location>,
    is_call_a_cause: bool,
    hot: Option<HotKernel>,
}

fn check(context: &mut RuleContext) -> Vec<Detection> {
    let run = context.run;
    let calls = remarks_of(run, OpenMpRemark::CallPreventsSpmd);
    let is_call_a_cause = !calls.is_empty();
    // Where a call is the cause, the other statements are mostly the compiler's own, and go with it.
    let causes = if is_call_a_cause { calls } else { remarks_of(run, OpenMpRemark::StatementPreventsSpmd) };
    let (kernels, hot) = match remarks_of(run, OpenMpRemark::GenericKernel) {
        all if all.is_empty() => (all, HotKernel::near(context, &causes)),
        all => match kernel_remarks_that_matter(context, all) {
            (kernels, _) if kernels.is_empty() => return Vec::new(),
            kept => kept,
        },
    };
    let remarks: Vec<&Remark> = kernels.iter().chain(&causes).copied().collect();
    if remarks.is_empty() {
        return Vec::new();
    }
    let about = about_remarks(context, &remarks, hot.as_ref());
    let (severity, stake) = (warning_if(hot.is_some()), hot.as_ref().map_or(0.0, |hot| hot.seconds_at_stake));
    let facts = GenericKernels { kernels: sites_of(&kernels), causes: sites_of(&causes), is_call_a_cause, hot };
    vec![Detection { stake, ..Detection::new(severity, about, facts) }]
}

impl Wording for GenericKernels {
    fn title(&self) -> Prose {
        if self.kernels.is_empty() {
            return format!("Code{} keeps a kernel in the slower generic mode", at_places(&self.causes));
        }
        format!("{} in the slower generic mode", kernels_at_with_verb(&self.kernels, "stays", "stay"))
    }

    fn detail(&self) -> Vec<Prose> {
        let (number, sites) = (self.causes.len(), at_places(&self.causes));
        let cause = match number {
            0 => "The log names no cause. To see the cause, compile with `-Rpass-analysis=openmp-opt`.".into(),
            _ if self.is_call_a_cause => format!(
                "The compiler cannot see what the {}{sites} {}. So the compiler must assume side effects, such as a \
                 write to shared data.",
                agree(number, "call", "calls"),
                agree(number, "does", "do")
            ),
            _ => format!(
                "The code{sites} may have side effects, such as a write to shared data. So only one thread may run \
                 that code."
            ),
        };
        vec![cause, describe_hot_kernel(self.hot.as_ref())]
    }

    fn why(&self) -> Option<Prose> {
        let why = "In generic mode, one thread of each team runs the code between `teams` and `parallel`. That thread \
                   must wake the other threads for each parallel region, which takes time. In the faster SPMD mode, \
                   all threads start together.";
        Some(why.into())
    }

    fn advice(&self) -> Prose {
        let assumption = " If nothing else helps, declare the function between `#pragma omp begin assumes \
                          ext_spmd_amenable` and `#pragma omp end assumes`. Clang calls this assumption \
                          `ompx_spmd_amenable`. Use it only if every thread may run the function. The function must \
                          write nothing that threads share, and must print nothing. Otherwise the results change.";
        format!(
            "{LINK_TIME_OPTIMIZATION}, if the kernel calls a function in another file. The compiler can then look \
             into that function. Or join two nested loops under one `target teams distribute parallel for \
             collapse(2)`. For that, no statement may stand between the loops, and all their iterations must be \
             independent.{}",
            if self.is_call_a_cause { assumption } else { "" }
        )
    }

    fn action(&self) -> Option<Prose> {
        Some("Remove what keeps the kernel in generic mode".into())
    }

    fn check(&self) -> Option<Prose> {
        Some(check_by_compiling("The messages about generic mode must be gone.", Results::RunInParallel))
    }
}
