//! Scalars that the passes of a parallel loop accumulate into without a `reduction`.
//!
//! A walk over a routine keeps the directives around each statement. At an accumulation it goes through them from the inside
//! out, until the variable is private, and collects those that let several threads share it. It reports them if the loop
//! does nothing else with the variable, and the result is used. A variable that the loop also resets lacks `private`, which
//! is another matter.

use offlens_model::{
    ProgrammingModel,
    program::{Mistake, MistakeKind, SourceEdit},
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    accumulation::{Accumulation, accumulation},
    loops::{Directed, Survey, blocks_of, mentions},
};
use crate::{
    directive::Construct,
    patch::{
        self, NewClause,
        text::{self, Line},
    },
    program::{
        Expr, Function, Hazard, Lifetime, Operator, Place, Program, Statement, StatementId, StatementKind, VariableId,
        visit::{Part, visit_block},
    },
};

/// With these, a program can keep its threads apart by hand.
const THREAD_ROUTINES: &[&str] =
    &["omp_get_thread_num", "omp_get_team_num", "omp_set_lock", "omp_set_nest_lock", "omp_test_lock"];

pub(super) fn find(survey: &Survey, function: &Function) -> Vec<Mistake> {
    let mut walk = Walk {
        program: survey.program,
        function,
        levels: Vec::new(),
        declared_at_depth: FxHashMap::default(),
        uses_in_function: None,
        reported: FxHashSet::default(),
        mistakes: Vec::new(),
    };
    walk.block(&function.body);
    walk.mistakes
}

/// A directive around the statement that the walk has reached.
struct Level<'p> {
    directed: Directed<'p>,
    /// Found when it is first needed.
    uses: Option<Uses>,
}

/// How some statements use their variables.
#[derive(Default)]
struct Uses {
    counts: FxHashMap<VariableId, usize>,
    /// `None` for a variable that is used in any other way than to accumulate with one operator.
    operators: FxHashMap<VariableId, Option<&'static str>>,
    picks_threads: bool,
}

struct Walk<'p> {
    program: &'p Program,
    function: &'p Function,
    levels: Vec<Level<'p>>,
    /// How many levels stand around the declaration of each variable.
    declared_at_depth: FxHashMap<VariableId, usize>,
    uses_in_function: Option<FxHashMap<VariableId, usize>>,
    reported: FxHashSet<(StatementId, VariableId)>,
    mistakes: Vec<Mistake>,
}

#[derive(PartialEq)]
enum Sharing {
    Shared,
    Reduced,
    /// Private, protected, or not known.
    Safe,
}

impl<'p> Walk<'p> {
    fn block(&mut self, block: &'p [Statement]) {
        for statement in block {
            self.statement(statement);
        }
    }

    fn statement(&mut self, statement: &'p Statement) {
        if let Some(directed) = Directed::of(statement) {
            self.levels.push(Level { directed, uses: None });
            self.block(directed.body);
            self.levels.pop();
            return;
        }
        let is_in_loop = self.levels.iter().any(|level| level.directed.is_loop_directive());
        if is_in_loop && let Some(found) = accumulation(self.program, statement) {
            self.check(statement, &found, ProgrammingModel::OpenMp);
            self.check(statement, &found, ProgrammingModel::OpenAcc);
            return;
        }
        match &statement.kind {
            StatementKind::Declare { variable, .. } => {
                self.declared_at_depth.insert(*variable, self.levels.len());
            }
            StatementKind::If { condition, otherwise, .. } if self.picks_one_pass(condition) => self.block(otherwise),
            _ => blocks_of(statement).into_iter().for_each(|block| self.block(block)),
        }
    }

    /// Whether a condition such as `i == 0` may hold in only one pass of a parallel loop.
    fn picks_one_pass(&self, condition: &Expr) -> bool {
        match condition {
            Expr::Binary(Operator::And, left, right) => self.picks_one_pass(left) || self.picks_one_pass(right),
            Expr::Binary(Operator::Equal, left, right) => self.is_counter(left) || self.is_counter(right),
            Expr::Not(operand) => self.is_counter(operand),
            _ => false,
        }
    }

    fn is_counter(&self, expr: &Expr) -> bool {
        let loops = self.levels.iter().flat_map(|level| level.directed.loops().unwrap_or_default());
        let mut counters = loops.filter_map(|repeated| repeated.counter.as_ref());
        matches!(expr, Expr::Load(Place::Variable(_))) && counters.any(|counter| mentions(expr, counter.variable))
    }

