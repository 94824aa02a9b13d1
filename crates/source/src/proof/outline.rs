//! Indexes a trace, so that the work on one array is in proportion to the events of that array.

use rustc_hash::FxHashMap;

use crate::{
    execution::{
        Machine,
        memory::ObjectId,
        trace::{NodeId, NodeKind, Reach, Reference, Trace},
    },
    program::StatementId,
};

/// How often a loop is taken to run, and a branch to be taken. They rank patches, and never decide what is safe.
const LOOP_WEIGHT: f64 = 16.0;
const BRANCH_WEIGHT: f64 = 0.5;
/// An `if` without an `else` in a time loop is most often for output or for a checkpoint.
const LONE_BRANCH_WEIGHT: f64 = 0.25;
/// However many jumps pass over a statement, it is taken to run this often for each time that its list does.
const RAREST: f64 = 1.0 / 64.0;

pub struct Outline {
    pub root: NodeId,
    parents: Vec<Option<NodeId>>,
    weights: Vec<f64>,
    /// The children of each node that jump out of it, end the program, or are landings.
    turning_children: FxHashMap<NodeId, Vec<NodeId>>,
    events: FxHashMap<ObjectId, Vec<NodeId>>,
    /// Unknown code that can reach all exposed objects, and that can reach every object.
    on_exposed: Vec<NodeId>,
    on_everything: Vec<NodeId>,
    /// The loops that carry a pointer to each object from pass to pass.
    carrying_loops: FxHashMap<ObjectId, Vec<NodeId>>,
    steps: FxHashMap<StatementId, Vec<NodeId>>,
    transfers: FxHashMap<StatementId, Vec<NodeId>>,
    /// The objects that some directive names, in the order of the trace.
    pub mapped: Vec<ObjectId>,
}

impl Outline {
    pub fn of(trace: &Trace) -> Self {
        let count = trace.nodes.len();
        let mut outline = Self {
            root: NodeId(count as u32 - 1),
            parents: vec![None; count],
            weights: vec![1.0; count],
            turning_children: FxHashMap::default(),
            events: FxHashMap::default(),
            on_exposed: Vec::new(),
            on_everything: Vec::new(),
            carrying_loops: FxHashMap::default(),
            steps: FxHashMap::default(),
            transfers: FxHashMap::default(),
            mapped: Vec::new(),
        };
        (0..count).for_each(|index| outline.add(trace, NodeId(index as u32)));
        let mut seen = rustc_hash::FxHashSet::default();
        outline.mapped.retain(|&object| seen.insert(object));
        outline.find_turns(trace);
        outline.weigh(trace);
        outline
    }

    fn add(&mut self, trace: &Trace, id: NodeId) {
        trace[id].children.iter().for_each(|child| self.parents[child.0 as usize] = Some(id));
        let mut objects = Vec::new();
        match &trace[id].kind {
            NodeKind::Statement(step) => self.steps.entry(step.statement.id).or_default().push(id),
            NodeKind::Use(used) => objects.extend(used.reference.objects()),
            NodeKind::Enter(transfer) | NodeKind::Exit(transfer) | NodeKind::Update(transfer) => {
                objects.extend(transfer.items.iter().flat_map(|item| item.reference.objects()));
                self.mapped.extend(&objects);
                self.transfers.entry(transfer.statement.id).or_default().push(id);
            }
            NodeKind::Allocated { object, .. } | NodeKind::Freed { object, .. } => objects.push(*object),
            NodeKind::Loop { carried, .. } => {
                let references = carried.iter().flat_map(|pointer| [&pointer.in_first_pass, &pointer.in_next_pass]);
                references
                    .flat_map(Reference::objects)
                    .for_each(|object| self.carrying_loops.entry(object).or_default().push(id));
            }
            NodeKind::Outside(code) => match &code.reach {
                Reach::Objects(reached) => objects.extend(reached),
                Reach::Exposed => self.on_exposed.push(id),
                Reach::Everything => self.on_everything.push(id),
            },
            _ => {}
        }
        for object in objects {
            let events = self.events.entry(object).or_default();
            if events.last() != Some(&id) {
                events.push(id);
            }
        }
    }

    fn find_turns(&mut self, trace: &Trace) {
        let mut always_stops = vec![false; trace.nodes.len()];
        for (index, node) in trace.nodes.iter().enumerate() {
            let stops = |child: &NodeId| always_stops[child.0 as usize];
            let turns = |child: &NodeId| {
                stops(child) || !trace[*child].exits.is_empty() || matches!(trace[*child].kind, NodeKind::Landing(_))
            };
            let turning: Vec<NodeId> = node.children.iter().copied().filter(turns).collect();
            always_stops[index] = match node.kind {
                NodeKind::Stop => true,
                NodeKind::Branch(_) => node.children.iter().all(stops),
                _ => node.children.last().is_some_and(stops),
            };
            if !turning.is_empty() {
                self.turning_children.insert(NodeId(index as u32), turning);
            }
        }
    }

