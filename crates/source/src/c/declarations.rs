//! Declarations outside functions, and those in functions that run no code.

use std::rc::Rc;

use super::{
    Failure, Lowered, Lowerer,
    declarators::declared_parameters,
    fail, first_child,
    names::{Meaning, Path, Symbol, Table, tag},
    part, text,
    tree::Node,
    types::{Kind, Ty},
};
use crate::program::{ScopeId, Span};

impl Lowerer<'_> {
    pub(super) fn declare_all(&mut self, list: &Node) {
        for node in list.named() {
            let range = self.range(node);
            self.take_pragmas_before(range.start);
            self.frame.span = self.span(node);
            self.frame.steps = 0;
            if let Err(failure) = self.deeper(|this| this.declare(node)) {
                self.skip_declaration(node, failure);
            }
            if node.kind() == "function_definition" || node.kind() == "template_declaration" {
                self.skip_pragmas_before(range.end);
            }
        }
        self.take_pragmas_before(self.range(list).end);
    }

    pub(super) fn declare(&mut self, node: &Rc<Node>) -> Lowered<()> {
        match node.kind() {
            "function_definition" => return self.define_routine(node),
            "template_declaration" => return self.declare_template(node),
            "namespace_definition" => return self.declare_namespace(node),
            "linkage_specification" => return self.declare_with_linkage(part(node, "body")?),
            _ => {}
        }
        // A class keeps its errors to the members that hold them.
        let is_broken = |child: &Rc<Node>| child.has_error && child.field("body").is_none();
        let is_class = matches!(node.kind(), "struct_specifier" | "class_specifier") && node.field("body").is_some();
        if node.has_error && !is_class && (node.children.is_empty() || node.children.iter().any(is_broken)) {
            return Err(Failure::of_syntax(node));
        }
        match node.kind() {
            "declaration" => self.declare_globals(node, false),
            "type_definition" if text::words(node.text()).any(changes_size) => fail("a vector type"),
            "type_definition" => {
                let specifiers = self.specifiers(node)?;
                for declarator in node.fields("declarator") {
                    let declared = self.declarator(&specifiers, Some(declarator))?;
                    self.bind_type(declared.simple_name(), declared.ty.clone(), self.span(declarator));
                }
                Ok(())
            }
            "alias_declaration" => {
                let ty = self.described_type(part(node, "type")?)?;
                self.bind_type(part(node, "name")?.text(), ty, self.span(node));
                Ok(())
            }
            "using_declaration" => self.declare_using(node),
            "namespace_alias_definition" => self.declare_namespace_alias(node),
            "struct_specifier" | "class_specifier" if node.field("body").is_none() && node.text().ends_with('>') => {
                let ty = self.specified_type(node)?;
                self.shared.explicit_instances.extend(self.record_of(&ty));
                Ok(())
            }
            "struct_specifier" | "class_specifier" | "union_specifier" | "enum_specifier" => {
                self.specified_type(node).map(drop)
            }
            "static_assert_declaration" | "concept_definition" | "template_instantiation" => Ok(()),
            "expression_statement" if node.text() == ";" => Ok(()),
            "expression_statement" if matches!(node.word(), "_Static_assert" | "static_assert") => Ok(()),
            _ => Err(Failure::of_syntax(node)),
        }
    }

    /// Declares what a `declaration` outside a function declares.
    pub(super) fn declare_globals(&mut self, node: &Rc<Node>, is_extern: bool) -> Lowered<()> {
        let mut specifiers = self.specifiers(node)?;
        specifiers.is_extern |= is_extern;
        for declarator in node.fields("declarator") {
            if declared_parameters(declarator).is_some() && !self.is_construction(declarator) {
                self.declare_routine(node, declarator, &specifiers)?;
                continue;
            }
            let declared = self.declarator(&specifiers, Some(declarator))?;
            self.declare_global(&specifiers, declared)?;
        }
        Ok(())
    }

    fn declare_with_linkage(&mut self, body: &Rc<Node>) -> Lowered<()> {
        match body.kind() {
            "declaration_list" => self.declare_all(body),
            "declaration" if !body.has_error => self.declare_globals(body, true)?,
            _ => self.declare(body)?,
        }
        Ok(())
    }

    pub(super) fn bind_type(&mut self, name: &str, mut ty: Ty, span: Span) {
        if let Kind::Record(record) = ty.kind
            && self.program[record].name.is_empty()
        {
            self.program[record].name = name.to_owned();
        }
        if let Some(Symbol::Type(earlier)) = self.declared_here(name).or_else(|| self.declared_by_twin(name))
            && !self.is_same_type(earlier, &ty)
        {
            match self.record_of(earlier).and(self.record_of(&ty)) {
                Some(record) => self.class_mut(record).is_ambiguous = true,
                None => ty = earlier.in_either_build(&ty),
            }
        }
        self.bind(name, Symbol::Type(ty), span);
    }

    pub(super) fn bind_tag(&mut self, name: &str, ty: &Ty, span: Span) {
        let scope = self.declaring_scope();
        self.table_mut(scope).symbols.insert(tag(name), Symbol::Type(ty.clone()));
        if self.is_cpp() && matches!(self.declared_here(name), None | Some(Symbol::Type(_))) {
            self.bind(name, Symbol::Type(ty.clone()), span);
        }
    }

    /// What an earlier side of the same `#if` declares under this name.
    pub(super) fn declared_by_twin(&self, name: &str) -> Option<&Symbol> {
        self.table(self.frame.site.scope).twins.iter().rev().find_map(|twin| self.table(*twin).symbols.get(name))
    }

    fn declare_namespace(&mut self, node: &Node) -> Lowered<()> {
        let mut scope = self.frame.site.scope;
        for name in node.field("name").map_or("", |name| name.text()).split("::") {
            let inner = self.namespace_in(scope, name.trim());
            if name.is_empty() || node.child("inline").is_some() {
                self.use_namespace(scope, inner);
            }
            scope = inner;
        }
        let body = part(node, "body")?;
        self.in_scope(scope, |this| this.declare_all(body));
        Ok(())
    }

    fn namespace_in(&mut self, parent: ScopeId, name: &str) -> ScopeId {
        if let Some(Symbol::Namespace(scope)) = self.table(parent).symbols.get(name) {
            return *scope;
        }
        let table = self.table_in(parent);
        let (prefix, is_internal) = (format!("{}{name}::", table.prefix).into(), table.is_internal || name.is_empty());
        let scope = self.add_scope(Table { prefix, is_internal, ..table });
        self.table_mut(parent).symbols.insert(name.to_owned(), Symbol::Namespace(scope));
        scope
    }

    fn declare_namespace_alias(&mut self, node: &Node) -> Lowered<()> {
        let written: String = node.named().next_back().map_or("", |name| name.text()).split_whitespace().collect();
        let mut names = written.split("::");
        let mut symbol = names.next().and_then(|first| self.lookup(first));
        for name in names {
            symbol = if let Some(Symbol::Namespace(scope)) = symbol { self.lookup_in(scope, name) } else { None };
        }
        self.bind(part(node, "name")?.text(), symbol.unwrap_or(Symbol::Standard(written)), self.frame.span);
        Ok(())
    }

    fn declare_using(&mut self, node: &Node) -> Lowered<()> {
        let path = Path::of(first_child(node)?)?;
        let Meaning::Symbol(symbol) = self.meaning(&path)? else { return Ok(()) };
        match (symbol, self.declared_here(&path.last.name).cloned()) {
            (Symbol::Namespace(used), _) => self.use_namespace(self.frame.site.scope, used),
            _ if node.child("enum").is_some() => return fail("`using enum`"),
            (Symbol::Routines(mut routines), Some(Symbol::Routines(own))) => {
                routines.extend(own);
                self.bind(&path.last.name, Symbol::Routines(routines), self.frame.span);
            }
            // `using Base::Base` inherits the constructors.
            (Symbol::Type(Ty { kind: Kind::Record(base), .. }), _)
                if path.qualifiers.last().is_some_and(|qualifier| qualifier.name == path.last.name) =>
            {
                let inherited = self.class(self.completed(base)).constructors.clone();
                let Some(class) = self.enclosing_class() else { return fail("this `using`") };
                self.class_mut(class).inherited_constructors.extend(inherited);
            }
            (symbol, _) => self.bind(&path.last.name, symbol, self.frame.span),
        }
        Ok(())
    }
}

/// Whether the word is an attribute that gives a type another size than its name says.
fn changes_size(word: &str) -> bool {
    matches!(word.trim_matches('_'), "vector_size" | "ext_vector_type")
}
