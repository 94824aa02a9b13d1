//! Sorts sections into processes, and decides which of those add up.

use offlens_model::{
    units::{count, counted},
    *,
};
use rustc_hash::FxHashMap;

use super::{
    Process,
    agreement::{Account, Agreement, may_be_one_program},
};

/// Pairs of sections that may be compared. Among thousands, each is held only against the latest.
const COMPARISONS: usize = 4_000_000;

pub struct Grouped<'a> {
    pub processes: Vec<Process<'a>>,
    pub set_aside: Vec<Process<'a>>,
    pub caveats: Vec<Caveat>,
}

pub fn group(sections: &[Section]) -> Grouped<'_> {
    let groups = join(sections).into_iter();
    let processes = groups.map(|group| Process::new(group.iter().map(|account| account.section).collect())).collect();
    let mut grouped = Grouped { processes, set_aside: Vec::new(), caveats: Vec::new() };
    grouped.lend_counters();
    grouped.set_rivals_aside();
    grouped.processes.sort_by_key(|process| process.identity.rank);
    grouped.explain_sums();
    grouped
}

fn shows_a_process(section: &Section) -> bool {
    let Section {
        gpu: GpuActivity { kernels, transfers, allocations, .. },
        host: HostActivity { calls, tree, .. },
        errors,
        scope,
        ..
    } = section;
    let listed = kernels.len() + transfers.len() + allocations.len() + calls.len() + tree.len() + errors.len();
    listed > 0
        || scope.launches
        || scope.copies
        || section.gpu.paging.is_some()
        || section.gpu.fills.is_some()
        || (section.wall_seconds.is_some() && section.host.loops.is_empty())
}

/// Each section joins the latest group with which it agrees, else the latest that it completes.
fn join(sections: &[Section]) -> Vec<Vec<Account<'_>>> {
    let labelled = |kind: &SectionKind| {
        sections.iter().filter(|other| other.process.rank.is_some() && other.kind == *kind).count()
    };
    let many_ranks =
        sections.iter().find(|section| section.process.rank.is_some()).is_some_and(|first| labelled(&first.kind) > 1);
    let mut groups: Vec<Vec<Account>> = Vec::new();
    let mut groups_of_rank: FxHashMap<Option<u32>, Vec<usize>> = FxHashMap::default();
    let reach = (COMPARISONS / sections.len().max(1)).max(16);
    for account in sections.iter().filter(|section| shows_a_process(section)).map(Account::new) {
        // Among many ranks, an unlabelled section could be any one's.
        let candidates = groups_of_rank.entry(account.section.process.rank.filter(|_| many_ranks)).or_default();
        let verdict = |at: usize| groups[at].iter().rev().take(reach).map(|member| member.compare(&account)).max();
        let latest = |wanted| candidates.iter().rev().take(reach).copied().find(|&at| verdict(at) == Some(wanted));
        match latest(Agreement::Same).or_else(|| latest(Agreement::Complementary)) {
            Some(at) => groups[at].push(account),
            None => {
                candidates.push(groups.len());
                groups.push(vec![account]);
            }
        }
    }
    groups
}

/// Which kinds of log a process is known from.
fn shares_a_kind(one: &Process, other: &Process) -> bool {
    one.sections.iter().any(|own| other.sections.iter().any(|theirs| own.kind == theirs.kind))
}

fn events(process: &Process) -> u64 {
    process.flows.iter().filter_map(|flow| flow.count).fold(process.launches.unwrap_or(0), u64::saturating_add)
}

fn title<'a>(process: &Process<'a>) -> &'a str {
    process.sections.first().map_or("", |section| &section.title)
}

