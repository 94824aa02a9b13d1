//! One run as each profiler reports it has the same totals, also once its tables are re-spaced or re-saved.

use offlens_analysis::run::Run;
use offlens_model::{Profile, Totals};

use crate::{fixtures, read, totals};

type LogEdit = fn(&str) -> String;

const ARRAY_BYTES: u64 = 64 << 20;

fn text(name: &str) -> String {
    fixtures().into_iter().find(|fixture| fixture.name == name).unwrap().text
}

fn files(names: &[&str]) -> Profile {
    let mut profile = Profile::default();
    for name in names {
        profile = profile.merge(offlens_readers::read(name, text(name).as_bytes()).unwrap());
    }
    profile
}

#[track_caller]
fn assert_close(found: Option<f64>, expected: f64, what: &str) {
    assert!(found.is_some_and(|found| (found / expected - 1.0).abs() < 1e-4), "{what}: {found:?} for {expected}");
}

fn assert_is_the_run(found: &Totals, sized: bool, name: &str) {
    let counts = [found.copies_to_device, found.copies_to_host, found.kernel_launches, found.distinct_kernels];
    assert_eq!(counts, [2, 4, 6, 2].map(Some), "{name}");
    assert_close(found.seconds_to_device, 0.016, name);
    assert_close(found.seconds_to_host, 0.006_006, name);
    assert_close(found.kernel_seconds, 0.006_75, name);
    if sized {
        assert_close(found.bytes_to_device.map(|bytes| bytes as f64), 2.0 * ARRAY_BYTES as f64, name);
        assert_close(found.bytes_to_host.map(|bytes| bytes as f64), ARRAY_BYTES as f64, name);
    } else {
        assert_eq!(found.bytes_to_device, None, "{name}");
    }
}

const WITH_SIZES: &[&str] = &[
    "nvprof/trace.txt",
    "nvprof/trace.csv",
    "nvprof/summary-and-trace.txt",
    "nsys/stats-2019.txt",
    "nsys/stats-2020.txt",
    "nsys/stats.txt",
    "nsys/stats-german.txt",
    "nsys/stats-french.txt",
    "nsys/stats-console.csv",
    "nsys/stats-boxed.txt",
    "nsys/stats-grids-in-a-comment.txt",
    "nsys/gpu-sum.txt",
    "nsys/trace.txt",
    "nsys/trace-2020.txt",
    "nsys/trace.csv",
    "nsys/trace-french.txt",
];
const WITHOUT_SIZES: &[&str] = &[
    "nvprof/summary.txt",
    "nvprof/summary-old.txt",
    "nvprof/summary-without-header.txt",
    "nvprof/summary.csv",
    "rocprof/v1-three-files.txt",
    "rocprof/summary.txt",
];

#[test]
fn every_shape_of_every_profiler_gives_the_same_run() {
    for (names, sized) in [(WITH_SIZES, true), (WITHOUT_SIZES, false)] {
        for name in names {
            let profile = read(text(name));
            assert_is_the_run(&totals(&profile), sized, name);
            assert!(profile.sections.iter().all(|section| section.notes.is_empty()), "{name}");
        }
    }
}

#[test]
fn the_files_of_one_run_count_once() {
    assert_is_the_run(&totals(&files(&["nsys/stats.txt", "nsys/trace.csv"])), true, "nsys");
    let folder =
        ["agent_info", "hip_api_trace", "kernel_stats", "kernel_trace", "memory_copy_stats", "memory_copy_trace"];
    let names = folder.map(|file| format!("rocprof/{file}.csv"));
    let profile = files(&names.each_ref().map(String::as_str));
    assert_is_the_run(&totals(&profile), false, "rocprof");
    let run = Run::new(&profile);
    assert_eq!((run.processes.len(), run.device.name.as_deref()), (1, Some("AMD Instinct MI250X")));
}

#[test]
fn the_runtimes_own_copy_kernels_do_not_hide_the_copies_over_the_link() {
    let profile = files(&["rocprof/kernel_stats.csv", "rocprof/memory_copy_stats.csv"]);
    assert_eq!(Run::new(&profile).transfers.iter().map(|row| row.count).collect::<Vec<_>>(), [2, 4, 2]);
}

