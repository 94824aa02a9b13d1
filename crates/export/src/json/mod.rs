//! The public JSON, which is the same from the command line and from JavaScript.
//!
//! Each object is one struct here. A key may be added, but never renamed or removed. `docs/cli.md` describes each key.

mod comparison;
mod finding;
mod report;
mod study;

use offlens_model::{Comparison, HardwareUsed, Range, Report, Study};
use serde::Serialize;

pub use self::report::PublicReport;
use self::{comparison::PublicComparison, report::PublicHardware, study::PublicStudy};

const SCHEMA: u32 = 1;

pub fn report(report: &Report) -> String {
    to_text(&PublicReport::from(report))
}

pub fn comparison(comparison: &Comparison) -> String {
    to_text(&PublicComparison::from(comparison))
}

pub fn study(study: &Study) -> String {
    to_text(&PublicStudy::from(study))
}

/// The predicted time of one copy.
pub fn estimate(seconds: Range, bytes_per_second: Range, half_bandwidth_bytes: u64, hardware: &HardwareUsed) -> String {
    let hardware = PublicHardware::from(hardware);
    to_text(&PublicEstimate { schema: SCHEMA, seconds, bytes_per_second, half_bandwidth_bytes, hardware })
}

#[derive(Serialize)]
struct PublicEstimate {
    schema: u32,
    seconds: Range,
    bytes_per_second: Range,
    half_bandwidth_bytes: u64,
    hardware: PublicHardware,
}

/// Indented JSON with a final line break.
fn to_text(value: &impl Serialize) -> String {
    // Only a map with keys other than strings can fail, and the exported types hold none.
    let text = serde_json::to_string_pretty(value).unwrap_or_default() + "\n";
    // Zero has no sign. A line break never stands inside a string, so these patterns match only numbers.
    text.replace(" -0.0\n", " 0.0\n").replace(" -0.0,\n", " 0.0,\n")
}

#[cfg(test)]
mod tests {
    use super::to_text;

    #[test]
    fn zero_has_no_sign_and_text_stays_as_it_is() {
        let sum_of_nothing: f64 = std::iter::empty::<f64>().sum();
        let text = to_text(&(sum_of_nothing, -0.01, "x -0.0\n", sum_of_nothing));
        assert_eq!(text, "[\n  0.0,\n  -0.01,\n  \"x -0.0\\n\",\n  0.0\n]\n");
    }
}
