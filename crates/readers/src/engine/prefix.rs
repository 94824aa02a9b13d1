//! Strips what launchers, pipes and mail programs put before a line: quoting, times and rank labels.

use nom::{
    Parser,
    branch::alt,
    bytes::complete::{tag, take_while1},
    character::complete::{char, digit1},
    combinator::{eof, opt},
    sequence::{delimited, preceded, terminated},
};

use super::line_starts::LineStarts;
use crate::{
    format::{LineHints, LogFormat},
    formats::FORMATS,
    scan::{Parsed, count_leading_digits, decimal_u32},
};

/// Judged: no job has ten million ranks, so a longer number is a table's cell or a time.
const MAX_RANK_DIGITS: usize = 7;
/// Judged: seconds since boot or since 1970 have at least this many digits before the point and after it. A number in
/// the first column of a table has fewer.
const MIN_TIME_STAMP_WHOLE_DIGITS: usize = 6;
const MIN_TIME_STAMP_FRACTION_DIGITS: usize = 4;

/// A line without its prefixes, and what they said.
#[derive(Debug, PartialEq)]
pub struct StrippedLine<'a> {
    pub text: &'a str,
    /// The rank of the innermost label.
    pub rank: Option<u32>,
    pub host: Option<&'a str>,
}

impl<'a> StrippedLine<'a> {
    fn unlabelled(text: &'a str) -> Self {
        Self { text, rank: None, host: None }
    }

    fn labelled(text: &'a str, rank: u32) -> Self {
        Self { text, rank: Some(rank), host: None }
    }
}

const fn has_hints_on_labels(format: &LogFormat) -> bool {
    format.line_hints.rank_inside_line.is_some() || format.line_hints.owns_label.is_some()
}

const FORMATS_WITH_LABEL_HINTS: usize = {
    let mut count = 0;
    let mut index = 0;
    while index < FORMATS.len() {
        if has_hints_on_labels(&FORMATS[index]) {
            count += 1;
        }
        index += 1;
    }
    count
};

/// The hints of the few formats that have any on labels. They run on every line, so they are gathered at compile time,
/// which lets the compiler inline them. With calls through the table, a Cray trace takes 3% more instructions.
const LABEL_HINTS: [LineHints; FORMATS_WITH_LABEL_HINTS] = {
    let mut hints = [LineHints::NONE; FORMATS_WITH_LABEL_HINTS];
    let mut count = 0;
    let mut index = 0;
    while index < FORMATS.len() {
        if has_hints_on_labels(&FORMATS[index]) {
            hints[count] = FORMATS[index].line_hints;
            count += 1;
        }
        index += 1;
    }
    hints
};

/// Strips any number of prefixes. The indentation after the last one stays.
#[inline(always)]
pub fn strip_prefixes<'a>(text: &'a str, line_starts: &LineStarts) -> StrippedLine<'a> {
    let mut line = StrippedLine::unlabelled(text);
    let mut trimmed = text.trim_ascii_start();
    while let Some(inner) = strip_one(trimmed, line_starts) {
        line = StrippedLine { text: inner.text, rank: inner.rank.or(line.rank), host: inner.host.or(line.host) };
        trimmed = line.text.trim_ascii_start();
    }
    for hints in &LABEL_HINTS {
        if let Some(find_rank) = hints.rank_inside_line
            && let Some(rank) = find_rank(trimmed)
        {
            line.rank = Some(rank);
        }
    }
    line
}