impl Grouped<'_> {
    fn note(&mut self, text: String) {
        self.caveats.push(Caveat { text, evidence: None });
    }

    /// Counters come from a run of their own. They describe the kernels of the real run, and add nothing to it.
    fn lend_counters(&mut self) {
        let (replayed, mut real): (Vec<_>, Vec<_>) =
            self.processes.drain(..).partition(|process| process.scope.replayed);
        let (mut alone, mut lent) = (Vec::new(), false);
        for counters in replayed {
            let related = |process: &Process| {
                !process.kernels.is_empty() && may_be_one_program(&process.kernels, &counters.kernels)
            };
            if !real.iter().any(related) {
                alone.push(counters);
                continue;
            }
            lent = true;
            let placed = real.iter_mut().map(|process| process.learn_kernels(&counters.kernels, false)).max();
            if placed < Some(counters.kernels.len()) {
                self.set_aside.push(counters);
            }
        }
        if lent {
            self.note(
                "The hardware counters come from replayed launches. They describe the kernels of the same name, and \
                 are not added to the totals."
                    .into(),
            );
        }
        real.append(&mut alone);
        self.processes = real;
    }

    /// Different kinds of log of one program that failed to join would count its work twice.
    /// The kind that shows most stands for the job.
    fn set_rivals_aside(&mut self) {
        let mut kinds: Vec<Vec<Process>> = Vec::new();
        for process in self.processes.drain(..) {
            match kinds.iter_mut().find(|kind| shares_a_kind(&kind[0], &process)) {
                Some(kind) => kind.push(process),
                None => kinds.push(vec![process]),
            }
        }
        let shown = |kind: &[Process]| kind.iter().map(events).fold(0, u64::saturating_add);
        kinds.sort_by_key(|kind| std::cmp::Reverse(shown(kind)));
        let mut kept: Vec<Vec<Process>> = Vec::new();
        for mut kind in kinds {
            let Some(rival) = kept.iter().find(|other| may_be_one_program(&other[0].kernels, &kind[0].kernels)) else {
                kept.push(kind);
                continue;
            };
            if shown(&kind) > 0 {
                self.note(disagreement(rival, &kind));
            }
            self.set_aside.append(&mut kind);
        }
        self.processes = kept.into_iter().flatten().collect();
    }

    fn explain_sums(&mut self) {
        let active: Vec<&Process> =
            self.processes.iter().filter(|process| events(process) > 0 || process.wall_seconds.is_some()).collect();
        let mut ranks: Vec<Option<u32>> = active.iter().map(|process| process.identity.rank).collect();
        let parts = ranks.len() as u64;
        ranks.dedup();
        let timed = active.iter().filter(|process| process.device_seconds() > 0.0).count() as u64;
        let one_program = active.iter().all(|process| may_be_one_program(&active[0].kernels, &process.kernels));
        let interleaved = active.iter().any(|process| process.scope.interleaved);
        if parts > 1 && !one_program {
            self.note(format!(
                "The input holds {parts} runs or processes that do not all share a kernel, so they look like \
                 different programs. The totals add them up; analyse them one by one, or use compare."
            ));
        } else if parts > ranks.len() as u64 {
            self.note(format!(
                "The input holds {parts} processes without a rank of their own: the ranks of one job, or runs pasted \
                 one after another. The totals add them up, and savings are those of the slowest. For a before and an \
                 after, use compare."
            ));
        }
        if timed > 0 && timed < parts {
            self.note(format!(
                "Only {} of {} processes are timed, so no rate is derived for the job.",
                count(timed),
                count(parts)
            ));
        }
        if interleaved {
            self.note(
                "Findings that depend on the order of events are withheld, because the lines of several processes are \
                 mixed. Run with `srun --label` or `mpirun --tag-output`."
                    .into(),
            );
        }
    }
}

fn disagreement(kept: &[Process], other: &[Process]) -> String {
    let shows = |kind: &[Process]| {
        let launches = kind.iter().filter_map(|process| process.launches).reduce(u64::saturating_add);
        let copies =
            kind.iter().flat_map(|process| process.flows).filter_map(|flow| flow.count).reduce(u64::saturating_add);
        let parts = [
            launches.map(|launches| counted(launches, "launch", "launches")),
            copies.map(|copies| counted(copies, "copy", "copies")),
            (kind.len() > 1).then(|| counted(kind.len() as u64, "process", "processes")),
        ];
        format!("{} ({})", title(&kind[0]), parts.into_iter().flatten().collect::<Vec<_>>().join(", "))
    };
    format!(
        "The {} and the {} do not match in their counts or times: one is cut, covers other ranks, or is of another \
         run. They are neither joined nor added, and no rate is derived from the two. The totals are the first one's, \
         and the second's where only it has a figure.",
        shows(kept),
        shows(other)
    )
}
