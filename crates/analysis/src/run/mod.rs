//! The sections of a profile, joined so that each event counts once.
//!
//! `joining` sorts the sections into processes, and `process` puts each process together. `grouping` then decides which
//! processes add up to the job. `sums` and `totals` add those up.

mod agreement;
mod assembled_kernels;
mod causes;
mod compiled_kernels;
mod counters;
mod flow;
mod folded;
mod functions;
mod grouping;
mod joining;
mod kernel_identity;
mod process;
mod ranks;
mod rows;
mod several_runs;
mod sums;
mod totals;

use offlens_model::{
    AssembledKernel, Caveat, CompiledKernel, Content, CpuFunction, CpuLoop, DeviceHint, FunctionBasis, HostCall,
    Kernel, Language, Location, Profile, ProgrammingModel, Remark, RemarkKind, Section, Toolchain, Transfer, TreeNode,
    file_names::FileRanks,
};

pub(crate) use self::{
    assembled_kernels::AssembledKernelFinder, compiled_kernels::lines_between, folded::totals_of_rank,
    kernel_identity::KernelIdentity,
};
use self::{compiled_kernels::CompiledKernelIndex, grouping::GroupedProcesses, kernel_identity::make_labels_unique};
pub use self::{
    flow::Flow,
    functions::seconds_of_table,
    process::Process,
    ranks::{
        IdleRanks, MissingRanks, ProcessName, ProcessSet, Relation, Sign, length_of_shared_folders, split_into_runs,
    },
    rows::Rows,
    several_runs::has_several_runs,
};

pub struct Run<'a> {
    pub profile: &'a Profile,
    /// The processes whose figures add up to the job's, in order of rank.
    pub processes: Vec<Process<'a>>,
    /// Processes that show the same work again but could not be joined, such as a cut trace beside a whole profile.
    /// They are never added to `processes`.
    pub set_aside: Vec<Process<'a>>,
    /// The kernels of `processes`, summed by identity, the longest first.
    pub kernels: Vec<Kernel>,
    /// The transfers of `processes`, summed by site and array, the largest first.
    pub transfers: Vec<Transfer>,
    /// The host calls of `processes`, summed by name, the longest first.
    pub calls: Vec<HostCall>,
    /// The task tree of the process that ran longest.
    pub tree: &'a [TreeNode],
    pub compiled_kernels: Vec<&'a CompiledKernel>,
    pub(crate) compiled_kernel_index: CompiledKernelIndex<'a>,
    /// One for each name, however many architectures it was built for.
    pub assembled_kernels: Vec<&'a AssembledKernel>,
    pub remarks: Vec<&'a Remark>,
    /// These come from the first table alone, because coverage does not add up over runs.
    pub loops: &'a [CpuLoop],
    /// The rows of the flat profile, the largest first.
    pub functions: Vec<CpuFunction>,
    pub function_basis: FunctionBasis,
    /// `functions` are means over so many ranks.
    pub function_ranks: u32,
    /// The tables that `functions` come from, one for each rank.
    pub function_tables: Vec<&'a Section>,
    pub file_ranks: FileRanks,
    /// `None` where the files are plainly one job, or the user has said so.
    pub relation: Option<Relation>,
    pub are_ranks_by_users_word: bool,
    pub missing_ranks: Option<MissingRanks>,
    pub idle_ranks: Option<IdleRanks>,
    pub has_communication_kernels: bool,
    pub device: DeviceHint,
    pub language: Option<Language>,
    pub programming_model: Option<ProgrammingModel>,
    pub toolchain: Option<Toolchain>,
    pub caveats: Vec<Caveat>,
}

impl<'a> Run<'a> {
    pub fn new(profile: &'a Profile) -> Self {
        Self::with_answer(profile, false)
    }

