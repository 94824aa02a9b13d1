//! Settles on a machine: the user's choice if there is one, then what the log names, and then an assumption.

use std::ops::RangeInclusive;

use offlens_model::{CustomFigures, DeviceHint, HardwareChoice, Unit, code};

use super::{
    Machine,
    description::{self, HardwareDescription, join_with_or},
    is_plausible,
    timing_model::TimingModel,
};
use crate::{
    HardwareError, identify,
    route::CopyRoute,
    suggest::nearest,
    table::{self, Device, Link, Preset, devices, links, presets},
};

/// Judged: each range reaches well past the slowest and the fastest hardware, so a figure outside it has a wrong unit.
const PLAUSIBLE_LINK_RATES: RangeInclusive<f64> = 1e8..=1e13;
const PLAUSIBLE_MEMORY_RATES: RangeInclusive<f64> = 1e9..=1e15;
const PLAUSIBLE_FLOP_RATES: RangeInclusive<f64> = 1e9..=1e17;
/// The largest unit prefix is exa, so a figure from here on would be written as a long row of digits.
const TOO_LARGE_TO_WRITE: f64 = 1e21;

/// A device that the user named, either directly or through a machine that has it.
#[derive(Clone, Copy)]
pub(super) struct ChosenDevice {
    pub device: &'static Device,
    pub preset: Option<&'static Preset>,
}

impl Machine {
    pub fn resolve(choice: &HardwareChoice, hint: &DeviceHint) -> Result<Self, HardwareError> {
        check_custom_figures(&choice.custom)?;
        if !choice.calibration.iter().all(is_plausible) {
            return Err(HardwareError("The calibration contains a size or a time that no machine could give.".into()));
        }
        let chosen = choice.device.as_deref().map(find_device).transpose()?;
        let stated_link = match &choice.link {
            Some(id) => Some(find_link(id)?),
            None => chosen.and_then(|chosen| table::link(chosen.preset?.link)),
        };
        let logged = identify::candidates(hint);
        let (candidates, device_description) = match chosen {
            Some(chosen) => (vec![chosen.device], description::chosen_device(chosen, hint, &logged)),
            None => (logged.clone(), description::logged_device(hint, &logged)),
        };
        let partitions = candidates.first().and_then(|device| identify::partitions(device, hint));
        let route = resolve_route(stated_link, choice.custom.link_rate, hint, &candidates)?;
        let description = HardwareDescription {
            device: device_description,
            missing_roofs: description::missing_roofs(&candidates, partitions),
            link: description::link(&route, stated_link.is_some(), &presets_with_other_link(&route.links, &candidates)),
            given_figures: description::given_figures(choice),
        };

        let is_calibrated = !choice.calibration.is_empty();
        let link_is_guessed = route.links.len() > 1 && route.given_pinned_rate.is_none() && !is_calibrated;
        let mut timing = TimingModel::new(route);
        if is_calibrated {
            timing.correct_with(&choice.calibration);
        }
        Ok(Self {
            is_unheard_of: link_is_guessed && candidates.is_empty() && identify::product(hint).is_some(),
            candidates,
            logged_compute_units: hint.compute_units,
            partitions,
            timing,
            custom: choice.custom.clone(),
            is_calibrated,
            description,
        })
    }
}

fn resolve_route(
    stated_link: Option<&'static Link>,
    given_pinned_rate: Option<f64>,
    hint: &DeviceHint,
    candidates: &[&'static Device],
) -> Result<CopyRoute, HardwareError> {
    let links = match (stated_link, candidates) {
        (Some(link), _) => vec![link],
        (None, [device]) => table::link(device.link).into_iter().collect(),
        (None, _) => identify::plausible_links(hint, candidates),
    };
    let shared_memory_device = if links.is_empty() { candidates.first().copied() } else { None };
    if shared_memory_device.is_some() && given_pinned_rate.is_some() {
        let message = "This GPU shares the CPU's memory. It has no link, so you cannot give a rate for the link.";
        return Err(HardwareError(message.into()));
    }
    let mut other_links = Vec::new();
    if stated_link.is_none() && given_pinned_rate.is_none() {
        let presets = presets_with_other_link(&links, candidates);
        other_links.extend(presets.iter().filter_map(|preset| table::link(preset.link)));
    }
    let vendor = candidates.first().map(|device| device.vendor).or(hint.vendor);
    Ok(CopyRoute { links, other_links, shared_memory_device, given_pinned_rate, vendor })
}

/// The machines that join one of `devices` to the host by a link that is not among `links`.
fn presets_with_other_link(links: &[&Link], devices: &[&Device]) -> Vec<&'static Preset> {
    let has_device = |preset: &&Preset| devices.iter().any(|device| device.id == preset.device);
    let has_other_link = |preset: &&Preset| links.iter().all(|link| link.id != preset.link);
    presets().iter().filter(has_device).filter(has_other_link).collect()
}

fn find_device(id: &str) -> Result<ChosenDevice, HardwareError> {
    let preset = presets().iter().find(|preset| preset.id.eq_ignore_ascii_case(id));
    let device_id = preset.map_or(id, |preset| preset.device);
    if let Some(device) = devices().iter().find(|device| device.id.eq_ignore_ascii_case(device_id)) {
        return Ok(ChosenDevice { device, preset });
    }
    let known = devices().iter().map(|device| device.id).chain(presets().iter().map(|preset| preset.id));
    Err(unknown_id("device", id, &known.collect::<Vec<_>>()))
}

fn find_link(id: &str) -> Result<&'static Link, HardwareError> {
    if let Some(link) = links().iter().find(|link| link.id.eq_ignore_ascii_case(id)) {
        return Ok(link);
    }
    Err(unknown_id("link", id, &links().iter().map(|link| link.id).collect::<Vec<_>>()))
}

fn unknown_id(kind: &str, id: &str, known: &[&str]) -> HardwareError {
    let guesses = nearest(id, known);
    let advice = if guesses.is_empty() {
        format!("The {kind}s are {}.", known.join(", "))
    } else {
        format!("Did you mean {}?", join_with_or(guesses))
    };
    HardwareError(format!("There is no {kind} {}. {advice}", code(id)))
}

fn check_custom_figures(custom: &CustomFigures) -> Result<(), HardwareError> {
    check_figure("link rate", custom.link_rate, PLAUSIBLE_LINK_RATES, Unit::BytesPerSecond)?;
    check_figure("memory rate", custom.memory_rate, PLAUSIBLE_MEMORY_RATES, Unit::BytesPerSecond)?;
    check_figure("FP64 rate", custom.fp64_rate, PLAUSIBLE_FLOP_RATES, Unit::FlopPerSecond)?;
    check_figure("FP32 rate", custom.fp32_rate, PLAUSIBLE_FLOP_RATES, Unit::FlopPerSecond)
}

fn check_figure(
    name: &str,
    value: Option<f64>,
    plausible: RangeInclusive<f64>,
    unit: Unit,
) -> Result<(), HardwareError> {
    let Some(value) = value else { return Ok(()) };
    if plausible.contains(&value) {
        return Ok(());
    }
    let given = if value.abs() < TOO_LARGE_TO_WRITE { unit.write(value) } else { "that".into() };
    let (least, most) = (unit.write(*plausible.start()), unit.write(*plausible.end()));
    Err(HardwareError(format!("The {name} must lie between {least} and {most}, and {given} does not.")))
}
