//! The runtime's error lines. One failure prints several: its cause, the calls that gave up in
//! turn, and a fatal error with the source line.

use offlens_model::{ErrorKind, Location, Names, RuntimeError};

use crate::{
    line::Line,
    runtime::{RuntimeSection, error_from_line, parse_site},
    scan::{around, contains, hex_address, meaning_of_phrase, split_final_number, starts_with_any, u64_after},
};

const KINDS: &[(&str, ErrorKind)] = &[
    ("explicit extension not allowed", ErrorKind::PartlyPresent),
    ("required by 'present'", ErrorKind::NotPresent),
    ("illegal memory access", ErrorKind::IllegalAddress),
    ("Memory access fault", ErrorKind::IllegalAddress),
    ("misaligned address", ErrorKind::Misaligned),
    ("too many resources requested", ErrorKind::LaunchTooLarge),
    ("out of memory", ErrorKind::OutOfMemory),
    ("OUT_OF_RESOURCES", ErrorKind::OutOfMemory),
    ("No images found compatible", ErrorKind::NoCode),
    ("Failed to load image", ErrorKind::NoCode),
    ("no kernel image", ErrorKind::NoCode),
    ("no CUDA-capable device", ErrorKind::NoDevice),
    ("XNACK", ErrorKind::NoUnifiedMemory),
];
const FATAL: &str = "failure of target construct";

/// `FILE:LINE:COLUMN: omptarget fatal error 1: ...`, as a program with debug information ends.
fn fatal_place(text: &str) -> Option<&str> {
    let (place, _) = text.ends_with("is mandatory").then(|| around(text, ": ")).flatten()?;
    split_final_number(place, ':').filter(|_| contains(text, "omptarget fatal error")).map(|(place, _)| place)
}

pub fn is_error(text: &str) -> bool {
    // Not `CUDA error: `, which any CUDA program prints.
    let writers = ["omptarget ", "Libomptarget ", "\"PluginInterface\" ", "PluginInterface ", "AMDGPU "];
    match writers.iter().find_map(|writer| text.strip_prefix(writer)) {
        // A `message` may be a mere warning.
        Some(rest) if rest.starts_with("message: ") => {
            meaning_of_phrase(rest, KINDS).is_some_and(|kind| kind != ErrorKind::NoUnifiedMemory)
        }
        Some(rest) => starts_with_any(rest, &["error: ", "fatal error "]),
        None => fatal_place(text).is_some(),
    }
}

/// Old plugins report in words that any CUDA program may use, so such a line counts only if the runtime then gives up.
pub fn is_cause(text: &str) -> bool {
    text.starts_with("CUDA error") && meaning_of_phrase(text, KINDS).is_some()
}

/// The failure whose fatal line has not come yet.
#[derive(Default)]
pub struct Failure {
    open: Option<RuntimeError>,
    suspected: Option<RuntimeError>,
}

/// `0x7ffc (400 bytes)`
fn span(text: &str) -> Option<[u64; 2]> {
    let (rest, start) = hex_address(text).ok()?;
    Some([start, start.checked_add(u64_after(rest, "(")?)?])
}

impl Failure {
    pub fn suspect(&mut self, line: &Line) {
        if is_cause(line.trimmed()) {
            self.suspected = Some(error_from_line(line, meaning_of_phrase(line.text, KINDS).unwrap_or_default()));
        }
    }

    pub fn read(&mut self, text: &str, line: &Line, trace: &mut RuntimeSection, names: &mut Names) {
        let kind = meaning_of_phrase(text, KINDS).unwrap_or_default();
        self.open = self
            .open
            .take()
            .filter(|open| open.kind != ErrorKind::Other || self.suspected.is_none())
            .or(self.suspected.take());
        if self.open.as_ref().is_none_or(|open| open.kind == ErrorKind::Other && kind != ErrorKind::Other) {
            let mut spans = text.split(" 0x").skip(1).filter_map(span);
            self.open =
                Some(RuntimeError { requested: spans.next(), present: spans.next(), ..error_from_line(line, kind) });
        }
        if contains(text, FATAL) {
            let site = fatal_place(text)
                .filter(|place| !place.starts_with("unknown:"))
                .and_then(|place| parse_site(place, names));
            self.end(trace, site.map(|site| site.location(names)));
        }
    }

    pub fn end(&mut self, trace: &mut RuntimeSection, location: Option<Location>) {
        self.open
            .take()
            .into_iter()
            .for_each(|error| trace.add_error(RuntimeError { location: location.clone(), ..error }));
    }
}
