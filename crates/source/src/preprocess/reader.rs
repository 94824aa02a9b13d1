//! Reads the files of one unit from top to bottom, and obeys their preprocessor lines.

use std::{cell::Cell, rc::Rc};

use offlens_model::program::RemarkKind;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    Preprocessor,
    branches::{Branch, Sides},
    expand::{Expander, Failure, MAX_COST_OF_USE, Purpose, Stream},
    kept::KeptNames,
    lex,
    macros::{Macro, Macros, Meaning, Meanings},
    token::{Kind, Token, spell},
    unit::{Gap, Inclusion, Pragma, Unit},
    writer::Writer,
};
use crate::program::{FileId, Span, Syntax};

const MAX_INCLUDE_DEPTH: usize = 64;
/// What entering a file costs, on top of its tokens.
const COST_OF_INCLUSION: usize = 16;
/// Macros may make this many times as much text as the files have.
const EXPANSION_PER_SOURCE: usize = 16;

pub struct Reader<'p> {
    shared: &'p mut Preprocessor,
    syntax: Syntax,
    pub macros: Macros,
    /// The meanings that macros had before the open undecided sides changed them.
    pub journal: Vec<(Rc<str>, Meanings)>,
    pub branches: Vec<Branch>,
    pub undecided: Vec<Sides>,
    pub writer: Writer,
    kept: KeptNames,
    definitions: usize,
    /// What `#pragma push_macro` has saved.
    pushed: FxHashMap<Rc<str>, Vec<Meanings>>,
    entered: FxHashSet<FileId>,
    include_depth: usize,
    inclusions: Vec<Inclusion>,
    gaps: Vec<Gap>,
}

impl<'p> Reader<'p> {
    pub fn new(shared: &'p mut Preprocessor, syntax: Syntax, contested: FxHashSet<Rc<str>>) -> Self {
        let mut macros = Macros::default();
        macros.contested = contested;
        for (name, meaning) in shared.predefined(syntax) {
            macros.set(name, Meanings::one(meaning), 0);
        }
        Reader {
            shared,
            syntax,
            macros,
            journal: Vec::new(),
            branches: Vec::new(),
            undecided: Vec::new(),
            writer: Writer::new(syntax),
            kept: KeptNames::default(),
            definitions: 0,
            pushed: FxHashMap::default(),
            entered: FxHashSet::default(),
            include_depth: 0,
            inclusions: Vec::new(),
            gaps: Vec::new(),
        }
    }

    /// Also gives the names that should not have stayed in the text.
    pub fn read_unit(mut self, file: FileId) -> (Unit, FxHashSet<Rc<str>>) {
        self.read_file(file);
        let contested = self.kept.contested(&self.macros.plain_names);
        let (constants, number_types) = self.kept.into_lists();
        let Writer { text, segments, pragmas, mut undecided, .. } = self.writer;
        let is_fortran = self.syntax.is_fortran();
        let is_blank = |side: &str| side.is_empty() || (is_fortran && side.trim_start().is_empty());
        undecided
            .retain(|entry| entry.sides.len() > 1 && !entry.sides.iter().all(|side| is_blank(&text[side.clone()])));
        let budget = Cell::new(self.shared.expansion_budget.min(MAX_COST_OF_USE) + EXPANSION_PER_SOURCE * text.len());
        let (syntax, inclusions, gaps, macros) = (self.syntax, self.inclusions, self.gaps, self.macros);
        let unit = Unit {
            file,
            syntax,
            text,
            pragmas,
            undecided,
            constants,
            number_types,
            inclusions,
            gaps,
            segments,
            macros,
            budget,
        };
        (unit, contested)
    }