    fn check(&mut self, update: &Statement, found: &Accumulation, model: ProgrammingModel) {
        let variable = &self.program[found.variable];
        let above = Line::first_of(&self.program[update.span.file], update.span).previous();
        // An `#if` may hold an `atomic` for the builds that are parallel.
        let follows_conditional = above.and_then(Line::after_hash).is_some_and(|words| words.starts_with(b"endif"));
        if follows_conditional || variable.hazard.is_some_and(|hazard| hazard != Hazard::ManagedByHand) {
            return;
        }
        let outermost = self.declared_at_depth.get(&found.variable).copied().unwrap_or(0);
        let mut around = Vec::new();
        for index in (outermost..self.levels.len()).rev() {
            if self.levels[index].directed.directive.model == model {
                let sharing = self.sharing(self.levels[index].directed, found.variable);
                if sharing == Sharing::Safe {
                    break;
                }
                around.push((index, sharing));
            }
        }
        let lacking =
            if model == ProgrammingModel::OpenMp { self.openmp_levels(&around) } else { self.openacc_levels(&around) };
        let lacking: Vec<usize> = lacking.into_iter().filter(|index| self.only_accumulates(*index, found)).collect();
        let Some(&outer) = lacking.last() else { return };
        let directed = self.levels[outer].directed;
        if !self.is_used_outside(outer, found.variable)
            || !self.reported.insert((directed.statement.id, found.variable))
        {
            return;
        }
        let kind = MistakeKind::MissingReduction {
            variable: found.name.clone(),
            operator: found.operator.to_owned(),
            update: update.span.location(),
        };
        let edits = self.edits(&lacking, &around, found).unwrap_or_default();
        self.mistakes.push(Mistake { at: directed.directive.span.location(), model, kind, edits });
    }

    fn sharing(&self, directed: Directed, variable: VariableId) -> Sharing {
        if directed.has_any_word(&["atomic", "critical", "ordered", "single", "master", "masked", "task", "section"]) {
            return Sharing::Safe;
        }
        let mut sharing = Sharing::Shared;
        for clause in &directed.directive.clauses {
            let is_reduction = clause.name.ends_with("reduction");
            let is_private = clause.name.ends_with("private") || matches!(clause.name.as_str(), "linear" | "induction");
            for argument in &clause.arguments {
                if clause.name == "default" && argument.text.to_ascii_lowercase().ends_with("private") {
                    return Sharing::Safe;
                }
                if !is_reduction && !is_private {
                    continue;
                }
                match self.named(directed, argument.base_name()) {
                    Some(named) if named != variable => {}
                    Some(_) if is_reduction => sharing = Sharing::Reduced,
                    _ => return Sharing::Safe,
                }
            }
        }
        sharing
    }

    fn named(&self, directed: Directed, name: &str) -> Option<VariableId> {
        let Statement { span, scope, .. } = directed.statement;
        let name =
            if self.program[span.file].syntax.is_fortran() { name.to_ascii_lowercase() } else { name.to_owned() };
        self.program.variable_named(&name, *scope, *span)
    }

    /// A loop's passes meet in the variable of the `parallel` or `teams` that the loop binds to, and either of the two
    /// directives may have the clause. `distribute` takes none, so it goes to `teams`.
    fn openmp_levels(&self, around: &[(usize, Sharing)]) -> Vec<usize> {
        let (mut lacking, mut thread_loop, mut has_team_loop) = (Vec::new(), None, false);
        for (index, sharing) in around {
            let directed = self.levels[*index].directed;
            let is_shared = *sharing == Sharing::Shared;
            if is_shared && directed.has_any_word(&["for", "do", "loop"]) {
                thread_loop = Some(*index);
            }
            has_team_loop |= directed.directive.has_word("distribute");
            if directed.directive.has_word("parallel") {
                let has_one_thread = directed.asks_for_one(&["num_threads", "thread_limit"]);
                lacking.extend(thread_loop.take().filter(|_| is_shared && !has_one_thread));
            }
            if directed.directive.has_word("teams") {
                let team_loop = thread_loop.take().or(has_team_loop.then_some(*index));
                lacking.extend(team_loop.filter(|_| is_shared && !directed.asks_for_one(&["num_teams"])));
            }
        }
        lacking.dedup();
        lacking
    }

    /// Every loop that is surely parallel needs the clause. Where the compiler decides, it finds the reduction too.
    fn openacc_levels(&self, around: &[(usize, Sharing)]) -> Vec<usize> {
        let is_openacc = |directed: &Directed| directed.directive.model == ProgrammingModel::OpenAcc;
        let outside = |index: usize| self.levels[..index].iter().map(|level| level.directed).filter(is_openacc);
        let kernel =
            outside(self.levels.len()).find(|directed| directed.directive.construct() == Some(Construct::Kernel));
        let mut lacking = Vec::new();
        for (position, (index, sharing)) in around.iter().enumerate() {
            let directed = self.levels[*index].directed;
            let has_threads = directed.has_any_clause(&["worker", "vector"]);
            let is_parallel = match kernel {
                Some(kernel) if kernel.directive.has_word("kernels") => directed.directive.has_clause("independent"),
                Some(kernel) => {
                    kernel.directive.has_word("parallel") && !kernel.asks_for_one(&["num_gangs", "vector_length"])
                }
                None => has_threads,
            };
            let is_reduced_outside = around[position + 1..].iter().any(|(_, sharing)| *sharing == Sharing::Reduced);
            let has_no_level_left = outside(*index).any(|outer| outer.directive.has_clause("vector"));
            let is_inner_loop = outside(*index).any(|outer| outer.is_loop_directive());
            let is_excused = has_no_level_left || (is_reduced_outside && !(has_threads && is_inner_loop));
            if directed.is_loop_directive()
                && is_parallel
                && *sharing == Sharing::Shared
                && !is_excused
                && !directed.has_any_clause(&["seq", "auto"])
            {
                lacking.push(*index);
            }
        }
        lacking
    }

