//! The `info` lines. Each means the same wherever it stands. An author may have cut any of them short.

use nom::{Parser, bytes::complete::tag, sequence::delimited};
use offlens_model::{
    Cause, Direction, NameId, Names, Shape,
    record::{ArrayRef, Site},
};

use crate::{
    runtime::parse_site,
    scan::{
        after, around, before, contains, decimal_u32, decimal_u64, grid_size, hex_address, split_final_number,
        starts_with_any, without_bounds,
    },
};

/// A line's event, and its device.
pub type Info = Option<(Event, u64)>;

#[derive(Clone, Copy)]
pub enum Event {
    Construct {
        site: Option<Site>,
        cause: Cause,
        arguments: u64,
        kernel: bool,
    },
    /// A request, which moves nothing by itself. `None` for a value that is passed, not mapped.
    Argument {
        array: Option<ArrayRef>,
        implicit: bool,
    },
    Create(ArrayRef),
    Remove(ArrayRef),
    /// The newest releases give each copy a site of its own.
    Copy {
        direction: Direction,
        array: ArrayRef,
        on_device: Option<u64>,
        site: Option<Site>,
    },
    Launch(Launch),
    /// AMD's figures for the latest launch.
    Figures,
    Wait,
    Noise,
    Unknown,
}

#[derive(Clone, Copy)]
pub struct Launch {
    pub name: NameId,
    /// As the name has it.
    pub line: Option<u32>,
    pub shape: Option<Shape>,
}

impl Launch {
    /// From a name such as `__omp_offloading_fe00_51233f_main_l68`.
    pub fn new(name: &str, shape: Option<Shape>, names: &mut Names) -> Self {
        let line = name.rsplit_once("_l").and_then(|(_, line)| Some(decimal_u32(line).ok()?.1));
        Self { name: names.id(name), line, shape }
    }
}

const WRITERS: [&str; 7] =
    ["omptarget", "Libomptarget", "\"PluginInterface\"", "PluginInterface", "AMDGPU", "CUDA", "LEVEL_ZERO"];
const NOISE: [&str; 7] = [
    "Mapping exists",
    "0x",
    "OpenMP Host-Device",
    "Host Ptr",
    "The primary context",
    "Device supports",
    "Return HstPtr",
];

/// LLVM's manual shortens the prefix to one that any program may print, so the rest must be the runtime's wording.
fn shortened(text: &str) -> Option<&str> {
    let rest = text.strip_prefix("Info: ")?;
    let starts = ["Entering OpenMP ", "Exiting OpenMP ", "Updating OpenMP ", "Launching kernel __omp"];
    let argument = rest.ends_with(']') || rest.ends_with("] (implicit)");
    (starts_with_any(rest, &starts) || contains(rest, "Ptr") || (argument && contains(rest, ")["))).then_some(rest)
}

/// Whether a page has wrapped the line before its end.
#[inline]
pub fn is_unfinished(text: &str) -> bool {
    let launch = || contains(text, ": Launching kernel ") && !contains(text, " with ");
    (text.ends_with(',') || (text.ends_with(|last: char| last.is_ascii_digit()) && launch())) && message(text).is_some()
}

/// Whether this is the rest of such a line.
pub fn is_rest(text: &str) -> bool {
    text.starts_with("with ")
        || around(text, "=").is_some_and(|(key, _)| key.bytes().all(|byte| byte.is_ascii_alphabetic()))
}

/// `omptarget device 0 info: `: the message, and the device.
pub fn message(text: &str) -> Option<(&str, u64)> {
    let Some(rest) = WRITERS.iter().find_map(|writer| text.strip_prefix(writer)) else {
        return Some((shortened(text)?, 0));
    };
    delimited(tag(" device "), decimal_u64, tag(" info: ")).parse(rest).ok()
}

pub fn parse(text: &str, names: &mut Names) -> Info {
    let (text, device) = message(text)?;
    Some((event(text, names).unwrap_or(Event::Unknown), device))
}

