//! Links the GPU's work to the calls that asked for it.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::{
    events::{Construct, CopyDetails},
    threads::Activity,
};

/// The latest calls that are remembered, at least. Judged: drivers queue a few thousand launches at most.
const REMEMBERED_CALLS: usize = 1 << 15;

/// A call that gave the GPU work.
#[derive(Clone, Copy, Debug)]
pub struct Request {
    pub start: i64,
    pub thread: usize,
    pub activity: Activity,
    pub construct: Option<Construct>,
    pub copy: Option<CopyDetails>,
    pub launches_graph: bool,
}

/// A request stays after its work was seen, because a graph's kernels all share one.
#[derive(Default)]
pub struct Requests {
    recent: FxHashMap<u64, Request>,
    earlier: FxHashMap<u64, Request>,
    /// For files that do not number their copies.
    unmatched_copies: VecDeque<Request>,
}

impl Requests {
    /// `correlation` is zero where the call has none. A call that `blocks` leaves no earlier copy pending.
    pub fn add(&mut self, correlation: u64, request: Request, blocks: bool) {
        if request.copy.is_some() {
            if blocks || self.unmatched_copies.len() >= REMEMBERED_CALLS {
                self.unmatched_copies.clear();
            }
            self.unmatched_copies.push_back(request);
        }
        if correlation == 0 {
            return;
        }
        if self.recent.len() >= REMEMBERED_CALLS {
            std::mem::swap(&mut self.recent, &mut self.earlier);
            self.recent.clear();
        }
        self.recent.entry(correlation).or_insert(request);
    }

    pub fn find(&mut self, correlation: u64, is_copy: bool) -> Option<Request> {
        if correlation == 0 {
            return if is_copy { self.unmatched_copies.pop_front() } else { None };
        }
        self.recent.get(&correlation).or_else(|| self.earlier.get(&correlation)).copied()
    }
}
