//! Parses declarations, and the first statements of program units and of derived types.

use nom::{
    Parser,
    branch::alt,
    bytes::complete::{tag, take_until},
    character::complete::{char, satisfy},
    combinator::{eof, opt, peek, recognize, rest, value},
    multi::{many0, many1, separated_list0, separated_list1},
    sequence::{delimited, preceded, separated_pair, terminated},
};

use super::{
    expression::{
        Parsed, argument, arguments, designator, expression, fail, find_outside_brackets, group, label, list_item,
        name, whole,
    },
    tree::{
        Attribute, Binding, Declaration, Entity, Expression, Header, TypeDefinition, TypeSpecifier, UnitKind, Use,
        find_argument,
    },
};

/// The attributes that are also statements.
const ATTRIBUTE_STATEMENTS: [&str; 20] = [
    "allocatable",
    "asynchronous",
    "attributes",
    "automatic",
    "bind",
    "codimension",
    "contiguous",
    "dimension",
    "external",
    "intent",
    "intrinsic",
    "optional",
    "pointer",
    "private",
    "protected",
    "public",
    "save",
    "target",
    "value",
    "volatile",
];

const PREFIXES: [&str; 7] = ["pure", "impure", "simple", "elemental", "recursive", "non_recursive", "module"];

/// The first of these words that the text starts with.
pub fn one_of_words<'t>(words: &[&'static str], text: &'t str) -> Parsed<'t, &'static str> {
    match words.iter().find(|word| text.starts_with(**word)) {
        Some(word) => Ok((&text[word.len()..], word)),
        None => fail(text),
    }
}

pub fn type_specifier(text: &str) -> Parsed<'_, TypeSpecifier> {
    alt((derived_type, intrinsic_type)).parse(text)
}

fn derived_type(text: &str) -> Parsed<'_, TypeSpecifier> {
    let (rest, (word, inside)) = (alt((tag("type"), tag("class"), tag("procedure"))), group).parse(text)?;
    if word == "procedure" {
        return Ok((rest, TypeSpecifier::Procedure(whole(name, inside))));
    }
    if let Some(intrinsic) = whole(intrinsic_type, inside) {
        return Ok((rest, intrinsic));
    }
    let (_, name) = alt((name, tag("*").map(str::to_owned))).parse(inside)?;
    Ok((rest, TypeSpecifier::Derived { name, is_polymorphic: word == "class" }))
}

pub fn intrinsic_type(text: &str) -> Parsed<'_, TypeSpecifier> {
    let (rest, word) = type_word(text)?;
    let (rest, stars) = opt(star_length).parse(rest)?;
    let (rest, selector) = if stars.is_none() { opt(arguments).parse(rest)? } else { (rest, None) };
    let keyword = if word == "character" { "len" } else { "kind" };
    let kind = match (word, stars) {
        ("complex", Some(Expression::Integer(Some(bytes), _))) => Some(Expression::number(bytes / 2)),
        (_, Some(stars)) => Some(stars),
        (_, None) => selector.and_then(|selector| find_argument(&selector, 0, keyword).cloned()),
    };
    Ok((rest, type_of_kind(word, kind)))
}

fn type_word(text: &str) -> Parsed<'_, &'static str> {
    one_of_words(
        &["integer", "real", "logical", "complex", "character", "doubleprecision", "doublecomplex", "byte"],
        text,
    )
}

fn type_of_kind(word: &str, kind: Option<Expression>) -> TypeSpecifier {
    match word {
        "integer" => TypeSpecifier::Integer(kind),
        "real" => TypeSpecifier::Real(kind),
        "logical" => TypeSpecifier::Logical(kind),
        "complex" => TypeSpecifier::Complex(kind),
        "character" => TypeSpecifier::Character(kind),
        "doubleprecision" => TypeSpecifier::Real(Some(Expression::number(8))),
        "doublecomplex" => TypeSpecifier::Complex(Some(Expression::number(8))),
        _ => TypeSpecifier::Integer(Some(Expression::number(1))),
    }
}

