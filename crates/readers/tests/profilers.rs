//! What the readers of profilers put into the model, beyond the totals, and what they say of damage.

use offlens_model::{
    CallKind, Cause, Direction, GpuActivity, HostActivity, HostMemory, Kernel, Language, Layer, Location, NodeKind,
    Profile, ProgrammingModel, Section, Shape, Timing, limits,
};

fn fixture(name: &str) -> String {
    std::fs::read_to_string(format!("{}/../../fixtures/logs/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn read(text: &str) -> Profile {
    offlens_readers::read("log", text.as_bytes()).unwrap()
}

#[track_caller]
fn section(name: &str) -> Section {
    let [section] = read(&fixture(name)).sections.try_into().unwrap();
    section
}

fn notes(text: &str) -> String {
    let profile = read(text);
    let notes = profile.inputs[0].notes.iter().chain(profile.sections.iter().flat_map(|section| &section.notes));
    notes.map(|note| note.text.as_str()).collect()
}

fn calls(section: &Section) -> Vec<(&str, Layer, CallKind, u64)> {
    section.host.calls.iter().map(|call| (&*call.name, call.layer, call.kind, call.count)).collect()
}

#[track_caller]
fn assert_near(found: Option<f64>, expected: f64) {
    assert!(found.is_some_and(|found| (found / expected - 1.0).abs() < 5e-3), "{found:?} for {expected}");
}

#[test]
fn a_trace_gives_shapes_host_memory_and_times() {
    for name in [
        "nvprof/trace.txt",
        "nvprof/trace.csv",
        "nsys/trace.txt",
        "nsys/trace-2020.txt",
        "nsys/trace-french.txt",
        "nsys/trace.csv",
    ] {
        let trace = section(name);
        let advect = &trace.gpu.kernels[0];
        assert_eq!(
            (&*advect.label, advect.shape, advect.resources.registers),
            ("advect", Some(Shape { blocks: 4096, threads: 256 }), Some(40)),
            "{name}"
        );
        let pinned = &trace.gpu.transfers[1];
        assert_eq!(
            (pinned.direction, pinned.memory, pinned.count, pinned.bytes),
            (Direction::ToHost, Some(HostMemory::Pinned), 3, Some(24)),
            "{name}"
        );
        assert_eq!(trace.gpu.transfers[0].memory, Some(HostMemory::Pageable), "{name}");
        let first = trace.order.timeline.spans[0];
        assert_eq!(
            (first.start, first.seconds, first.stream, trace.order.timeline.spans.len()),
            (0.25, 0.008, 7, 13),
            "{name}"
        );
        assert_eq!(trace.gpu.fills.map(|fills| fills.count), Some(1), "{name}");
    }
    assert_eq!(section("nvprof/trace.txt").platform.device.name.as_deref(), Some("GeForce GTX 107"));
    assert_eq!(section("nsys/trace.txt").platform.device.name.as_deref(), Some("NVIDIA A100-SXM4-40GB"));
}

#[test]
fn each_layer_of_host_calls_is_kept_apart() {
    for name in ["nsys/stats.txt", "nsys/stats-console.csv", "nsys/stats-grids-in-a-comment.txt"] {
        let expected = [
            ("step", Layer::Range, CallKind::Other, 3),
            ("poll", Layer::System, CallKind::Other, 2),
            ("ioctl", Layer::System, CallKind::Other, 40),
            ("cudaMalloc", Layer::Api, CallKind::Allocate, 2),
        ];
        assert_eq!(calls(&section(name))[..4], expected, "{name}");
    }
    assert_eq!(
        calls(&section("nsys/api-trace.txt")),
        [("cudaMalloc", Layer::Api, CallKind::Allocate, 1), ("cudaMemcpy", Layer::Api, CallKind::Copy(None), 2)]
    );
    assert_eq!(calls(&section("rocprof/hip_api_trace.csv"))[1], ("hipMemcpy", Layer::Api, CallKind::Copy(None), 2));
    assert_eq!(calls(&section("rocprof/summary.txt"))[4], ("hsa_queue_create", Layer::Construct, CallKind::Startup, 1));
}

#[test]
fn openacc_gives_places_and_a_range_repeats_no_kernel() {
    let summary = section("nvprof/openacc-and-nvtx.txt");
    let kernels: Vec<_> = summary
        .gpu
        .kernels
        .iter()
        .map(|kernel| (kernel.launches, kernel.location.as_ref().unwrap().line, kernel.reduction))
        .collect();
    assert_eq!(kernels, [(10, 41, false), (10, 41, true)]);
    let places: Vec<_> =
        summary.host.calls.iter().map(|call| call.location.as_ref().map(Location::to_string)).collect();
    assert_eq!(places, [None, Some("relax.f90:41".into()), Some("relax.f90:41".into()), None, None]);
    assert_eq!(
        (summary.platform.programming_model, summary.platform.language),
        (Some(ProgrammingModel::OpenAcc), Some(Language::Fortran))
    );

    let summary = section("nsys/openacc-and-unified-memory.txt");
    assert_eq!(
        (summary.gpu.kernels.len(), summary.gpu.kernels[0].location.as_ref().unwrap().to_string()),
        (1, "wave.c:41".into())
    );
    assert_eq!(
        (summary.gpu.transfers.len(), summary.gpu.transfers[0].cause, summary.gpu.paging.unwrap().cpu_faults),
        (1, Cause::Migration, Some(1072))
    );
}

#[test]
fn unified_memory_gives_migrations_and_faults() {
    for (name, seconds) in [("nvprof/unified-memory.txt", Some(0.0019)), ("nvprof/unified-memory.csv", None)] {
        let GpuActivity { transfers, paging, .. } = section(name).gpu;
        let up = &transfers[0];
        assert_eq!(
            (up.cause, up.count, up.bytes, up.time.map(|time| time.seconds)),
            (Cause::Migration, 128, Some(16 << 20), seconds)
        );
        assert_eq!(paging.map(|paging| (paging.gpu_fault_groups, paging.cpu_faults)), Some((Some(21), Some(72))));
    }
    assert_eq!(section("nvprof/unified-memory.txt").gpu.paging.unwrap().thrashes, Some(5));
    let trace = section("nvprof/trace-unified-memory.txt");
    assert_eq!((trace.gpu.kernels.len(), trace.gpu.transfers[0].bytes), (1, Some(65536)));
    assert_eq!(calls(&trace), [("cudaLaunchKernel", Layer::Api, CallKind::Launch, 1)]);
    assert_eq!(trace.gpu.paging.unwrap().gpu_fault_seconds, Some(0.0004));
}

#[test]
fn nvprof_metrics_are_per_launch() {
    for name in
        ["nvprof/metrics.txt", "nvprof/metrics.csv", "nvprof/metrics-per-launch.csv", "nvprof/metrics-per-launch.txt"]
    {
        let Section { gpu: GpuActivity { kernels, .. }, scope, .. } = section(name);
        let Kernel { launches, counters, resources, time, .. } = &kernels[0];
        assert_eq!((scope.replayed, *launches, *time, resources.occupancy), (true, 3, None, Some(0.75)));
        assert_eq!(
            [counters.fp64, counters.dram_bytes, counters.compute_share, counters.dram_share],
            [1.5e8, 2.88e8, 0.125, 0.2].map(Some)
        );
    }
}

/// `triad` adds and multiplies 2^26 doubles once each, and moves three arrays of them.
#[test]
fn nsight_compute_finds_the_known_work_of_a_triad() {
    for name in ["ncu/metrics.txt", "ncu/metrics.csv", "ncu/raw.csv", "ncu/details.txt"] {
        let report = section(name);
        let triad = report.gpu.kernels.iter().find(|kernel| &*kernel.label == "triad").unwrap();
        assert_eq!(
            (triad.shape, report.platform.device.architecture.as_deref()),
            (Some(Shape { blocks: 262_144, threads: 256 }), Some("9.0"))
        );
        assert_near(triad.counters.dram_bytes, 1.596e9);
        assert_near(triad.time.map(|time| time.seconds), 514e-6);
        match name {
            "ncu/details.txt" => assert_eq!((triad.counters.fp64, triad.counters.dram_share), (None, Some(0.9262))),
            _ => assert_near(triad.counters.fp64, 134_217_728.0),
        }
    }
    let raw = section("ncu/raw.csv");
    assert_eq!(
        (raw.platform.device.name.as_deref(), raw.platform.device.compute_units),
        (Some("NVIDIA H100 80GB HBM3"), Some(132))
    );
    assert_near(raw.gpu.kernels[0].counters.peak_dram, 3.352e12);
    assert_near(raw.gpu.kernels[0].counters.peak_fp64, 33.37e12);
}

#[test]
fn nsight_compute_in_its_old_shape_its_summary_and_without_its_kernel_line() {
    let old = section("ncu/details-2019.txt");
    let Kernel { shape, counters, time, .. } = &old.gpu.kernels[0];
    assert_eq!(
        (old.process.pid, old.process.rank, *shape, *time),
        (Some(612), None, Some(Shape { blocks: 4096, threads: 256 }), Some(Timing::single(0.002)))
    );
    assert_eq!([counters.dram_share, counters.memory_share, counters.dram_bytes], [0.5, 0.625, 9e8].map(Some));

    let summary = section("ncu/per-kernel.txt").gpu.kernels;
    let kernels: Vec<_> =
        summary.iter().map(|kernel| (&*kernel.label, kernel.launches, kernel.shape.unwrap().blocks)).collect();
    assert_eq!(kernels, [("advect", 3, 4096), ("norm", 3, 64)]);
    assert_near(summary[1].time.map(|time| time.seconds), 0.000_75);

    let text = fixture("ncu/details-2019.txt");
    let nameless = &read(&text[text.find("Section").unwrap()..]).sections[0].gpu.kernels[0];
    assert_eq!((&*nameless.label, nameless.counters.compute_share), ("unnamed kernel", Some(0.125)));
}

#[test]
fn amd_grids_count_work_items() {
    for name in ["rocprof/kernel_trace.csv", "rocprof/v1-results.csv"] {
        let Kernel { name, shape, resources, .. } = &section(name).gpu.kernels[0];
        assert_eq!(
            (name.as_deref(), *shape),
            (Some("advect(double*, double const*, int)"), Some(Shape { blocks: 4096, threads: 256 }))
        );
        assert_eq!((resources.registers, resources.scratch_bytes), (Some(40), Some(96)));
    }
}

#[test]
fn a_task_tree_has_one_structure_in_every_shape() {
    for name in ["tree-2021.txt", "tree-2.5.txt", "tree-2.6.txt", "treesummary-4-ranks.txt", "apex_tasktree.csv"] {
        let section = read(&fixture(&format!("apex/{name}"))).sections.remove(0);
        let top: Vec<_> =
            section.host.tree.iter().filter(|node| node.parent == Some(0)).map(|node| node.kind).collect();
        assert_eq!(top, [NodeKind::Dispatch, NodeKind::Dispatch, NodeKind::DeepCopy, NodeKind::DeepCopy], "{name}");
        let labels: Vec<_> = section.gpu.kernels.iter().map(|kernel| &*kernel.label).collect();
        assert_eq!(labels, ["advect - x", "Norm"], "{name}");
        let (norm, kernel) = (&section.host.tree[8], &section.host.tree[11]);
        assert_eq!((&*norm.label, kernel.kind, kernel.parent), ("Norm", NodeKind::Kernel(1), Some(10)), "{name}");
        assert_eq!((section.wall_seconds, section.notes.len()), (Some(10.0), 0), "{name}");
    }
    let old = section("apex/tree-2.4.txt");
    assert_eq!((old.host.tree.len(), old.host.tree[11].parent, old.gpu.kernels[1].launches), (16, Some(10), 100));
}

#[test]
fn a_call_inside_a_call_is_not_counted_twice() {
    let tree = section("apex/tree-2.5.txt");
    let copies: Vec<_> =
        calls(&tree).into_iter().filter(|call| call.0 == "hipMemcpyAsync").map(|call| (call.1, call.3)).collect();
    assert_eq!(copies, [(Layer::Construct, 100), (Layer::Api, 2)]);
}

#[test]
fn a_merged_tree_has_means_and_its_lists_sums() {
    let merged = section("apex/treesummary-4-ranks.txt");
    let node = &merged.host.tree[7];
    assert_eq!(
        (merged.process.merged, node.time, node.slowest_rank_seconds),
        (Some(4), Some(Timing::total(4.0)), Some(4.8))
    );
    assert_eq!((merged.gpu.kernels[0].launches, merged.gpu.kernels[0].time), (400, Some(Timing::total(16.0))));
}

#[test]
fn a_timer_that_never_stopped_has_no_time_and_depth_has_a_limit() {
    let line =
        |depth, percent, name| format!("{}|-> 10.0 - {percent}% [1] {{min=0.0, max=0.0}} {name}\n", "| ".repeat(depth));
    let tree = read(&(line(0, 100, "APEX MAIN") + &line(1, 0, "listener"))).sections.remove(0).host.tree;
    assert_eq!((tree[0].time.is_some(), tree[1].time), (true, None));
    let deep: String = (0..limits::TREE_DEPTH + 5).map(|depth| line(depth, 100, "recurse")).collect();
    assert_eq!(read(&deep).sections[0].host.tree.last().unwrap().parent, Some(limits::TREE_DEPTH as u32 - 2));
    assert!(notes(&deep).contains("deeper than the limit"));
}

#[test]
fn the_screen_summary_takes_bytes_from_counters_and_digits_from_shares() {
    let screen = section("apex/screen-2.5.txt");
    assert_eq!((screen.gpu.transfers[0].bytes, screen.gpu.kernels.len()), (Some(134_200_000), 2));
    assert_near(screen.gpu.kernels[1].time.map(|time| time.seconds), 0.000_76);
    assert_eq!(
        calls(&screen),
        [
            ("cudaMalloc", Layer::Api, CallKind::Allocate, 2),
            ("cuDevicePrimaryCtxRetain", Layer::Construct, CallKind::Startup, 1)
        ]
    );
    let launches: Vec<_> = section("apex/screen-2.6.txt").gpu.kernels.iter().map(|kernel| kernel.launches).collect();
    assert_eq!(launches, [200, 1_050_000]);
    let oldest = section("apex/screen-2015.txt");
    assert_eq!((oldest.wall_seconds, oldest.host.calls.len()), (Some(2.5), 1));
}

#[test]
fn a_loop_is_the_same_in_every_table() {
    for name in ["loops.txt", "loops.md", "loops-tabs-lost.txt", "loops-2.12.txt", "two-runs.txt", "expert_loops.csv"] {
        let Section { host: HostActivity { loops, .. }, scope, .. } = section(&format!("maqao/{name}"));
        let hot = &loops[0];
        let place = (
            hot.module.as_deref(),
            hot.function.as_deref(),
            hot.location.as_ref().map(Location::to_string),
            hot.last_line,
        );
        assert_eq!(place, (Some("wave"), Some("flux_x"), Some("flux.f90:40".into()), Some(58)), "{name}");
        assert_eq!(
            [Some(hot.coverage), hot.seconds, hot.vectorized, hot.speedup_fp_vectorized, hot.speedup_fully_vectorized],
            [0.4, 8.0, 0.1, 2.0, 4.0].map(Some),
            "{name}"
        );
        assert_eq!((loops[2].coverage, loops[2].innermost, loops[2].strides), (0.05, Some(false), None), "{name}");
        assert_eq!(
            (&loops[3].location, loops[3].speedup_fully_vectorized, scope.incomplete),
            (&None, None, false),
            "{name}"
        );
    }
    assert_eq!(
        section("maqao/loops.txt").host.loops[0].strides.map(|strides| (strides.unit, strides.indirect)),
        Some((3.0, 1.0))
    );
    assert_eq!(section("maqao/loops-2.12.txt").host.loops[0].imbalance, None);
    let outer = &section("maqao/lprof_loops.csv").host.loops[2];
    assert_eq!((outer.coverage, outer.imbalance), (0.05, Some(1.25)));
    let functions = section("maqao/functions.txt").host.functions;
    assert_eq!(
        functions.iter().map(|row| (&*row.name, row.coverage)).collect::<Vec<_>>(),
        [("flux_x", 0.46), ("update", 0.3), ("halo_pack", 0.15)]
    );
}

#[test]
fn what_is_missing_or_damaged_is_named() {
    let without = |name, word: &str| {
        fixture(name).lines().filter(|line| !line.contains(word)).map(|line| format!("{line}\n")).collect()
    };
    let narrow = |name, width| {
        fixture(name).lines().map(|line| line.chars().take(width).chain(['\n']).collect::<String>()).collect()
    };
    let cases: [(String, &str); 15] = [
        (fixture("maqao/default-view.txt"), "Columns Filter"),
        ("Global Metrics\nTotal Time (s)\t20.0".into(), "Copy MAQAO's Loops page"),
        (fixture("rocprof/kernel_stats.csv").replace("\"Name\",", ""), "header lacks a column"),
        (fixture("nsys/trace.csv").replace("67.109", "#VALUE!"), "of its numbers is damaged"),
        (fixture("maqao/default-view.txt"), "Show Full Profile"),
        (without("nvprof/summary.txt", "advect"), "less than 100"),
        (without("nsys/stats.txt", "norm"), "less than 100"),
        (without("nvprof/summary.csv", ",%,"), "lacks its unit"),
        (without("apex/tree-2.5.txt", "MAIN"), "does not begin with its root"),
        (without("apex/tree-2.5.txt", "Remainder"), "cut or filtered"),
        (narrow("nsys/stats-2020.txt", 64), "header lacks a column"),
        (narrow("nvprof/summary.txt", 86), "cut or wrapped"),
        (fixture("rocprof/memory_copy_trace.csv").replace("1730000250000001", "1.73E+15"), "spreadsheet"),
        (fixture("nvprof/summary.txt").lines().next().unwrap().into(), "--log-file"),
        (without("nsys/stats.txt", "double") + "SKIPPED: a.sqlite does not contain CUDA kernel data.", "recorded none"),
    ];
    for (text, cause) in cases {
        assert!(notes(&text).contains(cause), "{cause}: {}", notes(&text));
    }
}

#[test]
fn the_tables_of_other_tools_are_not_taken_for_ours() {
    for text in [
        "Name | Time | Time(%) | Calls | Average | Min | Max |\nzeModuleCreate | 90.50ms | 100.00% | 1 | 90.50ms | 90.50ms | 90.50ms |",
        "% time     seconds  usecs/call     calls    errors syscall\n 99.0    0.5   12   400   3  read",
        "Name  Calls  Total Time  Average\nsolve  10  2.5  0.25",
        "==4101== Memcheck, a memory error detector\nElapsed time: 2.5 seconds",
        "Name    Stmts   Miss  Coverage\nwave.py   120   6   95%",
    ] {
        assert_eq!(read(text).sections, [], "{text}");
    }
}
