//! Takes items out of directives that exist, and adds others. What is not changed keeps its blanks, lines and comments.

use std::{collections::BTreeMap, ops::Range};

use offlens_model::program::SourceEdit;

use super::{
    Change,
    clauses::Writer,
    layout::{ClauseText, Layout, Piece, column_limit},
    style::{Style, Styles},
    text::{self, Line},
};
use crate::{
    directive::{self, Argument, Clause, Construct, Directive, ItemRole, Mapping},
    program::{File, Offload, Program, Slot, Span, Statement},
};

/// All changes to one directive.
struct Rewrite<'p> {
    offload: &'p Offload,
    statement: Option<&'p Statement>,
    /// Indices of a clause and of its argument.
    removed: Vec<(usize, usize)>,
    added: Vec<(Mapping, String)>,
}

pub(super) fn edits(program: &Program, changes: &[Change], styles: &Styles) -> Vec<SourceEdit> {
    let mut rewrites = BTreeMap::new();
    for change in changes {
        let (Change::RemoveItem { offload, .. } | Change::AddItem { offload, .. }) = change else { continue };
        let untouched = Rewrite { offload, statement: None, removed: Vec::new(), added: Vec::new() };
        let rewrite = rewrites.entry(offload.directive.span).or_insert(untouched);
        if let Change::RemoveItem { statement, item, .. } = change {
            rewrite.statement = Some(statement);
            rewrite.removed.push((offload.items[*item].clause, offload.items[*item].argument));
        } else if let Change::AddItem { mapping, item, .. } = change {
            rewrite.added.push((*mapping, item.clone()));
        }
    }
    rewrites.into_iter().flat_map(|(span, rewrite)| rewrite.edits(&program[span.file], styles.of(span.file))).collect()
}

impl Rewrite<'_> {
    fn edits(mut self, file: &File, style: &Style) -> Vec<SourceEdit> {
        let Offload { directive, construct, items, .. } = self.offload;
        let has_no_items =
            self.added.is_empty() && items.iter().all(|item| self.removed.contains(&(item.clause, item.argument)));
        if let Some(statement) = self.statement.filter(|_| has_no_items && *construct != Construct::Kernel) {
            return remove_directive(file, statement, self.offload);
        }
        let writer = Writer { model: directive.model, style };
        let mut texts = Vec::new();
        for (index, clause) in directive.clauses.iter().enumerate() {
            let mut text = clause_text(file, directive, index);
            let is_kept = self.narrow_in_place(index, &mut text, writer) || self.remove_arguments(index, &mut text);
            texts.push((is_kept, directive.role_of(clause), text));
        }
        let is_data = |role: &Option<ItemRole>| matches!(role, Some(ItemRole::Map(_)));
        let after_data =
            texts.iter().filter(|(is_kept, ..)| *is_kept).enumerate().filter(|(_, entry)| is_data(&entry.1));
        let place = after_data.last().map(|(index, _)| index + 1);
        let mut clauses = keep(texts.into_iter().map(|(is_kept, _, text)| (is_kept, text)), |clause| &mut clause.gap);
        let mut place = place.unwrap_or_else(|| end_of_common_clauses(&clauses));
        for new in writer.data_clauses(*construct, &self.added) {
            match clauses.iter_mut().find(|clause| is_same_text(&clause.opening, &new.opening)) {
                Some(clause) => clause.arguments.extend(new.arguments),
                None => {
                    clauses.insert(place, new);
                    place += 1;
                }
            }
        }
        replace_directive(file, style, directive, &head(file, directive), &clauses).into_iter().collect()
    }

    /// If all of a clause's items come back with one mapping, changes only the clause's word.
    fn narrow_in_place(&mut self, index: usize, text: &mut ClauseText, writer: Writer) -> bool {
        let arguments = &self.offload.directive.clauses[index].arguments;
        let new_mapping = |(position, argument): (usize, &Argument)| {
            let (mapping, _) = self.added.iter().find(|(_, item)| is_same_text(item, &argument.text))?;
            self.removed.contains(&(index, position)).then_some(*mapping)
        };
        let mappings: Vec<Option<Mapping>> = arguments.iter().enumerate().map(new_mapping).collect();
        let Some(&Some(mapping)) = mappings.first() else { return false };
        let [opening] = &writer.data_openings(self.offload.construct, mapping)[..] else { return false };
        if mappings.iter().any(|other| *other != Some(mapping)) {
            return false;
        }
        text.opening = opening.clone();
        self.added.retain(|(_, item)| !arguments.iter().any(|argument| is_same_text(item, &argument.text)));
        true
    }

    /// Returns whether anything is left of the clause.
    fn remove_arguments(&self, index: usize, text: &mut ClauseText) -> bool {
        if text.arguments.is_empty() {
            return true;
        }
        let arguments = std::mem::take(&mut text.arguments).into_iter().enumerate();
        let marked = arguments.map(|(position, piece)| (!self.removed.contains(&(index, position)), piece));
        text.arguments = keep(marked, |piece| &mut piece.gap);
        !text.arguments.is_empty()
    }
}

