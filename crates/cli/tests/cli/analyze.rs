//! `offlens analyze`: its inputs, its gates and its exit status.

use std::{fs, io::Write};

use serde_json::{Value, json};

use crate::support::{ARRAY_BYTES, Shell, fixture_path, gzip, healthy, summary, trace, wasteful};

fn keys(value: &Value) -> Vec<&str> {
    value.as_object().unwrap().keys().map(String::as_str).collect()
}

#[test]
fn the_text_gives_the_verdict_the_place_the_fix_and_the_evidence() {
    let text = Shell::with(&[("job.out", &wasteful())]).out("analyze job.out");
    let wanted = [
        "1.34 GB",
        "█",
        "warning: ",
        "heat.f90:40",
        "saves ",
        "What to change: ",
        "│ ACC: ",
        "Inputs, assumptions and limits",
    ];
    wanted.iter().try_fold(&*text, |rest, part| rest.split_once(part).map(|(_, rest)| rest).ok_or(part)).expect(&text);
    assert!(!text.contains('\x1b') && text.lines().all(|line| line.chars().count() <= 120), "{text}");
}

#[test]
fn colour_can_be_forced() {
    let shell = Shell::with(&[("job.out", &wasteful())]);
    let output = shell.command("analyze job.out").env("CLICOLOR_FORCE", "1").output().unwrap();
    assert!(String::from_utf8(output.stdout).unwrap().contains("\x1b[1;33mwarning:"));
}

#[test]
fn the_json_keeps_its_keys_and_unknown_is_null() {
    let report = Shell::with(&[("job.out", &wasteful())]).json("analyze job.out");
    let top = [
        "caveats",
        "findings",
        "forecast",
        "hardware",
        "next_step",
        "outcome",
        "saving_seconds",
        "schema",
        "totals",
        "verdict",
    ];
    assert_eq!(report["outcome"], "fixable");
    assert_eq!((keys(&report), &report["schema"]), (top.into(), &json!(1)));
    assert_eq!(report["totals"]["bytes_to_device"], 20 * ARRAY_BYTES);
    assert_eq!((keys(&report["totals"]).len(), report["totals"].get("kernel_seconds")), (17, Some(&Value::Null)));
    let finding = report["findings"].as_array().unwrap().iter().find(|f| f["rule"] == "repeated-transfer").unwrap();
    let of_finding = [
        "applicability",
        "condition",
        "detail",
        "edits",
        "evidence",
        "fix",
        "location",
        "rule",
        "saving_alone_seconds",
        "saving_seconds",
        "severity",
        "title",
    ];
    assert_eq!(keys(finding), of_finding);
    assert_eq!(finding["location"], json!({"file": "heat.f90", "line": 40}));
    assert_eq!(keys(&report["saving_seconds"]), ["estimate", "high", "low"]);
}

#[test]
fn a_file_a_pipe_gzip_and_a_folder_give_one_report() {
    let (log, shell) = (wasteful(), Shell::with(&[("run/job.out", &wasteful()), ("run/.hidden", &wasteful())]));
    shell.write("job.gz", &gzip(log.as_bytes()));
    let plain = shell.out("analyze run/job.out --format json");
    for line in ["job.gz", "run", "run run/job.out ./run/job.out"] {
        assert_eq!(shell.out(&format!("analyze {line} --format json")), plain, "{line}");
    }
    for line in ["analyze --format json", "analyze - --format json"] {
        assert_eq!(shell.pipe(log.as_bytes(), line).out, plain);
        assert_eq!(shell.pipe(&gzip(log.as_bytes()), line).out, plain);
    }
}

#[test]
fn a_file_per_rank_adds_up_and_keeps_its_order() {
    let shell = Shell::with(&[]);
    (1..=40).for_each(|rank| shell.write(&format!("run/{rank}.log"), trace("field", 40, rank, false).as_bytes()));
    let totals = &shell.json("analyze run")["totals"];
    assert_eq!((&totals["ranks"], &totals["kernel_launches"]), (&json!(40), &json!(820)));
    let text = shell.out("analyze run");
    assert!(text.contains("run/6.log`: ") && !text.contains("run/10.log`: "), "{text}");
}

#[test]
fn an_unreadable_file_ends_the_analysis_only_if_it_was_named() {
    let shell = Shell::with(&[("run/job.out", &wasteful())]);
    shell.write("run/old.gz", &[&gzip(b"x")[..10], &[0xff; 64]].concat());
    let ran = shell.run("analyze run --format json");
    assert!(ran.status == 0 && ran.err.contains("old.gz") && ran.out.contains("could not be read"), "{ran:?}");
    shell.refuses("analyze run/job.out run/old.gz", "old.gz");
}

#[test]
fn unusable_input_is_named_and_exits_with_2() {
    let shell = Shell::with(&[("note.txt", "Dear diary\n"), ("empty", ""), ("job.out", &wasteful())]);
    fs::create_dir(shell.path("bare")).unwrap();
    fs::copy(fixture_path("sweeps/h100.csv"), shell.path("sweep.csv")).unwrap();
    for (line, cause) in [
        ("job.out missing.log", "missing.log: No such file"),
        ("note.txt", "Dear diary"),
        ("empty", "contains no log"),
        ("bare", "bare: This folder contains no file"),
        ("job.out sweep.csv", "--calibrate"),
        ("job.out --wall 0", "positive"),
        ("job.out --wall -3", "positive"),
        ("job.out --wall NaN", "positive"),
        ("job.out --format xml", "possible values"),
        ("job.out --table nope", "It has "),
        ("job.out --table kernels --format json", "--table works only with"),
    ] {
        shell.refuses(&format!("analyze {line}"), cause);
    }
}

