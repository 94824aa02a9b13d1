//! One view of a report: its charts, its tables, and whatever only that view has.

use std::rc::Rc;

use by_address::ByAddress;
use offlens_model::{Options, Position, Report, Subject, Table, views::View};
use yew::{AttrValue, Callback, Html, Properties, component, html, use_memo};

use super::{
    figures::ViewFigures, listing::SourceListings, log::LogView, points::OwnPoints, rank_chooser::RankChooser,
};
use crate::{
    chart::ChartHandle,
    table::DataTable,
    ui::{Highlight, ViewRequest},
};

#[derive(Properties, PartialEq)]
pub struct DetailViewProps {
    pub report: ByAddress<Rc<Report>>,
    pub options: Rc<Options>,
    pub view: View,
    pub selection: Option<Subject>,
    pub search: AttrValue,
    /// How often the user has asked for the next match.
    #[prop_or_default]
    pub find_requests: u32,
    /// The line that the log view shows.
    pub log_at: Option<Position>,
    pub on_request: Callback<ViewRequest>,
}

#[component]
pub fn DetailView(props: &DetailViewProps) -> Html {
    let DetailViewProps { report, options, view, selection, search, find_requests, log_at, on_request } = props;
    let highlight = Highlight::new(report, selection.as_ref(), search).with_find_requests(*find_requests);
    let tables = use_memo((report.clone(), *view), |(report, view)| tables_of(report, *view));
    let charts: Vec<_> = ChartHandle::all_of(report).filter(|chart| chart.view == *view).collect();
    html! {
        <div key={view.id()} class="detail" data-view={view.id()}>
            <RankChooser
                report={report.clone()}
                view={*view}
                highlight={Highlight::new(report, selection.as_ref(), "")}
                {on_request}
            />
            <ViewFigures {charts} highlight={highlight.clone()} {on_request} />
            for table in tables.iter() {
                <DataTable key={table.id.as_str()} table={table.clone()} highlight={highlight.clone()} {on_request} />
            }
            {match view {
                View::Source => html! { <SourceListings report={report.clone()} {highlight} {on_request} /> },
                View::Log => html! { <LogView report={report.clone()} opened_at={*log_at} {highlight} {on_request} /> },
                View::Roofline => html! { <OwnPoints {options} {on_request} /> },
                _ => Html::default(),
            }}
        </div>
    }
}

fn tables_of(report: &Report, view: View) -> Vec<ByAddress<Rc<Table>>> {
    let tables = report.views.tables.iter().filter(|table| view.holds(table));
    tables.map(|table| ByAddress(Rc::new(table.clone()))).collect()
}
