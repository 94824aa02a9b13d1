//! What one `-Minfo` message means, whichever release worded it.

use offlens_model::{DataClause, Obstacle, ProgrammingModel, RemarkKind};

use crate::scan::{
    after, around, before, contains, decimal_u32, decimal_u64, meaning_of_phrase, starts_with_any, u32_after,
    u64_after, without_bounds,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Message<'a> {
    /// Device code was made. Only an `announced` kernel is surely one; the rest may be a routine.
    Kernel {
        announced: bool,
        serial: bool,
    },
    /// The device code that follows is a routine's, or the host's fallback.
    Routine,
    Multicore,
    Schedule {
        text: &'a str,
        blocks: bool,
        threads: bool,
    },
    /// The loop shares the schedule of the one before.
    Collapsed,
    Registers {
        capability: (u64, u64),
        registers: u32,
        local_bytes: Option<u64>,
    },
    Include(&'a str),
    /// An OpenMP directive, repeated from the source.
    Directive,
    Remark(RemarkKind),
}

const OBSTACLES: &[(&str, Obstacle)] = &[
    ("exposed use of", Obstacle::NeedsPrivate),
    ("would require privatization", Obstacle::NeedsPrivate),
    ("live-out from loop", Obstacle::LiveOut),
    ("last value needed", Obstacle::LiveOut),
    ("scalar dependence", Obstacle::ScalarDependence),
    ("size of the GPU copy", Obstacle::UnknownSize),
    ("Reference argument passing", Obstacle::Call),
    ("procedure call", Obstacle::Call),
    ("restriction: call to", Obstacle::Call),
    ("restriction: unsupported call", Obstacle::Call),
    ("Accelerator restriction", Obstacle::Unsupported),
    ("Accelerator region ignored", Obstacle::Unsupported),
    ("prevents parallelization", Obstacle::ArrayDependence),
];

/// How the messages begin that need no more than to be known as the compiler's.
const OTHERS: &str = "Generating |Generated |Loop |Complex loop |Accelerator |Inner sequential loop|Conditional \
                      loop|Memory zero idiom|Memory copy idiom|Memory set idiom|FMA (|Parallel region|Parallel \
                      loop|Parallel code|Intensity =|Possible copy in|Copy in and copy out|Cached references|CUDA \
                      shared memory used|Local memory used|Sum reduction|Max reduction|Min reduction|Zero trip \
                      check|Invariant |Using register|Non-stride-1|Sequential loop|Outer loop|Unrolled inner|Residual \
                      loop|Recognized as|Barrier|Begin critical|End critical|Reduction generated";

pub fn parse(text: &str) -> Option<Message<'_>> {
    if let Some(file) = text.strip_prefix("include \"") {
        return Some(Message::Include(before(file, "\"")));
    }
    if starts_with_any(text, &["!$omp ", "#omp "]) {
        return Some(Message::Directive);
    }
    device_code(text)
        .or_else(|| schedule(text))
        .or_else(|| registers(text))
        .or_else(|| remark(text).map(Message::Remark))
}

fn device_code(text: &str) -> Option<Message<'static>> {
    if let Some(kind) = text.strip_prefix("Accelerator ").and_then(|rest| rest.strip_suffix("kernel generated")) {
        return Some(Message::Kernel { announced: true, serial: !kind.is_empty() });
    }
    let what = text.strip_prefix("stdpar: ").unwrap_or(text).strip_prefix("Generating ")?;
    match what {
        "Tesla code" | "NVIDIA GPU code" | "Radeon code" => Some(Message::Kernel { announced: false, serial: false }),
        _ if what.ends_with("\" GPU kernel") || what.ends_with(" and Multicore code") => {
            Some(Message::Kernel { announced: false, serial: false })
        }
        "Multicore code" => Some(Message::Multicore),
        _ => starts_with_any(what, &["acc routine", "implicit acc routine"]).then_some(Message::Routine),
    }
}

