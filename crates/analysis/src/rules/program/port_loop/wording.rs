//! What `port-loop` says.

use offlens_model::{
    Prose, code,
    program::{LoopCondition, LoopFacts, LoopForm, LoopVerdict, ParallelLoop},
    units::{counted, percent},
};

use super::{NestFacts, RoutinesWithoutNest, directive, figures, obstacles};
use crate::{
    program::{
        formula,
        loops::{Role, WhyNoNest},
        remarks::printable_prose,
    },
    rules::{
        Wording,
        shared::lists::distinct,
        wording::{
            directives::Dialect,
            phrases::{agree, checklist, if_some, list, paragraph, place},
        },
    },
};

fn quoted<'n>(names: impl IntoIterator<Item = &'n String>) -> Prose {
    list(names.into_iter().map(|name| code(name)))
}

fn loop_name(facts: &LoopFacts) -> Prose {
    format!("loop{}", if_some(facts.index.as_ref(), |index| format!(" over {}", code(index))))
}

impl Wording for NestFacts {
    fn title(&self) -> Prose {
        let name = format!("the {} at {}", loop_name(&self.facts), place(&self.location));
        match &self.facts.verdict {
            LoopVerdict::Parallel(parallel) => {
                let reduction = if parallel.reductions.is_empty() { "" } else { " with a reduction" };
                let condition = if parallel.conditions.is_empty() { "" } else { ", if a condition is true" };
                format!("{name} is parallel{reduction}{condition}")
            }
            LoopVerdict::Blocked(obstacle) if obstacle.is_certain => {
                format!("{name} is not parallel: {}", obstacles::in_brief(obstacle))
            }
            LoopVerdict::Blocked(obstacle) => format!("{name} may not be parallel: {}", obstacles::in_brief(obstacle)),
        }
    }

    fn detail(&self) -> Vec<Prose> {
        let verdict = match &self.facts.verdict {
            LoopVerdict::Parallel(parallel) => describe_parallel(parallel),
            LoopVerdict::Blocked(obstacle) => obstacles::describe(obstacle, &self.paths),
        };
        let mut detail = vec![format!("{} {verdict}", self.describe_place())];
        detail.extend(self.around.as_ref().map(|(outer, obstacle)| {
            let reason = match outer.repeats_elements && obstacle.is_certain {
                true => "Each step of that loop uses the same elements again.".into(),
                false => obstacles::describe(obstacle, &self.paths),
            };
            format!("The outer {}, at line {}, stays on the CPU. {reason}", loop_name(outer), outer.at.line)
        }));
        if let Some(estimate) = &self.estimate {
            detail.push(figures::describe_intensity(estimate, &self.facts.work));
            detail.extend(self.parallel().map(|_| figures::describe_copies(estimate)));
        }
        if self.left_out > 0 {
            let nests = counted(self.left_out as u64, "smaller loop nest", "smaller loop nests");
            detail.push(format!(
                "The report leaves out {nests}. Move the reported loops to the GPU first, and then profile the program \
                 again."
            ));
        }
        detail
    }

    fn why(&self) -> Option<Prose> {
        let why = match self.parallel() {
            Some(_) => {
                "A parallel loop can use many threads of the GPU. It saves time only if it gains more than the copies \
                 of its arrays cost."
            }
            None => {
                "A GPU runs the iterations at the same time. If they depend on each other, a directive gives wrong \
                 results."
            }
        };
        Some(why.into())
    }

