//! What the user chose.

use super::gpu::{SavedDirection, SavedHostMemory};
use crate::saved::convert::{Amount, NameIndex, saved_enum, saved_struct};

saved_struct! {
    SavedOptions for Options {
        hardware: SavedHardwareChoice,
        wall_seconds: Option<Amount>,
        points: Vec<SavedUserPoint>,
        what_if: SavedWhatIf,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        sizes: Vec<SavedGivenSize>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        defines: Vec<SavedMacroDefinition>,
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        are_ranks: bool,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        chosen_rank: Option<u32>,
    }

    SavedGivenSize for GivenSize {
        name: NameIndex,
        value: u64,
    }

    SavedMacroDefinition for MacroDefinition {
        name: NameIndex,
        value: NameIndex,
    }

    SavedHardwareChoice for HardwareChoice {
        device: Option<String>,
        link: Option<String>,
        custom: SavedCustomFigures,
        calibration: Vec<SavedSample>,
    }

    SavedCustomFigures for CustomFigures {
        link_rate: Option<Amount>,
        memory_rate: Option<Amount>,
        fp64_rate: Option<Amount>,
        fp32_rate: Option<Amount>,
    }

    SavedSample for Sample {
        operation: SavedOperation,
        bytes: Amount,
        seconds: Amount,
        clock: SavedClock,
    }

    SavedUserPoint for UserPoint {
        label: NameIndex,
        flop: Amount,
        bytes: Amount,
        seconds: Amount,
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        is_single_precision: bool,
    }

    SavedWhatIf for WhatIf {
        unfixed: Vec<String>,
        pin_memory: bool,
        device: Option<String>,
    }
}

saved_enum! {
    SavedOperation for Operation {
        Copy(direction: SavedDirection, memory: Option<SavedHostMemory>),
        Triad,
        AllocateAndFree,
    }

    SavedClock for Clock {
        Wall,
        Device,
    }
}
