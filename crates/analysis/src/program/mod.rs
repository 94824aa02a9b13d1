//! Brings the facts of the source into a report.
//!
//! There are three phases. Before the rules run, the rows of the logs are matched to the copies of the source, and it is
//! settled which arrays the source knows enough about. The rules on logs do not see the rows of those, so they can give
//! no advice that the source refutes. Then the rules on source run, first of all, and the trace prices their patches.
//! Last, a finding on source that says the same as one on a log is merged into that one.
//!
//! Nothing in this folder may be reachable from [`crate::analyze`], because the page downloads it only with source.

pub mod files;
pub mod formula;
pub mod loops;
pub mod matching;
mod merge;
pub mod pricing;
pub mod remarks;
pub mod steps;
mod tables;
pub mod trace;
mod verdict;

use offlens_model::{
    Applicability, Cause, Caveat, Direction, Location, Name, Options, Profile, Report, RuleId,
    program::{ArrayFacts, ArrayVerdict, Frequency, HostUse, ObstacleKind, ProgramFacts},
};
use rustc_hash::FxHashSet;

use self::{
    files::Files,
    loops::HotLoops,
    matching::{ArrayId, Matcher, all_arrays},
    trace::TracedProgram,
};
use crate::{
    AnalysisError, Context, assemble_report,
    rules::{self, Detection, RuleContext, SourceRules, shared::copies::has_array_sized_copies},
    run::Process,
    source::Alignment,
    summary,
    views::WantedViews,
};

/// Kernels that run this often are called from a loop. Judged: set-up and final output run them less often.
const MIN_STARTS_IN_OUTER_LOOP: f64 = 4.0;

/// The facts of the source, and how they relate to the logs.
pub struct ProgramContext<'a> {
    pub analysis: &'a Context<'a>,
    pub facts: &'a ProgramFacts,
    pub files: &'a Files<'a>,
    pub matcher: Matcher<'a>,
    /// The groups of which some log shows a copy.
    pub traced_groups: FxHashSet<usize>,
    /// The arrays that the source does not settle, so that the rules on logs still judge their copies.
    pub left_to_logs: FxHashSet<ArrayId>,
    /// Whether the logs give a line for every copy of an array.
    pub has_place_for_all_copies: bool,
    pub hot_loops: HotLoops<'a>,
}

pub fn analyze(
    profile: &Profile,
    options: &Options,
    facts: &ProgramFacts,
    wanted_views: WantedViews,
) -> Result<Report, AnalysisError> {
    if !profile.has_program() {
        return crate::build_report(profile, options, wanted_views);
    }
    let analysis = Context::new(profile, options)?;
    let alignment = Alignment::new(&analysis.run);
    let files = Files::new(profile).with_logged_names(&alignment);
    let alignment = alignment.with_own_paths(files.sources_by_path());
    // A line that a paste has lost may be the one that needs a copy.
    let is_damaged = files.text.files.iter().any(|file| alignment.is_realigned(file.source));
    let no_facts = ProgramFacts::default();
    let facts = if is_damaged { &no_facts } else { facts };
    let program = ProgramContext::new(&analysis, facts, &files, &alignment);
    let empty_process = Process::default();
    let mut diagnosis = rules::diagnose(&analysis, &alignment, &program, &empty_process);
    merge::merge_repeats(&mut diagnosis, &program, &alignment);
    merge::put_wrong_results_first(&mut diagnosis);

    let has_logs = !profile.sections.is_empty();
    let conclusion = if has_logs {
        summary::verdict::conclude(&analysis, &diagnosis, &analysis.run.totals())
    } else {
        verdict::of_source_alone(&program, &diagnosis.findings)
    };
    let mut report = assemble_report(&analysis, &alignment, diagnosis, conclusion, wanted_views)?;
    report.safe_patch = files.diff(&files.text.patch_of_copies(facts, Applicability::Safe));
    report.caveats.extend(remarks::caveats_with_paths(facts, &files.paths));
    if is_damaged {
        let text = "The pasted source has lost or gained lines, so offlens can prove nothing from it. Add the file itself \
             to get a patch.";
        report.caveats.push(Caveat { text: text.into(), evidence: None });
    }
    tables::add(&program, &mut report);
    report.views.charts.extend(loops::chart::roofline(&program.hot_loops, &analysis));
    if program.hot_loops.nests.iter().any(|nest| nest.estimate.is_some()) {
        report.hardware = Some(analysis.machine.used(true));
    }
    if !has_logs {
        verdict::complete_without_logs(&program, &mut report);
    }
    Ok(report)
}

