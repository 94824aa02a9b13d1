//! What `offlens fix` says on standard error: what is in the patch, what is not, and why.

use std::path::Path;

use offlens_analysis::patch::{Patch, ProgramText};
use offlens_export::document::{self, DocumentBlock};
use offlens_model::{
    Applicability, Caveat, Edit, Finding, Prose, Report, SourceFinding, code, program::SourceLocation, units::counted,
};

const CHECK_SAME_RESULTS: &str =
    " Run the same input before and after the patch. The program's results must be the same.";
const CHECK_CORRECTED_RESULTS: &str =
    " The corrections may change the results, so compare them with those of a build without OpenMP and OpenACC.";

pub(super) struct Explanation {
    applicability: Applicability,
    corrected: Vec<Finding>,
    patched: Vec<Finding>,
    conditional: Vec<Finding>,
    mistakes: Vec<Finding>,
    declined: Vec<Finding>,
    remarks: Vec<Prose>,
}

impl Explanation {
    pub fn new(applicability: Applicability) -> Self {
        let (corrected, patched, conditional, mistakes, declined, remarks) = Default::default();
        Self { applicability, corrected, patched, conditional, mistakes, declined, remarks }
    }

    pub fn add_corrections(&mut self, report: Report, corrections: &Patch) {
        let is_in_patch = |edit: &Edit| {
            let mut all = corrections.edits().iter();
            all.any(|own| u64::from(own.bytes.start) == edit.bytes.start && own.text.contains(&edit.text))
        };
        for mut finding in report.findings {
            if finding.fix.as_ref().is_some_and(|fix| fix.edits.iter().all(is_in_patch))
                && finding.from_source == Some(SourceFinding::Mistake)
            {
                finding.advice.clear();
                self.corrected.push(finding);
            }
        }
    }

    pub fn add_last_round(&mut self, report: Report, text: &ProgramText, patch: &Patch, caveats: Vec<Caveat>) {
        let is_left_out = |finding: &Finding| patch.left_out.iter().any(|&at| stands_at(finding, at, text));
        for mut finding in report.findings {
            let list = match (finding.from_source, &finding.fix) {
                (None, _) => continue,
                (Some(SourceFinding::Mistake), _) => &mut self.mistakes,
                (Some(SourceFinding::Copies), None) => &mut self.declined,
                (Some(SourceFinding::Copies), Some(_)) if is_left_out(&finding) => {
                    finding.advice =
                        "Apply this patch, and then run offlens again. The edits for this finding overlap other edits, \
                         so they are not in the patch."
                            .into();
                    &mut self.declined
                }
                (Some(SourceFinding::Copies), Some(fix)) => {
                    let is_withheld =
                        fix.applicability == Applicability::Conditional && self.applicability == Applicability::Safe;
                    if is_withheld { &mut self.conditional } else { &mut self.patched }
                }
            };
            list.push(finding);
        }
        let others = [&self.patched, &self.mistakes, &self.declined];
        if !self.corrected.is_empty() && others.iter().any(|findings| !findings.is_empty()) {
            self.remarks.push(
                "offlens corrected the mistakes first. The line numbers of all other findings are those of the \
                 corrected files."
                    .into(),
            );
        }
        self.remarks.extend(caveats.into_iter().map(|caveat| caveat.text));
    }

    pub fn add_remark(&mut self, remark: &str) {
        self.remarks.push(remark.into());
    }

    /// `folder` is where the patch applies, if not in the current folder.
    pub fn blocks(&self, files: usize, was_written: bool, folder: Option<&Path>) -> Vec<DocumentBlock> {
        let sections = [
            ("Mistakes that the patch corrects. These corrections change what the program does", &self.corrected),
            ("Copies that the patch removes", &self.patched),
            ("Copies that only `--conditional` removes", &self.conditional),
            ("Mistakes that the patch does not correct", &self.mistakes),
            ("Copies that the patch does not remove", &self.declined),
        ];
        let mut blocks = Vec::new();
        let mut numbers = 1..;
        for (heading, findings) in sections.into_iter().filter(|(_, findings)| !findings.is_empty()) {
            blocks.push(DocumentBlock::Heading(heading.into()));
            blocks.extend(
                findings.iter().zip(&mut numbers).map(|(finding, number)| document::summary_of(number, finding)),
            );
        }
        if !self.remarks.is_empty() {
            blocks.extend([DocumentBlock::Heading("Remarks".into()), DocumentBlock::List(self.remarks.clone())]);
        }
        blocks.push(DocumentBlock::Lead(self.conclusion(files, was_written, folder)));
        blocks
    }

    fn conclusion(&self, files: usize, was_written: bool, folder: Option<&Path>) -> Prose {
        let changed = counted(files as u64, "file", "files");
        let mut text = match (files, was_written, folder) {
            (0, ..) if self.applicability == Applicability::Safe => "offlens found no safe patch.".into(),
            (0, ..) => "offlens found no patch.".into(),
            (_, true, _) => format!("offlens changed {changed}."),
            (_, false, None) => {
                format!(
                    "The patch changes {changed}. Apply it with `git apply` or `patch -p1`, or add `--write` to this \
                     command."
                )
            }
            (_, false, Some(folder)) => format!(
                "The patch changes {changed}. Apply it in {} with `git apply` or `patch -p1`, or add `--write` to this \
                 command.",
                code(&folder.to_string_lossy())
            ),
        };
        if files > 0 {
            text += if self.corrected.is_empty() { CHECK_SAME_RESULTS } else { CHECK_CORRECTED_RESULTS };
        }
        let has_more = !self.conditional.is_empty() || self.mistakes.iter().any(|mistake| mistake.fix.is_some());
        if has_more && self.applicability == Applicability::Safe {
            text += " To get the conditional patches above, add `--conditional` to this command. Check their \
                     conditions first.";
        }
        text
    }
}

fn stands_at(finding: &Finding, at: SourceLocation, text: &ProgramText) -> bool {
    let path = text.files.get(at.file as usize).map(|file| &*file.path);
    finding.location.as_ref().is_some_and(|own| own.line == at.line && own.file.as_deref() == path)
}
