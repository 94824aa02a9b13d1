//! Finds every state that an array can be in at every point of a trace.
//!
//! The trace has no calls left, so a state that has come to the head of a loop once need not go round again.

use std::hash::Hash;

use rustc_hash::{FxHashMap, FxHashSet};

use super::outline::{Outline, between};
use crate::execution::trace::{Destination, NodeId, NodeKind, Trace};

/// Judged: an array is in a few dozen states at most, unless many pointers to it are undecided at once.
const MAX_STATES: usize = 3000;

#[derive(Clone, Copy)]
pub enum Point {
    Event(NodeId),
    BeforeStatement(NodeId),
    AfterStatement(NodeId),
    BeforeLoop(NodeId),
    /// The end of a pass through the loop.
    NextPass(NodeId),
}

pub trait Flow {
    type State: Clone + Ord + Hash;
    type Error;

    /// Replaces the states with those that follow from them at the point.
    fn pass(&mut self, point: Point, states: &mut Vec<Self::State>) -> Result<(), Self::Error>;

    fn too_many_states(&mut self, node: NodeId) -> Self::Error;
}

pub struct Walk<'a, 'p, F: Flow> {
    trace: &'a Trace<'p>,
    outline: &'a Outline,
    flow: &'a mut F,
    /// Sorted. Only the nodes that hold one of them, and those that jump, are visited.
    relevant: &'a [NodeId],
    jumping: FxHashMap<Destination, Vec<F::State>>,
    at_loop_heads: FxHashSet<(NodeId, F::State)>,
}

impl<'a, 'p, F: Flow> Walk<'a, 'p, F> {
    /// Returns the states in which the program ends without a `stop`.
    pub fn run(
        trace: &'a Trace<'p>,
        outline: &'a Outline,
        relevant: &'a [NodeId],
        flow: &'a mut F,
        start: F::State,
    ) -> Result<Vec<F::State>, F::Error> {
        let mut walk =
            Self { trace, outline, flow, relevant, jumping: FxHashMap::default(), at_loop_heads: FxHashSet::default() };
        let mut states = vec![start];
        walk.visit(outline.root, &mut states)?;
        Ok(states)
    }

    fn visit(&mut self, id: NodeId, states: &mut Vec<F::State>) -> Result<(), F::Error> {
        let kind = &self.trace[id].kind;
        // A jump may land in the middle of a loop that is made of jumps.
        if states.is_empty() && !matches!(kind, NodeKind::Landing(_) | NodeKind::Loop { .. }) {
            return Ok(());
        }
        match kind {
            NodeKind::Statement(_) => {
                self.flow.pass(Point::BeforeStatement(id), states)?;
                self.visit_children(id, states)?;
                self.flow.pass(Point::AfterStatement(id), states)?;
            }
            NodeKind::Statements(_) | NodeKind::Sequence | NodeKind::Call => return self.visit_children(id, states),
            NodeKind::Branch(_) => {
                let (entry, arms) = (std::mem::take(states), self.children_to_visit(id));
                if arms.len() < self.trace[id].children.len() {
                    states.clone_from(&entry);
                }
                for arm in arms {
                    let mut after_arm = entry.clone();
                    self.visit(arm, &mut after_arm)?;
                    states.append(&mut after_arm);
                }
            }
            NodeKind::Loop { .. } => {
                self.flow.pass(Point::BeforeLoop(id), states)?;
                for passes in 0.. {
                    states.retain(|state| self.at_loop_heads.insert((id, state.clone())));
                    if states.is_empty() && passes > 0 {
                        break;
                    }
                    self.visit_children(id, states)?;
                    self.flow.pass(Point::NextPass(id), states)?;
                }
            }
            NodeKind::Jump(destination) => self.jumping.entry(*destination).or_default().append(states),
            NodeKind::Landing(destination) => states.extend(self.jumping.remove(destination).unwrap_or_default()),
            NodeKind::Stop => states.clear(),
            _ => self.flow.pass(Point::Event(id), states)?,
        }
        states.sort_unstable();
        states.dedup();
        if states.len() > MAX_STATES { Err(self.flow.too_many_states(id)) } else { Ok(()) }
    }

    fn visit_children(&mut self, id: NodeId, states: &mut Vec<F::State>) -> Result<(), F::Error> {
        self.children_to_visit(id).into_iter().try_for_each(|child| self.visit(child, states))
    }

    fn children_to_visit(&self, id: NodeId) -> Vec<NodeId> {
        let children = &self.trace[id].children;
        let mut visited = self.outline.turning_children(id).to_vec();
        let mut relevant = between(self.relevant, self.trace[id].first, id);
        while let Some(&child) =
            relevant.first().and_then(|next| children.get(children.partition_point(|child| child < next)))
        {
            visited.push(child);
            relevant = &relevant[relevant.partition_point(|&node| node <= child)..];
        }
        visited.sort_unstable();
        visited.dedup();
        visited
    }
}
