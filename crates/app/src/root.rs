//! The handle by which a script mounts the app on an element, and tells it what happens outside.

use std::rc::Rc;

use offlens_model::{HardwareChoice, Options};
use wasm_bindgen::prelude::wasm_bindgen;
use wasm_bindgen_futures::spawn_local;
use web_sys::Element;
use yew::{AppHandle, Callback, Renderer};

use crate::{
    host::{CarriedStudy, Host, SourceObject, SourceUse},
    shell::{App, AppProps, action_channel},
    state::{
        AppAction, InputSource, Inputs, Mode, OptionsEdit, Place, Purpose, ReadingProgress, RequestFailure, StudyEdit,
        Tab, Viewpoint, options_for_every_run,
    },
};

#[wasm_bindgen]
pub struct Root {
    app: AppHandle<App>,
    host: Host,
    dispatch: Callback<AppAction>,
}

#[wasm_bindgen]
impl Root {
    /// `device` and `link` are the ids of the hardware that each new analysis starts with.
    #[wasm_bindgen(constructor)]
    pub fn new(element: Element, host: Host, mode: &str, device: Option<String>, link: Option<String>) -> Self {
        let mode = match mode {
            "page" => Mode::Page,
            "iframe" => Mode::Iframe,
            "editable" => Mode::EditableElement,
            _ => Mode::Element,
        };
        let hardware = HardwareChoice { device, link, ..HardwareChoice::default() };
        let first_options = Rc::new(Options { hardware, ..Options::default() });
        let (dispatch, inbox) = action_channel();
        let props = AppProps { host: host.clone(), mode, first_options, inbox };
        Self { app: Renderer::with_root_and_props(element, props).render(), host, dispatch }
    }

    pub fn offer(&self, purpose: &str, sources: Vec<SourceObject>, view: Option<String>) {
        let sources = into_sources(sources);
        let purpose = match SourceUse::from_id(purpose).unwrap_or(SourceUse::New) {
            SourceUse::New => Purpose::NewAnalysis(Tab::from_id(&view.unwrap_or_default())),
            SourceUse::Add => Purpose::AddToAnalysis,
            SourceUse::Join => Purpose::JoinRun,
            SourceUse::BoxText => Purpose::BoxEdited,
            SourceUse::OverBoxText => Purpose::BoxReplaced,
            SourceUse::Compare => Purpose::Compare,
            SourceUse::StudyRuns => return self.dispatch.emit(AppAction::EditStudy(StudyEdit::AddRuns(sources))),
            SourceUse::StudyRun => return self.dispatch.emit(AppAction::EditStudy(StudyEdit::AddRun(sources))),
            SourceUse::Calibrate => return self.calibrate(sources),
        };
        self.dispatch.emit(AppAction::GiveSources(purpose, sources));
    }

    /// Reopens what an earlier version of the page had open. `options` is JSON.
    pub fn restore(
        &self,
        sources: Vec<SourceObject>,
        others: Vec<SourceObject>,
        options: Vec<u8>,
        view: &str,
        study: CarriedStudy,
    ) {
        let viewpoint = Viewpoint::on_tab(Tab::from_id(view));
        let host = self.host.clone();
        let dispatch = self.dispatch.clone();
        spawn_local(async move {
            // The logs are worth reopening even where their options cannot be read.
            let options = Rc::new(host.read_carried_options(options).await.unwrap_or_default());
            let study = Rc::new(study.into_inputs(options_for_every_run(&options)));
            let inputs =
                Inputs { sources: into_sources(sources), sources_after_change: into_sources(others), options, study };
            dispatch.emit(AppAction::Restore(Place { inputs, viewpoint }));
        });
    }

    pub fn show(&self, view: &str) {
        self.dispatch.emit(AppAction::ShowTab(Tab::from_id(view)));
    }

    pub fn set_receiving(&self, is_receiving: bool) {
        self.dispatch.emit(AppAction::SetReceiving(is_receiving));
    }

    /// The progress bar goes away when all bytes have been read.
    pub fn progress(&self, bytes_read: f64, bytes_in_all: f64, bytes_per_second: f64) {
        let progress = ReadingProgress { bytes_read, bytes_in_all, bytes_per_second };
        let is_reading = bytes_read < bytes_in_all;
        self.dispatch.emit(AppAction::ReadingProgressed(is_reading.then_some(progress)));
    }

    pub fn fail(&self, message: String) {
        self.dispatch.emit(AppAction::Failed(RequestFailure::Refused(message)));
    }

    pub fn offer_update(&self) {
        self.dispatch.emit(AppAction::UpdateBecameReady);
    }

    pub fn destroy(self) {
        self.app.destroy();
    }
}

impl Root {
    fn calibrate(&self, sources: Vec<InputSource>) {
        let (host, dispatch) = (self.host.clone(), self.dispatch.clone());
        spawn_local(async move {
            dispatch.emit(match host.read_calibration(&sources).await {
                Ok(samples) => AppAction::EditOptions(OptionsEdit::SetCalibration(samples)),
                Err(failure) => AppAction::Failed(failure),
            });
        });
    }
}

fn into_sources(objects: Vec<SourceObject>) -> Vec<InputSource> {
    objects.into_iter().map(InputSource::from).collect()
}
