//! One row of a table, and its cells.

use std::rc::Rc;

use by_address::ByAddress;
use offlens_model::{Activity, Cell, Column, Table};
use web_sys::MouseEvent;
use yew::{Callback, Html, Properties, classes, component, html};

use super::{
    columns::{ColumnLayout, FULL_BAR_WIDTH},
    state::{RowFold, TableAction},
};
use crate::ui::{activity_class, pixels};

/// In pixels, for each level of a tree.
const INDENT_WIDTH: f64 = 12.0;
/// Judged: a deeper indent would push the name out of its column.
const DEEPEST_INDENT: u32 = 24;

#[derive(Properties, PartialEq)]
pub struct TableRowProps {
    pub table: ByAddress<Rc<Table>>,
    pub columns: Rc<[ColumnLayout]>,
    /// Indexes the table's rows.
    pub row: usize,
    /// Among the rows that are shown.
    pub position: usize,
    /// `None` in a flat table.
    pub fold: Option<RowFold>,
    pub is_selected: bool,
    pub has_cursor: bool,
    pub dispatch: Callback<TableAction>,
    pub on_pick: Callback<usize>,
}

#[component]
pub fn TableRow(props: &TableRowProps) -> Html {
    let row = props.row;
    let cells = props.table.rows[row].cells.iter().zip(&props.table.columns);
    // ARIA counts from 1, and the headings are its first row.
    let row_number = props.position + 2;
    html! {
        <tr
            class={classes!(props.has_cursor.then_some("cursor"))}
            aria-rowindex={row_number.to_string()}
            aria-current={props.is_selected.then_some("true")}
            onclick={props.on_pick.reform(move |_| row)}
        >
            for (index, (cell, column)) in cells.enumerate() {
                {match props.fold {
                    Some(fold) if index == 0 => tree_cell(&cell.write(column), fold, props),
                    _ => plain_cell(cell, column, &props.columns[index]),
                }}
            }
        </tr>
    }
}

/// The first cell of a tree's row: an indent, the button that folds the row, and its name.
fn tree_cell(name: &str, fold: RowFold, props: &TableRowProps) -> Html {
    let row = props.row;
    let depth = props.table.rows[row].depth.min(DEEPEST_INDENT);
    let onclick = props.dispatch.reform(move |event: MouseEvent| {
        event.stop_propagation();
        TableAction::ToggleFold { row }
    });
    html! {
        <td class="name" title={name.to_owned()}>
            <svg aria-hidden="true" width={pixels(f64::from(depth) * INDENT_WIDTH)} height="1" />
            if fold == RowFold::Leaf {
                <span class="fold" />
            } else {
                <button
                    type="button"
                    class="fold"
                    tabindex="-1"
                    aria-expanded={(fold == RowFold::Unfolded).to_string()}
                    aria-label={name.to_owned()}
                    {onclick}
                />
            }
            {name}
        </td>
    }
}

fn plain_cell(cell: &Cell, column: &Column, layout: &ColumnLayout) -> Html {
    let class = if column.unit.is_some() { "number" } else { "name" };
    let text = cell.write(column);
    match cell {
        Cell::Unknown => {
            html! { <td {class} title="The log does not give this value"><span class="unknown">{text}</span></td> }
        }
        Cell::Text(title) => html! { <td {class} title={title.clone()}>{text}</td> },
        Cell::Number(value) => html! {
            <td {class}>
                if let Some(activity) = column.bar {
                    {bar(activity, layout.bar_width(*value))}
                }
                if *value == 0.0 {
                    <span class="zero">{text}</span>
                } else {
                    {text}
                }
            </td>
        },
    }
}

fn bar(activity: Activity, width: f64) -> Html {
    html! {
        <svg class={activity_class(activity)} width={pixels(FULL_BAR_WIDTH)} height="8" aria-hidden="true">
            <rect width={pixels(width)} height="8" />
        </svg>
    }
}
