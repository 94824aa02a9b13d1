//! Parses one statement, without knowing what stands around it.
//!
//! Blanks are gone in both source forms and no word is reserved, so an assignment is tried first: `do10i=1.5` is one.

use nom::{
    Parser,
    branch::alt,
    bytes::complete::tag,
    character::complete::char,
    combinator::{eof, not, opt, recognize, rest, value},
    multi::{many0, separated_list0, separated_list1},
    sequence::{delimited, preceded, separated_pair, terminated},
};

use super::{
    declaration::{declaration, intrinsic_type, name_and_dummies, one_of_words},
    expression::{
        Parsed, argument, arguments, designator, expression, fail, group, iteration, label, list_item, name,
        skip_type_specifier, whole,
    },
    tree::{Action, Argument, Concurrent, Declaration, Expression, Guard, Iteration, LoopControl, Part, TypeSpecifier},
};

#[derive(Clone, Debug)]
pub enum Statement {
    Declaration(Declaration),
    Action(Action),
    /// `if`, `where` or `forall` with its one statement.
    Short(Opening, Box<Statement>),
    Opening(Opening),
    /// `else`, `else if`, `elsewhere`, `case` and their like, with the word that ends their construct.
    Branch(&'static str, Guard),
    /// With the word after `end`.
    End(&'static str),
}

#[derive(Clone, Debug)]
pub enum Opening {
    If(Expression),
    Where(Expression),
    Forall(Concurrent),
    /// With the label of its last statement.
    Do(Option<u32>, LoopControl),
    Select(Option<String>, Expression),
    Associate(Vec<(String, Expression)>),
    /// With its word, `block` or `critical`.
    Block(&'static str),
}

const CONSTRUCT_WORDS: [&str; 8] = ["if", "do", "select", "where", "forall", "associate", "block", "critical"];
const FILE_WORDS: [&str; 10] =
    ["read", "write", "open", "close", "inquire", "rewind", "backspace", "endfile", "flush", "wait"];

/// With the name of the construct that it opens.
pub fn statement(text: &str) -> (Option<String>, Statement) {
    let construct_name = terminated(name, (char(':'), not(char(':'))));
    if let Some((name, opening)) = whole((construct_name, opening), text) {
        return (Some(name), Statement::Opening(opening));
    }
    if let Some(assignment) = whole(assignment, text) {
        return (None, Statement::Action(assignment));
    }
    let parsed = whole(opening, text)
        .map(Statement::Opening)
        .or_else(|| whole(branch, text))
        .or_else(|| short_form(text, true))
        .or_else(|| whole(action, text).map(Statement::Action))
        .or_else(|| declaration(text).map(Statement::Declaration))
        .or_else(|| whole(end, text));
    (None, parsed.unwrap_or(Statement::Action(Action::Unreadable)))
}

fn end(text: &str) -> Parsed<'_, Statement> {
    delimited(tag("end"), |text| one_of_words(&CONSTRUCT_WORDS, text), opt(name)).map(Statement::End).parse(text)
}

fn condition(text: &str) -> Parsed<'_, Expression> {
    delimited(char('('), expression, char(')')).parse(text)
}

fn short_form(text: &str, may_be_if: bool) -> Option<Statement> {
    let mut head = alt((
        preceded(tag("if"), condition).map(Opening::If),
        preceded(tag("where"), condition).map(Opening::Where),
        preceded(tag("forall"), concurrent).map(Opening::Forall),
    ));
    let (rest, head) = head.parse(text).ok()?;
    let is_if = matches!(head, Opening::If(_));
    let inner = match whole(assignment, rest) {
        Some(assignment) => Statement::Action(assignment),
        None if !is_if || !may_be_if => return None,
        None => whole(action, rest).map(Statement::Action).or_else(|| short_form(rest, false))?,
    };
    Some(Statement::Short(head, Box::new(inner)))
}

fn opening(text: &str) -> Parsed<'_, Opening> {
    let association = || separated_pair(name, tag("=>"), expression);
    let selector = alt((
        association().map(|(name, selector)| Opening::Select(Some(name), selector)),
        name.map(|name| Opening::Select(Some(name.clone()), Expression::name(&name))),
    ));
    alt((
        delimited(tag("if"), condition, tag("then")).map(Opening::If),
        preceded(tag("where"), condition).map(Opening::Where),
        preceded(tag("forall"), concurrent).map(Opening::Forall),
        preceded(tag("selectcase"), condition).map(|selector| Opening::Select(None, selector)),
        delimited(alt((tag("selecttype("), tag("selectrank("))), selector, char(')')),
        delimited(tag("associate("), separated_list1(char(','), association()), char(')')).map(Opening::Associate),
        (|text| one_of_words(&["block", "critical"], text)).map(Opening::Block),
        do_statement,
    ))
    .parse(text)
}

fn do_statement(text: &str) -> Parsed<'_, Opening> {
    let control = alt((
        iteration.map(LoopControl::Counted),
        preceded(tag("while"), condition).map(LoopControl::While),
        preceded(tag("concurrent"), concurrent).map(LoopControl::Concurrent),
        value(LoopControl::Forever, eof),
    ));
    let (rest, (_, last_label, _, control)) = (tag("do"), opt(label), opt(char(',')), control).parse(text)?;
    Ok((rest, Opening::Do(last_label, control)))
}