/// `*8`, or `*(n)`.
fn star_length(text: &str) -> Parsed<'_, Expression> {
    let number = label.map(|length| Expression::number(length.into()));
    let computed = delimited(char('('), argument, char(')')).map(|length| length.value);
    preceded(char('*'), alt((number, computed))).parse(text)
}

fn coshape(text: &str) -> Parsed<'_, &str> {
    delimited(char('['), take_until("]"), char(']')).parse(text)
}

fn attribute(text: &str) -> Parsed<'_, Attribute> {
    let (rest, (name, arguments, _)) = (name, opt(arguments), opt(coshape)).parse(text)?;
    Ok((rest, Attribute { name, arguments: arguments.unwrap_or_default() }))
}

/// The attributes through `::`. There are none without it.
fn attributes(text: &str) -> Parsed<'_, Vec<Attribute>> {
    let listed = terminated(many0(preceded(char(','), attribute)), tag("::"));
    alt((listed, opt(char(',')).map(|_| Vec::new()))).parse(text)
}

/// `/1, 2, 3/`.
fn data_values(text: &str) -> Parsed<'_, Expression> {
    value(Expression::Star, (char('/'), take_until("/"), char('/'))).parse(text)
}

fn bare_entity(text: &str) -> Parsed<'_, Entity> {
    let (rest, (name, shape, coshape, length)) = (name, opt(arguments), opt(coshape), opt(star_length)).parse(text)?;
    Ok((rest, Entity { name, shape, is_coarray: coshape.is_some(), length, value: None }))
}

fn entity(text: &str) -> Parsed<'_, Entity> {
    let assigned = preceded(alt((tag("=>"), tag("="))), expression);
    let (rest, (entity, value)) = (bare_entity, opt(alt((assigned, data_values)))).parse(text)?;
    Ok((rest, Entity { value, ..entity }))
}

fn entities(text: &str) -> Parsed<'_, Vec<Entity>> {
    separated_list1(char(','), entity).parse(text)
}

fn named(name: String) -> Entity {
    Entity { name, ..Entity::default() }
}

/// A name, or something like `operator(+)`.
pub fn generic_name(text: &str) -> Parsed<'_, String> {
    let word = alt((tag("operator"), tag("assignment"), tag("read"), tag("write")));
    alt((recognize((word, group)).map(str::to_owned), name)).parse(text)
}

pub fn declaration(text: &str) -> Option<Declaration> {
    let typed = (type_specifier, attributes, entities).map(|(specifier, attributes, entities)| Declaration::Entities {
        specifier: Some(specifier),
        attributes,
        entities,
    });
    let parameters = preceded(tag("parameter"), delimited(char('('), entities, char(')')));
    let mut parsers = alt((
        terminated(typed, eof),
        use_statement,
        implicit,
        parameters.map(|entities| with_attribute("parameter", entities)),
        preceded(tag("common"), groups).map(Declaration::Common),
        preceded(tag("namelist"), groups).map(Declaration::Namelist),
        equivalence,
        cray_pointers,
        data,
        attribute_statement,
        preceded((tag("enumerator"), opt(tag("::"))), entities).map(Declaration::Enumerators),
        value(Declaration::WithoutEffect, (alt((tag("import"), tag("format("), tag("sequence"))), rest)),
    ));
    whole(|text| parsers.parse(text), text)
}

fn with_attribute(name: &str, entities: Vec<Entity>) -> Declaration {
    let attributes = vec![Attribute { name: name.to_owned(), arguments: Vec::new() }];
    Declaration::Entities { specifier: None, attributes, entities }
}

fn attribute_statement(text: &str) -> Parsed<'_, Declaration> {
    let (rest, word) = one_of_words(&ATTRIBUTE_STATEMENTS, text)?;
    let (rest, arguments) = terminated(opt(arguments), opt(tag("::"))).parse(rest)?;
    let (rest, entities) = if matches!(word, "public" | "private") {
        separated_list0(char(','), generic_name.map(named)).parse(rest)?
    } else {
        let common_block = recognize((char('/'), name, char('/'))).map(|block: &str| named(block.to_owned()));
        separated_list0(char(','), alt((bare_entity, common_block))).parse(rest)?
    };
    let attributes = vec![Attribute { name: word.to_owned(), arguments: arguments.unwrap_or_default() }];
    Ok((rest, Declaration::Entities { specifier: None, attributes, entities }))
}

