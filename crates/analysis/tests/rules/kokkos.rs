//! The timers of Kokkos Tools, which must not be taken for proof of a GPU.

use offlens_model::{Outcome, Report};

use crate::support::{assert_saves, assert_says, finding, fixture, report, rules, text, verdict_with_notes, warnings};

const ON_GPU: &str = "KOKKOS CUDA SPACE:\nMAX MEMORY ALLOCATED: 64.0 kB\n";

/// A whole tree of a run of ten seconds. Each row has its seconds, its imbalance in percent, its calls and its label.
fn tree(rows: &[(f64, f64, u64, &str)], memory: &str) -> String {
    let mut text = String::from("BEGIN KOKKOS PROFILING REPORT:\nTOTAL TIME: 10 seconds\nTOP-DOWN TIME TREE:\n");
    for (seconds, imbalance, calls, label) in rows {
        text +=
            &format!("|-> {seconds:.2e} sec {:.1}% 100.0% {imbalance:.1}% ------ {calls} {label}\n", seconds * 10.0);
    }
    format!("{text}\n{memory}END KOKKOS PROFILING REPORT.\n")
}

fn all_text(report: &Report) -> String {
    let next = report.next_step.iter().chain(&report.next_logs).map(|log| log.command.clone());
    report.findings.iter().map(text).chain(next).chain([verdict_with_notes(report)]).collect::<Vec<_>>().join("\n")
}

fn unlisted_share(report: &Report) -> String {
    let parts = &report.breakdown.as_ref().unwrap().parts;
    offlens_model::units::percent(parts.iter().find(|part| part.label == "Not listed").unwrap().share)
}

#[test]
fn a_report_without_a_gpu_is_told_of_no_idle_gpu_and_no_gpu_profiler() {
    for name in ["heat-stack.txt", "heat-timer.txt", "heat-timer.json"] {
        let report = report(fixture(&format!("logs/kokkos/{name}")));
        let text = all_text(&report);
        for claim in ["idle", "GPU's", "launch", "nsys", "ncu "] {
            assert!(!text.contains(claim), "{name} says {claim:?}:\n{text}");
        }
        assert!(report.breakdown.unwrap().parts.iter().all(|part| !part.label.contains("GPU")));
    }
}

#[test]
fn a_view_that_is_created_in_each_step_warns_on_the_condition_that_it_is_overwritten() {
    let report = report(fixture("logs/kokkos/heat-timer.txt"));
    assert_eq!(warnings(&report), ["view-initialization"]);
    let finding = finding(&report, "view-initialization");
    assert_says(finding, &["`flux` is filled 40 times", "before the loop", "WithoutInitializing"]);
    assert!(finding.condition.as_ref().unwrap().contains("must write every element"));
    assert_saves(finding, 0.9 * 1.356);
}

#[test]
fn a_cheap_initialization_is_no_finding() {
    let rows = [(9.7, 0.0, 50, "push [for]"), (0.2, 0.0, 1, "Kokkos::View::initialization [e] via memset [for]")];
    let report = report(tree(&rows, ON_GPU));
    assert_eq!((rules(&report), report.outcome), (vec!["hot-kernel"], Outcome::Inconclusive));
}

#[test]
fn copies_get_advice_in_the_terms_of_kokkos() {
    let report = report(fixture("logs/kokkos/ranks-on-gpus.txt"));
    let over_link = finding(&report, "repeated-transfer");
    assert_says(over_link, &["500 downloads of `state` take 6.00 s", "500 uploads", "deep_copy(mirror, view)"]);
    assert_saves(over_link, 0.9 * 10.0);
    let text = all_text(&report);
    assert!(text.contains("`deep_copy(state_old, state)` takes") && text.contains("std::swap"), "{text}");
    assert!(!["#pragma", "!$", "directive", "data region"].iter().any(|word| text.contains(word)), "{text}");
}

#[test]
fn a_first_upload_is_only_a_note() {
    let report =
        report(tree(&[(6.0, 0.0, 1, "\"e\"=\"e_mirror\" (CUDA->HOST) [copy]"), (3.9, 0.0, 9, "push [for]")], ""));
    assert!(warnings(&report).is_empty());
    assert_says(finding(&report, "transfer-bound"), &["`e`", "first upload"]);
}

#[test]
fn the_parts_of_the_bar_add_up_to_the_run() {
    let bar = report(fixture("logs/kokkos/ranks-on-gpus.txt")).breakdown.unwrap();
    let parts: Vec<_> = bar.parts.iter().map(|part| (&*part.label, (part.value * 100.0).round() / 100.0)).collect();
    let inside =
        [("Uploads", 4.0), ("Downloads", 6.0), ("Kernels", 20.99), ("Filling views", 0.5), ("Other copies", 6.0)];
    assert_eq!(parts, [&inside[..], &[("Outside Kokkos", 12.51)]].concat());
}

