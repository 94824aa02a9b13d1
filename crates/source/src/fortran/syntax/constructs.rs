//! Nests the statements and directives of one routine.
//!
//! An `#if` need not hold whole constructs: often it chooses the directive for a loop that follows `#endif`. So each side
//! is read with the assumption that it is the one compiled, which also decides later `#if`s with the same condition. A
//! side is read until its constructs are closed, and then all sides are read on until they stop at the same line.

use std::rc::Rc;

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

/// Fills in the indices of `If` and `Else`. An edge whose `#if` reaches outside the routine becomes an `EndIf`, which is
/// skipped, unless it divides the routine's statements.
fn link_sides(items: &mut [Item]) -> Result<(), Fault> {
    let (mut open, mut unmatched): (Vec<Vec<usize>>, Vec<usize>) = (Vec::new(), Vec::new());
    for index in 0..items.len() {
        match (&items[index].kind, open.last_mut()) {
            (ItemKind::If { .. }, _) => open.push(vec![index]),
            (ItemKind::Else { .. }, Some(edges)) => edges.push(index),
            (ItemKind::Else { .. } | ItemKind::EndIf, None) => unmatched.push(index),
            (ItemKind::EndIf, Some(_)) => {
                let edges = open.pop().unwrap_or_default();
                for &edge in &edges {
                    if let ItemKind::If { end, .. } | ItemKind::Else { end } = &mut items[edge].kind {
                        *end = index;
                    }
                }
                if let ItemKind::If { sides, .. } = &mut items[edges[0]].kind {
                    *sides = edges.iter().map(|edge| edge + 1).collect();
                }
            }
            _ => {}
        }
    }
    let (first, last) = (items.iter().position(Item::is_executable), items.iter().rposition(Item::is_executable));
    for edge in unmatched.into_iter().chain(open.into_iter().flatten()) {
        if first.is_some_and(|first| first < edge) && last.is_some_and(|last| edge < last) {
            return Err(Fault::new("an `#if` that reaches outside its routine", items[edge].source.span));
        }
        items[edge].kind = ItemKind::EndIf;
    }
    Ok(())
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
    fn skip_ends_of_sides(&mut self) {
        loop {
            match self.items.get(self.position).map(|item| &item.kind) {
                Some(ItemKind::Else { end }) => self.position = *end,
                Some(ItemKind::EndIf) => self.position += 1,
                _ => return,
            }
        }
    }

    fn enter_assumed_side(&mut self) -> bool {
        let Some(ItemKind::If { key, sides, .. }) = self.items.get(self.position).map(|item| &item.kind) else {
            return false;
        };
        let assumed = self.assumed.iter().find(|(assumed, _)| assumed == key);
        let Some(&start) = assumed.and_then(|(_, side)| sides.get(*side)) else { return false };
        self.position = start;
        true
    }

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
            branches.push(Branch { guard, source: opening.source.clone(), body: self.list()? });
        }
        while let Some(Item { kind: ItemKind::Statement(Statement::Branch(found, guard), _), source, .. }) = self.peek()
            && *found == word
        {
            self.take();
            branches.push(Branch { guard: guard.clone(), source: source.clone(), body: self.list()? });
        }
        self.take_end(opening, word)?;
        Ok(branches)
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

    fn directed(&mut self, item: &Item, line: &Rc<DirectiveLine>) -> Result<NodeKind, Fault> {
        let applies = line.directive.applies_to(Syntax::FreeFortran);
        let mut body = Vec::new();
        match applies {
            Applies::Declaration | Applies::Nothing | Applies::End => {
                return Ok(NodeKind::Directed(line.clone(), body));
            }
            Applies::NextLoop | Applies::NextStatement => {
                while body.is_empty() && self.is_at_start() {
                    self.add_node(&mut body)?;
                }
                if applies == Applies::NextLoop && !body.first().is_some_and(is_loop) {
                    return Err(Fault::new("a loop directive without a loop", item.source.span));
                }
                body.iter_mut().for_each(take_room);
            }
            Applies::UntilEnd => {
                while self.is_at_start() {
                    self.add_node(&mut body)?;
                    if line.directive.model == offlens_model::ProgrammingModel::OpenMp && is_lone_block(&body) {
                        body.iter_mut().for_each(take_room);
                        break;
                    }
                }
            }
        }
        let position = self.position;
        if let Some(ItemKind::Directive(end)) = self.peek().map(|item| &item.kind)
            && end.directive.closes(&line.directive)
        {
            self.take();
            let mut directive = line.directive.clone();
            directive.absorb_end(end.directive.clone());
            let expansions = line.expansions.clone();
            return Ok(NodeKind::Directed(Rc::new(DirectiveLine { directive, expansions }), body));
        }
        self.position = position;
        if applies == Applies::UntilEnd && !is_lone_block(&body) {
            return Err(Fault::new("a directive without its end directive", item.source.span));
        }
        Ok(NodeKind::Directed(line.clone(), body))
    }

    fn either_build(&mut self, item: &Item, key: &Rc<str>, starts: &[usize], end: usize) -> Result<NodeKind, Fault> {
        let mut sides = vec![Vec::new(); starts.len()];
        let (mut positions, mut goal, mut last) = (starts.to_vec(), end + 1, end);
        while let Some(side) = positions.iter().position(|&position| position < goal) {
            self.assumed.push((key.clone(), side));
            self.position = positions[side];
            self.skip_ends_of_sides();
            while self.position < goal {
                if !self.enter_assumed_side() {
                    if !self.is_at_start() {
                        return Err(Fault::new(
                            "an `#if` that ends a construct which starts before it",
                            item.source.span,
                        ));
                    }
                    self.add_node(&mut sides[side])?;
                    last = last.max(self.last);
                }
                self.skip_ends_of_sides();
            }
            self.assumed.pop();
            positions[side] = self.position;
            goal = goal.max(self.position);
        }
        // What was read last may stand inside a later `#if`, whose `#endif` then ends all this.
        self.last = last;
        for later in &self.items[end..last] {
            if let ItemKind::If { end, .. } = later.kind {
                self.last = self.last.max(end);
            }
        }
        self.position = goal;
        Ok(NodeKind::EitherBuild { sides, shares_lines: last > end })
    }
}

