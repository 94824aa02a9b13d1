//! The cells of one row, by meaning and in base units.

use super::{
    cell::is_absent,
    number::{NumberMark, ScannedNumber, parse_plain_digits, parse_whole},
    reader::TableReader,
    schema::{Field, Form},
    unit::UnitFactor,
};

/// A count from here on may not fit 64 bits.
const COUNT_OVERFLOW: f64 = 1e19;

#[derive(Clone, Copy)]
pub struct TableRow<'a> {
    pub table: &'a TableReader,
    pub(super) line: &'a str,
}

impl<'a> TableRow<'a> {
    #[inline(always)]
    pub fn cell(&self, index: usize) -> &'a str {
        self.table.cells.get(index).map_or("", |cell| cell.of(self.line))
    }

    /// The cell as written, or "" where the table has no such column.
    #[inline(always)]
    pub fn raw_text(&self, field: Field) -> &'a str {
        self.cell(self.table.index(field))
    }

    /// The cell without Markdown's backticks, unless it has no value.
    pub fn text(&self, field: Field) -> Option<&'a str> {
        let cell = self.raw_text(field);
        let cell = cell.strip_prefix('`').and_then(|code| code.strip_suffix('`')).unwrap_or(cell);
        Some(cell).filter(|cell| !is_absent(cell))
    }

    /// The last cell that is not blank, for a column without a title.
    pub fn last(&self) -> Option<&'a str> {
        (0..self.table.cells.len()).rev().map(|index| self.cell(index)).find(|cell| !cell.is_empty())
    }

    /// The value in seconds, in bytes or as a fraction. It is finite and not negative.
    pub fn number(&self, field: Field) -> Option<f64> {
        self.number_at(self.table.index(field))
    }

    /// The value in a column that is known by its title alone, such as a counter's.
    pub fn number_at(&self, index: usize) -> Option<f64> {
        self.scaled(index, self.table.headings.get(index)?.unit)
    }

    /// The value in a table that names the unit in a cell of each row.
    pub fn number_in(&self, field: Field, unit: Field) -> Option<f64> {
        self.scaled(
            self.table.index(field),
            UnitFactor::parse(self.raw_text(unit), self.table.style.kilobyte).or(Some(UnitFactor::ONE)),
        )
    }

    #[inline]
    fn scaled(&self, index: usize, unit: Option<UnitFactor>) -> Option<f64> {
        match parse_plain_digits(self.cell(index)) {
            Some(digits) => unit.map(|unit| digits as f64 * unit.times / unit.per),
            None => self.scaled_in_any_form(index, unit),
        }
    }

    fn scaled_in_any_form(&self, index: usize, unit: Option<UnitFactor>) -> Option<f64> {
        let number = ScannedNumber::scan(self.cell(index))?;
        let unit =
            if number.rest.is_empty() { unit? } else { UnitFactor::parse(number.rest, self.table.style.kilobyte)? };
        if self.table.decimal_mark.get().is_none() {
            self.table.decimal_mark.set(self.proved_decimal_mark(index, &number));
        }
        let is_decimal = matches!(number.mark, NumberMark::Either(mark) if self.is_decimal(mark, index));
        number.value(is_decimal, unit)
    }

    /// The decimal mark that a cell proves. A count written as `4.0` may have passed through another program.
    fn proved_decimal_mark(&self, index: usize, number: &ScannedNumber) -> Option<u8> {
        let is_measure = self.table.headings.get(index)?.column.is_number() && index != self.table.index(Field::Count);
        number.mark.decimal().filter(|_| is_measure)
    }

    /// Settles `1,234`: by the table's other numbers, else by how the tool prints this column.
    #[inline(never)]
    fn is_decimal(&self, mark: u8, index: usize) -> bool {
        let table = self.table;
        if table.decimal_mark.get().is_none() {
            let shown = |at| self.proved_decimal_mark(at, &ScannedNumber::scan(self.cell(at))?);
            table.decimal_mark.set((0..table.headings.len()).find_map(shown));
        }
        if let Some(known) = table.decimal_mark.get() {
            return known == mark;
        }
        let is_decimal = matches!(table.headings[index].column.form, Form::Decimal);
        // A table with separators may have passed through a spreadsheet, which has a locale of its own.
        if is_decimal && mark == b',' && !table.is_aligned() {
            table.has_guessed_decimal_comma.set(true);
        }
        is_decimal
    }

    /// A whole number, which may be written like `1.2e+03`.
    pub fn count(&self, field: Field) -> Option<u64> {
        if let Some(count) = parse_whole(self.raw_text(field)) {
            return Some(count);
        }
        let count = self.number(field)?;
        (count.fract() == 0.0 && count < COUNT_OVERFLOW).then_some(count as u64)
    }

    /// A whole number that is useless unless every digit is there, such as a time stamp or an id.
    #[inline]
    pub fn exact_integer(&self, field: Field) -> Option<u64> {
        match self.raw_text(field).as_bytes() {
            [] => None,
            [digit @ b'0'..=b'9'] => Some(u64::from(digit - b'0')),
            _ => parse_whole(self.raw_text(field)),
        }
    }

    pub fn bytes(&self, field: Field) -> Option<u64> {
        self.number(field).map(|bytes| (bytes + 0.5) as u64)
    }

    pub fn product(&self, field: Field) -> Option<u64> {
        product_of_numbers(self.raw_text(field))
    }
}

/// The product of the numbers in `(64, 2, 1)` or `64 2 1`. Zeros are left out.
pub fn product_of_numbers(text: &str) -> Option<u64> {
    let mut product = None;
    let mut factor: u64 = 0;
    for byte in text.bytes() {
        if byte.is_ascii_digit() {
            factor = factor.saturating_mul(10).saturating_add(u64::from(byte - b'0'));
        } else if factor > 0 {
            product = Some(factor.saturating_mul(product.unwrap_or(1)));
            factor = 0;
        }
    }
    if factor > 0 { Some(factor.saturating_mul(product.unwrap_or(1))) } else { product }
}
