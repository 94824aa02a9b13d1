//! Finds what an edit does at every place in the trace where its statement runs.

use std::rc::Rc;

use offlens_model::{Direction, program::ObstacleKind};

use super::{
    Failure, Prover,
    edit::{Edit, EditKind, Name, Stretch, means_the_same},
};
use crate::{
    execution::{
        memory::ObjectId,
        trace::{ItemKey, NodeId, NodeKind, Reference, Use},
    },
    patch::{Side, has_room},
    program::{Expr, Offload, Place, Slot, Statement},
};

pub struct Resolved<'p> {
    pub edit: Edit<'p>,
    pub(super) actions: Vec<Action>,
    /// Sorted.
    pub touched: Vec<ObjectId>,
}

impl Resolved<'_> {
    /// Where the edit first acts in each execution, and on what.
    pub fn beginnings(&self) -> impl Iterator<Item = (NodeId, &Reference)> {
        self.actions
            .iter()
            .filter(|action| action.kind != ActionKind::Exit)
            .map(|action| (action.node, &action.reference))
    }
}

pub(super) struct Action {
    /// A statement, or for `Narrow` a directive's node.
    pub node: NodeId,
    pub side: Side,
    pub kind: ActionKind,
    pub reference: Reference,
}

/// In the order in which they stand at one place.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum ActionKind {
    Enter,
    Download,
    Upload,
    Exit,
    Narrow,
}

