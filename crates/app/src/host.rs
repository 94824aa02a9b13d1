//! Calls to the script that mounted the app (`www/src/host.ts`). The script runs the worker, holds the bytes of the
//! sources, and knows the site's files.

use std::rc::Rc;

use js_sys::{Array, Error, JsString, Uint8Array};
use offlens_export::study_page::{StudyDocument, StudyRequest, TypedField};
use offlens_model::{Comparison, Options, RulePage, Sample, Table};
use offlens_wasm::{AnalysisAnswer, AnalysisRequest, DocumentRequest, ExportFormat, pack, unpack};
use serde::de::DeserializeOwned;
use wasm_bindgen::{JsCast, JsValue, prelude::wasm_bindgen};
use web_sys::{DataTransfer, Element, FileList};

use crate::state::{
    ComparedRuns, ComparisonRequest, InputSource, Inputs, PendingMove, Place, RequestFailure, RunSources, ShownStudy,
    SourceDetails, StudyInputs,
};

#[wasm_bindgen]
extern "C" {
    /// The `Source` of `www/src/source.ts`.
    pub type SourceObject;
    #[wasm_bindgen(method, getter)]
    fn id(this: &SourceObject) -> String;
    #[wasm_bindgen(method, getter)]
    fn name(this: &SourceObject) -> String;
    #[wasm_bindgen(method, getter)]
    fn text(this: &SourceObject) -> JsValue;
    #[wasm_bindgen(method, getter, js_name = isPaste)]
    fn is_paste(this: &SourceObject) -> Option<bool>;
    #[wasm_bindgen(method, getter)]
    fn address(this: &SourceObject) -> Option<String>;

    #[derive(Clone, PartialEq)]
    pub type Host;
    #[wasm_bindgen(method, catch, js_name = analyse)]
    async fn send_analysis_job(this: &Host, sources: Array, request: Vec<u8>) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(method, catch, js_name = document)]
    async fn send_document_job(this: &Host, request: Vec<u8>, first: Array, second: Array) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(method, catch, js_name = study)]
    async fn send_study_job(this: &Host, runs: Array, options: Vec<u8>, request: Vec<u8>) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(method, catch, js_name = calibrate)]
    async fn send_calibration_job(this: &Host, sources: Array) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(method, catch, js_name = lines)]
    async fn send_lines_job(this: &Host, source: &JsValue, at: f64, skip: f64, count: u32) -> Result<JsValue, JsValue>;
    /// Stops all that the worker is reading for this app. Those requests fail as [`RequestFailure::Cancelled`].
    #[wasm_bindgen(method)]
    pub fn cancel(this: &Host);
    /// The element that the app is mounted on.
    #[wasm_bindgen(method, getter)]
    pub fn element(this: &Host) -> Element;
    #[wasm_bindgen(method, catch, js_name = copy)]
    pub async fn copy_to_clipboard(this: &Host, text: &str) -> Result<(), JsValue>;

    // These make sources and pass them to `Root::offer`. `purpose` is the id of a `SourceUse`.
    /// For text that the paste box shows.
    #[wasm_bindgen(method, js_name = offerText)]
    pub fn offer_text(this: &Host, purpose: &str, text: &str);
    #[wasm_bindgen(method, js_name = offerTextAsFile)]
    pub fn offer_text_as_file(this: &Host, purpose: &str, text: &JsString, name: &str);
    #[wasm_bindgen(method, js_name = offerFiles)]
    pub fn offer_files(this: &Host, purpose: &str, files: &FileList);
    /// Opens the browser's dialog for a folder.
    #[wasm_bindgen(method, js_name = offerChosenFolder)]
    pub fn offer_chosen_folder(this: &Host, purpose: &str);
    #[wasm_bindgen(method, js_name = offerDrop)]
    pub fn offer_drop(this: &Host, purpose: &str, dropped: &DataTransfer);
    #[wasm_bindgen(method, js_name = refuseEmptyPaste)]
    pub fn refuse_empty_paste(this: &Host);

    /// False for a long text and for a sweep.
    #[wasm_bindgen(method, js_name = belongsInBox)]
    pub fn belongs_in_box(this: &Host, text: &JsString) -> bool;
    #[wasm_bindgen(method, js_name = sourceOfText)]
    pub fn source_of_text(this: &Host, text: &str) -> SourceObject;
    /// Says that the app is drawn and listens for input.
    #[wasm_bindgen(method, js_name = noteStarted)]
    pub fn note_started(this: &Host);
    /// Gives the focus to the app's element, unless something else on the page has it.
    #[wasm_bindgen(method, js_name = takeLostFocus)]
    pub fn take_lost_focus(this: &Host);

    // Only the host of the page has the rest.
    /// HTML of the site's own, as is `examples_html`.
    #[wasm_bindgen(method, getter, js_name = pitchHtml)]
    pub fn pitch_html(this: &Host) -> String;
    #[wasm_bindgen(method, getter, js_name = examplesHtml)]
    pub fn examples_html(this: &Host) -> String;
    #[wasm_bindgen(method, js_name = openExample)]
    pub fn open_example(this: &Host, id: &str);
    /// Opens the log or the view that the URL's fragment names.
    #[wasm_bindgen(method, js_name = followUrl)]
    pub fn follow_url(this: &Host);
    #[wasm_bindgen(method, js_name = sourceOfBytes)]
    pub fn source_of_bytes(this: &Host, name: &str, bytes: Vec<u8>) -> SourceObject;
    /// False where the page's own address cannot be shared.
    #[wasm_bindgen(method, getter, js_name = canLink)]
    pub fn can_link(this: &Host) -> bool;
    #[wasm_bindgen(method, js_name = linkTo)]
    fn link_to(this: &Host, analysis: &str) -> String;
    #[wasm_bindgen(method, catch, js_name = singleFileWith)]
    async fn single_file_with(this: &Host, saved_analysis: Vec<u8>) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(method, js_name = takeUpdate)]
    fn reload_carrying(this: &Host, sources: Array, others: Array, options: Vec<u8>, view: &str, study: CarriedStudy);

    /// The `CarriedStudy` of `www/src/offline.ts`: a list of runs, and a list of typed fields.
    pub type CarriedStudy;
}

