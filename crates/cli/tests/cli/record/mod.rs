//! `offlens record` around shell scripts that play a program, and around a real MPI program.

mod failures;
mod files;
mod open_mpi;
mod signals;
mod streams;

use std::{
    fs,
    io::Write,
    os::unix::process::CommandExt,
    process::{Child, Command, Output, Stdio},
    thread,
    time::{Duration, Instant},
};

use nix::{
    sys::signal::{Signal, kill},
    unistd::Pid,
};
use serde_json::Value;

use crate::support::{Shell, healthy};

/// The launches in the file `trace`.
const LAUNCHES: u64 = 20;
/// A test that waits longer than this hangs.
const LONGEST_WAIT: Duration = Duration::from_secs(60);
/// The program says that it has come so far, and waits for the test's answer.
const PAUSE: &str = "touch ready; until [ -e go ]; do sleep 0.05; done";

/// A folder with the file `trace`, which is that of a healthy run.
fn job_folder() -> Shell {
    Shell::with(&[("trace", &healthy())])
}

/// In `line`, `record` stands for `offlens record -o run`. It starts a process group, as a launcher's rank does.
fn in_shell(shell: &Shell, line: &str) -> Command {
    let mut command = Command::new("bash");
    command.arg("-c").arg(line.replace("record ", "\"$OFFLENS\" record -o run "));
    command.current_dir(shell.path("")).env_clear().process_group(0);
    command.env("PATH", std::env::var_os("PATH").unwrap()).env("OFFLENS", env!("CARGO_BIN_EXE_offlens"));
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

/// The process is offlens itself, and its program is `script`.
fn recording(shell: &Shell, flags: &str, script: &str) -> Command {
    let mut command = in_shell(shell, &format!("exec record {flags} -- bash -c \"$SCRIPT\""));
    command.env("SCRIPT", script);
    command
}

fn record(shell: &Shell, script: &str) -> Output {
    recording(shell, "", script).output().unwrap()
}

fn start_until_pause(shell: &Shell, mut command: Command) -> Child {
    let child = command.spawn().unwrap();
    wait_until("the program is ready", || shell.path("ready").exists());
    child
}

fn resume(shell: &Shell, child: Child) -> Output {
    shell.write("go", b"");
    child.wait_with_output().unwrap()
}

#[track_caller]
fn wait_until(what: &str, is_so: impl Fn() -> bool) {
    let start = Instant::now();
    while !is_so() {
        assert!(start.elapsed() < LONGEST_WAIT, "waited in vain until {what}");
        thread::sleep(Duration::from_millis(10));
    }
}

fn send(child: &Child, signal: Signal) {
    kill(Pid::from_raw(child.id() as i32), signal).unwrap();
}

fn send_to_group(child: &Child, signal: Signal) {
    kill(Pid::from_raw(-(child.id() as i32)), signal).unwrap();
}

/// The names in the folder `run` that end so, in order.
fn files_ending(shell: &Shell, end: &str) -> Vec<String> {
    let entries = fs::read_dir(shell.path("run")).into_iter().flatten();
    let names = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let mut names: Vec<String> = names.filter(|name| name.ends_with(end)).collect();
    names.sort();
    names
}

fn analysis(shell: &Shell) -> Value {
    shell.json("analyze run")
}

fn text(bytes: &[u8]) -> &str {
    str::from_utf8(bytes).unwrap()
}

#[track_caller]
fn assert_failed(report: &Value, launches: u64, cause: &str) {
    assert_eq!((&report["outcome"], &report["totals"]["kernel_launches"]), (&"failed".into(), &launches.into()));
    assert!(report["verdict"].as_str().unwrap().contains(cause), "{}", report["verdict"]);
}

#[test]
fn the_analysis_is_that_of_the_trace_with_a_wall_time() {
    let shell = job_folder();
    let output = record(&shell, "cat trace >&2");
    assert_eq!((output.status.code(), text(&output.stdout), text(&output.stderr)), (Some(0), "", ""));
    assert_eq!(files_ending(&shell, "").len(), 1);
    let (mut recorded, of_trace) = (analysis(&shell), shell.json("analyze trace"));
    assert!(recorded["totals"]["wall_seconds"].take().as_f64().unwrap() > 0.0);
    assert_eq!((&recorded["totals"], &recorded["outcome"]), (&of_trace["totals"], &of_trace["outcome"]));
    assert!(recorded["caveats"].to_string().contains("measured with the trace switched on"));
}

#[test]
fn every_runtimes_trace_is_switched_on_unless_the_user_has_chosen() {
    let shell = job_folder();
    let script = "env | grep -E '^[A-Z_]*(ACC_|LIBOMPTARGET)' | sort | xargs";
    assert_eq!(
        text(&record(&shell, script).stdout),
        "CRAY_ACC_DEBUG=2 LIBOMPTARGET_INFO=57 LIBOMPTARGET_KERNEL_TRACE=1 NVCOMPILER_ACC_NOTIFY=3 NV_ACC_NOTIFY=3\n"
    );
    let chosen = [("CRAY_ACC_DEBUG", "3"), ("PGI_ACC_NOTIFY", "1"), ("LIBOMPTARGET_INFO", "0")];
    assert_eq!(
        text(&recording(&shell, "", script).envs(chosen).output().unwrap().stdout),
        "CRAY_ACC_DEBUG=3 LIBOMPTARGET_INFO=0 LIBOMPTARGET_KERNEL_TRACE=1 PGI_ACC_NOTIFY=1\n"
    );
    assert!(analysis(&shell)["caveats"].to_string().contains("`LIBOMPTARGET_INFO=0`"));
}

#[test]
fn a_program_without_a_trace_is_not_called_healthy() {
    let shell = job_folder();
    let mut child = recording(&shell, "", "cat").spawn().unwrap();
    child.stdin.take().unwrap().write_all(b"typed\n").unwrap();
    assert_eq!(text(&child.wait_with_output().unwrap().stdout), "typed\n");
    let report = analysis(&shell);
    assert_eq!((&report["outcome"], &report["totals"]["kernel_launches"]), (&"inconclusive".into(), &Value::Null));
    assert!(report["caveats"].to_string().contains("printed no trace"));
}

#[test]
fn compare_checks_what_the_recorded_programs_printed() {
    let shell = job_folder();
    for (folder, energy) in [("before", "1.250000"), ("same", "1.250000"), ("other", "7.500000")] {
        record(&shell, &format!("cat trace >&2; echo final energy = {energy}"));
        fs::rename(shell.path("run"), shell.path(folder)).unwrap();
    }
    assert_eq!(shell.json("compare before same")["results"], "same");
    assert_eq!(shell.json("compare before other")["results"], "different");
}
