//! The tables of a job: its groups of alike ranks, its hosts, and every rank.

use offlens_model::{Activity, Basis, Cell, Column, Direction, Table, Unit, units::count};

use super::{Job, RankGroup, RankTimes};
use crate::{
    rules::shared::lists::distinct,
    views::builders::{TableBuilder, cells, copied_bytes_column},
};

fn node_column() -> Column {
    Column::text("Node").in_csv("Host")
}

fn busiest_file_column() -> Column {
    Column::text("File of the busiest rank").in_csv("File of the busiest")
}

fn against_mean_column(released_title: &str, job: &Job) -> Column {
    Column::figures("Busy time ÷ mean", Unit::Factor)
        .in_csv(released_title)
        .with_basis(job.copy_basis.max(Basis::Derived))
}

fn work_columns(job: &Job) -> [Column; 5] {
    [
        Column::figures("Kernel time", Unit::Seconds).with_bars(Activity::Kernel),
        Column::figures("Launches", Unit::Count),
        Column::figures("Copy time", Unit::Seconds).with_basis(job.copy_basis).with_bars(Activity::Unknown),
        copied_bytes_column(Direction::ToDevice),
        copied_bytes_column(Direction::ToHost),
    ]
}

/// The figures of [`work_columns`].
const WORK_FIGURES: [fn(&RankTimes) -> Option<f64>; 5] = [
    |rank| rank.priced.process.kernel_seconds,
    |rank| known_count(rank.priced.process.launches),
    |rank| rank.copy_seconds,
    |rank| known_count(rank.bytes(Direction::ToDevice)),
    |rank| known_count(rank.bytes(Direction::ToHost)),
];

/// `u64::MAX` stands for a sum that overflowed.
fn known_count(count: Option<u64>) -> Option<f64> {
    count.filter(|&count| count != u64::MAX).map(|count| count as f64)
}

fn host_of<'a>(rank: &RankTimes<'a>) -> Option<&'a str> {
    rank.priced.process.identity.host_without_domain()
}

pub fn of_ranks(job: &Job) -> Table {
    let mut columns = vec![Column::text("Process"), Column::text("File"), node_column()];
    columns.push(Column::figures("Wall time", Unit::Seconds).with_bars(Activity::Host));
    columns.extend(work_columns(job));
    columns.extend([
        Column::figures("Peak GPU memory", Unit::Bytes).in_csv("Peak device memory"),
        against_mean_column("Busy, against the mean", job),
    ]);
    let title = if job.run.are_separate_runs() { "Runs" } else { "Ranks" };
    let mut table = TableBuilder::new("ranks", title, columns);
    for rank in job.ranks {
        let process = rank.priced.process;
        let (label, file) = process.name.cells();
        let mut row = vec![cells::text(label), cells::text(file), cells::text(host_of(rank).unwrap_or_default())];
        row.push(cells::number(process.wall_seconds));
        row.extend(WORK_FIGURES.map(|figure| cells::number(figure(rank))));
        row.push(cells::count(process.peak_device_bytes));
        row.push(cells::ratio(rank.busy_seconds, Some(job.mean_busy_seconds)));
        table.add_row(row, vec![rank.priced.subject()], None).evidence = Some(process.first);
    }
    table.finish()
}

pub fn of_groups(job: &Job, groups: &[RankGroup]) -> Table {
    let columns = [Column::text("Ranks"), busiest_file_column(), Column::text("Nodes").in_csv("Hosts")];
    of_means(job, groups, ["rank-groups", "Groups of similar ranks, with the mean for one rank"], columns, |group| {
        let hosts = distinct(group.members.iter().filter_map(|rank| host_of(rank)));
        let hosts = match hosts[..] {
            [] => String::new(),
            [host] => host.into(),
            _ => format!("{} nodes", count(hosts.len() as u64)),
        };
        [cells::text(&group.set.plain()), file_of_busiest(group), cells::text(&hosts)]
    })
}

pub fn of_hosts(job: &Job, hosts: &[RankGroup]) -> Table {
    let columns = [node_column(), Column::text("Ranks"), busiest_file_column()];
    of_means(job, hosts, ["hosts", "Nodes, with the mean for one rank"], columns, |group| {
        let host = host_of(group.members[0]).unwrap_or_default();
        [cells::text(host), cells::text(&group.set.plain()), file_of_busiest(group)]
    })
}

fn file_of_busiest(group: &RankGroup) -> Cell {
    cells::name(group.members[0].priced.process.name.file.as_ref())
}

/// A click on a row selects its busiest rank.
fn of_means(
    job: &Job,
    groups: &[RankGroup],
    [id, title]: [&str; 2],
    text_columns: [Column; 3],
    text_cells: fn(&RankGroup) -> [Cell; 3],
) -> Table {
    let mut columns = Vec::from(text_columns);
    columns.insert(1, Column::figures("Count", Unit::Count));
    columns.insert(2, against_mean_column("Busy vs. mean", job));
    columns.extend(work_columns(job));
    let mut table = TableBuilder::new(id, title, columns);
    for group in groups {
        let mut row = Vec::from(text_cells(group));
        row.insert(1, cells::count(Some(group.set.count as u64)));
        row.insert(2, cells::ratio(group.mean_busy_seconds(), Some(job.mean_busy_seconds)));
        row.extend(WORK_FIGURES.map(|figure| cells::number(group.mean(&figure))));
        let busiest = group.members[0].priced;
        table.add_row(row, vec![busiest.subject()], None).evidence = Some(busiest.process.first);
    }
    table.finish()
}
