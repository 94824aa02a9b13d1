//! What `serial-kernel` and `underfilled-gpu` make of compilers that remark on loops and regions, and list no kernels.
//!
//! GCC has the same words for an inner loop that is meant to be sequential and for a whole region on one thread. The
//! source line or a profile tells the two apart. Without either, the finding says how the user can.

use offlens_model::{Kernel, Location, LoopParallelism, Name, OpenMpRemark, Prose, Remark, RemarkKind, Severity};

use super::{
    checks::{Results, check_by_compiling},
    serial_kernel::{ASSUMPTION, PARALLEL_GAIN},
    underfilled_gpu::may_last_long,
};
use crate::{
    rules::{
        About, Detection, RuleContext, Wording,
        shared::{
            kernels::{labels_of, longest_kernels_where},
            openmp::{HotKernel, about_remarks, kernel_remarks_that_matter, remarks_of, sites_of},
        },
        warning_if,
        wording::{
            compiler::{INDEPENDENT_ITERATIONS, ONE_THREAD_IS_SLOW, describe_hot_kernel},
            directives::Dialect,
            phrases::{agree, at_places, kernels_at_with_verb, names},
        },
    },
    run::Run,
};

/// GCC starts a whole warp or wave for a region that runs on one thread.
const MAX_THREADS_OF_SERIAL_REGION: u64 = 64;

struct SequentialLoops {
    sites: Vec<Location>,
    /// The source shows that each is a `kernels` region.
    are_regions: bool,
    /// GCC's kernels that a profile shows with one warp.
    launched: Vec<Name>,
}

struct LoopsWithoutVector {
    sites: Vec<Location>,
}

struct KernelsWithoutParallelRegion {
    sites: Vec<Location>,
    hot: Option<HotKernel>,
}

fn assigned_loops<'a>(run: &Run<'a>) -> Vec<(&'a Remark, LoopParallelism)> {
    let assigned = |&remark: &&'a Remark| match remark.kind {
        RemarkKind::Assigned(parallelism) => Some((remark, parallelism)),
        _ => None,
    };
    run.remarks.iter().filter_map(assigned).collect()
}

fn source_says(context: &RuleContext, remark: &Remark, word: &str) -> bool {
    let Some(statement) = context.source.statement(&remark.location) else { return false };
    statement.split(|letter: char| !letter.is_ascii_alphanumeric()).any(|other| other.eq_ignore_ascii_case(word))
}

/// The names of GCC's kernels hold no line, unlike those of other compilers.
fn may_be_of_gcc(kernel: &Kernel) -> bool {
    kernel.location.is_none() && !kernel.from_library
}

pub fn check_sequential_loops(context: &mut RuleContext) -> Option<Detection> {
    let (process, loops) = (context.process, assigned_loops(context.run));
    let mut remarks: Vec<&Remark> = Vec::new();
    for &(remark, parallelism) in &loops {
        if parallelism == LoopParallelism::Sequential && !source_says(context, remark, "seq") {
            remarks.push(remark);
        }
    }
    remarks.first()?;
    let are_regions = remarks.iter().any(|remark| source_says(context, remark, "kernels"));
    if are_regions {
        remarks.retain(|remark| source_says(context, remark, "kernels"));
    }
    let launched = longest_kernels_where(process, |kernel| {
        let is_one_warp = |threads| (2..=MAX_THREADS_OF_SERIAL_REGION).contains(&threads);
        may_be_of_gcc(kernel)
            && kernel.shape.is_some_and(|shape| is_one_warp(shape.all_threads()))
            && may_last_long(kernel)
    });
    if launched.is_empty() && process.kernels.iter().any(|kernel| may_be_of_gcc(kernel) && kernel.shape.is_some()) {
        return None;
    }
    let is_any_parallel = loops.iter().any(|(_, parallelism)| *parallelism != LoopParallelism::Sequential);
    let severity = warning_if(are_regions || !is_any_parallel || !launched.is_empty());
    let mut about = About::kernels(process, &launched);
    about.location = Some(remarks[0].location.clone());
    about.evidence.extend(remarks.iter().map(|remark| remark.evidence.clone()));
    let facts = SequentialLoops { sites: sites_of(&remarks), are_regions, launched: labels_of(process, &launched) };
    let gain = launched.iter().map(|&index| context.claim_kernel(index, PARALLEL_GAIN)).sum();
    Some(Detection { gain, ..Detection::new(severity, about, facts) })
}

/// GCC lists the loops of a nest from the outside in, so an inner vector loop comes before the next gang loop.
pub fn check_loops_without_vector(context: &RuleContext) -> Option<Detection> {
    let (mut remarks, mut open_nest): (Vec<&Remark>, Option<&Remark>) = (Vec::new(), None);
    for (remark, parallelism) in assigned_loops(context.run) {
        match parallelism {
            LoopParallelism::Gangs => remarks.extend(open_nest.replace(remark)),
            LoopParallelism::GangsAndVector => remarks.extend(open_nest.take()),
            LoopParallelism::Vector => open_nest = None,
            _ => {}
        }
    }
    remarks.extend(open_nest);
    remarks.retain(|remark| !source_says(context, remark, "tile"));
    remarks.first()?;
    let facts = LoopsWithoutVector { sites: sites_of(&remarks) };
    Some(Detection::new(Severity::Note, about_remarks(context, &remarks, None), facts))
}

