//! Declarations and definitions of functions, and which definitions a declaration stands for.

use std::rc::Rc;

use super::{
    Failure, Lowered, Lowerer, Site, Stored,
    declarators::{Specifiers, declared_name, declared_parameters, parameter_nodes},
    fail,
    lambdas::Closure,
    names::{Home, Path, Symbol},
    part,
    tree::Node,
    types::{Kind, Signature, TemplateArgument, Ty},
};
use crate::program::{Function, FunctionId, RecordId, ScopeId, Span};

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Function,
    Constructor,
    Destructor,
}

/// A function as a call sees it.
#[derive(Clone)]
pub struct Routine {
    pub name: String,
    pub qualified_name: String,
    pub role: Role,
    pub signature: Rc<Signature>,
    pub defaults: Vec<Option<Stored>>,
    /// The class of `this`.
    pub class: Option<RecordId>,
    pub is_member: bool,
    pub is_virtual: bool,
    pub is_pure: bool,
    /// Another file's definition may take the place of its own.
    pub is_weak: bool,
    /// Where it is first declared.
    pub span: Option<Span>,
    pub is_internal: bool,
    pub is_on_device: bool,
    /// The functions that `declare variant` may call in its place.
    pub variants: Vec<String>,
    /// Those in its own unit, or for a member those in all units.
    pub definitions: Vec<usize>,
    /// A function template has no signature until it is instantiated.
    pub template: Option<usize>,
    pub instances: Vec<(Vec<TemplateArgument>, usize)>,
}

#[derive(Clone)]
pub struct Definition {
    pub stored: Stored,
    pub span: Span,
    /// The routine that it was first declared as.
    pub routine: usize,
    /// With the result that `auto` turned out to be.
    pub signature: Rc<Signature>,
    pub closure: Option<Rc<Closure>>,
    pub is_shared: bool,
    pub is_conditional: bool,
    /// It comes from a template, and is lowered only if it is used.
    pub is_instance: bool,
    pub function: Option<FunctionId>,
    pub is_started: bool,
}

impl Routine {
    pub fn new(name: &str, signature: Rc<Signature>) -> Self {
        Self {
            name: name.to_owned(),
            qualified_name: name.to_owned(),
            role: Role::Function,
            signature,
            defaults: Vec::new(),
            class: None,
            is_member: false,
            is_virtual: false,
            is_pure: false,
            is_weak: false,
            span: None,
            is_internal: false,
            is_on_device: false,
            variants: Vec::new(),
            definitions: Vec::new(),
            template: None,
            instances: Vec::new(),
        }
    }

    pub fn is_generic(&self) -> bool {
        self.template.is_some() || self.signature.parameters.iter().any(Ty::has_auto)
    }
}

