//! What is read of PyTorch's traces, in each version and for each vendor.

use offlens_model::{
    Direction::{Other, ToDevice, ToHost},
    HostMemory, Shape, TimePart, Vendor,
};

use super::*;

fn span(category: &str, name: &str, [start, length]: [u64; 2], arguments: Value) -> Value {
    let is_of_gpu = matches!(category, "kernel" | "gpu_memcpy" | "gpu_user_annotation" | "cuda_sync");
    let (pid, tid) = if is_of_gpu { (1, 7) } else { (4242, 4242) };
    json!({"ph": "X", "cat": category, "name": name, "pid": pid, "tid": tid, "ts": start, "dur": length, "args": arguments})
}

fn kernel() -> Value {
    span("kernel", "solve", [100, 20], json!({"correlation": 1, "device": 1, "stream": 7}))
}

#[test]
fn a_loop_that_reads_each_result() {
    let section = only_section(ITEM);
    assert_eq!(kernel_totals(&section), (200, 460_713));
    assert_eq!(copy_totals(&section, ToHost), (200, Some(800)));
    assert_eq!(host_totals(&section, "aten::item").unwrap().0, 200);
    assert_eq!(host_totals(&section, "cudaStreamSynchronize").unwrap().0, 200);
    let kernel = &section.gpu.kernels[0];
    assert_eq!((kernel.shape, kernel.resources.registers), (Some(Shape { blocks: 1, threads: 512 }), Some(32)));
    assert!(section.scope.launches && section.scope.copies && !section.scope.incomplete);
}

#[test]
fn uploads_from_pageable_memory() {
    let section = only_section(PAGEABLE);
    assert_eq!(kernel_totals(&section), (24, 606_125));
    assert_eq!(copy_totals(&section, ToDevice), (8, Some(536_870_912)));
    let upload = section.gpu.transfers.iter().find(|transfer| transfer.direction == ToDevice).unwrap();
    assert_eq!(upload.memory, Some(HostMemory::Pageable));
    assert_eq!(section.gpu.fills.unwrap().count, 8);
    assert_eq!((section.process.pid, section.wall_seconds.map(nanoseconds)), (Some(3400), Some(185_943_668)));
    let device = section.platform.device;
    assert_eq!(device.name.as_deref(), Some("NVIDIA H100 80GB HBM3"));
    assert_eq!((device.architecture.as_deref(), device.compute_units), (Some("9.0"), Some(132)));
}

#[test]
fn the_names_of_2021() {
    let section = only_section(
        r#"[{"ph": "X", "cat": "Operator", "name": "ProfilerStep#5", "pid": 55, "tid": "55", "ts": 1623212388426000,
             "dur": 900, "args": {"External id": 4}},
            {"ph": "X", "cat": "Memcpy", "name": "Memcpy DtoH (Device -> Pinned)", "pid": 0, "tid": "stream 7",
             "ts": 1623212388426100, "dur": 3, "args": {"correlation": 8, "bytes": 64}},
            {"ph": "X", "cat": "Kernel", "name": "scale", "pid": 0, "tid": "stream 7", "ts": 1623212388426200, "dur": 2,
             "args": {"correlation": 9, "grid": [5, 2, 1], "block": [32, 4, 1], "shared memory": 6400}},
            {"ph": "X", "cat": "Runtime", "name": "cudaLaunchKernel", "pid": 55, "tid": "55", "ts": 1623212388426190,
             "dur": 6, "args": {"correlation": 9, "correlation": 9}}]"#,
    );
    assert_eq!((kernel_totals(&section), copy_totals(&section, ToHost)), ((1, 2000), (1, Some(64))));
    let kernel = &section.gpu.kernels[0];
    assert_eq!((kernel.shape, kernel.resources.shared_bytes), (Some(Shape { blocks: 10, threads: 128 }), Some(6400)));
    assert_eq!(section.gpu.transfers[0].memory, Some(HostMemory::Pinned));
    assert_eq!(host_totals(&section, "ProfilerStep"), Some((1, 900_000)));
    assert_eq!((section.process.pid, section.wall_seconds), (Some(55), None));
}

