//! What a table knows, and how each action changes that. It never calls the browser.
//!
//! A *row* is an index into the table. A *position* counts the rows that are shown, from the top.

use std::{ops::Range, rc::Rc};

use by_address::ByAddress;
use offlens_model::Table;
use yew::Reducible;

use super::{
    columns::{ColumnLayout, lay_out_columns},
    tree::{RowTree, SortOrder, row_contains},
};
use crate::ui::{Highlight, ScrollRequest};

/// The rows that always fit under the heading, at the height that `views.css` gives a table.
const ROWS_IN_SIGHT: usize = 15;
/// The rows in the DOM change each time this many have scrolled by. Judged: most scroll events then draw nothing.
const ROWS_PER_REDRAW: usize = 8;
/// Rows kept in the DOM above those in sight; twice as many are kept below. Judged: a turn of the wheel stays in them.
const SPARE_ROWS: usize = 12;

pub enum TableAction {
    TableReplaced(ByAddress<Rc<Table>>),
    HighlightChanged(Highlight),
    Scrolled {
        top_position: usize,
    },
    Filter(String),
    /// Sorts by the column, or turns the order round if it is sorted by that column already.
    SortBy {
        column: usize,
    },
    ToggleFold {
        row: usize,
    },
    /// Puts the cursor on the row, which the user has clicked or chosen with Enter.
    Pick {
        row: usize,
    },
    MoveCursor(CursorMove),
}

#[derive(Clone, Copy)]
pub enum CursorMove {
    Up,
    Down,
    PageUp,
    PageDown,
    First,
    Last,
    /// Folds the row, or goes to its parent if there is nothing to fold.
    Outward,
    /// Unfolds the row.
    Inward,
}

/// How a row of a tree stands to its children.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RowFold {
    Leaf,
    Folded,
    Unfolded,
}

/// Each action clones the state, so all that grows with the table is behind an `Rc`.
#[derive(Clone)]
pub struct TableState {
    pub table: ByAddress<Rc<Table>>,
    pub columns: Rc<[ColumnLayout]>,
    pub filter: String,
    pub sort_order: Option<SortOrder>,
    /// The row at each position.
    pub shown_rows: Rc<Vec<usize>>,
    /// The row that was last clicked or reached by key.
    pub cursor: Option<usize>,
    pub scroll_request: ScrollRequest,
    picked: Option<usize>,
    highlight: Highlight,
    tree: Rc<RowTree>,
    is_unfolded: Rc<Vec<bool>>,
    /// The first position in sight.
    top_position: usize,
}

impl Reducible for TableState {
    type Action = TableAction;

    fn reduce(mut self: Rc<Self>, action: TableAction) -> Rc<Self> {
        let state = Rc::make_mut(&mut self);
        match action {
            TableAction::TableReplaced(table) => state.replace_table(table),
            TableAction::HighlightChanged(highlight) => state.change_highlight(highlight),
            TableAction::Scrolled { top_position } => state.top_position = top_position,
            TableAction::Filter(filter) => state.set_filter(filter),
            TableAction::SortBy { column } => state.sort_by(column),
            TableAction::ToggleFold { row } => state.set_unfolded(row, !state.is_unfolded[row]),
            TableAction::Pick { row } => (state.cursor, state.picked) = (Some(row), Some(row)),
            TableAction::MoveCursor(movement) => state.move_cursor(movement),
        }
        self
    }
}

impl TableState {
    pub fn new(table: ByAddress<Rc<Table>>, highlight: Highlight) -> Self {
        let tree = RowTree::new(&table.rows);
        let mut state = Self {
            columns: lay_out_columns(&table).into(),
            table,
            filter: String::new(),
            sort_order: None,
            shown_rows: Rc::default(),
            cursor: None,
            picked: None,
            scroll_request: ScrollRequest::default(),
            highlight,
            is_unfolded: Rc::new(tree.unfolded_at_first()),
            tree: Rc::new(tree),
            top_position: 0,
        };
        state.follow_selection();
        state
    }

    pub fn is_flat(&self) -> bool {
        self.tree.is_flat()
    }

    /// `None` in a flat table.
    pub fn fold_of(&self, row: usize) -> Option<RowFold> {
        if self.is_flat() {
            return None;
        }
        if !self.tree.has_children(row) {
            return Some(RowFold::Leaf);
        }
        Some(if self.is_unfolded[row] { RowFold::Unfolded } else { RowFold::Folded })
    }

    /// The positions whose rows are in the DOM.
    pub fn drawn_positions(&self) -> Range<usize> {
        let top = self.top_position - self.top_position % ROWS_PER_REDRAW;
        let count = self.shown_rows.len();
        top.saturating_sub(SPARE_ROWS).min(count)..(top + ROWS_IN_SIGHT + 2 * SPARE_ROWS).min(count)
    }

    /// A pick of this row clears its selected subject, unless the user may only be moving among that subject's rows.
    pub fn may_deselect(&self, row: usize) -> bool {
        let subject = self.table.rows[row].subjects.first();
        self.picked == Some(row)
            || self.table.rows.iter().filter(|other| other.subjects.first() == subject).count() == 1
    }

    /// The rows that pass the filter and the search, in the order on the screen. Folded rows are among them.
    pub fn exported_table(&self) -> Table {
        let rows = self.tree.matching_rows(&self.table.rows, &self.filters());
        Table { rows: rows.into_iter().map(|row| self.table.rows[row].clone()).collect(), ..Table::clone(&self.table) }
    }

