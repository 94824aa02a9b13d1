//! What is known of a process, and whether its recording would have shown every launch and every copy.

use std::collections::BTreeMap;

use offlens_model::Position;
use offlens_readers::{ReadError, importing::ProfilerSection};

use super::Rocpd;
use crate::{
    RankInEnvironment,
    importers::database::row::Value,
    trace::{ProcessKey, Trace},
};

const UNTIMED_COPIES: &str = "rocprofv3 timed none of the copies. This happens when the CPU or a kernel of the \
     runtime makes the copies. Their numbers and sizes come from the program's calls.";
const SOME_COPIES_MISSING: &str = "The program asks for more copies than rocprofv3 timed. The CPU or a kernel of the runtime made the others, which are not in the totals.";
const UNKNOWN_DIRECTION: &str = "Some copies are not timed and their calls give no direction, as with `hipMemcpyDefault`. They are not in the totals.";

pub struct Process {
    pub key: ProcessKey,
    pub has_kernels: bool,
    pub has_device: bool,
    pub has_hip_calls: bool,
    /// The calls that copy to or from the host.
    pub calls_over_link: u64,
    pub has_call_without_direction: bool,
    /// The calls that have a timed copy. One call may have several.
    pub timed_calls: u64,
    pub last_timed_call: Option<u64>,
    pub counters: Option<ProfilerSection>,
}

impl Process {
    pub fn shows_gpu_work(&self) -> bool {
        self.has_kernels || self.timed_calls > 0
    }

    /// rocprofv3 traces kernels, copies and calls each on request, and the database does not say which were asked for.
    pub fn finish(self, trace: &mut Trace) {
        let report = trace.report(self.key);
        let (shows_all_copies, note) = if self.timed_calls == 0 && self.has_call_without_direction {
            (false, Some(UNKNOWN_DIRECTION))
        } else if self.timed_calls == 0 {
            (self.has_hip_calls, Some(UNTIMED_COPIES).filter(|_| self.calls_over_link > 0))
        } else if self.timed_calls < self.calls_over_link {
            (false, Some(SOME_COPIES_MISSING))
        } else {
            (true, None)
        };
        if let Some(note) = note {
            report.note(note, None);
        }
        let host = report.host.name();
        let section = report.section();
        section.scope.launches = self.has_kernels;
        section.scope.copies = shows_all_copies;
        if let Some(mut counters) = self.counters {
            section.scope.replayed = true;
            counters.host.add(host.as_deref().unwrap_or_default());
            counters.section().scope.replayed = true;
            counters.section().process = section.process.clone();
            counters.section().platform = section.platform.clone();
            counters.finish(&mut trace.out);
        }
    }
}

impl Rocpd {
    /// Returns an index into all processes. `id` is that of the process's row.
    pub(super) fn process_index(&mut self, id: Option<i64>, at: Position) -> Result<usize, ReadError> {
        if let Some(&index) = self.recording.process_indices.get(&id) {
            return Ok(index);
        }
        // Processes on different hosts can have one pid, so the trace knows them by their index.
        let index = self.processes.len();
        let key = self.trace.process(Some(index as u64), at)?;
        let report = self.trace.report(key);
        let section = report.section();
        section.process.pid = None;
        let node_id = self.recording.process_rows.find(id, |row| {
            let lifetime = row.take_interval().and_then(|lifetime| lifetime.end.checked_sub(lifetime.start));
            let [pid, node_id, environment] = row.take();
            section.wall_seconds = lifetime.filter(|&length| length > 0).map(|length| length as f64 / 1e9);
            section.process.pid = pid.integer();
            rank_in(environment).unwrap_or_default().identify(&mut section.process);
            node_id.integer()
        })?;
        let host = self.recording.nodes.find(node_id, |row| {
            let [host] = row.take();
            host.text().map(String::from)
        })?;
        report.host.add(&host.unwrap_or_default());
        self.recording.process_indices.insert(id, index);
        self.processes.push(Process {
            key,
            has_kernels: false,
            has_device: false,
            has_hip_calls: false,
            calls_over_link: 0,
            has_call_without_direction: false,
            timed_calls: 0,
            last_timed_call: None,
            counters: None,
        });
        Ok(index)
    }
}

fn rank_in(environment: Value) -> Option<RankInEnvironment> {
    let variables: BTreeMap<String, String> = serde_json::from_str(&environment.text()?).ok()?;
    let mut rank = RankInEnvironment::default();
    for (variable, value) in &variables {
        rank.consider(variable, value);
    }
    Some(rank)
}
