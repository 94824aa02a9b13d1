//! On which processes of a job a finding holds, and the sentences that say so.

use offlens_model::{Prose, units::count};

use crate::{
    rules::wording::phrases::{agree, if_some},
    run::{ProcessSet, Run},
};

/// Indices into the run's processes, the slowest first. One process is added at a time.
#[derive(Default, PartialEq)]
pub struct Holders {
    whole: Vec<usize>,
    /// These have the fault in only some of the kernels, arrays or lines that the finding names.
    partial: Vec<usize>,
    /// These are folded, and only some of the examined ranks that they are like have the fault.
    undecided: Vec<usize>,
}

impl Holders {
    pub fn whole(&self) -> &[usize] {
        &self.whole
    }

    pub fn partial(&self) -> &[usize] {
        &self.partial
    }

    pub fn add_undecided(&mut self, process: usize) {
        self.undecided.push(process);
    }

    pub fn add_whole(&mut self, process: usize) {
        self.partial.pop_if(|last| *last == process);
        if self.whole.last() != Some(&process) {
            self.whole.push(process);
        }
    }

    pub fn add_partial(&mut self, process: usize) {
        if self.whole.last() != Some(&process) && self.partial.last() != Some(&process) {
            self.partial.push(process);
        }
    }
}

#[derive(PartialEq)]
pub struct Spread {
    whole: ProcessSet,
    partial: ProcessSet,
    undecided: ProcessSet,
    process_count: usize,
    /// What the processes are, in the plural.
    noun: &'static str,
    /// The process whose figures the finding gives.
    example: String,
}

impl Spread {
    /// `None` for a run of one process, and for a finding about no process, as from compiler feedback.
    pub fn of(holders: &Holders, run: &Run) -> Option<Self> {
        let processes = &run.processes;
        let &example = holders.whole.first().filter(|_| processes.len() > 1)?;
        let whole = ProcessSet::of(&holders.whole, processes);
        let noun = match (whole.are_ranks(), run.are_separate_runs()) {
            (true, false) => "ranks",
            (false, true) if processes.iter().all(|process| process.identity.rank.is_none()) => "runs",
            _ => "processes",
        };
        Some(Self {
            whole,
            noun,
            partial: ProcessSet::of(&holders.partial, processes),
            undecided: ProcessSet::of(&holders.undecided, processes),
            process_count: processes.len(),
            example: processes[example].name.in_full(),
        })
    }

    pub fn is_everywhere(&self) -> bool {
        self.whole.count == self.process_count
    }

    pub fn describe(&self) -> Prose {
        let all = count(self.process_count as u64);
        let noun = self.noun;
        let mut text = if self.is_everywhere() && self.process_count == 2 {
            format!("This happens on both {noun}.")
        } else if self.is_everywhere() {
            format!("This happens on all {all} {noun}.")
        } else {
            let logs = agree(self.whole.count, "Its log is", "Their logs are in");
            let files = if_some(self.whole.files(), |files| format!(" {logs} {files}."));
            format!(
                "This happens on {} ({} of {all} {noun}).{files}",
                self.whole.short(),
                count(self.whole.count as u64)
            )
        };
        if self.partial.count > 0 {
            text += &format!(" A part of this also happens on {}.", self.partial.in_full());
        }
        if self.undecided.count > 0 {
            text +=
                &format!(" This may also happen on {}, for which offlens kept only sums.", self.undecided.in_full());
        }
        if self.whole.count + self.partial.count > 1 {
            text += &format!(" The figures in this finding are from {}.", self.example);
        }
        text
    }
}
