//! What stands around a table's rows: the toolbar, the headings and the footer.

use std::rc::Rc;

use by_address::ByAddress;
use offlens_model::{Basis, Column, Row, Table, units};
use web_sys::{InputEvent, MouseEvent};
use yew::{Callback, Html, Properties, classes, component, html};

use super::{columns::ColumnLayout, state::TableAction, tree::SortOrder};
use crate::ui::{EvidenceLink, ViewRequest, input_value, pixels};

/// Judged: so few rows are read faster than a filter is typed.
const MOST_ROWS_WITHOUT_FILTER: usize = 6;
/// On a narrow screen, `views.css` cuts a wider first column to this many pixels. Judged: half of a phone's width.
const WIDEST_COLUMN_ON_NARROW_SCREEN: f64 = 200.0;

#[derive(Properties, PartialEq)]
pub struct TableToolbarProps {
    pub table: ByAddress<Rc<Table>>,
    pub shown_count: usize,
    pub is_filtered: bool,
    pub dispatch: Callback<TableAction>,
    pub on_export: Callback<MouseEvent>,
}

#[component]
pub fn TableToolbar(props: &TableToolbarProps) -> Html {
    let TableToolbarProps { table, shown_count, is_filtered, dispatch, on_export } = props;
    let mut count = units::counted(table.rows.len() as u64, "row", "rows");
    if *shown_count != table.rows.len() {
        count = format!("{} of {count}", units::count(*shown_count as u64));
    }
    let oninput = dispatch.reform(|event: InputEvent| TableAction::Filter(input_value(&event)));
    html! {
        <div class="view-bar">
            <h2>{&table.title}</h2>
            <span class="aside">{count}</span>
            if table.rows.len() > MOST_ROWS_WITHOUT_FILTER || *is_filtered {
                <input type="search" placeholder="Filter" aria-label={format!("Filter {}", table.title)} {oninput} />
            }
            <button type="button" aria-label={format!("{} as CSV", table.title)} onclick={on_export}>{"CSV"}</button>
        </div>
    }
}

#[derive(Properties, PartialEq)]
pub struct TableHeadingsProps {
    pub table: ByAddress<Rc<Table>>,
    pub columns: Rc<[ColumnLayout]>,
    pub sort_order: Option<SortOrder>,
    pub dispatch: Callback<TableAction>,
}

#[component]
pub fn TableHeadings(TableHeadingsProps { table, columns, sort_order, dispatch }: &TableHeadingsProps) -> Html {
    html! {
        <>
            <colgroup>
                for column in columns.iter() {
                    <col
                        width={pixels(column.width)}
                        class={classes!((column.width > WIDEST_COLUMN_ON_NARROW_SCREEN).then_some("long"))}
                    />
                }
            </colgroup>
            <thead>
                <tr aria-rowindex="1">
                    for (index, column) in table.columns.iter().enumerate() {
                        {heading(column, index, *sort_order, dispatch)}
                    }
                </tr>
            </thead>
        </>
    }
}

fn heading(column: &Column, index: usize, sort_order: Option<SortOrder>, dispatch: &Callback<TableAction>) -> Html {
    let own_order = sort_order.filter(|order| order.column == index);
    let direction = own_order.map(|order| if order.descending { "descending" } else { "ascending" });
    let onclick = dispatch.reform(move |_| TableAction::SortBy { column: index });
    html! {
        <th scope="col" class={classes!(column.unit.is_some().then_some("number"))} aria-sort={direction}>
            <button type="button" {onclick}>
                {&column.title}
                <span class="basis" title={basis_meaning(column.basis)}>{basis_sign(column.basis)}</span>
            </button>
        </th>
    }
}

fn basis_meaning(basis: Basis) -> &'static str {
    match basis {
        Basis::Measured => "measured",
        Basis::Derived => "calculated from measurements",
        Basis::Estimated => "estimated",
    }
}

/// The sign after a heading whose figures were not measured.
fn basis_sign(basis: Basis) -> &'static str {
    match basis {
        Basis::Measured => "",
        Basis::Derived => "†",
        Basis::Estimated => "≈",
    }
}

#[derive(Properties, PartialEq)]
pub struct TableFooterProps {
    pub table: ByAddress<Rc<Table>>,
    pub cursor: Option<usize>,
    pub shown_count: usize,
    pub on_request: Callback<ViewRequest>,
}

/// Shows the row at the cursor in full, and explains the signs in the headings.
#[component]
pub fn TableFooter(TableFooterProps { table, cursor, shown_count, on_request }: &TableFooterProps) -> Html {
    let is_used = |basis: &Basis| table.columns.iter().any(|column| column.basis == *basis);
    html! {
        <div class="view-foot">
            <div class="readout" role="status">
                if let Some(row) = cursor {
                    {row_readout(&table.rows[*row], &table.columns, on_request)}
                } else if *shown_count == 0 {
                    <span class="aside">{"No row matches the filter or the search."}</span>
                }
            </div>
            for basis in [Basis::Derived, Basis::Estimated].into_iter().filter(is_used) {
                <span class="aside">{format!("{} {}", basis_sign(basis), basis_meaning(basis))}</span>
            }
        </div>
    }
}

/// The figures are there for screen readers, which speak them as the cursor moves.
fn row_readout(row: &Row, columns: &[Column], on_request: &Callback<ViewRequest>) -> Html {
    let mut cells = row.cells.iter().zip(columns);
    let short_name = cells.next().map(|(cell, column)| cell.write(column)).unwrap_or_default();
    let figures: String = cells.map(|(cell, column)| format!(", {} {}", column.title, cell.write(column))).collect();
    html! {
        <>
            <code>{row.full_name.as_deref().unwrap_or(&short_name)}</code>
            <span class="unseen">{figures}</span>
            if let Some(position) = row.evidence {
                <EvidenceLink {position} {on_request} />
            }
        </>
    }
}
