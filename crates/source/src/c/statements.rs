//! Statements other than loops.

use std::rc::Rc;

use super::{
    Failure, Form, Lowered, Lowerer, Value,
    build::{self, load},
    fail, first_child,
    names::Symbol,
    part,
    pieces::Piece,
    tree::Node,
    types::{Kind, Ty},
};
use crate::program::{Block, Expr, Label, Lifetime, Place, Slot, Span, Statement, StatementKind};

impl Lowerer<'_> {
    /// Lowers statements in a scope of their own, at whose end the destructors run.
    pub(super) fn in_block(&mut self, lower: impl FnOnce(&mut Self) -> Lowered<Block>) -> Lowered<Block> {
        let (scope, outer) = (self.block_scope(), self.frame.cleanups.len());
        self.in_scope(scope, |this| {
            let mut block = lower(this)?;
            block.extend(this.cleanups_above(outer));
            this.frame.cleanups.truncate(outer);
            Ok(block)
        })
    }

    /// Destroys the objects in scope, but for the first `kept`.
    pub(super) fn cleanups_above(&mut self, kept: usize) -> Block {
        let mut block = Vec::new();
        for (variable, ty) in self.frame.cleanups[kept.min(self.frame.cleanups.len())..].to_vec().iter().rev() {
            let end = self.destroy_variable(*variable, ty);
            block.push(self.evaluate(end));
        }
        block
    }

    /// The statements between braces.
    pub(super) fn block(&mut self, node: &Node) -> Lowered<Block> {
        let pieces = self.pieces_of_block(node)?;
        self.in_block(|this| {
            let block = this.list(&pieces, Slot::InList)?;
            let end = this.range(node).end;
            this.frame.span = this.unit().span(end - 1..end);
            Ok(block)
        })
    }

    /// The body of a function, a branch or a loop. `slot` is for one without braces.
    pub(super) fn body(&mut self, node: &Rc<Node>, slot: Slot) -> Lowered<Block> {
        let span = self.frame.span;
        let block = match &self.pieces_of_body(node)?[..] {
            [Piece::Statement { node, .. }] if node.kind() == "compound_statement" => self.block(node)?,
            pieces => self.in_block(|this| this.list(pieces, slot))?,
        };
        self.frame.span = span;
        Ok(block)
    }

    pub(super) fn statement(&mut self, node: &Rc<Node>, lead: Option<Span>, slot: Slot) -> Lowered<Block> {
        let extent = self.extent(&[Piece::Statement { node: node.clone(), lead }]);
        self.frame.span = extent.0;
        (self.frame.wants_reference, self.frame.expanded_records) = (false, 0);
        let block = match node.kind() {
            "compound_statement" => {
                let body = self.block(node)?;
                vec![self.made_up(StatementKind::Block(body))]
            }
            "attributed_statement" => {
                return self.statement(node.named().next_back().unwrap_or(node), None, Slot::Fixed);
            }
            "expression_statement" => self.expression_statement(node)?,
            "declaration" => self.declare_locals(node)?,
            "if_statement" => self.in_block(|this| this.if_statement(node))?,
            "switch_statement" => self.in_block(|this| this.switch(node))?,
            "for_statement" => self.for_loop(node, false)?,
            "for_range_loop" => self.in_block(|this| this.range_loop(node))?,
            "while_statement" | "do_statement" => self.in_block(|this| this.while_loop(node))?,
            "break_statement" => self.leave(self.frame.break_to)?,
            "continue_statement" => self.leave(self.frame.continue_to)?,
            "goto_statement" => self.goto(node)?,
            "return_statement" => self.return_statement(node)?,
            "throw_statement" => self.throw(node)?,
            "try_statement" => self.try_statement(node)?,
            "function_definition" | "template_declaration" => return fail("a function inside a function"),
            _ => self.local_type(node)?,
        };
        self.frame.span = extent.0;
        if !node.kind().ends_with("_statement") && node.kind() != "for_range_loop" {
            self.program.local_declarations.insert((self.frame.site.scope, extent.0));
        }
        if block.is_empty() && node.kind() != "expression_statement" {
            return Ok(block);
        }
        Ok(vec![self.placed(block, extent, slot)])
    }

    /// A declaration of anything but variables.
    fn local_type(&mut self, node: &Rc<Node>) -> Lowered<Block> {
        self.declare(node)?;
        self.mark_placed(self.range(node));
        let mut block = Vec::new();
        for declarator in node.fields("declarator") {
            let name = super::declarators::declared_name(declarator).text();
            if let Some(Symbol::Type(ty)) = self.declared_here(name).cloned() {
                let ty = self.pin_bounds(&ty, &mut block);
                self.bind(name, Symbol::Type(ty), self.span(declarator));
            }
        }
        Ok(block)
    }

    pub(super) fn effects_of(&mut self, node: &Rc<Node>) -> Lowered<Expr> {
        self.full_expression(node, None, |this| {
            let value = this.value(node)?;
            if node.kind() == "identifier" && this.lookup(node.text()).is_none() {
                return fail(format!("`{}`, whose declaration is not known", node.text()));
            }
            this.discarded(value)
        })
    }

    fn expression_statement(&mut self, node: &Rc<Node>) -> Lowered<Block> {
        let Some(expression) = node.named().next() else { return Ok(Vec::new()) };
        let effects = self.effects_of(expression)?;
        if self.holds_undecided(self.range(node)) {
            return self.undecided_expression(node, effects);
        }
        Ok(match effects {
            Expr::Statements(block) => block,
            effects => vec![self.evaluate(effects)],
        })
    }

    /// A statement that an `#if`, or a macro with several meanings, cuts into.
    fn undecided_expression(&mut self, node: &Node, effects: Expr) -> Lowered<Block> {
        let (unit, range) = (self.unit().clone(), self.range(node));
        let expression = self.range(first_child(node)?);
        let is_whole = |side: &std::ops::Range<usize>| side.start <= expression.start && expression.end <= side.end;
        let first = unit.undecided.partition_point(|undecided| super::pieces::range_of(undecided).start < range.start);
        let mut inside =
            unit.undecided[first..].iter().take_while(|next| super::pieces::range_of(next).start < range.end);
        let effects = if inside.all(|undecided| undecided.sides.iter().any(is_whole)) {
            self.mark_placed(range);
            build::perhaps(effects)
        } else {
            self.unreadable(node, Failure::Unreadable("a statement whose text depends on the build".into()))
        };
        Ok(vec![self.evaluate(effects)])
    }

    /// Lowers what stands in the brackets of an `if`, a `switch` or a loop. Its declarations are added to `block`.
    pub(super) fn condition(&mut self, node: &Rc<Node>, block: &mut Block) -> Lowered<Expr> {
        let mut tested = node;
        if node.kind() == "condition_clause" {
            if let Some(start) = node.field("initializer") {
                block.extend(self.statement(first_child(start)?, None, Slot::Fixed)?);
            }
            tested = part(node, "value")?;
        }
        if tested.kind() == "declaration" {
            block.extend(self.declare_locals(tested)?);
            tested = super::declarators::declared_name(part(tested, "declarator")?);
        }
        if self.holds_undecided(self.range(node)) {
            return Ok(self.undecided_condition(node));
        }
        self.full_expression(tested, Some(&Ty::integer(8, true)), |this| {
            let value = this.value(tested)?;
            this.truth(value)
        })
    }

    fn undecided_condition(&mut self, node: &Node) -> Expr {
        self.unreadable(node, Failure::Unreadable("a condition whose text depends on the build".into()))
    }

    fn if_statement(&mut self, node: &Node) -> Lowered<Block> {
        let mut block = Vec::new();
        let condition = self.condition(part(node, "condition")?, &mut block)?;
        let decided = self.fold(&condition).filter(|_| node.child("constexpr").is_some()).map(|value| value != 0);
        let alternative = node.field("alternative").map(|clause| first_child(clause)).transpose()?;
        let mut branch = |body: Option<&Rc<Node>>, is_taken: bool| match body {
            Some(body) if decided == Some(!is_taken) => {
                self.mark_placed(self.range(body));
                Ok(Vec::new())
            }
            Some(body) => self.body(body, Slot::WithoutBraces),
            None => Ok(Vec::new()),
        };
        let (then, otherwise) = (branch(node.field("consequence"), true)?, branch(alternative, false)?);
        block.push(self.made_up(StatementKind::If { condition, then, otherwise }));
        Ok(block)
    }

    fn label_named(&mut self, name: &str) -> Label {
        *self.frame.labels.entry(name.to_owned()).or_insert_with(|| self.program.new_label())
    }

    pub(super) fn landing(&mut self, node: &Node) -> Lowered<Statement> {
        let start = self.range(node).start;
        self.frame.span = self.unit().span(start..start + node.word().len());
        let label = match node.field("label") {
            Some(name) => self.label_named(name.text()),
            None => {
                *self.frame.cases.get(&start).ok_or(Failure::Unreadable("a `case` inside another statement".into()))?
            }
        };
        Ok(self.made_up(StatementKind::Landing(label)))
    }

    fn leave(&mut self, target: Option<(Label, usize)>) -> Lowered<Block> {
        let Some((label, kept)) = target else { return fail("a jump outside a loop") };
        let mut block = self.cleanups_above(kept);
        block.push(self.made_up(StatementKind::Jump(label)));
        Ok(block)
    }

    /// Which objects a `goto` leaves is not worked out, so each may end.
    fn goto(&mut self, node: &Node) -> Lowered<Block> {
        let mut block = Vec::new();
        for cleanup in self.cleanups_above(0) {
            let (then, otherwise) = (vec![cleanup], Vec::new());
            block.push(self.made_up(StatementKind::If { condition: build::unknown(), then, otherwise }));
        }
        let label = self.label_named(part(node, "label")?.text());
        block.push(self.made_up(StatementKind::Jump(label)));
        Ok(block)
    }

    fn return_statement(&mut self, node: &Rc<Node>) -> Lowered<Block> {
        let (mut returned, mut given_away) = (None, None);
        if let Some(operand) = node.named().next() {
            let kept = self.frame.result.clone();
            self.frame.wants_reference = kept.is_reference();
            let mut value = self.full_expression(operand, Some(&passed_type(&kept)), |this| {
                if this.holds_undecided(this.range(node)) && operand.kind() != "lambda_expression" {
                    return fail("a statement whose text depends on the build");
                }
                let value = this.value(operand)?;
                this.returned_object(value, &mut given_away)
            })?;
            if let (Expr::Unreadable { variables, .. }, Some(slot)) = (last_step(&mut value), self.result_slot()) {
                variables.push(slot);
            }
            if self.frame.result.has_auto() {
                self.frame.result = Ty::unknown("auto");
            }
            returned = Some(value);
        }
        let all = self.frame.cleanups.clone();
        self.frame.cleanups.retain(|(variable, _)| Some(*variable) != given_away);
        let mut block = self.cleanups_above(0);
        self.frame.cleanups = all;
        block.extend(self.exit_if_main());
        if !block.is_empty() {
            let mut steps = Vec::new();
            let value = self.pinned(returned.unwrap_or(Expr::Integer(0)), &passed_type(&self.frame.result), &mut steps);
            steps.push(Expr::Statements(block));
            returned = Some(build::after(steps, value));
        }
        Ok(vec![self.made_up(StatementKind::Return(returned))])
    }

    /// A local object that is returned becomes the result, so it is neither copied nor destroyed.
    fn returned_object(&mut self, value: Value, given_away: &mut Option<crate::program::VariableId>) -> Lowered<Expr> {
        if let Form::Place(place @ Place::Variable(variable)) = &value.form
            && self.program[*variable].lifetime == Lifetime::Local
            && !self.type_of(*variable).is_reference()
            && self.is_passed_by_address(&value.ty)
        {
            self.frame.result = self.deduced_from_auto(&self.frame.result.clone(), &value)?;
            if let Some(slot) = self.result_slot().filter(|_| self.is_same_type(&self.frame.result, &value.ty)) {
                *given_away = Some(*variable);
                return self.relocate(&build::target(load(slot), &value.ty), place, &value.ty);
            }
            return self.returned(value.moved());
        }
        self.returned(value)
    }

    fn throw(&mut self, node: &Node) -> Lowered<Block> {
        let mut block = Vec::new();
        if let Some(operand) = node.named().next() {
            let thrown = self.full_expression(operand, None, |this| {
                let value = this.value(operand)?;
                if this.traits(&value.ty.decayed()).holds_addresses {
                    return this.opaque_call("std::throw", None, vec![value]).and_then(|call| this.discarded(call));
                }
                this.read(value)
            })?;
            block.push(self.evaluate(thrown));
        }
        block.push(self.made_up(StatementKind::Throw));
        Ok(block)
    }

    fn try_statement(&mut self, node: &Node) -> Lowered<Block> {
        let span = self.frame.span;
        let body = self.block(part(node, "body")?)?;
        let mut handlers = Vec::new();
        for clause in node.named().filter(|child| child.kind() == "catch_clause") {
            handlers.push(self.in_block(|this| this.handler(clause))?);
        }
        self.frame.span = span;
        Ok(vec![self.made_up(StatementKind::Try { body, handlers })])
    }

    fn handler(&mut self, clause: &Node) -> Lowered<Block> {
        let mut block = Vec::new();
        if let Some(parameter) = part(clause, "parameters")?.named().next() {
            let declared = self.parameter(parameter)?;
            let (name, span) = (declared.simple_name(), self.span(parameter));
            let variable = self.add_variable(name, declared.ty.referred().clone(), Lifetime::Local, span);
            self.bind(name, Symbol::Variable(variable), span);
            let caught = self.call_of(crate::program::Callee::Library("catch".into()), Vec::new());
            let value = if self.traits(declared.ty.referred()).holds_addresses { caught } else { build::unknown() };
            let initialise = Some(build::assign(Place::Variable(variable), value));
            block.push(self.made_up(StatementKind::Declare { variable, initialise }));
        }
        block.extend(self.block(part(clause, "body")?)?);
        Ok(block)
    }

    /// `({ statements; value; })`
    pub(super) fn statement_expression(&mut self, node: &Rc<Node>) -> Lowered<Value> {
        if super::unreadable::has_jump(node) {
            return fail("a jump out of an expression");
        }
        let mut pieces = self.pieces_of_block(node)?;
        let last = pieces
            .pop_if(|last| matches!(last, Piece::Statement { node, .. } if node.kind() == "expression_statement"));
        let (scope, span, cleanups) = (self.block_scope(), self.frame.span, self.frame.cleanups.len());
        self.frame.repeats += 1;
        let lowered = self.in_scope(scope, |this| {
            let block = this.list(&pieces, Slot::Fixed)?;
            let value = match &last {
                Some(Piece::Statement { node, .. }) if node.named().next().is_some() => {
                    this.value(first_child(node)?)?
                }
                _ => Value::void(build::unknown()),
            };
            let ty = value.ty.decayed();
            Ok(Value::computed(build::after(vec![Expr::Statements(block)], this.read(value)?), ty))
        });
        self.frame.repeats -= 1;
        self.frame.span = span;
        let declared = self.frame.cleanups.split_off(cleanups);
        self.frame.temporaries.extend(declared);
        lowered
    }
}

/// The type of the operand of a `Return`.
fn passed_type(result: &Ty) -> Ty {
    match &result.kind {
        Kind::Reference { target, .. } => target.pointer(),
        Kind::Record(_) | Kind::Array { .. } | Kind::Span(..) | Kind::Callable(..) => result.clone(),
        _ if result.is_scalar() => result.clone(),
        _ => Ty::unknown("auto"),
    }
}

fn last_step(value: &mut Expr) -> &mut Expr {
    match value {
        Expr::Sequence(steps) => steps.last_mut().expect("a sequence has steps"),
        value => value,
    }
}
