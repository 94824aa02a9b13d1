//! How a process died, in the words of a shell, a launcher, a batch system or a language's runtime.

use offlens_model::{ErrorKind, ProcessEnd, RuntimeError, commands, limits};

use super::ErrorList;
use crate::{
    format::{LineHints, LogFormat},
    line::Line,
    output::ReaderOutput,
    reader::{LineOutcome, Reader, ReaderFactory},
    runtime::error_from_line,
    scan::{
        after, around, contains, contains_any, decimal_u64, leading_u64, meaning_of_phrase, starts_with_any,
        strip_any_prefix, u32_after,
    },
    shell::ranks_that_srun_saw_fail,
};

pub const FORMAT: LogFormat = LogFormat {
    name: "Crash or ended job",
    command: commands::RUNTIME_ERRORS,
    versions: "shells, Slurm, PBS, LSF, Open MPI, MPICH, PALS, and the runtimes of Fortran and C++",
    tells: "whether a signal, a limit or a failed check ended the program",
    cannot_tell: "where in the source that happened",
    units: None,
    opens: |line| parse_end(line.trimmed()).is_some(),
    reader_factory: ReaderFactory::of::<ProcessEndReader>,
    line_hints: LineHints::NONE,
};

/// The signals as the C library names them. `Terminated` is missing, because scripts end their helpers with it.
const SIGNAL_NAMES: &[(&str, ProcessEnd)] = &[
    ("Segmentation fault", ProcessEnd::MemoryFault),
    ("Speicherzugriffsfehler", ProcessEnd::MemoryFault),
    ("Erreur de segmentation", ProcessEnd::MemoryFault),
    ("Violación de segmento", ProcessEnd::MemoryFault),
    ("段错误", ProcessEnd::MemoryFault),
    ("Bus error", ProcessEnd::MemoryFault),
    ("Illegal instruction", ProcessEnd::IllegalInstruction),
    ("Floating point exception", ProcessEnd::ArithmeticFault),
    ("CPU time limit exceeded", ProcessEnd::TimeLimit),
    ("Killed", ProcessEnd::Killed),
    ("Aborted", ProcessEnd::Unexplained),
];

/// Words that a signal's number follows.
const BEFORE_SIGNAL_NUMBER: &[&str] = &[
    "exited on signal ",
    "died from signal ",
    "KILLED BY SIGNAL: ",
    "Command terminated by signal ",
    "The target application terminated with signal ",
    "Error: Application received signal ",
    "] Caught signal ",
];

const LINE_STARTS: &[(&str, ProcessEnd)] = &[
    ("Program received signal SIGSEGV", ProcessEnd::MemoryFault),
    ("Program received signal SIGBUS", ProcessEnd::MemoryFault),
    ("Program received signal SIGILL", ProcessEnd::IllegalInstruction),
    ("Program received signal SIGFPE", ProcessEnd::ArithmeticFault),
    ("Program received signal SIGABRT", ProcessEnd::Unexplained),
    ("Error: segmentation violation", ProcessEnd::MemoryFault),
    ("zsh: segmentation fault", ProcessEnd::MemoryFault),
    ("forrtl: severe (174)", ProcessEnd::MemoryFault),
    ("forrtl: severe (", ProcessEnd::FailedCheck),
    ("Fortran runtime error: ", ProcessEnd::FailedCheck),
    ("fatal Fortran runtime error(", ProcessEnd::FailedCheck),
    // A bare `ERROR STOP` could be a line of source. gfortran prints this after it.
    ("Error termination. Backtrace:", ProcessEnd::Unexplained),
    ("Fortran ERROR STOP", ProcessEnd::FailedCheck),
    ("Traceback (most recent call last):", ProcessEnd::FailedCheck),
    ("Subscript out of range for array ", ProcessEnd::FailedCheck),
    ("FIO-F-", ProcessEnd::FailedCheck),
    ("terminate called after throwing an instance of 'std::bad_alloc'", ProcessEnd::OutOfHostMemory),
    ("terminate called after throwing ", ProcessEnd::FailedCheck),
    ("=>> PBS: job killed: walltime ", ProcessEnd::TimeLimit),
    ("=>> PBS: job killed: mem ", ProcessEnd::OutOfHostMemory),
    ("TERM_RUNLIMIT: ", ProcessEnd::TimeLimit),
    ("TERM_MEMLIMIT: ", ProcessEnd::OutOfHostMemory),
    ("MPI_ABORT was invoked on rank ", ProcessEnd::Unexplained),
    ("application called MPI_Abort(", ProcessEnd::Unexplained),
    ("Command exited with non-zero status ", ProcessEnd::Unexplained),
    ("mpirun detected that one or more processes exited with non-zero status", ProcessEnd::Unexplained),
    ("offlens record: the program exited with status ", ProcessEnd::Unexplained),
    ("offlens record: The program cannot be started: ", ProcessEnd::Unexplained),
    (TOLD_TO_STOP, ProcessEnd::Cancelled),
];

const TOLD_TO_STOP: &str = "offlens record: the program was told to stop by ";

const SLURM_PHRASES: &[(&str, ProcessEnd)] = &[
    ("DUE TO TIME LIMIT", ProcessEnd::TimeLimit),
    ("DUE TO NODE FAILURE", ProcessEnd::NodeFailure),
    ("DUE TO PREEMPTION", ProcessEnd::Cancelled),
    ("oom-kill event", ProcessEnd::OutOfHostMemory),
    ("oom_kill event", ProcessEnd::OutOfHostMemory),
    ("xceeded job memory limit", ProcessEnd::OutOfHostMemory),
    (": Out Of Memory", ProcessEnd::OutOfHostMemory),
    (": Exited with exit code ", ProcessEnd::Unexplained),
];

