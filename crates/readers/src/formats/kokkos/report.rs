//! Puts the kernels, copies and regions of a report into a section's lists, so that each second is in one of them.
//!
//! | Row | List |
//! |---|---|
//! | a kernel | `kernels`, timed on the host |
//! | a `memset`, or a `deep_copy` of one value | `fills` |
//! | a `deep_copy` between the host and a GPU | `transfers` |
//! | any other `deep_copy` | `calls`, as a copy in the layer of constructs |
//! | rows that are missing, but part of a printed total | `calls`, as one other call in that layer |
//!
//! The initialisation of a view is a kernel or a fill. `calls` lists it again for each view, and has the regions.

use offlens_model::{
    CallKind, Content, Direction, Language, Layer, Names, ProgrammingModel, SectionKind, Timing, Vendor,
    record::{ArrayRef, Citation, CopyRecord, LaunchRecord, Occurrence},
};

use super::labels::{DeepCopy, gpu_in_label, is_initialization, short_label};
use crate::profiler::{CallClass, ProfilerSection};

const MIRROR_ON_GPU: &str = "In a `deep_copy` of this report, a view is named like a CPU mirror but is on the GPU. \
     The tool prints the target's memory space before the arrow, and offlens took the direction from there. If \
     someone retyped the row, the copy may have the opposite direction.";

const UNLISTED_ROWS: &str = "rows that are not listed";

/// All calls of one label in one place.
pub struct TimedRow<'a> {
    pub label: &'a str,
    pub calls: u64,
    pub seconds: f64,
    pub cite: Citation<'a>,
}

pub struct KokkosReport {
    pub lists: ProfilerSection,
}

impl KokkosReport {
    pub fn new(tool: &'static str, title: &str, cite: &Citation) -> Self {
        let mut lists = ProfilerSection::new(SectionKind::new(tool, Content::Dispatches), title, None, cite);
        let section = lists.section();
        section.platform.programming_model = Some(ProgrammingModel::Kokkos);
        section.platform.language = Some(Language::C);
        section.host.function_basis.is_of_timers = true;
        Self { lists }
    }

    pub fn uses_gpu(&mut self) -> &mut Option<bool> {
        &mut self.lists.section().host.function_basis.uses_gpu
    }

    pub fn record_gpu(&mut self, vendor: Option<Vendor>) {
        *self.uses_gpu() = Some(true);
        let device = &mut self.lists.section().platform.device;
        device.vendor = device.vendor.or(vendor);
    }

    fn look_for_gpu(&mut self, label: &str) {
        if let Some(vendor) = gpu_in_label(label) {
            self.record_gpu(Some(vendor));
        }
    }

    fn add_call(&mut self, name: &str, layer: Layer, kind: CallKind, row: &TimedRow, names: &mut Names) {
        self.lists.add_call(names, &row.cite, name, CallClass { layer, kind }, row.calls, Timing::total(row.seconds));
    }

    pub fn add_region(&mut self, row: &TimedRow, names: &mut Names) {
        self.look_for_gpu(row.label);
        self.add_call(row.label, Layer::Range, CallKind::Other, row, names);
    }

    /// Adds the time of rows that the tool or the paste has left out. Their number of calls is unknown.
    pub fn add_unlisted(&mut self, seconds: f64, cite: Citation, names: &mut Names) {
        let row = TimedRow { label: UNLISTED_ROWS, calls: 0, seconds, cite };
        self.add_call(row.label, Layer::Construct, CallKind::Other, &row, names);
    }

    pub fn add_kernel(&mut self, row: &TimedRow, names: &mut Names) {
        self.look_for_gpu(row.label);
        let (time, occurrence) = (Some(Timing::total(row.seconds)), Occurrence::Summed(row.calls));
        if is_initialization(row.label) {
            self.add_call(row.label, Layer::Construct, CallKind::Fill, row, names);
            if row.label.ends_with("via memset") {
                return self.lists.recorder.fill(&row.cite, time, occurrence);
            }
        }
        let launch = LaunchRecord { name: Some(names.id(row.label)), time, occurrence, ..LaunchRecord::default() };
        let kernel = self.lists.recorder.launch(names, &row.cite, launch);
        kernel.timed_on_host = true;
        if kernel.label.is_empty() {
            kernel.label = names.text(&short_label(row.label));
        }
    }

    pub fn add_copy(&mut self, row: &TimedRow, names: &mut Names) {
        let Some(copy) = DeepCopy::parse(row.label) else {
            return self.add_call(row.label, Layer::Construct, CallKind::Copy(None), row, names);
        };
        let (time, occurrence) = (Some(Timing::total(row.seconds)), Occurrence::Summed(row.calls));
        if copy.is_fill() {
            return self.lists.recorder.fill(&row.cite, time, occurrence);
        }
        match copy.direction(*self.uses_gpu()) {
            Some(direction @ (Direction::ToDevice | Direction::ToHost)) => {
                if copy.has_mirror_on_gpu(direction) {
                    self.lists.note(MIRROR_ON_GPU, Some(&row.cite));
                }
                let array = ArrayRef { name: copy.view(direction).map(|view| names.id(view)), ..ArrayRef::default() };
                let record = CopyRecord { direction, array, time, occurrence, ..CopyRecord::default() };
                self.lists.recorder.copy(names, &row.cite, record);
            }
            direction => self.add_call(&copy.as_call(), Layer::Construct, CallKind::Copy(direction), row, names),
        }
    }
}