    fn read_file(&mut self, file: FileId) {
        let tokenised = self.shared.files.tokenised(file, self.syntax);
        if self.entered.insert(file) {
            self.shared.entered.insert(file);
            self.shared.expansion_budget =
                self.shared.expansion_budget.saturating_add(EXPANSION_PER_SOURCE * tokenised.cost);
        }
        let outer_branches = self.branches.len();
        for (index, chunk) in tokenised.lexed.chunks.iter().enumerate() {
            let tokens = &tokenised.lexed.tokens[chunk.tokens.clone()];
            if chunk.is_directive {
                self.directive(tokens, tokenised.guards.contains(&index), outer_branches);
            } else if !self.is_skipping() {
                self.code(tokens);
            }
        }
        self.writer.end_line();
        if let Some(span) = tokenised.lexed.unclosed {
            self.gap("a comment or a string that never ends".to_owned(), span);
        }
        while let Some(span) = self.branches.get(outer_branches..).and_then(<[_]>::last).map(|branch| branch.span) {
            self.gap("an `#if` without its `#endif`".to_owned(), span);
            self.close_branch(tokenised.lexed.tokens.last().map_or(span, |token| token.span));
        }
    }

    fn directive(&mut self, line: &[Token], is_guard: bool, outer_branches: usize) {
        let [hash, keyword, rest @ ..] = line else { return };
        let span = Span { end: line[line.len() - 1].span.end, ..hash.span };
        match &*keyword.text {
            "if" | "ifdef" | "ifndef" => {
                self.open_branch(span);
                self.next_side(&keyword.text, rest, is_guard);
            }
            "elif" | "elifdef" | "elifndef" | "else" | "endif" if self.branches.len() == outer_branches => {
                self.gap(format!("an `#{}` without its `#if`", keyword.text), span);
            }
            "elif" | "elifdef" | "elifndef" => self.next_side(&keyword.text, rest, false),
            "else" => self.next_side("else", &[], false),
            "endif" => self.close_branch(span),
            _ if self.is_skipping() => {}
            "define" => self.define(rest, span),
            "undef" => {
                if let Some(name) = rest.first() {
                    self.set_macro(name.text.clone(), Meanings::one(Meaning::Undefined));
                }
            }
            "include" | "import" => self.include(rest, span),
            "pragma" => self.pragma(rest, span),
            "error" => self.note_error_directive(),
            "warning" | "line" | "ident" | "include_next" => {}
            _ if keyword.kind == Kind::Number => {}
            _ => self.gap("this preprocessor line".to_owned(), span),
        }
    }

    fn define(&mut self, line: &[Token], span: Span) {
        self.definitions += 1;
        if let [name, rest @ ..] = line
            && name.kind == Kind::Name
            && let Some(definition) = Macro::parse(rest, span, self.definitions)
        {
            return self.set_macro(name.text.clone(), Meanings::one(Meaning::Defined(Rc::new(definition))));
        }
        self.gap("this `#define`".to_owned(), span);
    }

    /// Changes a macro until the end of the undecided side that is being read, if there is one.
    pub fn set_macro(&mut self, name: Rc<str>, meanings: Meanings) {
        if !self.undecided.is_empty() {
            self.journal.push((name.clone(), self.macros.latest(&name)));
        }
        self.set_macro_for_good(name, meanings);
    }

    pub fn set_macro_for_good(&mut self, name: Rc<str>, meanings: Meanings) {
        if self.macros.latest(&name) != meanings {
            self.kept.note_change_of(&name);
            self.macros.set(name, meanings, self.writer.text.len());
        }
    }

