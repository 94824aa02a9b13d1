//! The machine that the answer assumes, and the controls that change it.

use std::rc::Rc;

use offlens_model::{HardwareUsed, Options, Prose, code};
use yew::{Callback, Html, Properties, component, html};

use crate::{
    host::SourceUse,
    shell::{intake::FileButton, pickers::HardwarePickers, typed_input::TypedInput},
    state::{AppAction, OptionsEdit, TypedFigure},
    ui::{prose, typed_number},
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
    FigureSpec { figure: TypedFigure::WallTime, label: "Wall time without tracing", unit: "s", unit_size: 1.0 };

const CUSTOM_FIGURES: [FigureSpec; 4] = [
    FigureSpec { figure: TypedFigure::LinkRate, label: "Link, one direction", unit: "GB/s", unit_size: 1e9 },
    FigureSpec { figure: TypedFigure::MemoryRate, label: "GPU memory bandwidth", unit: "GB/s", unit_size: 1e9 },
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
    let figure_field = |spec| figure_field(spec, wanted_options);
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
                    {calibration_controls(options)}
                </details>
            } else {
                <h2>{"The run"}</h2>
                {figure_field(WALL_TIME)}
            }
        </section>
    }
}

fn figure_field(spec: FigureSpec, options: &Options) -> Html {
    let read = Callback::from(move |typed: String| {
        Ok(AppAction::EditOptions(OptionsEdit::SetFigure(spec.figure, spec.read(&typed)?)))
    });
    let text = spec.figure.get(options).map(|value| spec.write(value)).unwrap_or_default();
    html! {
        <label class="field number">
            <span>{spec.label}</span>
            <TypedInput {text} {read} inputmode="decimal" />
            <span class="muted">{spec.unit}</span>
        </label>
    }
}

fn calibration_controls(options: &Options) -> Html {
    let is_calibrated = !options.hardware.calibration.is_empty();
    let label = if is_calibrated { "Calibrate from another file" } else { "Calibrate from a file" };
    html! {
        <div class="calibration">
            {prose("muted", "Measurements of your machine give better estimates than the built-in figures. Give the CSV \
                             that `tools/sweep` writes, or a log with the sizes and the times of copies.")}
            <FileButton {label} purpose={SourceUse::Calibrate} />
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
