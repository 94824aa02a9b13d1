//! What the user knows about the run that the log does not say. It is saved with an analysis.
//!
//! When the page updates itself, the old version hands these types to the new one as JSON. So a field may be added, but
//! not renamed.

use serde::{Deserialize, Serialize};

use crate::{Direction, HostMemory, Name};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Options {
    pub hardware: HardwareChoice,
    /// Wall time of the run with logging off.
    pub wall_seconds: Option<f64>,
    pub points: Vec<UserPoint>,
    pub what_if: WhatIf,
    /// Values for the [`crate::Report::size_symbols`].
    pub sizes: Vec<GivenSize>,
    /// The macros that the source is compiled with.
    pub defines: Vec<MacroDefinition>,
    /// The user's answer to the [`crate::Question`]: all processes are the ranks of one job.
    pub are_ranks: bool,
    /// The entry of the [`crate::views::RankMenu`] that the user chose. Without it, the views draw the verdict's rank.
    pub chosen_rank: Option<u32>,
}

/// The value of a variable on which the size of a copy depends, such as `n`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GivenSize {
    pub name: Name,
    pub value: u64,
}

/// A macro as `-D NAME=VALUE` gives it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MacroDefinition {
    pub name: Name,
    pub value: Name,
}

impl MacroDefinition {
    /// Reads `NAME=VALUE`, or `NAME`, whose value is 1. `None` if the name is no identifier.
    pub fn parse(text: &str) -> Option<Self> {
        let (name, value) = text.split_once('=').unwrap_or((text, "1"));
        let is_identifier = name.starts_with(|first: char| !first.is_ascii_digit())
            && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
        is_identifier.then(|| Self { name: name.into(), value: value.into() })
    }
}

/// The machine the log came from. What is left out is taken from the log, or assumed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct HardwareChoice {
    /// The id of a device or of a machine preset.
    pub device: Option<String>,
    pub link: Option<String>,
    pub custom: CustomFigures,
    pub calibration: Vec<Sample>,
}

/// Figures that replace the table's, in bytes or FLOP per second.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct CustomFigures {
    pub link_rate: Option<f64>,
    pub memory_rate: Option<f64>,
    pub fp64_rate: Option<f64>,
    pub fp32_rate: Option<f64>,
}

/// One operation of a known size, timed on the user's machine.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sample {
    pub operation: Operation,
    pub bytes: f64,
    pub seconds: f64,
    pub clock: Clock,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Operation {
    Copy(Direction, Option<HostMemory>),
    /// A streaming kernel; the size is that of all its arrays.
    Triad,
    AllocateAndFree,
}

/// A profiler's device clock leaves out the host's share of an operation. A wall clock includes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Clock {
    Wall,
    Device,
}

/// A kernel that the user places on the roofline.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct UserPoint {
    pub label: Name,
    pub flop: f64,
    pub bytes: f64,
    pub seconds: f64,
    #[serde(default)]
    pub is_single_precision: bool,
}

/// The changes whose effect [`crate::Forecast`] predicts.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct WhatIf {
    /// The [`crate::Finding::id`]s left unfixed. All others count as fixed.
    pub unfixed: Vec<String>,
    pub pin_memory: bool,
    /// The id of a device or preset to move to.
    pub device: Option<String>,
}
