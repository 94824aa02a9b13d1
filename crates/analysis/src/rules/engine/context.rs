//! What a rule's check works with.

use std::{cell::OnceCell, rc::Rc};

use offlens_model::{Basis, Kernel, Location, Name, Range, Severity, Subject, Transfer};

use super::{
    Claim, Detection, Gain, Resource, Rule, SourceRules,
    budget::TimeBudget,
    draft::{Draft, Role},
};
use crate::{
    Context,
    cost::Costs,
    rules::{
        shared::{data_region::RegionPlan, kernels::total_seconds},
        wording::directives::Dialect,
    },
    run::{Process, Run},
    source::Alignment,
};

/// A saving mentions that copies are hidden behind kernels when more than this share of their time is.
/// Judged: a smaller share is within the error of the saving.
const NOTABLE_HIDDEN_SHARE: f64 = 0.05;

/// One process under examination, with the time that is still unclaimed and what earlier rules found in it.
pub struct RuleContext<'a> {
    /// The options and the machine.
    pub analysis: &'a Context<'a>,
    pub run: &'a Run<'a>,
    pub source: &'a Alignment<'a>,
    pub(super) program: &'a dyn SourceRules,
    pub process: &'a Process<'a>,
    pub costs: &'a Costs,
    /// Whether this is the process that the job waits for. Evidence that belongs to no process, such as compiler
    /// feedback, is examined only with this one.
    pub is_slowest: bool,
    budget: TimeBudget,
    /// The rule is being priced as if no other had found a saving.
    is_priced_alone: bool,
    region_plan: OnceCell<Rc<RegionPlan>>,
    pub(super) drafts: Vec<Draft>,
}

/// How the time of copies was arrived at.
#[derive(Clone, Copy)]
pub struct CopyPricing {
    pub source: CopyTimeSource,
    pub is_partly_hidden: bool,
}

#[derive(Clone, Copy)]
pub enum CopyTimeSource {
    Log,
    CalibratedModel,
    Model,
}

impl<'a> RuleContext<'a> {
    pub(super) fn new(
        analysis: &'a Context<'a>,
        source: &'a Alignment<'a>,
        program: &'a dyn SourceRules,
        process: &'a Process<'a>,
        costs: &'a Costs,
        is_slowest: bool,
    ) -> Self {
        let (budget, drafts) = (TimeBudget::default(), Vec::new());
        Self {
            analysis,
            run: &analysis.run,
            source,
            program,
            process,
            costs,
            is_slowest,
            budget,
            is_priced_alone: false,
            region_plan: OnceCell::new(),
            drafts,
        }
    }

    /// Several rules need it, and it does not depend on what they claim, so it is made once.
    pub fn region_plan(&self) -> Rc<RegionPlan> {
        self.region_plan.get_or_init(|| Rc::new(RegionPlan::new(self))).clone()
    }

    /// Whether the source has settled what to do about this array at this place. A rule on logs then gives no advice on
    /// removing its copies, which the source might refute.
    pub fn is_settled_by_source(&self, location: Option<&Location>, array: Option<&Name>) -> bool {
        location.is_some_and(|location| self.program.settles(location, array))
    }

    pub fn is_row_settled(&self, row: &Transfer) -> bool {
        self.is_settled_by_source(row.location.as_ref(), row.array.as_ref())
    }

    pub fn dialect(&self) -> Dialect {
        Dialect::of(self.analysis)
    }

    /// The length of the run, where the log shows enough of it to say.
    pub fn known_run_seconds(&self) -> Option<f64> {
        let is_known = self.costs.wall.is_some() || self.process.kernel_seconds.is_some();
        Some(self.costs.whole()).filter(|&seconds| is_known && seconds > 0.0)
    }

    pub fn copy_pricing(&self) -> CopyPricing {
        let source = match self.costs.copy_basis {
            Basis::Estimated if self.analysis.machine.is_calibrated() => CopyTimeSource::CalibratedModel,
            Basis::Estimated => CopyTimeSource::Model,
            Basis::Measured | Basis::Derived => CopyTimeSource::Log,
        };
        CopyPricing { source, is_partly_hidden: self.costs.hidden_copy_share > Some(NOTABLE_HIDDEN_SHARE) }
    }
}

/// Claiming time.
impl RuleContext<'_> {
    pub fn unclaimed_share(&self, resource: Resource) -> f64 {
        self.budget.unclaimed_share(resource)
    }

    /// Runs a rule's check with all time unclaimed, and forgets what it claims.
    pub(super) fn without_earlier_savings(&mut self, check: fn(&mut RuleContext) -> Vec<Detection>) -> Vec<Detection> {
        let budget = std::mem::take(&mut self.budget);
        self.is_priced_alone = true;
        let detections = check(self);
        (self.budget, self.is_priced_alone) = (budget, false);
        detections
    }

    /// Takes this share of the resource, or what earlier rules have left of it.
    pub fn claim(&mut self, resource: Resource, share: f64) -> Claim {
        self.budget.claim(resource, share)
    }

    /// The gain from removing this share of the copies in a row of the process's transfers.
    pub fn claim_copies(&mut self, row: usize, share: f64) -> Gain {
        let claim = self.claim(Resource::Copy(row), share);
        Gain { seconds: self.costs.copy_wall[row] * claim.share, claims: vec![claim] }
    }

    /// The gain from removing `part` of the time that earlier rules have left of a kernel.
    pub fn claim_kernel(&mut self, index: usize, part: Range) -> Gain {
        let unclaimed = self.unclaimed_share(Resource::Kernel(index));
        let claim = self.claim(Resource::Kernel(index), part.high * unclaimed);
        let seconds_left = total_seconds(&self.process.kernels[index]) * unclaimed * self.costs.kernel_exposed;
        Gain { seconds: part * seconds_left, claims: vec![claim] }
    }
}

/// What earlier rules found in this process.
impl RuleContext<'_> {
    pub fn has_finding_of(&self, rule: &Rule) -> bool {
        self.drafts.iter().any(|draft| draft.id.rule == rule.id)
    }

    pub fn is_data_region_missing(&self) -> bool {
        self.drafts.iter().any(|draft| draft.role == Role::LeadsMissingRegion)
    }

    pub fn is_kernel_reported(&self, kernel: &Kernel) -> bool {
        self.drafts_about(kernel).next().is_some()
    }

    pub fn is_kernel_reported_by(&self, kernel: &Kernel, rule: &Rule) -> bool {
        self.drafts_about(kernel).any(|draft| draft.id.rule == rule.id)
    }

    pub fn has_warning_at(&self, location: &Location) -> bool {
        let mut warnings = self.drafts.iter().filter(|draft| draft.severity > Severity::Note);
        warnings.any(|draft| draft.about.location.as_ref() == Some(location))
    }

    pub fn seconds_saved_so_far(&self) -> f64 {
        if self.is_priced_alone {
            return 0.0;
        }
        self.drafts.iter().filter_map(Draft::saved_seconds).map(|seconds| seconds.estimate).sum()
    }

    fn drafts_about(&self, kernel: &Kernel) -> impl Iterator<Item = &Draft> {
        let subject = Subject::Kernel(kernel.label.clone());
        self.drafts.iter().filter(move |draft| draft.about.subjects.contains(&subject))
    }
}
