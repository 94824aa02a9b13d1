//! A large job gives the same report whether its alike ranks are folded or all are kept whole.

mod jobs;

use offlens_analysis::{analyze, compare, fold::Merger, run::Run};
use offlens_model::{Cell, Options, PrintedResults, Profile, Report, Table, limits};

use self::jobs::{RANKS, Rank, summaries, timelines, traces, varied_ranks};
use crate::{Fixture, damage::prefixed, fixtures, read};

/// Sums of seconds are taken in another order.
const ROUNDING: f64 = 1e-9;
/// A modelled time is not quite in proportion to the size, so that of the mean size is not the mean of the times.
const MODEL_ERROR: f64 = 0.01;

fn unfolded(files: &[Profile]) -> Profile {
    files.iter().cloned().fold(Profile::default(), Profile::merge)
}

fn folded(files: &[Profile]) -> Profile {
    let mut merger = Merger::default();
    files.iter().cloned().for_each(|file| merger.add(file));
    merger.finish()
}

fn report(profile: &Profile) -> Report {
    analyze(profile, &Options::default()).unwrap()
}

fn whole_ranks(profile: &Profile) -> Vec<u32> {
    let whole = profile.sections.iter().filter(|section| section.folded.is_none());
    whole.filter_map(|section| section.process.rank).collect()
}

/// The job's totals, and each rank's. Nine digits hide the order of a sum of seconds.
fn exact_figures(profile: &Profile) -> Vec<String> {
    let run = Run::new(profile);
    let mut figures = vec![format!("{:.8?}", run.totals())];
    for process in run.accounts() {
        let times = (process.kernel_seconds, process.wall_seconds);
        let own = (&process.identity, process.first, process.launches, process.flows, times, process.peak_device_bytes);
        figures.push(format!("{own:?}"));
    }
    let mut sums: Vec<String> = Vec::new();
    sums.extend(run.kernels.iter().map(|row| format!("{:.8?}", (&row.label, row.launches, row.time))));
    sums.extend(
        run.transfers.iter().map(|row| format!("{:.8?}", (&row.array, row.direction, row.count, row.bytes, row.time))),
    );
    sums.extend(run.calls.iter().map(|row| format!("{:.8?}", (&row.name, row.count, row.time))));
    sums.sort();
    figures.into_iter().chain(sums).collect()
}

#[track_caller]
fn assert_same_table(table: &Table, expected: &Table) {
    assert_eq!(table.rows.len(), expected.rows.len(), "{}", table.id);
    for wanted in &expected.rows {
        let row = table.rows.iter().find(|row| row.subjects == wanted.subjects).unwrap();
        for ((cell, wanted), column) in row.cells.iter().zip(&wanted.cells).zip(&table.columns) {
            let (Cell::Number(value), Cell::Number(wanted)) = (cell, wanted) else { continue };
            let allowed = match column.title.as_str() {
                // This is the largest size on any rank, which is no sum.
                "Size" => 0.1,
                _ if column.basis == offlens_model::Basis::Measured => ROUNDING,
                _ => MODEL_ERROR,
            };
            assert!(
                (value - wanted).abs() <= allowed * wanted,
                "{}, {}: {value}, not {wanted}",
                table.id,
                column.title
            );
        }
    }
}

#[track_caller]
fn assert_same_report(profile: &Profile, expected: &Profile) {
    let [figures, wanted] = [profile, expected].map(exact_figures);
    assert_eq!(figures.len(), wanted.len());
    figures.iter().zip(&wanted).for_each(|(figure, wanted)| assert_eq!(figure, wanted));
    let (report, expected) = (report(profile), report(expected));
    let findings = |report: &Report| -> Vec<String> {
        let spread = |paragraph: &&String| paragraph.starts_with("This happens on");
        let findings = report.findings.iter();
        findings
            .map(|one| format!("{:?}", (&one.rule, one.severity, &one.title, one.detail.iter().find(spread))))
            .collect()
    };
    assert_eq!(findings(&report), findings(&expected));
    assert_eq!((report.outcome, &report.recognised), (expected.outcome, &expected.recognised));
    let [saving, wanted] = [&report, &expected].map(|report| report.saving.map_or(0.0, |saving| saving.estimate));
    assert!((saving - wanted).abs() <= MODEL_ERROR * wanted, "{saving}, not {wanted}");
    for wanted in
        expected.views.tables.iter().filter(|table| ["kernels", "sites", "arrays", "ranks"].contains(&&*table.id))
    {
        assert_same_table(report.views.tables.iter().find(|table| table.id == wanted.id).unwrap(), wanted);
    }
}

#[track_caller]
fn assert_folds_to_same_report(files: &[Profile]) -> Profile {
    let profile = folded(files);
    assert!(profile.sections.len() <= 48, "{} sections are left", profile.sections.len());
    assert_same_report(&profile, &unfolded(files));
    profile
}

