//! Joins continuation lines to statements, splits lines at `;`, and follows `include` lines.
//!
//! A statement loses its blanks, its comments and the contents of its strings, so that one parser serves both source
//! forms. An `#if` inside a statement gives several drafts of it, which become the sides of a made-up `#if`.

use std::{ops::Range, rc::Rc};

use super::{
    expression::group,
    physical::{Code, Condition, Physical, physical_lines},
    tree::{DirectiveLine, Source},
};
use crate::{
    directive::{self, Directive},
    preprocess::{Constant, Preprocessor, Unit},
    program::{File, FileId, IgnoredLine, Span, Syntax},
};

/// Limits against files that include each other many times over. Judged.
const MAX_INCLUDE_DEPTH: usize = 12;
const MAX_INCLUDED_BYTES: usize = 16 << 20;
const LEAST_COUNTED_BYTES: usize = 1000;
/// The most ways in which `#if`s may spell one statement. Judged.
const MAX_DRAFTS: usize = 16;

pub struct Line {
    pub source: Source,
    pub kind: LineKind,
}

impl Line {
    /// Whether it is an `#include` of a file that is not among the files.
    pub fn is_missing_header(&self) -> bool {
        matches!(self.kind, LineKind::MissingHeader(_))
    }
}

pub enum LineKind {
    /// The text in lower case. For a one-line `if`, the spans of its parts.
    Code(String, Option<ShortIf>),
    Directive(Rc<DirectiveLine>),
    /// Named by `include`, and by `#include`.
    MissingInclude(String),
    MissingHeader(String),
    /// The routine around it cannot be read. The text completes "offlens cannot read ...".
    Fault(String),
    If(Rc<str>),
    Else,
    EndIf,
}

#[derive(Clone, Copy, Debug)]
pub struct ShortIf {
    /// `None` if its text cannot be copied into a directive.
    pub condition: Option<Span>,
    pub action: Span,
}

/// Reads one file, with all that it includes.
pub struct Reader<'r> {
    files: &'r [File],
    preprocessor: &'r mut Preprocessor,
    main_file: FileId,
    /// The files whose `include` lines are being followed.
    includers: Vec<FileId>,
    included_bytes: usize,
    pub lines: Vec<Line>,
    pub constants: Vec<Constant>,
    pub ignored_lines: Vec<IgnoredLine>,
    pub included: Vec<FileId>,
}

/// A statement as far as it has been read.
#[derive(Clone, Default, PartialEq)]
struct Draft {
    text: String,
    /// Where each byte of `text` stands in the unit.
    positions: Vec<usize>,
    open_quote: Option<u8>,
    starts_line: bool,
    /// Tells the side of an `#if` in which it starts.
    side: usize,
}

struct OpenIf {
    condition: Condition,
    drafts_before: Vec<Draft>,
    drafts_after: Vec<Vec<Draft>>,
    side_around: usize,
}

impl<'r> Reader<'r> {
    pub fn read(file: FileId, files: &'r [File], preprocessor: &'r mut Preprocessor) -> Self {
        let unit = preprocessor.unit(file);
        let (lines, constants, ignored_lines) = (Vec::new(), Vec::new(), Vec::new());
        let mut reader = Self {
            files,
            preprocessor,
            main_file: file,
            includers: Vec::new(),
            included_bytes: 0,
            lines,
            constants,
            ignored_lines,
            included: Vec::new(),
        };
        reader.read_unit(&unit);
        reader
    }

