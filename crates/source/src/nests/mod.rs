//! Decides which loops on the CPU are parallel, and counts their work.
//!
//! Each routine is examined by itself, for any values of its arguments. First `walk` runs it on symbols, through one pass
//! of every loop and into the routines that its loops call. That gives a `record` of every access, with its subscripts as
//! polynomials. Then `verdict` judges each loop. `dependence` proves that no two iterations use one element, `overlap` asks
//! whether two names can mean one array, and `liveness` whether a private variable is read later. `work` counts.
//!
//! A loop is parallel only where that is proved. Whatever is not followed is an obstacle.

mod accumulation;
mod dependence;
mod escapes;
mod inequalities;
mod liveness;
mod memory;
mod origins;
mod overlap;
mod record;
mod survey;
mod symbols;
mod verdict;
mod walk;
mod work;

use std::cell::Cell;

use offlens_model::program::{LoopFacts, LoopForm, RoutineLoops, SourceLocation};

use self::{liveness::Liveness, record::Record, survey::Survey, verdict::Judge};
use crate::{
    patch::text,
    program::{
        Expr, FunctionId, Program, Span, StatementKind,
        visit::{Part, any_part},
    },
};

/// The steps that walking, or judging, one routine may take. Judged: under a second.
const STEPS_FOR_ROUTINE: u64 = 3_000_000;
/// The same for all routines together. Judged: a few seconds.
const STEPS_FOR_PROGRAM: u64 = 40_000_000;

/// Bounds the time. What is left undone when it runs out is unknown.
struct Budget {
    routine: Cell<u64>,
    program: Cell<u64>,
}

impl Budget {
    fn start_routine(&self) {
        self.routine.set(STEPS_FOR_ROUTINE);
    }

    /// Whether any steps are left after these.
    fn spend(&self, steps: usize) -> bool {
        for left in [&self.routine, &self.program] {
            left.set(left.get().saturating_sub(steps as u64));
        }
        self.routine.get() > 0 && self.program.get() > 0
    }
}

/// One entry for each function of the program, in their order.
pub fn of(program: &Program) -> Vec<RoutineLoops> {
    let survey = Survey::of(program);
    let budget = Budget { routine: Cell::new(0), program: Cell::new(STEPS_FOR_PROGRAM) };
    let records: Vec<Option<Record>> =
        survey.routines.ids().map(|function| walk::record_of(&survey, function, &budget)).collect();
    let liveness = Liveness::new(&survey, &records);
    let describe = |(function, record): (FunctionId, &Option<Record>)| {
        let mut routine = describe_routine(&survey, function);
        match record {
            Some(record) => routine.loops = loops_of(&Judge::new(&survey, record, &liveness, &budget)),
            None => routine.unreadable = Some("a routine that is too large".into()),
        }
        routine
    };
    survey.routines.ids().zip(&records).map(describe).collect()
}

fn describe_routine(survey: &Survey, id: FunctionId) -> RoutineLoops {
    let (program, function) = (survey.program, &survey.program[id]);
    let mut unreadable = None;
    let has_loop = any_part(&function.body, |part| {
        if let Part::Expr(Expr::Unreadable { what, .. }) = part {
            unreadable.get_or_insert_with(|| what.clone());
        }
        matches!(part, Part::Statement(statement) if matches!(statement.kind, StatementKind::Loop(_)))
    });
    RoutineLoops {
        name: function.name.clone(),
        class: function.class.map(|class| program[class].name.clone()),
        at: function.span.location(),
        last_line: program.last_line_of(function.span),
        is_fortran: program[function.span.file].syntax.is_fortran(),
        is_main: function.is_main,
        has_kernels: survey.routines[id].has_directive,
        unreadable: unreadable.filter(|_| !has_loop),
        callees: survey.routines[id].callees.iter().map(|callee| callee.0).collect(),
        loops: Vec::new(),
    }
}

fn loops_of(judge: &Judge) -> Vec<LoopFacts> {
    let (program, record) = (judge.survey.program, judge.record);
    let mut loops: Vec<LoopFacts> = Vec::new();
    let mut position_of = vec![None; record.loops.len()];
    for (index, verdict) in judge.verdicts() {
        let walked = &record.loops[index];
        let span = walked.statement.span;
        let form = match walked.is_threaded {
            true => LoopForm::Threaded,
            false if is_concurrent(program, span) => LoopForm::Concurrent,
            false => LoopForm::Plain,
        };
        let name = walked.counter.as_ref().map(|counter| program[counter.variable].name.clone());
        position_of[index] = Some(loops.len() as u32);
        loops.push(LoopFacts {
            at: first_line_of_loop(program, span),
            last_line: program.last_line_of(span),
            parent: walked.parent.and_then(|parent| position_of[parent]),
            index: name.filter(|name| !name.is_empty()),
            form,
            is_conditional: walked.is_conditional,
            repeats_elements: judge.repeats_elements(index),
            callees: walked.callees.iter().map(|callee| callee.0).collect(),
            work: work::of(judge, index, &verdict),
            verdict,
        });
    }
    loops
}

/// The span of a C loop begins with the pragmas that apply to it.
fn first_line_of_loop(program: &Program, span: Span) -> SourceLocation {
    let text = text::string(&program[span.file], span.start..span.end);
    let is_head = |line: &str| ["for", "while", "do"].iter().any(|keyword| line.trim_start().starts_with(keyword));
    let lines_before = if text.starts_with('#') { text.lines().position(is_head).unwrap_or(0) } else { 0 };
    SourceLocation { line: span.line + lines_before as u32, ..span.location() }
}

fn is_concurrent(program: &Program, span: Span) -> bool {
    let file = &program[span.file];
    let text = text::string(file, span.start..span.end).to_ascii_lowercase();
    let head = text.split(['(', '=', '\n']).next().unwrap_or_default().trim_end();
    file.syntax.is_fortran() && (head.ends_with("concurrent") || head.ends_with("forall"))
}
