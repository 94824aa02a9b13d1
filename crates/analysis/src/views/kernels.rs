//! The tables of kernels that ran, of kernels that the compiler generated, and of host calls.

use offlens_model::{
    Activity, AmdResources, Column, CompiledKernel, HostCall, Layer, Location, Subject, Table, Unit, views::Views,
};

use super::{
    builders::{TableBuilder, array_and_site, cells, source_line_column},
    context::ViewContext,
};
use crate::{
    Context,
    order::smallest_first,
    rules::{
        dispatches::is_timed_by_dispatches,
        kernels::low_occupancy::{AllowedOccupancy, OccupancyCalculator},
        wording::compiler::target_of,
    },
    run::AssembledKernelFinder,
};

pub fn add(context: &ViewContext, views: &mut Views) {
    views.tables.push(launched_kernels(context));
    views.tables.push(compiled_kernels(&context.cx.run.compiled_kernels));
    views.tables.push(assembled_kernels(context.cx));
    views.tables.push(host_calls(context));
}

fn launched_kernel_columns(has_times: bool) -> Vec<Column> {
    let launches = Column::figures("Launches", Unit::Count);
    vec![
        Column::text("Kernel"),
        source_line_column(),
        Column::figures("Time", Unit::Seconds).with_bars(Activity::Kernel),
        Column::figures("Share of kernel time", Unit::Share).in_csv("Of kernel time").derived(),
        if has_times { launches } else { launches.with_bars(Activity::Kernel) },
        Column::figures("Mean time", Unit::Seconds).in_csv("Mean").derived(),
        Column::figures("Longest time", Unit::Seconds).in_csv("Longest"),
        Column::figures("Blocks", Unit::Count),
        Column::figures("Threads per block", Unit::Count),
        Column::figures("Registers", Unit::Count),
        Column::figures("Scratch memory", Unit::Bytes).in_csv("Scratch"),
        Column::figures("Spilled", Unit::Bytes),
        Column::figures("Occupancy", Unit::Share),
        Column::figures("Possible occupancy", Unit::Share).derived(),
        Column::figures("Size of its arrays", Unit::Bytes).in_csv("Mapped"),
    ]
}

fn launched_kernels(context: &ViewContext) -> Table {
    let kernels = context.kernels();
    let has_times = kernels.iter().any(|kernel| kernel.time.is_some());
    let total_seconds = kernels.iter().filter_map(|kernel| kernel.time).map(|time| time.seconds).sum();
    let mut table = TableBuilder::new("kernels", &context.title_for_job("Kernels"), launched_kernel_columns(has_times));
    let finder = AssembledKernelFinder::new(&context.cx.assembled_kernels());
    let calculator = OccupancyCalculator::new(context.cx);
    for kernel in kernels {
        let entry = if context.cx.run.assembled_kernels.is_empty() { None } else { finder.find(kernel) };
        let seconds = kernel.time.map(|time| time.seconds);
        let cells = vec![
            cells::text(&kernel.label),
            cells::location(kernel.location.as_ref()),
            cells::number(seconds),
            cells::ratio(seconds, Some(total_seconds)),
            cells::positive_count(kernel.launches),
            cells::ratio(seconds, Some(kernel.launches as f64)),
            cells::number(kernel.time.and_then(|time| time.longest(kernel.launches))),
            cells::count(kernel.shape.map(|shape| shape.blocks)),
            cells::count(kernel.shape.map(|shape| shape.threads)),
            cells::count(kernel.resources.registers.or(entry.and_then(|entry| entry.registers)).map(u64::from)),
            cells::count(kernel.resources.scratch_bytes.or(entry.and_then(|entry| entry.stack_bytes))),
            cells::count(entry.and_then(|entry| entry.spilled_bytes())),
            cells::number(kernel.resources.occupancy),
            cells::number(calculator.of_launched(kernel, entry).map(|allowed| allowed.now.share())),
            cells::count(kernel.mapped_bytes),
        ];
        let row = table.add_row(cells, context.kernel_subjects(kernel), Some(&kernel.evidence));
        row.full_name = kernel.name.clone();
    }
    table.finish()
}

fn assembled_kernel_columns() -> Vec<Column> {
    vec![
        Column::text("Kernel"),
        Column::figures("Registers", Unit::Count).with_bars(Activity::Kernel),
        Column::figures("Possible occupancy", Unit::Share).derived(),
        Column::text("Limited by"),
        Column::figures("Vector spills", Unit::Count),
        Column::figures("Spill stores", Unit::Bytes),
        Column::figures("Stack frame", Unit::Bytes),
        Column::figures("Shared memory", Unit::Bytes),
        Column::figures("Assumed threads per block", Unit::Count).in_csv("If threads per block"),
        Column::text("Built for"),
        source_line_column(),
        Column::figures("Spill loads", Unit::Bytes),
        Column::figures("Matrix registers", Unit::Count),
        Column::figures("Scalar registers", Unit::Count),
        Column::figures("Scalar spills", Unit::Count),
        Column::figures("Waves per SIMD", Unit::Count),
    ]
}

