//! One profiler's report on one process, while it is being read.

use offlens_model::{
    CallKind, Cause, Direction, HostCall, Language, Layer, Location, NameId, Names, Paging, ProgrammingModel, Section,
    SectionKind, Timing, Vendor, limits,
    record::{Citation, Recorder},
};
use rustc_hash::FxHashMap;

use super::{
    CallClass, DeviceActivity, classify_activity, launch::drop_needless_groups, recurring::RecurringLaunches,
    rounding::check_start_times, summary::ShareSum,
};
use crate::{
    host::StatedHost,
    output::{ReaderOutput, add_note_once},
    reader::LineOutcome,
    scan::{after, before, contains},
    table::TableReader,
};

pub const DAMAGED_ROW: &str = "A row of this table is left out, so the totals are too low. The row is cut or \
     wrapped, or one of its numbers is damaged, lacks its unit or touches the next number. Paste the table again \
     from the tool's own output.";
const GUESSED_DECIMAL_COMMA: &str = "A number such as 1,234 in this table could have a decimal comma or a thousands \
     separator. No other number shows which. offlens assumed a decimal comma, as the tool prints it. If a \
     spreadsheet changed the numbers, paste the tool's own file.";

const TOO_MANY_PROCESSES: &str = "The table has more processes than the limit on ranks. The further processes are \
     added to the last one, so only the totals are right.";

/// Its methods that read a row return `None` if the row is damaged. [`Self::account_for_row`] takes that result.
#[derive(Default)]
pub struct ProfilerSection {
    pub recorder: Recorder,
    pub host: StatedHost,
    /// Indices into the section's host calls.
    call_indices: FxHashMap<(NameId, Layer), usize>,
    activity_by_name: FxHashMap<NameId, DeviceActivity>,
    pub(super) call_class_by_name: FxHashMap<NameId, Option<CallClass>>,
    /// How many rows had each name that the tool has cut short.
    pub(super) uses_of_cut_names: FxHashMap<NameId, u32>,
    pub(super) share_sum: ShareSum,
    pub(super) recurring_launches: RecurringLaunches,
}

impl ProfilerSection {
    pub fn new(kind: SectionKind, title: &str, vendor: Option<Vendor>, cite: &Citation) -> Self {
        let mut report = Self::default();
        let section = report.section();
        section.kind = kind;
        section.title = title.into();
        section.first = cite.at;
        section.last = cite.at;
        section.platform.device.vendor = vendor;
        report
    }

    pub fn section(&mut self) -> &mut Section {
        &mut self.recorder.section
    }

    /// Adds a note, once.
    pub fn note(&mut self, text: &str, cite: Option<&Citation>) {
        add_note_once(&mut self.section().notes, text, cite);
    }

    /// Records that the report lacks something, and why.
    pub fn mark_incomplete(&mut self, why: &str, cite: Option<&Citation>) {
        self.section().scope.incomplete = true;
        self.note(why, cite);
    }

    /// Extends the section to a row that was read, or notes that the row is damaged.
    pub fn account_for_row(&mut self, was_read: Option<()>, cite: &Citation) -> LineOutcome {
        if was_read.is_none() {
            return self.reject_row(cite);
        }
        self.section().last = cite.at;
        LineOutcome::Read
    }

    pub fn reject_row(&mut self, cite: &Citation) -> LineOutcome {
        self.section().last = cite.at;
        self.mark_incomplete(DAMAGED_ROW, Some(cite));
        LineOutcome::NotUnderstood
    }

    /// Says whether the report would have shown every launch and every copy.
    pub fn set_covers_device(&mut self, covers_device: bool) {
        let scope = &mut self.section().scope;
        scope.launches = covers_device;
        scope.copies = covers_device;
    }

    pub fn end_table(&mut self, table: &TableReader) {
        if table.guessed_a_decimal_comma() {
            self.note(GUESSED_DECIMAL_COMMA, None);
        }
        self.check_shares();
    }

    /// Takes `Tesla V100 (0)`, with or without the device's number. The first name stays.
    pub fn set_device_name(&mut self, names: &mut Names, device: Option<&str>) {
        let known_name = &mut self.section().platform.device.name;
        if known_name.is_none()
            && let Some(device) = device
        {
            let numbered = device.strip_suffix(')').and_then(|device| device.rsplit_once(" ("));
            *known_name = Some(names.name(numbered.map_or(device, |(name, _)| name)));
        }
    }

    /// Interns the name of an entry on the device's clock, without the suffix that AMD's tools add.
    pub(super) fn identify(&mut self, names: &mut Names, name: &str) -> (NameId, DeviceActivity) {
        let name = name.strip_suffix(" [clone .kd]").or_else(|| name.strip_suffix(".kd")).unwrap_or(name);
        let id = names.id(name);
        (id, *self.activity_by_name.entry(id).or_insert_with(|| classify_activity(name)))
    }

