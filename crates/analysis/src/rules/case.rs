//! Runs the rules whose checks still build whole findings. It goes when the last of them returns facts.

use offlens_model::{Basis, Finding, Prose, Range, Saving};

use super::{
    About, Detection, Gain, Resource, RuleContext, Wording, support::compiler::add_schedule,
    wording::directives::Dialect,
};
use crate::{Context, cost::Costs, run::Process};

pub struct Case<'c, 'a> {
    pub context: &'c mut RuleContext<'a>,
    pub cx: &'a Context<'a>,
    pub process: &'a Process<'a>,
    pub costs: &'a Costs,
    pub dialect: Dialect,
    pub leads: bool,
    pub adds_schedule: bool,
    pending: Gain,
    detections: Vec<Detection>,
}

impl<'c, 'a> Case<'c, 'a> {
    pub fn run(context: &'c mut RuleContext<'a>, check: fn(&mut Case)) -> Vec<Detection> {
        let mut case = Self {
            cx: context.analysis,
            process: context.process,
            costs: context.costs,
            dialect: context.dialect(),
            leads: context.is_slowest,
            adds_schedule: true,
            pending: Gain::default(),
            detections: Vec::new(),
            context,
        };
        check(&mut case);
        case.detections
    }

    pub fn unclaimed(&self, resource: Resource) -> f64 {
        self.context.unclaimed_share(resource)
    }

    pub fn claim(&mut self, resource: Resource, share: f64) -> f64 {
        let claim = self.context.claim(resource, share);
        self.pending.claims.push(claim);
        claim.share
    }

    pub fn claim_kernel(&mut self, index: usize, part: Range) -> Range {
        let gain = self.context.claim_kernel(index, part);
        self.pending.claims.extend(gain.claims);
        gain.seconds
    }

    pub fn share(&self, seconds: f64) -> Option<f64> {
        self.context.known_run_seconds().map(|run| seconds / run)
    }

    pub fn saving(&self, seconds: Range, assumption: &str) -> Option<Saving> {
        (seconds.high > 0.0).then(|| Saving {
            seconds,
            basis: Basis::Estimated,
            share: None,
            assumption: assumption.into(),
        })
    }

    pub fn add(&mut self, mut finding: Finding, stake: f64) {
        if self.adds_schedule {
            add_schedule(&self.cx.run, &mut finding);
        }
        let mut gain = std::mem::take(&mut self.pending);
        gain.seconds = finding.saving.as_ref().map(|saving| saving.seconds).unwrap_or_default();
        let Finding { location, subjects, evidence, severity, .. } = finding.clone();
        self.detections.push(Detection {
            gain,
            stake,
            ..Detection::new(severity, About { location, subjects, evidence }, finding)
        });
    }
}

impl Wording for Finding {
    fn title(&self) -> Prose {
        self.title.clone()
    }

    fn detail(&self) -> Vec<Prose> {
        self.detail.iter().filter(|paragraph| !paragraph.is_empty()).cloned().collect()
    }

    fn condition(&self) -> Option<Prose> {
        self.condition.clone()
    }

    fn advice(&self) -> Prose {
        self.advice.clone()
    }

    fn snippet(&self, _dialect: Dialect) -> Option<String> {
        self.snippet.clone()
    }

    fn assumption(&self) -> Prose {
        self.saving.as_ref().map(|saving| saving.assumption.clone()).unwrap_or_default()
    }
}
