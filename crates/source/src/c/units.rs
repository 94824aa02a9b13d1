//! The first pass over a translation unit, and what the units share.

use std::{ops::Range, rc::Rc};

use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    Failure, Frame, Lowered, Lowerer, Site,
    declarators::{declared_name, declared_parameters},
    fail,
    names::{Symbol, Table},
    text,
    tree::{Node, Origin, Parser},
    types::{Kind, Ty},
    variables::PendingInitialiser,
};
use crate::{
    directive::{Declaration, Directive},
    preprocess::{Constant, Unit},
    program::{Expr, FunctionId, Hazard, RecordId, ScopeId, Span, Syntax, VariableId},
};

pub struct TranslationUnit {
    pub source: Rc<Unit>,
    pub scope: ScopeId,
    pub has_main: bool,
    /// What each `#include` of the unit's own file adds to the text.
    pub own_includes: Vec<(Range<usize>, Span)>,
    /// The outermost undecided `#if`s.
    undecided: Vec<Range<usize>>,
    /// The names that may be those of types, as far as the syntax shows.
    type_names: FxHashSet<String>,
    next_pragma: usize,
    /// The number of `declare target` regions that are open.
    pub device_regions: usize,
    /// What directives say of the next function.
    pub is_next_on_device: bool,
    pub next_variants: Vec<String>,
}

struct ParsedDeclaration {
    disguised: Vec<u8>,
    syntax: Syntax,
    root: Option<Rc<Node>>,
    type_names: Vec<String>,
}

/// Tables for all units. A qualified name starts with its scope's prefix.
#[derive(Default)]
pub struct Shared {
    parsed: FxHashMap<String, Rc<ParsedDeclaration>>,
    /// Constants, and static variables of functions, by where they are declared.
    pub variables_by_place: FxHashMap<(Span, String), VariableId>,
    pub constant_values: FxHashMap<VariableId, i64>,
    /// Under `Enumeration::name`.
    pub enumerators: FxHashMap<String, Symbol>,
    /// By qualified name. There are several if several programs are given.
    pub external_variables: FxHashMap<String, Vec<VariableId>>,
    /// Where each global variable is defined.
    pub variable_definitions: FxHashMap<VariableId, super::variables::Defined>,
    /// The scopes that declare an external variable, with its name there and its qualified name.
    pub external_uses: Vec<(Site, String, String)>,
    pub initialisers: Vec<PendingInitialiser>,
    pub undeclared: FxHashMap<String, VariableId>,
    /// Variables whose address is taken somewhere.
    pub addressed: FxHashSet<VariableId>,
    /// What the temporary that holds an array's bound was computed from.
    pub bounds: FxHashMap<VariableId, Expr>,
    pub records_by_text: FxHashMap<String, (RecordId, usize, Span)>,
    pub records_by_name: FxHashMap<String, RecordId>,
    pub standard_records: Vec<(&'static str, Vec<Ty>, RecordId)>,
    pub templates_by_place: FxHashMap<(Span, String), usize>,
    pub instance_counts: FxHashMap<Span, usize>,
    /// Instances of class templates whose methods files that are not given may call.
    pub explicit_instances: Vec<RecordId>,
    pub first_routines: FxHashMap<usize, usize>,
    /// The definitions that other units can call, by qualified name.
    pub external_definitions: FxHashMap<String, Vec<usize>>,
    pub definitions_by_place: FxHashMap<(Span, String), usize>,
    pub definitions_by_name: FxHashMap<String, Vec<usize>>,
    /// The functions that are not members, by their plain names.
    pub free_routines: FxHashMap<String, Vec<usize>>,
    /// For each virtual method that is called, the function that calls whichever overrides it.
    pub dispatchers: Vec<(usize, FunctionId)>,
    /// Runs what `atexit` registers, and the destructors of global objects.
    pub at_exit: Option<FunctionId>,
    pub exit_handlers: Vec<Expr>,
    pub global_objects: Vec<(VariableId, Ty)>,
    /// The words in declarations that cannot be read. Any of them may be declared there.
    pub unread_words: FxHashSet<String>,
    pub unread_callees: FxHashSet<String>,
    /// The words in all code that cannot be read.
    pub named_by_unread_code: FxHashSet<String>,
    /// The templates that have specialisations, which are not read.
    pub specialised: FxHashSet<String>,
    pub remarks: FxHashSet<(Span, String)>,
    pub ignored_lines: FxHashSet<Span>,
    /// Whether an `#include "..."` names a file that is not given.
    pub lacks_header: bool,
    pub has_catch: bool,
    pub has_exit_handler: bool,
}

/// The words that stand more than once in a unit, its pragmas included.
fn repeated_words(unit: &Unit) -> FxHashSet<&str> {
    let pragmas = unit.pragmas.iter().map(|pragma| pragma.expanded.as_ref().unwrap_or(&pragma.raw));
    let mut seen = FxHashSet::default();
    pragmas.chain([&unit.text]).flat_map(|text| text::words(text)).filter(|word| !seen.insert(*word)).collect()
}

impl Lowerer<'_> {
    pub(super) fn declare_unit(&mut self, unit: Unit) {
        let disguised = text::disguise_unit(&unit);
        let declarations = text::declarations(&disguised);
        let unit = self.add_unit(unit);
        for constant in &unit.constants {
            self.declare_macro_constant(constant);
        }
        for number in &unit.number_types {
            let ty = if number.is_integer { Ty::integer(8, true) } else { Kind::Real { bytes: None }.into() };
            self.table_mut(self.frame.site.scope).symbols.insert(number.name.clone(), Symbol::Type(ty));
            self.current_unit().type_names.insert(number.name.clone());
        }
        let repeated_words = repeated_words(&unit);
        for range in declarations {
            self.frame.site.base = range.start;
            let parsed = self.parse_declaration(&unit.text[range.clone()], &disguised[range.clone()]);
            self.current_unit().type_names.extend(parsed.type_names.iter().cloned());
            match &parsed.root {
                Some(root) if self.is_unused_prototype(root, range.end, &repeated_words) => {}
                Some(root) if root.kind() == "translation_unit" => self.declare_all(root),
                _ => self.skip_text(range, Failure::Unreadable("this declaration".into())),
            }
        }
        self.take_pragmas_before(usize::MAX);
    }

