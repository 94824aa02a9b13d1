//! Finds patches: proposes edits, lets the proof judge them, and keeps those that save most.
//!
//! Each array goes through three phases. First a data region is tried around the outermost loop or run of kernels that
//! copies it, and then further in. Second, the program's own updates are moved or removed. Last, the clauses that still
//! copy are narrowed. Nothing here needs to be right for a patch to be safe, except `keeping` and `members`, which
//! concern what the proof does not model.

mod changes;
mod existing;
mod guards;
mod keeping;
mod members;
mod names;
mod records;
mod regions;
mod scalars;
mod search;
mod site;
mod spelling;
mod stretches;
mod updates;

use std::rc::Rc;

pub use changes::changes_for;
use names::Precedents;
use offlens_model::{
    ProgrammingModel,
    program::{Assumption, Cure, Obstacle},
};
use rustc_hash::{FxHashMap, FxHashSet};
pub use scalars::NeedlessScalars;
use search::{Candidate, Edits};
pub use site::Inventions;

use crate::{
    execution::{
        memory::{ObjectId, Origin},
        trace::{ItemKey, MappedItem, NodeId, Trace},
        values::Section,
    },
    program::StatementId,
    proof::{Outcome, Prover, edit::Stretch, outline::between, touched_by},
};

/// The nodes of one execution of some neighbouring statements.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Window {
    pub first: NodeId,
    /// The first statement.
    pub start: NodeId,
    /// The last statement.
    pub last: NodeId,
}

impl Window {
    pub fn of(trace: &Trace, node: NodeId) -> Self {
        Self { first: trace[node].first, start: node, last: node }
    }

    pub fn holds(self, node: NodeId) -> bool {
        (self.first..=self.last).contains(&node)
    }
}

/// Edits that are proved together with those of all earlier plans.
pub struct Plan<'p> {
    pub edits: Edits<'p>,
    pub cure: Cure,
    pub window: Window,
    /// Only for comparing plans.
    pub saving: f64,
    pub assumptions: Vec<Assumption>,
}

pub struct Planner<'p> {
    pub prover: Prover<'p>,
    inventions: &'p Inventions,
    pub plans: Vec<Plan<'p>>,
    /// Why a region could not be put somewhere.
    pub obstacles: Vec<(ObjectId, Window, Obstacle)>,
    /// What the program does with each array as it stands.
    pub originals: FxHashMap<ObjectId, Rc<Outcome>>,
    /// The largest section of each that it copies, against which the others are priced.
    largest_sections: FxHashMap<ObjectId, Section>,
    /// What it does with each array with the plans so far.
    surveys: FxHashMap<ObjectId, Rc<Outcome>>,
    /// Sorted: the directives that bring any array onto the GPU.
    all_arrivals: Vec<NodeId>,
    stretches: Vec<Rc<Stretch<'p>>>,
    /// The first statement and the length of each stretch that was tried. A loop whose updates were tried has length 0.
    tried: FxHashSet<(StatementId, usize, ObjectId)>,
    narrowed: FxHashSet<(StatementId, ItemKey)>,
}

impl<'p> Planner<'p> {
    pub fn run(mut prover: Prover<'p>, inventions: &'p Inventions) -> Self {
        let objects = prover.outline.mapped.clone();
        let originals: FxHashMap<ObjectId, Rc<Outcome>> =
            objects.iter().map(|&object| (object, Rc::new(prover.survey(object)))).collect();
        let mut all_arrivals: Vec<NodeId> =
            originals.values().flat_map(|outcome| &outcome.arrivals).map(|(node, _)| *node).collect();
        all_arrivals.sort_unstable();
        let largest = |outcome: &Outcome| {
            let sections = outcome.copies.iter().filter_map(|copy| copy.section.as_ref());
            sections.max_by(|left, right| left.typical_size().total_cmp(&right.typical_size())).cloned()
        };
        let mut planner = Self {
            largest_sections: originals
                .iter()
                .filter_map(|(&object, outcome)| Some((object, largest(outcome)?)))
                .collect(),
            prover,
            inventions,
            plans: Vec::new(),
            obstacles: Vec::new(),
            surveys: originals.clone(),
            originals,
            all_arrivals,
            stretches: Vec::new(),
            tried: FxHashSet::default(),
            narrowed: FxHashSet::default(),
        };
        let mut objects: Vec<ObjectId> =
            objects.into_iter().filter(|&object| !planner.is_mapped_by_callers(object)).collect();
        // The arrays that are copied most often choose the regions, and the others join them.
        objects.sort_by_cached_key(|object| {
            let weights =
                planner.originals[object].arrivals.iter().map(|(node, _)| planner.prover.outline.weight(*node));
            std::cmp::Reverse(weights.sum::<f64>().ceil() as u64)
        });
        planner.until_nothing_changes(&objects, &[Self::keep_on_device, Self::reduce_updates]);
        objects.iter().for_each(|&object| planner.narrow_clauses(object));
        planner
    }

