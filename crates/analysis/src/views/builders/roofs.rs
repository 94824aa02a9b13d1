//! The axes and the roofs of a roofline.

use offlens_model::{
    Activity, Unit, units,
    views::{Curve, Dot, Drawing},
};
use offlens_roofline::Roofs;

use super::{axes, plot_drawing};
use crate::Context;

/// Judged: the axis always spans these intensities, which hold the ridge of every usual GPU and most kernels.
const ALWAYS_SHOWN_INTENSITIES: [f64; 2] = [0.1, 100.0];
/// Judged: a chart with neither roofs nor kernels spans the FLOP rates that a kernel on a GPU usually has.
const EMPTY_CHART_FLOP_RATES: [f64; 2] = [1e10, 1e13];

/// The sentences that end a caption if a roof is unknown. They start with a space.
pub fn missing_roof_note(analysis: &Context, needed_roofs: &[Option<f64>]) -> &'static str {
    if !needed_roofs.contains(&None) {
        return "";
    }
    if analysis.machine.device().is_none() {
        return " A roof is missing, because offlens does not know your GPU. Choose the GPU above.";
    }
    " A roof is missing, because offlens does not know that peak of this GPU. Type the peak in the section Hardware, \
     under the findings."
}

pub fn roofline_drawing(roofs: &Roofs, dots: Vec<Dot>) -> Drawing {
    let intensities = dots.iter().map(|dot| dot.at[0]).chain(ALWAYS_SHOWN_INTENSITIES);
    let x = axes::logarithmic("Arithmetic intensity, FLOP per byte", Unit::Plain, intensities);
    let curves = roof_curves(roofs, x.range);
    let points = curves.iter().flat_map(|curve| &curve.points).chain(dots.iter().map(|dot| &dot.at));
    let mut flop_rates: Vec<f64> = points.map(|&[_, flop_rate]| flop_rate).collect();
    if flop_rates.is_empty() {
        flop_rates.extend(EMPTY_CHART_FLOP_RATES);
    }
    let y = axes::logarithmic("Performance", Unit::FlopPerSecond, flop_rates.into_iter());
    plot_drawing(x, y, curves, dots)
}

pub fn memory_curve(bytes_per_second: f64, points: Vec<[f64; 2]>) -> Curve {
    Curve::solid(format!("memory, {}", units::rate(bytes_per_second)), Activity::DeviceMemory, points)
}

/// The slope of the memory roof, and a level line for each arithmetic roof from where it meets that slope.
fn roof_curves(roofs: &Roofs, [left, right]: [f64; 2]) -> Vec<Curve> {
    let ridge_of = |flop_rate: f64| roofs.memory.map_or(left, |memory| (flop_rate / memory).clamp(left, right));
    let level_line = |name: &str, flop_rate: f64| {
        let points = vec![[ridge_of(flop_rate), flop_rate], [right, flop_rate]];
        Curve::solid(format!("{name}, {}", units::flops(flop_rate)), Activity::Kernel, points)
    };
    let mut curves = Vec::new();
    if let Some(memory) = roofs.memory {
        let highest_roof = [roofs.fp64, roofs.fp32].into_iter().flatten().reduce(f64::max);
        let ridge = highest_roof.map_or(right, ridge_of);
        curves.push(memory_curve(memory, vec![[ridge, ridge * memory], [left, left * memory]]));
    }
    if roofs.fp32 == roofs.fp64 {
        curves.extend(roofs.fp64.map(|roof| level_line("FP64 and FP32", roof)));
        return curves;
    }
    curves.extend(roofs.fp32.map(|roof| Curve { dashed: true, ..level_line("FP32", roof) }));
    curves.extend(roofs.fp64.map(|roof| level_line("FP64", roof)));
    curves
}
