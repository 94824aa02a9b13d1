//! Directives in a function, and the variables, sections and expressions in their clauses.

use std::rc::Rc;

use super::{
    Form, Lowered, Lowerer, Value, build, fail, first_child,
    names::Symbol,
    pieces::Piece,
    text,
    tree::{Node, Origin},
    types::{Kind, Ty},
};
use crate::{
    directive::{self, Applies, Argument, ClauseLowering, Construct, Directive, ItemRole},
    program::{Block, Expr, Lifetime, Place, Slot, StatementKind},
};

struct Clauses<'l, 'p> {
    lowerer: &'l mut Lowerer<'p>,
    /// Of the directive in the unit's text.
    position: usize,
}

impl Clauses<'_, '_> {
    fn expanded(&self, argument: &Argument) -> Lowered<String> {
        self.lowerer.unit().expand(&argument.text, self.position).map_or_else(|| fail("a macro in this clause"), Ok)
    }
}

impl ClauseLowering for Clauses<'_, '_> {
    fn item(&mut self, argument: &Argument) -> Option<Place> {
        let place = self.expanded(argument).and_then(|text| self.lowerer.item(&text));
        place.ok().filter(|place| build::Part::Place(place).depth() < crate::program::MAX_NESTING)
    }

    fn expression(&mut self, argument: &Argument) -> Expr {
        let text = self.expanded(argument);
        let written = text.as_deref().unwrap_or(&argument.text).to_owned();
        let value = text.and_then(|text| self.lowerer.clause_value(&text)).and_then(|value| self.lowerer.truth(value));
        value.unwrap_or_else(|failure| self.lowerer.unreadable_text(&[&written], failure, Vec::new()))
    }
}

/// An item's text before its first `[start:length]`, and the two texts in each such pair of brackets.
fn split_sections(item: &str) -> Lowered<(&str, Vec<(&str, &str)>)> {
    let (mut base, mut sections) = (item, Vec::new());
    let (mut depth, mut opening, mut colon, mut questions) = (0_usize, 0, None, 0);
    for token in text::tokens(item.as_bytes()) {
        let is_scope = item[token.end..].starts_with(':') || item[..token.start].ends_with(':');
        match (&item[token.clone()], depth) {
            ("[", 0) => (opening, colon, depth) = (token.start, None, 1),
            ("]", 1) => {
                depth = 0;
                match colon {
                    Some(colon) => {
                        sections.push((item[opening + 1..colon].trim(), item[colon + 1..token.start].trim()))
                    }
                    None if sections.is_empty() => continue,
                    None => return fail("this section"),
                }
                base = &base[..opening.min(base.len())];
            }
            (_, 0) if !sections.is_empty() => return fail("this section"),
            ("[" | "(", _) => depth += 1,
            ("]" | ")", _) => depth = depth.saturating_sub(1),
            ("?", 1) => questions += 1,
            (":", 1) if !is_scope && questions > 0 => questions -= 1,
            (":", 1) if !is_scope => colon = colon.or(Some(token.start)),
            _ => {}
        }
    }
    Ok((base, sections))
}

