//! Merging profiles gives what reading their inputs together gives, in any grouping. Seeded, so it repeats.

use offlens_analysis::analyze;
use offlens_model::{Options, Profile, Totals};
use proptest::{
    prelude::{Strategy, any},
    sample::Index,
    test_runner::{Config, RngAlgorithm, TestRng, TestRunner},
};

use crate::{Fixture, damage::prefixed, fixtures, read, totals};

/// Runs `check` on lists of two to six fixtures, each with a place at which to split the list.
fn for_any_files(fixtures: &[Fixture], check: impl Fn(&[&str], usize)) {
    let config = Config { cases: 200, failure_persistence: None, ..Config::default() };
    let mut runner = TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let names: Vec<String> = fixtures.iter().map(|fixture| fixture.name.clone()).collect();
    let lists = proptest::collection::vec(proptest::sample::select(names), 2..7).boxed();
    let text_of = |name: &String| fixtures.iter().find(|fixture| fixture.name == *name).unwrap().text.as_str();
    let outcome = runner.run(&(lists, any::<Index>()), |(names, split)| {
        check(&names.iter().map(text_of).collect::<Vec<_>>(), split.index(names.len() + 1));
        Ok(())
    });
    outcome.unwrap();
}

fn merged(texts: &[impl AsRef<[u8]>]) -> Profile {
    texts.iter().map(read).fold(Profile::default(), Profile::merge)
}

#[test]
fn any_grouping_gives_the_same_profile() {
    for_any_files(&fixtures(), |texts, split| {
        let from_the_left = merged(texts);
        let from_the_right = texts.iter().map(read).rfold(Profile::default(), |later, first| first.merge(later));
        assert!(from_the_right == from_the_left);
        assert!(merged(&texts[..split]).merge(merged(&texts[split..])) == from_the_left);
    });
}

#[test]
fn every_position_still_points_at_its_own_file() {
    for Fixture { name, text } in fixtures() {
        // The debug text reaches every field, also one that `merge` may have overlooked.
        let alone = read(&text);
        let mut second = read("").merge(alone.clone());
        second.inputs.remove(0);
        assert!(format!("{second:?}") == format!("{alone:?}").replace("input: 0", "input: 1"), "{name}");
    }
}

/// The figures as text, rounded so that the order of a floating-point sum does not matter.
fn rounded(totals: Totals) -> String {
    format!("{totals:.9?}")
}

#[test]
fn a_file_for_each_rank_gives_the_totals_of_one_file_with_all_ranks() {
    let is_one_process = |fixture: &Fixture| {
        let sections = read(prefixed(&fixture.text, "0: ")).sections;
        !sections.is_empty() && sections.iter().all(|section| section.process.rank == Some(0))
    };
    let fixtures: Vec<Fixture> = fixtures().into_iter().filter(is_one_process).collect();
    assert!(fixtures.len() > 50);
    for_any_files(&fixtures, |texts, _| {
        let ranks: Vec<String> = (0..).zip(texts).map(|(rank, text)| prefixed(text, &format!("{rank}: "))).collect();
        let together = read(ranks.iter().map(|text| format!("{}\n", text.trim_end())).collect::<String>());
        assert_eq!(rounded(totals(&merged(&ranks))), rounded(totals(&together)));
    });
}

#[test]
fn the_titles_of_sections_decide_nothing() {
    let figures = |profile: &Profile| {
        let report = analyze(profile, &Options::default()).ok()?;
        let findings: Vec<_> = report.findings.into_iter().map(|finding| (finding.id, finding.saving)).collect();
        Some((report.totals, report.saving, findings))
    };
    for_any_files(&fixtures(), |texts, _| {
        let profile = merged(texts);
        let all_alike: fn(usize) -> String = |_| "log".to_owned();
        for title_of in [all_alike, |index| format!("log {index}")] {
            let mut retitled = profile.clone();
            for (index, section) in retitled.sections.iter_mut().enumerate() {
                section.title = title_of(index);
            }
            assert_eq!(figures(&retitled), figures(&profile));
        }
    });
}

#[test]
fn two_reports_that_spell_a_kernel_differently_count_it_once_in_one_paste_too() {
    let fixtures = fixtures();
    let text_of = |name: &str| &fixtures.iter().find(|fixture| fixture.name == name).unwrap().text;
    let pasted = totals(&read(format!("{}\n{}", text_of("nsys/trace-2020.txt"), text_of("nsys/stats-2019.txt"))));
    assert_eq!((pasted.kernel_launches, pasted.distinct_kernels), (Some(6), Some(2)));
}
