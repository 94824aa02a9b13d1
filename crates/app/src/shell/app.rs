//! The top component. It owns the state, and draws the outline of the page.

use std::rc::Rc;

use offlens_model::Options;
use yew::{
    ContextProvider, Html, Properties, classes, component, html, use_effect_with, use_memo, use_node_ref, use_reducer,
};

use super::{
    context::AppContext,
    dialogs::CurrentDialog,
    hooks::{ActionInbox, use_browser_history, use_inbox, use_shortcuts, use_undo_keys, use_worker_requests},
    intake::{DropZones, PasteTarget, intake},
    landing::{FirstSteps, Pitch},
    notices::Notices,
    panel::TabPanel,
    study::{study_offer, study_summary},
    summary::ReportSummary,
    tab_bar::TabBar,
    top_bar::TopBar,
};
use crate::{
    host::Host,
    state::{AppState, Mode, OpenAnalysis},
};

#[derive(Properties, PartialEq)]
pub struct AppProps {
    pub host: Host,
    pub mode: Mode,
    /// The options that each new analysis starts with.
    pub first_options: Rc<Options>,
    pub inbox: ActionInbox,
}

#[component]
pub fn App(AppProps { host, mode, first_options, inbox }: &AppProps) -> Html {
    let state = use_reducer(|| AppState::new(*mode, first_options.clone()));
    let app = AppContext { host: host.clone(), mode: *mode, dispatcher: state.dispatcher().into() };
    let search_field = use_node_ref();
    let no_run = use_memo((), |()| OpenAnalysis::of_no_run());
    use_inbox(&app, inbox);
    use_worker_requests(&app, &state);
    use_browser_history(&app, &state);
    use_shortcuts(&app, &search_field, state.dialog.is_some());
    use_undo_keys(&app, &state);
    // This effect runs after those of all children, which add the listeners for input.
    use_effect_with(host.clone(), Host::note_started);

    let place = state.place();
    let is_page = *mode == Mode::Page;
    let shows_study = state.shows_study();
    let analysis = state.analysis.as_ref().or(shows_study.then_some(&no_run));
    let has_report = analysis.is_some();
    let is_landing = is_page && !has_report;
    // An element stands inside somebody else's `main`.
    let body_tag = if is_page { "main" } else { "div" };
    html! {
        <ContextProvider<AppContext> context={app.clone()}>
            <div
                class={classes!("frame", if has_report { "loaded" } else { "empty" }, shows_study.then_some("studying"))}
                aria-busy={state.is_busy().to_string()}
            >
                if is_page {
                    <TopBar {has_report} {shows_study} />
                }
                <@{body_tag} class="body">
                    if is_landing {
                        <Pitch />
                    }
                    if mode.takes_input() {
                        {intake(&app, &state, has_report)}
                    }
                    <Notices
                        {place}
                        {has_report}
                        problem={state.problem.clone()}
                        change={state.shown_notice()}
                        progress={state.progress}
                        is_waiting={state.is_receiving || state.pending.is_some() || state.study.asked.is_some()}
                        update_is_ready={state.update_is_ready}
                    />
                    if let Some(analysis) = analysis {
                        if shows_study {
                            {study_summary(&state.study)}
                        } else {
                            <ReportSummary
                                analysis={analysis.clone()}
                                question={study_offer(&app, analysis, &place.inputs)}
                            />
                        }
                        <TabBar
                            analysis={analysis.clone()}
                            viewpoint={place.viewpoint.clone()}
                            search={&state.search}
                            {search_field}
                        />
                        <TabPanel
                            analysis={analysis.clone()}
                            {place}
                            wanted_options={&state.wanted_place().inputs.options}
                            search={&state.search}
                            find_requests={state.find_requests}
                            comparison={state.comparison.clone()}
                            study={state.study.clone()}
                            findings_unfolded={state.findings_unfolded}
                        />
                    }
                    if is_landing {
                        <FirstSteps follows_refusal={state.problem.is_some()} />
                    }
                </@>
                if let Some(dialog) = &state.dialog {
                    <CurrentDialog dialog={dialog.clone()} {place} anonymise={state.anonymise} />
                }
            </div>
            if mode.takes_input() {
                <DropZones {has_report} {shows_study} target={PasteTarget::of(&state)} />
            }
        </ContextProvider<AppContext>>
    }
}
