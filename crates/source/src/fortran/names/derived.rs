//! Derived types, with their components and their bindings.

use rustc_hash::FxHashMap;

use super::{
    Base, Declared, Declarer, Holder, Names, NamespaceId, Object, Symbol, TypeId,
    drafts::{Drafts, written_name},
    generic_key,
};
use crate::{
    fortran::syntax::tree::{
        Argument, Attribute, Binding, Declaration, Expression, Source, TypeDefinition, TypeSpecifier,
    },
    program::{Field, FieldId, MAX_NESTING, Record, RecordId, Storage},
};

pub struct DerivedType {
    pub name: String,
    pub record: RecordId,
    pub namespace: NamespaceId,
    pub parent: Option<TypeId>,
    pub extensions: Vec<TypeId>,
    /// With those of its parent first.
    pub components: Vec<Component>,
    /// With those of its parent that it does not override.
    pub methods: FxHashMap<String, Method>,
    /// The names of the methods that each generic binding stands for.
    pub generics: FxHashMap<String, Vec<String>>,
    /// Whether a value of it runs a `final` procedure when its life ends, itself or through a component.
    pub is_finalised: bool,
    /// Whether an assignment does no more than copy its fields, as the small language does.
    pub copies_plainly: bool,
    /// Whether it, or a component, has a default value.
    pub has_defaults: bool,
    pub has_allocatables: bool,
    /// Whether a value of it may lead to memory outside itself.
    pub holds_addresses: bool,
    depth: usize,
}

#[derive(Clone)]
pub struct Component {
    pub name: String,
    pub field: FieldId,
    pub object: Object,
    pub shape: Option<Vec<Argument>>,
    pub default: Option<Expression>,
    pub passed: Passed,
}

#[derive(Clone)]
pub struct Method {
    /// Where its procedure is looked up. For a deferred binding that is an interface.
    pub namespace: NamespaceId,
    pub procedure: String,
    pub is_deferred: bool,
    pub passed: Passed,
}

/// Which dummy of a binding or a procedure component takes the object itself.
#[derive(Clone)]
pub enum Passed {
    First,
    Named(String),
    Not,
}

fn passed<'t>(attributes: impl IntoIterator<Item = &'t Attribute>) -> Passed {
    for attribute in attributes {
        match (attribute.name.as_str(), first_name(attribute)) {
            ("nopass", _) => return Passed::Not,
            ("pass", Some(name)) => return Passed::Named(name.to_owned()),
            _ => {}
        }
    }
    Passed::First
}

fn first_name(attribute: &Attribute) -> Option<&str> {
    attribute.arguments.first()?.value.as_name()
}

