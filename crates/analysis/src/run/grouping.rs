//! Decides which processes add up to the job, and tells the user what was left out or may not belong together.

use offlens_model::{
    Caveat, Profile, ProgrammingModel, SectionKind,
    file_names::FileRanks,
    units::{count, counted},
};
use rustc_hash::FxHashSet;

use super::{
    counters::{CounterUse, lend_counters},
    folded::processes_of,
    functions::RepeatedReports,
    joining::join,
    kernel_identity::may_be_one_program,
    process::Process,
    ranks::name_and_sort,
};
use crate::order::largest_first;

pub struct GroupedProcesses<'a> {
    pub processes: Vec<Process<'a>>,
    pub set_aside: Vec<Process<'a>>,
    pub caveats: Vec<Caveat>,
}

/// With `are_ranks`, the user has said that the processes are the ranks of one job.
pub fn group<'a>(profile: &'a Profile, file_ranks: &FileRanks, are_ranks: bool) -> GroupedProcesses<'a> {
    let sections = &profile.sections;
    let processes = processes_of(join(sections, file_ranks));
    let mut grouped = GroupedProcesses { processes, set_aside: Vec::new(), caveats: Vec::new() };
    if let Some(reports) = RepeatedReports::among(sections) {
        grouped.keep_longest(&reports);
    }
    grouped.use_counters();
    grouped.set_duplicate_work_aside();
    name_and_sort(&mut grouped.processes, &mut grouped.set_aside, &profile.inputs);
    grouped.explain_sums(are_ranks);
    grouped
}

/// The processes that are known from one kind of log, such as all ranks of a trace.
struct ProcessesOfKind<'a> {
    /// The kinds of the first process's sections.
    kinds: FxHashSet<&'a SectionKind>,
    /// Never empty.
    processes: Vec<Process<'a>>,
}

impl<'a> ProcessesOfKind<'a> {
    fn sort_out(processes: Vec<Process<'a>>) -> Vec<Self> {
        let mut all: Vec<Self> = Vec::new();
        for process in processes {
            let kinds: FxHashSet<&SectionKind> = process.sections.iter().map(|section| &section.kind).collect();
            match all.iter_mut().find(|known| !known.kinds.is_disjoint(&kinds)) {
                Some(known) => known.processes.push(process),
                None => all.push(Self { kinds, processes: vec![process] }),
            }
        }
        all
    }

    fn events(&self) -> u64 {
        self.processes.iter().map(Process::events).fold(0, u64::saturating_add)
    }

    fn may_be_same_program_as(&self, other: &Self) -> bool {
        let pair = [&self.processes[0], &other.processes[0]];
        // Kokkos's timers know a kernel by its label and a profiler by its functor, so the two share no name.
        let are_of_kokkos =
            pair.iter().any(|process| process.is_timed_by_dispatches()) && pair.into_iter().all(uses_kokkos);
        are_of_kokkos || may_be_one_program(&pair[0].kernels, &pair[1].kernels)
    }

    /// Such as "nvprof summary (20 launches, 40 copies)".
    fn describe(&self) -> String {
        let processes = &self.processes;
        let launches = processes.iter().filter_map(|process| process.launches).reduce(u64::saturating_add);
        let flows = processes.iter().flat_map(|process| process.flows);
        let copies = flows.filter_map(|flow| flow.count).reduce(u64::saturating_add);
        let mut parts = Vec::new();
        parts.extend(launches.map(|launches| counted(launches, "launch", "launches")));
        parts.extend(copies.map(|copies| counted(copies, "copy", "copies")));
        if processes.len() > 1 {
            parts.push(counted(processes.len() as u64, "process", "processes"));
        }
        format!("{} ({})", processes[0].sections[0].title, parts.join(", "))
    }
}

fn uses_kokkos(process: &Process) -> bool {
    process.sections.iter().any(|section| section.platform.programming_model == Some(ProgrammingModel::Kokkos))
}

