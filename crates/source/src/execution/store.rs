//! The values of all cells at one point of the program.
//!
//! It is a tree that shares what two stores have in common. A copy is free, and the cells in which two stores differ are
//! found in time proportional to their number. That keeps a branch cheap in a program with many variables.

use std::rc::Rc;

use super::{
    memory::CellId,
    values::{Time, Value},
};

const BITS: u32 = 3;
const WIDTH: usize = 1 << BITS;
const LEVELS: u32 = 8;
pub const MAX_CELLS: usize = 1 << (BITS * LEVELS);

#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    pub value: Value,
    pub written: Time,
}

#[derive(Clone, Default)]
pub struct Store {
    root: Option<Rc<Node>>,
}

#[derive(Clone)]
enum Node {
    Inner([Option<Rc<Node>>; WIDTH]),
    Leaf(Entry),
}

fn digit(cell: CellId, level: u32) -> usize {
    (cell.0 >> (BITS * level)) as usize % WIDTH
}

impl Store {
    pub fn get(&self, cell: CellId) -> Option<&Entry> {
        let (mut node, mut level) = (self.root.as_ref()?, LEVELS);
        loop {
            match &**node {
                Node::Leaf(entry) => return Some(entry),
                Node::Inner(children) => {
                    level -= 1;
                    node = children[digit(cell, level)].as_ref()?;
                }
            }
        }
    }

    pub fn set(&mut self, cell: CellId, entry: Entry) {
        *self.leaf(cell) = Some(Rc::new(Node::Leaf(entry)));
    }

    pub fn remove(&mut self, cell: CellId) {
        if self.get(cell).is_some() {
            *self.leaf(cell) = None;
        }
    }

    fn leaf(&mut self, cell: CellId) -> &mut Option<Rc<Node>> {
        let mut link = &mut self.root;
        for level in (0..LEVELS).rev() {
            let node = Rc::make_mut(link.get_or_insert_with(|| Rc::new(Node::Inner(Default::default()))));
            let Node::Inner(children) = node else { unreachable!("leaves are on the last level only") };
            link = &mut children[digit(cell, level)];
        }
        link
    }

    /// The cells that were written in one store and not in the other, in order.
    pub fn differences(&self, other: &Self) -> Vec<CellId> {
        let mut cells = Vec::new();
        compare(self.root.as_ref(), other.root.as_ref(), 0, &mut cells);
        cells
    }
}

fn compare(left: Option<&Rc<Node>>, right: Option<&Rc<Node>>, prefix: u32, cells: &mut Vec<CellId>) {
    if left.map(Rc::as_ptr) == right.map(Rc::as_ptr) {
        return;
    }
    if matches!(left.or(right).map(|node| &**node), Some(Node::Leaf(_))) {
        cells.push(CellId(prefix));
        return;
    }
    for index in 0..WIDTH {
        compare(child(left, index), child(right, index), (prefix << BITS) | index as u32, cells);
    }
}

fn child(node: Option<&Rc<Node>>, index: usize) -> Option<&Rc<Node>> {
    match &**node? {
        Node::Inner(children) => children[index].as_ref(),
        Node::Leaf(_) => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_copy_keeps_its_values_and_tells_what_changed() {
        let entry = |value| Entry { value: Value::constant(value), written: 1 };
        let mut store = Store::default();
        (0..1000).for_each(|cell| store.set(CellId(cell), entry(cell.into())));
        let copy = store.clone();
        store.set(CellId(70_000), entry(1));
        store.set(CellId(5), entry(-5));
        store.remove(CellId(999));
        assert_eq!(store.differences(&copy), [5, 999, 70_000].map(CellId));
        assert_eq!((copy.get(CellId(5)), store.get(CellId(999))), (Some(&entry(5)), None));
    }
}
