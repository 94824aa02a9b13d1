//! Builds that failed, and logs that show no kernel although they would have.

mod failed_build;

use offlens_model::{CallKind, Prose, RemarkKind, RuleId, Section, Severity};

use crate::{
    rules::{
        About, Detection, LooksAt, Page, Rule, RuleContext, Wording, warning_if,
        wording::host_work::check_by_new_profile,
    },
    run::Run,
};

pub static RULE: Rule = Rule { id: RuleId::new("no-gpu-work"), looks_at: LooksAt::TheRun, check };

pub static PAGE: Page = Page {
    rule: RULE.id.as_str(),
    what: "The build failed, or the program ran no kernel. The log is of a kind that would have shown a kernel.",
    why: "Without the right compiler option, or without a usable GPU, the code under a directive runs on the CPU. The \
          program gives no message and its results are right, so you may not notice for a long time.",
    ignore_when: "The log covers only a part of the run that has no kernels, such as set-up. Or the profiler watched \
                  a launcher such as `mpirun`, and not the program. Or all kernels come from a library, which a \
                  runtime's trace does not show.",
    fortran: [
        "nvfortran -mp solver.f90",
        "\
nvfortran -mp=gpu -Minfo=mp solver.f90
OMP_TARGET_OFFLOAD=MANDATORY ./a.out",
    ],
    c: [
        "clang -fopenmp solver.c",
        "\
clang -fopenmp --offload-arch=native solver.c
OMP_TARGET_OFFLOAD=MANDATORY ./a.out",
    ],
};

struct NoKernelLaunched {
    has_copies: bool,
}

struct NoKernelGenerated;

fn check(context: &mut RuleContext) -> Vec<Detection> {
    if let Some(detection) = failed_build::check(context.run) {
        return vec![detection];
    }
    if context.run.profile.sections.iter().any(has_kernels_or_excuse) {
        return Vec::new();
    }
    check_launches(context).or_else(|| check_feedback(context.run)).into_iter().collect()
}

/// A run that failed, or a log that is cut, may not have reached its first kernel.
fn has_kernels_or_excuse(section: &Section) -> bool {
    !section.gpu.kernels.is_empty() || !section.errors.is_empty() || section.scope.incomplete
}

fn check_launches(context: &RuleContext) -> Option<Detection> {
    let run = context.run;
    let mut host_calls = run.profile.sections.iter().flat_map(|section| &section.host.calls);
    let has_launch_calls = host_calls.any(|call| call.kind == CallKind::Launch);
    if has_launch_calls || !run.processes.iter().any(|process| process.launches == Some(0)) {
        return None;
    }
    let first_copy = run.transfers.first();
    // Copies may be all that a benchmark does, and a runtime's trace does not show a library's kernels.
    let severity = warning_if(first_copy.is_none() && !context.process.scope.runtime);
    let about = About::evidence(first_copy.map(|row| &row.evidence));
    Some(Detection::new(severity, about, NoKernelLaunched { has_copies: first_copy.is_some() }))
}

fn check_feedback(run: &Run) -> Option<Detection> {
    let has_feedback = run.profile.sections.iter().any(|section| section.scope.compilation);
    if !has_feedback || !run.compiled_kernels.is_empty() || !run.loops.is_empty() {
        return None;
    }
    let on_offloading =
        run.remarks.iter().find(|remark| matches!(remark.kind, RemarkKind::Data(_) | RemarkKind::Obstacle(_)));
    let about = About::evidence(on_offloading.or(run.remarks.first()).map(|remark| &remark.evidence));
    Some(Detection::new(Severity::Note, about, NoKernelGenerated))
}

impl Wording for NoKernelLaunched {
    fn title(&self) -> Prose {
        "No kernel ran on the GPU".into()
    }

    fn detail(&self) -> Vec<Prose> {
        if self.has_copies {
            return vec!["The program copies data, but the log shows no launch of a kernel.".into()];
        }
        vec!["The log shows no launch of a kernel, and no copy.".into()]
    }

    fn why(&self) -> Option<Prose> {
        Some("Code that was meant for the GPU may run on the CPU instead, with no message.".into())
    }

    fn advice(&self) -> Prose {
        "If the program should launch kernels, check that it was compiled for the GPU and that the job has a GPU. \
         Also check that the tool watched the program, and not a launcher such as `mpirun`. With OpenMP, set \
         `OMP_TARGET_OFFLOAD=MANDATORY`: the program then stops where it cannot use the GPU."
            .into()
    }

    fn action(&self) -> Option<Prose> {
        Some("Check that the program was compiled for the GPU".into())
    }

    fn check(&self) -> Option<Prose> {
        check_by_new_profile("The new log must show launches.")
    }
}

impl Wording for NoKernelGenerated {
    fn title(&self) -> Prose {
        "The compiler generated no GPU kernel".into()
    }

    fn detail(&self) -> Vec<Prose> {
        vec![
            "The compiler's messages name no kernel. This is normal for a file that only manages data, or that runs \
             on the CPU."
                .into(),
        ]
    }

    fn why(&self) -> Option<Prose> {
        Some("A loop without a kernel runs on the CPU, even if it has a directive.".into())
    }

    fn advice(&self) -> Prose {
        "If the file should contain kernels, compile it for the GPU. With NVHPC, add `-acc=gpu`, `-mp=gpu` or \
         `-stdpar=gpu`. With Cray, load the module for your GPU. Also check the spelling of the directives."
            .into()
    }

    fn check(&self) -> Option<Prose> {
        Some(
            "Compile the file again. The compiler's messages must name a kernel for each loop that should run on the \
             GPU."
                .into(),
        )
    }
}
