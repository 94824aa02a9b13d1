//! What a report says under its verdict where its inputs may be several runs.

use yew::{Html, html};

use crate::{
    shell::context::AppContext,
    state::{AppAction, Inputs, Mode, OpenAnalysis, OptionsEdit, Tab},
    ui::prose,
};

pub fn study_offer(app: &AppContext, analysis: &OpenAnalysis, inputs: &Inputs) -> Html {
    let take_for_ranks = |are_ranks| AppAction::EditOptions(OptionsEdit::SetAreRanks(are_ranks));
    let can_study = app.mode == Mode::Page;
    let mut answers = Vec::new();
    let text = if let Some(question) = &analysis.report.question {
        if can_study {
            answers.push(app.button("They are separate runs", AppAction::StudyAsSeparateRuns(inputs.sources.clone())));
        }
        answers.push(app.button("They are ranks of one job", take_for_ranks(true)));
        question.text.as_str()
    } else if inputs.options.are_ranks {
        answers.push(app.button("Change the answer", take_for_ranks(false)));
        "offlens treats these files as the ranks of one job, as you asked."
    } else if analysis.table_runs > 1 && can_study {
        answers.push(app.button("Study all its runs", AppAction::ShowTab(Tab::Study)));
        "This table contains several runs. This report is about the first run."
    } else {
        return Html::default();
    };
    html! { <div class="question">{prose("", text)}{for answers}</div> }
}
