//! What the page shows before any input. Its fixed parts are the HTML of `www/landing/`, which also shows while the
//! wasm loads.

use web_sys::MouseEvent;
use yew::{Callback, Html, Properties, component, html};

use super::{context::use_app, events::original_target, log_chooser::HowToGetALog};
use crate::state::{AppAction, Tab};

#[component]
pub fn Pitch() -> Html {
    Html::from_html_unchecked(use_app().host.pitch_html().into())
}

#[derive(Properties, PartialEq)]
pub struct FirstStepsProps {
    /// Whoever has given an input in vain needs a command more than an example.
    pub follows_refusal: bool,
}

#[component]
pub fn FirstSteps(&FirstStepsProps { follows_refusal }: &FirstStepsProps) -> Html {
    let app = use_app();
    let host = app.host.clone();
    let open_example = Callback::from(move |event: MouseEvent| {
        let button = original_target(&event).and_then(|target| target.closest("[data-example]").ok()?);
        if let Some(id) = button.and_then(|button| button.get_attribute("data-example")) {
            host.open_example(&id);
        }
    });
    html! {
        <div class="first-steps" onclick={open_example}>
            if follows_refusal {
                <HowToGetALog />
            }
            {Html::from_html_unchecked(app.host.examples_html().into())}
            <p class="study-entry">
                {"Do you have several runs, with other sizes, ranks or versions? "}
                <button type="button" class="link" onclick={app.dispatching(AppAction::ShowTab(Tab::Study))}>
                    {"Study them"}
                </button>
                {"."}
            </p>
            if !follows_refusal {
                <HowToGetALog />
            }
        </div>
    }
}
