//! The columns of a table of perf, and its rows.
//!
//! Shares come first. The symbol is found by its mark, such as `[.]`, and the other cells by counting from it. So a row
//! is also read where a paste has lost its alignment.

use offlens_model::{Evidence, Location, Name, Names};

use crate::{
    line::Line,
    scan::{around, before_any, contains, starts_with_digit},
    table::parse_decimal,
};

const SHARE_COLUMNS: &[&str] = &["Children", "Self", "Overhead", "Latency", "sys", "usr"];
/// User space, the kernel, a guest's kernel and user space, and the hypervisor.
const SYMBOL_MARKS: &[&str] = &["[.] ", "[k] ", "[g] ", "[u] ", "[H] "];
/// The name of all addresses without a symbol.
pub const UNKNOWN: &str = "[unknown]";

const NO_SYMBOLS: &str = "This table of perf has no column `Symbol`, so it names no routine. Run `perf report --stdio --no-children --sort dso,symbol`.";
const NO_OWN_SHARES: &str = "This table of perf has only the column `Children`, which counts the same time in several rows. Run `perf \
     report --stdio --no-children`.";

pub struct Row {
    pub symbol: Name,
    pub module: Option<Name>,
    pub location: Option<Location>,
    pub own_share: f64,
    pub share_with_callees: Option<f64>,
    pub evidence: Evidence,
}

#[derive(Default)]
pub struct Columns {
    share_count: usize,
    /// These two are places among the columns of shares.
    own_share: Option<usize>,
    share_with_callees: Option<usize>,
    has_symbol: bool,
    /// These two count the columns from the symbol's, to the right.
    module: Option<isize>,
    source_line: Option<isize>,
    /// What `--field-separator` has put between the cells.
    separator: Option<char>,
    /// With `--hierarchy`, the module has a row of its own above its symbols.
    is_hierarchy: bool,
    row_above: String,
}

/// The shares that a row begins with, and the rest. The terminal's browser puts a sign before a row that unfolds.
fn split_shares(text: &str) -> (Vec<f64>, &str) {
    let mut rest = text.trim_start_matches(['+', '-', ' ']);
    let mut shares = Vec::new();
    while let Some((number, after)) = rest.split_once('%')
        && number.bytes().all(|byte| byte.is_ascii_digit() || matches!(byte, b'.' | b','))
        && let Some(percent) = parse_decimal(number)
    {
        shares.push((percent / 100.0).min(1.0));
        rest = after.trim_ascii_start();
    }
    (shares, rest)
}

pub fn begins_with_share(text: &str) -> bool {
    !split_shares(text).0.is_empty()
}

/// `---main`, which is the only branch of a call chain.
pub fn is_last_branch(text: &str) -> bool {
    text.strip_prefix("---").is_some_and(|name| name.starts_with(|first: char| first.is_alphanumeric() || first == '_'))
}

impl Columns {
    pub fn of_header(text: &str) -> Self {
        let is_hierarchy = contains(text, " / ");
        let separator = text.chars().find(|letter| matches!(letter, ',' | ';' | '|'));
        let text = text.replace("Shared Object", "Module").replace([',', ';', '|'], " ");
        let titles: Vec<&str> = text.split_ascii_whitespace().collect();
        let place = |title: &str| titles.iter().position(|&other| other == title);
        let from_symbol = |title| Some(place(title)? as isize - place("Symbol")? as isize);
        let share_count = titles.iter().take_while(|title| SHARE_COLUMNS.contains(title)).count();
        Self {
            share_count,
            own_share: place("Self").or(place("Overhead")).filter(|&place| place < share_count),
            share_with_callees: place("Children").filter(|&place| place < share_count),
            has_symbol: place("Symbol").is_some(),
            module: from_symbol("Module"),
            source_line: from_symbol("Source:Line"),
            separator,
            is_hierarchy,
            row_above: String::new(),
        }
    }

    /// The columns that perf prints by default, for rows that were pasted without their header.
    pub fn of_row(text: &str) -> Self {
        let has_children = split_shares(text).0.len() > 1;
        Self::of_header(if has_children {
            "Children Self Shared Object Symbol"
        } else {
            "Overhead Shared Object Symbol"
        })
    }

    pub fn why_unusable(&self) -> Option<&'static str> {
        if !self.has_symbol {
            return Some(NO_SYMBOLS);
        }
        self.own_share.is_none().then_some(NO_OWN_SHARES)
    }

    /// `None` for a line that names no symbol. A group of events has a share for each of them in every column, and
    /// `place_in_group` says which to take.
    pub fn read(&mut self, line: &Line, place_in_group: usize, names: &mut Names) -> Option<Row> {
        let text = self.separator.map_or_else(|| line.text.into(), |separator| line.text.replace(separator, "  "));
        // The terminal's browser draws its scroll bar at the end of each line.
        let (shares, rest) = split_shares(text.trim_ascii_start().trim_end_matches(['▒', '◆', '│', ' ']));
        let Some((mark, (left, right))) = SYMBOL_MARKS.iter().find_map(|&mark| Some((mark, around(rest, mark)?)))
        else {
            self.row_above = rest.into();
            return None;
        };
        let group_size = shares.len().checked_div(self.share_count).filter(|&size| size > place_in_group)?;
        let share = |column: Option<usize>| shares.get(column? * group_size + place_in_group).copied();
        let own_share = share(self.own_share)?;
        let symbol = before_any(right.trim_ascii_start(), &["  ", "\t"]);
        let is_address = symbol.starts_with('0');
        let module = match self.module {
            _ if mark != "[.] " => Some("[kernel]"),
            Some(_) if self.is_hierarchy => Some(self.row_above.as_str()),
            Some(_) if contains(left, "[JIT]") => Some("[JIT]"),
            Some(place) => cell(left, right, place).map(|path| path.rsplit('/').next().unwrap_or(path)),
            None => None,
        };
        let source_line = self.source_line.and_then(|place| cell(left, right, place)?.rsplit_once(':'));
        Some(Row {
            symbol: names.name(if is_address { UNKNOWN } else { symbol }),
            module: module.map(|module| names.name(module)),
            location: source_line.and_then(|(file, line)| {
                Some(Location { line: line.parse().ok().filter(|&line| line > 0)?, file: Some(names.name(file)) })
            }),
            own_share,
            share_with_callees: share(self.share_with_callees).filter(|_| !is_address),
            evidence: line.evidence(),
        })
    }
}

/// The cell that stands `place` columns from the symbol. `right` begins with the symbol.
fn cell<'a>(left: &'a str, right: &'a str, place: isize) -> Option<&'a str> {
    if place > 0 {
        return right.split("  ").map(str::trim_ascii).filter(|cell| !cell.is_empty()).nth(place.unsigned_abs());
    }
    // With `-v`, an address and a letter stand before the mark.
    let left = left.rsplit_once(" 0x").map_or(left, |(cells, _)| cells);
    let mut words = left.split_ascii_whitespace().rev().filter(|&word| word != "(deleted)");
    words
        .nth(place.unsigned_abs().checked_sub(1)?)
        .filter(|word| !starts_with_digit(word) || word.parse::<u64>().is_err())
}
