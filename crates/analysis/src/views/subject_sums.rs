//! Copies, launches and allocations, summed by the source line or by the array that they belong to.

use offlens_model::{Basis, Cause, Direction, Evidence, Kernel, Location, Name, Position, Subject, Transfer};

use super::{
    builders::add_if_known,
    context::{PricedProcess, ViewContext},
};
use crate::{
    order::{FirstSeenMap, largest_first},
    run::Process,
};

/// Judged: one line seldom handles more arrays and kernels than this, and each new one is compared with all before it.
const MAX_MEMBERS: usize = 64;

#[derive(Clone, Copy, PartialEq)]
pub enum SummedBy {
    Array,
    Site,
}

impl SummedBy {
    /// The subject in whose sum a row with this array and location belongs.
    fn subject(self, array: &Option<Name>, location: &Option<Location>) -> Option<Subject> {
        match self {
            Self::Array => array.clone().map(Subject::Array),
            Self::Site => location.clone().map(Subject::Site),
        }
    }
}

/// The copies in one direction.
#[derive(Default)]
pub struct DirectionSum {
    pub copies: Option<f64>,
    pub bytes: Option<f64>,
    pub seconds: f64,
    pub first_copy: Option<Position>,
    /// Each array with its first copy.
    pub arrays: Vec<(Subject, Position)>,
}

impl DirectionSum {
    fn note_first_copies(&mut self, row: &Transfer) {
        self.first_copy.get_or_insert(row.evidence.at);
        if let Some(array) = row.array.clone().map(Subject::Array)
            && self.arrays.len() < MAX_MEMBERS
            && self.arrays.iter().all(|(known, _)| *known != array)
        {
            self.arrays.push((array, row.evidence.at));
        }
    }
}

/// All that happened at one site, or to one array.
pub struct SubjectSum<'a> {
    pub subject: Subject,
    /// The arrays and kernels of a site.
    pub members: Vec<Subject>,
    /// There are more than `members` has room for.
    pub has_more_members: bool,
    pub to_device: DirectionSum,
    pub to_host: DirectionSum,
    pub copy_seconds: Option<f64>,
    pub launches: Option<f64>,
    pub kernel_seconds: Option<f64>,
    pub allocations: Option<f64>,
    /// The largest mean size among its rows of allocations and copies.
    pub size: Option<f64>,
    pub evidence: &'a Evidence,
}

pub struct SubjectSums<'a> {
    /// The costliest come first.
    pub sums: Vec<SubjectSum<'a>>,
    pub copy_basis: Basis,
    /// Whether every copy of the run is in some sum. Only then does a sum without copies have zero of them.
    pub holds_every_copy: bool,
    /// The same for launches.
    pub holds_every_launch: bool,
}

impl<'a> SubjectSums<'a> {
    pub fn new(context: &ViewContext<'a>, summed_by: SummedBy) -> Self {
        let mut builder = SubjectSumsBuilder { summed_by, sums: FirstSeenMap::default() };
        let mut copy_basis = Basis::Measured;
        for priced in context.processes_with(names_arrays_or_sites) {
            copy_basis = copy_basis.max(priced.costs.copy_basis);
            builder.add_copies(priced);
            builder.add_allocations(priced.process);
        }
        if summed_by == SummedBy::Site {
            builder.add_launches(context.kernels());
        }
        let mut sums: Vec<SubjectSum> = builder.sums.into_values().collect();
        largest_first(&mut sums, |sum| sum.copy_seconds.unwrap_or(0.0) + sum.kernel_seconds.unwrap_or(0.0));

        let run = &context.cx.run;
        let mut own_copies = run.transfers.iter().filter(|row| row.cause != Cause::Bookkeeping);
        let holds_every_copy = run.processes.iter().all(|process| process.scope.copies)
            && own_copies.all(|row| summed_by.subject(&row.array, &row.location).is_some());
        let holds_every_launch = summed_by == SummedBy::Site
            && !run.kernels.is_empty()
            && run.kernels.iter().all(|kernel| kernel.location.is_some());
        Self { sums, copy_basis, holds_every_copy, holds_every_launch }
    }
}

