//! Finds a schema's columns in a header line, however its titles are spelt and parted.

use super::{
    schema::{Column, Field, Form, Need, Schema, column},
    separated,
    unit::Unit,
};

/// Far above the widest table that a tool prints as aligned text.
const ALIGNED_COLUMNS: usize = 512;
const UNKNOWN: Column = column(Field::Unused, Form::Scanned(unknown_cell), "");

/// A word, with a digit in brackets if one follows: `Low (1)`.
fn unknown_cell(text: &str) -> Option<usize> {
    let word = text.split_ascii_whitespace().next()?.len();
    Some(if matches!(text.as_bytes()[word..], [b' ', b'(', b'0'..=b'9', b')', ..]) { word + 4 } else { word })
}

/// A column as one table has it.
pub struct Heading {
    pub column: Column,
    pub title: String,
    /// `None` until it is known, for a column that has no usual one.
    pub unit: Option<Unit>,
}

pub struct Header<'s> {
    schema: &'s Schema,
    pub headings: Vec<Heading>,
    /// A known title came twice, as when a table has several runs. The first one counts.
    pub repeats: bool,
}

impl<'s> Header<'s> {
    fn new(schema: &'s Schema) -> Self {
        Self { schema, headings: Vec::new(), repeats: false }
    }

    pub fn separated(schema: &'s Schema, text: &str, separator: u8) -> Self {
        let (mut header, mut cells) = (Self::new(schema), Vec::new());
        separated::split(text, separator, &mut cells);
        for cell in cells {
            let title = cell.of(text).trim_matches(['*', '`']);
            header.push(exact_title(schema, title).unwrap_or(UNKNOWN), title);
        }
        header
    }

    /// A known title opens a column. So does any word after a wide gap; other words extend a title.
    pub fn aligned(schema: &'s Schema, text: &str) -> Self {
        let mut header = Self::new(schema);
        let (mut rest, mut open) = (text, None);
        while !rest.trim_ascii_start().is_empty() && header.headings.len() < ALIGNED_COLUMNS {
            let word = rest.trim_ascii_start();
            let wide = rest.len() - word.len() > 1 || rest.starts_with('\t');
            let known = longest_title(schema, word).filter(|_| !word.starts_with('('));
            let length = known.map_or(0, |(_, length)| length);
            let length = length + word[length..].find([' ', '\t']).unwrap_or(word.len() - length);
            if known.is_some() || open.is_none() || (wide && !word.starts_with('(')) {
                let next = (known.map_or(UNKNOWN, |(column, _)| column), text.len() - word.len());
                if let Some((column, from)) = open.replace(next) {
                    header.push(column, &text[from..text.len() - rest.len()]);
                }
            }
            rest = &word[length..];
        }
        if let Some((column, from)) = open {
            let unknown_tail = column.titles.is_empty();
            header.push(
                if unknown_tail { Column { form: Form::Text, ..column.blank(u8::MAX) } } else { column },
                &text[from..],
            );
        }
        header
    }

    fn push(&mut self, mut column: Column, title: &str) {
        if column.field != Field::Unused && self.has(column.field) {
            (column, self.repeats) = (UNKNOWN, true);
        } else if column.field == Field::Unused && !column.is_number() && self.has_titles(column.titles) {
            column = UNKNOWN;
        }
        let unit = |text| Unit::parse(text, self.schema.style.kilo);
        let stated = title.split(['(', ')']).skip(1).step_by(2).find_map(unit);
        let unit = stated.or_else(|| if column.unit.is_empty() { Some(Unit::ONE) } else { unit(column.unit) });
        self.headings.push(Heading { column, title: title.into(), unit });
    }

    fn has(&self, field: Field) -> bool {
        self.headings.iter().any(|heading| heading.column.field == field)
    }

    fn has_titles(&self, titles: &str) -> bool {
        !titles.is_empty() && self.headings.iter().any(|heading| heading.column.titles == titles)
    }

    pub fn is_complete(&self) -> bool {
        self.schema.columns.iter().all(|column| column.need == Need::Nothing || self.has(column.field))
    }

    /// It reads like this table's header, all but the last title, which may be cut.
    pub fn is_a_start(&self) -> bool {
        let is_known = |heading: &Heading| exact_title(self.schema, &heading.title).is_some();
        self.headings.len() > 4 && self.headings.iter().rev().skip(1).all(is_known)
    }
}

/// The column that has this title, with nothing after it but a unit or what the schema allows.
fn exact_title(schema: &Schema, title: &str) -> Option<Column> {
    let (column, length) = longest_title(schema, title)?;
    let rest = title[length..].trim_ascii_start();
    (schema.style.qualified || rest.is_empty() || (rest.starts_with('(') && rest.ends_with(')'))).then_some(column)
}

fn longest_title(schema: &Schema, text: &str) -> Option<(Column, usize)> {
    let spelt = |column: &Column| column.titles.split('|').filter_map(|title| spells(text, title)).max();
    schema.columns.iter().filter_map(|column| Some((*column, spelt(column)?))).max_by_key(|&(_, length)| length)
}

/// The length of `title` at the start of `text`, in any case and with any punctuation.
fn spells(text: &str, title: &str) -> Option<usize> {
    let bytes = text.as_bytes();
    let mut at = 0;
    for wanted in title.bytes() {
        let skipped = bytes[at..].iter().take(3).take_while(|byte| b" _-./(#".contains(byte)).count();
        (!bytes[at..].starts_with(b"  ")).then_some(())?;
        at += skipped;
        bytes.get(at).filter(|byte| byte.to_ascii_lowercase() == wanted)?;
        at += 1;
    }
    let ends = bytes.get(at).is_none_or(|byte| !byte.is_ascii_alphanumeric() && *byte != b'_');
    ends.then(|| at + bytes[at..].iter().take_while(|byte| matches!(byte, b')' | b'*')).count())
}