/// What the user gave text or files for. It is the `Purpose` of `www/src/host.ts`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SourceUse {
    New,
    Add,
    /// They were pasted or dropped without a stated use.
    Join,
    /// They are what the paste box has after typing.
    BoxText,
    /// They were pasted over all the text of the box.
    OverBoxText,
    Compare,
    /// Each file or folder is a run of the study.
    StudyRuns,
    /// All together are one run of the study.
    StudyRun,
    Calibrate,
}

impl SourceUse {
    pub fn id(self) -> &'static str {
        match self {
            Self::New => "new",
            Self::Add => "add",
            Self::Join => "join",
            Self::BoxText => "text",
            Self::OverBoxText => "over",
            Self::Compare => "compare",
            Self::StudyRuns => "study",
            Self::StudyRun => "run",
            Self::Calibrate => "calibrate",
        }
    }

    pub fn from_id(id: &str) -> Option<Self> {
        [
            Self::New,
            Self::Add,
            Self::Join,
            Self::BoxText,
            Self::OverBoxText,
            Self::Compare,
            Self::StudyRuns,
            Self::StudyRun,
            Self::Calibrate,
        ]
        .into_iter()
        .find(|known| known.id() == id)
    }
}

impl Host {
    /// Also cancels whatever the worker was reading for this app.
    pub async fn analyse(&self, pending: &PendingMove) -> Result<AnalysisAnswer, RequestFailure> {
        let inputs = &pending.place.inputs;
        let request = AnalysisRequest {
            options: Options::clone(&inputs.options),
            opening: pending.is_new_analysis(),
            is_addition: pending.change.kind.joins_run(),
        };
        unpack_answer(self.send_analysis_job(handles(&inputs.sources), pack(&request)).await?)
    }

    pub async fn compare(&self, runs: &ComparisonRequest) -> Result<ComparedRuns, RequestFailure> {
        let request = DocumentRequest::Compare(Options::clone(&runs.options));
        let answer = self.send_document_job(pack(&request), handles(&runs.before), handles(&runs.after)).await?;
        let (comparison, markdown): (Comparison, String) = unpack_answer(answer)?;
        Ok(ComparedRuns::new(comparison, markdown))
    }

    pub async fn study(&self, inputs: Rc<StudyInputs>) -> Result<Rc<ShownStudy>, RequestFailure> {
        let page = unpack(&self.study_document(&inputs, StudyDocument::Page).await?);
        Ok(Rc::new(ShownStudy::new(inputs, page.map_err(|error| RequestFailure::Refused(error.to_string()))?)))
    }

    pub async fn study_document(
        &self,
        inputs: &StudyInputs,
        document: StudyDocument,
    ) -> Result<Vec<u8>, RequestFailure> {
        let labels = inputs.runs.iter().map(|run| run.label.clone()).collect();
        let request = StudyRequest { labels, typed: inputs.typed.clone(), document };
        let runs = inputs.runs.iter().map(|run| handles(&run.sources)).collect();
        Ok(bytes_of(self.send_study_job(runs, pack(&*inputs.options), pack(&request)).await?))
    }

    pub async fn read_calibration(&self, sources: &[InputSource]) -> Result<Vec<Sample>, RequestFailure> {
        unpack_answer(self.send_calibration_job(handles(sources)).await?)
    }

    /// Reads `count` lines, beginning `skip` lines after the line that starts at the byte `offset`.
    pub async fn read_lines(
        &self,
        source: &InputSource,
        offset: u64,
        skip: u64,
        count: u32,
    ) -> Result<Vec<String>, RequestFailure> {
        let lines = self.send_lines_job(&source.handle, offset as f64, skip as f64, count).await?;
        Ok(lines.unchecked_into::<Array>().iter().filter_map(|line| line.as_string()).collect())
    }

    pub async fn export(
        &self,
        inputs: &Inputs,
        format: ExportFormat,
        anonymise: bool,
    ) -> Result<Vec<u8>, RequestFailure> {
        let request = DocumentRequest::Export { format, options: Options::clone(&inputs.options), anonymise };
        Ok(bytes_of(self.send_document_job(pack(&request), handles(&inputs.sources), Array::new()).await?))
    }

