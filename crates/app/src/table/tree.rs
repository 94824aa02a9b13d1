//! The rows of a table as a tree, sorted and filtered. A flat table is a tree whose rows are all roots.
//!
//! A row is always named by its index in the table, whatever the order in which it is shown.

use std::cmp::Ordering;

use offlens_model::{Cell, Row, SharedSort};

use crate::ui::contains_ignoring_case;

/// A tree opens its first rows, which are the heaviest, until this many show. Judged: they fit without scrolling.
const ROWS_SHOWN_AT_FIRST: usize = 14;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SortOrder {
    pub column: usize,
    pub descending: bool,
}

#[derive(Clone)]
pub struct RowTree {
    roots: Vec<usize>,
    parents: Vec<Option<usize>>,
    children: Vec<Vec<usize>>,
}

impl RowTree {
    pub fn new(rows: &[Row]) -> Self {
        let mut tree = Self { roots: Vec::new(), parents: Vec::new(), children: vec![Vec::new(); rows.len()] };
        let mut ancestors: Vec<usize> = Vec::new();
        for (index, row) in rows.iter().enumerate() {
            ancestors.truncate(row.depth as usize);
            let parent = ancestors.last().copied();
            match parent {
                Some(parent) => tree.children[parent].push(index),
                None => tree.roots.push(index),
            }
            tree.parents.push(parent);
            ancestors.push(index);
        }
        tree
    }

    pub fn is_flat(&self) -> bool {
        self.roots.len() == self.parents.len()
    }

    pub fn has_children(&self, row: usize) -> bool {
        !self.children[row].is_empty()
    }

    pub fn parent(&self, row: usize) -> Option<usize> {
        self.parents[row]
    }

    /// For each row, whether it shows its children before the user has folded anything.
    pub fn unfolded_at_first(&self) -> Vec<bool> {
        let mut is_unfolded = vec![false; self.children.len()];
        let mut shown_count = self.roots.len();
        for (row, children) in self.children.iter().enumerate() {
            if shown_count >= ROWS_SHOWN_AT_FIRST {
                break;
            }
            is_unfolded[row] = true;
            shown_count += children.len();
        }
        is_unfolded
    }

    /// Sorts each group of siblings. Rows that compare equal keep their order.
    pub fn sort(&mut self, rows: &[Row], order: SortOrder) {
        let cell = |row: usize| rows[row].cells.get(order.column);
        for siblings in self.children.iter_mut().chain([&mut self.roots]) {
            siblings.shared_sort_by(|&one, &other| compare_cells(cell(one), cell(other), order));
        }
    }

    /// The rows whose ancestors are all unfolded, from top to bottom.
    pub fn unfolded_rows(&self, is_unfolded: &[bool]) -> Vec<usize> {
        self.walk(|row| self.parents[row].is_none_or(|parent| is_unfolded[parent]))
    }

    /// The rows that contain every one of `filters`, and their ancestors, from top to bottom.
    pub fn matching_rows(&self, rows: &[Row], filters: &[&str]) -> Vec<usize> {
        let matches = |row: &Row| filters.iter().all(|filter| row_contains(row, filter));
        let mut is_kept: Vec<bool> = rows.iter().map(matches).collect();
        // A parent stands before its children, so one pass from the end reaches every ancestor.
        for row in (0..rows.len()).rev() {
            if is_kept[row]
                && let Some(parent) = self.parents[row]
            {
                is_kept[parent] = true;
            }
        }
        self.walk(|row| is_kept[row])
    }

    /// Lists the rows depth first. A row that is not shown hides all rows under it.
    fn walk(&self, is_shown: impl Fn(usize) -> bool) -> Vec<usize> {
        let mut shown = Vec::new();
        let mut pending: Vec<usize> = self.roots.iter().rev().copied().collect();
        while let Some(row) = pending.pop() {
            if is_shown(row) {
                shown.push(row);
                pending.extend(self.children[row].iter().rev());
            }
        }
        shown
    }
}

pub fn row_contains(row: &Row, filter: &str) -> bool {
    let cell_contains = |cell: &Cell| matches!(cell, Cell::Text(text) if contains_ignoring_case(text, filter));
    row.cells.iter().any(cell_contains)
        || row.full_name.as_ref().is_some_and(|name| contains_ignoring_case(name, filter))
}

/// Unknown cells come last in either direction.
fn compare_cells(one: Option<&Cell>, other: Option<&Cell>, order: SortOrder) -> Ordering {
    let is_unknown = |cell: Option<&Cell>| cell == Some(&Cell::Unknown);
    let ascending = match (one, other) {
        (Some(Cell::Number(one)), Some(Cell::Number(other))) => one.total_cmp(other),
        (Some(Cell::Text(one)), Some(Cell::Text(other))) => compare_names(one, other),
        _ => return is_unknown(one).cmp(&is_unknown(other)),
    };
    if order.descending { ascending.reverse() } else { ascending }
}

/// Puts "a.f90:98" before "a.f90:106", and "Rank 2" before "Rank 10".
fn compare_names(one: &str, other: &str) -> Ordering {
    let [one_stem, other_stem] = [one, other].map(|name| name.trim_end_matches(|last: char| last.is_ascii_digit()));
    one_stem.cmp(other_stem).then(one.len().cmp(&other.len())).then_with(|| one.cmp(other))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn row(depth: u32, name: &str, value: Option<f64>) -> Row {
        Row { cells: vec![Cell::Text(name.into()), value.map_or(Cell::Unknown, Cell::Number)], depth, ..Row::default() }
    }

    fn sorted(rows: &[Row], order: SortOrder) -> Vec<usize> {
        let mut tree = RowTree::new(rows);
        tree.sort(rows, order);
        tree.unfolded_rows(&tree.unfolded_at_first())
    }

    #[test]
    fn unknown_cells_sort_last_and_line_numbers_sort_as_numbers() {
        let rows = [row(0, "a.c:106", None), row(0, "a.c:98", Some(1.0)), row(0, "a.c:1000", Some(2.0))];
        assert_eq!(sorted(&rows, SortOrder { column: 1, descending: true }), [2, 1, 0]);
        assert_eq!(sorted(&rows, SortOrder { column: 1, descending: false }), [1, 2, 0]);
        assert_eq!(sorted(&rows, SortOrder { column: 0, descending: false }), [1, 0, 2]);
    }

    #[test]
    fn a_tree_sorts_among_siblings_and_a_filter_keeps_ancestors() {
        let rows = [row(0, "main", None), row(1, "a", Some(2.0)), row(2, "Leaf", Some(1.0)), row(1, "b", Some(5.0))];
        assert_eq!(sorted(&rows, SortOrder { column: 1, descending: true }), [0, 3, 1, 2]);
        assert_eq!(RowTree::new(&rows).matching_rows(&rows, &["leaf"]), [0, 1, 2]);
    }
}