    fn weigh(&mut self, trace: &Trace) {
        let is_empty = |&arm: &NodeId| matches!(trace[arm].kind, NodeKind::Sequence) && trace[arm].children.is_empty();
        for (index, node) in trace.nodes.iter().enumerate().rev() {
            let mut weight = self.weights[index];
            match node.kind {
                NodeKind::Loop { .. } => weight *= LOOP_WEIGHT,
                NodeKind::Branch(Some(_)) if node.children.iter().any(is_empty) => weight *= LONE_BRANCH_WEIGHT,
                NodeKind::Branch(_) => weight *= BRANCH_WEIGHT,
                _ => {}
            }
            if matches!(node.kind, NodeKind::Statements(_)) && self.turning_children.contains_key(&NodeId(index as u32))
            {
                self.weigh_list_with_jumps(trace, NodeId(index as u32), weight);
            } else {
                node.children.iter().for_each(|child| self.weights[child.0 as usize] = weight);
            }
        }
    }

    /// What follows `if (step % 100) continue;` runs less often, and so does a case of a `switch`. A jump out of a loop
    /// is taken only once, and changes nothing.
    fn weigh_list_with_jumps(&mut self, trace: &Trace, list: NodeId, full: f64) {
        let around = self.ancestors(list).take_while(|&node| !matches!(trace[node].kind, NodeKind::Call));
        let out_of_loop = around
            .into_iter()
            .find(|&node| matches!(trace[node].kind, NodeKind::Loop { .. }))
            .map_or(&[][..], |node| &trace[node].exits);
        let (mut weight, mut jumping) = (full, FxHashMap::default());
        for &child in &trace[list].children {
            if let NodeKind::Landing(destination) = &trace[child].kind {
                weight = full.min(weight + jumping.remove(destination).unwrap_or(full * BRANCH_WEIGHT));
            }
            self.weights[child.0 as usize] = weight.max(full * RAREST);
            let exits: Vec<_> = trace[child].exits.iter().filter(|exit| !out_of_loop.contains(exit)).collect();
            let always_jumps = trace.step(child).is_some_and(|step| step.after.is_none());
            let share = if always_jumps {
                weight
            } else if exits.is_empty() {
                0.0
            } else {
                weight * BRANCH_WEIGHT
            };
            exits.iter().for_each(|&&exit| *jumping.entry(exit).or_insert(0.0) += share / exits.len() as f64);
            weight -= share;
        }
    }

    pub fn parent(&self, node: NodeId) -> Option<NodeId> {
        self.parents[node.0 as usize]
    }

    /// From the node's parent up to the root.
    pub fn ancestors(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        std::iter::successors(self.parent(node), |&node| self.parent(node))
    }

    pub fn weight(&self, node: NodeId) -> f64 {
        self.weights[node.0 as usize]
    }

    pub fn turning_children(&self, node: NodeId) -> &[NodeId] {
        self.turning_children.get(&node).map_or(&[], Vec::as_slice)
    }

    /// The nodes that name the object, in order.
    pub fn events(&self, object: ObjectId) -> &[NodeId] {
        self.events.get(&object).map_or(&[], Vec::as_slice)
    }

    /// The unknown code that can reach the object without naming it.
    pub fn unknown_code_on(&self, machine: &Machine, object: ObjectId) -> impl Iterator<Item = NodeId> {
        let is_before =
            |node: &NodeId, since| matches!(&machine.trace[*node].kind, NodeKind::Outside(code) if code.time < since);
        let exposed = match machine.memory[object].exposed_since {
            Some(since) => &self.on_exposed[self.on_exposed.partition_point(|node| is_before(node, since))..],
            None => &[],
        };
        exposed.iter().chain(&self.on_everything).copied()
    }

    pub fn carrying_loops(&self, object: ObjectId) -> &[NodeId] {
        self.carrying_loops.get(&object).map_or(&[], Vec::as_slice)
    }

    /// Every execution of a statement.
    pub fn steps(&self, statement: StatementId) -> &[NodeId] {
        self.steps.get(&statement).map_or(&[], Vec::as_slice)
    }

    pub fn transfers(&self, statement: StatementId) -> &[NodeId] {
        self.transfers.get(&statement).map_or(&[], Vec::as_slice)
    }
}

/// Those of the sorted nodes whose numbers run from `first` through `last`.
pub fn between(nodes: &[NodeId], first: NodeId, last: NodeId) -> &[NodeId] {
    &nodes[nodes.partition_point(|&node| node < first)..nodes.partition_point(|&node| node <= last)]
}
