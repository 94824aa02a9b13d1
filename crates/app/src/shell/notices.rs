//! What is being read, what has changed, what went wrong, and the offer of a new version.

use std::rc::Rc;

use gloo::timers::callback::Timeout;
use offlens_model::units;
use yew::{Callback, Html, Properties, component, html, use_effect_with, use_state};

use super::{
    change_notice::LastChange,
    context::use_app,
    widgets::{RemoveButton, first_source_names},
};
use crate::{
    state::{AppAction, ChangeNotice, Place, ReadingProgress, ShownProblem},
    ui::prose,
};

/// Judged: a shorter wait needs no word, and the notice would only make the page jump.
const SILENT_WAIT_MS: u32 = 1000;

#[derive(Properties, PartialEq)]
pub struct NoticesProps {
    pub place: Rc<Place>,
    pub has_report: bool,
    pub problem: Option<ShownProblem>,
    pub change: Option<Rc<ChangeNotice>>,
    pub progress: Option<ReadingProgress>,
    /// Whether a report is being made.
    pub is_waiting: bool,
    pub update_is_ready: bool,
}

#[component]
pub fn Notices(props: &NoticesProps) -> Html {
    let NoticesProps { place, has_report, problem, change, progress, is_waiting, update_is_ready } = props;
    let app = use_app();
    // Without a report or a paste box, the message is all that there is to see.
    let can_dismiss = *has_report || app.mode.takes_input();
    html! {
        <div class="notices">
            if *update_is_ready {
                <UpdateNotice {place} />
            }
            if let Some(problem) = problem {
                <ProblemNotice problem={problem.clone()} {can_dismiss} />
            }
            if let Some(notice) = change {
                <LastChange {notice} />
            }
            if let Some(progress) = *progress {
                <ReadingNotice {progress} />
            } else if *is_waiting {
                <WaitingNotice />
            }
        </div>
    }
}

#[derive(Properties, PartialEq)]
struct UpdateNoticeProps {
    place: Rc<Place>,
}

#[component]
fn UpdateNotice(UpdateNoticeProps { place }: &UpdateNoticeProps) -> Html {
    let app = use_app();
    let place = place.clone();
    let onclick = Callback::from(move |_| {
        let place = place.clone();
        app.spawn(async move |app| app.host.take_update(&place).await);
    });
    html! {
        <div class="notice update" role="status">
            <p>{"A new version of offlens is ready. The update keeps the open analysis, but not the steps for Undo."}</p>
            <button type="button" {onclick}>{"Update"}</button>
        </div>
    }
}

#[derive(Properties, PartialEq)]
struct ProblemNoticeProps {
    problem: ShownProblem,
    can_dismiss: bool,
}

#[component]
fn ProblemNotice(ProblemNoticeProps { problem, can_dismiss }: &ProblemNoticeProps) -> Html {
    let app = use_app();
    html! {
        <div class="notice problem" role="alert">
            {prose("", &problem.text)}
            if let Some(interrupted) = &problem.interrupted_move {
                <button type="button" onclick={app.dispatching(AppAction::ReadAgain)}>
                    {format!("Read {} again", first_source_names(&interrupted.place.inputs.sources))}
                </button>
            }
            if !problem.refused_sources.is_empty() {
                {app.button("Study the files as separate runs", AppAction::StudyAsSeparateRuns(problem.refused_sources.clone()))}
            }
            if *can_dismiss {
                <RemoveButton label="Dismiss" onclick={app.dispatching(AppAction::DismissProblem)} />
            }
        </div>
    }
}

#[derive(Properties, PartialEq)]
struct ReadingNoticeProps {
    progress: ReadingProgress,
}

#[component]
fn ReadingNotice(props: &ReadingNoticeProps) -> Html {
    let app = use_app();
    let ReadingProgress { bytes_read, bytes_in_all, bytes_per_second } = props.progress;
    let mut text = format!("Read {} of {}", units::bytes(bytes_read), units::bytes(bytes_in_all));
    if bytes_per_second > 0.0 {
        let seconds_left = ((bytes_in_all - bytes_read) / bytes_per_second).ceil();
        text += &format!(" at {}, {seconds_left:.0} s left", units::rate(bytes_per_second));
    }
    html! {
        <div class="notice reading">
            <progress aria-label="Reading" max={bytes_in_all.to_string()} value={bytes_read.to_string()} />
            <p>{text}</p>
            <button type="button" onclick={app.dispatching(AppAction::CancelReading)}>{"Cancel"}</button>
        </div>
    }
}

/// Loading the part that reads source, and examining a large program, take time but have no progress to show.
#[component]
fn WaitingNotice() -> Html {
    let is_long_wait = use_state(|| false);
    use_effect_with(is_long_wait.setter(), |set_long_wait| {
        let set_long_wait = set_long_wait.clone();
        let timer = Timeout::new(SILENT_WAIT_MS, move || set_long_wait.set(true));
        move || drop(timer)
    });
    html! {
        if *is_long_wait {
            <div class="notice waiting" role="status"><p>{"Analysing…"}</p></div>
        }
    }
}
