//! Rows of summary tables: many events under one name.

use offlens_model::{
    Evidence, NameId, Names, Shape, Timing,
    record::{ArrayRef, Citation, CopyRecord, LaunchRecord, Occurrence},
};

use super::{CallClass, DeviceActivity, ProfilerSection, shape_of_row};
use crate::{
    line::cite_evidence,
    scan::ends_with_any,
    table::{Field, TableRow},
};

/// Judged: rounding never puts a row's total this far from its mean times its count, but a cell out of step does.
const MAX_TOTAL_TO_MEAN_MISMATCH: f64 = 3.0;
/// Tools print a percentage with at least one decimal, so each row may be this many points too low.
const ROUNDING_OF_FRACTIONAL_PERCENT: f64 = 0.05;
/// Some locales lose the fraction, and with it up to a whole point.
const ROUNDING_OF_WHOLE_PERCENT: f64 = 1.0;
/// Judged: percentages that reach this after rounding are those of a whole table.
const MIN_PERCENT_OF_WHOLE_TABLE: f64 = 99.9;
/// Judged: a percentage this close to a whole number is one, but for the error of floating point.
const WHOLE_PERCENT_TOLERANCE: f64 = 1e-6;

const ROWS_MISSING: &str = "The percentages of a table add up to less than 100. So rows are missing, or they are \
     mixed with the rows of another process. Paste the whole table, with one file per process.";

/// A row of a summary. It owns its text, so that it can wait for the rest of its report.
#[derive(Clone)]
pub struct SummedRow {
    pub name: String,
    pub count: u64,
    pub time: Option<Timing>,
    pub bytes: Option<u64>,
    /// Its share of its table's time.
    pub share: Option<f64>,
    pub shape: Option<Shape>,
    pub evidence: Evidence,
}

impl SummedRow {
    pub fn new(name: &str, count: u64, time: Option<Timing>, cite: &Citation) -> Self {
        Self { name: name.into(), count, time, bytes: None, share: None, shape: None, evidence: cite.evidence() }
    }

    /// `None` where a figure is missing, or contradicts the others as it does in a row read out of step.
    pub fn read(row: &TableRow, cite: &Citation) -> Option<Self> {
        let count = row.count(Field::Count)?;
        // A column that the table has must be readable.
        let seconds = if row.table.has(Field::Seconds) { Some(row.number(Field::Seconds)?) } else { None };
        let bytes = if row.table.has(Field::Bytes) { Some(row.bytes(Field::Bytes)?) } else { None };
        let time = seconds.map(|seconds| Timing { seconds, min: row.number(Field::Min), max: row.number(Field::Max) });
        if let (Some(seconds), Some(mean)) = (seconds, row.number(Field::Mean))
            && mean > 0.0
        {
            let expected = mean * count as f64;
            if expected > MAX_TOTAL_TO_MEAN_MISMATCH * seconds || seconds > MAX_TOTAL_TO_MEAN_MISMATCH * expected {
                return None;
            }
        }
        Some(Self {
            // A size that was rounded to nothing is unknown.
            bytes: bytes.filter(|&bytes| bytes > 0),
            share: row.number(Field::Share),
            shape: shape_of_row(row),
            ..Self::new(row.text(Field::Name)?, count, time, cite)
        })
    }

    pub fn cite(&self) -> Citation<'_> {
        cite_evidence(&self.evidence)
    }
}

/// The percentages of one table, which tell whether all its rows are there.
#[derive(Default)]
pub struct ShareSum {
    rows: u64,
    percent: f64,
    has_fractions: bool,
}

impl ProfilerSection {
    /// Counts a row towards the 100% that its table must reach. A row without a share ends the doubt.
    pub fn count_share(&mut self, share: Option<f64>) {
        let percent = share.unwrap_or(1.0) * 100.0;
        self.share_sum.rows += 1;
        self.share_sum.percent += percent;
        self.share_sum.has_fractions |= (percent - percent.round()).abs() > WHOLE_PERCENT_TOLERANCE;
    }

    pub(super) fn check_shares(&mut self) {
        let ShareSum { rows, percent, has_fractions } = std::mem::take(&mut self.share_sum);
        let rounding = if has_fractions { ROUNDING_OF_FRACTIONAL_PERCENT } else { ROUNDING_OF_WHOLE_PERCENT };
        // A table whose times are all zero has no shares.
        if percent > 0.0 && percent + rows as f64 * rounding < MIN_PERCENT_OF_WHOLE_TABLE {
            self.mark_incomplete(ROWS_MISSING, None);
        }
    }

    /// Adds a row of device work. `None` where its name does not say what it is.
    pub fn add_device_summary(&mut self, names: &mut Names, row: &SummedRow) -> Option<()> {
        let SummedRow { count, time, bytes, shape, .. } = *row;
        let cite = row.cite();
        let occurrence = Occurrence::Summed(count);
        let (name, activity) = self.identify(names, &row.name);
        match activity {
            DeviceActivity::Kernel => {
                // Two rows are two kernels, even where the tool cut their names to the same text.
                let is_cut = shape.is_none() && ends_with_any(&row.name, &["…", "..."]);
                let name = if is_cut { self.number_cut_name(names, name) } else { name };
                let launch = LaunchRecord { name: Some(name), shape, time, occurrence, ..LaunchRecord::default() };
                self.recorder.launch(names, &cite, launch);
            }
            DeviceActivity::Copy(direction, cause) => {
                let array = ArrayRef { bytes, ..ArrayRef::default() };
                let copy = CopyRecord { direction, array, cause, time, occurrence, ..CopyRecord::default() };
                self.recorder.copy(names, &cite, copy);
            }
            DeviceActivity::Fill => self.recorder.fill(&cite, time, occurrence),
            DeviceActivity::GpuFault | DeviceActivity::CpuFault | DeviceActivity::Thrash => {
                self.count_faults(&cite, activity, count, time.map(|time| time.seconds));
            }
            DeviceActivity::Nothing => {}
            DeviceActivity::Cut => return None,
        }
        Some(())
    }

    /// The name itself at its first use, and after that the name with a number.
    fn number_cut_name(&mut self, names: &mut Names, name: NameId) -> NameId {
        let uses = self.uses_of_cut_names.entry(name).or_default();
        *uses += 1;
        if *uses == 1 { name } else { names.id(&format!("{} #{uses}", names.get(name))) }
    }

    /// Adds a row of host time. `None` where it has no time.
    pub fn add_call_summary(&mut self, names: &mut Names, row: &SummedRow, class: CallClass) -> Option<()> {
        self.add_call(names, &row.cite(), &row.name, class, row.count, row.time?);
        Some(())
    }
}
