//! Expands a macro that builds define in different ways, so that every way counts.
//!
//! Variants that are alike become one thing that is not known: an integer, a real number, an arithmetic type. Other
//! expressions become a `?:` whose condition is not followed. All else becomes the sides of an undecided branch.

use std::rc::Rc;

use super::{
    evaluate::evaluate,
    expand::{Expander, Failure, KeptName, Purpose, StandsFor, Stream, UNKNOWN_NUMBER},
    lex,
    macros::{Macro, Meaning, Meanings},
    token::{Kind, Token, group_length, is_parenthesised, spell},
};

/// Programs define these unless a system header has done so, with the same meaning.
const SYSTEM_MACROS: [&str; 6] = ["MIN", "MAX", "ABS", "min", "max", "abs"];
const INTEGER_TYPE_WORDS: [&str; 16] = [
    "char",
    "short",
    "int",
    "long",
    "signed",
    "unsigned",
    "size_t",
    "ptrdiff_t",
    "int8_t",
    "int16_t",
    "int32_t",
    "int64_t",
    "uint8_t",
    "uint16_t",
    "uint32_t",
    "uint64_t",
];
const REAL_TYPE_WORDS: [&str; 5] = ["float", "double", "_Complex", "_Float16", "__float128"];
/// Words that change nothing about who reads and writes what.
const HARMLESS_WORDS: [&str; 9] = [
    "restrict",
    "__restrict",
    "__restrict__",
    "inline",
    "__inline",
    "__inline__",
    "__forceinline",
    "__forceinline__",
    "register",
];
const ATTRIBUTE_WORDS: [&str; 4] = ["__attribute__", "__declspec", "alignas", "_Alignas"];
/// Attributes that call routines, give second names or change sizes.
const HARMFUL_ATTRIBUTES: [&str; 7] =
    ["cleanup", "constructor", "destructor", "alias", "vector_size", "packed", "thread"];

/// One use of such a macro.
struct Use<'a> {
    name: &'a Token,
    /// The definition that was read last. It tells this set of variants from others of the same name.
    latest: &'a Macro,
    since: usize,
    first_macro: usize,
    /// What each of the program's definitions makes of it.
    expansions: Vec<Vec<Token>>,
}

