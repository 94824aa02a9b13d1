//! Tables, read by their headers: aligned text, Markdown, a browser's copy, or CSV with any separator.
//!
//! A reader describes its columns in a [`Schema`] and asks each [`Row`] for fields. It never sees how
//! the cells were parted, their order, their units or their locale. Reading a row allocates nothing.

mod aligned;
mod header;
mod number;
mod row;
mod schema;
mod separated;
#[cfg(test)]
mod tests;
mod times;
mod unit;

use aligned::Aligned;
use header::{Header, Heading};
pub use number::{decimal, whole};
pub use row::{Row, product};
use schema::Need;
pub use schema::{Column, Field, Form, Schema, Style, column};
use unit::Unit;

use crate::scan::{contains_in_any_case, starts_with_digit};

/// After this many other lines in a row, a table has ended.
const PATIENCE: u32 = 40;
const ABSENT: u32 = u32::MAX;

/// A cell's place in its line.
#[derive(Clone, Copy, Default)]
struct Cell {
    from: u32,
    to: u32,
}

impl Cell {
    fn new(from: usize, to: usize) -> Self {
        Self { from: from as u32, to: to as u32 }
    }

    #[inline(always)]
    fn of(self, line: &str) -> &str {
        line.get(self.from as usize..self.to as usize).unwrap_or("")
    }
}

/// The first of two bytes from `at` on, else the end. Cells are too short for `memchr` to repay its call,
/// so this looks at eight bytes in one step.
#[inline(always)]
fn find_either(bytes: &[u8], mut at: usize, one: u8, other: u8) -> usize {
    const ONES: u64 = u64::from_le_bytes([1; 8]);
    while let Some(&eight) = bytes[at..].first_chunk() {
        let matches = |wanted: u8| {
            let differences = u64::from_le_bytes(eight) ^ (ONES * u64::from(wanted));
            differences.wrapping_sub(ONES) & !differences & (ONES << 7)
        };
        match matches(one) | matches(other) {
            0 => at += 8,
            found => return at + found.trailing_zeros() as usize / 8,
        }
    }
    at + bytes[at..].iter().take_while(|&&byte| byte != one && byte != other).count()
}

/// What a line is to an open table.
pub enum Found<'a> {
    Row(Row<'a>),
    /// A rule, a row of units or a total that someone added.
    Decoration,
    /// A row by its place and look, with cells missing or out of step.
    Damaged,
    Other,
}

pub struct Table {
    style: Style,
    /// `None` for aligned text.
    separator: Option<u8>,
    /// It was pasted from a source comment, so each line has a comment sign.
    commented: bool,
    headings: Vec<Heading>,
    indices: [u32; Field::Unused as usize + 1],
    /// The columns that every row fills.
    needed: Vec<usize>,
    /// See [`times::leading`].
    leading: usize,
    repeats: bool,
    cells: Vec<Cell>,
    decimal_mark: std::cell::Cell<Option<u8>>,
    guessed: std::cell::Cell<bool>,
    rows: u64,
    /// No row of any kind has followed the header yet.
    may_have_units: bool,
    /// Whether the first number of the first row had a unit. Other output seldom looks the same.
    opens_with_unit: Option<bool>,
    /// Lines since the last one of this table.
    others: u32,
}

/// The line without its indentation and without the sign of a comment that it was pasted from.
pub fn uncommented(line: &str) -> &str {
    let line = line.trim_ascii_start();
    let rest = line.trim_start_matches(['#', '/', '*', '!']);
    if rest.is_empty() || rest.starts_with([' ', '\t']) { rest.trim_ascii_start() } else { line }
}

pub fn is_rule(line: &str) -> bool {
    line.bytes().rev().all(|byte| matches!(byte, b'-' | b'=' | b'+' | b'|' | b':' | b' ' | b'\t'))
        && line.contains(['-', '='])
}

fn without_bars(line: &str) -> &str {
    let line = line.trim_ascii_start();
    line.strip_prefix('|').map_or(line, |inner| inner.strip_suffix('|').unwrap_or(inner))
}

impl Schema {
    /// A quick test that every header of this kind passes.
    pub fn is_cued_by(&self, line: &str) -> bool {
        self.cues.iter().any(|cue| contains_in_any_case(line, cue))
    }

    /// Whether the line is such a header but for a column, as when a narrow terminal wrapped it.
    pub fn is_cut_header(&self, line: &str) -> bool {
        self.is_cued_by(line)
            && self.headers(uncommented(line)).any(|(_, header)| header.is_a_start() && !header.is_complete())
    }

