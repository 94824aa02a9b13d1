//! The ranks of one job, or separate runs.

use offlens_analysis::run::split_into_runs;
use offlens_model::{Job, Options, Outcome, Profile, Report};

use super::{analyze, files, profile, read_files, trace};
use crate::{
    logs::{MB, Trace, even, nvprof},
    support::{assert_says, finding, rules, verdict_with_notes},
};

fn sizes() -> Profile {
    files("sizes/size-#.log", [16, 1, 64, 4, 256], |size| profile(size, f64::from(size)))
}

#[track_caller]
fn assert_asks(report: &Report, assumes_ranks: bool, phrase: &str) {
    let question = report.question.as_ref().expect("a question");
    assert!(question.text.contains(phrase), "{}", question.text);
    assert_eq!(question.assumes_ranks, assumes_ranks);
    assert_eq!(rules(report).contains(&"rank-imbalance"), assumes_ranks);
}

fn of_job(mut profile: Profile, id_of: impl Fn(u32) -> &'static str, ranks: u32) -> Profile {
    for section in &mut profile.sections {
        section.process.job = Job { id: Some(id_of(section.process.input).into()), ranks: Some(ranks) };
    }
    profile
}

fn uneven(number: u32) -> String {
    profile(number, if number == 2 { 5.0 } else { 1.0 })
}

#[test]
fn five_sizes_are_asked_about_and_are_no_uneven_ranks() {
    let report = analyze(&sizes());
    assert_asks(&report, false, "`size-1.log` and `size-4.log`");
    assert!(report.verdict.starts_with("On `size-256.log`, the longest of 5 runs"), "{}", report.verdict);
    assert_eq!(report.totals.kernel_launches, Some(1000));
    assert!(!report.caveats.iter().any(|caveat| caveat.text.contains("without a rank")));
    let table = report.views.tables.iter().find(|table| table.id == "ranks").unwrap();
    let names: Vec<String> = table.rows.iter().map(|row| row.cells[0].write(&table.columns[0])).collect();
    assert_eq!(names, [1, 4, 16, 64, 256].map(|size| format!("size-{size}.log")));
}

#[test]
fn the_answer_that_they_are_ranks_ends_the_question() {
    let report = offlens_analysis::analyze(&sizes(), &Options { are_ranks: true, ..Options::default() }).unwrap();
    assert_eq!(report.question, None);
    assert_says(finding(&report, "rank-imbalance"), &["`size-256.log` keeps its GPU busy"]);
}

#[test]
fn only_what_is_unclear_is_asked() {
    assert_eq!(analyze(&files("out.#", 0..4, uneven)).question, None);
    assert_eq!(analyze(&read_files([("pasted".into(), trace(1) + &trace(9))])).question, None);
    assert_asks(&analyze(&files("out.#", 1..5, uneven)), true, "start at 1");
    assert_asks(&analyze(&files("prof.500#.txt", 0..4, uneven)), true, "named after process ids");
    assert_asks(&analyze(&files("run#.log", 1..4, uneven)), false, "`run1.log` and `run2.log`");
    assert_asks(&analyze(&files("slurm-123_#.out", 0..4, uneven)), false, "slurm-123_0.out");
}

#[test]
fn files_of_two_jobs_are_told_apart() {
    let two_folders =
        files("before/out.#", 0..4, uneven).merge(files("after/out.#", 0..4, |rank| profile(9 + rank, 1.0)));
    assert_asks(&analyze(&two_folders), false, "Both `after/out.0` and `before/out.0` contain rank 0.");

    let half_overwritten = of_job(files("rank#.log", 0..4, uneven), |rank| if rank < 2 { "78.0" } else { "77.0" }, 4);
    assert_asks(&analyze(&half_overwritten), false, "`rank0.log` and `rank2.log` come from different jobs.");
    assert_eq!(split_into_runs(&half_overwritten), [[0, 1], [2, 3]]);
}

