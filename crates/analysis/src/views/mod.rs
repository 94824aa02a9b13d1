//! Builds the data of the detail views: every figure, label and position that they show.
//!
//! Each view has a module with a function `add`, which adds its tables and charts if the run has data for them.
//! `context` and `builders` hold what those modules share. `rank_choice` picks the process of the views that draw one.

mod bandwidth;
pub mod builders;
mod context;
mod events;
mod excerpts;
mod functions;
mod kernels;
mod listings;
mod loops;
mod margin_notes;
mod rank_choice;
mod ranks;
mod roofline;
mod sites;
pub mod study;
mod subject_sums;
mod time_split;
pub mod tracks;
mod tree;

use offlens_model::views::Views;

use self::{context::ViewContext, rank_choice::RankChoice};
use crate::{Context, rules::Diagnosis, source::Alignment};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum WantedViews {
    All,
    /// All but the charts of events, which a text does not show.
    WithoutLanes,
    None,
}

pub(crate) fn build(cx: &Context, diagnosis: &Diagnosis, alignment: &Alignment, wanted: WantedViews) -> Views {
    if wanted == WantedViews::None {
        return Views::default();
    }
    let context = ViewContext::new(cx, &diagnosis.findings);
    let mut rank = RankChoice::new(&context, diagnosis.process);
    let mut views = Views::default();
    // The order of these calls is the order of the tables, of which a text report shows the first few.
    kernels::add(&context, &mut views);
    time_split::add(&rank, &mut views);
    tree::add(&context, diagnosis.process, &mut rank, &mut views);
    loops::add(&context, &mut views);
    functions::add(&context, &mut views);
    bandwidth::add(&context, &mut views);
    sites::add(&context, &mut views);
    ranks::add(&context, &mut views);
    roofline::add(&context, &mut views);
    if wanted == WantedViews::All {
        events::add(&context, &mut rank, &mut views);
    }
    views.tables.retain(|table| !table.rows.is_empty());
    views.listings = listings::build(&context, alignment);
    views.excerpts = excerpts::collect(cx.run.profile, &diagnosis.findings);
    views.rank_menu = rank.into_menu();
    views
}
