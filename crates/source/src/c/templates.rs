//! Templates, which are declared anew for each list of arguments, and the deduction of types.

use std::rc::Rc;

use super::{
    Failure, Lowered, Lowerer, Site, Stored, Value,
    declarators::{declared_name, declared_parameters, parameter_nodes},
    deduction::{Deduced, is_dependent, placeholder},
    fail, first_child,
    names::{Path, Symbol, Table},
    part,
    routines::{Definition, Routine},
    tree::Node,
    types::{Kind, Signature, TemplateArgument, Ty},
};
use crate::program::{Expr, Place, ScopeId, VariableId};

/// Judged. It ends class templates that instantiate themselves without end.
const MAX_INSTANCES: usize = 500;

#[derive(Clone)]
pub struct Template {
    name: String,
    /// The class, the alias or the function.
    pattern: Stored,
    parameters: Vec<Rc<Node>>,
    /// For a class, the members that are defined outside it.
    outside: Vec<(Stored, Vec<Rc<Node>>)>,
    instances: Vec<(Rc<[TemplateArgument]>, Ty)>,
    is_used: bool,
}

pub fn is_type_parameter(parameter: &Node) -> bool {
    parameter.kind().contains("type_parameter")
}

fn parameter_name(parameter: &Node) -> &str {
    let name = match parameter.field("declarator") {
        Some(declarator) => Some(declared_name(declarator)),
        None => {
            parameter.named().next().filter(|name| name.field_name() != "default_type" && is_type_parameter(parameter))
        }
    };
    name.map_or("", |name| name.text())
}