impl Expander<'_> {
    pub fn expand_variants(
        &mut self,
        name: &Token,
        meanings: &Meanings,
        since: usize,
        stream: &mut Stream,
        output: &mut Vec<Token>,
    ) -> Result<(), Failure> {
        let latest =
            meanings.definitions().max_by_key(|definition| definition.serial).ok_or(Failure::DependsOnBuild)?;
        let count = meanings.definitions().count();
        let functions = meanings.definitions().filter(|definition| definition.parameters.is_some()).count();
        if functions == count && !stream.is_next("(") {
            output.push(name.clone());
            return Ok(());
        }
        let is_always_defined = !meanings.all().contains(&Meaning::Undefined);
        if functions == 1 && count == 1 && is_always_defined && SYSTEM_MACROS.contains(&&*name.text) {
            return self.replace(name, latest, stream).map(drop);
        }
        if self.purpose != Purpose::Text {
            let is_operand = |definition: &Rc<Macro>| functions == 0 && is_operand(&definition.body);
            if self.purpose == Purpose::Spelling || !meanings.definitions().all(is_operand) {
                return Err(Failure::DependsOnBuild);
            }
            output.push(Token { kind: Kind::Constant(None), ..name.clone() });
            return Ok(());
        }

        let mut group = if functions > 0 && stream.is_next("(") { self.take_group(stream)? } else { Vec::new() };
        let first_macro = self.expanded.len();
        let mut used = Use { name, latest, since, first_macro, expansions: self.expansions(name, meanings, &group)? };
        let may_stay_as_written = count < meanings.all().len();
        // Where a build leaves the name as it is, it may be a routine or a variable. Only a qualifier shows that it is not.
        let is_only_a_macro = if functions == 0 { is_always_defined } else { !may_stay_as_written };
        let has_words =
            used.expansions.iter().any(|tokens| !tokens.is_empty()) || HARMLESS_WORDS.contains(&&*name.text);
        let before = output.last().map(|token| token.text.clone()).or(self.before.clone());
        let alike = if !is_only_a_macro && (!has_words || self.is_declared_too(name, before.as_deref())) {
            None
        } else if functions == 0 {
            self.one_for_all(&used)
        } else {
            common_qualifiers(&used.expansions).filter(|_| functions == count)
        };
        let mut tokens = if let Some(tokens) = alike {
            tokens
        } else {
            if group.is_empty() && stream.is_next("(") {
                group = self.take_group(stream)?;
                used.expansions = self.expansions(name, meanings, &group)?;
            }
            // Each variant is expanded on its own, so a macro at its end would miss the arguments that follow.
            let ends_in_macro =
                |tokens: &Vec<Token>| tokens.last().is_some_and(|last| Self::may_change(last, self.macros));
            if stream.is_next("(") && used.expansions.iter().any(ends_in_macro) {
                return Err(Failure::DependsOnBuild);
            }
            if may_stay_as_written {
                let written = Token { kind: Kind::FinalName, ..name.clone() };
                used.expansions.push([vec![written], self.expand_all(&group)?].concat());
            }
            self.all_variants(used, before.as_deref(), stream)
        };
        self.pay_for(&tokens)?;
        if let Some(first) = tokens.first_mut() {
            first.is_spaced = name.is_spaced || !self.syntax.is_fortran();
        }
        output.extend(tokens);
        Ok(())
    }

    /// Whether the name has stood in the text for itself, or follows a type here.
    fn is_declared_too(&self, name: &Token, before: Option<&str>) -> bool {
        let is_plain = |name: &str| self.macros.plain_names.contains(name);
        let in_other_case = || is_plain(&name.text.to_ascii_lowercase()) || is_plain(&name.text.to_ascii_uppercase());
        is_plain(&name.text)
            || (self.syntax.is_fortran() && in_other_case())
            || before.is_some_and(|word| INTEGER_TYPE_WORDS.contains(&word) || REAL_TYPE_WORDS.contains(&word))
    }

    fn expansions(&mut self, name: &Token, meanings: &Meanings, group: &[Token]) -> Result<Vec<Vec<Token>>, Failure> {
        meanings.definitions().map(|definition| self.expand_as(name, definition, group)).collect()
    }

    /// One thing that stands for all variants of an object-like macro, also for those that the build may give it.
    fn one_for_all(&mut self, used: &Use) -> Option<Vec<Token>> {
        let all = |test: &dyn Fn(&[Token]) -> bool| used.expansions.iter().all(|tokens| test(tokens));
        let integer = StandsFor::Integer(None);
        if all(&|tokens| is_operand(tokens) && evaluate(tokens).is_some()) {
            return Some(vec![self.kept_name(used, integer, None)]);
        }
        if all(&|tokens| tokens.split(|token| token.is("*")).all(is_operand) && evaluate(tokens).is_some()) {
            // With `#define N 4*256`, `x / N` multiplies by 256. Two factors keep that meaning.
            let times = used.name.replaced(Kind::Punctuation, "*");
            return Some(vec![
                self.kept_name(used, integer, Some("a")),
                times,
                self.kept_name(used, integer, Some("b")),
            ]);
        }
        // The values of real numbers, strings and MPI's handles are not followed, so any one stands for all.
        let is_fortran = self.syntax.is_fortran();
        let is_string = |token: &Token| token.kind == Kind::Quoted && (is_fortran || token.text.ends_with('"'));
        if all(&|tokens| matches!(tokens, [only] if is_string(only) || only.text.starts_with("MPI_"))) {
            return used.expansions.first().cloned();
        }
        let is_arithmetic = |token: &Token| matches!(token.kind, Kind::Number | Kind::Constant(_) | Kind::Punctuation);
        if all(&|tokens| is_operand(tokens) && tokens.iter().all(is_arithmetic)) {
            return used.expansions.iter().find(|tokens| tokens.iter().any(is_real_literal)).cloned();
        }
        if is_fortran {
            let keyword = ["real", "complex", "integer"]
                .into_iter()
                .find(|keyword| all(&|tokens| is_fortran_type(tokens, keyword)))?;
            let kind = self.kept_name(used, integer, None);
            return Some(lex::piece(&format!("{keyword}(kind={})", kind.text), self.syntax));
        }
        let is_integer_word = |token: &Token| INTEGER_TYPE_WORDS.contains(&&*token.text);
        let is_type_word = |token: &Token| is_integer_word(token) || REAL_TYPE_WORDS.contains(&&*token.text);
        if all(&|tokens| !tokens.is_empty() && tokens.iter().all(is_type_word)) {
            let is_integer = all(&|tokens| tokens.iter().all(is_integer_word));
            return Some(vec![self.kept_name(used, StandsFor::Type { is_integer }, None)]);
        }
        common_qualifiers(&used.expansions)
    }

    /// The macro's own name if that can stay, or else one that is made up. `part` tells the factors of one macro apart.
    fn kept_name(&mut self, used: &Use, stands_for: StandsFor, part: Option<&str>) -> Token {
        let span = used.latest.span;
        let mut kept =
            KeptName { name: used.name.text.clone(), stands_for, span, position: used.since, macros: Vec::new() };
        if part.is_some() || self.syntax.is_fortran() || self.macros.contested.contains(&kept.name) {
            let name = kept.name.to_ascii_lowercase();
            kept.name = format!("build_{name}_{}_{}{}", span.file.0, span.line, part.unwrap_or("")).into();
        } else {
            kept.macros = self.expanded[used.first_macro..].to_vec();
        }
        let kind = if matches!(stands_for, StandsFor::Integer(_)) { Kind::Constant(None) } else { Kind::TypeName };
        let token = Token { kind, text: kept.name.clone(), ..used.name.clone() };
        self.kept.push(kept);
        token
    }

    fn all_variants(&mut self, used: Use, before: Option<&str>, stream: &mut Stream) -> Vec<Token> {
        let Use { name, mut expansions, .. } = used;
        let punctuation = |text: &str| Token { is_spaced: true, ..name.replaced(Kind::Punctuation, text) };
        let mut tokens = Vec::new();
        let is_c = !self.syntax.is_fortran();
        if is_c && expansions.iter().all(|tokens| is_postfix_expression(tokens)) {
            let last = expansions.pop().unwrap_or_default();
            tokens.push(punctuation("("));
            for expansion in expansions {
                tokens.extend([name.replaced(Kind::Number, UNKNOWN_NUMBER), punctuation("?")]);
                tokens.extend(expansion);
                tokens.push(punctuation(":"));
            }
            tokens.extend(last);
            tokens.push(punctuation(")"));
            return tokens;
        }
        // Each side gets the `;` that follows, so that it is a whole statement. The body of an `if` or a loop gets braces.
        let semicolon = if is_c && stream.is_next(";") { self.take(stream) } else { None };
        let needs_braces = semicolon.is_some()
            && matches!(before, Some(")" | "else"))
            && expansions.iter().all(|tokens| is_one_statement(tokens));
        tokens.extend(needs_braces.then(|| punctuation("{")));
        // No parser takes this for anything, should it end up in the string of a `_Pragma`.
        let mark = |kind| name.replaced(kind, "@");
        for (index, expansion) in expansions.into_iter().enumerate() {
            tokens.push(mark(if index == 0 { Kind::FirstSide } else { Kind::NextSide }));
            tokens.extend(expansion);
            tokens.extend(semicolon.clone());
        }
        tokens.push(mark(Kind::EndOfSides));
        tokens.extend(needs_braces.then(|| punctuation("}")));
        tokens
    }
}

