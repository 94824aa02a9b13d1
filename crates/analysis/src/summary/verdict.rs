//! The answer in two sentences: where the time went, and what the fixes buy.

use offlens_model::{
    units::{bytes, count, counted, factor, percent, rate, seconds},
    *,
};

use super::breakdown::slowest;
use crate::{
    Context,
    cpu::LoopTable,
    rules::{Diagnosis, wording::phrases as words},
};

pub fn verdict(cx: &Context, found: &Diagnosis, totals: &Totals) -> Prose {
    if let Some(error) = found.findings.iter().find(|finding| finding.severity == Severity::Error) {
        return format!("The run failed: {}.", words::uncapitalized(&error.title));
    }
    if cx.run.is_failed_build() {
        return format!("The build failed. {}", outlook(cx, found));
    }
    let first = timed(cx, found)
        .or_else(|| traced(cx, found, totals))
        .or_else(|| sampled(cx, totals))
        .or_else(|| compiled(cx))
        .unwrap_or_else(|| on_host(cx, found));
    format!("{first} {}", outlook(cx, found)).trim().into()
}

/// "3.22 GB up at 10.25 GB/s and 1.61 GB down at 12.92 GB/s".
fn flows(flows: [crate::run::Flow; 2]) -> Option<String> {
    let one = |(flow, way): (crate::run::Flow, &str)| {
        let amount = flow.bytes.filter(|&bytes| bytes > 0).map(|moved| bytes(moved as f64));
        let amount = amount.or(flow.count.filter(|&count| count > 0).map(|count| counted(count, "copy", "copies")))?;
        Some(format!(
            "{amount} {way}{}",
            flow.rate().map_or_else(String::new, |achieved| format!(" at {}", rate(achieved)))
        ))
    };
    let both: Vec<String> = flows.into_iter().zip(["up", "down"]).filter_map(one).collect();
    (!both.is_empty()).then(|| words::list(both))
}

/// "one launch", "9,487 launches of 34 kernels".
fn launches(launches: u64, kernels: usize) -> String {
    match (launches, kernels) {
        (1, _) => "one launch".into(),
        (_, 1) => format!("{} launches of one kernel", count(launches)),
        _ => format!("{} launches of {} kernels", count(launches), count(kernels as u64)),
    }
}

fn timed(cx: &Context, found: &Diagnosis) -> Option<Prose> {
    let clause = timed_clause(found)?;
    Some(slowest(cx, found).map_or_else(|| words::capitalized(&clause), |who| format!("On {who}, {clause}")))
}

fn timed_clause(found: &Diagnosis) -> Option<String> {
    let process = found.process;
    let (busy, copies) = (process.device_seconds(), process.copy_seconds().unwrap_or(0.0));
    let moved = flows(process.flows).map_or_else(String::new, |flows| format!(": {flows}"));
    let Some(kernels) = process.kernel_seconds.filter(|&seconds| seconds > 0.0) else {
        return (copies > 0.0).then(|| format!("copies take {}{moved}.", seconds(copies)));
    };
    let number = process.launches.unwrap_or(0);
    let take = if number == 1 { "takes" } else { "take" };
    let work = format!("{} {take} {}", launches(number, process.kernels.len()), seconds(kernels));
    let within = process.device_memory_seconds();
    Some(match found.costs.wall.filter(|&wall| wall >= busy) {
        _ if process.scope.replayed => format!("under the profiler, {work}."),
        Some(wall) if copies < kernels => {
            let (share, idle) = (percent(kernels / wall), percent(1.0 - busy / wall));
            format!("the run takes {}: {work} ({share}), and the GPU is idle for {idle} of the time.", seconds(wall))
        }
        _ if copies >= busy / 2.0 => format!("copies take {} of the GPU's time{moved}.", percent(copies / busy)),
        _ if within >= busy / 2.0 => {
            format!("fills and copies within the GPU take {} of its time.", percent(within / busy))
        }
        _ if copies <= 0.0 => format!("{work}."),
        _ => format!("{work}, which is {} of the GPU's time.", percent(kernels / busy)),
    })
}

fn traced(cx: &Context, found: &Diagnosis, totals: &Totals) -> Option<Prose> {
    let kernels = totals.distinct_kernels.unwrap_or(0) as usize;
    let work = totals.kernel_launches.filter(|&count| count > 0).map(|count| launches(count, kernels));
    let Some(moved) = flows(Direction::BOTH.map(|way| cx.run.flow(way))) else {
        let no_copy = if totals.copies_to_device == Some(0) { " and no copy" } else { "" };
        return work.map(|work| format!("The log shows {work}{no_copy}, without times."));
    };
    let work = work.map_or_else(String::new, |work| format!(" for {work}"));
    if !found.process.transfers.iter().any(|row| row.bytes > Some(0)) {
        return Some(format!("The log shows {moved}{work}, without sizes or times."));
    }
    let who = slowest(cx, found).map_or_else(String::new, |who| format!(" on {who}"));
    let cost = seconds(found.costs.outside_kernels.estimate);
    Some(format!("The run moves {moved}{work}; copies, allocations and launches cost an estimated {cost}{who}."))
}

