//! Enters the declarations of program units into their namespaces.
//!
//! No expression is lowered here, since a bound may call a function that is declared later. Arrays get their bounds,
//! and variables their first values, when the unit is lowered.

use std::rc::Rc;

use offlens_model::program::RemarkKind;
use rustc_hash::FxHashSet;

use super::{
    Base, Dummy, Holder, Import, Names, NamespaceId, NamespaceKind, Object, Owned, Procedure, ProcedureId, Symbol,
    TypeId,
    drafts::{Drafts, flattened, is_access_statement, typed_in_all_builds, written_name},
    generic_key,
};
use crate::{
    fortran::{
        library::modules,
        remark,
        syntax::tree::{
            Action, Binding, Declaration, Expression, Fault, Header, Interface, Node, NodeKind, Source, Unit, UnitKind,
            Use,
        },
    },
    program::{Function, FunctionId, Hazard, Lifetime, Program, Span, Storage, Type, VariableId},
};

pub struct Declarer<'a> {
    pub program: &'a mut Program,
    pub names: &'a mut Names,
}

/// A unit or a `block` construct whose names are known, and whose statements are still to be lowered.
pub struct Declared<'t> {
    pub namespace: NamespaceId,
    /// In the order in which their bounds and values can be computed.
    pub variables: Vec<Owned<'t>>,
    pub types: Vec<TypeId>,
    /// The routine itself, and its entries. Each has the header that names it.
    pub entries: Vec<(&'t Header, FunctionId)>,
    pub fault: Option<Fault>,
}

/// The names that a routine's first statement and its `entry` statements declare.
#[derive(Default)]
pub(super) struct Roles<'t> {
    pub dummies: FxHashSet<&'t str>,
    pub results: FxHashSet<&'t str>,
}

fn result_name(header: &Header) -> &str {
    header.result.as_deref().unwrap_or(&header.name)
}

/// The routine's own header, and those of its `entry` statements.
fn headers(unit: &Unit) -> impl Iterator<Item = &Header> {
    let entries = unit.body.iter().filter_map(|node| match &node.kind {
        NodeKind::Action(Action::Entry(header)) => Some(header),
        _ => None,
    });
    std::iter::once(&unit.header).chain(entries)
}

