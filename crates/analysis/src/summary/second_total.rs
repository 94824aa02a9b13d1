//! Says how the bar's total differs from the other totals that a report shows for the same run.

use offlens_model::{Breakdown, Prose, Totals, Unit, units::seconds};

use crate::{Context, cpu::LoopTable, rules::Diagnosis};

/// Nothing where all totals are written alike.
pub fn notes(analysis: &Context, diagnosis: &Diagnosis, totals: &Totals, bar: Option<&Breakdown>) -> Vec<Prose> {
    let Some(bar) = bar.filter(|bar| bar.unit == Unit::Seconds) else { return Vec::new() };
    let costs = &diagnosis.costs;
    let wall_of_loops = LoopTable::new(analysis.run.loops).and_then(|table| table.wall_seconds);
    let base_of_savings = costs.wall.or(wall_of_loops);
    let differs = |one: f64, other: f64| seconds(one) != seconds(other);

    let mut notes = Vec::new();
    if let Some(base) = base_of_savings.filter(|&base| differs(base, bar.total)) {
        let how = if bar.total < base {
            "The bar shows only the part that the log measures."
        } else {
            "The bar shows more, because work overlaps or the profiler slowed the run."
        };
        let savings = if diagnosis.saving.is_some() { ", and the savings are shares of this time" } else { "" };
        notes.push(format!("The run takes {}{savings}. {how}", seconds(base)));
    }
    let is_other = |&wall: &f64| differs(wall, bar.total) && base_of_savings.is_none_or(|base| differs(wall, base));
    if let Some(wall) = totals.wall_seconds.filter(is_other) {
        let how = if analysis.given_wall_seconds.is_some() {
            "This report uses the wall time that you gave instead."
        } else if analysis.run.processes.len() > 1 && diagnosis.process.wall_seconds != Some(wall) {
            "That time includes other processes than the one in the bar."
        } else if costs.is_wall_of_steps {
            "The bar and the savings leave out the start and the end of the run."
        } else {
            "Tracing slows a run, so the bar and the savings do not use this time."
        };
        notes.push(format!("The log's wall time is {}. {how}", seconds(wall)));
    }
    notes
}
