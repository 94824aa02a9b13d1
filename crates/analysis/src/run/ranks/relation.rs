//! Tells whether several files are the ranks of one job, or separate runs.
//!
//! Only logs of one kind are held against each other, since a trace and a profile of one run differ in every way.

use offlens_model::{
    Caveat, Input, ProcessIdentity, Profile, SectionKind, SharedSort,
    file_names::{FileRanks, runs_of_digits_and_text},
};

use crate::run::{Process, joining::shows_a_process};

/// Why the files are not plainly the ranks of one job. A later sign speaks more strongly for separate runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sign {
    /// The ranks come from numbers in the names, and there is no 0.
    CountsFromOne,
    /// Most files are ranks, and the first example has no rank.
    StrayFile,
    /// No file has a rank, but each is named after its process id or its host.
    NamedAfterProcesses,
    NoRank,
    RepeatedRank(u32),
    DifferentJobs,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Relation {
    pub sign: Sign,
    /// Two inputs that show the sign.
    pub examples: [u32; 2],
}

/// What one kind of log says of one process.
#[derive(Clone, Copy)]
pub(super) struct LoggedProcess<'a> {
    pub kind: &'a SectionKind,
    pub identity: &'a ProcessIdentity,
    pub rank: Option<u32>,
}

impl<'a> LoggedProcess<'a> {
    pub fn of(process: &'a Process) -> Self {
        Self { kind: &process.sections[0].kind, identity: &process.identity, rank: process.identity.rank }
    }

    /// The CPU profiles, which are analysed apart from the processes.
    pub fn of_routines(profile: &'a Profile, file_ranks: &FileRanks) -> impl Iterator<Item = Self> {
        let tables =
            profile.sections.iter().filter(|table| !table.host.functions.is_empty() && !shows_a_process(table));
        tables.map(|table| Self {
            kind: &table.kind,
            identity: &table.process,
            rank: file_ranks.rank_of(&table.process),
        })
    }

    fn path<'i>(&self, inputs: &'i [Input]) -> &'i str {
        inputs.get(self.identity.input as usize).map_or("", |input| &input.name)
    }
}

impl Relation {
    /// `None` for one file, and for files that are plainly the ranks of one job.
    pub(in crate::run) fn of(profile: &Profile, processes: &[Process], file_ranks: &FileRanks) -> Option<Self> {
        // Counters are taken in several runs, for one kernel after another.
        let real = processes.iter().filter(|process| process.is_active() && !process.scope.replayed);
        let mut logged: Vec<_> =
            real.map(LoggedProcess::of).chain(LoggedProcess::of_routines(profile, file_ranks)).collect();
        Self::among(&mut logged, &profile.inputs, file_ranks)
    }

    pub(super) fn among(logged: &mut [LoggedProcess], inputs: &[Input], file_ranks: &FileRanks) -> Option<Self> {
        logged.shared_sort_by_key(|process| (&*process.kind.tool.0, process.kind.content as u8, process.rank));
        let kinds = logged.chunk_by(|one, other| one.kind == other.kind);
        kinds.filter_map(|of_kind| Self::within_kind(of_kind, inputs, file_ranks)).max_by_key(|relation| relation.sign)
    }

    /// The processes must be in order of rank, and those without one first.
    fn within_kind(logged: &[LoggedProcess], inputs: &[Input], file_ranks: &FileRanks) -> Option<Self> {
        let shown_by = |sign, one: &LoggedProcess, other: &LoggedProcess| {
            Some(Self { sign, examples: [one.identity.input, other.identity.input] })
        };
        let first = &logged[0];
        let in_other_file = logged.iter().find(|other| other.identity.input != first.identity.input)?;

        let mut with_job = logged.iter().filter(|process| process.identity.job.id.is_some());
        if let Some(one) = with_job.next()
            && let Some(other) = with_job.find(|other| other.identity.job.id != one.identity.job.id)
        {
            return shown_by(Sign::DifferentJobs, one, other);
        }
        for pair in logged.windows(2).filter(|pair| pair[0].identity.input != pair[1].identity.input) {
            if let Some(rank) = pair[0].rank.filter(|&rank| pair[1].rank == Some(rank)) {
                return shown_by(Sign::RepeatedRank(rank), &pair[0], &pair[1]);
            }
        }
        let without_rank = logged.partition_point(|process| process.rank.is_none());
        if without_rank > 0 && 2 * without_rank < logged.len() {
            return shown_by(Sign::StrayFile, first, &logged[without_rank]);
        }
        if first.rank.is_none() {
            let are_named = are_named_after_processes(logged, inputs);
            return shown_by(if are_named { Sign::NamedAfterProcesses } else { Sign::NoRank }, first, in_other_file);
        }
        let counts_from_one = file_ranks.count_from_one() && file_ranks.of_input(first.identity.input).is_some();
        shown_by(Sign::CountsFromOne, first, in_other_file).filter(|_| counts_from_one)
    }

    /// For a user who has said that the files are one job, where the logs say otherwise.
    pub fn caveat_against_ranks(self) -> Option<Caveat> {
        let grounds = match self.sign {
            Sign::DifferentJobs => "they come from different jobs".into(),
            Sign::RepeatedRank(rank) => format!("two of them contain rank {rank}"),
            _ => return None,
        };
        Some(Caveat {
            text: format!("This report assumes that the files are the ranks of one job, but {grounds}."),
            evidence: None,
        })
    }

    pub fn assumes_ranks(self) -> bool {
        self.sign <= Sign::NamedAfterProcesses
    }
}

/// Whether the files are named as a job names them: after process ids, or after hosts that differ. Runs that were put
/// into folders of their own are not.
fn are_named_after_processes(logged: &[LoggedProcess], inputs: &[Input]) -> bool {
    let has_pid = |process: &LoggedProcess| {
        let is_pid = |run: &str| process.identity.pid.is_some_and(|pid| run.parse() == Ok(pid));
        runs_of_digits_and_text(process.path(inputs)).any(is_pid)
    };
    let has_host = |process: &LoggedProcess| {
        process.identity.host_without_domain().is_some_and(|host| process.path(inputs).contains(host))
    };
    let folder_of = |process: &LoggedProcess| process.path(inputs).rsplit_once(['/', '\\']).map(|(folder, _)| folder);
    let first = &logged[0];
    let share_a_folder = logged.iter().all(|other| folder_of(other) == folder_of(first));
    let hosts_differ = logged.iter().any(|other| other.identity.host != first.identity.host);
    (share_a_folder && logged.iter().all(has_pid)) || (hosts_differ && logged.iter().all(has_host))
}
