//! Rows of summary tables: many events under one name.

use offlens_model::{
    Evidence, NameId, Names, Shape, Timing,
    record::{ArrayRef, Cite, CopyRecord, LaunchRecord, Occurrence},
};

use super::{Activity, Call, Report, trace::shape};
use crate::{
    line::cite_evidence,
    table::{Field, Row},
};

const CUT: &str = "The percentages of a table add up to less than 100, so rows are missing or stand among those of another process. Paste the whole table, with one file per process.";

/// A row of a summary. It owns its text, so that it can wait for the rest of its report.
#[derive(Clone)]
pub struct Summed {
    pub name: String,
    pub count: u64,
    pub time: Option<Timing>,
    pub bytes: Option<u64>,
    /// Of its table's time.
    pub share: Option<f64>,
    pub shape: Option<Shape>,
    pub evidence: Evidence,
}

impl Summed {
    pub fn new(name: &str, count: u64, time: Option<Timing>, cite: &Cite) -> Self {
        Self { name: name.into(), count, time, bytes: None, share: None, shape: None, evidence: cite.evidence() }
    }

    /// `None` where a figure is missing, or contradicts the others as it does in a row read out of step.
    pub fn read(row: &Row, cite: &Cite) -> Option<Self> {
        let count = row.count(Field::Count)?;
        let figure = |field| if row.table.has(field) { row.number(field).map(Some) } else { Some(None) };
        let (min, max) = (row.number(Field::Min), row.number(Field::Max));
        let time = figure(Field::Seconds)?.map(|seconds| Timing { seconds, min, max });
        if let (Some(time), Some(mean)) = (time, row.number(Field::Mean).filter(|&mean| mean > 0.0)) {
            let expected = mean * count as f64;
            (expected <= 3.0 * time.seconds && time.seconds <= 3.0 * expected).then_some(())?;
        }
        Some(Self {
            // A size that was rounded to nothing is unknown.
            bytes: figure(Field::Bytes)?.map(|bytes| (bytes + 0.5) as u64).filter(|&bytes| bytes > 0),
            share: row.number(Field::Share),
            shape: shape(row),
            ..Self::new(row.text(Field::Name)?, count, time, cite)
        })
    }

    pub fn cite(&self) -> Cite<'_> {
        cite_evidence(&self.evidence)
    }
}

/// The percentages of one table, which tell whether all its rows are there.
#[derive(Default)]
pub struct Shares {
    rows: u64,
    sum: f64,
    /// Some locales lose the fraction of a percentage.
    fractional: bool,
}

impl Report {
    /// Counts a row towards the 100% that its table must reach.
    pub fn count_share(&mut self, share: Option<f64>) {
        let (shares, percent) = (&mut self.shares, share.unwrap_or(1.0) * 100.0);
        shares.rows += 1;
        shares.sum += percent;
        shares.fractional |= (percent - percent.round()).abs() > 1e-6;
    }

    pub fn check_shares(&mut self) {
        let Shares { rows, sum, fractional } = std::mem::take(&mut self.shares);
        let rounding = rows as f64 * if fractional { 0.05 } else { 1.0 };
        // A table whose times are all zero has no shares.
        if sum > 0.0 && sum + rounding < 99.9 {
            self.incomplete(CUT, None);
        }
    }

    /// Adds a row of device work. `None` where its name does not say what it is.
    pub fn summed(&mut self, names: &mut Names, row: &Summed) -> Option<()> {
        let Summed { count, time, bytes, shape, .. } = *row;
        let (cite, occurrence) = (row.cite(), Occurrence::Summed(count));
        let (name, activity) = self.identify(names, &row.name);
        match activity {
            Activity::Kernel => {
                // Two rows are two kernels, even where the tool cut their names to the same text.
                let is_cut = shape.is_none() && (row.name.ends_with('…') || row.name.ends_with("..."));
                let name = if is_cut { self.numbered(names, name) } else { name };
                self.recorder.launch(
                    names,
                    &cite,
                    LaunchRecord { name: Some(name), shape, time, occurrence, ..LaunchRecord::default() },
                );
            }
            Activity::Copy(direction, cause) => {
                let array = ArrayRef { bytes, ..ArrayRef::default() };
                self.recorder.copy(
                    names,
                    &cite,
                    CopyRecord { direction, array, cause, time, occurrence, ..CopyRecord::default() },
                );
            }
            Activity::Fill => self.recorder.fill(&cite, time, occurrence),
            Activity::GpuFault | Activity::CpuFault | Activity::Thrash => {
                self.count_faults(&cite, activity, count, time.map(|time| time.seconds));
            }
            Activity::Nothing => {}
            Activity::Cut => return None,
        }
        Some(())
    }

    /// The name itself at its first use, then the name with a number.
    fn numbered(&mut self, names: &mut Names, name: NameId) -> NameId {
        match self.cut_names.entry(name).and_modify(|uses| *uses += 1).or_insert(1) {
            1 => name,
            nth => names.id(&format!("{} #{nth}", names.get(name))),
        }
    }

    /// Adds a row of host time.
    pub fn summed_call(&mut self, names: &mut Names, row: &Summed, call: Call) -> Option<()> {
        self.call(names, &row.cite(), &row.name, call, row.count, row.time?);
        Some(())
    }
}