#[test]
fn traces_fold_and_keep_their_outliers() {
    let profile = assert_folds_to_same_report(&traces(varied_ranks()));
    assert!([5, 207].iter().all(|rank| whole_ranks(&profile).contains(rank)));
    let findings = report(&profile).findings;
    let says = |rule: &str, text: &str| {
        findings.iter().any(|finding| finding.rule.as_str() == rule && finding.detail.concat().contains(text))
    };
    assert!(says("serial-kernel", "This happens on rank 5 (1 of 300 ranks)."));
    assert!(says("round-trip", "This happens on all 300 ranks."));
}

#[test]
fn a_profilers_tables_fold_in_whatever_order_their_rows_are() {
    let profile = assert_folds_to_same_report(&summaries(varied_ranks()));
    assert!([150, 207].iter().all(|rank| whole_ranks(&profile).contains(rank)));
}

#[test]
fn timelines_fold_and_only_those_of_whole_ranks_are_drawn() {
    let profile = assert_folds_to_same_report(&timelines(varied_ranks()));
    let run = Run::new(&profile);
    let drawn = run.processes.iter().filter(|process| process.has_own_timeline());
    assert_eq!(drawn.filter_map(|process| process.identity.rank).collect::<Vec<_>>(), whole_ranks(&profile));
}

#[test]
fn a_trace_and_a_profile_of_one_rank_are_joined_in_any_order_of_the_files() {
    let (traces, summaries) = (traces(varied_ranks()), summaries(varied_ranks()));
    let rank_by_rank: Vec<Profile> = traces.iter().zip(&summaries).flat_map(<[&Profile; 2]>::from).cloned().collect();
    for files in [rank_by_rank, [traces, summaries].concat()] {
        let profile = assert_folds_to_same_report(&files);
        let run = Run::new(&profile);
        assert_eq!((run.processes.len(), run.set_aside.len()), (RANKS as usize, 0));
        assert!(run.processes.iter().all(|process| process.sections.len() == 2));
    }
}

#[test]
fn a_slow_profile_keeps_the_usual_trace_of_its_rank_whole() {
    let files = varied_ranks().flat_map(|rank| [rank.read("log", &rank.trace()), rank.read("txt", &rank.summary())]);
    let whole = whole_ranks(&folded(&files.collect::<Vec<_>>()));
    assert_eq!(whole.iter().filter(|&&rank| rank == 150).count(), 2);
}

#[test]
fn forgetting_inputs_is_refused_only_where_they_are_in_a_group() {
    let mut merger = Merger::default();
    traces(varied_ranks()).into_iter().for_each(|file| merger.add(file));
    merger.settle();
    let job = merger.profile().clone();
    merger.add(read(Rank::usual(0).summary()));
    assert!(!merger.truncate(RANKS as usize - 1));
    assert!(merger.truncate(RANKS as usize));
    assert!(*merger.profile() == job);
}

/// A finding selects only its costliest arrays, and which those are differs from rank to rank.
#[test]
fn a_fault_in_more_arrays_than_a_finding_selects_holds_on_all_ranks() {
    let file = |rank: Rank| {
        let in_file = |file: u32| Rank { number: rank.number + file * RANKS, ..rank }.trace();
        let renamed =
            |file| in_file(file).replace("a.F90", &format!("a{file}.F90")).replace("'x", &format!("'x{file}_"));
        rank.read("log", &(0..25).map(renamed).collect::<String>())
    };
    let files: Vec<Profile> = (0..70).map(|number| file(Rank { steps: 3, ..Rank::usual(number) })).collect();
    let findings = report(&folded(&files)).findings;
    let round_trip = findings.iter().find(|finding| finding.rule.as_str() == "round-trip").unwrap();
    assert!(round_trip.detail.concat().contains("This happens on all 70 ranks."), "{:?}", round_trip.detail);
}

#[test]
fn one_labelled_stream_folds() {
    let stream: String =
        varied_ranks().map(|rank| prefixed(&rank.trace(), &format!("{}: ", rank.number)) + "\n").collect();
    assert_folds_to_same_report(&[read(stream)]);
}

#[test]
fn parts_that_were_folded_apart_merge_to_the_same_report() {
    for files in [traces(varied_ranks()), summaries(varied_ranks())] {
        for ranks_of_node in [8, 100] {
            let nodes: Vec<Profile> = files.chunks(ranks_of_node).map(folded).collect();
            assert!(folded(&nodes).sections.len() <= 32);
            assert_same_report(&folded(&nodes), &unfolded(&files));
        }
    }
}

#[test]
fn a_small_job_stays_as_it_is() {
    let ranks = |count: usize| varied_ranks().take(count);
    let small = [traces(ranks(limits::WHOLE_RANKS)), summaries(ranks(limits::WHOLE_RANKS))].concat();
    assert!(folded(&small) == unfolded(&small));
    assert!(folded(&traces(ranks(limits::WHOLE_RANKS + 1))).sections.len() < 16);
}

