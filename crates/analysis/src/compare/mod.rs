//! Two runs side by side: what became of the time, of each kernel, array, site and loop, and of the findings.

mod findings;
mod items;
mod pairing;
mod time;

use offlens_model::{units::counted, *};
use rustc_hash::FxHashSet;

use crate::{AnalysisError, Context, analyze_for_text};

/// A change of time within this fraction is called none.
const SAME_TIME: f64 = 0.005;

pub fn compare(before: (&Profile, &Options), after: (&Profile, &Options)) -> Result<Comparison, AnalysisError> {
    let report = |which: &str, (profile, options)| {
        analyze_for_text(profile, options).map_err(|error| AnalysisError(format!("The {which} run: {error}")))
    };
    let reports = [report("first", before)?, report("second", after)?];
    let mut runs = [Context::new(before.0, before.1)?, Context::new(after.0, after.1)?];
    let mut caveats = caveats(&reports, &runs);
    let time = time::best(&mut runs, &mut caveats);
    let totals = [reports[0].totals.clone(), reports[1].totals.clone()];
    let others = figures(&totals).filter(|figure| time.as_ref().is_none_or(|time| time.label != figure.label));
    let mut comparison =
        Comparison { figures: time.clone().into_iter().chain(others).collect(), ..Comparison::default() };
    let kernels = items::kernel_pairs(&runs);
    items::add(&mut comparison, &runs, &kernels);
    findings::sort(&mut comparison, reports.map(|report| report.findings), &runs, &kernels);
    let inputs = [before.0.inputs.clone(), after.0.inputs.clone()];
    comparison = Comparison { time, totals, inputs, caveats, ..comparison };
    Ok(Comparison { verdict: verdict(&comparison), ..comparison })
}

/// The totals that both runs know, and that are not zero in both.
fn figures(totals: &[Totals; 2]) -> impl Iterator<Item = Change> {
    let [before, after] = totals.each_ref().map(|t| {
        let count = |value: Option<u64>| value.map(|value| value as f64);
        [
            (time::WALL, Unit::Seconds, t.wall_seconds),
            ("Kernel time", Unit::Seconds, t.kernel_seconds),
            ("Upload time", Unit::Seconds, t.seconds_to_device),
            ("Download time", Unit::Seconds, t.seconds_to_host),
            ("Uploaded", Unit::Bytes, count(t.bytes_to_device)),
            ("Downloaded", Unit::Bytes, count(t.bytes_to_host)),
            ("Uploads", Unit::Count, count(t.copies_to_device)),
            ("Downloads", Unit::Count, count(t.copies_to_host)),
            ("Launches", Unit::Count, count(t.kernel_launches)),
            ("Kernels generated", Unit::Count, count(t.kernels_generated)),
            ("Gain left from vectorising", Unit::Factor, t.speedup_fully_vectorized),
        ]
    });
    before.into_iter().zip(after).filter_map(|((label, unit, before), (_, _, after))| {
        let (before, after) = before.zip(after).filter(|&both| both != (0.0, 0.0))?;
        let basis = if unit == Unit::Factor { Basis::Estimated } else { Basis::Measured };
        Some(Change { label: label.into(), unit, basis, before, after })
    })
}

fn caveats(reports: &[Report; 2], runs: &[Context; 2]) -> Vec<Prose> {
    let mut caveats = Vec::new();
    let [first, second] = reports;
    let [before, after] =
        runs.each_ref().map(|cx| cx.run.profile.sections.iter().map(|section| &section.kind).collect::<FxHashSet<_>>());
    if before != after {
        let text = "The runs were not logged with the same tools, so a finding may come or go with the log and not with the program.";
        caveats.push(text.into());
    }
    if let Some((before, after)) = first.totals.ranks.zip(second.totals.ranks).filter(|(a, b)| a != b) {
        let before = counted(before, "process", "processes");
        caveats
            .push(format!("The first run shows {before} and the second {after}. Counts and bytes are sums over them."));
    }
    if let Some((before, after)) = runs[0].machine.device().zip(runs[1].machine.device()).filter(|(a, b)| a.id != b.id)
    {
        caveats.push(format!("The devices differ: first {}, then {}.", before.label, after.label));
    }
    for (which, report) in [("First", first), ("Second", second)] {
        caveats.extend(report.caveats.iter().map(|caveat| format!("{which} run: {}", caveat.text)));
    }
    caveats
}

fn verdict(comparison: &Comparison) -> Prose {
    let time = match &comparison.time {
        Some(time) => time_sentence(time),
        None if comparison.figures.is_empty() => "The two logs have no figure in common.".into(),
        None => "The two logs have no time in common.".into(),
    };
    let loud = |findings: &[Finding]| findings.iter().filter(|f| f.severity > Severity::Note).count();
    match [&comparison.fixed, &comparison.new, &comparison.remaining].map(|findings| loud(findings)) {
        [0, 0, 0] => format!("{time} No warning was fixed, and none is new."),
        [fixed, new, remaining] => {
            format!("{time} Warnings and errors: {fixed} fixed, {new} new, {remaining} remaining.")
        }
    }
}

fn time_sentence(time: &Change) -> Prose {
    let [before, after] = [time.before, time.after].map(units::seconds);
    let what =
        if time.basis == Basis::Estimated { format!("{}, as estimated,", time.label) } else { time.label.clone() };
    if time.growth().abs() <= SAME_TIME {
        return format!("{what} stayed at {after}.");
    }
    let (verb, word) = if time.after < time.before { ("fell", "faster") } else { ("rose", "slower") };
    let ratio = time.before.max(time.after) / time.before.min(time.after);
    let by = match ratio {
        ..2.0 => format!(" ({})", time.write_growth()),
        ..1e6 => format!(", {} {word}", units::factor(ratio)),
        _ => String::new(),
    };
    format!("{what} {verb} from {before} to {after}{by}.")
}
