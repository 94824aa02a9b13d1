//! Turns the rows of space-time-stack into a tree, and puts the own time of each into the section's lists.

use offlens_model::{CpuFunction, Evidence, Names, NodeKind, Timing, TreeNode, Vendor, limits, record::Citation};
use rustc_hash::FxHashMap;

use super::{
    labels::{DeepCopy, short_label, vendor_of_space},
    report::{KokkosReport, TimedRow},
    stack::FORMAT,
    stack_rows::{RowKind, StackRow},
};
use crate::{
    line::{Line, cite_evidence},
    names::{clip, routine::named_routine},
    output::ReaderOutput,
    reader::LineOutcome,
};

/// A row tells the wall time from this share of it on. Judged: its percentage then has three digits.
const MIN_TELLING_SHARE: f64 = 0.1;
/// A tree that lacks its end is whole if its top rows reach this share of the run. Judged: the rest cannot matter.
const MIN_SHARE_OF_WHOLE_TREE: f64 = 0.99;
/// The regions' unprinted children count from this share of the run on. Judged: less can come from rounding.
const MIN_SHARE_OF_HIDDEN_ROWS: f64 = 0.01;
/// Kernels do the work of a copy if they take this share of it. Judged: the rest is then only their fences.
const MIN_SHARE_OF_COPYING_KERNELS: f64 = 0.5;

const ROOT: &str = "whole run";

const SMALL_ROWS_HIDDEN: &str = "The tool space-time-stack leaves out rows under 0.1% of the run, so the numbers of \
     kernels and copies can be too low.";
const MEANS: &str = "The times of space-time-stack are averages over the ranks. The wall time is that of the \
     slowest rank. The numbers of calls are those of rank 0.";
const CUT: &str = "The tree of space-time-stack lacks its start or its end, so rows may be missing. Paste it from \
    `BEGIN KOKKOS PROFILING REPORT` to `END KOKKOS PROFILING REPORT`.";
const NO_TOTAL: &str = "The line `TOTAL TIME` was not read, so offlens calculated the wall time from the time and \
     the percentage of one row.";
const NO_TIMES: &str = "The rows of this space-time-stack have only percentages. Paste the report from `BEGIN \
     KOKKOS PROFILING REPORT`, so that it includes the total time.";
const ONLY_BOTTOM_UP: &str = "Only the bottom-up tree of space-time-stack is here, so each row is shown with its own \
    time and without its callers.";

/// The parts of a report, in their order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Part {
    Head,
    TopDown,
    /// Rows of which the paste does not say which tree they are from.
    Untitled,
    BottomUp,
    Memory,
    End,
}

pub struct StackReport {
    pub part: Part,
    pub wall_seconds: Option<f64>,
    report: KokkosReport,
    /// The first line of the report.
    evidence: Evidence,
    /// Those of the first tree that has any. The other repeats its time.
    rows: Vec<StackRow>,
    part_of_rows: Part,
    /// The tool ends a tree with a blank line.
    is_tree_ended: bool,
    lists_gpu_spaces: bool,
}

/// A row with its place in the tree.
struct PlacedRow {
    row: StackRow,
    /// An index into the tree, whose root comes before the rows.
    parent: u32,
    seconds: f64,
    seconds_of_children: f64,
}

impl PlacedRow {
    /// The time in none of its printed children.
    fn unlisted_seconds(&self) -> f64 {
        (self.seconds - self.seconds_of_children).max(0.0)
    }
}

impl StackReport {
    pub fn new(cite: &Citation) -> Self {
        Self {
            part: Part::Head,
            wall_seconds: None,
            report: KokkosReport::new("kokkos-stack", FORMAT.name, cite),
            evidence: cite.evidence(),
            rows: Vec::new(),
            part_of_rows: Part::Head,
            is_tree_ended: false,
            lists_gpu_spaces: false,
        }
    }

    fn is_in_first_tree(&self) -> bool {
        self.rows.is_empty() || self.part == self.part_of_rows
    }

    pub fn add(&mut self, row: StackRow) {
        if let Some(space) = DeepCopy::parse(&row.label).and_then(|copy| copy.gpu_space()) {
            self.report.record_gpu(vendor_of_space(space));
        }
        if self.is_in_first_tree() {
            (self.part_of_rows, self.is_tree_ended) = (self.part, false);
            self.rows.push(row);
        }
    }

