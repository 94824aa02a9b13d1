use offlens_model::{units::counted, *};

use crate::rules::{
    Case, LooksAt, Page, Rule,
    support::{
        distinct, first_distinct,
        words::{self, agree, at},
    },
};

pub static RULE: Rule = Rule {
    id: RuleId::new("runtime-error"),
    looks_at: LooksAt::TheRun,
    check: |context| Case::run(context, check),
    page: PAGE,
};

const PAGE: Page = Page {
    what: "The offload runtime or the driver stopped the program.",
    why: "The runtime keeps a table of the host address ranges that have a copy on the device. Most errors say that a \
          kernel asked for a range that is not in it, or that only partly is. The addresses in the message tell how \
          the two ranges lie to each other.",
    ignore_when: "Never. Figures from such a log cover only the part of the run before the error.",
    fortran: [
        "\
!$acc enter data copyin(u(1:n))
!$acc parallel loop present(u(0:n+1))",
        "\
!$acc enter data copyin(u(0:n+1))
!$acc parallel loop present(u(0:n+1))",
    ],
    c: [
        "\
double *x = malloc(n * sizeof *x);
#pragma omp target teams loop   // maps 0 bytes of x
for (int i = 0; i < n; i++) x[i] = i;",
        "\
double *x = malloc(n * sizeof *x);
#pragma omp target teams loop map(from: x[0:n])
for (int i = 0; i < n; i++) x[i] = i;",
    ],
};

const DISTINCT_ERRORS: usize = 8;

pub fn check(case: &mut Case) {
    let sections = &case.cx.run.profile.sections;
    let all = || sections.iter().flat_map(|section| section.errors.iter().map(move |error| (section, error)));
    let key = |error: &RuntimeError| (error.kind, error.variable.clone(), error.location.clone());
    // A message that says nothing more than "it failed" follows from one that does.
    let decoded = all().any(|(_, error)| error.kind != ErrorKind::Other);
    let keys = all().filter(|(_, error)| !decoded || error.kind != ErrorKind::Other).map(|(_, error)| key(error));
    for wanted in first_distinct(keys, DISTINCT_ERRORS) {
        let alike = || all().filter(|(_, error)| key(error) == wanted);
        let Some((section, error)) = alike().next() else { continue };
        let mut finding = decode(case, section, error);
        let mut ranks: Vec<u32> =
            distinct(alike().flat_map(|(section, error)| section.process.rank.iter().chain(&error.ranks)).copied());
        crate::order::largest_first(&mut ranks, |&rank| -f64::from(rank));
        let number = alike().fold(0, |sum, (_, error)| error.count.saturating_add(sum));
        finding.detail.push(match ranks.len() {
            0 if number > 1 => format!("It is reported {}, likely once by each failing rank.", words::times(number)),
            0 => String::new(),
            many => format!(
                "It occurs on {} {}.",
                agree(many, "rank", "ranks"),
                words::list(&ranks.iter().map(u32::to_string).collect::<Vec<_>>())
            ),
        });
        finding.evidence.extend(alike().map(|(_, error)| error.evidence.clone()));
        finding.subjects.extend(error.variable.clone().map(Subject::Array));
        let location = error.location.clone().or(finding.location.take());
        case.add(Finding { severity: Severity::Error, location, ..finding }, 0.0);
    }
}

fn exact(bytes: u64) -> String {
    counted(bytes, "byte", "bytes")
}