    /// With `are_ranks`, the user has said that the files are the ranks of one job.
    pub fn with_answer(profile: &'a Profile, are_ranks: bool) -> Self {
        let sections = &profile.sections;
        let file_ranks = FileRanks::of(profile, are_ranks);
        let GroupedProcesses { mut processes, mut set_aside, mut caveats } =
            grouping::group(profile, &file_ranks, are_ranks);
        let relation = Relation::of(profile, &processes, &file_ranks);
        caveats.extend(relation.filter(|_| are_ranks).and_then(Relation::caveat_against_ranks));
        let relation = relation.filter(|_| !are_ranks);
        let is_one_job = relation.is_none_or(Relation::assumes_ranks);
        let accounts: Vec<&Process> = processes.iter().chain(&set_aside).collect();
        let idle_ranks = IdleRanks::among(profile, &accounts, &file_ranks).filter(|_| is_one_job);
        let missing_ranks =
            MissingRanks::among(profile, &processes, &file_ranks, idle_ranks.as_ref()).filter(|_| is_one_job);
        caveats.extend(missing_ranks.as_ref().map(MissingRanks::caveat));
        let remarks: Vec<&Remark> = sections.iter().flat_map(|section| &section.compiler.remarks).collect();
        complete_rows(&mut processes, &mut set_aside, &remarks);
        let loop_tables: Vec<&Section> =
            sections_in_use(sections).filter(|section| !section.host.loops.is_empty()).collect();
        if loop_tables.len() > 1 {
            let text = "The input has several tables of loops. Their shares cannot be added, so offlens analyses \
                 only the first table.";
            caveats.push(Caveat { text: text.into(), evidence: Some(loop_tables[1].host.loops[0].evidence.clone()) });
        }
        let longest_tree = processes
            .iter()
            .filter(|process| !process.tree.is_empty() && !process.is_folded())
            .reduce(|longest, process| if process.wall_seconds > longest.wall_seconds { process } else { longest });
        let functions = functions::join(sections, &file_ranks, are_ranks, &mut caveats);
        let compiled_kernels: Vec<&CompiledKernel> =
            sections.iter().flat_map(|section| &section.compiler.kernels).collect();
        let device = device_hint(sections);
        let kernels = sums::sum_kernels(&processes);
        Self {
            profile,
            has_communication_kernels: kernels.iter().any(crate::balance::is_communication),
            kernels,
            transfers: sums::sum_transfers(&processes),
            calls: sums::sum_calls(&processes),
            tree: longest_tree.map_or(&[], |process| process.tree),
            compiled_kernel_index: CompiledKernelIndex::new(&compiled_kernels),
            compiled_kernels,
            assembled_kernels: assembled_kernels::one_for_each_kernel(sections, &device),
            remarks,
            loops: loop_tables.first().map_or(&[], |section| &section.host.loops),
            functions: functions.rows,
            function_basis: functions.basis,
            function_ranks: functions.ranks,
            function_tables: functions.tables,
            file_ranks,
            relation,
            are_ranks_by_users_word: are_ranks,
            missing_ranks,
            idle_ranks,
            device,
            language: language(profile),
            programming_model: programming_model(profile),
            toolchain: sections.iter().find_map(|section| section.platform.toolchain),
            processes,
            set_aside,
            caveats,
        }
    }

    pub fn are_separate_runs(&self) -> bool {
        self.relation.is_some_and(|relation| !relation.assumes_ranks())
    }

    /// Whether the launcher started more ranks than there are logs.
    pub fn lacks_launched_ranks(&self) -> bool {
        self.missing_ranks.as_ref().is_some_and(|missing| missing.launched.is_some())
    }

    /// A pasted table may show that ranks differ, and not how many there are.
    pub fn are_functions_means(&self) -> bool {
        self.function_ranks > 1 || self.functions.iter().any(|row| row.slowest_rank_coverage > Some(row.coverage))
    }

