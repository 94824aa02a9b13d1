//! The summary tables of one `nsys stats` report, gathered into one section.

use offlens_model::{
    CallKind, Cause, Content, Direction, Layer, Names, SectionKind, Vendor,
    record::{ArrayRef, Citation, CopyRecord, Occurrence},
};
use rustc_hash::FxHashMap;

use crate::{
    line::cite_evidence,
    output::ReaderOutput,
    profiler::{CallClass, DeviceActivity, ProfilerSection, SummedRow, classify_activity, classify_call},
    scan::contains_in_any_case,
    table::{Field, TableRow},
};

const MISMATCH: &str = "The tables of copies by time and by size count different numbers of copies, so they are not \
     from one run. offlens leaves out the later table.";
const UNRECORDED: &str = "The program launched kernels, but Nsight Systems recorded none. This happens under WSL, \
     or with a driver that is newer than the tool. Update Nsight Systems and profile again.";

/// What a table lists.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum NsysSubject {
    Kernels,
    CopyTimes,
    CopySizes,
    /// Kernels, copies and perhaps API calls, with a column that says which.
    Mixed,
    Host(Layer),
}

impl NsysSubject {
    /// Most versions print the same header over several tables, so the title and first row help.
    pub fn of(row: &TableRow, layer_in_title: Option<Layer>) -> Self {
        let title_has = |field, word| contains_in_any_case(row.table.title(field), word);
        let name = row.raw_text(Field::Name);
        if row.table.has(Field::Bytes) {
            Self::CopySizes
        } else if title_has(Field::Kind, "category") {
            Self::Mixed
        } else if title_has(Field::Name, "range") || title_has(Field::Kind, "source") || name.starts_with("MPI_") {
            Self::Host(Layer::Range)
        } else if title_has(Field::Name, "operation") || title_has(Field::Count, "operations") {
            Self::CopyTimes
        } else if layer_in_title.is_none() && title_has(Field::Count, "instances") {
            Self::Kernels
        } else {
            Self::Host(classify_call(name).map(|call| call.layer).or(layer_in_title).unwrap_or(Layer::System))
        }
    }

    fn comes_once_per_report(self) -> bool {
        !matches!(self, Self::Host(Layer::Construct | Layer::Range | Layer::System))
    }
}

pub struct NsysSummary {
    pub report: ProfilerSection,
    listed_subjects: Vec<NsysSubject>,
    /// Times and sizes of copies come in two tables, in different orders.
    copies: Vec<SummedRow>,
    copy_indices: FxHashMap<String, usize>,
    /// The totals of managed memory, in the order of [`Direction::BOTH`].
    migrated_bytes: [Option<u64>; 2],
    pub says_no_kernels: bool,
}

impl NsysSummary {
    pub fn new(content: Content, title: &str, cite: &Citation) -> Self {
        let report = ProfilerSection::new(SectionKind::new("nsys", content), title, Some(Vendor::Nvidia), cite);
        Self {
            report,
            listed_subjects: Vec::new(),
            copies: Vec::new(),
            copy_indices: FxHashMap::default(),
            migrated_bytes: [None; 2],
            says_no_kernels: false,
        }
    }

    /// Whether a table of this subject must be the next report's.
    pub fn is_ended_by(&self, subject: NsysSubject) -> bool {
        subject.comes_once_per_report() && self.listed_subjects.contains(&subject)
    }

    pub fn begin_table(&mut self, subject: NsysSubject) {
        if !self.listed_subjects.contains(&subject) {
            self.listed_subjects.push(subject);
        }
        let scope = &mut self.report.section().scope;
        scope.launches |= matches!(subject, NsysSubject::Kernels | NsysSubject::Mixed);
        scope.copies |= matches!(subject, NsysSubject::CopyTimes | NsysSubject::CopySizes | NsysSubject::Mixed);
    }

    pub fn add_row(&mut self, subject: NsysSubject, row: &TableRow, cite: &Citation, names: &mut Names) -> Option<()> {
        let summary_row = SummedRow::read(row, cite)?;
        names.count_row();
        let host_layer = match subject {
            NsysSubject::Host(layer) => Some(layer),
            NsysSubject::Mixed => row.raw_text(Field::Kind).ends_with("API").then_some(Layer::Api),
            _ => None,
        };
        if !matches!(subject, NsysSubject::Host(_)) {
            self.report.count_share(summary_row.share);
        }
        if let Some(layer) = host_layer {
            let known = classify_call(&summary_row.name).filter(|call| call.layer == layer);
            self.report.add_call_summary(names, &summary_row, known.unwrap_or(CallClass::other(layer)))
        } else if matches!(subject, NsysSubject::CopyTimes | NsysSubject::CopySizes) {
            if matches!(classify_activity(&summary_row.name), DeviceActivity::Cut | DeviceActivity::Kernel) {
                return None;
            }
            self.join_copy(summary_row, cite);
            Some(())
        } else {
            self.report.add_device_summary(names, &summary_row)
        }
    }

    fn join_copy(&mut self, row: SummedRow, cite: &Citation) {
        let index = *self.copy_indices.entry(row.name.clone()).or_insert(self.copies.len());
        match self.copies.get_mut(index) {
            Some(known) if known.count == row.count => {
                known.time = known.time.or(row.time);
                known.bytes = known.bytes.or(row.bytes);
            }
            Some(_) => self.report.note(MISMATCH, Some(cite)),
            None => self.copies.push(row),
        }
    }

    pub fn add_managed_row(&mut self, row: &TableRow, cite: &Citation) {
        self.migrated_bytes = [Field::Bytes, Field::BytesToHost].map(|field| row.bytes(field));
        let paging = self.report.paging(cite);
        paging.cpu_faults = row.count(Field::CpuFaults);
        paging.gpu_fault_groups = row.count(Field::GpuFaults);
    }

    pub fn finish(mut self, out: &mut ReaderOutput) {
        for row in &self.copies {
            self.report.add_device_summary(&mut out.names, row);
        }
        if !self.report.section().scope.copies {
            self.add_migrations(&out.names);
        }
        let host = &self.report.section().host;
        let launched = host.calls.iter().any(|call| call.kind == CallKind::Launch);
        // Kernels in graphs are missing for another reason, which the analysis gives.
        if self.says_no_kernels && launched && host.graph_launches == 0 {
            self.report.mark_incomplete(UNRECORDED, None);
        }
        self.report.section().scope.launches |= self.says_no_kernels;
        self.report.finish(out);
    }

    /// The tables of copies hold the migrations too, so these totals count only without them.
    fn add_migrations(&mut self, names: &Names) {
        let Some(totals) = self.report.section().gpu.paging.as_ref().map(|paging| paging.evidence.clone()) else {
            return;
        };
        for (direction, bytes) in
            Direction::BOTH.into_iter().zip(self.migrated_bytes).filter(|(_, bytes)| *bytes > Some(0))
        {
            let copy = CopyRecord {
                direction,
                array: ArrayRef { bytes, ..ArrayRef::default() },
                cause: Cause::Migration,
                bundled: true,
                occurrence: Occurrence::Summed(1),
                ..CopyRecord::default()
            };
            self.report.recorder.copy(names, &cite_evidence(&totals), copy);
        }
    }
}
