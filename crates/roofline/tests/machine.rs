//! The model against a measured sweep, and the choice of a machine from a log's hints.

use offlens_model::{
    Clock::{Device, Wall},
    CustomFigures, DeviceHint,
    Direction::{ToDevice, ToHost},
    HardwareChoice,
    HostMemory::{Pageable, Pinned},
    Operation, Range, Sample,
};
use offlens_roofline::{Machine, Roofs, devices, read_sweep, sources};

const SWEEP: &str = include_str!("../../../fixtures/sweeps/h100.csv");

fn choice(device: &str) -> HardwareChoice {
    HardwareChoice { device: Some(device.into()), ..HardwareChoice::default() }
}

fn machine(choice: &HardwareChoice) -> Machine {
    Machine::resolve(choice, &DeviceHint::default()).unwrap()
}

fn logged(name: &str, architecture: &str, compute_units: Option<u32>) -> Machine {
    let given = |text: &str| (!text.is_empty()).then(|| text.into());
    let hint = DeviceHint { name: given(name), architecture: given(architecture), compute_units, ..Default::default() };
    Machine::resolve(&HardwareChoice::default(), &hint).unwrap()
}

fn predicted(machine: &Machine, samples: impl Iterator<Item = Sample>) -> Vec<(Range, f64)> {
    let one = |sample: Sample| match sample.operation {
        Operation::Copy(way, Some(memory)) => Some((machine.copy(sample.bytes, way, memory, Wall), sample.seconds)),
        _ => None,
    };
    samples.filter_map(one).collect()
}

fn median_error(pairs: &[(Range, f64)]) -> f64 {
    let mut errors: Vec<f64> = pairs.iter().map(|(range, time)| (range.estimate / time - 1.0).abs()).collect();
    errors.sort_by(f64::total_cmp);
    errors[errors.len() / 2]
}

fn held(pairs: &[(Range, f64)]) -> f64 {
    pairs.iter().filter(|(range, time)| (range.low..=range.high).contains(time)).count() as f64 / pairs.len() as f64
}

#[test]
fn half_a_sweep_predicts_the_other_half() {
    let samples = read_sweep(SWEEP).unwrap();
    let calibration = samples.iter().copied().step_by(2).collect();
    let machine = machine(&HardwareChoice { calibration, ..choice("h100-sxm") });
    let pairs = predicted(&machine, samples.into_iter().skip(1).step_by(2));
    assert!(median_error(&pairs) < 0.02, "{pairs:?}");
    assert!(held(&pairs) > 0.9 && pairs.iter().all(|(range, _)| range.high / range.low < 1.7), "{pairs:?}");
    assert!((3.0e12..3.2e12).contains(&machine.roofs().memory_achievable.unwrap()));
    assert!((8e-6..9e-6).contains(&machine.launch().estimate));
}

#[test]
fn one_sweep_predicts_a_second_at_other_sizes() {
    let calibration = read_sweep(include_str!("../../../fixtures/sweeps/h200.csv")).unwrap();
    let between = read_sweep(include_str!("../../../fixtures/sweeps/h200-between.csv")).unwrap();
    let pairs = predicted(&machine(&HardwareChoice { calibration, ..choice("h200") }), between.into_iter());
    assert!(median_error(&pairs) < 0.05 && held(&pairs) > 0.9, "{pairs:?}");
}

#[test]
fn the_name_alone_gives_ranges_that_hold_the_sweep() {
    assert!(held(&predicted(&machine(&choice("h100-sxm")), read_sweep(SWEEP).unwrap().into_iter())) > 0.9);
    let h200 = read_sweep(include_str!("../../../fixtures/sweeps/h200.csv")).unwrap();
    assert!(held(&predicted(&machine(&choice("h200")), h200.into_iter())) > 0.9);
    for device in devices().iter().filter(|device| device.link != "unified") {
        let range = machine(&HardwareChoice { link: Some(device.link.into()), ..choice(device.id) })
            .copy(1e9, ToHost, Pageable, Wall);
        assert!(range.low < range.estimate && range.estimate < range.high && range.high < 4.0 * range.low);
    }
}

#[test]
fn a_name_that_does_not_fix_the_link_gives_a_range_that_holds_on_each() {
    let time = |id| machine(&choice(id)).copy(1e9, ToDevice, Pinned, Wall);
    let (named, nvlink) = (time("v100-sxm2"), time("ac922"));
    assert_eq!(named.estimate, time("v100-pcie").estimate);
    assert!(named.low < nvlink.estimate && nvlink.high < time("v100-pcie").low);
}

