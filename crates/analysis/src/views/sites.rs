//! The table of arrays and the table of source lines.

use std::slice;

use offlens_model::{Activity, Basis, Cell, Column, Direction, Subject, Table, Unit, views::Views};

use super::{
    builders::{TableBuilder, cells, copied_bytes_column, source_line_column, subject_names},
    context::ViewContext,
    subject_sums::{DirectionSum, SubjectSums, SummedBy},
};

pub fn add(context: &ViewContext, views: &mut Views) {
    let by_array = SubjectSums::new(context, SummedBy::Array);
    let arrays = TableBuilder::new(
        "arrays",
        &context.title_for_job("Arrays"),
        columns(Column::text("Array"), by_array.copy_basis),
    );
    views.tables.push(fill(arrays, &by_array));

    let by_site = SubjectSums::new(context, SummedBy::Site);
    let title = context.title_for_job("Source lines that copy data or launch a kernel");
    let sites = TableBuilder::new("sites", &title, columns(source_line_column(), by_site.copy_basis));
    views.tables.push(fill(sites, &by_site));
}

fn columns(first_column: Column, copy_basis: Basis) -> Vec<Column> {
    vec![
        first_column,
        Column::figures("Size", Unit::Bytes),
        Column::figures("Copy time", Unit::Seconds).with_basis(copy_basis).with_bars(Activity::Unknown),
        copied_bytes_column(Direction::ToDevice),
        Column::figures("Uploads", Unit::Count),
        copied_bytes_column(Direction::ToHost),
        Column::figures("Downloads", Unit::Count),
        Column::figures("Kernel time", Unit::Seconds).with_bars(Activity::Kernel),
        Column::figures("Launches", Unit::Count),
        Column::figures("Allocations", Unit::Count),
        Column::text("Arrays and kernels"),
    ]
}

fn fill(mut table: TableBuilder, all: &SubjectSums) -> Table {
    let has_sizes = all.sums.iter().any(|sum| sum.to_device.bytes.is_some() || sum.to_host.bytes.is_some());
    let no_copies_means_zero = all.holds_every_copy && has_sizes;
    for sum in &all.sums {
        let [bytes_up, uploads] = bytes_and_copies(&sum.to_device, no_copies_means_zero);
        let [bytes_down, downloads] = bytes_and_copies(&sum.to_host, no_copies_means_zero);
        let launches = if all.holds_every_launch { Some(sum.launches.unwrap_or(0.0)) } else { sum.launches };
        let cells = vec![
            cells::text(&subject_names(slice::from_ref(&sum.subject))),
            if matches!(sum.subject, Subject::Array(_)) { cells::number(sum.size) } else { Cell::Unknown },
            cells::number(sum.copy_seconds),
            bytes_up,
            uploads,
            bytes_down,
            downloads,
            cells::number(sum.kernel_seconds),
            cells::number(launches),
            cells::number(sum.allocations),
            cells::text(&(subject_names(&sum.members) + if sum.has_more_members { ", and more" } else { "" })),
        ];
        let mut subjects = vec![sum.subject.clone()];
        subjects.extend_from_slice(&sum.members);
        table.add_row(cells, subjects, Some(sum.evidence));
    }
    table.finish()
}

fn bytes_and_copies(sum: &DirectionSum, no_copies_means_zero: bool) -> [Cell; 2] {
    if no_copies_means_zero && sum.bytes.is_none() && sum.copies.is_none() {
        return [Cell::Number(0.0), Cell::Number(0.0)];
    }
    [cells::number(sum.bytes), cells::number(sum.copies)]
}
