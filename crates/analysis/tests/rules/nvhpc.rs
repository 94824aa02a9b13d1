//! What NVHPC's runtime counts in its own way: arrays in pieces, regions reached twice, kernels timed from the host.

use offlens_model::{Options, Range, Report};

use crate::support::{assert_saves, assert_says, finding, report, report_with, rules, warnings};

fn timing(rows: &str) -> Report {
    report(format!("Accelerator Kernel Timing data\nwave.c\n  main  NVIDIA  devicenum=0\n{rows}"))
}

fn region(entries: u64, copies: u64) -> Report {
    let (reached, kernels, uploads) = (2 * entries, 900 * entries, 2000 * copies);
    timing(&format!(
        "    8: compute region reached {entries} times
        8: kernel launched {entries} times
            grid: [4000]  block: [128]
             device time(us): total={kernels} max=900 min=900 avg=900
    8: data region reached {reached} times
        8: data copyin transfers: {copies}
             device time(us): total={uploads} max=2,000 min=2,000 avg=2,000"
    ))
}

#[test]
fn many_copies_of_one_entry_are_no_loop() {
    assert_eq!(warnings(&region(1, 12)), [""; 0]);
    // Nine of ten entries, at 24 ms and the host's share each.
    assert_saves(finding(&region(10, 120), "repeated-transfer"), 0.218);
}

#[test]
fn a_time_from_the_host_holds_the_launch_already() {
    let report = timing(
        "    8: compute region reached 100000 times
        8: kernel launched 100000 times
            grid: [4000]  block: [128]
            elapsed time(us): total=1,200,000 max=30 min=11 avg=12",
    );
    assert_eq!(report.forecast.as_ref().unwrap().before, Range::exact(1.2));
    assert!(finding(&report, "small-kernels").saving.as_ref().unwrap().seconds.high < 1.2);
}

#[test]
fn a_cut_report_shows_no_zero() {
    let report = timing(
        "    time(us): 900
    8: data region reached 2 times
        9: data copyout transfers: 1
             device time(us): total=40 max=40 min=40 avg=40",
    );
    assert_eq!((report.totals.copies_to_device, report.totals.copies_to_host), (None, Some(1)));
}

const AT: &str = "file=wave.c function=main line=8 device=0 threadid=1";

#[test]
fn an_array_in_pieces_is_one_array() {
    let piece = |bytes: u64| format!("upload CUDA data  {AT} variable=depth bytes={bytes}\n");
    let step =
        piece(16 << 20).repeat(2) + &piece(6_445_568) + &format!("launch CUDA kernel  {AT} grid=4000 block=128\n");
    let report = report(step.repeat(4));
    assert_eq!(report.totals.copies_to_device, Some(12));
    assert_says(
        finding(&report, "repeated-transfer"),
        &["`depth` (40.0 MB) to the GPU 4 times", "repeated copies move 120 MB"],
    );
}

#[test]
fn counted_lines_are_refused_and_not_read_as_one() {
    let log = format!("   4200 upload CUDA data  {AT} variable=depth bytes=800\n");
    let profile = offlens_readers::read("log", log.as_bytes()).unwrap();
    let refusal = offlens_analysis::analyze(&profile, &Options::default()).unwrap_err().0;
    assert!(refusal.contains("`uniq -c`"), "{refusal}");
}

#[test]
fn a_reductions_scalar_has_to_travel() {
    let with_copies = |microseconds: u64| {
        timing(&format!(
            "    8: compute region reached 900 times
        9: kernel launched 900 times
             device time(us): total=90,000 max=100 min=100 avg=100
        9: reduction kernel launched 900 times
             device time(us): total=3,600 max=4 min=4 avg=4
    8: data region reached 1800 times
        8: data copyin transfers: 900
             device time(us): total={} max={microseconds} min={microseconds} avg={microseconds}",
            900 * microseconds
        ))
    };
    assert!(!rules(&with_copies(5)).contains(&"repeated-transfer"));
    assert!(warnings(&with_copies(400)).contains(&"repeated-transfer"));
}

#[test]
fn time_on_the_host_points_at_copies_in_a_loop() {
    let options = Options { wall_seconds: Some(30.0), ..Options::default() };
    let log = "Accelerator Kernel Timing data
    8: compute region reached 100 times
        8: kernel launched 100 times
             device time(us): total=90,000 max=900 min=900 avg=900
    8: data region reached 200 times
        8: data copyin transfers: 800
             device time(us): total=160,000 max=200 min=200 avg=200";
    assert_says(finding(&report_with(log, &options), "untracked-time"), &["Remove the repeated copies first"]);
}

#[test]
fn one_array_up_and_another_down_in_pieces_are_no_exchange() {
    let pieces =
        |way, array| format!("{way} CUDA data  file=wave.c line=3 variable={array} bytes=16777216\n").repeat(12);
    let log = pieces("upload", "depth") + &format!("launch CUDA kernel  {AT} grid=4000 block=128\n");
    assert_eq!(rules(&report(log + &pieces("download", "height"))), [""; 0]);
}

/// Twenty steps of `NV_ACC_NOTIFY=3`, in which `u` goes up at line 10, and comes down after the kernel at line 12.
fn trips(download_line: u32) -> String {
    let site = |line| format!("file=/src/wave.f90 function=step line={line} device=0 threadid=1");
    let [up, kernel, down] = [10, 12, download_line].map(site);
    format!(
        "upload CUDA data  {up} variable=u bytes=80000000\n\
         launch CUDA kernel  {kernel} num_gangs=4000 num_workers=1 vector_length=128 grid=4000 block=128\n\
         download CUDA data  {down} variable=u bytes=80000000\n"
    )
    .repeat(20)
}

#[test]
fn a_trace_alone_does_not_tell_clauses_from_updates() {
    let report = report(trips(15));
    let trip = finding(&report, "round-trip");
    assert_says(trip, &["does not say whether data clauses or `update` directives"]);
    assert_eq!(trip.snippet, None);
}

#[test]
fn the_compilers_feedback_tells_clauses_from_updates() {
    let with_feedback = |remarks: &str| report(format!("step:\n{remarks}{}", trips(15)));
    let mapped = with_feedback("     10, Generating implicit copy(u(:)) [if not already present]\n");
    assert_says(finding(&mapped, "round-trip"), &["A data region is missing", "copy(u)"]);
    let updated = with_feedback("     10, Generating update device(u(:))\n     15, Generating update self(u(:))\n");
    assert_says(finding(&updated, "round-trip"), &["The program itself asks for these copies"]);
}

#[test]
fn one_line_that_copies_an_array_both_ways_is_a_clause() {
    assert_says(finding(&report(trips(10)), "round-trip"), &["A data region is missing"]);
}
