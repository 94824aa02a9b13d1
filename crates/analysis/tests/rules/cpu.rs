//! The rules about sampled CPU loops.

use offlens_model::Range;

use crate::{
    logs::{LoopRow, maqao},
    support::{assert_says, finding, fixture, report, rules, warnings},
};

const TUNED: LoopRow = LoopRow { coverage: 60.0, vectorised: 100.0, width: 100.0, speedup: 1.0, imbalance: 1.0 };

#[test]
fn loops_at_full_width_leave_only_the_step_to_a_gpu() {
    assert_eq!(
        rules(&report(maqao(100.0, 8, &[TUNED, LoopRow { coverage: 35.0, imbalance: 1.02, ..TUNED }]))),
        ["port-first"]
    );
}

#[test]
fn scalar_loops_are_ranked_by_gain_and_bounded_by_the_model() {
    let report = report(maqao(
        100.0,
        8,
        &[
            TUNED,
            LoopRow { coverage: 20.0, vectorised: 0.0, width: 50.0, speedup: 1.25, ..TUNED },
            LoopRow { coverage: 16.0, vectorised: 10.0, width: 12.5, speedup: 8.0, ..TUNED },
        ],
    ));
    let found = finding(&report, "unvectorized-loop");
    assert_eq!(found.location.as_ref().unwrap().line, 30);
    let Range { low, estimate, high } = found.saving.as_ref().unwrap().seconds;
    assert_eq!([low, estimate, high].map(f64::round), [0.0, 4.0 + 8.0, 4.0 + 14.0]);
    assert_says(found, &["at most 1.22x"]);
}

#[test]
fn narrow_vectors_everywhere_point_to_the_target_flag() {
    let everywhere = report(maqao(
        100.0,
        8,
        &[
            LoopRow { width: 25.0, speedup: 4.0, ..TUNED },
            LoopRow { coverage: 30.0, width: 25.0, speedup: 4.0, ..TUNED },
        ],
    ));
    assert_says(
        finding(&everywhere, "narrow-vectors"),
        &["25% of the CPU's vector width", "-march=native", "build on a compute node"],
    );
    let in_one_loop = report(maqao(100.0, 8, &[TUNED, LoopRow { coverage: 30.0, width: 25.0, speedup: 4.0, ..TUNED }]));
    assert_says(finding(&in_one_loop, "narrow-vectors"), &["those that use the full width"]);
}

#[test]
fn the_same_imbalance_is_noise_in_a_short_run_and_real_in_a_long_one() {
    let lasting = |seconds| {
        report(maqao(
            seconds,
            1000,
            &[LoopRow { coverage: 45.0, ..TUNED }, LoopRow { coverage: 45.0, imbalance: 1.4, ..TUNED }],
        ))
    };
    assert_eq!(warnings(&lasting(1.5)), [""; 0]);
    assert_says(finding(&lasting(1.5), "thread-imbalance"), &["noise in the measurement can explain"]);
    assert_eq!(warnings(&lasting(700.0)), ["thread-imbalance"]);
}

#[test]
fn low_coverage_bounds_every_gain() {
    assert_says(finding(&report(maqao(10.0, 8, &[TUNED])), "low-coverage"), &["only 60%", "2.50x"]);
}

#[test]
fn strided_and_indirect_streams_are_named() {
    let report = report(fixture("examples/ocean-maqao.txt"));
    assert_says(finding(&report, "irregular-access"), &["4 with a stride", "3 through an index array"]);
}

#[test]
fn advice_that_reorders_iterations_says_when_it_would_change_the_results() {
    let report = report(fixture("examples/ocean-maqao.txt"));
    for (rule, warning) in [
        ("unvectorized-loop", "No iteration may use a value that another iteration writes."),
        ("irregular-access", "The results must not depend on the order of the iterations."),
        ("thread-imbalance", "Use `collapse` only if the iterations of the inner loop are independent"),
        ("thread-imbalance", "Keep the schedule of a loop with `nowait`"),
    ] {
        let found = finding(&report, rule);
        assert!(found.condition.as_ref().is_some_and(|condition| condition.contains(warning)), "{rule}");
        assert!(found.check.as_ref().is_some_and(|check| check.contains("results must be the same")), "{rule}");
    }
    assert_says(finding(&report, "unvectorized-loop"), &["if both sides are safe to compute", "`private`"]);
}