/// Whether the tokens are one operand whatever stands around them.
fn is_operand(tokens: &[Token]) -> bool {
    match tokens {
        [only] => only.kind != Kind::Punctuation,
        [sign, number] if sign.is("-") => number.kind == Kind::Number,
        _ => is_parenthesised(tokens),
    }
}

/// An operand with any calls and subscripts after it.
fn is_postfix_expression(tokens: &[Token]) -> bool {
    let Some(first) = tokens.first() else { return false };
    let is_keyword =
        matches!(&*first.text, "if" | "for" | "while" | "switch" | "return" | "break" | "continue" | "throw");
    if is_keyword || first.is("[") || tokens.iter().any(|token| token.is_side_mark() || token.kind == Kind::Pragma) {
        return false;
    }
    let mut rest = if first.kind == Kind::Punctuation { tokens } else { &tokens[1..] };
    while let Some(length) = group_length(rest) {
        rest = &rest[length..];
    }
    rest.is_empty()
}

/// Whether the tokens and a `;` are one statement, to which no `else` that follows can belong.
fn is_one_statement(tokens: &[Token]) -> bool {
    let mut depth = 0;
    for (index, token) in tokens.iter().enumerate() {
        depth += i32::from(token.is("(") || token.is("{")) - i32::from(token.is(")") || token.is("}"));
        let ends_block = token.is("}") && index + 1 < tokens.len() && !tokens[0].is("do");
        if depth == 0 && (token.is(";") || token.is("if") || ends_block) {
            return false;
        }
    }
    true
}

fn is_real_literal(token: &Token) -> bool {
    let digits = token.text.split('_').next().unwrap_or("").to_ascii_lowercase();
    token.kind == Kind::Number && !digits.starts_with("0x") && digits.contains(['.', 'e', 'd'])
}

fn is_fortran_type(tokens: &[Token], keyword: &str) -> bool {
    let text = spell(tokens, crate::program::Syntax::FreeFortran).to_ascii_lowercase().replace(' ', "");
    if matches!((keyword, &*text), ("real", "doubleprecision") | ("complex", "doublecomplex")) {
        return true;
    }
    let Some((first, kind)) = tokens.split_first() else { return false };
    let is_kind = kind.is_empty() || is_parenthesised(kind) || matches!(kind, [star, _] if star.is("*"));
    first.text.eq_ignore_ascii_case(keyword) && is_kind
}

/// What is left of the variants without their harmless qualifiers, if that is no more than `static` or `const` in all.
fn common_qualifiers(expansions: &[Vec<Token>]) -> Option<Vec<Token>> {
    let mut common: Option<Vec<Token>> = None;
    for tokens in expansions {
        let is_also_for_host = tokens.iter().any(|token| token.is("__host__"));
        let (mut left, mut rest) = (Vec::new(), &tokens[..]);
        while let Some(token) = rest.split_off_first() {
            if ATTRIBUTE_WORDS.contains(&&*token.text) {
                let attribute = rest.split_off(..group_length(rest)?)?;
                if attribute.iter().any(|token| HARMFUL_ATTRIBUTES.contains(&token.text.trim_matches('_'))) {
                    return None;
                }
            } else if token.is("static") || token.is("const") {
                left.push(token.clone());
            } else if !HARMLESS_WORDS.contains(&&*token.text)
                && !(is_also_for_host && (token.is("__host__") || token.is("__device__")))
            {
                return None;
            }
        }
        let first = common.get_or_insert_with(|| left.clone());
        if !first.iter().map(|token| &token.text).eq(left.iter().map(|token| &token.text)) {
            return None;
        }
    }
    common
}
