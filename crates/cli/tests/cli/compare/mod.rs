//! `offlens compare`.

mod comparability;

use offlens_model::MismatchKind;
use serde_json::{Value, json};

use crate::support::{ARRAY_BYTES, Shell, fixtures, healthy, read, summary, trace, wasteful};

fn rules(findings: &Value) -> Vec<&str> {
    findings.as_array().unwrap().iter().map(|finding| finding["rule"].as_str().unwrap()).collect()
}

/// Before and after, for each row of a list.
fn changes(comparison: &Value, list: &str, measure: &str) -> Vec<[f64; 2]> {
    let rows =
        comparison["changes"].as_array().unwrap().iter().filter(|c| c["list"] == list && c["measure"] == measure);
    rows.map(|change| ["before", "after"].map(|side| change[side].as_f64().unwrap())).collect()
}

fn shell() -> Shell {
    Shell::with(&[
        ("bad.log", &wasteful()),
        ("good.log", &healthy()),
        ("moved.log", &trace("field", 57, 20, false)),
        ("other.log", &trace("halo", 40, 20, false)),
        ("fast.txt", &summary(&[("flux_10_gpu", 100.0, 50), ("flux_20_gpu", 60.0, 50), ("flux_30_gpu", 40.0, 50)])),
        ("slow.txt", &summary(&[("flux_20_gpu", 100.0, 50), ("flux_30_gpu", 80.0, 50), ("flux_40_gpu", 40.0, 50)])),
    ])
}

#[test]
fn a_fix_shows_in_the_findings_the_array_and_the_time() {
    let shell = shell();
    let comparison = shell.json("compare bad.log good.log");
    assert!(rules(&comparison["fixed"]).contains(&"repeated-transfer"));
    assert_eq!(changes(&comparison, "arrays", "bytes"), [[20.0, 1.0].map(|copies| copies * ARRAY_BYTES as f64)]);
    assert_eq!(changes(&comparison, "kernels", "launches"), [[20.0, 20.0]]);
    assert_eq!(comparison["time"]["basis"], "estimated");
    for format in ["text", "markdown"] {
        let text = shell.out(&format!("compare bad.log good.log --format {format} --fail-over 0 --fail-on warning"));
        assert!(["faster", "Fixed", "1.34 GB", "-95%"].iter().all(|part| text.contains(part)), "{text}");
    }
}

#[test]
fn a_finding_remains_when_its_line_moves_but_not_when_its_array_changes() {
    let moved = shell().json("compare bad.log moved.log");
    assert_eq!((&moved["fixed"], &moved["new"]), (&json!([]), &json!([])));
    assert_eq!(changes(&moved, "sites", "copies"), [[20.0, 20.0]]);
    let other = shell().json("compare bad.log other.log");
    assert!(["fixed", "new"].iter().all(|list| rules(&other[list]).contains(&"repeated-transfer")));
}

#[test]
fn kernels_match_when_each_has_moved_onto_the_next_ones_line() {
    let comparison = shell().json("compare fast.txt slow.txt");
    let milliseconds = changes(&comparison, "kernels", "seconds").into_iter().map(|c| c.map(|s| (s * 1e3).round()));
    assert_eq!(milliseconds.collect::<Vec<_>>(), [[60.0, 80.0], [100.0, 100.0], [40.0, 40.0]]);
}

#[test]
fn the_gates_trip_on_growth_and_on_new_findings() {
    let shell = shell();
    for (line, status) in [
        ("fast.txt slow.txt --fail-over 9.9", 1),
        ("fast.txt slow.txt --fail-over 10%", 0),
        ("slow.txt fast.txt --fail-over 0", 0),
        ("good.log bad.log --fail-over 50", 1),
        ("good.log bad.log --fail-on warning", 1),
        ("good.log bad.log --fail-on error", 0),
        ("bad.log moved.log --fail-on warning --fail-over 0", 0),
    ] {
        let ran = shell.run(&format!("compare {line}"));
        assert_eq!(
            (ran.status, ran.err.contains("failed"), ran.out.is_empty()),
            (status, status == 1, false),
            "{line}"
        );
    }
}

#[test]
fn a_gate_without_a_time_neither_passes_nor_trips() {
    let shell = shell();
    shell.write(
        "build.txt",
        b"step:\n     40, Generating NVIDIA GPU code\n         41, #pragma acc loop gang, vector(128)\n",
    );
    shell.refuses("compare build.txt fast.txt --fail-over 5", "none in common");
    assert!(shell.out("compare build.txt fast.txt").contains("come from different tools"));
    shell.refuses("compare bad.log good.log --fail-over -5", "0 or more");
    shell.refuses("compare - -", "only one");
    shell.write("note.txt", b"Dear diary\n");
    shell.refuses("compare bad.log note.txt", "The second run");
}

#[test]
fn loops_of_one_source_line_add_up_and_match_after_a_shift() {
    let table = |line: u32, seconds: f64| {
        let row = |id: u32, at: u32, share: f64| {
            format!(
                "{id}\tapp - flux.f90:{at}-{}\tflux\tInnermost\t{share:.2}\t{:.2}\t0\t12.5\t1\t2\t8\n",
                at + 9,
                share * seconds / 100.0
            )
        };
        "Loop id\tSource Location\tSource Function\tLevel\tCoverage run_0 (%)\tTime w.r.t. Wall Time run_0 (s)\t\
         Vectorization Ratio (%)\tVector Length Use (%)\tSpeedup If No Scalar Integer\tSpeedup If FP Vectorized\t\
         Speedup If Fully Vectorized\n"
            .to_owned()
            + &[row(line, line, 60.0), row(line + 1, line, 10.0), row(line + 2, line + 30, 20.0)].concat()
    };
    let comparison = Shell::with(&[("a", &table(10, 10.0)), ("b", &table(40, 5.0))]).json("compare a b");
    assert_eq!(changes(&comparison, "loops", "seconds"), [[7.0, 3.5], [2.0, 1.0]]);
    assert!(rules(&comparison["remaining"]).contains(&"unvectorized-loop"), "{comparison}");
    assert!(comparison["verdict"].as_str().unwrap().starts_with("Sampled time fell from 10.00 s to 5.00 s"));
}

#[test]
fn a_source_file_is_no_other_tool() {
    let source = "subroutine step(field)\ndo i = 1, n\nfield(i) = 0\nend do\nend subroutine\n";
    let shell = Shell::with(&[("a/job.out", &wasteful()), ("a/heat.f90", source), ("b", &healthy())]);
    assert!(shell.out("analyze a").contains("source code"));
    assert!(!shell.json("compare a b")["caveats"].to_string().contains("same tools"));
}

#[test]
fn every_fixture_equals_itself() {
    for (name, log) in fixtures() {
        let run = (&read(&name, &log), &Default::default());
        let same = offlens_analysis::compare(run, run).unwrap();
        assert!(same.fixed.is_empty() && same.new.is_empty(), "{name}");
        assert!(same.is_comparable() || same.broken_by() == Some(MismatchKind::SecondFailed), "{name}");
        assert!(same.figures.iter().all(|figure| figure.growth() == 0.0), "{name}");
        assert!(
            same.items.iter().all(|item| item.names[0] == item.names[1] && item.values[0] == item.values[1]),
            "{name}"
        );
    }
}
