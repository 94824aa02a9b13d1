//! The summary tables of one `nsys stats` report, gathered into one section.

use offlens_model::{
    CallKind, Cause, Content, Direction, Layer, Names, SectionKind, Vendor,
    record::{ArrayRef, Cite, CopyRecord, Occurrence},
};
use rustc_hash::FxHashMap;

use crate::{
    line::cite_evidence,
    output::ReaderOutput,
    profiler::{Activity, Call, Report, Summed, activity, call},
    scan::contains_in_any_case,
    table::{Field, Row},
};

const MISMATCH: &str = "The tables of copies by time and by size count different numbers of copies, so they are not of one run. The later one is left out.";
const UNRECORDED: &str = "The program launched kernels, but Nsight Systems recorded none, as happens under WSL or with a driver newer than the tool. Update Nsight Systems and profile again.";

/// What a table lists.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Subject {
    Kernels,
    CopyTimes,
    CopySizes,
    /// Kernels, copies and perhaps API calls, with a column that says which.
    Mixed,
    Host(Layer),
}

impl Subject {
    /// Most versions print the same header over several tables, so the title and first row help.
    pub fn of(row: &Row, titled: Option<Layer>) -> Self {
        let is = |field, word| contains_in_any_case(row.table.title(field), word);
        let name = row.raw(Field::Name);
        if row.table.has(Field::Bytes) {
            Self::CopySizes
        } else if is(Field::Kind, "category") {
            Self::Mixed
        } else if is(Field::Name, "range") || is(Field::Kind, "source") || name.starts_with("MPI_") {
            Self::Host(Layer::Range)
        } else if is(Field::Name, "operation") || is(Field::Count, "operations") {
            Self::CopyTimes
        } else if let (None, true) = (titled, is(Field::Count, "instances")) {
            Self::Kernels
        } else {
            Self::Host(call(name).map(|call| call.layer).or(titled).unwrap_or(Layer::System))
        }
    }

    /// A report has one table of these, so a second begins the next report.
    fn is_single(self) -> bool {
        !matches!(self, Self::Host(Layer::Construct | Layer::Range | Layer::System))
    }
}

pub struct Summary {
    pub report: Report,
    listed: Vec<Subject>,
    /// Times and sizes of copies come in two tables, in different orders.
    copies: Vec<Summed>,
    copy_indices: FxHashMap<String, usize>,
    migrated: [Option<u64>; 2],
    pub no_kernels: bool,
}

impl Summary {
    pub fn new(content: Content, title: &str, cite: &Cite) -> Self {
        let report = Report::new(SectionKind::new("nsys", content), title, Some(Vendor::Nvidia), cite);
        Self {
            report,
            listed: Vec::new(),
            copies: Vec::new(),
            copy_indices: FxHashMap::default(),
            migrated: [None; 2],
            no_kernels: false,
        }
    }

    /// False where this report has such a table already.
    pub fn begin_table(&mut self, subject: Subject) -> bool {
        if self.listed.contains(&subject) {
            return !subject.is_single();
        }
        self.listed.push(subject);
        let scope = &mut self.report.section().scope;
        scope.launches |= matches!(subject, Subject::Kernels | Subject::Mixed);
        scope.copies |= matches!(subject, Subject::CopyTimes | Subject::CopySizes | Subject::Mixed);
        true
    }

    pub fn row(&mut self, subject: Subject, row: &Row, cite: &Cite, names: &mut Names) -> Option<()> {
        let summed = Summed::read(row, cite)?;
        names.count_row();
        let host = match subject {
            Subject::Host(layer) => Some(layer),
            Subject::Mixed => row.raw(Field::Kind).ends_with("API").then_some(Layer::Api),
            _ => None,
        };
        if !matches!(subject, Subject::Host(_)) {
            self.report.count_share(summed.share);
        }
        if let Some(layer) = host {
            let known = call(&summed.name).filter(|call| call.layer == layer);
            self.report.summed_call(names, &summed, known.unwrap_or(Call::other(layer)))
        } else if matches!(subject, Subject::CopyTimes | Subject::CopySizes) {
            (!matches!(activity(&summed.name), Activity::Cut | Activity::Kernel)).then(|| self.join_copy(summed, cite))
        } else {
            self.report.summed(names, &summed)
        }
    }

    fn join_copy(&mut self, row: Summed, cite: &Cite) {
        let index = *self.copy_indices.entry(row.name.clone()).or_insert(self.copies.len());
        match self.copies.get_mut(index) {
            Some(known) if known.count == row.count => {
                (known.time, known.bytes) = (known.time.or(row.time), known.bytes.or(row.bytes))
            }
            Some(_) => self.report.note(MISMATCH, Some(cite)),
            None => self.copies.push(row),
        }
    }

    pub fn managed_row(&mut self, row: &Row, cite: &Cite) -> Option<()> {
        self.migrated = [Field::Bytes, Field::BytesToHost].map(|field| row.bytes(field));
        let paging = self.report.paging(cite);
        (paging.cpu_faults, paging.gpu_fault_groups) = (row.count(Field::CpuFaults), row.count(Field::GpuFaults));
        Some(())
    }

    pub fn finish(mut self, out: &mut ReaderOutput) {
        for row in &self.copies {
            self.report.summed(&mut out.names, row);
        }
        if !self.report.section().scope.copies {
            self.add_migrations(&out.names);
        }
        let launched = self.report.section().host.calls.iter().any(|call| call.kind == CallKind::Launch);
        if self.no_kernels && launched {
            self.report.incomplete(UNRECORDED, None);
        }
        self.report.section().scope.launches |= self.no_kernels;
        self.report.finish(out);
    }

    /// The tables of copies hold the migrations too, so these totals count only without them.
    fn add_migrations(&mut self, names: &Names) {
        let Some(totals) = self.report.section().gpu.paging.as_ref().map(|paging| paging.evidence.clone()) else {
            return;
        };
        for (direction, bytes) in Direction::BOTH.into_iter().zip(self.migrated).filter(|(_, bytes)| *bytes > Some(0)) {
            let (array, occurrence) = (ArrayRef { bytes, ..ArrayRef::default() }, Occurrence::Summed(1));
            let copy = CopyRecord {
                direction,
                array,
                cause: Cause::Migration,
                bundled: true,
                occurrence,
                ..CopyRecord::default()
            };
            self.report.recorder.copy(names, &cite_evidence(&totals), copy);
        }
    }
}
