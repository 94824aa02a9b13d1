//! Saved analyses merge, and a log counts once however many of them hold it.

use std::fs;

use crate::support::{ARRAY_BYTES, Shell, gunzip, gzip, trace};

fn log_of(steps: u64) -> String {
    trace("field", 40, steps, false)
}

/// A job whose ranks write the same bytes, as ranks of equal work do.
fn job(name_of: fn(u32) -> String) -> Shell {
    let shell = Shell::with(&[]);
    for rank in 0..4 {
        shell.write(&name_of(rank), log_of(10).as_bytes());
    }
    shell
}

fn job_of_rank_files() -> Shell {
    job(|rank| format!("job/rank{rank}.log"))
}

fn launches(shell: &Shell, inputs: &str) -> u64 {
    shell.json(&format!("analyze {inputs}"))["totals"]["kernel_launches"].as_u64().unwrap()
}

fn launches_of_one_rank() -> u64 {
    launches(&Shell::with(&[("a.log", &log_of(10))]), "a.log")
}

#[test]
fn analyses_that_were_saved_on_each_node_give_the_report_of_the_logs() {
    let shell = job_of_rank_files();
    shell.write("job/rank2.log", log_of(30).as_bytes());
    shell.write("saved/.keep", b"");
    shell.out("analyze job/rank0.log job/rank1.log --save saved/first.offlens");
    shell.out("analyze job/rank2.log job/rank3.log --save saved/second.offlens");
    let of_logs = shell.json("analyze job");
    for inputs in ["saved", "saved/first.offlens saved/second.offlens", "saved/first.offlens job", "job saved"] {
        let merged = shell.json(&format!("analyze {inputs}"));
        for key in ["totals", "verdict", "outcome"] {
            assert_eq!(merged[key], of_logs[key], "{key} of {inputs}");
        }
    }
}

#[test]
fn a_folder_counts_its_logs_once_beside_an_analysis_saved_from_them() {
    let names: [fn(u32) -> String; 2] =
        [|rank| format!("job/rank{rank}.log"), |rank| format!("job/rank.{rank}/stderr")];
    for name_of in names {
        for flags in ["", " --anonymize", " --device lumi"] {
            let shell = job(name_of);
            let before = shell.out("analyze job");
            shell.out(&format!("analyze job --save job/all.offlens{flags}"));
            assert_eq!(shell.out("analyze job"), before, "{} with{flags}", name_of(0));
            fs::rename(shell.path("job"), shell.path("moved")).unwrap();
            assert_eq!(launches(&shell, "moved"), 4 * launches_of_one_rank(), "{} with{flags}", name_of(0));
        }
    }
}

#[test]
fn logs_that_were_deleted_or_packed_since_still_count_once() {
    let shell = job_of_rank_files();
    shell.out("analyze job --save job/all.offlens");
    fs::remove_file(shell.path("job/rank0.log")).unwrap();
    fs::remove_file(shell.path("job/rank1.log")).unwrap();
    shell.write("job/rank1.log.gz", &gzip(log_of(10).as_bytes()));
    assert_eq!(launches(&shell, "job"), 4 * launches_of_one_rank());
}

#[test]
fn logs_that_were_written_again_take_the_place_of_the_analysis_in_their_folder() {
    let shell = job_of_rank_files();
    shell.out("analyze job --save job/all.offlens");
    for rank in 0..4 {
        shell.write(&format!("job/rank{rank}.log"), log_of(20).as_bytes());
    }
    assert_eq!(launches(&shell, "job"), 8 * launches_of_one_rank());
}

#[test]
fn an_analysis_that_was_merged_from_others_counts_once_beside_them() {
    let shell = job_of_rank_files();
    shell.write("saved/.keep", b"");
    for rank in 0..4 {
        shell.out(&format!("analyze job/rank{rank}.log --save saved/{rank}.offlens"));
    }
    shell.out("analyze saved/0.offlens saved/1.offlens --save saved/low.offlens");
    shell.out("analyze saved/1.offlens saved/2.offlens --save saved/middle.offlens");
    let report = shell.json("analyze saved");
    assert_eq!(report["totals"]["kernel_launches"], 4 * launches_of_one_rank());
    assert_eq!(report["totals"]["ranks"], 4);
    assert!(!report["caveats"].to_string().contains("counts once"));
}

#[test]
fn equal_logs_of_other_ranks_or_folders_are_no_repeats() {
    let shell = job(|node| format!("node{node}/trace.log"));
    shell.out("analyze node0 --save 0.offlens");
    shell.out("analyze node1 --save 1.offlens");
    assert_eq!(launches(&shell, "0.offlens 1.offlens"), 2 * launches_of_one_rank());

    let shell = job(|rank| format!("rank.{rank}/stderr"));
    shell.out("analyze rank.0 --save 0.offlens");
    assert_eq!(launches(&shell, "0.offlens rank.1"), 2 * launches_of_one_rank());
}

#[test]
fn a_log_of_the_same_name_and_size_but_other_content_is_another_log() {
    let shell = Shell::with(&[("a.log", &trace("field", 40, 10, false))]);
    shell.out("analyze a.log --save first.offlens");
    shell.write("a.log", trace("other", 40, 10, false).as_bytes());
    shell.out("analyze a.log --save second.offlens");
    for inputs in ["first.offlens a.log", "first.offlens second.offlens"] {
        assert_eq!(launches(&shell, inputs), 2 * launches_of_one_rank(), "{inputs}");
    }
}

