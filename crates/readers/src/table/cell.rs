//! A cell's place in its line, and the search for its end.

#[derive(Clone, Copy, Default)]
pub struct CellRange {
    pub from: u32,
    pub to: u32,
}

impl CellRange {
    pub fn new(from: usize, to: usize) -> Self {
        Self { from: from as u32, to: to as u32 }
    }

    #[inline(always)]
    pub fn of(self, line: &str) -> &str {
        line.get(self.from as usize..self.to as usize).unwrap_or("")
    }

    pub fn is_empty(self) -> bool {
        self.from == self.to
    }
}

/// Whether the cell is what tools print where there is no value.
pub fn is_absent(cell: &str) -> bool {
    matches!(cell, "" | "-" | "None" | "NA" | "N/A" | "n/a" | "-n/a-" | "--n/a--" | "NaN" | "nan" | "-nan" | "inf")
}

/// Where the first of two bytes stands from `at` on, or else the end.
///
/// Cells are too short for `memchr` to repay its call, so this looks at eight bytes as one integer. XOR with the wanted
/// byte leaves a zero where it stands, and subtracting one from each byte then sets the top bit of the first zero.
#[inline(always)]
pub fn find_either(bytes: &[u8], mut at: usize, one: u8, other: u8) -> usize {
    const LOW_BITS: u64 = u64::from_le_bytes([0x01; 8]);
    const TOP_BITS: u64 = u64::from_le_bytes([0x80; 8]);
    while let Some(&eight) = bytes[at..].first_chunk() {
        let matches = |wanted: u8| {
            let differences = u64::from_le_bytes(eight) ^ (LOW_BITS * u64::from(wanted));
            differences.wrapping_sub(LOW_BITS) & !differences & TOP_BITS
        };
        match matches(one) | matches(other) {
            0 => at += 8,
            found => return at + found.trailing_zeros() as usize / 8,
        }
    }
    at + bytes[at..].iter().take_while(|&&byte| byte != one && byte != other).count()
}
