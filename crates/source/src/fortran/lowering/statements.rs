//! Lowers lists of statements with their labels and slots, and the statements that hold no others.

use super::{
    Lowerer, OpenConstruct,
    value::{any_scalar, in_sequence},
};
use crate::{
    fortran::{
        names::{is_specification, may_be_specification},
        syntax::tree::{Action, Declaration, Designator, Expression, Node, NodeKind, Part, Source},
    },
    program::{Block, Expr, Slot, Span, Statement, StatementKind},
};

/// A statement that cannot be parsed, and holds one of these, may go elsewhere.
const SIGNS_OF_A_JUMP: [&str; 9] = ["goto", "return", "exit", "cycle", "err=", "end=", "eor=", "assign", "entry"];

impl Lowerer<'_> {
    pub(super) fn block(&mut self, nodes: &[Node]) -> Block {
        self.nested(1, |this| {
            let labels = nodes.iter().filter_map(|node| Some((node.source.label?, this.program.new_label()))).collect();
            this.labels.push(labels);
            let source = this.source.clone();
            let block = this.list(nodes);
            this.source = source;
            this.labels.pop();
            block
        })
        .unwrap_or_default()
    }

    fn list(&mut self, nodes: &[Node]) -> Block {
        let (mut block, mut line_start) = (Block::new(), None);
        // A missing file is taken to hold no actions if a declaration follows it.
        let leading = nodes.iter().take_while(|node| may_be_specification(node)).count();
        let is_declaration = |node: &Node| matches!(node.kind, NodeKind::Declaration(Declaration::Entities { .. }));
        let start = nodes[..leading].iter().rposition(is_declaration).unwrap_or(0);
        for node in nodes[start..].iter().filter(|node| !is_specification(node)) {
            self.source = node.source.clone();
            if let Some(&label) = node.source.label.and_then(|label| self.labels.last()?.get(&label)) {
                block.push(self.fixed(StatementKind::Landing(label)));
            }
            let is_simple =
                matches!(node.kind, NodeKind::Action(_) | NodeKind::ShortIf(..)) && node.source.label.is_none();
            if node.source.starts_line || !is_simple {
                line_start = Some((block.len(), &node.source)).filter(|_| is_simple);
            }
            block.extend(self.statement(node, self.slot(&node.source)));
            // Statements that share their lines get one slot together.
            if node.source.ends_line
                && !node.source.starts_line
                && let Some((start, first)) = line_start.take()
            {
                let statements = block.split_off(start);
                let (span, slot) = (
                    Span { end: node.source.span.end, ..first.span },
                    self.slot(&Source { ends_line: true, ..first.clone() }),
                );
                block.push(Statement { span, slot, ..self.fixed(StatementKind::Block(statements)) });
            }
        }
        block
    }

    fn slot(&self, source: &Source) -> Slot {
        let has_room = source.starts_line && source.ends_line && source.label.is_none() && !self.is_frozen;
        if has_room { Slot::InList } else { Slot::Fixed }
    }

    /// `None` for a statement without effect.
    fn statement(&mut self, node: &Node, slot: Slot) -> Option<Statement> {
        self.source = node.source.clone();
        let mut kinds = match &node.kind {
            NodeKind::Declaration(_) => Vec::new(),
            NodeKind::Action(Action::Entry(header)) => {
                let label = *self.entry_labels.get(&header.name)?;
                return Some(self.fixed(StatementKind::Landing(label)));
            }
            NodeKind::Action(action) => self.action(action),
            NodeKind::ShortIf(condition, text, action) => {
                vec![self.short_if(condition, text.filter(|_| slot == Slot::InList), action)]
            }
            NodeKind::EitherBuild { sides, shares_lines } => {
                let sides = self.freezing(*shares_lines, |this| sides.iter().map(|side| this.block(side)).collect());
                vec![StatementKind::EitherBuild(sides)]
            }
            NodeKind::Directed(line, body) => self.directed(line, body),
            NodeKind::Do(control, body) => vec![self.do_construct(node.name.as_ref(), control, body)],
            _ => self.construct(node),
        };
        self.source = node.source.clone();
        let kind = match kinds.len() {
            0 => return None,
            1 => kinds.remove(0),
            _ => StatementKind::Block(kinds.into_iter().map(|kind| self.fixed(kind)).collect()),
        };
        Some(Statement { slot, ..self.fixed(kind) })
    }

    fn short_if(&mut self, condition: &Expression, text: Option<Span>, action: &Node) -> StatementKind {
        let effect_count = self.effect_count;
        let condition = self.integer(condition);
        // A directive before the `if` evaluates the condition once more.
        let slot = text.filter(|_| self.effect_count == effect_count).map_or(Slot::Fixed, Slot::AfterCondition);
        let then = self.nested(2, |this| this.statement(action, slot)).flatten().into_iter().collect();
        StatementKind::If { condition, then, otherwise: Vec::new() }
    }

    fn action(&mut self, action: &Action) -> Vec<StatementKind> {
        let evaluate = |expr| vec![StatementKind::Evaluate(expr)];
        match action {
            Action::Assignment(target, value) => evaluate(self.assignment(target, value, false)),
            Action::PointerAssignment(pointer, target) => evaluate(self.pointer_assignment(pointer, target)),
            Action::Call(callee) => self.call_statement(callee),
            Action::Allocate(arguments) => evaluate(in_sequence(self.allocate(arguments))),
            Action::Deallocate(arguments) => evaluate(in_sequence(self.deallocate(arguments))),
            Action::Nullify(arguments) => evaluate(in_sequence(self.nullify(arguments))),
            Action::InputOutput { keyword, control, items } => self.input_output(keyword, control, items),
            Action::GoTo { labels, selector, may_go_on } => {
                let mut kinds = self.evaluated(selector.as_ref());
                for (index, &label) in labels.iter().enumerate() {
                    let is_sure = !may_go_on && index + 1 == labels.len();
                    kinds.push(if is_sure { self.jump(label) } else { self.possible_jump(label) });
                }
                kinds
            }
            Action::Exit(name) => vec![self.leave(name.as_ref(), true)],
            Action::Cycle(name) => vec![self.leave(name.as_ref(), false)],
            Action::Return(choice) => {
                let mut kinds = self.evaluated(choice.as_ref());
                kinds.extend(self.finalisers());
                kinds.push(StatementKind::Return(None));
                kinds
            }
            Action::Stop(code) => {
                let mut kinds = self.evaluated(
                    code.as_ref().filter(|code| !matches!(code, Expression::Text | Expression::Integer(..))),
                );
                kinds.push(StatementKind::Stop);
                kinds
            }
            Action::Continue | Action::Entry(_) => Vec::new(),
            Action::MissingInclude(name) => {
                // Inside a construct it may also jump.
                if !self.open_constructs.is_empty() {
                    self.fail(&format!("the missing file `{name}`"));
                }
                evaluate(self.unknown_effects(&format!("the missing file `{name}`")))
            }
            Action::UnreadableLine(what) => {
                self.fail(what);
                Vec::new()
            }
            Action::Unreadable => self.unparsed(),
        }
    }

    /// Only a call or an assignment is sure not to declare anything, nor to open a construct.
    fn unparsed(&mut self) -> Vec<StatementKind> {
        let text = self.source.text.to_ascii_lowercase();
        let starts = ["call", "if(", "write(", "read(", "print", "open(", "inquire(", "sync", "allocate("];
        if SIGNS_OF_A_JUMP.iter().any(|sign| text.contains(sign)) || !starts.iter().any(|start| text.starts_with(start))
        {
            self.fail("this statement");
            return Vec::new();
        }
        vec![StatementKind::Evaluate(self.unreadable("this statement"))]
    }

    fn evaluated(&mut self, expression: Option<&Expression>) -> Vec<StatementKind> {
        expression.map(|expression| StatementKind::Evaluate(self.value(expression).expr)).into_iter().collect()
    }

    fn call_statement(&mut self, callee: &Designator) -> Vec<StatementKind> {
        let call = self.call_subroutine(callee).load(self.names).expr;
        let mut kinds = vec![match call {
            Expr::Statements(mut block) if block.len() == 1 => block.remove(0).kind,
            call => StatementKind::Evaluate(call),
        }];
        if let Some(Part::Arguments(arguments)) = callee.parts.last() {
            for argument in arguments {
                if let Expression::AlternateReturn(label) = argument.value {
                    kinds.push(self.possible_jump(label));
                }
            }
        }
        kinds
    }

    fn jump(&mut self, label: u32) -> StatementKind {
        match self.labels.iter().rev().find_map(|labels| labels.get(&label)) {
            Some(&label) => StatementKind::Jump(label),
            None => {
                self.fail("a jump into a construct");
                StatementKind::Stop
            }
        }
    }

    pub(super) fn possible_jump(&mut self, label: u32) -> StatementKind {
        let jump = self.jump(label);
        StatementKind::If { condition: any_scalar(), then: vec![self.fixed(jump)], otherwise: Vec::new() }
    }

    fn leave(&mut self, name: Option<&String>, is_exit: bool) -> StatementKind {
        let is_meant =
            |open: &&mut OpenConstruct| if name.is_some() { open.name.as_ref() == name } else { open.next.is_some() };
        let label = self.open_constructs.iter_mut().rev().find(is_meant).and_then(|open| {
            open.is_left = true;
            if is_exit { Some(open.end) } else { open.next }
        });
        label.map(StatementKind::Jump).unwrap_or_else(|| {
            self.fail("an `exit` or a `cycle` without its loop");
            StatementKind::Stop
        })
    }
}