    /// The line as a header, in each layout that it could have.
    fn headers<'a>(&'a self, line: &'a str) -> impl Iterator<Item = (Option<u8>, Header<'a>)> {
        let separators = b"|\t;,".iter().copied().filter(|separator| line.as_bytes().contains(separator));
        let separated = separators.map(move |separator| {
            let line = if separator == b'|' { without_bars(line) } else { line };
            (Some(separator), Header::separated(self, line, separator))
        });
        let aligned = Some(line).filter(|line| !line.contains([';', ',', '"']));
        separated.chain(aligned.into_iter().map(|line| (None, Header::aligned(self, line))))
    }
}

impl Table {
    /// The table that this line heads, if it is a header of the schema.
    pub fn open(schema: &Schema, line: &str) -> Option<Self> {
        if !schema.is_cued_by(line) {
            return None;
        }
        let commented = uncommented(line).len() != line.trim_ascii_start().len();
        let line = if commented { uncommented(line) } else { line };
        let (separator, header) = schema.headers(line).find(|(_, header)| header.is_complete())?;
        let Header { headings, repeats, .. } = header;
        let mut indices = [ABSENT; _];
        for (index, heading) in headings.iter().enumerate() {
            indices[heading.column.field as usize] = index as u32;
        }
        Some(Self {
            style: schema.style,
            separator,
            commented,
            needed: (0..headings.len()).filter(|&index| headings[index].column.need == Need::Cell).collect(),
            leading: times::leading(&headings),
            cells: vec![Cell::default(); headings.len()],
            headings,
            indices,
            repeats,
            decimal_mark: None.into(),
            guessed: false.into(),
            rows: 0,
            may_have_units: true,
            opens_with_unit: None,
            others: 0,
        })
    }

    /// Past the last column where the table has no such field.
    pub fn index(&self, field: Field) -> usize {
        self.indices[field as usize] as usize
    }

    pub fn counts_in_1024(&self) -> bool {
        self.style.kilo == 1024.0
    }

    pub fn has(&self, field: Field) -> bool {
        self.indices[field as usize] != ABSENT
    }

    /// As the header spells it, or "" where there is no such column.
    pub fn title(&self, field: Field) -> &str {
        self.headings.get(self.index(field)).map_or("", |heading| &heading.title)
    }

    pub fn titles(&self) -> impl Iterator<Item = &str> {
        self.headings.iter().map(|heading| heading.title.as_str())
    }

    pub fn is_aligned(&self) -> bool {
        self.separator.is_none()
    }

    /// Whether a column comes more than once. Only the first is read.
    pub fn repeats_columns(&self) -> bool {
        self.repeats
    }

    /// Rows so far, the current one included.
    pub fn rows(&self) -> u64 {
        self.rows
    }

    /// Whether a number such as `1,234` had to be read without any other to show the locale.
    pub fn guessed_a_decimal_comma(&self) -> bool {
        self.guessed.get() && self.decimal_mark.get() != Some(b',')
    }

    /// For a unit that is named above the table. One in the header itself wins.
    pub fn assume_unit(&mut self, field: Field, unit: &str) {
        let (index, unit) = (self.index(field), Unit::parse(unit, self.style.kilo));
        if let Some((heading, unit)) =
            self.headings.get_mut(index).filter(|heading| !heading.title.contains('(')).zip(unit)
        {
            heading.unit = Some(unit);
        }
    }

    /// A table outlasts blank lines and stray output, but not the start of another table.
    pub fn read<'a>(&'a mut self, line: &'a str) -> Found<'a> {
        if self.others >= PATIENCE {
            return Found::Other;
        }
        let line = if self.commented { uncommented(line) } else { line };
        if is_rule(line) {
            let underlines_another = self.others > 0 && self.rows > 0;
            self.others = if underlines_another { PATIENCE } else { 0 };
            return if underlines_another { Found::Other } else { Found::Decoration };
        }
        let line = if self.separator == Some(b'|') { without_bars(line) } else { line };
        let found = match self.separator {
            Some(separator) => self.cut_separated(line, separator),
            None => self.cut_aligned(line),
        };
        self.others = if matches!(found, Some(Found::Other)) { self.others + 1 } else { 0 };
        self.rows += u64::from(found.is_none());
        self.may_have_units &= matches!(found, Some(Found::Other));
        found.unwrap_or(Found::Row(Row { table: self, line }))
    }