fn concurrent(text: &str) -> Parsed<'_, Concurrent> {
    let (rest, inside) = group(text)?;
    let Some(listed) = whole(separated_list1(char(','), argument), skip_type_specifier(inside)) else {
        return fail(text);
    };
    let mut head = Concurrent { iterations: Vec::new(), mask: None, locals: Vec::new() };
    for Argument { keyword, value } in listed {
        match (keyword, value) {
            (Some(variable), Expression::Range(range)) => {
                let [Some(first), Some(last), step] = *range else { return fail(text) };
                head.iterations.push(Iteration { variable, first, last, step });
            }
            (None, mask) => head.mask = Some(mask),
            _ => return fail(text),
        }
    }
    let locality = |text| one_of_words(&["local_init", "local", "shared", "reduce", "default"], text);
    let (rest, localities) = many0((locality, group)).parse(rest)?;
    for (word, names) in localities.into_iter().filter(|(word, _)| word.starts_with("local")) {
        head.locals.extend(names.split(',').map(|name| (name.to_owned(), word == "local_init")));
    }
    Ok((rest, head))
}

fn branch(text: &str) -> Parsed<'_, Statement> {
    let select = |guard| ("select", guard);
    let default = (alt((tag("case"), tag("class"), tag("rank"))), tag("default"));
    let parsers = alt((
        delimited(tag("elseif"), condition, tag("then")).map(|condition| ("if", Guard::Condition(condition))),
        preceded(tag("elsewhere"), opt(condition))
            .map(|mask| ("where", mask.map_or(Guard::Otherwise, Guard::Condition))),
        value(("if", Guard::Otherwise), tag("else")),
        value(Guard::Otherwise, default).map(select),
        preceded(tag("case"), arguments).map(Guard::Case).map(select),
        value(Guard::Rank, (tag("rank"), group)).map(select),
        type_guard.map(select),
    ));
    terminated(parsers, opt(name)).map(|(word, guard)| Statement::Branch(word, guard)).parse(text)
}

fn type_guard(text: &str) -> Parsed<'_, Guard> {
    let (rest, (word, inside)) = (alt((tag("typeis"), tag("classis"))), group).parse(text)?;
    let derived = TypeSpecifier::Derived { name: inside.to_owned(), is_polymorphic: word == "classis" };
    Ok((rest, Guard::Type(whole(intrinsic_type, inside).unwrap_or(derived))))
}

fn assignment(text: &str) -> Parsed<'_, Action> {
    let (rest, (target, sign, value)) = (designator, alt((tag("=>"), tag("="))), expression).parse(text)?;
    match sign {
        "=>" => Ok((rest, Action::PointerAssignment(target, value))),
        _ => Ok((rest, Action::Assignment(target, value))),
    }
}

fn action(text: &str) -> Parsed<'_, Action> {
    let quiet = opt((tag(",quiet="), rest));
    alt((
        preceded(tag("call"), designator).map(|mut callee| {
            if !matches!(callee.parts.last(), Some(Part::Arguments(_))) {
                callee.parts.push(Part::Arguments(Vec::new()));
            }
            Action::Call(callee)
        }),
        allocate,
        preceded(tag("deallocate"), arguments).map(Action::Deallocate),
        preceded(tag("nullify"), arguments).map(Action::Nullify),
        go_to,
        preceded(tag("exit"), opt(name)).map(Action::Exit),
        preceded(tag("cycle"), opt(name)).map(Action::Cycle),
        preceded(tag("return"), opt(expression)).map(Action::Return),
        delimited((opt(tag("error")), tag("stop")), opt(expression), quiet).map(Action::Stop),
        value(
            Action::Continue,
            alt((
                tag("continue"),
                terminated(tag("pause"), opt(expression)),
                recognize((alt((tag("syncall"), tag("syncimages"), tag("syncmemory"))), opt(group))),
            )),
        ),
        preceded(tag("entry"), name_and_dummies).map(Action::Entry),
        input_output,
    ))
    .parse(text)
}

fn allocate(text: &str) -> Parsed<'_, Action> {
    let (inside, _) = tag("allocate(").parse(text)?;
    let objects = skip_type_specifier(inside);
    let (rest, mut listed) = terminated(separated_list1(char(','), argument), char(')')).parse(objects)?;
    if objects.len() < inside.len()
        && let Ok((_, TypeSpecifier::Character(Some(length)))) = intrinsic_type(inside)
    {
        listed.insert(0, Argument { keyword: Some("len".to_owned()), value: length });
    }
    Ok((rest, Action::Allocate(listed)))
}

fn go_to(text: &str) -> Parsed<'_, Action> {
    let labels = || separated_list1(char(','), label);
    let listed = || delimited(char('('), labels(), char(')'));
    let jump = |labels, selector, may_go_on| Action::GoTo { labels, selector, may_go_on };
    alt((
        preceded(tag("goto"), label).map(|label| jump(vec![label], None, false)),
        (tag("goto"), listed(), opt(char(',')), expression)
            .map(|(_, labels, _, index)| jump(labels, Some(index), true)),
        (tag("if"), condition, labels()).map(|(_, sign, labels)| jump(labels, Some(sign), false)),
    ))
    .parse(text)
}

fn input_output(text: &str) -> Parsed<'_, Action> {
    let (rest, keyword) = alt((value("print", tag("print")), |text| one_of_words(&FILE_WORDS, text))).parse(text)?;
    let (rest, control) = if keyword != "print" && rest.starts_with('(') {
        arguments(rest)?
    } else {
        // The short forms name a format, or a unit that is never a string. Both are only read.
        let (rest, first) = alt((value(Expression::Star, char('*')), expression)).parse(rest)?;
        (rest, vec![Argument { keyword: Some("fmt".to_owned()), value: first }])
    };
    let (rest, items) = preceded(opt(char(',')), separated_list0(char(','), list_item)).parse(rest)?;
    Ok((rest, Action::InputOutput { keyword, control, items }))
}
