//! The hot loop nests of the CPU under the GPU's roofs.

use offlens_model::{
    Activity, Subject,
    program::LoopVerdict,
    units::{flops, plain},
    views::{Chart, Dot, Mark, Style, View},
};

use super::HotLoops;
use crate::{
    Context,
    views::builders::{
        ChartBuilder,
        roofs::{missing_roof_note, roofline_drawing},
    },
};

/// `None` where no nest has a place on it.
pub fn roofline(hot: &HotLoops, analysis: &Context) -> Option<Chart> {
    let roofs = analysis.machine.roofs();
    let mut chart = ChartBuilder::new(View::Roofline, "loop-roofs", "CPU loops on the roofline of the GPU");
    let mut dots = Vec::new();
    for nest in &hot.nests {
        let Some(estimate) = &nest.estimate else { continue };
        let Some(intensity) = estimate.most_intensity.or(estimate.least_intensity).filter(|&own| own > 0.0) else {
            continue;
        };
        let peak = if nest.facts.work.is_single_precision { roofs.fp32 } else { roofs.fp64 };
        let is_parallel = matches!(nest.facts.verdict, LoopVerdict::Parallel(_));
        let at_best = peak.zip(roofs.memory).map(|(peak, memory)| peak.min(memory * intensity)).filter(|_| is_parallel);
        let rates = [
            (estimate.cpu_flop_per_second, "on the CPU", Activity::Host, Style::Plain),
            (at_best, "at best on the GPU", Activity::Kernel, Style::Faint),
        ];
        for (rate, place, activity, style) in rates {
            let Some(rate) = rate else { continue };
            let detail = format!("{} {place}, at {} FLOP/B", flops(rate), plain(intensity));
            let mark =
                Mark::new(&nest.label(), detail, activity).with_subjects(vec![Subject::Site(nest.location.clone())]);
            let weight = nest.candidate.share * nest.share_of_routine.unwrap_or(1.0);
            dots.push(Dot { at: [intensity, rate], weight, mark: chart.add_mark(mark.with_style(style)) });
        }
    }
    if dots.is_empty() {
        return None;
    }
    chart.add_key("On the CPU now", Activity::Host, Style::Plain);
    chart.add_key("At best on the GPU", Activity::Kernel, Style::Faint);
    let caption = format!(
        "This chart compares the speed of each loop on the CPU with the best speed that the GPU could reach. offlens \
         counts the operations and the bytes in the source. The count assumes that each element moves only once, as with \
         a perfect cache. A larger dot means more of the CPU's time.{}",
        missing_roof_note(analysis, &[roofs.memory, roofs.fp64, roofs.fp32])
    );
    Some(chart.finish(&caption, roofline_drawing(&roofs, dots)))
}
