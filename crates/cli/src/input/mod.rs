//! Reads the inputs of one run into a profile: logs, source files and saved analyses.

mod chunks;
mod files;
mod logs;
mod parallel;
mod saved;
mod spool;

use std::{
    io::Read,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail};
use offlens_analysis::fold::Merger;
use offlens_model::{Options, Profile, Sample};

use self::{
    files::{InputFile, InputKind, list_inputs},
    logs::read_logs,
    saved::{OpenedAnalyses, open_analyses},
};

/// Judged: a sweep has a short row for each of some thousand copies, so a larger file is something else.
const MAX_SWEEP_BYTES: u64 = 16 << 20;

/// The options are those of a saved analysis among `paths`, if there is one.
pub fn load(paths: &[PathBuf]) -> Result<(Profile, Options)> {
    let inputs = list_inputs(paths)?;
    if let Some(sweep) = inputs.iter().find(|input| input.kind == InputKind::Sweep) {
        bail!("{}: This is a sweep of measured copy times, not a log. Give it with --calibrate.", sweep.name);
    }
    read_run(inputs)
}

/// The timed operations of a sweep, or of any log with sizes and times.
pub fn calibration(path: &Path) -> Result<Vec<Sample>> {
    let mut inputs = list_inputs(&[path.into()])?;
    if let Some(sweep) = inputs.pop_if(|input| input.kind == InputKind::Sweep) {
        return read_whole(sweep, MAX_SWEEP_BYTES, |bytes| {
            Ok(offlens_roofline::read_sweep(&String::from_utf8_lossy(bytes))?)
        });
    }
    let (profile, _) = read_run(inputs)?;
    let samples = offlens_analysis::samples(&profile);
    if samples.is_empty() {
        let fault = if profile.sections.is_empty() {
            "This is neither a known log nor a sweep. A sweep is a CSV file with the header \
             `bytes,direction,host_memory,seconds`."
        } else {
            "This log has no copy with both a size and a time. Use a profiler's GPU trace or a sweep, which have both."
        };
        bail!("{}: {fault}", path.display());
    }
    Ok(samples)
}

fn read_run(inputs: Vec<InputFile>) -> Result<(Profile, Options)> {
    let (analyses, logs) = inputs.into_iter().partition(|input| input.kind == InputKind::SavedAnalysis);
    let mut merger = Merger::default();
    let OpenedAnalyses { options, unread_logs } = open_analyses(analyses, logs, &mut merger)?;
    read_logs(unread_logs, &mut merger)?;
    Ok((merger.finish(), options))
}

fn read_whole<T>(input: InputFile, limit: u64, interpret: fn(&[u8]) -> Result<T>) -> Result<T> {
    let name = input.name.clone();
    let read = || {
        let mut bytes = Vec::new();
        input.bytes.into_stream()?.take(limit + 1).read_to_end(&mut bytes)?;
        if bytes.len() as u64 > limit {
            bail!("This file is larger than the limit of {} MiB for its kind.", limit >> 20);
        }
        interpret(&bytes)
    };
    read().context(name)
}
