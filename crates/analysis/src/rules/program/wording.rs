//! Words for what the source shows: who uses an array, what stands in the way, and what is assumed.

use offlens_model::{
    Location, Prose, code,
    program::{Assumption, Frequency, HostUse, Obstacle, ObstacleKind},
    units::count,
};

use super::MistakeSite;
use crate::{
    order::FirstSeenMap,
    program::{files::Paths, remarks::printable_prose},
    rules::wording::{
        copies::MAX_ARRAYS_IN_TITLE,
        phrases::{MAX_NAMED, agree, at_places, list, paragraph, place},
    },
};

/// A finding gives so many of the CPU's uses of one array. Judged: they show what kind of use it is.
const MAX_USES: usize = 2;

/// Where a group stands.
pub struct GroupSite {
    pub paths: Paths,
    pub location: Location,
    pub last_line: u32,
    pub is_loop: bool,
    /// A group with a loop may begin with kernels before it.
    pub loop_line: Option<u32>,
}

/// An array, and where the CPU uses it inside its group.
pub struct UsedArray {
    pub name: String,
    pub uses: Vec<HostUse>,
}

impl GroupSite {
    /// "the loop at `a.c:12` copies".
    pub fn copies(&self) -> Prose {
        match self.loop_line {
            Some(line) => format!("the loop at {} copies", place(&Location { line, ..self.location.clone() })),
            None => format!("the code at {} copies", place(&self.location)),
        }
    }

    pub fn between_lines(&self) -> Prose {
        if self.last_line <= self.location.line {
            return format!("at line {}, or in what it calls", self.location.line);
        }
        format!("between lines {} and {}", self.location.line, self.last_line)
    }

    /// Such as "`write_output` reads `u` at `io.f90:88`, every 100th step." One routine's uses of one frequency share a
    /// sentence.
    pub fn describe_uses(&self, array: &UsedArray) -> Prose {
        let mut alike: Vec<Vec<&HostUse>> = Vec::new();
        for used in &array.uses {
            match alike.iter_mut().find(|uses| uses[0].routine == used.routine && uses[0].frequency == used.frequency) {
                Some(uses) => uses.push(used),
                None => alike.push(vec![used]),
            }
        }
        let places = |uses: &[&HostUse]| {
            let locations: Vec<Location> = uses.iter().map(|used| self.paths.location(used.at)).collect();
            at_places(&locations)
        };
        let describe = |uses: &Vec<&HostUse>| {
            let user = uses[0].routine.as_deref().map_or("The CPU".into(), code);
            let verb = match (uses.iter().any(|used| used.reads), uses.iter().any(|used| used.writes)) {
                (true, true) => "reads and changes",
                (false, true) => "changes",
                (true, false) => "reads",
                (false, false) => "uses",
            };
            let when = match &uses[0].frequency {
                Frequency::Once => Prose::new(),
                frequency => format!(", {}", how_often(frequency)),
            };
            format!("{user} {verb} {}{}{when}.", code(&array.name), places(uses))
        };
        let (first, further) = alike.split_at(alike.len().min(MAX_USES));
        let mut sentences: Vec<Prose> = first.iter().map(describe).collect();
        if !further.is_empty() {
            sentences.push(format!("It is also used{}.", places(&further.concat())));
        }
        paragraph(sentences)
    }

    /// Why the array cannot be kept on the GPU, or why that is not known.
    pub fn describe_obstacle(&self, arrays: &[&str], obstacle: &Obstacle) -> Prose {
        let (name, at) = (all_of(arrays), self.paths.place(obstacle.at));
        let choose = |singular, plural| agree(arrays.len(), singular, plural);
        let (is, it) = (choose("is", "are"), choose("it", "them"));
        match &obstacle.kind {
            ObstacleKind::UploadResets => format!(
                "The kernel at {at} changes {name}, and nothing copies that back. So each upload resets {it}, and \
                 keeping {it} on the GPU would change the results."
            ),
            ObstacleKind::Reallocated => format!("{name} {is} allocated, freed or moved at {at}."),
            ObstacleKind::MayNotExist => {
                format!("{name} may be unallocated or null at {at}, where a region would begin.")
            }
            ObstacleKind::SectionsDiffer => {
                format!("The section of {name} at {at} may differ from other sections of the same memory.")
            }
            ObstacleKind::MissingRoutine(routine) => {
                format!("{} is not among the files. Its call at {at} may use {name}.", code(routine))
            }
            ObstacleKind::UnreadableCode(what) => {
                format!("offlens cannot read {} at {at}, which may use {name}.", printable_prose(what))
            }
            ObstacleKind::AmbiguousPointer => format!("A pointer at {at} may point to {name} or to another array."),
            ObstacleKind::MappedTwice => format!(
                "The directive at {at} may map {name} under two names with different clauses. Runtimes differ on what \
                 they then copy."
            ),
            ObstacleKind::NoName => {
                format!(
                    "At line {}, no variable is sure to name {name} and the size that {at} copies.",
                    self.location.line
                )
            }
            ObstacleKind::PartOfStructure => format!(
                "{name} {} to a structure that holds pointers, or that the CPU changes ({at}).",
                choose("belongs", "belong")
            ),
            ObstacleKind::Asynchronous => {
                format!("At {at}, {name} {is} used asynchronously or by several threads, so the order is not known.")
            }
            ObstacleKind::Unsupported(what) => {
                format!("offlens does not follow what {} at {at} does to {name}.", quoted_once(what))
            }
            ObstacleKind::Overlaid => format!("{name} may share memory with another variable ({at})."),
            ObstacleKind::ManagedByHand => format!("The program itself manages the GPU's copy of {name} at {at}."),
            ObstacleKind::UsedInBackground => {
                format!("After {at}, {name} may be used in the background, as by non-blocking MPI.")
            }
            ObstacleKind::AddressLost => format!("offlens cannot follow the address of {name} beyond {at}."),
            ObstacleKind::NotPortable => {
                format!(
                    "{name} {is} declared with `class` or `character` at {at}, and compilers differ in how they copy that."
                )
            }
            ObstacleKind::NotMapped => format!("The kernel at {at} uses {name} where no directive maps {it}."),
            ObstacleKind::NoRoom => {
                format!("The patch for {name} needs a directive at {at}, and offlens cannot put one there.")
            }
            ObstacleKind::TooComplex => format!("The code at {at} is too complex for offlens to follow {name}."),
        }
    }

