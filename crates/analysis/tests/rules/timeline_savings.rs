//! Holds the rules on timelines against fixes that were made and timed on an H200.
//!
//! The cases are the held-out third of `tools/faults/measure-timeline`. One without a rule is healthy.

use offlens_model::Options;

use crate::support::{finding, fixture, warnings};

const MAX_MEDIAN_ERROR: f64 = 0.15;

#[test]
fn each_cause_is_named_and_priced_and_no_healthy_run_gets_a_warning() {
    let cases = String::from_utf8(fixture("faults/timeline/cases.csv")).unwrap();
    let mut errors = Vec::new();
    for case in cases.lines().skip(1) {
        let [file, rule, saved] = case.split(',').collect::<Vec<_>>()[..] else { panic!("{case}") };
        let profile = offlens_profiles::read(file, &fixture(&format!("faults/timeline/{file}"))).unwrap();
        let report = offlens_analysis::analyze(&profile, &Options::default()).unwrap();
        if rule.is_empty() {
            assert_eq!(warnings(&report), [""; 0], "{file}");
            continue;
        }
        let (predicted, saved) =
            (finding(&report, rule).saving.as_ref().unwrap().seconds_alone, saved.parse::<f64>().unwrap());
        println!("{file}: {rule} saved {saved} s, predicted {predicted:.4?}");
        errors.push((predicted.estimate / saved - 1.0).abs());
    }
    errors.sort_by(f64::total_cmp);
    assert!(errors[errors.len() / 2] <= MAX_MEDIAN_ERROR, "{errors:?}");
}
