//! Gathers plans and copies by the loop that they belong to, and writes each group's patch.

use offlens_model::program::{CopyGroup, SourceEdit};
use rustc_hash::{FxHashMap, FxHashSet};

use super::arrays;
use crate::{
    execution::{
        memory::ObjectId,
        trace::{ItemKey, NodeId, NodeKind, Transfer},
    },
    patch::{self, Change},
    plan::{NeedlessScalars, Planner, Window, changes_for},
    program::{Statement, StatementId},
    proof::{edit::Edit, touched_by},
};

#[derive(Default)]
pub struct Group {
    /// One execution of each loop or run of kernels. The first gives the group its place.
    pub windows: Vec<Window>,
    /// Indexes the planner's plans.
    pub plans: Vec<usize>,
    edits: [Vec<SourceEdit>; 2],
    unmapped_scalars: Vec<String>,
}

pub fn of(planner: &mut Planner, scalars: &NeedlessScalars) -> Vec<CopyGroup> {
    let mut groups = groups_of_plans(planner);
    merge_clashing(planner, scalars, &mut groups);
    add_loops_without_plans(planner, &mut groups);
    let mut objects_by_event: Vec<(NodeId, ObjectId)> = planner
        .originals
        .iter()
        .flat_map(|(&object, outcome)| outcome.copies.iter().map(move |copy| (copy.node, object)))
        .collect();
    objects_by_event.retain(|&(_, object)| !planner.is_mapped_by_callers(object));
    objects_by_event.sort_unstable();
    let mut described: Vec<CopyGroup> =
        groups.into_iter().filter_map(|group| describe(planner, group, &objects_by_event)).collect();
    described.sort_by_key(|group| group.at);
    described
}

fn statement_of<'p>(planner: &Planner<'p>, node: NodeId) -> Option<&'p Statement> {
    planner.prover.machine.trace.step(node).map(|step| step.statement)
}

fn key_of(planner: &Planner, window: Window) -> [Option<StatementId>; 2] {
    [window.start, window.last].map(|node| statement_of(planner, node).map(|statement| statement.id))
}

/// The loops around a node, from the inside out.
fn loops_around(planner: &Planner, node: NodeId) -> impl Iterator<Item = Window> {
    let (trace, outline) = (&planner.prover.machine.trace, &planner.prover.outline);
    let loops = outline.ancestors(node).filter(|&node| matches!(trace[node].kind, NodeKind::Loop { .. }));
    loops.filter_map(|repeated| match outline.parent(repeated).filter(|&parent| trace.step(parent).is_some()) {
        Some(statement) => Some(Window::of(trace, statement)),
        // A loop that is made of jumps is no statement.
        None => {
            let start = trace[repeated].children.iter().copied().find(|&child| trace.step(child).is_some())?;
            Some(Window { first: trace[repeated].first, start, last: repeated })
        }
    })
}

fn has_loop(planner: &Planner, window: Window) -> bool {
    let nodes = &planner.prover.machine.trace.nodes[window.first.0 as usize..=window.last.0 as usize];
    nodes.iter().any(|node| node.has_directive && matches!(node.kind, NodeKind::Loop { .. }))
}

fn first_loop_line(planner: &Planner, window: Window) -> Option<u32> {
    let trace = &planner.prover.machine.trace;
    let first = (window.first.0..=window.last.0)
        .map(NodeId)
        .find(|&node| trace[node].has_directive && matches!(trace[node].kind, NodeKind::Loop { .. }))?;
    let outermost = loops_around(planner, *trace[first].children.first()?)
        .take_while(|around| around.last <= window.last)
        .last()?;
    let home = statement_of(planner, window.start)?.span.file;
    statement_of(planner, outermost.start)
        .filter(|statement| statement.span.file == home)
        .map(|statement| statement.span.line)
}

