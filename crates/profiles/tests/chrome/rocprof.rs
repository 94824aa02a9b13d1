//! What is read of rocprof v1's traces.

use offlens_model::{
    Direction::{ToDevice, ToHost},
    Shape,
};

use super::*;

/// The times are microseconds after the first hour.
fn row(lane: u32, stream: u32, name: &str, [start, end]: [u64; 2], mut columns: Value) -> Value {
    let stamp = |microseconds: u64| json!((3_600_000_000_123 + microseconds * 1000).to_string());
    let common = [("BeginNs", stamp(start)), ("EndNs", stamp(end)), ("pid", json!("517")), ("tid", json!("517"))];
    for (key, value) in common {
        columns[key] = value;
    }
    columns["Name"] = name.into();
    json!({"ph": "X", "name": name, "pid": lane.to_string(), "tid": stream.to_string(), "ts": "1", "dur": "1", "args": columns})
}

fn call(name: &str, times: [u64; 2], arguments: &str) -> Value {
    row(2, 517, name, times, json!({ "args": format!("( {arguments})") }))
}

fn work(lane: u32, stream: u32, name: &str, times: [u64; 2]) -> Value {
    row(lane, stream, name, times, json!({"dev-id": "2", "queue-id": "0"}))
}

pub fn hip_trace() -> String {
    let launch = "kernel(relax(float*, int)) function_address(0x20) numBlocks({z(1) y(3) x(40}) \
                  dimBlocks({z(1) y(1) x(256}) args(0x7f) sharedMemBytes(0) stream(1)";
    let events = [
        json!({}),
        json!({"args": {"name": "CPU HIP API"}, "ph": "M", "pid": 2, "name": "process_name"}),
        row(0, 517, "step 1", [0, 900], json!({})),
        row(0, 517, "a mark", [5, 5], json!({})),
        work(1, 0, "CopyHostToDevice", [20, 90]),
        // By the GPU's clock, this copy starts before its call.
        work(1, 0, "CopyHostToDevice", [95, 150]),
        work(1, 2, "CopyDeviceToHost", [410, 420]),
        work(1, 1, "CopyDeviceToHost", [700, 720]),
        work(1, 0, "FillBuffer", [800, 810]),
        call("hipMemcpy", [10, 100], "dst(0x1) src(0x2) sizeBytes(4000) kind(1)"),
        call("hipMemcpy2D", [110, 170], "dst(0x1) dpitch(64) src(0x2) spitch(64) width(50) height(4) kind(4)"),
        call("hipMemcpy", [180, 190], "dst(0x1) src(0x2) sizeBytes(999) kind(0)"),
        call("hipLaunchKernel", [200, 210], launch),
        call("hipMemcpyDtoHAsync", [300, 305], "dst(0x1) src(0x2) sizeBytes(8) stream(1)"),
        call("hipMemcpyAsync", [400, 405], "dst(0x1) src(0x2) sizeBytes(64) kind(2) stream(2)"),
        work(8, 1, "relax(float*, int)", [220, 690]),
        work(520, 1, "<barrier packet>", [690, 695]),
        json!({"ts": 1, "ph": "s", "cat": "DataFlow", "id": 0, "pid": 2, "tid": 517, "name": "dep"}),
    ];
    let agents = json!({
        "Agent1.DeviceType": "CPU", "Agent1.Node": "0", "Agent1.MarketingName": "AMDEPYC7742",
        "Agent2.DeviceType": "GPU", "Agent2.Node": "1", "Agent2.MarketingName": "AMDRadeonGraphics",
        "Agent3.DeviceType": "GPU", "Agent3.Node": "2", "Agent3.MarketingName": "AMDInstinctMI210",
        "Agent3.Name": "gfx90a", "Agent3.ComputeUnit": "104",
    });
    format!(r#"{{ "traceEvents":{}, "otherData": {agents} }}"#, json!(events))
}

#[test]
fn each_copy_has_the_size_of_its_call_and_each_kernel_the_shape() {
    let section = only_section(hip_trace());
    assert_eq!((copy_totals(&section, ToDevice), copy_totals(&section, ToHost)), ((2, Some(4200)), (2, Some(72))));
    assert_eq!(kernel_totals(&section), (1, 470_000));
    assert_eq!(section.gpu.kernels[0].shape, Some(Shape { blocks: 120, threads: 256 }));
    assert_eq!(["step", "a mark"].map(|name| host_totals(&section, name)), [Some((1, 900_000)), None]);
    assert!(section.scope.copies && section.scope.launches && section.notes.is_empty());
    assert_eq!((section.process.pid, section.gpu.fills.unwrap().count), (Some(517), 1));
    let device = section.platform.device;
    assert_eq!((device.name.as_deref(), device.architecture.as_deref()), (Some("AMD Instinct MI210"), Some("gfx90a")));
}

#[test]
fn the_copies_of_hsa_have_the_direction_of_their_call() {
    let dispatch = json!({"gpu-id": "1", "queue-id": "0", "grd": "1000", "wgr": "64", "arch_vgpr": "12", "scr": "48"});
    let mut events = vec![
        row(7, 517, "relax() [clone .kd]", [200, 300], dispatch),
        row(3, 517, "hsa_amd_memory_async_copy", [12, 14], json!({})),
        row(1, 517, "async-copy", [20, 90], json!({})),
        row(1, 517, "async-copy", [420, 490], json!({})),
    ];
    let without_calls = read(trace_of(&events));
    assert!(!without_calls.sections[0].scope.copies && notes(&without_calls).contains("`--hip-trace` alone"));

    events.push(call("hipMemcpy", [10, 100], "dst(0x1) src(0x2) sizeBytes(4000) kind(1)"));
    events.push(call("hipMemcpyWithStream", [400, 500], "dst(0x1) src(0x2) sizeBytes(16) kind(2) stream(1)"));
    let section = only_section(trace_of(&events));
    assert_eq!((copy_totals(&section, ToDevice), copy_totals(&section, ToHost)), ((1, Some(4000)), (1, Some(16))));
    let kernel = &section.gpu.kernels[0];
    assert_eq!((kernel.name.as_deref(), kernel.shape), (Some("relax()"), Some(Shape { blocks: 16, threads: 64 })));
    assert_eq!((kernel.resources.registers, kernel.resources.scratch_bytes), (Some(12), Some(48)));
}

#[test]
fn where_a_copy_is_missing_no_size_is_guessed() {
    let profile = read(trace_of(&[
        work(1, 0, "CopyHostToDevice", [50, 60]),
        work(1, 0, "CopyDeviceToHost", [110, 120]),
        call("hipMemcpyAsync", [10, 12], "dst(0x1) src(0x2) sizeBytes(1) kind(1) stream(0)"),
        call("hipMemcpyAsync", [20, 22], "dst(0x1) src(0x2) sizeBytes(2) kind(1) stream(0)"),
        call("hipMemcpy", [100, 130], "dst(0x1) src(0x2) sizeBytes(3) kind(2)"),
    ]));
    let section = &profile.sections[0];
    assert_eq!((copy_totals(section, ToDevice), copy_totals(section, ToHost)), ((1, None), (1, Some(3))));
    assert!(!section.scope.copies && notes(&profile).contains("no size"));
}

#[test]
fn older_versions_repeat_a_call_and_name_no_process() {
    let mut events = [
        work(1, 0, "CopyHostToDevice", [20, 30]),
        call("hipMemcpy", [10, 38], "dst(0x1) src(0x2) sizeBytes(24) kind(1)"),
        call("hipMemcpyToSymbol", [10, 40], "symbol(0x1) src(0x2) sizeBytes(24) offset(0) kind(1)"),
        work(6, 1, "relax", [50, 60]),
    ];
    for event in &mut events {
        event["args"]["pid"] = event["pid"].clone();
    }
    let section = only_section(trace_of(&events));
    assert_eq!((copy_totals(&section, ToDevice), kernel_totals(&section)), ((1, Some(24)), (1, 10_000)));
    assert!(section.scope.copies);
}

#[test]
fn each_process_is_a_section() {
    let mut events = [work(6, 1, "relax", [50, 60]), work(7, 1, "relax", [50, 80])];
    events[1]["args"]["pid"] = "518".into();
    let sections = read(trace_of(&events)).sections;
    let found: Vec<_> = sections.iter().map(|section| (section.process.pid, kernel_totals(section))).collect();
    assert_eq!(found, [(Some(517), (1, 10_000)), (Some(518), (1, 30_000))]);
}

#[test]
fn ranges_alone_get_a_note() {
    let profile = read(trace_of(&[row(0, 517, "step", [0, 900], json!({}))]));
    assert!(profile.sections.is_empty() && notes(&profile).contains("shows no kernel"));
}
