//! Scopes, and what names mean in them.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::{
    Lowered, Lowerer, fail, first_child, part,
    tree::Node,
    types::{Kind, Ty},
};
use crate::program::{Expr, FieldId, RecordId, Scope, ScopeEntry, ScopeId, Span, VariableId};

#[derive(Clone, Debug, PartialEq)]
pub enum Symbol {
    Variable(VariableId),
    Field(FieldId),
    Routines(Vec<usize>),
    Type(Ty),
    /// A class template or an alias template.
    Template(usize),
    /// The value of a template's parameter.
    Value(Expr),
    Namespace(ScopeId),
    /// Another name for a namespace of the standard library.
    Standard(String),
    /// It means different things in different builds, among them these variables.
    Ambiguous(Vec<VariableId>),
}

#[derive(Default)]
pub struct Table {
    /// The tag of a `struct`, a `union` or an `enum` is under [`tag`].
    pub symbols: FxHashMap<String, Symbol>,
    pub parent: Option<ScopeId>,
    /// The class whose members can be named here. What is declared here becomes a member.
    pub class: Option<RecordId>,
    /// From `using namespace`.
    pub used: Vec<ScopeId>,
    /// Makes a name in this scope unique in the program, as `solver::` does.
    pub prefix: Rc<str>,
    pub is_local: bool,
    /// Whether this is an unnamed namespace, or lies in one.
    pub is_internal: bool,
    /// Whether it holds only a template's parameters. What is declared here belongs to the parent.
    pub is_transparent: bool,
    /// The scopes of the earlier sides of the same `#if`.
    pub twins: Vec<ScopeId>,
}

pub fn tag(name: &str) -> String {
    format!("tag {name}")
}

/// A name as it is written, such as `std::vector<double>::iterator`.
pub struct Path {
    pub is_global: bool,
    pub qualifiers: Vec<Segment>,
    pub last: Segment,
}

#[derive(Clone)]
pub struct Segment {
    pub name: String,
    pub arguments: Option<Rc<Node>>,
}

/// What the qualifiers of a name lead to.
pub enum Home {
    Here,
    Namespace(ScopeId),
    Type(Ty),
    /// `std::`, or a namespace or class that is not among the files.
    Elsewhere(String),
}

pub enum Meaning {
    Symbol(Symbol),
    /// A member of a type of the standard library, such as `iterator`.
    MemberOf(Ty),
    /// With its qualifiers.
    Undeclared(String),
}

impl Path {
    pub fn of(node: &Node) -> Lowered<Path> {
        let (mut node, mut is_global, mut qualifiers) = (node, false, Vec::new());
        while node.kind() == "qualified_identifier" {
            match node.field("scope") {
                Some(scope) => qualifiers.push(Segment::of(scope)?),
                None => is_global = true,
            }
            let Some(name) = node.named().next_back() else { return fail("this name") };
            node = name;
        }
        Ok(Path { is_global, qualifiers, last: Segment::of(node)? })
    }

    pub fn is_simple(&self) -> bool {
        !self.is_global && self.qualifiers.is_empty()
    }
}

impl Segment {
    fn of(node: &Node) -> Lowered<Segment> {
        let name = match node.kind() {
            "dependent_name" => return Segment::of(first_child(node)?),
            "template_type" | "template_function" | "template_method" => {
                let name = Segment::of(part(node, "name")?)?.name;
                return Ok(Segment { name, arguments: node.field("arguments").cloned() });
            }
            "operator_cast" => CONVERSION.to_owned(),
            "operator_name" | "destructor_name" => node.text().split_whitespace().collect(),
            _ if node.named().next().is_none() => node.text().to_owned(),
            _ => return fail("this name"),
        };
        Ok(Segment { name, arguments: None })
    }
}

/// The name of all conversion operators.
pub const CONVERSION: &str = "operator type";

