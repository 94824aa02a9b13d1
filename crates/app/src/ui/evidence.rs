//! The way from a row, a mark or a note to the place in the input that backs it.

use offlens_model::{Position, PositionKind, units};
use yew::{Callback, Html, Properties, component, html};

use super::ViewRequest;

#[derive(Properties, PartialEq)]
pub struct EvidenceLinkProps {
    pub position: Position,
    pub on_request: Callback<ViewRequest>,
}

/// A line is a button that opens the log there. A row or an event is only named, since the log view shows lines.
#[component]
pub fn EvidenceLink(props: &EvidenceLinkProps) -> Html {
    let position = props.position;
    let number = units::count(position.number);
    if position.kind != PositionKind::Line {
        return html! { <span class="aside">{format!("From {} {number}", position.kind.word())}</span> };
    }
    let onclick = props.on_request.reform(move |_| ViewRequest::OpenEvidence(position));
    html! { <button type="button" {onclick}>{format!("Log line {number}")}</button> }
}
