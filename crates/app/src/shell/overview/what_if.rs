//! The forecast: tick fixes, pin memory or move to another machine, and see the predicted time.

use std::rc::Rc;

use offlens_model::{Finding, Forecast, Options, Range, units};
use yew::{Html, Properties, component, html};

use crate::{
    shell::{
        context::use_app,
        pickers::{HardwareCatalogue, HardwarePicker},
        widgets::{BarRow, Checkbox},
    },
    state::{AppAction, OpenAnalysis, OptionsEdit},
    ui::{inline_prose, prose},
};

#[derive(Properties, PartialEq)]
pub struct WhatIfPanelProps {
    pub analysis: OpenAnalysis,
    pub wanted_options: Rc<Options>,
}

#[component]
pub fn WhatIfPanel(WhatIfPanelProps { analysis, wanted_options }: &WhatIfPanelProps) -> Html {
    let app = use_app();
    let Some(forecast) = &analysis.report.forecast else { return Html::default() };
    let what_if = &wanted_options.what_if;
    let edit_options = app.dispatcher.reform(AppAction::EditOptions);
    let fix_checkbox = |finding: &Finding| {
        let finding_id = finding.id.clone();
        let checked = !what_if.unfixed.contains(&finding_id);
        let on_toggle =
            edit_options.reform(move |is_fixed| OptionsEdit::SetFixed { finding_id: finding_id.clone(), is_fixed });
        html! { <Checkbox {checked} {on_toggle}>{"Fix: "}{inline_prose(&finding.title)}</Checkbox> }
    };
    html! {
        <section class="what-if">
            <h2>{"What if"}</h2>
            <div class="what-if-body">
                <div class="changes">
                    for finding in analysis.report.findings.iter().filter(|finding| finding.saving.is_some()) {
                        {fix_checkbox(finding)}
                    }
                    if forecast.can_pin {
                        <Checkbox checked={what_if.pin_memory} on_toggle={edit_options.reform(OptionsEdit::SetPinMemory)}>
                            {"Use pinned memory on the CPU"}
                        </Checkbox>
                    }
                    if forecast.can_move {
                        <HardwarePicker
                            label="Run on"
                            catalogue={HardwareCatalogue::Machines}
                            no_choice_label="The same machine"
                            chosen_id={what_if.device.clone()}
                            on_choose={edit_options.reform(OptionsEdit::MoveToMachine)}
                        />
                    }
                </div>
                <PredictedTimes forecast={forecast.clone()} />
            </div>
        </section>
    }
}

#[derive(Properties, PartialEq)]
struct PredictedTimesProps {
    forecast: Forecast,
}

#[component]
fn PredictedTimes(PredictedTimesProps { forecast }: &PredictedTimesProps) -> Html {
    let full_scale = forecast.before.high.max(forecast.after.high);
    let time_row = |label: &'static str, time: Range| {
        html! { <BarRow {label} text={units::seconds_range(time)} value={time.estimate} bounds={time} {full_scale} /> }
    };
    let lowest_speedup = units::factor(forecast.speedup.low);
    let highest_speedup = units::factor(forecast.speedup.high);
    html! {
        <div class="forecast">
            <p class="speedup" role="status">
                <strong>{units::factor(forecast.speedup.estimate)}</strong>
                {format!(" speedup of the {}", forecast.of)}
                if lowest_speedup != highest_speedup {
                    {format!(" (between {lowest_speedup} and {highest_speedup})")}
                }
            </p>
            {time_row("Now", forecast.before)}
            {time_row("After", forecast.after)}
            for assumption in &forecast.assumptions {
                {prose("muted", assumption)}
            }
        </div>
    }
}
