//! What a rule works on: one process, its costs, and a ledger of the time that is already claimed.

use offlens_model::*;
use rustc_hash::FxHashMap;

use super::support::{compiler, directives::Dialect, tidy};
use crate::{Context, cost::Costs, run::Process, source::Alignment};

/// Time that a fix can remove. Indices are the process's, or the run's for loops.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Resource {
    Copy(usize),
    Kernel(usize),
    Loop(usize),
}

/// A finding's share of a resource.
#[derive(Clone, Copy, Debug)]
pub struct Claim {
    pub resource: Resource,
    pub share: f64,
}

/// A finding before it is graded and ranked. With a saving, its severity is the most it may get.
pub struct Draft {
    pub finding: Finding,
    /// Ranks findings that have no saving: the seconds, or the share, that they are about.
    pub stake: f64,
    pub claims: Vec<Claim>,
}

pub struct Case<'c, 'a> {
    pub cx: &'c Context<'a>,
    pub source: &'c Alignment<'a>,
    pub process: &'c Process<'a>,
    pub costs: Costs,
    pub dialect: Dialect,
    /// Whether this is the process that the job waits for.
    pub leads: bool,
    pub rule: &'static str,
    pub drafts: Vec<Draft>,
    claimed: FxHashMap<Resource, f64>,
    pending: Vec<Claim>,
    /// The draft that says that a data region is missing.
    story: Option<usize>,
}

impl<'c, 'a> Case<'c, 'a> {
    pub fn new(cx: &'c Context<'a>, source: &'c Alignment<'a>, process: &'c Process<'a>, leads: bool) -> Self {
        Self {
            cx,
            source,
            process,
            costs: cx.costs(process),
            dialect: Dialect::of(&cx.run),
            leads,
            rule: "",
            drafts: Vec::new(),
            claimed: FxHashMap::default(),
            pending: Vec::new(),
            story: None,
        }
    }

    pub fn unclaimed(&self, resource: Resource) -> f64 {
        (1.0 - self.claimed.get(&resource).unwrap_or(&0.0)).max(0.0)
    }

    /// Takes up to `share` of the resource for the next finding, and returns the share that it got.
    pub fn claim(&mut self, resource: Resource, share: f64) -> f64 {
        let share = share.max(0.0).min(self.unclaimed(resource));
        *self.claimed.entry(resource).or_default() += share;
        self.pending.push(Claim { resource, share });
        share
    }

    /// The wall time of this share of a row's copies.
    pub fn claim_copies(&mut self, row: usize, share: f64) -> Range {
        self.costs.copy_wall[row] * self.claim(Resource::Copy(row), share)
    }

    /// Speeds up what is left of a kernel: `part` of that time goes.
    pub fn claim_kernel(&mut self, index: usize, part: Range) -> Range {
        let (resource, seconds) =
            (Resource::Kernel(index), self.process.kernels[index].time.unwrap_or_default().seconds);
        let left = self.unclaimed(resource);
        self.claim(resource, part.high * left);
        part * (seconds * left * self.costs.kernel_exposed)
    }

    /// `seconds` as a share of the run, where the log shows enough of the run to say.
    pub fn share(&self, seconds: f64) -> Option<f64> {
        let known = self.costs.wall.is_some() || self.process.kernel_seconds.is_some();
        (known && self.costs.whole() > 0.0).then(|| (seconds / self.costs.whole()).min(1.0))
    }

    pub fn saving(&self, seconds: Range, assumption: &str) -> Option<Saving> {
        let replayed =
            if self.process.scope.replayed { " It covers only the launches that were profiled." } else { "" };
        (seconds.high > 0.0).then(|| Saving {
            seconds,
            basis: if seconds.low == seconds.high { Basis::Derived } else { Basis::Estimated },
            share: None,
            assumption: format!("{assumption}{replayed}"),
        })
    }

    /// A saving that consists of copies.
    pub fn copy_saving(&self, seconds: Range, what: &str) -> Option<Saving> {
        let source = match self.costs.copy_basis {
            Basis::Estimated if self.cx.machine.is_calibrated() => "modelled from their sizes and your calibration",
            Basis::Estimated => "modelled from their sizes, for pageable host memory",
            _ => "at the times measured in this log plus the host's modelled share of each",
        };
        let hidden = if self.costs.hidden > Some(0.05) { ", less the part hidden behind kernels" } else { "" };
        self.saving(seconds, &format!("{what}, {source}{hidden}."))
    }

    pub fn add(&mut self, finding: Finding, stake: f64) {
        let nth = self.drafts.iter().filter(|draft| draft.finding.rule.as_str() == self.rule).count() + 1;
        let mut finding = Finding { id: format!("{}-{nth}", self.rule), rule: RuleId::new(self.rule), ..finding };
        if self.rule != "serial-kernel" {
            compiler::add_schedule(&self.cx.run, &mut finding);
        }
        tidy(&mut finding);
        self.drafts.push(Draft { finding, stake, claims: std::mem::take(&mut self.pending) });
    }

    /// Whether an earlier finding of `rule`, or of any rule, is about this kernel.
    pub fn reported(&self, rule: Option<&str>, kernel: &Kernel) -> bool {
        let subject = Subject::Kernel(kernel.label.clone());
        let mut findings = self.drafts.iter().map(|draft| &draft.finding);
        findings
            .any(|finding| rule.is_none_or(|rule| finding.rule.as_str() == rule) && finding.subjects.contains(&subject))
    }

    pub fn has_story(&self) -> bool {
        self.story.is_some()
    }

    /// Adds a finding that a missing data region causes. The first one leads, and carries the saving of all.
    pub fn add_to_story(&mut self, mut finding: Finding) {
        let Some(lead) = self.story else {
            self.story = Some(self.drafts.len());
            return self.add(finding, 0.0);
        };
        let lead = &mut self.drafts[lead];
        lead.claims.append(&mut self.pending);
        finding.detail.retain(|paragraph| !lead.finding.detail.contains(paragraph));
        let mut stake = 0.0;
        if let (Some(sum), Some(own)) = (&mut lead.finding.saving, finding.saving.take()) {
            stake = own.seconds.estimate;
            (sum.seconds, sum.basis) = (sum.seconds + own.seconds, sum.basis.max(own.basis));
            sum.assumption += if sum.assumption.ends_with(INCLUDES) { "" } else { INCLUDES };
            finding.detail.push(format!("This is about {} of the data region's saving.", units::seconds(stake)));
        }
        (finding.part_of, finding.snippet) = (Some(lead.finding.id.clone()), None);
        finding.advice = "The same data region cures this.".into();
        self.add(finding, stake);
    }
}

const INCLUDES: &str = " It includes the findings with the same cause.";