#[test]
fn a_large_sample_sets_the_rate_and_leaves_the_latency() {
    let table = machine(&choice("h100-sxm"));
    let sample = Sample { operation: Operation::Copy(ToDevice, None), bytes: 1e9, seconds: 0.25, clock: Device };
    let measured = table.with_samples(&[sample]);
    assert!((measured.copy(5e8, ToDevice, Pageable, Wall).estimate / 0.125 - 1.0).abs() < 0.01);
    let tiny = |machine: &Machine| machine.copy(8.0, ToDevice, Pageable, Wall).estimate;
    assert!((tiny(&measured) / tiny(&table) - 1.0).abs() < 0.01);
    assert_eq!(measured.copy(1e9, ToDevice, Pinned, Wall), table.copy(1e9, ToDevice, Pinned, Wall));
}

#[test]
fn half_the_bandwidth_is_reached_at_latency_times_rate() {
    let bytes = machine(&choice("h100-sxm")).half_bandwidth_bytes(ToDevice, Pinned);
    assert!((bytes / (7.5e-6 * 55.1e9) - 1.0).abs() < 0.05, "{bytes}");
}

#[test]
fn a_device_is_known_by_what_logs_print() {
    for (name, architecture, units, id) in [
        ("Tesla V100-SXM2", "", None, "v100-sxm2"),
        ("Tesla P100-PCIE-16GB (0)", "", None, "p100-pcie"),
        ("A100-SXM4-40GB", "", None, "a100-sxm4-40"),
        ("NVIDIA H100 80G", "", None, "h100-sxm"),
        ("Instinct MI250X", "", None, "mi250x-gcd"),
        ("gfx90a:sramecc+:xnack-", "", Some(110), "mi250x-gcd"),
        ("", "gfx942", Some(228), "mi300a"),
    ] {
        assert_eq!(logged(name, architecture, units).device().map(|device| device.id), Some(id), "{name}");
    }
    for device in devices() {
        let memory_bytes = Some((device.memory_gib * 1e9) as u64);
        for &name in device.names {
            let compute_units = device.compute_units;
            let hint = DeviceHint { name: Some(name.into()), memory_bytes, compute_units, ..Default::default() };
            assert_eq!(Machine::resolve(&HardwareChoice::default(), &hint).unwrap().device(), Some(device), "{name}");
        }
    }
}

#[test]
fn a_device_that_the_table_lacks_is_not_taken_for_another() {
    for (name, architecture, units) in [
        ("NVIDIA A10", "8.6", None),
        ("NVIDIA H20", "9.0", Some(132)),
        ("NVIDIA GB300", "10.3", None),
        ("NVIDIA GeForce RTX 5090 Laptop GPU", "12.0", Some(82)),
        ("NVIDIA GH200-1-12C", "", None),
        ("NVIDIA L40", "8.9", Some(142)),
        ("Tesla P100-PCIE-12GB", "", None),
        ("NVIDIA GeForce RTX 3090 Ti", "", None),
        ("NVIDIA GeForce ", "", None),
        ("AMD Instinct MI250X", "gfx90a", Some(104)),
        ("", "7.5", Some(40)),
        ("", "gfx908", None),
    ] {
        let machine = logged(name, architecture, units);
        assert_eq!((machine.device(), machine.roofs().memory), (None, None), "{name} {architecture}");
        assert_eq!(machine.compute_units(), units);
    }
}

#[test]
fn a_device_that_the_table_lacks_gets_the_link_of_its_generation() {
    for (name, link) in [
        ("GeForce GTX 1080 Ti", Some("pcie3-x16")),
        ("TITAN Xp (0)", Some("pcie3-x16")),
        ("Quadro RTX 4000", Some("pcie3-x16")),
        ("NVIDIA RTX A6000", Some("pcie4-x16")),
        ("NVIDIA H20", Some("pcie5-x16")),
        ("NVIDIA Z900", None),
    ] {
        assert_eq!(logged(name, "", None).link().map(|link| link.id), link, "{name}");
    }
}

#[test]
fn an_ambiguous_name_keeps_the_figures_that_its_devices_share() {
    let machine = logged("A100-SXM4", "", None);
    assert_eq!((machine.device(), machine.roofs().memory, machine.roofs().fp64), (None, None, Some(9.746e12)));
    assert_eq!(machine.link().unwrap().id, "pcie4-x16");
}