impl Declarer<'_> {
    /// Makes the name known, since a pointer component may use a type that is defined later.
    pub(super) fn name_type(&mut self, definition: &TypeDefinition, source: &Source, declared: &mut Declared) {
        let namespace = declared.namespace;
        self.program.records.push(Record { name: written_name(&definition.name, source), fields: Vec::new() });
        self.names.types.push(DerivedType {
            name: definition.name.clone(),
            record: RecordId(self.program.records.len() as u32 - 1),
            namespace,
            parent: None,
            extensions: Vec::new(),
            components: Vec::new(),
            methods: FxHashMap::default(),
            generics: FxHashMap::default(),
            is_finalised: false,
            copies_plainly: !definition.is_unreadable,
            has_defaults: false,
            has_allocatables: false,
            holds_addresses: false,
            depth: 0,
        });
        let id = TypeId(self.names.types.len() - 1);
        self.names.add_symbol(namespace, &definition.name, Symbol::Type(id));
        declared.types.push(id);
        for attribute in definition.attributes.iter().filter(|found| found.name == "public" || found.name == "private")
        {
            self.names[namespace].stated_access.insert(definition.name.clone(), attribute.name == "public");
        }
    }

    pub(super) fn define_type(&mut self, definition: &TypeDefinition, namespace: NamespaceId) {
        let symbols = self.names[namespace].symbols.get(&definition.name).into_iter().flatten();
        let mut ids = symbols.filter_map(|symbol| if let Symbol::Type(id) = symbol { Some(*id) } else { None });
        let Some(id) = ids.find(|id| self.names.types[id.0].depth == 0) else { return };
        let extends = definition.attributes.iter().find(|attribute| attribute.name == "extends");
        if let Some(name) = extends.and_then(first_name) {
            match self.names.base(namespace, &TypeSpecifier::Derived { name: name.to_owned(), is_polymorphic: false }) {
                Base::Derived { id: parent, .. } if self.may_nest(parent) => self.inherit(id, parent),
                _ => self.names.types[id.0].copies_plainly = false,
            }
        }
        let (mut drafts, mut is_private) = (Drafts::default(), false);
        for (declaration, source) in &definition.components {
            drafts.add(declaration, source);
            is_private |= matches!(declaration, Declaration::Entities { entities, .. } if entities.is_empty());
        }
        for draft in &drafts.list {
            let mut object = self.object(draft, namespace);
            // Only broken source holds a type in itself, or in one that is defined later.
            if let (Base::Derived { id: inner, .. }, Holder::Plain) = (&object.base, object.holder)
                && !self.may_nest(*inner)
            {
                object.base = Base::unknown();
            }
            let (ty, record) = (self.names.object_type(&object, Storage::Own), self.names.types[id.0].record);
            let is_public = draft.has("public") || !(is_private || draft.has("private"));
            self.program.fields.push(Field { name: draft.written_name(), ty, record, is_public });
            let component = Component {
                name: draft.name.to_owned(),
                field: FieldId(self.program.fields.len() as u32 - 1),
                object,
                shape: if let [shape] = draft.shapes.as_slice() { Some(shape.to_vec()) } else { None },
                default: if let [_, _, ..] = draft.values.as_slice() {
                    Some(Expression::Star)
                } else {
                    draft.values.first().copied().cloned()
                },
                passed: passed(draft.attributes.iter().copied()),
            };
            self.add_component(id, component);
        }
        definition.bindings.iter().for_each(|binding| self.add_binding(id, binding));
        self.names.types[id.0].depth += 1;
    }

    fn may_nest(&self, inner: TypeId) -> bool {
        (1..MAX_NESTING / 2).contains(&self.names.types[inner.0].depth)
    }

    fn inherit(&mut self, id: TypeId, parent: TypeId) {
        let Ok([child, inherited]) = self.names.types.get_disjoint_mut([id.0, parent.0]) else { return };
        inherited.extensions.push(id);
        child.parent = Some(parent);
        child.components = inherited.components.clone();
        child.methods = inherited.methods.clone();
        child.generics = inherited.generics.clone();
        child.is_finalised = inherited.is_finalised;
        child.copies_plainly &= inherited.copies_plainly;
        child.has_defaults = inherited.has_defaults;
        child.has_allocatables = inherited.has_allocatables;
        child.holds_addresses = inherited.holds_addresses;
        child.depth = inherited.depth;
        self.program[child.record].fields = self.program[inherited.record].fields.clone();
    }

    fn add_component(&mut self, id: TypeId, component: Component) {
        let Object { base, holder, .. } = &component.object;
        if let Base::Derived { id: inner, is_polymorphic } = *base
            && *holder != Holder::Pointer
            && let Ok([outer, inner]) = self.names.types.get_disjoint_mut([id.0, inner.0])
        {
            outer.is_finalised |= inner.is_finalised;
            outer.copies_plainly &=
                inner.copies_plainly && !is_polymorphic && !inner.generics.contains_key("assignment(=)");
            if *holder == Holder::Plain {
                outer.has_defaults |= inner.has_defaults;
                outer.has_allocatables |= inner.has_allocatables;
                outer.holds_addresses |= inner.holds_addresses;
                outer.depth = outer.depth.max(inner.depth);
            }
        }
        let outer = &mut self.names.types[id.0];
        // The small language holds an allocatable scalar by a pointer, and would copy only that.
        outer.copies_plainly &= *holder != Holder::Allocatable || component.object.is_array();
        outer.has_defaults |= component.default.is_some();
        outer.has_allocatables |= *holder == Holder::Allocatable;
        outer.holds_addresses |= *holder != Holder::Plain || matches!(base, Base::Unknown(_));
        self.program[outer.record].fields.push(component.field);
        outer.components.push(component);
    }

    fn add_binding(&mut self, id: TypeId, binding: &Binding) {
        let derived = &mut self.names.types[id.0];
        match binding {
            Binding::Specific { name, procedure, attributes } => {
                let is_deferred = attributes.iter().any(|attribute| attribute.name == "deferred");
                let method = Method {
                    namespace: derived.namespace,
                    procedure: procedure.clone(),
                    is_deferred,
                    passed: passed(attributes),
                };
                derived.methods.insert(name.clone(), method);
            }
            Binding::Generic { name, bindings } => {
                derived.generics.entry(generic_key(name)).or_default().extend(bindings.iter().cloned());
                if name.contains('(') {
                    self.names.defined_operators.insert(generic_key(name));
                }
            }
            Binding::Final(_) => derived.is_finalised = true,
        }
    }
}

impl Names {
    /// The types that a value may have when the program runs. Its declared type comes first.
    pub fn dynamic_types(&self, base: &Base) -> Vec<&DerivedType> {
        let Base::Derived { id, is_polymorphic } = *base else { return Vec::new() };
        let (mut types, mut next) = (vec![&self.types[id.0]], 0);
        while is_polymorphic && let Some(&derived) = types.get(next) {
            types.extend(derived.extensions.iter().map(|extension| &self.types[extension.0]));
            next += 1;
        }
        types
    }

    /// A polymorphic component counts if any type at all has a `final` procedure.
    pub fn is_finalised(&self, base: &Base) -> bool {
        let types = self.dynamic_types(base);
        types.iter().any(|derived| derived.is_finalised)
            || (types.iter().any(|derived| !derived.copies_plainly)
                && self.types.iter().any(|other| other.is_finalised && other.parent.is_some()))
    }

    pub fn copies_plainly(&self, base: &Base) -> bool {
        match self.dynamic_types(base).as_slice() {
            [] => true,
            [derived] => derived.copies_plainly && !derived.is_finalised,
            _ => false,
        }
    }

    /// The type itself, its parent, and so on.
    pub fn ancestors(&self, id: TypeId) -> impl Iterator<Item = TypeId> {
        std::iter::successors(Some(id), |id| self.types[id.0].parent)
    }
}