pub fn check_kernels_without_parallel_region(context: &RuleContext) -> Option<Detection> {
    let all = remarks_of(context.run, OpenMpRemark::KernelWithoutParallelRegion);
    let (remarks, hot) = kernel_remarks_that_matter(context, all);
    remarks.first()?;
    let (severity, about) = (warning_if(hot.is_some()), about_remarks(context, &remarks, hot.as_ref()));
    let stake = hot.as_ref().map_or(0.0, |hot| hot.seconds_at_stake);
    let facts = KernelsWithoutParallelRegion { sites: sites_of(&remarks), hot };
    Some(Detection { stake, ..Detection::new(severity, about, facts) })
}

impl Wording for SequentialLoops {
    fn title(&self) -> Prose {
        let (number, sites) = (self.sites.len(), at_places(&self.sites));
        if self.are_regions {
            return format!("GCC runs the `kernels` {}{sites} on one thread", agree(number, "region", "regions"));
        }
        format!("GCC runs the {}{sites} sequentially", agree(number, "loop", "loops"))
    }

    fn detail(&self) -> Vec<Prose> {
        let meaning = if self.are_regions {
            "GCC rarely makes the loops of a `kernels` region parallel, even if a loop is marked `independent`."
        } else {
            "GCC prints the same message in two cases, so look at the source, or give the source to offlens too. A \
             `kernels` region runs on one thread, because GCC rarely makes its loops parallel. But a loop inside a \
             parallel loop, or in a `routine seq`, is meant to be sequential and needs no change."
        };
        let mut detail = vec![meaning.into()];
        if !self.launched.is_empty() {
            let runs = agree(self.launched.len(), "runs", "run");
            detail
                .push(format!("The profile shows such a region: {} {runs} with a single warp.", names(&self.launched)));
        }
        detail
    }

    fn why(&self) -> Option<Prose> {
        Some(ONE_THREAD_IS_SLOW.into())
    }

    fn condition(&self) -> Option<Prose> {
        Some(INDEPENDENT_ITERATIONS.into())
    }

    fn advice(&self) -> Prose {
        "Replace a `kernels` directive on such a line with a `parallel loop` directive on each of its loop nests. \
         Keep the data clauses. If the region sets a scalar that later code reads, list that scalar in a `copy` \
         clause."
            .into()
    }

    fn action(&self) -> Option<Prose> {
        Some("Replace `kernels` with `parallel loop` directives".into())
    }

    fn check(&self) -> Option<Prose> {
        Some(check_by_compiling("GCC must now report `gang` and `vector` for each loop nest.", Results::RunInParallel))
    }

    fn snippet(&self, dialect: Dialect) -> Option<String> {
        dialect.parallel_loop("")
    }

    fn assumption(&self) -> Prose {
        ASSUMPTION.into()
    }
}

impl Wording for LoopsWithoutVector {
    fn title(&self) -> Prose {
        let (nest, has) = (agree(self.sites.len(), "nest", "nests"), agree(self.sites.len(), "has", "have"));
        format!("The loop {nest}{} {has} no vector loop", at_places(&self.sites))
    }

    fn detail(&self) -> Vec<Prose> {
        let detail = "GCC reports a `gang` loop there, but no `vector` loop. Ignore this finding for a loop with a \
                      `tile` clause, because GCC does not list its vector loop.";
        vec![detail.into()]
    }

    fn why(&self) -> Option<Prose> {
        Some(
            "Without a `vector` loop, only one thread of each warp works. At least 31 threads of each warp are idle."
                .into(),
        )
    }

    fn condition(&self) -> Option<Prose> {
        Some(INDEPENDENT_ITERATIONS.into())
    }

    fn advice(&self) -> Prose {
        "Mark the inner loop with `acc loop vector`. If there is no inner loop, write `gang vector` on the outer \
         loop."
            .into()
    }

    fn check(&self) -> Option<Prose> {
        Some(check_by_compiling("GCC must now report `vector` for a loop of each nest.", Results::RunInParallel))
    }
}

impl Wording for KernelsWithoutParallelRegion {
    fn title(&self) -> Prose {
        format!("{} on one thread of each team", kernels_at_with_verb(&self.sites, "runs", "run"))
    }

    fn detail(&self) -> Vec<Prose> {
        vec![
            "The compiler found no parallel region there. One thread is enough for a few scalar statements, but is \
             very slow for a loop."
                .into(),
            describe_hot_kernel(self.hot.as_ref()),
        ]
    }

    fn why(&self) -> Option<Prose> {
        Some(ONE_THREAD_IS_SLOW.into())
    }

    fn condition(&self) -> Option<Prose> {
        Some(INDEPENDENT_ITERATIONS.into())
    }

    fn advice(&self) -> Prose {
        "Change the directive to `target teams distribute parallel for`, if the region is a loop. In Fortran, write \
         `do` in place of `for`. Keep the clauses that the directive has now."
            .into()
    }

    fn action(&self) -> Option<Prose> {
        Some("Spread the kernel's loop over all threads".into())
    }

    fn check(&self) -> Option<Prose> {
        Some(check_by_compiling("The message about this kernel must be gone.", Results::RunInParallel))
    }
}
