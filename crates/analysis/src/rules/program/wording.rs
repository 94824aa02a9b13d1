//! Words for what the source shows: who uses an array, what stands in the way, and what is assumed.

use offlens_model::{
    Location, Prose, code,
    program::{Assumption, Frequency, HostUse, Obstacle, ObstacleKind},
    units::count,
};

use super::MistakeSite;
use crate::{
    program::{files::Paths, remarks::printable_prose},
    rules::wording::{
        copies::MAX_ARRAYS_IN_TITLE,
        phrases::{agree, list, paragraph, place},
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
}

/// An array, and where the CPU uses it inside its group.
pub struct UsedArray {
    pub name: String,
    pub uses: Vec<HostUse>,
}

impl GroupSite {
    /// "the loop at `a.c:12` copies".
    pub fn copies(&self) -> Prose {
        let noun = if self.is_loop { "loop" } else { "code" };
        format!("the {noun} at {} copies", place(&self.location))
    }

    pub fn between_lines(&self) -> Prose {
        format!("between lines {} and {}", self.location.line, self.last_line)
    }

    /// Such as "`write_output` reads `u` at `io.f90:88`, every 100th step."
    pub fn describe_uses(&self, array: &UsedArray) -> Prose {
        let describe = |used: &HostUse| {
            let user = used.routine.as_deref().map_or("The CPU".into(), code);
            let verb = match (used.reads, used.writes) {
                (true, true) => "reads and changes",
                (false, true) => "changes",
                (true, false) => "reads",
                (false, false) => "uses",
            };
            let when = if used.frequency == Frequency::Once {
                Prose::new()
            } else {
                format!(", {}", how_often(&used.frequency))
            };
            format!("{user} {verb} {} at {}{when}.", code(&array.name), self.paths.place(used.at))
        };
        let (first, further) = array.uses.split_at(array.uses.len().min(MAX_USES));
        let mut sentences: Vec<Prose> = first.iter().map(describe).collect();
        if !further.is_empty() {
            sentences
                .push(format!("It is also used at {}.", list(further.iter().map(|used| self.paths.place(used.at)))));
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
                format!("{name} may not exist yet before line {}. See {at}.", self.location.line)
            }
            ObstacleKind::SectionsDiffer => {
                format!("The section of {name} at {at} may differ from one copy to the next.")
            }
            ObstacleKind::MissingRoutine(routine) => {
                format!("{} is not among the files. Its call at {at} may use {name}.", code(routine))
            }
            ObstacleKind::UnreadableCode(what) => {
                format!("offlens cannot read {} at {at}, which may use {name}.", printable_prose(what))
            }
            ObstacleKind::AmbiguousPointer => format!("A pointer at {at} may point to {name} or to another array."),
            ObstacleKind::NoName => {
                format!("No variable at line {} names {name} and the size that {at} copies.", self.location.line)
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
            ObstacleKind::NotMapped => format!("The kernel at {at} uses {name} where no directive maps {it}."),
            ObstacleKind::NoRoom => format!("The patch for {name} needs a directive at {at}, where none can stand."),
            ObstacleKind::TooComplex => format!("The code at {at} is too complex for offlens to follow {name}."),
        }
    }

    pub fn describe_assumption(&self, assumption: &Assumption, arrays: &Prose) -> Prose {
        let must_not = format!("It must not use, map, move or resize {arrays}.");
        match assumption {
            Assumption::MissingRoutine { name, at } => {
                format!("{}, called at {}, is not among the files. {must_not}", code(name), self.paths.place(*at))
            }
            Assumption::UnreadableCode { what, at } => {
                format!("offlens cannot read {} at {}. {must_not}", printable_prose(what), self.paths.place(*at))
            }
            Assumption::UnknownCallers { routine } => format!(
                "Not all callers of {} are among the files. Its arrays must not overlap, must be as large as the \
                 directives say, and must not be on the GPU already.",
                code(routine)
            ),
            Assumption::SectionExists { section } => {
                format!("{} must exist before line {}, also when no kernel runs.", code(section), self.location.line)
            }
        }
    }
}

/// A clause comes as a bare word, and anything longer as a phrase of its own.
fn quoted_once(what: &str) -> Prose {
    if what.contains(['`', ' ']) { printable_prose(what) } else { code(what) }
}

pub fn how_often(frequency: &Frequency) -> Prose {
    match frequency {
        Frequency::Once => "once".into(),
        Frequency::EveryStep => "every step".into(),
        Frequency::EveryNthStep(period) => match period.parse() {
            Ok(1) => "every step".into(),
            Ok(period) => format!("every {} step", ordinal(period)),
            Err(_) => format!("once in {} steps", code(period)),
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

/// "`u` or `v`". It leaves out no name, however many there are.
pub fn any_of(arrays: &[&str]) -> Prose {
    let spelled: Vec<Prose> = arrays.iter().map(|name| code(name)).collect();
    match spelled.as_slice() {
        [others @ .., last] if !others.is_empty() => format!("{} or {last}", others.join(", ")),
        _ => spelled.concat(),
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
        let patch = if self.has_patch { " The patch does that." } else { "" };
        let order = " Do this first. Then run offlens again, because the patches for copies may change.";
        format!("{change}{patch}{}", if self.precedes_other_patches { order } else { "" })
    }
}
