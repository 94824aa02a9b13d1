//! The rows and totals of one report of the kernel timer, as text or as JSON.

use offlens_model::{Evidence, Names, record::Citation};

use super::{
    report::{KokkosReport, TimedRow},
    timer::FORMAT,
};
use crate::{line::cite_evidence, output::ReaderOutput};

/// The rows of a whole table reach this share of its total. Judged: it allows for figures with three decimals.
const MIN_LISTED_SHARE: f64 = 0.995;
/// A row tells a total only from this percentage on, and with this many seconds. Judged: both then have three digits.
const MIN_TELLING_PERCENT: f64 = 0.1;
const MIN_TELLING_SECONDS: f64 = 0.001;
/// The JSON prints its totals with three decimals.
const ROUNDING_SECONDS: f64 = 0.0005;

const ROWS_MISSING: &str = "The kernels of the Kokkos kernel timer add up to less than its total, so rows are missing \
    and the totals are too low. Paste the whole table.";
const NO_SUMMARY: &str = "The kernel timer's summary is missing, so offlens calculated the wall time from the time and the percentage \
     of one row.";

pub struct TimerTable {
    pub report: KokkosReport,
    pub wall_seconds: Option<f64>,
    pub total_kernel_seconds: Option<f64>,
    pub total_calls: Option<u64>,
    pub has_kernels: bool,
    /// The first row, or else the first line of the summary.
    evidence: Evidence,
    listed_seconds: f64,
    listed_calls: u64,
    /// The longest row, from whose percentages the totals follow where the summary is cut off.
    longest_row: Option<RowShares>,
}

#[derive(Clone, Copy)]
pub struct RowShares {
    pub seconds: f64,
    pub percent_of_kernels: f64,
    pub percent_of_run: f64,
}

impl TimerTable {
    pub fn new(cite: &Citation) -> Self {
        Self {
            report: KokkosReport::new("kokkos-timer", FORMAT.name, cite),
            wall_seconds: None,
            total_kernel_seconds: None,
            total_calls: None,
            has_kernels: false,
            evidence: cite.evidence(),
            listed_seconds: 0.0,
            listed_calls: 0,
            longest_row: None,
        }
    }

    pub fn add(&mut self, row: &TimedRow, is_region: bool, names: &mut Names) {
        self.report.lists.section().last = row.cite.at;
        if is_region {
            return self.report.add_region(row, names);
        }
        self.has_kernels = true;
        self.listed_seconds += row.seconds;
        self.listed_calls = self.listed_calls.saturating_add(row.calls);
        self.report.add_kernel(row, names);
    }

    pub fn add_shares(&mut self, shares: RowShares) {
        if self.longest_row.is_none_or(|longest| shares.seconds > longest.seconds) {
            self.longest_row = Some(shares);
        }
    }

    fn total_by(&self, percent: fn(&RowShares) -> f64) -> Option<f64> {
        let row = self.longest_row.filter(|row| row.seconds >= MIN_TELLING_SECONDS)?;
        (percent(&row) >= MIN_TELLING_PERCENT).then(|| row.seconds * 100.0 / percent(&row))
    }

    fn kernel_seconds(&self) -> Option<f64> {
        self.total_kernel_seconds.or(self.total_by(|row| row.percent_of_kernels))
    }

    fn lacks_rows(&self) -> bool {
        if let Some(calls) = self.total_calls {
            return self.listed_calls < calls;
        }
        self.kernel_seconds().is_none_or(|total| self.listed_seconds + ROUNDING_SECONDS < MIN_LISTED_SHARE * total)
    }

    pub fn finish(mut self, out: &mut ReaderOutput) {
        let (lacks_rows, derived_wall_seconds) = (self.lacks_rows(), self.total_by(|row| row.percent_of_run));
        if let Some(total) = self.kernel_seconds().filter(|&total| lacks_rows && total > self.listed_seconds) {
            self.report.add_unlisted(total - self.listed_seconds, cite_evidence(&self.evidence), &mut out.names);
        }
        let lists = &mut self.report.lists;
        if lacks_rows {
            lists.mark_incomplete(ROWS_MISSING, None);
        }
        if self.wall_seconds.is_none() && derived_wall_seconds.is_some() {
            lists.note(NO_SUMMARY, None);
        }
        lists.section().wall_seconds = self.wall_seconds.or(derived_wall_seconds);
        self.report.lists.finish(out);
    }
}
