//! The lines that a shell, `time` and `srun` print around a program.

use std::ops::RangeInclusive;

use nom::{Parser, character::complete::char, sequence::terminated};

use crate::{
    scan::{after, around, contains, decimal_u64, ends_with_digit},
    table::parse_decimal,
};

/// Judged: no run takes thirty years, so a larger number is damaged.
const MAX_ELAPSED_SECONDS: f64 = 1e9;

/// `$ ./app`, or `user@host:~$ ./app`.
pub fn is_prompt(text: &str) -> bool {
    around(text, "$ ").is_some_and(|(before, _)| before.is_empty() || contains(before, "@"))
}

/// The ranks of `srun: error: node1: tasks 1-3,7: Exited with exit code 1`.
///
/// Ranks that were terminated or killed did not fail themselves. `srun` ended them because another did.
pub fn ranks_that_srun_saw_fail(text: &str) -> Option<impl Iterator<Item = u32>> {
    let after_task = after(text.strip_prefix("srun: error: ")?, ": task")?;
    let (list, fate) = around(after_task.trim_start_matches(['s', ' ']), ": ")?;
    if matches!(fate, "Terminated" | "Killed") {
        return None;
    }
    Some(list.split(',').filter_map(parse_rank_range).flatten())
}

/// `7` or `1-3`.
fn parse_rank_range(text: &str) -> Option<RangeInclusive<u32>> {
    let (first, last) = around(text, "-").unwrap_or((text, text));
    Some(first.parse().ok()?..=last.parse().ok()?)
}

/// The wall time of `real 1m39.310s` from a shell, or of `93.92user 4.44system 1:39.31elapsed` from GNU time.
pub fn elapsed_seconds(text: &str) -> Option<f64> {
    if let Some(rest) = text.strip_prefix("real") {
        return parse_duration(rest.trim_ascii_start().strip_suffix('s')?, 'm');
    }
    if text.ends_with("maxresident)k") {
        let (duration, _) = around(after(text, "system ")?, "elapsed")?;
        return parse_duration(duration, ':');
    }
    None
}

/// Parses seconds, which may have minutes before them and hours before those. Each of these ends with `separator`.
fn parse_duration(mut text: &str, separator: char) -> Option<f64> {
    let mut minutes = 0.0;
    for _ in ["hours", "minutes"] {
        let Ok((rest, amount)) = terminated(decimal_u64, char(separator)).parse(text) else { break };
        minutes = minutes * 60.0 + amount as f64;
        text = rest;
    }
    let seconds = parse_decimal(text)?;
    if seconds >= MAX_ELAPSED_SECONDS || !ends_with_digit(text) {
        return None;
    }
    Some(minutes * 60.0 + seconds)
}