impl Declarer<'_> {
    /// Declares a unit that stands in no other, and all that it contains. Modules that it uses must come first.
    pub fn declare_outermost<'t>(
        &mut self,
        unit: &'t Unit,
        file: NamespaceId,
        found: &mut Vec<(&'t Unit, Declared<'t>)>,
    ) {
        let file_id = self.names[file].file;
        let parent = unit.header.parent.as_ref().map(|parent| self.import(parent, file, unit.source.span, false));
        let host = parent.as_ref().and_then(|parent| parent.namespaces.first().copied());
        let procedures = self.add_procedures(unit, unit.header.kind != UnitKind::Program);
        for &procedure in procedures.iter().filter(|_| unit.header.kind != UnitKind::Program) {
            let name = self.names.procedures[procedure.0].name.clone();
            self.names.bodies.entry(name).or_default().push((file_id, procedure));
        }
        let position = found.len();
        let lacks_host = parent.is_some() && host.is_none();
        self.declare_unit(unit, host.unwrap_or(file), &procedures, found);
        let namespace = found[position].1.namespace;
        self.names[namespace].has_unknown_names |= lacks_host;
        if unit.header.kind == UnitKind::Module {
            self.names.modules.entry(unit.header.name.clone()).or_default().push((file_id, namespace));
        }
    }

    /// One for the routine and one for each of its entries, still without dummies.
    fn add_procedures(&mut self, unit: &Unit, is_public: bool) -> Vec<ProcedureId> {
        if matches!(unit.header.kind, UnitKind::Module | UnitKind::BlockData) {
            return Vec::new();
        }
        let has = |prefix| unit.header.prefixes.contains(&prefix);
        let is_pure = has("pure") || has("simple") || (has("elemental") && !has("impure"));
        let is_frozen = is_pure || has("attributes") || headers(unit).count() > 1;
        let mut procedures = Vec::new();
        for header in headers(unit) {
            let function = self.add_function(written_name(&header.name, &unit.source), unit.source.span);
            let added = &mut self.program[function];
            (added.is_main, added.is_public, added.is_frozen) =
                (unit.header.kind == UnitKind::Program, is_public, is_frozen);
            let (name, function, is_elemental) = (header.name.clone(), Some(function), has("elemental"));
            procedures.push(self.add_procedure(Procedure { name, function, is_elemental, ..Procedure::default() }));
        }
        procedures
    }

    pub fn add_function(&mut self, name: String, span: Span) -> FunctionId {
        let (parameters, body) = (Vec::new(), Vec::new());
        let (is_main, is_public, is_frozen) = (false, false, true);
        let function =
            Function { name, span, parameters, result: None, class: None, is_main, is_public, is_frozen, body };
        self.program.functions.push(function);
        FunctionId(self.program.functions.len() as u32 - 1)
    }

    pub fn add_procedure(&mut self, procedure: Procedure) -> ProcedureId {
        self.names.procedures.push(procedure);
        ProcedureId(self.names.procedures.len() - 1)
    }

    fn declare_unit<'t>(
        &mut self,
        unit: &'t Unit,
        host: NamespaceId,
        procedures: &[ProcedureId],
        found: &mut Vec<(&'t Unit, Declared<'t>)>,
    ) {
        let kind = match unit.header.kind {
            UnitKind::Module | UnitKind::BlockData => NamespaceKind::Module,
            UnitKind::Program => NamespaceKind::MainProgram,
            _ => NamespaceKind::Routine,
        };
        let namespace = self.names.add_namespace(self.program, kind, unit.source.span.file, Some(host));
        let contained: Vec<Vec<ProcedureId>> =
            unit.contained.iter().map(|inner| self.add_procedures(inner, false)).collect();
        for &procedure in contained.iter().flatten() {
            let name = self.names.procedures[procedure.0].name.clone();
            self.names.add_symbol(namespace, &name, Symbol::Procedure(procedure));
        }
        let mut declared = self.declare_list(&unit.body, namespace, Some(unit));
        for (header, &procedure) in headers(unit).zip(procedures) {
            self.sign(procedure, header, unit, &mut declared);
        }
        found.push((unit, declared));
        let indirectly_named = indirectly_named_procedures(&unit.body);
        for (inner, procedures) in unit.contained.iter().zip(&contained) {
            let is_separate = inner.header.prefixes.contains(&"module");
            for &procedure in procedures {
                let Procedure { name, function: Some(function), .. } = &self.names.procedures[procedure.0] else {
                    continue;
                };
                let is_named = self.names[namespace].is_public(name) || indirectly_named.contains(name.as_str());
                self.program[*function].is_public = kind == NamespaceKind::Module && is_named;
                if is_separate {
                    self.names.bodies.entry(name.clone()).or_default().push((inner.source.span.file, procedure));
                }
            }
            self.declare_unit(inner, namespace, procedures, found);
        }
    }

    /// Gives a procedure its dummies and its result.
    fn sign<'t>(&mut self, procedure: ProcedureId, header: &'t Header, unit: &Unit, declared: &mut Declared<'t>) {
        let find = |name: &str| declared.variables.iter().find(|owned| owned.draft.name == name);
        let (mut parameters, mut dummies) = (Vec::new(), Vec::new());
        for Owned { variable, draft, .. } in header.dummies.iter().filter_map(|name| find(name)) {
            let is_explicit =
                matches!(self.program[variable.id].ty, Type::Shaped { storage: Storage::ExplicitDummy, .. });
            parameters.push(variable.id);
            dummies.push(Dummy {
                name: draft.name.to_owned(),
                object: variable.object.clone(),
                is_value: draft.has("value"),
                is_optional: draft.has("optional"),
                is_intent_in: draft.has_intent("in"),
                needs_contiguous: is_explicit || (draft.has("contiguous") && variable.object.holder == Holder::Plain),
            });
        }
        let result =
            find(result_name(header)).filter(|_| unit.header.kind == UnitKind::Function).map(|owned| &owned.variable);
        let signed = &mut self.names.procedures[procedure.0];
        (signed.dummies, signed.result) = (dummies, result.map(|result| result.object.clone()));
        let Some(function) = signed.function else { return };
        match result {
            Some(result) if result.object.is_array_pointer() => parameters.push(result.id),
            // The results of a function's entries share their memory, so none is followed.
            _ if headers(unit).count() > 1 => {}
            _ => self.program[function].result = result.map(|result| result.id),
        }
        self.program[function].parameters = parameters;
        declared.entries.push((header, function));
    }

    /// Declares what a specification part declares. `unit` is `None` for a `block` construct.
    pub fn declare_list<'t>(
        &mut self,
        nodes: &'t [Node],
        namespace: NamespaceId,
        unit: Option<&'t Unit>,
    ) -> Declared<'t> {
        let (variables, types, entries) = (Vec::new(), Vec::new(), Vec::new());
        let mut declared = Declared { namespace, variables, types, entries, fault: None };
        let (mut drafts, mut roles, mut flat) = (Drafts::default(), Roles::default(), Vec::new());
        if let Some(unit) = unit {
            add_roles(unit, &mut drafts, &mut roles);
        }
        flattened(nodes, false, &mut flat);
        let mut declarations = Vec::new();
        for (node, is_conditional) in flat {
            match &node.kind {
                NodeKind::Declaration(declaration) => {
                    self.enter(declaration, &node.source, is_conditional, &mut declared);
                    drafts.add(declaration, &node.source);
                    declarations.push((declaration, &node.source));
                }
                NodeKind::Action(Action::MissingInclude(name)) => self.miss_include(name, namespace, node.source.span),
                NodeKind::Action(Action::Unreadable) if self.names[namespace].kind == NamespaceKind::Module => {
                    self.names[namespace].has_unknown_names = true;
                }
                _ => {}
            }
        }
        let mut conditional = FxHashSet::default();
        let typed = typed_in_all_builds(nodes, &mut conditional);
        let is_conditional = |name: &&&str| !roles.dummies.contains(**name);
        self.names[namespace]
            .conditional_names
            .extend(conditional.difference(&typed).filter(is_conditional).map(|&name| name.to_owned()));
        self.declare_in_order(&declarations, &drafts, &roles, &mut declared);
        declared
    }

    /// Enters what does not depend on other declarations.
    fn enter(&mut self, declaration: &Declaration, source: &Source, is_conditional: bool, declared: &mut Declared) {
        let namespace = declared.namespace;
        match declaration {
            Declaration::Use(statement) => self.add_use(statement, namespace, source.span, is_conditional),
            Declaration::Implicit(rules) if rules.is_empty() => self.names[namespace].is_implicit_none = true,
            Declaration::Implicit(rules) => self.names[namespace].implicit_rules.extend(rules.iter().cloned()),
            Declaration::Type(definition) => self.name_type(definition, source, declared),
            Declaration::Namelist(groups) => {
                for (group, entities) in groups {
                    let members = entities.iter().map(|entity| entity.name.clone()).collect();
                    self.names.add_symbol(namespace, group, Symbol::Namelist(namespace, members));
                }
            }
            Declaration::Entities { attributes, entities, .. } => {
                let namespace = &mut self.names[namespace];
                for attribute in attributes {
                    let is_public = attribute.name == "public";
                    if entities.is_empty() {
                        namespace.saves_all |= attribute.name == "save";
                        namespace.is_private_by_default |= attribute.name == "private";
                    } else if is_access_statement(std::slice::from_ref(attribute)) {
                        namespace
                            .stated_access
                            .extend(entities.iter().map(|entity| (generic_key(&entity.name), is_public)));
                    }
                }
            }
            _ => {}
        }
    }

    fn import(&mut self, module: &str, namespace: NamespaceId, span: Span, is_conditional: bool) -> Import {
        let definitions = self.names.modules.get(module).map_or(&[][..], Vec::as_slice);
        let namespaces: Rc<[_]> = self.names.linked_with(definitions, self.names[namespace].file, self.program).into();
        if namespaces.is_empty() && !modules::is_known(module) {
            remark(self.program, span, None, RemarkKind::MissingFile(module.to_owned()));
        }
        Import { module: module.to_owned(), namespaces, is_conditional }
    }

    fn add_use(&mut self, statement: &Use, namespace: NamespaceId, span: Span, is_conditional: bool) {
        let import = self.import(&statement.module, namespace, span, is_conditional);
        let namespace = &mut self.names[namespace];
        for (local, remote) in &statement.names {
            namespace.listed_imports.entry(generic_key(local)).or_default().push((import.clone(), generic_key(remote)));
            if local != remote {
                namespace.renamed.insert((import.module.clone(), generic_key(remote)));
            }
        }
        if !statement.is_only {
            namespace.whole_imports.push(import);
        }
    }

    fn miss_include(&mut self, name: &str, namespace: NamespaceId, span: Span) {
        if let Some(module) = modules::of_include_file(name) {
            let import = Import { module: module.to_owned(), namespaces: Rc::default(), is_conditional: false };
            return self.names[namespace].whole_imports.push(import);
        }
        self.names[namespace].has_unknown_names = true;
        remark(self.program, span, None, RemarkKind::MissingFile(name.to_owned()));
    }

    /// Returns the names of its bodies, with their procedures.
    pub(super) fn declare_interface<'t>(
        &mut self,
        interface: &'t Interface,
        namespace: NamespaceId,
    ) -> Vec<(&'t str, ProcedureId)> {
        let mut bodies = Vec::new();
        for body in &interface.bodies {
            let is_elemental = body.header.prefixes.contains(&"elemental");
            let procedure =
                self.add_procedure(Procedure { name: body.header.name.clone(), is_elemental, ..Procedure::default() });
            let inner =
                self.names.add_namespace(self.program, NamespaceKind::Routine, body.source.span.file, Some(namespace));
            let mut declared = self.declare_list(&body.body, inner, Some(body));
            self.sign(procedure, &body.header, body, &mut declared);
            bodies.push((body.header.name.as_str(), procedure));
        }
        if let Some(generic) = &interface.generic {
            let specifics =
                interface.procedures.iter().cloned().chain(bodies.iter().map(|(name, _)| (*name).to_owned()));
            self.names.add_symbol(namespace, &generic_key(generic), Symbol::Generic(namespace, specifics.collect()));
            if generic.contains('(') {
                self.names.defined_operators.insert(generic_key(generic));
            }
        }
        bodies
    }

    /// The variable for a name that may come from a module that is not among the files.
    pub fn foreign_variable(&mut self, name: &str, span: Span) -> (VariableId, Object) {
        let is_constant = modules::is_constant(name);
        let object =
            if is_constant { Object::scalar(Base::INTEGER) } else { Object::unknown(&format!("the type of {name}")) };
        if let Some(&variable) = self.names.foreign_variables.get(name) {
            return (variable, object);
        }
        let ty = self.names.object_type(&object, Storage::Own);
        let variable = self.add_variable(name.to_owned(), ty, Lifetime::Global, span);
        self.program[variable].is_constant = is_constant;
        self.names.foreign_variables.insert(name.to_owned(), variable);
        (variable, object)
    }

    /// Marks a variable, or all variables of the `common` block `/name/`.
    pub fn endanger_named(&mut self, namespace: NamespaceId, name: &str, hazard: Hazard) -> Vec<VariableId> {
        let mut variables = Vec::new();
        if let Some(block) = name.strip_prefix('/') {
            let layouts = self.names.common_blocks.get(block.trim_end_matches('/').trim()).into_iter().flatten();
            variables.extend(layouts.flat_map(|layout| &layout.variables));
        }
        let root = name.split(['(', '%']).next().unwrap_or(name).trim();
        for symbol in self.names.lookup(namespace, root).symbols {
            if let Symbol::Variable(variable) = symbol {
                variables.push(variable.id);
            }
        }
        variables.iter().for_each(|&variable| _ = self.program[variable].hazard.get_or_insert(hazard));
        variables
    }
}

