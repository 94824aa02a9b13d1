//! Which process the views draw that show only one.
//!
//! A report holds the charts of one process, so its size does not grow with the job. For another process, the page asks
//! for a new report with [`Options::chosen_rank`](offlens_model::Options::chosen_rank).

use offlens_model::{
    Prose,
    views::{Chart, RankMenu, View, ViewOfRank},
};

use super::context::{PricedProcess, ViewContext};
use crate::{order::smallest_first, run::Process};

pub struct RankChoice<'a> {
    context: &'a ViewContext<'a>,
    of_verdict: usize,
    chosen: usize,
    /// The processes that are not folded. The chosen one comes first, then those that are most like it.
    pub candidates: Vec<&'a PricedProcess<'a>>,
    views: Vec<ViewOfRank>,
}

impl<'a> RankChoice<'a> {
    pub fn new(context: &'a ViewContext<'a>, process_of_verdict: &Process) -> Self {
        let processes = &context.processes;
        let is_of_verdict = |priced: &PricedProcess| std::ptr::addr_eq(priced.process, process_of_verdict);
        let of_verdict = processes.iter().position(is_of_verdict).unwrap_or(0);
        let wanted = context.cx.options.chosen_rank.map(|index| index as usize);
        let chosen = wanted.filter(|&index| index < processes.len()).unwrap_or(of_verdict);
        let candidates = processes.get(chosen).map(|chosen| most_alike_first(context, chosen)).unwrap_or_default();
        Self { context, of_verdict, chosen, candidates, views: Vec::new() }
    }

    /// The charts of the chosen process. If it has none, those of the most similar process that has some.
    pub fn draw(&mut self, view: View, charts_of: &dyn Fn(&PricedProcess) -> Vec<Chart>) -> Vec<Chart> {
        for &drawn in &self.candidates {
            let mut charts = charts_of(drawn);
            if charts.is_empty() {
                continue;
            }
            for chart in &mut charts {
                chart.title = self.title_for(&chart.title, drawn);
                if let Some(table) = &mut chart.table {
                    table.title = self.title_for(&table.title, drawn);
                }
            }
            self.views
                .push(ViewOfRank { view, note: why_another_is_drawn(&self.context.processes[self.chosen], drawn) });
            return charts;
        }
        Vec::new()
    }

    /// "Timeline, rank 3". A run of one process needs no name.
    pub fn title_for(&self, title: &str, drawn: &PricedProcess) -> String {
        if self.context.processes.len() > 1 { format!("{title}, {}", drawn.label()) } else { title.into() }
    }

    pub fn into_menu(self) -> Option<RankMenu> {
        let context = self.context;
        if context.processes.len() < 2 {
            return None;
        }
        let name_of = |priced: &PricedProcess| {
            let is_in_totals = priced.index < context.job_processes().len();
            priced.label() + if is_in_totals { "" } else { ", not in the totals" }
        };
        Some(RankMenu {
            label: context.process_noun().heading.into(),
            names: context.processes.iter().map(name_of).collect(),
            chosen: self.chosen as u32,
            of_verdict: self.of_verdict as u32,
            views: self.views,
        })
    }
}

/// The chosen process, its group, the rest of the job, and last the processes that are not in the totals. Within each
/// of these, the nearest in time comes first.
fn most_alike_first<'a>(context: &'a ViewContext<'a>, chosen: &PricedProcess) -> Vec<&'a PricedProcess<'a>> {
    let mut whole: Vec<&PricedProcess> = context.processes.iter().filter(|other| !other.process.is_folded()).collect();
    smallest_first(&mut whole, |other| (other.costs.accounted.estimate - chosen.costs.accounted.estimate).abs());
    smallest_first(&mut whole, |other| match other.index {
        index if index == chosen.index => 0.0,
        _ if are_in_one_group(chosen, other) => 1.0,
        index if index < context.job_processes().len() => 2.0,
        _ => 3.0,
    });
    whole
}

fn are_in_one_group(one: &PricedProcess, other: &PricedProcess) -> bool {
    one.process.group.is_some() && one.process.group == other.process.group
}

fn why_another_is_drawn(chosen: &PricedProcess, drawn: &PricedProcess) -> Prose {
    if chosen.index == drawn.index {
        return Prose::new();
    }
    let [chosen_name, drawn_name] = [chosen, drawn].map(|priced| priced.process.name.short());
    let reason = if !chosen.process.has_own_timeline() && are_in_one_group(chosen, drawn) {
        "The two behave alike, so offlens kept only the totals of"
    } else {
        "The analysis has no data for this view from"
    };
    format!("This view shows {drawn_name} in place of {chosen_name}. {reason} {chosen_name}.")
}
