//! The objects of a program, and the cells in them whose values are followed.

use offlens_model::program::{Obstacle, ObstacleKind};
use rustc_hash::{FxHashMap, FxHashSet};

use super::values::{Polynomial, Time};
use crate::program::{FieldId, FunctionId, Hazard, RecordId, Span, VariableId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ObjectId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct CellId(pub u32);

/// A chain of members.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct PathId(u32);

impl PathId {
    pub const EMPTY: Self = Self(0);
}

/// The chain of calls that leads to the routine that is being followed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct CallChain(pub u32);

/// What makes an object. The same origin gives the same object again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Origin {
    /// Stands for all objects that code outside the files can reach.
    Outside,
    Variable(VariableId),
    /// `site` tells the allocating expressions apart. The `owner` is the vector or the allocatable that is given it.
    Allocation {
        site: usize,
        calls: CallChain,
        owner: Option<CellId>,
    },
    /// What a pointer leads to that was set by code outside the files.
    Given(CellId),
    Function(FunctionId),
}

pub struct Object {
    pub origin: Origin,
    pub cells: Vec<CellId>,
    /// The cells that have pointed into it.
    pub holders: Vec<CellId>,
    /// The objects that its cells have pointed into.
    pub pointees: Vec<ObjectId>,
    /// The size of one unit of its sections.
    pub unit_bytes: Polynomial,
    /// Whether it is an array or a record, so that its accesses are traced.
    pub is_traced: bool,
    pub is_constant: bool,
    /// Whether it stands for several pieces of memory that live at once.
    pub is_several: bool,
    /// Whether it was handed from one vector or allocatable to another.
    pub was_moved: bool,
    pub holds_pointers: bool,
    /// Whether it is used as two types, so that its cells are not all that holds its values.
    pub is_punned: bool,
    /// Whether any of its cells was ever given up as unknown.
    pub was_forgotten: bool,
    /// From when on code outside the files can reach it.
    pub exposed_since: Option<Time>,
    /// When a variable or a temporary last began its life. It keeps no value from one life to the next.
    pub declared: Time,
    pub last_written: Time,
    /// The routine whose parameter it is.
    pub parameter_of: Option<FunctionId>,
    /// When a data directive first mapped it.
    pub mapped_since: Option<Time>,
    /// Why no directive for it may be added or changed.
    pub obstacle: Option<Obstacle>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Cell {
    pub object: ObjectId,
    pub path: PathId,
    pub role: CellRole,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CellRole {
    Element(u8),
    LaterElements,
    /// A pointer to the whole object, whose shape gives the object's size.
    Whole,
    /// Present from an allocation until the object is freed.
    Alive,
    /// Its entry was written when such values of the object were last given up.
    Forgotten(Forget),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Forget {
    Integers,
    Pointers,
    /// Values that look as if they wait for the real ones: an integer that is a constant, and a null pointer.
    Placeholders,
}

/// What a piece of memory is used as.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Layout {
    Integer,
    Pointer,
    Record(RecordId),
}

pub struct Memory {
    pub layouts: FxHashMap<(ObjectId, PathId), Layout>,
    objects: Vec<Object>,
    objects_by_origin: FxHashMap<Origin, ObjectId>,
    cells: Vec<Cell>,
    cell_ids: FxHashMap<Cell, CellId>,
    /// Each path but the empty one, as a shorter path and one more member.
    paths: Vec<(PathId, FieldId)>,
    path_ids: FxHashMap<(PathId, FieldId), PathId>,
    held: FxHashSet<(CellId, ObjectId)>,
    pub cells_of_field: FxHashMap<FieldId, Vec<CellId>>,
    /// Counts the changes to `is_several` and `exposed_since`, which can make an earlier pass through a loop wrong.
    pub revision: u32,
}

pub const OUTSIDE: ObjectId = ObjectId(0);

impl Memory {
    pub fn new() -> Self {
        let mut memory = Self {
            layouts: FxHashMap::default(),
            objects: Vec::new(),
            objects_by_origin: FxHashMap::default(),
            cells: Vec::new(),
            cell_ids: FxHashMap::default(),
            paths: Vec::new(),
            path_ids: FxHashMap::default(),
            held: FxHashSet::default(),
            cells_of_field: FxHashMap::default(),
            revision: 0,
        };
        memory.add(Origin::Outside);
        memory
    }

    pub fn find(&self, origin: Origin) -> Option<ObjectId> {
        self.objects_by_origin.get(&origin).copied()
    }

    pub fn add(&mut self, origin: Origin) -> ObjectId {
        if let Some(object) = self.find(origin) {
            return object;
        }
        let id = ObjectId(self.objects.len() as u32);
        self.objects.push(Object {
            origin,
            cells: Vec::new(),
            holders: Vec::new(),
            pointees: Vec::new(),
            unit_bytes: Polynomial::ONE,
            is_traced: matches!(origin, Origin::Allocation { .. } | Origin::Given(_)),
            is_constant: false,
            is_several: false,
            was_moved: false,
            holds_pointers: false,
            is_punned: false,
            was_forgotten: false,
            exposed_since: None,
            declared: 0,
            last_written: 0,
            parameter_of: None,
            mapped_since: None,
            obstacle: None,
        });
        self.objects_by_origin.insert(origin, id);
        id
    }

    pub fn cell_count(&self) -> usize {
        self.cells.len()
    }

    pub fn find_cell(&self, object: ObjectId, path: PathId, role: CellRole) -> Option<CellId> {
        self.cell_ids.get(&Cell { object, path, role }).copied()
    }

    pub fn cell(&mut self, object: ObjectId, path: PathId, role: CellRole) -> CellId {
        if let Some(cell) = self.find_cell(object, path, role) {
            return cell;
        }
        let (cell, id) = (Cell { object, path, role }, CellId(self.cells.len() as u32));
        self.cells.push(cell);
        self.cell_ids.insert(cell, id);
        self[object].cells.push(id);
        if let Some(field) = self.last_field(path) {
            self.cells_of_field.entry(field).or_default().push(id);
        }
        id
    }

    pub fn extended(&mut self, path: PathId, field: FieldId) -> PathId {
        *self.path_ids.entry((path, field)).or_insert_with(|| {
            self.paths.push((path, field));
            PathId(self.paths.len() as u32)
        })
    }

    pub fn last_field(&self, path: PathId) -> Option<FieldId> {
        Some(self.paths[(path.0 as usize).checked_sub(1)?].1)
    }

    pub fn fields(&self, mut path: PathId) -> Vec<FieldId> {
        let mut fields = Vec::new();
        while path != PathId::EMPTY {
            let (shorter, field) = self.paths[path.0 as usize - 1];
            fields.insert(0, field);
            path = shorter;
        }
        fields
    }

    /// Notes that a cell points into an object. `since` is the moment to expose the object from, if that follows.
    pub fn link(&mut self, cell: CellId, pointee: ObjectId, since: Time) {
        if !self.held.insert((cell, pointee)) {
            return;
        }
        let holder = self[cell].object;
        self[pointee].holders.push(cell);
        self[holder].pointees.push(pointee);
        self[holder].holds_pointers = true;
        if self[holder].exposed_since.is_some() {
            self.expose(pointee, since);
        }
    }

    pub fn expose(&mut self, object: ObjectId, since: Time) {
        let mut waiting = vec![object];
        while let Some(object) = waiting.pop() {
            if self[object].exposed_since.is_none() {
                self[object].exposed_since = Some(since);
                self.revision += 1;
                waiting.extend(&self[object].pointees);
            }
        }
    }

    /// These objects, and all that their pointers have ever led to.
    pub fn reachable_from(&self, objects: impl IntoIterator<Item = ObjectId>) -> Vec<ObjectId> {
        let (mut waiting, mut seen): (Vec<ObjectId>, _) = (objects.into_iter().collect(), FxHashSet::default());
        let mut reachable = Vec::new();
        while let Some(object) = waiting.pop() {
            if seen.insert(object) {
                reachable.push(object);
                waiting.extend(&self[object].pointees);
            }
        }
        reachable
    }

    /// The first obstacle of an object is the one that the user hears of.
    pub fn obstruct(&mut self, object: ObjectId, kind: ObstacleKind, at: Span) {
        self[object].obstacle.get_or_insert(Obstacle { kind, at: at.location() });
    }
}

impl From<Hazard> for ObstacleKind {
    fn from(hazard: Hazard) -> Self {
        match hazard {
            Hazard::Overlaid => Self::Overlaid,
            Hazard::ManagedByHand => Self::ManagedByHand,
            Hazard::UsedInBackground => Self::UsedInBackground,
            Hazard::AddressLost => Self::AddressLost,
            Hazard::NotPortable => Self::NotPortable,
        }
    }
}

impl std::ops::Index<ObjectId> for Memory {
    type Output = Object;
    fn index(&self, id: ObjectId) -> &Object {
        &self.objects[id.0 as usize]
    }
}

impl std::ops::IndexMut<ObjectId> for Memory {
    fn index_mut(&mut self, id: ObjectId) -> &mut Object {
        &mut self.objects[id.0 as usize]
    }
}

impl std::ops::Index<CellId> for Memory {
    type Output = Cell;
    fn index(&self, id: CellId) -> &Cell {
        &self.cells[id.0 as usize]
    }
}
