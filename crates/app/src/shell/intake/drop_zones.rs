//! Takes dropped files. While files are dragged over the app, it shows a zone for each use that they can have.

use std::cell::Cell;

use gloo::timers::callback::Timeout;
use wasm_bindgen::JsCast;
use web_sys::{DataTransfer, DragEvent, Event};
use yew::{Html, Properties, classes, component, html, use_effect_with, use_state_eq};

use super::paste_target::PasteTarget;
use crate::{
    host::SourceUse,
    shell::{
        context::use_app,
        events::{listen, original_target},
    },
    state::Mode,
};

/// No event says that a drag has left for good, but `dragover` repeats while it lasts. Judged: the HTML standard has it
/// repeat at least every 550 ms.
const DRAG_ENDS_AFTER_MS: u32 = 600;

#[derive(Clone, Copy, PartialEq)]
enum Drag {
    None,
    BesideZones,
    Over(SourceUse),
}

#[derive(Properties, PartialEq)]
pub struct DropZonesProps {
    pub has_report: bool,
    pub shows_study: bool,
    pub target: PasteTarget,
}

/// The file buttons do the same without a pointer.
#[component]
pub fn DropZones(&DropZonesProps { has_report, shows_study, target }: &DropZonesProps) -> Html {
    let app = use_app();
    let drag = use_state_eq(|| Drag::None);
    // Several files that are dropped on a study are more often its runs than the parts of one run.
    let usual_purpose = if target.purpose == SourceUse::StudyRun { SourceUse::StudyRuns } else { target.purpose };
    use_effect_with((app.clone(), drag.setter(), usual_purpose), move |(app, set_drag, _)| {
        let on_drag = {
            let set_drag = set_drag.clone();
            let end_of_drag = Cell::new(None);
            listen(&app.input_scope(), "dragover", move |event| {
                if dragged_files(event).is_none() {
                    return;
                }
                event.prevent_default();
                set_drag.set(zone_under(event).map_or(Drag::BesideZones, Drag::Over));
                let set_drag = set_drag.clone();
                end_of_drag.set(Some(Timeout::new(DRAG_ENDS_AFTER_MS, move || set_drag.set(Drag::None))));
            })
        };
        let (host, set_drag) = (app.host.clone(), set_drag.clone());
        let on_drop = listen(&app.input_scope(), "drop", move |event| {
            let Some(files) = dragged_files(event) else { return };
            event.prevent_default();
            host.offer_drop(zone_under(event).unwrap_or(usual_purpose).id(), &files);
            set_drag.set(Drag::None);
        });
        move || drop((on_drag, on_drop))
    });

    let zone = |purpose: SourceUse, label: &'static str| {
        let is_under_pointer = *drag == Drag::Over(purpose);
        html! { <div data-drop={purpose.id()} class={classes!(is_under_pointer.then_some("over"), (purpose == usual_purpose).then_some("usual"))}>{label}</div> }
    };
    html! {
        <div class={classes!("drop-zones", (*drag != Drag::None).then_some("dragging"))} aria-hidden="true">
            for (purpose, label) in zones(app.mode, has_report, shows_study, target.starts_analysis) {
                {zone(purpose, label)}
            }
        </div>
    }
}

fn zones(mode: Mode, has_report: bool, shows_study: bool, starts_analysis: bool) -> Vec<(SourceUse, &'static str)> {
    let start_anew = (SourceUse::New, "Start a new analysis");
    if shows_study {
        let separate_runs = (SourceUse::StudyRuns, "Add to the study, as separate runs");
        return vec![separate_runs, (SourceUse::StudyRun, "Add to the study, as one run"), start_anew];
    }
    let mut zones = if starts_analysis {
        vec![(SourceUse::Join, "Analyse these files")]
    } else {
        vec![(SourceUse::Join, "Add to this run"), start_anew]
    };
    if mode == Mode::Page {
        zones.extend(has_report.then_some((SourceUse::Compare, "Compare with this run")));
        zones.push((SourceUse::StudyRuns, "Study as separate runs"));
    }
    zones
}

/// What is being dragged, if it holds files.
fn dragged_files(event: &Event) -> Option<DataTransfer> {
    let dragged = event.unchecked_ref::<DragEvent>().data_transfer()?;
    dragged.types().includes(&"Files".into(), 0).then_some(dragged)
}

fn zone_under(event: &Event) -> Option<SourceUse> {
    SourceUse::from_id(&original_target(event)?.get_attribute("data-drop")?)
}
