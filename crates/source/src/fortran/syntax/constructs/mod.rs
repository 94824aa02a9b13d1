//! Nests the statements and directives of one routine.

mod builds;
mod directives;

use std::rc::Rc;

use builds::link_sides;

use super::{
    logical::ShortIf,
    statement::{Opening, Statement},
    tree::{Action, Branch, DirectiveLine, Fault, Guard, Node, NodeKind, Source},
};
use crate::{
    directive::Applies,
    program::{MAX_NESTING, Syntax},
};

/// Lines after an `#if` may be read once for each side, but not more than this often on average. Judged.
const MAX_READINGS: usize = 16;

pub struct Item {
    pub source: Source,
    pub name: Option<String>,
    pub kind: ItemKind,
}

pub enum ItemKind {
    Statement(Statement, Option<ShortIf>),
    Directive(Rc<DirectiveLine>),
    /// A directive or a preprocessor line among a module's declarations.
    Unreadable(String),
    /// `sides` and `end` index the items: the first of each side, and the `EndIf`.
    If {
        key: Rc<str>,
        sides: Vec<usize>,
        end: usize,
    },
    Else {
        end: usize,
    },
    EndIf,
}

impl Item {
    pub fn new(source: Source, kind: ItemKind) -> Self {
        Self { source, name: None, kind }
    }

    pub fn statement(source: Source, statement: Statement) -> Self {
        Self::new(source, ItemKind::Statement(statement, None))
    }

    fn is_branch(&self) -> bool {
        matches!(self.kind, ItemKind::Statement(Statement::Branch(..), _))
    }

    fn is_executable(&self) -> bool {
        matches!(&self.kind, ItemKind::Statement(statement, _) if !matches!(statement, Statement::Declaration(_)))
    }
}

/// With a fault, only the declarations are returned.
pub fn nest(mut items: Vec<Item>) -> (Vec<Node>, Option<Fault>) {
    let nested = link_sides(&mut items).and_then(|()| {
        let steps_left = items.len() * MAX_READINGS;
        let mut nester =
            Nester { items: &items, position: 0, last: 0, last_label: None, assumed: Vec::new(), depth: 0, steps_left };
        let nodes = nester.list()?;
        nester.peek().map_or(Ok(nodes), |item| Err(misplaced(item)))
    });
    let declaration = |item: Item| match item.kind {
        ItemKind::Statement(Statement::Declaration(declaration), _) => {
            Some(Node { source: item.source, name: None, kind: NodeKind::Declaration(declaration) })
        }
        _ => None,
    };
    match nested {
        Ok(nodes) => (nodes, None),
        Err(fault) => (items.into_iter().filter_map(declaration).collect(), Some(fault)),
    }
}

fn misplaced(item: &Item) -> Fault {
    Fault::new("constructs whose starts and ends do not match", item.source.span)
}

fn joined(first: &Source, last: &Source) -> Source {
    let mut source = Source { ends_line: false, ..first.clone() };
    if last.span.file == first.span.file && last.span.end >= first.span.end {
        (source.span.end, source.ends_line) = (last.span.end, last.ends_line);
    }
    source
}

struct Nester<'i> {
    items: &'i [Item],
    position: usize,
    /// The item that was taken last, and the label of the statement that was.
    last: usize,
    last_label: Option<u32>,
    /// The side that is being read, for each key of an `#if`.
    assumed: Vec<(Rc<str>, usize)>,
    depth: usize,
    steps_left: usize,
}

