//! One profiler's report on one process, while it is being read.

use offlens_model::{
    Cause, Direction, GpuActivity, HostActivity, HostCall, Language, Layer, Location, NameId, Names, Paging, Platform,
    ProgrammingModel, Section, SectionKind, Timing, Vendor, limits,
    record::{Cite, Recorder},
};
use rustc_hash::FxHashMap;

use super::{Activity, Call, activity, recurring::Recurring, summary::Shares};
use crate::{
    output::{ReaderOutput, add_note_once},
    reader::LineOutcome,
    table::Table,
};

pub const DAMAGED: &str = "A row of this table is cut or wrapped, or a number in it is damaged, lacks its unit or runs into the next, so it is left out and the totals are too low. Paste the table again from the tool's own output.";
const GUESSED: &str = "A number such as 1,234 in this table could have a decimal comma or a thousands separator, and no other number shows which. It was read with a decimal comma, as the tool prints it; if a spreadsheet rewrote it, paste the tool's own file.";

const TOO_MANY: &str = "The table has more processes than the limit on ranks. The rest are added to the last one, so only the totals hold.";

pub struct Report {
    pub recorder: Recorder,
    calls: FxHashMap<(NameId, Layer), usize>,
    activities: FxHashMap<NameId, Activity>,
    pub(super) cut_names: FxHashMap<NameId, u32>,
    pub(super) classified: FxHashMap<NameId, Option<Call>>,
    pub(super) shares: Shares,
    pub(super) recurring: Recurring,
}

impl Report {
    pub fn new(kind: SectionKind, title: &str, vendor: Option<Vendor>, cite: &Cite) -> Self {
        let mut recorder = Recorder::default();
        let section = &mut recorder.section;
        section.kind = kind;
        (section.title, section.first, section.last, section.platform.device.vendor) =
            (title.into(), cite.at, cite.at, vendor);
        Self {
            recorder,
            calls: FxHashMap::default(),
            activities: FxHashMap::default(),
            cut_names: FxHashMap::default(),
            classified: FxHashMap::default(),
            shares: Shares::default(),
            recurring: Recurring::default(),
        }
    }

    pub fn section(&mut self) -> &mut Section {
        &mut self.recorder.section
    }

    /// Adds a note, once.
    pub fn note(&mut self, text: &str, cite: Option<&Cite>) {
        add_note_once(&mut self.section().notes, text, cite);
    }

    /// The report lacks something, for this reason.
    pub fn incomplete(&mut self, why: &str, cite: Option<&Cite>) {
        self.section().scope.incomplete = true;
        self.note(why, cite);
    }

    /// The claim on a row that was read, or that could not be.
    pub fn took(&mut self, row: Option<()>, cite: &Cite) -> LineOutcome {
        self.section().last = cite.at;
        if row.is_none() {
            self.incomplete(DAMAGED, Some(cite));
        }
        row.map_or(LineOutcome::NotUnderstood, |()| LineOutcome::Read)
    }

    pub fn end_table(&mut self, table: &Table) {
        if table.guessed_a_decimal_comma() {
            self.note(GUESSED, None);
        }
        self.check_shares();
    }

    /// Takes `Tesla V100 (0)`, with or without the device's number.
    pub fn name_device(&mut self, names: &mut Names, device: Option<&str>) {
        if let (name @ None, Some(device)) = (&mut self.section().platform.device.name, device) {
            let numbered = device.strip_suffix(')').and_then(|device| device.rsplit_once(" ("));
            *name = Some(names.name(numbered.map_or(device, |(name, _)| name)));
        }
    }

    /// Interns the name of an entry on the device's clock, without the suffix that AMD's tools add.
    pub(super) fn identify(&mut self, names: &mut Names, name: &str) -> (NameId, Activity) {
        let name = name.strip_suffix(" [clone .kd]").or_else(|| name.strip_suffix(".kd")).unwrap_or(name);
        let id = names.id(name);
        (id, *self.activities.entry(id).or_insert_with(|| activity(name)))
    }

