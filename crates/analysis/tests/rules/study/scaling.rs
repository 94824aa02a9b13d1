use offlens_model::{Basis, Outcome, Scaling, Study};

use super::{NamedLog, assert_near, assert_says, item, profile, study, study_profiles, timed, trace};
use crate::{
    logs::{LoopRow, maqao},
    support::fixture,
};

/// Each rank spends `solve(ranks)` seconds in one kernel, and `halo` seconds in another.
fn jobs(solve: fn(f64) -> f64, halo: f64) -> Vec<NamedLog> {
    let job =
        |(name, ranks): (&str, u32)| (name.into(), profile(ranks, &[("solve", solve(ranks.into())), ("halo", halo)]));
    [("d", 8), ("a", 1), ("b", 2), ("c", 4)].map(job).into()
}

fn efficiencies(study: &Study) -> impl Iterator<Item = Option<f64>> {
    study.runs.iter().map(|run| run.efficiency)
}

#[test]
fn strong_scaling_names_the_part_that_stops() {
    let study = study(&jobs(|ranks| 8.0 / ranks, 1.0), &[]);
    assert_eq!(study.scaling, Some(Scaling::Strong));
    assert_near(study.runs.iter().map(|run| run.seconds), &[9.0, 5.0, 3.0, 2.0], 1e-6);
    assert_near(efficiencies(&study), &[1.0, 0.9, 0.75, 0.5625], 1e-6);
    assert_near([item(&study, "solve").exponent, item(&study, "halo").exponent], &[-1.0, 0.0], 1e-6);
    assert_eq!(
        study.verdict,
        "From 1 rank to 8 ranks, the GPU time falls from 9.00 s to 2.00 s, a strong scaling efficiency of 56% in that \
         time alone. The kernel `halo` limits the scaling most."
    );
    assert_says(&study, "With 8 ranks, the kernel `halo` takes 1.00 s. With perfect scaling it would take 125 ms.");
    assert_says(&study, "The speedup is 4.50x, and perfect scaling would give 8.00x.");
    assert_says(&study, "The efficiency first falls below 70% with 8 ranks.");
}

#[test]
fn perfect_scaling_blames_nothing() {
    let study = study(&jobs(|ranks| 8.0 / ranks, 0.001), &[]);
    assert_eq!(study.limiting_item, None);
    assert!(study.verdict.contains("do not time the CPU or MPI"), "{}", study.verdict);
}

#[test]
fn only_a_time_of_the_whole_run_gives_an_all_clear() {
    let row = LoopRow { coverage: 90.0, vectorised: 100.0, width: 100.0, speedup: 1.0, imbalance: 1.0 };
    let sampled = [("a", 1), ("b", 2), ("c", 4)]
        .map(|(name, threads)| (name.into(), maqao(40.0 / f64::from(threads), threads, &[row])));
    assert_says(&study(&sampled, &[]), "The efficiency stays above 70% up to 4 threads.");

    let modelled = study(&["np1", "np2", "np4"].map(|name| (name.into(), trace(1 << 24, 10))), &[]);
    let text = [std::slice::from_ref(&modelled.verdict), &modelled.conclusions[..]].concat().join(" ");
    assert!(!text.contains("efficiency") && modelled.forecast.is_none(), "{text}");
    assert!(modelled.verdict.contains("cannot show how the whole run scales."), "{text}");
    assert!(modelled.conclusions[0].starts_with("To measure the whole run, use `"), "{text}");
}

#[test]
fn weak_scaling_is_told_by_the_work_that_grows_with_the_ranks() {
    let study = study(&jobs(|ranks| 3.9 + ranks / 10.0, 1.0), &[]);
    assert_eq!(study.scaling, Some(Scaling::Weak));
    assert_near(efficiencies(&study), &[1.0, 5.0 / 5.1, 5.0 / 5.3, 5.0 / 5.7], 1e-6);
    assert_says(&study, "The time of all kernels of the job grows in proportion to the ranks.");
}

#[test]
fn a_given_size_settles_the_kind_of_scaling() {
    let logs = jobs(|_| 4.0, 1.0);
    let of = |sizes: &str| study(&logs, &[sizes]);
    assert_near(efficiencies(&of("size=64,64,64,64")), &[1.0, 0.5, 0.25, 0.125], 1e-6);
    assert_eq!(of("size=8,1,2,4").scaling, Some(Scaling::Weak));
    assert_eq!(of("edge=200,100,126,159").scaling, Some(Scaling::Weak));
    let neither = of("size=512,1,8,64");
    assert!(efficiencies(&neither).all(|efficiency| efficiency.is_none()));
    assert_says(&neither, "This is neither strong nor weak scaling");
}

#[test]
fn without_evidence_both_efficiencies_are_shown_and_none_is_claimed() {
    let study = study(&[timed("1gpu", 4.0), timed("2gpus", 4.0), timed("4gpus", 4.1)], &[]);
    assert_eq!((study.scaling, study.runs[2].efficiency), (None, None));
    let titles: Vec<&str> = study.tables[0].columns.iter().map(|column| &*column.title).collect();
    assert!(titles.contains(&"If strong scaling") && titles.contains(&"If weak scaling"), "{titles:?}");
    assert_says(&study, "The logs do not show whether this is strong or weak scaling");
}