impl Lowerer<'_> {
    /// The scope that the qualifiers of a declared name lead into.
    pub(super) fn scope_of_qualifiers(&mut self, path: &Path) -> Lowered<ScopeId> {
        let mut scope = self.frame.site.scope;
        for (index, qualifier) in path.qualifiers.iter().enumerate() {
            let qualifiers = path.qualifiers[..=index].to_vec();
            scope = match self.home_of(&Path { is_global: path.is_global, qualifiers, last: path.last.clone() })? {
                Home::Namespace(namespace) => namespace,
                Home::Type(Ty { kind: Kind::Record(record), .. }) => self.class_scope(self.completed(record), scope),
                Home::Elsewhere(_) if path.qualifiers.len() == 1 && qualifier.arguments.is_none() => {
                    let record = self.add_record(&qualifier.name);
                    self.class_mut(record).is_partial = true;
                    self.finish_record(record);
                    self.bind_tag(&qualifier.name, &Kind::Record(record).into(), self.frame.span);
                    self.class_scope(record, scope)
                }
                _ => return fail("a member of a class that is not among the files"),
            };
        }
        Ok(scope)
    }

    /// What a declaration says of a function. The current scope is the one that its qualifiers lead into.
    pub(super) fn read_routine(
        &mut self,
        node: &Node,
        declarator: &Rc<Node>,
        specifiers: &Specifiers,
    ) -> Lowered<Routine> {
        let declared = self.declarator(specifiers, Some(declarator))?;
        let (Kind::Function(signature), Some(list)) = (declared.ty.kind, declared.parameters) else {
            return fail("this declaration");
        };
        let mut routine = self.blank_routine(node, declarator, signature)?;
        let default = |parameter: &Rc<Node>| parameter.field("default_value").map(|value| self.store(value));
        routine.defaults = parameter_nodes(&list).map(default).collect();
        routine.is_virtual = specifiers.is_virtual;
        routine.is_on_device =
            specifiers.is_on_device && !super::text::words(node.text()).any(|word| word == "__host__");
        Ok(routine)
    }

    pub(super) fn blank_routine(
        &self,
        node: &Node,
        declarator: &Rc<Node>,
        signature: Rc<Signature>,
    ) -> Lowered<Routine> {
        let name = Path::of(declared_name(declarator))?.last.name;
        let table = self.table(self.owning_scope());
        let is_static = node.children.iter().any(|child| child.text() == "static");
        let role = match table.class {
            Some(_) if name.starts_with('~') => Role::Destructor,
            Some(class) if self.program[class].name == name => Role::Constructor,
            _ => Role::Function,
        };
        Ok(Routine {
            qualified_name: format!("{}{name}", table.prefix),
            role,
            class: table.class.filter(|_| !is_static),
            is_member: table.class.is_some(),
            is_weak: has_attribute(node, "weak"),
            span: Some(self.frame.span),
            is_pure: node.child("pure_virtual_clause").or(node.field("default_value")).is_some(),
            is_internal: table.is_internal || (is_static && table.class.is_none()),
            ..Routine::new(&name, signature)
        })
    }

    /// Returns the routine, and the scope of its body.
    pub(super) fn declare_routine(
        &mut self,
        node: &Node,
        declarator: &Rc<Node>,
        specifiers: &Specifiers,
    ) -> Lowered<(usize, ScopeId)> {
        let path = Path::of(declared_name(declarator))?;
        let scope = self.scope_of_qualifiers(&path)?;
        self.in_scope(scope, |this| {
            let mut routine = this.read_routine(node, declarator, specifiers)?;
            let unit = this.current_unit();
            routine.is_on_device |= std::mem::take(&mut unit.is_next_on_device) || unit.device_regions > 0;
            routine.variants = std::mem::take(&mut unit.next_variants);
            let Some(known) = this.earlier_declaration(&routine) else { return Ok((this.add_routine(routine), scope)) };
            let earlier = &mut this.routines[known];
            earlier.is_on_device |= routine.is_on_device;
            earlier.is_weak |= routine.is_weak;
            earlier.variants.extend(routine.variants);
            if earlier.signature.parameters.is_empty() && earlier.signature.is_variadic {
                earlier.signature = routine.signature;
            }
            earlier.defaults.resize(routine.defaults.len().max(earlier.defaults.len()), None);
            for (old, new) in earlier.defaults.iter_mut().zip(routine.defaults) {
                *old = old.take().or(new);
            }
            Ok((known, scope))
        })
    }

    /// The routines of this scope that have the same name.
    pub(super) fn namesakes(&self, routine: &Routine) -> Vec<usize> {
        let class = self.table(self.owning_scope()).class.map(|class| self.class(class));
        match (routine.role, class, self.declared_here(&routine.name)) {
            (Role::Constructor, Some(class), _) => class.constructors.clone(),
            (Role::Destructor, Some(class), _) => class.destructor.into_iter().collect(),
            (_, _, Some(Symbol::Routines(routines))) => routines.clone(),
            _ => Vec::new(),
        }
    }

    fn earlier_declaration(&self, routine: &Routine) -> Option<usize> {
        self.namesakes(routine).into_iter().find(|known| {
            let known = &self.routines[*known];
            known.template.is_none() && (!self.is_cpp() || self.is_same_signature(&known.signature, &routine.signature))
        })
    }

    pub(super) fn add_routine(&mut self, routine: Routine) -> usize {
        let id = self.routines.len();
        let mut namesakes = self.namesakes(&routine);
        namesakes.push(id);
        match (routine.role, self.table(self.owning_scope()).class) {
            (Role::Constructor, Some(class)) => self.class_mut(class).constructors = namesakes,
            (Role::Destructor, Some(class)) => self.class_mut(class).destructor = Some(id),
            _ => self.bind(&routine.name, Symbol::Routines(namesakes), self.frame.span),
        }
        if !routine.is_member && self.is_cpp() {
            let key = format!("{} {}", self.frame.site.unit, routine.name);
            self.shared.free_routines.entry(key).or_default().push(id);
        }
        self.routines.push(routine);
        id
    }

    /// The functions of this name in all namespaces of the unit, and the friends that classes define.
    pub(super) fn routines_in_any_namespace(&self, name: &str) -> Vec<usize> {
        let keys = [format!("{} {name}", self.frame.site.unit), format!("friend {name}")];
        keys.iter().filter_map(|key| self.shared.free_routines.get(key)).flatten().copied().collect()
    }

    pub(super) fn put_on_device(&mut self, routine: usize) {
        self.routines[routine].is_on_device = true;
    }

    pub(super) fn define_routine(&mut self, node: &Rc<Node>) -> Lowered<()> {
        let declarator = part(node, "declarator")?;
        if declarator.has_error || declared_parameters(declarator).is_none() {
            return Err(Failure::of_syntax(node));
        }
        let specifiers = self.specifiers(node)?;
        let is_defaulted = node.child("default_method_clause").is_some();
        if let Some(class) = self.enclosing_class().filter(|_| is_defaulted) {
            self.class_mut(class).has_default_move |= declarator.text().contains("&&");
            return Ok(());
        }
        if node.child("delete_method_clause").is_some() {
            return Ok(());
        }
        let (routine, scope) = self.declare_routine(node, declarator, &specifiers)?;
        if !self.routines[routine].is_pure || node.field("body").is_some() {
            self.in_scope(scope, |this| this.add_definition(routine, node));
        }
        Ok(())
    }

    /// A friend sees the names of its class, but is no member.
    pub(super) fn define_friend(&mut self, node: &Rc<Node>) -> Lowered<()> {
        let specifiers = self.specifiers(node)?;
        let routine = self.read_routine(node, part(node, "declarator")?, &specifiers)?;
        let id = self.routines.len();
        self.shared.free_routines.entry(format!("friend {}", routine.name)).or_default().push(id);
        self.routines.push(Routine { class: None, ..routine });
        self.add_definition(id, node);
        Ok(())
    }

    pub(super) fn add_definition(&mut self, routine: usize, node: &Rc<Node>) -> usize {
        let (span, id) = (self.span(node), self.definitions.len());
        let is_instance = self.routines[routine].is_generic() || self.is_in_template();
        let declared = &self.routines[routine];
        let is_shareable = !is_instance && !declared.is_internal && !self.table(self.frame.site.scope).is_local;
        if is_shareable {
            let key = (span, format!("{} {}", declared.qualified_name, node.text()));
            let known = *self.shared.definitions_by_place.entry(key).or_insert(id);
            if known != id {
                self.definitions[known].is_shared = true;
                if !self.routines[routine].definitions.contains(&known) {
                    self.routines[routine].definitions.push(known);
                }
                return known;
            }
            if !declared.is_member {
                self.shared.external_definitions.entry(declared.qualified_name.clone()).or_default().push(id);
            }
        }
        self.shared.definitions_by_name.entry(declared.name.clone()).or_default().push(id);
        let (whole, body) = (self.is_conditional(node), node.field("body").filter(|body| self.is_conditional(body)));
        let starts_undecided = node.children.first().is_some_and(|first| self.is_conditional(first));
        self.definitions.push(Definition {
            stored: self.store(node),
            span,
            routine,
            signature: declared.signature.clone(),
            closure: None,
            is_shared: is_instance && span.file != self.unit().file,
            is_conditional: starts_undecided || (whole && body.is_none()),
            is_instance,
            function: None,
            is_started: false,
        });
        self.routines[routine].definitions.push(id);
        id
    }

    /// Notes that another unit includes a class.
    pub(super) fn share_methods(&mut self, record: RecordId) {
        let class = self.class(record);
        let mut methods = class.constructors.clone();
        methods.extend(class.destructor);
        for symbol in self.table(class.members).symbols.values() {
            if let Symbol::Routines(routines) = symbol {
                methods.extend(routines);
            }
        }
        for method in methods {
            for definition in &self.routines[method].definitions {
                let definition = &mut self.definitions[*definition];
                definition.is_shared |= definition.span.file != self.units[definition.stored.site.unit].source.file;
            }
        }
    }

    /// The definitions that a call of this routine may run. The caller's own unit is preferred.
    pub(super) fn definitions_of(&self, routine: usize) -> Vec<usize> {
        let routine = &self.routines[routine];
        let mut all = routine.definitions.clone();
        if !routine.is_internal && !routine.is_member && routine.instances.is_empty() {
            let external = self.shared.external_definitions.get(&routine.qualified_name).map_or(&[][..], Vec::as_slice);
            let with = |test: &dyn Fn(&Signature) -> bool| -> Vec<usize> {
                external.iter().copied().filter(|other| test(&self.definitions[*other].signature)).collect()
            };
            let mut matching = with(&|other| self.is_same_signature(other, &routine.signature));
            if matching.is_empty() && all.is_empty() {
                let is_unspecified = routine.signature.is_variadic && routine.signature.parameters.is_empty();
                matching =
                    with(&|other| is_unspecified || other.parameters.len() == routine.signature.parameters.len());
            }
            if all.iter().all(|own| !self.definitions[*own].is_instance) {
                all.extend(matching.into_iter().filter(|other| !routine.definitions.contains(other)));
            }
        }
        let is_own = |definition: &usize| {
            let Definition { stored: Stored { site: Site { unit, .. }, .. }, is_shared, .. } =
                self.definitions[*definition];
            unit == self.frame.site.unit
                || (is_shared && !routine.is_member && routine.definitions.contains(definition))
        };
        let own: Vec<usize> = all.iter().copied().filter(is_own).collect();
        let is_certain = own.iter().any(|own| !self.definitions[*own].is_conditional);
        if is_certain && !self.frame.is_shared && !routine.is_weak { own } else { all }
    }

    /// The function that a definition is lowered to, now or later.
    pub(super) fn function_of(&mut self, definition: usize) -> FunctionId {
        if let Some(function) = self.definitions[definition].function {
            return function;
        }
        let routine = self.routines[self.definitions[definition].routine].clone();
        let function = self.add_function(&routine.name, self.definitions[definition].span);
        self.program[function].class = routine.class;
        self.program[function].is_main = routine.qualified_name == "main";
        self.program[function].is_public = !routine.is_internal;
        self.program[function].is_frozen = routine.is_on_device;
        self.definitions[definition].function = Some(function);
        self.waiting.push_back(definition);
        function
    }

    /// A frozen function without a body.
    pub(super) fn add_function(&mut self, name: &str, span: Span) -> FunctionId {
        self.program.functions.push(Function {
            name: name.to_owned(),
            span,
            parameters: Vec::new(),
            result: None,
            class: None,
            is_main: false,
            is_public: false,
            is_frozen: true,
            body: Vec::new(),
        });
        FunctionId(self.program.functions.len() as u32 - 1)
    }

    pub(super) fn is_same_signature(&self, one: &Signature, other: &Signature) -> bool {
        one.is_const == other.is_const
            && one.parameters.len() == other.parameters.len()
            && one.parameters.iter().zip(&other.parameters).all(|(one, other)| self.is_same_type(one, other))
    }

    /// Whether two types are the same but for their outermost qualifiers and the lengths of C arrays.
    pub(super) fn is_same_type(&self, one: &Ty, other: &Ty) -> bool {
        match (&one.kind, &other.kind) {
            (Kind::Record(one), Kind::Record(other)) => self.completed(*one) == self.completed(*other),
            (Kind::Function(one), Kind::Function(other)) => self.is_same_signature(one, other),
            (Kind::Reference { is_rvalue: one, .. }, Kind::Reference { is_rvalue: other, .. }) if one != other => false,
            (first, second) => match one.inner().zip(other.inner()) {
                Some((one, other)) => {
                    std::mem::discriminant(first) == std::mem::discriminant(second)
                        && one.is_const == other.is_const
                        && self.is_same_type(one, other)
                }
                None => first == second,
            },
        }
    }
}

/// Whether a function's declaration has one of GNU's attributes.
pub fn has_attribute(node: &Node, attribute: &str) -> bool {
    let head = node.text().split('{').next().unwrap_or_default();
    head.contains("__attribute") && head.contains(attribute)
}
