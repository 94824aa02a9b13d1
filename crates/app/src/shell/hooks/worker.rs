//! Sends the requests that the state holds to the worker, and dispatches the answers.

use std::rc::Rc;

use offlens_wasm::AnalysisAnswer;
use wasm_bindgen_futures::spawn_local;
use yew::{hook, use_effect_with};

use crate::{
    shell::context::AppContext,
    state::{AppAction, AppState, ArrivedAnalysis, AskedStudy, ComparisonRequest, ComparisonStatus, PendingMove},
};

#[hook]
pub fn use_worker_requests(app: &AppContext, state: &AppState) {
    // Effects run in this order. So a cancellation never hits a request that was made after it.
    use_cancellations(app, state.cancellations);
    use_analysis_request(app, state.pending.clone());
    let comparison_request = match &state.comparison {
        ComparisonStatus::Asked(request) => Some(request.clone()),
        _ => None,
    };
    use_comparison_request(app, comparison_request);
    use_study_request(app, state.study.asked.clone());
}

#[hook]
fn use_cancellations(app: &AppContext, cancellations: u32) {
    let host = app.host.clone();
    use_effect_with(cancellations, move |&cancellations| {
        if cancellations > 0 {
            host.cancel();
        }
    });
}

#[hook]
fn use_analysis_request(app: &AppContext, pending: Option<PendingMove>) {
    let app = app.clone();
    // The viewpoint of a pending move can still change, which is no reason to ask again.
    let ticket = pending.as_ref().map(|pending| pending.ticket);
    use_effect_with(ticket, move |_| {
        let Some(pending) = pending else { return };
        spawn_local(async move {
            let action = match app.host.analyse(&pending).await {
                Ok(answer) => AppAction::AnalysisArrived(pending.ticket, arrived(answer)),
                Err(failure) => AppAction::AnalysisFailed(pending.ticket, failure),
            };
            app.dispatch(action);
        });
    });
}

fn arrived(answer: AnalysisAnswer) -> ArrivedAnalysis {
    ArrivedAnalysis {
        report: Rc::new(answer.report),
        options: Rc::new(answer.options),
        source_indexes: answer.texts,
        has_program: answer.has_program,
        source_failure: answer.source_failure,
        table_runs: answer.table_runs,
        unrecognised: answer.unrecognised,
        has_several_runs: answer.has_several_runs,
    }
}

#[hook]
fn use_comparison_request(app: &AppContext, request: Option<ComparisonRequest>) {
    let app = app.clone();
    use_effect_with(request, move |request| {
        let Some(request) = request.clone() else { return };
        spawn_local(async move {
            let action = match app.host.compare(&request).await {
                Ok(compared) => AppAction::ComparisonArrived(request.ticket, Rc::new(compared)),
                Err(failure) => AppAction::ComparisonFailed(request.ticket, failure),
            };
            app.dispatch(action);
        });
    });
}

#[hook]
fn use_study_request(app: &AppContext, asked: Option<AskedStudy>) {
    let app = app.clone();
    use_effect_with(asked.as_ref().map(|asked| asked.ticket), move |_| {
        let Some(AskedStudy { ticket, inputs }) = asked else { return };
        spawn_local(async move { app.dispatch(AppAction::StudyAnswered(ticket, app.host.study(inputs).await)) });
    });
}
