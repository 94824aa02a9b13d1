//! The shapes of the three trees: the times of the timers, the branches made from them, and their layout as an icicle.

use offlens_model::{NodeKind, TreeNode};
use rustc_hash::FxHashMap;

use crate::order::largest_first;

/// Judged: the nearest callers explain a timer, and those further up are the same for nearly all.
const MAX_CALLERS: usize = 8;
/// Judged: every timer adds its own chain of callers, so past this many rows the cheaper timers are listed without them.
const MAX_ROWS_WITH_CALLERS: usize = 50_000;

#[derive(Clone, Copy, Default)]
pub struct NodeTimes {
    /// The host time of the node, with that of the nodes below it.
    pub host: f64,
    /// The host time that is in no timer below it.
    pub own_host: f64,
    /// The device time of the node and of the nodes below it.
    pub device: f64,
}

/// A row of one of the three trees. Parents come before their children.
pub struct Branch {
    pub parent: Option<usize>,
    /// The timer that it shows, or the first of those that it sums.
    pub node: usize,
    pub seconds: f64,
    pub calls: u64,
}

/// A parent that does not come before its child is ignored, so that a damaged tree cannot have a cycle.
fn parent_of(nodes: &[TreeNode], index: usize) -> Option<usize> {
    nodes[index].parent.map(|parent| parent as usize).filter(|&parent| parent < index)
}

/// For each of `nodes`, the index of the timer in `reference` that has the same name and the same callers. A timer that
/// `reference` lacks gets a number past its end.
pub fn numbers_in(reference: &[TreeNode], nodes: &[TreeNode]) -> Vec<usize> {
    if std::ptr::eq(reference, nodes) {
        return (0..nodes.len()).collect();
    }
    let mut index_by_parent_and_name = FxHashMap::default();
    for (index, node) in reference.iter().enumerate() {
        index_by_parent_and_name.entry((parent_of(reference, index), &node.name)).or_insert(index);
    }
    let mut numbers = Vec::new();
    for (index, node) in nodes.iter().enumerate() {
        let parent = parent_of(nodes, index).map(|parent| numbers[parent]);
        numbers.push(index_by_parent_and_name.get(&(parent, &node.name)).copied().unwrap_or(reference.len() + index));
    }
    numbers
}

pub fn node_times(nodes: &[TreeNode]) -> Vec<NodeTimes> {
    let mut times = vec![NodeTimes::default(); nodes.len()];
    // Children come after their parents. So, going backwards, a node's entry holds its children's sum when it is reached.
    for (index, node) in nodes.iter().enumerate().rev() {
        times[index] = times_of_node(node, times[index]);
        if let Some(parent) = parent_of(nodes, index) {
            times[parent].host += times[index].host;
            times[parent].device += times[index].device;
        }
    }
    times
}

fn times_of_node(node: &TreeNode, children: NodeTimes) -> NodeTimes {
    let seconds = node.time.map(|time| time.seconds.max(0.0));
    if node.kind == NodeKind::DeviceIdle {
        return NodeTimes { device: children.device, ..NodeTimes::default() };
    }
    if node.kind.on_device() {
        return NodeTimes { device: seconds.unwrap_or(0.0) + children.device, ..NodeTimes::default() };
    }
    let host = seconds.unwrap_or(children.host);
    NodeTimes { host, own_host: (host - children.host).max(0.0), device: children.device }
}

/// The tree as the log has it, with one of each node's times.
pub fn top_down(nodes: &[TreeNode], times: &[NodeTimes], seconds_of: fn(&NodeTimes) -> f64) -> Vec<Branch> {
    let branch = |node: usize| Branch {
        parent: parent_of(nodes, node),
        node,
        seconds: seconds_of(&times[node]),
        calls: nodes[node].calls,
    };
    (0..nodes.len()).map(branch).collect()
}

/// The tree upside down. Each root sums the own host time of all timers of one name, and its children are their callers.
pub fn bottom_up(nodes: &[TreeNode], times: &[NodeTimes]) -> Vec<Branch> {
    let mut timers: Vec<usize> = (0..nodes.len()).filter(|&node| times[node].own_host > 0.0).collect();
    largest_first(&mut timers, |&node| times[node].own_host);
    let mut branches: Vec<Branch> = Vec::new();
    let mut index_by_parent_and_name = FxHashMap::default();
    for timer in timers {
        let callers = if branches.len() < MAX_ROWS_WITH_CALLERS { MAX_CALLERS } else { 0 };
        let timer_and_callers = std::iter::successors(Some(timer), |&node| parent_of(nodes, node)).take(1 + callers);
        let mut parent = None;
        for node in timer_and_callers {
            let index = *index_by_parent_and_name.entry((parent, &nodes[node].name)).or_insert_with(|| {
                branches.push(Branch { parent, node, seconds: 0.0, calls: 0 });
                branches.len() - 1
            });
            branches[index].seconds += times[timer].own_host;
            branches[index].calls = branches[index].calls.saturating_add(nodes[timer].calls);
            parent = Some(index);
        }
    }
    branches
}

/// A branch with its place in the icicle.
pub struct LaidOutBranch<'a> {
    pub branch: &'a Branch,
    pub depth: usize,
    pub x: [f64; 2],
    index: usize,
}

/// The branches in the order of a table: each is followed by its children, the heaviest first.
pub fn lay_out(branches: &[Branch]) -> Vec<LaidOutBranch<'_>> {
    let mut heaviest_first: Vec<usize> = (0..branches.len()).collect();
    largest_first(&mut heaviest_first, |&index| branches[index].seconds);
    let mut roots = Vec::new();
    let mut children = vec![Vec::new(); branches.len()];
    for index in heaviest_first {
        match branches[index].parent {
            Some(parent) => children[parent].push(index),
            None => roots.push(index),
        }
    }
    // A tree may be a thousand levels deep, so it is walked with a stack and not by recursion.
    let mut pending = place_siblings_last_first(branches, &roots, 0, [0.0, f64::INFINITY]);
    let mut laid_out = Vec::new();
    while let Some(next) = pending.pop() {
        pending.extend(place_siblings_last_first(branches, &children[next.index], next.depth + 1, next.x));
        laid_out.push(next);
    }
    laid_out
}

/// Siblings that together outlast their parent, as threads do, are narrowed to fit between its edges.
fn place_siblings_last_first<'a>(
    branches: &'a [Branch],
    siblings: &[usize],
    depth: usize,
    [left, right]: [f64; 2],
) -> Vec<LaidOutBranch<'a>> {
    let total_seconds: f64 = siblings.iter().map(|&index| branches[index].seconds).sum();
    let scale = if total_seconds > right - left { (right - left) / total_seconds } else { 1.0 };
    let mut end = left + total_seconds * scale;
    let mut placed = Vec::new();
    for &index in siblings.iter().rev() {
        let branch = &branches[index];
        let start = (end - branch.seconds * scale).max(left);
        placed.push(LaidOutBranch { branch, depth, x: [start, end], index });
        end = start;
    }
    placed
}
