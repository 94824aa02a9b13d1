//! Finds the program units, derived types and interfaces among the lines of a file.
//!
//! `#if`s count only among the statements of a routine. Elsewhere all sides are read one after the other, so a routine
//! that two builds define differently is found twice.

use std::{iter::Peekable, rc::Rc, vec::IntoIter};

use nom::{Parser, bytes::complete::tag, combinator::opt, sequence::preceded};

use super::{
    constructs::{Item, ItemKind, nest},
    declaration::{
        bindings, declaration, generic_name, interface_procedures, one_of_words, outermost_header, procedure_header,
        type_start,
    },
    expression::{name, nests_too_deeply, whole},
    logical::{Line, LineKind},
    statement::{Statement, statement},
    tree::{Action, Declaration, Fault, Header, Interface, Source, TypeDefinition, Unit, UnitKind},
};

/// How deep routines and interfaces may stand inside each other. Judged.
const MAX_UNIT_DEPTH: usize = 16;

type Lines = Peekable<IntoIter<Line>>;

pub fn units(lines: Vec<Line>) -> Vec<Unit> {
    let mut lines = lines.into_iter().peekable();
    let mut units: Vec<Unit> = Vec::new();
    while let Some(line) = lines.peek() {
        let LineKind::Code(text, _) = &line.kind else {
            lines.next();
            continue;
        };
        let source = line.source.clone();
        if let Some(header) = parse_if_shallow(text, outermost_header) {
            lines.next();
            units.push(unit(header, source, &mut lines, 0));
        } else if unit_end(text).is_some() {
            lines.next();
            blame_last(&mut units, &source);
        } else {
            let kind = UnitKind::Fragment;
            units.push(unit(Header { kind, name: "main".to_owned(), ..Header::default() }, source, &mut lines, 0));
        }
    }
    units
}

fn parse_if_shallow<T>(text: &str, parse: impl Fn(&str) -> Option<T>) -> Option<T> {
    if nests_too_deeply(text) { None } else { parse(text) }
}

/// The word after `end`, which may be empty.
fn unit_end(text: &str) -> Option<&'static str> {
    let words = ["program", "module", "submodule", "subroutine", "function", "procedure", "blockdata"];
    let word_and_name = (|text| one_of_words(&words, text), opt(name)).map(|(word, _)| word);
    whole(preceded(tag("end"), opt(word_and_name)), text).map(Option::unwrap_or_default)
}

fn is_end_of(kind: UnitKind, word: &str) -> bool {
    let words: &[&str] = match kind {
        UnitKind::Program | UnitKind::Fragment => &["program"],
        UnitKind::Module => &["module", "submodule"],
        UnitKind::BlockData => &["blockdata"],
        UnitKind::Subroutine | UnitKind::Function | UnitKind::SeparateProcedure => {
            &["subroutine", "function", "procedure"]
        }
    };
    word.is_empty() || words.contains(&word)
}

/// A statement after the end of a routine shows that the routine ends elsewhere in some build.
fn blame_last(units: &mut [Unit], source: &Source) {
    if let Some(last) = units.last_mut() {
        last.fault.get_or_insert(Fault::new("a statement outside any routine", source.span));
    }
}

