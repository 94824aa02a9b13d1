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
        phrases::{MAX_NAMED, agree, at_places, checklist, list, paragraph, place},
    },
};

/// A finding gives so many of the CPU's uses of one array. Judged: they show what kind of use it is.
const MAX_USES: usize = 2;

/// The check of a fix that makes a serial loop parallel, or changes the order of its iterations.
pub const CHECK_FASTER_KERNEL: &str = "Run the same input before and after the change. The program's results must be \
                                       the same, except for rounding in sums. The kernel must take less time.";
/// The check of a fix that corrects wrong results.
pub const CHECK_AGAINST_CPU: &str = "Build the program a second time, without OpenMP and OpenACC. Run both builds with \
                                     the same input. After the change, their results must be the same, except for \
                                     rounding.";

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
    /// "the loop at `a.c:12`".
    pub fn name(&self) -> Prose {
        match self.loop_line {
            Some(line) => format!("the loop at {}", place(&Location { line, ..self.location.clone() })),
            None => format!("the code at {}", place(&self.location)),
        }
    }

    pub fn between_lines(&self) -> Prose {
        if self.last_line <= self.location.line {
            return format!("at line {}, or in the routines that this line calls", self.location.line);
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
            let frequency = &uses[0].frequency;
            let when = if *frequency == Frequency::Once { Prose::new() } else { format!(", {}", how_often(frequency)) };
            format!("{user} {verb} {}{}{when}.", code(&array.name), places(uses))
        };
        let (first, further) = alike.split_at(alike.len().min(MAX_USES));
        let mut sentences: Vec<Prose> = first.iter().map(describe).collect();
        if !further.is_empty() {
            sentences.push(format!("The CPU also uses {}{}.", code(&array.name), places(&further.concat())));
        }
        paragraph(sentences)
    }

    /// Why the array cannot be kept on the GPU, or why that is not known.
    pub fn describe_obstacle(&self, arrays: &[&str], obstacle: &Obstacle) -> Prose {
        let (name, at) = (all_of(arrays), self.paths.place(obstacle.at));
        let choose = |singular, plural| agree(arrays.len(), singular, plural);
        let (is, it) = (choose("is", "are"), choose("it", "them"));
        match &obstacle.kind {
            ObstacleKind::UploadResets => {
                format!(
                    "The kernel at {at} changes {name}, and nothing copies the new values back. So each upload resets \
                     {it}. Keeping {it} on the GPU would change the results."
                )
            }
            ObstacleKind::Reallocated => format!("The program allocates, frees or moves {name} at {at}."),
            ObstacleKind::MayNotExist => {
                format!("A data region would have to begin at {at}, but {name} may be unallocated or null there.")
            }
            ObstacleKind::SectionsDiffer => {
                format!("The section of {name} at {at} may differ from other sections of the same memory.")
            }
            ObstacleKind::MissingRoutine(routine) => {
                format!("The source of {} is not among the files. The call at {at} may use {name}.", code(routine))
            }
            ObstacleKind::UnreadableCode(what) => {
                format!("offlens cannot read {} at {at}. That code may use {name}.", printable_prose(what))
            }
            ObstacleKind::AmbiguousPointer => format!("A pointer at {at} may point to {name} or to another array."),
            ObstacleKind::MappedTwice => {
                format!(
                    "The directive at {at} may map {name} under two names, with different clauses. Different runtimes \
                     then make different copies."
                )
            }
            ObstacleKind::NoName => {
                format!(
                    "A data region would have to begin at line {}. There, offlens finds no variables that certainly \
                     give the address and the size of {name}, as {at} copies {it}.",
                    self.location.line
                )
            }
            ObstacleKind::PartOfStructure => format!(
                "{name} {} to a structure that contains pointers, or that the CPU changes ({at}).",
                choose("belongs", "belong")
            ),
            ObstacleKind::Asynchronous => {
                format!(
                    "At {at}, {name} {is} used asynchronously or by several threads. So offlens does not know the \
                     order of the uses."
                )
            }
            ObstacleKind::Unsupported(what) => {
                format!("offlens does not know what {} at {at} does to {name}.", quoted_once(what))
            }
            ObstacleKind::Overlaid => format!("{name} may share memory with another variable ({at})."),
            ObstacleKind::ManagedByHand => format!("The program itself manages the GPU's copy of {name} at {at}."),
            ObstacleKind::UsedInBackground => {
                format!("After {at}, {name} may be used in the background, for example by a non-blocking MPI call.")
            }
            ObstacleKind::AddressLost => format!("offlens cannot tell where the address of {name} is used after {at}."),
            ObstacleKind::NotPortable => {
                format!(
                    "{name} {is} declared with `class` or `character` at {at}. Different compilers copy such variables \
                     in different ways."
                )
            }
            ObstacleKind::NotMapped => format!("The kernel at {at} uses {name}, but no directive maps {it} there."),
            ObstacleKind::NoRoom => {
                format!("The patch for {name} needs a directive at {at}, and offlens cannot put one there.")
            }
            ObstacleKind::TooComplex => {
                format!("The code at {at} is too complex, so offlens cannot tell how it uses {name}.")
            }
        }
    }

    /// A condition leaves out nothing that must be true, however long that makes it.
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
                Assumption::UnknownCallers { routine } => {
                    let routine = code(routine);
                    others.extend([
                        format!(
                            "The arrays of {routine} must not overlap. offlens cannot check that, because some callers \
                             of that routine are not among the files."
                        ),
                        format!("The arrays of {routine} must be as large as the directives say."),
                        format!("The arrays of {routine} must not be on the GPU already."),
                    ]);
                }
                Assumption::SectionExists { section } => others.push(format!(
                    "{} must exist before line {}, even when no kernel runs.",
                    code(section),
                    self.location.line
                )),
            }
        }
        let missing: Vec<Prose> = missing.into_values().collect();
        let must_not = format!("must not use, map, move or resize {arrays}");
        let mut checks = Vec::new();
        if !missing.is_empty() {
            let routines = agree(missing.len(), "That routine is", "Those routines are");
            checks.push(format!(
                "{} {must_not}. {routines} not among the files, so offlens cannot check this.",
                joined(&missing, "and")
            ));
        }
        checks.extend(unreadable.iter().map(|what| format!("offlens cannot read {what}. That code {must_not}.")));
        checks.extend(others);
        checklist(checks)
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
        let patch = if self.has_patch { " The conditional patch makes this change." } else { "" };
        let order = " Make this change before the other fixes. Then run offlens again, because the patches for copies \
                     may change.";
        format!("{change}{patch}{}", if self.precedes_other_patches { order } else { "" })
    }
}