    fn read_unit(&mut self, unit: &Unit) {
        self.constants.extend(unit.constants.iter().cloned());
        self.included.extend(unit.inclusions.iter().map(|inclusion| inclusion.file).chain([unit.file]));
        let (mut drafts, mut open, mut side) = (Vec::<Draft>::new(), Vec::<OpenIf>::new(), 0);
        let mut last_span = unit.span(0..0);
        for (index, line) in physical_lines(unit, self.files).into_iter().enumerate() {
            match line {
                Physical::Code(code) => {
                    last_span = unit.span(code.text.clone());
                    match included_name(&unit.text[code.text.clone()]).filter(|_| drafts.is_empty()) {
                        Some(name) => self.include(name, last_span, unit.syntax),
                        None => self.read_code(unit, &code, side, &mut drafts),
                    }
                }
                Physical::Directive(range) => self.read_directive(unit, range, drafts.is_empty()),
                Physical::Misspelt(range) => {
                    let text = unit.text[range.clone()].trim_end().to_owned();
                    self.ignored_lines
                        .push(IgnoredLine { span: unit.span(range.start..range.start + text.len()), text });
                }
                Physical::Gap(what, span) => {
                    let kind = self.hash_included_name(span).map_or(LineKind::Fault(what), LineKind::MissingHeader);
                    self.push(kind, span, false);
                }
                Physical::If(condition) => {
                    let has_room = condition.has_own_lines && drafts.is_empty();
                    self.push(LineKind::If(condition.key.clone()), condition.span, has_room);
                    open.push(OpenIf {
                        condition,
                        drafts_before: drafts.clone(),
                        drafts_after: vec![],
                        side_around: side,
                    });
                    side = index + 1;
                }
                Physical::Else => {
                    let Some(group) = open.last_mut() else { continue };
                    group.drafts_after.push(std::mem::replace(&mut drafts, group.drafts_before.clone()));
                    self.push(LineKind::Else, group.condition.span, false);
                    side = index + 1;
                }
                Physical::EndIf => {
                    let Some(mut group) = open.pop() else { continue };
                    side = group.side_around;
                    group.drafts_after.push(drafts);
                    // Conditional lines have no `#endif`, and end with the last of them.
                    if &*group.condition.key == "!$" {
                        group.condition.span = last_span;
                    }
                    drafts = self.close_if(group);
                }
            }
        }
        if !drafts.is_empty() {
            self.push(LineKind::Fault("a statement that does not end".to_owned()), last_span, false);
        }
    }

    fn close_if(&mut self, group: OpenIf) -> Vec<Draft> {
        let is_ended_on_some_side = group.drafts_after.iter().any(Vec::is_empty);
        let mut drafts = Vec::new();
        for draft in group.drafts_after.into_iter().flatten() {
            if drafts.len() <= MAX_DRAFTS && !drafts.contains(&draft) {
                drafts.push(draft);
            }
        }
        self.push(LineKind::EndIf, group.condition.span, group.condition.has_own_lines && drafts.is_empty());
        if drafts.len() > MAX_DRAFTS || (is_ended_on_some_side && !drafts.is_empty()) {
            self.push(LineKind::Fault("a statement with an `#if` inside it".to_owned()), group.condition.span, false);
            drafts.truncate(1);
        }
        drafts
    }

    fn push(&mut self, kind: LineKind, span: Span, has_room: bool) {
        let has_room = has_room && span.file == self.main_file;
        let source = Source { span, text: "".into(), label: None, starts_line: has_room, ends_line: has_room };
        self.lines.push(Line { source, kind });
    }

    /// The file that the `#include` at this span names.
    fn hash_included_name(&self, span: Span) -> Option<String> {
        let line = self.files[span.file.0 as usize].bytes[span.start as usize..span.end as usize].strip_prefix(b"#")?;
        included_name(&String::from_utf8_lossy(line)).map(str::to_owned)
    }

    fn include(&mut self, name: &str, span: Span, syntax: Syntax) {
        let Some(file) = self.preprocessor.resolve(span.file, name) else {
            return self.push(LineKind::MissingInclude(name.to_owned()), span, false);
        };
        self.included_bytes += self.files[file.0 as usize].bytes.len().max(LEAST_COUNTED_BYTES);
        let is_circular = file == span.file || self.includers.contains(&file);
        if is_circular || self.includers.len() >= MAX_INCLUDE_DEPTH || self.included_bytes > MAX_INCLUDED_BYTES {
            return self.push(LineKind::Fault("files that include each other".to_owned()), span, false);
        }
        let unit = self.preprocessor.unit_as(file, syntax);
        self.includers.push(span.file);
        self.read_unit(&unit);
        self.includers.pop();
    }

