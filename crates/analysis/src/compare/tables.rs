//! What became of each item, as tables and as the entries of the public JSON.

use std::cmp::Reverse;

use offlens_model::{Cell, Column, Comparison, ItemChange, Row, Table, Unit, write_growth};

use super::{
    file_names::ComparedRun,
    items::{self, ItemPair, pair_items},
};
use crate::{order::SortableFigure, run::Run};

struct ItemList {
    /// A word of the public JSON.
    key: &'static str,
    title: &'static str,
    first_heading: &'static str,
    /// In the order of an item's values. The first that both runs know orders the rows.
    measures: [ItemMeasure; 2],
}

struct ItemMeasure {
    /// A word of the public JSON.
    key: &'static str,
    heading: &'static str,
    unit: Unit,
}

const TIME: ItemMeasure = ItemMeasure { key: "seconds", heading: "Time", unit: Unit::Seconds };
const BYTES: ItemMeasure = ItemMeasure { key: "bytes", heading: "Bytes", unit: Unit::Bytes };
const COVERAGE: ItemMeasure = ItemMeasure { key: "coverage", heading: "Coverage", unit: Unit::Share };

const fn count(key: &'static str, heading: &'static str) -> ItemMeasure {
    ItemMeasure { key, heading, unit: Unit::Count }
}

const KERNELS: ItemList = ItemList {
    key: "kernels",
    title: "Kernels",
    first_heading: "Kernel",
    measures: [TIME, count("launches", "Launches")],
};
const ARRAYS: ItemList =
    ItemList { key: "arrays", title: "Arrays", first_heading: "Array", measures: [BYTES, count("copies", "Copies")] };
const SITES: ItemList = ItemList {
    key: "sites",
    title: "Source lines",
    first_heading: "Source line",
    measures: [BYTES, count("copies", "Copies")],
};
const ALLOCATIONS: ItemList = ItemList {
    key: "allocations",
    title: "Allocations on the GPU",
    first_heading: "Array",
    measures: [BYTES, count("allocations", "Allocations")],
};
const CALLS: ItemList =
    ItemList { key: "calls", title: "Runtime calls", first_heading: "Call", measures: [TIME, count("calls", "Calls")] };
const LOOPS: ItemList = ItemList { key: "loops", title: "Loops", first_heading: "Loop", measures: [TIME, COVERAGE] };

/// The change stands after the label and the two values of the first measure.
const CHANGE_COLUMN: usize = 3;

/// A list is compared only if both logs can show it. An item that one log cannot show has not come or gone.
pub fn add_tables(comparison: &mut Comparison, runs: &[ComparedRun; 2], kernel_pairs: &[ItemPair]) {
    let in_both = |is_shown: fn(&Run) -> bool| runs.iter().all(|compared| is_shown(compared.run));
    if in_both(|run| run.processes.iter().any(|process| process.launches.is_some())) {
        KERNELS.add_to(comparison, kernel_pairs);
    }
    if in_both(|run| run.processes.iter().any(|process| process.scope.runtime && process.scope.copies)) {
        ARRAYS.add_to(comparison, &pair_items(runs, items::arrays));
        SITES.add_to(comparison, &pair_items(runs, items::sites));
        ALLOCATIONS.add_to(comparison, &pair_items(runs, items::allocations));
    }
    if in_both(|run| !run.calls.is_empty()) {
        CALLS.add_to(comparison, &pair_items(runs, items::calls));
    }
    if in_both(|run| !run.loops.is_empty()) {
        LOOPS.add_to(comparison, &pair_items(runs, items::loops));
    }
}

impl ItemList {
    fn add_to(&self, comparison: &mut Comparison, pairs: &[ItemPair]) {
        let measures: Vec<usize> = (0..self.measures.len()).filter(|&measure| is_known(pairs, measure)).collect();
        if pairs.is_empty() || measures.is_empty() {
            return;
        }
        let mut pairs: Vec<&ItemPair> = pairs.iter().collect();
        pairs.sort_by_cached_key(|pair| Reverse(change_and_size(pair, measures[0])));
        comparison.tables.push(Table {
            id: format!("compare-{}", self.key),
            title: self.title.into(),
            columns: self.columns(&measures),
            rows: pairs.iter().map(|pair| row(pair, &measures)).collect(),
        });
        for pair in pairs {
            comparison.items.extend(measures.iter().map(|&measure| ItemChange {
                list: self.key.into(),
                measure: self.measures[measure].key.into(),
                names: pair.each_ref().map(|item| item.as_ref().map(|item| item.label.clone())),
                values: values(pair, measure),
            }));
        }
    }

    fn columns(&self, measures: &[usize]) -> Vec<Column> {
        let mut columns = vec![Column::text(self.first_heading)];
        for &measure in measures {
            let ItemMeasure { heading, unit, .. } = self.measures[measure];
            columns.push(Column::figures(&format!("{heading} before"), unit));
            columns.push(Column::figures(&format!("{heading} after"), unit));
        }
        columns.insert(CHANGE_COLUMN, Column::text("Change"));
        columns
    }
}

/// Whether each run that has any items gives this measure for some of them.
fn is_known(pairs: &[ItemPair], measure: usize) -> bool {
    let is_known_in = |run: usize| {
        let mut items = pairs.iter().filter_map(|pair| pair[run].as_ref()).peekable();
        items.peek().is_none() || items.any(|item| item.values[measure].is_some())
    };
    is_known_in(0) && is_known_in(1)
}

/// A measure before and after. It is zero in a run that lacks the item.
fn values(pair: &ItemPair, measure: usize) -> [Option<f64>; 2] {
    pair.each_ref().map(|item| match item {
        Some(item) => item.values[measure],
        None => Some(0.0),
    })
}

/// How much a measure changed, and how large it is now.
fn change_and_size(pair: &ItemPair, measure: usize) -> (SortableFigure, SortableFigure) {
    let [before, after] = values(pair, measure);
    let change = before.zip(after).map_or(0.0, |(before, after)| (after - before).abs());
    (SortableFigure(change), SortableFigure(after.unwrap_or(0.0)))
}

fn row(pair: &ItemPair, measures: &[usize]) -> Row {
    let mut cells = vec![Cell::Text(label(pair))];
    for &measure in measures {
        cells.extend(values(pair, measure).map(|value| value.map_or(Cell::Unknown, Cell::Number)));
    }
    let change = match (pair, values(pair, measures[0])) {
        ([None, _], _) => Cell::Text("new".into()),
        ([_, None], _) => Cell::Text("gone".into()),
        (_, [Some(before), Some(after)]) => Cell::Text(write_growth(before, after)),
        _ => Cell::Unknown,
    };
    cells.insert(CHANGE_COLUMN, change);
    Row { cells, ..Row::default() }
}

fn label(pair: &ItemPair) -> String {
    match pair {
        [Some(before), Some(after)] if before.label != after.label => {
            format!("{} → {}", before.label, without_repeated_start(&after.label, &before.label))
        }
        [Some(item), _] | [None, Some(item)] => item.label.clone(),
        [None, None] => String::new(),
    }
}

/// Shortens a label that differs from the old one only in its final number, as in "heat.f90:40 → 42".
fn without_repeated_start<'a>(new_label: &'a str, old_label: &str) -> &'a str {
    let before_number = old_label.trim_end_matches(|character: char| character.is_ascii_digit());
    if !before_number.ends_with([':', ' ']) {
        return new_label;
    }
    new_label.strip_prefix(before_number).unwrap_or(new_label)
}
