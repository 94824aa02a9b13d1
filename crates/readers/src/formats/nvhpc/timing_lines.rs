//! The parts of which an `NV_ACC_TIME` report is made. Each parser returns the text after its part.

use nom::{
    Parser,
    branch::alt,
    bytes::complete::{tag, take_till, take_while},
    character::complete::{alpha1, char, space0, space1},
    combinator::{opt, recognize, value},
    sequence::{delimited, preceded, terminated},
};
use offlens_model::{Direction, Shape};

use crate::scan::{Parsed, around, decimal_u32, decimal_u64, grid_size};

/// What an entry counts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TimedItem {
    Region(RegionKind),
    Copies(Direction),
    Kernel { is_reduction: bool },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RegionKind {
    Compute,
    Data,
    Update,
    /// The layout of 2012 does not say what kind a region is.
    Unspecified,
}

/// `95: kernel launched 200 times`
pub struct TimingEntry {
    pub source_line: u32,
    pub item: TimedItem,
    pub count: u64,
}

fn timed_item(text: &str) -> Parsed<'_, TimedItem> {
    let before_count = || alt((tag(" transfers: "), tag(" reached ")));
    let other_directive = alt((tag("upload"), tag("download"), tag("wait directive")));
    alt((
        value(TimedItem::Kernel { is_reduction: false }, tag("kernel launched ")),
        value(TimedItem::Kernel { is_reduction: true }, tag("reduction kernel launched ")),
        value(TimedItem::Copies(Direction::ToDevice), (tag("data copyin"), before_count())),
        value(TimedItem::Copies(Direction::ToHost), (tag("data copyout"), before_count())),
        value(TimedItem::Region(RegionKind::Compute), tag("compute region reached ")),
        value(TimedItem::Region(RegionKind::Data), tag("data region reached ")),
        value(TimedItem::Region(RegionKind::Update), tag("update directive reached ")),
        value(TimedItem::Region(RegionKind::Data), (other_directive, tag(" reached "))),
        value(TimedItem::Region(RegionKind::Unspecified), tag("region entered ")),
    ))
    .parse(text)
}

/// Whether what looks like a rank label is the source line of an entry.
#[inline]
pub fn is_label_of_entry(with_label: &str, after_label: &str) -> bool {
    // This runs on every labelled line of any log, so the first byte turns most of them away.
    matches!(after_label.as_bytes(), [b'k' | b'r' | b'd' | b'c' | b'u' | b'w', ..])
        && timed_item(after_label).is_ok()
        && !with_label.starts_with('[')
}

pub fn entry(text: &str) -> Parsed<'_, TimingEntry> {
    let parts = (terminated(decimal_u32, tag(": ")), timed_item, decimal_u64);
    terminated(parts, opt((tag(" time"), opt(char('s')))))
        .map(|(source_line, item, count)| TimingEntry { source_line, item, count })
        .parse(text)
}

/// The routine of `main  NVIDIA  devicenum=0`.
pub fn routine_heading(text: &str) -> Parsed<'_, &str> {
    let (name, rest) = around(text, " NVIDIA ").ok_or(nom::Err::Error(()))?;
    let (rest, _) = (opt((space0, tag("thread="), decimal_u64)), space0, tag("devicenum="), decimal_u64).parse(rest)?;
    Ok((rest, name.trim_ascii_end()))
}

/// `grid: [8x1022]  block: [128]`
pub fn launch_shape(text: &str) -> Parsed<'_, Option<Shape>> {
    let sides = || recognize((char('['), take_till(|letter| letter == ']'), char(']'))).map(grid_size);
    let (rest, (blocks, threads)) =
        (preceded(tag("grid: "), sides()), preceded((space1, tag("block: ")), sides())).parse(text)?;
    Ok((rest, blocks.zip(threads).map(|(blocks, threads)| Shape { blocks, threads })))
}

/// Microseconds with commas between thousands, as seconds. Old reports leave some empty.
pub fn microseconds(text: &str) -> Parsed<'_, Option<f64>> {
    let (rest, digits) = take_while(|letter: char| letter.is_ascii_digit() || letter == ',').parse(text)?;
    Ok((rest, digits.replace(',', "").parse::<u64>().ok().map(|micros| micros as f64 / 1e6)))
}

/// The seconds of `total=712 max=12 min=2 avg=7`. Only the layout of 2012 has `init` and `data`.
#[derive(Default)]
pub struct KeyedTimes {
    pub total: Option<f64>,
    pub min: Option<f64>,
    pub max: Option<f64>,
    pub init: Option<f64>,
    pub data: Option<f64>,
}

pub fn keyed_times(mut text: &str) -> (&str, KeyedTimes) {
    let mut times = KeyedTimes::default();
    while let Ok((rest, (key, seconds))) = (delimited(space0, alpha1, char('=')), microseconds).parse(text) {
        match key {
            "total" => times.total = seconds,
            "min" => times.min = seconds,
            "max" => times.max = seconds,
            "init" => times.init = seconds,
            "data" => times.data = seconds,
            _ => {}
        }
        text = rest;
    }
    (text, times)
}