#[test]
fn a_job_with_missing_ranks_is_not_called_healthy() {
    let healthy = |_| Trace::resident(200, 80 * MB, |step| step.kernel(20));
    let job = |ranks: &[u32]| analyze(&of_job(files("rank#.log", ranks.to_vec(), healthy), |_| "77.0", 8));
    assert_eq!(job(&[0, 1, 2, 3, 4, 5, 6, 7]).outcome, Outcome::Healthy);
    let report = job(&[1, 2, 4]);
    assert_eq!(report.outcome, Outcome::Inconclusive);
    assert!(
        verdict_with_notes(&report).contains("The job has 8 ranks, but there is no log of ranks 0, 3 and 5 to 7."),
        "{}",
        report.verdict
    );

    let gap = analyze(&files("out.#", [0, 1, 3, 4], healthy));
    assert!(gap.caveats.iter().any(|caveat| caveat.text.contains("There is no log of rank 2.")));
}

#[test]
fn a_rank_in_the_log_comes_before_that_of_the_name() {
    let labelled = |file: u32| uneven(file).lines().map(|line| format!("{}: {line}\n", 3 - file)).collect();
    assert_says(finding(&analyze(&files("out.#", 0..4, labelled)), "rank-imbalance"), &["Rank 1 keeps", "(`out.2`)"]);
}

#[test]
fn the_numbered_logs_of_one_process_are_no_ranks() {
    let of_profiler = nvprof(7, &[even("solver_$ck_L20_1", 10, 0.1)], &[]);
    let logs = [Trace::new().repeat(10, |step| step.kernel(20)).0.clone(), of_profiler];
    let totals = analyze(&files("out.#", 0..2, |number| logs[number as usize].clone())).totals;
    assert_eq!((totals.ranks, totals.kernel_launches), (Some(1), Some(10)));
}

#[test]
fn a_drop_of_many_files_is_split_into_runs() {
    assert_eq!(split_into_runs(&sizes()), [[1], [3], [0], [2], [4]]);
    assert_eq!(split_into_runs(&files("job/out.#", 0..3, uneven)), [[0, 1, 2]]);
    for [small, large] in [["s/n2/out.#", "s/n16/out.#"], ["small.#.log", "vast.#.log"], ["t.501.#", "t.502.#"]] {
        let two_jobs = files(large, 0..3, |_| trace(9)).merge(files(small, 0..2, |_| trace(1)));
        assert_eq!(split_into_runs(&two_jobs), [&[3, 4][..], &[0, 1, 2]], "{small}");
    }
    let source = "program demo\n  integer :: i\n  do i = 1, 9\n    print *, i\n  end do\nend program\n";
    let named = [
        ("a.log", trace(1)),
        ("b.log", trace(9)),
        ("c.log", "Segmentation fault\n".into()),
        ("demo.f90", source.into()),
    ];
    let with_source = read_files(named.map(|(name, text)| (name.into(), text)));
    assert_eq!(split_into_runs(&with_source), [[0, 3], [1, 3], [2, 3]]);
}

#[test]
fn a_stray_file_is_named_and_the_ranks_are_still_compared() {
    let with_stray = files("rank#.log", 0..4, uneven).merge(read_files([("old.txt".into(), profile(9, 1.0))]));
    assert_asks(&analyze(&with_stray), true, "gives a rank, but `old.txt` does not");
}

#[test]
fn a_rank_without_a_kernel_is_named_and_is_not_healthy() {
    let log_of =
        |rank| if rank == 3 { "no GPU found\n".into() } else { Trace::resident(200, 80 * MB, |step| step.kernel(20)) };
    let report = analyze(&files("rank#.log", 0..4, log_of));
    assert_eq!(report.outcome, Outcome::Inconclusive);
    assert!(
        verdict_with_notes(&report).contains("The logs show no kernel for rank 3 (`rank3.log`)."),
        "{}",
        report.verdict
    );
}
