//! The copies of a run by size: against what the link can achieve, and as a histogram.

mod groups;

use offlens_model::{
    Activity, Clock, Column, Direction, HostMemory, Range, Table, Unit, units,
    views::{Axis, Block, Chart, Curve, Dot, Drawing, Plot, Style, View, Views},
};
use offlens_roofline::Machine;

use self::groups::{CopyGroup, copy_groups};
use super::{
    builders::{
        ChartBuilder, TableBuilder, axes, cells, copy_activity, direction_label, direction_phrase, plot_drawing,
    },
    context::ViewContext,
};
use crate::{cost::cold_pageable_factor, order::smallest_first};

/// Judged: the axis always spans these sizes, between which every link's curve rises from latency to its full rate.
const ALWAYS_SHOWN_SIZES: [f64; 2] = [2e3, 5e8];
/// Judged: no copy is smaller than a byte, so the axis starts just below that at the earliest.
const MIN_SHOWN_SIZE: f64 = 0.9;
/// Judged: a curve with this many segments looks smooth.
const CURVE_SEGMENTS: u32 = 48;
/// Judged: each axis is this much longer than its largest value, to leave room for labels.
const RATE_HEADROOM: f64 = 1.08;
const COUNT_HEADROOM: f64 = 1.05;

pub fn add(context: &ViewContext, views: &mut Views) {
    let groups = copy_groups(context);
    // A time in the log is on the device's clock, so the curves beside it must be too.
    let clock = if groups.iter().any(CopyGroup::is_timed) { Clock::Device } else { Clock::Wall };
    let directions = Direction::BOTH.map(|direction| CopiesInDirection {
        machine: &context.cx.machine,
        direction,
        clock,
        groups: groups.iter().filter(|group| group.direction == direction).collect(),
    });
    views.tables.push(transfer_table(context, &directions));
    if groups.is_empty() {
        return;
    }
    let sizes = groups.iter().map(CopyGroup::mean_size).chain(ALWAYS_SHOWN_SIZES);
    let mut size_axis = axes::logarithmic("Size of one copy", Unit::Bytes, sizes);
    size_axis.range[0] = size_axis.range[0].max(MIN_SHOWN_SIZE);
    for copies in directions.iter().filter(|copies| !copies.groups.is_empty()) {
        views.charts.push(copies.rate_chart(context, &size_axis));
    }
    views.charts.push(size_histogram(context, &groups, size_axis));
}

/// The copies in one direction, with the machine that they are compared with.
struct CopiesInDirection<'a> {
    machine: &'a Machine,
    direction: Direction,
    clock: Clock,
    groups: Vec<&'a CopyGroup<'a>>,
}

