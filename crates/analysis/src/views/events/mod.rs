//! The charts that show the events of one process: its timelines and its arrays.

mod arrays;
pub(super) mod durations;
pub(super) mod folded;
mod marks;
mod timeline;

use offlens_model::views::{Chart, View, Views};

use super::{
    context::{PricedProcess, ViewContext},
    rank_choice::RankChoice,
};

pub fn add(context: &ViewContext, rank: &mut RankChoice, views: &mut Views) {
    let mut add_view = |view, charts_of: fn(&ViewContext, &PricedProcess) -> Vec<Chart>| {
        let own_charts = |priced: &PricedProcess| {
            if priced.process.has_own_timeline() { charts_of(context, priced) } else { Vec::new() }
        };
        views.charts.extend(rank.draw(view, &own_charts));
    };
    add_view(View::Arrays, |context, priced| Vec::from_iter(arrays::chart(context, priced)));
    add_view(View::Timeline, timeline::charts);
}
