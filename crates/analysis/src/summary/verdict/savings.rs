//! What the fixes would gain, in a report that has a warning.

use offlens_model::{Applicability, Finding, Severity};

use crate::rules::Diagnosis;

pub enum Gains<'a> {
    /// The first warning has a saving. `all` is there if other findings have one too.
    Priced {
        first_warning: &'a Finding,
        seconds: f64,
        all: Option<AllFixes>,
    },
    Unpriced {
        first_warning: &'a Finding,
    },
}

pub struct AllFixes {
    pub fixes: usize,
    pub seconds: f64,
    pub has_condition: bool,
}

/// Whether the finding has a patch that the source proves to keep the results.
pub fn has_safe_patch(finding: &Finding) -> bool {
    finding.fix.as_ref().is_some_and(|fix| fix.applicability == Applicability::Safe)
}

/// Whether the user must check something before making the fix.
pub fn is_conditional(finding: &Finding) -> bool {
    finding.condition.is_some() || (finding.fix.is_some() && !has_safe_patch(finding))
}

/// `None` without a warning.
pub fn gains<'a>(diagnosis: &'a Diagnosis) -> Option<Gains<'a>> {
    // Warnings that have a saving are sorted first.
    let first_warning = diagnosis.findings.iter().find(|finding| finding.severity == Severity::Warning)?;
    let Some(saving) = &first_warning.saving else { return Some(Gains::Unpriced { first_warning }) };
    let priced = || diagnosis.findings.iter().filter(|finding| finding.saving.is_some());
    let all = AllFixes {
        fixes: priced().count(),
        seconds: diagnosis.saving.unwrap_or_default().estimate,
        has_condition: priced().any(is_conditional),
    };
    Some(Gains::Priced { first_warning, seconds: saving.seconds.estimate, all: (all.fixes > 1).then_some(all) })
}
