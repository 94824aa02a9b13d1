//! A way to pass a chart as a prop without copying it.

use std::{ops::Deref, rc::Rc};

use by_address::ByAddress;
use offlens_model::{Report, views::Chart};

/// One of a report's charts. It is cheap to clone and to compare.
#[derive(Clone, PartialEq)]
pub struct ChartHandle {
    report: ByAddress<Rc<Report>>,
    index: usize,
}

impl ChartHandle {
    pub fn all_of(report: &ByAddress<Rc<Report>>) -> impl Iterator<Item = Self> {
        (0..report.views.charts.len()).map(|index| Self { report: report.clone(), index })
    }
}

impl Deref for ChartHandle {
    type Target = Chart;

    fn deref(&self) -> &Chart {
        &self.report.views.charts[self.index]
    }
}