impl<'a> ProgramContext<'a> {
    fn new(analysis: &'a Context, facts: &'a ProgramFacts, files: &'a Files, alignment: &Alignment) -> Self {
        let matcher = Matcher::new(facts, files, &analysis.run, alignment);
        let (traced_groups, left_to_logs) = Default::default();
        let mut rows = analysis.run.transfers.iter();
        let has_place_for_all_copies =
            rows.all(|row| row.location.is_some() || has_array_sized_copies(row) == Some(false));
        let hot_loops = HotLoops::of(analysis, facts, files, alignment);
        let mut program =
            Self { analysis, facts, files, matcher, traced_groups, left_to_logs, has_place_for_all_copies, hot_loops };
        program.left_to_logs = all_arrays(facts).filter(|&array| !program.is_settled(array)).collect();
        for process in analysis.run.distinct_accounts() {
            let traced = TracedProgram::of(process, facts, &program.matcher);
            for array in all_arrays(facts).filter(|&array| !traced.copies_of(array).is_empty()) {
                program.traced_groups.insert(array.group);
                if program.has_unseen_loop(array, &traced) || program.is_exchanged(array, &traced, process) {
                    program.left_to_logs.insert(array);
                }
            }
        }
        program
    }

    /// Whether the source gives a patch, or shows why a plain data region would be wrong.
    fn is_settled(&self, id: ArrayId) -> bool {
        let array = id.facts(self.facts);
        let is_open = match &array.verdict {
            ArrayVerdict::Curable { .. } => return true,
            // A region would save one of two uploads, so it was tried, and found to change the results.
            ArrayVerdict::Needed => !repeats_copies(array),
            ArrayVerdict::Blocked(obstacle) => matches!(
                obstacle.kind,
                ObstacleKind::MissingRoutine(_)
                    | ObstacleKind::UnreadableCode(_)
                    | ObstacleKind::TooComplex
                    | ObstacleKind::NoName
            ),
        };
        !is_open || self.uses_between_copies(id).next().is_some()
    }

    /// The CPU's uses inside the loop, or between the kernels of a run.
    pub fn uses_between_copies(&self, id: ArrayId) -> impl Iterator<Item = &'a HostUse> + use<'a> {
        let is_loop = self.facts.groups[id.group].is_loop;
        id.facts(self.facts).host_uses.iter().filter(move |used| !is_loop || used.frequency != Frequency::Once)
    }

    /// Whether the trace shows a loop around a run of kernels. The source says nothing of the copies between its steps.
    fn has_unseen_loop(&self, id: ArrayId, traced: &TracedProgram) -> bool {
        let is_blocked = matches!(id.facts(self.facts).verdict, ArrayVerdict::Blocked(_));
        let is_repeated = traced.copies_of(id).iter().any(|copy| copy.times >= MIN_STARTS_IN_OUTER_LOOP);
        let is_used = self.uses_between_copies(id).next().is_some();
        let is_refuted = id.facts(self.facts).verdict == ArrayVerdict::Needed && repeats_copies(id.facts(self.facts));
        !self.facts.groups[id.group].is_loop && is_repeated && !is_blocked && !is_used && !is_refuted
    }

    /// Whether updates carry the array to MPI. They are needed, but the advice of the rules on logs still applies.
    fn is_exchanged(&self, id: ArrayId, traced: &TracedProgram, process: &Process) -> bool {
        let calls_mpi = |used: &HostUse| {
            let line = self.files.lines_up_to(used.at).last();
            line.is_some_and(|line| line.text.to_ascii_lowercase().contains("mpi_"))
        };
        let is_update = |row: usize| matches!(process.transfers[row].cause, Cause::Update | Cause::Unknown);
        let mut in_loop = traced.copies_of(id).iter().filter(|copy| copy.times >= MIN_STARTS_IN_OUTER_LOOP);
        !matches!(id.facts(self.facts).verdict, ArrayVerdict::Curable { .. })
            && self.uses_between_copies(id).any(calls_mpi)
            && in_loop.all(|copy| is_update(copy.row))
    }
}

/// Whether the array goes the same way more than once.
pub fn repeats_copies(array: &ArrayFacts) -> bool {
    let going = |direction| array.copies.iter().filter(|copy| copy.direction == direction).count();
    array.copies.iter().any(|copy| copy.frequency != Frequency::Once)
        || Direction::BOTH.into_iter().any(|way| going(way) > 1)
}

impl SourceRules for ProgramContext<'_> {
    fn check(&self, context: &mut RuleContext) -> Vec<(RuleId, Detection)> {
        rules::program::check(self, context)
    }

    fn settles(&self, location: &Location, array: Option<&Name>) -> bool {
        self.matcher.copies_at(location, array, None).iter().any(|copy| !self.left_to_logs.contains(&copy.of))
    }
}
