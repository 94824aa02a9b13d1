//! Kernels whose neighbouring threads use elements that lie far apart, although another index would bring them together.
//!
//! A walk over the kernel finds each loop whose passes go to neighbouring threads. Every access in that loop then votes. It
//! is for a finding if it jumps with that loop's index, while another index of the kernel runs through it element by element.
//! One vote against, or votes for different indices, keep the check silent.

use offlens_model::{
    ProgrammingModel,
    program::{Mistake, MistakeKind},
};

use super::{
    loops::{Directed, Survey, blocks_of, may_carry_dependence},
    stride::{Stride, Strides},
};
use crate::program::{
    Expr, Loop, Place, Statement, StatementKind, Type, VariableId,
    visit::{Part, any_part},
};

/// A loop or a stride up to this length is the components of a point, and not a dimension of a grid.
const SHORT_DIMENSION: i64 = 32;

pub(super) fn find<'p>(survey: &'p Survey<'p>, kernel: &Directed<'p>) -> Vec<Mistake> {
    let strides = Strides::in_kernel(survey, kernel.body);
    let mut search = Search { survey, kernel: *kernel, strides, loops: Vec::new(), mistakes: Vec::new() };
    search.statement(kernel.statement);
    search.mistakes
}

struct Search<'p> {
    survey: &'p Survey<'p>,
    kernel: Directed<'p>,
    strides: Strides<'p>,
    /// The kernel's loops around the statement that the walk has reached.
    loops: Vec<&'p Loop>,
    mistakes: Vec<Mistake>,
}

/// The votes of the accesses in one loop.
struct Ballot<'p> {
    parallel_index: VariableId,
    /// How many loops stand around the body of the threads' loop.
    depth: usize,
    /// Whether the compiler may give the threads to a loop inside, instead.
    may_move_inwards: bool,
    /// The first strided access, and the index that is contiguous in it.
    strided: Option<(&'p Place, VariableId)>,
    is_vetoed: bool,
}

impl<'p> Search<'p> {
    fn statement(&mut self, statement: &'p Statement) {
        if let Some(directed) = Directed::of(statement)
            && self.has_neighbouring_threads(directed)
            && let Some(loops) = directed.loops()
            && !self.survey.may_hold_parallel_work(&loops[loops.len() - 1].body)
        {
            self.examine(directed, &loops);
            return;
        }
        let depth = self.loops.len();
        if let StatementKind::Loop(repeated) = &statement.kind {
            self.loops.push(repeated);
        }
        blocks_of(statement).into_iter().flatten().for_each(|inner| self.statement(inner));
        self.loops.truncate(depth);
    }

    /// Whether it does so, if no directive inside it takes the threads.
    fn has_neighbouring_threads(&self, directed: Directed) -> bool {
        if !directed.is_loop_directive() || directed.directive.model != self.kernel.directive.model {
            return false;
        }
        if directed.directive.model == ProgrammingModel::OpenMp {
            // With a schedule, or with `loop` for teams alone, neighbouring passes need not go to neighbouring threads.
            return directed.has_any_word(&["for", "do", "loop"]) && !directed.has_any_clause(&["schedule", "bind"]);
        }
        if directed.has_any_clause(&["seq", "auto", "tile"]) || self.kernel.directive.has_word("serial") {
            return false;
        }
        // In `kernels` the compiler chooses, and may swap the loops.
        let takes_what_is_left =
            self.kernel.directive.has_word("parallel") && !directed.has_any_clause(&["gang", "worker"]);
        directed.directive.has_clause("vector") || takes_what_is_left
    }

