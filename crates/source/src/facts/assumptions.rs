//! Decides which plans are safe, and what the others rest on.
//!
//! The plans were proved on a run that trusts the code which is not given. A plan is safe if it can be proved again, with
//! only the safe plans before it, on a run that does not.

use offlens_model::program::Assumption;

use crate::{
    execution::trace::{NodeId, NodeKind},
    plan::{Plan, Planner},
    program::FunctionId,
    proof::{Prover, Rigour, touched_by},
};

pub fn add_to_plans(planner: &mut Planner) {
    let trusting = &planner.prover.machine;
    let is_all_known = trusting.notes.outside_code.is_empty();
    if planner.plans.is_empty() || (is_all_known && planner.plans.iter().all(|plan| plan.assumptions.is_empty())) {
        return;
    }
    let edits = planner.plans.iter().flat_map(|plan| &plan.edits);
    let edited =
        edits.flat_map(|edit| edit.beginnings().next()).filter_map(|(node, _)| function_at(planner, node)).collect();
    let mut doubter = Prover::new(trusting.run_doubting(edited));
    for index in 0..planner.plans.len() {
        let plan = &planner.plans[index];
        let edits: Result<Vec<_>, _> = plan.edits.iter().map(|edit| doubter.resolve(edit.edit.clone())).collect();
        let proved = edits.ok().filter(|edits| {
            doubter.machine.notes.gave_up.is_none() && doubter.prove(edits, Rigour::SameResults).is_ok()
        });
        match proved {
            Some(edits) if plan.assumptions.is_empty() => doubter.accept(&edits),
            Some(_) => {}
            None => {
                let assumptions = what_it_rests_on(planner, index);
                planner.plans[index].assumptions.extend(assumptions);
            }
        }
    }
}

fn function_at(planner: &Planner, node: NodeId) -> Option<FunctionId> {
    let mut around = [node].into_iter().chain(planner.prover.outline.ancestors(node));
    around.find_map(|node| planner.prover.machine.trace.step(node)).map(|step| step.function)
}

/// Never empty.
fn what_it_rests_on(planner: &Planner, index: usize) -> Vec<Assumption> {
    let (plan, machine) = (&planner.plans[index], &planner.prover.machine);
    let objects = touched_by(&plan.edits);
    let mut assumptions = Vec::new();
    let mut add = |assumption: &Assumption| {
        if !assumptions.contains(assumption) {
            assumptions.push(assumption.clone());
        }
    };
    let shares_array = |earlier: &&Plan| touched_by(&earlier.edits).iter().any(|object| objects.contains(object));
    planner.plans[..index].iter().filter(shares_array).flat_map(|earlier| &earlier.assumptions).for_each(&mut add);

    let is_exposed = objects.iter().any(|&object| machine.memory[object].exposed_since.is_some());
    let steps = [plan.window.start].into_iter().chain(planner.prover.outline.ancestors(plan.window.start));
    let routines: Vec<FunctionId> =
        steps.filter_map(|node| machine.trace.step(node)).map(|step| step.function).collect();
    let (home, root) = (routines[0], routines[routines.len() - 1]);
    if !machine.program[root].is_main {
        add(&Assumption::UnknownCallers { routine: machine.program[root].name.clone() });
    }
    if machine.notes.is_open && !machine.program[home].is_main && machine.program[root].is_main {
        add(&Assumption::UnknownCallers { routine: machine.program[home].name.clone() });
    }
    if is_exposed || machine.program[home].is_main {
        unknown_code_by_nearness(planner, plan).into_iter().for_each(&mut add);
    }
    if assumptions.is_empty() {
        assumptions.push(Assumption::UnknownCallers { routine: machine.program[home].name.clone() });
    }
    assumptions
}

/// The missing routines and the unreadable code, those that run within the plan's statements first.
fn unknown_code_by_nearness<'a>(planner: &'a Planner, plan: &Plan) -> Vec<&'a Assumption> {
    use offlens_model::program::ObstacleKind::{MissingRoutine, UnreadableCode};
    let machine = &planner.prover.machine;
    let nodes = &machine.trace.nodes[plan.window.first.0 as usize..=plan.window.last.0 as usize];
    let mut inside: Vec<_> = nodes
        .iter()
        .filter_map(|node| if let NodeKind::Outside(code) = &node.kind { Some(&code.cause) } else { None })
        .collect();
    inside.dedup();
    let mut unknown: Vec<&Assumption> =
        machine.notes.outside_code.iter().filter(|code| !matches!(code, Assumption::UnknownCallers { .. })).collect();
    unknown.sort_by_cached_key(|assumption| {
        !inside.iter().any(|cause| match (cause, assumption) {
            (MissingRoutine(own), Assumption::MissingRoutine { name, .. }) => own == name,
            (UnreadableCode(own), Assumption::UnreadableCode { what, .. }) => own == what,
            _ => false,
        })
    });
    unknown
}
