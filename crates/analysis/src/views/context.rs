//! What all views are drawn from.

use offlens_model::{Finding, Kernel, Name, Severity, Subject, units, views::Style};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{
    Context,
    cost::Costs,
    run::{KernelIdentity, Process},
};

/// A process with the costs of its operations.
pub struct PricedProcess<'a> {
    pub process: &'a Process<'a>,
    /// Its index in [`ViewContext::processes`].
    pub index: usize,
    pub costs: Costs,
}

impl PricedProcess<'_> {
    /// Whether the log gives no time for a row of transfers, not even as a part of a total.
    pub fn copy_time_is_modelled(&self, row: usize) -> bool {
        self.costs.is_copy_time_modelled(self.process, row)
    }

    /// The time of a row of transfers. It is on the device's clock where the log has times, and otherwise wall time.
    pub fn copy_seconds(&self, row: usize) -> f64 {
        self.costs.shown_copy_seconds(self.process, row)
    }

    pub fn label(&self) -> String {
        self.process.name.plain()
    }

    pub fn subject(&self) -> Subject {
        Subject::Process(self.index as u32)
    }
}

/// What the processes of a run are called.
pub struct ProcessNoun {
    pub heading: &'static str,
    plural: &'static str,
}

pub struct ViewContext<'a> {
    pub cx: &'a Context<'a>,
    pub findings: &'a [Finding],
    /// The processes that add up to the job, followed by those that were set aside.
    pub processes: Vec<PricedProcess<'a>>,
    subjects_of_warnings_and_errors: FxHashSet<&'a Subject>,
    kernel_labels: FxHashMap<KernelIdentity, &'a Name>,
}

impl<'a> ViewContext<'a> {
    pub fn new(cx: &'a Context<'a>, findings: &'a [Finding]) -> Self {
        let price = |(index, process)| PricedProcess { process, index, costs: cx.costs(process) };
        let warnings_and_errors = findings.iter().filter(|finding| finding.severity > Severity::Note);
        let kernels = cx.run.distinct_accounts().flat_map(|process| &process.kernels);
        Self {
            cx,
            findings,
            processes: cx.run.accounts().enumerate().map(price).collect(),
            subjects_of_warnings_and_errors: warnings_and_errors.flat_map(|finding| &finding.subjects).collect(),
            kernel_labels: kernels.map(|kernel| (KernelIdentity::of(kernel), &kernel.label)).collect(),
        }
    }

    /// The processes that add up to the job.
    pub fn job_processes(&self) -> &[PricedProcess<'a>] {
        &self.processes[..self.cx.run.processes.len()]
    }

    pub fn process_noun(&self) -> ProcessNoun {
        let run = &self.cx.run;
        let (heading, plural) = match run.processes.iter().any(|process| process.identity.rank.is_some()) {
            true => ("Rank", "ranks"),
            false if run.are_separate_runs() => ("Run", "runs"),
            false => ("Process", "processes"),
        };
        ProcessNoun { heading, plural }
    }

    /// The title of a table or a chart that joins all processes of the job: "Kernels, all 12 ranks together".
    pub fn title_for_job(&self, title: &str) -> String {
        match self.job_processes().len() {
            0 | 1 => title.into(),
            count => format!("{title}, all {} {} together", units::count(count as u64), self.process_noun().plural),
        }
    }

    /// The job's processes that have some kind of data. If none has it, those set aside that have it. Of folded ranks
    /// that share their rows there is one, with the [`Process::weight`] of all.
    pub fn processes_with(&self, has_data: impl Fn(&Process) -> bool) -> Vec<&PricedProcess<'a>> {
        let (of_job, set_aside) = self.processes.split_at(self.cx.run.processes.len());
        let is_wanted = |priced: &&PricedProcess| priced.process.weight() > 0 && has_data(priced.process);
        let group = if of_job.iter().any(|priced| is_wanted(&priced)) { of_job } else { set_aside };
        group.iter().filter(is_wanted).collect()
    }

    /// The job's kernels, the longest first. If it has none, those of the first process set aside that has any.
    pub fn kernels(&self) -> &'a [Kernel] {
        let run = &self.cx.run;
        if !run.kernels.is_empty() {
            return &run.kernels;
        }
        match run.set_aside.iter().find(|process| !process.kernels.is_empty()) {
            Some(process) => &process.kernels,
            None => &[],
        }
    }

    /// The label that a kernel has in the whole run, which may differ from the one in its own section.
    pub fn kernel_label(&self, kernel: &Kernel) -> Name {
        self.kernel_labels.get(&KernelIdentity::of(kernel)).copied().unwrap_or(&kernel.label).clone()
    }

    pub fn kernel_subjects(&self, kernel: &Kernel) -> Vec<Subject> {
        let mut subjects = vec![Subject::Kernel(self.kernel_label(kernel))];
        subjects.extend(kernel.location.clone().map(Subject::Site));
        subjects
    }

    /// A mark is flagged where a warning or an error is about the first of its subjects.
    pub fn style_for(&self, subjects: &[Subject]) -> Style {
        match subjects.first() {
            Some(subject) if self.subjects_of_warnings_and_errors.contains(subject) => Style::Flagged,
            _ => Style::Plain,
        }
    }
}