impl CopiesInDirection<'_> {
    /// The bytes per second that the machine can achieve with copies of this size.
    fn achievable_rate(&self, size: f64, memory: HostMemory) -> Range {
        let size = size.max(1.0);
        self.machine.copy(size, self.direction, memory, self.clock).divided_into(size)
    }

    /// The rate that the machine can achieve over all these copies, each at its own size.
    fn achievable_mean_rate(&self, memory: HostMemory) -> Option<f64> {
        if self.groups.is_empty() {
            return None;
        }
        let seconds_of = |group: &&CopyGroup| group.bytes / self.achievable_rate(group.mean_size(), memory).estimate;
        let bytes: f64 = self.groups.iter().map(|group| group.bytes).sum();
        Some(bytes / self.groups.iter().map(seconds_of).sum::<f64>())
    }

    fn has_estimates(&self) -> bool {
        self.groups.iter().any(|group| !group.is_timed())
    }

    /// The cold factor of all copies without a time, each weighted by its time in a benchmark.
    fn mean_cold_factor(&self) -> Option<f64> {
        let (mut benchmark_seconds, mut cold_seconds) = (0.0, 0.0);
        for group in self.groups.iter().filter(|group| !group.is_timed()) {
            let seconds = group.bytes / self.achievable_rate(group.mean_size(), HostMemory::Pageable).estimate;
            benchmark_seconds += seconds;
            cold_seconds += seconds * group.cold_factor();
        }
        self.has_estimates().then(|| cold_seconds / benchmark_seconds)
    }

    fn half_bandwidth_bytes(&self) -> f64 {
        self.machine.half_bandwidth_bytes_on(self.clock, self.direction, HostMemory::Pinned)
    }

    fn rate_chart(&self, context: &ViewContext, size_axis: &Axis) -> Chart {
        let id = if self.direction == Direction::ToDevice { "bandwidth-to-device" } else { "bandwidth-to-host" };
        let title = context.title_for_job(&format!("Copies {}", direction_phrase(self.direction)));
        let mut chart = ChartBuilder::new(View::Bandwidth, id, &title);
        let dots: Vec<Dot> = self.groups.iter().map(|group| self.dot(group, &mut chart)).collect();
        chart.add_key("Measured in the log", copy_activity(self.direction), Style::Plain);
        chart.add_key("Estimated, because the log has no time", copy_activity(self.direction), Style::Faint);

        let pinned = self.rate_curve(HostMemory::Pinned, size_axis);
        let pageable = self.rate_curve(HostMemory::Pageable, size_axis);
        let rates = pinned.band.iter().map(|&[_, high]| high).chain(dots.iter().map(|dot| dot.at[1]));
        let top = rates.fold(0.0, f64::max) * RATE_HEADROOM;
        let half = self.half_bandwidth_bytes();
        let half_label = format!("half bandwidth, {}", units::bytes(half));
        let half_line =
            Curve { dashed: true, ..Curve::solid(half_label, Activity::Unknown, vec![[half, 0.0], [half, top]]) };

        let y = axes::linear("Bandwidth", Some(Unit::BytesPerSecond), top);
        let uncached = self.has_estimates().then(|| uncached_curve(&pageable));
        let curves = [pinned, pageable, half_line].into_iter().chain(uncached).collect();
        chart.finish(&self.rate_caption(), plot_drawing(size_axis.clone(), y, curves, dots))
    }

    /// A group without a time is drawn faintly, on the curve of arrays that are not in the cache.
    fn dot(&self, group: &CopyGroup, chart: &mut ChartBuilder) -> Dot {
        let size = group.mean_size();
        let (rate, origin) = if group.is_timed() {
            (group.bytes / group.seconds, group.basis.word().into())
        } else {
            let origin = format!("if pageable, with {} the time of a benchmark", units::factor(group.cold_factor()));
            (self.achievable_rate(size, HostMemory::Pageable).estimate / group.cold_factor(), origin)
        };
        let share_of_pinned = units::percent(rate / self.achievable_rate(size, HostMemory::Pinned).estimate);
        let mark = group
            .mark(Some(format!(
                "{} {origin}, {share_of_pinned} of the bandwidth with pinned memory",
                units::rate(rate)
            )))
            .with_style(if group.is_timed() { Style::Plain } else { Style::Faint });
        Dot { at: [size, rate], weight: group.bytes / rate, mark: chart.add_mark(mark) }
    }

    fn rate_curve(&self, memory: HostMemory, size_axis: &Axis) -> Curve {
        let is_pageable = memory == HostMemory::Pageable;
        let label = if is_pageable { "pageable" } else { "pinned" };
        let mut curve = Curve::solid(label.into(), copy_activity(self.direction), Vec::new());
        curve.dashed = is_pageable;
        let [smallest, largest] = size_axis.range;
        for step in 0..=CURVE_SEGMENTS {
            let size = smallest * (largest / smallest).powf(f64::from(step) / f64::from(CURVE_SEGMENTS));
            let rate = self.achievable_rate(size, memory);
            curve.points.push([size, rate.estimate]);
            curve.band.push([rate.low, rate.high]);
        }
        curve
    }

    fn rate_caption(&self) -> String {
        let mut caption = String::from(
            "This chart compares the bandwidth of your copies (dots) with what the link can reach (curves). A larger dot \
             means more time. The shading is the range of the estimate.",
        );
        caption += &match self.clock {
            Clock::Device => format!(
                " The curves count only the GPU's time, as the log does. If the CPU's time is counted too, a copy \
                 must have {} to reach half of the full bandwidth.",
                units::bytes(self.machine.half_bandwidth_bytes(self.direction, HostMemory::Pinned)),
            ),
            Clock::Wall => " The curves use the wall time of each copy.".into(),
        };
        if let Some(factor) = self.mean_cold_factor() {
            caption += &format!(
                " The estimates assume pageable memory, which offload runtimes use. A large array is usually not in the \
                 CPU's cache, so its copy is slower than in a benchmark. The dots and the time bar therefore assume {} \
                 the time of a benchmark.",
                units::factor(factor),
            );
        }
        caption
    }
}