/// A clause with one argument, such as `reduction(+: sum)`.
pub(crate) struct NewClause<'a> {
    pub name: &'a str,
    pub modifier: &'a str,
    pub argument: &'a str,
}

pub(crate) fn with_clause(program: &Program, directive: &Directive, new: &NewClause) -> Option<SourceEdit> {
    let (file, style) = (&program[directive.span.file], &Style::near(program, directive.span));
    let mut clauses = clause_texts(file, directive);
    let clause = Writer { model: directive.model, style }.clause(new.name, new.modifier, &[new.argument.to_owned()]);
    clauses.insert(end_of_common_clauses(&clauses), clause);
    replace_directive(file, style, directive, &head(file, directive), &clauses)
}

/// Gives a directive other words, and also its end directive if the statement has one.
pub(crate) fn renamed(program: &Program, statement: &Statement, directive: &Directive, words: &str) -> Vec<SourceEdit> {
    let (file, style) = (&program[directive.span.file], &Style::near(program, directive.span));
    let rename = |directive: &Directive, words: &str| {
        let head = text::string(file, directive.span.start..directive.name_span.start) + &style.directive_words(words);
        replace_directive(file, style, directive, &head, &clause_texts(file, directive))
    };
    let end = end_directive(file, statement).filter(|end| end.closes(directive));
    rename(directive, words).into_iter().chain(end.and_then(|end| rename(&end, &format!("end {words}")))).collect()
}

/// The directive that a Fortran statement ends with.
fn end_directive(file: &File, statement: &Statement) -> Option<Directive> {
    let last = Line::last_of(file, statement.span);
    let mut lines = std::iter::once(last).chain(last.above()).take_while(|line| !line.is_code());
    lines.find_map(|line| {
        let bytes = directive::fortran_directive_at(&file.bytes, line.start, file.syntax)?;
        let span = Span { start: bytes.start as u32, end: bytes.end as u32, ..statement.span };
        directive::parse(&file.bytes, span, file.syntax)?.ok()
    })
}

/// Drops the elements that are not marked. Of the gaps around them, one with a line break stays, so that lines do not grow.
fn keep<T>(elements: impl Iterator<Item = (bool, T)>, gap_of: fn(&mut T) -> &mut String) -> Vec<T> {
    let mut kept = Vec::new();
    let mut inherited: Option<String> = None;
    for (is_kept, mut element) in elements {
        let gap = gap_of(&mut element);
        if let Some(earlier) = inherited.take() {
            if !gap.contains('\n') {
                *gap = earlier;
            } else if kept.is_empty() && gap.trim_start().starts_with(',') {
                // No comma may follow a directive's name.
                *gap = gap.replacen(',', "", 1);
            }
        }
        if is_kept {
            kept.push(element);
        } else {
            inherited = Some(std::mem::take(gap));
        }
    }
    kept
}

/// In OpenACC, the clauses after a `device_type` hold for that type alone.
fn end_of_common_clauses(clauses: &[ClauseText]) -> usize {
    let is_specific = |clause: &ClauseText| {
        ["device_type", "dtype"].iter().any(|name| text::starts_with_word(clause.opening.as_bytes(), name))
    };
    clauses.iter().position(is_specific).unwrap_or(clauses.len())
}

