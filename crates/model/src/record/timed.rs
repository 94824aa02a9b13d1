//! Keeps timed events one by one while there is room, and as busy time per interval throughout.

use crate::{Density, Direction, Event, Span, TimedEvents, Transfer, limits};

/// The intervals that a run is cut into. Judged: about one for each pixel of a wide chart.
const BINS: usize = 2048;
/// Judged: no profiler's clock is finer than a nanosecond.
const SHORTEST_BIN_SECONDS: f64 = 1e-9;

// The places in each of `Density::bins`.
const UPLOADS: usize = 0;
const DOWNLOADS: usize = 1;
const KERNELS: usize = 2;
const OTHER_WORK: usize = 3;

impl TimedEvents {
    pub(super) fn push(&mut self, span: Span, transfers: &[Transfer]) {
        let end = span.start + span.seconds;
        if !end.is_finite() {
            return;
        }
        let [first, last] = self.extent.get_or_insert([span.start, end]);
        (*first, *last) = (first.min(span.start), last.max(end));
        if self.spans.len() < limits::TIMED_EVENTS {
            self.spans.push(span);
            return;
        }
        if self.density.bins.is_empty() {
            let bin_seconds = ((*last - *first) / BINS as f64).max(SHORTEST_BIN_SECONDS);
            self.density = Density { start: *first, bin_seconds, bins: vec![[0.0; 4]; BINS] };
            for kept in &self.spans {
                self.density.add(kept, transfers);
            }
        }
        self.density.add(&span, transfers);
    }
}

impl Density {
    fn add(&mut self, span: &Span, transfers: &[Transfer]) {
        let lane = match span.event {
            Event::Copy(index) => match transfers[index as usize].direction {
                Direction::ToDevice => UPLOADS,
                Direction::ToHost => DOWNLOADS,
                Direction::Other => OTHER_WORK,
            },
            Event::Launch(_) => KERNELS,
            _ => OTHER_WORK,
        };
        let start = (span.start - self.start).max(0.0);
        let end = start + span.seconds;
        while end > self.bin_seconds * BINS as f64 {
            self.double_bin_width();
        }
        let first = (start / self.bin_seconds) as u32;
        let fits_one_bin = end <= f64::from(first + 1) * self.bin_seconds;
        if fits_one_bin && let Some(bin) = self.bins.get_mut(first as usize) {
            bin[lane] += span.seconds;
            return;
        }
        for bin in first as usize..((end / self.bin_seconds) as usize + 1).min(BINS) {
            let from = bin as f64 * self.bin_seconds;
            self.bins[bin][lane] += (end.min(from + self.bin_seconds) - start.max(from)).max(0.0);
        }
    }

    fn double_bin_width(&mut self) {
        self.bins = self.bins.chunks(2).map(|pair| std::array::from_fn(|lane| pair[0][lane] + pair[1][lane])).collect();
        self.bins.resize(BINS, [0.0; 4]);
        self.bin_seconds *= 2.0;
    }
}
