//! The lines of a task tree in text, in every shape that APEX and its script have printed:
//!
//! ```text
//! |   name: 1.5 - 15.0% [64] {min=…}              version 2.4
//! | |-> 1.5 - 15.0% [64] {min=…} name             2.5 to 2.6.1
//! 4 |-> 1.5 - 15.0% [64] {min=…} name             apex-treesummary.py, here over 4 ranks
//! ```

use nom::{
    Parser,
    bytes::complete::{tag, take_till1, take_until},
    character::complete::space0,
    combinator::map_opt,
    sequence::{delimited, terminated},
};
use offlens_model::Timing;

use super::{timers::ROOT, tree::TimerNode};
use crate::{
    scan::{Parsed, count_leading_digits},
    table::{parse_decimal, parse_whole},
};

pub struct TimerLine<'a> {
    pub node: TimerNode<'a>,
    /// The line is the script's, which prints means over ranks and no Remainder.
    pub is_summary: bool,
    pub percent: f64,
}

/// `1.5 - 15.0% [64] {min=…}`
struct TimerFigures<'a> {
    seconds: f64,
    percent: f64,
    /// A mean over ranks may have a fraction.
    calls: f64,
    statistics: &'a str,
}

/// The number of bars that a line begins with, and the rest of it.
fn split_depth(text: &str) -> (usize, &str) {
    let rest = text.trim_start_matches(['|', ' ', '\t']);
    (text[..text.len() - rest.len()].matches('|').count(), rest)
}

fn timer_figures(text: &str) -> Parsed<'_, TimerFigures<'_>> {
    let number_before = |end: char| map_opt(take_till1(move |letter| letter == end), parse_decimal);
    let seconds = terminated(number_before(' '), (space0, tag("-"), space0));
    let percent = terminated(number_before('%'), (tag("%"), space0));
    let calls = delimited(tag("["), number_before(']'), (tag("]"), space0));
    let statistics = delimited(tag("{"), take_until("}"), tag("}"));
    (seconds, percent, calls, statistics)
        .map(|(seconds, percent, calls, statistics)| TimerFigures { seconds, percent, calls, statistics })
        .parse(text.trim_ascii_start())
}

pub fn has_figures(text: &str) -> bool {
    // This runs on a program's own output too, where the search for one byte nearly always settles it.
    memchr::memchr(b'{', text.as_bytes()).is_some() && text.contains("] {min=")
}

pub fn parse_timer_line(text: &str) -> Option<TimerLine<'_>> {
    let (rank_count, rest) = text.split_at(count_leading_digits(text));
    let (depth, rest) = split_depth(rest);
    if let Some(after_arrow) = rest.strip_prefix("->") {
        let (name, figures) = timer_figures(after_arrow).ok()?;
        return timer_line(name.trim_ascii(), depth, parse_whole(rank_count), &figures);
    }
    let (depth, rest) = split_depth(text);
    let (name, _) = rest[..rest.rfind("] {min=")?].rsplit_once(": ")?;
    let (_, figures) = timer_figures(&rest[name.len() + ":".len()..]).ok()?;
    timer_line(name, depth, None, &figures)
}

fn timer_line<'a>(
    name: &'a str,
    depth: usize,
    rank_count: Option<u64>,
    figures: &TimerFigures,
) -> Option<TimerLine<'a>> {
    if name.is_empty() {
        return None;
    }
    let statistic = |key| figures.statistics.split(", ").find_map(|pair: &str| parse_decimal(pair.strip_prefix(key)?));
    let time = Timing { seconds: figures.seconds, min: statistic("min="), max: statistic("max=") };
    let is_summary = rank_count.is_some();
    let node = TimerNode {
        depth: if name == ROOT && is_summary { 0 } else { depth },
        name,
        calls: (figures.calls + 0.5) as u64,
        // The script's extremes are those of the ranks' totals, not of single calls.
        time: Some(if is_summary { Timing::total(time.seconds) } else { time }),
        ranks: rank_count.map_or(1, |ranks| ranks.clamp(1, u32::MAX.into()) as u32),
        slowest_rank_seconds: if rank_count > Some(1) { time.max } else { None },
    };
    Some(TimerLine { node, is_summary, percent: figures.percent })
}

/// The depth and the seconds of `| | Remainder: 0.25 - 2.5%`.
pub fn parse_remainder(text: &str) -> Option<(usize, f64)> {
    let (depth, rest) = split_depth(text);
    Some((depth, parse_decimal(rest.strip_prefix("Remainder:")?)?))
}