fn use_statement(text: &str) -> Parsed<'_, Declaration> {
    let (rest, module) = preceded((tag("use"), opt((char(','), name)), opt(tag("::"))), name).parse(text)?;
    let (rest, only) = opt(alt((tag(",only:"), tag(",")))).parse(rest)?;
    let renamed = (generic_name, opt(preceded(tag("=>"), generic_name)))
        .map(|(local, remote)| (local.clone(), remote.unwrap_or(local)));
    let (rest, names) = separated_list0(char(','), renamed).parse(rest)?;
    Ok((rest, Declaration::Use(Use { module, is_only: only == Some(",only:"), names })))
}

fn implicit(text: &str) -> Parsed<'_, Declaration> {
    fn letters(text: &str) -> Parsed<'_, Vec<(char, char)>> {
        let letter = || satisfy(|character| character.is_ascii_lowercase() || character == '$');
        let range = (letter(), opt(preceded(char('-'), letter()))).map(|(first, last)| (first, last.unwrap_or(first)));
        delimited(char('('), separated_list1(char(','), range), char(')')).parse(text)
    }
    let without_kind = type_word.map(|word| type_of_kind(word, None));
    let rule = alt(((type_specifier, letters), (without_kind, letters)));
    let none = (tag("none"), opt(group)).map(|_| Vec::new());
    preceded(tag("implicit"), alt((none, separated_list1(char(','), rule)))).map(Declaration::Implicit).parse(text)
}

/// The lists of `common` or `namelist`, each with its name.
fn groups(text: &str) -> Parsed<'_, Vec<(String, Vec<Entity>)>> {
    let group_name = opt(delimited(char('/'), opt(name), char('/'))).map(|name| name.flatten().unwrap_or_default());
    many1(terminated((group_name, separated_list1(char(','), bare_entity)), opt(char(',')))).parse(text)
}

fn equivalence(text: &str) -> Parsed<'_, Declaration> {
    let set = delimited(char('('), separated_list1(char(','), designator), char(')'));
    let (rest, sets) = preceded(tag("equivalence"), separated_list1(char(','), set)).parse(text)?;
    Ok((rest, Declaration::Overlay(sets.into_iter().flatten().map(|object| named(object.name)).collect())))
}

fn cray_pointers(text: &str) -> Parsed<'_, Declaration> {
    let pair = delimited(char('('), separated_pair(bare_entity, char(','), bare_entity), char(')'));
    let (rest, pairs) = preceded(tag("pointer"), separated_list1(char(','), pair)).parse(text)?;
    Ok((rest, Declaration::Overlay(pairs.into_iter().flat_map(|(pointer, pointee)| [pointer, pointee]).collect())))
}

fn data(text: &str) -> Parsed<'_, Declaration> {
    fn add_objects(item: Expression, entities: &mut Vec<Entity>) {
        match item {
            Expression::Designator(object) => {
                entities.push(Entity { value: Some(Expression::Star), ..named(object.name) })
            }
            Expression::ImpliedDo(items, _) => items.into_iter().for_each(|item| add_objects(item, entities)),
            _ => {}
        }
    }
    let (mut rest, _) = tag("data").parse(text)?;
    let mut entities = Vec::new();
    while let Some(slash) = find_outside_brackets(rest, "/") {
        let Some(objects) = whole(separated_list1(char(','), list_item), &rest[..slash]) else { return fail(text) };
        objects.into_iter().for_each(|object| add_objects(object, &mut entities));
        (rest, _) = (data_values, opt(char(','))).parse(&rest[slash..])?;
    }
    Ok((rest, with_attribute("data", entities)))
}

/// The first statement of a derived type.
pub fn type_start(text: &str) -> Option<TypeDefinition> {
    let (attributes, name, parameters) = whole(preceded(tag("type"), (attributes, name, opt(group))), text)?;
    Some(TypeDefinition { name, attributes, is_unreadable: parameters.is_some(), ..TypeDefinition::default() })
}