    fn include(&mut self, operand: &[Token], span: Span) {
        let is_written_out = operand.first().is_some_and(|first| first.kind != Kind::Name);
        let written = if is_written_out {
            operand.iter().map(|token| &*token.text).collect()
        } else {
            self.expanding(Purpose::Spelling, |expander| expander.expand_to_text(operand)).unwrap_or_default()
        };
        let mut is_missed = false;
        let file =
            if let Some((name, _)) = written.strip_prefix(['"', '\'']).and_then(|rest| rest.split_once(['"', '\''])) {
                let file = self.shared.files.resolve(span.file, name);
                is_missed = file.is_none() && !is_library_header(name);
                if is_missed {
                    self.shared.remark(RemarkKind::MissingFile(name.to_owned()), span);
                }
                file
            } else if let Some((name, _)) = written.strip_prefix('<').and_then(|rest| rest.split_once('>')) {
                self.shared.files.resolve_angled(&name.replace(' ', "")).filter(|file| *file != span.file)
            } else {
                return self.gap("an `#include` whose file depends on the build".to_owned(), span);
            };
        match file {
            Some(file) => self.enter(file, span),
            // In the middle of C code, a file that is missing may hold statements.
            None if self.writer.is_inside_braces() => self.gap(format!("the missing file {written}"), span),
            None if self.syntax.is_fortran() && is_missed => {
                self.gaps.push(Gap {
                    position: self.writer.text.len(),
                    what: format!("the missing file {written}"),
                    span,
                });
            }
            None => {}
        }
    }

    fn enter(&mut self, file: FileId, span: Span) {
        let tokenised = self.shared.files.tokenised(file, self.syntax);
        let is_defined = |name: &str| self.macros.latest(name).is_defined() == Some(true);
        if tokenised.outer_guard.as_deref().is_some_and(is_defined) || is_defined(&once_macro(file)) {
            return;
        }
        if self.include_depth == MAX_INCLUDE_DEPTH {
            return self.gap("an `#include` that is nested too deeply".to_owned(), span);
        }
        if self.entered.contains(&file) {
            let Some(left) = self.shared.repeat_budget.checked_sub(tokenised.cost + COST_OF_INCLUSION) else {
                return self.gap("a file that is included too often".to_owned(), span);
            };
            self.shared.repeat_budget = left;
        }
        self.writer.end_line();
        let (entry, start) = (self.inclusions.len(), self.writer.text.len());
        self.inclusions.push(Inclusion { file, range: start..start, span });
        self.include_depth += 1;
        self.read_file(file);
        self.include_depth -= 1;
        self.inclusions[entry].range.end = self.writer.text.len();
    }

    fn pragma(&mut self, words: &[Token], span: Span) {
        match words {
            [word] if word.is("once") => {
                self.set_macro(once_macro(span.file).into(), Meanings::one(Meaning::SetByBuild))
            }
            [word, _, name, _] if word.is("push_macro") || word.is("pop_macro") => {
                let name: Rc<str> = name.text.trim_matches('"').into();
                let saved = self.pushed.entry(name.clone()).or_default();
                if word.is("push_macro") {
                    saved.push(self.macros.latest(&name));
                } else if let Some(meanings) = saved.pop() {
                    self.set_macro(name, meanings);
                }
            }
            _ if self.syntax.is_fortran() => {}
            _ => {
                let bytes = &self.shared.files.all[span.file.0 as usize].bytes[span.start as usize..span.end as usize];
                let raw = bytes
                    .utf8_chunks()
                    .map(|chunk| chunk.valid().to_owned() + &"?".repeat(chunk.invalid().len()))
                    .collect();
                let expanded = self.expanded_pragma(words);
                self.writer.pragma_line(Pragma { position: 0, span, raw, is_editable: true, expanded });
            }
        }
    }

    /// The first word, such as `omp`, is never a macro.
    fn expanded_pragma(&mut self, words: &[Token]) -> Option<String> {
        let (first, rest) = words.split_at(words.len().min(1));
        let rest = self.expanding(Purpose::Text, |expander| expander.expand_to_text(rest))?;
        Some(format!("#pragma {} {rest}", spell(first, self.syntax)).trim_end().to_owned())
    }