#[test]
fn more_workers_that_make_a_run_slower_are_reported() {
    let study = study(&[timed("np1", 8.0), timed("np2", 4.0), timed("np4", 3.0), timed("np8", 4.5)], &[]);
    assert_says(&study, "The fastest run is that of 4 ranks, which takes 3.00 s, and the last run is 1.50x slower.");
}

#[test]
fn a_failed_run_keeps_its_row_and_enters_no_fit() {
    let mut logs = [1, 2, 4, 8].map(|size| timed(&format!("size-{size}"), size.into()));
    logs[2].1 = profile(1, &[("solve", 0.1)]) + "Segmentation fault (core dumped)\n";
    let study = study(&logs, &[]);
    let failed = &study.runs[2];
    assert_eq!((failed.outcome, failed.seconds, failed.speedup), (Outcome::Failed, None, None));
    assert_eq!(item(&study, "solve").seconds[2], None);
    assert_near([study.exponent, item(&study, "solve").exponent], &[1.0, 1.0], 1e-6);
    assert!(study.verdict.ends_with("`size-4` failed, and is left out."), "{}", study.verdict);
    assert_eq!(study.changes.iter().map(|change| change.runs).collect::<Vec<_>>(), [[0, 1], [1, 3]]);
}

#[test]
fn a_cut_log_and_an_empty_one_are_left_out() {
    let mut logs = [1, 2, 4, 8].map(|size: u64| (format!("size-{size}"), trace(size << 24, 10)));
    logs[1].1 = logs[1].1.lines().take(8).map(|line| format!("{line}\n")).collect();
    logs[3].1.clear();
    let study = study(&logs, &[]);
    assert_eq!(study.runs.iter().map(|run| run.speedup.is_some()).collect::<Vec<_>>(), [true, false, true, false]);
    assert_says(&study, "The log of this run is cut or filtered");
}

#[test]
fn traces_give_the_growth_of_bytes_and_of_modelled_time() {
    let study = study(&[64, 128, 256].map(|size: u64| (format!("size-{size}"), trace(size << 20, 10))), &[]);
    assert_eq!(study.time.as_ref().unwrap().basis, Basis::Estimated);
    assert_eq!(item(&study, "Uploads").basis, Basis::Estimated);
    assert_near([item(&study, "Uploads").exponent], &[1.0], 0.25);
    assert_says(&study, "the estimated time that the log explains rises");
    assert_says(&study, "like size to the power 1.00.");
    for run in &study.runs {
        let parts = run.breakdown.iter().flat_map(|breakdown| &breakdown.parts);
        assert_near([run.seconds], &[parts.map(|part| part.value).sum()], 1e-9);
    }
}

#[test]
fn a_measured_time_is_never_set_against_a_modelled_one() {
    let study = study(&[("size-1".into(), trace(1 << 24, 10)), timed("size-2", 2.0), timed("size-4", 4.0)], &[]);
    assert_eq!(study.time.as_ref().unwrap().basis, Basis::Estimated);
    assert!(study.items.iter().all(|item| item.basis == Basis::Estimated), "{:?}", study.items);
    assert_says(&study, "no measured time is used");
}

#[test]
fn fixed_costs_do_not_hide_the_exponent() {
    let log = |size: f64| {
        (format!("size-{size}"), profile(1, &[("pairs", 0.01 + 1e-6 * size * size), ("step", 1e-3 * size)]))
    };
    let study = study(&[4.0, 16.0, 64.0, 256.0, 1024.0, 4096.0].map(log), &[]);
    assert_near([item(&study, "pairs").exponent, item(&study, "step").exponent], &[2.0, 1.0], 0.06);
    assert_says(&study, "The kernel `pairs` grows fastest");
}

#[test]
fn one_odd_run_does_not_set_the_exponent() {
    let logs = [(1, 1.0), (2, 2.0), (4, 12.0), (8, 8.0)].map(|(size, seconds)| timed(&format!("size-{size}"), seconds));
    assert_eq!(study(&logs, &[]).exponent, None);
    let logs = [(1, 1.0), (2, 2.0), (4, 5.0), (8, 8.0)].map(|(size, seconds)| timed(&format!("size-{size}"), seconds));
    assert_near([study(&logs, &[]).exponent], &[1.0], 0.05);
}

#[test]
fn the_runs_of_a_maqao_table_are_a_study() {
    let table = offlens_readers::read("loops", &fixture("logs/maqao/two-runs.txt")[..]).unwrap();
    let runs: Vec<_> = table.runs_of_table().into_iter().map(|(name, profile)| (name.to_string(), profile)).collect();
    let study = study_profiles(&runs, &["threads=1,8"]).unwrap();
    assert_eq!(study.runs.iter().map(|run| &*run.label).collect::<Vec<_>>(), ["base", "R2x4"]);
    assert_near(study.runs.iter().map(|run| run.seconds), &[20.0, 5.0], 1e-9);
    assert_near(efficiencies(&study), &[1.0, 0.5], 1e-9);
    assert_eq!(item(&study, "update.f90:17").seconds, [Some(6.0), Some(1.0)]);
}
