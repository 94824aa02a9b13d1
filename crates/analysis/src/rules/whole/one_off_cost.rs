use offlens_model::{
    units::{counted, seconds},
    *,
};

use crate::{
    order::largest_first,
    rules::{
        Case, LooksAt, Page, Rule,
        support::{
            stalls::{Stall, stalls},
            words::{self, NAMED, several},
        },
    },
};

pub static RULE: Rule = Rule {
    id: RuleId::new("one-off-cost"),
    looks_at: LooksAt::EachProcess,
    check: |context| Case::run(context, check),
    page: PAGE,
};

const PAGE: Page = Page {
    what: "Start-up, or one single call, takes a visible part of the time.",
    why: "Creating the GPU context takes tenths of a second and is charged to whichever call comes first, which makes \
          that call look slow. Lazy loading and a profiler's buffer flush do the same. None of it grows with the \
          length of the run.",
    ignore_when: "Nearly always: it is shown so that you do not chase it. It matters only for very short runs, and \
                  for timers that include it.",
    fortran: [
        "\
t0 = omp_get_wtime()
call solve(u)   ! its first kernel starts the GPU",
        "\
!$acc init
t0 = omp_get_wtime()
call solve(u)",
    ],
    c: [
        "\
double t0 = now();
cudaMalloc(&d_u, size);   // starts the GPU",
        "\
cudaFree(0);
double t0 = now();
cudaMalloc(&d_u, size);",
    ],
};

const LEAST_SECONDS: f64 = 0.01;
const LEAST_SHARE: f64 = 0.01;
/// Calls that are made less often than this are not made in every step.
const FEW: u64 = 20;
/// Calls that are slow by nature: the subject, the reason and the fix.
const SUMMED: [(CallKind, &str, &str, &str); 2] = [
    (
        CallKind::Pin,
        "Pinning host memory",
        "It costs about as much as one pageable copy of the same bytes, and the first call may also start the GPU.",
        "Pin only the buffers that are copied many times.",
    ),
    (
        CallKind::Shutdown,
        "Shutting the GPU down",
        "That happens once, and a profiler writes its records then.",
        "Nothing to fix.",
    ),
];

pub fn check(case: &mut Case) {
    let least = LEAST_SECONDS.max(LEAST_SHARE * case.costs.whole());
    let mut calls: Vec<&HostCall> =
        case.process.calls.iter().copied().filter(|call| call.kind == CallKind::Startup).collect();
    largest_first(&mut calls, |call| call.time.seconds);
    // Layers repeat one another.
    let layer = calls.first().map(|call| call.layer);
    calls.retain(|call| Some(call.layer) == layer && call.time.seconds >= least / 2.0);
    if calls.first().is_some_and(|call| call.time.seconds >= least) {
        let spent = calls.iter().map(|call| call.time.seconds).sum();
        case.add(startup(&calls), spent);
    }
    for (kind, title, why, fix) in SUMMED {
        let calls: Vec<&HostCall> = case.process.api_calls(kind).filter(|call| call.count < FEW).collect();
        let spent: f64 = calls.iter().map(|call| call.time.seconds).sum();
        if spent >= 5.0 * least {
            let finding = Finding {
                title: format!("{title} takes {}", seconds(spent)),
                detail: vec![format!(
                    "The time is in {}. {why}",
                    words::names(&calls.iter().map(|call| call.name.clone()).collect::<Vec<_>>())
                )],
                advice: fix.into(),
                evidence: calls.iter().map(|call| call.evidence.clone()).collect(),
                ..Finding::default()
            };
            case.add(finding, spent);
        }
    }
    let mut found = stalls(case.process);
    found.retain(|stall| stall.seconds >= least);
    if !found.is_empty() {
        let spent = found.iter().map(|stall| stall.seconds).sum();
        case.add(single_calls(&found, spent, calls.is_empty()), spent);
    }
}

fn startup(calls: &[&HostCall]) -> Finding {
    let each: Vec<String> =
        calls.iter().map(|call| format!("{} ({})", code(&call.name), seconds(call.time.seconds))).collect();
    Finding {
        title: format!("Starting the GPU is a one-off: {} in {}", seconds(calls[0].time.seconds), code(&calls[0].name)),
        detail: vec![format!(
            "The time goes to creating the context and loading code, in {}. That happens once, however long the run \
             is.",
            words::list(&each)
        )],
        advice: "Nothing to fix. Start the GPU before your own timers, so that they leave this out.".into(),
        evidence: calls.iter().map(|call| call.evidence.clone()).collect(),
        ..Finding::default()
    }
}

fn single_calls(found: &[Stall], spent: f64, may_be_startup: bool) -> Finding {
    let describe = |stall: &Stall| match stall.usual {
        Some(usual) => format!(
            "One of {} of {} takes {}; the others average {}.",
            counted(stall.calls, "call", "calls"),
            code(stall.name),
            seconds(stall.seconds),
            seconds(usual)
        ),
        None => format!("The only call of {} takes {}.", code(stall.name), seconds(stall.seconds)),
    };
    let cause =
        if may_be_startup { "creating the context on first use, lazy loading" } else { "lazy loading, shutting down" };
    let why = format!(
        "No device work explains that. The log does not show the cause: {cause} or a profiler's buffer flush would \
         fit."
    );
    Finding {
        title: match found {
            [only] => format!("One call of {} takes {}: a one-off", code(only.name), seconds(spent)),
            _ => format!("{} cost {}", several(found.len(), "single stall", "single stalls"), seconds(spent)),
        },
        detail: vec![found.iter().take(NAMED).map(describe).collect::<Vec<_>>().join(" "), why],
        advice:
            "Do not tune these calls: their totals mislead. Time a longer run, or leave out the first step, and see \
              whether the cost stays the same."
                .into(),
        subjects: found.iter().filter_map(|stall| Some(Subject::Node(stall.node? as u32))).collect(),
        evidence: found.iter().map(|stall| stall.evidence.clone()).collect(),
        ..Finding::default()
    }
}
