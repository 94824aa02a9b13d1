//! The lists from which the user picks a device, a machine or a link.

use std::rc::Rc;

use offlens_model::{HardwareUsed, Options, units};
use offlens_roofline::{devices, links, presets};
use web_sys::{Event, HtmlSelectElement};
use yew::{AttrValue, Callback, Html, Properties, TargetCast, component, html, use_effect_with, use_node_ref};

use super::context::use_app;
use crate::state::{AppAction, OptionsEdit};

#[derive(Properties, PartialEq)]
pub struct HardwarePickersProps {
    /// What the report on the screen assumes.
    pub used: Option<HardwareUsed>,
    pub wanted_options: Rc<Options>,
}

#[component]
pub fn HardwarePickers(HardwarePickersProps { used, wanted_options }: &HardwarePickersProps) -> Html {
    let app = use_app();
    let wanted = &wanted_options.hardware;
    let used = used.clone().unwrap_or_default();
    html! {
        <div class="pickers">
            <HardwarePicker
                label="GPU"
                catalogue={HardwareCatalogue::Machines}
                no_choice_label={automatic_label(device_choices(), &wanted.device, &used.device)}
                chosen_id={wanted.device.clone()}
                on_choose={app.dispatcher.reform(|id| AppAction::EditOptions(OptionsEdit::ChooseDevice(id)))}
            />
            <HardwarePicker
                label="Link"
                catalogue={HardwareCatalogue::Links}
                no_choice_label={automatic_label(link_choices(), &wanted.link, &used.link)}
                chosen_id={wanted.link.clone()}
                on_choose={app.dispatcher.reform(|id| AppAction::EditOptions(OptionsEdit::ChooseLink(id)))}
            />
            if !wanted.calibration.is_empty() {
                <p class="calibrated">
                    {format!(
                        "Your calibration is in use ({}). It replaces the built-in figures for all that it measures, \
                         whichever GPU and link you choose. ",
                        units::counted(wanted.calibration.len() as u64, "measurement", "measurements")
                    )}
                    {app.button("Remove the calibration", AppAction::EditOptions(OptionsEdit::SetCalibration(Vec::new())))}
                </p>
            }
        </div>
    }
}

/// While the choice is left to the analysis, the label also says what the analysis chose.
fn automatic_label(choices: Vec<PickerChoice>, chosen_id: &Option<String>, used_id: &Option<String>) -> String {
    match choices.iter().find(|choice| Some(choice.id) == used_id.as_deref()) {
        Some(used) if chosen_id.is_none() => format!("Automatic: {}", used.label),
        _ => "Automatic".to_owned(),
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum HardwareCatalogue {
    /// Devices, and presets of whole machines.
    Machines,
    Links,
}

#[derive(Properties, PartialEq)]
pub struct HardwarePickerProps {
    pub label: AttrValue,
    pub catalogue: HardwareCatalogue,
    /// The text of the first entry, which stands for `None`.
    pub no_choice_label: AttrValue,
    pub chosen_id: Option<String>,
    pub on_choose: Callback<Option<String>>,
}

#[component]
pub fn HardwarePicker(props: &HardwarePickerProps) -> Html {
    let HardwarePickerProps { label, catalogue, no_choice_label, chosen_id, on_choose } = props;
    let select = use_node_ref();
    // Once the user has picked something, a `select` ignores the `selected` attributes of its options.
    use_effect_with((select.clone(), chosen_id.clone()), |(select, chosen_id)| {
        if let Some(select) = select.cast::<HtmlSelectElement>() {
            select.set_value(chosen_id.as_deref().unwrap_or_default());
        }
    });
    let onchange = on_choose.reform(|event: Event| {
        let id = event.target_unchecked_into::<HtmlSelectElement>().value();
        if id.is_empty() { None } else { Some(id) }
    });
    html! {
        <label class="field">
            <span>{label}</span>
            <select ref={select} aria-label={label} {onchange}>
                <option value="">{no_choice_label}</option>
                if *catalogue == HardwareCatalogue::Machines {
                    {option_group("GPUs", device_choices())}
                    {option_group("Machines", preset_choices())}
                } else {
                    {option_group("Links", link_choices())}
                }
            </select>
        </label>
    }
}

struct PickerChoice {
    id: &'static str,
    label: &'static str,
}

fn device_choices() -> Vec<PickerChoice> {
    devices().iter().map(|device| PickerChoice { id: device.id, label: device.label }).collect()
}

fn preset_choices() -> Vec<PickerChoice> {
    presets().iter().map(|preset| PickerChoice { id: preset.id, label: preset.label }).collect()
}

fn link_choices() -> Vec<PickerChoice> {
    links().iter().map(|link| PickerChoice { id: link.id, label: link.label }).collect()
}

fn option_group(label: &'static str, choices: Vec<PickerChoice>) -> Html {
    html! {
        <optgroup {label}>
            for choice in choices {
                <option value={choice.id}>{choice.label}</option>
            }
        </optgroup>
    }
}