    /// One plan can make another possible or worthwhile, and that one must not be left for a second run of offlens.
    fn until_nothing_changes(&mut self, objects: &[ObjectId], phases: &[fn(&mut Self, NodeId, ObjectId)]) {
        let mut objects = objects.to_vec();
        while !objects.is_empty() {
            let known = self.plans.len();
            for phase in phases {
                objects.iter().for_each(|&object| phase(self, self.prover.outline.root, object));
            }
            let changed: FxHashSet<ObjectId> =
                self.plans[known..].iter().flat_map(|plan| touched_by(&plan.edits)).collect();
            objects.retain(|object| changed.contains(object));
            self.tried.retain(|(_, _, object)| !changed.contains(object));
        }
    }

    /// Whether one routine of a library leaves the array on the GPU for the others, whose callers are not given.
    pub fn is_mapped_by_callers(&self, object: ObjectId) -> bool {
        let machine = &self.prover.machine;
        let mut holders = machine.memory[object]
            .holders
            .iter()
            .flat_map(|&cell| &machine.memory[machine.memory[cell].object].pointees);
        let is_left_mapped =
            |object: &ObjectId| self.originals.get(object).is_some_and(|outcome| outcome.is_left_mapped);
        let has_library_roots = machine.notes.roots.iter().all(|&root| !machine.program[root].is_main);
        match machine.memory[object].origin {
            Origin::Given(cell) => {
                let is_sibling = |other: &&ObjectId| machine.memory[**other].holders.contains(&cell);
                is_left_mapped(&object)
                    || (has_library_roots && holders.by_ref().filter(is_sibling).any(is_left_mapped))
            }
            _ => has_library_roots && machine.memory[object].exposed_since.is_some() && is_left_mapped(&object),
        }
    }

    pub fn survey(&mut self, object: ObjectId) -> Rc<Outcome> {
        self.surveys.entry(object).or_insert_with(|| Rc::new(self.prover.survey(object))).clone()
    }

    fn adopt(&mut self, candidate: Candidate<'p>, cure: Cure, window: Window, assumptions: Vec<Assumption>) {
        self.prover.accept(&candidate.edits);
        for object in touched_by(&candidate.edits) {
            self.surveys.insert(object, Rc::new(self.prover.survey(object)));
        }
        self.plans.push(Plan { edits: candidate.edits, cure, window, saving: candidate.saving, assumptions });
    }

    /// The model of all directives for the array, unless they mix OpenMP and OpenACC.
    fn model_of(&self, object: ObjectId) -> Option<ProgrammingModel> {
        let transfers =
            self.prover.outline.events(object).iter().filter_map(|&node| self.prover.machine.trace.transfer(node));
        let mut models = transfers.map(|transfer| transfer.offload.directive.model);
        models.next().filter(|&first| models.all(|model| model == first))
    }

    /// In order.
    pub fn events_in(&self, window: Window, objects: impl IntoIterator<Item = ObjectId>) -> Vec<NodeId> {
        let events = objects
            .into_iter()
            .flat_map(|object| between(self.prover.outline.events(object), window.first, window.last));
        let mut events: Vec<NodeId> = events.copied().collect();
        events.sort_unstable();
        events.dedup();
        events
    }

    pub fn items_in(&self, window: Window, object: ObjectId) -> Vec<(NodeId, &MappedItem<'p>)> {
        let transfers = self
            .events_in(window, [object])
            .into_iter()
            .filter_map(|node| Some((node, self.prover.machine.trace.transfer(node)?)));
        let items = transfers.flat_map(|(node, transfer)| transfer.items.iter().map(move |item| (node, item)));
        items.filter(|(_, item)| item.reference.may_mean(object)).collect()
    }

    fn add_precedents(&self, precedents: &mut Precedents<'p>, object: ObjectId, window: Window) {
        let machine = &self.prover.machine;
        let home = machine.trace.step(window.start).map(|step| machine.program[step.function].span);
        for (node, item) in self.items_in(window, object) {
            let Some(transfer) = machine.trace.transfer(node) else { continue };
            // In another routine the text may hold a macro that is not known in this one.
            let at = transfer.statement.span;
            let is_near = home.is_some_and(|home| home.file == at.file && (home.start..home.end).contains(&at.start));
            precedents.add(
                item.place,
                is_near.then(|| (item.key.text(machine.program, transfer.offload), transfer.statement)),
            );
        }
        precedents.hints.extend(machine.notes.size_origins.get(&object).into_iter().flatten());
    }
}
