//! `offlens record`: runs a program with its runtime's trace switched on, and saves the analysis of that trace.
//!
//! ```text
//! launcher -> supervisor -> program --output--> relay --the program's own bytes--> the job's output
//!                                                 \--log--> folder --> DIR
//! ```
//!
//! The **supervisor** is the process that the launcher started. It passes signals on, ends as the program did, and
//! has a thread that **relays** each stream of output. All that reads a log or touches DIR happens in another process,
//! the **folder**. If that one crashes, hangs or runs out of memory, the supervisor goes on without it.

mod channel;
mod ending;
mod files;
mod folder;
mod folder_link;
mod helper;
mod message;
mod process;
mod program;
mod relay;
mod signals;
mod splitter;
mod supervisor;
mod trace_lines;
mod tracing;

use std::{path::Path, process::ExitCode};

pub use self::helper::run_if_helper;
use self::{signals::HeldSignals, supervisor::Supervisor};
use crate::{args::RecordArgs, output};

const LAUNCHERS: [&str; 5] = ["srun", "mpirun", "mpiexec", "aprun", "jsrun"];

/// Whatever goes wrong with the recording, the program runs, and its end is that of this process.
pub fn record(args: &RecordArgs) -> ExitCode {
    warn_of_launcher(Path::new(&args.command[0]));
    let signals = HeldSignals::hold();
    match Supervisor::start(args, &signals) {
        Ok(supervisor) => program::end_like(supervisor.run_to_end()),
        Err(error) => {
            warn(&format!("{error:#}. The program runs without being recorded."));
            program::become_program(&args.command, &signals.newly_blocked)
        }
    }
}

fn warn_of_launcher(program: &Path) {
    if let Some(launcher) = LAUNCHERS.iter().find(|launcher| program.ends_with(launcher)) {
        warn(&format!(
            "This command mixes the traces of all ranks. Put {launcher} first: {launcher} offlens record ..."
        ));
    }
}

/// The line stands among the job's output, so it says who wrote it.
fn warn(text: &str) {
    output::remark("offlens record", text);
}