#[test]
fn a_call_of_hip_gives_the_size_and_the_direction_that_its_copy_lacks() {
    let call = |id: u64, kind: &str| {
        span("cuda_runtime", "hipMemcpyAsync", [id * 100, 9], json!({"correlation": id, "size": "2560", "kind": kind}))
    };
    let copy = |id: u64, name| span("gpu_memcpy", name, [id * 100 + 10, 5], json!({"correlation": id}));
    let section = only_section(trace_of(&[
        copy(1, "Memcpy HtoD (Host -> Device)"),
        copy(2, "Memcpy DtoD (Device -> Device)"),
        copy(3, "Memcpy DtoD (Device -> Device)"),
        call(1, "1"),
        call(2, "2"),
        call(3, "3"),
    ]));
    assert_eq!([ToDevice, ToHost, Other].map(|way| copy_totals(&section, way)), [(1, Some(2560)); 3]);
    assert_eq!(section.platform.device.vendor, Some(Vendor::Amd));
}

#[test]
fn a_grid_in_threads_is_not_taken_for_blocks() {
    let launch = |id: u64, call| span("cuda_runtime", call, [id * 100, 9], json!({"correlation": id}));
    let kernel = |id: u64, name| {
        span("kernel", name, [id * 100 + 10, 5], json!({"correlation": id, "grid": [512, 1, 1], "block": [256, 1, 1]}))
    };
    let launches = [launch(1, "hipLaunchKernel"), launch(2, "hipExtModuleLaunchKernel")];
    let section = only_section(trace_of(&[launches, [kernel(1, "add"), kernel(2, "gemm")]].concat()));
    let shapes: Vec<_> = section.gpu.kernels.iter().map(|kernel| kernel.shape).collect();
    assert_eq!(shapes, [Some(Shape { blocks: 512, threads: 256 }), None]);
}

#[test]
fn a_recording_that_far_outlasts_its_events_is_no_wall_time() {
    let wall_time = |length| {
        let recording = span("Trace", "PyTorch Profiler (0)", [99, length], json!({}));
        only_section(trace_of(&[kernel(), recording])).wall_seconds.map(nanoseconds)
    };
    assert_eq!([22, 60].map(wall_time), [Some(22_000), None]);
}

#[test]
fn the_copies_of_xpu() {
    let copy = |name, bytes: u64| span("gpu_memcpy", name, [bytes, 1], json!({"correlation": bytes, "bytes": bytes}));
    let section = only_section(trace_of(&[
        span("xpu_runtime", "urEnqueueKernelLaunch", [90, 5], json!({"correlation": 1})),
        kernel(),
        copy("Memcpy M2D (MEMORY -> DEVICE)", 10),
        copy("Memcpy D2H (DEVICE -> HOST)", 20),
        copy("Memcpy D2D (DEVICE -> DEVICE)", 30),
    ]));
    let copies: Vec<_> = section.gpu.transfers.iter().map(|copy| (copy.direction, copy.memory, copy.bytes)).collect();
    let (pageable, pinned) = (Some(HostMemory::Pageable), Some(HostMemory::Pinned));
    assert_eq!(copies, [(ToDevice, pageable, Some(10)), (ToHost, pinned, Some(20)), (Other, None, Some(30))]);
    assert_eq!(section.platform.device.vendor, Some(Vendor::Intel));
}

#[test]
fn annotations_and_waits_on_the_gpus_lane_are_no_work() {
    let repeats = ["gpu_user_annotation", "cuda_sync"].map(|category| span(category, "step", [90, 50], json!({})));
    let section = only_section(trace_of(&[&[kernel()], &repeats[..]].concat()));
    assert_eq!(kernel_totals(&section), (1, 20_000));
    assert!(section.gpu.transfers.is_empty() && section.host.calls.is_empty());
}

#[test]
fn only_the_profilers_own_overhead_is_set_apart() {
    let profilers_microseconds = |overhead: &str| {
        let launch = |id: u64| span("cuda_runtime", "cudaLaunchKernel", [id * 1000, 5], json!({"correlation": id}));
        let kernel = |id: u64| span("kernel", "solve", [id * 1000 + 10, 20], json!({"correlation": id}));
        let overhead =
            json!({"ph": "X", "cat": "overhead", "name": overhead, "pid": -1, "tid": 0, "ts": 1200, "dur": 700});
        let section = only_section(trace_of(&[launch(1), kernel(1), overhead, launch(2), kernel(2)]));
        nanoseconds(section.time_split.unwrap().parts()[TimePart::Profiler]) / 1000
    };
    assert_eq!(["Activity Buffer Request", "Lazy Function Loading"].map(profilers_microseconds), [700, 0]);
}

