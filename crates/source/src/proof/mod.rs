//! Proves that a set of edits keeps a program's results.
//!
//! The original program and the patched one run side by side, on every path through the trace. As long as each read
//! gives the same value in both, they take the same branches and write the same values. So it is enough to follow one
//! arbitrary element of one array. It has four copies, on the CPU and the GPU in either program, and the state says which
//! of them are equal and how many references hold the array on the GPU. An access or a section may or may not include the
//! element, and both cases are followed. There are few such states, so all are found. The edits are right if no read
//! can ever see different values.
//!
//! How edits are found does not matter here. Each is evaluated from its own text, wherever its statement runs.

mod check;
mod directives;
pub mod edit;
pub mod flow;
mod loops;
pub mod outline;
mod resolve;
mod state;

use std::rc::Rc;

use offlens_model::{
    Direction,
    program::{Obstacle, ObstacleKind, SourceLocation},
};
use outline::Outline;
pub use resolve::{Resolved, certain_uses};
use rustc_hash::FxHashMap;

use crate::{
    execution::{
        Machine,
        memory::ObjectId,
        trace::{NodeId, Reference},
        values::Section,
    },
    patch::Side,
    program::StatementId,
};

/// The states that all proofs for a program may visit, for each node of its trace and besides. Judged: a few seconds.
const WORK_PER_NODE: u64 = 400;
const WORK_ALLOWANCE: u64 = 10_000_000;

pub struct Prover<'p> {
    pub machine: Machine<'p>,
    pub outline: Outline,
    /// The edits that later ones must get along with.
    accepted: FxHashMap<ObjectId, Vec<Rc<Resolved<'p>>>>,
    /// What a name means beside each execution of a statement. The name is told by its address.
    meanings: FxHashMap<(usize, StatementId, Side), Meanings>,
    work_left: u64,
}

type Meanings = Rc<[(NodeId, Reference)]>;

/// Why edits could not be proved right.
#[derive(Clone, Debug)]
pub enum Failure {
    /// A read could see another value.
    ChangesResult,
    /// On some path the patched program would keep copying more than the original.
    CopiesMore,
    Obstacle(Obstacle),
}

impl Failure {
    pub fn because(kind: ObstacleKind, at: SourceLocation) -> Self {
        Self::Obstacle(Obstacle { kind, at })
    }
}

/// What the patched program does with one array.
#[derive(Clone, Default)]
pub struct Outcome {
    pub copies: Vec<MadeCopy>,
    /// The program's own directives that bring it onto the GPU, by node and item.
    pub arrivals: Vec<(NodeId, usize)>,
    /// Whether it can still be on the GPU at the end.
    pub is_left_mapped: bool,
    /// In a survey, the first thing that would stop a proof.
    pub obstacle: Option<Obstacle>,
}

#[derive(Clone)]
pub struct MadeCopy {
    pub node: NodeId,
    pub maker: Maker,
    pub direction: Direction,
    pub section: Option<Section>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Maker {
    /// Indexes the items of the node's transfer.
    Item(usize),
    /// A new directive, by the text of its item.
    Added(Rc<str>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rigour {
    /// Only finds the copies, and goes on past obstacles.
    Survey,
    SameResults,
    SameResultsAndNoMoreCopies,
}

impl<'p> Prover<'p> {
    pub fn new(machine: Machine<'p>) -> Self {
        let outline = Outline::of(&machine.trace);
        let work_left = WORK_ALLOWANCE + WORK_PER_NODE * machine.trace.nodes.len() as u64;
        Self { machine, outline, accepted: FxHashMap::default(), meanings: FxHashMap::default(), work_left }
    }

    /// What the program does with the array, with the edits that are accepted.
    pub fn survey(&mut self, object: ObjectId) -> Outcome {
        self.follow(object, &[], Rigour::Survey).unwrap_or_else(|failure| match failure {
            Failure::Obstacle(obstacle) => Outcome { obstacle: Some(obstacle), ..Outcome::default() },
            Failure::ChangesResult | Failure::CopiesMore => Outcome::default(),
        })
    }

    /// Checks the edits, together with those that are accepted, on every array that they touch.
    pub fn prove(&mut self, edits: &[Rc<Resolved<'p>>], rigour: Rigour) -> Result<Vec<(ObjectId, Outcome)>, Failure> {
        touched_by(edits).into_iter().map(|object| Ok((object, self.follow(object, edits, rigour)?))).collect()
    }

    fn follow(&mut self, object: ObjectId, edits: &[Rc<Resolved<'p>>], rigour: Rigour) -> Result<Outcome, Failure> {
        let accepted = self.accepted.get(&object).into_iter().flatten();
        let edits: Vec<&Resolved> = accepted.chain(edits).map(Rc::as_ref).collect();
        check::follow(&self.machine, &self.outline, object, &edits, rigour, &mut self.work_left)
    }

    pub fn accept(&mut self, edits: &[Rc<Resolved<'p>>]) {
        for edit in edits {
            edit.touched.iter().for_each(|&object| self.accepted.entry(object).or_default().push(edit.clone()));
        }
    }

    pub fn is_exhausted(&self) -> bool {
        self.work_left == 0
    }
}

pub fn touched_by(edits: &[Rc<Resolved>]) -> Vec<ObjectId> {
    let mut objects: Vec<ObjectId> = edits.iter().flat_map(|edit| edit.touched.iter().copied()).collect();
    objects.sort_unstable();
    objects.dedup();
    objects
}
