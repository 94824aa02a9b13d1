//! Patches: the diff of one finding, and the patch of all safe findings.

mod buttons;
mod diff_view;
mod lines;

use offlens_model::{Applicability, Finding, Fix, Prose, Report, code, units};
use yew::{Html, Properties, classes, component, html};

use self::{buttons::PatchButtons, diff_view::DiffView};
use crate::{
    state::OpenAnalysis,
    ui::{TermMarker, inline_prose, with_terms},
};

const SAFE_PATCH_FILE: &str = "offlens.patch";

/// The mark of a finding that has a patch.
pub fn patch_tag(fix: &Fix) -> Html {
    let word = fix.applicability.word();
    html! { <span class={classes!("patch-tag", word)}>{format!("{word} patch")}</span> }
}

#[derive(Properties, PartialEq)]
pub struct FindingPatchProps {
    pub finding: Finding,
}

#[component]
pub fn FindingPatch(FindingPatchProps { finding }: &FindingPatchProps) -> Html {
    let Some(fix) = &finding.fix else { return Html::default() };
    let file_name = format!("{}.patch", finding.id);
    let heading = match fix.applicability {
        Applicability::Safe => "Safe patch.",
        Applicability::Conditional => "Conditional patch, which may change the results.",
    };
    html! {
        <div class={classes!("patch", fix.applicability.word())}>
            <div class="patch-head">
                <p><strong>{with_terms(heading)}</strong>{" "}{inline_prose(&how_to_apply(&[fix], &file_name))}</p>
                <PatchButtons diff={fix.diff.clone()} {file_name} subject="the patch" />
            </div>
            if let Some(condition) = &finding.condition {
                <div class="condition">
                    <h3>{"Condition: check this first"}</h3>
                    {TermMarker::default().paragraph(condition)}
                </div>
            }
            <DiffView diff={fix.diff.clone()} />
        </div>
    }
}

#[derive(Properties, PartialEq)]
pub struct SafePatchProps {
    pub analysis: OpenAnalysis,
}

/// The patches of two findings may touch the same lines, and this one always applies.
#[component]
pub fn SafePatch(SafePatchProps { analysis }: &SafePatchProps) -> Html {
    let Some(diff) = &analysis.report.safe_patch else { return Html::default() };
    let fixes = safe_fixes(&analysis.report);
    let first_fix = analysis.report.findings.first().and_then(|finding| finding.fix.as_ref());
    let heading = match fixes.len() {
        // The first finding starts unfolded, and has the same buttons.
        1 if first_fix == Some(fixes[0]) => return Html::default(),
        1 => "One of these fixes has a safe patch.".to_owned(),
        count => format!("One patch contains all {} safe fixes.", units::count(count as u64)),
    };
    html! {
        <div class="safe-patch">
            <p><strong>{heading}</strong>{" "}{inline_prose(&how_to_apply(&fixes, SAFE_PATCH_FILE))}</p>
            <PatchButtons diff={diff.clone()} file_name={SAFE_PATCH_FILE} subject="all safe fixes" is_primary=true />
        </div>
    }
}

fn safe_fixes(report: &Report) -> Vec<&Fix> {
    let fixes = report.findings.iter().filter_map(|finding| finding.fix.as_ref());
    fixes.filter(|fix| fix.applicability == Applicability::Safe).collect()
}

fn how_to_apply(fixes: &[&Fix], file_name: &str) -> Prose {
    // Only a paste has a diff without edits.
    if fixes.iter().any(|fix| fix.edits.is_empty()) {
        return "Make these changes by hand. To get a patch for `git apply`, add the source as a file, not as pasted text.".into();
    }
    let command = code(&format!("git apply {file_name}"));
    let Some(path) = fixes.first().and_then(|fix| lines::first_path(&fix.diff)) else { return Prose::new() };
    let top_of_path = path.split_inclusive('/').next().unwrap_or_default();
    format!("Download it, and run {command} in the folder that contains {}.", code(top_of_path))
}
