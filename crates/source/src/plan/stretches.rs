//! Chooses the statements that a new data region is tried around, from the outside in.

use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::{Planner, Window};
use crate::{
    execution::{
        memory::ObjectId,
        trace::{NodeId, NodeKind},
    },
    patch::can_enclose,
    program::{
        Statement, StatementKind,
        visit::{Part, visit_block},
    },
    proof::{edit::Stretch, outline::between},
};

impl<'p> Planner<'p> {
    /// Tries to keep the array on the GPU through as much of the node as possible.
    pub(super) fn keep_on_device(&mut self, node: NodeId, object: ObjectId) {
        let children = self.children_with(node, &self.arrival_nodes(object));
        let trace = &self.prover.machine.trace;
        match &trace[node].kind {
            _ if children.is_empty() || self.prover.is_exhausted() => return,
            NodeKind::Statement(step) if matches!(step.statement.kind, StatementKind::Loop(_)) => {
                let (statements, window) = (std::slice::from_ref(step.statement), Window::of(trace, node));
                if self.try_region(statements, window, object) {
                    return;
                }
            }
            &NodeKind::Statements(block) if children.len() > 1 && self.has_sure_arrival(node, object) => {
                // A region that serves all arrays is easier to read than one for each.
                let with_kernels = self.children_with(node, &self.all_arrivals);
                for span in [&with_kernels, &children] {
                    if let Some((statements, window)) = self.first_to_last(block, span)
                        && self.try_region(statements, window, object)
                    {
                        return;
                    }
                }
            }
            &NodeKind::Statements(block) => {
                let known = self.stretches.iter().filter(|known| {
                    known.statements.len() > 1 && block.as_ptr_range().contains(&known.statements.as_ptr())
                });
                let windows =
                    known.flat_map(|known| self.windows_of(known).into_iter().map(|window| (known.statements, window)));
                let around = windows.into_iter().find(|(_, window)| children.iter().all(|&child| window.holds(child)));
                if let Some((statements, window)) = around
                    && self.has_sure_arrival(node, object)
                    && self.try_region(statements, window, object)
                {
                    return;
                }
            }
            _ => {}
        }
        children.into_iter().for_each(|child| self.keep_on_device(child, object));
        // A loop that has no place for a region may still fit in one around its call, or around its `try`.
        let trace = &self.prover.machine.trace;
        let Some(step) = trace.step(node) else { return };
        let is_call = trace[node].children.iter().any(|&child| matches!(trace[child].kind, NodeKind::Call));
        let window = Window::of(trace, node);
        let is_repeated = |&arrival: &NodeId| window.holds(arrival) && self.is_repeated(arrival, window);
        if (is_call || matches!(step.statement.kind, StatementKind::Try { .. }))
            && self.arrival_nodes(object).iter().any(is_repeated)
        {
            self.try_region(std::slice::from_ref(step.statement), window, object);
        }
    }

    pub(super) fn arrival_nodes(&self, object: ObjectId) -> Vec<NodeId> {
        self.surveys.get(&object).map_or(Vec::new(), |survey| survey.arrivals.iter().map(|(node, _)| *node).collect())
    }

    /// The children that hold one of the sorted nodes.
    pub(super) fn children_with(&self, node: NodeId, nodes: &[NodeId]) -> Vec<NodeId> {
        let node_with = &self.prover.machine.trace[node];
        let inside = between(nodes, node_with.first, node).iter();
        let mut children: Vec<NodeId> = inside
            .filter_map(|inner| {
                node_with.children.get(node_with.children.partition_point(|child| child < inner)).copied()
            })
            .collect();
        children.dedup();
        children
    }

    /// Whether some directive in the node maps the array under no condition. Otherwise a region might copy for nothing.
    fn has_sure_arrival(&self, node: NodeId, object: ObjectId) -> bool {
        let window = Window::of(&self.prover.machine.trace, node);
        self.arrival_nodes(object)
            .into_iter()
            .any(|arrival| window.holds(arrival) && self.is_unconditional(arrival, window))
    }

    pub(super) fn is_repeated(&self, node: NodeId, window: Window) -> bool {
        let mut around = self.prover.outline.ancestors(node).take_while(|&ancestor| ancestor <= window.last);
        around.any(|ancestor| matches!(self.prover.machine.trace[ancestor].kind, NodeKind::Loop { .. }))
    }

    pub(super) fn is_unconditional(&self, node: NodeId, window: Window) -> bool {
        let mut around = self.prover.outline.ancestors(node).take_while(|&ancestor| ancestor <= window.last);
        around.all(|ancestor| !matches!(self.prover.machine.trace[ancestor].kind, NodeKind::Branch(_)))
    }

    fn first_to_last(&self, block: &'p [Statement], children: &[NodeId]) -> Option<(&'p [Statement], Window)> {
        let trace = &self.prover.machine.trace;
        let (first, last) = (*children.first()?, *children.last()?);
        let position = |node| {
            trace.step(node).and_then(|step| block.iter().position(|statement| statement.id == step.statement.id))
        };
        let statements = block.get(position(first)?..=position(last)?)?;
        let has_label = statements.iter().any(|statement| matches!(statement.kind, StatementKind::Landing(_)));
        (!has_label).then_some((statements, Window { first: trace[first].first, start: first, last }))
    }

    /// A structured region if one can stand there, and else `enter data` with `exit data` at every way out.
    pub(super) fn stretch_of(&self, statements: &'p [Statement]) -> Rc<Stretch<'p>> {
        let (first, last) = (&statements[0], &statements[statements.len() - 1]);
        let mut overlaps_another = false;
        for known in self.stretches.iter().filter(|known| known.first().span.file == first.span.file) {
            if (known.first().id, known.last().id) == (first.id, last.id) {
                return known.clone();
            }
            let ([start, end], [other_start, other_end]) =
                ([first.span.start, last.span.end], [known.first().span.start, known.last().span.end]);
            overlaps_another |= (start < other_start && other_start < end && end < other_end)
                || (other_start < start && start < other_end && other_end < end);
        }
        let (mut labels, mut jumps, mut throws) = (FxHashSet::default(), Vec::new(), false);
        visit_block(statements, &mut |part| {
            let Part::Statement(statement) = part else { return };
            match &statement.kind {
                StatementKind::Loop(repeated) => labels.extend([repeated.next, repeated.end]),
                StatementKind::Landing(label) => labels.extend([*label]),
                StatementKind::Jump(_) | StatementKind::Return(_) => jumps.push(statement),
                StatementKind::Throw => throws = true,
                _ => {}
            }
        });
        jumps.retain(|jump| !matches!(&jump.kind, StatementKind::Jump(label) if labels.contains(label)));
        let is_structured =
            jumps.is_empty() && !throws && !overlaps_another && can_enclose(self.prover.machine.program, statements);
        Rc::new(Stretch { statements, exits: (!is_structured).then_some(jumps) })
    }
}
