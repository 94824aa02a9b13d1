//! Other tools' traces get a note, and other JSON is left alone.

use super::*;

#[test]
fn another_tools_trace_is_named_and_not_read() {
    let span = |category, name, arguments| json!({"ph": "X", "cat": category, "name": name, "pid": 1, "tid": 1, "ts": 0, "dur": 9, "args": arguments});
    let lane = |name| json!({"ph": "M", "name": "process_name", "pid": 1, "args": {"name": name}});
    for (event, words) in [
        (span("", "ExecuteCompiler", json!({})), "`-ftime-trace`"),
        (span("", "HostToDev", json!({"detail": "Size=8B"})), "LIBOMPTARGET_INFO"),
        (span("devtools.timeline", "Paint", json!(null)), "web browser"),
        (span("GPU", "solve", json!({"GUID": 1, "Parent GUID": 0})), "--apex:tasktree"),
        (span("[for]", "solve", json!({})), "Kokkos"),
        (span("gpu_op", "solve", json!({"id": "1"})), "unitrace"),
        (lane("/device:GPU:0"), "JAX or TensorFlow"),
        (json!({"ph": "X", "name": "add", "pid": "CUDA functions", "ts": 1, "dur": 1}), "torch.profiler.profile"),
        (span("Kernel", "solve", json!({"block_x": "32"})), "does not know"),
    ] {
        let events = [span("cpu_op", "zeInit", json!({})), event];
        for file in [trace_of(&events), json!(events).to_string()] {
            let profile = read(file);
            assert!(profile.sections.is_empty() && notes(&profile).contains(words), "{words}: {}", notes(&profile));
        }
    }
}

#[test]
fn the_json_of_nsys_and_rocprofv3_is_refused_without_keeping_a_line() {
    for (file, words) in [
        ("{\"data\":[\"TOKEN=secret\"]}\n{\"Type\":79,\"CudaEvent\":{}}\n", "`.nsys-rep`"),
        ("{\"type\":\"String\",\"id\":\"0\",\"value\":\"TOKEN=secret\"}\n", "`.nsys-rep`"),
        ("{\"rocprofiler-sdk-tool\":[{\"metadata\":{\"TOKEN\":\"secret\"}}]}", "`.db`"),
    ] {
        let profile = read(file);
        assert!(notes(&profile).contains(words) && !format!("{profile:?}").contains("secret"), "{file}");
    }
}

#[test]
fn other_json_is_read_as_text() {
    let long = json!({"outcome": "healthy", "rows": vec![json!({"traceEvents": [{"ph": "X", "ts": 1}]}); 3000]});
    for file in [
        json!({"offlens_analysis": 2, "profile": {}}).to_string(),
        json!({"deviceProperties": {"colour": "red"}}).to_string(),
        json!([{"Time (%)": 50.0, "Name": "solve"}]).to_string(),
        json!([{"ph": 7, "sample": "water"}]).to_string(),
        format!("{long:#}"),
        format!("{long:#}")[..100_000].into(),
        format!("{long:#}").replace("  ]\n}", "Launch CUDA kernel"),
        "[node1:42] {\"traceEvents\": []}".into(),
    ] {
        assert_eq!(read(&file), offlens_readers::read("trace.json", file.as_bytes()).unwrap(), "{file:.60}");
    }
}
