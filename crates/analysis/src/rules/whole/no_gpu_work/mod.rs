//! Builds that failed, and logs that show no kernel although they would have.

mod failed_build;

use offlens_model::{CallKind, Prose, RemarkKind, RuleId, Section, Severity};

use crate::{
    rules::{About, Detection, LooksAt, Page, Rule, RuleContext, Wording, warning_if},
    run::Run,
};

pub static RULE: Rule = Rule { id: RuleId::new("no-gpu-work"), looks_at: LooksAt::TheRun, check };

pub static PAGE: Page = Page {
    rule: RULE.id.as_str(),
    what: "The log would have shown a kernel and shows none, or the build failed.",
    why: "Without the right compiler flag, or without a usable device, offloaded regions silently run on the host. \
          The results are right, so this can go unnoticed for a long time.",
    ignore_when: "The log covers only set-up or a part without kernels, the profiler watched a launcher rather than \
                  the program, or all kernels come from a library that a runtime's trace does not show.",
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
            return vec!["Data is copied, but the log shows no launch.".into()];
        }
        vec!["The log shows neither a launch nor a copy.".into()]
    }

    fn advice(&self) -> Prose {
        "If it should launch any, check that the program was compiled for the GPU, that the job has one, and that the \
         tool watched the program rather than its launcher. With `OMP_TARGET_OFFLOAD=MANDATORY`, OpenMP stops instead \
         of falling back to the host."
            .into()
    }
}

impl Wording for NoKernelGenerated {
    fn title(&self) -> Prose {
        "The compiler generated no GPU kernel".into()
    }

    fn detail(&self) -> Vec<Prose> {
        vec![
            "The feedback names no kernel. That is right for a file that only manages data or runs on the host.".into(),
        ]
    }

    fn advice(&self) -> Prose {
        "If it should hold kernels, compile with `-acc=gpu`, `-mp=gpu` or `-stdpar=gpu` (NVHPC), or load the \
         accelerator's module (Cray), and check the spelling of the directives."
            .into()
    }
}
