//! Keeps things in order: by a figure, or as they were first seen.

use std::cmp::{Ordering, Reverse};

use indexmap::IndexMap;
use offlens_model::SharedSort;
use rustc_hash::FxBuildHasher;

/// A map whose entries stay in the order in which their keys were first inserted.
pub type FirstSeenMap<K, V> = IndexMap<K, V, FxBuildHasher>;

/// Sorts by falling weight. Items of equal weight keep their order, and each weight is computed once.
pub fn largest_first<T>(items: &mut [T], weight: impl Fn(&T) -> f64) {
    items.shared_sort_by_key(|item| Reverse(SortableFigure(weight(item))));
}

/// The same for a rising figure.
pub fn smallest_first<T>(items: &mut [T], figure: impl Fn(&T) -> f64) {
    largest_first(items, |item| -figure(item));
}

/// A figure as a sort key, alone or in a tuple. It is ordered by [`f64::total_cmp`].
#[derive(Clone, Copy, Debug)]
pub struct SortableFigure(pub f64);

impl Ord for SortableFigure {
    fn cmp(&self, other: &Self) -> Ordering {
        self.0.total_cmp(&other.0)
    }
}

impl PartialOrd for SortableFigure {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for SortableFigure {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for SortableFigure {}