/// The `pageable` curve with the cold factor of each size, which the estimated times use.
fn uncached_curve(pageable: &Curve) -> Curve {
    let slowed = |&[size, rate]: &[f64; 2]| [size, rate / cold_pageable_factor(size as u64).estimate];
    Curve::solid("pageable, not in cache".into(), Activity::Unknown, pageable.points.iter().map(slowed).collect())
}

fn transfer_table(context: &ViewContext, directions: &[CopiesInDirection]) -> Table {
    let columns = vec![
        Column::text("Direction"),
        Column::figures("Copies", Unit::Count),
        Column::figures("Bytes", Unit::Bytes),
        Column::figures("Time", Unit::Seconds),
        Column::figures("Bandwidth reached", Unit::BytesPerSecond).in_csv("Achieved").derived(),
        Column::figures("Possible with pageable memory", Unit::BytesPerSecond)
            .in_csv("Achievable, pageable")
            .estimated(),
        Column::figures("Possible with pinned memory", Unit::BytesPerSecond).in_csv("Achievable, pinned").estimated(),
        Column::figures("Reached, as share of pinned", Unit::Share).in_csv("Achieved of pinned").estimated(),
        Column::figures("Size for half bandwidth, pinned", Unit::Bytes).in_csv("Half bandwidth, pinned").estimated(),
        Column::figures("Time factor, not in cache", Unit::Factor).estimated(),
    ];
    let has_sizes = directions.iter().any(|copies| !copies.groups.is_empty());
    let title = if has_sizes {
        "Bandwidth of the link at these copy sizes"
    } else {
        "Copies, whose sizes the log does not give"
    };
    let mut table = TableBuilder::new("transfers", &context.title_for_job(title), columns);
    for copies in directions {
        let mut rows = context.cx.run.accounts().flat_map(|process| &process.transfers);
        let Some(first_row) = rows.find(|row| row.direction == copies.direction) else { continue };
        let flow = context.cx.run.flow(copies.direction);
        let pinned_rate = copies.achievable_mean_rate(HostMemory::Pinned);
        let cells = vec![
            cells::text(direction_label(copies.direction)),
            cells::count(flow.count),
            cells::count(flow.bytes),
            cells::number(flow.seconds),
            cells::number(flow.rate()),
            cells::number(copies.achievable_mean_rate(HostMemory::Pageable)),
            cells::number(pinned_rate),
            cells::ratio(flow.rate(), pinned_rate),
            cells::number(if copies.groups.is_empty() { None } else { Some(copies.half_bandwidth_bytes()) }),
            cells::number(copies.mean_cold_factor()),
        ];
        table.add_row(cells, Vec::new(), Some(&first_row.evidence));
    }
    table.finish()
}

/// One stack of bars for each size class, with the uploads at the bottom. `groups` are in order of size.
fn size_histogram(context: &ViewContext, groups: &[CopyGroup], size_axis: Axis) -> Chart {
    let mut chart = ChartBuilder::new(View::Bandwidth, "sizes", &context.title_for_job("Copies by size"));
    let mut bars = Vec::new();
    for of_class in groups.chunk_by(|group, next| group.size_class == next.size_class) {
        let left = f64::from(of_class[0].size_class).exp2();
        let mut stack: Vec<&CopyGroup> = of_class.iter().collect();
        smallest_first(&mut stack, |group| f64::from(group.direction as u8));
        let mut bottom = 0.0;
        for group in stack {
            let mark = chart.add_mark(group.mark(None));
            bars.push(Block { x: [left, 2.0 * left], y: [bottom, bottom + group.count], mark });
            bottom += group.count;
        }
    }
    chart.add_activity_keys();
    let tallest = bars.iter().map(|bar| bar.y[1]).fold(0.0, f64::max);
    let y = axes::linear("Copies", Some(Unit::Count), tallest * COUNT_HEADROOM);
    let mut caption = String::from(
        "This chart shows how many copies there are of each size. Each bar covers sizes within a factor of two.",
    );
    if groups.iter().any(|group| group.has_averaged_sizes) {
        caption += " The log gives only sums, so offlens counts the copies at their mean size.";
    }
    chart.finish(&caption, Drawing::Plot(Plot { x: size_axis, y, curves: Vec::new(), dots: Vec::new(), bars }))
}
