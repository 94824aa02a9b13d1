//! Expands macros.
//!
//! A use of a macro is replaced by its body, which goes back on the stream to be read again, followed by a mark for its
//! end. Until that mark is passed the macro is active, and its name is not expanded. Arguments are expanded on their own
//! first. A macro that stands for an integer is put back as its name, and one that builds define differently is left to
//! `variants`.

use std::rc::Rc;

use super::{
    evaluate::evaluate,
    macros::{Macro, Macros, Meaning},
    token::{Kind, Token, cost, is_parenthesised, spell},
};
use crate::program::{Span, Syntax};

/// How many macros may be in the middle of their expansion.
const MAX_ACTIVE_MACROS: usize = 200;
/// How deep macros may be used in the arguments of others. This limits the stack.
const MAX_ARGUMENT_DEPTH: usize = 64;
/// The most that one use of a macro may cost.
pub const MAX_COST_OF_USE: usize = 250_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// For a front end.
    Text,
    /// For `#if`: `defined` is an operator, and the names that are left become constants.
    Condition,
    /// For a file name or a pasted token: nothing stays a name, and nothing may depend on the build.
    Spelling,
}

#[derive(Clone, Debug)]
pub enum Failure {
    TooDeep,
    TooLarge,
    /// Its arguments do not fit, or `##` makes no token.
    Malformed,
    DependsOnBuild,
}

/// A macro that stays a name.
pub struct KeptName {
    /// As it stands in the text.
    pub name: Rc<str>,
    pub stands_for: StandsFor,
    pub span: Span,
    pub position: usize,
    /// The macros whose definitions give it its meaning, itself first. Empty for a name that is made up.
    pub macros: Vec<Rc<str>>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum StandsFor {
    Integer(Option<i64>),
    Type { is_integer: bool },
}

pub struct Stream<'t> {
    /// The tokens of the source that are not yet read.
    pub rest: &'t [Token],
    /// What macros have put back, last first. `None` marks the end of a macro.
    pending: Vec<Option<Token>>,
}

impl<'t> Stream<'t> {
    pub fn new(tokens: &'t [Token]) -> Self {
        Stream { rest: tokens, pending: Vec::new() }
    }

    pub fn is_next(&self, text: &str) -> bool {
        let mut coming = self.pending.iter().rev().flatten().chain(self.rest);
        coming.find(|token| !token.is_layout()).is_some_and(|token| token.is(text))
    }
}

pub struct Expander<'m> {
    pub macros: &'m Macros,
    pub position: usize,
    pub syntax: Syntax,
    pub purpose: Purpose,
    pub budget: usize,
    pub kept: Vec<KeptName>,
    /// The token before the use that is expanded.
    pub before: Option<Rc<str>>,
    active: Vec<Rc<str>>,
    depth: usize,
    /// Every macro that was expanded so far.
    pub expanded: Vec<Rc<str>>,
}

impl<'m> Expander<'m> {
    pub fn new(macros: &'m Macros, position: usize, syntax: Syntax, purpose: Purpose, budget: usize) -> Self {
        let (kept, active, expanded) = (Vec::new(), Vec::new(), Vec::new());
        Expander { macros, position, syntax, purpose, budget, kept, before: None, active, depth: 0, expanded }
    }

    /// Whether a token of the source needs [`Expander::expand_next`], or stands for itself.
    pub fn may_change(token: &Token, macros: &Macros) -> bool {
        token.kind == Kind::Name
            && (is_built_in(&token.text)
                || macros.at(&token.text, usize::MAX).is_some_and(|change| change.1.may_expand()))
    }

    /// One line of text, unless the variants of a macro would need several.
    pub fn expand_to_text(&mut self, tokens: &[Token]) -> Option<String> {
        let expanded = self.expand_all(tokens).ok()?;
        let is_plain = !expanded.iter().any(|token| token.is_side_mark() || token.kind == Kind::Pragma);
        is_plain.then(|| spell(&expanded, self.syntax))
    }

    pub fn expand_all(&mut self, tokens: &[Token]) -> Result<Vec<Token>, Failure> {
        self.expand_stream(Stream::new(tokens))
    }

