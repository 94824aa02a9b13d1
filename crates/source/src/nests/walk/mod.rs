//! Runs one routine on symbols, and records the accesses in its loops.
//!
//! The body of a loop is walked once, for an iteration that stands for all. At its start, all that the loop changes is
//! forgotten. That is known only after the walk, so the routine is walked again until it finds no further change.

mod accesses;
mod calls;
mod expressions;
mod loops;
mod places;
mod sections;
mod state;

use std::{collections::BTreeSet, rc::Rc};

use offlens_model::program::{LoopObstacle, LoopObstacleKind as Kind};
use rustc_hash::FxHashMap;

use self::{
    sections::View,
    state::{State, Value},
};
use super::{
    Budget,
    accumulation::{Accumulator, accumulation, is_spoilt_by_conversion},
    memory::{Interval, Location, Path, Step},
    record::Record,
    survey::Survey,
    symbols::{Meaning, Symbols, Time},
};
use crate::{
    execution::values::Polynomial,
    program::{
        Expr, FunctionId, Label, Place, Program, Span, Statement, StatementKind, VariableId,
        visit::{Part, any_part},
    },
};

/// Judged: each walk but the last finds a change through a pointer that the one before still followed.
const MAX_WALKS: usize = 6;

/// `None` for a routine that is too large.
pub fn record_of<'p>(survey: &'p Survey<'p>, function: FunctionId, budget: &Budget) -> Option<Record<'p>> {
    let body = &survey.program[function].body;
    let has_loop =
        any_part(body, |part| matches!(part, Part::Statement(Statement { kind: StatementKind::Loop(_), .. })));
    let mut changes = Vec::new();
    budget.start_routine();
    for _ in 0..MAX_WALKS {
        let mut walk = Walk::new(survey, function, budget, changes.clone());
        if has_loop {
            walk.block(body);
        }
        if has_loop && !budget.spend(0) {
            return None;
        }
        if walk.changes == changes {
            return Some(walk.record);
        }
        changes = walk.changes;
    }
    None
}

/// How much memory unknown code may change.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Reach {
    #[default]
    Nothing,
    /// All but the local variables whose address stays in the routine.
    Shared,
    Everything,
}

/// What the iterations of a loop may change.
#[derive(Clone, Default, PartialEq)]
struct Changes {
    paths: BTreeSet<Path>,
    reach: Reach,
}

/// What a reference, a dummy or an `associate` name stands for.
#[derive(Clone)]
enum Binding<'p> {
    Whole(Location<'p>),
    Section(View<'p>),
    Lost,
}

/// A call that is being walked.
struct Frame<'p> {
    function: FunctionId,
    /// The number of loops around the call.
    depth: usize,
    returned: Option<State<'p>>,
    result: Option<Value<'p>>,
}