#[test]
fn without_a_hint_the_range_spans_the_links() {
    let machine = logged("", "", None);
    let range = machine.copy(1e9, ToDevice, Pinned, Wall);
    assert!(machine.link().is_none() && range.low < 1.0 / 55.0 && range.high > 1.0 / 12.0);
}

#[test]
fn choices_are_obeyed_or_refused() {
    assert_eq!(machine(&choice("summit")).link().unwrap().id, "nvlink2-x2");
    assert!(machine(&choice("mi300a")).unified());
    let error = |choice| Machine::resolve(&choice, &DeviceHint::default()).unwrap_err().0;
    assert_eq!(
        error(choice("h100")),
        "There is no device `h100`. Did you mean h100-pcie, h100-sxm, h100-nvl or h100-sxm-64?"
    );
    let rate =
        |rate| HardwareChoice { custom: CustomFigures { link_rate: Some(rate), ..Default::default() }, ..choice("t4") };
    for nonsense in [0.0, -1e9, 25.0, f64::NAN, f64::INFINITY] {
        assert!(error(rate(nonsense)).starts_with("The link rate must lie between"));
    }
    assert!((machine(&rate(2e9)).copy(1e9, ToDevice, Pageable, Wall).estimate - 0.5).abs() < 1e-3);
}

#[test]
fn a_sweep_survives_being_saved_again() {
    let each = |change: &dyn Fn(&str) -> String| SWEEP.lines().map(change).collect::<String>();
    for text in [
        format!("\u{feff}{}", SWEEP.replace('\n', "\r\n")),
        format!("$ ./sweep\n# a GPU\n{}$ \n", each(&|line| format!("    {line}\n"))),
        SWEEP.replace(',', ";").replace('.', ",").replace("\n1048576;", "\n1.048.576;").to_uppercase(),
        SWEEP.replace(',', "\t"),
        SWEEP.replace(',', "   "),
        each(&|line| format!("\"{}\",\n", line.replace(',', "\",\""))),
        SWEEP.replace("\n24,", &format!("\n{}\n24,", SWEEP.lines().next().unwrap())),
    ] {
        assert_eq!(read_sweep(&text), read_sweep(SWEEP), "{}", &text[..80]);
    }
}

#[test]
fn a_damaged_sweep_names_its_line_and_the_cause() {
    for (row, cause) in [
        ("8,h2d,pinned,0.00", "a time of zero"),
        ("8,h2d,pinned,6,5e-06", "more cells"),
        ("8,h2d,pinned,6.5", "no machine could give"),
        ("8,h2d,pinned,NaN", "no machine could give"),
        ("8,up,pinned,6e-6", "no operation"),
        ("8,h2d,pinned", "no time"),
    ] {
        let error = read_sweep(&format!("bytes,direction,host_memory,seconds\n{row}\n")).unwrap_err().0;
        assert!(error.starts_with("Line 2") && error.contains(cause), "{error}");
    }
}

#[test]
fn near_names_are_told_apart_and_have_their_own_link() {
    for (name, units, id, link) in [
        ("NVIDIA B200", None, "b200", "pcie5-x16"),
        ("NVIDIA GB200 (0)", None, "gb200", "nvlink-c2c-gb200"),
        ("NVIDIA B300 SXM6 AC", None, "b300", "pcie5-x16"),
        ("NVIDIA H200", None, "h200", "pcie5-x16"),
        ("NVIDIA H200 NVL", None, "h200-nvl", "pcie5-x16"),
        ("NVIDIA GH200 120GB", None, "gh200", "nvlink-c2c"),
        ("NVIDIA GH200 144G HBM3e", Some(132), "gh200-144", "nvlink-c2c"),
        ("NVIDIA H100 NVL", None, "h100-nvl", "pcie5-x16"),
        ("NVIDIA A100-SXM-64GB", Some(124), "a100-sxm-64", "pcie4-x16"),
        ("NVIDIA A100 80GB PCIe", None, "a100-pcie-80", "pcie4-x16"),
        ("Tesla V100S-PCI", None, "v100s", "pcie3-x16"),
        ("Tesla V100-PCIE", None, "v100-pcie", "pcie3-x16"),
        ("NVIDIA L4", Some(58), "l4", "pcie4-x16"),
        ("NVIDIA L40S", None, "l40s", "pcie4-x16"),
        ("NVIDIA GeForce RTX 5090", None, "rtx5090", "pcie5-x16"),
        ("AMD Instinct MI250", None, "mi250-gcd", "pcie4-x16"),
        ("AMD Instinct MI250X/MI250", Some(104), "mi250-gcd", "pcie4-x16"),
        ("AMD Instinct MI250X / MI250", Some(110), "mi250x-gcd", "infinity-fabric-cpu-gcd"),
        ("AMD Instinct MI325X", None, "mi325x", "pcie5-x16"),
        ("AMD Instinct MI355X", None, "mi355x", "pcie5-x16"),
    ] {
        let used = logged(name, "", units).used(true);
        assert_eq!((used.device.as_deref(), used.link.as_deref()), (Some(id), Some(link)), "{name}");
    }
    assert_eq!(logged("NVIDIA GB300", "10.3", None).link().unwrap().id, "nvlink-c2c-gb200");
    for shared_name in ["AMD Instinct MI250X/MI250", "NVIDIA H100"] {
        assert_eq!(logged(shared_name, "", None).device(), None);
    }
}