fn names_arrays_or_sites(process: &Process) -> bool {
    process.transfers.iter().any(|row| row.array.is_some() || row.location.is_some()) || !process.allocations.is_empty()
}

struct SubjectSumsBuilder<'a> {
    summed_by: SummedBy,
    sums: FirstSeenMap<Subject, SubjectSum<'a>>,
}

impl<'a> SubjectSumsBuilder<'a> {
    fn add_copies(&mut self, priced: &PricedProcess<'a>) {
        let ranks = priced.process.weight() as f64;
        for (index, row) in priced.process.transfers.iter().enumerate() {
            if row.direction == Direction::Other {
                continue;
            }
            let Some(sum) = self.sum_for_row(&row.array, &row.location, &row.evidence) else { continue };
            let bytes = row.bytes.map(|bytes| bytes as f64);
            let in_direction = if row.direction == Direction::ToDevice { &mut sum.to_device } else { &mut sum.to_host };
            if !row.bundled {
                add_if_known(&mut in_direction.copies, Some(row.count as f64 * ranks));
            }
            add_if_known(&mut in_direction.bytes, bytes.map(|bytes| bytes * ranks));
            in_direction.note_first_copies(row);
            let seconds = priced.copy_seconds(index) * ranks;
            in_direction.seconds += seconds;
            add_if_known(&mut sum.copy_seconds, Some(seconds));
            sum.note_size(bytes.unwrap_or(0.0), row.rounds());
        }
    }

    fn add_allocations(&mut self, process: &Process<'a>) {
        for row in process.allocations {
            let Some(sum) = self.sum_for_row(&row.array, &row.location, &row.evidence) else { continue };
            add_if_known(&mut sum.allocations, Some(row.all.count as f64 * process.weight() as f64));
            sum.note_size(row.all.bytes as f64, row.all.count);
        }
    }

    fn add_launches(&mut self, kernels: &'a [Kernel]) {
        for kernel in kernels {
            let Some(sum) = self.sum_for_row(&None, &kernel.location, &kernel.evidence) else { continue };
            sum.add_member(Subject::Kernel(kernel.label.clone()));
            add_if_known(&mut sum.launches, Some(kernel.launches as f64));
            add_if_known(&mut sum.kernel_seconds, kernel.time.map(|time| time.seconds));
        }
    }

    /// Finds or starts the sum that a row belongs in. The sum of a site takes the row's array as a member.
    fn sum_for_row(
        &mut self,
        array: &Option<Name>,
        location: &Option<Location>,
        evidence: &'a Evidence,
    ) -> Option<&mut SubjectSum<'a>> {
        let subject = self.summed_by.subject(array, location)?;
        let sum = self.sums.entry(subject.clone()).or_insert_with(|| SubjectSum::new(subject, evidence));
        if self.summed_by == SummedBy::Site
            && let Some(array) = array
        {
            sum.add_member(Subject::Array(array.clone()));
        }
        Some(sum)
    }
}

impl<'a> SubjectSum<'a> {
    fn new(subject: Subject, evidence: &'a Evidence) -> Self {
        Self {
            subject,
            members: Vec::new(),
            has_more_members: false,
            to_device: DirectionSum::default(),
            to_host: DirectionSum::default(),
            copy_seconds: None,
            launches: None,
            kernel_seconds: None,
            allocations: None,
            size: None,
            evidence,
        }
    }

    fn add_member(&mut self, member: Subject) {
        if self.members.contains(&member) {
            return;
        }
        if self.members.len() < MAX_MEMBERS {
            self.members.push(member);
        } else {
            self.has_more_members = true;
        }
    }

    fn note_size(&mut self, bytes: f64, count: u64) {
        let mean_bytes = bytes / count.max(1) as f64;
        if mean_bytes > self.size.unwrap_or(0.0) {
            self.size = Some(mean_bytes);
        }
    }
}
