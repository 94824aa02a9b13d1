//! What a program does to its arrays: a tree of events, with every call replaced by the routine that it calls.
//!
//! Nodes are numbered so that a node comes right after all that it holds. The nodes under one are therefore a range of
//! numbers, and the events of one array in it are found by binary search.

use offlens_model::{
    Direction,
    program::{ObstacleKind, SourceLocation},
};

use super::{
    memory::{CellId, ObjectId},
    store::Store,
    values::{Polynomial, Section, Symbol, Time},
};
use crate::{
    directive::Mapping,
    patch::Side,
    program::{Access, Expr, FunctionId, Label, Offload, Place, Program, Span, Statement, VariableId},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct NodeId(pub u32);

#[derive(Default)]
pub struct Trace<'p> {
    pub nodes: Vec<Node<'p>>,
}

pub struct Node<'p> {
    pub kind: NodeKind<'p>,
    /// In order. A branch runs one of them, and any other node all.
    pub children: Vec<NodeId>,
    /// The lowest number under it, or its own.
    pub first: NodeId,
    /// The jumps in it that land outside it.
    pub exits: Vec<Destination>,
    pub has_directive: bool,
}

pub enum NodeKind<'p> {
    Statement(Box<Step<'p>>),
    /// Those statements of a list in the source that have nodes.
    Statements(&'p [Statement]),
    /// Nodes in a row.
    Sequence,
    Call,
    Branch(Option<Box<Condition<'p>>>),
    /// Repeats until a jump leaves it.
    Loop {
        start: Time,
        carried: Vec<CarriedPointer>,
    },
    Jump(Destination),
    Landing(Destination),
    Stop,
    Use(Box<Use>),
    /// A directive counts references to its items.
    Enter(Box<Transfer<'p>>),
    /// A directive gives them up.
    Exit(Box<Transfer<'p>>),
    Update(Box<Transfer<'p>>),
    Allocated {
        object: ObjectId,
        at: Span,
    },
    /// `is_certain` is false where it may be another object that is freed.
    Freed {
        object: ObjectId,
        at: Span,
        is_certain: bool,
    },
    Outside(Box<OutsideCode>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Destination {
    Label(Label),
    Return(FunctionId),
    /// A place that the source does not name, such as the handlers of a `try`.
    Unnamed(Time),
}

/// A pointer that leads to different objects in different passes of a loop.
pub struct CarriedPointer {
    /// Its choice at the head of the loop.
    pub choice: Symbol,
    pub in_first_pass: Reference,
    pub in_next_pass: Reference,
}

/// One execution of a statement.
pub struct Step<'p> {
    pub statement: &'p Statement,
    pub function: FunctionId,
    pub start: Time,
    pub before: Store,
    /// `None` if it never reaches its end.
    pub after: Option<Store>,
}

impl Step<'_> {
    pub fn values(&self, side: Side) -> Option<&Store> {
        if side == Side::Before { Some(&self.before) } else { self.after.as_ref() }
    }
}

/// The first child of a branch runs when this holds.
pub struct Condition<'p> {
    pub expr: &'p Expr,
    pub value: Polynomial,
}

/// A section of one object, or of one of several.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Reference {
    /// Without a section, any part of the object is meant.
    pub targets: Vec<(ObjectId, Option<Section>)>,
    /// References with the same choice mean the same one of their targets.
    pub choice: Option<Symbol>,
    pub may_be_null: bool,
    pub may_be_unknown: bool,
}

impl Reference {
    pub fn objects(&self) -> impl Iterator<Item = ObjectId> {
        self.targets.iter().map(|(object, _)| *object)
    }

    pub fn to(object: ObjectId, section: &Section) -> Self {
        Self { targets: vec![(object, Some(section.clone()))], ..Self::default() }
    }

    pub fn is_certain(&self) -> bool {
        self.targets.len() == 1 && self.choice.is_none() && !self.may_be_null && !self.may_be_unknown
    }

    pub fn may_mean(&self, object: ObjectId) -> bool {
        self.objects().any(|own| own == object)
    }

    pub fn section_of(&self, object: ObjectId) -> Option<&Section> {
        self.targets.iter().find(|(own, _)| *own == object)?.1.as_ref()
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Use {
    /// Where this node is reached, its section is really there.
    pub reference: Reference,
    pub access: Access,
    pub is_on_device: bool,
    pub at: Span,
    pub function: FunctionId,
}

pub struct Transfer<'p> {
    pub statement: &'p Statement,
    pub offload: &'p Offload,
    pub items: Vec<MappedItem<'p>>,
}

#[derive(Clone)]
pub struct MappedItem<'p> {
    pub key: ItemKey,
    pub place: &'p Place,
    pub reference: Reference,
    /// In an update, `uploads` or `downloads` gives the direction.
    pub mapping: Mapping,
    /// The pointer that names it, if that is a member of a record.
    pub member: Option<CellId>,
}

impl MappedItem<'_> {
    pub fn copies(&self, direction: Direction) -> bool {
        if direction == Direction::ToDevice { self.mapping.uploads } else { self.mapping.downloads }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum ItemKey {
    /// Indexes the directive's items.
    Written(usize),
    Implicit(VariableId),
}

impl ItemKey {
    pub fn text<'p>(self, program: &'p Program, offload: &'p Offload) -> &'p str {
        match self {
            Self::Written(index) => {
                let item = &offload.items[index];
                offload.directive.clauses[item.clause].arguments[item.argument].text.trim()
            }
            Self::Implicit(variable) => &program[variable].name,
        }
    }
}

/// Code whose effects are not known.
#[derive(Clone)]
pub struct OutsideCode {
    pub reach: Reach,
    pub effect: Effect,
    pub cause: ObstacleKind,
    pub at: SourceLocation,
    pub time: Time,
}

#[derive(Clone)]
pub enum Reach {
    Objects(Vec<ObjectId>),
    /// All objects that code outside the files can reach by now.
    Exposed,
    Everything,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    /// It may read them on the CPU, but is assumed not to while a new region keeps them on the GPU.
    AssumedHarmless,
    /// It may read and write them, on the CPU or the GPU.
    Uses,
    /// It may also leave them mapped or unmapped.
    Anything,
    /// Later directives may miss a mapping that exists now, because the memory moves or another GPU is chosen.
    MayMove,
}

impl<'p> Trace<'p> {
    pub fn add(&mut self, kind: NodeKind<'p>, children: Vec<NodeId>) -> NodeId {
        let id = NodeId(self.nodes.len() as u32);
        let mut exits = Vec::new();
        let mut has_directive = matches!(kind, NodeKind::Enter(_) | NodeKind::Exit(_) | NodeKind::Update(_));
        if let NodeKind::Jump(destination) = kind {
            exits.push(destination);
        }
        for &child in &children {
            let child = &self[child];
            has_directive |= child.has_directive;
            for exit in &child.exits {
                if !exits.contains(exit) {
                    exits.push(*exit);
                }
            }
            if let NodeKind::Landing(destination) = child.kind {
                exits.retain(|&exit| exit != destination);
            }
        }
        let first = children.first().map_or(id, |&child| self[child].first);
        self.nodes.push(Node { kind, children, first, exits, has_directive });
        id
    }

    pub fn transfer(&self, node: NodeId) -> Option<&Transfer<'p>> {
        match &self[node].kind {
            NodeKind::Enter(transfer) | NodeKind::Exit(transfer) | NodeKind::Update(transfer) => Some(transfer),
            _ => None,
        }
    }

    pub fn usage(&self, node: NodeId) -> Option<&Use> {
        match &self[node].kind {
            NodeKind::Use(used) => Some(used),
            _ => None,
        }
    }

    pub fn step(&self, node: NodeId) -> Option<&Step<'p>> {
        match &self[node].kind {
            NodeKind::Statement(step) => Some(step),
            _ => None,
        }
    }
}

impl<'p> std::ops::Index<NodeId> for Trace<'p> {
    type Output = Node<'p>;
    fn index(&self, id: NodeId) -> &Node<'p> {
        &self.nodes[id.0 as usize]
    }
}