/// Whether two texts differ at most in their blanks, or as keywords of Fortran may.
fn is_same_text(first: &str, second: &str) -> bool {
    let letters = |text: &str| text.replace([' ', '\t'], "");
    let is_keyword = |text: &str| text.trim_end().ends_with(['(', ':']);
    letters(first) == letters(second) || (is_keyword(first) && letters(first).eq_ignore_ascii_case(&letters(second)))
}

/// From the sentinel through the directive's name.
fn head(file: &File, directive: &Directive) -> String {
    text::string(file, directive.span.start..directive.name_span.end)
}

fn clause_texts(file: &File, directive: &Directive) -> Vec<ClauseText> {
    (0..directive.clauses.len()).map(|index| clause_text(file, directive, index)).collect()
}

fn clause_text(file: &File, directive: &Directive, index: usize) -> ClauseText {
    let Clause { arguments, span, .. } = &directive.clauses[index];
    let previous_end = if index == 0 { directive.name_span.end } else { directive.clauses[index - 1].span.end };
    let opening_end = arguments.first().map_or(span.end, |first| first.span.start);
    let mut pieces = Vec::new();
    let mut end = opening_end;
    for argument in arguments {
        let gap = text::string(file, end..argument.span.start);
        pieces.push(Piece { gap, text: text::string(file, argument.span.start..argument.span.end) });
        end = argument.span.end;
    }
    ClauseText {
        gap: text::string(file, previous_end..span.start),
        opening: text::string(file, span.start..opening_end),
        arguments: pieces,
        closing: text::string(file, end..span.end),
    }
}

/// Replaces only the bytes that differ.
fn replace_directive(
    file: &File,
    style: &Style,
    directive: &Directive,
    head: &str,
    clauses: &[ClauseText],
) -> Option<SourceEdit> {
    let span = directive.span;
    let first = Line::first_of(file, span);
    let lines = first.onwards().take_while(|line| line.start < span.end as usize);
    let longest = lines.map(|line| line.end.min(span.end as usize) - line.start).max().unwrap_or(0);
    // A directive that is long already may grow by a word, as when `to` becomes `alloc`.
    let slack = if longest > style.width { "tofrom".len() } else { 0 };
    let width = style.width.max(longest + slack).min(column_limit(file.syntax));
    let sentinel = style.sentinel(directive.model);
    let new = Layout { style, indentation: first.indentation(), sentinel: &sentinel, width }.text(head, clauses);

    let old = &file.bytes[span.start as usize..span.end as usize];
    if old == new.as_bytes() {
        return None;
    }
    let same_start = old.iter().zip(new.bytes()).take_while(|(old, new)| old.is_ascii() && *old == new).count();
    let ends = old[same_start..].iter().rev().zip(new[same_start..].bytes().rev());
    let same_end = ends.take_while(|(old, new)| old.is_ascii() && *old == new).count();
    let bytes = span.start + same_start as u32..span.end - same_end as u32;
    Some(SourceEdit { file: span.file.0, bytes, text: new[same_start..new.len() - same_end].to_owned() })
}

fn remove_directive(file: &File, statement: &Statement, offload: &Offload) -> Vec<SourceEdit> {
    let span = offload.directive.span;
    let edit = |bytes, text: &str| SourceEdit { file: span.file.0, bytes, text: text.to_owned() };
    let is_region = matches!(offload.construct, Construct::DataRegion | Construct::HostData);
    if !file.syntax.is_fortran() && !is_region && statement.slot != Slot::InList {
        // An `if` or a label still needs a statement.
        return vec![edit(span.start..span.end, "{}")];
    }
    let mut edits = vec![edit(with_own_lines(file, span), "")];
    if file.syntax.is_fortran() && is_region {
        edits.extend(end_directive(file, statement).map(|end| edit(with_own_lines(file, end.span), "")));
    }
    edits
}

/// A directive with its lines and its comment, unless a comment there goes on to other lines.
fn with_own_lines(file: &File, span: Span) -> Range<u32> {
    let (first, last) = (Line::first_of(file, span), Line::last_of(file, span));
    let starts_line = first.start + first.indentation().len() == span.start as usize;
    let ends_line = file.syntax.is_fortran() || text::is_only_comments(&file.bytes[span.end as usize..last.end]);
    if starts_line && ends_line { first.start as u32..last.next_start as u32 } else { span.start..span.end }
}