    /// A condition leaves out nothing that must hold, however long that makes it.
    pub fn describe_assumptions(&self, assumptions: &[Assumption], arrays: &Prose) -> Prose {
        let (mut missing, mut unreadable, mut others) = (FirstSeenMap::default(), Vec::new(), Vec::new());
        for assumption in assumptions {
            match assumption {
                Assumption::MissingRoutine { name, at } => {
                    missing.entry(name).or_insert_with(|| format!("{} ({})", code(name), self.paths.place(*at)));
                }
                Assumption::UnreadableCode { what, at } => {
                    unreadable.push(format!("{} at {}", printable_prose(what), self.paths.place(*at)));
                }
                Assumption::UnknownCallers { routine } => others.push(format!(
                    "Not all callers of {} are among the files. Its arrays must not overlap, must be as large as the \
                     directives say, and must not be on the GPU already.",
                    code(routine)
                )),
                Assumption::SectionExists { section } => others.push(format!(
                    "{} must exist before line {}, also when no kernel runs.",
                    code(section),
                    self.location.line
                )),
            }
        }
        let missing: Vec<Prose> = missing.into_values().collect();
        let mut sentences = Vec::new();
        if !missing.is_empty() {
            sentences.push(format!(
                "{} {} not among the files.",
                joined(&missing, "and"),
                agree(missing.len(), "is", "are")
            ));
        }
        if !unreadable.is_empty() {
            sentences.push(format!("offlens cannot read {}.", joined(&unreadable, "or")));
        }
        if !sentences.is_empty() {
            sentences.push(format!("That code must not use, map, move or resize {arrays}."));
        }
        paragraph(sentences.into_iter().chain(others))
    }
}

/// A clause or a directive comes without quotation marks, and a longer phrase with its own.
fn quoted_once(what: &str) -> Prose {
    if what.contains('`') { printable_prose(what) } else { code(what) }
}

pub fn how_often(frequency: &Frequency) -> Prose {
    match frequency {
        Frequency::Once => "once".into(),
        Frequency::EveryStep => "every step".into(),
        Frequency::EveryNthStep(period) => match period.parse() {
            Ok(1) => "every step".into(),
            Ok(period) => format!("every {} step", ordinal(period)),
            Err(_) => format!("at intervals of {} steps", code(period)),
        },
        Frequency::SomeSteps => "in some steps".into(),
        Frequency::ManyTimesAStep => "many times a step".into(),
    }
}

fn ordinal(number: u64) -> Prose {
    let ending = match (number % 100, number % 10) {
        (11..=13, _) => "th",
        (_, 1) => "st",
        (_, 2) => "nd",
        (_, 3) => "rd",
        _ => "th",
    };
    format!("{}{ending}", count(number))
}

/// "`u` and `v`".
pub fn all_of(arrays: &[&str]) -> Prose {
    list(arrays.iter().map(|name| code(name)))
}

/// "`u` or `v`", or "`a`, `b`, `c`, `d` or 7 other arrays".
pub fn any_of(arrays: &[&str]) -> Prose {
    let mut spelled: Vec<Prose> = arrays.iter().map(|name| code(name)).collect();
    if spelled.len() > MAX_NAMED + 1 {
        let others = spelled.split_off(MAX_NAMED).len();
        spelled.push(format!("{} other arrays", count(others as u64)));
    }
    joined(&spelled, "or")
}

fn joined(items: &[Prose], conjunction: &str) -> Prose {
    match items {
        [others @ .., last] if !others.is_empty() => format!("{} {conjunction} {last}", others.join(", ")),
        _ => items.concat(),
    }
}

/// "`u` and `v`", or "12 arrays".
pub fn in_title(arrays: &[&str]) -> Prose {
    if arrays.len() > MAX_ARRAYS_IN_TITLE { format!("{} arrays", count(arrays.len() as u64)) } else { all_of(arrays) }
}

impl MistakeSite {
    pub fn place(&self) -> Prose {
        place(&self.location)
    }

    /// Adds to the advice how it relates to the patches.
    pub fn advise(&self, change: &str) -> Prose {
        let patch = if self.has_patch { " The conditional patch does that." } else { "" };
        let order = " Do this first. Then run offlens again, because the patches for copies may change.";
        format!("{change}{patch}{}", if self.precedes_other_patches { order } else { "" })
    }
}
