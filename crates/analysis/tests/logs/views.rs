//! The data of the detail views: sound for every fixture, and in agreement with the report's totals.

use std::fmt::Write;

use offlens_analysis::analyze;
use offlens_model::{
    Cell, Options, Report, Table,
    views::{Axis, Block, Chart, Drawing, Lanes, Plot},
};

use super::{Fixture, fixtures, read};

fn report(text: &str) -> Option<Report> {
    analyze(&read(text), &Options::default()).ok()
}

fn column(table: &Table, title: &str) -> Option<f64> {
    let at = table.columns.iter().position(|column| column.title == title)?;
    Some(table.rows.iter().map(|row| if let Cell::Number(value) = row.cells[at] { value } else { 0.0 }).sum())
}

fn lane<'a>(report: &'a Report, id: &str, label: &str) -> &'a [Block] {
    let chart = report.views.charts.iter().find(|chart| chart.id == id).unwrap();
    let Drawing::Lanes(drawing) = &chart.drawing else { panic!("{id} has no lanes") };
    &drawing.lanes.iter().find(|lane| lane.label == label).unwrap().blocks
}

fn length(blocks: &[Block]) -> f64 {
    blocks.iter().map(|block| block.x[1] - block.x[0]).sum()
}

#[test]
fn every_mark_lies_on_its_axes() {
    let on = |axis: &Axis, value: f64| (axis.range[0] * 0.999..=axis.range[1] * 1.001).contains(&value);
    for Fixture { name, text } in fixtures() {
        for Chart { id, marks, drawing, .. } in report(&text).map_or(Vec::new(), |report| report.views.charts) {
            let inside = match &drawing {
                Drawing::Plot(Plot { x, y, dots, .. }) => {
                    dots.iter().all(|dot| on(x, dot.at[0]) && on(y, dot.at[1]) && (dot.mark as usize) < marks.len())
                }
                Drawing::Lanes(Lanes { x, lanes, .. }) => lanes.iter().flat_map(|lane| &lane.blocks).all(|block| {
                    block.x.iter().all(|edge| on(x, *edge))
                        && block.x.is_sorted()
                        && (block.mark as usize) < marks.len()
                }),
            };
            assert!(inside, "{id} of {name}");
        }
    }
}

#[test]
fn the_tables_of_kernels_add_up_to_the_totals() {
    let mut checked = 0;
    for Fixture { name, text } in fixtures() {
        let Some(Report { views, totals, .. }) = report(&text) else { continue };
        let Some(table) = views.tables.iter().find(|table| table.id == "kernels") else { continue };
        if let Some((shown, total)) = column(table, "Launches").zip(totals.kernel_launches) {
            assert_eq!(shown, total as f64, "{name}");
            checked += 1;
        }
    }
    assert!(checked > 10);
}

#[test]
fn a_long_trace_keeps_its_time_in_both_timelines() {
    const STEPS: usize = 15_000;
    let header = include_str!("../../../../fixtures/views/two-streams.txt").lines().take(4);
    let mut text: String = header.flat_map(|line| [line, "\n"]).collect();
    let mut add = |start: f64, micros: f64, size: Option<&str>| {
        let what = match size {
            None => "(64 1 1)  (256 1 1)  32  0B  0B  -  -  -  -  Tesla V100  1  7  sweep(double*) [1]".into(),
            Some(size) => {
                format!("-  -  -  -  -  {size}  9.3GB/s  Device  Pinned  Tesla V100  1  7  [CUDA memcpy DtoH]")
            }
        };
        writeln!(text, "{start:.1}us  {micros:.1}us  {what}").unwrap();
    };
    for start in (0..STEPS).map(|step| step as f64 * 100.0) {
        add(start, 40.0, None);
        add(start + 50.0, 2.0, Some("8B"));
    }
    add(STEPS as f64 * 100.0, 90_000.0, Some("858.31MB"));
    let report = report(&text).unwrap();

    let [steps, last] = lane(&report, "sequence", "To the CPU") else { panic!("not folded into a step and an end") };
    assert!((length(&[*steps]) - 0.03).abs() < 1e-6 && (length(&[*last]) - 0.09).abs() < 1e-6);
    let kernels = lane(&report, "timeline", "Kernels");
    let busy: f64 = kernels.iter().map(|block| length(&[*block]) * block.y[1]).sum();
    assert!(kernels.len() < STEPS && (busy - 0.6).abs() < 0.002, "{busy}");
}

#[test]
fn a_finding_quotes_the_statement_of_its_line_in_a_shortened_source() {
    let report = report(include_str!("../../../../fixtures/views/short-source.txt")).unwrap();
    let finding = report.findings.iter().find(|finding| finding.rule.as_str() == "carried-dependence").unwrap();
    assert_eq!(finding.location.as_ref().map(|location| location.line), Some(15));
    assert_eq!(finding.statement.as_deref(), Some("do j = 1, 800"));
    assert!(report.caveats.iter().any(|caveat| caveat.text.contains("2 lines shorter")));
}

#[test]
fn a_longest_call_that_the_log_rounded_to_zero_is_unknown() {
    let timer = |lead, seconds, calls, max, name| {
        format!(
            "{lead}|-> {seconds} - 1.0% [{calls}] {{min=0.0000, max={max}, mean=0.0000, var=0.0000, std dev=0.0000}} {name}\n"
        )
    };
    let log = timer("", "2.00000", 1, "2.0000", "APEX MAIN")
        + &timer("| ", "0.05000", 9000, "0.0000", "hipEventRecord")
        + &timer("| ", "0.04000", 10, "0.0100", "hipMalloc");
    let views = report(&log).unwrap().views;
    let calls = views.tables.iter().find(|table| table.id == "calls").unwrap();
    let at = calls.columns.iter().position(|column| column.title == "Longest time").unwrap();
    let longest: Vec<_> = calls.rows.iter().map(|row| &row.cells[at]).collect();
    assert!(matches!(longest[..], [Cell::Unknown, Cell::Number(0.01)]), "{longest:?}");
}
