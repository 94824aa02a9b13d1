//! A piece of a log is never called healthy, also where the cut damages no line.

use offlens_model::Outcome;

use super::{assert_verdict, resident_loop, timeline};
use crate::{
    logs::{MB, Trace},
    support::{fixture, report},
};

#[test]
fn no_cut_of_a_healthy_trace_is_healthy() {
    let log = resident_loop();
    let last_copy = log.rfind("ACC:       copy to host").unwrap();
    let first_event = log.find("ACC: Execute").unwrap();
    for end in (first_event..last_copy).step_by(97) {
        assert_verdict(&report(&log[..end]), Outcome::Inconclusive, &[]);
    }
}

/// The numbers of lines, from `lines`, for which `piece` gives a healthy report.
fn healthy_pieces(log: &str, lines: std::ops::Range<usize>, piece: fn(&[&str], usize) -> String) -> Vec<usize> {
    let all: Vec<&str> = log.split_inclusive('\n').collect();
    let is_healthy = |&line: &usize| {
        let profile = offlens_readers::read("log", piece(&all, line).as_bytes()).unwrap();
        offlens_analysis::analyze_for_text(&profile, &Default::default()).is_ok_and(|r| r.outcome == Outcome::Healthy)
    };
    lines.filter(is_healthy).collect()
}

fn head(lines: &[&str], end: usize) -> String {
    lines[..end].concat()
}

fn tail(lines: &[&str], start: usize) -> String {
    lines[start..].concat()
}

fn line_of(log: &str, offset: Option<usize>) -> usize {
    log[..offset.unwrap()].matches('\n').count()
}

#[test]
fn no_piece_of_a_real_trace_is_healthy_unless_it_holds_the_first_upload_and_the_last_download() {
    let log = String::from_utf8(fixture("measured/stencil-after.log")).unwrap();
    assert_verdict(&report(&log), Outcome::Healthy, &[]);
    let first_upload = line_of(&log, log.find("Size=134217728"));
    let last_download = line_of(&log, log.rfind("Copying data from device to host"));
    assert_eq!(healthy_pieces(&log, 1..last_download, head), [0; 0]);
    assert_eq!(healthy_pieces(&log, first_upload + 4..last_download, tail), [0; 0]);
}

#[test]
fn no_piece_of_a_real_trace_with_a_fault_is_healthy() {
    let log = String::from_utf8(fixture("measured/stencil-before.log")).unwrap();
    let lines = 1..log.lines().count();
    assert_eq!(healthy_pieces(&log, lines.clone(), head), [0; 0]);
    assert_eq!(healthy_pieces(&log, lines, tail), [0; 0]);
}

#[test]
fn one_step_of_a_loop_cannot_show_that_the_data_stays() {
    let step = Trace::resident(1, 400 * MB, |trace| trace.kernel(20).kernel(30));
    assert_verdict(&report(step), Outcome::Inconclusive, &["No kernel runs twice"]);
}

#[test]
fn a_trace_without_allocations_is_whole_only_with_its_input_and_its_result() {
    let place = "file=/src/heat.f90 function=heat";
    let copy = |verb: &str, line: u32, name: &str, bytes: u64| {
        format!("{verb} CUDA data  {place} line={line} device=0 threadid=1 variable={name} bytes={bytes}\n")
    };
    let launch = format!(
        "launch CUDA kernel  {place} line=20 device=0 threadid=1 num_gangs=8000 num_workers=1 vector_length=128 \
         grid=8000 block=128\n"
    );
    let steps = (launch + &copy("download", 21, "residual", 8)).repeat(30);
    let (input, result) = (copy("upload", 5, "u", 400 * MB), copy("download", 90, "u", 400 * MB));
    assert_verdict(&report(format!("{input}{steps}{result}")), Outcome::Healthy, &[]);
    assert_verdict(&report(format!("{input}{steps}")), Outcome::Inconclusive, &["the end of the log may be missing"]);
    assert_verdict(&report(format!("{steps}{result}")), Outcome::Inconclusive, &["start of the log may be missing"]);
}

#[test]
fn the_start_of_a_busy_timeline_is_inconclusive() {
    let log = timeline(0.0204, false);
    let start: String = log.split_inclusive('\n').take(205).collect();
    assert_verdict(&report(start), Outcome::Inconclusive, &["the end of the log may be missing"]);
}