#[test]
fn the_slowest_of_ranks_that_are_all_alike_stays_whole_and_has_the_savings() {
    let files = summaries((0..RANKS).map(Rank::usual));
    let all = unfolded(&files);
    let run = Run::new(&all);
    let slowest = run.processes.iter().max_by(|one, other| one.device_seconds().total_cmp(&other.device_seconds()));
    assert!(whole_ranks(&folded(&files)).contains(&slowest.unwrap().identity.rank.unwrap()));
    assert_eq!(report(&folded(&files)).saving, report(&all).saving);
}

#[test]
fn an_error_and_a_cut_log_stay_whole() {
    let mut files = traces((0..RANKS).map(Rank::usual));
    let [failed, cut] = [100, 200].map(Rank::usual);
    let error = "ACC: libcrayacc/acc_runtime.c:706 CRAY_ACC_ERROR - Variable not found in present table\n";
    files[100] = failed.read("log", &(failed.trace() + error));
    files[200] = cut.read("log", &(cut.trace() + "ACC: Start transfer 1 items from a.F90:10\n"));
    let profile = assert_folds_to_same_report(&files);
    assert!([100, 200].iter().all(|rank| whole_ranks(&profile).contains(rank)));
}

/// The sizes grow steadily from rank to rank, so a scalar becomes an array in the middle of a group.
#[test]
fn a_finding_is_never_said_to_hold_on_a_rank_that_lacks_it() {
    let growing =
        |number| Rank { bytes: (100.0 * 1.005_f64.powi(number as i32)) as u64, steps: 20, ..Rank::usual(number) };
    let files = traces((0..RANKS).map(growing));
    let (profile, expected) = (folded(&files), report(&unfolded(&files)));
    assert!(profile.sections.iter().any(|section| section.folded.is_some()));
    let findings = report(&profile).findings;
    assert!(findings.iter().any(|finding| finding.detail.concat().contains("This may also happen on")));
    for finding in findings {
        let wanted = expected.findings.iter().find(|wanted| wanted.id == finding.id).unwrap();
        assert!(finding.subjects.iter().all(|subject| wanted.subjects.contains(subject)), "{}", finding.id);
    }
}

#[test]
fn every_kind_of_log_keeps_its_totals_and_findings_on_many_ranks() {
    let mut folded_kinds = 0;
    for Fixture { name, text } in fixtures() {
        let one_rank = read(&text);
        if one_rank.sections.is_empty() || one_rank.identities().any(|process| process.rank.is_some()) {
            continue;
        }
        let on_rank = |rank| {
            let mut profile = one_rank.clone();
            profile.sections.iter_mut().for_each(|section| section.process.rank = Some(rank));
            profile
        };
        let files: Vec<Profile> = (0..limits::WHOLE_RANKS as u32 + 6).map(on_rank).collect();
        let profile = folded(&files);
        if profile.sections.iter().any(|section| section.folded.is_some()) {
            println!("{name}");
            folded_kinds += 1;
            assert_same_report(&profile, &unfolded(&files));
        }
    }
    assert!(folded_kinds > 40, "{folded_kinds}");
}

/// Each rank prints a line in each of 100 steps. `wrong_rank` ends on another value.
fn printing_job(wrong_rank: Option<u32>) -> Profile {
    let file = |rank: Rank| {
        let mut log = String::new();
        for step in 0..100 {
            let energy = if step == 99 && wrong_rank == Some(rank.number) { 7 } else { step * 1000 + rank.number };
            log +=
                &format!("step {step} energy = {energy}.25\n{}", if step < 12 { rank.trace() } else { String::new() });
        }
        rank.read("log", &log)
    };
    folded(&(0..100).map(|number| file(Rank { steps: 1, ..Rank::usual(number) })).collect::<Vec<_>>())
}

#[test]
fn less_is_kept_of_a_folded_ranks_file_and_a_wrong_result_still_shows() {
    let (right, wrong) = (printing_job(None), printing_job(Some(90)));
    let rank = (70..100).find(|rank| !whole_ranks(&right).contains(rank)).unwrap();
    let [first, later] = [0, rank as usize].map(|index| &right.inputs[index]);
    assert_eq!([first, later].map(|input| input.not_understood.len()), [13, limits::STRETCHES_OF_FOLDED_RANK]);
    assert_eq!([first, later].map(|input| input.printed.as_ref().unwrap().lines.len()), [100, 32]);
    assert_eq!(first.lines(), later.lines());

    let options = Options::default();
    let printed_results = |after| compare((&right, &options), (after, &options)).unwrap().results;
    assert_eq!([&right, &wrong].map(printed_results), [PrintedResults::Same, PrintedResults::Different]);
}