impl GroupedProcesses<'_> {
    fn add_caveat(&mut self, text: impl Into<String>) {
        self.caveats.push(Caveat { text: text.into(), evidence: None });
    }

    fn keep_longest(&mut self, reports: &RepeatedReports) {
        self.processes.retain(|process| !process.sections.iter().all(|section| reports.leaves_out(section)));
        self.add_caveat(format!(
            "The input contains {} reports of one tool, from several runs or ranks. offlens analyses only the \
             longest run, which begins at line {}. To compare two runs, use Compare on the page or `offlens \
             compare`.",
            count(reports.count as u64),
            count(reports.longest.first.number)
        ));
    }

    /// Replayed processes count as part of the job only where no real process runs the same program.
    fn use_counters(&mut self) {
        let (replayed, real): (Vec<_>, Vec<_>) = self.processes.drain(..).partition(|process| process.scope.replayed);
        self.processes = real;
        let uses = lend_counters(&replayed, &mut self.processes);
        if uses.iter().any(|&counter_use| counter_use != CounterUse::Unrelated) {
            self.add_caveat(
                "The profiler repeated some launches to read the hardware counters. offlens uses these counters \
                 for the kernels of the same name. It does not add those launches to the totals.",
            );
        }
        for (process, counter_use) in replayed.into_iter().zip(uses) {
            match counter_use {
                CounterUse::Unrelated => self.processes.push(process),
                CounterUse::PartlyLent => self.set_aside.push(process),
                CounterUse::FullyLent => {}
            }
        }
    }

    /// Two kinds of log of one program that could not be joined would count its work twice. So the kind that shows the
    /// most events stands for the job, and the others are set aside.
    fn set_duplicate_work_aside(&mut self) {
        let mut kinds = ProcessesOfKind::sort_out(std::mem::take(&mut self.processes));
        largest_first(&mut kinds, |kind| kind.events() as f64);
        let mut kept: Vec<ProcessesOfKind> = Vec::new();
        for kind in kinds {
            let Some(fuller) = kept.iter().find(|fuller| fuller.may_be_same_program_as(&kind)) else {
                kept.push(kind);
                continue;
            };
            if kind.events() > 0 {
                self.add_caveat(format!(
                    "The {} and the {} do not match in their counts or times. One log is incomplete, covers other \
                     ranks, or is from another run. So offlens does not combine the two logs, and calculates no \
                     rate from them. The totals come from the first log. They use the second log only for figures \
                     that the first lacks.",
                    fuller.describe(),
                    kind.describe()
                ));
            }
            self.set_aside.extend(kind.processes);
        }
        self.processes = kept.into_iter().flat_map(|kind| kind.processes).collect();
    }

    /// The processes must be in order of rank.
    fn explain_sums(&mut self, are_ranks: bool) {
        let active: Vec<&Process> = self.processes.iter().filter(|process| process.is_active()).collect();
        let parts = active.len();
        let timed = active.iter().filter(|process| process.device_seconds() > 0.0).count();
        // Where they are in different files, the report asks its question instead.
        let rank_and_file = |process: &Process| (process.identity.rank, process.identity.input);
        let some_share_a_rank = active.windows(2).any(|pair| rank_and_file(pair[0]) == rank_and_file(pair[1]));
        let is_one_program = active
            .iter()
            .all(|process| process.is_folded() || may_be_one_program(&active[0].kernels, &process.kernels));
        let mixed = active.iter().find(|process| process.scope.interleaved).map(|process| process.identity.rank);
        if parts > 1 && !is_one_program {
            self.add_caveat(format!(
                "The input contains {parts} runs or processes that do not all share a kernel, so they look like \
                 different programs. The totals add them up. Analyse them one by one, or compare two of them with \
                 `offlens compare`."
            ));
        } else if some_share_a_rank && !are_ranks {
            self.add_caveat(format!(
                "The input contains {parts} processes without a rank of their own. They may be the ranks of one \
                 job, or runs pasted one after another. The totals add them up. The savings are those of the \
                 slowest process. To compare two runs, use Compare on the page or `offlens compare`."
            ));
        }
        if timed > 0 && timed < parts {
            self.add_caveat(format!(
                "Only {} of {} processes have times, so offlens calculates no rate for the job.",
                count(timed as u64),
                count(parts as u64)
            ));
        }
        if let Some(rank) = mixed {
            self.add_caveat(describe_mixed_lines(rank.is_some()));
        }
    }
}

/// Labels cannot separate the lines of a process that has its rank already.
fn describe_mixed_lines(is_one_rank: bool) -> String {
    let (whose, advice) = if is_one_rank {
        ("threads or GPUs of one rank", "Trace the run again with `OMP_NUM_THREADS=1` and one GPU for each rank.")
    } else {
        (
            "processes or threads",
            "For several ranks, run with `srun --label` or `mpirun --tag-output`. For several threads, set \
             `OMP_NUM_THREADS=1`.",
        )
    };
    format!(
        "The lines of several {whose} are mixed. So the report leaves out the findings that depend on the order of \
         events. {advice}"
    )
}