    /// Does some work with the macros in force now, within the budget, and lists the names that it keeps.
    pub fn expanding<T>(&mut self, purpose: Purpose, work: impl FnOnce(&mut Expander) -> T) -> T {
        let allowed = self.shared.expansion_budget.min(MAX_COST_OF_USE);
        let mut expander = Expander::new(&self.macros, self.writer.text.len(), self.syntax, purpose, allowed);
        expander.before = self.writer.last.clone();
        let result = work(&mut expander);
        self.shared.expansion_budget -= allowed - expander.budget;
        for kept in expander.kept {
            self.kept.add(kept);
        }
        result
    }

    fn code(&mut self, mut rest: &[Token]) {
        while let Some(token) = rest.first() {
            if Expander::may_change(token, &self.macros) {
                rest = &rest[self.use_of_macro(rest)..];
                continue;
            }
            if token.kind == Kind::Comment && token.text.get(1..2) == Some("$") {
                // A Fortran directive stays as it is, but the constants that it names must be listed.
                let words = lex::piece(&token.text, self.syntax);
                self.expanding(Purpose::Text, |expander| expander.expand_to_text(&words));
            }
            self.macros.note_written(token);
            self.writer.source_token(token);
            rest = &rest[1..];
        }
    }

    /// Expands the macro that the tokens begin with, and says how many of them its use takes.
    fn use_of_macro(&mut self, tokens: &[Token]) -> usize {
        let name = &tokens[0];
        let (mut stream, mut expansion) = (Stream::new(tokens), Vec::new());
        let mut result = self.expanding(Purpose::Text, |expander| expander.expand_next(&mut stream, &mut expansion));
        let length = tokens.len() - stream.rest.len();
        let span = Span { end: tokens[length - 1].span.end, ..name.span };
        if self.syntax.is_fortran() && expansion.iter().any(Token::is_side_mark) {
            let starts_line =
                self.writer.text.trim_end_matches([' ', '\t']).bytes().last().is_none_or(|byte| byte == b'\n');
            let ends_line = stream.rest.iter().take_while(|token| !token.is("\n")).all(Token::is_layout);
            let is_all_sides =
                expansion[0].kind == Kind::FirstSide && expansion[expansion.len() - 1].kind == Kind::EndOfSides;
            if !(starts_line && ends_line && is_all_sides) {
                result = Err(Failure::DependsOnBuild);
            }
        }
        if let Err(failure) = result {
            let why = match failure {
                Failure::TooDeep => "is nested too deeply",
                Failure::TooLarge => "expands to too much code",
                Failure::Malformed => "is used in a way that does not match its definition",
                Failure::DependsOnBuild => "the build defines in several ways",
            };
            self.gap(format!("the macro `{}`, which {why}", name.text), span);
            tokens[..length].iter().for_each(|token| self.writer.source_token(token));
            return length;
        }
        let mut pragmas = Vec::new();
        for operator in expansion.iter().filter(|token| token.kind == Kind::Pragma) {
            let expanded = self.expanded_pragma(&lex::piece(&operator.text, self.syntax));
            pragmas.push(Pragma {
                position: 0,
                span,
                raw: format!("#pragma {}", operator.text),
                is_editable: false,
                expanded,
            });
        }
        expansion.iter().for_each(|token| self.macros.note_written(token));
        self.writer.expansion(name, &expansion, span, pragmas);
        length
    }

    pub fn gap(&mut self, what: String, span: Span) {
        self.shared.remark(RemarkKind::Unreadable(what.clone()), span);
        self.gaps.push(Gap { position: self.writer.text.len(), what, span });
    }
}

/// Stands for `#pragma once` in a file. No program can name it.
fn once_macro(file: FileId) -> String {
    format!("#once {}", file.0)
}

/// Programs write these in quotes too. They come with the compiler or with MPI, so nobody misses them.
fn is_library_header(name: &str) -> bool {
    let stem = name.strip_suffix(".h").unwrap_or("");
    matches!(
        stem,
        "mpi"
            | "mpif"
            | "omp"
            | "omp_lib"
            | "openacc"
            | "openacc_lib"
            | "stdio"
            | "stdlib"
            | "math"
            | "string"
            | "time"
            | "assert"
    )
}
