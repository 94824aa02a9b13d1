//! The few figures beside the verdict.

use offlens_model::{
    Basis::{self, Derived, Estimated, Measured},
    Direction, Figure, Totals, Unit,
};

use crate::{cpu::LoopTable, run::Run};

/// Only the figures that the logs give.
pub fn figures(run: &Run, totals: &Totals) -> Vec<Figure> {
    let up = run.flow(Direction::ToDevice);
    let down = run.flow(Direction::ToHost);
    let table = LoopTable::new(run.loops);
    let table = table.as_ref();
    let wall_time = figure("Wall time", totals.wall_seconds, Unit::Seconds, Measured)
        .or_else(|| figure("Wall time", table?.wall_seconds, Unit::Seconds, Derived));
    let figures = [
        wall_time,
        count("Processes", totals.ranks.filter(|&ranks| ranks > 1)),
        size("Uploaded", up.bytes).or_else(|| count("Uploads", up.count)),
        figure("Upload rate", up.rate(), Unit::BytesPerSecond, Derived),
        size("Downloaded", down.bytes).or_else(|| count("Downloads", down.count)),
        figure("Download rate", down.rate(), Unit::BytesPerSecond, Derived),
        count("Launches", totals.kernel_launches),
        count("Kernels", totals.distinct_kernels.filter(|&kernels| kernels > 0)),
        figure("Kernel time", totals.kernel_seconds, Unit::Seconds, Measured),
        count("Kernels generated", totals.kernels_generated),
        figure("Sampled time", table.and_then(|table| table.sampled_seconds), Unit::Seconds, Derived),
        count("Loops", totals.loops),
        figure("Share of time in these loops", table.map(|table| table.coverage), Unit::Share, Measured),
        figure("Best speedup from vector arithmetic", totals.speedup_fp_vectorized, Unit::Factor, Estimated),
        figure("Best speedup from full vectorisation", totals.speedup_fully_vectorized, Unit::Factor, Estimated),
    ];
    figures.into_iter().flatten().collect()
}

fn figure(label: &str, value: Option<f64>, unit: Unit, basis: Basis) -> Option<Figure> {
    Some(Figure { label: label.into(), value: value?, unit, basis })
}

fn count(label: &str, count: Option<u64>) -> Option<Figure> {
    figure(label, count.map(|count| count as f64), Unit::Count, Measured)
}

fn size(label: &str, bytes: Option<u64>) -> Option<Figure> {
    figure(label, bytes.map(|bytes| bytes as f64), Unit::Bytes, Measured)
}
