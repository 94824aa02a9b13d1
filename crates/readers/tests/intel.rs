//! What the readers of Intel's profilers put into the model, and what they say of damage.

use offlens_model::{CallKind, Content, Direction, HostMemory, Profile, ProgrammingModel, Section, Shape};

const HEADER: &str = "Kernel, Calls, Time (ns), Time (%), Average (ns), Min (ns), Max (ns)\n";

fn fixture(name: &str) -> String {
    std::fs::read_to_string(format!("{}/../../fixtures/logs/intel/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn read(text: &str) -> Profile {
    offlens_readers::read("log", text.as_bytes()).unwrap()
}

#[track_caller]
fn sections<const N: usize>(text: &str) -> [Section; N] {
    read(text).sections.try_into().unwrap()
}

fn notes(text: &str) -> String {
    let profile = read(text);
    let notes = profile.inputs[0].notes.iter().chain(profile.sections.iter().flat_map(|section| &section.notes));
    notes.map(|note| note.text.as_str()).collect()
}

/// A device table in which each command runs twice, for a microsecond.
fn table_of(commands: &[&str]) -> String {
    let share = 100.0 / commands.len() as f64;
    let rows = commands.iter().map(|command| format!("{command}, 2, 2000, {share:.2}, 1000, 1000, 1000\n"));
    format!("{HEADER}{}", rows.collect::<String>())
}

fn labels(section: &Section) -> Vec<(&str, u64)> {
    section.gpu.kernels.iter().map(|kernel| (&*kernel.label, kernel.launches)).collect()
}

fn kind_of_call(section: &Section, name: &str) -> CallKind {
    section.host.calls.iter().find(|call| &*call.name == name).unwrap().kind
}

#[test]
fn verbose_rows_give_grids_sizes_and_kinds_of_memory() {
    let [_, device] = sections(&fixture("unitrace.txt"));
    assert_eq!(labels(&device), [("flux_l84", 200), ("advance_l131", 200)]);
    assert_eq!(device.gpu.kernels[0].shape, Some(Shape { blocks: 4096, threads: 256 }));
    let [up, down] = &device.gpu.transfers[..] else { panic!("{:?}", device.gpu.transfers) };
    assert_eq!((up.memory, up.count, up.bytes), (Some(HostMemory::Pageable), 405, Some((400 << 25) + 40)));
    assert_eq!(up.sizes.iter().map(|bin| bin.count).collect::<Vec<_>>(), [5, 400]);
    assert_eq!((down.direction, down.memory), (Direction::ToHost, Some(HostMemory::Pinned)));
    assert_eq!(device.gpu.fills.unwrap().count, 1);
}

#[test]
fn opencl_counts_work_items_and_may_leave_the_group_open() {
    let [device] = sections(&fixture("onetrace-opencl.txt"));
    let shapes: Vec<_> = device.gpu.kernels.iter().map(|kernel| kernel.shape).collect();
    assert_eq!(shapes, [Some(Shape { blocks: 128 * 128, threads: 256 }), None]);
    assert_eq!(device.gpu.transfers[0].bytes, Some(1 << 24));
}

#[test]
fn spills_are_those_of_one_work_item() {
    let [_, device] = sections(&fixture("unitrace.txt"));
    let resources = &device.gpu.kernels[0].resources;
    assert_eq!((resources.vector_spills, resources.scratch_bytes), (Some(40), Some(192)));

    let name = "step<float, 3>[SIMD16 {8; 1; 1} {64; 1; 1}]";
    let old_header =
        "Kernel, Number of Arguments, SLM Per Work Group, Private Memory Per Thread, Spill Memory Per Thread";
    let [old] = sections(&format!(
        "{}\n=== Kernel Properties ===\n{old_header}\n{name},  7   512   0   640\n",
        table_of(&[name])
    ));
    let resources = &old.gpu.kernels[0].resources;
    assert_eq!((resources.vector_spills, resources.shared_bytes), (Some(10), Some(512)));
}

#[test]
fn a_module_that_was_compiled_ahead_of_time_is_only_loaded() {
    let [calls, _] = sections(&fixture("unitrace.txt"));
    assert_eq!(kind_of_call(&calls, "zeModuleCreate"), CallKind::Compile);
    let [calls, _] = sections(&fixture("unitrace.txt").replace("JIT", "AOT"));
    assert_eq!(kind_of_call(&calls, "zeModuleCreate"), CallKind::Startup);
}

#[test]
fn submissions_count_only_where_the_device_timing_is_missing() {
    let whole = fixture("unitrace.txt");
    let [_, device] = sections(&whole);
    let [alone] = sections(&whole[whole.find("=== Kernel Submission").unwrap()..]);
    assert_eq!(labels(&alone), labels(&device));
    assert_eq!(alone.gpu.kernels[0].time.unwrap().seconds, 0.6);
}

#[test]
fn the_old_submissions_end_in_commas_and_leave_those_of_a_name_unquoted() {
    let [device] = sections(
        "Kernel, Calls, Queued (ns), Queued (%), Submit (ns), Submit (%), Execute (ns), Execute (%),\n\
         blur[SIMD16, {64, 1, 1}, {16, 1, 1}], 3, 900, 100.00, 2100, 100.00, 6000, 100.00,\n",
    );
    assert_eq!((labels(&device), device.gpu.kernels[0].time.unwrap().seconds), (vec![("blur", 3)], 6e-6));
}

#[test]
fn only_copies_between_host_and_gpu_cross_the_link() {
    for (way, direction) in [
        ("H2S", Direction::ToDevice),
        ("S2M", Direction::ToHost),
        ("D2S", Direction::Other),
        ("D2D", Direction::Other),
        ("M2H", Direction::Other),
    ] {
        let [device] = sections(&table_of(&[&format!("zeCommandListAppendMemoryCopyRegion({way})")]));
        assert_eq!((device.gpu.transfers[0].direction, device.scope.copies), (direction, true), "{way}");
    }
    let undirected = table_of(&["solve", "zeCommandListAppendMemoryCopy"]);
    assert!(!sections::<1>(&undirected)[0].scope.copies && notes(&undirected).contains("does not give the direction"));
}

#[test]
fn a_launch_on_two_tiles_counts_once() {
    let log = table_of(&["Tile #0: \"solve(int, int)\"", "Tile #1: \"solve(int, int)\""]);
    assert_eq!(labels(&sections::<1>(&log)[0]), [("solve", 2)]);
    assert!(notes(&log).contains("several tiles"));
}

#[test]
fn sycl_kernels_are_named_after_their_types() {
    let [device] = sections(&table_of(&["_ZTSZ4mainE5Relax", "\"sweep(sycl::_V1::queue&)::{lambda(auto:1)#2}\""]));
    assert_eq!(labels(&device), [("Relax", 2), ("sweep", 2)]);
    assert_eq!(device.platform.programming_model, Some(ProgrammingModel::Sycl));
}

#[test]
fn a_table_that_lacks_rows_or_a_cell_is_incomplete() {
    let whole = fixture("onetrace-opencl.txt");
    let without = |word: &str| whole.lines().filter(|line| !line.contains(word)).collect::<Vec<_>>().join("\n");
    for log in [without("histogram"), without("WriteBuffer"), whole.replace("75000000,", "")] {
        let [device] = sections(&log);
        assert!(device.scope.incomplete && !device.scope.copies, "{log}");
    }
}

#[test]
fn work_on_the_cpu_and_a_process_without_work_yield_only_a_note() {
    let on_cpu = fixture("onetrace-opencl.txt").replace("CL GPU", "CL CPU");
    assert!(read(&on_cpu).sections.is_empty() && notes(&on_cpu).contains("ran on the CPU"));
    let of_shell = "=== Device Timing Summary ===\n\nTotal Execution Time (ns): 5100000\n\n";
    assert!(read(of_shell).sections.is_empty() && notes(of_shell).contains("no GPU work"));
    assert_eq!(read(&format!("{}{of_shell}", fixture("onetrace-opencl.txt"))).sections.len(), 1);
}

#[test]
fn the_name_of_a_file_gives_its_rank() {
    for (path, rank) in [
        ("out/run.40211.3.txt", Some(3)),
        ("run.40211.12", Some(12)),
        ("out/rank_5.app.40211/device_timing.txt", Some(5)),
        ("run.40211.txt", None),
        ("unitrace-2.3.txt", None),
    ] {
        let profile = offlens_readers::read(path, fixture("onetrace-opencl.txt").as_bytes()).unwrap();
        assert_eq!(profile.sections[0].process.rank, rank, "{path}");
    }
}

#[test]
fn a_timeline_has_each_command_with_its_start() {
    let [trace, _] = sections(&fixture("unitrace-timeline.txt"));
    assert_eq!((trace.kind.content, trace.order.timeline.spans.len()), (Content::Trace, 5));
    let [old] = sections(&fixture("onetrace-timeline.txt"));
    assert_eq!(labels(&old), [("blur", 2)]);
    assert_eq!(old.order.timeline.spans[0].start, 0.04126);
    let [cut] = sections(fixture("onetrace-timeline.txt").trim_end_matches("551 (end)\n"));
    assert!(cut.scope.incomplete);
}

#[test]
fn counters_give_bytes_and_the_busiest_pipeline() {
    let [counted] = sections(&fixture("unitrace-counters.txt"));
    let counters = &counted.gpu.kernels[0].counters;
    assert_eq!((counters.dram_bytes, counters.compute_share), (Some(804e6), Some(0.09125)));
    let [_, timed] = sections(&(fixture("unitrace-counters.txt") + &fixture("onetrace-opencl.txt")));
    assert_eq!(timed.wall_seconds, None);
}

#[test]
fn the_plugins_threads_add_up_and_its_ranks_do_not() {
    let [process] = sections(&fixture("plugin.txt"));
    assert_eq!(labels(&process), [("advance_l131", 600), ("flux_l84", 500)]);
    assert_eq!(process.gpu.kernels[1].time.unwrap().seconds, 1.5);
    assert_eq!(kind_of_call(&process, "Compiling"), CallKind::Compile);
    assert_eq!(read(&fixture("plugin.txt").repeat(2)).sections.len(), 2);
}

#[test]
fn a_total_that_the_plugin_rounded_comes_from_the_mean() {
    let [process] = sections(&fixture("plugin.txt").replace("1.50e+06   3000.00", "1.50e+06   3004.00"));
    assert_eq!(process.gpu.kernels[1].time.unwrap().seconds, 1.502);
}

#[test]
fn the_plugins_old_form_has_times_and_no_counts() {
    let log = fixture("plugin-old.txt");
    let [process] = sections(&log);
    assert_eq!(process.gpu.kernels[0].time.unwrap().seconds, 1.7125);
    assert!(
        process.gpu.transfers.iter().all(|row| row.bundled)
            && process.scope.incomplete
            && notes(&log).contains("does not count")
    );
}

#[test]
fn a_cut_or_wrapped_plugin_profile_is_incomplete() {
    let log = fixture("plugin.txt");
    let cut = &log[..log.find("Kernel 1                  :   1.5").unwrap()];
    for log in [cut, &log.replace("   3150.00", "\n3150.00")] {
        assert!(sections::<1>(log)[0].scope.incomplete, "{log}");
    }
}
