//! `switch`: a chain of `if`s where no case falls into the next, and otherwise jumps into its statements.

use super::{
    Lowered, Lowerer,
    build::{self, Part, binary, load},
    part,
    pieces::Piece,
    tree::Node,
    types::Ty,
};
use crate::program::{Block, Expr, Operator, Place, Slot, StatementKind};

/// Each case of a chain nests one deeper. Judged.
const MAX_CHAINED_CASES: usize = 16;

fn case_of(piece: &Piece) -> Option<&Node> {
    match piece {
        Piece::Label(node) if node.kind() == "case_statement" => Some(node),
        _ => None,
    }
}

/// Whether control never runs off the end of this statement.
fn leaves(node: &Node) -> bool {
    match node.kind() {
        "compound_statement" => node.named().next_back().is_some_and(|last| leaves(last)),
        kind => matches!(kind, "break_statement" | "continue_statement" | "return_statement" | "throw_statement"),
    }
}

impl Lowerer<'_> {
    pub(super) fn switch(&mut self, node: &Node) -> Lowered<Block> {
        let (mut block, span) = (Vec::new(), self.frame.span);
        let mut value = self.condition(part(node, "condition")?, &mut block)?;
        let pieces = self.pieces_of_block(part(node, "body")?)?;
        // Each is a row of labels and the statements under them.
        let arms: Vec<&[Piece]> =
            pieces.chunk_by(|one, next| case_of(one).is_some() || case_of(next).is_none()).collect();
        let is_closed = |arm: &&[Piece]| matches!(arm.last(), Some(Piece::Statement { node, .. }) if leaves(node));
        let is_chain = (1..=MAX_CHAINED_CASES).contains(&arms.len())
            && arms[..arms.len() - 1].iter().all(is_closed)
            && pieces.iter().all(|piece| !matches!(piece, Piece::Label(_)) || case_of(piece).is_some())
            && !self.is_conditional(node);
        if !Part::Expr(&value).is_pure() {
            let variable = self.temporary(Ty::integer(8, true));
            let initialise =
                Some(build::assign(Place::Variable(variable), std::mem::replace(&mut value, load(variable))));
            block.push(self.made_up(StatementKind::Declare { variable, initialise }));
        }
        let end = self.program.new_label();
        let outer_break = self.frame.break_to.replace((end, self.frame.cleanups.len()));
        let outer_cases = std::mem::take(&mut self.frame.cases);
        block.extend(
            self.in_block(|this| if is_chain { this.chain(&arms, &value) } else { this.jumps(&pieces, &value) })?,
        );
        (self.frame.break_to, self.frame.cases, self.frame.span) = (outer_break, outer_cases, span);
        let jumps_to_end = &mut |part| matches!(part, Part::Statement(inner) if inner.kind == StatementKind::Jump(end));
        if block.iter().any(|statement| Part::Statement(statement).any(jumps_to_end)) {
            block.push(self.made_up(StatementKind::Landing(end)));
        }
        Ok(block)
    }

    /// `None` for `default`.
    fn case_condition(&mut self, case: &Node, value: &Expr) -> Lowered<Option<Expr>> {
        let Some(constant) = case.field("value") else { return Ok(None) };
        Ok(Some(binary(Operator::Equal, value.clone(), self.integer(constant)?)))
    }

    fn chain(&mut self, arms: &[&[Piece]], value: &Expr) -> Lowered<Block> {
        let (span, mut branches, mut otherwise) = (self.frame.span, Vec::new(), Vec::new());
        for arm in arms {
            let (labels, mut pieces) = arm.split_at(arm.iter().take_while(|piece| case_of(piece).is_some()).count());
            if let [rest @ .., Piece::Statement { node, .. }] = pieces
                && node.kind() == "break_statement"
                && !rest.last().is_some_and(Piece::is_open)
            {
                pieces = rest;
            }
            let conditions = labels.iter().filter_map(case_of).map(|case| self.case_condition(case, value));
            let conditions: Option<Vec<Expr>> = conditions.collect::<Lowered<_>>()?;
            let body = self.list_after_label(pieces)?;
            match conditions.map(|all| all.into_iter().reduce(|one, other| binary(Operator::Or, one, other))) {
                Some(condition) => branches.push((condition.unwrap_or(Expr::Integer(0)), body)),
                None => otherwise = body,
            }
        }
        self.frame.span = span;
        if branches.is_empty() {
            branches.push((binary(Operator::NotEqual, value.clone(), value.clone()), Vec::new()));
        }
        for (condition, then) in branches.into_iter().rev() {
            otherwise = vec![self.made_up(StatementKind::If { condition, then, otherwise })];
        }
        Ok(otherwise)
    }

    fn jumps(&mut self, pieces: &[Piece], value: &Expr) -> Lowered<Block> {
        let (mut block, mut default) = (vec![self.evaluate(value.clone())], self.frame.break_to.map(|(end, _)| end));
        for case in pieces.iter().filter_map(case_of) {
            let label = self.program.new_label();
            self.frame.cases.insert(self.range(case).start, label);
            let Some(condition) = self.case_condition(case, value)? else {
                default = Some(label);
                continue;
            };
            let then = vec![self.made_up(StatementKind::Jump(label))];
            block.push(self.made_up(StatementKind::If { condition, then, otherwise: Vec::new() }));
        }
        block.extend(default.map(|label| self.made_up(StatementKind::Jump(label))));
        block.extend(self.list(pieces, Slot::InList)?);
        Ok(block)
    }
}