    pub fn paging(&mut self, cite: &Cite) -> &mut Paging {
        self.section().gpu.paging.get_or_insert_with(|| Paging { evidence: cite.evidence(), ..Paging::default() })
    }

    pub fn count_faults(&mut self, cite: &Cite, activity: Activity, count: u64, seconds: Option<f64>) {
        let paging = self.paging(cite);
        let sum = match activity {
            Activity::GpuFault => &mut paging.gpu_fault_groups,
            Activity::CpuFault => &mut paging.cpu_faults,
            _ => &mut paging.thrashes,
        };
        *sum = Some(sum.unwrap_or(0).saturating_add(count));
        if let (Activity::GpuFault, Some(seconds)) = (activity, seconds) {
            *paging.gpu_fault_seconds.get_or_insert(0.0) += seconds;
        }
    }

    /// Adds host time.
    pub fn call(&mut self, names: &mut Names, cite: &Cite, name: &str, call: Call, count: u64, time: Timing) {
        let (id, section) = (names.id(name), &mut self.recorder.section);
        let index = *self.calls.entry((id, call.layer)).or_insert(section.host.calls.len());
        if let Some(known) = section.host.calls.get_mut(index) {
            known.count = known.count.saturating_add(count);
            return known.time.add(time);
        }
        names.count_row();
        let location = (call.layer == Layer::Construct).then(|| place(names, name)).flatten();
        if location.is_some() || name.starts_with("OpenACC ") {
            let model = if name.starts_with("omp_") { ProgrammingModel::OpenMp } else { ProgrammingModel::OpenAcc };
            section.platform.programming_model.get_or_insert(model);
            let file = location.as_ref().and_then(|location| location.file.as_deref());
            section.platform.language = section.platform.language.or(file.and_then(Language::of_file));
        }
        let Call { layer, kind } = call;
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
        self.recorder
            .section
            .gpu
            .transfers
            .iter()
            .any(|row| row.direction != Direction::Other && row.cause != Cause::Migration)
    }

    /// A report with nothing in it leaves only its notes.
    pub fn finish(mut self, out: &mut ReaderOutput) {
        self.check_shares();
        let mut section = self.recorder.finish();
        if section.scope.incomplete {
            (section.scope.launches, section.scope.copies) = (false, false);
        }
        let Section {
            gpu: GpuActivity { kernels, transfers, fills, paging, .. },
            host: HostActivity { calls, tree, loops, functions },
            platform: Platform { device, .. },
            scope,
            wall_seconds,
            ..
        } = &section;
        let listed = kernels.len() + transfers.len() + calls.len() + tree.len() + loops.len() + functions.len();
        if listed > 0
            || fills.is_some()
            || paging.is_some()
            || wall_seconds.is_some()
            || scope.launches
            || device.architecture.is_some()
        {
            out.sections.push(section);
        } else {
            out.notes.append(&mut section.notes);
        }
    }
}

/// Of `acc_wait@solver.f90:37 (name)`. The runtime's own events have a place in brackets, which is none.
fn place(names: &mut Names, event: &str) -> Option<Location> {
    let (file, line) = event.split_once('@')?.1.split(" (").next()?.rsplit_once(':')?;
    file.contains('.').then_some(())?;
    Some(Location { line: line.parse().ok()?, file: Some(names.name(file)) })
}

/// The reports of a table whose rows name their process.
#[derive(Default)]
pub struct Processes {
    pub reports: Vec<Report>,
    indices: FxHashMap<Option<u64>, usize>,
}

impl Processes {
    pub fn of(&mut self, id: Option<u64>, new: impl FnOnce() -> Report) -> &mut Report {
        if self.reports.len() >= limits::RANKS && !self.indices.contains_key(&id) {
            let last = &mut self.reports[limits::RANKS - 1];
            last.note(TOO_MANY, None);
            return last;
        }
        let index = *self.indices.entry(id).or_insert(self.reports.len());
        if index == self.reports.len() {
            self.reports.push(new());
        }
        &mut self.reports[index]
    }
}
