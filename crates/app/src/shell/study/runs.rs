//! The row of each run, with the fields in which the user types the parameter.

use std::rc::Rc;

use gloo::utils::document;
use offlens_export::study_page::{RunRow, StudyDocument, StudyField, TypedField};
use wasm_bindgen::JsCast;
use web_sys::{HtmlElement, MouseEvent};
use yew::{Callback, Html, NodeRef, Properties, component, html, use_effect, use_node_ref};

use crate::{
    shell::{
        context::{AppContext, use_app},
        typed_input::TypedInput,
        widgets::RemoveButton,
    },
    state::{AppAction, Place, ShownStudy, StudyEdit},
    ui::inline_prose,
};

#[derive(Properties, PartialEq)]
pub struct RunTableProps {
    pub study: Rc<ShownStudy>,
    pub place: Rc<Place>,
}

#[component]
pub fn RunTable(RunTableProps { study, place }: &RunTableProps) -> Html {
    let app = use_app();
    let scroller = use_node_ref();
    use_effect(keeping_focus(&scroller));
    let page = &study.page;
    html! {
        <section class="study-runs">
            <div class="view-bar">
                <h2>{"Runs"}</h2>
                <span class="aside">{"Click the name of a run to open its report."}</span>
                <label>{"Parameter "}{text_field(&page.parameter_name)}</label>
            </div>
            <p class="refusal" role="status">{inline_prose(&page.refusal)}</p>
            <div ref={scroller} class="run-table" tabindex="0" role="group" aria-label="Runs">
                <table>
                    <thead><tr>
                        for heading in &page.headings {
                            <th scope="col">{heading}</th>
                        }
                        <td />
                    </tr></thead>
                    <tbody>
                        for row in &page.rows {
                            {run_row(&app, study, row, place)}
                        }
                    </tbody>
                </table>
            </div>
        </section>
    }
}

/// The browser drops the focus of a row that is moved or removed. The effect puts it back, or else on the table.
fn keeping_focus(table: &NodeRef) -> impl FnOnce() + use<> {
    let table = table.cast::<HtmlElement>();
    let focused =
        document().active_element().filter(|focused| table.as_ref().is_some_and(|table| table.contains(Some(focused))));
    move || {
        let (Some(focused), Some(table)) = (focused, table) else { return };
        let target = if focused.is_connected() { focused.unchecked_into() } else { table };
        let _ = target.focus();
    }
}

fn run_row(app: &AppContext, study: &Rc<ShownStudy>, row: &RunRow, place: &Place) -> Html {
    let run = &study.inputs.runs[row.given_run as usize];
    let edit = |edit: fn(String) -> StudyEdit| AppAction::EditStudy(edit(run.label.clone()));
    let is_open = row.table_run.is_none() && run.sources == place.inputs.sources;
    let (outcome_id, outcome) = row.outcome.map_or(("failed", "Not read"), |outcome| (outcome.word(), outcome.label()));
    html! {
        <tr key={row.label.as_str()} aria-current={is_open.then_some("true")}>
            <th scope="row">
                if row.outcome.is_some() {
                    <button type="button" class="link" onclick={opening(app, study, row)}>{&row.label}</button>
                } else {
                    <p>{&row.label}</p>
                }
            </th>
            for field in &row.fields {
                <td key={field.id.as_str()}>{text_field(field)}</td>
            }
            for figure in &row.figures {
                <td>{figure}</td>
            }
            <td class="remark">
                <span class="outcome-label" data-outcome={outcome_id}>{outcome}</span>
                {" "}
                if row.left_out.is_empty() {
                    <span class="run-verdict">{inline_prose(&row.verdict)}</span>
                } else {
                    <strong>{"Left out. "}</strong>
                    {inline_prose(&row.left_out)}
                }
            </td>
            <td>
                if run.sources.len() > 1 {
                    {app.button("Split into runs", edit(StudyEdit::Split))}
                }
                <RemoveButton label={format!("Remove {}", run.label)} onclick={app.dispatching(edit(StudyEdit::Remove))} />
            </td>
        </tr>
    }
}

/// A run of a table with several has no file of its own, so it is opened as a saved analysis.
fn opening(app: &AppContext, study: &Rc<ShownStudy>, row: &RunRow) -> Callback<MouseEvent> {
    let Some(table_run) = row.table_run else {
        let sources = study.inputs.runs[row.given_run as usize].sources.clone();
        return app.dispatching(AppAction::OpenRunOfStudy(sources, Vec::new()));
    };
    let (app, inputs, label) = (app.clone(), study.inputs.clone(), row.label.clone());
    Callback::from(move |_| {
        let (inputs, label) = (inputs.clone(), label.clone());
        app.spawn(async move |app| {
            let saved = app.host.study_document(&inputs, StudyDocument::TableRun(table_run)).await?;
            app.dispatch(AppAction::OpenRunOfStudy(vec![app.host.source_of_bytes(&label, saved).into()], Vec::new()));
            Ok(())
        });
    })
}

fn text_field(field: &StudyField) -> Html {
    let id = field.id.clone();
    let read =
        Callback::from(move |text| Ok(AppAction::EditStudy(StudyEdit::Type(TypedField { id: id.clone(), text }))));
    html! { <TypedInput text={field.text.clone()} {read} label={field.label.clone()} placeholder={field.found_text.clone()} /> }
}
