//! The machine that the answer assumes, and the controls that change it.

use std::rc::Rc;

use offlens_model::{HardwareUsed, Options, Prose, code, units};
use web_sys::Event;
use yew::{Html, Properties, component, html};

use crate::{
    host::SourceUse,
    shell::{context::use_app, intake::FileButton, pickers::HardwarePickers},
    state::{AppAction, OptionsEdit, RequestFailure, TypedFigure},
    ui::{input_value, prose, typed_number},
};

/// How a figure is presented to the user.
#[derive(Clone, Copy, PartialEq)]
struct FigureSpec {
    figure: TypedFigure,
    label: &'static str,
    unit: &'static str,
    /// One `unit` in seconds, bytes per second or FLOP per second.
    unit_size: f64,
}

const WALL_TIME: FigureSpec =
    FigureSpec { figure: TypedFigure::WallTime, label: "Wall time, untraced", unit: "s", unit_size: 1.0 };

const CUSTOM_FIGURES: [FigureSpec; 4] = [
    FigureSpec { figure: TypedFigure::LinkRate, label: "Link, one way", unit: "GB/s", unit_size: 1e9 },
    FigureSpec { figure: TypedFigure::MemoryRate, label: "Device memory", unit: "GB/s", unit_size: 1e9 },
    FigureSpec { figure: TypedFigure::Fp64Rate, label: "FP64 peak", unit: "TFLOP/s", unit_size: 1e12 },
    FigureSpec { figure: TypedFigure::Fp32Rate, label: "FP32 peak", unit: "TFLOP/s", unit_size: 1e12 },
];

impl FigureSpec {
    /// An empty field takes the figure back.
    fn read(&self, text: &str) -> Result<Option<f64>, Prose> {
        if text.trim().is_empty() {
            return Ok(None);
        }
        match typed_number(text).map(|number| number * self.unit_size) {
            Some(value) if value > 0.0 && value.is_finite() => Ok(Some(value)),
            _ => Err(format!(
                "{}: {} is not a positive number of {}, such as `12.5`.",
                self.label,
                code(text),
                self.unit
            )),
        }
    }

    fn write(&self, value: f64) -> String {
        // Dividing by the unit leaves noise in the last digits, which nine decimals cut off.
        let digits = format!("{:.9}", value / self.unit_size);
        digits.trim_end_matches('0').trim_end_matches('.').to_owned()
    }
}

#[derive(Properties, PartialEq)]
pub struct HardwareSectionProps {
    /// `None` where no figure of the report depends on a GPU.
    pub used: Option<HardwareUsed>,
    /// Those of the report on the screen.
    pub options: Rc<Options>,
    pub wanted_options: Rc<Options>,
}

#[component]
pub fn HardwareSection(HardwareSectionProps { used, options, wanted_options }: &HardwareSectionProps) -> Html {
    let figure_field = |spec: FigureSpec| html! { <FigureField {spec} value={spec.figure.get(options)} /> };
    html! {
        <section class="hardware">
            if let Some(used) = used {
                <h2>{"Hardware"}</h2>
                {prose("account", &used.account)}
                <HardwarePickers used={used.clone()} {wanted_options} />
                {figure_field(WALL_TIME)}
                <details class="more">
                    <summary>{"Your own figures and calibration"}</summary>
                    for spec in CUSTOM_FIGURES {
                        {figure_field(spec)}
                    }
                    <CalibrationControls sample_count={options.hardware.calibration.len()} />
                </details>
            } else {
                <h2>{"The run"}</h2>
                {figure_field(WALL_TIME)}
            }
        </section>
    }
}

#[derive(Properties, PartialEq)]
struct FigureFieldProps {
    spec: FigureSpec,
    value: Option<f64>,
}

#[component]
fn FigureField(&FigureFieldProps { spec, value }: &FigureFieldProps) -> Html {
    let app = use_app();
    let onchange = app.dispatcher.reform(move |event: Event| match spec.read(&input_value(&event)) {
        Ok(value) => AppAction::EditOptions(OptionsEdit::SetFigure(spec.figure, value)),
        Err(reason) => AppAction::Failed(RequestFailure::Refused(reason)),
    });
    // This is only the default value, so what the user types stays in the field, also when it is refused.
    let text = value.map(|value| spec.write(value)).unwrap_or_default();
    html! {
        <label class="field number">
            <span>{spec.label}</span>
            <input type="text" inputmode="decimal" autocomplete="off" ~defaultValue={text} {onchange} />
            <span class="muted">{spec.unit}</span>
        </label>
    }
}

#[derive(Properties, PartialEq)]
struct CalibrationControlsProps {
    sample_count: usize,
}

#[component]
fn CalibrationControls(&CalibrationControlsProps { sample_count }: &CalibrationControlsProps) -> Html {
    let app = use_app();
    let forget = app.dispatching(AppAction::EditOptions(OptionsEdit::SetCalibration(Vec::new())));
    let status = if sample_count == 0 {
        "A sweep CSV, or a log with sizes and times from this machine, beats the table.".to_owned()
    } else {
        format!("Calibrated on {}.", units::counted(sample_count as u64, "measurement", "measurements"))
    };
    html! {
        <div class="calibration">
            <p class="muted">{status}</p>
            <FileButton label="Calibrate from a file" purpose={SourceUse::Calibrate} />
            if sample_count > 0 {
                <button type="button" class="quiet" onclick={forget}>{"Forget it"}</button>
            }
        </div>
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LINK_RATE: FigureSpec = CUSTOM_FIGURES[0];

    #[test]
    fn a_figure_is_read_and_written_in_its_unit() {
        assert_eq!(LINK_RATE.read(" 12.5 "), Ok(Some(12.5e9)));
        assert_eq!(LINK_RATE.read(" "), Ok(None));
        assert_eq!(LINK_RATE.write(12.5e9), "12.5");
        assert_eq!(LINK_RATE.write(100e9), "100");
    }

    #[test]
    fn only_a_positive_finite_number_is_a_figure() {
        for text in ["fast", "0", "-3", "1e300", "NaN"] {
            assert!(LINK_RATE.read(text).is_err(), "{text}");
        }
    }
}
