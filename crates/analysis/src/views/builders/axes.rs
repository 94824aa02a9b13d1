//! The axes of charts.

use offlens_model::{Unit, views::Axis};

/// Judged: this share of the values' span, added at either end, keeps the outermost dots inside the plot.
const MARGIN_SHARE_OF_SPAN: f64 = 0.06;
/// Judged: a dot at the end of a short axis needs at least this factor as a margin.
const MIN_MARGIN_FACTOR: f64 = 1.3;
/// Judged: values within this factor of each other get the wide margin, so that the axis spans about a power of ten.
const NARROW_SPAN_FACTOR: f64 = 4.0;
const WIDE_MARGIN_FACTOR: f64 = 3.0;

/// An axis from zero to `end`. Without a unit, only the order along it means something.
pub fn linear(title: &str, unit: Option<Unit>, end: f64) -> Axis {
    let end = if end > 0.0 && end.is_finite() { end } else { 1.0 };
    Axis { title: title.into(), unit, logarithmic: false, range: [0.0, end] }
}

/// An axis that holds all positive `values`, with a margin at either end.
pub fn logarithmic(title: &str, unit: Unit, values: impl Iterator<Item = f64>) -> Axis {
    let values: Vec<f64> = values.filter(|value| *value > 0.0 && value.is_finite()).collect();
    let low = values.iter().copied().reduce(f64::min).unwrap_or(1.0);
    let high = values.iter().copied().reduce(f64::max).unwrap_or(1.0);
    let min_margin = if high < NARROW_SPAN_FACTOR * low { WIDE_MARGIN_FACTOR } else { MIN_MARGIN_FACTOR };
    let margin = (high / low).powf(MARGIN_SHARE_OF_SPAN).max(min_margin);
    Axis { title: title.into(), unit: Some(unit), logarithmic: true, range: [low / margin, high * margin] }
}