    fn only_accumulates(&mut self, level: usize, found: &Accumulation) -> bool {
        let uses = self.uses(level);
        !uses.picks_threads && uses.operators.get(&found.variable) == Some(&Some(found.operator))
    }

    fn uses(&mut self, level: usize) -> &Uses {
        let (program, level) = (self.program, &mut self.levels[level]);
        level.uses.get_or_insert_with(|| uses_in(program, level.directed))
    }

    /// A sum that is only set to zero before the loop, and never read, does no harm.
    fn is_used_outside(&mut self, level: usize, variable: VariableId) -> bool {
        let is_seen_by_callers = self.program[variable].lifetime != Lifetime::Local
            || self.function.parameters.contains(&variable)
            || self.function.result == Some(variable);
        let inside = self.uses(level).counts.get(&variable).copied().unwrap_or(0);
        let everywhere = self.uses_in_function.get_or_insert_with(|| reads_in(&self.function.body));
        is_seen_by_callers || everywhere.get(&variable).is_some_and(|count| *count > inside)
    }

    fn edits(&self, lacking: &[usize], around: &[(usize, Sharing)], found: &Accumulation) -> Option<Vec<SourceEdit>> {
        let names_it = |directed: Directed, clause: &str| {
            let clauses = directed.directive.clauses.iter().filter(|other| other.name == clause);
            clauses
                .flat_map(|clause| &clause.arguments)
                .any(|item| self.named(directed, item.base_name()) == Some(found.variable))
        };
        let reduction = NewClause { name: "reduction", modifier: found.operator, argument: &found.name };
        let mut additions: Vec<(Directed, &NewClause)> =
            lacking.iter().map(|index| (self.levels[*index].directed, &reduction)).collect();
        // A scalar is firstprivate in a kernel, unless a clause of the kernel's own directive maps or reduces it.
        let is_openmp = additions.first()?.0.directive.model == ProgrammingModel::OpenMp;
        let (name, modifier) = if is_openmp { ("map", "tofrom") } else { ("copy", "") };
        let copy = NewClause { name, modifier, argument: &found.name };
        for (index, _) in around.iter().filter(|(index, _)| !lacking.contains(index)) {
            let directed = self.levels[*index].directed;
            let is_named = directed.directive.clauses.iter().any(|clause| names_it(directed, &clause.name));
            if directed.directive.construct() == Some(Construct::Kernel)
                && !is_named
                && !directed.directive.copies_scalars()
            {
                additions.push((directed, &copy));
            }
        }
        let add = |(directed, clause): (Directed, &NewClause)| {
            if !directed.directive.is_editable || names_it(directed, "shared") {
                return None;
            }
            patch::with_clause(self.program, directed.directive, clause)
        };
        additions.into_iter().map(add).collect::<Option<_>>().map(patch::merged)
    }
}

/// How often each variable is read, or has its address taken.
fn reads_in(block: &[Statement]) -> FxHashMap<VariableId, usize> {
    let mut counts = FxHashMap::default();
    visit_block(block, &mut |part| {
        if let Part::Expr(Expr::Load(Place::Variable(variable)) | Expr::Address(Place::Variable(variable))) = part {
            *counts.entry(*variable).or_default() += 1;
        }
    });
    counts
}

fn uses_in(program: &Program, directed: Directed) -> Uses {
    let span = directed.statement.span;
    let source = program[span.file].bytes[span.start as usize..span.end as usize].to_ascii_lowercase();
    let picks_threads = THREAD_ROUTINES.iter().any(|routine| text::find(&source, routine.as_bytes()).is_some());
    let mut uses = Uses { counts: reads_in(directed.body), picks_threads, ..Uses::default() };
    // The statement that is being visited, if it accumulates, with the end of its text.
    let mut current: Option<(VariableId, u32)> = None;
    visit_block(directed.body, &mut |part| match part {
        Part::Statement(statement) if current.is_some_and(|(_, end)| statement.span.start < end) => {}
        Part::Statement(statement) => {
            let found = accumulation(program, statement);
            current = found.as_ref().map(|found| (found.variable, statement.span.end));
            if let Some(found) = found {
                let operator = uses.operators.entry(found.variable).or_insert(Some(found.operator));
                *operator = operator.filter(|operator| *operator == found.operator);
            }
        }
        Part::Place(Place::Variable(variable)) if current.is_none_or(|(own, _)| own != *variable) => {
            uses.operators.insert(*variable, None);
        }
        Part::Expr(Expr::Unreadable { .. }) => uses.picks_threads = true,
        _ => {}
    });
    uses
}