impl<'i> Nester<'i> {
    fn peek(&mut self) -> Option<&'i Item> {
        self.skip_ends_of_sides();
        while self.enter_assumed_side() {
            self.skip_ends_of_sides();
        }
        self.items.get(self.position)
    }

    fn take(&mut self) -> &'i Item {
        let item = &self.items[self.position];
        if let ItemKind::Statement(..) = item.kind {
            self.last_label = item.source.label;
        }
        self.last = self.position;
        self.position += 1;
        item
    }

    /// Whether the next item starts a statement or a construct, and does not end one.
    fn is_at_start(&mut self) -> bool {
        match self.peek().map(|item| &item.kind) {
            None | Some(ItemKind::Statement(Statement::End(_) | Statement::Branch(..), _)) => false,
            Some(ItemKind::Directive(line)) => line.directive.applies_to(Syntax::FreeFortran) != Applies::End,
            Some(ItemKind::If { sides, .. }) => !sides.iter().any(|&start| self.items[start].is_branch()),
            Some(_) => true,
        }
    }

    fn list(&mut self) -> Result<Vec<Node>, Fault> {
        let mut nodes = Vec::new();
        while self.is_at_start() {
            self.add_node(&mut nodes)?;
        }
        Ok(nodes)
    }

    /// Reads the statement or construct that `peek` has found.
    fn add_node(&mut self, nodes: &mut Vec<Node>) -> Result<(), Fault> {
        let item = self.take();
        if self.depth >= MAX_NESTING || self.steps_left == 0 {
            return Err(Fault { what: None, span: item.source.span });
        }
        (self.depth, self.steps_left) = (self.depth + 1, self.steps_left - 1);
        let kind = match &item.kind {
            ItemKind::Statement(Statement::Opening(opening), _) => self.construct(item, opening)?,
            ItemKind::Statement(statement, short_if) => simple(statement, &item.source, *short_if),
            ItemKind::Directive(line) => self.directed(item, line)?,
            ItemKind::If { key, sides, end } => self.either_build(item, key, sides, *end)?,
            ItemKind::Unreadable(what) => NodeKind::Action(Action::UnreadableLine(what.clone())),
            ItemKind::Else { .. } | ItemKind::EndIf => return Err(misplaced(item)),
        };
        self.depth -= 1;
        if matches!(&kind, NodeKind::EitherBuild { sides, .. } if sides.iter().all(Vec::is_empty)) {
            return Ok(());
        }
        let last = &self.items[self.last];
        nodes.push(Node { source: joined(&item.source, &last.source), name: item.name.clone(), kind });
        if let (ItemKind::Statement(Statement::Opening(_), _), ItemKind::Statement(Statement::End(word), _)) =
            (&item.kind, &last.kind)
            && *word != "do"
        {
            nodes.extend(landing_of(last));
        }
        Ok(())
    }

    fn take_end(&mut self, opening: &Item, word: &str) -> Result<&'i Item, Fault> {
        match self.peek() {
            Some(Item { kind: ItemKind::Statement(Statement::End(found), _), .. }) if *found == word => Ok(self.take()),
            other => Err(misplaced(other.unwrap_or(opening))),
        }
    }

    fn body_until_end(&mut self, opening: &Item, word: &str) -> Result<Vec<Node>, Fault> {
        let body = self.list()?;
        self.take_end(opening, word)?;
        Ok(body)
    }

    fn construct(&mut self, item: &Item, opening: &Opening) -> Result<NodeKind, Fault> {
        Ok(match opening.clone() {
            Opening::If(condition) => NodeKind::If(self.branches(item, "if", Some(Guard::Condition(condition)))?),
            Opening::Where(mask) => NodeKind::Where(self.branches(item, "where", Some(Guard::Condition(mask)))?),
            Opening::Select(name, selector) => NodeKind::Select(name, selector, self.branches(item, "select", None)?),
            Opening::Do(last_label, control) => NodeKind::Do(control, self.loop_body(item, last_label)?),
            Opening::Forall(head) => NodeKind::Forall(head, self.body_until_end(item, "forall")?),
            Opening::Associate(names) => NodeKind::Associate(names, self.body_until_end(item, "associate")?),
            Opening::Block(word) => NodeKind::Block(self.body_until_end(item, word)?),
        })
    }

    fn branches(&mut self, opening: &Item, word: &str, first: Option<Guard>) -> Result<Vec<Branch>, Fault> {
        let mut branches = Vec::new();
        if let Some(guard) = first {
            branches.push(Branch { guard, source: opening.source.clone(), body: self.list()?, is_conditional: false });
        }
        loop {
            self.add_branches(word, usize::MAX, &mut branches)?;
            let Some(item @ Item { kind: ItemKind::If { key, sides, end }, .. }) = self.peek() else { break };
            // An `#if` that holds whole branches.
            for (side, &start) in sides.iter().enumerate() {
                self.assumed.push((key.clone(), side));
                self.position = start;
                self.add_branches(word, *end, &mut branches)?;
                self.assumed.pop();
                if self.position <= *end || self.last > *end {
                    return Err(misplaced(item));
                }
            }
            self.position = end + 1;
        }
        self.take_end(opening, word)?;
        Ok(branches)
    }

    /// Reads those that start before the item `limit`, which is the end of an `#if` if there is such an item.
    fn add_branches(&mut self, word: &str, limit: usize, branches: &mut Vec<Branch>) -> Result<(), Fault> {
        while let Some(Item { kind: ItemKind::Statement(Statement::Branch(found, guard), _), source, .. }) = self.peek()
            && *found == word
            && self.position < limit
        {
            self.take();
            let is_conditional = limit < self.items.len();
            branches.push(Branch { guard: guard.clone(), source: source.clone(), body: self.list()?, is_conditional });
        }
        Ok(())
    }

    fn loop_body(&mut self, opening: &Item, last_label: Option<u32>) -> Result<Vec<Node>, Fault> {
        let mut body = Vec::new();
        while self.is_at_start() {
            self.add_node(&mut body)?;
            if last_label.is_some() && self.last_label == last_label {
                // A line after an inner loop with the same last statement would stand outside this loop too.
                if let Some(last) = body.last_mut() {
                    last.source.ends_line = false;
                }
                return Ok(body);
            }
        }
        body.extend(landing_of(self.take_end(opening, "do")?));
        Ok(body)
    }
}

/// A statement to jump to, if the `end` of a construct has a label.
fn landing_of(end: &Item) -> Option<Node> {
    end.source.label?;
    Some(Node { source: end.source.clone(), name: None, kind: NodeKind::Action(Action::Continue) })
}

fn simple(statement: &Statement, source: &Source, short_if: Option<ShortIf>) -> NodeKind {
    let (head, inner) = match statement {
        Statement::Declaration(declaration) => return NodeKind::Declaration(declaration.clone()),
        Statement::Action(action) => return NodeKind::Action(action.clone()),
        Statement::Short(head, inner) => (head.clone(), inner),
        _ => return NodeKind::Action(Action::Unreadable),
    };
    let span = short_if.map_or(source.span, |spans| spans.action);
    let source = Source { span, label: None, starts_line: false, ends_line: false, text: source.text.clone() };
    let inner = Node { kind: simple(inner, &source, None), source: source.clone(), name: None };
    match head {
        Opening::If(condition) => {
            NodeKind::ShortIf(condition, short_if.and_then(|spans| spans.condition), Box::new(inner))
        }
        Opening::Where(mask) => NodeKind::Where(vec![Branch {
            guard: Guard::Condition(mask),
            source,
            body: vec![inner],
            is_conditional: false,
        }]),
        Opening::Forall(head) => NodeKind::Forall(head, vec![inner]),
        _ => NodeKind::Action(Action::Unreadable),
    }
}
