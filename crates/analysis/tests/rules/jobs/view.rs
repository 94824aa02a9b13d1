//! The groups and hosts of the Ranks view.

use offlens_model::{Options, Report, views::Drawing};

use super::{analyze, files, on_hosts, trace};

/// The cells of the named columns, as they are shown.
fn rows(report: &Report, id: &str, titles: &[&str]) -> Vec<String> {
    let table = report.views.tables.iter().find(|table| table.id == id).unwrap();
    let place = |title: &&str| table.columns.iter().position(|column| column.title == *title).unwrap();
    let places: Vec<usize> = titles.iter().map(place).collect();
    let write = |row: &offlens_model::Row| -> Vec<String> {
        places.iter().map(|&place| row.cells[place].write(&table.columns[place])).collect()
    };
    table.rows.iter().map(|row| write(row).join(" | ")).collect()
}

#[test]
fn the_views_draw_the_chosen_rank_or_else_that_of_the_verdict() {
    let profile = files("job/out.#", 0..100, |rank| trace(if rank == 7 { 240 } else { 80 }));
    let timelines = |chosen_rank| {
        let report = offlens_analysis::analyze(&profile, &Options { chosen_rank, ..Options::default() }).unwrap();
        Vec::from_iter(report.views.charts.into_iter().filter(|chart| chart.id == "sequence").map(|chart| chart.title))
    };
    assert_eq!(timelines(None), ["Events in order, rank 7 (out.7)"]);
    assert_eq!(timelines(Some(99)), ["Events in order, rank 99 (out.99)"]);
    assert_eq!(timelines(Some(100)), timelines(None));
}

#[test]
fn a_large_job_is_a_few_rows_and_lanes_with_the_outlier_first() {
    let report = analyze(&on_hosts(files("job/out.#", 0..200, |rank| trace(if rank == 7 { 240 } else { 80 })), 4));
    assert_eq!(
        rows(&report, "rank-groups", &["Ranks", "Count", "File of the busiest rank", "Nodes"]),
        ["rank 7 | 1 | out.7 | nid1", "ranks 0-6, 8-199 | 199 | out.0 | 50 nodes"]
    );
    assert_eq!(rows(&report, "hosts", &["Node", "Ranks"])[..2], ["nid1 | ranks 4-7", "nid0 | ranks 0-3"]);
    assert_eq!(rows(&report, "ranks", &["Process", "File", "Node"])[10], "rank 10 | out.10 | nid2");

    let chart = report.views.charts.iter().find(|chart| chart.id == "rank-times").unwrap();
    let Drawing::Lanes(drawing) = &chart.drawing else { panic!("no lanes") };
    let labels: Vec<&str> = drawing.lanes.iter().map(|lane| &*lane.label).collect();
    assert_eq!(labels, ["rank 7 (out.7)", "ranks 0-6, 8-199"]);
    assert!(report.views.charts.iter().any(|chart| chart.title == "Events in order, rank 7 (out.7)"));
}
