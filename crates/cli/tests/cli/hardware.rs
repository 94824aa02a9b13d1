//! `estimate`, `devices`, and the hardware options.

use serde_json::Value;

use crate::support::{Shell, fixture_path, wasteful};

const COPY: &str = "estimate --bytes 100MB --direction h2d --host-memory pageable";

const GPU_TRACE: &str = r#"==7== Profiling result:
"Start","Duration","Size","Throughput","SrcMemType","DstMemType","Device","Context","Stream","Name"
ms,ms,MB,GB/s,,,,,,
1.000000,50.000000,95.367432,1.862645,"Pageable","Device","Tesla T4 (0)","1","7","[CUDA memcpy HtoD]"
"#;

fn shell() -> Shell {
    let sweep = std::fs::read_to_string(fixture_path("sweeps/h200.csv")).unwrap();
    let cut = "bytes,direction,host_memory,seconds\n8,h2d,pinned,soon\n";
    Shell::with(&[
        ("h200.csv", &sweep),
        ("cut.csv", cut),
        ("gpu.csv", GPU_TRACE),
        ("job.out", &wasteful()),
        ("empty", ""),
    ])
}

fn estimate(range: &Value) -> f64 {
    range["estimate"].as_f64().unwrap()
}

#[test]
fn calibrated_estimates_meet_a_second_sweep_within_five_percent() {
    let (shell, between) = (shell(), std::fs::read_to_string(fixture_path("sweeps/h200-between.csv")).unwrap());
    let copies = between.lines().filter(|row| row.contains(",p")).step_by(5);
    let mut errors: Vec<f64> = copies
        .map(|row| {
            let [bytes, way, memory, seconds] = row.split(',').collect::<Vec<_>>()[..] else { panic!("{row}") };
            let copy = format!("--bytes {bytes} --direction {way} --host-memory {memory}");
            let json = shell.json(&format!("estimate --device h200 --calibrate h200.csv {copy}"));
            (estimate(&json["seconds"]) / seconds.parse::<f64>().unwrap() - 1.0).abs()
        })
        .collect();
    errors.sort_by(f64::total_cmp);
    assert!(errors.len() > 20 && errors[errors.len() / 2] < 0.05, "{errors:?}");
}

#[test]
fn a_log_with_sizes_and_times_calibrates() {
    let shell = shell();
    let seconds = estimate(&shell.json(&format!("{COPY} --device t4 --calibrate gpu.csv"))["seconds"]);
    assert!((0.0495..0.0505).contains(&seconds), "{seconds}");
    let saving = estimate(&shell.json("analyze job.out --device t4 --calibrate gpu.csv")["saving_seconds"]);
    assert!((0.6..0.7).contains(&saving), "19 copies of 67 MB at 2 GB/s, not {saving}");
}

#[test]
fn the_link_and_a_custom_rate_are_obeyed() {
    let shell = shell();
    let pinned = |more: &str| shell.json(&format!("estimate --bytes 1e9 --direction d2h --host-memory pinned {more}"));
    assert_eq!(pinned("--device summit")["hardware"]["link"], "nvlink2-x2");
    assert_eq!(pinned("--device t4 --link pcie5-x16")["seconds"], pinned("--device h200")["seconds"]);
    assert!((estimate(&pinned("--device t4 --link-rate 4")["seconds"]) - 0.25).abs() < 1e-4);
    assert!(shell.out(&format!("{COPY} --device t4")).starts_with("Copying 100 MB to the GPU from pageable memory"));
}

#[test]
fn unusable_hardware_is_an_error_in_every_command() {
    let shell = shell();
    for (options, cause) in [
        ("--device h100", "Did you mean h100-pcie, h100-sxm, h100-nvl or h100-sxm-64?"),
        ("--device t4 --link pcie9", "There is no link"),
        ("--device t4 --link-rate 25e9", "The link rate must lie between"),
        ("--device t4 --link-rate -1", "positive"),
        ("--device t4 --calibrate missing", "missing: No such file"),
        ("--device t4 --calibrate empty", "neither a known log nor a sweep"),
        ("--device t4 --calibrate cut.csv", "cut.csv: Line 2"),
        ("--device t4 --calibrate job.out", "no copy with both a size and a time"),
    ] {
        for command in [COPY, "analyze job.out", "compare job.out job.out"] {
            shell.refuses(&format!("{command} {options}"), cause);
        }
    }
    shell.refuses(COPY, "--device");
    for size in ["0", "-1", "lots", "1e30"] {
        shell.refuses(&format!("{} --device t4", COPY.replace("100MB", size)), "from one byte to a petabyte");
    }
}

#[test]
fn devices_lists_every_id_and_its_sources() {
    let shell = shell();
    let list = shell.out("devices");
    assert!(offlens_roofline::devices().iter().all(|device| list.contains(&format!("  {} ", device.id))));
    assert!(list.contains("frontier") && list.contains("nvlink-c2c"));
    assert!(shell.out("devices k40").contains("BabelStream"));
    shell.refuses("devices fronteir", "Did you mean frontier?");
}
