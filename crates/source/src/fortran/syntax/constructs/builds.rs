//! Reads the sides of an `#if` that the build decides.
//!
//! An `#if` need not hold whole constructs: often it chooses the directive for a loop that follows `#endif`. So each
//! side is read with the assumption that it is the one compiled, which also decides later `#if`s with the same
//! condition. A side is read until its constructs are closed, and then all sides are read on until they stop at the
//! same line.

use std::rc::Rc;

use super::{Item, ItemKind, Nester};
use crate::fortran::syntax::tree::{Fault, NodeKind};

/// Fills in the indices of `If` and `Else`. An edge whose `#if` reaches outside the routine becomes an `EndIf`, which
/// is skipped, unless it divides the routine's statements.
pub(super) fn link_sides(items: &mut [Item]) -> Result<(), Fault> {
    let (mut open, mut unmatched): (Vec<Vec<usize>>, Vec<usize>) = (Vec::new(), Vec::new());
    for index in 0..items.len() {
        match (&items[index].kind, open.last_mut()) {
            (ItemKind::If { .. }, _) => open.push(vec![index]),
            (ItemKind::Else { .. }, Some(edges)) => edges.push(index),
            (ItemKind::Else { .. } | ItemKind::EndIf, None) => unmatched.push(index),
            (ItemKind::EndIf, Some(_)) => {
                let edges = open.pop().unwrap_or_default();
                for &edge in &edges {
                    if let ItemKind::If { end, .. } | ItemKind::Else { end } = &mut items[edge].kind {
                        *end = index;
                    }
                }
                if let ItemKind::If { sides, .. } = &mut items[edges[0]].kind {
                    *sides = edges.iter().map(|edge| edge + 1).collect();
                }
            }
            _ => {}
        }
    }
    let (first, last) = (items.iter().position(Item::is_executable), items.iter().rposition(Item::is_executable));
    for edge in unmatched.into_iter().chain(open.into_iter().flatten()) {
        if first.is_some_and(|first| first < edge) && last.is_some_and(|last| edge < last) {
            return Err(Fault::new("an `#if` that extends beyond its routine", items[edge].source.span));
        }
        items[edge].kind = ItemKind::EndIf;
    }
    Ok(())
}

impl Nester<'_> {
    pub(super) fn skip_ends_of_sides(&mut self) {
        loop {
            match self.items.get(self.position).map(|item| &item.kind) {
                Some(ItemKind::Else { end }) => self.position = *end,
                Some(ItemKind::EndIf) => self.position += 1,
                _ => return,
            }
        }
    }

    pub(super) fn enter_assumed_side(&mut self) -> bool {
        let Some(ItemKind::If { key, sides, .. }) = self.items.get(self.position).map(|item| &item.kind) else {
            return false;
        };
        let assumed = self.assumed.iter().find(|(assumed, _)| assumed == key);
        let Some(&start) = assumed.and_then(|(_, side)| sides.get(*side)) else { return false };
        self.position = start;
        true
    }

    pub(super) fn either_build(
        &mut self,
        item: &Item,
        key: &Rc<str>,
        starts: &[usize],
        end: usize,
    ) -> Result<NodeKind, Fault> {
        let mut sides = vec![Vec::new(); starts.len()];
        let (mut positions, mut goal, mut last) = (starts.to_vec(), end + 1, end);
        while let Some(side) = positions.iter().position(|&position| position < goal) {
            self.assumed.push((key.clone(), side));
            self.position = positions[side];
            self.skip_ends_of_sides();
            while self.position < goal {
                if !self.enter_assumed_side() {
                    if !self.is_at_start() {
                        return Err(Fault::new(
                            "an `#if` that ends a construct which starts before it",
                            item.source.span,
                        ));
                    }
                    self.add_node(&mut sides[side])?;
                    last = last.max(self.last);
                }
                self.skip_ends_of_sides();
            }
            self.assumed.pop();
            positions[side] = self.position;
            goal = goal.max(self.position);
        }
        // What was read last may stand inside a later `#if`, whose `#endif` then ends all this.
        self.last = last;
        for later in &self.items[end..last] {
            if let ItemKind::If { end, .. } = later.kind {
                self.last = self.last.max(end);
            }
        }
        self.position = goal;
        Ok(NodeKind::EitherBuild { sides, shares_lines: last > end })
    }
}
