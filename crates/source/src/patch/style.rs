//! The habits of a file, taken by vote from the lines and the directives near a change.

use offlens_model::ProgrammingModel;
use rustc_hash::FxHashMap;

use super::{
    Change,
    text::{self, Line},
};
use crate::{
    directive::{self, Clause, Directive, FIXED_FORM_COLUMNS},
    program::{File, FileId, Program, Span, Syntax},
};

/// Only this many lines on each side of a change are read, so that many patches of a long file stay fast.
const NEARBY_LINES: usize = 150;
const SAMPLED_DIRECTIVES: usize = 12;
/// A new directive is as wide as the file's lines, within these bounds.
const NARROWEST: usize = 80;
const WIDEST: usize = 120;

#[derive(Clone)]
pub(super) struct Style {
    pub syntax: Syntax,
    pub line_end: &'static str,
    pub width: usize,
    /// One step of indentation.
    pub step: String,
    pub has_braces_on_own_lines: bool,
    pub indents_directives: bool,
    /// What stands before `omp` or `acc`: `#pragma `, `!$` or `C$`.
    mark: String,
    has_upper_case_sentinel: bool,
    has_upper_case_words: bool,
    has_upper_case_clauses: bool,
    /// What marks a continuation in column 6 of fixed form.
    pub continuation_mark: char,
    /// OpenACC's `host` or `self`.
    pub download_clause: &'static str,
    /// `(`, `:`, `,` and `)` in a clause, each with its blanks.
    pub opening: String,
    pub colon: String,
    pub comma: String,
    pub closing: String,
}

/// The style of each file that a patch changes.
pub(super) struct Styles(FxHashMap<FileId, Style>);

impl Styles {
    pub fn near(program: &Program, changes: &[Change]) -> Self {
        let mut styles = FxHashMap::default();
        for change in changes {
            let span = match change {
                Change::Region { first: statement, .. } | Change::Insert { beside: statement, .. } => statement.span,
                Change::RemoveItem { offload, .. } | Change::AddItem { offload, .. } => offload.directive.span,
            };
            styles.entry(span.file).or_insert_with(|| Style::near(program, span));
        }
        Styles(styles)
    }

    pub fn of(&self, file: FileId) -> &Style {
        &self.0[&file]
    }
}

impl Style {
    pub fn near(program: &Program, span: Span) -> Self {
        let file = &program[span.file];
        let here = Line::first_of(file, span);
        let mut lines: Vec<Line> = here.above().take(NEARBY_LINES).collect();
        lines.reverse();
        lines.extend(here.onwards().take(NEARBY_LINES));
        let directives = nearest_directives(file, span, &lines);
        let is_fortran = file.syntax.is_fortran();

        let heads: Vec<Head> = directives.iter().filter_map(|directive| Head::of(file, directive)).collect();
        let clauses = || directives.iter().flat_map(|directive| &directive.clauses);
        let punctuation: Vec<Punctuation> = clauses().filter_map(|clause| Punctuation::of(file, clause)).collect();
        let clause_cases = clauses().map(|clause| file.bytes[clause.span.start as usize].is_ascii_uppercase());
        let has_upper_case_words = commonest(heads.iter().map(|head| head.has_upper_case_words)).unwrap_or(false);
        let downloads = clauses().filter_map(|clause| ["self", "host"].into_iter().find(|name| *name == clause.name));
        let indentations = directives.iter().filter_map(|directive| is_indented(Line::first_of(file, directive.span)));
        let ended = if here.has_line_end() { here } else { here.previous().unwrap_or(here) };
        let longest = lines.iter().map(|line| line.bytes().len()).max().unwrap_or(0);
        Style {
            syntax: file.syntax,
            line_end: if file.bytes[ended.end..].starts_with(b"\r") { "\r\n" } else { "\n" },
            width: if file.syntax == Syntax::FixedFortran {
                FIXED_FORM_COLUMNS
            } else {
                longest.clamp(NARROWEST, WIDEST)
            },
            step: indentation_step(&lines),
            has_braces_on_own_lines: !is_fortran && has_braces_on_own_lines(&lines),
            indents_directives: file.syntax != Syntax::FixedFortran && commonest(indentations).unwrap_or(is_fortran),
            mark: commonest(heads.iter().map(|head| head.mark.as_str()))
                .unwrap_or(if is_fortran { "!$" } else { "#pragma " })
                .to_owned(),
            has_upper_case_sentinel: commonest(heads.iter().map(|head| head.has_upper_case_sentinel)).unwrap_or(false),
            has_upper_case_words,
            has_upper_case_clauses: commonest(clause_cases).unwrap_or(has_upper_case_words),
            continuation_mark: commonest(lines.iter().filter_map(|line| continuation_mark(*line))).unwrap_or('&'),
            download_clause: commonest(downloads).unwrap_or("self"),
            opening: commonest(punctuation.iter().map(|sample| &*sample.opening)).unwrap_or("(").to_owned(),
            colon: commonest(punctuation.iter().filter_map(|sample| sample.colon.as_deref()))
                .unwrap_or(": ")
                .to_owned(),
            comma: commonest(punctuation.iter().filter_map(|sample| sample.comma.as_deref()))
                .unwrap_or(", ")
                .to_owned(),
            closing: commonest(punctuation.iter().map(|sample| &*sample.closing)).unwrap_or(")").to_owned(),
        }
    }