/// This runs on every line, so the first bytes choose the only parsers that can succeed.
#[inline(always)]
fn strip_one<'a>(text: &'a str, line_starts: &LineStarts) -> Option<StrippedLine<'a>> {
    match text.as_bytes() {
        [b'0'..=b'9', ..] => match unless_owned(text, after_numeric_label(text)) {
            Some(labelled) => Some(labelled),
            None => after_time(text, line_starts).map(StrippedLine::unlabelled),
        },
        [b'[', ..] => match unless_owned(text, after_bracketed_label(text)) {
            Some(labelled) => Some(labelled),
            None => after_bracketed_time(text).map(StrippedLine::unlabelled),
        },
        [b'>', ..] => after_quote_marks(text).map(StrippedLine::unlabelled),
        // A month and a day: `Mar 01 ` or `Mar  1 `.
        [b'A'..=b'S', _, _, b' ', b' ' | b'0'..=b'3', b'0'..=b'9', b' ', ..] => {
            after_month_day_and_time(text).map(StrippedLine::unlabelled)
        }
        // The nodes of Cray machines are called `nid001234` or `x3005c0s7b0n0`.
        [b'n', b'i', b'd', b'0'..=b'9', ..] | [b'x', b'0'..=b'9', ..] => unless_owned(text, after_host_and_label(text)),
        _ => None,
    }
}

/// Drops a label that a format knows to be part of its own line.
#[inline(always)]
fn unless_owned<'a>(with_label: &str, stripped: Option<StrippedLine<'a>>) -> Option<StrippedLine<'a>> {
    let stripped = stripped?;
    for hints in &LABEL_HINTS {
        if let Some(owns_label) = hints.owns_label
            && owns_label(with_label, stripped.text)
        {
            return None;
        }
    }
    Some(stripped)
}

/// The blank that ends a prefix. A line that is otherwise empty has lost it.
fn final_blank(text: &str) -> Parsed<'_, ()> {
    alt((tag(" "), eof)).map(drop).parse(text)
}

/// `>> `, from a mail program.
fn after_quote_marks(text: &str) -> Option<&str> {
    let (rest, ()) = final_blank(text.trim_start_matches('>')).ok()?;
    Some(rest)
}

/// `12: `, from `srun --label`, flux, jsrun and ctest. Such lines come by the gigabyte, so this works on bytes.
#[inline(always)]
fn after_numeric_label(text: &str) -> Option<StrippedLine<'_>> {
    let mut rank = 0;
    let mut digits = 0;
    for digit in text.bytes().take(MAX_RANK_DIGITS).take_while(u8::is_ascii_digit) {
        rank = rank * 10 + u32::from(digit - b'0');
        digits += 1;
    }
    if digits == 0 {
        return None;
    }
    match text.as_bytes()[digits..] {
        [b':', b' ', ..] => Some(StrippedLine::labelled(&text[digits + ": ".len()..], rank)),
        [b':'] => Some(StrippedLine::labelled("", rank)),
        _ => None,
    }
}

/// `nid001234 12: `, from PALS on Cray nodes.
fn after_host_and_label(text: &str) -> Option<StrippedLine<'_>> {
    let (host, rest) = text.split_once(' ')?;
    Some(StrippedLine { host: Some(host), ..after_numeric_label(rest)? })
}

/// `[1,12]<stderr>:` and `[job@1,12]<stdout>: ` from Open MPI, `[12] ` from MPICH, `[rank12]: ` from torchrun.
///
/// Open MPI's name of the job holds a host, but that is where `mpirun` runs, and not where the rank does.
fn after_bracketed_label(text: &str) -> Option<StrippedLine<'_>> {
    let job = (char('['), take_while1(|letter| !matches!(letter, ',' | ']' | ' ')), char(','));
    let stream = (alt((tag("]<stdout>:"), tag("]<stderr>:"))), opt(char(' ')));
    let open_mpi = delimited(job, decimal_u32, stream);
    let plain = delimited(alt((tag("[rank"), tag("["))), decimal_u32, (char(']'), opt(char(':')), final_blank));
    let (rest, rank) = alt((open_mpi, plain)).parse(text).ok()?;
    Some(StrippedLine::labelled(rest, rank))
}