fn names(text: &str) -> Parsed<'_, Vec<String>> {
    separated_list1(char(','), name).parse(text)
}

/// A statement after the `contains` of a derived type.
pub fn bindings(text: &str) -> Option<Vec<Binding>> {
    if text == "private" {
        return Some(Vec::new());
    }
    if let Some(procedures) = whole(preceded((tag("final"), opt(tag("::"))), names), text) {
        return Some(vec![Binding::Final(procedures)]);
    }
    let generic = preceded((tag("generic"), attributes), separated_pair(generic_name, tag("=>"), names));
    if let Some((name, bindings)) = whole(generic, text) {
        return Some(vec![Binding::Generic { name, bindings }]);
    }
    let listed = separated_list1(char(','), (name, opt(preceded(tag("=>"), name))));
    let (interface, attributes, listed) = whole(preceded(tag("procedure"), (opt(group), attributes, listed)), text)?;
    let binding = |(name, procedure): (String, Option<String>)| {
        let procedure = procedure.or(interface.map(str::to_owned)).unwrap_or(name.clone());
        Binding::Specific { name, procedure, attributes: attributes.clone() }
    };
    Some(listed.into_iter().map(binding).collect())
}

/// The names of a `module procedure` statement in an interface.
pub fn interface_procedures(text: &str) -> Option<Vec<String>> {
    whole(preceded((opt(tag("module")), tag("procedure"), opt(tag("::"))), names), text)
}

/// The first statement of a unit that stands in no other.
pub fn outermost_header(text: &str) -> Option<Header> {
    let plain = |kind, name| Header { kind, name, ..Header::default() };
    let submodule = preceded(tag("submodule"), (group, name)).map(|(parent, name): (&str, String)| {
        let ancestor = parent.split(':').next().unwrap_or(parent);
        Header { parent: Some(parent.to_owned()), ..plain(UnitKind::Module, format!("{ancestor}:{name}")) }
    });
    let parsers = alt((
        preceded(tag("program"), terminated(name, opt(group))).map(|name| plain(UnitKind::Program, name)),
        preceded(tag("module"), name).map(|name| plain(UnitKind::Module, name)),
        preceded(tag("blockdata"), opt(name)).map(|name| plain(UnitKind::BlockData, name.unwrap_or_default())),
        submodule,
    ));
    whole(parsers, text).or_else(|| procedure_header(text))
}

pub fn procedure_header(text: &str) -> Option<Header> {
    if let Some(name) = whole(preceded(tag("moduleprocedure"), name), text) {
        return Some(Header { kind: UnitKind::SeparateProcedure, name, ..Header::default() });
    }
    let (mut rest, mut prefixes, mut result_type) = (text, Vec::new(), None);
    loop {
        if let Ok((after, prefix)) = one_of_words(&PREFIXES, rest) {
            prefixes.push(prefix);
            rest = after;
        } else if let Ok((after, _)) = (tag("attributes"), group).parse(rest) {
            prefixes.push("attributes");
            rest = after;
        } else if let Ok((after, specifier)) = type_specifier(rest) {
            result_type = Some(specifier);
            rest = after;
        } else {
            break;
        }
    }
    let function = value(UnitKind::Function, terminated(tag("function"), peek((name, char('(')))));
    let kind = alt((value(UnitKind::Subroutine, tag("subroutine")), function));
    let (kind, header) = whole((kind, name_and_dummies), rest)?;
    if kind == UnitKind::Subroutine && result_type.is_some() {
        return None;
    }
    Some(Header { kind, result_type, prefixes, ..header })
}

/// What follows `subroutine`, `function` or `entry`.
pub fn name_and_dummies(text: &str) -> Parsed<'_, Header> {
    let dummy = alt((name, tag("*").map(str::to_owned)));
    let dummies = opt(delimited(char('('), separated_list0(char(','), dummy), char(')')));
    let bind = || opt((tag("bind"), group));
    let result = opt(delimited(tag("result("), name, char(')')));
    let (rest, (name, dummies, _, result, _)) = (name, dummies, bind(), result, bind()).parse(text)?;
    Ok((rest, Header { name, dummies: dummies.unwrap_or_default(), result, ..Header::default() }))
}