#[test]
fn a_partition_of_an_mi300a_has_no_link_and_a_share_of_the_arithmetic() {
    let whole = logged("AMD Instinct MI300A", "gfx942", Some(228));
    assert!(whole.roofs().memory.is_some() && !whole.used(true).account.contains("partition"));
    for (units, partitions) in [(38, 6.0), (76, 3.0)] {
        let part = logged("AMD Instinct MI300A", "gfx942", Some(units));
        assert!(part.unified() && part.link().is_none());
        assert_eq!((part.compute_units(), part.roofs().memory), (Some(units), None));
        assert_eq!(part.roofs().fp64, whole.roofs().fp64.map(|peak| peak / partitions));
        assert!(part.used(true).account.contains(&format!("one of the GPU's {partitions} partitions")));
    }
    assert_eq!(logged("AMD Instinct MI300X", "gfx942", Some(38)).link().unwrap().id, "pcie5-x16");
}

#[test]
fn a_figure_without_a_source_stays_unknown() {
    let leonardo = machine(&choice("leonardo"));
    assert_eq!(leonardo.roofs(), Roofs::default());
    assert!(leonardo.used(true).account.contains("does not know the peaks"));
    assert_eq!(logged("NVIDIA A100-SXM-64GB", "8.0", Some(124)).compute_units(), Some(124));
}

#[test]
fn a_preset_gives_its_device_and_link() {
    for (preset, device, link) in [
        ("el-capitan", "mi300a", None),
        ("jupiter", "gh200", Some("nvlink-c2c")),
        ("perlmutter", "a100-sxm4-40", Some("pcie4-x16")),
        ("polaris", "a100-sxm4-40", Some("pcie4-x16")),
        ("leonardo", "a100-sxm-64", Some("pcie4-x16")),
        ("marenostrum5", "h100-sxm-64", Some("pcie5-x16")),
    ] {
        let used = machine(&choice(preset)).used(true);
        assert_eq!((used.device.as_deref(), used.link.as_deref()), (Some(device), link), "{preset}");
    }
}

#[test]
fn each_peak_is_units_times_clock_times_width() {
    for device in devices().iter().filter(|device| device.fp64.is_some()) {
        // The FP64 and FP32 operations of one compute unit in one cycle.
        let widths = match device.architecture {
            "3.5" | "3.7" => [128.0, 384.0],
            "6.0" | "7.0" | "8.0" | "gfx906" | "gfx908" => [64.0, 128.0],
            "7.5" => [4.0, 128.0],
            "8.6" | "8.9" | "10.3" | "12.0" => [4.0, 256.0],
            "9.0" | "10.0" | "gfx942" | "gfx950" => [128.0, 256.0],
            "gfx90a" => [128.0, 128.0],
            _ if device.id.starts_with("max1") => [256.0, 256.0],
            other => panic!("no width for {other}"),
        };
        let clock = sources(device.id).into_iter().find(|figure| figure.field == "clock").expect(device.id);
        let cycles = clock.value.parse::<f64>().unwrap() * f64::from(device.compute_units.unwrap());
        for (peak, width) in [device.fp64, device.fp32].into_iter().zip(widths) {
            assert!((peak.unwrap() / (cycles * width) - 1.0).abs() < 0.01, "{}", device.id);
        }
    }
}