struct Walk<'p, 'b> {
    survey: &'p Survey<'p>,
    program: &'p Program,
    budget: &'b Budget,
    record: Record<'p>,
    /// For each loop of the record.
    changes: Vec<Changes>,
    now: Time,
    span: Span,
    /// `None` after a jump.
    state: Option<State<'p>>,
    /// When each path was last written, by its root.
    changed: FxHashMap<VariableId, Vec<(Vec<Step>, Time)>>,
    /// When unknown code last ran, by its [`Reach`].
    forgotten: [Time; 3],
    /// The latest change to anything that has been read since this was reset.
    latest_read: Time,
    declared: FxHashMap<VariableId, Time>,
    bindings: FxHashMap<VariableId, Binding<'p>>,
    /// The bounds of the Fortran arrays that were declared on the way.
    bounds: FxHashMap<VariableId, Rc<[Interval]>>,
    /// The arguments of dummy arrays, until those are declared.
    passed: FxHashMap<VariableId, Value<'p>>,
    open_loops: Vec<usize>,
    frames: Vec<Frame<'p>>,
    /// The number of loops around each label, and the state of the jumps that wait for it.
    labels: FxHashMap<Label, (usize, Option<State<'p>>)>,
    conditional_at_depth: usize,
    open_branches: usize,
    /// It has no accumulator if a conversion spoils that.
    accumulating: Option<(&'p Place, Option<Accumulator>)>,
    /// Above zero inside an expression's statements, and inside a kernel.
    hidden: usize,
    is_threaded: bool,
    nesting: usize,
}

impl<'p, 'b> Walk<'p, 'b> {
    fn new(survey: &'p Survey<'p>, function: FunctionId, budget: &'b Budget, changes: Vec<Changes>) -> Self {
        Self {
            survey,
            program: survey.program,
            budget,
            record: Record { function, symbols: Symbols::default(), loops: Vec::new(), accesses: Vec::new() },
            changes,
            now: 1,
            span: survey.program[function].span,
            state: Some(State::default()),
            changed: FxHashMap::default(),
            forgotten: [0; 3],
            latest_read: 0,
            declared: FxHashMap::default(),
            bindings: FxHashMap::default(),
            bounds: FxHashMap::default(),
            passed: FxHashMap::default(),
            open_loops: Vec::new(),
            frames: vec![Frame { function, depth: 0, returned: None, result: None }],
            labels: FxHashMap::default(),
            conditional_at_depth: 0,
            open_branches: 0,
            accumulating: None,
            hidden: 0,
            is_threaded: false,
            nesting: 0,
        }
    }

    fn tick(&mut self) -> Time {
        self.now += 1;
        self.now
    }

    fn unknown_integer(&mut self) -> Polynomial {
        let now = self.tick();
        self.record.symbols.of(Meaning::Unknown, now)
    }

    /// Gives an obstacle to the open loops that lie deeper than `depth`. A certain one goes before one that is not.
    fn obstruct(&mut self, depth: usize, kind: Kind, name: &str, is_certain: bool) {
        for &index in self.open_loops.iter().skip(depth) {
            let obstacle = &mut self.record.loops[index].obstacle;
            if obstacle.as_ref().is_none_or(|earlier| is_certain && !earlier.is_certain) {
                *obstacle =
                    Some(LoopObstacle { kind: kind.clone(), name: name.into(), at: self.span.location(), is_certain });
            }
        }
    }

    /// Code runs here whose accesses are not known.
    fn run_unknown_code(&mut self, kind: Kind, name: &str, reach: Reach) {
        self.obstruct(0, kind, name, false);
        self.open_loops.iter().for_each(|&index| self.record.loops[index].has_unknown_code = true);
        self.forget(reach);
    }

    fn block(&mut self, block: &'p [Statement]) {
        for statement in block {
            if let StatementKind::Landing(label) = statement.kind {
                self.labels.insert(label, (self.open_loops.len(), None));
            }
        }
        for statement in block {
            if (self.state.is_some() || matches!(statement.kind, StatementKind::Landing(_))) && self.budget.spend(4) {
                let outer = (self.span, self.accumulating);
                self.span = statement.span;
                let own = accumulation(statement).map(|(place, accumulator)| {
                    let is_spoilt = is_spoilt_by_conversion(self.program, statement, place, accumulator);
                    (place, (!is_spoilt).then_some(accumulator))
                });
                self.accumulating = own.or(self.accumulating.filter(|_| self.is_guarded_update(statement)));
                self.nesting += 1;
                self.statement(statement);
                self.nesting -= 1;
                (self.span, self.accumulating) = outer;
            }
        }
    }

    /// Whether it is the assignment in `if (x > most) most = x`.
    fn is_guarded_update(&self, statement: &Statement) -> bool {
        match &statement.kind {
            StatementKind::Evaluate(Expr::Assign(place, _)) => {
                self.accumulating.is_some_and(|own| std::ptr::eq(own.0, place))
            }
            kind => matches!(kind, StatementKind::Block(_)),
        }
    }

    fn statement(&mut self, statement: &'p Statement) {
        match &statement.kind {
            StatementKind::Evaluate(expr) => _ = self.evaluate(expr),
            StatementKind::Declare { variable, initialise } => {
                self.declare(*variable);
                initialise.iter().for_each(|expr| _ = self.evaluate(expr));
            }
            StatementKind::Block(body) => self.block(body),
            StatementKind::If { condition, then, otherwise } => {
                self.evaluate(condition);
                self.branch(2, |walk, side| walk.block(if side == 0 { then } else { otherwise }));
            }
            StatementKind::EitherBuild(sides) => self.branch(sides.len(), |walk, side| walk.block(&sides[side])),
            StatementKind::Loop(repeated) => self.repeat(statement, repeated),
            StatementKind::Jump(label) => self.jump(*label),
            StatementKind::Landing(label) => {
                self.land(*label);
                if self.state.is_none() || self.survey.routines.statements_repeated_from(*label) > 0 {
                    self.arrive_from_below(*label);
                }
            }
            StatementKind::Return(value) => self.leave_routine(value.as_ref()),
            StatementKind::Stop | StatementKind::Throw => {
                self.obstruct(0, Kind::EarlyExit, "", true);
                self.state = None;
            }
            StatementKind::Try { body, handlers } => {
                self.run_unknown_code(Kind::Unreadable, "what `catch` catches", Reach::Nothing);
                self.branch(1 + handlers.len(), |walk, side| {
                    walk.forget(if side == 0 { Reach::Nothing } else { Reach::Everything });
                    walk.block(if side == 0 { body } else { &handlers[side - 1] });
                });
            }
            StatementKind::Offload(offload) => {
                self.run_unknown_code(Kind::Unreadable, "a loop that has offload directives in it", Reach::Nothing);
                let is_kernel = usize::from(offload.construct == crate::directive::Construct::Kernel);
                self.hidden += is_kernel;
                self.block(&offload.body);
                self.hidden -= is_kernel;
            }
            StatementKind::Directed { body, .. } => {
                self.open_loops.iter().for_each(|&index| self.record.loops[index].is_threaded = true);
                let was_threaded = std::mem::replace(&mut self.is_threaded, true);
                self.block(body);
                self.is_threaded = was_threaded;
            }
        }
    }

    /// Walks each of several sides from the present state. The side with the most arithmetic is the one that counts.
    fn branch(&mut self, sides: usize, mut walk_side: impl FnMut(&mut Self, usize)) {
        let (before, innermost) = (self.state.take(), self.open_loops.last().copied());
        let outer_depth = std::mem::replace(&mut self.conditional_at_depth, self.open_loops.len());
        let flop_before = innermost.map(|index| self.record.loops[index].flop.clone());
        let (mut after, mut most_flop) = (None, flop_before.clone());
        for side in 0..sides {
            self.budget.spend(before.as_ref().map_or(0, State::size));
            self.state = before.clone();
            self.open_branches += 1;
            walk_side(self, side);
            self.open_branches -= 1;
            after = State::either(after, self.state.take());
            if let (Some(index), Some(before), Some(most)) = (innermost, &flop_before, &mut most_flop) {
                let own = std::mem::replace(&mut self.record.loops[index].flop, before.clone());
                if own.excess_over(most).map_or(own != *before, |excess| excess > 0) {
                    *most = own;
                }
            }
        }
        if let Some((index, flop)) = innermost.zip(most_flop) {
            self.record.loops[index].flop = flop;
        }
        // What follows a `continue` under a condition is under that condition too.
        let is_waiting = |(depth, state): &(usize, Option<State>)| state.is_some() && *depth == self.open_loops.len();
        if !self.labels.values().any(is_waiting) {
            self.conditional_at_depth = outer_depth;
        }
        self.state = after;
    }

    fn jump(&mut self, label: Label) {
        let Some(depth) = self.labels.get(&label).map(|(depth, _)| *depth) else {
            self.obstruct(0, Kind::Unreadable, "a loop that is written with `goto`", false);
            self.state = None;
            return;
        };
        let state = self.leave_loops(depth);
        if let Some((_, waiting)) = self.labels.get_mut(&label) {
            *waiting = State::either(waiting.take(), state);
        }
    }

    /// Takes the state to a place that lies in so many loops.
    fn leave_loops(&mut self, depth: usize) -> Option<State<'p>> {
        self.obstruct(depth, Kind::EarlyExit, "", true);
        let mut state = self.state.take()?;
        state.written.retain(|region| region.depth <= depth);
        Some(state)
    }

    fn land(&mut self, label: Label) {
        let waiting = self.labels.remove(&label).and_then(|(_, state)| state);
        self.state = State::either(self.state.take(), waiting);
    }

    /// A later `goto` may lead back to the label, with any values.
    fn arrive_from_below(&mut self, label: Label) {
        if self.survey.routines.statements_repeated_from(label) > 0 {
            self.state = Some(State::default());
            self.run_unknown_code(Kind::Unreadable, "a loop that is written with `goto`", Reach::Everything);
        }
    }
}
