use offlens_model::{ParameterKind, Study};

use super::{NamedLog, assert_near, assert_says, study, timed, trace, try_study};

fn named(labels: &[&str]) -> Vec<NamedLog> {
    labels.iter().map(|label| timed(label, 1.0)).collect()
}

fn axis(study: &Study) -> (&str, Vec<f64>) {
    let name = study.parameter.as_ref().map_or("", |parameter| &parameter.name);
    (name, study.runs.iter().filter_map(|run| study.value_of(run)).map(|value| value.value).collect())
}

#[test]
fn names_give_the_parameter_and_the_order() {
    for (labels, name, values) in [
        (["size-16.nsys-rep", "size-4.nsys-rep"], "size", [4.0, 16.0]),
        (["heat_n=4096.log", "heat_n=512.log"], "n", [512.0, 4096.0]),
        (["h100_16gpus.log", "h100_1gpu.log"], "gpus", [1.0, 16.0]),
        (["np16/out.log", "np4/out.log"], "ranks", [4.0, 16.0]),
        (["heat_2M.log", "heat_1k.log"], "size", [1e3, 2e6]),
        (["heat-64MiB.log", "heat-1MiB.log"], "size", [1_048_576.0, 67_108_864.0]),
        (["256x256.log", "128x128.log"], "size", [16_384.0, 65_536.0]),
        (["8_ranks_1024_cells.log", "4_ranks_1024_cells.log"], "ranks", [4.0, 8.0]),
        (["size_16_gpus_4.log", "size_16_gpus_2.log"], "gpus", [2.0, 4.0]),
        (["h100_size-16.log", "h100_size-4.log"], "size", [4.0, 16.0]),
        (["heat_2_size_16.log", "heat_2_size_4.log"], "size", [4.0, 16.0]),
        (["job_8_ranks.log", "job_4_ranks.log"], "ranks", [4.0, 8.0]),
        (["omp8_run1.log", "omp2_run2.log"], "threads", [2.0, 8.0]),
        (["dt=0.5.log", "dt=0.25.log"], "dt", [0.25, 0.5]),
        (["2026-03-01.log", "20240229.log"], "date", [19_782.0, 20_513.0]),
        (["v10.log", "v9.log"], "version", [9.0, 10.0]),
    ] {
        assert_eq!(axis(&study(&named(&labels), &[])), (name, values.to_vec()), "{labels:?}");
    }
}

#[test]
fn a_number_that_names_something_is_no_amount() {
    for labels in [
        ["slurm-4711.out", "slurm-9920.out"],
        ["job-71.0_rank-0.offlens", "job-72.0_rank-0.offlens"],
        ["test_1_gpu.log", "test_2_gpu.log"],
        ["rank1.log", "rank2.log"],
        ["gpu_run1.log", "gpu_run2.log"],
        ["gpu0.log", "gpu1.log"],
        ["a100.log", "h100.log"],
        ["out1.log", "out2.log"],
    ] {
        let study = study(&[timed(labels[0], 1.0), timed(labels[1], 2.0)], &[]);
        assert!(study.parameter.is_none_or(|parameter| parameter.kind == ParameterKind::Order), "{labels:?}");
        assert_eq!(study.exponent, None, "{labels:?}");
    }
}

#[test]
fn a_bare_number_is_a_size_where_the_arrays_grow_with_it() {
    let logs = [256, 512, 1024].map(|edge: u64| (format!("heat-{edge}.log"), trace(8 * edge * edge, 10)));
    let study = study(&logs, &[]);
    assert_eq!(axis(&study), ("size", vec![256.0, 512.0, 1024.0]));
    assert_says(&study, "like size to the power 2.00");
}

#[test]
fn without_a_number_the_arrays_give_the_size() {
    let logs = [("large", 64), ("small", 1), ("medium", 8)].map(|(name, size)| (name.into(), trace(size << 20, 10)));
    assert_eq!(axis(&study(&logs, &[])), ("array bytes", [1, 8, 64].map(|size| f64::from(size << 20)).to_vec()));
}

#[test]
fn a_given_parameter_goes_before_the_names() {
    let study = study(&named(&["size-1", "size-2", "size-3"]), &["cells=2M,1e3,512"]);
    assert_eq!(axis(&study), ("cells", vec![512.0, 1e3, 2e6]));
    assert_eq!(study.runs.iter().map(|run| run.given_index).collect::<Vec<_>>(), [2, 1, 0]);
}

#[test]
fn values_that_miss_the_order_of_a_shell_are_caught() {
    let logs = named(&["size-1", "size-16", "size-4"]);
    let error = try_study(&logs, &["size=1,4,16"]).unwrap_err();
    assert!(error.0.ends_with("give them in this order: `size-1`, `size-16`, `size-4`."), "{error}");
    assert!(study(&logs, &["cells=1M,4M,16M"]).verdict.contains("in a different order than `size` in the names"));
    assert!(!study(&logs, &["size=1M,16M,4M"]).verdict.contains("another order"));
}

#[test]
fn wrong_values_are_refused_with_the_reason() {
    for (given, reason) in [
        (
            &["size=1,2,3"][..],
            "`size` has 3 values, but there are 2 runs. Give one value for each run, in this order: `a`, `b`.",
        ),
        (&["size=1,big"], "The value of `size` for `b` is `big`."),
        (&["size=1,"], "is empty"),
        (&["size=0,1"], "above zero"),
        (&["size=1,-1"], "above zero"),
        (&["size=1,1e999"], "above zero"),
        (&["gpus=1,1.5"], "whole number"),
        (&["date=2026-01-01,2026-02-30"], "a date"),
        (&["np=1,2", "ranks=1,2"], "given twice"),
        (&["<b>=1,2"], "a name of letters and digits"),
    ] {
        let error = try_study(&named(&["a", "b"]), given).unwrap_err();
        assert!(error.0.contains(reason), "{error}");
    }
}

#[test]
fn repeats_give_a_median_and_the_noise() {
    let runs = [("np1_rep1", 9.0), ("np1_rep2", 10.0), ("np1_rep3", 11.0), ("np2_rep1", 5.0)];
    let study = study(&runs.map(|(label, seconds)| timed(label, seconds)), &[]);
    assert_near([study.noise, study.runs[3].speedup, study.runs[3].efficiency], &[0.1, 2.0, 1.0], 1e-6);
}

#[test]
fn one_given_value_makes_all_runs_repeats() {
    let study = study(&[timed("run1", 9.0), timed("run2", 10.0), timed("run3", 11.0)], &["size=8,8,8"]);
    assert_near([study.noise], &[0.1], 1e-6);
    assert_says(&study, "In 3 runs with size 8, the median of the GPU time is 10.00 s.");
}

#[test]
fn a_grid_of_two_parameters_is_not_taken_for_repeats() {
    let logs = [(1, 1), (2, 1), (1, 8), (2, 8), (4, 8)]
        .map(|(gpus, size)| timed(&format!("{gpus}gpus_size{size}"), f64::from(size) / f64::from(gpus)));
    let study = study(&logs, &[]);
    assert_eq!(study.noise, None);
    assert_near(study.runs.iter().filter(|run| run.left_out.is_none()).map(|run| run.speedup), &[1.0, 2.0, 4.0], 1e-6);
    assert_says(&study, "This run has size 1, and the study follows the runs with size 8.");
}
