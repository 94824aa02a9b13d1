//! The task tree as an icicle with its table: by host time, by device time, and from the leaves up.
//! Device work is caused by the timer above it but does not run inside it, so the two never add.

use offlens_model::{Unit::*, views::*, *};
use rustc_hash::FxHashMap;

use super::{Scene, shapes::*, sheet::*};
use crate::order::largest_first;

/// Levels of an icicle, and the narrowest block as a share of the whole. The tables have all.
const LEVELS: usize = 48;
const NARROWEST: f64 = 1e-4;
/// Callers followed upward from each timer, and the rows after which none are.
const CALLERS: usize = 8;
const CALLER_ROWS: usize = 50_000;

/// A node's times, with those below it.
#[derive(Clone, Copy, Default)]
struct Times {
    host: f64,
    /// Not in any host timer below it.
    own: f64,
    device: f64,
}

/// A row of one of the three trees. Parents come before their children.
struct Branch {
    parent: Option<usize>,
    /// The timer that it shows, or the first of those that it sums.
    node: usize,
    seconds: f64,
    calls: u64,
}

struct Forest<'a> {
    scene: &'a Scene<'a>,
    nodes: &'a [TreeNode],
    kernels: &'a [Kernel],
    times: Vec<Times>,
}

fn parent(nodes: &[TreeNode], at: usize) -> Option<usize> {
    nodes[at].parent.map(|parent| parent as usize).filter(|parent| *parent < at)
}

fn times(nodes: &[TreeNode]) -> Vec<Times> {
    let mut times = vec![Times::default(); nodes.len()];
    for (at, node) in nodes.iter().enumerate().rev() {
        let (below, seconds) = (times[at], node.time.map(|time| time.seconds.max(0.0)));
        times[at] = match node.kind {
            NodeKind::DeviceIdle => Times { device: below.device, ..Times::default() },
            kind if kind.on_device() => Times { device: seconds.unwrap_or(0.0) + below.device, ..Times::default() },
            _ => {
                let host = seconds.unwrap_or(below.host);
                Times { host, own: (host - below.host).max(0.0), device: below.device }
            }
        };
        if let Some(parent) = parent(nodes, at) {
            times[parent].host += times[at].host;
            times[parent].device += times[at].device;
        }
    }
    times
}

fn activity(kind: NodeKind) -> Activity {
    use CallKind::{Allocate, AsyncCopy, Copy, Free, Pin, Wait};
    match kind {
        NodeKind::Kernel(_) => Activity::Kernel,
        NodeKind::DeviceCopy(way) | NodeKind::Call(Copy(Some(way)) | AsyncCopy(Some(way))) => super::activity(way),
        NodeKind::DeviceFill => Activity::DeviceMemory,
        NodeKind::Call(Allocate | Free | Pin) => Activity::Allocation,
        NodeKind::Call(Wait) | NodeKind::DeviceIdle => Activity::Wait,
        _ => Activity::Host,
    }
}

#[inline(never)]
pub(super) fn add(scene: &Scene, views: &mut Views) {
    let nodes = scene.cx.run.tree;
    let sections = &scene.cx.run.profile.sections;
    let Some(section) = sections.iter().find(|it| !nodes.is_empty() && std::ptr::eq(&it.host.tree[..], nodes)) else {
        return;
    };
    let forest = Forest { scene, nodes, kernels: &section.gpu.kernels, times: times(nodes) };
    let top_down = |seconds: fn(&Times) -> f64| -> Vec<Branch> {
        let branch = |node| Branch {
            parent: parent(nodes, node),
            node,
            seconds: seconds(&forest.times[node]),
            calls: nodes[node].calls,
        };
        (0..nodes.len()).map(branch).collect()
    };
    let host = "Each timer lies under its caller. What its children leave uncovered is its own time.";
    let device = "Kernels, copies and fills under the host timers that started them. It overlaps host time.";
    let upward = "Each timer's own host time, wherever it was called, with its callers below it.";
    views.charts.extend(forest.chart(Ledger::Host, ["host-tree", "Host time", host], &top_down(|it| it.host)));
    views.charts.extend(forest.chart(
        Ledger::Device,
        ["device-tree", "Device time", device],
        &top_down(|it| it.device),
    ));
    views.charts.extend(forest.chart(Ledger::Own, ["bottom-up", "Bottom-up", upward], &forest.bottom_up()));
}

#[derive(Clone, Copy, PartialEq)]
enum Ledger {
    Host,
    Device,
    Own,
}

/// A branch in the order of a table, with its depth and its stretch of the icicle.
struct Laid<'b> {
    branch: &'b Branch,
    depth: usize,
    x: [f64; 2],
}

/// The heaviest first. Children that outlast their parent, as threads do, are narrowed to fit it.
fn lay_out(branches: &[Branch]) -> Vec<Laid<'_>> {
    let mut children = vec![Vec::new(); branches.len() + 1];
    let mut order: Vec<usize> = (0..branches.len()).collect();
    largest_first(&mut order, |at| branches[*at].seconds);
    order.into_iter().for_each(|at| children[branches[at].parent.unwrap_or(branches.len())].push(at));
    let (mut laid, mut pending) = (Vec::new(), vec![(branches.len(), 0usize, [0.0, f64::INFINITY])]);
    while let Some((at, depth, x)) = pending.pop() {
        laid.extend(branches.get(at).map(|branch| Laid { branch, depth: depth - 1, x }));
        let sum: f64 = children[at].iter().map(|child| branches[*child].seconds).sum();
        let scale = if sum > x[1] - x[0] { (x[1] - x[0]) / sum } else { 1.0 };
        let mut end = x[0] + sum * scale;
        for &child in children[at].iter().rev() {
            let start = (end - branches[child].seconds * scale).max(x[0]);
            pending.push((child, depth + 1, [start, end]));
            end = start;
        }
    }
    laid
}

