//! Finds the statements that a directive applies to, and its end directive.

use std::rc::Rc;

use offlens_model::ProgrammingModel;

use super::{Item, ItemKind, Nester};
use crate::{
    directive::{Applies, Directive},
    fortran::syntax::tree::{DirectiveLine, Fault, Node, NodeKind},
    program::Syntax,
};

impl Nester<'_> {
    pub(super) fn directed(&mut self, item: &Item, line: &Rc<DirectiveLine>) -> Result<NodeKind, Fault> {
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
                    if line.directive.model == ProgrammingModel::OpenMp && is_lone_block(&body) {
                        body.iter_mut().for_each(take_room);
                        break;
                    }
                }
            }
        }
        let position = self.position;
        let next = self.peek().map(|item| &item.kind);
        if let (Applies::NextLoop, Some(ItemKind::If { end, .. })) = (applies, next)
            && holds_only_end_directives(&self.items[self.position + 1..*end], &line.directive)
        {
            (self.last, self.position) = (*end, end + 1);
            return Ok(NodeKind::Directed(line.clone(), body));
        }
        if let Some(ItemKind::Directive(end)) = next
            && (end.directive.closes(&line.directive) || is_short_end(&end.directive, &line.directive))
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
}

/// Compute constructs do not nest, so `end parallel` right after a `parallel loop` can only end that.
fn is_short_end(end: &Directive, opening: &Directive) -> bool {
    let ([first, word], [compute, second]) = (&end.words[..], &opening.words[..]) else { return false };
    let is_openacc = [end.model, opening.model] == [ProgrammingModel::OpenAcc; 2];
    is_openacc && first == "end" && word == compute && second == "loop"
}

/// Whether these are the sides of an `#if` that only chooses how to spell the end of a loop directive.
fn holds_only_end_directives(items: &[Item], opening: &Directive) -> bool {
    let ends_a_loop = |end: &Directive| {
        let opening = Directive { words: end.words[1..].to_vec(), ..opening.clone() };
        end.clauses.is_empty() && opening.applies_to(Syntax::FreeFortran) == Applies::NextLoop
    };
    items.iter().all(|item| match &item.kind {
        ItemKind::Directive(line) => {
            line.directive.applies_to(Syntax::FreeFortran) == Applies::End && ends_a_loop(&line.directive)
        }
        kind => matches!(kind, ItemKind::Else { .. }),
    })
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
