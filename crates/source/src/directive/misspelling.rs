//! Tells a directive with a misspelt start from a comment, a directive that is switched off, and another compiler's pragma.
//!
//! A line counts only if its start is a known slip and the rest reads as a directive.

use std::ops::Range;

use offlens_model::ProgrammingModel::{self, OpenAcc, OpenMp};

use super::{
    grammar::Grammar,
    is_name_byte,
    lines::{blanks, code_length, fortran_directive_at},
    parse_text,
};
use crate::program::{FileId, Span, Syntax};

const OPENMP_SLIPS: &[&str] = &["omp", "opm", "mop", "pmo", "mpo", "om", "op", "ompp", "oomp", "ommp", "0mp", "onp"];
const OPENACC_SLIPS: &[&str] = &["acc", "ac", "aac", "cac", "accc", "aacc", "oacc"];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Misspelling {
    /// The models in which the rest of the line is a directive. There are two for `#pragma atomic`.
    pub models: Vec<ProgrammingModel>,
    /// The bytes of the line from `#` or the comment's mark up to the directive's name.
    pub start: Range<usize>,
    /// The words of the directive's name.
    pub words: Vec<&'static str>,
}

/// Whether a whole line, which is no directive, seems meant as one.
pub fn looks_misspelt(line: &[u8], syntax: Syntax) -> bool {
    misspelling(line, syntax).is_some()
}

pub fn misspelling(line: &[u8], syntax: Syntax) -> Option<Misspelling> {
    let line = line.split(|byte| *byte == b'\n').next()?;
    let (model, name_start) = if syntax.is_fortran() { fortran_slip(line, syntax)? } else { c_slip(line)? };
    let name_start = name_start + blanks(&line[name_start..]);
    let text = without_comment(&line[name_start..], syntax);
    let mut found = Misspelling { models: Vec::new(), start: blanks(line)..name_start, words: Vec::new() };
    for candidate in [OpenMp, OpenAcc] {
        let Some((words, has_clauses)) = read_as_directive(text, Grammar { model: candidate, syntax }) else {
            continue;
        };
        if model == Some(candidate) || (model.is_none() && is_no_other_pragma(&words, has_clauses)) {
            found.models.push(candidate);
            found.words = words;
        }
    }
    (!found.models.is_empty()).then_some(found)
}

/// The model that is meant, unless its word is missing, and where the directive's name starts.
fn c_slip(line: &[u8]) -> Option<(Option<ProgrammingModel>, usize)> {
    let rest = line.trim_ascii_start().strip_prefix(b"#")?.trim_ascii_start().strip_prefix(b"pragma")?;
    let word_start = line.len() - rest.trim_ascii_start().len();
    let word = leading_word(&line[word_start..]);
    if word == b"omp" || word == b"acc" {
        return None;
    }
    Some(match slipped_model(word) {
        Some((model, length)) => (Some(model), word_start + length),
        None => (None, word_start),
    })
}

fn fortran_slip(line: &[u8], syntax: Syntax) -> Option<(Option<ProgrammingModel>, usize)> {
    if fortran_directive_at(line, 0, syntax).is_some() {
        return None;
    }
    let is_fixed_comment = syntax == Syntax::FixedFortran && matches!(line.first(), Some(b'c' | b'C' | b'*'));
    let text = line.trim_ascii_start();
    let after_mark = if is_fixed_comment { &line[1..] } else { text.strip_prefix(b"!").or(text.strip_prefix(b"$!"))? };
    // Without a dollar sign, `! omp parallel` is prose, and so is `!OpenMP parallel`.
    let rest = match after_mark.trim_ascii_start().strip_prefix(b"$") {
        Some(after_dollar) => after_dollar.trim_ascii_start(),
        None if matches!(&*leading_word(after_mark).to_ascii_lowercase(), b"omp" | b"acc") => after_mark,
        None => return None,
    };
    let (model, length) = slipped_model(leading_word(rest))?;
    let end = line.len() - rest.len() + length;
    Some((Some(model), end + usize::from(line.get(end) == Some(&b'$'))))
}

fn leading_word(text: &[u8]) -> &[u8] {
    &text[..text.iter().take_while(|byte| is_name_byte(**byte) && **byte != b'$').count()]
}

/// The model that a word is meant to name, and how much of the word names it: three letters of `ompparallel`.
fn slipped_model(word: &[u8]) -> Option<(ProgrammingModel, usize)> {
    let word = String::from_utf8_lossy(word).to_ascii_lowercase();
    for (model, slips, full_name) in [(OpenMp, OPENMP_SLIPS, "openmp"), (OpenAcc, OPENACC_SLIPS, "openacc")] {
        if slips.contains(&word.as_str()) || word == full_name {
            return Some((model, word.len()));
        }
        if let Some(rest) = word.strip_prefix(slips[0]) {
            return Some((model, slips[0].len() + usize::from(rest.starts_with('_'))));
        }
    }
    None
}

fn without_comment(text: &[u8], syntax: Syntax) -> &[u8] {
    if syntax.is_fortran() {
        return text[..code_length(text)].trim_ascii();
    }
    text[..text.windows(2).position(|pair| pair == b"//" || pair == b"/*").unwrap_or(text.len())].trim_ascii()
}

/// The words of the directive, and whether clauses follow. Of a line that is continued, only the start must fit.
fn read_as_directive(text: &[u8], grammar: Grammar) -> Option<(Vec<&'static str>, bool)> {
    let (rest, words) = grammar.name(text).ok()?;
    let rest = rest.trim_ascii_start();
    if let Some(clauses) = rest.strip_suffix(b"&").or(rest.strip_suffix(b"\\")) {
        return (clauses.is_empty() || grammar.clause_name(clauses).is_ok()).then_some((words, true));
    }
    let model_word = if grammar.model == OpenMp { "omp" } else { "acc" };
    let nowhere = Span { file: FileId(0), start: 0, end: 0, line: 1 };
    parse_text(&format!("{model_word} {}", String::from_utf8_lossy(text)), nowhere, grammar.syntax)?.ok()?;
    Some((words, !rest.is_empty()))
}

/// Other compilers have `#pragma simd`, `unroll`, `section`, `loop`, `parallel` and more, without `omp`.
fn is_no_other_pragma(words: &[&str], has_clauses: bool) -> bool {
    match words {
        ["for" | "teams" | "kernels" | "atomic", ..]
        | ["parallel" | "target" | "distribute" | "enter" | "exit", _, ..] => true,
        ["parallel" | "target" | "distribute" | "loop" | "data" | "update"] => has_clauses,
        _ => false,
    }
}
