//! Puts the directives and the undecided `#if`s, which tree-sitter does not see, back among the statements.

use std::{ops::Range, rc::Rc};

use super::{
    Failure, Lowered, Lowerer, fail,
    names::{Symbol, Table},
    tree::Node,
};
use crate::{
    directive::{self, Applies, Directive},
    preprocess::{Pragma, Undecided},
    program::{Block, IgnoredLine, ScopeId, Slot, Span, Statement, StatementKind},
};

/// How many `#if`s in a row may each choose the directive of one statement. Judged: each doubles the work.
const MAX_REPEATS: usize = 4;

#[derive(Clone)]
pub enum Piece {
    /// `lead` is a pragma of some compiler's, which must stay right before a loop.
    Statement {
        node: Rc<Node>,
        lead: Option<Span>,
    },
    /// Only the label of a labelled statement or a `case`.
    Label(Rc<Node>),
    Directive {
        directive: Rc<Directive>,
        position: usize,
        takes_statement: bool,
    },
    Sides(usize, Vec<Vec<Piece>>),
}

impl Piece {
    /// Whether it ends in a directive that applies to the next statement.
    pub fn is_open(&self) -> bool {
        match self {
            Piece::Directive { takes_statement, .. } => *takes_statement,
            Piece::Sides(_, sides) => sides.iter().any(|side| side.last().is_some_and(Piece::is_open)),
            _ => false,
        }
    }

    fn holds_statement(&self) -> bool {
        match self {
            Piece::Directive { takes_statement, .. } => !takes_statement,
            Piece::Sides(_, sides) => sides.iter().flatten().any(Piece::holds_statement),
            _ => true,
        }
    }
}

/// A statement or a label, with its range in the unit's text.
type Entry = (Rc<Node>, Range<usize>);

pub fn range_of(undecided: &Undecided) -> Range<usize> {
    undecided.sides.first().map_or(0, |side| side.start)..undecided.sides.last().map_or(0, |side| side.end)
}

fn is_label(node: &Node) -> bool {
    matches!(node.kind(), "labeled_statement" | "case_statement")
}

/// Whether two directives have the same clauses, and as many arguments in each.
fn has_same_shape(one: &Directive, other: &Directive) -> bool {
    let shape = |directive: &Directive| -> Vec<_> {
        directive
            .clauses
            .iter()
            .map(|clause| (clause.name.clone(), clause.modifiers.clone(), clause.arguments.len()))
            .collect()
    };
    one.words == other.words && shape(one) == shape(other)
}