fn sampled(cx: &Context, totals: &Totals) -> Option<Prose> {
    let Some(table) = LoopTable::new(cx.run.loops) else {
        let top =
            cx.run.functions.iter().reduce(|top, other| if other.coverage > top.coverage { other } else { top })?;
        return Some(format!(
            "Of {}, {} takes the most: {} of the sampled time.",
            counted(cx.run.functions.len() as u64, "function", "functions"),
            code(&top.name),
            percent(top.coverage)
        ));
    };
    let time = match (table.sampled_seconds, table.wall_seconds) {
        (Some(sampled), Some(wall)) if sampled < 0.85 * wall => {
            format!("the sampled time, itself {} of a run of {}", seconds(sampled), seconds(wall))
        }
        (Some(sampled), _) => format!("the {} that were sampled", seconds(sampled)),
        _ => "the sampled time".into(),
    };
    let bound = totals.speedup_fully_vectorized.map_or_else(String::new, |bound| {
        let doubt =
            if table.likely_memory_bound() { ", and much less if memory sets the pace, as is likely" } else { "" };
        format!("; full vectorisation would speed that up by at most {}{doubt}", factor(bound))
    });
    Some(format!(
        "{} {} of {time}{bound}.",
        counted(table.loops.len() as u64, "loop covers", "loops cover"),
        percent(table.coverage)
    ))
}

fn compiled(cx: &Context) -> Option<Prose> {
    let kernels = &cx.run.compiled_kernels;
    let serial = kernels.iter().filter(|kernel| kernel.serial).count();
    let how = match (serial, kernels.len()) {
        (_, 0) => String::new(),
        (0, 1) => ", which is parallel".into(),
        (0, 2) => ", both parallel".into(),
        (2, 2) => ", both serial".into(),
        (0, _) => ", all of them parallel".into(),
        (_, 1) => ", which is serial".into(),
        (serial, all) if serial == all => ", all of them serial".into(),
        (serial, _) => format!(", {} serial", words::several(serial, "of them", "of them").to_ascii_lowercase()),
    };
    let generated = words::uncapitalized(&words::several(kernels.len(), "GPU kernel", "GPU kernels"));
    (!kernels.is_empty() || !cx.run.remarks.is_empty()).then(|| format!("The compiler generated {generated}{how}."))
}

fn on_host(cx: &Context, found: &Diagnosis) -> Prose {
    let wall = found.costs.wall;
    let run = wall.map_or_else(String::new, |wall| format!("The run takes {}. ", seconds(wall)));
    let timers = found.process.tree.iter().filter(|node| node.kind != NodeKind::Root);
    let timers = timers.filter_map(|node| Some((&node.label, node.time?.seconds)));
    let calls = cx.run.calls.iter().filter(|call| call.layer != Layer::System);
    let all = timers.chain(calls.map(|call| (&call.name, call.time.seconds))).filter(|timer| timer.1 > 0.0);
    let Some((name, spent)) = all.reduce(|top, other| if other.1 > top.1 { other } else { top }) else {
        return format!("{run}The log shows no kernel and no copy.");
    };
    let summed = if wall.is_some_and(|wall| spent > wall) { ", summed over threads" } else { "" };
    format!("{run}The log times only the host, where {} takes the most: {}{summed}.", code(name), seconds(spent))
}

fn outlook(cx: &Context, found: &Diagnosis) -> Prose {
    let mut warnings = found.findings.iter().filter(|finding| finding.severity == Severity::Warning).peekable();
    let Some(first) = warnings.peek().copied() else { return no_fault(cx, found).into() };
    if warnings.all(|finding| finding.saving.is_none()) {
        return format!("Look first at this: {}.", words::uncapitalized(&first.title));
    }
    let savings: Vec<&Saving> = found.findings.iter().filter_map(|finding| finding.saving.as_ref()).collect();
    let saved: f64 = savings.iter().map(|saving| saving.seconds.estimate).sum();
    let of = match savings.iter().map(|saving| saving.share).sum::<Option<f64>>() {
        None => String::new(),
        Some(share) if found.costs.wall.is_some() || !cx.run.loops.is_empty() => format!(" ({})", percent(share)),
        Some(_) => format!(" of the {} that the log accounts for", seconds(found.costs.whole())),
    };
    let (fixes, hold) = (savings.len(), words::agree(savings.len(), "its condition holds", "their conditions hold"));
    format!("{} could save about {}{of}, if {hold}.", words::several(fixes, "fix", "fixes"), seconds(saved))
}

fn no_fault(cx: &Context, found: &Diagnosis) -> &'static str {
    if found.findings.iter().any(|finding| finding.rule.as_str() == "transfer-bound") {
        "The log cannot show whether a copy is avoidable; if none is, more work on the GPU between them would help."
    } else if !cx.run.loops.is_empty() && cx.run.loops.iter().all(|row| row.vectorized.is_none()) {
        "Without the columns on vectorisation, the table cannot say what to gain."
    } else if found
        .findings
        .iter()
        .any(|finding| finding.saving.as_ref().is_some_and(|saving| saving.share >= Some(0.1)))
    {
        "Little time is at stake in this log, but the notes may matter in a longer run."
    } else if cx.run.kernels.is_empty()
        && cx.run.transfers.is_empty()
        && cx.run.calls.iter().any(|call| call.layer == Layer::Api)
    {
        "Host calls also wait for the GPU, so without its own times they show no fault."
    } else if found.process.scope.replayed && found.process.kernel_seconds.is_none() {
        "Add a profile with times to have these counters judged."
    } else {
        "No costly fault shows in this log."
    }
}