/// Reads what follows a unit's first statement.
fn unit(header: Header, source: Source, lines: &mut Lines, depth: usize) -> Unit {
    let mut unit = Unit { header, source, body: Vec::new(), contained: Vec::new(), fault: None };
    let (mut items, mut is_after_contains, mut has_ended) = (Vec::new(), false, false);
    while let Some(Line { source, kind }) = lines.next() {
        let LineKind::Code(text, short_if) = kind else {
            match kind {
                LineKind::Fault(what) if is_after_contains || unit.header.kind == UnitKind::Module => {
                    items.push(Item::new(source, ItemKind::Unreadable(what)));
                }
                LineKind::Fault(what) => _ = unit.fault.get_or_insert(Fault::new(&what, source.span)),
                LineKind::MissingInclude(name) | LineKind::MissingHeader(name) if is_after_contains => {
                    items.push(Item::new(source, ItemKind::Unreadable(format!("the missing file `{name}`"))));
                }
                LineKind::MissingInclude(name) | LineKind::MissingHeader(name) => {
                    items.push(Item::statement(source, Statement::Action(Action::MissingInclude(name))));
                }
                LineKind::Directive(directive) => items.push(Item::new(source, ItemKind::Directive(directive))),
                LineKind::If(key) => items.push(Item::new(source, ItemKind::If { key, sides: Vec::new(), end: 0 })),
                LineKind::Else => items.push(Item::new(source, ItemKind::Else { end: 0 })),
                LineKind::EndIf => items.push(Item::new(source, ItemKind::EndIf)),
                LineKind::Code(..) => {}
            }
            continue;
        };
        if unit_end(&text).is_some_and(|word| is_end_of(unit.header.kind, word)) {
            if source.span.file == unit.source.span.file {
                unit.source.span.end = source.span.end.max(unit.source.span.end);
            }
            if source.label.is_some() {
                items.push(Item::statement(source, Statement::Action(Action::Continue)));
            }
            has_ended = true;
            break;
        }
        if nests_too_deeply(&text) || depth > MAX_UNIT_DEPTH {
            unit.fault.get_or_insert(Fault { what: None, span: source.span });
        } else if text == "contains" {
            is_after_contains = true;
        } else if is_after_contains {
            match procedure_header(&text) {
                Some(header) => unit.contained.push(self::unit(header, source, lines, depth + 1)),
                None => {
                    // It may belong to a routine whose first statement could not be parsed, and which uses its host's
                    // variables.
                    unit.fault.get_or_insert(Fault::new("this statement", source.span));
                    blame_last(&mut unit.contained, &source);
                }
            }
        } else if let Some(declaration) = block_declaration(&text, lines, depth) {
            items.push(Item::statement(source, Statement::Declaration(declaration)));
        } else if is_second_header(&text, &unit.header) {
            unit.fault.get_or_insert(Fault::new("a routine whose first line depends on the build", source.span));
        } else {
            let (name, statement) = statement(&text);
            items.push(Item { source, name, kind: ItemKind::Statement(statement, short_if) });
        }
    }
    if !has_ended {
        unit.fault.get_or_insert(Fault::new("a routine without an `end`", unit.source.span));
    } else if unit.header.kind == UnitKind::Fragment {
        unit.header.kind = UnitKind::Program;
    }
    let (body, fault) = nest(items);
    Unit { body, fault: unit.fault.or(fault), ..unit }
}

fn is_second_header(text: &str, first: &Header) -> bool {
    text.contains(&first.name) && procedure_header(text).is_some_and(|header| header.name == first.name)
}

/// Reads a derived type or an interface, if this statement starts one.
fn block_declaration(text: &str, lines: &mut Lines, depth: usize) -> Option<Declaration> {
    if text == "endenum" || text.starts_with("enum,bind(") {
        // An empty list starts the count of the enumerators again.
        return Some(Declaration::Enumerators(Vec::new()));
    }
    if let Some(generic) = whole(preceded((opt(tag("abstract")), tag("interface")), opt(generic_name)), text) {
        return Some(Declaration::Interface(Rc::new(interface(generic, lines, depth))));
    }
    if !text.starts_with("type") || text.starts_with("typeis(") {
        return None;
    }
    Some(Declaration::Type(Rc::new(derived_type(type_start(text)?, lines))))
}

/// The next statement, unless it starts with `end`, as the last one of a type or an interface does.
fn next_inner_statement(lines: &mut Lines, end: &str) -> Option<(String, Source)> {
    loop {
        let line = lines.next()?;
        if let LineKind::Code(text, _) = line.kind {
            return if text.starts_with(end) { None } else { Some((text, line.source)) };
        }
    }
}

fn interface(generic: Option<String>, lines: &mut Lines, depth: usize) -> Interface {
    let mut interface = Interface { generic, ..Interface::default() };
    while let Some((text, source)) = next_inner_statement(lines, "endinterface") {
        if let Some(procedures) = interface_procedures(&text) {
            interface.procedures.extend(procedures);
        } else if let Some(header) = parse_if_shallow(&text, procedure_header) {
            interface.bodies.push(unit(header, source, lines, depth + 1));
        }
    }
    interface
}

fn derived_type(mut definition: TypeDefinition, lines: &mut Lines) -> TypeDefinition {
    let mut is_after_contains = false;
    while let Some((text, source)) = next_inner_statement(lines, "endtype") {
        if text == "contains" {
            is_after_contains = true;
        } else if is_after_contains && let Some(bindings) = parse_if_shallow(&text, bindings) {
            definition.bindings.extend(bindings);
        } else if !is_after_contains && let Some(component) = parse_if_shallow(&text, declaration) {
            definition.components.push((component, source));
        } else {
            definition.is_unreadable = true;
        }
    }
    definition
}
