//! The task tree as an icicle with its table: by host time, by device time, and from the leaves up.
//!
//! Device work is caused by the timer above it but does not run inside it, so host time and device time are never added.

pub(super) mod branches;

use offlens_model::{
    Activity, CallKind, Cell, Column, Kernel, Name, NodeKind, Subject, Table, TreeNode, Unit, units,
    views::{Chart, Lane, Mark, View, Views},
};

use self::branches::{Branch, LaidOutBranch, NodeTimes};
use super::{
    builders::{ChartBuilder, TableBuilder, axes, cells, copy_activity, lanes_drawing},
    context::ViewContext,
    rank_choice::RankChoice,
};
use crate::{rules::wording::phrases::if_some, run::Process};

/// Judged: more levels than this do not fit on a screen. The table has all timers.
const MAX_ICICLE_LEVELS: usize = 48;
/// Judged: a block with a smaller share of the whole is a tenth of a pixel wide until one zooms far in.
const MIN_ICICLE_SHARE: f64 = 1e-4;

#[derive(Clone, Copy, PartialEq)]
enum TreeKind {
    HostTime,
    DeviceTime,
    BottomUp,
}

impl TreeKind {
    fn id(self) -> &'static str {
        match self {
            Self::HostTime => "host-tree",
            Self::DeviceTime => "device-tree",
            Self::BottomUp => "bottom-up",
        }
    }

    fn title(self) -> &'static str {
        match self {
            Self::HostTime => "CPU time",
            Self::DeviceTime => "GPU time",
            Self::BottomUp => "Bottom-up",
        }
    }

    fn caption(self) -> &'static str {
        match self {
            Self::HostTime => {
                "This chart shows the CPU time of each timer, under the timer that calls it. Where nothing is drawn under \
                 a timer, the time is spent in that timer itself."
            }
            Self::DeviceTime => {
                "This chart shows the GPU time of kernels, copies and fills, under the CPU timers that started them. The \
                 CPU and the GPU run at the same time, so do not add their times."
            }
            Self::BottomUp => {
                "The top row shows the CPU time spent in each timer itself, summed over all its calls. The rows below \
                 show which timers called it."
            }
        }
    }

    fn empty_table(self) -> TableBuilder {
        let time_column = |heading, activity| Column::figures(heading, Unit::Seconds).with_bars(activity);
        let gpu_time = time_column("GPU time", Activity::Kernel).in_csv("Device time");
        let (title, main_column) = match self {
            Self::HostTime => {
                ("Timers and what they call", time_column("CPU time", Activity::Host).in_csv("Host time"))
            }
            Self::DeviceTime => ("Timers and the GPU work that they start", gpu_time.clone()),
            Self::BottomUp => (
                "Timers and their callers",
                time_column("CPU time in the timer itself", Activity::Host).in_csv("Own host time").derived(),
            ),
        };
        let columns = vec![
            Column::text("Timer"),
            main_column,
            Column::figures("Share", Unit::Share).derived(),
            Column::figures("In the timer itself", Unit::Seconds).in_csv("Own time").derived(),
            gpu_time,
            Column::figures("Calls", Unit::Count),
            Column::figures("Longest call", Unit::Seconds),
            Column::figures("On the slowest rank", Unit::Seconds).in_csv("Slowest rank"),
        ];
        TableBuilder::new(self.id(), title, columns)
    }
}

pub fn add(context: &ViewContext, process_of_verdict: &Process, rank: &mut RankChoice, views: &mut Views) {
    let tree_of_findings =
        if process_of_verdict.tree.is_empty() { context.cx.run.tree } else { process_of_verdict.tree };
    views.charts.extend(rank.draw(View::Tree, &|priced| charts(context, priced.process, tree_of_findings)));
}

fn charts(context: &ViewContext, process: &Process, tree_of_findings: &[TreeNode]) -> Vec<Chart> {
    // A node refers to a kernel by its index in the tree's own section.
    let Some(section) = process.sections.iter().find(|section| !section.host.tree.is_empty()) else {
        return Vec::new();
    };
    let nodes = &section.host.tree;
    let tree = TimerTree {
        context,
        nodes,
        kernels: &section.gpu.kernels,
        times: branches::node_times(nodes),
        subject_numbers: branches::numbers_in(tree_of_findings, nodes),
    };
    [TreeKind::HostTime, TreeKind::DeviceTime, TreeKind::BottomUp]
        .into_iter()
        .filter_map(|kind| tree.chart(kind))
        .collect()
}

struct TimerTree<'a> {
    context: &'a ViewContext<'a>,
    nodes: &'a [TreeNode],
    kernels: &'a [Kernel],
    times: Vec<NodeTimes>,
    /// For each node, its [`Subject::Node`]. A timer has the same one on every rank.
    subject_numbers: Vec<usize>,
}