#[test]
fn a_gate_trips_with_1_and_still_prints_the_report() {
    let shell = Shell::with(&[("bad.log", &wasteful()), ("good.log", &healthy())]);
    let ran = shell.run("analyze bad.log --fail-on warning");
    assert_eq!((ran.status, ran.out), (1, shell.out("analyze bad.log")));
    assert!(ran.err.contains("repeated-transfer"), "{}", ran.err);
    shell.out("analyze bad.log --fail-on error");
    shell.out("analyze good.log --fail-on warning");
}

#[test]
fn a_closed_pipe_is_quiet_and_leaves_the_gate_its_status() {
    for (line, status) in [("analyze", 0), ("analyze --fail-on warning", 1)] {
        let shell = Shell::with(&[]);
        let mut child = shell.command(line).spawn().unwrap();
        drop(child.stdout.take());
        child.stdin.take().unwrap().write_all(wasteful().as_bytes()).unwrap();
        let output = child.wait_with_output().unwrap();
        assert_eq!((output.status.code(), output.stderr.is_empty()), (Some(status), status == 0));
    }
}

#[test]
fn the_wall_time_bounds_the_saving() {
    let report = Shell::with(&[("job.out", &wasteful())]).json("analyze job.out --wall 0.05");
    assert!((0.01..=0.05).contains(&report["saving_seconds"]["high"].as_f64().unwrap()), "{report}");
}

#[test]
fn a_source_file_beside_the_log_shows_the_line_and_takes_the_sarif_result() {
    let directive = "!$acc parallel loop copyin(field)";
    let source =
        format!("subroutine step(field)\n{}{directive}\ndo i = 1, n\nend do\nend subroutine\n", "x = 1\n".repeat(38));
    let shell = Shell::with(&[("job.out", &wasteful()), ("src/heat.f90", &source)]);
    assert!(shell.out("analyze job.out src").contains(&format!("40 │ {directive}")));
    assert!(shell.out("analyze job.out src --format sarif").contains(r#""uri":"src/heat.f90""#));
}

#[test]
fn any_table_comes_whole() {
    let names: Vec<String> = (0..30).map(|n| format!("sweep_{n}(double*)")).collect();
    let kernels: Vec<_> = names.iter().map(|name| (&**name, 20.0, 10)).collect();
    let shell = Shell::with(&[("job.out", &format!("step 1 converged\n{}", summary(&kernels)))]);
    assert_eq!(shell.out("analyze job.out --table kernels --format csv").lines().count(), 31);
    assert_eq!(shell.out("analyze job.out --table kernels").matches("sweep_").count(), 30);
    assert!(shell.out("analyze job.out --table unread").contains("step 1 converged"));
}

#[test]
fn explain_lists_every_rule_and_describes_each() {
    let shell = Shell::with(&[]);
    let list = shell.out("explain");
    for page in offlens_analysis::rule_pages() {
        let text = shell.out(&format!("explain {}", page.id));
        assert!(list.contains(&page.id) && text.contains("When to ignore it: ") && text.contains("Fortran, after"));
    }
    shell.refuses("explain roundtrip", "Did you mean round-trip?");
}

#[test]
fn explain_knows_the_terms_in_any_spelling() {
    let shell = Shell::with(&[]);
    assert!(shell.out("explain").contains("occupancy, offload"));
    assert!(shell.out("explain glossary").contains("kernel: A loop or a function that runs on the GPU."));
    let meaning = shell.out("explain pinned memory");
    assert!(meaning.starts_with("pinned memory: CPU memory that"), "{meaning}");
    assert_eq!(shell.out("explain Pinned-Memory"), meaning);
    assert_eq!(shell.out("explain pinned"), meaning);
    shell.refuses("explain ocupancy", "occupancy?");
}

#[test]
fn an_earlier_report_in_the_folder_of_a_job_is_not_read_as_a_log() {
    for format in ["text", "markdown", "json"] {
        let shell = Shell::with(&[("job/job.out", &wasteful())]);
        let alone = shell.json("analyze job");
        shell.write("job/report.txt", shell.out(&format!("analyze job --format {format}")).as_bytes());
        let beside_report = shell.json("analyze job");
        assert_eq!(beside_report["totals"], alone["totals"], "{format}");
        assert!(beside_report["caveats"].to_string().contains("a report that offlens wrote"), "{format}");
    }
}

#[test]
fn an_earlier_report_in_the_folder_leaves_a_healthy_job_healthy() {
    let trace = fs::read_to_string(fixture_path("measured/stencil-after.log")).unwrap();
    let shell = Shell::with(&[("job/job.out", &trace)]);
    assert_eq!(shell.json("analyze job")["outcome"], "healthy");
    shell.write("job/report.txt", shell.out("analyze job").as_bytes());
    assert_eq!(shell.json("analyze job")["outcome"], "healthy");
}

#[test]
fn the_json_keeps_the_released_names_of_the_kinds_of_time() {
    let shell = Shell::with(&[]);
    let path = |name: &str| fixture_path(&format!("examples/{name}.txt")).display().to_string();
    for (example, name) in [
        ("heat-cray-nsys", "GPU time with the host's overhead"),
        ("kernels-ncu", "GPU time with the host's overhead"),
        ("stencil-llvm", "modelled offload time"),
        ("plasma-apex", "wall time"),
    ] {
        assert_eq!(shell.json(&format!("analyze {}", path(example)))["forecast"]["of"], name);
    }
    assert_eq!(shell.json(&format!("compare {0} {0}", path("stencil-llvm")))["time"]["of"], "Offload time");
}