    fn condition(&self) -> Option<Prose> {
        let conditions = &self.parallel()?.conditions;
        let (mut written, mut others, mut rows, mut globals, mut checks) = (vec![], vec![], vec![], vec![], vec![]);
        for condition in conditions {
            match condition {
                LoopCondition::NoOverlap(one, other) => {
                    written.push(one);
                    others.push(other);
                }
                LoopCondition::RowsApart(array) => rows.push(array),
                LoopCondition::NotReadLater(variable) => globals.push(variable),
                LoopCondition::AtLeast { larger, smaller } => {
                    checks.push(format!(
                        "{} must be at least {}.",
                        code(&formula::write(larger)),
                        code(&formula::write(smaller))
                    ));
                }
            }
        }
        let (written, others) = (distinct(written), distinct(others));
        match written[..] {
            [] => {}
            [only] if others.len() <= 2 => {
                let others: Vec<Prose> = others.iter().map(|other| code(other)).collect();
                checks.insert(0, format!("{} must not share memory with {}.", code(only), others.join(" or ")));
            }
            _ => {
                checks
                    .insert(0, format!("{} must not share memory with any other array of the loop.", quoted(written)));
            }
        }
        if !rows.is_empty() {
            checks.push(format!("The rows of {} must not overlap.", quoted(rows)));
        }
        if !globals.is_empty() {
            checks.push(format!("No other file may read the values that the loop leaves in {}.", quoted(globals)));
        }
        (!checks.is_empty()).then(|| checklist(checks))
    }

    fn advice(&self) -> Prose {
        if let LoopVerdict::Blocked(obstacle) = &self.facts.verdict {
            let further = if obstacle.is_certain {
                " After a change, give offlens the source again, because the loop may have other obstacles."
            } else {
                " offlens reports only the first obstacle, so check the loop's other arrays and variables too."
            };
            return format!("{}{further}", obstacles::advise(obstacle));
        }
        let mut sentences = vec![Prose::from(match self.facts.form {
            LoopForm::Plain => "Put the directive shown here above the loop.",
            LoopForm::Threaded => {
                "Remove the OpenMP directives for the CPU, both in the loop and around it. Also remove any code that \
                 divides the work by thread number. Then put the directive shown here above the loop."
            }
            LoopForm::Concurrent => {
                "Build with an option that offloads `do concurrent`, such as `-stdpar=gpu`. Or write the loop as plain \
                 `do` loops, and put the directive shown here above them."
            }
        })];
        let reductions = self.parallel().into_iter().flat_map(|parallel| &parallel.reductions);
        let complex: Vec<Prose> =
            reductions.filter(|own| own.may_be_std_complex).map(|own| code(&own.variable)).collect();
        if !complex.is_empty() {
            sentences.push(format!(
                "If {} is a `std::complex`, g++ rejects the `reduction` clause until you add a `declare reduction` for \
                 that type. You can also split a complex sum into two real sums, which works in OpenACC too.",
                complex.join(" or ")
            ));
        }
        if !self.facts.work.arrays.is_empty() {
            sentences.push(
                "Add `map` or `copy` clauses for the whole arrays, even if the loop uses only a part of an array. If \
                 the loop writes to an array, copy that array in both directions."
                    .into(),
            );
            if !self.is_fortran {
                sentences.push(
                    "A clause on a pointer or a `std::vector` does not copy the elements, so give their range, as in \
                     `p[0:n]`."
                        .into(),
                );
            }
            let with_rows = self.facts.work.arrays.iter().filter(|array| array.has_separate_rows);
            let with_rows = distinct(with_rows.map(|array| &array.name));
            if !with_rows.is_empty() {
                sentences.push(format!(
                    "One `map` clause does not copy the rows of {}. It is simpler to use one flat array, with an index \
                     such as `p[i*n + j]`.",
                    quoted(with_rows)
                ));
            }
        }
        if !self.callees.is_empty() {
            sentences.push(format!(
                "Mark {} with `declare target`, or with `acc routine seq`. If such a routine uses a global variable, \
                 declare and update that variable on the GPU too.",
                quoted(distinct(self.callees.iter()))
            ));
        }
        paragraph(sentences)
    }

    fn check(&self) -> Option<Prose> {
        let next_step = if self.parallel().is_some() && !self.facts.work.arrays.is_empty() {
            " When the results are right, give offlens the new source. offlens then shows where a data region can \
             safely keep the arrays on the GPU."
        } else {
            ""
        };
        Some(format!(
            "After each change, compare the program's results with those of the original program on the CPU.{next_step}"
        ))
    }

    fn snippet(&self, _dialect: Dialect) -> Option<String> {
        Some(directive::both_models(self.parallel()?, self.is_fortran, &self.location))
    }
}

