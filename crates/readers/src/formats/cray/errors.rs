//! The runtime's error lines, which it prints with or without a trace.
//!
//! They open with a place in the runtime's own source. The user's line follows `from`.

use nom::{
    Parser,
    bytes::complete::tag,
    character::complete::space0,
    sequence::{delimited, separated_pair},
};
use offlens_model::{ErrorKind, Language, Names};

use super::{CrayReader, detail::two_addresses};
use crate::{
    line::Line,
    reader::LineOutcome,
    runtime::{error_from_line, parse_site},
    scan::{after, around, before, hex_address, meaning_of_phrase, without_bounds},
};

const KINDS: &[(&str, ErrorKind)] = &[
    ("find_in_present_table failed", ErrorKind::NotPresent),
    ("not found in present table", ErrorKind::NotPresent),
    ("overlaps present region", ErrorKind::PartlyPresent),
    ("already present", ErrorKind::AlreadyPresent),
    ("contiguous", ErrorKind::NotContiguous),
    ("unified", ErrorKind::NoUnifiedMemory),
    ("OUT_OF_MEMORY", ErrorKind::OutOfMemory),
    ("OutOfMemory", ErrorKind::OutOfMemory),
    ("ut of memory", ErrorKind::OutOfMemory),
    ("ILLEGAL_ADDRESS", ErrorKind::IllegalAddress),
    ("IllegalAddress", ErrorKind::IllegalAddress),
    ("NO_DEVICE", ErrorKind::NoDevice),
    ("NoDevice", ErrorKind::NoDevice),
    ("NO_BINARY_FOR_GPU", ErrorKind::NoCode),
    ("NoBinaryForGpu", ErrorKind::NoCode),
    ("MISALIGNED_ADDRESS", ErrorKind::Misaligned),
    ("LAUNCH_OUT_OF_RESOURCES", ErrorKind::LaunchTooLarge),
];

/// `A to B`, `0xA-0xB` or `0xA - 0xB`.
fn addresses(text: &str) -> Option<[u64; 2]> {
    let mut dashed = separated_pair(hex_address, delimited(space0, tag("-"), space0), hex_address);
    two_addresses(text).or_else(|| dashed.parse(text).ok().map(|(_, ends)| ends.into()))
}

impl CrayReader {
    pub(super) fn read_error(&mut self, text: &str, line: &Line, names: &mut Names) -> Option<LineOutcome> {
        let is_failed_look_up = text.starts_with("find_in_present_table failed");
        let message = match after(text, "CRAY_ACC_ERROR - ") {
            Some(message) => message,
            None if is_failed_look_up => text,
            None => text.strip_prefix("ERROR ")?,
        };
        let mut error = error_from_line(line, meaning_of_phrase(message, KINDS).unwrap_or_default());
        let repeats_failed_look_up =
            self.follows_failed_look_up && !is_failed_look_up && error.kind == ErrorKind::NotPresent;
        self.follows_failed_look_up = is_failed_look_up;
        if repeats_failed_look_up {
            return Some(LineOutcome::Read);
        }
        let quoted = after(message, "'").and_then(|rest| around(rest, "'"));
        let mut ranges = message.split('(').skip(1).filter_map(addresses);
        error.requested = ranges.next();
        error.present = ranges.next();
        if matches!(error.kind, ErrorKind::NotPresent | ErrorKind::PartlyPresent | ErrorKind::AlreadyPresent) {
            if quoted.is_some_and(|(name, _)| name.ends_with(":)")) {
                self.trace.recorder.section.platform.language = Some(Language::Fortran);
            }
            error.variable = quoted.map(|(name, _)| names.name(without_bounds(name)));
        }
        let place = after(message, " from ").map(|rest| before(rest, " on the device").trim_end_matches('.'));
        error.location = place.and_then(|place| parse_site(place, names)).map(|site| site.location(names));
        error.message = Line { text: message, ..*line }.evidence().text;
        self.trace.add_error(error);
        Some(LineOutcome::Read)
    }
}