    pub fn reject_row(&mut self, cite: &Citation) -> LineOutcome {
        if self.is_in_first_tree() { self.report.lists.reject_row(cite) } else { LineOutcome::NotUnderstood }
    }

    pub fn add_gpu_space(&mut self, is_used: bool, vendor: Option<Vendor>) {
        self.lists_gpu_spaces = true;
        if is_used {
            self.report.record_gpu(vendor);
        }
    }

    /// Takes every line while the report is open.
    pub fn follow(&mut self, line: &Line, outcome: LineOutcome) {
        self.is_tree_ended |= line.text.is_empty() || !self.is_in_first_tree();
        if outcome != LineOutcome::NotMine {
            self.report.lists.section().last = line.at;
        }
    }

    pub fn finish(mut self, out: &mut ReaderOutput) {
        // A cut report may lack the very space that was used.
        if self.lists_gpu_spaces && self.part == Part::End {
            self.report.uses_gpu().get_or_insert(false);
        }
        self.derive_wall_time();
        let rows = self.place_rows();
        self.add_notes(&rows);
        if !rows.is_empty() {
            self.add_tree(&rows, &mut out.names);
            self.add_own_times(&rows, &mut out.names);
            self.add_regions_as_functions(&rows, &mut out.names);
        }
        self.report.lists.section().wall_seconds = self.wall_seconds;
        self.report.lists.finish(out);
    }

    fn derive_wall_time(&mut self) {
        let telling = self.rows.iter().find(|row| row.share_of_run >= MIN_TELLING_SHARE);
        if self.wall_seconds.is_none()
            && let Some(seconds) = telling.and_then(|row| Some(row.seconds? / row.share_of_run))
        {
            self.wall_seconds = Some(seconds);
            self.report.lists.note(NO_TOTAL, None);
        }
    }

    /// Without a title, the bottom-up tree is known by a region that stands under a kernel.
    fn is_bottom_up(&self) -> bool {
        let has_caller_below = |pair: &[StackRow]| {
            pair[0].kind != RowKind::Region && pair[1].kind == RowKind::Region && pair[1].column > pair[0].column
        };
        self.part_of_rows == Part::BottomUp
            || (self.part_of_rows == Part::Untitled && self.rows.windows(2).any(has_caller_below))
    }

    fn place_rows(&mut self) -> Vec<PlacedRow> {
        if self.is_bottom_up() {
            let top_column = self.rows.iter().map(|row| row.column).min();
            self.rows.retain(|row| Some(row.column) == top_column);
            self.rows.iter_mut().for_each(|row| row.remainder = None);
            self.report.lists.note(ONLY_BOTTOM_UP, None);
        }
        let mut placed: Vec<PlacedRow> = Vec::new();
        // The latest row, after those above it.
        let mut open_rows: Vec<usize> = Vec::new();
        for row in std::mem::take(&mut self.rows) {
            let Some(seconds) = row.seconds.or(self.wall_seconds.map(|wall| wall * row.share_of_run)) else {
                self.report.lists.mark_incomplete(NO_TIMES, None);
                continue;
            };
            while open_rows.pop_if(|open| placed[*open].row.column >= row.column).is_some() {}
            open_rows.truncate(limits::TREE_DEPTH - 2);
            let parent = open_rows.last().copied();
            if let Some(parent) = parent {
                placed[parent].seconds_of_children += seconds;
            }
            open_rows.push(placed.len());
            let parent = parent.map_or(0, |parent| parent as u32 + 1);
            placed.push(PlacedRow { row, parent, seconds, seconds_of_children: 0.0 });
        }
        placed
    }

    fn add_notes(&mut self, rows: &[PlacedRow]) {
        let listed_share: f64 = rows.iter().filter(|row| row.parent == 0).map(|row| row.row.share_of_run).sum();
        let has_both_ends = self.part_of_rows != Part::Untitled && self.is_tree_ended;
        let last_region_lacks_children = rows.iter().rfind(|row| row.parent == 0).is_some_and(|top| {
            let in_children = top.seconds * (1.0 - top.row.remainder.unwrap_or(1.0));
            top.seconds_of_children < MIN_SHARE_OF_WHOLE_TREE * in_children
        });
        let looks_whole = listed_share >= MIN_SHARE_OF_WHOLE_TREE && !last_region_lacks_children;
        let lists = &mut self.report.lists;
        if !(has_both_ends || looks_whole) || (rows.is_empty() && self.part < Part::BottomUp) {
            lists.mark_incomplete(CUT, None);
        }
        if rows.iter().any(|row| row.row.imbalance > 0.0) {
            lists.note(MEANS, None);
        }
        lists.note(SMALL_ROWS_HIDDEN, None);
    }

