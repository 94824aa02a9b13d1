//! Runs statements, branches and jumps.

use super::{
    Machine,
    copying::site_of,
    trace::{Condition, Destination, NodeKind, Step},
    values::Value,
};
use crate::program::{Block, Expr, Statement, StatementKind};

impl<'p> Machine<'p> {
    pub(super) fn run_block(&mut self, block: &'p [Statement]) {
        let mark = self.mark();
        self.run_statements(block);
        if self.has_emitted_since(mark) {
            self.gather(mark, NodeKind::Statements(block));
        }
    }

    pub(super) fn run_statements(&mut self, mut statements: &'p [Statement]) {
        while let Some((statement, rest)) = statements.split_first() {
            let StatementKind::Landing(label) = statement.kind else {
                self.run_statement(statement);
                statements = rest;
                continue;
            };
            if self.notes.gave_up.is_some() {
                return;
            }
            self.land(Destination::Label(label));
            let (repeated, rest) = rest.split_at(self.routines.statements_repeated_from(label).min(rest.len()));
            if !repeated.is_empty() {
                self.run_goto_loop(label, repeated);
            }
            statements = rest;
        }
    }

    fn run_statement(&mut self, statement: &'p Statement) {
        if !self.is_reachable || self.notes.gave_up.is_some() {
            return;
        }
        match self.work_left.checked_sub(1) {
            Some(left) => self.work_left = left,
            None => self.notes.gave_up = Some(statement.span),
        }
        // Nothing is put beside a statement of a kernel, so it needs no node.
        let before = (!self.is_on_device && !self.is_in_host_threads).then(|| self.store.clone());
        let (mark, start) = (self.mark(), self.symbols.now());
        let outer = std::mem::replace(&mut self.at, statement.span);
        self.depth += 1;
        self.carry_out(statement);
        self.depth -= 1;
        self.at = outer;
        match before {
            Some(before) if self.has_emitted_since(mark) => {
                let ends = self.is_reachable && !matches!(statement.kind, StatementKind::Return(_));
                let step = Step {
                    statement,
                    function: self.function(),
                    start,
                    before,
                    after: ends.then(|| self.store.clone()),
                };
                self.gather(mark, NodeKind::Statement(Box::new(step)));
            }
            _ => {
                self.notes.untraced_statements.insert(statement.id);
            }
        }
    }

    fn carry_out(&mut self, statement: &'p Statement) {
        match &statement.kind {
            StatementKind::Evaluate(expr) => {
                self.evaluate(expr);
            }
            StatementKind::Declare { variable, initialise } => {
                self.declare(*variable);
                if let Some(initialise) = initialise {
                    self.evaluate(initialise);
                }
            }
            StatementKind::Block(block) => self.run_block(block),
            // A constant condition is not folded, so that the patch stays right when somebody sets `debug` to 1.
            StatementKind::If { condition, then, otherwise } => {
                let condition = Condition { expr: condition, value: self.integer(condition) };
                match self.symbols.given_enough_memory(&condition.value) {
                    Some(holds) => self.run_block(if holds { then } else { otherwise }),
                    None => {
                        self.branch(Some(condition), 2, &mut |machine, arm| machine.run_block([then, otherwise][arm]))
                    }
                }
            }
            StatementKind::EitherBuild(sides) => {
                self.branch(None, sides.len(), &mut |machine, side| machine.run_block(&sides[side]))
            }
            StatementKind::Loop(repeated) => self.run_loop(repeated),
            StatementKind::Jump(label) => self.jump(Destination::Label(*label)),
            StatementKind::Landing(label) => self.land(Destination::Label(*label)),
            StatementKind::Return(value) => self.run_return(statement, value.as_ref()),
            StatementKind::Throw if !self.handlers.is_empty() => self.jump(self.handlers[self.handlers.len() - 1]),
            StatementKind::Stop | StatementKind::Throw => {
                self.end_program();
                self.emit(NodeKind::Stop);
                self.is_reachable = false;
            }
            StatementKind::Try { body, handlers } => self.run_try(body, handlers),
            StatementKind::Offload(offload) => self.run_offload(statement, offload),
            StatementKind::Directed { directive, body } => self.run_directed(statement, directive, body),
        }
    }

    fn run_return(&mut self, statement: &Statement, value: Option<&'p Expr>) {
        let value = value.map(|value| self.evaluate(value));
        let Some(frame) = self.frames.last_mut() else { return };
        if let Some(value) = value {
            frame.returned = Some(match &frame.returned {
                Some(earlier) => earlier.join(&value, &mut self.symbols),
                None => value,
            });
        }
        let function = frame.function;
        if self.program[function].body.last().map(site_of) != Some(site_of(statement)) {
            self.jump(Destination::Return(function));
        }
    }

    /// The handlers may also run after the body, for an exception that a library throws at its end.
    fn run_try(&mut self, body: &'p Block, handlers: &'p [Block]) {
        let caught = Destination::Unnamed(self.symbols.now());
        let end = Destination::Unnamed(self.symbols.now());
        self.handlers.push(caught);
        self.perhaps_jump(caught);
        self.run_block(body);
        self.handlers.pop();
        self.perhaps_jump(end);
        self.land(caught);
        self.branch(None, handlers.len() + 1, &mut |machine, arm| match (handlers.get(arm), machine.handlers.last()) {
            (Some(handler), _) => machine.run_block(handler),
            (None, Some(&outer)) => machine.jump(outer),
            (None, None) => {}
        });
        self.land(end);
    }

    /// Runs each arm from the same values, and joins the values that they end with.
    pub(super) fn branch(
        &mut self,
        condition: Option<Condition<'p>>,
        arms: usize,
        run: &mut dyn FnMut(&mut Self, usize),
    ) {
        let (mark, entry, was_reachable) = (self.mark(), self.store.clone(), self.is_reachable);
        let (mut joined, mut has_events) = (None, false);
        for arm in 0..arms {
            (self.store, self.is_reachable) = (entry.clone(), was_reachable);
            let start = self.mark();
            run(self, arm);
            has_events |= self.has_emitted_since(start);
            if self.emitted.len() != start.emitted + 1 {
                self.gather(start, NodeKind::Sequence);
            }
            if let Some(earlier) = joined.take() {
                self.join_store(earlier);
            }
            joined = self.is_reachable.then(|| self.store.clone());
        }
        if has_events {
            self.gather(mark, NodeKind::Branch(condition.map(Box::new)));
        } else {
            self.rewind(mark);
        }
    }

    /// Evaluates something that may as well be skipped.
    pub(super) fn perhaps(&mut self, mut evaluate: impl FnMut(&mut Self) -> Value) -> Value {
        let mut value = Value::Number;
        self.branch(None, 2, &mut |machine, arm| {
            if arm == 0 {
                value = evaluate(machine);
            }
        });
        value
    }

    pub(super) fn perhaps_jump(&mut self, destination: Destination) {
        self.perhaps(|machine| {
            machine.jump(destination);
            Value::Number
        });
    }

    pub(super) fn jump(&mut self, destination: Destination) {
        if !self.is_reachable {
            return;
        }
        self.emit(NodeKind::Jump(destination));
        if let Some(earlier) = self.pending.remove(&destination) {
            self.join_store(earlier);
        }
        self.pending.insert(destination, self.store.clone());
        self.is_reachable = false;
    }

    pub(super) fn land(&mut self, destination: Destination) {
        if let Some(arriving) = self.pending.remove(&destination) {
            self.join_store(arriving);
            self.emit(NodeKind::Landing(destination));
        }
    }
}
