//! Builds a task tree from timers in depth-first order, and repeats them in the section's flat lists.

use offlens_model::{
    Content, Name, Names, NodeKind, Position, SectionKind, Timing, TreeNode, limits, record::Citation,
};
use rustc_hash::FxHashMap;

use super::timers::ApexTimer;
use crate::{
    output::ReaderOutput,
    profiler::{ProfilerSection, SummedRow},
};

/// APEX prints seconds with three decimals, so each time may be off by this much.
const ROUNDING_SECONDS: f64 = 0.0005;
/// Judged: the root's children and its Remainder reach this share of its time in any tree that is whole.
const MIN_ACCOUNTED_SHARE: f64 = 0.99;

const NO_ROOT: &str = "The task tree does not begin with its root, APEX MAIN, so its upper part and the wall time are missing. Paste it from its first line.";
const CUT: &str = "The timers under APEX MAIN, with its Remainder, do not add up to the time of APEX MAIN. So the \
     task tree is cut or filtered. Paste the whole tree.";
const TOO_DEEP: &str =
    "The task tree is nested deeper than the limit, so its deepest timers are shown beside their parents.";

/// A timer as one line or row gives it.
pub struct TimerNode<'a> {
    pub depth: usize,
    pub name: &'a str,
    pub calls: u64,
    pub time: Option<Timing>,
    /// Calls and time are means over this many ranks.
    pub ranks: u32,
    pub slowest_rank_seconds: Option<f64>,
}

#[derive(Clone)]
struct OpenTimer {
    depth: usize,
    /// Its index in the section's tree.
    index: u32,
    /// Whether this timer or one above it is a call of the API.
    is_in_api_call: bool,
    /// The label of the nearest Kokkos dispatch, if the program gave it one.
    dispatch_label: Option<Name>,
}

pub struct TaskTreeBuilder {
    pub report: ProfilerSection,
    /// The latest timer, after those above it.
    open_timers: Vec<OpenTimer>,
    kernel_index_by_name: FxHashMap<Name, u32>,
    /// What the root's Remainder line says, and zero until it comes. `None` for shapes that print none.
    root_remainder: Option<f64>,
}

impl TaskTreeBuilder {
    pub fn new(cite: &Citation, prints_remainders: bool) -> Self {
        Self {
            report: ProfilerSection::new(SectionKind::new("apex", Content::TaskTree), "APEX task tree", None, cite),
            open_timers: Vec::new(),
            kernel_index_by_name: FxHashMap::default(),
            root_remainder: prints_remainders.then_some(0.0),
        }
    }

    pub fn add(&mut self, node: &TimerNode, cite: &Citation, names: &mut Names) {
        let parent = self.parent_at(node.depth, cite);
        let is_in_api_call = parent.as_ref().is_some_and(|parent| parent.is_in_api_call);
        let mut dispatch_label = parent.as_ref().and_then(|parent| parent.dispatch_label.clone());
        let timer = ApexTimer::new(node.name);

        names.count_row();
        let time_of_all_ranks = node.time.map(|time| Timing { seconds: time.seconds * f64::from(node.ranks), ..time });
        let row = SummedRow::new(timer.name, node.calls.saturating_mul(node.ranks.into()), time_of_all_ranks, cite);
        timer.add_to_lists(&row, is_in_api_call, &mut self.report, names);

        let mut kind = timer.kind;
        let mut label = names.text(&timer.label);
        if let NodeKind::Kernel(index) = &mut kind {
            *index = self.label_latest_kernel(names.text(timer.name), dispatch_label.as_ref());
            label = dispatch_label.clone().unwrap_or(label);
        } else if kind == NodeKind::Dispatch {
            dispatch_label = timer.is_labelled.then(|| label.clone());
        }

        let section = self.report.section();
        if kind == NodeKind::Root && parent.is_none() {
            section.wall_seconds = node.time.map(|time| time.seconds);
        }
        if node.ranks > 1 {
            section.process.merged = section.process.merged.max(Some(node.ranks));
        }
        section.last = cite.at;
        self.open_timers.push(OpenTimer {
            depth: node.depth,
            index: section.host.tree.len() as u32,
            is_in_api_call: is_in_api_call || timer.is_api_call(),
            dispatch_label,
        });
        section.host.tree.push(TreeNode {
            parent: parent.map(|parent| parent.index),
            name: names.text(node.name),
            label,
            kind,
            calls: node.calls,
            time: node.time,
            slowest_rank_seconds: node.slowest_rank_seconds,
            evidence: row.evidence,
        });
    }

    /// Closes the timers that a new one at this depth ends, and returns the one that it belongs to.
    fn parent_at(&mut self, depth: usize, cite: &Citation) -> Option<OpenTimer> {
        while self.open_timers.pop_if(|open| open.depth >= depth).is_some() {}
        if self.open_timers.len() >= limits::TREE_DEPTH {
            self.open_timers.pop();
            self.report.note(TOO_DEEP, Some(cite));
        }
        self.open_timers.last().cloned()
    }

    /// Gives the kernel that was listed just now the label of its first dispatch, and returns its index.
    fn label_latest_kernel(&mut self, name: Name, label: Option<&Name>) -> u32 {
        let kernels = &mut self.report.section().gpu.kernels;
        let index = *self.kernel_index_by_name.entry(name).or_insert(kernels.len().saturating_sub(1) as u32);
        if let Some(label) = label
            && let Some(kernel) = kernels.get_mut(index as usize)
            && kernel.label.is_empty()
        {
            kernel.label = label.clone();
        }
        index
    }

    /// A Remainder stands one level below the timer that it belongs to. Only the root's is kept.
    pub fn add_remainder(&mut self, depth: usize, seconds: f64, at: Position) {
        self.report.section().last = at;
        if self.open_timers.first().is_some_and(|root| root.depth + 1 >= depth) {
            self.root_remainder = Some(seconds);
        }
    }

    pub fn finish(mut self, out: &mut ReaderOutput) {
        let tree = &self.report.section().host.tree;
        let has_device_work = tree.iter().any(|node| node.kind.on_device() && node.kind != NodeKind::DeviceIdle);
        if tree.first().is_some_and(|first| first.kind != NodeKind::Root) {
            self.report.mark_incomplete(NO_ROOT, None);
        } else if self.lacks_children_of_root() {
            self.report.mark_incomplete(CUT, None);
        }
        self.report.set_covers_device(has_device_work);
        self.report.finish(out);
    }

    fn lacks_children_of_root(&self) -> bool {
        let section = &self.report.recorder.section;
        let (Some(wall_seconds), Some(remainder)) = (section.wall_seconds, self.root_remainder) else { return false };
        let children: Vec<&TreeNode> = section.host.tree.iter().filter(|node| node.parent == Some(0)).collect();
        // A timer that never stopped hides its parent's Remainder, and so does having no children.
        let Some(listed) = children.iter().map(|child| Some(child.time?.seconds)).sum::<Option<f64>>() else {
            return false;
        };
        // The root and the Remainder are rounded too.
        let rounding = ROUNDING_SECONDS * (children.len() + 2) as f64;
        !children.is_empty() && wall_seconds * MIN_ACCOUNTED_SHARE - listed - remainder > rounding
    }
}