fn schedule(text: &str) -> Option<Message<'_>> {
    if starts_with_any(text, &["!", "/*", "collapsed"]) && contains(text, "collapsed") && !text.starts_with("!$") {
        return Some(Message::Collapsed);
    }
    let acc = ["!$acc loop", "#pragma acc loop", "!$acc do", "#pragma acc for", "!$cuf kernel do"];
    let other = ["Loop parallelized across ", "Loop run "];
    let clauses = acc.iter().chain(&other).find_map(|start| text.strip_prefix(start));
    let clauses =
        clauses.or_else(|| (text.starts_with("std::") && contains(text, " parallelized on ")).then_some(text))?;
    let any = |words: &[&str]| words.iter().any(|word| contains(clauses, word));
    Some(Message::Schedule {
        text: ["!", "/*", " blockidx", " threadidx"].iter().fold(clauses, |text, end| before(text, end)).trim_ascii(),
        blocks: any(&["gang", "parallel", "teams", "blocks", "<<<"]),
        threads: any(&["vector", "worker", "threads", " on GPU", "<<<"]),
    })
}

/// `CC 2.0 : 19 registers; 0 shared, 56 constant, 0 local memory bytes`
fn registers(text: &str) -> Option<Message<'static>> {
    let capability = (decimal_u64(text.strip_prefix("CC ")?).ok()?.1, u64_after(text, ".")?);
    Some(Message::Registers { capability, registers: u32_after(text, ":")?, local_bytes: u64_after(text, "constant,") })
}

fn remark(text: &str) -> Option<RemarkKind> {
    let reworded = ["Parallelization would", "Scalar last value", "Reference argument"];
    let known = OTHERS.split('|').chain(reworded).any(|start| text.starts_with(start));
    if !(known || contains(text, " inlined") || text.ends_with(" loops fused")) {
        return None;
    }
    let pointers = contains(text, "->") || (text.starts_with("Complex") && contains(text, "'*("));
    Some(match meaning_of_phrase(text, OBSTACLES) {
        Some(Obstacle::ArrayDependence) if pointers && text.starts_with("Complex") => {
            RemarkKind::Obstacle(Obstacle::Aliasing)
        }
        Some(obstacle) => RemarkKind::Obstacle(obstacle),
        None if text == "Loop is parallelizable" => RemarkKind::Parallelizable,
        None if text.starts_with("Generated vector") => RemarkKind::Vectorized,
        None if text.starts_with("Loop not vectorized") || contains(text, "prevents vectorization") => {
            RemarkKind::NotVectorized
        }
        None => data(text).map_or(RemarkKind::Other, |(clause, _)| RemarkKind::Data(clause)),
    })
}

/// `Generating [implicit ]CLAUSE(LIST)`: what it moves, and the list.
fn data(text: &str) -> Option<(DataClause, &str)> {
    let (words, list) = around(text.strip_prefix("Generating ")?, "(")?;
    let list = list.rsplit_once(')').map_or(list, |(list, _)| list);
    let verb = words.trim_ascii_end().rsplit([' ', '_']).next()?;
    let (verb, list) = if verb == "map" { around(list, ":")? } else { (verb, list) };
    let (to_device, to_host) = match verb.rsplit([',', ' ']).next()? {
        "copy" | "tofrom" => (true, true),
        "copyin" | "to" | "device" => (true, false),
        "copyout" | "from" | "self" | "host" => (false, true),
        "present" | "create" | "allocate" | "alloc" | "delete" | "release" | "local" => (false, false),
        _ => return None,
    };
    let (implicit, always) = (words.starts_with("implicit"), contains(words, "update") || contains(verb, "always"));
    let array = contains(list, ":");
    let interior =
        users(list, array).zip(0..32).map(|((_, section), bit)| u32::from(is_interior(section)) << bit).sum();
    Some((DataClause { to_device, to_host, implicit, always, array, interior }, list))
}

/// Splits at the commas that lie in no bracket.
fn split_list(list: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0i32;
    let at_top = move |char: char| {
        depth += i32::from(matches!(char, '(' | '[')) - i32::from(matches!(char, ')' | ']'));
        char == ',' && depth <= 0
    };
    list.split(at_top).map(str::trim_ascii)
}

