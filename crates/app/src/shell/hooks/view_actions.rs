//! Does what the detail views ask of the shell.

use offlens_model::Subject;
use wasm_bindgen_futures::spawn_local;
use yew::{Callback, hook, use_callback};

use crate::{
    shell::context::{AppContext, use_app},
    state::{AppAction, InputSource, OpenAnalysis, OptionsEdit},
    ui::{LineRequest, ViewRequest, download},
};

/// The callback stays the same for as long as the sources do, so that it causes no view to be drawn again.
#[hook]
pub fn use_view_actions(analysis: &OpenAnalysis) -> Callback<ViewRequest> {
    let app = use_app();
    use_callback(analysis.source_of_input.clone(), move |action, source_of_input| match action {
        ViewRequest::Select(selection) => select(&app, selection),
        ViewRequest::ChooseRank(rank) => app.dispatch(AppAction::EditOptions(OptionsEdit::ChooseRank(rank))),
        ViewRequest::OpenEvidence(position) => app.dispatch(AppAction::ShowLogAt(position)),
        ViewRequest::SetOptions(options) => app.dispatch(AppAction::EditOptions(OptionsEdit::ReplaceAll(options))),
        ViewRequest::ExportTable(table) => app.spawn(async move |app| {
            let file = app.host.table_as_csv(&table).await?;
            download(&format!("offlens-{}.csv", table.id), "text/csv", file.as_slice());
            Ok(())
        }),
        ViewRequest::FetchLines(request) => fetch_lines(&app, source_of_input, request),
    })
}

/// Selecting a rank also chooses it for the views that draw one.
fn select(app: &AppContext, selection: Option<Subject>) {
    app.dispatch(AppAction::Select(selection.clone()));
    if let Some(Subject::Process(rank)) = selection {
        app.dispatch(AppAction::EditOptions(OptionsEdit::ChooseRank(rank)));
    }
}

fn fetch_lines(app: &AppContext, source_of_input: &[Option<InputSource>], request: LineRequest) {
    let Some(source) = source_of_input.get(request.from.input as usize).cloned().flatten() else {
        return request.reply.emit(None);
    };
    let host = app.host.clone();
    spawn_local(async move {
        let lines = host.read_lines(&source, request.from.offset, request.skip, request.count).await;
        request.reply.emit(lines.ok());
    });
}
