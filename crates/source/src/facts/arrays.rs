//! Describes each array of a group: its copies, its uses on the CPU, and what can be done.

use offlens_model::program::{
    ArrayFacts, ArrayVerdict, Formula, Frequency, HostUse, Obstacle, ObstacleKind, SourceCopy, Term,
};

use super::{
    formulas::{formula_of, word_for},
    groups::Group,
};
use crate::{
    execution::{
        memory::ObjectId,
        trace::{Condition, ItemKey, NodeId, NodeKind},
        values::Meaning,
    },
    plan::{Planner, Window},
    program::{Access, Operator},
    proof::{MadeCopy, Maker, edit::EditKind, touched_by},
};

pub fn describe(planner: &mut Planner, group: &Group, objects: &[ObjectId]) -> Vec<ArrayFacts> {
    let outcomes: Vec<_> =
        objects.iter().map(|&object| [planner.originals[&object].clone(), planner.survey(object)]).collect();
    let mut arrays: Vec<ArrayFacts> = Vec::new();
    let names: Vec<String> = objects.iter().map(|&object| name_of(planner, group, object)).collect();
    let mut listed = [rustc_hash::FxHashSet::default(), rustc_hash::FxHashSet::default()];
    for ((&object, outcomes), name) in objects.iter().zip(&outcomes).zip(&names) {
        let [copies, copies_after] = [0, 1].map(|version| {
            let mut made: Vec<&MadeCopy> = outcomes[version].copies.iter().collect();
            made.sort_by_key(|copy| (copy.node, copy.direction));
            let mut copies = Vec::new();
            for copy in made {
                let Some(&window) = group.windows.iter().find(|window| window.holds(copy.node)) else { continue };
                let Some(described) = describe_copy(planner, object, copy, window) else { continue };
                let is_anothers =
                    owner_of(planner, copy, &described.item, objects, &names).is_some_and(|owner| owner != object);
                if !is_anothers && listed[version].insert((copy.node, copy.maker.clone(), copy.direction)) {
                    copies.push(described);
                }
            }
            copies
        });
        let verdict = verdict_on(planner, group, object);
        // The trace does not tell the uses of one member of a structure from those of another.
        let is_member = matches!(verdict, ArrayVerdict::Blocked(Obstacle { kind: ObstacleKind::PartOfStructure, .. }));
        let host_uses = if is_member { Vec::new() } else { host_uses(planner, group, object) };
        // Arrays that one pointer takes turns with may have no names but that pointer's.
        if let Some(same) = arrays
            .iter_mut()
            .find(|known| known.name == *name && known.verdict == verdict && known.host_uses == host_uses)
        {
            same.copies.extend(copies);
            same.copies_after.extend(copies_after);
        } else if !copies.is_empty() {
            arrays.push(ArrayFacts { name: name.clone(), verdict, host_uses, copies, copies_after });
        }
    }
    arrays
}

/// A copy through a pointer that takes turns is listed once: under that pointer's name, or else shared out evenly.
fn owner_of(
    planner: &Planner,
    copy: &MadeCopy,
    item: &str,
    objects: &[ObjectId],
    names: &[String],
) -> Option<ObjectId> {
    let (Maker::Item(index), Some(transfer)) = (&copy.maker, planner.prover.machine.trace.transfer(copy.node)) else {
        return None;
    };
    let reference = &transfer.items[*index].reference;
    let meant: Vec<(&ObjectId, &String)> =
        objects.iter().zip(names).filter(|(object, _)| reference.may_mean(**object)).collect();
    let named = meant.iter().find(|(_, name)| *name == array_in(item));
    named.or(meant.get(index.checked_rem(meant.len())?)).map(|(object, _)| **object)
}

/// The item without its section.
pub fn array_in(item: &str) -> &str {
    let array = if item.ends_with(']') {
        item.find(':').and_then(|colon| item[..colon].rsplit_once('[')).map(|(array, _)| array)
    } else {
        item.rsplit_once('(').filter(|_| item.ends_with(')')).map(|(array, _)| array)
    };
    let array = array.unwrap_or(item).trim();
    array.strip_prefix("this->").unwrap_or(array)
}

fn name_of(planner: &Planner, group: &Group, object: ObjectId) -> String {
    let machine = &planner.prover.machine;
    let mut edits = group
        .plans
        .iter()
        .flat_map(|&plan| &planner.plans[plan].edits)
        .filter(|edit| edit.beginnings().any(|(_, kept)| kept.may_mean(object)));
    let kept =
        edits.find_map(
            |edit| if let EditKind::Keep { name, .. } = &edit.edit.kind { Some(name.text.as_str()) } else { None },
        );
    let written = || {
        let (node, item) =
            group.windows.iter().find_map(|&window| planner.items_in(window, object).into_iter().next())?;
        Some(item.key.text(machine.program, machine.trace.transfer(node)?.offload))
    };
    array_in(kept.or_else(written).unwrap_or_default()).into()
}

