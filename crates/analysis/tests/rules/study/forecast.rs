//! Holds out the largest run of a series, and checks the forecast against it. `docs/study.md` quotes what this prints.

use offlens_model::Range;

use super::{NamedLog, assert_near, assert_says, profile, study, timed};

/// The seconds of each of two kernels at a size.
type Law = fn(f64) -> [f64; 2];

const LAWS: [(&str, Law); 7] = [
    ("linear", |size| [size, 0.3 * size]),
    ("fixed cost and linear", |size| [4.0, size]),
    ("n log n", |size| [size * (100.0 * size).ln(), size]),
    ("cubic", |size| [size.powi(3), size]),
    ("quadratic takes over", |size| [size, 0.05 * size * size]),
    ("serial part", |size| [64.0 / size, 2.0]),
    ("growing communication", |size| [64.0 / size, size.sqrt()]),
];
const SERIES_OF_EACH_LAW: u64 = 30;

/// SplitMix64, so that every machine draws the same numbers.
struct Random(u64);

impl Random {
    fn uniform(&mut self) -> f64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mut mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((mixed ^ (mixed >> 31)) >> 11) as f64 / (1_u64 << 53) as f64
    }

    /// The sum of twelve uniform numbers is nearly normal, with a variance of one.
    fn normal(&mut self) -> f64 {
        (0..12).map(|_| self.uniform()).sum::<f64>() - 6.0
    }
}

/// The forecast from three to five doubling sizes, and the time of the run that was held out.
fn hold_out(law: Law, sizes: i32, (noise, repeats): (f64, usize), random: &mut Random) -> (Option<Range>, f64) {
    let mut seconds_at = |size: f64| {
        let factor = (noise * random.normal()).exp();
        law(size).map(|seconds| seconds * factor)
    };
    let run = |size: f64| -> NamedLog {
        let [first, second] = seconds_at(size);
        (format!("size-{size}"), profile(1, &[("first", first), ("second", second)]))
    };
    let logs: Vec<NamedLog> = (0..sizes).flat_map(|step| vec![2_f64.powi(step); repeats]).map(run).collect();
    let forecast = study(&logs, &[]).forecast;
    let next_size = 2_f64.powi(sizes);
    assert!(forecast.as_ref().is_none_or(|forecast| forecast.at.value == next_size));
    (forecast.map(|forecast| forecast.seconds), seconds_at(next_size).iter().sum())
}

fn quantile(mut values: Vec<f64>, share: f64) -> f64 {
    values.sort_by(f64::total_cmp);
    values[(share * (values.len() - 1) as f64).round() as usize]
}

#[test]
fn the_range_holds_the_run_that_was_held_out() {
    let cases = [(0.0, 1, 0.06, 1.0), (0.03, 1, 0.1, 0.9), (0.1, 1, 0.25, 0.7), (0.1, 3, 0.2, 0.9)];
    for (noise, repeats, max_median_error, min_share_in_range) in cases {
        let mut random = Random(1);
        let (mut errors, mut widths, mut in_range) = (Vec::new(), Vec::new(), 0);
        for (name, law) in LAWS {
            for series in 0..SERIES_OF_EACH_LAW {
                let (forecast, truth) = hold_out(law, 3 + (series % 3) as i32, (noise, repeats), &mut random);
                let Some(forecast) = forecast else {
                    assert!(noise >= 0.1, "no forecast for {name}");
                    continue;
                };
                errors.push((forecast.estimate / truth - 1.0).abs());
                widths.push((forecast.high / forecast.low).sqrt());
                in_range += u32::from((forecast.low..=forecast.high).contains(&truth));
            }
        }
        let share_in_range = f64::from(in_range) / errors.len() as f64;
        let [median, high] = [0.5, 0.9].map(|share| quantile(errors.clone(), share));
        println!("{} forecasts", errors.len());
        let width = quantile(widths, 0.5);
        println!(
            "noise {noise}, {repeats} of each: median error {median:.3}, 90% below {high:.3}, in range {share_in_range:.3}, factor to each end {width:.3}"
        );
        assert!(median <= max_median_error && share_in_range >= min_share_in_range && width < 2.0);
    }
}

#[test]
fn even_steps_go_on_evenly_and_long_steps_are_capped() {
    for (sizes, next) in [([100, 200, 300], 400.0), ([1, 100, 10_000], 40_000.0)] {
        let study = study(&sizes.map(|size| timed(&format!("size-{size}"), f64::from(size) / 100.0)), &[]);
        let forecast = study.forecast.unwrap();
        assert_near([Some(forecast.at.value), Some(forecast.seconds.estimate)], &[next, next / 100.0], 1e-6);
    }
}

#[test]
fn there_is_no_forecast_from_too_little() {
    let series = |times: &[f64]| -> Vec<NamedLog> {
        times.iter().enumerate().map(|(step, &seconds)| timed(&format!("size-{}", 1 << step), seconds)).collect()
    };
    let mut ends_in_failure = series(&[1.0, 2.0, 4.0, 8.0]);
    ends_in_failure[3].1 += "Segmentation fault (core dumped)\n";
    for (logs, reason) in [
        (series(&[1.0, 2.0]), "a forecast needs runs with at least three values"),
        (series(&[1.0, 9.0, 1.5, 12.0]), "the times follow no regular pattern"),
        (ends_in_failure, "the largest run is left out"),
    ] {
        let study = study(&logs, &[]);
        assert_eq!(study.forecast, None);
        assert_says(&study, reason);
    }
}
