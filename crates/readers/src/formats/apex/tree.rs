//! Builds a task tree from timers in depth-first order, and repeats them in the section's flat lists.

use offlens_model::{Content, Layer, Name, Names, NodeKind, SectionKind, Timing, TreeNode, limits, record::Cite};
use rustc_hash::FxHashMap;

use super::timers::Timer;
use crate::{
    output::ReaderOutput,
    profiler::{Report, Summed},
};

const NO_ROOT: &str = "The task tree does not begin with its root, APEX MAIN, so its upper part and the wall time are missing. Paste it from its first line.";
const CUT: &str = "The timers under APEX MAIN and its Remainder do not add up to its time, so the task tree is cut or filtered. Paste all of it.";
const TOO_DEEP: &str =
    "The task tree is nested deeper than the limit, so its deepest timers are shown beside their parents.";

/// A timer as one line or row gives it.
pub struct Node<'a> {
    pub depth: usize,
    pub name: &'a str,
    pub calls: u64,
    pub time: Option<Timing>,
    /// Calls and time are means over this many ranks.
    pub ranks: u32,
    pub slowest_rank_seconds: Option<f64>,
}

struct Ancestor {
    depth: usize,
    index: u32,
    in_call: bool,
    /// Of the nearest dispatch, if the program labelled it.
    label: Option<Name>,
}

pub struct Tree {
    pub report: Report,
    ancestors: Vec<Ancestor>,
    kernels: FxHashMap<Name, u32>,
    /// What the root's Remainder line says; zero until it comes. `None` for shapes that print none.
    remainder: Option<f64>,
}

impl Tree {
    pub fn new(cite: &Cite, prints_remainders: bool) -> Self {
        let report = Report::new(SectionKind::new("apex", Content::TaskTree), "APEX task tree", None, cite);
        Self {
            report,
            ancestors: Vec::new(),
            kernels: FxHashMap::default(),
            remainder: prints_remainders.then_some(0.0),
        }
    }

    pub fn wall_seconds(&mut self) -> Option<f64> {
        self.report.section().wall_seconds
    }

    pub fn add(&mut self, node: &Node, cite: &Cite, names: &mut Names) {
        while self.ancestors.pop_if(|above| above.depth >= node.depth).is_some() {}
        if self.ancestors.len() >= limits::TREE_DEPTH {
            self.ancestors.pop();
            self.report.note(TOO_DEEP, Some(cite));
        }
        let (timer, parent) = (Timer::new(node.name), self.ancestors.last());
        let (in_call, above) =
            (parent.is_some_and(|parent| parent.in_call), parent.and_then(|parent| parent.label.clone()));
        let parent = parent.map(|parent| parent.index);
        let is_api = timer.call.is_some_and(|call| call.layer == Layer::Api);

        names.count_row();
        let ranks = f64::from(node.ranks);
        let all_ranks = node.time.map(|time| Timing { seconds: time.seconds * ranks, ..time });
        let row = Summed::new(timer.name, node.calls.saturating_mul(node.ranks.into()), all_ranks, cite);
        timer.list(&row, in_call && is_api, &mut self.report, names);

        let (mut kind, mut label) = (timer.kind, names.name(&timer.label));
        if let NodeKind::Kernel(index) = &mut kind {
            *index = self.kernel(names.name(timer.name), above.as_ref());
            label = above.clone().unwrap_or(label);
        }
        let section = self.report.section();
        if kind == NodeKind::Root && parent.is_none() {
            section.wall_seconds = node.time.map(|time| time.seconds);
        }
        section.process.merged = section.process.merged.max(Some(node.ranks).filter(|&ranks| ranks > 1));
        section.last = cite.at;
        let passed_on = if kind == NodeKind::Dispatch { timer.is_labelled.then(|| label.clone()) } else { above };
        self.ancestors.push(Ancestor {
            depth: node.depth,
            index: section.host.tree.len() as u32,
            in_call: in_call || is_api,
            label: passed_on,
        });
        let &Node { calls, time, slowest_rank_seconds, .. } = node;
        section.host.tree.push(TreeNode {
            parent,
            name: names.name(node.name),
            label,
            kind,
            calls,
            time,
            slowest_rank_seconds,
            evidence: row.evidence,
        });
    }

    /// The index of the kernel that was listed just now. It takes the label of its first dispatch.
    fn kernel(&mut self, name: Name, label: Option<&Name>) -> u32 {
        let kernels = &mut self.report.section().gpu.kernels;
        let index = *self.kernels.entry(name).or_insert(kernels.len().saturating_sub(1) as u32);
        if let Some((kernel, label)) =
            kernels.get_mut(index as usize).filter(|kernel| kernel.label.is_empty()).zip(label)
        {
            kernel.label = label.clone();
        }
        index
    }

    /// A Remainder stands one level below the timer that it belongs to.
    pub fn remainder(&mut self, depth: usize, seconds: f64) {
        if self.ancestors.first().is_some_and(|root| root.depth + 1 >= depth) {
            self.remainder = Some(seconds);
        }
    }

    pub fn finish(mut self, out: &mut ReaderOutput) {
        let section = self.report.section();
        let children = || section.host.tree.iter().filter(|node| node.parent == Some(0));
        let listed: f64 = children().filter_map(|node| Some(node.time?.seconds)).sum();
        // A timer that never stopped hides its parent's Remainder, and so does having no children.
        let can_tell = children().next().is_some() && children().all(|node| node.time.is_some());
        let rounding = 0.0005 * (children().count() + 2) as f64;
        let missing =
            section.wall_seconds.zip(self.remainder).map(|(wall, remainder)| wall * 0.99 - listed - remainder);
        let on_device = section.host.tree.iter().any(|node| node.kind.on_device());
        (section.scope.launches, section.scope.copies) = (on_device, on_device);
        if section.host.tree.first().is_some_and(|first| first.kind != NodeKind::Root) {
            self.report.incomplete(NO_ROOT, None);
        } else if can_tell && missing > Some(rounding) {
            self.report.incomplete(CUT, None);
        }
        self.report.finish(out);
    }
}
