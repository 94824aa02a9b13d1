//! A chart as a table, for screen readers and spreadsheets.

use offlens_model::{
    Cell, Column, Row, Table, Unit,
    views::{Axis, Chart, Curve, Drawing, Lanes, Mark, Plot},
};

pub fn equivalent_table(chart: &Chart) -> Table {
    let (columns, rows) = match &chart.drawing {
        Drawing::Lanes(lanes) => (lane_columns(lanes), lane_rows(lanes, &chart.marks)),
        Drawing::Plot(plot) => (plot_columns(plot), plot_rows(plot, &chart.marks)),
    };
    Table { id: chart.id.clone(), title: format!("{}, as a table", chart.title), columns, rows }
}

fn text_column(title: &str) -> Column {
    Column { title: title.into(), ..Column::default() }
}

fn number_column(title: &str, axis: &Axis) -> Column {
    Column { unit: Some(axis.unit.unwrap_or(Unit::Count)), ..text_column(title) }
}

fn lane_columns(lanes: &Lanes) -> Vec<Column> {
    // The clock of a log may start at a large time, beside which the starts would all round to the same figure.
    let [origin, _] = lanes.x.range;
    let start_title = if origin > 0.0 { format!("Start, from {origin:.6} s") } else { "Start".into() };
    vec![
        text_column("What"),
        number_column(&start_title, &lanes.x).in_csv("Start"),
        number_column("Length", &lanes.x),
        text_column("Lane"),
        text_column("Details"),
    ]
}

fn lane_rows(lanes: &Lanes, marks: &[Mark]) -> Vec<Row> {
    let mut rows = Vec::new();
    for lane in &lanes.lanes {
        let lane_name = if lane.label.is_empty() { "–" } else { &lane.label };
        for block in &lane.blocks {
            let [start, end] = block.x;
            let cells =
                [Cell::Number(start - lanes.x.range[0]), Cell::Number(end - start), Cell::Text(lane_name.into())];
            rows.push(mark_row(&marks[block.mark as usize], &cells));
        }
    }
    rows
}

fn plot_columns(plot: &Plot) -> Vec<Column> {
    vec![
        text_column("What"),
        number_column(&plot.x.title, &plot.x),
        number_column(&plot.y.title, &plot.y),
        text_column("Details"),
    ]
}

fn plot_rows(plot: &Plot, marks: &[Mark]) -> Vec<Row> {
    let mut rows = Vec::new();
    for dot in &plot.dots {
        rows.push(mark_row(&marks[dot.mark as usize], &dot.at.map(Cell::Number)));
    }
    for bar in &plot.bars {
        let cells = [Cell::Number(bar.x[0]), Cell::Number(bar.y[1] - bar.y[0])];
        rows.push(mark_row(&marks[bar.mark as usize], &cells));
    }
    for curve in plot.curves.iter().filter(|curve| !curve.label.is_empty()) {
        rows.extend((0..curve.points.len()).map(|index| curve_row(curve, index, plot.y.unit)));
    }
    rows
}

/// The mark's label comes first and its detail last.
fn mark_row(mark: &Mark, middle_cells: &[Cell]) -> Row {
    let mut cells = vec![Cell::Text(mark.label.clone())];
    cells.extend_from_slice(middle_cells);
    cells.push(Cell::Text(mark.detail.clone()));
    let mut row = Row { cells, subjects: mark.subjects.clone(), evidence: mark.evidence, ..Row::default() };
    if !mark.detail.is_empty() {
        row.full_name = Some(format!("{}: {}", mark.label, mark.detail).as_str().into());
    }
    row
}

fn curve_row(curve: &Curve, index: usize, unit: Option<Unit>) -> Row {
    let [x, y] = curve.points[index];
    let band = match (curve.band.get(index), unit) {
        (Some([low, high]), Some(unit)) => format!("{} to {}", unit.write(*low), unit.write(*high)),
        _ => String::new(),
    };
    let cells = vec![Cell::Text(curve.label.clone()), Cell::Number(x), Cell::Number(y), Cell::Text(band)];
    Row { cells, ..Row::default() }
}
