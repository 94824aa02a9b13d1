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
        return format!("You chose {machine}{label}, although the log names {}.", code(name));
    }
    format!("You chose {machine}{label}.")
}

pub(super) fn logged_device(hint: &DeviceHint, logged: &[&Device]) -> Prose {
    let labels = join_with_or(logged.iter().map(|device| device.label).collect());
    if let Some(name) = identify::product(hint) {
        return match logged.len() {
            0 => format!("The log names {}, which is not in offlens's table of GPUs.", code(name)),
            1 => format!("The log names the GPU: {labels}."),
            _ => format!("The GPU may be {labels}, since the log names only {}.", code(name)),
        };
    }
    let Some(architecture) = identify::architecture(hint) else { return "The input names no GPU.".into() };
    if logged.is_empty() {
        return format!("The log names no GPU, only its architecture {}.", code(architecture));
    }
    format!("The architecture and the number of SMs in the log fit {labels}.")
}

pub(super) fn missing_roofs(candidates: &[&Device], partitions: Option<u32>) -> Prose {
    if let Some(partitions) = partitions {
        return format!(
            " The run uses one of the GPU's {partitions} partitions. The memory bandwidth of a partition \
             is not known."
        );
    }
    match candidates {
        [Device { memory: None, fp64: None, .. }] => " offlens does not know the peaks of this GPU.".into(),
        [Device { memory: None, .. }] => " offlens does not know the memory bandwidth of this GPU.".into(),
        _ => Prose::new(),
    }
}

/// `is_stated` tells whether the user named the link or a machine. `exceptions` give the same device another link.
pub(super) fn link(route: &CopyRoute, is_stated: bool, exceptions: &[&Preset]) -> Prose {
    if let Some(rate) = route.given_pinned_rate {
        return format!(" You gave {} as the rate of copies from pinned memory.", units::rate(rate));
    }
    let labels = join_with_or(route.links.iter().map(|link| link.label).collect());
    match route.links.len() {
        0 => " This GPU shares the CPU's memory, so a copy uses no link. The time of a copy is only a rough guess."
            .into(),
        1 if is_stated => format!(" The link to the CPU is {labels}."),
        1 if exceptions.is_empty() => {
            format!(" The link to the CPU is assumed to be {labels}, which is usual for this GPU.")
        }
        1 => {
            let machines = join_with_or(exceptions.iter().map(|preset| preset.label).collect());
            format!(
                " The link to the CPU is assumed to be {labels}, which is usual for this GPU. The ranges of the \
                 estimates also cover the link of {machines}."
            )
        }
        _ => format!(
            " The link to the CPU is assumed to be {labels}. The ranges of the estimates cover all these links."
        ),
    }
}

pub(super) fn given_figures(choice: &HardwareChoice) -> Prose {
    let CustomFigures { memory_rate, fp64_rate, fp32_rate, .. } = choice.custom;
    let mut text = String::new();
    if memory_rate.is_some() || fp64_rate.is_some() || fp32_rate.is_some() {
        text += " The peaks that you gave replace those of offlens's table.";
    }
    if !choice.calibration.is_empty() {
        let count = units::counted(choice.calibration.len() as u64, "measurement", "measurements");
        text += &format!(" The estimates are calibrated with {count}.");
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