impl Forest<'_> {
    fn bottom_up(&self) -> Vec<Branch> {
        let (mut branches, mut index) = (Vec::<Branch>::new(), FxHashMap::default());
        let mut order: Vec<usize> = (0..self.nodes.len()).filter(|at| self.times[*at].own > 0.0).collect();
        largest_first(&mut order, |at| self.times[*at].own);
        for leaf in order {
            let (mut above, callers) = (None, if branches.len() < CALLER_ROWS { CALLERS } else { 0 });
            for node in std::iter::successors(Some(leaf), |at| parent(self.nodes, *at)).take(1 + callers) {
                let at = *index.entry((above, &*self.nodes[node].name)).or_insert(branches.len());
                if at == branches.len() {
                    branches.push(Branch { parent: above, node, seconds: 0.0, calls: 0 });
                }
                branches[at].seconds += self.times[leaf].own;
                branches[at].calls = branches[at].calls.saturating_add(self.nodes[leaf].calls);
                above = Some(at);
            }
        }
        branches
    }

    fn kernel(&self, node: usize) -> Option<&Kernel> {
        if let NodeKind::Kernel(index) = self.nodes[node].kind { self.kernels.get(index as usize) } else { None }
    }

    fn label(&self, node: usize) -> Name {
        self.kernel(node).map_or_else(|| self.nodes[node].label.clone(), |kernel| self.scene.label(kernel))
    }

    fn subjects(&self, node: usize) -> Vec<Subject> {
        let (own, kernel) = (Subject::Node(node as u32), || Subject::Kernel(self.label(node)));
        match self.nodes[node].kind {
            NodeKind::Kernel(_) => vec![kernel(), own],
            NodeKind::Dispatch => vec![own, kernel()],
            _ => vec![own],
        }
    }

    fn chart(&self, ledger: Ledger, [id, title, caption]: [&str; 3], branches: &[Branch]) -> Option<Chart> {
        let total: f64 = branches.iter().filter(|it| it.parent.is_none()).map(|it| it.seconds).sum();
        let mut laid = lay_out(branches);
        laid.retain(|it| ledger == Ledger::Host || it.branch.seconds > 0.0);
        laid.first()?;
        let (mut sketch, mut levels) = (Sketch::default(), vec![Lane::default(); LEVELS]);
        for &Laid { branch, depth, x: [from, to] } in &laid {
            let Some(level) = levels.get_mut(depth).filter(|_| to - from > total * NARROWEST) else { continue };
            let (node, subjects) = (&self.nodes[branch.node], self.subjects(branch.node));
            let detail = format!(
                "{}, {} of {} time, {}",
                units::seconds(branch.seconds),
                units::percent(branch.seconds / total),
                if ledger == Ledger::Device { "device" } else { "host" },
                units::counted(branch.calls, "call", "calls"),
            );
            let activity =
                if ledger == Ledger::Device && !node.kind.on_device() { Activity::Host } else { activity(node.kind) };
            let mark = mark(&self.label(branch.node), detail, activity, subjects, Some(&node.evidence));
            level.blocks.push(block(from, to, sketch.add(mark, Style::Plain)));
        }
        sketch.activity_keys();
        let drawing = lanes(linear("Summed time", Some(Seconds), total), levels);
        let chart = sketch.chart(View::Tree, [id, title, caption], drawing);
        Some(Chart { choice: Some(title.into()), table: Some(self.table(ledger, id, &laid, total)), ..chart })
    }

    fn table(&self, ledger: Ledger, id: &str, laid: &[Laid], total: f64) -> Table {
        let (title, first) = match ledger {
            Ledger::Host => ("Timers, top down", figures("Host time", Seconds).bar(Activity::Host)),
            Ledger::Device => ("Device work, top down", figures("Device time", Seconds).bar(Activity::Kernel)),
            Ledger::Own => {
                ("Timers and their callers", figures("Own host time", Seconds).derived().bar(Activity::Host))
            }
        };
        let heads = [
            words("Timer"),
            first,
            figures("Share", Share).derived(),
            figures("Own time", Seconds).derived(),
            figures("Device time", Seconds).bar(Activity::Kernel),
            figures("Calls", Count),
            figures("Longest call", Seconds),
            figures("Slowest rank", Seconds),
        ];
        let mut sheet = Sheet::new(id, title, &heads);
        for &Laid { branch, depth, .. } in laid {
            let (node, times) = (&self.nodes[branch.node], self.times[branch.node]);
            let on_host = ledger == Ledger::Host && !node.kind.on_device() && node.time.is_some();
            let seconds = (on_host || ledger != Ledger::Host).then_some(branch.seconds);
            let its_own = ledger == Ledger::Host || ledger == Ledger::Device && node.kind.on_device();
            let cells = vec![
                text(&self.label(branch.node)),
                number(seconds),
                ratio(seconds, Some(total)),
                number(on_host.then_some(times.own)),
                number((ledger == Ledger::Host && times.device > 0.0).then_some(times.device)),
                count(Some(branch.calls)),
                number(node.time.and_then(|time| time.longest(node.calls)).filter(|_| its_own)),
                number(node.slowest_rank_seconds.filter(|_| its_own)),
            ];
            let row = sheet.row(cells, self.subjects(branch.node), Some(&node.evidence));
            (row.depth, row.full_name) = (depth as u32, Some(node.name.clone()).filter(|name| *name != node.label));
        }
        sheet.finish()
    }
}
