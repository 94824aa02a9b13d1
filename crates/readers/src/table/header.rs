//! Finds a schema's columns in a header line, however its titles are spelt and parted.

use super::{
    layout::{uncommented, without_outer_bars},
    schema::{ColumnSchema, Field, Form, Requirement, TableSchema, column},
    separated,
    unit::UnitFactor,
};
use crate::scan::contains_in_any_case;

/// Judged: this is far above the widest table that a tool prints as aligned text.
const MAX_ALIGNED_COLUMNS: usize = 512;
/// Judged: fewer known titles in a row could be chance, or another tool's header.
const MIN_TITLES_OF_CUT_HEADER: usize = 5;
/// Judged: the punctuation between two letters of a title is as short as ` (` or `. (`.
const MAX_PUNCTUATION_BYTES: usize = 3;

const UNKNOWN_COLUMN: ColumnSchema = column(Field::Unused, Form::Scanned(unknown_cell_length), "");
/// An unknown last column takes the rest of the line, or nothing.
const UNKNOWN_LAST_COLUMN: ColumnSchema = column(Field::Unused, Form::Text, "").may_be_blank(u8::MAX);

/// A word, with a digit in brackets if one follows: `Low (1)`.
fn unknown_cell_length(text: &str) -> Option<usize> {
    let length = text.split_ascii_whitespace().next()?.len();
    let has_level = matches!(text.as_bytes()[length..], [b' ', b'(', b'0'..=b'9', b')', ..]);
    Some(if has_level { length + " (1)".len() } else { length })
}

/// A column as one table has it.
pub struct TableHeading {
    pub column: ColumnSchema,
    pub title: String,
    /// A column that has no usual unit has `None` until its table names one.
    pub unit: Option<UnitFactor>,
}

pub struct TableHeader<'s> {
    schema: &'s TableSchema,
    /// `None` for aligned text.
    pub separator: Option<u8>,
    pub headings: Vec<TableHeading>,
    /// A known title came twice, as when a table has several runs. The first one counts.
    pub repeats_columns: bool,
}

impl TableSchema {
    /// A quick test that every header of this kind passes.
    pub fn has_cue_in(&self, line: &str) -> bool {
        self.cues.iter().any(|cue| contains_in_any_case(line, cue))
    }

    /// Whether the line is such a header but for a column, as when a narrow terminal wrapped it.
    pub fn is_cut_header(&self, line: &str) -> bool {
        self.has_cue_in(line)
            && TableHeader::in_each_layout(self, uncommented(line))
                .any(|header| header.begins_like_schema() && !header.is_complete())
    }
}

impl<'s> TableHeader<'s> {
    /// The line as a header, in each layout that it could have.
    pub fn in_each_layout(schema: &'s TableSchema, line: &'s str) -> impl Iterator<Item = Self> {
        let layouts = [Some(b'|'), Some(b'\t'), Some(b';'), Some(b','), None];
        layouts.into_iter().filter_map(move |separator| match separator {
            Some(separator) if line.as_bytes().contains(&separator) => Some(Self::separated(schema, line, separator)),
            None if !line.contains([';', ',', '"']) => Some(Self::aligned(schema, line)),
            _ => None,
        })
    }

    fn new(schema: &'s TableSchema, separator: Option<u8>) -> Self {
        Self { schema, separator, headings: Vec::new(), repeats_columns: false }
    }

    fn separated(schema: &'s TableSchema, line: &str, separator: u8) -> Self {
        let line = if separator == b'|' { without_outer_bars(line) } else { line };
        let mut header = Self::new(schema, Some(separator));
        let mut cells = Vec::new();
        separated::split(line, separator, &mut cells);
        for cell in cells {
            let title = cell.of(line).trim_matches(['*', '`']);
            header.push(column_with_title(schema, title).unwrap_or(UNKNOWN_COLUMN), title);
        }
        header
    }