    pub async fn share_link(&self, inputs: &Inputs, anonymise: bool) -> Result<String, RequestFailure> {
        let text = self.export(inputs, ExportFormat::Link, anonymise).await?;
        Ok(self.link_to(&String::from_utf8_lossy(&text)))
    }

    /// The HTML of the single file, with this analysis saved in it.
    pub async fn export_as_page(&self, inputs: &Inputs, anonymise: bool) -> Result<String, RequestFailure> {
        let saved_analysis = self.export(inputs, ExportFormat::Saved, anonymise).await?;
        Ok(self.single_file_with(saved_analysis).await?.as_string().unwrap_or_default())
    }

    pub async fn table_as_csv(&self, table: &Table) -> Result<Vec<u8>, RequestFailure> {
        Ok(bytes_of(self.request_without_logs(&DocumentRequest::Csv(table.clone())).await?))
    }

    pub async fn rule_pages(&self) -> Result<Vec<RulePage>, RequestFailure> {
        unpack_answer(self.request_without_logs(&DocumentRequest::RulePages).await?)
    }

    /// Reloads the page in its new version, which reopens `place`.
    pub async fn take_update(&self, Place { inputs, viewpoint }: &Place) -> Result<(), RequestFailure> {
        // The options travel as JSON, which every version can read.
        let json =
            bytes_of(self.request_without_logs(&DocumentRequest::WriteOptions(Options::clone(&inputs.options))).await?);
        self.reload_carrying(
            handles(&inputs.sources),
            handles(&inputs.sources_after_change),
            json,
            viewpoint.tab.id(),
            CarriedStudy::of(&inputs.study),
        );
        Ok(())
    }

    /// Reads the options that [`Host::take_update`] of an earlier version wrote.
    pub async fn read_carried_options(&self, json: Vec<u8>) -> Result<Options, RequestFailure> {
        unpack_answer(self.request_without_logs(&DocumentRequest::ReadOptions(json)).await?)
    }

    async fn request_without_logs(&self, request: &DocumentRequest) -> Result<JsValue, RequestFailure> {
        Ok(self.send_document_job(pack(request), Array::new(), Array::new()).await?)
    }
}

impl CarriedStudy {
    fn of(study: &StudyInputs) -> Self {
        let run = |run: &RunSources| Array::of2(&run.label.as_str().into(), &handles(&run.sources));
        let field = |field: &TypedField| Array::of2(&field.id.as_str().into(), &field.text.as_str().into());
        let (runs, typed): (Array, Array) =
            (study.runs.iter().map(run).collect(), study.typed.iter().map(field).collect());
        Array::of2(&runs, &typed).unchecked_into()
    }

    pub fn into_inputs(self, options: Rc<Options>) -> StudyInputs {
        let item = |list: &JsValue, index| list.unchecked_ref::<Array>().get(index);
        let items = |list: JsValue| list.unchecked_into::<Array>().to_vec();
        let text = |list: &JsValue, index| item(list, index).as_string().unwrap_or_default();
        let mut study = StudyInputs { options, ..StudyInputs::default() };
        for run in items(item(&self, 0)) {
            let sources = items(item(&run, 1)).into_iter().map(|source| SourceObject::from(source).into()).collect();
            study.runs.push(RunSources { label: text(&run, 0), sources });
        }
        for field in items(item(&self, 1)) {
            study.typed.push(TypedField { id: text(&field, 0), text: text(&field, 1) });
        }
        study
    }
}

impl From<SourceObject> for InputSource {
    fn from(object: SourceObject) -> Self {
        Self::from(SourceDetails {
            id: object.id(),
            name: object.name(),
            is_in_box: !object.text().is_undefined(),
            is_paste: object.is_paste().is_some(),
            address: object.address(),
            handle: object.into(),
        })
    }
}

/// What the script threw.
impl From<JsValue> for RequestFailure {
    fn from(thrown: JsValue) -> Self {
        let Some(error) = thrown.dyn_ref::<Error>() else {
            return Self::Refused(thrown.as_string().unwrap_or_default());
        };
        match String::from(error.name()).as_str() {
            "AbortError" => Self::Cancelled,
            "WorkerDied" => Self::WorkerDied(error.message().into()),
            _ => Self::Refused(error.message().into()),
        }
    }
}

/// The text of a source that the paste box shows.
pub fn text_of(source: &InputSource) -> Option<String> {
    source.handle.unchecked_ref::<SourceObject>().text().as_string()
}

fn handles(sources: &[InputSource]) -> Array {
    sources.iter().map(|source| &source.handle).collect()
}

fn bytes_of(answer: JsValue) -> Vec<u8> {
    answer.unchecked_into::<Uint8Array>().to_vec()
}

fn unpack_answer<T: DeserializeOwned>(answer: JsValue) -> Result<T, RequestFailure> {
    unpack(&bytes_of(answer)).map_err(|error| RequestFailure::Refused(error.to_string()))
}