    /// Takes up a table again whose rows come in blocks.
    pub fn resume(&mut self) {
        (self.others, self.rows) = (0, 0);
    }

    fn has_needed_cells(&self, line: &str) -> bool {
        let row = Row { table: self, line };
        self.needed.iter().all(|&index| match self.headings[index].column.is_number() {
            true => starts_with_digit(row.cell(index)),
            false => !row.cell(index).is_empty(),
        })
    }

    /// `None` for a row.
    fn cut_aligned(&mut self, line: &str) -> Option<Found<'static>> {
        let blanks_group =
            self.style.localized && line.trim_ascii_start().as_bytes().windows(2).any(|pair| pair == b"  ");
        let mut aligned = Aligned { text: line, headings: &self.headings, cells: &mut self.cells, blanks_group };
        let fits = aligned.fits(0, 0) || (std::mem::take(&mut aligned.blanks_group) && aligned.fits(0, 0));
        let numbers = || line.split_ascii_whitespace().filter(|word| starts_with_digit(word));
        let opens_with_unit = || numbers().next().map(|first| !first.ends_with(|last: char| last.is_ascii_digit()));
        if fits && self.has_needed_cells(line) {
            self.opens_with_unit = self.opens_with_unit.or_else(opens_with_unit);
            return None;
        }
        let damaged = self.others == 0
            && starts_with_digit(line.trim_ascii_start())
            && numbers().nth(2).is_some()
            && self.opens_with_unit.is_none_or(|usual| opens_with_unit() == Some(usual));
        Some(if damaged { Found::Damaged } else { Found::Other })
    }

    /// `None` for a row.
    fn cut_separated(&mut self, line: &str, separator: u8) -> Option<Found<'static>> {
        separated::split(line, separator, &mut self.cells);
        let (columns, in_step) = (self.headings.len(), self.fold_surplus(line));
        let (row, cells) = (Row { table: self, line }, self.cells.len());
        if !self.cells.iter().any(|cell| starts_with_digit(cell.of(line))) {
            return Some(self.without_numbers(line));
        }
        if (row.cell(0).eq_ignore_ascii_case("total") || row.raw(Field::Name).eq_ignore_ascii_case("total"))
            && cells > 2
        {
            return Some(Found::Decoration);
        }
        // A short row that stops at a needed number may have been cut in the middle of it.
        let is_cut = || self.needed.contains(&(cells - 1)) && self.headings[cells - 1].column.is_number();
        if in_step && cells >= columns.min(4) && !(cells < columns && is_cut()) && self.has_needed_cells(line) {
            return None;
        }
        // A unit such as 1/s begins with a digit too.
        if self.may_have_units && row.cell(0).is_empty() && row.raw(Field::Name).is_empty() {
            return Some(self.without_numbers(line));
        }
        Some(if self.others == 0 && cells >= (columns / 2).max(2) { Found::Damaged } else { Found::Other })
    }

    /// Stray text, a row of units, an empty row, or the header of another table.
    fn without_numbers(&mut self, line: &str) -> Found<'static> {
        let filled = self.cells.iter().filter(|cell| cell.from < cell.to).count();
        if self.cells.len() < 3 {
            return Found::Other;
        }
        if filled == 0 || (self.may_have_units && Row { table: self, line }.raw(Field::Name).is_empty()) {
            self.take_units(line);
            return Found::Decoration;
        }
        if filled >= self.headings.len().min(4) {
            self.others = PATIENCE;
        }
        Found::Other
    }

    /// Puts a name together again whose separators were not quoted. False if cells are still left over.
    fn fold_surplus(&mut self, line: &str) -> bool {
        let columns = self.headings.len();
        while self.cells.len() > columns && self.cells.last().is_some_and(|cell| cell.from == cell.to) {
            self.cells.pop();
        }
        let (surplus, name) = (self.cells.len().saturating_sub(columns), self.index(Field::Name));
        if surplus > 0 && self.cells.get(name).is_some_and(|cell| cell.of(line).contains(['(', '<'])) {
            self.cells[name].to = self.cells[name + surplus].to;
            self.cells.drain(name + 1..=name + surplus);
        }
        self.cells.len() <= columns
    }

    fn take_units(&mut self, line: &str) {
        for (heading, cell) in self.headings.iter_mut().zip(&self.cells) {
            heading.unit = Unit::parse(cell.of(line), self.style.kilo).or(heading.unit);
        }
    }
}