    /// A known title opens a column, and so does any word after a wide gap. Other words extend the title before them.
    fn aligned(schema: &'s TableSchema, line: &str) -> Self {
        let mut header = Self::new(schema, None);
        let mut rest = line;
        // The column whose title is being read, and where that title starts.
        let mut open_column: Option<(ColumnSchema, usize)> = None;
        while !rest.trim_ascii_start().is_empty() && header.headings.len() < MAX_ALIGNED_COLUMNS {
            let from_word = rest.trim_ascii_start();
            let follows_wide_gap = rest.len() - from_word.len() > 1 || rest.starts_with('\t');
            let is_unit = from_word.starts_with('(');
            let known = if is_unit { None } else { column_at_start(schema, from_word) };
            if known.is_some() || open_column.is_none() || (follows_wide_gap && !is_unit) {
                if let Some((column, title_start)) = open_column {
                    header.push(column, &line[title_start..line.len() - rest.len()]);
                }
                let column = known.map_or(UNKNOWN_COLUMN, |(column, _)| column);
                open_column = Some((column, line.len() - from_word.len()));
            }
            let after_title = &from_word[known.map_or(0, |(_, length)| length)..];
            rest = after_title.trim_start_matches(|letter| letter != ' ' && letter != '\t');
        }
        if let Some((column, title_start)) = open_column {
            header.push(if column.is_known() { column } else { UNKNOWN_LAST_COLUMN }, &line[title_start..]);
        }
        header
    }

    fn push(&mut self, mut column: ColumnSchema, title: &str) {
        if column.field != Field::Unused && self.has(column.field) {
            column = UNKNOWN_COLUMN;
            self.repeats_columns = true;
        } else if column.field == Field::Unused && !column.is_number() && self.has_same_titles(&column) {
            column = UNKNOWN_COLUMN;
        }
        let parse_unit = |text| UnitFactor::parse(text, self.schema.style.kilobyte);
        let usual_unit = if column.unit.is_empty() { Some(UnitFactor::ONE) } else { parse_unit(column.unit) };
        let unit_in_brackets = title.split(['(', ')']).skip(1).step_by(2).find_map(parse_unit);
        self.headings.push(TableHeading { column, title: title.into(), unit: unit_in_brackets.or(usual_unit) });
    }

    fn has(&self, field: Field) -> bool {
        self.headings.iter().any(|heading| heading.column.field == field)
    }

    fn has_same_titles(&self, column: &ColumnSchema) -> bool {
        column.is_known() && self.headings.iter().any(|heading| heading.column.titles == column.titles)
    }

    pub fn is_complete(&self) -> bool {
        self.schema.columns.iter().all(|column| column.requirement == Requirement::Optional || self.has(column.field))
    }

    /// Whether the schema has all these titles but the last, which may be cut.
    fn begins_like_schema(&self) -> bool {
        let is_known = |heading: &TableHeading| column_with_title(self.schema, &heading.title).is_some();
        self.headings.len() >= MIN_TITLES_OF_CUT_HEADER && self.headings.iter().rev().skip(1).all(is_known)
    }
}

/// The column that has this title, with nothing after it but a unit or what the schema allows.
fn column_with_title(schema: &TableSchema, title: &str) -> Option<ColumnSchema> {
    let (column, length) = column_at_start(schema, title)?;
    let rest = title[length..].trim_ascii_start();
    let is_unit = rest.starts_with('(') && rest.ends_with(')');
    (rest.is_empty() || is_unit || schema.style.titles_have_suffixes).then_some(column)
}

/// The column with the longest title that the text begins with, and the length of that title in the text.
fn column_at_start(schema: &TableSchema, text: &str) -> Option<(ColumnSchema, usize)> {
    let longest = |column: &ColumnSchema| column.titles.split('|').filter_map(|title| title_length(text, title)).max();
    schema.columns.iter().filter_map(|column| Some((*column, longest(column)?))).max_by_key(|&(_, length)| length)
}

/// The length of `title` at the start of `text`, in any case and with any punctuation. A wide gap ends a title.
fn title_length(text: &str, title: &str) -> Option<usize> {
    let bytes = text.as_bytes();
    let mut at = 0;
    for wanted in title.bytes() {
        if bytes[at..].starts_with(b"  ") {
            return None;
        }
        at += bytes[at..].iter().take(MAX_PUNCTUATION_BYTES).take_while(|byte| b" _-./(#".contains(byte)).count();
        if bytes.get(at)?.to_ascii_lowercase() != wanted {
            return None;
        }
        at += 1;
    }
    let word_goes_on = bytes.get(at).is_some_and(|byte| byte.is_ascii_alphanumeric() || *byte == b'_');
    if word_goes_on {
        return None;
    }
    Some(at + bytes[at..].iter().take_while(|byte| matches!(byte, b')' | b'*')).count())
}
