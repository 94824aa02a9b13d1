//! `offlens study`: what counts as a run, the formats, and real profiles of one program at four sizes.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Shell, fixture_path, healthy, summary, wasteful};

fn with_sizes() -> Shell {
    let shell = Shell::with(&[]);
    for size in [1, 4, 16, 64] {
        let name = format!("sizes/size-{size}.nsys-rep");
        shell.write(&name, &fs::read(fixture_path("measured").join(&name)).unwrap());
    }
    shell
}

/// A folder for each number of ranks, with a file for each rank.
fn with_jobs() -> Shell {
    let shell = Shell::with(&[]);
    for ranks in [1, 2, 4] {
        for rank in 0..ranks {
            let log = summary(&[("solve", 800.0 / f64::from(ranks), 10), ("halo", 100.0, 10)]);
            shell.write(
                &format!("jobs/np{ranks}/rank{rank}.log"),
                log.replace("==7==", &format!("=={rank}7==")).as_bytes(),
            );
        }
    }
    shell
}

fn of_runs(study: &Value, pointer: &str) -> Value {
    study["runs"].as_array().unwrap().iter().map(|run| run.pointer(pointer).unwrap().clone()).collect()
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

#[test]
fn a_folder_of_sizes_is_a_study() {
    let shell = with_sizes();
    let study = shell.json("study sizes");
    assert_eq!(of_runs(&study, "/parameters/size"), json!([1, 4, 16, 64]));
    // The program uploads 4 bytes for each of `size` Mi cells in each of 10 steps.
    assert_eq!(of_runs(&study, "/totals/bytes_to_device"), json!([1_u64, 4, 16, 64].map(|size| (40 * size) << 20)));
    let kernel = study["items"].as_array().unwrap().iter().find(|item| item["name"] == "relax").unwrap();
    // These are the sums of the kernels in the exports of Nsight Systems itself, in nanoseconds.
    let nanoseconds = kernel["seconds"].as_array().unwrap().iter().map(|seconds| (number(seconds) * 1e9).round());
    assert_eq!(nanoseconds.collect::<Vec<_>>(), [1_172_287.0, 4_490_166.0, 17_777_177.0, 70_954_530.0]);
    assert!((number(&kernel["exponent"]) - 1.0).abs() < 0.02, "{kernel}");
    assert_eq!(
        shell.json("study sizes/size-16.nsys-rep sizes/size-1.nsys-rep sizes/size-64.nsys-rep sizes/size-4.nsys-rep"),
        study
    );

    let time = &shell.json("compare sizes/size-1.nsys-rep sizes/size-64.nsys-rep")["time"];
    assert_eq!([&time["before_seconds"], &time["after_seconds"]], [0, 3].map(|run| &study["runs"][run]["seconds"]));
}

#[test]
fn three_real_sizes_foresee_the_fourth() {
    let shell = with_sizes();
    let truth = number(&shell.json("study sizes")["runs"][3]["seconds"]);
    fs::remove_file(shell.path("sizes/size-64.nsys-rep")).unwrap();
    let forecast = &shell.json("study sizes")["forecast"];
    let [low, estimate, high] = ["low", "estimate", "high"].map(|key| number(&forecast["seconds"][key]));
    assert_eq!(forecast["at"], 64);
    assert!((low..=high).contains(&truth) && (estimate / truth - 1.0).abs() < 0.1 && high < 2.5 * low, "{forecast}");
}

#[test]
fn a_run_may_be_a_folder_of_ranks_or_a_saved_analysis() {
    let shell = with_jobs();
    let expected = json!([1.0, 0.9, 0.75]);
    let efficiencies = |line: &str| -> Value {
        let all = of_runs(&shell.json(line), "/efficiency");
        all.as_array().unwrap().iter().map(|value| (number(value) * 1e6).round() / 1e6).collect()
    };
    assert_eq!(efficiencies("study jobs/np4 jobs/np1/ jobs/np2"), expected);
    assert_eq!(efficiencies("study jobs"), expected);
    fs::create_dir(shell.path("saved")).unwrap();
    for (ranks, name) in [(1, "c"), (2, "b"), (4, "a")] {
        assert_eq!(shell.run(&format!("analyze jobs/np{ranks} --save saved/{name}.offlens")).status, 0);
    }
    assert_eq!(efficiencies("study saved"), expected);
    assert_eq!(of_runs(&shell.json("study saved"), "/label"), json!(["c.offlens", "b.offlens", "a.offlens"]));
    shell.refuses("study jobs/np4", "This folder contains one run");
}

#[cfg(unix)]
#[test]
fn recorded_jobs_are_told_apart_in_their_own_folders_and_in_one() {
    let shell = Shell::with(&[("app.sh", "cat trace.log >&2\n"), ("trace.log", &wasteful())]);
    for (job, ranks) in [(71, 4), (72, 1), (73, 2)] {
        for rank in 0..ranks {
            for folder in ["all".into(), format!("each/{job}")] {
                let mut command = shell.command(&format!("record -o {folder} -- /bin/sh app.sh"));
                let launcher =
                    [("SLURM_JOB_ID", job), ("SLURM_STEP_ID", 0), ("SLURM_NTASKS", ranks), ("SLURM_PROCID", rank)];
                command.env("PATH", "/bin:/usr/bin").envs(launcher.map(|(name, value)| (name, value.to_string())));
                assert!(command.output().unwrap().status.success());
            }
        }
    }
    for folder in ["all", "each"] {
        let study = shell.json(&format!("study {folder}"));
        assert_eq!(of_runs(&study, "/parameters/ranks"), json!([1, 2, 4]));
        assert_eq!(of_runs(&study, "/totals/kernel_launches"), json!([20, 40, 80]));
    }
    assert_eq!(of_runs(&shell.json("study each"), "/label"), json!(["72", "73", "71"]));
}

#[test]
fn a_file_without_a_log_is_named() {
    let shell = with_sizes();
    shell.write("sizes/size-256.out", b"");
    assert!(shell.out("study sizes").contains("`sizes/size-256.out` contains no log"));
}

#[test]
fn a_table_of_several_runs_is_a_study_also_once_it_is_saved() {
    let shell = Shell::with(&[("loops.txt", &fs::read_to_string(fixture_path("logs/maqao/two-runs.txt")).unwrap())]);
    assert!(shell.run("analyze loops.txt --save table.offlens").out.contains("several runs, 2 in all"));
    assert!(!shell.out("study loops.txt").contains("several runs, 2 in all"));
    shell.run("analyze loops.txt --anonymize --save secret.offlens");
    for (file, labels) in
        [("loops.txt", ["base", "R2x4"]), ("table.offlens", ["base", "R2x4"]), ("secret.offlens", ["run_1", "run_2"])]
    {
        let study = shell.json(&format!("study {file} --by threads=1,8"));
        assert_eq!((of_runs(&study, "/label"), of_runs(&study, "/speedup")), (json!(labels), json!([1.0, 4.0])));
    }
}

#[test]
fn the_hardware_prices_every_run() {
    let shell = Shell::with(&[("before.log", &wasteful()), ("after.log", &healthy())]);
    let seconds =
        |flags: &str| number(&shell.json(&format!("study before.log after.log {flags}"))["runs"][0]["seconds"]);
    let time = &shell.json("compare before.log after.log --link-rate 2")["time"];
    assert_eq!(seconds("--link-rate 2"), number(&time["before_seconds"]));
    assert!(seconds("--link-rate 2") > 2.0 * seconds("--link-rate 20"));
}

#[test]
fn the_csv_has_a_row_for_each_run_and_names_stay_text() {
    let log = |milliseconds: f64| summary(&[("=cmd|<b>x</b>", milliseconds, 10)]);
    let shell = Shell::with(&[("=a<i>.log", &log(100.0)), ("[b](c).log", &log(50.0))]);
    let csv = shell.out("study =a<i>.log [b](c).log --by gpus=1,2 --format csv");
    let mut reader = csv::Reader::from_reader(csv.as_bytes());
    let headings = reader.headers().unwrap().clone();
    let rows: Vec<_> = reader.records().map(Result::unwrap).collect();
    let speedup = headings.iter().position(|heading| heading == "Speedup").unwrap();
    assert_eq!(
        rows.iter().map(|row| [&row[0], &row[speedup]]).collect::<Vec<_>>(),
        [["'=a<i>.log", "1"], ["[b](c).log", "2"]]
    );
    assert!(headings.iter().all(|heading| !heading.starts_with('=')), "{headings:?}");

    let html = shell.out("study =a<i>.log [b](c).log --format html");
    assert!(html.contains("<svg") && html.contains("=a&lt;i&gt;.log") && !html.contains("<b>x"));

    let markdown = shell.out("study =a<i>.log [b](c).log --format markdown");
    assert!(markdown.starts_with("# Study of 2 runs\n"));
    for event in pulldown_cmark::Parser::new_ext(&markdown, pulldown_cmark::Options::all()) {
        use pulldown_cmark::{Event, Tag};
        assert!(!matches!(event, Event::Html(_) | Event::InlineHtml(_) | Event::Start(Tag::Link { .. })), "{event:?}");
    }
}

#[test]
fn unusable_arguments_are_refused() {
    let shell = Shell::with(&[("a.log", &wasteful()), ("b.log", &healthy()), ("notes.txt", "hello\n")]);
    shell.refuses("study a.log", "at least two runs");
    shell.refuses("study a.log notes.txt", "notes.txt");
    shell.refuses("study a.log missing.log", "missing.log");
    shell.refuses("study - -", "only one of the runs");
    shell.refuses("study a.log b.log --by size", "such as size=1,4,16");
    shell.refuses("study a.log b.log --by size=1,2,3", "has 3 values, but there are 2 runs");
    shell.refuses("study a.log b.log --device nothing", "nothing");
    shell.refuses(&format!("study{}", " a.log".repeat(501)), "at most 500");
}

#[test]
fn the_parts_keep_their_released_names_in_json_and_csv() {
    let shell = with_sizes();
    let (json, csv) = (shell.out("study sizes --format json"), shell.out("study sizes --format csv"));
    for name in ["Exposed uploads", "Exposed downloads", "Launching and synchronising"] {
        assert!(json.contains(&format!("\"{name}\"")) && csv.contains(&format!("{name} [part]")), "{name}");
    }
    assert!(!csv.contains("without overlap"), "{csv}");
}