    /// Whether a declaration only announces a function that the unit never names again. A header that all files include
    /// has thousands of these, and declaring them in each would take time with the square of the program's size.
    fn is_unused_prototype(&mut self, root: &Node, end: usize, repeated_words: &FxHashSet<&str>) -> bool {
        let [declaration] = &root.children[..] else { return false };
        if root.has_error || declaration.kind() != "declaration" || declaration.text().contains('{') {
            return false;
        }
        let mut declarators = declaration.fields("declarator");
        let (Some(declarator), None) = (declarators.next(), declarators.next()) else { return false };
        let name = declared_name(declarator);
        // A range-based `for` calls `begin` and `end` without naming them.
        if name.kind() != "identifier" || repeated_words.contains(name.text()) || matches!(name.text(), "begin" | "end")
        {
            return false;
        }
        let unit = self.current_unit();
        let has_directive = unit.is_next_on_device
            || !unit.next_variants.is_empty()
            || unit.source.pragmas.get(unit.next_pragma).is_some_and(|pragma| pragma.position < end);
        !has_directive && declared_parameters(declarator).is_some() && !self.is_construction(declarator)
    }

    fn add_unit(&mut self, unit: Unit) -> Rc<Unit> {
        let (mut has_main, mut previous) = (false, "");
        for word in text::words(&unit.text) {
            has_main |= word == "main" && matches!(previous, "int" | "void");
            self.shared.has_catch |= word == "catch";
            self.shared.has_exit_handler |= matches!(word, "atexit" | "at_quick_exit" | "destructor");
            previous = word;
        }
        let mut undecided: Vec<Range<usize>> = Vec::new();
        for range in unit.undecided.iter().map(super::pieces::range_of) {
            if undecided.last().is_none_or(|last| last.end <= range.start) {
                undecided.push(range);
            }
        }
        let own_includes = unit.inclusions.iter().filter(|inclusion| inclusion.span.file == unit.file);
        let own_includes = own_includes.map(|inclusion| (inclusion.range.clone(), inclusion.span)).collect();
        let scope = self.add_scope(Table::default());
        let unit = Rc::new(unit);
        self.frame = Frame::new(Site { unit: self.units.len(), base: 0, scope }, unit.span(0..0));
        self.units.push(TranslationUnit {
            source: unit.clone(),
            scope,
            has_main,
            own_includes,
            undecided,
            type_names: FxHashSet::default(),
            next_pragma: 0,
            device_regions: 0,
            is_next_on_device: false,
            next_variants: Vec::new(),
        });
        unit
    }

    pub(super) fn current_unit(&mut self) -> &mut TranslationUnit {
        &mut self.units[self.frame.site.unit]
    }

    fn declare_macro_constant(&mut self, constant: &Constant) {
        let key = (constant.span, format!("{} {:?}", constant.name, constant.value));
        let variable = self.constant(key, &constant.name, constant.value.map(Expr::Integer));
        let scope = self.frame.site.scope;
        if constant.is_nameable {
            self.frame.site.base = constant.position;
            let from = Some(constant.span).filter(|span| span.start < span.end);
            self.bind_in(scope, &constant.name, Symbol::Variable(variable), from);
        } else {
            self.table_mut(scope).symbols.insert(constant.name.clone(), Symbol::Variable(variable));
        }
    }

    fn parse(&mut self, text: &str, disguised: &[u8], origin: Origin) -> Option<Rc<Node>> {
        let syntax = self.unit().syntax;
        let parser = if syntax == Syntax::Cpp { &mut self.cpp_parser } else { &mut self.c_parser };
        let type_names = &self.units[self.frame.site.unit].type_names;
        parser.get_or_insert_with(|| Parser::new(syntax)).parse(text, disguised, origin, type_names)
    }