#[test]
fn counters_from_several_passes_describe_the_same_launches() {
    for name in ["rocprof/counters-in-two-passes.txt", "rocprof/v1-results.csv"] {
        let profile = read(text(name));
        let [kernel] = &Run::new(&profile).kernels[..] else { panic!("{name}") };
        assert_eq!(kernel.launches, 3, "{name}");
        assert_close(kernel.counters.dram_bytes, 3.0 * 1024.0 * (65536.0 + 32768.0), name);
        assert_close(kernel.counters.fp64, 3.0 * 64.0 * (2.0 * 100_000.0 + 50_000.0), name);
    }
}

#[test]
fn a_sum_over_processes_is_not_added_to_its_parts() {
    let sum = "KERNELS_SUMMARY:\nName  Calls  DURATION (nsec)  PERCENT (INC)\n__omp_offloading_30_1f2e__QMwave_modPadvect_l52  6  12000000  88.9\n__omp_offloading_30_1f2e__QMwave_modPnorm_l80  6  1500000  11.1\n\n";
    assert_eq!(totals(&read(sum.to_owned() + &text("rocprof/rocpd-by-rank.txt"))).kernel_launches, Some(12));
}

#[test]
fn two_reports_pasted_one_after_another_add_up() {
    for name in ["nsys/stats.txt", "nsys/stats-2020.txt", "nvprof/summary.txt", "rocprof/summary.txt"] {
        let slower = text(name)
            .replace("6,000,000", "6,000,900")
            .replace("6.0000ms", "6.0900ms")
            .replace("6000000", "6090000")
            .replace("4101", "4200");
        assert_eq!(totals(&read(text(name) + &slower)).kernel_launches, Some(12), "{name}");
    }
}

#[test]
fn the_mixed_lines_of_two_processes_keep_their_totals() {
    let (one, other) = (
        text("nvprof/summary.txt"),
        text("nvprof/summary.txt").replace("4101", "4102").replace("16.000ms", "16.400ms"),
    );
    for lead in 1..9 {
        let mut first = one.split_inclusive('\n');
        let mut mixed: String = first.by_ref().take(lead).collect();
        mixed.extend(other.split_inclusive('\n').flat_map(|line| [line, first.next().unwrap_or("")]));
        let found = totals(&read(mixed));
        assert_eq!(
            [found.kernel_launches, found.distinct_kernels, found.copies_to_host],
            [12, 2, 8].map(Some),
            "{lead}"
        );
    }
}

#[test]
fn spacing_changes_no_total() {
    let squeeze = |text: &str| {
        text.lines().map(|line| line.split_ascii_whitespace().collect::<Vec<_>>().join(" ") + "\n").collect()
    };
    let damages: [(&str, LogEdit); 4] = [
        ("single blanks", squeeze),
        ("tabs as blanks", |text| text.replace('\t', "    ")),
        ("blanks as tabs", |text| text.replace("        ", "\t")),
        ("double spaced", |text| text.replace('\n', "\n\n")),
    ];
    let families = ["nvprof", "nsys", "ncu", "rocprof", "apex", "maqao"];
    let mut wrong = Vec::new();
    for fixture in fixtures().iter().filter(|fixture| families.iter().any(|family| fixture.name.starts_with(family))) {
        for (how, damage) in damages {
            let profile = read(damage(&fixture.text));
            if totals(&profile) != totals(&read(&fixture.text)) {
                let explained = profile.inputs[0].notes.len()
                    + profile.sections.iter().map(|section| section.notes.len()).sum::<usize>();
                wrong.push(format!(
                    "{}: {how}, {}",
                    fixture.name,
                    if explained > 0 { "explained" } else { "silently" }
                ));
            }
        }
    }
    // Where blanks group digits or stand for empty cells, nothing is left to tell the cells apart.
    let ambiguous = [
        "maqao/two-runs.txt: single blanks, explained",
        "maqao/two-runs.txt: tabs as blanks, explained",
        "nsys/stats-french.txt: single blanks, explained",
        "nsys/trace-french.txt: single blanks, explained",
        "nvprof/metrics-per-launch.txt: single blanks, explained",
    ];
    assert_eq!(wrong, ambiguous);
}