    fn filters(&self) -> Vec<&str> {
        let mut filters = vec![self.filter.trim(), self.highlight.search()];
        filters.retain(|filter| !filter.is_empty());
        filters
    }

    /// A change of hardware or of rank brings the same table with other figures, so the user's filter and order stay.
    fn replace_table(&mut self, table: ByAddress<Rc<Table>>) {
        if table.columns != self.table.columns {
            self.sort_order = None;
        }
        let mut tree = RowTree::new(&table.rows);
        if let Some(order) = self.sort_order {
            tree.sort(&table.rows, order);
        }
        self.is_unfolded = Rc::new(tree.unfolded_at_first());
        self.tree = Rc::new(tree);
        self.columns = lay_out_columns(&table).into();
        if table.rows.len() != self.table.rows.len() {
            (self.cursor, self.picked) = (None, None);
        }
        self.table = table;
        self.follow_selection();
    }

    fn change_highlight(&mut self, highlight: Highlight) {
        let is_new_selection = highlight.selected() != self.highlight.selected();
        let asks_for_next_match = highlight.asks_for_next_match(&self.highlight);
        self.highlight = highlight;
        if is_new_selection {
            self.follow_selection();
        } else if asks_for_next_match {
            self.go_to_next_match();
        } else {
            self.list_rows();
        }
    }

    /// Passes over the rows that are shown only as the ancestors of a match. After the last row comes the first again.
    fn go_to_next_match(&mut self) {
        let next_position = self.cursor_position().map_or(0, |position| position + 1);
        let mut rows = self.shown_rows[next_position..].iter().chain(self.shown_rows.iter()).copied();
        self.cursor = rows.find(|&row| row_contains(&self.table.rows[row], self.highlight.search()));
        self.scroll_to_cursor();
    }

    fn set_filter(&mut self, filter: String) {
        self.filter = filter;
        self.list_rows();
        self.scroll_to(0);
    }

    fn sort_by(&mut self, column: usize) {
        let descending = match self.sort_order {
            Some(order) if order.column == column => !order.descending,
            // Figures start with the largest, and names with A.
            _ => self.table.columns[column].unit.is_some(),
        };
        let order = SortOrder { column, descending };
        self.sort_order = Some(order);
        Rc::make_mut(&mut self.tree).sort(&self.table.rows, order);
        self.list_rows();
        self.scroll_to(0);
    }

    fn set_unfolded(&mut self, row: usize, is_unfolded: bool) {
        Rc::make_mut(&mut self.is_unfolded)[row] = is_unfolded;
        self.list_rows();
    }

    fn list_rows(&mut self) {
        let filters = self.filters();
        self.shown_rows = Rc::new(if filters.is_empty() {
            self.tree.unfolded_rows(&self.is_unfolded)
        } else {
            self.tree.matching_rows(&self.table.rows, &filters)
        });
        self.top_position = self.top_position.min(self.shown_rows.len().saturating_sub(ROWS_IN_SIGHT));
    }

    /// Brings a selected row into sight. The cursor stays where it is if its own row is selected.
    fn follow_selection(&mut self) {
        let is_selected = |row: &usize| self.highlight.is_selected(&self.table.rows[*row].subjects);
        if !self.cursor.as_ref().is_some_and(is_selected) {
            self.cursor = (0..self.table.rows.len()).find(is_selected);
        }
        let mut ancestor = self.cursor.and_then(|row| self.tree.parent(row));
        while let Some(row) = ancestor {
            Rc::make_mut(&mut self.is_unfolded)[row] = true;
            ancestor = self.tree.parent(row);
        }
        self.list_rows();
        self.scroll_to_cursor();
    }

    fn move_cursor(&mut self, movement: CursorMove) {
        let last_position = self.shown_rows.len().saturating_sub(1);
        let position = match (movement, self.cursor, self.cursor_position()) {
            (CursorMove::Outward, Some(row), _) => return self.fold_or_leave(row),
            (CursorMove::Inward, Some(row), _) => return self.set_unfolded(row, true),
            (CursorMove::Up, _, Some(position)) => position.saturating_sub(1),
            (CursorMove::Down, _, Some(position)) => position + 1,
            (CursorMove::PageUp, _, Some(position)) => position.saturating_sub(ROWS_IN_SIGHT),
            (CursorMove::PageDown, _, Some(position)) => position + ROWS_IN_SIGHT,
            (CursorMove::Last, ..) => last_position,
            // A move that has no row to start from also goes to the first.
            _ => 0,
        };
        self.cursor = self.shown_rows.get(position.min(last_position)).copied();
        self.scroll_to_cursor();
    }

    fn fold_or_leave(&mut self, row: usize) {
        if self.fold_of(row) == Some(RowFold::Unfolded) {
            return self.set_unfolded(row, false);
        }
        self.cursor = Some(self.tree.parent(row).unwrap_or(row));
        self.scroll_to_cursor();
    }

    fn cursor_position(&self) -> Option<usize> {
        let cursor = self.cursor?;
        self.shown_rows.iter().position(|row| *row == cursor)
    }

    /// Scrolls no farther than is needed to show the cursor.
    fn scroll_to_cursor(&mut self) {
        let Some(position) = self.cursor_position() else { return };
        let top_position = self.top_position.clamp((position + 1).saturating_sub(ROWS_IN_SIGHT), position);
        if top_position != self.top_position {
            self.scroll_to(top_position);
        }
    }

    fn scroll_to(&mut self, top_position: usize) {
        self.top_position = top_position;
        self.scroll_request.ask_for(top_position);
    }
}