/// A statement to jump to, if the `end` of a construct has a label.
fn landing_of(end: &Item) -> Option<Node> {
    end.source.label?;
    Some(Node { source: end.source.clone(), name: None, kind: NodeKind::Action(Action::Continue) })
}

fn is_lone_block(body: &[Node]) -> bool {
    matches!(body, [Node { kind: NodeKind::Block(_), .. }])
}

fn is_loop(node: &Node) -> bool {
    match &node.kind {
        NodeKind::Do(..) => true,
        NodeKind::Directed(_, body) => matches!(body.as_slice(), [inner] if is_loop(inner)),
        NodeKind::EitherBuild { sides, .. } => {
            sides.iter().all(|side| matches!(side.as_slice(), [inner] if is_loop(inner)))
        }
        _ => false,
    }
}

/// No line may come between a directive and what it applies to.
fn take_room(node: &mut Node) {
    node.source.starts_line = false;
    match &mut node.kind {
        NodeKind::EitherBuild { sides, .. } => sides.iter_mut().flatten().for_each(take_room),
        NodeKind::Directed(_, body) if body.len() == 1 => body.iter_mut().for_each(take_room),
        _ => {}
    }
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
        Opening::Where(mask) => {
            NodeKind::Where(vec![Branch { guard: Guard::Condition(mask), source, body: vec![inner] }])
        }
        Opening::Forall(head) => NodeKind::Forall(head, vec![inner]),
        _ => NodeKind::Action(Action::Unreadable),
    }
}
