//! Records the rows of an `NV_ACC_TIME` report, a region at a time: only all of its rows show why it copied.

use offlens_model::{
    Cause, Direction, Evidence, Kernel, Name, Names, Shape, Timing,
    record::{CopyRecord, LaunchRecord, Occurrence, Site},
};

use super::timing_lines::{RegionKind, TimedItem};
use crate::{line::cite_evidence, runtime::RuntimeSection};

/// Judged: beside a reduction, copies that are this short on average move its scalar and no array.
const MAX_SCALAR_COPY_SECONDS: f64 = 50e-6;
/// Judged: where the row would also hold the construct's arrays, only the bare latency of a copy proves a scalar.
const MAX_SCALAR_COPY_SECONDS_AMID_ARRAYS: f64 = 12e-6;

const KERNEL_IN_DATA_REGION: &str = "A kernel listed under a data region is probably the runtime's own fill, and \
     its line is in the runtime's source. offlens counts it as a kernel.";
const TIMED_ON_HOST: &str = "Some kernels are timed only on the CPU, so their times include the launch.";

/// An entry, with the figures of the lines below it.
pub struct TimingRow {
    pub item: TimedItem,
    pub site: Site,
    pub count: u64,
    pub shape: Option<Shape>,
    pub device_time: Option<Timing>,
    pub elapsed_time: Option<Timing>,
    pub evidence: Evidence,
}

impl TimingRow {
    fn known_site(&self) -> Option<Site> {
        if self.site.line == 0 { None } else { Some(self.site) }
    }

    fn has_mean_below(&self, seconds: f64) -> bool {
        self.device_time.is_some_and(|time| time.seconds < seconds * self.count as f64)
    }
}

/// What the rows of one region have in common.
struct RegionContext {
    /// `None` where the report was cut, so that the rows have no region above them.
    kind: Option<RegionKind>,
    times_entered: Option<u64>,
    has_reduction: bool,
    /// Newer releases list a construct's copies after its kernels, as a data region on the same line.
    continues_reduction: bool,
}

#[derive(Default)]
pub struct RegionRecorder {
    pub trace: RuntimeSection,
    pub has_data_region: bool,
    /// The device time of all rows so far.
    pub listed_seconds: f64,
    /// The site of the previous region, if it had a reduction.
    previous_reduction: Option<Site>,
}

impl RegionRecorder {
    /// `rows` are a region and what ran under it.
    pub fn record(&mut self, rows: &[TimingRow], routine: Option<&Name>, names: &Names) {
        let previous_reduction = self.previous_reduction.take();
        let Some(first) = rows.first() else { return };
        let kind = if let TimedItem::Region(kind) = first.item { Some(kind) } else { None };
        let region = RegionContext {
            kind,
            // A data region is reached once on entry and once on exit.
            times_entered: kind
                .map(|kind| if kind == RegionKind::Data { first.count.div_ceil(2) } else { first.count }),
            has_reduction: rows.iter().any(|row| row.item == TimedItem::Kernel { is_reduction: true }),
            continues_reduction: previous_reduction == Some(first.site),
        };
        if region.has_reduction {
            self.previous_reduction = Some(first.site);
        }
        self.has_data_region |= kind == Some(RegionKind::Data);
        self.trace.section().scope.copies |= kind.is_some_and(|kind| kind != RegionKind::Unspecified);
        for row in rows {
            self.listed_seconds += row.device_time.map_or(0.0, |time| time.seconds);
            match row.item {
                TimedItem::Region(_) => continue,
                TimedItem::Kernel { is_reduction } => {
                    self.record_kernel(row, is_reduction, &region, names).routine = routine.cloned()
                }
                TimedItem::Copies(direction) => self.record_copies(row, direction, &region, names),
            }
            if row.count > 0 && row.device_time.is_none() && row.elapsed_time.is_none() {
                self.trace.section().scope.incomplete = true;
            }
        }
    }

    fn record_kernel(
        &mut self,
        row: &TimingRow,
        is_reduction: bool,
        region: &RegionContext,
        names: &Names,
    ) -> &mut Kernel {
        if region.kind == Some(RegionKind::Data) {
            self.trace.note(KERNEL_IN_DATA_REGION, None);
        }
        let timed_on_host = row.device_time.is_none() && row.elapsed_time.is_some();
        if timed_on_host {
            self.trace.note(TIMED_ON_HOST, None);
        }
        let launch = LaunchRecord {
            name: None,
            site: row.known_site(),
            reduction: is_reduction,
            shape: row.shape,
            time: row.device_time.or(row.elapsed_time),
            occurrence: Occurrence::Summed(row.count),
        };
        let kernel = self.trace.recorder.launch(names, &cite_evidence(&row.evidence), launch);
        kernel.timed_on_host = timed_on_host;
        kernel
    }

    fn record_copies(&mut self, row: &TimingRow, direction: Direction, region: &RegionContext, names: &Names) {
        let moves_scalar = (region.has_reduction && row.has_mean_below(MAX_SCALAR_COPY_SECONDS))
            || (region.continues_reduction && row.has_mean_below(MAX_SCALAR_COPY_SECONDS_AMID_ARRAYS));
        let cause = match region.kind {
            _ if moves_scalar => Cause::Bookkeeping,
            Some(RegionKind::Update) => Cause::Update,
            Some(_) => Cause::Mapping,
            None => Cause::Unknown,
        };
        let occurrence = Occurrence::Summed(row.count);
        let copy = CopyRecord {
            direction,
            site: row.known_site(),
            cause,
            time: row.device_time,
            occurrence,
            ..CopyRecord::default()
        };
        let transfer = self.trace.recorder.copy(names, &cite_evidence(&row.evidence), copy);
        // Each time that the region is entered, its first copy begins a transfer and the others continue it.
        let continuing = row.count.saturating_sub(region.times_entered.unwrap_or(row.count));
        transfer.continuing = transfer.continuing.saturating_add(continuing);
    }
}
