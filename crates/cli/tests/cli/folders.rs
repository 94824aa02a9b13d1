//! Folders of logs: entries that cannot be read, and files that are named for their ranks.

use crate::support::{Shell, trace};

#[cfg(unix)]
mod unreadable {
    use std::{
        fs::{self, File, Permissions},
        os::unix::{
            fs::{PermissionsExt, symlink},
            process::CommandExt,
        },
        process::{Command, Output},
    };

    use serde_json::Value;

    use crate::support::{Shell, healthy};

    const NOBODY: u32 = 65_534;

    fn set_mode(shell: &Shell, name: &str, mode: u32) {
        fs::set_permissions(shell.path(name), Permissions::from_mode(mode)).unwrap();
    }

    /// Root reads every file, so root runs a copy of the program, which anyone can reach, as another user.
    fn run_as_ordinary_user(shell: &Shell, line: &str) -> Output {
        shell.write("probe", b"");
        set_mode(shell, "probe", 0o000);
        if File::open(shell.path("probe")).is_err() {
            return shell.command(line).output().unwrap();
        }
        // A copy written by this process could not be run while another test's child inherits the open file.
        let program = shell.path("offlens");
        assert!(Command::new("cp").arg(env!("CARGO_BIN_EXE_offlens")).arg(&program).status().unwrap().success());
        for name in ["", "offlens"] {
            set_mode(shell, name, 0o755);
        }
        Command::new(program)
            .args(line.split(' '))
            .current_dir(shell.path(""))
            .uid(NOBODY)
            .gid(NOBODY)
            .output()
            .unwrap()
    }

    #[test]
    fn what_cannot_be_read_in_a_folder_is_skipped_with_a_remark() {
        let log = healthy();
        let shell = Shell::with(&[("job/a.log", &log), ("job/closed.log", &log), ("job/private/b.log", &log)]);
        symlink("purged.log", shell.path("job/dangling.log")).unwrap();
        for (name, mode) in [("job", 0o755), ("job/a.log", 0o644), ("job/closed.log", 0o000), ("job/private", 0o000)] {
            set_mode(&shell, name, mode);
        }
        let ran = run_as_ordinary_user(&shell, "analyze job --format json");
        let named =
            ["job/closed.log", "job/private"].map(|name| run_as_ordinary_user(&shell, &format!("analyze {name}")));
        set_mode(&shell, "job/private", 0o755);

        let remarks = String::from_utf8(ran.stderr).unwrap();
        assert_eq!(ran.status.code(), Some(0), "{remarks}");
        for remark in
            ["job/closed.log: Permission denied", "job/private: Permission denied", "job/dangling.log: No such"]
        {
            assert!(remarks.contains(remark), "no {remark:?} in {remarks}");
        }
        let report: Value = serde_json::from_slice(&ran.stdout).unwrap();
        assert_eq!(report["totals"]["kernel_launches"], 20);
        assert!(report["caveats"].to_string().contains("could not be read"));
        // What the user names must be readable.
        assert_eq!(named.map(|ran| ran.status.code()), [Some(2); 2]);
    }
}

#[test]
fn files_named_for_ranks_are_those_ranks() {
    let job = |name_of: fn(u32) -> String| {
        let shell = Shell::with(&[]);
        for rank in 0..12 {
            shell.write(&name_of(rank), trace("field", 40, if rank == 7 { 30 } else { 10 }, false).as_bytes());
        }
        shell.out("analyze job")
    };
    assert!(job(|rank| format!("job/rank{rank}.log")).contains("Rank 7 copies 2.57x the mean"));
    assert!(!job(|run| format!("job/slurm-{run}.out")).to_lowercase().contains("rank 7"));
}

fn numbered(pattern: &str, numbers: &[u32]) -> Shell {
    let shell = Shell::with(&[]);
    for (index, number) in numbers.iter().enumerate() {
        let log = trace("field", 40, if index == 2 { 30 } else { 10 }, false);
        shell.write(&pattern.replace('#', &number.to_string()), log.as_bytes());
    }
    shell
}

#[test]
fn the_report_shows_the_groups_of_ranks_and_anonymising_keeps_the_ranks() {
    let shell = numbered("job/out.#", &[0, 1, 2, 3, 4]);
    let report = shell.out("analyze job");
    for phrase in ["Rank 2 copies 2.14x the mean number of bytes (`out.2`)", "ranks 0-1, 3-4"] {
        assert!(report.contains(phrase), "{report}");
    }
    assert!(!report.contains("Question"));
    shell.out("analyze job --anonymize --save job.offlens");
    let anonymised = shell.out("analyze job.offlens");
    assert!(anonymised.contains("Rank 2 copies") && !anonymised.contains("out.2"), "{anonymised}");
}

#[test]
fn unclear_files_raise_a_question_that_a_flag_answers() {
    let shell = numbered("sizes/size-#.log", &[1, 4, 16]);
    let report = shell.out("analyze sizes");
    for phrase in ["Are these files the ranks of one job", "`--ranks`", "`offlens study`"] {
        assert!(report.contains(phrase), "{report}");
    }
    for line in ["analyze sizes", "analyze sizes --anonymize"] {
        let report = shell.json(line);
        assert_eq!(report["question"]["assumed"], "runs");
        assert!(!report["findings"].to_string().contains("rank-imbalance"));
    }
    for line in ["analyze sizes --ranks --save job.offlens", "analyze job.offlens"] {
        let report = shell.json(line);
        assert!(report["question"].is_null() && report["findings"].to_string().contains("rank-imbalance"));
    }
}
