//! Marks the glossary's terms in sentences. `www/src/term-tip.ts` shows a term's meaning when the user points at it.

use offlens_model::glossary::find_terms;
use yew::{Html, html};

/// Marks each term the first time that it appears, so that a text of several paragraphs stays calm.
#[derive(Default)]
pub struct TermMarker {
    marked: Vec<&'static str>,
}

impl TermMarker {
    /// Prose as a paragraph, or as a list where its lines begin with "- ".
    pub fn paragraph(&mut self, text: &str) -> Html {
        let Some(items) = text.strip_prefix("- ") else { return html! { <p>{self.inline(text)}</p> } };
        html! {
            <ul class="points">
                for item in items.split("\n- ") {
                    <li>{self.inline(item)}</li>
                }
            </ul>
        }
    }

    /// Prose without an element around it. Code and log text have no terms.
    pub fn inline(&mut self, text: &str) -> Html {
        let mut nodes = Vec::new();
        for (piece, is_code) in offlens_model::pieces(text) {
            if is_code {
                nodes.push(html! { <code>{piece}</code> });
                continue;
            }
            for (words, term) in find_terms(piece) {
                match term.filter(|term| !self.marked.contains(&term.name)) {
                    Some(term) => {
                        self.marked.push(term.name);
                        nodes.push(html! { <span class="term" data-term={term.name} data-meaning={term.meaning}>{words}</span> });
                    }
                    None => nodes.push(words.into()),
                }
            }
        }
        nodes.into_iter().collect()
    }
}

/// One sentence or label, with its terms marked.
pub fn with_terms(text: &str) -> Html {
    TermMarker::default().inline(text)
}
