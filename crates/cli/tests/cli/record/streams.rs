//! What the program reads and writes passes as it would without offlens.

use std::{
    fs::{self, File},
    io::{Read, Write},
    os::unix::process::ExitStatusExt,
};

use nix::{pty::openpty, sys::signal::Signal};

use super::{LAUNCHES, analysis, in_shell, job_folder, record, recording, text, wait_until};

#[test]
fn binary_data_and_long_lines_pass_on_both_streams() {
    let shell = job_folder();
    let mut data: Vec<u8> = (0..3_000_000_u32).map(|index| (index.wrapping_mul(2_654_435_761) >> 24) as u8).collect();
    data.splice(0..0, *b"\x1f\x8b\x08");
    data.resize(data.len() + 3_000_000, b'x');
    shell.write("data", &data);
    let output = record(&shell, "cat data; cat data trace data >&2");
    assert!(output.stdout == data && output.stderr == data.repeat(2));
    assert_eq!(analysis(&shell)["totals"]["kernel_launches"], LAUNCHES);
}

#[test]
fn a_prompt_arrives_before_its_answer() {
    let shell = job_folder();
    // Its last letter could begin a line of a trace.
    let script = "printf 'Size of u' >&2; read size; cat trace >&2; echo \" is $size\" >&2";
    let mut child = recording(&shell, "", script).spawn().unwrap();
    let mut prompt = [0; 9];
    child.stderr.as_mut().unwrap().read_exact(&mut prompt).unwrap();
    assert_eq!(&prompt, b"Size of u");
    child.stdin.take().unwrap().write_all(b"64\n").unwrap();
    assert_eq!(text(&child.wait_with_output().unwrap().stderr), " is 64\n");
}

#[test]
fn two_streams_into_one_file_keep_their_order() {
    let shell = job_folder();
    let script = "for i in $(seq 300); do echo out $i; echo err $i >&2; done";
    let line = format!("bash -c '{script}' > plain 2>&1; record -- bash -c 'cat trace >&2; {script}' > recorded 2>&1");
    assert!(in_shell(&shell, &line).status().unwrap().success());
    assert_eq!(fs::read_to_string(shell.path("recorded")).unwrap(), fs::read_to_string(shell.path("plain")).unwrap());
}

#[test]
fn standard_output_is_filtered_only_if_the_trace_is_sent_there() {
    let shell = job_folder();
    assert_eq!(record(&shell, "cat trace").stdout, fs::read(shell.path("trace")).unwrap());
    let output = recording(&shell, "", "cat trace; echo done").env("CRAY_ACC_DEBUG_FILE", "stdout").output().unwrap();
    assert_eq!(text(&output.stdout), "done\n");
}

#[test]
fn a_runtimes_error_reaches_the_user_and_the_analysis() {
    let shell = job_folder();
    let error = "ACC: libcrayacc/acc_runtime.c:703 CRAY_ACC_ERROR - Variable not found in present table";
    let output = record(&shell, &format!("cat trace >&2; echo '{error}' >&2; exit 1"));
    assert_eq!(text(&output.stderr), format!("{error}\n"));
    super::assert_failed(&analysis(&shell), LAUNCHES, "not on the GPU");
}

#[test]
fn a_terminal_stays_a_terminal() {
    let shell = job_folder();
    let terminal = openpty(None, None).unwrap();
    let mut command = recording(&shell, "", "cat trace >&2; [ -t 1 ] && [ -t 2 ] && echo terminal");
    command.stdout(terminal.slave.try_clone().unwrap()).stderr(terminal.slave);
    assert!(command.status().unwrap().success());
    let mut shown = [0; 10];
    File::from(terminal.master).read_exact(&mut shown).unwrap();
    assert_eq!(&shown, b"terminal\r\n");
    assert_eq!(analysis(&shell)["totals"]["kernel_launches"], LAUNCHES);
}

#[test]
#[cfg(target_os = "linux")]
fn the_program_inherits_the_launchers_descriptors_and_no_others() {
    let shell = job_folder();
    let script = "echo hello >&$PMI_FD; ls /proc/self/fd";
    let line = format!("exec 9>> pmi; export PMI_FD=9; bash -c '{script}' > plain; record -- bash -c '{script}'");
    let output = in_shell(&shell, &line).output().unwrap();
    assert_eq!(text(&output.stdout), fs::read_to_string(shell.path("plain")).unwrap());
    assert_eq!(fs::read_to_string(shell.path("pmi")).unwrap(), "hello\nhello\n");
}

#[test]
fn a_reader_that_goes_away_ends_the_program_as_usual() {
    let shell = job_folder();
    let mut child = recording(&shell, "", "exec yes").spawn().unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0; 2]).unwrap();
    assert_eq!(child.wait().unwrap().signal(), Some(Signal::SIGPIPE as i32));
}

#[test]
fn a_process_in_the_background_is_not_awaited_and_keeps_its_output() {
    let shell = job_folder();
    let script = "cat trace >&2; (until [ -e go ]; do sleep 0.05; done; cat trace >&2; echo late >&2) &";
    let mut command = recording(&shell, "", script);
    assert!(command.stderr(File::create(shell.path("errors")).unwrap()).status().unwrap().success());
    let report = analysis(&shell);
    shell.write("go", b"");
    assert_ne!(report["outcome"], "healthy");
    assert!(report["caveats"].to_string().contains("in the background"));
    wait_until("the late line is shown", || fs::read(shell.path("errors")).unwrap() == b"late\n");
}
