//! Kernels under the device's roofs.
//!
//! A kernel is drawn on the richest chart that its figures allow. With FLOP and bytes, that is the roofline. With bytes
//! alone, it is the chart of the memory roof. With neither, it is the chart of its shares of the peaks.

use std::borrow::Cow;

use offlens_model::{
    Activity, Basis, Column, Counters, Evidence, Kernel, Name, Subject, Table, Timing, Unit, UserPoint, units,
    views::{Chart, Curve, Dot, Mark, Style, View, Views},
};
use offlens_roofline::Roofs;
use rustc_hash::FxHashSet;

use super::{
    builders::{
        ChartBuilder, TableBuilder, axes, cells, join_known, plot_drawing,
        roofs::{memory_curve, missing_roof_note, roofline_drawing},
    },
    context::ViewContext,
};
use crate::{
    placement::{Bound, Placement, Precision},
    rules::shared::kernels::launches_by_shape,
};

/// Judged: these axes reach this much past the roof, to leave room for its label.
const BANDWIDTH_HEADROOM: f64 = 1.15;
const SHARE_AXIS_END: f64 = 1.05;

/// A kernel of the log, or one that the user added.
struct PlacedKernel<'a> {
    label: Name,
    launches: u64,
    subjects: Vec<Subject>,
    /// `None` for the user's own.
    evidence: Option<&'a Evidence>,
    placement: Placement,
}

impl PlacedKernel<'_> {
    fn bytes_per_second(&self) -> Option<f64> {
        Some(self.placement.bytes.filter(|&bytes| bytes > 0.0)? / self.placement.seconds)
    }

    fn flop_per_second(&self) -> Option<f64> {
        Some(self.placement.flop.filter(|&flop| flop > 0.0)? / self.placement.seconds)
    }

    fn flop_per_byte(&self) -> Option<f64> {
        Some(self.flop_per_second()? / self.bytes_per_second()?)
    }

    fn roofline_position(&self) -> Option<[f64; 2]> {
        Some([self.flop_per_byte()?, self.flop_per_second()?])
    }

    fn dot(&self, context: &ViewContext, at: [f64; 2], chart: &mut ChartBuilder) -> Dot {
        let Placement { seconds, basis, reading, .. } = &self.placement;
        let rates = self.roofline_position().map(|[flop_per_byte, flop_per_second]| {
            format!("{} at {} FLOP/B", units::flops(flop_per_second), units::plain(flop_per_byte))
        });
        let detail = join_known([Some(units::seconds(*seconds)), rates, Some(reading.clone())]);
        let mark = match self.evidence {
            Some(evidence) => Mark::new(&self.label, detail, Activity::Kernel).with_evidence(evidence),
            None => Mark::new(&self.label, detail, Activity::Host),
        };
        let style = if *basis == Basis::Estimated { Style::Faint } else { context.style_for(&self.subjects) };
        Dot { at, weight: *seconds, mark: chart.add_mark(mark.with_subjects(self.subjects.clone()).with_style(style)) }
    }
}

pub fn add(context: &ViewContext, views: &mut Views) {
    let mut kernels = logged_kernels(context);
    let roofs = drawn_roofs(context);
    kernels.extend(context.cx.options.points.iter().filter_map(|point| users_kernel(context, &roofs, point)));
    let mut poorer_charts = Vec::new();
    poorer_charts.extend(memory_roof_chart(context, &kernels, roofs.memory));
    poorer_charts.extend(peak_shares_chart(context, &kernels));
    let has_roofline_dots = kernels.iter().any(|kernel| kernel.roofline_position().is_some());
    // An empty roofline is still shown where the user has kernels to add to it by hand.
    let user_can_add_kernels = !context.cx.run.compiled_kernels.is_empty() || !context.kernels().is_empty();
    if has_roofline_dots || (user_can_add_kernels && poorer_charts.is_empty()) {
        views.charts.push(roofline_chart(context, &kernels, &roofs));
    }
    views.charts.extend(poorer_charts);
    views.tables.push(kernel_table(context, &kernels));
}

