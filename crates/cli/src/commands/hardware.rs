//! Turns the hardware options into a [`HardwareChoice`].

use anyhow::{Context, Result};
use offlens_model::{CustomFigures, DeviceHint, HardwareChoice};
use offlens_roofline::Machine;

use crate::{
    args::{CopyHardwareArgs, HardwareArgs},
    input,
};

const GIGA: f64 = 1e9;
const TERA: f64 = 1e12;

impl CopyHardwareArgs {
    pub(super) fn to_choice(&self) -> Result<HardwareChoice> {
        let calibration = match &self.calibrate {
            Some(path) => input::calibration(path).context("--calibrate")?,
            None => Vec::new(),
        };
        Ok(HardwareChoice {
            device: self.device.clone(),
            link: self.link.clone(),
            custom: CustomFigures { link_rate: self.link_rate.map(|rate| rate * GIGA), ..CustomFigures::default() },
            calibration,
        })
    }
}

impl HardwareArgs {
    /// The choice is checked at once, so that a mistyped id is reported before a long log is read.
    pub(super) fn to_choice(&self) -> Result<HardwareChoice> {
        let mut choice = self.copy_hardware.to_choice()?;
        choice.custom.memory_rate = self.memory_rate.map(|rate| rate * GIGA);
        choice.custom.fp64_rate = self.fp64_rate.map(|rate| rate * TERA);
        choice.custom.fp32_rate = self.fp32_rate.map(|rate| rate * TERA);
        Machine::resolve(&choice, &DeviceHint::default())?;
        Ok(choice)
    }
}

/// Completes the choice given as arguments with that of a saved analysis, unless the two name different devices.
pub(super) fn complete_from_saved(given: HardwareChoice, saved: HardwareChoice) -> HardwareChoice {
    if given.device.is_some() && saved.device.is_some() && given.device != saved.device {
        return given;
    }
    HardwareChoice {
        device: given.device.or(saved.device),
        link: given.link.or(saved.link),
        custom: CustomFigures {
            link_rate: given.custom.link_rate.or(saved.custom.link_rate),
            memory_rate: given.custom.memory_rate.or(saved.custom.memory_rate),
            fp64_rate: given.custom.fp64_rate.or(saved.custom.fp64_rate),
            fp32_rate: given.custom.fp32_rate.or(saved.custom.fp32_rate),
        },
        calibration: if given.calibration.is_empty() { saved.calibration } else { given.calibration },
    }
}