    fn read_code(&mut self, unit: &Unit, code: &Code, side: usize, drafts: &mut Vec<Draft>) {
        let is_first_line = drafts.is_empty();
        if is_first_line {
            drafts.push(Draft { starts_line: !code.is_conditional, side, ..Draft::default() });
        }
        let mut rest = code.text.clone();
        let indented = &unit.text.as_bytes()[rest.clone()];
        if unit.syntax == Syntax::FreeFortran && !is_first_line && indented.trim_ascii_start().starts_with(b"&") {
            rest.start += indented.len() - indented.trim_ascii_start().len() + 1;
        }
        drafts.iter_mut().for_each(|draft| _ = draft.scan(unit, code.label.clone()));
        loop {
            let mut stop = Stop::LineEnd;
            drafts.iter_mut().for_each(|draft| stop = draft.scan(unit, rest.clone()));
            let is_continued =
                if unit.syntax == Syntax::FixedFortran { code.is_continued } else { stop == Stop::Ampersand };
            let Stop::Semicolon(position) = stop else {
                if !is_continued {
                    self.finish(unit, std::mem::take(drafts), side, !code.is_conditional);
                }
                return;
            };
            rest.start = position + 1;
            let is_last = matches!(unit.text.as_bytes()[rest.clone()].trim_ascii_start(), [] | [b'!', ..]);
            let next = vec![Draft { side, ..Draft::default() }];
            self.finish(
                unit,
                std::mem::replace(drafts, next),
                side,
                is_last && !code.is_conditional && !code.is_continued,
            );
        }
    }

    fn finish(&mut self, unit: &Unit, drafts: Vec<Draft>, side: usize, ends_line: bool) {
        let mut lines: Vec<Line> =
            drafts.iter().filter_map(|draft| self.statement(unit, draft, side, ends_line)).collect();
        if lines.len() <= 1 {
            return self.lines.append(&mut lines);
        }
        let source = Source { label: None, ..lines[0].source.clone() };
        let mut edge = LineKind::If(format!("{:?}", source.span).into());
        for mut line in lines {
            (line.source.starts_line, line.source.ends_line) = (false, false);
            self.lines
                .extend([Line { source: source.clone(), kind: std::mem::replace(&mut edge, LineKind::Else) }, line]);
        }
        self.lines.push(Line { source, kind: LineKind::EndIf });
    }

    fn statement(&self, unit: &Unit, draft: &Draft, side: usize, ends_line: bool) -> Option<Line> {
        let range = *draft.positions.first()?..draft.positions.last()? + 1;
        let span = unit.span(range.clone());
        let has_room = draft.side == side && span.file == self.main_file && unit.is_exact(range);
        let text = draft.text.trim_start_matches(|character: char| character.is_ascii_digit());
        let label_length = draft.text.len() - text.len();
        let source = Source {
            span,
            text: text.into(),
            label: draft.text[..label_length].parse().ok(),
            starts_line: has_room && draft.starts_line,
            ends_line: has_room && ends_line,
        };
        let text = text.to_ascii_lowercase();
        let short_if = short_if(unit, &text, &draft.positions[label_length..]);
        Some(Line { source, kind: LineKind::Code(text, short_if) })
    }

    fn read_directive(&mut self, unit: &Unit, range: Range<usize>, is_between_statements: bool) {
        let span = unit.span(range.clone());
        let mut directive = match self.parse_directive(unit, range.clone()) {
            Some(Ok(directive)) if is_between_statements => directive,
            Some(Ok(_)) => return self.push(LineKind::Fault("a directive inside a statement".to_owned()), span, false),
            Some(Err(unreadable)) => return self.push(LineKind::Fault(unreadable.what), span, false),
            None => return,
        };
        directive.is_editable &= span.file == self.main_file;
        let mut expansions = Vec::new();
        for argument in directive.clauses.iter().flat_map(|clause| &clause.arguments) {
            let expanded = unit.expand(&argument.text, range.start).unwrap_or_default();
            if expanded != argument.text {
                expansions.push((argument.text.clone(), expanded));
            }
        }
        let has_room = unit.is_exact(range.clone()) && unit.is_verbatim(range.start);
        let span = directive.span;
        self.push(LineKind::Directive(Rc::new(DirectiveLine { directive, expansions })), span, has_room);
    }