impl Lowerer<'_> {
    pub(super) fn table(&self, scope: ScopeId) -> &Table {
        &self.tables[scope.0 as usize]
    }

    pub(super) fn table_mut(&mut self, scope: ScopeId) -> &mut Table {
        &mut self.tables[scope.0 as usize]
    }

    pub(super) fn add_scope(&mut self, table: Table) -> ScopeId {
        let members = table.class.map(|class| self.class(class).members);
        let outer = members.into_iter().chain(table.parent).collect();
        self.program.scopes.push(Scope { outer, ..Scope::default() });
        self.tables.push(table);
        ScopeId(self.tables.len() as u32 - 1)
    }

    /// An empty table that lies in `parent`.
    pub(super) fn table_in(&self, parent: ScopeId) -> Table {
        let outer = self.table(parent);
        let (prefix, is_local, is_internal) = (outer.prefix.clone(), outer.is_local, outer.is_internal);
        Table { parent: Some(parent), prefix, is_local, is_internal, ..Table::default() }
    }

    pub(super) fn block_scope(&mut self) -> ScopeId {
        self.add_scope(Table { is_local: true, ..self.table_in(self.frame.site.scope) })
    }

    /// A scope in `parent` in which the members of a class can be named.
    pub(super) fn class_scope(&mut self, class: RecordId, parent: ScopeId) -> ScopeId {
        let prefix = format!("{}::", class.0).into();
        self.add_scope(Table { class: Some(class), prefix, is_local: false, ..self.table_in(parent) })
    }

    pub(super) fn use_namespace(&mut self, scope: ScopeId, used: ScopeId) {
        if scope != used && !self.table(scope).used.contains(&used) {
            self.table_mut(scope).used.push(used);
            self.program[scope].outer.push(used);
        }
    }

    pub(super) fn enclosing_scopes(&self) -> impl Iterator<Item = ScopeId> {
        std::iter::successors(Some(self.frame.site.scope), |scope| self.table(*scope).parent)
    }

    pub(super) fn enclosing_class(&self) -> Option<RecordId> {
        self.enclosing_scopes().find_map(|scope| self.table(scope).class)
    }

    /// The scope that a declaration here belongs to.
    pub(super) fn owning_scope(&self) -> ScopeId {
        self.enclosing_scopes().find(|scope| !self.table(*scope).is_transparent).unwrap_or(self.frame.site.scope)
    }

    /// The scope whose table takes the names that are declared here.
    pub(super) fn declaring_scope(&self) -> ScopeId {
        let scope = self.owning_scope();
        self.table(scope).class.map_or(scope, |class| self.class(class).members)
    }

    pub(super) fn declared_here(&self, name: &str) -> Option<&Symbol> {
        self.table(self.declaring_scope()).symbols.get(name)
    }

    pub(super) fn bind(&mut self, name: &str, symbol: Symbol, from: Span) {
        let scope = self.declaring_scope();
        let is_member = self.table(self.owning_scope()).class.is_some();
        self.bind_in(scope, name, symbol, if is_member { None } else { Some(from) });
    }

    pub(super) fn bind_in(&mut self, scope: ScopeId, name: &str, symbol: Symbol, from: Option<Span>) {
        // A patch cannot use a variable's name where a macro has it.
        let variable = match symbol {
            Symbol::Variable(variable) if !self.unit().is_object_macro(name) || self.is_macro_constant(variable) => {
                Some(variable)
            }
            _ => None,
        };
        let from = from.map(|from| self.as_seen_from_unit(from));
        let names = &mut self.program[scope].names;
        if names.get(name).is_none_or(|known| known.variable != variable) {
            names.insert(name.to_owned(), ScopeEntry { variable, from });
        }
        self.table_mut(scope).symbols.insert(name.to_owned(), symbol);
    }

    fn is_macro_constant(&self, variable: VariableId) -> bool {
        let span = self.program[variable].span;
        self.program[variable].is_constant && (span.start == span.end || self.is_on_define_line(span))
    }

    fn is_on_define_line(&self, span: Span) -> bool {
        let bytes = &self.program[span.file].bytes;
        let start = bytes[..span.start as usize].iter().rposition(|byte| *byte == b'\n').map_or(0, |end| end + 1);
        bytes[start..].trim_ascii_start().starts_with(b"#")
    }

    /// Keeps a name from patches.
    pub(super) fn hide(&mut self, name: &str, from: Span) {
        let scope = self.frame.site.scope;
        self.program[scope].names.insert(name.to_owned(), ScopeEntry { variable: None, from: Some(from) });
    }

    /// The `#include` in the unit's own file that brings in the declaration that is being read, or else `from`.
    fn as_seen_from_unit(&self, from: Span) -> Span {
        let unit = &self.units[self.frame.site.unit];
        if from.file == unit.source.file || self.frame.function.is_some() {
            return from;
        }
        let includes = &unit.own_includes;
        let index = includes.partition_point(|(range, _)| range.end <= self.frame.site.base);
        includes.get(index).filter(|(range, _)| range.start <= self.frame.site.base).map_or(from, |(_, span)| *span)
    }

    pub(super) fn lookup(&self, name: &str) -> Option<Symbol> {
        let (mut routines, mut later) = (Vec::<usize>::new(), None);
        for scope in self.enclosing_scopes() {
            let table = self.table(scope);
            if let Some(member) = table.class.and_then(|class| self.lookup_member(class, name)) {
                return Some(if routines.is_empty() { member } else { Symbol::Routines(routines) });
            }
            // A function that a namespace hides stays a candidate, since `using namespace` may bring in either.
            let from = || self.program[scope].names.get(name).and_then(|entry| entry.from);
            match self.lookup_in(scope, name) {
                Some(Symbol::Routines(found)) => routines.extend(found),
                Some(symbol) if !table.is_local && self.is_after_function(from()) => later = later.or(Some(symbol)),
                Some(symbol) if routines.is_empty() => return Some(symbol),
                _ => {}
            }
        }
        let is_known = |routine: &usize| !self.is_after_function(self.routines[*routine].span);
        if routines.len() > 1 && routines.iter().any(is_known) && !self.is_in_template() {
            routines.retain(is_known);
        }
        if routines.is_empty() { later } else { Some(Symbol::Routines(routines)) }
    }

    /// Bodies are lowered last, so the tables also hold what is declared after them.
    fn is_after_function(&self, declaration: Option<Span>) -> bool {
        let spans = declaration.zip(self.frame.function.map(|function| self.program[function].span));
        spans.is_some_and(|(declaration, function)| {
            declaration.file == function.file && declaration.start >= function.end
        })
    }

    /// Looks in one scope, and in the namespaces that it uses.
    pub(super) fn lookup_in(&self, scope: ScopeId, name: &str) -> Option<Symbol> {
        if self.table(scope).used.is_empty() {
            return self.table(scope).symbols.get(name).cloned();
        }
        let (mut scopes, mut routines, mut next) = (vec![scope], Vec::new(), 0);
        while let Some(scope) = scopes.get(next) {
            let table = self.table(*scope);
            match table.symbols.get(name) {
                Some(Symbol::Routines(found)) => routines.extend(found),
                Some(symbol) if routines.is_empty() => return Some(symbol.clone()),
                _ => {}
            }
            for used in &table.used {
                if !scopes.contains(used) {
                    scopes.push(*used);
                }
            }
            next += 1;
        }
        if routines.is_empty() { None } else { Some(Symbol::Routines(routines)) }
    }

    pub(super) fn lookup_member(&self, class: RecordId, name: &str) -> Option<Symbol> {
        let class = self.completed(class);
        let mut classes = [&class].into_iter().chain(&self.class(class).ancestors);
        classes.find_map(|class| self.table(self.class(*class).members).symbols.get(name)).cloned()
    }

    pub(super) fn routines_of(&self, class: RecordId, name: &str) -> Vec<usize> {
        match self.lookup_member(class, name) {
            Some(Symbol::Routines(routines)) => routines,
            _ => Vec::new(),
        }
    }

    pub(super) fn home_of(&mut self, path: &Path) -> Lowered<Home> {
        let mut home =
            if path.is_global { Home::Namespace(self.units[self.frame.site.unit].scope) } else { Home::Here };
        for segment in &path.qualifiers {
            let meaning = match self.meaning_in(&home, &segment.name) {
                // Only types and namespaces count before `::`.
                Meaning::Symbol(Symbol::Variable(_) | Symbol::Field(_) | Symbol::Routines(_)) => {
                    self.meaning_in(&home, &tag(&segment.name))
                }
                meaning => meaning,
            };
            home = match meaning {
                Meaning::Symbol(Symbol::Namespace(scope)) => Home::Namespace(scope),
                Meaning::Symbol(Symbol::Standard(name)) => Home::Elsewhere(name),
                Meaning::Undeclared(name) => match self.standard_type(&name, segment)? {
                    Some(ty) => Home::Type(ty),
                    None => Home::Elsewhere(name),
                },
                meaning => Home::Type(self.type_meant(meaning, segment)?),
            };
        }
        Ok(home)
    }

    pub(super) fn meaning_in(&self, home: &Home, name: &str) -> Meaning {
        let (symbol, qualifier) = match home {
            Home::Here => (self.lookup(name), ""),
            Home::Namespace(scope) => (self.lookup_in(*scope, name), &*self.table(*scope).prefix),
            Home::Elsewhere(qualifier) => return Meaning::Undeclared(format!("{qualifier}::{name}")),
            Home::Type(Ty { kind: Kind::Record(record), .. }) => match self.lookup_member(*record, name) {
                Some(symbol) => return Meaning::Symbol(symbol),
                None => return Meaning::Undeclared(format!("{}::{name}", self.program[*record].name)),
            },
            Home::Type(Ty { kind: Kind::Unknown(qualifier), .. }) => {
                return Meaning::Undeclared(format!("{qualifier}::{name}"));
            }
            // An enumerator is also known under the name of its enumeration.
            Home::Type(ty) if ty.is_integer() => (self.lookup(name), ""),
            Home::Type(ty) => return Meaning::MemberOf(ty.clone()),
        };
        symbol.map_or_else(|| Meaning::Undeclared(format!("{qualifier}{name}")), Meaning::Symbol)
    }

    pub(super) fn meaning(&mut self, path: &Path) -> Lowered<Meaning> {
        let home = self.home_of(path)?;
        if let (Home::Type(ty), Some(enumeration)) = (&home, path.qualifiers.last())
            && ty.is_integer()
            && let Some(enumerator) = self.shared.enumerators.get(&format!("{}::{}", enumeration.name, path.last.name))
        {
            return Ok(Meaning::Symbol(enumerator.clone()));
        }
        Ok(self.meaning_in(&home, &path.last.name))
    }
}
