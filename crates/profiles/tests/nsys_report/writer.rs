//! Writes small reports, for the events that no measured one holds.

use crate::nsight::{Fields, push_varint};

pub const PID: u64 = 700;

pub fn global_id(pid: u64) -> u64 {
    1 << 48 | pid << 24 | pid
}

pub struct Report {
    pub session: Fields,
    pub compression: &'static str,
    pub events: Vec<Fields>,
    pub strings: Vec<String>,
    /// So many more events are stated than there are.
    pub missing_events: u64,
}

impl Default for Report {
    fn default() -> Self {
        let session = Fields::numbers(&[(17, 0), (18, 1_000_000)]).with(2, Fields::default().with(9, "node7"));
        Self { session, compression: "lz4", events: Vec::new(), strings: Vec::new(), missing_events: 0 }
    }
}

impl Report {
    pub fn string(&mut self, text: &str) -> u64 {
        self.strings.push(text.into());
        self.strings.len() as u64 - 1
    }

    pub fn event(&mut self, field: u64, body: Fields) {
        self.events.push(Fields::default().with(field, body));
    }

    /// A call of the driver, from `start` to 10 ns later. Its start is also its correlation.
    pub fn call(&mut self, pid: u64, start: u64, name: &str) {
        let name = self.string(name);
        let numbers = [(1, start), (2, start + 10), (3, start), (6, 1), (7, name), (13, global_id(pid))];
        self.event(108, Fields::numbers(&numbers));
    }

    /// What the GPU does for the call at `call_start`.
    pub fn work(&mut self, pid: u64, call_start: u64, field: u64, work: Fields) {
        let numbers = [(1, call_start + 20), (2, call_start + 70), (3, call_start), (8, global_id(pid))];
        self.event(107, Fields::numbers(&numbers).with(field, work));
    }

    pub fn launch(&mut self, pid: u64, start: u64) {
        self.call(pid, start, "cuLaunchKernel");
        let name = self.string("solve");
        self.work(pid, start, 101, Fields::numbers(&[(1, name)]));
    }

    pub fn environment(&mut self, pid: u64, variables: &str) {
        let variables = self.string(variables);
        self.event(113, Fields::numbers(&[(2, global_id(pid)), (13, variables)]));
    }

    pub fn message(&mut self, text: &str) {
        self.event(110, Fields::numbers(&[(5, global_id(PID))]).with(4, text));
    }

    pub fn bytes(&self) -> Vec<u8> {
        let counts = [(1, self.events.len() as u64 + self.missing_events), (3, self.strings.len() as u64)];
        let mut frames = [plain(&self.session), plain(&Fields::numbers(&counts))].concat();
        frames.extend(self.events.chunks(3).flat_map(|events| packed(&Fields::list(1, events))));
        let offsets = Fields::numbers(&[(2, frames.len() as u64)]).with(1, self.compression);
        frames.extend(packed(&Fields::list(1, &self.strings)));

        let mut file = b"NVIDIA Tegra Profiler Report 1.".to_vec();
        let data = [b"QDTEXT00", &frames[..]].concat();
        let sections = [("Raw Sampling Data", data), ("Sampling Data Offsets", offsets.0)].map(|(name, content)| {
            let entry = Fields::numbers(&[(2, file.len() as u64), (3, content.len() as u64)]).with(1, name);
            file.extend(content);
            entry
        });
        [&file, &Fields::list(1, sections).0, &(file.len() as u64).to_le_bytes()[..], b"U3w[END]"].concat()
    }
}

fn plain(message: &Fields) -> Vec<u8> {
    let mut frame = Vec::new();
    push_varint(&mut frame, message.0.len() as u64);
    [frame, message.0.clone()].concat()
}

fn packed(message: &Fields) -> Vec<u8> {
    let inner = plain(message);
    let block = lz4_flex::block::compress(&inner);
    let mut lengths = Vec::new();
    push_varint(&mut lengths, block.len() as u64);
    push_varint(&mut lengths, inner.len() as u64);
    [lengths, block].concat()
}
