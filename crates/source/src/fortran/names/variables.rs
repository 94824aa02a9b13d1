//! Makes the variables of a specification part.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    Base, Declared, Declarer, Holder, Namespace, NamespaceId, NamespaceKind, Object, Signature, Symbol, Variable,
    declare::Roles,
    drafts::{Draft, Drafts},
};
use crate::{
    fortran::syntax::tree::{Argument, Declaration, Entity, Expression, Fault, Source, TypeSpecifier},
    program::{self, Hazard, Lifetime, Span, Storage, Type, VariableId},
};

/// The attributes of CUDA Fortran that put a variable in memory of the GPU's choosing.
const CUDA_ATTRIBUTES: [&str; 6] = ["attributes", "constant", "device", "managed", "shared", "unified"];

/// A variable, with what its declarations say.
pub struct Owned<'t> {
    pub variable: Variable,
    pub draft: Draft<'t>,
    pub is_dummy: bool,
    /// Whether it is in a `common` block that an earlier unit has declared in the same way.
    pub is_declared_earlier: bool,
}

pub(super) struct CommonLayout {
    /// The type and the bounds of each member.
    description: Vec<String>,
    pub variables: Vec<VariableId>,
}

impl Declarer<'_> {
    pub fn add_variable(&mut self, name: String, ty: Type, lifetime: Lifetime, span: Span) -> VariableId {
        self.program.variables.push(program::Variable { name, ty, lifetime, is_constant: false, hazard: None, span });
        VariableId(self.program.variables.len() as u32 - 1)
    }

    pub fn add_constant(
        &mut self,
        namespace: NamespaceId,
        name: &str,
        constant: Option<i64>,
        span: Span,
    ) -> VariableId {
        let id = self.add_variable(name.to_owned(), Type::Integer { bytes: 4 }, Lifetime::Private, span);
        self.program[id].is_constant = true;
        let variable = Variable { id, object: Object::scalar(Base::INTEGER), constant };
        self.names[namespace].symbols.insert(name.to_owned(), vec![Symbol::Variable(variable)]);
        id
    }

    /// Kinds and types may use what stands before them, so names are declared in the order of their statements.
    pub(super) fn declare_in_order<'t>(
        &mut self,
        declarations: &[(&'t Declaration, &'t Source)],
        drafts: &Drafts<'t>,
        roles: &Roles,
        declared: &mut Declared<'t>,
    ) {
        let (mut done, mut next_enumerator) = (FxHashSet::default(), Some(0));
        for &(declaration, source) in declarations {
            match declaration {
                Declaration::Entities { specifier, attributes, entities } => {
                    let gives_values = attributes.iter().any(|attribute| attribute.name == "parameter");
                    for draft in entities.iter().filter_map(|entity| drafts.get(&entity.name)) {
                        let is_complete = if draft.has("parameter") { gives_values } else { specifier.is_some() };
                        if is_complete && done.insert(draft.name) {
                            self.declare_name(draft, None, roles, declared);
                        }
                    }
                }
                Declaration::Type(definition) => self.define_type(definition, declared.namespace),
                Declaration::Interface(interface) => {
                    for (name, procedure) in self.declare_interface(interface, declared.namespace) {
                        match drafts.get(name).filter(|draft| roles.dummies.contains(name) || draft.has("pointer")) {
                            Some(draft) if done.insert(name) => {
                                self.declare_name(
                                    draft,
                                    Some(Base::Procedure(Signature::Body(procedure))),
                                    roles,
                                    declared,
                                );
                            }
                            Some(_) => {}
                            None => self.names.add_symbol(declared.namespace, name, Symbol::Procedure(procedure)),
                        }
                        done.insert(name);
                    }
                }
                Declaration::Enumerators(entities) if entities.is_empty() => next_enumerator = Some(0),
                Declaration::Enumerators(entities) => {
                    for Entity { name, value, .. } in entities {
                        let given = value.as_ref().map(|value| self.names.constant(declared.namespace, value));
                        let constant = given.unwrap_or(next_enumerator);
                        let id = self.add_constant(declared.namespace, name, constant, source.span);
                        let variable = Variable { id, object: Object::scalar(Base::INTEGER), constant };
                        let draft = Draft::new(name, source);
                        declared.variables.push(Owned { variable, draft, is_dummy: false, is_declared_earlier: false });
                        next_enumerator = constant.and_then(|constant| constant.checked_add(1));
                    }
                }
                _ => {}
            }
        }
        for draft in drafts.list.iter().filter(|draft| !done.contains(draft.name)) {
            self.declare_name(draft, None, roles, declared);
        }
        // A bound may use a constant or a dummy whose type is declared later, or never.
        declared.variables.sort_by_key(|owned| (!self.program[owned.variable.id].is_constant, !owned.is_dummy));
        self.share_common_blocks(declarations, declared);
    }

    pub(super) fn object(&self, draft: &Draft, namespace: NamespaceId) -> Object {
        let base = self.names.common_base(namespace, &draft.specifiers);
        let base = match base.or_else(|| self.names.implicit_base(namespace, draft.name)) {
            Some(Base::Character(_)) if draft.own_length.is_some() => Base::Character(None),
            // As in `real x*8`.
            Some(Base::Real(_)) if draft.own_length.is_some() => Base::Real(None),
            Some(Base::Integer(_)) if draft.own_length.is_some() => Base::Integer(None),
            Some(base) => base,
            None => Base::unknown(),
        };
        let rank = match draft.shapes.first() {
            Some([Argument { value: Expression::AnyRank, .. }]) => None,
            shape => Some(shape.map_or(0, |shape| shape.len())),
        };
        let holder = match base {
            _ if draft.has("pointer") => Holder::Pointer,
            // A string of deferred length is one value, like any other.
            Base::Character(_) if rank == Some(0) => Holder::Plain,
            _ if draft.has("allocatable") => Holder::Allocatable,
            _ => Holder::Plain,
        };
        Object { base, rank, holder }
    }

    fn declare_name<'t>(&mut self, draft: &Draft<'t>, base: Option<Base>, roles: &Roles, declared: &mut Declared<'t>) {
        let namespace = declared.namespace;
        let (is_dummy, is_result) = (roles.dummies.contains(draft.name), roles.results.contains(draft.name));
        if draft.has("intrinsic") {
            return self.names.add_symbol(namespace, draft.name, Symbol::Intrinsic(draft.name.to_owned()));
        }
        if !is_dummy && !is_result && self.marks_outer_variable(draft, namespace) {
            return;
        }
        let mut object = self.object(draft, namespace);
        object.base = base.unwrap_or(object.base);
        if draft.has("external") || matches!(object.base, Base::Procedure(_)) {
            if !is_dummy && object.holder != Holder::Pointer {
                return self.names.add_symbol(
                    namespace,
                    draft.name,
                    Symbol::External(draft.name.to_owned(), object.base),
                );
            } else if !matches!(object.base, Base::Procedure(_)) {
                object.base = Base::Procedure(Signature::Implicit);
            }
        }
        let has_one_rank = draft.shapes.iter().all(|shape| Some(shape.len()) == object.rank);
        if object.rank.is_none() {
            declared.fault = Some(Fault::new("a dummy argument of any rank", draft.source.span));
        }
        let is_passed = is_dummy || (is_result && object.is_array_pointer());
        let ty = self.variable_type(draft, &object, is_passed);
        let lifetime = if is_dummy || is_result { Lifetime::Local } else { self.lifetime(draft, namespace, roles) };
        let id = self.add_variable(draft.written_name(), ty, lifetime, draft.source.span);
        self.program.optionals.extend(draft.has("optional").then_some(id));
        self.program.targets.extend(draft.has("target").then_some(id));
        self.program[id].is_constant = draft.has("parameter");
        self.program[id].hazard = if has_one_rank { self.hazard(draft) } else { Some(Hazard::Overlaid) };
        let constant = match draft.values.as_slice() {
            [value] if draft.has("parameter") && object.base.is_followed() && !object.is_array() => {
                self.names.constant(namespace, value)
            }
            _ => None,
        };
        let variable = Variable { id, object, constant };
        self.names.add_symbol(namespace, draft.name, Symbol::Variable(variable.clone()));
        declared.variables.push(Owned {
            variable,
            draft: draft.clone(),
            is_dummy: is_passed,
            is_declared_earlier: false,
        });
    }

    /// `volatile` and `asynchronous` alone declare nothing new if the name is known already.
    fn marks_outer_variable(&mut self, draft: &Draft, namespace: NamespaceId) -> bool {
        let only_marks =
            draft.attributes.iter().all(|attribute| matches!(attribute.name.as_str(), "volatile" | "asynchronous"));
        let is_bare =
            draft.specifiers.is_empty() && draft.shapes.is_empty() && !draft.is_in_common && !draft.is_overlaid;
        is_bare && only_marks && !self.endanger_named(namespace, draft.name, Hazard::UsedInBackground).is_empty()
    }

    fn variable_type(&self, draft: &Draft, object: &Object, is_passed: bool) -> Type {
        let is_assumed = |bound: &Argument| matches!(&bound.value, Expression::Range(range) if range[1].is_none());
        let storage = match draft.shapes.first() {
            Some(shape) if is_passed && shape.iter().any(is_assumed) => Storage::AssumedShape,
            _ if is_passed => Storage::ExplicitDummy,
            _ => Storage::Own,
        };
        let ty = self.names.object_type(object, storage);
        let is_view = object.is_array() && object.holder == Holder::Plain;
        if is_passed && !is_view && !draft.has("value") { Type::Reference(Rc::new(ty)) } else { ty }
    }

    fn lifetime(&self, draft: &Draft, namespace: NamespaceId, roles: &Roles) -> Lifetime {
        let namespace = &self.names[namespace];
        let is_saved = draft.has("save") || draft.has("static") || !draft.values.is_empty();
        match namespace.kind {
            _ if draft.is_in_common => Lifetime::Global,
            NamespaceKind::Module if namespace.is_public(draft.name) => Lifetime::Global,
            NamespaceKind::Module => Lifetime::Private,
            NamespaceKind::MainProgram if !draft.has("parameter") => Lifetime::Local,
            _ if is_saved || (namespace.saves_all && !self.is_automatic(draft, namespace, roles)) => Lifetime::Private,
            _ => Lifetime::Local,
        }
    }

    /// An array whose size is computed on entry is never saved.
    fn is_automatic(&self, draft: &Draft, namespace: &Namespace, roles: &Roles) -> bool {
        let bounds = draft.shapes.iter().flat_map(|shape| shape.iter());
        let mut names = Vec::new();
        bounds.for_each(|bound| bound.value.add_names(&mut names));
        let is_variable =
            |symbol: &Symbol| matches!(symbol, Symbol::Variable(found) if !self.program[found.id].is_constant);
        let meanings = |name: &str| match (namespace.symbols.get(name), namespace.host) {
            (Some(own), _) => own.clone(),
            (None, host) => host.map_or(Vec::new(), |host| self.names.lookup(host, name).symbols),
        };
        names.into_iter().any(|name| roles.dummies.contains(name) || meanings(name).iter().any(is_variable))
    }

    fn hazard(&self, draft: &Draft) -> Option<Hazard> {
        let has_c = || self.program.files.iter().any(|file| !file.syntax.is_fortran());
        let is_unportable = |ty: &&TypeSpecifier| {
            matches!(ty, TypeSpecifier::Derived { is_polymorphic: true, .. } | TypeSpecifier::Character(_))
        };
        if !draft.shapes.is_empty() && draft.specifiers.iter().any(is_unportable) {
            return Some(Hazard::NotPortable);
        }
        if draft.is_overlaid || (draft.has("bind") && has_c()) || (draft.has("value") && !draft.shapes.is_empty()) {
            return Some(Hazard::Overlaid);
        }
        if CUDA_ATTRIBUTES.iter().any(|attribute| draft.has(attribute)) {
            return Some(Hazard::ManagedByHand);
        }
        let is_in_background = ["volatile", "asynchronous", "codimension"].iter().any(|attribute| draft.has(attribute));
        (is_in_background || draft.is_coarray).then_some(Hazard::UsedInBackground)
    }

    /// Units that lay a block out in the same way share its variables. If any two differ, all of the block is overlaid.
    fn share_common_blocks(&mut self, declarations: &[(&Declaration, &Source)], declared: &mut Declared) {
        let positions: FxHashMap<&str, usize> =
            declared.variables.iter().enumerate().map(|(position, owned)| (owned.draft.name, position)).collect();
        let mut blocks: FxHashMap<&str, Vec<usize>> = FxHashMap::default();
        for (declaration, _) in declarations {
            let Declaration::Common(lists) = declaration else { continue };
            for (block, entities) in lists {
                blocks
                    .entry(block)
                    .or_default()
                    .extend(entities.iter().filter_map(|entity| positions.get(entity.name.as_str())));
            }
        }
        for (block, members) in blocks {
            let describe = |&member: &usize| self.description(&declared.variables[member], declared.namespace);
            let description: Vec<String> = members.iter().map(describe).collect();
            let own: Vec<VariableId> = members.iter().map(|&member| declared.variables[member].variable.id).collect();
            // An `equivalence` may reach past the member that it names.
            let is_overlaid = members.iter().any(|&member| declared.variables[member].draft.is_overlaid);
            let layouts = self.names.common_blocks.entry(block.to_owned()).or_default();
            let known =
                layouts.iter().find(|layout| layout.description == description).map(|layout| layout.variables.clone());
            if known.is_none() {
                layouts.push(CommonLayout { description, variables: own });
            }
            if is_overlaid || (known.is_none() && layouts.len() > 1) {
                for &variable in layouts.iter().flat_map(|layout| &layout.variables) {
                    self.program[variable].hazard = Some(Hazard::Overlaid);
                }
            }
            for (&member, shared) in members.iter().zip(known.unwrap_or_default()) {
                let owned = &mut declared.variables[member];
                self.program[shared].hazard = self.program[shared].hazard.or(self.program[owned.variable.id].hazard);
                (owned.variable.id, owned.is_declared_earlier) = (shared, true);
                let symbols = vec![Symbol::Variable(owned.variable.clone())];
                self.names[declared.namespace].symbols.insert(owned.draft.name.to_owned(), symbols);
            }
        }
    }

    /// Equal for two members only if they have the same type and bounds in every build.
    fn description(&self, Owned { variable, draft, .. }: &Owned, namespace: NamespaceId) -> String {
        let mut description = format!("{:?}", variable.object);
        let mut is_known =
            variable.object.base.kind().is_some() || matches!(variable.object.base, Base::Character(Some(_)));
        for bound in draft.shapes.iter().flat_map(|shape| shape.iter()) {
            let (lower, upper) = bound.value.as_bounds();
            let lower = lower.map_or(Some(1), |lower| self.names.constant(namespace, lower));
            let upper = upper.map_or(Some(0), |upper| self.names.constant(namespace, upper));
            is_known &= lower.is_some() && upper.is_some();
            description += &format!("{lower:?}:{upper:?}");
        }
        if !is_known {
            description += &format!("{:?}", draft.source.span);
        }
        description
    }
}
