//! The list of the files and pastes of the open analysis, each of which can be removed.

use offlens_model::units::count;
use yew::{Callback, Html, Properties, component, html, use_state_eq};

use crate::{
    shell::{context::use_app, widgets::RemoveButton},
    state::{AppAction, InputSource, OpenAnalysis},
};

/// Judged: a job can have thousands of files, and the first few show what they are.
const LISTED_AT_FIRST: usize = 8;

#[derive(Properties, PartialEq)]
pub struct SourceListProps {
    pub sources: Vec<InputSource>,
    pub analysis: Option<OpenAnalysis>,
}

#[component]
pub fn SourceList(SourceListProps { sources, analysis }: &SourceListProps) -> Html {
    let app = use_app();
    let lists_all = use_state_eq(|| false);
    let listed = if *lists_all { sources.len() } else { sources.len().min(LISTED_AT_FIRST) };
    let unlisted = sources.len() - listed;
    let list_all = Callback::from(move |_| lists_all.set(true));
    html! {
        <ul class="sources" aria-label="Inputs">
            if unlisted > 0 {
                <li class="all-sources">
                    <button type="button" class="link" onclick={list_all}>
                        {format!("Show all {} files", count(sources.len() as u64))}
                    </button>
                </li>
            }
            for source in &sources[..listed] {
                <li>
                    <span class="name">{&source.name}</span>
                    if let Some(unused) = analysis.as_ref().and_then(|analysis| analysis.unused(source)) {
                        <span class="unused" title={unused.reason.replace('`', "")}>{"no log found"}</span>
                    }
                    <RemoveButton
                        label={format!("Remove {}", source.name)}
                        onclick={app.dispatching(AppAction::RemoveSource(source.clone()))}
                    />
                </li>
            }
        </ul>
    }
}
