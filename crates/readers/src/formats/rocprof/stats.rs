//! Tables of totals. Kernels, copies, API calls and ranges all have one header, and a paste has no
//! file name, so a table is known by its rows.

use offlens_model::{Layer, Names};
use rustc_hash::FxHashMap;

use crate::profiler::{CallClass, DAMAGED_ROW, ProfilerSection, SummedRow, classify_call};

const DOMAINS_ONLY: &str = "This table has only the totals of each domain. Add the files ending in `kernel_stats.csv` and `memory_copy_stats.csv`.";

/// What the rows of a table, or of one domain in it, are.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum StatsSubject {
    Device,
    Host,
    Domains,
}

impl StatsSubject {
    pub fn of_domain(domain: &str) -> Self {
        if matches!(domain, "KERNEL_DISPATCH" | "MEMORY_COPY") { Self::Device } else { Self::Host }
    }

    fn of_rows(rows: &[SummedRow]) -> Self {
        let is_domain = |name: &str| {
            matches!(name, "KERNEL_DISPATCH" | "MEMORY_COPY" | "MEMORY_ALLOCATION" | "SCRATCH_MEMORY")
                || name.ends_with("_API")
        };
        let is_library_call = |name: &str| {
            ["roctx", "nccl"].iter().any(|start| name.strip_prefix(start).is_some_and(|rest| !rest.contains("Kernel")))
        };
        let call_count = rows.iter().filter(|row| classify_call(&row.name).is_some()).count();
        let most_are_calls = call_count * 2 > rows.len();
        if rows.iter().all(|row| is_domain(&row.name)) {
            Self::Domains
        } else if most_are_calls
            || rows.iter().any(|row| is_library_call(&row.name) || row.name.starts_with("SCRATCH_MEMORY_"))
        {
            Self::Host
        } else {
            Self::Device
        }
    }
}

/// The rows of one process.
#[derive(Default)]
pub struct ProcessStats {
    /// These wait for the end of their table, when all of them show what they are.
    rows_without_domain: Vec<SummedRow>,
    /// The combined table of `--summary` repeats the tables of the domains.
    figures_by_name: FxHashMap<String, (u64, Option<f64>)>,
}

impl ProcessStats {
    /// Whether a row of this name was there with other figures, so that this one is another run's.
    pub fn contradicts(&self, row: &SummedRow) -> bool {
        self.figures_by_name.get(&row.name).is_some_and(|&figures| figures != figures_of(row))
    }

    pub fn add(
        &mut self,
        row: SummedRow,
        subject: Option<StatsSubject>,
        report: &mut ProfilerSection,
        names: &mut Names,
    ) {
        let Some(subject) = subject else {
            self.rows_without_domain.push(row);
            return;
        };
        let is_new = self.figures_by_name.insert(row.name.clone(), figures_of(&row)).is_none();
        if is_new {
            record(&row, subject, report, names);
        }
    }

    pub fn end_table(&mut self, report: &mut ProfilerSection, names: &mut Names) {
        let subject = StatsSubject::of_rows(&self.rows_without_domain);
        for row in self.rows_without_domain.drain(..) {
            if subject == StatsSubject::Device {
                report.count_share(row.share);
            }
            record(&row, subject, report, names);
        }
    }
}

fn figures_of(row: &SummedRow) -> (u64, Option<f64>) {
    (row.count, row.time.map(|time| time.seconds))
}

fn record(row: &SummedRow, subject: StatsSubject, report: &mut ProfilerSection, names: &mut Names) {
    let read = match subject {
        StatsSubject::Device => report.add_device_summary(names, row),
        StatsSubject::Host => {
            report.add_call_summary(names, row, classify_call(&row.name).unwrap_or(CallClass::other(Layer::Range)))
        }
        StatsSubject::Domains => return report.note(DOMAINS_ONLY, Some(&row.cite())),
    };
    if read.is_none() {
        report.mark_incomplete(DAMAGED_ROW, Some(&row.cite()));
    }
}
