//! The stretch of a chart of lanes that is in sight.

/// The narrowest window, as a fraction of the whole. Judged: it shows a microsecond of a run of a quarter of an hour.
const NARROWEST_SHARE: f64 = 1e-9;

#[derive(Clone, Copy, PartialEq)]
pub struct ZoomWindow {
    whole: [f64; 2],
    pub shown: [f64; 2],
}

impl ZoomWindow {
    pub fn new(whole: [f64; 2]) -> Self {
        Self { whole, shown: whole }
    }

    pub fn is_whole(&self) -> bool {
        self.shown == self.whole
    }

    /// Shows as much of this stretch as lies in the whole.
    pub fn show(&mut self, [from, to]: [f64; 2]) {
        let [start, end] = self.whole;
        let length = (to - from).max((end - start) * NARROWEST_SHARE);
        let from = from.min(end - length).max(start);
        self.shown = if length < end - start { [from, from + length] } else { self.whole };
    }

    pub fn reset(&mut self) {
        self.shown = self.whole;
    }

    /// Multiplies the length, keeping still the point at this fraction of it.
    pub fn zoom(&mut self, factor: f64, pivot: f64) {
        let [from, to] = self.shown;
        let pivot = from + (to - from) * pivot.clamp(0.0, 1.0);
        self.show([from, to].map(|edge| pivot + (edge - pivot) * factor));
    }

    /// Moves by a fraction of the length.
    pub fn pan(&mut self, fraction: f64) {
        let [from, to] = self.shown;
        self.show([from, to].map(|edge| edge + (to - from) * fraction));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn zooming_keeps_the_pivot_and_panning_stops_at_the_ends() {
        let mut window = ZoomWindow::new([0.0, 8.0]);
        window.zoom(0.5, 0.25);
        assert_eq!(window.shown, [1.0, 5.0]);
        window.pan(10.0);
        assert_eq!(window.shown, [4.0, 8.0]);
        window.zoom(3.0, 0.5);
        assert!(window.is_whole());
    }
}