fn add_roles<'t>(unit: &'t Unit, drafts: &mut Drafts<'t>, roles: &mut Roles<'t>) {
    for header in headers(unit) {
        for dummy in header.dummies.iter().filter(|dummy| *dummy != "*") {
            roles.dummies.insert(dummy);
            drafts.named(dummy, &unit.source);
        }
        if unit.header.kind == UnitKind::Function {
            roles.results.insert(result_name(header));
            drafts.named(result_name(header), &unit.source).specifiers.extend(&header.result_type);
        }
    }
}

/// Private procedures that other files can still call, through a generic name, a binding or a pointer.
fn indirectly_named_procedures(nodes: &[Node]) -> FxHashSet<&str> {
    let (mut flat, mut names) = (Vec::new(), FxHashSet::default());
    flattened(nodes, false, &mut flat);
    for (node, _) in flat {
        match &node.kind {
            NodeKind::Declaration(Declaration::Interface(interface)) => {
                names.extend(interface.procedures.iter().map(String::as_str))
            }
            NodeKind::Declaration(Declaration::Entities { entities, .. }) => {
                names.extend(entities.iter().filter_map(|entity| entity.value.as_ref().and_then(Expression::as_name)));
            }
            NodeKind::Declaration(Declaration::Type(definition)) => {
                for binding in &definition.bindings {
                    match binding {
                        Binding::Specific { procedure, .. } => _ = names.insert(procedure.as_str()),
                        Binding::Final(procedures) => names.extend(procedures.iter().map(String::as_str)),
                        Binding::Generic { .. } => {}
                    }
                }
            }
            _ => {}
        }
    }
    names
}