/// `10:15:02`, with or without a fraction and a time zone.
fn time_of_day(text: &str) -> Parsed<'_, ()> {
    let fraction = (alt((char('.'), char(','))), digit1);
    let zone = take_while1(|letter: char| letter.is_ascii_digit() || "Z+-:".contains(letter));
    (digit1, char(':'), digit1, char(':'), digit1, opt(fraction), opt(zone)).map(drop).parse(text)
}

fn optional_date_and_time(text: &str) -> Parsed<'_, ()> {
    let date = (digit1, char('-'), digit1, char('-'), digit1, alt((char('T'), char(' '))));
    preceded(opt(date), time_of_day).parse(text)
}

/// `2025-03-01T10:15:02.5Z `, `10:15:02 `, or seconds such as `1719000000.123456 `.
fn after_time<'a>(text: &'a str, line_starts: &LineStarts) -> Option<&'a str> {
    let whole_digits = count_leading_digits(text);
    match text.as_bytes().get(whole_digits)? {
        b'.' => {
            let (rest, fraction) = terminated(digit1, final_blank).parse(&text[whole_digits + 1..]).ok()?;
            let is_long =
                whole_digits >= MIN_TIME_STAMP_WHOLE_DIGITS && fraction.len() >= MIN_TIME_STAMP_FRACTION_DIGITS;
            if is_long || line_starts.is_runtime_line(rest) { Some(rest) } else { None }
        }
        b':' | b'-' => {
            let (rest, _) = (optional_date_and_time, opt(char(':')), final_blank).parse(text).ok()?;
            Some(rest)
        }
        _ => None,
    }
}

/// `[10:15:02] ` or `[   12.345678] `.
fn after_bracketed_time(text: &str) -> Option<&str> {
    let inside = text.strip_prefix('[')?.trim_ascii_start();
    let seconds = (digit1, char('.'), digit1).map(drop);
    let (rest, _) = (alt((optional_date_and_time, seconds)), char(']'), final_blank).parse(inside).ok()?;
    Some(rest)
}

/// `Mar 01 10:15:02 `, from `ts`. The caller has matched the month and the day.
fn after_month_day_and_time(text: &str) -> Option<&str> {
    let (rest, ()) = terminated(time_of_day, final_blank).parse(&text["Mar 01 ".len()..]).ok()?;
    Some(rest)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn strip(text: &str) -> StrippedLine<'_> {
        strip_prefixes(text, &LineStarts::of_all_formats())
    }

    #[test]
    fn prefixes_stack_and_the_innermost_label_is_the_rank() {
        for (line, rank, host) in [
            ("  12:   x", Some(12), None),
            ("1: 12:   x", Some(12), None),
            ("[1,12]<stderr>:   x", Some(12), None),
            ("[prterun-n1-77@1,12]<stdout>:   x", Some(12), None),
            ("[12]   x", Some(12), None),
            ("nid001234 12:   x", Some(12), Some("nid001234")),
            ("x3005c0s7b0n0 1: 12:   x", Some(12), Some("x3005c0s7b0n0")),
            ("> > 1719000000.123456 12:   x", Some(12), None),
            ("2025-03-01T10:15:02.5Z   x", None, None),
            ("[2025-03-01 10:15:02,120]   x", None, None),
            ("[   12.345678]   x", None, None),
            ("Mar  1 10:15:02   x", None, None),
        ] {
            assert_eq!(strip(line), StrippedLine { text: "  x", rank, host }, "{line}");
        }
    }

    #[test]
    fn rows_that_begin_with_a_number_are_left_alone() {
        for line in [
            "    95: compute region reached 200 times",
            "     12, Loop is parallelizable",
            "  45.3   1234567  cudaMemcpy",
            "245760.000  12  [CUDA memcpy HtoD]",
            "[3/8] Executing 'nvtx_sum' stats report",
            "[612] wave@127.0.0.1",
        ] {
            assert_eq!(strip(line), StrippedLine::unlabelled(line));
        }
    }
}