fn parse_end(text: &str) -> Option<ProcessEnd> {
    if let Some(&(_, end)) = LINE_STARTS.iter().find(|(start, _)| text.starts_with(start)) {
        return Some(end);
    }
    if let Some(message) = slurm_message(text) {
        return parse_slurm_message(message);
    }
    // Quotes and a final semicolon mark the source of a program that prints such words itself.
    if text.ends_with(';') || contains(text, "(\"") {
        return None;
    }
    parse_shell_report(text).or_else(|| parse_signal_number(text)).or_else(|| parse_report_inside_line(text))
}

/// What follows `srun: error: ` or `slurmstepd-node1: error: `. Recent releases print only a time before `error: `.
fn slurm_message(text: &str) -> Option<&str> {
    if starts_with_any(text, &["srun: ", "slurmstepd"]) {
        return after(text, ": error: ").or_else(|| after(text, ": "));
    }
    text.strip_prefix("error: ").filter(|message| starts_with_any(message, &["*** ", "Detected "]))
}

fn parse_slurm_message(message: &str) -> Option<ProcessEnd> {
    if let Some(end) = meaning_of_phrase(message, SLURM_PHRASES) {
        return Some(end);
    }
    if contains(message, " CANCELLED AT ") {
        // `srun` also cancels a step when one of its ranks has failed.
        return Some(if message.starts_with("*** JOB ") { ProcessEnd::Cancelled } else { ProcessEnd::Unexplained });
    }
    let (_, fate) = around(after(message, ": task")?, ": ")?;
    split_signal_name(fate).map(|(end, _)| end)
}

/// The signal that the text begins with, and the rest.
fn split_signal_name(text: &str) -> Option<(ProcessEnd, &str)> {
    SIGNAL_NAMES.iter().find_map(|&(name, end)| Some((end, text.strip_prefix(name)?)))
}

/// `Segmentation fault (core dumped)`, or from a script `job.sh: line 9: 4711 Segmentation fault   ./app`.
fn parse_shell_report(text: &str) -> Option<ProcessEnd> {
    if let Some((end, rest)) = split_signal_name(text) {
        // A shell pads the name with blanks before the command.
        let is_whole_report =
            rest.is_empty() || starts_with_any(rest, &["   ", " (core", " (Speicher", " (`core", " (核"]);
        return if is_whole_report { Some(end) } else { None };
    }
    let (after_line, _) = decimal_u64(after(text, ": line ")?).ok()?;
    let (after_pid, _) = decimal_u64(after_line.strip_prefix(':')?.trim_ascii_start()).ok()?;
    split_signal_name(after_pid.trim_ascii_start()).map(|(end, _)| end)
}

/// Any signal is accepted, because whether a line opens a format must not depend on a number.
fn parse_signal_number(text: &str) -> Option<ProcessEnd> {
    if !contains_any(text, &["signal ", "SIGNAL: "]) {
        return None;
    }
    let number = BEFORE_SIGNAL_NUMBER.iter().find_map(|words| leading_u64(after(text, words)?))?;
    Some(match number {
        4 => ProcessEnd::IllegalInstruction,
        7 | 11 => ProcessEnd::MemoryFault,
        8 => ProcessEnd::ArithmeticFault,
        9 => ProcessEnd::Killed,
        _ => ProcessEnd::Unexplained,
    })
}

fn parse_report_inside_line(text: &str) -> Option<ProcessEnd> {
    if let Some(signal) = text.strip_prefix('[').and_then(|rest| after(rest, "] Signal: ")) {
        return split_signal_name(signal).map(|(end, _)| end);
    }
    if contains(text, ": error while loading shared libraries: ") {
        return Some(ProcessEnd::MissingLibrary);
    }
    if text.ends_with("' failed.") && contains(text, ": Assertion ") {
        return Some(ProcessEnd::FailedCheck);
    }
    let is_abort = strip_any_prefix(text, &["Abort(", "MPICH ERROR ", "MPICH Notice "])
        .is_some_and(|rest| contains(rest, " on node "));
    if is_abort { Some(ProcessEnd::Unexplained) } else { None }
}

/// The ranks that a launcher's line names.
fn failed_ranks(text: &str) -> Vec<u32> {
    if let Some(ranks) = ranks_that_srun_saw_fail(text) {
        return ranks.take(limits::RANKS).collect();
    }
    u32_after(text, " rank ").into_iter().collect()
}

#[derive(Default)]
struct ProcessEndReader {
    errors: ErrorList,
}

impl Reader for ProcessEndReader {
    fn read(&mut self, line: &Line, _: &mut ReaderOutput) -> LineOutcome {
        let text = line.trimmed();
        let Some(end) = parse_end(text) else { return LineOutcome::NotMine };
        // A launcher ends the other ranks with SIGTERM once one has failed.
        let is_bystander = contains(text, " signal 15");
        let ranks = if is_bystander || end == ProcessEnd::FailedCheck { Vec::new() } else { failed_ranks(text) };
        let is_only_stop_signal = text.starts_with(TOLD_TO_STOP);
        self.errors.add(RuntimeError { ranks, is_only_stop_signal, ..error_from_line(line, ErrorKind::Process(end)) });
        LineOutcome::Read
    }

    fn finish(self: Box<Self>, out: &mut ReaderOutput) {
        self.errors.emit("process", FORMAT.name, out);
    }
}