impl NestFacts {
    fn parallel(&self) -> Option<&ParallelLoop> {
        if let LoopVerdict::Parallel(parallel) = &self.facts.verdict { Some(parallel) } else { None }
    }

    fn describe_place(&self) -> Prose {
        let hot = format!("{}, which takes {} of the time", code(&self.hot_routine), percent(self.share));
        let part = if_some(self.share_of_routine, |share| {
            format!(" The loop does about {} of that routine's work.", percent(share))
        });
        match self.role {
            Role::Own => format!("The loop is in {hot}.{part}"),
            Role::InCallee => {
                format!(
                    "The loop is in {}. The compiler has probably inlined that routine into {hot}.{part}",
                    code(&self.routine)
                )
            }
            Role::InCaller => format!("The loop is in {}, and calls {hot}.", code(&self.routine)),
        }
    }
}

fn describe_parallel(parallel: &ParallelLoop) -> Prose {
    let mut sentences = vec![match parallel.depth {
        0 | 1 => "The iterations of the loop can run at the same time.".into(),
        2 => "The iterations of this loop and of the loop inside it can run at the same time.".into(),
        depth => {
            format!("The iterations of this loop and of the {} loops inside it can run at the same time.", depth - 1)
        }
    }];
    let (scalars, arrays) = (&parallel.private_scalars, &parallel.work_arrays);
    if !scalars.is_empty() {
        sentences.push(format!("Each thread needs its own copy of {}.", quoted(scalars)));
    }
    if !arrays.is_empty() {
        let noun = agree(arrays.len(), "work array", "work arrays");
        sentences.push(format!(
            "Each thread needs its own copy of the {noun} {}. These copies use GPU memory.",
            quoted(arrays)
        ));
    }
    if !parallel.reductions.is_empty() {
        let names = quoted(parallel.reductions.iter().map(|reduction| &reduction.variable));
        sentences.push(format!("A reduction combines the threads' values of {names}."));
    }
    if parallel.reductions.iter().any(|reduction| reduction.rounds) {
        sentences.push(
            "The reduction changes the order of the operations, so the last digits of the result can change.".into(),
        );
    }
    paragraph(sentences)
}

impl Wording for RoutinesWithoutNest {
    fn title(&self) -> Prose {
        let (names, number) = (list(self.routines.iter().map(|(name, _)| code(name))), self.routines.len());
        match self.reason {
            WhyNoNest::NotInSource => {
                format!("{names} {} not in the source files that offlens has", agree(number, "is", "are"))
            }
            WhyNoNest::Unreadable(_) => format!("the source of {names} has code that offlens cannot read"),
            WhyNoNest::NoLoop | WhyNoNest::HasKernels => {
                format!("{names} {} no long loop in the source", agree(number, "has", "have"))
            }
        }
    }

    fn detail(&self) -> Vec<Prose> {
        let shares = list(
            self.routines.iter().map(|(name, share)| format!("{} of its time in {}", percent(*share), code(name))),
        );
        let reason = match &self.reason {
            WhyNoNest::NotInSource => {
                "Without the source, offlens cannot say whether the loops there are parallel.".into()
            }
            WhyNoNest::Unreadable(what) => format!("offlens cannot read {} there.", printable_prose(what)),
            WhyNoNest::NoLoop | WhyNoNest::HasKernels => {
                "That time is spent in array statements, in recursion, or in many calls from a loop that is not among \
                 the files."
                    .into()
            }
        };
        vec![format!("The program spends {shares}. {reason}")]
    }

    fn advice(&self) -> Prose {
        match self.reason {
            WhyNoNest::NotInSource => "Give offlens all source files of the program, with their headers.",
            WhyNoNest::Unreadable(_) => {
                "Give offlens the headers and the macros of the build, or check the loops by hand."
            }
            WhyNoNest::NoLoop | WhyNoNest::HasKernels => {
                "Give offlens the files of the callers too. Write array statements as loops, so that offlens can check \
                 them."
            }
        }
        .into()
    }
}