fn decode(case: &Case, section: &Section, error: &RuntimeError) -> Finding {
    let name = error.variable.as_ref().map_or_else(|| "An array".into(), |name| code(name));
    let site = at(error.location.as_slice(), None);
    let size = error.requested.map(|[start, end]| end.saturating_sub(start)).filter(|&bytes| bytes > 0);
    let size = size.map_or_else(String::new, |bytes| format!(" ({})", exact(bytes)));
    let message = if error.message.is_empty() { String::new() } else { format!("It says {}.", code(&error.message)) };
    let said = |title: String, detail: String, fix: &str| Finding {
        title,
        detail: vec![detail],
        advice: fix.into(),
        ..Finding::default()
    };
    match error.kind {
        ErrorKind::NotPresent => Finding {
            snippet: error.variable.as_ref().and_then(|name| case.dialect.enter_data(name)),
            ..said(
                format!("{name} is not on the device{site}"),
                format!(
                    "A kernel or an update needs it{size}, but no data clause holds it there. {}",
                    history(section, error)
                ),
                "Map it before this line, on every rank that gets here, and again whenever it is reallocated on the \
                 host. For a member of a derived type, map the parent first. With several GPUs, map and use it on the \
                 same one.",
            )
        },
        ErrorKind::PartlyPresent => said(
            format!("{name} is only partly on the device{site}"),
            format!("{} A runtime cannot extend a mapping.", overlap(error)),
            "Map the whole array once, before any section of it. If the other block belongs to an array that was \
             deallocated on the host, remove that from the device before it is deallocated.",
        ),
        ErrorKind::AlreadyPresent => said(
            format!(
                "The memory of {} is on the device already{site}",
                error.variable.as_ref().map_or_else(|| "an array".into(), |name| code(name))
            ),
            format!(
                "Its address range{size} is in the runtime's table, either under another name or left from a variable \
                 that no longer exists."
            ),
            "Map it only once. Remove a variable from the device before it is deallocated or goes out of scope, and \
             do not map both a pointer and its target.",
        ),
        ErrorKind::NotContiguous => said(
            format!("A section with gaps cannot be copied{site}"),
            "The data clause names a strided section, such as `a(1:k, :)` with `k` below the first extent. It may \
             have come in as an argument."
                .into(),
            "Map and pass the whole array together with its bounds, or pack the section into a contiguous buffer \
             first.",
        ),
        ErrorKind::IllegalAddress => illegal_address(section, error),
        ErrorKind::OutOfMemory => said(
            format!("The device ran out of memory{site}"),
            section.gpu.peak_device_bytes.map_or_else(
                || "An allocation on the device failed.".into(),
                |peak| format!("The trace shows up to {} mapped by this process.", units::bytes(peak as f64)),
            ),
            "Check that each rank has a GPU of its own, and that every `enter data` has its `exit data`. Large \
             private arrays are allocated once for each thread.",
        ),
        ErrorKind::NoUnifiedMemory => said(
            "The program requires unified memory, which is switched off".into(),
            "It was compiled with `requires unified_shared_memory`, and the device does not offer that in this run."
                .into(),
            "On an AMD GPU, set `HSA_XNACK=1`. Otherwise remove the requirement and map the data.",
        ),
        ErrorKind::Misaligned => said(
            format!("A kernel used a misaligned address{site}"),
            "A GPU loads a value only from a multiple of its size. The usual causes are a pointer that was cast to a \
             wider type, a packed structure, and a pointer that holds garbage."
                .into(),
            "Run under `compute-sanitizer`, built with line information: it names the access.",
        ),
        ErrorKind::LaunchTooLarge => said(
            format!("A kernel needs more than a multiprocessor has{site}"),
            "Its threads per block times its registers, or its shared memory, are over the device's limit.".into(),
            "Use fewer threads per block (`vector_length`, `thread_limit`), or cap the registers \
             (`-gpu=maxregcount:64` with NVHPC).",
        ),
        ErrorKind::NoCode => said(
            "The program holds no code that this GPU can load".into(),
            message,
            "Compile every file and link for this GPU's architecture (`-gpu=cc…`, `--offload-arch=…`), and run with \
             the runtime libraries of the compiler that built it.",
        ),
        ErrorKind::NoDevice => said(
            "The program found no GPU that it can use".into(),
            "Either no device is visible, or the program holds no code for this one.".into(),
            "Ask the batch system for a GPU, check `CUDA_VISIBLE_DEVICES` or `ROCR_VISIBLE_DEVICES`, and compile for \
             this GPU's architecture.",
        ),
        ErrorKind::Other => said(
            format!("The runtime reported an error{site}"),
            message,
            "Run again with the runtime's trace switched on: its last lines show what led to the failure.",
        ),
    }
}

fn history(section: &Section, error: &RuntimeError) -> Prose {
    let own = || section.gpu.allocations.iter().filter(|row| row.array.is_some() && row.array == error.variable);
    match own().find(|row| row.frees >= row.all.count) {
        Some(row) => {
            format!("The trace shows it mapped{} and freed again before this point.", at(row.location.as_slice(), None))
        }
        None if own().next().is_some() => "An array of that name is mapped, so this one has another address: it may \
                                           have been reallocated, or be a temporary copy."
            .into(),
        None if section.gpu.allocations.is_empty() || section.scope.incomplete => {
            "A whole trace would show whether it was never mapped or had been freed.".into()
        }
        None => "The trace shows no mapping under that name.".into(),
    }
}

fn overlap(error: &RuntimeError) -> Prose {
    let Some(([start, end], [first, last])) = error.requested.zip(error.present) else {
        return "Its address range overlaps a mapped block without lying inside it.".into();
    };
    let begins = match start.cmp(&first) {
        std::cmp::Ordering::Less => format!("starts {} before", exact(first - start)),
        std::cmp::Ordering::Equal => "starts with".into(),
        std::cmp::Ordering::Greater => format!("starts {} into", exact(start - first)),
    };
    let ends = if end > last { format!("{} past it", exact(end - last)) } else { "inside it".into() };
    let shared = exact(end.min(last).saturating_sub(start.max(first)));
    let (asked, mapped) = (exact(end.saturating_sub(start)), exact(last.saturating_sub(first)));
    format!("The request of {asked} {begins} a mapped block of {mapped} and ends {ends}. The two share {shared}.")
}

fn illegal_address(section: &Section, error: &RuntimeError) -> Finding {
    let empty: Vec<&Allocation> =
        section.gpu.allocations.iter().filter(|row| row.all.bytes == 0 && row.array.is_some()).collect();
    let names = distinct(empty.iter().filter_map(|row| row.array.clone()));
    let title = format!("A kernel touched memory that is not on the device{}", at(error.location.as_slice(), None));
    if names.is_empty() {
        return Finding {
            title,
            detail: vec![
                "The usual causes are an index out of bounds, and a pointer or a member of a derived type that still \
                 holds a host address. Launches are asynchronous, so the faulty kernel may be an earlier one than \
                 reported."
                    .into(),
            ],
            advice: "Run with `CUDA_LAUNCH_BLOCKING=1` or `AMD_SERIALIZE_KERNEL=3` and the runtime's trace: the last \
                  launch is the culprit. Check its bounds on the host, and that all it points to is mapped."
                .into(),
            ..Finding::default()
        };
    }
    let location = empty[0].location.clone();
    Finding {
        title,
        detail: vec![format!(
            "{} {} mapped with 0 bytes{}. That is what happens to a pointer that is mapped without a length: the data \
             behind it stays on the host.",
            words::names(&names),
            agree(names.len(), "was", "were"),
            at(location.as_slice(), None)
        )],
        advice: format!("Give the length in the clause, as in {}.", code(&format!("{}[0:n]", names[0]))),
        location,
        evidence: empty.iter().map(|row| row.evidence.clone()).collect(),
        subjects: names.into_iter().map(Subject::Array).collect(),
        ..Finding::default()
    }
}
