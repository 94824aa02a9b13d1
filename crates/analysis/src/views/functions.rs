//! The table of a flat profile.

use offlens_model::{Activity, Column, HostWork, Subject, Unit, views::Views};

use super::{
    builders::{TableBuilder, cells},
    context::ViewContext,
};
use crate::rules::wording::host_work::label_of_work;

pub fn add(context: &ViewContext, views: &mut Views) {
    let run = &context.cx.run;
    let (title, first_column) =
        if run.function_basis.is_of_timers { ("Timers", "Timer") } else { ("Functions", "Function") };
    let columns = vec![
        Column::text(first_column),
        Column::text("Module"),
        Column::figures("Share of the time", Unit::Share).in_csv("Coverage").with_bars(Activity::Host),
        Column::figures("Time", Unit::Seconds),
        Column::figures("Share with what it calls", Unit::Share).in_csv("With callees"),
        Column::figures("Slowest rank ÷ mean", Unit::Factor).in_csv("Slowest rank to mean"),
        Column::figures("Calls", Unit::Count),
        Column::text("Kind"),
    ];
    let title = if run.are_functions_means() { format!("{title}, mean of the ranks") } else { title.into() };
    let mut table = TableBuilder::new("functions", &title, columns);
    for row in &run.functions {
        let imbalance = row.slowest_rank_coverage.filter(|_| row.coverage > 0.0).map(|slowest| slowest / row.coverage);
        let kind = Some(row.work).filter(|&work| work != HostWork::Program).map(|work| label_of_work(work).into());
        let cells = vec![
            cells::text(row.shown_name()),
            cells::name(row.module.as_ref()),
            cells::number(Some(row.coverage)),
            cells::number(row.seconds),
            cells::number(row.coverage_with_callees),
            cells::number(imbalance),
            cells::number(row.calls.map(|calls| calls as f64)),
            cells::name(kind.as_ref()),
        ];
        let subjects = Vec::from_iter(row.location.clone().map(Subject::Site));
        table.add_row(cells, subjects, Some(&row.evidence)).full_name = row.label.as_ref().map(|_| row.name.clone());
    }
    views.tables.push(table.finish());
}