    /// Takes the directive from its file if it can, since only then can it be changed.
    fn parse_directive(&self, unit: &Unit, range: Range<usize>) -> Option<Result<Directive, directive::Unreadable>> {
        let span = unit.span(range.clone());
        let bytes = &self.files[span.file.0 as usize].bytes;
        let mut written = bytes[span.start as usize..span.end as usize].split(|&byte| byte == b'\n');
        let has_hash_line = written.any(|line| line.trim_ascii_start().starts_with(b"#"));
        if !has_hash_line
            && unit.is_verbatim(range.start)
            && let Some(Ok(directive)) = directive::parse(bytes, span, unit.syntax)
        {
            return Some(Ok(directive));
        }
        let joined = joined_directive(&unit.text[range.clone()], unit.syntax);
        let expanded = unit.expand(&joined, range.start).unwrap_or(joined);
        directive::parse_text(&expanded, span, unit.syntax)
    }
}

/// A directive on one line, from `omp` or `acc` on.
fn joined_directive(text: &str, syntax: Syntax) -> String {
    let mut joined = String::new();
    for line in text.lines().map(str::trim_start) {
        let (Some("$"), Some(model), Some(mut rest)) = (line.get(1..2), line.get(2..5), line.get(5..)) else {
            continue;
        };
        if joined.is_empty() {
            joined = format!("{model} ");
        }
        if syntax == Syntax::FixedFortran {
            rest = rest.get(1..).unwrap_or_default();
        }
        let rest = rest.split('!').next().unwrap_or_default().trim_end().trim_end_matches('&');
        joined.push_str(rest.trim_start().strip_prefix('&').unwrap_or(rest));
    }
    joined
}

fn included_name(line: &str) -> Option<&str> {
    let (word, rest) = line.trim_start().split_at_checked("include".len())?;
    let rest = rest.trim_start();
    let quote =
        rest.chars().next().filter(|quote| word.eq_ignore_ascii_case("include") && matches!(quote, '\'' | '"'))?;
    rest[1..].split(quote).next()
}

fn short_if(unit: &Unit, text: &str, positions: &[usize]) -> Option<ShortIf> {
    let (action, _) = group(text.strip_prefix("if")?).ok()?;
    let action_start = text.len() - action.len();
    let action = unit.span(*positions.get(action_start)?..positions.last()? + 1);
    let inside = &positions["if(".len()..action_start - 1];
    let condition = *inside.first()?..inside.last()? + 1;
    let is_plain = inside.iter().all(|&position| unit.is_verbatim(position))
        && !unit.text.as_bytes()[condition.clone()].contains(&b'\n');
    Some(ShortIf { condition: is_plain.then(|| unit.span(condition)), action })
}

#[derive(Clone, Copy, PartialEq)]
enum Stop {
    LineEnd,
    Ampersand,
    Semicolon(usize),
}

impl Draft {
    fn push(&mut self, byte: u8, position: usize) {
        self.text.push(if byte.is_ascii() { char::from(byte) } else { '?' });
        self.positions.push(position);
    }

    fn scan(&mut self, unit: &Unit, range: Range<usize>) -> Stop {
        let text = &unit.text.as_bytes()[..range.end];
        for position in range {
            let byte = text[position];
            let rest = || text[position + 1..].trim_ascii_start();
            match (self.open_quote, byte) {
                (_, b'&') if rest().is_empty() => return Stop::Ampersand,
                (Some(quote), _) if byte == quote => {
                    self.open_quote = None;
                    self.push(b'"', position);
                }
                (Some(_), _) => {}
                (None, b'&') if rest().starts_with(b"!") => return Stop::Ampersand,
                (None, b'!') => break,
                (None, b';') => return Stop::Semicolon(position),
                (None, b'\'' | b'"') => {
                    self.open_quote = Some(byte);
                    self.push(b'"', position);
                }
                (None, _) if byte.is_ascii_whitespace() => {}
                (None, _) => self.push(byte, position),
            }
        }
        Stop::LineEnd
    }
}
