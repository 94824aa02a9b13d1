//! The dialogs: exports and sharing, the rules' manual, the glossary, and help.

mod export;
mod export_contents;
mod glossary;
mod help;
mod modal;
mod rules;
mod share_link;

use std::rc::Rc;

use export::ExportDialog;
use help::HelpDialog;
use rules::RulesDialog;
use yew::{Html, Properties, component, html};

use crate::state::{OpenDialog, Place};

#[derive(Properties, PartialEq)]
pub struct CurrentDialogProps {
    pub dialog: OpenDialog,
    pub place: Rc<Place>,
    pub anonymise: bool,
}

#[component]
pub fn CurrentDialog(CurrentDialogProps { dialog, place, anonymise }: &CurrentDialogProps) -> Html {
    match dialog {
        OpenDialog::Export => html! { <ExportDialog {place} {anonymise} /> },
        OpenDialog::RuleList => html! { <RulesDialog /> },
        OpenDialog::RulePage(rule_id) => html! { <RulesDialog rule_id={rule_id.clone()} /> },
        OpenDialog::Glossary => glossary::glossary_dialog(),
        OpenDialog::Help => html! { <HelpDialog /> },
    }
}
