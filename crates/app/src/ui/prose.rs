//! Shows [`offlens_model::Prose`], in which backticks quote code and log text.

use yew::{Html, html};

/// Prose as a paragraph with these classes.
pub fn prose(class: &'static str, text: &str) -> Html {
    html! { <p {class}>{ inline_prose(text) }</p> }
}

/// Prose without an element around it, for a heading or a label.
pub fn inline_prose(text: &str) -> Html {
    html! {
        for (piece, is_code) in offlens_model::pieces(text) {
            if is_code {
                <code>{ piece }</code>
            } else {
                { piece }
            }
        }
    }
}