fn assembled_kernels(analysis: &Context) -> Table {
    let calculator = OccupancyCalculator::new(analysis);
    let mut table =
        TableBuilder::new("assembled", "Registers and memory that each kernel needs", assembled_kernel_columns());
    for kernel in analysis.assembled_kernels() {
        let of_amd = |figure: fn(&AmdResources) -> Option<u32>| {
            cells::count(kernel.amd.as_ref().and_then(figure).map(u64::from))
        };
        let allowed = calculator.of_entry(kernel, None);
        let cells = vec![
            cells::text(&kernel.label),
            cells::count(kernel.registers.map(u64::from)),
            cells::number(allowed.as_ref().map(|allowed| allowed.now.share())),
            cells::text(allowed.as_ref().map_or("", AllowedOccupancy::name_of_limit)),
            of_amd(|amd| amd.vector_spills),
            cells::count(kernel.spill_store_bytes),
            cells::count(kernel.stack_bytes),
            cells::count(kernel.shared_bytes),
            cells::count(allowed.as_ref().map(|allowed| allowed.needs.threads.into())),
            cells::text(&target_of(kernel)),
            cells::location(kernel.location.as_ref()),
            cells::count(kernel.spill_load_bytes),
            of_amd(|amd| amd.matrix_registers),
            of_amd(|amd| amd.scalar_registers),
            of_amd(|amd| amd.scalar_spills),
            of_amd(|amd| amd.waves_per_simd),
        ];
        let subjects = array_and_site(None, kernel.location.as_ref());
        table.add_row(cells, subjects, Some(&kernel.evidence)).full_name = Some(kernel.name.clone());
    }
    table.finish()
}

fn compiled_kernels(kernels: &[&CompiledKernel]) -> Table {
    let columns = vec![
        source_line_column(),
        Column::text("Routine"),
        Column::text("How it runs").in_csv("Runs"),
        Column::text("Line and schedule of each loop").in_csv("Schedule, by loop line"),
        Column::figures("Registers", Unit::Count).with_bars(Activity::Kernel),
        Column::figures("Local memory", Unit::Bytes),
    ];
    let mut table = TableBuilder::new("compiled", "Kernels that the compiler generated", columns);
    for kernel in kernels {
        let schedule = describe_schedule(kernel);
        let cells = vec![
            cells::location(Some(&kernel.location)),
            cells::name(kernel.routine.as_ref()),
            cells::text(if kernel.serial { "on one thread" } else { "in parallel" }),
            cells::text(&schedule),
            cells::count(kernel.registers.map(u64::from)),
            cells::count(kernel.local_bytes),
        ];
        let lines = [kernel.location.line].into_iter().chain(kernel.loops.iter().map(|scheduled| scheduled.line));
        let subjects = lines.map(|line| Subject::Site(Location { line, ..kernel.location.clone() })).collect();
        let row = table.add_row(cells, subjects, Some(&kernel.evidence));
        row.full_name = Some(format!("{} {schedule}", kernel.location).trim_end().into());
    }
    table.finish()
}

/// "24: gang, vector(4); 26: gang".
fn describe_schedule(kernel: &CompiledKernel) -> String {
    let loops = kernel.loops.iter().map(|scheduled| format!("{}: {}", scheduled.line, scheduled.schedule));
    loops.collect::<Vec<_>>().join("; ")
}

fn host_calls(context: &ViewContext) -> Table {
    let run = &context.cx.run;
    let calls = &run.calls;
    let columns = vec![
        Column::text("Call"),
        Column::text("Layer"),
        source_line_column(),
        Column::figures("CPU time", Unit::Seconds).in_csv("Host time").with_bars(Activity::Host),
        Column::figures("Share of all API calls", Unit::Share).in_csv("Of all API calls").derived(),
        Column::figures("Calls", Unit::Count),
        Column::figures("Mean time", Unit::Seconds).in_csv("Mean").derived(),
        Column::figures("Longest time", Unit::Seconds).in_csv("Longest"),
    ];
    let title = if is_timed_by_dispatches(run) {
        "Regions, new views and local copies (their times overlap)"
    } else {
        "Runtime calls on the CPU (their time overlaps the GPU's time)"
    };
    let mut table = TableBuilder::new("calls", &context.title_for_job(title), columns);
    let api_seconds = calls.iter().filter(|call| call.layer == Layer::Api).map(|call| call.time.seconds).sum();
    let has_other_layers = calls.iter().any(|call| call.layer != Layer::Api);
    // Each layer describes the same time again, so the calls of one layer stay together.
    let mut calls: Vec<&HostCall> = calls.iter().collect();
    smallest_first(&mut calls, |call| f64::from(call.layer as u8));
    for call in calls {
        let seconds = Some(call.time.seconds);
        let cells = vec![
            cells::text(&call.name),
            cells::text(if has_other_layers { layer_label(call.layer) } else { "" }),
            cells::location(call.location.as_ref()),
            cells::number(seconds),
            cells::ratio(seconds, if call.layer == Layer::Api { Some(api_seconds) } else { None }),
            cells::positive_count(call.count),
            cells::ratio(seconds, Some(call.count as f64)),
            cells::number(call.time.longest(call.count)),
        ];
        table.add_row(cells, array_and_site(None, call.location.as_ref()), Some(&call.evidence));
    }
    table.finish()
}

fn layer_label(layer: Layer) -> &'static str {
    match layer {
        Layer::Api => "API",
        Layer::Construct => "construct",
        Layer::Range => "range",
        Layer::System => "system",
    }
}
