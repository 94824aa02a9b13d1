//! Runs the analysis on a lowered program, and reports what it finds.

mod arrays;
mod assumptions;
mod formulas;
mod groups;
mod stale;

use offlens_model::program::{ProgramFacts, Remark, RemarkKind};

use crate::{
    directive::Construct,
    execution::{Machine, routines::Routines},
    plan::{Inventions, NeedlessScalars, Planner},
    program::{
        Program, Statement, StatementKind,
        visit::{Part, visit_block},
    },
    proof::Prover,
};

pub fn of(program: &Program) -> ProgramFacts {
    let mut facts =
        ProgramFacts { remarks: program.remarks.clone(), kernels: count_kernels(program), ..ProgramFacts::default() };
    let (routines, inventions) = (Routines::of(program), Inventions::default());
    // With one memory for the CPU and the GPU, directives copy nothing.
    if program.has_shared_memory || routines.ids().all(|function| !routines[function].has_directive) {
        return facts;
    }
    let machine = Machine::run_trusting(program, &routines);
    facts.remarks.extend(machine.notes.remarks.iter().cloned());
    if let Some(at) = machine.notes.gave_up {
        facts.remarks.push(Remark { at: at.location(), routine: None, kind: RemarkKind::TooLarge });
        return facts;
    }
    let mut planner = Planner::run(Prover::new(machine), &inventions);
    if planner.prover.is_exhausted() {
        let root = planner.prover.machine.notes.roots.first().map(|&root| &program[root]);
        facts.remarks.extend(root.map(|root| Remark {
            at: root.span.location(),
            routine: Some(root.name.clone()),
            kind: RemarkKind::TooLarge,
        }));
    }
    facts.mistakes = stale::find(&planner);
    assumptions::add_to_plans(&mut planner);
    facts.groups = groups::of(&mut planner, &NeedlessScalars::find(program, &routines));
    facts
}

fn count_kernels(program: &Program) -> u32 {
    let mut kernels = rustc_hash::FxHashSet::default();
    for function in &program.functions {
        visit_block(&function.body, &mut |part| match part {
            Part::Statement(Statement { kind: StatementKind::Offload(offload), span, .. })
                if offload.construct == Construct::Kernel =>
            {
                kernels.insert(*span);
            }
            _ => {}
        });
    }
    kernels.len() as u32
}
