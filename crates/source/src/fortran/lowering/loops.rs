//! Lowers `do`, `do concurrent` and `forall`.

use super::{
    Lowerer, OpenConstruct,
    value::{Resolved, any_scalar, assign},
};
use crate::{
    fortran::{
        names::{Base, Object},
        syntax::tree::{Action, Concurrent, Expression, Iteration, LoopControl, Node, NodeKind},
    },
    program::{Block, Counter, Expr, Hazard, Loop, Place, Statement, StatementKind, Storage, Type, visit::Part},
};

/// The arrays whose elements a statement names.
fn arrays_in(statement: &Statement) -> Vec<Place> {
    let mut arrays = Vec::new();
    statement.visit(&mut |part| {
        if let Part::Place(Place::Subscripted(array, _)) = part
            && !arrays.contains(&**array)
        {
            arrays.push((**array).clone());
        }
    });
    arrays
}

impl Lowerer<'_> {
    fn new_loop(&mut self, condition: Option<Expr>) -> Loop {
        let (next, end) = (self.program.new_label(), self.program.new_label());
        Loop {
            start: Vec::new(),
            counter: None,
            condition,
            tests_last: false,
            body: Vec::new(),
            advance: None,
            next,
            end,
        }
    }

    pub(super) fn any_number_of_times(&mut self, body: Block) -> StatementKind {
        StatementKind::Loop(Box::new(Loop { body, ..self.new_loop(Some(any_scalar())) }))
    }

    pub(super) fn do_construct(
        &mut self,
        name: Option<&String>,
        control: &LoopControl,
        body: &[Node],
    ) -> StatementKind {
        let mut repeated = match control {
            LoopControl::Forever => self.new_loop(None),
            LoopControl::While(condition) => {
                let condition = self.integer(condition);
                self.new_loop(Some(condition))
            }
            LoopControl::Counted(iteration) => self.counting(iteration),
            LoopControl::Concurrent(head) => return self.concurrent(name, head, body),
        };
        repeated.body = self.loop_body(name, &repeated, body);
        StatementKind::Loop(Box::new(repeated))
    }

    fn loop_body(&mut self, name: Option<&String>, repeated: &Loop, body: &[Node]) -> Block {
        self.open_constructs.push(OpenConstruct {
            name: name.cloned(),
            next: Some(repeated.next),
            end: repeated.end,
            is_left: false,
        });
        let body = self.block(body);
        self.open_constructs.pop();
        body
    }

    /// A loop that is still without a body.
    fn counting(&mut self, Iteration { variable, first, last, step }: &Iteration) -> Loop {
        let (first, last) = (self.integer(first), self.integer(last));
        let step = step.as_ref().map_or(Expr::Integer(1), |step| self.integer(step));
        let Resolved::Located(index) = self.resolve(&Expression::name(variable)) else {
            self.fail("the variable of this loop");
            return self.new_loop(None);
        };
        if let (Place::Variable(variable), Base::Integer(_), false) =
            (&index.place, &index.object.base, index.is_held_by_pointer())
        {
            let counter = Some(Counter { variable: *variable, first, last, step, rereads_last: false });
            return Loop { counter, ..self.new_loop(None) };
        }
        // A real, a pointer, or a variable of a missing module.
        let start = vec![self.evaluation(index.clone().update(self.names, vec![first, last, step]))];
        Loop { start, advance: Some(index.update(self.names, Vec::new())), ..self.new_loop(Some(any_scalar())) }
    }

    pub(super) fn counted_loop(
        &mut self,
        iteration: &Iteration,
        mut start: Block,
        body: impl FnOnce(&mut Self) -> Block,
    ) -> StatementKind {
        let mut repeated = self.counting(iteration);
        start.append(&mut repeated.start);
        let body = self.nested(2, body).unwrap_or_default();
        StatementKind::Loop(Box::new(Loop { start, body, ..repeated }))
    }

    /// Declares an index that belongs to the present construct alone.
    pub(super) fn own_index(&mut self, name: &str) -> Statement {
        let base =
            Some(self.base_of_name(name)).filter(|base| matches!(base, Base::Integer(_))).unwrap_or(Base::INTEGER);
        let ty = self.names.scalar_type(&base);
        let variable = self.add_local(name, Object::scalar(base), ty);
        self.fixed(StatementKind::Declare { variable, initialise: None })
    }

    /// One loop for each index, the first outermost. `body` is given the innermost.
    fn loop_nest(&mut self, head: &Concurrent, body: impl FnOnce(&mut Self, &Loop) -> Block) -> StatementKind {
        self.in_construct(|this| {
            let mut loops = Vec::new();
            for iteration in &head.iterations {
                let start = vec![this.own_index(&iteration.variable)];
                loops.push(Loop { start, ..this.counting(iteration) });
            }
            let Some(mut repeated) = loops.pop() else { return StatementKind::Block(Vec::new()) };
            let mask = head.mask.as_ref().map(|mask| this.integer(mask));
            repeated.body = this.nested(loops.len() + 2, |this| body(this, &repeated)).unwrap_or_default();
            if let Some(condition) = mask {
                repeated.body =
                    vec![this.fixed(StatementKind::If { condition, then: repeated.body, otherwise: Vec::new() })];
            }
            while let Some(outer) = loops.pop() {
                repeated = Loop { body: vec![this.fixed(StatementKind::Loop(Box::new(repeated)))], ..outer };
            }
            StatementKind::Loop(Box::new(repeated))
        })
    }

    fn concurrent(&mut self, name: Option<&String>, head: &Concurrent, body: &[Node]) -> StatementKind {
        let kind = self.concurrent_loops(name, head, body);
        if !self.names.offloads_do_concurrent || self.directive_depth > 0 {
            return kind;
        }
        // It is not known whether the loop uses the CPU's copy of its arrays or the GPU's.
        let repeated = self.fixed(kind);
        let mut block = Vec::new();
        for array in arrays_in(&repeated) {
            block.push(self.evaluation(Expr::Endanger(Box::new(Expr::Address(array)), Hazard::ManagedByHand)));
        }
        block.push(repeated);
        StatementKind::Block(block)
    }

    fn concurrent_loops(&mut self, name: Option<&String>, head: &Concurrent, body: &[Node]) -> StatementKind {
        self.loop_nest(head, |this, innermost| {
            let mut block = Vec::new();
            for (local, is_initialised) in &head.locals {
                let Some(outer) = this.names.lookup(this.namespace, local).variable().cloned() else { continue };
                let ty = this.program[outer.id].ty.clone();
                if !matches!(
                    ty,
                    Type::Integer { .. } | Type::Number { .. } | Type::Shaped { storage: Storage::Own, .. }
                ) {
                    this.fail("a dummy argument, a record or a pointer that is local to `do concurrent`");
                }
                let variable = this.add_local(local, outer.object, ty);
                let copy = assign(Place::Variable(variable), Expr::Load(Place::Variable(outer.id)));
                block.push(this.fixed(StatementKind::Declare { variable, initialise: is_initialised.then_some(copy) }));
            }
            block.extend(this.freezing(true, |this| this.loop_body(name, innermost, body)));
            block
        })
    }

    /// Each assignment reads all its right sides before it writes anything, so it is lowered as two loops.
    pub(super) fn forall(&mut self, head: &Concurrent, body: &[Node]) -> Vec<StatementKind> {
        let mut kinds = Vec::new();
        for node in body {
            self.source = node.source.clone();
            match &node.kind {
                NodeKind::Action(Action::Assignment(target, value)) => {
                    kinds.push(self.for_each_index(head, |this| this.value(value).expr));
                    kinds.push(self.for_each_index(head, |this| this.assignment(target, value, false)));
                }
                NodeKind::Action(Action::PointerAssignment(pointer, target)) => {
                    kinds.push(self.for_each_index(head, |this| this.pointer_assignment(pointer, target)));
                }
                NodeKind::Where(branches) => {
                    kinds.push(self.for_each_index(head, |this| Expr::Sequence(this.where_construct(branches))));
                }
                NodeKind::Forall(inner, body) if inner.mask.is_none() || head.mask.is_none() => {
                    let iterations = [head.iterations.as_slice(), &inner.iterations].concat();
                    let mask = inner.mask.clone().or(head.mask.clone());
                    kinds.extend(self.forall(&Concurrent { iterations, mask, locals: Vec::new() }, body));
                }
                _ => self.fail("this statement inside `forall`"),
            }
        }
        kinds
    }

    fn for_each_index(&mut self, head: &Concurrent, lower: impl FnOnce(&mut Self) -> Expr) -> StatementKind {
        self.loop_nest(head, |this, _| {
            let expr = lower(this);
            vec![this.evaluation(expr)]
        })
    }
}