#[test]
fn short_kernels_are_priced_only_on_a_known_gpu() {
    let rows = [(6.0, 0.0, 400_000, "face [for]"), (3.9, 0.0, 100, "push [for]")];
    let (on_gpu, unknown) = (report(tree(&rows, ON_GPU)), report(tree(&rows, "")));
    assert_eq!(warnings(&on_gpu), ["small-kernels"]);
    assert_says(finding(&on_gpu, "small-kernels"), &["400,000", "`face`", "Measure again without the profiler"]);
    assert!(warnings(&unknown).is_empty() && finding(&unknown, "small-kernels").saving.is_none());
}

#[test]
fn a_kernel_that_is_slow_on_one_rank_warns() {
    let with_imbalance = |percent| report(tree(&[(6.0, percent, 100, "push [for]")], ON_GPU));
    assert_saves(finding(&with_imbalance(50.0), "rank-imbalance"), 0.7 * 3.0);
    assert!(!rules(&with_imbalance(5.0)).contains(&"rank-imbalance"));
}

#[test]
fn reports_of_labelled_ranks_are_compared() {
    let of_rank = |rank: u32, seconds| -> String {
        tree(&[(seconds, 0.0, 100, "push [for]")], "").lines().map(|line| format!("{rank}: {line}\n")).collect()
    };
    let report = report(of_rank(0, 3.0) + &of_rank(1, 9.0));
    assert_says(finding(&report, "rank-imbalance"), &["rank 1 take 1.50x"]);
}

#[test]
fn time_outside_kokkos_is_traced_to_its_region() {
    let of_tree = report(fixture("logs/kokkos/ranks-on-gpus.txt"));
    assert_says(finding(&of_tree, "untracked-time"), &["25% of the run", "7.99 s in `ghosts`"]);
    let of_table = report(
        "Regions:\n- all\n (REGION)   9.5 1 9.5 950.0 95.0\n- plan\n (REGION)   8.0 1 8.0 800.0 80.0\n\
         Kernels:\n- push\n (ParFor)   1.0 10 0.1 100.0 10.0\n",
    );
    assert_says(finding(&of_table, "untracked-time"), &["at least 7.00 s in `plan`", "`deep_copy`"]);
}

#[test]
fn what_a_cut_tree_lacks_is_not_taken_for_time_outside_kokkos() {
    let report = report(tree(&[(4.0, 0.0, 100, "push [for]")], "").split("\n\n").next().unwrap());
    assert!(
        !rules(&report).contains(&"untracked-time") && verdict_with_notes(&report).contains("incomplete"),
        "{}",
        report.verdict
    );
}

#[test]
fn the_total_of_a_cut_table_still_gives_the_time_outside_kokkos() {
    let report = report("Kernels:\n- push\n (ParFor)   1.0 10 0.1 50.0 10.0\n");
    assert_says(finding(&report, "untracked-time"), &["80% of the run"]);
    assert_eq!(unlisted_share(&report), "10%");
}

#[test]
fn rows_that_are_too_small_to_print_are_not_taken_for_time_outside_kokkos() {
    let region = "|-> 9.90e+00 sec 99.0% 99.0% 0.0% 1.0% 1.00e+03 1 solve [region]\n|   |-> ";
    let report = report(tree(&[(5.0, 0.0, 100, "push [for]")], "").replace("|-> ", region));
    assert!(!rules(&report).contains(&"untracked-time"));
    assert_eq!(unlisted_share(&report), "48%");
}

#[test]
fn a_profile_of_the_same_program_is_not_added_and_the_views_are_still_named() {
    let rows = [(6.0, 0.0, 90, "\"e_mirror\"=\"e\" (HOST->CUDA) [copy]"), (3.9, 0.0, 90, "push [for]")];
    let profile = "Time (%),Total Time (ns),Instances,Avg (ns),Med (ns),Min (ns),Max (ns),StdDev (ns),Name\n\
                   100.0,3800000000,200,19000000,19000000,19000000,19000000,0,\
                   \"void Kokkos::Impl::cuda_parallel_launch_local_memory<Kokkos::Impl::ParallelFor<Pusher>>(T1)\"\n";
    let report = report(tree(&rows, ON_GPU) + profile);
    assert_eq!(report.totals.kernel_launches, Some(200));
    assert_says(finding(&report, "repeated-transfer"), &["90 downloads of `e`", "deep_copy"]);
}
