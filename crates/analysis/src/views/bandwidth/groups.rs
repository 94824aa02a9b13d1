//! The copies of a run, grouped by direction and size.

use offlens_model::{Basis, Cause, Clock, Direction, Evidence, HostMemory, Subject, Unit, units, views::Mark};

use crate::{
    cost,
    order::{FirstSeenMap, smallest_first},
    views::{
        builders::{array_and_site, copy_activity, direction_phrase, join_known, only_arrays, subject_names},
        context::{PricedProcess, ViewContext},
    },
};

/// Judged: a group is still selected by this many arrays and sites, and each new one is compared with all before it.
const MAX_SUBJECTS: usize = 64;
/// Judged: a label with more names than this would cover the neighbouring dots.
const MAX_NAMED_ARRAYS: usize = 2;

/// Copies of one direction, of sizes within a factor of two, whose time is known in the same way.
pub struct CopyGroup<'a> {
    pub direction: Direction,
    /// The sizes lie between 2 to this power and 2 to the next.
    pub size_class: i32,
    pub basis: Basis,
    is_migration: bool,
    pub count: f64,
    pub bytes: f64,
    /// It is zero where the log has no time.
    pub seconds: f64,
    /// The bytes, each times the factor by which the estimate of its copy exceeds a benchmark's time.
    cold_weighted_bytes: f64,
    /// Whether some come from rows of a summary, of which only the mean size is known.
    pub has_averaged_sizes: bool,
    subjects: Vec<Subject>,
    evidence: &'a Evidence,
}

/// The groups in order of size.
pub fn copy_groups<'a>(context: &ViewContext<'a>) -> Vec<CopyGroup<'a>> {
    let mut groups = FirstSeenMap::<_, CopyGroup>::default();
    for priced in context.processes_with(|process| process.transfers.iter().any(|row| row.bytes.is_some())) {
        for group in (0..priced.process.transfers.len()).flat_map(|row| groups_of_row(context, priced, row)) {
            let key = (group.direction, group.size_class, group.basis, group.is_migration);
            if let Some(existing) = groups.get_mut(&key) {
                existing.absorb(group);
            } else {
                groups.insert(key, group);
            }
        }
    }
    let mut groups: Vec<CopyGroup> = groups.into_values().collect();
    smallest_first(&mut groups, |group| group.size_class.into());
    groups
}

/// One group for each size class of a row of transfers.
fn groups_of_row<'a>(context: &ViewContext, priced: &PricedProcess<'a>, row_index: usize) -> Vec<CopyGroup<'a>> {
    let row = &priced.process.transfers[row_index];
    if row.direction == Direction::Other || row.bytes == Some(u64::MAX) {
        return Vec::new();
    }
    let basis = time_basis(priced, row_index);
    let row_seconds = priced.costs.copy_device[row_index].estimate;
    let modelled_copy = |size| context.cx.as_measured.copy(size, row.direction, HostMemory::Pageable, Clock::Device);
    let modelled_row: f64 = cost::sizes(row).map(|(size, count)| modelled_copy(size).estimate * count).sum();
    let ranks = priced.process.weight() as f64;
    let mut groups = Vec::new();
    for (class_index, (size, count)) in cost::sizes(row).enumerate().filter(|&(_, (size, _))| size >= 1.0) {
        let seconds = match (basis, row.sizes.get(class_index)) {
            (Basis::Estimated, _) => 0.0,
            (Basis::Measured, Some(bin)) => bin.seconds,
            // Only the time of the whole row is known, so its classes share it in the proportions of the model.
            _ => row_seconds * modelled_copy(size).estimate * count / modelled_row,
        };
        groups.push(CopyGroup {
            direction: row.direction,
            size_class: size.log2().floor() as i32,
            basis: if seconds > 0.0 { basis } else { Basis::Estimated },
            is_migration: row.cause == Cause::Migration,
            count: count * ranks,
            bytes: size * count * ranks,
            seconds: seconds * ranks,
            cold_weighted_bytes: size * count * ranks * cost::cold_array_factor(row).estimate,
            has_averaged_sizes: row.bundled || (row.sizes.is_empty() && row.count > 1),
            subjects: array_and_site(row.array.as_ref(), row.location.as_ref()),
            evidence: &row.evidence,
        });
    }
    groups
}

/// Whether a row was timed itself, as a part of its direction's total, or not at all.
fn time_basis(priced: &PricedProcess, row_index: usize) -> Basis {
    let row = &priced.process.transfers[row_index];
    if row.time.is_some() {
        return Basis::Measured;
    }
    let flow = priced.process.flow(row.direction);
    if flow.matched && flow.seconds.is_some() { Basis::Derived } else { Basis::Estimated }
}

impl CopyGroup<'_> {
    fn absorb(&mut self, other: Self) {
        self.count += other.count;
        self.bytes += other.bytes;
        self.seconds += other.seconds;
        self.cold_weighted_bytes += other.cold_weighted_bytes;
        self.has_averaged_sizes |= other.has_averaged_sizes;
        for subject in other.subjects {
            if self.subjects.len() < MAX_SUBJECTS && !self.subjects.contains(&subject) {
                self.subjects.push(subject);
            }
        }
    }

    pub fn mean_size(&self) -> f64 {
        self.bytes / self.count
    }

    /// How much longer than in a benchmark these copies are estimated to take, where the log has no time.
    pub fn cold_factor(&self) -> f64 {
        self.cold_weighted_bytes / self.bytes
    }

    pub fn is_timed(&self) -> bool {
        self.seconds > 0.0
    }

    pub fn mark(&self, last_detail: Option<String>) -> Mark {
        let arrays = only_arrays(&self.subjects);
        let amount = format!("{} × {}", Unit::Count.write(self.count), units::bytes(self.mean_size()));
        let label = match arrays.len() {
            0 => amount.clone(),
            1..=MAX_NAMED_ARRAYS => subject_names(&arrays),
            count => format!("{} and {} more", subject_names(&arrays[..1]), count - 1),
        };
        let detail = join_known([
            Some(if self.has_averaged_sizes { format!("{amount} on average") } else { amount }),
            Some(format!("{} {}", units::bytes(self.bytes), direction_phrase(self.direction))),
            if self.is_migration { Some("managed memory".into()) } else { None },
            last_detail,
        ]);
        Mark::new(&label, detail, copy_activity(self.direction))
            .with_subjects(self.subjects.clone())
            .with_evidence(self.evidence)
    }
}
