//! The logs of the commands for hardware counters can be used, alone and beside a profile.

use offlens_model::{Options, Profile, Report};

use crate::support::{fixture, on_device, report_with};

const FETCH_AND_WRITE: &str = "logs/rocprof/counters-in-two-passes.txt";

fn read_together(logs: &[&[u8]]) -> Profile {
    let read = |(index, log): (usize, &&[u8])| offlens_readers::read(&format!("log-{index}"), log).unwrap();
    logs.iter().enumerate().map(read).reduce(Profile::merge).unwrap()
}

/// Everything that the findings and the views say, with plain spaces.
fn all_text(report: &Report) -> String {
    format!("{:?} {:?}", report.findings, report.views.tables).replace("\\u{a0}", " ")
}

/// The files of the pass for `FETCH_SIZE` and of that for `WRITE_SIZE`.
fn amd_passes() -> [String; 2] {
    let both = String::from_utf8(fixture(FETCH_AND_WRITE)).unwrap();
    let both: String = both.split_inclusive('\n').filter(|line| !line.contains("SQ_INSTS")).collect();
    let (reads, writes) = both.split_at(both.rfind("\"Correlation_Id\"").unwrap());
    [reads.into(), writes.into()]
}

#[test]
fn the_two_amd_passes_add_up_to_one_bandwidth() {
    let [reads, writes] = amd_passes();
    let profile = read_together(&[reads.as_bytes(), writes.as_bytes()]);
    let report = offlens_analysis::analyze(&profile, &on_device("mi250x-gcd")).unwrap();
    // Each launch reads 64 MiB and writes 32 MiB in 2 ms.
    assert!(all_text(&report).contains("of the peak bandwidth, 50.3 GB/s"), "{}", all_text(&report));
    assert_eq!(report.totals.kernel_launches, Some(3));
}

#[test]
fn one_amd_pass_says_which_counter_is_missing_and_asks_for_no_gpu() {
    let [reads, writes] = amd_passes();
    for (log, missing) in [(reads, "reads counted, but not its writes"), (writes, "writes counted, but not its reads")]
    {
        let text = all_text(&report_with(log, &on_device("mi250x-gcd")));
        assert!(text.contains(missing) && !text.contains(", ;") && !text.contains("choose the GPU"), "{text}");
    }
}

#[test]
fn only_an_unknown_gpu_is_asked_for() {
    let text = |options| all_text(&report_with(amd_passes().concat(), &options));
    assert!(text(Options::default()).contains("50.3 GB/s (choose the GPU"));
    assert!(text(on_device("leonardo")).contains("50.3 GB/s, on a GPU whose peaks offlens does not know"));
}

/// Both logs are of `fixtures/measured/named-kernels.cu` on an H100. The two tools spell its kernels differently.
#[test]
fn nsight_compute_finds_the_kernels_of_nsight_systems() {
    let (trace, counters) = (fixture("measured/named-kernels-nsys.txt"), fixture("measured/named-kernels-ncu.csv"));
    let report = offlens_analysis::analyze(&read_together(&[&trace, &counters]), &Options::default()).unwrap();
    assert_eq!((report.totals.kernel_launches, report.totals.distinct_kernels), (Some(15), Some(3)));
    let roofline = report.views.tables.iter().find(|table| table.id == "roofline").unwrap();
    let readings: Vec<&str> = roofline.rows.iter().filter_map(|row| row.full_name.as_deref()).collect();
    assert_eq!(readings.len(), 3, "{readings:?}");
    for expected in ["scale: at 41% of the peak bandwidth", "sweep_41_gpu: at the memory limit", "scale_edges: "] {
        assert!(readings.iter().any(|reading| reading.starts_with(expected)), "{expected}: {readings:?}");
    }
}

#[test]
fn packed_instructions_count_for_two_numbers() {
    let flops = |counts: &[(&str, u32)]| {
        let row = |(operation, count): &(&str, u32)| {
            let metric = format!("smsp__sass_thread_inst_executed_op_{operation}_pred_on.sum");
            format!("    {metric:<52} {:>11} {count:>12}\n", "inst")
        };
        let rule = format!("    {} {} {}\n", "-".repeat(52), "-".repeat(11), "-".repeat(12));
        let log = format!(
            "  blend(float *) (4096, 1, 1)x(256, 1, 1), Context 1, Stream 7, Device 0, CC 10.0\n    \
             Section: Command line profiler metrics\n{rule}    {:<52} Metric Unit Metric Value\n{rule}{}{rule}",
            "Metric Name",
            counts.iter().map(row).collect::<String>()
        );
        read_together(&[log.as_bytes()]).sections[0].gpu.kernels[0].counters.fp32
    };
    assert_eq!(flops(&[("ffma", 1)]), Some(2.0));
    assert_eq!(flops(&[("ffma", 1), ("fadd2", 10)]), Some(22.0));
    assert_eq!(flops(&[("ffma", 1), ("fmul2", 10)]), Some(22.0));
    assert_eq!(flops(&[("ffma", 1), ("ffma2", 10)]), Some(42.0));
}