    /// Expands a use by one definition, on its own. `group` is the arguments in their brackets, or nothing.
    pub fn expand_as(&mut self, name: &Token, definition: &Macro, group: &[Token]) -> Result<Vec<Token>, Failure> {
        let mut stream = Stream::new(group);
        if !self.replace(name, definition, &mut stream)? {
            return Ok(vec![Token { kind: Kind::FinalName, ..name.clone() }]);
        }
        self.expand_stream(stream)
    }

    fn expand_stream(&mut self, mut stream: Stream) -> Result<Vec<Token>, Failure> {
        if self.depth == MAX_ARGUMENT_DEPTH {
            return Err(Failure::TooDeep);
        }
        self.depth += 1;
        let before = self.before.take();
        let mut output = Vec::new();
        while !stream.rest.is_empty() || !stream.pending.is_empty() {
            self.expand_next(&mut stream, &mut output)?;
        }
        self.before = before;
        self.depth -= 1;
        Ok(output)
    }

    /// Expands the next token of the source, with all that its expansion takes in after it.
    pub fn expand_next(&mut self, stream: &mut Stream, output: &mut Vec<Token>) -> Result<(), Failure> {
        loop {
            if let Some(token) = self.take(stream) {
                self.expand_token(token, stream, output)?;
            }
            self.pass_ends_of_macros(stream);
            if stream.pending.is_empty() {
                return Ok(());
            }
        }
    }

    fn pass_ends_of_macros(&mut self, stream: &mut Stream) {
        while stream.pending.pop_if(|entry| entry.is_none()).is_some() {
            self.active.pop();
        }
    }

    /// The next token that is not Fortran's layout.
    pub fn take(&mut self, stream: &mut Stream) -> Option<Token> {
        self.pass_ends_of_macros(stream);
        let mut is_spaced = false;
        loop {
            let mut token = stream.pending.pop().flatten().or_else(|| stream.rest.split_off_first().cloned())?;
            if token.is_layout() {
                is_spaced = true;
                continue;
            }
            token.is_spaced |= is_spaced;
            if token.kind == Kind::Name && self.active.contains(&token.text) {
                token.kind = Kind::FinalName;
            }
            return Some(token);
        }
    }

    /// The next tokens, from `(` through its `)`.
    pub fn take_group(&mut self, stream: &mut Stream) -> Result<Vec<Token>, Failure> {
        let (mut group, mut depth) = (Vec::new(), 0);
        loop {
            let token = self.take(stream).ok_or(Failure::Malformed)?;
            self.pay_for(std::slice::from_ref(&token))?;
            depth += i32::from(token.is("(")) - i32::from(token.is(")"));
            if !(self.syntax.is_fortran() && token.is("&")) {
                group.push(token);
            }
            if depth == 0 {
                return Ok(group);
            }
        }
    }

    pub fn pay_for(&mut self, tokens: &[Token]) -> Result<(), Failure> {
        let left = self.budget.checked_sub(cost(tokens));
        self.budget = left.unwrap_or(0);
        left.map(drop).ok_or(Failure::TooLarge)
    }

    fn expand_token(&mut self, token: Token, stream: &mut Stream, output: &mut Vec<Token>) -> Result<(), Failure> {
        if token.kind != Kind::Name {
            output.push(token);
            return Ok(());
        }
        let macros = self.macros;
        let change = macros.at(&token.text, self.position).filter(|change| change.1.may_expand());
        let Some((since, meanings)) = change else {
            output.push(self.other_name(token, stream)?);
            return Ok(());
        };
        let [Meaning::Defined(definition)] = meanings.all() else {
            return self.expand_variants(&token, meanings, *since, stream, output);
        };
        if self.may_stay_a_name(&token, definition) {
            output.extend(self.constant_or_expansion(&token, definition, *since)?);
        } else if !self.replace(&token, definition, stream)? {
            output.push(token);
        }
        Ok(())
    }

