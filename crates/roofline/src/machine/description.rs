//! The sentences that say which hardware was assumed, and on what grounds.

use offlens_model::{CustomFigures, DeviceHint, HardwareChoice, Prose, code, units};

use super::resolve::ChosenDevice;
use crate::{
    identify,
    route::CopyRoute,
    table::{Device, Preset},
};

/// The parts are written one after another, so those after `device` start with a space or are empty.
#[derive(Clone, Debug)]
pub(super) struct HardwareDescription {
    pub device: Prose,
    pub missing_roofs: Prose,
    pub link: Prose,
    pub given_figures: Prose,
}

/// `logged` are the devices that the log itself allows.
pub(super) fn chosen_device(chosen: ChosenDevice, hint: &DeviceHint, logged: &[&Device]) -> Prose {
    let machine = chosen.preset.map(|preset| format!("{}: ", preset.label)).unwrap_or_default();
    let label = chosen.device.label;
    if let Some(name) = identify::product(hint)
        && !logged.contains(&chosen.device)
    {
        return format!("{machine}{label}, as chosen, although the log names {}.", code(name));
    }
    format!("{machine}{label}, as chosen.")
}

pub(super) fn logged_device(hint: &DeviceHint, logged: &[&Device]) -> Prose {
    let labels = join_with_or(logged.iter().map(|device| device.label).collect());
    if let Some(name) = identify::product(hint) {
        return match logged.len() {
            0 => format!("The log names {}, which is not in the device table.", code(name)),
            1 => format!("{labels}, as the log names it."),
            _ => format!("{labels}: the log names only {}.", code(name)),
        };
    }
    let Some(architecture) = identify::architecture(hint) else { return "The input names no GPU.".into() };
    if logged.is_empty() {
        return format!("The log names no GPU, only its architecture {}.", code(architecture));
    }
    format!("{labels}, going by the architecture and the number of compute units in the log.")
}

pub(super) fn missing_roofs(candidates: &[&Device], partitions: Option<u32>) -> Prose {
    if let Some(partitions) = partitions {
        return format!(" The run has one of its {partitions} partitions, whose memory bandwidth is not known.");
    }
    match candidates {
        [Device { memory: None, fp64: None, .. }] => " The device table lacks its roofs.".into(),
        [Device { memory: None, .. }] => " The device table lacks its memory bandwidth.".into(),
        _ => Prose::new(),
    }
}

/// `is_stated` tells whether the user named the link or a machine. `exceptions` give the same device another link.
pub(super) fn link(route: &CopyRoute, is_stated: bool, exceptions: &[&Preset]) -> Prose {
    if let Some(rate) = route.given_pinned_rate {
        return format!(" Pinned copies reach {}, as given.", units::rate(rate));
    }
    let labels = join_with_or(route.links.iter().map(|link| link.label).collect());
    match route.links.len() {
        0 => " It shares the host's memory, so a copy crosses no link and its time is a rough guess.".into(),
        1 if is_stated => format!(" Link: {labels}."),
        1 if exceptions.is_empty() => format!(" Link: {labels}, the usual one."),
        1 => {
            let machines = join_with_or(exceptions.iter().map(|preset| preset.label).collect());
            format!(" Link: {labels}, the usual one; ranges also span that of {machines}.")
        }
        _ => format!(" The link is assumed to be {labels}, and estimates span them all."),
    }
}

pub(super) fn given_figures(choice: &HardwareChoice) -> Prose {
    let CustomFigures { memory_rate, fp64_rate, fp32_rate, .. } = choice.custom;
    let mut text = String::new();
    if memory_rate.is_some() || fp64_rate.is_some() || fp32_rate.is_some() {
        text += " The given roofs replace the table's.";
    }
    if !choice.calibration.is_empty() {
        let count = units::counted(choice.calibration.len() as u64, "measurement", "measurements");
        text += &format!(" Calibrated with {count}.");
    }
    text
}

/// "a", "a or b", "a, b or c".
pub(super) fn join_with_or(mut choices: Vec<&str>) -> String {
    let last = choices.pop().unwrap_or_default();
    if choices.is_empty() {
        return last.into();
    }
    format!("{} or {last}", choices.join(", "))
}
