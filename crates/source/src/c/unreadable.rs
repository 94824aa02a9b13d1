//! What stands for code that cannot be lowered.

use std::ops::Range;

use offlens_model::program::{Remark, RemarkKind, SourceLocation};
use rustc_hash::FxHashSet;

use super::{
    Failure, Lowered, Lowerer, build,
    names::Symbol,
    text,
    tree::{Node, Origin},
    types::Ty,
};
use crate::program::{Callee, Expr, VariableId};

impl Failure {
    pub(super) fn of_syntax(node: &Node) -> Self {
        if node.is_too_deep { Self::NestedTooDeeply } else { Self::Unreadable("this syntax".into()) }
    }

    fn what(&self) -> &str {
        match self {
            Self::Unreadable(what) => what,
            Self::NestedTooDeeply => "code that is nested too deeply",
        }
    }
}

impl Lowerer<'_> {
    /// Points the current span at the first error in a node.
    pub(super) fn syntax_failure(&mut self, node: &Node) -> Failure {
        let mut innermost = node;
        while let Some(inner) = innermost.children.iter().find(|child| child.has_error) {
            innermost = inner;
        }
        self.frame.span = self.span(innermost);
        Failure::of_syntax(node)
    }

    pub(super) fn remark(&mut self, failure: &Failure) {
        let span = self.frame.span;
        if !self.shared.remarks.insert((span, failure.what().to_owned())) {
            return;
        }
        let kind = match failure {
            Failure::Unreadable(what) => RemarkKind::Unreadable(what.clone()),
            Failure::NestedTooDeeply => RemarkKind::NestedTooDeeply,
        };
        let routine = self.frame.function.map(|function| self.program[function].name.clone());
        self.program.remarks.push(Remark { at: SourceLocation { file: span.file.0, line: span.line }, routine, kind });
    }

    pub(super) fn skip_declaration(&mut self, node: &Node, failure: Failure) {
        self.skip_text(self.range(node), failure);
    }

    /// Leaves out a declaration. Whatever uses a name that it may declare is unreadable.
    pub(super) fn skip_text(&mut self, range: Range<usize>, failure: Failure) {
        let unit = self.unit().clone();
        self.frame.span = unit.span(range.clone());
        let failure = self.with_directives(failure, range.clone());
        self.remark(&failure);
        let text = unit.text.get(range).unwrap_or_default();
        // Only a body or an initialiser can call a function or keep its address.
        let code = text.find(['{', '=']).map_or("", |start| &text[start..]);
        self.shared.unread_callees.extend(text::words(code).map(str::to_owned));
        for word in text::words(text) {
            self.shared.unread_words.insert(word.to_owned());
            self.shared.named_by_unread_code.insert(word.to_owned());
        }
    }

    fn with_directives(&self, failure: Failure, range: Range<usize>) -> Failure {
        let is_offload = |index: usize| {
            let words: Vec<&str> = text::words(&self.unit().pragmas[index].raw).take(3).collect();
            matches!(words[..], [_, "acc", ..] | [_, "omp", "target" | "metadirective"])
        };
        match failure {
            Failure::Unreadable(what) if self.pragmas_in(range).any(is_offload) && !what.contains("directive") => {
                Failure::Unreadable(format!("{what}, in code that contains offload directives"))
            }
            failure => failure,
        }
    }

    pub(super) fn unreadable(&mut self, node: &Node, failure: Failure) -> Expr {
        self.unreadable_with(node, failure, Vec::new())
    }

    /// Stands for a node, which may do anything to these variables and to those that it names.
    pub(super) fn unreadable_with(&mut self, node: &Node, mut failure: Failure, variables: Vec<VariableId>) -> Expr {
        let unit = self.unit().clone();
        let mut texts = vec![node.text()];
        if let Origin::Shifted(_) = node.origin() {
            let range = self.range(node);
            let pragmas = &unit.pragmas[self.pragmas_in(range.clone())];
            texts.extend(pragmas.iter().map(|pragma| pragma.expanded.as_deref().unwrap_or(&pragma.raw)));
            failure = self.with_directives(failure, range.clone());
            self.mark_placed(range);
        }
        self.unreadable_text(&texts, failure, variables)
    }

    pub(super) fn unreadable_text(&mut self, texts: &[&str], failure: Failure, mut variables: Vec<VariableId>) -> Expr {
        self.remark(&failure);
        let (mut seen, mut steps) = (FxHashSet::default(), Vec::new());
        for word in texts.iter().flat_map(|text| text::words(text)).filter(|word| seen.insert(*word)) {
            match self.lookup(word) {
                Some(Symbol::Variable(variable)) => variables.push(variable),
                Some(Symbol::Ambiguous(all)) => variables.extend(all),
                Some(Symbol::Field(_) | Symbol::Routines(_)) | None => variables.extend(self.frame.this),
                _ => {}
            }
            self.shared.named_by_unread_code.insert(word.to_owned());
            steps.extend(self.functions_named(word));
        }
        // A name that nobody declares may be a macro, which can name any variable.
        if seen.iter().any(|word| self.shared.undeclared.contains_key(*word) && self.lookup(word).is_none()) {
            variables.extend(self.variables_in_scope());
        }
        let steps = self.called_by_unread_code(steps).into_iter().collect();
        let mut listed = FxHashSet::default();
        variables.retain(|variable| listed.insert(*variable) && !self.is_fixed_number(*variable));
        self.shared.addressed.extend(&variables);
        let what = failure.what().to_owned();
        build::after(steps, Expr::Unreadable { what, variables, span: self.frame.span })
    }

    /// Hands functions to a library, which may call them at any time and with any arguments.
    pub(super) fn called_by_unread_code(&self, functions: Vec<Expr>) -> Option<Expr> {
        (!functions.is_empty()).then(|| self.call_of(Callee::Library("unread code".into()), functions))
    }

    fn variables_in_scope(&self) -> Vec<VariableId> {
        let mut variables = Vec::new();
        for symbol in self.enclosing_scopes().flat_map(|scope| self.table(scope).symbols.values()) {
            match symbol {
                Symbol::Variable(variable) if !self.is_fixed_number(*variable) => variables.push(*variable),
                Symbol::Ambiguous(all) => variables.extend(all),
                _ => {}
            }
        }
        variables.sort_unstable();
        variables
    }

    fn is_fixed_number(&self, variable: VariableId) -> bool {
        self.type_of(variable).is_const && self.type_of(variable).is_number()
    }

    /// The addresses of the functions that unreadable code may call by this name.
    fn functions_named(&mut self, name: &str) -> Vec<Expr> {
        let mut addresses = Vec::new();
        for index in self.shared.definitions_by_name.get(name).cloned().unwrap_or_default() {
            let definition = &self.definitions[index];
            let routine = &self.routines[definition.routine];
            let is_visible = !routine.is_internal || definition.stored.site.unit == self.frame.site.unit;
            let is_itself = definition.function.is_some() && definition.function == self.frame.function;
            if is_visible && !is_itself && !routine.is_generic() && routine.qualified_name != "main" {
                let function = self.function_of(index);
                self.program[function].is_public = true;
                addresses.push(Expr::Function(function));
            }
        }
        addresses
    }

    /// Lowers an expression that is not part of another. Then its temporaries end. `ty` is the type of its value, if that
    /// is wanted.
    pub(super) fn full_expression(
        &mut self,
        node: &Node,
        ty: Option<&Ty>,
        lower: impl FnOnce(&mut Self) -> Lowered<Expr>,
    ) -> Lowered<Expr> {
        let outer = self.frame.temporaries.len();
        let lowered = lower(self);
        let temporaries = self.frame.temporaries.split_off(outer);
        let value = match lowered {
            Ok(value) => value,
            Err(failure) if may_jump(node) => return Err(failure),
            Err(failure) => return Ok(self.unreadable(node, failure)),
        };
        if temporaries.is_empty() {
            return Ok(value);
        }
        let mut steps = Vec::new();
        let result = match ty {
            Some(ty) => self.pinned(value, ty, &mut steps),
            None => {
                steps.push(value);
                build::unknown()
            }
        };
        steps.extend(temporaries.iter().rev().map(|(variable, ty)| self.destroy_variable(*variable, ty)));
        Ok(build::after(steps, result))
    }
}

/// Whether an expression holds statements that may leave it.
pub fn may_jump(node: &Node) -> bool {
    let mut may_jump = false;
    node.visit(&mut |inner| {
        may_jump |= inner.kind() == "gnu_asm_goto_list" || (holds_statements(inner) && has_jump(inner));
    });
    may_jump
}

fn holds_statements(node: &Node) -> bool {
    matches!(node.kind(), "parenthesized_expression" | "argument_list") && node.child("compound_statement").is_some()
}

pub fn has_jump(node: &Node) -> bool {
    text::words(node.text()).any(|word| matches!(word, "return" | "goto" | "break" | "continue" | "throw"))
}
