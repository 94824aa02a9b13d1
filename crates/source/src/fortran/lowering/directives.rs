//! Lowers OpenMP and OpenACC directives, and applies those that declare something.

use rustc_hash::FxHashSet;

use super::{
    Lowerer,
    value::{Located, Resolved},
};
use crate::{
    directive::{self, Argument, ClauseLowering, Declaration},
    fortran::{
        names::flattened,
        syntax::{
            parse_expression,
            tree::{DirectiveLine, Expression, Node, NodeKind},
        },
    },
    program::{Expr, FunctionId, Hazard, Place, Program, StatementKind, Syntax, Type},
};

struct Clauses<'l, 'a> {
    lowerer: &'l mut Lowerer<'a>,
    line: &'l DirectiveLine,
}

impl Clauses<'_, '_> {
    fn parse(&self, argument: &Argument) -> Option<Expression> {
        let expansion = self.line.expansions.iter().find(|(written, _)| *written == argument.text);
        parse_expression(expansion.map_or(&argument.text, |(_, expanded)| expanded))
    }
}

impl ClauseLowering for Clauses<'_, '_> {
    fn item(&mut self, argument: &Argument) -> Option<Place> {
        let Expression::Designator(designator) = self.parse(argument)? else { return None };
        let Resolved::Located(item) = self.lowerer.designator(&designator) else { return None };
        let Located { place, before, is_partial, has_effects, .. } = item.data(self.lowerer.names);
        (before.is_empty() && !is_partial && !has_effects).then_some(place)
    }

    fn expression(&mut self, argument: &Argument) -> Expr {
        match self.parse(argument) {
            Some(expression) => self.lowerer.integer(&expression),
            None => self.lowerer.unreadable("this clause"),
        }
    }
}

impl Lowerer<'_> {
    pub(super) fn directed(&mut self, line: &DirectiveLine, body: &[Node]) -> Vec<StatementKind> {
        let levels = usize::from(line.says_where_loops_run());
        self.directive_depth += levels;
        let body = self.block(body);
        self.directive_depth -= levels;
        let mut directive = line.directive.clone();
        directive.is_editable &= !self.is_frozen;
        vec![directive::lower(directive, body, &mut Clauses { lowerer: self, line })]
    }

    /// `function` is the routine whose statements these are.
    pub(super) fn apply_declarative_directives(&mut self, nodes: &[Node], function: Option<FunctionId>) {
        let mut flat = Vec::new();
        flattened(nodes, false, &mut flat);
        for (node, _) in flat {
            let NodeKind::Directed(line, _) = &node.kind else { continue };
            self.source = node.source.clone();
            match line.directive.declaration(Syntax::FreeFortran) {
                Some(Declaration::OnDevice(names)) => {
                    names.iter().for_each(|name| self.mark(name, Hazard::ManagedByHand))
                }
                Some(Declaration::ThreadPrivate(names)) => {
                    names.iter().for_each(|name| self.mark(name, Hazard::UsedInBackground))
                }
                Some(Declaration::Routine(Some(name))) => self.freeze_routine(&name.to_ascii_lowercase()),
                Some(Declaration::Routine(None)) => {
                    function.into_iter().for_each(|function| self.program[function].is_frozen = true)
                }
                Some(Declaration::SharedMemory) => self.program.has_shared_memory = true,
                Some(Declaration::Mapper { type_name }) => self.mapped_types.push(type_name.to_ascii_lowercase()),
                Some(Declaration::Variant(_)) => self.fail("a routine that has variants"),
                _ => {}
            }
        }
    }

    fn mark(&mut self, name: &str, hazard: Hazard) {
        let (name, namespace) = (name.to_ascii_lowercase(), self.namespace);
        if self.declarer().endanger_named(namespace, &name, hazard).is_empty() {
            self.freeze_routine(&name);
        }
    }

    fn freeze_routine(&mut self, name: &str) {
        let mut procedures = self.names.specific_procedures(self.namespace, name);
        procedures.extend(self.names.bodies_named(name, self.source.span.file, self.program));
        for function in procedures.into_iter().filter_map(|procedure| self.names.procedures[procedure.0].function) {
            self.program[function].is_frozen = true;
        }
    }
}

/// A mapper may map any memory that a value of its type leads to.
pub(super) fn mark_mapped_types(program: &mut Program, names: &FxHashSet<String>) {
    if names.is_empty() {
        return;
    }
    for index in 0..program.variables.len() {
        if holds_any(program, &program.variables[index].ty, names) {
            program.variables[index].hazard.get_or_insert(Hazard::ManagedByHand);
        }
    }
}

fn holds_any(program: &Program, ty: &Type, names: &FxHashSet<String>) -> bool {
    let (mut waiting, mut seen) = (vec![ty], FxHashSet::default());
    while let Some(ty) = waiting.pop() {
        match ty {
            Type::Pointer(inner) | Type::Reference(inner) | Type::Shaped { element: inner, .. } => waiting.push(inner),
            Type::Record(record) if names.contains(&program[*record].name.to_ascii_lowercase()) => return true,
            Type::Record(record) if seen.insert(*record) => {
                waiting.extend(program[*record].fields.iter().map(|&field| &program[field].ty));
            }
            _ => {}
        }
    }
    false
}