#[test]
fn nodes_that_reduce_equal_logs_of_one_name_all_count() {
    let shell = Shell::with(&[("trace.log", &log_of(10))]);
    shell.out("analyze trace.log --save node0.offlens");
    shell.out("analyze trace.log --save node1.offlens");
    assert_eq!(launches(&shell, "node0.offlens node1.offlens"), 2 * launches_of_one_rank());

    shell.out("analyze node0.offlens node1.offlens --save all.offlens");
    let report = shell.json("analyze all.offlens node0.offlens node1.offlens");
    assert_eq!(report["totals"]["kernel_launches"], 2 * launches_of_one_rank());
    assert!(report["caveats"].to_string().contains("so that log counts once"));
}

#[test]
fn analyses_that_were_anonymised_apart_are_not_merged() {
    let shell = job(|rank| format!("job/out.{rank}"));
    shell.write("saved/.keep", b"");
    shell.out("analyze job/out.0 job/out.1 --anonymize --save saved/first.offlens");
    shell.out("analyze job/out.2 job/out.3 --anonymize --save saved/second.offlens");
    for inputs in ["saved", "saved/first.offlens saved/second.offlens"] {
        shell.refuses(&format!("analyze {inputs}"), "their names no longer match");
    }
    shell.out("analyze job --anonymize --save job/all.offlens");
    assert_eq!(launches(&shell, "job"), 4 * launches_of_one_rank());
    assert_eq!(shell.json("compare job job/all.offlens")["comparable"], false);
}

#[test]
fn a_damaged_analysis_is_skipped_in_a_folder_and_refused_by_name() {
    let shell = job_of_rank_files();
    shell.out("analyze job/rank0.log --save whole.offlens");
    let whole = fs::read(shell.path("whole.offlens")).unwrap();
    shell.write("job/cut.offlens", &whole[..whole.len() - 20]);
    let ran = shell.run("analyze job --format json");
    assert!(ran.status == 0 && ran.err.contains("job/cut.offlens: This saved analysis is damaged"), "{ran:?}");
    let report: serde_json::Value = serde_json::from_str(&ran.out).unwrap();
    assert_eq!(report["totals"]["kernel_launches"], 4 * launches_of_one_rank());
    assert!(report["caveats"].to_string().contains("could not be read"));
    shell.refuses("analyze job/cut.offlens job/rank1.log", "cut short");
}

/// 240 ranks on three nodes. Their arrays differ a little in size, and that of rank 170 is three times as large.
fn large_job() -> Shell {
    let shell = Shell::with(&[("saved/.keep", "")]);
    for rank in 0..240 {
        let bytes = if rank == 170 { 3 * ARRAY_BYTES } else { ARRAY_BYTES + 8 * (rank * 7919 % 1000) };
        let log = log_of(10).replace(&ARRAY_BYTES.to_string(), &bytes.to_string());
        shell.write(&format!("job/node{}/rank{rank}.log", rank / 80), log.as_bytes());
    }
    shell
}

#[test]
fn a_large_job_is_saved_with_few_sections_and_merges_again_to_the_same_report() {
    let shell = large_job();
    let of_logs = shell.json("analyze job --save job.offlens");
    assert_eq!(of_logs["totals"]["ranks"], 240);
    let sections = gunzip(&fs::read(shell.path("job.offlens")).unwrap()).matches(r#""kind":{"tool""#).count();
    assert!((2..10).contains(&sections), "{sections}");
    assert_eq!(shell.json("analyze job.offlens"), of_logs);
    assert_eq!(shell.json("analyze job.offlens --anonymize")["totals"], of_logs["totals"]);

    for node in 0..3 {
        shell.out(&format!("analyze job/node{node} --save saved/node{node}.offlens"));
    }
    let titles = |report: &serde_json::Value| -> Vec<String> {
        report["findings"].as_array().unwrap().iter().map(|finding| finding["title"].to_string()).collect()
    };
    for inputs in ["saved", "saved/node1.offlens job", "saved job.offlens"] {
        let merged = shell.json(&format!("analyze {inputs}"));
        for key in ["totals", "verdict", "outcome"] {
            assert_eq!(merged[key], of_logs[key], "{key} of {inputs}");
        }
        assert_eq!(titles(&merged), titles(&of_logs), "{inputs}");
    }
}

#[test]
fn folded_ranks_are_never_counted_twice_nor_opened_when_damaged() {
    let shell = large_job();
    shell.out("analyze job/node0 job/node1 --save first.offlens");
    shell.out("analyze job/node1 job/node2 --save second.offlens");
    shell.refuses("analyze first.offlens second.offlens", "contains only their sums");

    let json = gunzip(&fs::read(shell.path("first.offlens")).unwrap());
    let of_folded_rank = r#""pid":null,"input":77,"#;
    assert!(json.split_once(r#""folded""#).unwrap().1.contains(of_folded_rank));
    shell.write("first.offlens", &gzip(json.replace(of_folded_rank, r#""pid":null,"input":777,"#).as_bytes()));
    shell.refuses("analyze first.offlens", "belongs to no input");
}
