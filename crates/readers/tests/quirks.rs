//! Versions of tools that print the usual shape with another meaning, and pages that reshape a log.

use offlens_model::{CallKind, Layer, Section, Shape};

#[track_caller]
fn section(text: &str) -> Section {
    let [section] = offlens_readers::read("log", text.as_bytes()).unwrap().sections.try_into().unwrap();
    section
}

#[test]
fn the_rate_tells_which_megabyte_an_old_nvprof_means() {
    let bytes = |rate| {
        let header = "   Start  Duration   Grid Size   Block Size   Regs*  SSMem*  DSMem*      Size  Throughput          \
             Device  Context  Stream  Name";
        let row = format!(
            "100.00ms  1.0000ms           -            -       -       -       -  4.0000MB  {rate}  Tesla K20m \
                 (0)        1       2  [CUDA memcpy HtoD]"
        );
        section(&format!("{header}\n{row}")).gpu.transfers[0].bytes
    };
    assert_eq!([bytes("4.0000GB/s"), bytes("3.9063GB/s")], [Some(4_000_000), Some(4 << 20)]);
}

#[test]
fn a_table_copied_from_the_nsight_systems_window_is_read() {
    let table = section(
        "Time\tTotal Time\tInstances\tAvg\tMed\tMin\tMax\tStdDev\tName\n100.0%\t8.000 ms\t40\t200.000 μs\t200.000 \
         μs\t190.000 μs\t210.000 μs\t5.000 μs\tadvect(double *)\n",
    );
    assert_eq!((table.gpu.kernels[0].launches, table.gpu.kernels[0].time.unwrap().seconds), (40, 0.008));
}

#[test]
fn an_nsight_systems_table_is_known_without_its_shares() {
    let table = section(
        "| Total Time (ns) | Num Calls | Med (ns) | Name |\n|---|---|---|---|\n| 9000 | 3 | 3000.0 | cudaMalloc |",
    );
    assert_eq!((table.host.calls[0].count, table.host.calls[0].kind), (3, CallKind::Allocate));
}

#[test]
fn rocprof_lists_things_that_are_no_kernel_no_call_and_no_time() {
    let stats = section(
        "Name,Calls,TotalDurationNs,AverageNs,Percentage\nadvect.kd,2,800,400,100.0\nUnknown command type,4,0,0,0.0",
    );
    assert_eq!(stats.gpu.kernels.len(), 1);
    let markers =
        section("Domain,Function,Process_Id,Start_Timestamp,End_Timestamp\nMARKER_CORE_API,hipMemcpy,7,1000,9000");
    assert_eq!(markers.host.calls[0].layer, Layer::Range);
    let unstamped = section(
        "Dispatch_ID,PID,GRD,WGR,Kernel_Name,Start_Timestamp,End_Timestamp,GRBM_COUNT\n1,7,640,64,advect,0,\
         90000000000000,5",
    );
    assert_eq!((unstamped.gpu.kernels[0].launches, unstamped.gpu.kernels[0].time), (1, None));
}

#[test]
fn an_llvm_trace_may_be_wrapped_and_have_the_manuals_prefix() {
    let log = "Info: Entering OpenMP kernel at tide.c:12:1 with 1 arguments:
Info: to(h[0:n])[4096]
Info: Copying data from host to device, HstPtr=0x1000,
      TgtPtr=0x9000, Size=4096, Name=h[0:n]
Info: Launching kernel __omp_offloading_30_7b_main_l12
      with 40 blocks and 128 threads in SPMD mode
Info: the tide is [high]
Info: Copying data from device to host, TgtPtr=0x9000,";
    for prefix in ["Info: ", "omptarget device 0 info: "] {
        let trace = section(&log.replace("Info: ", prefix));
        assert_eq!(trace.gpu.transfers.iter().map(|row| row.bytes).collect::<Vec<_>>(), [Some(4096), None]);
        assert_eq!(
            (trace.gpu.kernels[0].launches, trace.gpu.kernels[0].shape),
            (1, Some(Shape { blocks: 40, threads: 128 }))
        );
    }
}

/// A long trace's rows are recognised by their ends, which must not hide a difference or a damaged time.
#[test]
fn rows_that_nearly_repeat_are_told_apart() {
    let nsys = "Start (ns),Duration (ns),CorrId,GrdX,GrdY,GrdZ,BlkX,BlkY,BlkZ,Strm,Name\n";
    let nvprof = "==7== Profiling result:\n   Start  Duration  Grid Size  Block Size  Device  Context  Stream  Name\n";
    type RowWriter = fn(u64, u64, u64, u64) -> String;
    let rows: [RowWriter; 2] = [
        |at, blocks, stream, kernel| format!("{at}000,500,{at},{blocks},1,1,64,1,1,{stream},step_{kernel}\n"),
        |at, blocks, stream, kernel| {
            format!("{at}.00us  500ns  ({blocks} 1 1)  (64 1 1)  Tesla T4 (0)  1  {stream}  step_{kernel} [{at}]\n")
        },
    ];
    for (header, row) in [nsys, nvprof].into_iter().zip(rows) {
        let mut log = header.to_owned();
        log.extend((1..=600).map(|at| row(at, if at == 500 { 99 } else { 8 }, 7 + at / 400, at % 2)));
        log += &row(601, 8, 8, 1).replace("500", "5?0");
        let trace = section(&log);
        let kernels: Vec<_> =
            trace.gpu.kernels.iter().map(|kernel| (kernel.launches, kernel.shape.unwrap().blocks)).collect();
        assert_eq!(kernels, [(300, 8), (300, 99)], "{header}");
        assert_eq!(trace.order.timeline.spans.iter().filter(|span| span.stream == 8).count(), 201);
        assert!(trace.scope.incomplete && (trace.order.timeline.extent.unwrap()[1] - 600.5e-6).abs() < 1e-12);
    }
}