fn verdict_on(planner: &Planner, group: &Group, object: ObjectId) -> ArrayVerdict {
    let plans: Vec<_> = group
        .plans
        .iter()
        .map(|&plan| &planner.plans[plan])
        .filter(|plan| touched_by(&plan.edits).contains(&object))
        .collect();
    if let Some(first) = plans.first() {
        let mut assumptions = Vec::new();
        for assumption in plans.iter().flat_map(|plan| &plan.assumptions) {
            if !assumptions.contains(assumption) {
                assumptions.push(assumption.clone());
            }
        }
        return ArrayVerdict::Curable { cure: first.cure, assumptions };
    }
    let described = &planner.prover.machine.memory[object];
    let at_loop = planner.obstacles.iter().rev().filter(|(own, tried, _)| {
        *own == object && group.windows.iter().any(|window| tried.holds(window.last) || window.holds(tried.last))
    });
    let at_loop =
        at_loop.min_by_key(|(_, tried, _)| !group.windows.contains(tried)).map(|(_, _, obstacle)| obstacle.clone());
    let mut everywhere = described.obstacle.clone().or_else(|| planner.originals[&object].obstacle.clone());
    // An earlier loop has allocated several arrays with one statement, and they cannot be told apart.
    if described.is_several && !is_allocated_in(planner, group, object) {
        let reallocation = everywhere.as_mut().filter(|obstacle| obstacle.kind == ObstacleKind::Reallocated);
        reallocation.into_iter().for_each(|obstacle| obstacle.kind = ObstacleKind::AmbiguousPointer);
    }
    let exhausted =
        planner.prover.is_exhausted().then(|| planner.prover.machine.trace.step(group.windows[0].start)).flatten();
    let exhausted =
        exhausted.map(|step| Obstacle { kind: ObstacleKind::TooComplex, at: step.statement.span.location() });
    let obstacle = everywhere
        .or_else(|| copy_that_always_happens(planner, group, object))
        .or_else(|| resetting_upload(planner, group, object))
        .or(at_loop)
        .or(exhausted);
    obstacle.map_or(ArrayVerdict::Needed, ArrayVerdict::Blocked)
}

fn is_allocated_in(planner: &Planner, group: &Group, object: ObjectId) -> bool {
    let mut events = group.windows.iter().flat_map(|&window| planner.events_in(window, [object]));
    events.any(|node| matches!(planner.prover.machine.trace[node].kind, NodeKind::Allocated { .. }))
}

fn copy_that_always_happens(planner: &Planner, group: &Group, object: ObjectId) -> Option<Obstacle> {
    let (node, _) = group
        .windows
        .iter()
        .flat_map(|&window| planner.items_in(window, object))
        .find(|(_, item)| item.mapping.always)?;
    let at = planner.prover.machine.trace.transfer(node)?.offload.directive.span.location();
    Some(Obstacle { kind: ObstacleKind::Unsupported("always".into()), at })
}

/// A construct that uploads the array, changes it and does not copy it back.
fn resetting_upload(planner: &Planner, group: &Group, object: ObjectId) -> Option<Obstacle> {
    let trace = &planner.prover.machine.trace;
    planner.originals[&object].arrivals.iter().find_map(|&(node, item)| {
        let (transfer, construct) = (trace.transfer(node)?, planner.prover.outline.parent(node)?);
        let (mapping, choice) = (transfer.items[item].mapping, transfer.items[item].reference.choice);
        let mut uses =
            planner.events_in(Window::of(trace, construct), [object]).into_iter().filter_map(|node| trace.usage(node));
        let resets = group.windows.iter().any(|window| window.holds(node))
            && mapping.uploads
            && !mapping.downloads
            && uses.any(|used| used.is_on_device && used.access != Access::Read && used.reference.choice == choice);
        resets.then(|| Obstacle { kind: ObstacleKind::UploadResets, at: transfer.offload.directive.span.location() })
    })
}