    /// `processes`, then `set_aside`.
    pub fn accounts(&self) -> impl Iterator<Item = &Process<'a>> {
        self.processes.iter().chain(&self.set_aside)
    }

    /// As [`Self::accounts`], with one of all the folded ranks that share their rows. [`Process::weight`] counts them.
    pub fn distinct_accounts(&self) -> impl Iterator<Item = &Process<'a>> {
        self.accounts().filter(|process| process.weight() > 0)
    }

    /// Whether the logs are only those of a checker such as compute-sanitizer, which times nothing.
    pub fn is_only_checked(&self) -> bool {
        let sections = &self.profile.sections;
        let is_of_checker = |section: &Section| {
            let is_clean = section.errors.is_empty() && section.compiler.remarks.is_empty();
            section.kind.content == Content::Errors
                && (is_clean || section.errors.iter().any(|error| error.defect.is_some()))
        };
        self.processes.is_empty() && !sections.is_empty() && sections.iter().all(is_of_checker)
    }

    /// The errors that ended a build.
    pub fn build_failures(&self) -> impl Iterator<Item = &'a Remark> {
        self.remarks.iter().copied().filter(|remark| remark.kind == RemarkKind::Failure)
    }

    /// Whether the log ends with the build: the compiler failed and nothing ran.
    pub fn is_failed_build(&self) -> bool {
        self.processes.is_empty() && self.build_failures().next().is_some()
    }

    /// What the compiler said of a source line.
    pub fn remarks_at<'s>(&'s self, location: &'s Location) -> impl Iterator<Item = &'a Remark> + 's {
        let here =
            move |remark: &&Remark| remark.location.line == location.line && remark.location.shares_file(location);
        self.remarks.iter().copied().filter(here)
    }
}

/// Gives each kernel one label in the whole run, and each copy its cause.
fn complete_rows<'a>(processes: &mut [Process<'a>], set_aside: &mut [Process<'a>], remarks: &[&Remark]) {
    let mut distinct: Vec<&mut Process> =
        processes.iter_mut().chain(&mut *set_aside).filter(|process| process.weight() > 0).collect();
    make_labels_unique(distinct.iter_mut().flat_map(|process| process.kernels.to_mut()));
    let clauses = causes::ReportedClauses::among(remarks);
    distinct.into_iter().for_each(|process| causes::infer_causes(process, &clauses));
    folded::share_completed_rows(processes);
    folded::share_completed_rows(set_aside);
}

/// All sections, except a table of loops without speedups where another table has them. Such a table adds nothing.
pub fn sections_in_use(sections: &[Section]) -> impl Iterator<Item = &Section> {
    let has_speedups = |section: &Section| section.host.loops.iter().any(|row| row.speedup_fully_vectorized.is_some());
    let any_has_speedups = sections.iter().any(has_speedups);
    sections.iter().filter(move |section| section.host.loops.is_empty() || has_speedups(section) || !any_has_speedups)
}

fn device_hint(sections: &[Section]) -> DeviceHint {
    let hints = || sections.iter().map(|section| &section.platform.device);
    DeviceHint {
        vendor: hints().find_map(|hint| hint.vendor),
        name: hints().find_map(|hint| hint.name.clone()),
        architecture: hints().find_map(|hint| hint.architecture.clone()),
        compute_units: hints().find_map(|hint| hint.compute_units),
        memory_bytes: hints().find_map(|hint| hint.memory_bytes),
    }
}

fn language(profile: &Profile) -> Option<Language> {
    let of_source = profile.sources.iter().find_map(|source| source.language);
    of_source.or_else(|| profile.sections.iter().find_map(|section| section.platform.language))
}

/// A profiler sees CUDA, HIP or SYCL under every model, so any other answer is preferred to those.
fn programming_model(profile: &Profile) -> Option<ProgrammingModel> {
    let native = |model: &ProgrammingModel| {
        matches!(model, ProgrammingModel::Cuda | ProgrammingModel::Hip | ProgrammingModel::Sycl)
    };
    let of_sources = profile.sources.iter().filter_map(|source| source.programming_model);
    profile
        .sections
        .iter()
        .filter_map(|section| section.platform.programming_model)
        .chain(of_sources)
        .min_by_key(native)
}