/// Whether a section of several dimensions starts inside its fastest one: `a[1:n][1:m]`, `a(2:n-1,2:m-1)`.
fn is_interior(array: &str) -> bool {
    let bounds = &array[without_bounds(array).len()..];
    let starts_at = |fastest: &str, least| {
        around(fastest, ":").is_some_and(|(start, _)| start.parse().is_ok_and(|start: u64| start >= least))
    };
    match bounds.strip_prefix('(') {
        Some(inner) => around(inner, ",").is_some_and(|(fastest, rest)| starts_at(fastest, 2) && contains(rest, ":")),
        None => bounds.rsplit_once("][").is_some_and(|(_, fastest)| starts_at(fastest, 1)),
    }
}

/// The user's variables that a remark names.
pub fn variables(text: &str, kind: RemarkKind) -> impl Iterator<Item = &str> {
    let list = match kind {
        RemarkKind::Data(_) => data(text).map(|(_, list)| list),
        RemarkKind::Obstacle(_) | RemarkKind::NotVectorized => {
            let leads = ["exposed use of ", "dependence of ", "reuse of ", "dependence for ", "of array ", "loop for "];
            let more = ["from loop: ", "GPU copy of ", "prevents parallelization: "];
            let rest = leads.iter().chain(&more).find_map(|lead| after(text, lead));
            rest.map(|rest| [" prevents", " at line", " is unknown"].iter().fold(rest, |rest, end| before(rest, end)))
        }
        _ => None,
    };
    let only_arrays = matches!(kind, RemarkKind::Data(DataClause { array: true, .. }));
    users(list.unwrap_or_default(), only_arrays).map(|(name, _)| name)
}

/// The user's variables in a list, each also as it is written. Beside arrays, a scalar costs nothing.
fn users(list: &str, only_arrays: bool) -> impl Iterator<Item = (&str, &str)> {
    let names = split_list(list).filter(move |item| !only_arrays || contains(item, ":")).map(|item| {
        let name = item.trim_matches(['\'', '"']).trim_end_matches("->");
        (without_bounds(name.strip_prefix("*(").and_then(|inner| inner.strip_suffix(')')).unwrap_or(name)), item)
    });
    names.filter(|(name, _)| {
        name.starts_with(|first: char| first.is_alphabetic() || first == '_') && !contains(name, "$")
    })
}

/// `at line 119,126`
pub fn other_lines(text: &str) -> Vec<u32> {
    let list = after(text, " at line ").unwrap_or_default();
    list.split(',').filter_map(|line| Some(decimal_u32(line.trim_ascii()).ok()?.1)).collect()
}

pub fn programming_model(text: &str) -> Option<ProgrammingModel> {
    let signs = [
        ("stdpar", ProgrammingModel::StdPar),
        ("across CUDA", ProgrammingModel::StdPar),
        ("omp target", ProgrammingModel::OpenMp),
        ("$acc ", ProgrammingModel::OpenAcc),
        ("#pragma acc", ProgrammingModel::OpenAcc),
    ];
    meaning_of_phrase(text, &signs).or(text.starts_with("Accelerator ").then_some(ProgrammingModel::OpenAcc))
}

/// `NVFORTRAN-S-0155-TEXT (FILE: LINE)`, `PGC-F-0704-TEXT (FILE)` or `nvfortran-Fatal-TEXT`: its file and line.
pub fn failure(text: &str) -> Option<(Option<&str>, u32)> {
    let compilers = [
        "NVFORTRAN",
        "NVC++",
        "NVC",
        "PGF90",
        "PGFTN",
        "PGCC",
        "PGC",
        "nvfortran",
        "nvc++",
        "nvc",
        "pgfortran",
        "pgf90",
        "pgc++",
        "pgcc",
    ];
    let rest = compilers.iter().find_map(|compiler| text.strip_prefix(compiler)?.strip_prefix('-'))?;
    starts_with_any(rest, &["S-0", "S-1", "F-0", "F-1", "Fatal-"]).then_some(())?;
    let place =
        rest.strip_suffix(')').and_then(|rest| rest.rsplit_once('(')).and_then(|(_, place)| around(place, ": "));
    Some(place.and_then(|(file, line)| Some((Some(file), decimal_u32(line).ok()?.1))).unwrap_or_default())
}

/// Whether a page has wrapped the message before its end.
pub fn is_unfinished(text: &str) -> bool {
    let count = |bracket| text.bytes().filter(|byte| *byte == bracket).count();
    count(b'(') > count(b')') || [" prevents", "Generating", " implicit", " of"].iter().any(|end| text.ends_with(end))
}