    /// Puts the macro's body on the stream, unless it needs arguments and none follow.
    pub fn replace(&mut self, name: &Token, definition: &Macro, stream: &mut Stream) -> Result<bool, Failure> {
        let mut group = Vec::new();
        if definition.parameters.is_some() {
            if !stream.is_next("(") {
                return Ok(false);
            }
            group = self.take_group(stream)?;
        }
        let mut body = self.substitute(definition, &group)?;
        if self.active.len() == MAX_ACTIVE_MACROS {
            return Err(Failure::TooDeep);
        }
        self.pay_for(std::slice::from_ref(name))?;
        if let Some(first) = body.first_mut() {
            first.is_spaced = name.is_spaced;
        }
        self.active.push(name.text.clone());
        self.expanded.push(name.text.clone());
        stream.pending.push(None);
        stream.pending.extend(body.into_iter().rev().map(Some));
        Ok(true)
    }

    /// Fortran's names have no case, so there a macro's name could not be told from a variable's.
    fn may_stay_a_name(&self, name: &Token, definition: &Macro) -> bool {
        self.purpose == Purpose::Text
            && !self.syntax.is_fortran()
            && definition.parameters.is_none()
            && !self.macros.contested.contains(&name.text)
            && (matches!(&definition.body[..], [only] if only.kind == Kind::Number)
                || is_parenthesised(&definition.body))
    }

    fn constant_or_expansion(&mut self, name: &Token, definition: &Macro, since: usize) -> Result<Vec<Token>, Failure> {
        let first_macro = self.expanded.len();
        let expansion = self.expand_as(name, definition, &[])?;
        let Some(value) = evaluate(&expansion).and_then(|integer| integer.value) else {
            return Ok(expansion);
        };
        self.kept.push(KeptName {
            name: name.text.clone(),
            stands_for: StandsFor::Integer(Some(value)),
            span: definition.span,
            position: since,
            macros: self.expanded[first_macro..].to_vec(),
        });
        Ok(vec![Token { kind: Kind::Constant(Some(value)), ..name.clone() }])
    }

    /// A name that the program does not define as a macro.
    fn other_name(&mut self, name: Token, stream: &mut Stream) -> Result<Token, Failure> {
        if self.purpose == Purpose::Condition {
            let value = self.value_in_condition(&name, stream)?;
            return Ok(Token { kind: Kind::Constant(value), ..name });
        }
        Ok(match &*name.text {
            // A patch moves lines, so these values are not followed, as those of real numbers are not.
            "__LINE__" | "__COUNTER__" if !self.syntax.is_fortran() => name.replaced(Kind::LineNumber, UNKNOWN_NUMBER),
            "__LINE__" => name.replaced(Kind::Number, &name.span.line.to_string()),
            "__FILE__" | "__DATE__" | "__TIME__" => name.replaced(Kind::Quoted, "\"?\""),
            "_Pragma" if stream.is_next("(") => {
                let group = self.take_group(stream)?;
                let [_, string, _] = &self.expand_all(&group)?[..] else { return Err(Failure::Malformed) };
                name.replaced(Kind::Pragma, &unquote(&string.text).ok_or(Failure::Malformed)?)
            }
            _ => name,
        })
    }

    fn value_in_condition(&mut self, name: &Token, stream: &mut Stream) -> Result<Option<i64>, Failure> {
        let group = if stream.is_next("(") { self.take_group(stream)? } else { Vec::new() };
        if name.is("defined") {
            let operand = group.get(1).cloned().or_else(|| self.take(stream)).ok_or(Failure::Malformed)?;
            return Ok(self.macros.meanings_at(&operand.text, self.position).is_defined().map(i64::from));
        }
        if self.syntax == Syntax::Cpp && (name.is("true") || name.is("false")) {
            return Ok(Some(i64::from(name.is("true"))));
        }
        let is_undefined = self.macros.meanings_at(&name.text, self.position).is_defined() == Some(false);
        Ok(is_undefined.then_some(0))
    }
}

/// A real number, whose value no front end follows.
pub const UNKNOWN_NUMBER: &str = "0.5";

fn is_built_in(name: &str) -> bool {
    matches!(name, "_Pragma" | "__LINE__" | "__COUNTER__" | "__FILE__" | "__DATE__" | "__TIME__")
}

fn unquote(string: &str) -> Option<String> {
    let mut inside = string.split_once('"')?.1.strip_suffix('"')?.chars().peekable();
    let mut text = String::new();
    while let Some(character) = inside.next() {
        let escaped = inside.next_if(|next| character == '\\' && matches!(next, '\\' | '"'));
        text.push(escaped.unwrap_or(character));
    }
    Some(text)
}
