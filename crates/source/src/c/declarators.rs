//! The specifiers and declarators of a declaration, and the types that they make.

use std::rc::Rc;

use super::{
    Failure, Lowered, Lowerer, fail, first_child, part,
    tree::Node,
    types::{Kind, Signature, Ty},
};
use crate::program::Expr;

/// Judged. Real types have a handful of layers.
const MAX_TYPE_LAYERS: usize = 24;

/// What stands before the declarators.
#[derive(Clone)]
pub struct Specifiers {
    pub ty: Ty,
    pub is_static: bool,
    pub is_extern: bool,
    pub is_virtual: bool,
    pub is_thread_local: bool,
    /// It has one of CUDA's attributes.
    pub is_on_device: bool,
    pub is_constexpr: bool,
}

/// What one declarator declares.
pub struct Declarator {
    pub name: Option<Rc<Node>>,
    pub ty: Ty,
    /// The list of parameters, if it declares a function.
    pub parameters: Option<Rc<Node>>,
    /// An expression, a list in braces, or a constructor's arguments.
    pub initialiser: Option<Rc<Node>>,
}

impl Declarator {
    pub fn simple_name(&self) -> &str {
        self.name.as_ref().map_or("", |name| name.text())
    }
}

/// The declarator inside this one, or `None` if this one is a name or ends without one.
fn inner_declarator(node: &Node) -> Option<&Rc<Node>> {
    match node.kind() {
        "reference_declarator" | "abstract_reference_declarator" | "attributed_declarator" => node.named().next(),
        "parenthesized_declarator" | "abstract_parenthesized_declarator" => node.named().next_back(),
        "operator_cast" => None,
        _ => node.field("declarator"),
    }
}

/// The name in a declarator.
pub fn declared_name(declarator: &Rc<Node>) -> &Rc<Node> {
    let mut node = declarator;
    while let Some(inner) = inner_declarator(node) {
        node = inner;
    }
    node
}

/// The parameters of the function that a declarator seems to declare.
pub fn declared_parameters(declarator: &Rc<Node>) -> Option<&Rc<Node>> {
    let (mut node, mut parameters) = (declarator, None);
    while let Some(inner) = inner_declarator(node) {
        if !node.kind().contains("parenthesized") {
            parameters = node.field("parameters");
        }
        node = inner;
    }
    let mut conversion = node;
    while let Some(inner) = conversion.field("name").or(conversion.field("declarator")) {
        conversion = inner;
    }
    conversion.field("parameters").or(parameters)
}

/// The declarations in a list of parameters, without `...` and a lone `void`.
pub fn parameter_nodes(list: &Node) -> impl Iterator<Item = &Rc<Node>> {
    list.named().filter(|parameter| parameter.kind() != "variadic_parameter" && parameter.text() != "void")
}

fn qualified(mut ty: Ty, node: &Node) -> Ty {
    for qualifier in node.children.iter().filter(|child| child.kind() == "type_qualifier") {
        match (qualifier.word(), &mut ty.kind) {
            ("const" | "__const", _) => ty.is_const = true,
            ("volatile" | "__volatile" | "_Atomic", _) => ty.is_volatile = true,
            ("complex" | "_Complex" | "__complex__", Kind::Real { bytes }) => *bytes = bytes.map(|bytes| 2 * bytes),
            _ => {}
        }
    }
    ty
}