impl Lowerer<'_> {
    /// Lowers a directive with the pieces that it applies to.
    pub(super) fn directed(
        &mut self,
        directive: &Rc<Directive>,
        position: usize,
        body: &[Piece],
        slot: Slot,
    ) -> Lowered<Block> {
        let own = Piece::Directive { directive: directive.clone(), position, takes_statement: false };
        let extent = self.extent(&[own].into_iter().chain(body.last().cloned()).collect::<Vec<_>>());
        self.frame.span = extent.0;
        let mut directive =
            Directive { is_editable: directive.is_editable && self.may_edit(directive.span), ..(**directive).clone() };
        let body = match directive.applies_to(self.unit().syntax) {
            Applies::Declaration => {
                self.declare_by_directive(&directive);
                return Ok(Vec::new());
            }
            Applies::Nothing if directive.controls_device() => {
                vec![self.evaluate(Expr::DeviceControl(directive.words.join(" ")))]
            }
            Applies::Nothing => Vec::new(),
            _ if body.is_empty() => return fail("a directive that applies to no statement"),
            applies => self.in_block(|this| this.directed_body(&directive, position, applies, body))?,
        };
        self.frame.span = extent.0;
        directive.is_editable &= extent.0.file == directive.span.file;
        self.expand_local_macros(&mut directive, position);
        let kind = directive::lower(directive, body, &mut Clauses { lowerer: self, position });
        let statement = self.made_up(kind);
        Ok(vec![self.placed(vec![statement], extent, slot)])
    }

    /// A patch may copy an argument's text to another line of the function, where these macros may mean something else.
    fn expand_local_macros(&self, directive: &mut Directive, position: usize) {
        let unit = self.unit();
        for argument in directive.clauses.iter_mut().flat_map(|clause| &mut clause.arguments) {
            if text::words(&argument.text).any(|word| unit.changes_macro(word, self.frame.text.clone()))
                && let Some(expanded) = unit.expand(&argument.text, position)
            {
                argument.text = expanded;
            }
        }
    }

    fn directed_body(
        &mut self,
        directive: &Directive,
        position: usize,
        applies: Applies,
        body: &[Piece],
    ) -> Lowered<Block> {
        let mut block = Vec::new();
        if directive.construct().is_none() && !self.frame.is_in_kernel {
            block = self.host_clauses(directive, position);
        }
        let was_in_kernel = self.frame.is_in_kernel;
        self.frame.is_in_kernel |= directive.construct() == Some(Construct::Kernel);
        let is_data = directive.construct() == Some(Construct::DataRegion);
        let lowered = match body {
            [Piece::Statement { node, .. }] if node.kind() == "compound_statement" => self.block(node),
            [Piece::Statement { node, .. }] if node.kind() == "for_statement" && applies == Applies::NextLoop => {
                self.frame.span = self.span(node);
                self.for_loop(node, true).map(|block| vec![self.placed(block, (self.span(node), false), Slot::Fixed)])
            }
            _ => self.deeper(|this| this.pieces(body, if is_data { Slot::WithoutBraces } else { Slot::Fixed })),
        };
        self.frame.is_in_kernel = was_in_kernel;
        block.extend(lowered?);
        Ok(block)
    }

    /// What the clauses of a directive for the CPU's threads evaluate, and the pointers and integers that they make private.
    fn host_clauses(&mut self, directive: &Directive, position: usize) -> Block {
        let mut block = Vec::new();
        for argument in directive.clauses.iter().flat_map(|clause| clause.operands()) {
            let value = Clauses { lowerer: self, position }.expression(argument);
            if !matches!(value, Expr::Integer(_) | Expr::Load(Place::Variable(_))) {
                block.push(self.evaluate(value));
            }
        }
        for (role, argument) in directive.items().filter(|_| directive.starts_host_threads()) {
            let Some(Symbol::Variable(shared)) = self.lookup(&argument.text) else { continue };
            let ty = self.type_of(shared).referred().clone();
            if matches!(role, ItemRole::Private | ItemRole::FirstPrivate) && (ty.is_integer() || ty.pointee().is_some())
            {
                let variable = self.add_variable(&argument.text, ty, Lifetime::Local, argument.span);
                self.bind_in(self.frame.site.scope, &argument.text, Symbol::Variable(variable), None);
                let copy = build::assign(Place::Variable(variable), build::load(shared));
                let initialise = Some(copy).filter(|_| role == ItemRole::FirstPrivate);
                block.push(self.made_up(StatementKind::Declare { variable, initialise }));
            }
        }
        block
    }

    fn clause_node(&mut self, text: &str) -> Lowered<Rc<Node>> {
        let list = self.parse_arguments(text, Origin::Directive(self.frame.span))?;
        if list.children.len() == 1 { first_child(&list).cloned() } else { fail("this clause") }
    }

    fn clause_value(&mut self, text: &str) -> Lowered<Value> {
        let node = self.clause_node(text)?;
        self.in_size(|this| this.value(&node))
    }

    fn bound(&mut self, text: &str) -> Lowered<Option<Expr>> {
        if text.is_empty() {
            return Ok(None);
        }
        let node = self.clause_node(text)?;
        self.integer(&node).map(Some)
    }

    fn item(&mut self, text: &str) -> Lowered<Place> {
        let (base, sections) = split_sections(text)?;
        let value = self.clause_value(base)?;
        if value.ty.layers().filter_map(|ty| self.record_of(ty)).any(|record| self.class(record).has_mapper) {
            return fail("a type that has a mapper");
        }
        let Some(((start, length), inner)) = sections.split_first() else {
            return match value.form {
                Form::Place(place) => Ok(place),
                Form::Computed(Expr::Load(place)) if base.trim() == "this" => Ok(place),
                _ => fail("this item"),
            };
        };
        let (Kind::Pointer(element) | Kind::Array { element, is_value: false, .. }) = value.ty.kind.clone() else {
            return fail("this section");
        };
        let mut dimension: &Ty = &element;
        for (start, length) in inner {
            let Kind::Array { element, length: Some(full), .. } = &dimension.kind else { return fail("this section") };
            let is_from_zero = self.bound(start)?.is_none_or(|start| self.fold(&start) == Some(0));
            if !is_from_zero || self.bound(length)?.is_some_and(|length| !self.is_same_bound(&length, full)) {
                return fail("this section");
            }
            dimension = element;
        }
        Ok(Place::Slice {
            pointer: Box::new(self.read(value)?),
            start: Box::new(self.bound(start)?.unwrap_or(Expr::Integer(0))),
            length: self.bound(length)?.map(Box::new),
            element: element.lowered(),
        })
    }

    fn is_same_bound(&self, written: &Expr, declared: &Expr) -> bool {
        if let Expr::Load(Place::Variable(pinned)) = declared
            && let Some(declared) = self.shared.bounds.get(pinned)
        {
            return written == declared;
        }
        written == declared || self.fold(written).is_some_and(|value| self.fold(declared) == Some(value))
    }
}
