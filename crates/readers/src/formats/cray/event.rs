//! The lines of levels 1 and 2, which level 3 shares in part. Each means the same wherever it stands.

use nom::{Parser, bytes::complete::tag, sequence::delimited};
use offlens_model::{Cause, Direction, NameId, Names, Shape, record::Site};

use super::detail;
use crate::{
    runtime::parse_site,
    scan::{Parsed, after, around, contains, decimal_u64, split_final_number, starts_with_any, without_bounds},
};

#[derive(Clone, Copy)]
pub enum Event {
    Start(Option<Site>),
    /// With its bytes up and down, like a bundle.
    End([u64; 2]),
    /// Level 1: all that one construct moved.
    Bundle([u64; 2], Option<Site>),
    Present(NameId, u64),
    /// An item that changes nothing but a reference count or a pointer.
    Counted,
    Item(Item),
    Launch(NameId, Option<Site>, Option<Shape>),
    Wait,
    Noise,
    Other,
}

/// Level 2: what happened to one array.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Actions {
    pub allocate: bool,
    pub present: bool,
    pub copy: Option<Direction>,
    pub free: bool,
    pub unified: bool,
}

#[derive(Clone, Copy)]
pub struct Item {
    pub name: Option<NameId>,
    pub bytes: u64,
    pub actions: Actions,
    pub cause: Cause,
}

/// `(to acc 8 bytes, to host 0 bytes)`
fn totals(text: &str) -> Parsed<'_, [u64; 2]> {
    let up = delimited(tag("(to acc "), decimal_u64, tag(" bytes, to host "));
    (up, decimal_u64, tag(" bytes)")).map(|(up, down, _)| [up, down]).parse(text)
}

/// `WORDS 'NAME' (8 bytes)`. The runtime's own buffers have a name in angle brackets.
pub fn sized_name(text: &str) -> Option<(&str, Option<&str>, u64)> {
    let (rest, bytes) = split_final_number(text.strip_suffix(" bytes)")?, '(')?;
    let (words, name) = rest.split_at(rest.find(['\'', '<'])?);
    let name = name.strip_prefix('\'').and_then(|name| name.strip_suffix("' "));
    // These mean that two ranks wrote into one line.
    if contains(words, ":") || name.is_some_and(|name| contains(name, "'")) {
        return None;
    }
    Some((words.trim_ascii_end(), name.filter(|name| !name.starts_with('<')), bytes))
}

pub fn is_descriptor(name: &str) -> bool {
    name.ends_with("(dope vector)")
}

pub fn parse(text: &str, names: &mut Names) -> Event {
    known(text, names).unwrap_or_else(|| if detail::is_noise(text) { Event::Noise } else { Event::Other })
}

fn known(text: &str, names: &mut Names) -> Option<Event> {
    if let Some(rest) = text.strip_prefix("Start transfer ") {
        Some(Event::Start(parse_site(after(rest, " from ")?, names)))
    } else if let Some(rest) = text.strip_prefix("End transfer ") {
        Some(Event::End(totals(rest).ok()?.1))
    } else if let Some(rest) = text.strip_prefix("Execute kernel ").or_else(|| text.strip_prefix("Start kernel ")) {
        launch(rest, names)
    } else if starts_with_any(text, &["Wait ", "Start wait"]) {
        Some(Event::Wait)
    } else if let Some(rest) = text.strip_prefix("Transfer ") {
        let (rest, totals) = totals(after(rest, " items ")?).ok()?;
        Some(Event::Bundle(totals, after(rest, "from ").and_then(|place| parse_site(place, names))))
    } else {
        item(text, names)
    }
}

/// `NAME [blocks:400 threads:256 ][async(auto) ]from FILE:LINE`
fn launch(text: &str, names: &mut Names) -> Option<Event> {
    let (name, rest) = around(text, " ")?;
    let mut shape = (tag("blocks:"), decimal_u64, tag(" threads:"), decimal_u64)
        .map(|(_, blocks, _, threads)| Shape { blocks, threads });
    let site = parse_site(after(rest, "from ")?, names);
    Some(Event::Launch(names.id(name), site, shape.parse(rest).ok().map(|(_, shape)| shape)))
}

fn item(text: &str, names: &mut Names) -> Option<Event> {
    let (list, name, bytes) =
        sized_name(text).filter(|_| text.starts_with(|first: char| first.is_ascii_lowercase()))?;
    let own = name.is_some_and(|name| !is_descriptor(name));
    let mut actions = Actions::default();
    for action in list.split(',').map(str::trim_ascii_start) {
        match action {
            _ if action.starts_with("copy to acc") => actions.copy = Some(Direction::ToDevice),
            _ if action.starts_with("copy to host") => actions.copy = Some(Direction::ToHost),
            "allocate" => actions.allocate = own,
            "present" | "already present" => actions.present = own,
            "free" => actions.free = own,
            "no allocate for unified memory" => actions.unified = true,
            _ => {}
        }
    }
    if actions == Actions::default() {
        return Some(Event::Counted);
    }
    let cause = match own {
        true if contains(list, "allocate") || contains(list, "free") => Cause::Mapping,
        true => Cause::Update,
        false => Cause::Bookkeeping,
    };
    Some(match name.map(|name| names.id(without_bounds(name))) {
        Some(name) if actions == Actions { present: true, ..Actions::default() } => Event::Present(name, bytes),
        name => Event::Item(Item { name, bytes, actions, cause }),
    })
}