impl<'p> Prover<'p> {
    pub fn resolve(&mut self, edit: Edit<'p>) -> Result<Rc<Resolved<'p>>, Failure> {
        let (actions, at) = match &edit.kind {
            EditKind::Keep { stretch, name, .. } => (self.keeping(stretch, name)?, stretch.first()),
            EditKind::Update { beside, side, direction, name, .. } => {
                let kind = if *direction == Direction::ToDevice { ActionKind::Upload } else { ActionKind::Download };
                (self.actions_beside(beside, *side, name, kind)?, *beside)
            }
            EditKind::Narrow { statement, offload, item, .. } if can_change(offload) => {
                (self.narrowing(statement, *item)?, *statement)
            }
            EditKind::Narrow { statement, .. } => return Err(no_room(statement)),
        };
        let mut touched: Vec<ObjectId> = actions.iter().flat_map(|action| action.reference.objects()).collect();
        touched.sort_unstable();
        touched.dedup();
        if touched.is_empty() {
            return Err(no_room(at));
        }
        for &object in &touched {
            let object = &self.machine.memory[object];
            if let Some(obstacle) = &object.obstacle {
                return Err(Failure::Obstacle(obstacle.clone()));
            }
            if object.holds_pointers {
                return Err(Failure::because(ObstacleKind::PartOfStructure, at.span.location()));
            }
        }
        Ok(Rc::new(Resolved { edit, actions, touched }))
    }

    fn keeping(&mut self, stretch: &Stretch<'p>, name: &Rc<Name<'p>>) -> Result<Vec<Action>, Failure> {
        let (first, last) = (stretch.first(), stretch.last());
        let mut actions = self.actions_beside(first, Side::Before, name, ActionKind::Enter)?;
        if let Some(exits) = &stretch.exits {
            let has_name = |exit: &&Statement| means_the_same(self.machine.program, name.place, first, exit);
            // A guard could change between the entry and an exit.
            if name.guard.is_some() || !exits.iter().chain([&last]).all(has_name) {
                return Err(no_room(first));
            }
            for exit in exits {
                actions.extend(self.actions_beside(exit, Side::Before, name, ActionKind::Exit)?);
            }
            actions.extend(self.actions_beside(last, Side::After, name, ActionKind::Exit)?);
            return Ok(actions);
        }
        // A structured region ends with the addresses that it began with.
        let ends = self.outline.steps(last.id);
        if ends.len() != actions.len() || !self.is_editable(last) {
            return Err(no_room(last));
        }
        for (index, &end) in ends.iter().enumerate() {
            let Action { node: start, reference, .. } = &actions[index];
            let trace = &self.machine.trace;
            let siblings = self.outline.parent(*start).map_or(&[][..], |list| &trace[list].children);
            // An exception is a jump that the text does not show.
            let is_left = siblings.iter().any(|&node| (*start..=end).contains(&node) && !trace[node].exits.is_empty());
            if is_left || !siblings.contains(&end) {
                return Err(no_room(last));
            }
            actions.push(Action { node: end, side: Side::After, kind: ActionKind::Exit, reference: reference.clone() });
        }
        Ok(actions)
    }

    /// Whether every execution of the statement is in the trace.
    fn is_editable(&self, statement: &Statement) -> bool {
        let notes = &self.machine.notes;
        let step = self.outline.steps(statement.id).first().and_then(|&node| self.machine.trace.step(node));
        !notes.untraced_statements.contains(&statement.id)
            && step.is_some_and(|step| {
                !self.machine.program[step.function].is_frozen && !notes.untraced_functions.contains(&step.function)
            })
    }

    pub fn can_insert(&self, statement: &Statement, side: Side) -> bool {
        self.is_editable(statement) && has_room(self.machine.program, statement, side)
    }

    fn actions_beside(
        &mut self,
        statement: &'p Statement,
        side: Side,
        name: &Rc<Name<'p>>,
        kind: ActionKind,
    ) -> Result<Vec<Action>, Failure> {
        if !self.can_insert(statement, side) {
            return Err(no_room(statement));
        }
        let mut actions = Vec::new();
        for (node, reference) in self.meanings_beside(statement, side, name).iter().cloned() {
            let obstacle = match &reference {
                Reference { may_be_unknown: true, .. } => Some(ObstacleKind::AmbiguousPointer),
                Reference { may_be_null: true, .. } if !name.may_be_null => Some(ObstacleKind::MayNotExist),
                Reference { targets, .. } if targets.is_empty() => Some(ObstacleKind::NoName),
                Reference { targets, .. } if targets.iter().any(|(_, section)| section.is_none()) => {
                    Some(ObstacleKind::SectionsDiffer)
                }
                _ if !self.may_repeat_condition(node, side, &reference) => Some(ObstacleKind::NoRoom),
                _ => None,
            };
            if let Some(obstacle) = obstacle {
                return Err(Failure::because(obstacle, statement.span.location()));
            }
            actions.push(Action { node, side, kind, reference });
        }
        Ok(actions)
    }

    fn meanings_beside(&mut self, statement: &Statement, side: Side, name: &Name<'p>) -> Rc<[(NodeId, Reference)]> {
        let key = (std::ptr::from_ref(name.place).addr(), statement.id, side);
        if let Some(meanings) = self.meanings.get(&key) {
            return meanings.clone();
        }
        let mut meanings = Vec::new();
        for &node in self.outline.steps(statement.id) {
            if let Some(store) = self.machine.trace.step(node).and_then(|step| step.values(side)).cloned() {
                meanings.push((node, self.machine.peek(&store, |machine| machine.reference_of_item(name.place))));
            }
        }
        self.meanings.entry(key).or_insert(meanings.into()).clone()
    }

    /// Beside the action of a one-line `if`, a directive tests the condition once more. That must give the same answer.
    fn may_repeat_condition(&mut self, node: NodeId, side: Side, reference: &Reference) -> bool {
        let trace = &self.machine.trace;
        let Some(step) = trace.step(node).filter(|step| matches!(step.statement.slot, Slot::AfterCondition(_))) else {
            return true;
        };
        let branch = self.outline.ancestors(node).find(|&ancestor| matches!(trace[ancestor].kind, NodeKind::Branch(_)));
        let Some((NodeKind::Branch(Some(condition)), Some(statement))) =
            branch.map(|branch| (&trace[branch].kind, self.outline.parent(branch)))
        else {
            return false;
        };
        let reads_the_array = |child: &NodeId| match &trace[*child].kind {
            NodeKind::Use(used) => used.reference.objects().any(|object| reference.may_mean(object)),
            _ => Some(*child) != branch,
        };
        if condition.expr.has_effects() || trace[statement].children.iter().any(reads_the_array) {
            return false;
        }
        let (expr, value, after) = (condition.expr, condition.value.clone(), step.after.clone());
        side == Side::Before
            || after.is_some_and(|after| self.machine.peek(&after, |machine| machine.integer(expr)) == value)
    }

    fn narrowing(&self, statement: &Statement, key: ItemKey) -> Result<Vec<Action>, Failure> {
        if !self.is_editable(statement) {
            return Err(no_room(statement));
        }
        let actions = self.outline.transfers(statement.id).iter().map(|&node| {
            let item = self
                .machine
                .trace
                .transfer(node)
                .and_then(|transfer| transfer.items.iter().find(|item| item.key == key));
            let item = item.filter(|item| !item.reference.may_be_unknown).ok_or_else(|| no_room(statement))?;
            Ok(Action { node, side: Side::Before, kind: ActionKind::Narrow, reference: item.reference.clone() })
        });
        actions.collect()
    }
}

/// The accesses that happen whenever the statement runs.
pub fn certain_uses<'t>(trace: &'t crate::execution::trace::Trace, node: NodeId, found: &mut Vec<(NodeId, &'t Use)>) {
    match &trace[node].kind {
        NodeKind::Use(used) => found.push((node, used)),
        NodeKind::Branch(_) | NodeKind::Loop { .. } => {}
        _ => {
            for &child in &trace[node].children {
                certain_uses(trace, child, found);
                if !trace[child].exits.is_empty() {
                    break;
                }
            }
        }
    }
}

/// A directive may go with its last item, and the side effects of its clauses would go too.
fn can_change(offload: &Offload) -> bool {
    let mut places = offload.items.iter().filter_map(|item| item.place.as_ref());
    offload.directive.is_editable
        && !offload.operands.iter().chain(&offload.condition).any(Expr::has_effects)
        && !places.any(Place::has_effects)
}

fn no_room(statement: &Statement) -> Failure {
    Failure::because(ObstacleKind::NoRoom, statement.span.location())
}