    pub fn paging(&mut self, cite: &Citation) -> &mut Paging {
        self.section().gpu.paging.get_or_insert_with(|| Paging { evidence: cite.evidence(), ..Paging::default() })
    }

    pub fn count_faults(&mut self, cite: &Citation, activity: DeviceActivity, count: u64, seconds: Option<f64>) {
        let paging = self.paging(cite);
        let sum = match activity {
            DeviceActivity::GpuFault => &mut paging.gpu_fault_groups,
            DeviceActivity::CpuFault => &mut paging.cpu_faults,
            _ => &mut paging.thrashes,
        };
        *sum = Some(sum.unwrap_or(0).saturating_add(count));
        if let (DeviceActivity::GpuFault, Some(seconds)) = (activity, seconds) {
            *paging.gpu_fault_seconds.get_or_insert(0.0) += seconds;
        }
    }

    /// Adds the time of `count` calls on the host.
    pub fn add_call(
        &mut self,
        names: &mut Names,
        cite: &Citation,
        name: &str,
        class: CallClass,
        count: u64,
        time: Timing,
    ) {
        let CallClass { layer, kind } = class;
        let id = names.id(name);
        let section = &mut self.recorder.section;
        if layer == Layer::Api {
            if kind == CallKind::Launch && contains(name, "GraphLaunch") {
                section.host.graph_launches = section.host.graph_launches.saturating_add(count);
            }
            section.host.captures_graphs |= kind == CallKind::Other && contains(name, "BeginCapture");
        }
        let index = *self.call_indices.entry((id, layer)).or_insert(section.host.calls.len());
        if let Some(known) = section.host.calls.get_mut(index) {
            known.count = known.count.saturating_add(count);
            known.time.add(time);
            return;
        }
        names.count_row();
        let location = if layer == Layer::Construct { location_of_event(name, names) } else { None };
        if location.is_some() || name.starts_with("OpenACC ") {
            let model = if name.starts_with("omp_") { ProgrammingModel::OpenMp } else { ProgrammingModel::OpenAcc };
            section.platform.programming_model.get_or_insert(model);
            let file = location.as_ref().and_then(|location| location.file.as_deref());
            section.platform.language = section.platform.language.or(file.and_then(Language::of_file));
        }
        section.host.calls.push(HostCall {
            name: names.get(id),
            layer,
            kind,
            location,
            count,
            time,
            evidence: cite.evidence(),
        });
    }

    /// Whether copies over the link were seen, so that a direction without any had none.
    pub fn has_link_copies(&self) -> bool {
        let transfers = &self.recorder.section.gpu.transfers;
        transfers.iter().any(|transfer| transfer.direction != Direction::Other && transfer.cause != Cause::Migration)
    }

    /// Emits the section. A report with nothing in it leaves only its notes.
    pub fn finish(mut self, out: &mut ReaderOutput) {
        self.check_shares();
        if self.section().scope.incomplete {
            self.set_covers_device(false);
        }
        let mut section = self.recorder.finish();
        section.process.host = self.host.name();
        check_start_times(&mut section);
        section.gpu.kernels.iter_mut().for_each(drop_needless_groups);
        if shows_nothing(&section) {
            out.notes.append(&mut section.notes);
        } else {
            out.sections.push(section);
        }
    }
}

fn shows_nothing(section: &Section) -> bool {
    let Section { gpu, host, .. } = section;
    gpu.kernels.is_empty()
        && gpu.transfers.is_empty()
        && gpu.fills.is_none()
        && gpu.paging.is_none()
        && host.calls.is_empty()
        && host.tree.is_empty()
        && host.loops.is_empty()
        && host.functions.is_empty()
        && section.wall_seconds.is_none()
        && !section.scope.launches
        && section.platform.device.architecture.is_none()
}

/// The source line of `acc_wait@solver.f90:37 (name)`. The runtime's own events have a word in place of a file.
fn location_of_event(event: &str, names: &mut Names) -> Option<Location> {
    let (file, line) = before(after(event, "@")?, " (").rsplit_once(':')?;
    if !file.contains('.') {
        return None;
    }
    Some(Location { line: line.parse().ok()?, file: Some(names.name(file)) })
}

/// The reports of a table whose rows name their process.
#[derive(Default)]
pub struct SectionsByProcess {
    pub reports: Vec<ProfilerSection>,
    index_by_pid: FxHashMap<Option<u64>, usize>,
}

impl SectionsByProcess {
    pub fn get_or_insert_with(
        &mut self,
        pid: Option<u64>,
        new_report: impl FnOnce() -> ProfilerSection,
    ) -> &mut ProfilerSection {
        if self.reports.len() >= limits::RANKS && !self.index_by_pid.contains_key(&pid) {
            let last = &mut self.reports[limits::RANKS - 1];
            last.note(TOO_MANY_PROCESSES, None);
            return last;
        }
        let index = *self.index_by_pid.entry(pid).or_insert(self.reports.len());
        if index == self.reports.len() {
            self.reports.push(new_report());
        }
        &mut self.reports[index]
    }
}