#[test]
fn the_metadata_gives_the_rank_the_host_and_the_gpu_and_nothing_else() {
    let secret = "planted-secret-7f3a";
    let mut trace = json!({
        "deviceProperties": [{"id": 0, "name": "NVIDIA T400"}, {"id": 1, "name": "NVIDIA A100", "uuid": secret}],
        "host_name": "node17",
        "API_TOKEN": secret,
        "SLURM_PROCID": "3",
        "environment": {"API_TOKEN": secret},
        "otherData": {"CMD": secret},
        "WARNING": [secret],
        "traceName": secret,
        "traceEvents": [
            {"ph": "M", "name": "process_name", "pid": 4242, "args": {"name": secret}},
            span("cpu_op", "aten::add", [1, 2], json!({"External id": 1, "Concrete Inputs": [secret]})),
            kernel(),
        ],
    });
    let profile = read(trace.to_string());
    assert!(!format!("{profile:?}").contains(secret));
    let section = &profile.sections[0];
    assert_eq!((section.process.rank, section.process.host.as_deref()), (Some(3), Some("node17")));
    assert_eq!(section.platform.device.name.as_deref(), Some("NVIDIA A100"));

    trace["distributedInfo"] = json!({"backend": "nccl", "rank": 12});
    assert_eq!(only_section(trace.to_string()).process.rank, Some(12));
}

#[test]
fn a_trace_without_gpu_work_says_how_to_record_it() {
    let operator = span("cpu_op", "aten::add", [1, 50], json!({"External id": 1}));
    let launch = span("cuda_runtime", "cudaLaunchKernel", [5, 9], json!({"correlation": 1}));
    for events in [vec![operator.clone()], vec![operator, launch]] {
        let profile = read(trace_of(&events));
        assert!(notes(&profile).contains("ProfilerActivity.CUDA"));
        assert!(profile.sections.iter().all(|section| !section.scope.launches && !section.scope.copies));
    }
}

#[test]
fn what_makes_a_trace_misleading_is_noted() {
    let launch = |pid| json!({"ph": "X", "cat": "cuda_runtime", "name": "cuInit", "pid": pid, "ts": 1, "dur": 1, "args": {"correlation": 1}});
    let merged = read(trace_of(&[launch(10), launch(11), kernel()]));
    assert!(merged.sections[0].scope.interleaved && notes(&merged).contains("several processes"));

    let with_stack = read(trace_of(&[kernel(), span("python_function", "train.py(3): step", [1, 2], json!({}))]));
    assert!(notes(&with_stack).contains("with_stack=True"));

    let full =
        read(json!({"traceEvents": [kernel()], "WARNING": ["Exceeded max GPU buffer count (33 > 32)"]}).to_string());
    assert!(full.sections[0].scope.incomplete && notes(&full).contains("stopped recording"));

    let copy_kernel = span("kernel", "__amd_rocclr_copyBuffer", [200, 2], json!({}));
    let by_kernel = read(trace_of(&[kernel(), copy_kernel]));
    assert!(!by_kernel.sections[0].scope.copies && notes(&by_kernel).contains("kernels of its own"));
    assert_eq!(kernel_totals(&by_kernel.sections[0]).0, 1);
}

#[test]
fn a_beginning_and_an_end_make_one_span() {
    let begin = |category, name, tid, start| json!({"ph": "B", "cat": category, "name": name, "pid": 1, "tid": tid, "ts": start, "args": {"External id": 1}});
    let end = |tid, time| json!({"ph": "E", "pid": 1, "tid": tid, "ts": time});
    let mut events = vec![
        begin("user_annotation", "step 1", 1, 0),
        begin("cpu_op", "aten::mm", 1, 10),
        begin("kernel", "gemm", 7, 15),
        end(1, 20),
        end(7, 45),
        end(1, 50),
        end(1, 60),
    ];
    let section = only_section(trace_of(&events));
    assert_eq!(["step", "aten::mm"].map(|name| host_totals(&section, name)), [Some((1, 50_000)), Some((1, 10_000))]);
    assert_eq!((kernel_totals(&section), section.scope.incomplete), ((1, 30_000), false));

    events.push(begin("kernel", "gemm", 7, 70));
    let section = only_section(trace_of(&events));
    assert_eq!((kernel_totals(&section), section.scope.incomplete), ((1, 30_000), true));
}