    fn parse_declaration(&mut self, text: &str, disguised: &[u8]) -> Rc<ParsedDeclaration> {
        let syntax = self.unit().syntax;
        let known = self.shared.parsed.get(text);
        if let Some(known) = known.filter(|known| known.syntax == syntax && known.disguised == disguised) {
            return known.clone();
        }
        let root = self.parse(text, disguised, Origin::Shifted(0));
        let type_names = root.as_ref().map(|root| root.declared_type_names()).unwrap_or_default();
        let parsed = Rc::new(ParsedDeclaration { disguised: disguised.to_vec(), syntax, root, type_names });
        self.shared.parsed.insert(text.to_owned(), parsed.clone());
        parsed
    }

    /// Parses a text as the arguments of a call. A shifted origin is that of the text itself.
    pub(super) fn parse_arguments(&mut self, arguments: &str, origin: Origin) -> Lowered<Rc<Node>> {
        const OPENING: &str = "void f(){return 0+g(";
        let text = format!("{OPENING}{arguments});}}");
        let origin = match origin {
            Origin::Shifted(shift) => Origin::Shifted(shift - OPENING.len() as isize),
            origin => origin,
        };
        let root = self.parse(&text, &text::disguise(text.as_bytes(), self.unit().syntax), origin);
        let mut found = None;
        if let Some(root) = root.filter(|root| !root.has_error) {
            root.visit(&mut |node| found = found.take().or_else(|| node.field("arguments").cloned()));
        }
        match found {
            Some(list) if list.text().len() == arguments.len() + "()".len() => Ok(list),
            _ => fail("this expression"),
        }
    }

    /// Parses anew, as arguments, what tree-sitter took for a type or, without its brackets, for parameters.
    pub(super) fn parse_as_arguments(&mut self, node: &Node) -> Lowered<Rc<Node>> {
        let brackets = usize::from(node.kind() == "parameter_list");
        let origin = match node.origin() {
            Origin::Shifted(_) => Origin::Shifted((node.range().start + brackets) as isize),
            origin => origin,
        };
        let text = node.text();
        self.parse_arguments(text.get(brackets..text.len().saturating_sub(brackets)).unwrap_or_default(), origin)
    }

    /// Whether some builds leave out this node, or some of it.
    pub(super) fn is_conditional(&self, node: &Node) -> bool {
        let (range, undecided) = (self.range(node), &self.units[self.frame.site.unit].undecided);
        let next = undecided.get(undecided.partition_point(|undecided| undecided.end <= range.start));
        next.is_some_and(|undecided| undecided.start < range.end)
    }

    /// Reads the directives between declarations. Those in a function are read with its body.
    pub(super) fn take_pragmas_before(&mut self, position: usize) {
        let unit = self.unit().clone();
        while let Some(pragma) =
            unit.pragmas.get(self.current_unit().next_pragma).filter(|next| next.position < position)
        {
            self.current_unit().next_pragma += 1;
            self.frame.span = pragma.span;
            match self.directive_of(pragma) {
                Ok(Some(directive)) => self.declare_by_directive(&directive),
                Ok(None) => {}
                Err(failure) => self.remark(&failure),
            }
        }
    }

    pub(super) fn skip_pragmas_before(&mut self, position: usize) {
        let index = self.unit().pragmas.partition_point(|pragma| pragma.position < position);
        let unit = self.current_unit();
        unit.next_pragma = unit.next_pragma.max(index);
    }

    pub(super) fn declare_by_directive(&mut self, directive: &Directive) {
        let Some(declaration) = directive.declaration(self.unit().syntax) else { return };
        match declaration {
            Declaration::OnDevice(names) => self.endanger_named(&names, Hazard::ManagedByHand),
            Declaration::Routine(Some(name)) => self.endanger_named(&[name], Hazard::ManagedByHand),
            Declaration::ThreadPrivate(names) => self.endanger_named(&names, Hazard::UsedInBackground),
            Declaration::BeginOnDevice => self.current_unit().device_regions += 1,
            Declaration::EndOnDevice => {
                let unit = self.current_unit();
                unit.device_regions = unit.device_regions.saturating_sub(1);
            }
            Declaration::Routine(None) => self.current_unit().is_next_on_device = true,
            Declaration::Variant(name) => self.current_unit().next_variants.push(name),
            Declaration::SharedMemory => self.program.has_shared_memory = true,
            Declaration::Mapper { type_name } => {
                let symbol = self.lookup(&super::names::tag(&type_name)).or_else(|| self.lookup(&type_name));
                if let Some(Symbol::Type(Ty { kind: Kind::Record(record), .. })) = symbol {
                    self.class_mut(self.completed(record)).has_mapper = true;
                }
            }
            Declaration::Other => {}
        }
    }

    fn endanger_named(&mut self, names: &[String], hazard: Hazard) {
        for name in names {
            let symbol = match self.parse_arguments(name, Origin::Directive(self.frame.span)) {
                Ok(list) => list.named().next().and_then(|node| self.symbol_of(node)),
                Err(_) => None,
            };
            match symbol {
                Some(Symbol::Variable(variable)) => self.program[variable].hazard = Some(hazard),
                Some(Symbol::Routines(routines)) => routines.into_iter().for_each(|id| self.put_on_device(id)),
                _ => {}
            }
        }
    }
}