/// Plans that share an array, or whose statements overlap, are one group.
fn groups_of_plans(planner: &Planner) -> Vec<Group> {
    #[derive(PartialEq, Eq, Hash)]
    enum Bond {
        Array(ObjectId),
        Statement(StatementId),
    }
    let windows: Vec<Window> = (planner.plans.iter())
        .map(|plan| {
            if has_loop(planner, plan.window) {
                plan.window
            } else {
                loops_around(planner, plan.window.last).next().unwrap_or(plan.window)
            }
        })
        .collect();
    let mut leaders: Vec<usize> = (0..windows.len()).collect();
    let mut first_with = FxHashMap::default();
    for (index, plan) in planner.plans.iter().enumerate() {
        let statements = key_of(planner, windows[index]).into_iter().flatten().map(Bond::Statement);
        for bond in touched_by(&plan.edits).into_iter().map(Bond::Array).chain(statements) {
            unite(&mut leaders, index, *first_with.entry(bond).or_insert(index));
        }
    }
    let mut by_position: Vec<usize> = (0..windows.len()).collect();
    by_position.sort_by_key(|&index| windows[index].first);
    let mut reaching_furthest: Option<usize> = None;
    for index in by_position {
        if let Some(earlier) = reaching_furthest.filter(|&earlier| windows[earlier].last >= windows[index].first) {
            unite(&mut leaders, index, earlier);
        }
        reaching_furthest =
            reaching_furthest.filter(|&earlier| windows[earlier].last >= windows[index].last).or(Some(index));
    }

    let mut groups: Vec<Group> = windows.iter().map(|_| Group::default()).collect();
    let mut by_saving: Vec<usize> = (0..windows.len()).collect();
    by_saving.sort_by(|&left, &right| planner.plans[right].saving.total_cmp(&planner.plans[left].saving));
    for index in by_saving {
        let group = &mut groups[leader_of(&mut leaders, index)];
        group.plans.push(index);
        add_window(planner, &mut group.windows, windows[index]);
    }
    groups.retain(|group| !group.plans.is_empty());
    groups
}

fn leader_of(leaders: &mut [usize], mut index: usize) -> usize {
    while leaders[index] != index {
        leaders[index] = leaders[leaders[index]];
        index = leaders[index];
    }
    index
}

fn unite(leaders: &mut [usize], one: usize, other: usize) {
    let [one, other] = [one, other].map(|index| leader_of(leaders, index));
    leaders[one.max(other)] = one.min(other);
}

/// A window that overlaps another is joined with it, and a second execution of the same statements is left out.
fn add_window(planner: &Planner, windows: &mut Vec<Window>, new: Window) {
    let is_repeat = windows.iter().any(|&known| key_of(planner, known) == key_of(planner, new));
    match windows.iter_mut().find(|known| known.first <= new.last && new.first <= known.last) {
        Some(known) => {
            let starts_earlier =
                (new.first, std::cmp::Reverse(new.start)) < (known.first, std::cmp::Reverse(known.start));
            *known = Window { last: known.last.max(new.last), ..if starts_earlier { new } else { *known } };
        }
        None if !is_repeat => windows.push(new),
        None => {}
    }
}

/// Writes each group's edits. Groups that change one directive, or insert at one place, become one.
fn merge_clashing(planner: &Planner, scalars: &NeedlessScalars, groups: &mut Vec<Group>) {
    groups.iter_mut().for_each(|group| write_edits(planner, scalars, group));
    loop {
        let mut edits: Vec<(&SourceEdit, usize)> = groups
            .iter()
            .enumerate()
            .flat_map(|(index, group)| group.edits.iter().flatten().map(move |edit| (edit, index)))
            .collect();
        edits.sort_by_key(|(edit, _)| (edit.file, edit.bytes.start));
        let clash = edits.windows(2).find(|pair| {
            pair[0].1 != pair[1].1 && pair[0].0.file == pair[1].0.file && pair[0].0.bytes.end >= pair[1].0.bytes.start
        });
        let Some([kept, merged]) = clash.map(|pair| [pair[0].1.min(pair[1].1), pair[0].1.max(pair[1].1)]) else {
            return;
        };
        let merged = groups.remove(merged);
        groups[kept].plans.extend(merged.plans);
        merged.windows.into_iter().for_each(|window| add_window(planner, &mut groups[kept].windows, window));
        write_edits(planner, scalars, &mut groups[kept]);
    }
}