impl Lowerer<'_> {
    pub(super) fn is_in_template(&self) -> bool {
        self.enclosing_scopes().any(|scope| self.table(scope).is_transparent)
    }

    pub(super) fn declare_template(&mut self, node: &Rc<Node>) -> Lowered<()> {
        let parameters: Vec<Rc<Node>> = part(node, "parameters")?.named().cloned().collect();
        let Some(inner) = node.named().next_back() else { return fail("this template") };
        let innermost =
            if inner.kind() == "template_declaration" { inner.named().next_back().unwrap_or(inner) } else { inner };
        let name = match innermost.field("declarator") {
            Some(declarator) => declared_name(declarator),
            None if matches!(inner.kind(), "friend_declaration" | "concept_definition") => return Ok(()),
            None => part(innermost, "name")?,
        };
        let path = Path::of(name)?;
        if parameters.is_empty() && path.is_simple() && inner.field("declarator").is_some() && !inner.has_error {
            return self.specialise_function(inner, &path);
        }
        if parameters.is_empty() || path.last.arguments.is_some() {
            self.shared.specialised.insert(path.last.name.clone());
            return fail(format!("a specialisation of the template `{}`", path.last.name));
        }
        if let Some(class) = path.qualifiers.iter().find(|qualifier| qualifier.arguments.is_some())
            && !self.is_in_template()
        {
            let Some(Symbol::Template(template)) = self.lookup(&class.name) else { return fail("this template") };
            return self.add_outside_member(template, (self.store(inner), parameters));
        }
        let scope = self.scope_of_qualifiers(&path)?;
        self.in_scope(scope, |this| {
            let pattern = this.store(inner);
            let name = path.last.name.clone();
            let template =
                Template { name, pattern, parameters, outside: Vec::new(), instances: Vec::new(), is_used: false };
            match inner.field("declarator") {
                Some(declarator) => this.declare_function_template(template, declarator),
                None => this.declare_type_template(template),
            }
        })
    }

    /// Makes a definition the instance of a function template for some arguments.
    fn specialise_function(&mut self, node: &Rc<Node>, path: &Path) -> Lowered<()> {
        let specifiers = self.specifiers(node)?;
        let special = self.read_routine(node, part(node, "declarator")?, &specifiers)?;
        let given = self.template_arguments(path.last.arguments.as_deref())?;
        let argument = |ty: &Ty| Value::place(Place::Variable(VariableId(0)), ty.referred().clone());
        let values: Vec<Value> = special.signature.parameters.iter().map(argument).collect();
        let mut instances = Vec::new();
        for generic in self.namesakes(&special) {
            if self.routines[generic].template.is_some() {
                instances.extend(self.instantiate_routine(generic, &given, &values).ok().flatten());
            }
        }
        let [instance] = instances[..] else {
            self.shared.specialised.insert(special.name.clone());
            return fail(format!("a specialisation of the template `{}`", special.name));
        };
        let is_special = |definition: &usize| !self.definitions[*definition].is_instance;
        let definitions = self.routines[instance].definitions.iter().copied().filter(is_special).collect();
        let qualified_name = format!("{}<{instance}>", special.qualified_name);
        self.routines[instance] = Routine { definitions, qualified_name, is_internal: false, ..special };
        if node.field("body").is_some() {
            self.add_definition(instance, node);
        }
        Ok(())
    }

    /// Returns the one that another unit has made of the same text, if there is one.
    fn add_template(&mut self, template: Template, is_shareable: bool) -> usize {
        let key = (self.span(&template.pattern.node), template.pattern.node.text().to_owned());
        let id = self.templates.len();
        if is_shareable && !self.is_in_template() && !self.table(self.frame.site.scope).is_internal {
            let known = *self.shared.templates_by_place.entry(key).or_insert(id);
            if known != id {
                return known;
            }
        }
        self.templates.push(template);
        id
    }

    fn declare_type_template(&mut self, template: Template) -> Lowered<()> {
        let name = template.name.clone();
        let has_body = |node: &Node| node.field("body").or(node.field("type")).is_some();
        if let Some(Symbol::Template(known)) = self.declared_here(&name).cloned() {
            if has_body(&template.pattern.node) && !has_body(&self.templates[known].pattern.node) {
                (self.templates[known].pattern, self.templates[known].parameters) =
                    (template.pattern, template.parameters);
                self.templates[known].instances.clear();
            }
            return Ok(());
        }
        let id = self.add_template(template, true);
        self.bind(&name, Symbol::Template(id), self.frame.span);
        Ok(())
    }

    fn declare_function_template(&mut self, template: Template, declarator: &Rc<Node>) -> Lowered<()> {
        let node = template.pattern.node.clone();
        let Some(list) = declared_parameters(declarator).filter(|_| !declarator.has_error) else {
            return Err(Failure::of_syntax(&node));
        };
        let unknown = vec![Ty::unknown("auto"); parameter_nodes(list).count()];
        let signature =
            Signature { result: Ty::unknown("auto"), parameters: unknown, is_variadic: true, is_const: false };
        let mut routine = self.blank_routine(&node, declarator, Rc::new(signature))?;
        let id = self.add_template(template, !routine.is_internal);
        let is_its_prototype = |known: &usize| {
            let known = &self.routines[*known];
            known.template.is_some_and(|known| self.templates[known].pattern.node.field("body").is_none())
                && known.signature.parameters.len() == routine.signature.parameters.len()
        };
        match self.namesakes(&routine).into_iter().find(is_its_prototype) {
            Some(prototype) if node.field("body").is_some() => self.routines[prototype].template = Some(id),
            _ => {
                routine.template = Some(id);
                self.add_routine(routine);
            }
        }
        Ok(())
    }

    fn add_outside_member(&mut self, template: usize, member: (Stored, Vec<Rc<Node>>)) -> Lowered<()> {
        if self.templates[template].outside.iter().any(|(known, _)| Rc::ptr_eq(&known.node, &member.0.node)) {
            return Ok(());
        }
        self.templates[template].outside.push(member.clone());
        for (arguments, _) in self.templates[template].instances.clone() {
            self.define_outside_member(&member, &arguments);
        }
        Ok(())
    }

    fn define_outside_member(
        &mut self,
        (stored, parameters): &(Stored, Vec<Rc<Node>>),
        arguments: &[TemplateArgument],
    ) {
        let scope = self.argument_scope(stored.site.scope, parameters, arguments);
        self.in_frame(Site { scope, ..stored.site }, self.frame.span, |this| {
            if let Err(failure) = this.deeper(|this| this.declare(&stored.node)) {
                this.skip_declaration(&stored.node, failure);
            }
        });
    }

    fn argument_scope(&mut self, parent: ScopeId, parameters: &[Rc<Node>], arguments: &[TemplateArgument]) -> ScopeId {
        let scope = self.add_scope(Table { is_transparent: true, ..self.table_in(parent) });
        for (parameter, argument) in parameters.iter().zip(arguments) {
            let symbol = match argument.clone() {
                TemplateArgument::Type(ty) => Symbol::Type(ty),
                TemplateArgument::Value(value) => Symbol::Value(value),
            };
            self.bind_in(scope, parameter_name(parameter), symbol, None);
        }
        scope
    }

    pub(super) fn template_arguments(&mut self, list: Option<&Node>) -> Lowered<Vec<TemplateArgument>> {
        let mut arguments = Vec::new();
        for node in list.into_iter().flat_map(|list| list.named()) {
            let value = if node.kind() != "type_descriptor" {
                self.integer(node)?
            } else if self.names_value(part(node, "type")?) {
                let list = self.parse_as_arguments(node)?;
                self.integer(first_child(&list)?)?
            } else {
                arguments.push(TemplateArgument::Type(self.described_type(node)?));
                continue;
            };
            arguments.push(TemplateArgument::Value(self.fold(&value).map_or(value, Expr::Integer)));
        }
        Ok(arguments)
    }

    /// Fills in the default arguments.
    fn complete_arguments(&mut self, template: &Template, known: Deduced) -> Lowered<Vec<TemplateArgument>> {
        let unreadable = || Failure::Unreadable(format!("this use of the template `{}`", template.name));
        let is_variadic = template.parameters.iter().any(|parameter| parameter.kind().starts_with("variadic"));
        if is_variadic || known.len() > template.parameters.len() || self.shared.specialised.contains(&template.name) {
            return Err(unreadable());
        }
        let mut arguments = Vec::new();
        for (index, parameter) in template.parameters.iter().enumerate() {
            if let Some(Some(argument)) = known.get(index) {
                arguments.push(argument.clone());
                continue;
            }
            let default =
                parameter.field("default_type").or(parameter.field("default_value")).ok_or_else(unreadable)?;
            let scope = self.argument_scope(template.pattern.site.scope, &template.parameters, &arguments);
            arguments.push(self.at(Site { scope, ..template.pattern.site }, |this| {
                match is_type_parameter(parameter) {
                    true => this.specified_type(default).map(TemplateArgument::Type),
                    false => this.integer(default).map(TemplateArgument::Value),
                }
            })?);
        }
        Ok(arguments)
    }

    pub(super) fn instantiate_type(&mut self, id: usize, arguments: Vec<TemplateArgument>) -> Lowered<Ty> {
        let template = Template { instances: Vec::new(), ..self.templates[id].clone() };
        let node = &template.pattern.node;
        let is_alias = node.kind() == "alias_declaration";
        if !is_alias && arguments.iter().any(is_dependent) {
            return Ok(Kind::Dependent(id, arguments.into()).into());
        }
        let Ok(arguments) = self.complete_arguments(&template, arguments.into_iter().map(Some).collect()) else {
            let words = super::text::words(node.text()).map(str::to_owned);
            self.shared.unread_words.extend(words);
            return Ok(Ty::unknown(&template.name));
        };
        if let Some((_, ty)) = self.templates[id].instances.iter().find(|(known, _)| **known == *arguments) {
            return Ok(ty.clone());
        }
        if self.templates[id].instances.len() >= MAX_INSTANCES {
            return Err(Failure::NestedTooDeeply);
        }
        let scope = self.argument_scope(template.pattern.site.scope, &template.parameters, &arguments);
        let arguments: Rc<[TemplateArgument]> = arguments.into();
        self.in_frame(Site { scope, ..template.pattern.site }, self.frame.span, |this| {
            if is_alias {
                return this.described_type(part(node, "type")?);
            }
            let record = this.add_record(&template.name);
            this.class_mut(record).instance_of = Some((id, arguments.clone()));
            this.templates[id].instances.push((arguments.clone(), Kind::Record(record).into()));
            this.templates[id].is_used = true;
            if node.field("body").is_some() {
                this.define_record(record, node);
                template.outside.iter().for_each(|member| this.define_outside_member(member, &arguments));
            }
            Ok(Kind::Record(record).into())
        })
    }

    /// The instance of a generic routine for a call. `None` if the arguments do not fit.
    pub(super) fn instantiate_routine(
        &mut self,
        generic: usize,
        given: &[TemplateArgument],
        values: &[Value],
    ) -> Lowered<Option<usize>> {
        let mut routine = generic;
        if let Some(id) = self.routines[generic].template {
            let template = Template { instances: Vec::new(), ..self.templates[id].clone() };
            let mut deduced: Deduced = given.iter().cloned().map(Some).collect();
            deduced.resize(template.parameters.len().max(given.len()), None);
            let parameters = template.parameters.iter().enumerate();
            let placeholders: Vec<_> = parameters
                .map(|(index, node)| given.get(index).cloned().unwrap_or_else(|| placeholder(index, node)))
                .collect();
            let pattern = self.read_instance(generic, &template, &placeholders)?.0;
            let required = pattern.defaults.iter().filter(|default| default.is_none()).count();
            if values.len() < required || values.len() > pattern.signature.parameters.len() {
                return Ok(None);
            }
            for (parameter, value) in pattern.signature.parameters.iter().zip(values) {
                if !self.deduce_from_argument(parameter, value, &mut deduced) {
                    return Ok(None);
                }
            }
            let arguments = self.complete_arguments(&template, deduced)?;
            routine = self.function_instance(generic, id, arguments)?;
        }
        self.instance_for_auto(routine, values)
    }

    fn read_instance(
        &mut self,
        generic: usize,
        template: &Template,
        arguments: &[TemplateArgument],
    ) -> Lowered<(Routine, Site)> {
        let scope = self.argument_scope(template.pattern.site.scope, &template.parameters, arguments);
        let (site, node) = (Site { scope, ..template.pattern.site }, &template.pattern.node);
        let routine = self.in_frame(site, self.frame.span, |this| {
            let specifiers = this.specifiers(node)?;
            this.read_routine(node, part(node, "declarator")?, &specifiers)
        })?;
        Ok((Routine { class: self.routines[generic].class, is_internal: true, ..routine }, site))
    }

    fn function_instance(&mut self, generic: usize, id: usize, arguments: Vec<TemplateArgument>) -> Lowered<usize> {
        // Units share a template's instances through the first routine that stands for it.
        let first = *self.shared.first_routines.entry(id).or_insert(generic);
        if let Some((_, known)) = self.routines[first].instances.iter().find(|(known, _)| *known == arguments) {
            return Ok(*known);
        }
        let template = self.templates[id].clone();
        let (routine, site) = self.read_instance(generic, &template, &arguments)?;
        let instance = self.routines.len();
        self.routines.push(routine);
        self.routines[first].instances.push((arguments, instance));
        self.templates[id].is_used = true;
        if template.pattern.node.field("body").is_some() {
            self.at(site, |this| this.add_definition(instance, &template.pattern.node));
        }
        Ok(instance)
    }

    /// The instance of a lambda or a function whose parameters are `auto`.
    fn instance_for_auto(&mut self, generic: usize, values: &[Value]) -> Lowered<Option<usize>> {
        if !self.routines[generic].is_generic() {
            return Ok(Some(generic));
        }
        let mut signature = (*self.routines[generic].signature).clone();
        if values.len() != signature.parameters.len() {
            return Ok(None);
        }
        for (parameter, value) in signature.parameters.iter_mut().zip(values) {
            *parameter = self.deduced_from_auto(parameter, value)?;
        }
        let key: Vec<TemplateArgument> = signature.parameters.iter().cloned().map(TemplateArgument::Type).collect();
        if let Some((_, known)) = self.routines[generic].instances.iter().find(|(known, _)| *known == key) {
            return Ok(Some(*known));
        }
        if self.routines[generic].instances.len() >= MAX_INSTANCES {
            return Err(Failure::NestedTooDeeply);
        }
        let (instance, signature) = (self.routines.len(), Rc::new(signature));
        let mut routine =
            Routine { signature: signature.clone(), instances: Vec::new(), ..self.routines[generic].clone() };
        for definition in &mut routine.definitions {
            let generic = self.definitions[*definition].clone();
            *definition = self.definitions.len();
            self.definitions.push(Definition { routine: instance, signature: signature.clone(), ..generic });
        }
        self.routines.push(routine);
        self.routines[generic].instances.push((key, instance));
        Ok(Some(instance))
    }

    /// Lowers, for numbers, the function templates that hold directives and that no file uses. So their kernels are seen.
    pub(super) fn instantiate_unused_templates(&mut self) {
        for generic in 0..self.routines.len() {
            let Some(id) = self.routines[generic].template.filter(|id| !self.templates[*id].is_used) else { continue };
            let Template { pattern, parameters, name, .. } = self.templates[id].clone();
            if self.at(pattern.site, |this| this.pragmas_in(this.range(&pattern.node)).is_empty()) {
                continue;
            }
            let any = |parameter: &Rc<Node>| match is_type_parameter(parameter) {
                true => TemplateArgument::Type(Kind::Real { bytes: None }.into()),
                false => TemplateArgument::Value(super::build::unknown()),
            };
            self.shared.named_by_unread_code.insert(name);
            if let Ok(instance) = self.function_instance(generic, id, parameters.iter().map(any).collect()) {
                for definition in self.routines[instance].definitions.clone() {
                    let function = self.function_of(definition);
                    self.program[function].is_public = true;
                }
            }
        }
    }
}