impl TimerTree<'_> {
    /// `None` if no timer has this kind of time.
    fn chart(&self, kind: TreeKind) -> Option<Chart> {
        let branches = match kind {
            TreeKind::HostTime => branches::top_down(self.nodes, &self.times, |times| times.host),
            TreeKind::DeviceTime => branches::top_down(self.nodes, &self.times, |times| times.device),
            TreeKind::BottomUp => branches::bottom_up(self.nodes, &self.times),
        };
        let roots = branches.iter().filter(|branch| branch.parent.is_none());
        let total_seconds: f64 = roots.map(|branch| branch.seconds).sum();
        let mut laid_out = branches::lay_out(&branches);
        if kind != TreeKind::HostTime {
            laid_out.retain(|placed| placed.branch.seconds > 0.0);
        }
        if laid_out.is_empty() {
            return None;
        }
        let mut chart = ChartBuilder::new(View::Tree, kind.id(), kind.title());
        let mut levels = vec![Lane::default(); MAX_ICICLE_LEVELS];
        for &LaidOutBranch { branch, depth, x: [start, end], .. } in &laid_out {
            if depth < MAX_ICICLE_LEVELS && end - start > total_seconds * MIN_ICICLE_SHARE {
                levels[depth].add_block([start, end], chart.add_mark(self.mark(kind, branch, total_seconds)));
            }
        }
        chart.add_activity_keys();
        let x = axes::linear("Summed time", Some(Unit::Seconds), total_seconds);
        let mut caption = kind.caption().to_owned();
        if laid_out.iter().any(|placed| placed.depth >= MAX_ICICLE_LEVELS) {
            caption += &format!(" The chart shows the first {MAX_ICICLE_LEVELS} levels. The table shows all levels.");
        }
        let chart = chart.finish(&caption, lanes_drawing(x, levels));
        Some(Chart {
            choice: Some(kind.title().into()),
            table: Some(self.table(kind, &laid_out, total_seconds)),
            ..chart
        })
    }

    fn mark(&self, kind: TreeKind, branch: &Branch, total_seconds: f64) -> Mark {
        let node = &self.nodes[branch.node];
        let detail = format!(
            "{}, {} of the {} time{}",
            units::seconds(branch.seconds),
            units::percent(branch.seconds / total_seconds),
            if kind == TreeKind::DeviceTime { "GPU" } else { "CPU" },
            if_some(known_calls(branch), |calls| format!(", {}", units::counted(calls, "call", "calls"))),
        );
        // In the tree of device time, only the device's own work has a colour of its own.
        let only_causes_work = kind == TreeKind::DeviceTime && !node.kind.on_device();
        let activity = if only_causes_work { Activity::Host } else { activity_of(node.kind) };
        Mark::new(&self.label(branch.node), detail, activity)
            .with_subjects(self.subjects(branch.node))
            .with_evidence(&node.evidence)
    }

    fn table(&self, kind: TreeKind, laid_out: &[LaidOutBranch], total_seconds: f64) -> Table {
        let mut table = kind.empty_table();
        for &LaidOutBranch { branch, depth, .. } in laid_out {
            let node = &self.nodes[branch.node];
            let cells = self.cells(kind, branch, total_seconds);
            let row = table.add_row(cells, self.subjects(branch.node), Some(&node.evidence));
            row.depth = depth as u32;
            if node.name != node.label {
                row.full_name = Some(node.name.clone());
            }
        }
        table.finish()
    }

    fn cells(&self, kind: TreeKind, branch: &Branch, total_seconds: f64) -> Vec<Cell> {
        let node = &self.nodes[branch.node];
        let times = self.times[branch.node];
        let is_host_tree = kind == TreeKind::HostTime;
        let is_timed_on_host = !node.kind.on_device() && node.time.is_some();
        let seconds = if is_host_tree && !is_timed_on_host { None } else { Some(branch.seconds) };
        // The longest call and the slowest rank are those of the node, so they are left out of a row that sums others.
        let row_is_node_itself = is_host_tree || (kind == TreeKind::DeviceTime && node.kind.on_device());
        let number_if =
            |is_shown: bool, value: Option<f64>| if is_shown { cells::number(value) } else { Cell::Unknown };
        vec![
            cells::text(&self.label(branch.node)),
            cells::number(seconds),
            cells::ratio(seconds, Some(total_seconds)),
            number_if(is_host_tree && is_timed_on_host, Some(times.own_host)),
            number_if(is_host_tree && times.device > 0.0, Some(times.device)),
            cells::count(known_calls(branch)),
            number_if(row_is_node_itself, node.time.and_then(|time| time.longest(node.calls))),
            number_if(row_is_node_itself, node.slowest_rank_seconds),
        ]
    }

    fn label(&self, node: usize) -> Name {
        if let NodeKind::Kernel(index) = self.nodes[node].kind
            && let Some(kernel) = self.kernels.get(index as usize)
        {
            return self.context.kernel_label(kernel);
        }
        self.nodes[node].label.clone()
    }

    fn subjects(&self, node: usize) -> Vec<Subject> {
        let itself = Subject::Node(self.subject_numbers[node] as u32);
        match self.nodes[node].kind {
            NodeKind::Kernel(_) => vec![Subject::Kernel(self.label(node)), itself],
            NodeKind::Dispatch => vec![itself, Subject::Kernel(self.label(node))],
            _ => vec![itself],
        }
    }
}

fn known_calls(branch: &Branch) -> Option<u64> {
    Some(branch.calls).filter(|&calls| calls > 0)
}

fn activity_of(kind: NodeKind) -> Activity {
    match kind {
        NodeKind::Kernel(_) | NodeKind::DeviceWork => Activity::Kernel,
        NodeKind::DeviceCopy(direction)
        | NodeKind::Call(CallKind::Copy(Some(direction)) | CallKind::AsyncCopy(Some(direction))) => {
            copy_activity(direction)
        }
        NodeKind::DeviceFill => Activity::DeviceMemory,
        NodeKind::Call(CallKind::Allocate | CallKind::Free | CallKind::Pin) => Activity::Allocation,
        NodeKind::Call(CallKind::Wait) | NodeKind::DeviceIdle => Activity::Wait,
        _ => Activity::Host,
    }
}
