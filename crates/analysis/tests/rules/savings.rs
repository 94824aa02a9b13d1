//! Predicted savings against those measured with `tools/savings/measure`. `--nocapture` prints the errors.

use crate::support::{fixture, on_device, report_with};

/// Judged: a smaller saving is lost in the spread between runs.
const LEAST_SECONDS: f64 = 0.005;

fn table(name: &str) -> String {
    String::from_utf8(fixture(&format!("savings/{name}.csv"))).unwrap()
}

/// How the predicted saving of one program compares with the measured one.
#[derive(Clone)]
struct Prediction {
    relative_error: f64,
    is_in_range: bool,
}

fn score(host: &str, device: &str, calibrated: bool) -> Vec<Prediction> {
    let mut options = on_device(device);
    if calibrated {
        options.hardware.calibration = offlens_roofline::read_sweep(&table(&format!("{host}-sweep"))).unwrap();
    }
    let mut pairs = Vec::new();
    for row in table(host).lines().skip(1) {
        let [log, before, after] = row.split(',').collect::<Vec<_>>()[..] else { panic!("{row}") };
        let measured = before.parse::<f64>().unwrap() - after.parse::<f64>().unwrap();
        if measured >= LEAST_SECONDS {
            let predicted = report_with(fixture(&format!("savings/logs/{log}.gz")), &options).saving.unwrap();
            let is_in_range = (predicted.low..=predicted.high).contains(&measured);
            pairs.push(Prediction { relative_error: (predicted.estimate / measured - 1.0).abs(), is_in_range });
        }
    }
    pairs
}

/// The median error, and the share of pairs whose range holds the measured saving.
fn summary(title: &str, mut pairs: Vec<Prediction>) -> (f64, f64) {
    pairs.sort_by(|a, b| a.relative_error.total_cmp(&b.relative_error));
    let (median, held) = (pairs[pairs.len() / 2].relative_error, pairs.iter().filter(|pair| pair.is_in_range).count());
    println!("{title}: median error {:.0}%, {held} of {} in range", median * 100.0, pairs.len());
    (median, held as f64 / pairs.len() as f64)
}

#[test]
fn savings_are_predicted_on_the_measured_hosts() {
    for calibrated in [true, false] {
        let (how, mut all) = (if calibrated { "calibrated" } else { "by name" }, Vec::new());
        for (host, device) in [("h100-a", "h100-sxm"), ("h200-a", "h200"), ("h100-b", "h100-sxm"), ("h200-b", "h200")] {
            let pairs = score(host, device, calibrated);
            summary(&format!("{host}, {how}"), pairs.clone());
            all.extend(pairs);
        }
        let (median, held) = summary(&format!("all, {how}"), all);
        assert!(held >= 0.75 && median <= if calibrated { 0.25 } else { 0.5 });
    }
}