impl Lowerer<'_> {
    /// Reads the specifiers among a node's children. A constructor's type is `void`.
    pub(super) fn specifiers(&mut self, node: &Node) -> Lowered<Specifiers> {
        let ty = match node.field("type") {
            Some(specifier) => self.specified_type(specifier)?,
            None => Kind::Void.into(),
        };
        let has = |words: &[&str]| {
            let is_specifier = |child: &&Rc<Node>| child.field_name().is_empty();
            node.children.iter().filter(is_specifier).any(|child| words.contains(&child.word()))
        };
        Ok(Specifiers {
            ty: qualified(ty, node),
            is_static: has(&["static"]),
            is_extern: has(&["extern"]),
            is_virtual: has(&["virtual"]),
            is_thread_local: has(&["thread_local", "__thread", "_Thread_local"]),
            is_on_device: has(&["__device__", "__global__", "__constant__", "__managed__", "__shared__"]),
            is_constexpr: has(&["constexpr"]),
        })
    }

    /// The type in a cast, in `sizeof` or among a template's arguments.
    pub(super) fn described_type(&mut self, node: &Node) -> Lowered<Ty> {
        let specifiers = self.specifiers(node)?;
        Ok(self.declarator(&specifiers, node.field("declarator"))?.ty)
    }

    pub(super) fn declarator(&mut self, specifiers: &Specifiers, outermost: Option<&Rc<Node>>) -> Lowered<Declarator> {
        let mut declared = Declarator { name: None, ty: specifiers.ty.clone(), parameters: None, initialiser: None };
        let mut next = outermost;
        while let Some(node) = next {
            next = inner_declarator(node);
            let Some(layer) = node.kind().strip_suffix("_declarator").filter(|kind| *kind != "structured_binding")
            else {
                declared.name = Some(node.clone());
                return self.finish_declarator(declared, specifiers);
            };
            match layer.trim_start_matches("abstract_") {
                "parenthesized" | "attributed" => continue,
                "init" => declared.initialiser = node.field("value").cloned(),
                "pointer" => declared.ty = qualified(declared.ty.pointer(), node),
                "reference" if declared.ty.is_reference() => {}
                "reference" => {
                    let is_rvalue = node.child("&&").is_some();
                    declared.ty = Kind::Reference { target: Rc::new(declared.ty), is_rvalue }.into();
                }
                "array" => {
                    let length = self.array_length(node.field("size"))?;
                    let is_const = declared.ty.is_const;
                    let array = Kind::Array { element: Rc::new(declared.ty), length, is_value: false };
                    declared.ty = Ty::from(array).with_const(is_const);
                }
                "function" if self.is_construction(node) => {
                    declared.initialiser = Some(self.parse_as_arguments(part(node, "parameters")?)?);
                }
                "function" => {
                    declared.ty = Kind::Function(Rc::new(self.signature(node, declared.ty)?)).into();
                    declared.parameters = node.field("parameters").cloned();
                    continue;
                }
                _ => return fail("this declaration"),
            }
            declared.parameters = None;
        }
        self.finish_declarator(declared, specifiers)
    }

    fn finish_declarator(&mut self, mut declared: Declarator, specifiers: &Specifiers) -> Lowered<Declarator> {
        if declared.ty.layers().count() > MAX_TYPE_LAYERS {
            return Err(Failure::NestedTooDeeply);
        }
        declared.ty.is_const |= specifiers.is_constexpr;
        let mut name = declared.name.as_ref();
        while let Some(qualified) = name.filter(|name| name.kind() == "qualified_identifier") {
            name = qualified.named().next_back();
        }
        if let Some(conversion) = name.filter(|name| name.kind() == "operator_cast") {
            let specifiers = self.specifiers(conversion)?;
            let function = self.declarator(&specifiers, conversion.field("declarator"))?;
            return Ok(Declarator { name: declared.name, ..function });
        }
        Ok(declared)
    }

    fn array_length(&mut self, size: Option<&Rc<Node>>) -> Lowered<Option<Rc<Expr>>> {
        let Some(size) = size.filter(|size| size.is_named) else { return Ok(None) };
        if self.frame.is_signature {
            let is_known = |word: &str| self.lookup(word).is_some();
            let length = if super::text::words(size.text()).all(is_known) { self.integer(size).ok() } else { None };
            return Ok(length.and_then(|length| self.fold(&length)).map(|length| Rc::new(Expr::Integer(length))));
        }
        Ok(Some(Rc::new(self.integer(size)?)))
    }

    /// Whether `T name(a, b)` constructs an object. tree-sitter takes it for a function wherever it can.
    pub(super) fn is_construction(&mut self, declarator: &Node) -> bool {
        let is_named = declarator.field("declarator").is_some_and(|name| name.kind().ends_with("identifier"));
        let Some(parameters) = declarator.field("parameters").filter(|_| is_named && self.is_cpp()) else {
            return false;
        };
        let is_local = self.table(self.frame.site.scope).is_local;
        for parameter in parameters.named() {
            let Some(specifier) = parameter.field("type") else { continue };
            if self.names_value(specifier) {
                return true;
            }
            let is_name = matches!(specifier.kind(), "type_identifier" | "qualified_identifier");
            let is_call = parameter.field("declarator").is_some_and(|inner| inner.kind().contains("function"));
            if is_local && (is_call || (is_name && self.specified_type(specifier).is_ok_and(|ty| ty.is_unknown()))) {
                return true;
            }
        }
        false
    }

    pub(super) fn signature(&mut self, declarator: &Node, mut result: Ty) -> Lowered<Signature> {
        let list = part(declarator, "parameters")?;
        let was_signature = std::mem::replace(&mut self.frame.is_signature, true);
        let parameters: Lowered<Vec<Ty>> =
            parameter_nodes(list).map(|parameter| Ok(self.parameter(parameter)?.ty.unqualified())).collect();
        self.frame.is_signature = was_signature;
        if let Some(trailing) = declarator.child("trailing_return_type") {
            // `decltype` of the parameters gives the type that the body returns.
            let written = first_child(trailing)?;
            result = if written.text().contains("decltype") { result } else { self.described_type(written)? };
        }
        let is_unspecified = !self.is_cpp() && list.children.is_empty();
        let is_variadic = is_unspecified || list.child("...").or(list.child("variadic_parameter")).is_some();
        let is_const = qualified(Ty::int(), declarator).is_const;
        Ok(Signature { result, parameters: parameters?, is_variadic, is_const })
    }

    pub(super) fn parameter(&mut self, node: &Node) -> Lowered<Declarator> {
        if !matches!(node.kind(), "parameter_declaration" | "optional_parameter_declaration") {
            return fail("this list of parameters");
        }
        let specifiers = self.specifiers(node)?;
        let mut declared = self.declarator(&specifiers, node.field("declarator"))?;
        if matches!(declared.ty.kind, Kind::Array { is_value: false, .. } | Kind::Function(_)) {
            declared.ty = declared.ty.decayed();
        }
        Ok(declared)
    }
}