    fn examine(&mut self, directed: Directed<'p>, loops: &[&'p Loop]) {
        let innermost = loops[loops.len() - 1];
        let Some(counter) = &innermost.counter else { return };
        let outer_depth = self.loops.len();
        self.loops.extend(loops);
        let is_sequential = |part| matches!(part, Part::Statement(inner) if Directed::of(inner).is_some_and(|inner| inner.directive.has_clause("seq")));
        let is_compilers_choice = directed.directive.has_word("loop") && !directed.directive.has_clause("vector");
        let mut ballot = Ballot {
            parallel_index: counter.variable,
            depth: self.loops.len(),
            may_move_inwards: is_compilers_choice && !any_part(&innermost.body, is_sequential),
            strided: None,
            is_vetoed: false,
        };
        innermost.body.iter().for_each(|statement| self.collect_votes(statement, &mut ballot));
        self.loops.truncate(outer_depth);

        let Some((place, contiguous_index)) = ballot.strided.filter(|_| !ballot.is_vetoed) else { return };
        let program = self.survey.program;
        let kind = MistakeKind::StridedIndex {
            array: self.array_name(place),
            parallel_index: program[counter.variable].name.clone(),
            contiguous_index: program[contiguous_index].name.clone(),
        };
        let directive = directed.directive;
        self.mistakes.push(Mistake { at: directive.span.location(), model: directive.model, kind, edits: Vec::new() });
    }

    fn collect_votes(&mut self, statement: &'p Statement, ballot: &mut Ballot<'p>) {
        let blocks = blocks_of(statement);
        let mut vote = |part| {
            if let Part::Expr(Expr::Load(place) | Expr::Assign(place, _)) = part {
                self.vote(place, ballot);
            }
        };
        match &statement.kind {
            StatementKind::If { condition, .. } => condition.visit(&mut vote),
            _ if blocks.is_empty() => statement.visit(&mut vote),
            _ => {}
        }
        let depth = self.loops.len();
        if let StatementKind::Loop(repeated) = &statement.kind {
            self.loops.push(repeated);
        }
        blocks.into_iter().flatten().for_each(|inner| self.collect_votes(inner, ballot));
        self.loops.truncate(depth);
    }

    fn vote(&self, mut place: &'p Place, ballot: &mut Ballot<'p>) {
        while let Place::Field(record, _) = place {
            place = record;
        }
        if matches!(place, Place::Variable(_) | Place::Element { element: Type::Pointer(_) | Type::Vector(_), .. }) {
            return;
        }
        let counters = self
            .loops
            .iter()
            .enumerate()
            .filter_map(|(depth, repeated)| Some((depth, *repeated, repeated.counter.as_ref()?.variable)));
        let others = counters.filter(|(_, _, index)| *index != ballot.parallel_index);
        let others: Vec<_> =
            others.map(|(depth, repeated, index)| (depth, repeated, index, self.strides.of(place, index))).collect();
        match self.strides.of(place, ballot.parallel_index) {
            Stride::NONE => {}
            Stride::Irregular => ballot.is_vetoed = true,
            // A vector with one element for each thread, such as the sums of the rows, fits either order.
            Stride::Constant(stride) if stride.saturating_abs() <= SHORT_DIMENSION => {
                ballot.is_vetoed |= others.iter().any(|(.., stride)| *stride != Stride::NONE);
            }
            Stride::Constant(_) | Stride::Long => {
                let Some(&(depth, repeated, index, _)) =
                    others.iter().find(|(.., stride)| matches!(stride, Stride::Constant(1 | -1)))
                else {
                    return;
                };
                if self.survey.passes(repeated).is_some_and(|passes| passes <= SHORT_DIMENSION) {
                    return;
                }
                let is_first = ballot.strided.is_none();
                let is_inner = depth >= ballot.depth;
                // A recurrence along the contiguous index keeps the threads from taking it.
                ballot.is_vetoed |=
                    is_inner && (ballot.may_move_inwards || (is_first && may_carry_dependence(repeated)));
                ballot.is_vetoed |= ballot.strided.get_or_insert((place, index)).1 != index;
            }
        }
    }

    /// The array itself, or the member of a structure that holds it.
    fn array_name(&self, place: &Place) -> String {
        let program = self.survey.program;
        match place {
            Place::Variable(variable) => program[*variable].name.clone(),
            Place::Field(_, field) => program[*field].name.clone(),
            Place::Subscripted(array, _) => self.array_name(array),
            Place::Element { pointer, .. } | Place::Slice { pointer, .. } => match &**pointer {
                Expr::Load(array) | Expr::Address(array) | Expr::Data(array) => self.array_name(array),
                _ => String::new(),
            },
        }
    }
}