    /// `#pragma omp` or `!$ACC`.
    pub fn sentinel(&self, model: ProgrammingModel) -> String {
        let word = if model == ProgrammingModel::OpenMp { "omp" } else { "acc" };
        self.mark.clone() + &in_case(word, self.has_upper_case_sentinel)
    }

    pub fn directive_words(&self, words: &str) -> String {
        in_case(words, self.has_upper_case_words)
    }

    pub fn clause_words(&self, words: &str) -> String {
        in_case(words, self.has_upper_case_clauses)
    }
}

fn in_case(words: &str, is_upper_case: bool) -> String {
    if is_upper_case { words.to_ascii_uppercase() } else { words.to_owned() }
}

/// Of several that are as common, the first.
fn commonest<T: PartialEq>(votes: impl Iterator<Item = T>) -> Option<T> {
    let mut counts: Vec<(T, usize)> = Vec::new();
    for vote in votes {
        match counts.iter_mut().find(|(candidate, _)| *candidate == vote) {
            Some((_, count)) => *count += 1,
            None => counts.push((vote, 1)),
        }
    }
    counts.into_iter().rev().max_by_key(|(_, count)| *count).map(|(winner, _)| winner)
}

fn nearest_directives(file: &File, near: Span, lines: &[Line]) -> Vec<Directive> {
    let mut starts: Vec<Line> = lines.iter().copied().filter(|line| line.after_sentinel().is_some()).collect();
    starts.sort_by_key(|line| line.start.abs_diff(near.start as usize));
    let read = |line: Line| {
        let end = if file.syntax.is_fortran() {
            directive::fortran_directive_at(&file.bytes, line.start, file.syntax)?.end
        } else {
            line.onwards().find(|line| !line.trimmed().ends_with(b"\\"))?.end
        };
        directive::parse(&file.bytes, Span { start: line.start as u32, end: end as u32, ..near }, file.syntax)?.ok()
    };
    starts.into_iter().filter_map(read).take(SAMPLED_DIRECTIVES).collect()
}

/// `None` where neither the directive nor the code below it is indented.
fn is_indented(directive: Line) -> Option<bool> {
    if !directive.indentation().is_empty() {
        return Some(true);
    }
    let code = directive.onwards().take(NEARBY_LINES).find(|line| line.is_code())?;
    (!code.indentation().is_empty()).then_some(false)
}

fn continuation_mark(line: Line) -> Option<char> {
    line.after_sentinel()?.first().map(|mark| char::from(*mark)).filter(char::is_ascii_punctuation)
}

fn indentation_step(lines: &[Line]) -> String {
    let code: Vec<&str> = lines.iter().filter(|line| line.is_code()).map(|line| line.indentation()).collect();
    let steps = code.windows(2).filter_map(|pair| pair[1].strip_prefix(pair[0]));
    commonest(steps.filter(|step| !step.is_empty())).unwrap_or("  ").to_owned()
}

/// The braces of a function and those after a directive do not count, since they stand alone in most styles.
fn has_braces_on_own_lines(lines: &[Line]) -> bool {
    let votes = lines.windows(2).filter_map(|pair| {
        let text = pair[1].trimmed();
        if pair[1].indentation().is_empty() || !text.ends_with(b"{") {
            return None;
        }
        if text == b"{" { pair[0].is_code().then_some(true) } else { Some(false) }
    });
    commonest(votes).unwrap_or(false)
}

/// How a directive starts.
struct Head {
    mark: String,
    has_upper_case_sentinel: bool,
    has_upper_case_words: bool,
}

impl Head {
    fn of(file: &File, directive: &Directive) -> Option<Self> {
        let line = Line::first_of(file, directive.span);
        let words = line.after_sentinel()?;
        let text = line.bytes().trim_ascii_start();
        let mark_length = text.trim_ascii_end().len().checked_sub(words.trim_ascii_end().len() + "omp".len())?;
        Some(Head {
            mark: str::from_utf8(&text[..mark_length]).ok()?.to_owned(),
            has_upper_case_sentinel: text[mark_length].is_ascii_uppercase(),
            has_upper_case_words: words.iter().filter(|byte| byte.is_ascii_alphabetic()).nth(1)?.is_ascii_uppercase(),
        })
    }
}

/// The blanks in one clause.
struct Punctuation {
    opening: String,
    colon: Option<String>,
    comma: Option<String>,
    closing: String,
}

impl Punctuation {
    fn of(file: &File, clause: &Clause) -> Option<Self> {
        let (first, last) = (clause.arguments.first()?, clause.arguments.last()?);
        // `if (` follows the habit for statements.
        if clause.name == "if" {
            return None;
        }
        let before = text::string(file, clause.span.start..first.span.start);
        let comma = clause.arguments.get(1).map(|second| text::string(file, first.span.end..second.span.start));
        let closing = text::string(file, last.span.end..clause.span.end);
        Some(Punctuation {
            opening: with_blanks(&before, '(')?,
            colon: with_blanks(&before, ':'),
            comma: comma.filter(|comma| comma.trim_matches(' ') == ",").and_then(|comma| with_blanks(&comma, ',')),
            closing: if closing == " )" { closing } else { ")".to_owned() },
        })
    }
}

/// A mark, with one blank on each side where the text has any.
fn with_blanks(text: &str, mark: char) -> Option<String> {
    let (before, after) = text.split_once(mark)?;
    let blank = |is_there| if is_there { " " } else { "" };
    Some(format!("{}{mark}{}", blank(before.ends_with(' ')), blank(after.starts_with(' '))))
}
