//! The forecast.

use offlens_model::{Forecast, Options, Range, WhatIf};

use crate::{
    logs::{MB, Trace, UP, even, nvprof},
    support::{on_device, report, report_with, warnings},
};

fn wasteful() -> String {
    Trace::resident(10, 400 * MB, |step| step.moves(19, UP, "u", 400 * MB).kernel(20))
}

fn forecast(log: &str, wall: f64, what_if: WhatIf) -> Forecast {
    report_with(log, &Options { wall_seconds: Some(wall), what_if, ..on_device("a100-pcie-40") }).forecast.unwrap()
}

fn unfixed() -> WhatIf {
    WhatIf { unfixed: vec!["repeated-transfer-1".into()], ..WhatIf::default() }
}

#[test]
fn only_ticked_findings_change_the_forecast() {
    let report = report_with(wasteful(), &Options { wall_seconds: Some(2.0), ..on_device("a100-pcie-40") });
    assert_eq!(report.forecast.unwrap().after.estimate, 2.0 - report.saving.unwrap().estimate);
    assert_eq!(forecast(&wasteful(), 2.0, unfixed()).after, Range::exact(2.0));
}

#[test]
fn pinning_speeds_up_only_the_copies_that_remain() {
    let gain = |what_if: WhatIf| {
        let pinned = forecast(&wasteful(), 2.0, WhatIf { pin_memory: true, ..what_if.clone() });
        forecast(&wasteful(), 2.0, what_if).after.estimate - pinned.after.estimate
    };
    // Twelve copies without the fix, two with it.
    let ratio = gain(unfixed()) / gain(WhatIf::default());
    assert!(gain(unfixed()) > 0.1 && (5.0..7.5).contains(&ratio), "{ratio}");
}

#[test]
fn kernels_follow_the_memory_bandwidth_of_another_gpu() {
    let log = nvprof(1, &[even("step(double*)", 100, 0.01)], &[]);
    let moved = forecast(&log, 1.5, WhatIf { device: Some("h100-sxm".into()), ..WhatIf::default() });
    assert!((moved.after.estimate - (0.5 + 1555.0 / 3350.0)).abs() < 0.005, "{:?}", moved.after);
}

#[test]
fn a_wall_time_below_the_model_scales_every_copy() {
    let report = report_with(wasteful(), &Options { wall_seconds: Some(0.06), ..on_device("a100-pcie-40") });
    assert!(report.saving.unwrap().high < 0.06);
    // Two of twelve copies remain.
    assert!((5.0..7.0).contains(&report.forecast.unwrap().speedup.estimate));
}

#[test]
fn a_wall_time_taken_with_tracing_on_is_no_base_for_a_share() {
    let report = report(wasteful() + "\nreal\t9m0.000s\nuser\t8m0.000s\nsys\t0m1.000s\n");
    assert_eq!((report.totals.wall_seconds, warnings(&report)), (Some(540.0), vec!["repeated-transfer"]));
    assert_eq!(report.findings[0].saving.as_ref().unwrap().share, None);
}