/// Takes the needless scalars out of the group's directives, and notes their names.
fn unmap_scalars<'p>(planner: &Planner<'p>, scalars: &NeedlessScalars, group: &mut Group) -> Vec<Change<'p>> {
    let machine = &planner.prover.machine;
    let nodes = group.windows.iter().flat_map(|window| window.first.0..=window.last.0).map(NodeId);
    let (mut changes, mut seen) = (Vec::new(), FxHashSet::default());
    for &Transfer { statement, offload, .. } in nodes.filter_map(|node| machine.trace.transfer(node)) {
        for &item in scalars.of(statement).iter().filter(|&&item| seen.insert((offload.directive.span, item))) {
            changes.push(Change::RemoveItem { statement, offload, item });
            let name = ItemKey::Written(item).text(machine.program, offload).to_owned();
            if !group.unmapped_scalars.contains(&name) {
                group.unmapped_scalars.push(name);
            }
        }
    }
    changes
}

fn write_edits(planner: &Planner, scalars: &NeedlessScalars, group: &mut Group) {
    group.plans.sort_unstable();
    let unmappings = unmap_scalars(planner, scalars, group);
    let (program, outline) = (planner.prover.machine.program, &planner.prover.outline);
    let enclosing = |statement: &Statement| {
        outline.ancestors(*outline.steps(statement.id).first()?).find_map(|node| statement_of(planner, node))
    };
    let plans = || group.plans.iter().map(|&index| &planner.plans[index]);
    let write = |with_assumptions: bool| {
        let plans = plans().filter(|plan| with_assumptions || plan.assumptions.is_empty());
        let edits: Vec<&Edit> = plans.flat_map(|plan| &plan.edits).map(|resolved| &resolved.edit).collect();
        if edits.is_empty() {
            return Vec::new();
        }
        patch::write(program, &[changes_for(program, &edits, enclosing), unmappings.clone()].concat())
    };
    let has_assumptions = plans().any(|plan| !plan.assumptions.is_empty());
    group.edits = [write(false), if has_assumptions { write(true) } else { Vec::new() }];
}

fn add_loops_without_plans(planner: &Planner, groups: &mut Vec<Group>) {
    let mut copies: Vec<NodeId> =
        planner.originals.values().flat_map(|outcome| &outcome.copies).map(|copy| copy.node).collect();
    copies.sort_unstable();
    copies.dedup();
    let mut known: Vec<Window> = groups.iter().flat_map(|group| group.windows.iter().copied()).collect();
    let mut keys: Vec<_> = known.iter().map(|&window| key_of(planner, window)).collect();
    for copy in copies {
        if known.iter().rev().any(|window| window.holds(copy)) {
            continue;
        }
        // A loop around another group's would list that one's copies again.
        let is_free = |window: &Window| {
            !known.iter().any(|other| window.holds(other.last)) && !keys.contains(&key_of(planner, *window))
        };
        let is_repeat = loops_around(planner, copy).any(|window| keys.contains(&key_of(planner, window)));
        if let Some(window) = loops_around(planner, copy).take_while(is_free).last().filter(|_| !is_repeat) {
            known.push(window);
            keys.push(key_of(planner, window));
            groups.push(Group { windows: vec![window], ..Group::default() });
        }
    }
}

fn describe(planner: &mut Planner, group: Group, objects_by_event: &[(NodeId, ObjectId)]) -> Option<CopyGroup> {
    let mut objects = Vec::new();
    for window in &group.windows {
        let inside = objects_by_event[objects_by_event.partition_point(|(node, _)| *node < window.first)..].iter();
        for &(_, object) in inside.take_while(|(node, _)| *node <= window.last) {
            if !objects.contains(&object) {
                objects.push(object);
            }
        }
    }
    let arrays = arrays::describe(planner, &group, &objects);
    let window = *group.windows.first()?;
    let first = statement_of(planner, window.start)?;
    let last = (window.start.0..=window.last.0).rev().find_map(|node| statement_of(planner, NodeId(node)))?;
    let trace = &planner.prover.machine.trace;
    let model =
        planner.events_in(window, objects).into_iter().find_map(|node| trace.transfer(node))?.offload.directive.model;
    let [safe_edits, conditional_edits] = group.edits;
    Some(CopyGroup {
        at: first.span.location(),
        last_line: planner.prover.machine.program.last_line_of(last.span),
        is_loop: has_loop(planner, window),
        loop_line: first_loop_line(planner, window),
        model,
        arrays,
        unmapped_scalars: group.unmapped_scalars,
        safe_edits,
        conditional_edits,
    })
}
