//! The Export dialog: a link to share, files to save, and printing.

use std::rc::Rc;

use gloo::utils::window;
use offlens_wasm::ExportFormat;
use web_sys::MouseEvent;
use yew::{Callback, Html, Properties, component, html};

use super::{
    export_contents::{self, ANONYMISE_EFFECT},
    modal::Modal,
    share_link::ShareLink,
};
use crate::{
    shell::{
        context::{AppContext, use_app},
        widgets::Checkbox,
    },
    state::{AppAction, ComparisonRequest, Place},
    ui::download,
};

/// A file that the dialog offers.
struct ExportedFile {
    label: &'static str,
    purpose: &'static str,
    format: ExportFormat,
    name: &'static str,
    mime: &'static str,
}

/// A file of this type is the whole app with the exported bytes inside it.
const HTML_MIME: &str = "text/html";

const SAVED_ANALYSIS: ExportedFile = ExportedFile {
    label: "Save analysis",
    purpose: "A file that opens in offlens again, with all views. It is not a copy of the whole log.",
    format: ExportFormat::Saved,
    name: "analysis.offlens",
    mime: "application/octet-stream",
};

const SAVED_FILES: &[ExportedFile] = &[
    SAVED_ANALYSIS,
    ExportedFile {
        label: "Save as HTML",
        purpose: "The saved analysis and offlens in one file. It opens in a browser, also offline.",
        format: ExportFormat::Saved,
        name: "offlens-analysis.html",
        mime: HTML_MIME,
    },
];

const REPORT_FILES: &[ExportedFile] = &[
    ExportedFile {
        label: "Markdown",
        purpose: "The verdict and the findings, for a ticket or an email.",
        format: ExportFormat::Markdown,
        name: "offlens-report.md",
        mime: "text/markdown",
    },
    ExportedFile {
        label: "JSON",
        purpose: "The totals and the findings, for scripts.",
        format: ExportFormat::Json,
        name: "offlens-report.json",
        mime: "application/json",
    },
    ExportedFile {
        label: "SARIF",
        purpose: "The findings at their source lines, for editors and code review.",
        format: ExportFormat::Sarif,
        name: "offlens-report.sarif",
        mime: "application/sarif+json",
    },
    ExportedFile {
        label: "CSV",
        purpose: "The findings, for a spreadsheet. Each table on the page has its own CSV button.",
        format: ExportFormat::Csv,
        name: "offlens-findings.csv",
        mime: "text/csv",
    },
    ExportedFile {
        label: "Perfetto trace",
        purpose: "The timeline, for ui.perfetto.dev. Its first rows say what is left out, and which times are estimates.",
        format: ExportFormat::Chrome,
        name: "offlens-timeline.json",
        mime: "application/json",
    },
];

const COMPARISON_PURPOSE: &str = "What changed between the two runs, as Markdown. It cannot be anonymised.";
const PRINT_PURPOSE: &str = "The view on the screen, with every finding unfolded. It cannot be anonymised.";

#[derive(Properties, PartialEq)]
pub struct ExportDialogProps {
    pub place: Rc<Place>,
    pub anonymise: bool,
}

#[component]
pub fn ExportDialog(ExportDialogProps { place, anonymise }: &ExportDialogProps) -> Html {
    let app = use_app();
    let anonymise = *anonymise;
    let downloading = |file: &'static ExportedFile| {
        let (app, place) = (app.clone(), place.clone());
        Callback::from(move |_| export(&app, file, place.clone(), anonymise))
    };
    let print = Callback::from(|_| {
        // A sandboxed frame may forbid printing, and the browser then says so itself.
        let _ = window().print();
    });
    let file_row = |file: &'static ExportedFile| export_row(file.label, file.purpose, true, downloading(file));
    let contents = export_contents::for_setting(anonymise);
    html! {
        <Modal title="Share and export">
            <div class="exports">
                <Checkbox checked={anonymise} on_toggle={app.dispatcher.reform(AppAction::SetAnonymise)}>
                    <strong>{"Anonymise"}</strong>
                    <span class="muted">{ANONYMISE_EFFECT}</span>
                </Checkbox>
                if !place.inputs.sources_after_change.is_empty() {
                    {group_heading("Comparison", export_contents::COMPARISON)}
                    {export_row("Save comparison", COMPARISON_PURPOSE, !anonymise, exporting_comparison(&app, place))}
                }
                if !place.inputs.study.runs.is_empty() {
                    {group_heading("Study", export_contents::STUDY)}
                }
                if app.host.can_link() {
                    {group_heading("Link", contents.link)}
                    // The key discards a link that was made, or is being made, under the other setting.
                    <ShareLink key={anonymise.to_string()} {place} {anonymise} on_save_instead={downloading(&SAVED_ANALYSIS)} />
                } else {
                    {group_heading("Link", export_contents::NO_LINK)}
                }
                {group_heading("Saved analysis", contents.saved)}
                for file in SAVED_FILES {
                    {file_row(file)}
                }
                {group_heading("Reports", contents.reports)}
                for file in REPORT_FILES {
                    {file_row(file)}
                }
                {export_row("Print", PRINT_PURPOSE, !anonymise, print)}
            </div>
        </Modal>
    }
}

fn group_heading(title: &'static str, contents: &'static str) -> Html {
    html! {
        <div class="export-group" data-group={title}>
            <h3>{title}</h3>
            <p>{contents}</p>
        </div>
    }
}

fn export_row(label: &'static str, purpose: &'static str, is_enabled: bool, onclick: Callback<MouseEvent>) -> Html {
    html! {
        <div class="export">
            <button type="button" disabled={!is_enabled} {onclick}>{label}</button>
            <span class="muted">{purpose}</span>
        </div>
    }
}

/// The state has a comparison only once its view was open, so this asks for a new one.
fn exporting_comparison(app: &AppContext, place: &Place) -> Callback<MouseEvent> {
    let app = app.clone();
    let request = ComparisonRequest {
        // The answer does not go through the state, so no ticket is awaited.
        ticket: Default::default(),
        before: place.inputs.sources.clone(),
        after: place.inputs.sources_after_change.clone(),
        options: place.inputs.options.clone(),
    };
    Callback::from(move |_| {
        let request = request.clone();
        app.spawn(async move |app| {
            let compared = app.host.compare(&request).await?;
            download("offlens-comparison.md", "text/markdown", compared.markdown.as_str());
            Ok(())
        });
    })
}

fn export(app: &AppContext, file: &'static ExportedFile, place: Rc<Place>, anonymise: bool) {
    app.spawn(async move |app| {
        let bytes = if file.mime == HTML_MIME {
            app.host.export_as_page(&place.inputs, anonymise).await?.into_bytes()
        } else {
            app.host.export(&place.inputs, file.format, anonymise).await?
        };
        download(file.name, file.mime, bytes.as_slice());
        Ok(())
    });
}