impl Lowerer<'_> {
    pub(super) fn pragmas_in(&self, range: Range<usize>) -> Range<usize> {
        let before = |position| self.unit().pragmas.partition_point(|pragma| pragma.position < position);
        before(range.start)..before(range.end.max(range.start))
    }

    /// Those that start in the range.
    fn undecided_in(&self, range: Range<usize>) -> Range<usize> {
        let before = |position| self.unit().undecided.partition_point(|undecided| range_of(undecided).start < position);
        before(range.start)..before(range.end.max(range.start))
    }

    /// Whether an `#if` or a macro that the build decides cuts into this text.
    pub(super) fn holds_undecided(&self, range: Range<usize>) -> bool {
        let is_inside = |index: &usize| {
            let own = range_of(&self.unit().undecided[*index]);
            own.start > range.start || own.end <= range.end
        };
        self.undecided_in(range.clone()).filter(is_inside).any(|index| !self.frame.placed_undecided.contains(&index))
    }

    pub(super) fn mark_placed(&mut self, range: Range<usize>) {
        self.frame.placed_pragmas.extend(self.pragmas_in(range.clone()));
        for index in self.undecided_in(range.clone()) {
            if range_of(&self.unit().undecided[index]).end <= range.end {
                self.frame.placed_undecided.insert(index);
            }
        }
    }

    /// Fails if a function holds a directive or an `#if` that stands elsewhere than between statements.
    pub(super) fn check_placed(&mut self, range: Range<usize>) -> Lowered<()> {
        let unit = self.unit().clone();
        for index in self.undecided_in(range.start + 1..range.end) {
            if !self.frame.placed_undecided.contains(&index) {
                self.frame.span = unit.undecided[index].span;
                return fail("a statement that is split by an `#if` or a macro which depends on the build");
            }
        }
        for index in self.pragmas_in(range) {
            if !self.frame.placed_pragmas.contains(&index) && self.directive_of(&unit.pragmas[index])?.is_some() {
                self.frame.span = unit.pragmas[index].span;
                return fail("a directive in this place");
            }
        }
        Ok(())
    }

    /// `None` for a pragma that is neither OpenMP nor OpenACC.
    pub(super) fn directive_of(&mut self, pragma: &Pragma) -> Lowered<Option<Directive>> {
        let (syntax, bytes) = (self.unit().syntax, &self.program[pragma.span.file].bytes);
        let from_text = |text: &str| {
            let after_keyword = text.split_once("pragma").map_or(text, |(_, rest)| rest);
            directive::parse_text(after_keyword.trim_start(), pragma.span, syntax)
        };
        let written =
            if pragma.is_editable { directive::parse(bytes, pragma.span, syntax) } else { from_text(&pragma.raw) };
        let expanded = pragma.expanded.as_deref().filter(|text| *text != pragma.raw).and_then(from_text);
        match (written, expanded) {
            (Some(Ok(written)), Some(Ok(expanded))) if !has_same_shape(&written, &expanded) => Ok(Some(expanded)),
            (Some(Ok(directive)), _) | (_, Some(Ok(directive))) => Ok(Some(directive)),
            (Some(Err(unreadable)), _) | (_, Some(Err(unreadable))) => {
                self.frame.span = pragma.span;
                Err(Failure::Unreadable(unreadable.what))
            }
            (None, None) => {
                let line = pragma.raw.lines().next().unwrap_or_default();
                let is_misspelt = pragma.is_editable && directive::looks_misspelt(line.as_bytes(), syntax);
                if is_misspelt && self.shared.ignored_lines.insert(pragma.span) {
                    self.program.ignored_lines.push(IgnoredLine { span: pragma.span, text: pragma.raw.clone() });
                }
                Ok(None)
            }
        }
    }

    /// Where the blanks before a position begin.
    fn start_of_gap(&self, position: usize) -> usize {
        self.unit().text.get(..position).map_or(position, |before| before.trim_ascii_end().len())
    }

    fn add_entries(&self, node: &Rc<Node>, entries: &mut Vec<Entry>) {
        let range = self.range(node);
        if !is_label(node) {
            return entries.push((node.clone(), range));
        }
        let mut inner = node.named().filter(|child| child.field_name().is_empty()).peekable();
        let end = inner.peek().map_or(range.end, |first| self.start_of_gap(self.range(first).start));
        entries.push((node.clone(), range.start..end));
        inner.for_each(|child| self.add_entries(child, entries));
    }

    /// What stands between the braces of a block.
    pub(super) fn pieces_of_block(&mut self, block: &Node) -> Lowered<Vec<Piece>> {
        let (mut entries, range) = (Vec::new(), self.range(block));
        block.named().for_each(|node| self.add_entries(node, &mut entries));
        self.arrange(&entries, range.start + 1..range.end - 1, 0)
    }

    /// The body of an `if` or a loop, with the directives before it.
    pub(super) fn pieces_of_body(&mut self, body: &Rc<Node>) -> Lowered<Vec<Piece>> {
        let (mut entries, range) = (Vec::new(), self.range(body));
        self.add_entries(body, &mut entries);
        // An `#if` that starts right after the body is no part of it.
        let pieces = self.arrange(&entries, self.start_of_gap(range.start)..range.end, 0)?;
        if pieces.iter().any(|piece| matches!(piece, Piece::Sides(..)) && piece.holds_statement()) {
            return fail("an `#if` or a macro that decides which statement is a body");
        }
        Ok(pieces)
    }

    /// `first_undecided` leaves out those around the range.
    fn arrange(
        &mut self,
        mut entries: &[Entry],
        range: Range<usize>,
        mut first_undecided: usize,
    ) -> Lowered<Vec<Piece>> {
        let unit = self.unit().clone();
        let (mut pieces, mut position, mut lead) = (Vec::new(), range.start, None);
        loop {
            let next = entries.first().map_or(range.end, |(_, own)| own.start);
            let pragma = self.pragmas_in(position..next).next();
            let limit = pragma.map_or(next, |index| unit.pragmas[index].position);
            let fits =
                |index: &usize| *index >= first_undecided && cuts_between(&unit.undecided[*index], entries, range.end);
            if let Some(index) = self.undecided_in(position..limit + 1).find(fits) {
                let mut sides = Vec::new();
                for side in &unit.undecided[index].sides {
                    let (inside, rest) = entries.split_at(entries.partition_point(|(_, own)| own.start < side.end));
                    sides.push(self.deeper(|this| this.arrange(inside, side.clone(), index + 1))?);
                    (entries, position) = (rest, side.end);
                }
                self.frame.placed_undecided.insert(index);
                first_undecided = index + 1;
                if sides.iter().all(Vec::is_empty) {
                    lead = lead.or(Some(unit.undecided[index].span));
                } else {
                    pieces.push(Piece::Sides(index, sides));
                    lead = None;
                }
            } else if let Some(index) = pragma {
                self.frame.placed_pragmas.insert(index);
                position = limit + 1;
                let Some(directive) = self.directive_of(&unit.pragmas[index])? else {
                    lead = lead.or(Some(unit.pragmas[index].span));
                    continue;
                };
                let takes_statement =
                    matches!(directive.applies_to(unit.syntax), Applies::NextLoop | Applies::NextStatement);
                pieces.push(Piece::Directive { directive: Rc::new(directive), position: limit, takes_statement });
                lead = None;
            } else if let Some(((node, own), rest)) = entries.split_first() {
                let lead = lead.take().filter(|_| matches!(node.word(), "for" | "while" | "do"));
                pieces.push(if is_label(node) {
                    Piece::Label(node.clone())
                } else {
                    Piece::Statement { node: node.clone(), lead }
                });
                (entries, position) = (rest, own.end);
            } else {
                return Ok(pieces);
            }
        }
    }

    /// Lowers pieces that follow each other.
    pub(super) fn list(&mut self, pieces: &[Piece], slot: Slot) -> Lowered<Block> {
        self.statements(pieces, slot, false)
    }

    pub(super) fn list_after_label(&mut self, pieces: &[Piece]) -> Lowered<Block> {
        self.statements(pieces, Slot::InList, true)
    }

    fn statements(&mut self, mut pieces: &[Piece], slot: Slot, mut follows_label: bool) -> Lowered<Block> {
        let mut block = Vec::new();
        while !pieces.is_empty() {
            let length = pieces.iter().position(|piece| !piece.is_open()).map_or(pieces.len(), |last| last + 1);
            let (own, rest) = pieces.split_at(length);
            let cleanups = self.frame.cleanups.len();
            let own_slot = if follows_label { slot_after_label(own, slot) } else { slot };
            block.extend(self.deeper(|this| this.pieces(own, own_slot))?);
            (pieces, follows_label) = (rest, matches!(own[0], Piece::Label(_)));
            if self.shared.has_catch && self.frame.cleanups.len() > cleanups && !rest.is_empty() {
                block.push(self.deeper(|this| this.unwinding(rest, cleanups))?);
                break;
            }
        }
        Ok(block)
    }

    /// Lowers the statements after an object's declaration so that an exception in them runs its destructor.
    fn unwinding(&mut self, pieces: &[Piece], outer_cleanups: usize) -> Lowered<Statement> {
        let mut handler = self.cleanups_above(outer_cleanups);
        handler.push(self.made_up(StatementKind::Throw));
        let body = self.list(pieces, Slot::InList)?;
        let span = body.first().zip(body.last()).map_or(self.frame.span, |(first, last)| joined(first.span, last.span));
        Ok(Statement { span, ..self.made_up(StatementKind::Try { body, handlers: vec![handler] }) })
    }

    /// Lowers one statement with the directives that apply to it.
    pub(super) fn pieces(&mut self, pieces: &[Piece], slot: Slot) -> Lowered<Block> {
        match pieces {
            [Piece::Statement { node, lead }] => self.statement(node, *lead, slot),
            [Piece::Label(node)] => Ok(vec![self.landing(node)?]),
            [Piece::Directive { directive, position, .. }, body @ ..] => {
                self.directed(directive, *position, body, slot)
            }
            [Piece::Sides(index, sides), rest @ ..] => Ok(vec![self.either_build(*index, sides, rest, slot)?]),
            _ => fail("a directive in this place"),
        }
    }

    /// The span of a statement and its directives, and whether that is all and only its text.
    pub(super) fn extent(&self, pieces: &[Piece]) -> (Span, bool) {
        let unit = self.unit();
        let extent_of = |piece: &Piece| match piece {
            Piece::Statement { node, lead } => {
                let span = self.span(node);
                (lead.map_or(span, |lead| joined(lead, span)), unit.is_exact(self.range(node)))
            }
            Piece::Label(node) => (self.span(node), false),
            Piece::Directive { directive, position, .. } => {
                (directive.span, directive.is_editable || unit.is_exact(*position..position + 1))
            }
            Piece::Sides(index, _) => (unit.undecided[*index].span, self.is_written_as_if(*index)),
        };
        let (Some(first), Some(last)) = (pieces.first(), pieces.last()) else { return (self.frame.span, false) };
        let ((first, starts_exactly), (last, ends_exactly)) = (extent_of(first), extent_of(last));
        (joined(first, last), starts_exactly && ends_exactly && first.file == last.file)
    }

    fn is_written_as_if(&self, undecided: usize) -> bool {
        let span = self.unit().undecided[undecided].span;
        self.program[span.file].bytes.get(span.start as usize) == Some(&b'#')
    }

    /// Whether the text at this span is lowered just once, so that a patch may change it.
    pub(super) fn may_edit(&self, span: Span) -> bool {
        self.frame.repeats == 0
            && self.frame.function.is_some_and(|function| self.program[function].span.file == span.file)
    }

    /// Makes one statement, which has the slot, of those that stand for one in the source.
    pub(super) fn placed(&mut self, mut block: Block, (span, is_exact): (Span, bool), slot: Slot) -> Statement {
        let slot = if is_exact && self.may_edit(span) { slot } else { Slot::Fixed };
        let statement = if block.len() == 1 { block.remove(0) } else { self.made_up(StatementKind::Block(block)) };
        Statement { span, slot, scope: self.frame.site.scope, ..statement }
    }

    /// `rest` is the statement that the directives at the ends of the sides apply to.
    fn either_build(&mut self, index: usize, sides: &[Vec<Piece>], rest: &[Piece], slot: Slot) -> Lowered<Statement> {
        let own = Piece::Sides(index, Vec::new());
        let extent = self.extent(&[own].into_iter().chain(rest.last().cloned()).collect::<Vec<_>>());
        if self.frame.repeats >= MAX_REPEATS && !rest.is_empty() {
            return fail("a statement whose directives depend on too many `#if`s");
        }
        let is_repeated = !rest.is_empty() || !self.is_written_as_if(index);
        let (mut blocks, mut scopes) = (Vec::new(), Vec::new());
        for side in sides {
            let scope = self.add_scope(Table { twins: scopes.clone(), ..self.table_in(self.frame.site.scope) });
            let pieces: Vec<Piece> = side.iter().chain(rest).cloned().collect();
            self.frame.repeats += usize::from(is_repeated);
            let block = self.in_scope(scope, |this| this.list(&pieces, Slot::InList));
            self.frame.repeats -= usize::from(is_repeated);
            blocks.push(block?);
            scopes.push(scope);
        }
        self.merge_sides(&scopes, extent.0);
        self.frame.span = extent.0;
        let statement = self.made_up(StatementKind::EitherBuild(blocks));
        Ok(self.placed(vec![statement], extent, slot))
    }

    /// Makes known after an `#endif` what its sides declare.
    fn merge_sides(&mut self, sides: &[ScopeId], span: Span) {
        let mut names: Vec<String> = sides.iter().flat_map(|side| self.table(*side).symbols.keys().cloned()).collect();
        names.sort();
        names.dedup();
        for name in names {
            let mut meanings: Vec<Symbol> =
                sides.iter().filter_map(|side| self.table(*side).symbols.get(&name).cloned()).collect();
            let is_in_all = meanings.len() == sides.len();
            if !is_in_all {
                meanings.extend(self.lookup(&name));
            }
            meanings.dedup();
            let variables = meanings.iter().flat_map(|symbol| match symbol {
                Symbol::Variable(variable) => vec![*variable],
                Symbol::Ambiguous(variables) => variables.clone(),
                _ => Vec::new(),
            });
            let symbol = match &meanings[..] {
                [only] => only.clone(),
                [.., last @ Symbol::Type(_)] if is_in_all => last.clone(),
                _ => Symbol::Ambiguous(variables.collect()),
            };
            self.bind(&name, symbol, span);
            if !is_in_all {
                self.hide(&name, span);
            }
        }
    }
}

/// No directive may follow a label directly, but braces make room beside a plain statement.
fn slot_after_label(own: &[Piece], slot: Slot) -> Slot {
    let is_plain = matches!(own, [Piece::Statement { node, .. }] if node.kind() == "expression_statement" && !node.children.is_empty());
    if slot == Slot::InList && is_plain { Slot::WithoutBraces } else { Slot::Fixed }
}

/// Whether each side of an `#if` holds whole statements.
fn cuts_between(undecided: &Undecided, entries: &[Entry], end: usize) -> bool {
    undecided.sides.iter().all(|side| {
        let before = entries.partition_point(|(_, own)| own.start < side.end);
        side.end <= end && entries[..before].last().is_none_or(|(_, own)| own.end <= side.end)
    })
}

fn joined(first: Span, last: Span) -> Span {
    if first.file == last.file { Span { end: last.end.max(first.end), ..first } } else { first }
}
