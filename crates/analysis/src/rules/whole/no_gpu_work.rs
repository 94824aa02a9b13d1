use offlens_model::*;

use crate::{
    rules::{
        Case, LooksAt, Page, Rule,
        support::{
            compiler::{explain, obstacle},
            warning_if,
            words::at,
        },
    },
    run::Run,
};

pub static RULE: Rule = Rule {
    id: RuleId::new("no-gpu-work"),
    looks_at: LooksAt::TheRun,
    check: |context| Case::run(context, check),
    page: PAGE,
};

const PAGE: Page = Page {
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

pub fn check(case: &mut Case) {
    let run = &case.cx.run;
    if let Some(finding) = failed_build(run) {
        return case.add(finding, f64::MAX);
    }
    let sections = || run.profile.sections.iter();
    if sections()
        .any(|section| !section.errors.is_empty() || !section.gpu.kernels.is_empty() || section.scope.incomplete)
    {
        return;
    }
    let launched = |section: &Section| section.host.calls.iter().any(|call| call.kind == CallKind::Launch);
    if run.processes.iter().any(|process| process.launches == Some(0)) && !sections().any(launched) {
        let copies = run.transfers.first();
        let finding = Finding {
            // Copies alone may serve a library's kernels, or be all that a benchmark does.
            severity: warning_if(!case.process.scope.runtime && copies.is_none()),
            title: "No kernel ran on the GPU".into(),
            detail: vec![
                if copies.is_some() {
                    "Data is copied, but the log shows no launch."
                } else {
                    "The log shows neither a launch nor a copy."
                }
                .into(),
            ],
            advice:
                "If it should launch any, check that the program was compiled for the GPU, that the job has one, and \
                  that the tool watched the program rather than its launcher. With `OMP_TARGET_OFFLOAD=MANDATORY`, \
                  OpenMP stops instead of falling back to the host."
                    .into(),
            evidence: copies.map(|row| row.evidence.clone()).into_iter().collect(),
            ..Finding::default()
        };
        return case.add(finding, 0.0);
    }
    let offloading = |remark: &&&Remark| matches!(remark.kind, RemarkKind::Data(_) | RemarkKind::Obstacle(_));
    if run.compiled_kernels.is_empty() && sections().any(|section| section.scope.compilation) && run.loops.is_empty() {
        let finding = Finding {
            title: "The compiler generated no GPU kernel".into(),
            detail: vec![
                "The feedback names no kernel. That is right for a file that only manages data or runs on the host."
                    .into(),
            ],
            advice:
                "If it should hold kernels, compile with `-acc=gpu`, `-mp=gpu` or `-stdpar=gpu` (NVHPC), or load the \
                  accelerator's module (Cray), and check the spelling of the directives."
                    .into(),
            evidence: run
                .remarks
                .iter()
                .find(offloading)
                .or(run.remarks.first())
                .map(|remark| remark.evidence.clone())
                .into_iter()
                .collect(),
            ..Finding::default()
        };
        case.add(finding, 0.0);
    }
}

fn failed_build(run: &Run) -> Option<Finding> {
    let failure = run.build_failures().next()?;
    let fatal = |remark: &&Remark| {
        matches!(obstacle(remark), Some(Obstacle::UnknownSize | Obstacle::Call | Obstacle::Unsupported))
            && remark.location.shares_file(&failure.location)
    };
    let causes: Vec<&Remark> = run.remarks.iter().copied().filter(fatal).collect();
    let (cause, fix) = explain(&causes).map_or_else(
        || {
            (
                String::new(),
                "Fix this error first. If the compiler itself crashed, try a newer release and report it.".into(),
            )
        },
        |(cause, cure)| (format!("The likely cause is that {cause}."), cure),
    );
    let location = Some(failure.location.clone()).filter(|location| location.line > 0);
    Some(Finding {
        severity: Severity::Warning,
        title: format!("The compiler stopped with an error{}", at(location.as_slice(), None)),
        detail: vec![format!("It says {}.", code(&failure.text)), cause],
        advice: fix,
        location,
        evidence: run.build_failures().chain(causes).map(|remark| remark.evidence.clone()).collect(),
        ..Finding::default()
    })
}