    fn add_tree(&mut self, rows: &[PlacedRow], names: &mut Names) {
        let tree = &mut self.report.lists.section().host.tree;
        tree.push(TreeNode {
            name: names.text(ROOT),
            label: names.text(ROOT),
            kind: NodeKind::Root,
            calls: 1,
            time: self.wall_seconds.map(Timing::total),
            evidence: self.evidence.clone(),
            ..TreeNode::default()
        });
        for PlacedRow { row, parent, seconds, .. } in rows {
            let (kind, label) = match row.kind {
                RowKind::Region => (NodeKind::Region, clip(&row.label)),
                RowKind::Kernel => (NodeKind::Dispatch, short_label(&row.label)),
                RowKind::Copy => {
                    (NodeKind::DeepCopy, DeepCopy::parse(&row.label).map_or(clip(&row.label), |copy| copy.as_call()))
                }
            };
            tree.push(TreeNode {
                parent: Some(*parent),
                name: names.text(&row.label),
                label: names.text(&label),
                kind,
                calls: row.calls,
                time: Some(Timing::total(*seconds)),
                slowest_rank_seconds: (row.imbalance > 0.0).then_some(seconds * (1.0 + row.imbalance)),
                evidence: row.evidence.clone(),
            });
        }
    }

    /// A copy or a kernel can hold kernels, so each gets only the time that is in no row below it.
    fn add_own_times(&mut self, rows: &[PlacedRow], names: &mut Names) {
        for placed in rows {
            let StackRow { label, calls, kind, evidence, .. } = &placed.row;
            let seconds = if *kind == RowKind::Region { placed.seconds } else { placed.unlisted_seconds() };
            let row = TimedRow { label, calls: *calls, seconds, cite: cite_evidence(evidence) };
            match kind {
                RowKind::Region => self.report.add_region(&row, names),
                RowKind::Kernel => self.report.add_kernel(&row, names),
                RowKind::Copy if placed.seconds_of_children > MIN_SHARE_OF_COPYING_KERNELS * placed.seconds => {}
                RowKind::Copy => self.report.add_copy(&row, names),
            }
        }
    }

    /// Lists the time that each region spends outside kernels, copies and other regions, as the rows of a flat profile.
    fn add_regions_as_functions(&mut self, rows: &[PlacedRow], names: &mut Names) {
        let Some(wall_seconds) = self.wall_seconds.filter(|&seconds| seconds > 0.0) else { return };
        let mut functions: Vec<CpuFunction> = Vec::new();
        let mut index_by_label: FxHashMap<&str, usize> = FxHashMap::default();
        let mut hidden_seconds = 0.0;
        for placed in rows.iter().filter(|placed| placed.row.kind == RowKind::Region) {
            let (row, unlisted) = (&placed.row, placed.unlisted_seconds());
            // The remainder is exact where the difference of two rounded times is not.
            let own_seconds = row.remainder.map_or(unlisted, |remainder| remainder * placed.seconds);
            hidden_seconds += unlisted - own_seconds;
            if own_seconds <= 0.0 {
                continue;
            }
            let index = *index_by_label.entry(&row.label).or_insert_with(|| {
                functions
                    .push(CpuFunction { evidence: row.evidence.clone(), ..named_routine(&row.label, None, names) });
                functions.len() - 1
            });
            let function = &mut functions[index];
            function.label = Some(names.text(&clip(&row.label))).filter(|label| *label != function.name);
            function.coverage += own_seconds / wall_seconds;
            *function.seconds.get_or_insert(0.0) += own_seconds;
            function.calls = Some(function.calls.unwrap_or(0).saturating_add(row.calls));
        }
        if hidden_seconds > MIN_SHARE_OF_HIDDEN_ROWS * wall_seconds {
            self.report.add_unlisted(hidden_seconds, cite_evidence(&self.evidence), names);
        }
        self.report.lists.section().host.functions = functions;
    }
}