/// Counters usually come from a run of their own, so the processes that were set aside count too.
fn logged_kernels<'a>(context: &ViewContext<'a>) -> Vec<PlacedKernel<'a>> {
    let run = &context.cx.run;
    let mut placed = Vec::new();
    let mut placed_labels = FxHashSet::default();
    for kernel in run.kernels.iter().chain(run.set_aside.iter().flat_map(|process| &process.kernels)) {
        if context.cx.placement(kernel).is_none() || !placed_labels.insert(&kernel.label) {
            continue;
        }
        // Groups from one rank, or from a replay of some launches, would not add up to the kernel's time.
        let grouped_launches = kernel.groups.iter().map(|group| group.launches).fold(0, u64::saturating_add);
        let is_split = grouped_launches == kernel.launches && !kernel.groups.is_empty();
        for launches in if is_split { launches_by_shape(kernel) } else { vec![Cow::Borrowed(kernel)] } {
            let Some(placement) = context.cx.placement(&launches) else { continue };
            let label = match launches.shape.filter(|_| is_split) {
                Some(shape) => {
                    format!("{} ({} × {})", kernel.label, units::count(shape.blocks), shape.threads).as_str().into()
                }
                None => kernel.label.clone(),
            };
            placed.push(PlacedKernel {
                label,
                launches: launches.launches,
                subjects: context.kernel_subjects(kernel),
                evidence: Some(&kernel.evidence),
                placement,
            });
        }
    }
    placed
}

/// It is judged against the roofs that are drawn, which may come from the log.
fn users_kernel(context: &ViewContext, roofs: &Roofs, point: &UserPoint) -> Option<PlacedKernel<'static>> {
    let (fp32, fp64) = if point.is_single_precision { (Some(point.flop), None) } else { (None, Some(point.flop)) };
    let counters = Counters {
        fp32,
        fp64,
        dram_bytes: Some(point.bytes),
        peak_dram: roofs.memory,
        peak_fp32: roofs.fp32,
        peak_fp64: roofs.fp64,
        ..Counters::default()
    };
    let kernel = Kernel { time: Some(Timing::total(point.seconds)), counters, ..Kernel::default() };
    let mut placement = context.cx.placement(&kernel)?;
    // Bytes that were counted on paper are only the least that a kernel moves, so the reading must name no cause.
    if let Some(share) = placement.share()
        && (placement.bound == Bound::Latency || share > 1.0)
    {
        let roof = if placement.memory_share > placement.compute_share { "memory" } else { placement.precision.name() };
        placement.reading = format!("at {} of the {roof} roof", units::percent(share));
    }
    let subjects = vec![Subject::Kernel(point.label.clone())];
    Some(PlacedKernel { label: point.label.clone(), launches: 1, subjects, evidence: None, placement })
}

/// Peaks that the log gives are preferred to the table's, as they are in a [`Placement`].
fn drawn_roofs(context: &ViewContext) -> Roofs {
    let roof = |logged_peak: fn(&Counters) -> Option<f64>, of_machine: Option<f64>| {
        let mut kernels = context.cx.run.accounts().flat_map(|process| &process.kernels);
        kernels.find_map(|kernel| logged_peak(&kernel.counters)).or(of_machine).filter(|&roof| roof > 0.0)
    };
    let of_machine = context.cx.machine.roofs();
    Roofs {
        memory: roof(|counters| counters.peak_dram, of_machine.memory),
        fp64: roof(|counters| counters.peak_fp64, of_machine.fp64),
        fp32: roof(|counters| counters.peak_fp32, of_machine.fp32),
        ..of_machine
    }
}

/// The kernels that the user added belong to no rank.
fn title_for(context: &ViewContext, kernels: &[PlacedKernel], title: &str) -> String {
    if kernels.iter().any(|kernel| kernel.evidence.is_some()) { context.title_for_job(title) } else { title.into() }
}

fn add_origin_keys(chart: &mut ChartBuilder) {
    chart.add_key("From hardware counters", Activity::Kernel, Style::Plain);
    chart.add_key("Estimated from the sizes of its arrays", Activity::Kernel, Style::Faint);
    chart.add_key("Added by you", Activity::Host, Style::Plain);
}

fn roofline_chart(context: &ViewContext, kernels: &[PlacedKernel], roofs: &Roofs) -> Chart {
    let mut chart = ChartBuilder::new(View::Roofline, "roofs", &title_for(context, kernels, "Roofline"));
    let mut dots = Vec::new();
    for kernel in kernels {
        if let Some(position) = kernel.roofline_position() {
            dots.push(kernel.dot(context, position, &mut chart));
        }
    }
    add_origin_keys(&mut chart);
    let about_dots = if dots.is_empty() {
        "This log does not count FLOP, so the chart has no kernels yet. Add a kernel below, or add a log with hardware \
         counters."
    } else {
        "A larger dot means more time. The bytes are those read from or written to GPU memory."
    };
    let drawn = kernels.iter().filter(|kernel| kernel.roofline_position().is_some());
    let mut needed_roofs = vec![roofs.memory];
    needed_roofs.extend(drawn.map(|kernel| match kernel.placement.precision {
        Precision::Fp64 => roofs.fp64,
        Precision::Fp32 => roofs.fp32,
    }));
    let caption = format!(
        "A roofline shows whether memory or arithmetic limits a kernel. The roofs are the peaks of the GPU, without its \
         matrix units. {about_dots}{}",
        missing_roof_note(context.cx, &needed_roofs)
    );
    chart.finish(&caption, roofline_drawing(roofs, dots))
}

