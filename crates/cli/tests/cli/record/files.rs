//! Whose analysis a file is, and what else it holds.

use offlens_export::saved;
use offlens_model::ProcessIdentity;

use super::*;
use crate::support::{fixture_path, gunzip};

fn record_with(shell: &Shell, variables: &str, script: &str) {
    let variables = variables.split(' ').filter_map(|assignment| assignment.split_once('='));
    recording(shell, "", script).envs(variables).output().unwrap();
}

fn record_rank(shell: &Shell, job: u32, rank: u32, script: &str) {
    record_with(
        shell,
        &format!("SLURM_JOB_ID={job} SLURM_STEP_ID=0 SLURM_STEP_NUM_TASKS=3 SLURM_PROCID={rank}"),
        script,
    );
}

fn only_file(shell: &Shell) -> Vec<u8> {
    let [name] = &files_ending(shell, ".offlens")[..] else { panic!("there is not one analysis") };
    fs::read(shell.path("run").join(name)).unwrap()
}

#[test]
fn the_rank_and_the_host_are_those_of_the_innermost_launcher() {
    const SCRIPT: &str = "SLURM_JOB_ID=77 SLURM_PROCID=0 SLURM_NTASKS=8 SLURMD_NODENAME=first";
    let own_host = nix::unistd::gethostname().unwrap().into_string().unwrap();
    let cases = [
        ("SLURM_STEP_ID=1 SLURM_PROCID=5 SLURM_STEP_NUM_TASKS=8 SLURMD_NODENAME=nid7", 5, Some(8), "nid7"),
        ("OMPI_COMM_WORLD_RANK=6 OMPI_COMM_WORLD_SIZE=16", 6, Some(16), &own_host),
        ("PALS_RANKID=3 PMI_SIZE=4 PALS_APID=../x", 3, Some(4), &own_host),
        ("PMI_RANK=2 PMI_SIZE=4", 2, Some(4), &own_host),
        ("", 0, None, "first"),
    ];
    for (variables, expected_rank, ranks, expected_host) in cases {
        let shell = job_folder();
        record_with(&shell, &format!("{SCRIPT} {variables}"), "cat trace >&2");
        let (profile, _) = saved::open(&only_file(&shell)).unwrap();
        let ProcessIdentity { rank, host, job, .. } = &profile.sections[0].process;
        assert_eq!(
            (*rank, job.ranks, host.as_deref()),
            (Some(expected_rank), ranks, Some(expected_host)),
            "{variables}"
        );
    }
}

#[test]
fn the_environment_and_the_command_line_are_not_kept() {
    let shell = job_folder();
    record_with(&shell, "USER=marker TOKEN=marker SLURM_JOB_NAME=marker SLURM_PROCID=0", "cat trace >&2 # marker");
    let saved_text = gunzip(&only_file(&shell));
    assert!(saved_text.contains("heat.f90") && !saved_text.contains("marker") && !saved_text.contains("bash"));
}

#[test]
fn ranks_add_up_and_a_missing_one_is_noticed() {
    let shell = job_folder();
    record_rank(&shell, 77, 0, "cat trace >&2");
    record_rank(&shell, 77, 2, "cat trace >&2");
    let report = analysis(&shell);
    assert_eq!((&report["totals"]["ranks"], &report["totals"]["kernel_launches"]), (&2.into(), &(2 * LAUNCHES).into()));
    assert_ne!(report["outcome"], "healthy");
    assert!(report["caveats"][0].as_str().unwrap().contains("no log of rank 1"), "{}", report["caveats"]);

    record_rank(&shell, 77, 1, "echo I only write the results");
    let report = analysis(&shell);
    assert_eq!((&report["totals"]["ranks"], &report["totals"]["kernel_launches"]), (&3.into(), &(2 * LAUNCHES).into()));
    assert!(!report.to_string().contains("no log of"), "{report}");
}

#[test]
fn a_rank_without_a_trace_keeps_a_job_from_being_healthy() {
    let healthy_trace = fs::read_to_string(fixture_path("measured/stencil-after.log")).unwrap();
    let outcome_with = |script_of_rank_2| {
        let shell = Shell::with(&[("trace", &healthy_trace)]);
        for (rank, script) in [(0, "cat trace >&2"), (1, "cat trace >&2"), (2, script_of_rank_2)] {
            record_rank(&shell, 77, rank, script);
        }
        analysis(&shell)["outcome"].take()
    };
    assert_eq!([outcome_with("cat trace >&2"), outcome_with("true")], ["healthy", "inconclusive"]);
}

#[test]
fn the_rank_that_failed_is_named_and_not_those_that_were_stopped_for_it() {
    let shell = job_folder();
    for (rank, end) in [(0, "kill $$"), (1, "exit 1"), (2, "kill $$")] {
        record_rank(&shell, 77, rank, &format!("cat trace >&2; {end}"));
    }
    let report = analysis(&shell);
    assert_failed(&report, 3 * LAUNCHES, "ended with an error");
    assert!(report["findings"][0]["detail"].to_string().contains("on rank 1."));
}

#[test]
fn a_second_job_neither_replaces_the_first_nor_passes_for_it() {
    let shell = job_folder();
    for job in [77, 78] {
        (0..3).for_each(|rank| record_rank(&shell, job, rank, "cat trace >&2"));
    }
    let names = files_ending(&shell, "");
    assert!(names.len() == 6 && names[0].starts_with("job-77.0_rank-0_") && names[5].starts_with("job-78.0_rank-2_"));
    let report = analysis(&shell);
    assert!(report.to_string().contains("different jobs"), "{report}");
}

#[test]
fn processes_that_nothing_tells_apart_get_a_file_each() {
    let shell = job_folder();
    let children: Vec<Child> = (0..4).map(|_| recording(&shell, "", "cat trace >&2").spawn().unwrap()).collect();
    children.into_iter().for_each(|mut child| assert!(child.wait().unwrap().success()));
    assert_eq!(files_ending(&shell, ".offlens").len(), 4);
}

#[test]
fn a_kept_log_counts_once_and_tells_of_the_failure_by_itself() {
    let shell = job_folder();
    recording(&shell, "--keep-log", "cat trace >&2; echo bye >&2; exit 9").output().unwrap();
    let [log] = &files_ending(&shell, ".log")[..] else { panic!("there is not one log") };
    let expected = format!("{}bye\nofflens record: the program exited with status 9\n", healthy());
    assert_eq!(fs::read_to_string(shell.path("run").join(log)).unwrap(), expected);
    assert_failed(&analysis(&shell), LAUNCHES, "ended with an error");
    assert_failed(&shell.json(&format!("analyze run/{log}")), LAUNCHES, "ended with an error");
}