fn event(text: &str, names: &mut Names) -> Option<Event> {
    if let Some(rest) = text.strip_prefix("Copying data from ") {
        let way =
            ["host to device", "device to host", "device to device"].iter().position(|way| rest.starts_with(way))?;
        let site = split_final_number(rest, ':').and_then(|(rest, _)| parse_site(after(rest, ", at ")?, names));
        let (array, on_device) = entry(rest, names);
        Some(Event::Copy {
            direction: [Direction::ToDevice, Direction::ToHost, Direction::Other][way],
            array,
            on_device,
            site,
        })
    } else if let Some(rest) = text.strip_prefix("Creating new map entry") {
        Some(Event::Create(entry(rest, names).0))
    } else if let Some(rest) = text.strip_prefix("Removing map entry") {
        Some(Event::Remove(entry(rest, names).0))
    } else if starts_with_any(text, &["Entering ", "Exiting ", "Updating "]) {
        construct(text, names)
    } else if let Some(rest) = text.strip_prefix("Launching kernel ") {
        launch(rest, names)
    } else if starts_with_any(text, &NOISE) {
        Some(Event::Noise)
    } else if text.starts_with("#Args:") {
        Some(Event::Figures)
    } else if text.starts_with("Waiting for ") {
        Some(Event::Wait)
    } else {
        argument(text, names)
    }
}

fn known_name(name: &str, names: &mut Names) -> Option<NameId> {
    (name != "unknown").then(|| names.id(without_bounds(name)))
}

/// The `key=value` pairs of a line about one array: the array, and its address on the device.
fn entry(mut text: &str, names: &mut Names) -> (ArrayRef, Option<u64>) {
    let (mut array, mut on_device) = (ArrayRef::default(), None);
    while let Some(at) = memchr::memchr(b'=', text.as_bytes()) {
        let (key, rest) = (&text[..at], &text[at + 1..]);
        if key.ends_with("Name") {
            array.name = known_name(before(rest, ", at "), names);
            break;
        } else if key.ends_with("HstPtr") || key.ends_with("HstPtrBegin") {
            array.address = hex_address(rest).ok().map(|(_, address)| address);
        } else if key.ends_with("TgtPtr") {
            on_device = hex_address(rest).ok().map(|(_, address)| address);
        } else if key.ends_with("Size") {
            // Without the comma, the number may have lost its last digits.
            array.bytes = decimal_u64(rest).ok().filter(|(rest, _)| rest.starts_with(',')).map(|(_, bytes)| bytes);
        }
        text = rest;
    }
    (array, on_device)
}

/// `Entering OpenMP kernel at FILE:LINE:COLUMN with N arguments:`
fn construct(text: &str, names: &mut Names) -> Option<Event> {
    let (rest, arguments) = split_final_number(text.strip_suffix(" arguments:")?, ' ')?;
    let (place, _) = split_final_number(after(rest.strip_suffix(" with")?, " at ")?, ':')?;
    let cause = if text.starts_with("Updating") { Cause::Update } else { Cause::Mapping };
    Some(Event::Construct {
        site: parse_site(place, names),
        cause,
        arguments,
        kernel: text.starts_with("Entering OpenMP kernel"),
    })
}

/// `tofrom(NAME)[BYTES] (implicit)`
fn argument(text: &str, names: &mut Names) -> Option<Event> {
    let request = text.strip_suffix(" (implicit)");
    let (rest, bytes) = split_final_number(request.unwrap_or(text).strip_suffix(']')?, '[')?;
    let (kind, name) = around(rest.strip_suffix(')')?, "(")?;
    let array =
        || ArrayRef { name: known_name(name, names), address: None, bytes: Some(bytes).filter(|&bytes| bytes > 0) };
    Some(Event::Argument { array: (!kind.ends_with("private")).then(array), implicit: request.is_some() })
}

/// `NAME with 400 blocks and 256 threads in SPMD mode`
fn launch(text: &str, names: &mut Names) -> Option<Event> {
    let (name, rest) = around(text, " with ")?;
    let shape = around(rest, " blocks and ").and_then(|(grid, rest)| {
        Some(Shape { blocks: grid_size(grid)?, threads: grid_size(around(rest, " threads")?.0)? })
    });
    Some(Event::Launch(Launch::new(name, shape, names)))
}