fn memory_roof_chart(context: &ViewContext, kernels: &[PlacedKernel], memory_roof: Option<f64>) -> Option<Chart> {
    let mut chart =
        ChartBuilder::new(View::Roofline, "memory-roof", &title_for(context, kernels, "Bandwidth of GPU memory"));
    let mut dots = Vec::new();
    for kernel in kernels {
        if let (Some(bandwidth), None) = (kernel.bytes_per_second(), kernel.flop_per_second()) {
            let launch_seconds = kernel.placement.seconds / kernel.launches.max(1) as f64;
            dots.push(kernel.dot(context, [launch_seconds, bandwidth], &mut chart));
        }
    }
    if dots.is_empty() {
        return None;
    }
    add_origin_keys(&mut chart);
    let highest = dots.iter().map(|dot| dot.at[1]).fold(memory_roof.unwrap_or(0.0), f64::max);
    let x = axes::logarithmic("Time of one launch", Unit::Seconds, dots.iter().map(|dot| dot.at[0]));
    let y = axes::linear("Bandwidth", Some(Unit::BytesPerSecond), highest * BANDWIDTH_HEADROOM);
    let caption = format!(
        "This chart shows the memory bandwidth of the kernels whose bytes are known, but whose FLOP are not. A larger dot \
         means more time.{}",
        missing_roof_note(context.cx, &[memory_roof])
    );
    let roof = memory_roof.map(|roof| memory_curve(roof, x.range.map(|edge| [edge, roof]).into()));
    Some(chart.finish(&caption, plot_drawing(x, y, Vec::from_iter(roof), dots)))
}

fn peak_shares_chart(context: &ViewContext, kernels: &[PlacedKernel]) -> Option<Chart> {
    let mut chart =
        ChartBuilder::new(View::Roofline, "peak-shares", &title_for(context, kernels, "Shares of the peaks"));
    let mut dots = Vec::new();
    for kernel in kernels.iter().filter(|kernel| kernel.bytes_per_second().is_none()) {
        if let (Some(memory), Some(compute)) = (kernel.placement.memory_share, kernel.placement.compute_share) {
            dots.push(kernel.dot(context, [memory, compute], &mut chart));
        }
    }
    if dots.is_empty() {
        return None;
    }
    let x = axes::linear("Share of the memory peak", Some(Unit::Share), SHARE_AXIS_END);
    let y = axes::linear("Share of the compute peak", Some(Unit::Share), SHARE_AXIS_END);
    let roofs = vec![
        Curve::solid("compute roof".into(), Activity::Kernel, vec![[1.0, 1.0], [0.0, 1.0]]),
        Curve::solid("memory roof".into(), Activity::DeviceMemory, vec![[1.0, 0.0], [1.0, 1.0]]),
    ];
    let caption = "This chart shows the kernels for which the log gives only their shares of the GPU's peaks. A kernel \
                   that is far from both roofs is waiting, or has too few threads to fill the GPU. A larger dot means \
                   more time.";
    Some(chart.finish(caption, plot_drawing(x, y, roofs, dots)))
}

fn kernel_table(context: &ViewContext, kernels: &[PlacedKernel]) -> Table {
    let basis = kernels.iter().map(|kernel| kernel.placement.basis).max().unwrap_or_default();
    let columns = vec![
        Column::text("Kernel"),
        Column::figures("Time", Unit::Seconds).with_bars(Activity::Kernel),
        Column::figures("Performance", Unit::FlopPerSecond).derived(),
        Column::figures("Bandwidth", Unit::BytesPerSecond).with_basis(basis),
        Column::figures("FLOP per byte", Unit::Plain).derived(),
        Column::figures("Share of the nearer roof", Unit::Share).in_csv("Of the nearer roof").with_basis(basis),
        Column::text("What this means").in_csv("Reading"),
    ];
    let mut table =
        TableBuilder::new("roofline", &title_for(context, kernels, "How near each kernel is to its roof"), columns);
    for kernel in kernels {
        let cells = vec![
            cells::text(&kernel.label),
            cells::number(Some(kernel.placement.seconds)),
            cells::number(kernel.flop_per_second()),
            cells::number(kernel.bytes_per_second()),
            cells::number(kernel.flop_per_byte()),
            cells::number(kernel.placement.share()),
            cells::text(&kernel.placement.reading),
        ];
        let row = table.add_row(cells, kernel.subjects.clone(), kernel.evidence);
        row.full_name = Some(format!("{}: {}", kernel.label, kernel.placement.reading).as_str().into());
    }
    table.finish()
}
