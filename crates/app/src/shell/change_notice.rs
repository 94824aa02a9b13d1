//! Says what has just happened to the inputs, and offers to take it back.

use std::rc::Rc;

use gloo::timers::callback::Timeout;
use yew::{Html, Properties, classes, component, html, use_effect_with};

use super::{context::use_app, widgets::RemoveButton};
use crate::{
    state::{Alternative, AppAction, ChangeKind, ChangeNotice, UndoDirection},
    ui::prose,
};

/// Judged: long enough to read a line twice and reach its button. The buttons by the paste box stay in any case.
const BRIEF_NOTICE_MS: u32 = 10_000;

#[derive(Properties, PartialEq)]
pub struct LastChangeProps {
    pub notice: Rc<ChangeNotice>,
}

#[component]
pub fn LastChange(LastChangeProps { notice }: &LastChangeProps) -> Html {
    let app = use_app();
    let ChangeNotice { change, remark, alternatives, .. } = &**notice;
    let is_brief = remark.is_empty();
    let dismiss = app.dispatching(AppAction::DismissNotice);
    use_effect_with(notice.clone(), move |_| {
        let timer = is_brief.then(|| Timeout::new(BRIEF_NOTICE_MS, move || dismiss.emit(())));
        move || drop(timer)
    });
    let (beginning, label, direction) = match change.kind {
        ChangeKind::Undone => ("This change is undone: you", "Redo this", UndoDirection::Redo),
        _ => ("You", "Undo this", UndoDirection::Undo),
    };
    html! {
        <div class={classes!("notice", "changed", is_brief.then_some("brief"))} role="status">
            {prose("", &format!("{beginning} {}.{remark}", change.deed))}
            for &alternative in *alternatives {
                {app.button(label_of(alternative), AppAction::ChooseAlternative(alternative))}
            }
            {app.button(label, AppAction::TakeUndoStep(direction))}
            <RemoveButton label="Hide this notice" onclick={app.dispatching(AppAction::DismissNotice)} />
        </div>
    }
}

fn label_of(alternative: Alternative) -> &'static str {
    match alternative {
        Alternative::ReplaceRun => "Replace the earlier run",
        Alternative::CompareRuns => "Compare the two runs",
        Alternative::AddToSecondRun => "Keep both in the second run",
    }
}