fn host_uses(planner: &Planner, group: &Group, object: ObjectId) -> Vec<HostUse> {
    let machine = &planner.prover.machine;
    let mut uses: Vec<HostUse> = Vec::new();
    for &window in &group.windows {
        let home = machine.trace.step(window.start).map(|step| step.function);
        for node in planner.events_in(window, [object]) {
            let Some(used) = machine.trace.usage(node).filter(|used| !used.is_on_device) else { continue };
            let (reads, writes) =
                (matches!(used.access, Access::Read | Access::ReadAndWrite), used.access != Access::Read);
            match uses.iter_mut().find(|known| known.at == used.at.location()) {
                Some(known) => (known.reads, known.writes) = (known.reads || reads, known.writes || writes),
                None => uses.push(HostUse {
                    at: used.at.location(),
                    routine: (home != Some(used.function)).then(|| machine.program[used.function].name.clone()),
                    reads,
                    writes,
                    frequency: frequency_of(planner, node, window),
                }),
            }
        }
    }
    uses
}

fn describe_copy(planner: &Planner, object: ObjectId, copy: &MadeCopy, window: Window) -> Option<SourceCopy> {
    let machine = &planner.prover.machine;
    let (at, statement, item, is_implicit) = match &copy.maker {
        Maker::Item(item) => {
            let transfer = machine.trace.transfer(copy.node)?;
            let key = transfer.items[*item].key;
            (
                transfer.offload.directive.span,
                transfer.statement,
                key.text(machine.program, transfer.offload),
                matches!(key, ItemKey::Implicit(_)),
            )
        }
        Maker::Added(text) => {
            // What goes back on an early way out goes back after the last step otherwise, and is listed there.
            let step = machine
                .trace
                .step(copy.node)
                .filter(|step| step.after.is_some() || !leaves(planner, copy.node, window))?;
            let statement = step.statement;
            (statement.span, statement, &**text, false)
        }
    };
    let unit = &machine.memory[object].unit_bytes;
    let counted = || {
        let coefficient = unit.as_constant().filter(|_| machine.program[at.file].syntax.is_fortran())?;
        Some(Formula { terms: vec![Term { coefficient, factors: vec![format!("size({item})")] }] })
    };
    let bytes = copy.section.as_ref().and_then(|section| formula_of(machine, &section.bytes(unit)?)).or_else(counted);
    Some(SourceCopy {
        at: at.location(),
        last_line: machine.program.last_line_of(statement.span),
        item: item.into(),
        direction: copy.direction,
        is_implicit,
        bytes,
        frequency: frequency_of(planner, copy.node, window),
    })
}

fn leaves(planner: &Planner, node: NodeId, window: Window) -> bool {
    let trace = &planner.prover.machine.trace;
    let outermost = planner.prover.outline.ancestors(node).take_while(|&around| around <= window.last).last();
    outermost.is_some_and(|outermost| trace[node].exits.iter().any(|exit| trace[outermost].exits.contains(exit)))
}

fn frequency_of(planner: &Planner, node: NodeId, window: Window) -> Frequency {
    let (trace, outline) = (&planner.prover.machine.trace, &planner.prover.outline);
    let path: Vec<NodeId> = [node]
        .into_iter()
        .chain(planner.prover.outline.ancestors(node).take_while(|&around| around <= window.last))
        .collect();
    let loops: Vec<usize> =
        (0..path.len()).filter(|&index| matches!(trace[path[index]].kind, NodeKind::Loop { .. })).collect();
    let outermost = match loops[..] {
        [] => return Frequency::Once,
        [outermost] => outermost,
        _ => return Frequency::ManyTimesAStep,
    };
    let mut frequency = Frequency::EveryStep;
    for pair in path[..=outermost].windows(2) {
        let (child, parent) = (pair[0], &trace[pair[1]]);
        frequency = match &parent.kind {
            NodeKind::Branch(Some(condition)) if frequency == Frequency::EveryStep && parent.children[0] == child => {
                period_of(planner, condition).map_or(Frequency::SomeSteps, Frequency::EveryNthStep)
            }
            NodeKind::Branch(_) => Frequency::SomeSteps,
            NodeKind::Statements(_) if outline.weight(child) < outline.weight(pair[1]) => Frequency::SomeSteps,
            _ => frequency,
        };
    }
    frequency
}

/// The `k` of a condition such as `step % k == 0`.
fn period_of(planner: &Planner, condition: &Condition) -> Option<String> {
    let machine = &planner.prover.machine;
    let Meaning::Operation(Operator::Equal, remainder, wanted) =
        machine.symbols.meaning(condition.value.as_symbol()?)?
    else {
        return None;
    };
    let Meaning::Operation(Operator::Remainder, step, period) = machine.symbols.meaning(remainder.as_symbol()?)? else {
        return None;
    };
    let counts_by_one = matches!(step.terms(), [term] if term.coefficient == 1 && term.factors().len() == 1);
    let is_period = counts_by_one
        && wanted.as_constant().is_some()
        && machine.symbols.birth_of(step) > machine.symbols.birth_of(period);
    word_for(machine, period).filter(|_| is_period)
}
