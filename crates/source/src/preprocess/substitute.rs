//! Puts a macro's arguments into its body, with `#`, `##` and `__VA_OPT__`.

use std::ops::Range;

use super::{
    expand::{Expander, Failure, Purpose},
    lex,
    macros::Macro,
    token::{Kind, Token, group_length, spell},
};

struct Argument<'a> {
    written: &'a [Token],
    /// Made when it is first needed.
    expanded: Option<Vec<Token>>,
}

impl Expander<'_> {
    /// `group` is the arguments in their brackets.
    pub fn substitute(&mut self, definition: &Macro, group: &[Token]) -> Result<Vec<Token>, Failure> {
        self.pay_for(&definition.body)?;
        let mut arguments = split_arguments(definition, group).ok_or(Failure::Malformed)?;
        self.substitute_part(definition, 0..definition.body.len(), &mut arguments)
    }

    fn substitute_part(
        &mut self,
        definition: &Macro,
        part: Range<usize>,
        arguments: &mut [Argument],
    ) -> Result<Vec<Token>, Failure> {
        let body = &definition.body[..part.end];
        let is_whole_body = part.start == 0;
        let mut output: Vec<Token> = Vec::new();
        // Whether `##` stands before this operand, and whether there is a token to its left to paste it to.
        let (mut follows_paste, mut has_left_side) = (false, false);
        let mut index = part.start;
        while let Some(token) = body.get(index) {
            let parameter = definition.parameter_at[index];
            index += 1;
            if token.is("##") {
                follows_paste = true;
                continue;
            }
            let quoted = definition.parameter_at.get(index).copied().flatten().filter(|_| token.is("#"));
            let mut operand = if let Some(parameter) = quoted {
                index += 1;
                vec![self.stringified(token, arguments[parameter].written)?]
            } else if let Some(parameter) = parameter {
                let is_pasted = follows_paste || body.get(index).is_some_and(|next| next.is("##"));
                let is_rest = definition.is_variadic && parameter + 1 == arguments.len();
                if follows_paste && has_left_side && is_rest && output.last().is_some_and(|last| last.is(",")) {
                    // GNU's `, ## __VA_ARGS__` pastes nothing, and drops the comma if there are no arguments.
                    output.pop_if(|_| arguments[parameter].written.is_empty());
                    has_left_side = false;
                }
                self.argument_tokens(&mut arguments[parameter], is_pasted)?
            } else if token.is("__VA_OPT__") && definition.is_variadic && is_whole_body {
                let length = group_length(&body[index..]).ok_or(Failure::Malformed)?;
                let inside = index + 1..index + length - 1;
                index += length;
                let is_left_out = arguments.last().is_none_or(|rest| rest.written.is_empty());
                if is_left_out { Vec::new() } else { self.substitute_part(definition, inside, arguments)? }
            } else {
                vec![token.clone()]
            };
            if let Some(first) = operand.first_mut() {
                first.is_spaced = token.is_spaced && !follows_paste;
            }
            let is_empty = operand.is_empty();
            if let Some(left) = output.pop_if(|_| follows_paste && has_left_side && !is_empty) {
                let right = operand.remove(0);
                output.extend(self.paste(left, right)?);
            }
            output.extend(operand);
            has_left_side = !is_empty || (follows_paste && has_left_side);
            follows_paste = false;
        }
        Ok(output)
    }

    fn argument_tokens(&mut self, argument: &mut Argument, is_pasted: bool) -> Result<Vec<Token>, Failure> {
        if !is_pasted && argument.expanded.is_none() {
            argument.expanded = Some(self.expand_all(argument.written)?);
        }
        let tokens = argument.expanded.as_deref().filter(|_| !is_pasted).unwrap_or(argument.written);
        self.pay_for(tokens)?;
        Ok(tokens.to_vec())
    }

    /// Constants stay names here. No front end reads a string, but for that of a `_Pragma`.
    fn stringified(&mut self, hash: &Token, argument: &[Token]) -> Result<Token, Failure> {
        let text = spell(argument, self.syntax).replace('\\', "\\\\").replace('"', "\\\"");
        let string = hash.replaced(Kind::Quoted, &format!("\"{text}\""));
        self.pay_for(std::slice::from_ref(&string))?;
        Ok(string)
    }

    fn paste(&mut self, left: Token, right: Token) -> Result<Vec<Token>, Failure> {
        let text = self.true_spelling(&left)? + &self.true_spelling(&right)?;
        let mut pasted = lex::piece(&text, self.syntax);
        self.pay_for(&pasted)?;
        let has_constant = [&left, &right].iter().any(|token| matches!(token.kind, Kind::Constant(_)));
        if pasted.len() != 1 && !has_constant && !self.syntax.is_fortran() {
            return Err(Failure::Malformed);
        }
        if let Some(first) = pasted.first_mut() {
            (first.is_spaced, first.span) = (left.is_spaced, left.span);
        }
        Ok(pasted)
    }

    /// What a compiler has in the place of this token.
    fn true_spelling(&mut self, token: &Token) -> Result<String, Failure> {
        match token.kind {
            Kind::Constant(Some(_)) => {
                let purpose = std::mem::replace(&mut self.purpose, Purpose::Spelling);
                let expansion = self.expand_all(&[Token { kind: Kind::Name, ..token.clone() }]);
                self.purpose = purpose;
                Ok(spell(&expansion?, self.syntax))
            }
            Kind::Constant(None) | Kind::TypeName => Err(Failure::DependsOnBuild),
            _ if token.is_side_mark() => Err(Failure::DependsOnBuild),
            // `__LINE__` is pasted to make a name that no other line has.
            Kind::LineNumber => Ok(self.position.to_string()),
            _ => Ok(token.text.to_string()),
        }
    }
}

fn split_arguments<'a>(definition: &Macro, group: &'a [Token]) -> Option<Vec<Argument<'a>>> {
    let Some(parameters) = &definition.parameters else { return Some(Vec::new()) };
    let inside = &group[1..group.len() - 1];
    if parameters.is_empty() {
        return inside.is_empty().then(Vec::new);
    }
    let (mut written, mut start, mut depth) = (Vec::new(), 0, 0);
    for (index, token) in inside.iter().enumerate() {
        depth += i32::from(token.is("(") || token.kind == Kind::FirstSide);
        depth -= i32::from(token.is(")") || token.kind == Kind::EndOfSides);
        let takes_the_rest = definition.is_variadic && written.len() + 1 == parameters.len();
        if depth == 0 && token.is(",") && !takes_the_rest {
            written.push(&inside[start..index]);
            start = index + 1;
        }
    }
    written.push(&inside[start..]);
    if definition.is_variadic && written.len() + 1 == parameters.len() {
        written.push(&[]);
    }
    let arguments = written.iter().map(|written| Argument { written, expanded: None });
    (written.len() == parameters.len()).then(|| arguments.collect())
}
