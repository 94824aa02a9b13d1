//! The command line: the page's analysis, for a cluster's login node and for CI.

mod args;
mod commands;
mod input;
mod output;

use std::process::ExitCode;

use clap::Parser;

use crate::{
    args::Command,
    commands::{CommandOutput, NothingRead},
};

const EXIT_GATE_TRIPPED: u8 = 1;
const EXIT_UNUSABLE_INPUT: u8 = 2;

fn main() -> ExitCode {
    #[cfg(unix)]
    if let Some(status) = commands::run_if_helper() {
        return status;
    }
    match run(Command::parse()) {
        Ok(status) => status,
        Err(error) => {
            output::remark("error", &format!("{error:#}"));
            if error.is::<NothingRead>() {
                output::explain(&commands::formats_in_brief());
            }
            ExitCode::from(EXIT_UNUSABLE_INPUT)
        }
    }
}

fn run(command: Command) -> anyhow::Result<ExitCode> {
    let CommandOutput { text, tripped_gates } = match command {
        Command::Analyze(args) => commands::analyze(&args)?,
        #[cfg(unix)]
        Command::Record(args) => return Ok(commands::record(&args)),
        Command::Fix(args) => return commands::fix(&args).map(|()| ExitCode::SUCCESS),
        Command::Compare(args) => commands::compare(&args)?,
        Command::Study(args) => commands::study(&args)?.into(),
        Command::Estimate(args) => commands::estimate(&args)?.into(),
        Command::Devices { id } => commands::devices(id.as_deref())?.into(),
        Command::Formats => commands::formats().into(),
        Command::Explain { words } => commands::explain(&words)?.into(),
        Command::WriteShare { folder } => return commands::write_share(&folder).map(|()| ExitCode::SUCCESS),
    };
    output::print(text.as_bytes())?;
    if tripped_gates.is_empty() {
        return Ok(ExitCode::SUCCESS);
    }
    for reason in &tripped_gates {
        output::remark("failed", reason);
    }
    Ok(ExitCode::from(EXIT_GATE_TRIPPED))
}
