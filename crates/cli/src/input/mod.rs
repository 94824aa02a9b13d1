//! Reads the inputs of one run into a profile, on all cores.

mod chunks;
mod sources;

use std::{
    io::Read,
    path::{Path, PathBuf},
    sync::Mutex,
    thread,
};

use anyhow::{Context, Result, bail};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use offlens_export::saved;
use offlens_model::{Input, Note, Options, Profile, Sample, limits};
use offlens_readers::{Parser, ReadError};
use sources::{Kind, Source};

use crate::output;

/// Less than this is read before a progress bar could be seen.
const QUICK_BYTES: u64 = 16 << 20;
const SWEEP_BYTES: u64 = 16 << 20;

/// The options are those of the saved analysis among `paths`, if there is one.
pub fn load(paths: &[PathBuf]) -> Result<(Profile, Options)> {
    let sources = sources::list(paths)?;
    if let Some(sweep) = sources.iter().find(|source| source.kind == Kind::Sweep) {
        bail!("{}: This is a sweep, not a log. Give it with --calibrate.", sweep.name);
    }
    read_run(sources)
}

/// The timed operations of a sweep, or of any log with sizes and times.
pub fn calibration(path: &Path) -> Result<Vec<Sample>> {
    let mut sources = sources::list(&[path.into()])?;
    if let Some(sweep) = sources.pop_if(|source| source.kind == Kind::Sweep) {
        return read_whole(sweep, SWEEP_BYTES, |bytes| {
            Ok(offlens_roofline::read_sweep(&String::from_utf8_lossy(bytes))?)
        });
    }
    let (profile, _) = read_run(sources)?;
    let samples = offlens_analysis::samples(&profile);
    if samples.is_empty() {
        let fault = if profile.sections.is_empty() {
            "This is neither a known log nor a sweep, whose header is `bytes,direction,host_memory,seconds`."
        } else {
            "This log has no copy with both its size and its time. A profiler's GPU trace or a sweep has them."
        };
        bail!("{}: {fault}", path.display());
    }
    Ok(samples)
}

fn read_run(sources: Vec<Source>) -> Result<(Profile, Options)> {
    let (mut analyses, logs): (Vec<_>, Vec<_>) = sources.into_iter().partition(|source| source.kind == Kind::Saved);
    if let [one, other, ..] = &analyses[..] {
        bail!(
            "{} and {} are both saved analyses, which cannot be merged. `offlens compare` sets two side by side.",
            one.name,
            other.name
        );
    }
    let open = |source| read_whole(source, limits::SAVED_BYTES as u64, |bytes| Ok(saved::open(bytes)?));
    let (mut profile, options) = analyses.pop().map(open).transpose()?.unwrap_or_default();
    for more in read_logs(logs)? {
        profile = profile.merge(more);
    }
    Ok((profile, options))
}

fn read_whole<T>(source: Source, limit: u64, interpret: fn(&[u8]) -> Result<T>) -> Result<T> {
    let name = source.name.clone();
    let read = || {
        let mut bytes = Vec::new();
        if source.open()?.take(limit + 1).read_to_end(&mut bytes)? as u64 > limit {
            bail!("This file is larger than the limit of {} MiB for its kind.", limit >> 20);
        }
        interpret(&bytes)
    };
    read().context(name)
}

/// The profiles in the order of `logs`.
fn read_logs(logs: Vec<Source>) -> Result<Vec<Profile>> {
    let progress = progress_bar(logs.iter().map(|log| log.bytes).sum());
    let threads = thread::available_parallelism().map_or(1, usize::from).min(logs.len());
    let mut results: Vec<Option<Result<Profile>>> = logs.iter().map(|_| None).collect();
    let queue = Mutex::new(logs.into_iter().zip(&mut results));
    let next = || queue.lock().ok()?.next();
    let work = || {
        while let Some((log, result)) = next() {
            if result.insert(read_log(log, &progress)).is_err() {
                while next().is_some() {}
            }
        }
    };
    thread::scope(|scope| {
        // A login node may refuse threads; those that start do the work.
        (1..threads).for_each(|_| drop(thread::Builder::new().spawn_scoped(scope, work)));
        work();
    });
    results.into_iter().flatten().collect()
}

/// A folder holds more than logs, so a file found in one may be unreadable without ending the analysis.
fn read_log(log: Source, progress: &ProgressBar) -> Result<Profile> {
    let (name, named) = (log.name.clone(), log.named);
    match parse(log, progress) {
        Err(error) if !named && error.is::<ReadError>() => {
            progress.suspend(|| output::remark("skipped", &format!("{name}: {error}")));
            let text = "A file of the folder could not be read, and is in no figure.".into();
            let notes = vec![Note { text, evidence: None }];
            let input = Input { name: name.as_str().into(), notes, ..Input::default() };
            Ok(Profile { inputs: vec![input], ..Profile::default() })
        }
        result => result.context(name),
    }
}

fn parse(log: Source, progress: &ProgressBar) -> Result<Profile> {
    let mut parser = Parser::new(&log.name);
    let large = log.bytes >= Some(QUICK_BYTES);
    chunks::each(log.open()?, large, |chunk| {
        parser.feed(chunk)?;
        progress.inc(chunk.len() as u64);
        Ok(parser.wants_more())
    })?;
    Ok(parser.finish()?)
}

/// Drawn only where standard error is a terminal. A pipe has no `total`.
fn progress_bar(total: Option<u64>) -> ProgressBar {
    let (bar, template) = match total {
        Some(..QUICK_BYTES) => return ProgressBar::hidden(),
        Some(total) => (
            ProgressBar::new(total),
            "Reading {wide_bar} {decimal_bytes} of {decimal_total_bytes}, {decimal_bytes_per_sec}, {eta} left",
        ),
        None => (ProgressBar::no_length(), "Reading {decimal_bytes}, {decimal_bytes_per_sec}"),
    };
    let style = ProgressStyle::with_template(template).expect("the template is valid");
    bar.with_style(style).with_finish(ProgressFinish::AndClear)
}
