//! The Glossary dialog, which lists all terms.

use offlens_model::glossary::TERMS;
use yew::{Html, html};

use super::modal::Modal;

pub fn glossary_dialog() -> Html {
    html! {
        <Modal title="Glossary">
            <dl class="terms glossary">
                for term in TERMS {
                    <dt>{term.name}</dt>
                    <dd>{term.meaning}</dd>
                }
            </dl>
        </Modal>
    }
}
