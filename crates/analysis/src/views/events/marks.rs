//! The mark that a chart shows for each kind of event.

use offlens_model::{
    Activity, Allocation, Event, Finding, Kernel, Location, Section, Subject, Succession, Transfer, Unit, units,
    views::{Mark, Style},
};

use crate::{
    cost,
    rules::data::finds_needless_copies,
    run::Process,
    views::{
        builders::{array_and_site, copy_activity, direction_label, direction_phrase, join_known},
        context::ViewContext,
    },
};

/// The lists that events refer to by index.
pub struct EventLists<'a> {
    kernels: &'a [Kernel],
    pub transfers: &'a [Transfer],
    pub allocations: &'a [Allocation],
    /// For each row of `transfers`, whether the order of events suggests that some of its copies are needless.
    may_be_needless: Vec<bool>,
}

impl<'a> EventLists<'a> {
    pub fn of_process(process: &'a Process) -> Self {
        let may_be_needless = possibly_needless_rows(&process.transfers, process.successions);
        Self {
            kernels: &process.kernels,
            transfers: &process.transfers,
            allocations: process.allocations,
            may_be_needless,
        }
    }

    pub fn of_section(section: &'a Section) -> Self {
        let gpu = &section.gpu;
        let may_be_needless = possibly_needless_rows(&gpu.transfers, &section.order.successions);
        Self { kernels: &gpu.kernels, transfers: &gpu.transfers, allocations: &gpu.allocations, may_be_needless }
    }

    /// The mark's detail ends with `last_detail`.
    pub fn mark(&self, context: &ViewContext, event: Event, last_detail: Option<String>) -> Mark {
        let mut mark = match event {
            Event::Copy(index) => self.copy_mark(context, index as usize),
            Event::Launch(index) => launch_mark(context, &self.kernels[index as usize]),
            Event::Allocate(index) => {
                let row = &self.allocations[index as usize];
                allocation_mark("allocate", row, row.location.as_ref())
            }
            // The row's location is that of the allocation, and the free may be elsewhere.
            Event::Free(index) => allocation_mark("free", &self.allocations[index as usize], None),
            Event::Wait => Mark::new("wait", String::new(), Activity::Wait),
            Event::Fill => Mark::new("fill", String::new(), Activity::DeviceMemory),
        };
        mark.detail = join_known([Some(mark.detail), last_detail]);
        mark
    }

    fn copy_mark(&self, context: &ViewContext, index: usize) -> Mark {
        let row = &self.transfers[index];
        let sizes = describe_sizes(row);
        let label = match (&row.array, &sizes) {
            (Some(array), _) => array.to_string(),
            (None, Some(size)) if row.sizes.len() <= 1 => size.clone(),
            _ => direction_label(row.direction).into(),
        };
        let detail = join_known([Some(direction_phrase(row.direction).into()), sizes, at(row.location.as_ref())]);
        let is_flagged =
            self.may_be_needless[index] && context.findings.iter().any(|finding| would_remove_copies(finding, row));
        Mark::new(&label, detail, copy_activity(row.direction))
            .with_subjects(array_and_site(row.array.as_ref(), row.location.as_ref()))
            .with_evidence(&row.evidence)
            .with_style(if is_flagged { Style::Flagged } else { Style::Plain })
    }
}

/// A row may be needless if its copies go unused, or if they come before or after another copy of their array.
fn possibly_needless_rows(transfers: &[Transfer], successions: &[Succession]) -> Vec<bool> {
    let mut may_be_needless: Vec<bool> = transfers.iter().map(|row| row.unused.count > 0).collect();
    for succession in successions {
        may_be_needless[succession.from as usize] = true;
        may_be_needless[succession.to as usize] = true;
    }
    may_be_needless
}

/// Whether the finding's fix would remove some of the row's copies.
fn would_remove_copies(finding: &Finding, row: &Transfer) -> bool {
    let Some(array) = &row.array else { return false };
    if !finds_needless_copies(&finding.rule) || !finding.subjects.contains(&Subject::Array(array.clone())) {
        return false;
    }
    let names_site = row.location.clone().is_some_and(|location| finding.subjects.contains(&Subject::Site(location)));
    names_site || finding.location == row.location
}

fn launch_mark(context: &ViewContext, kernel: &Kernel) -> Mark {
    let subjects = context.kernel_subjects(kernel);
    Mark::new(&context.kernel_label(kernel), at(kernel.location.as_ref()).unwrap_or_default(), Activity::Kernel)
        .with_style(context.style_for(&subjects))
        .with_subjects(subjects)
        .with_evidence(&kernel.evidence)
}

fn allocation_mark(verb: &str, row: &Allocation, location: Option<&Location>) -> Mark {
    let label = format!("{verb} {}", row.array.as_deref().unwrap_or(""));
    Mark::new(label.trim_end(), join_known([describe_allocation_size(row), at(location)]), Activity::Allocation)
        .with_subjects(array_and_site(row.array.as_ref(), row.location.as_ref()))
        .with_evidence(&row.evidence)
}

fn at(location: Option<&Location>) -> Option<String> {
    location.map(|location| format!("at {location}"))
}

/// "134 MB", or "2.05 kB to 268 MB" for copies of several sizes.
fn describe_sizes(row: &Transfer) -> Option<String> {
    let mut sizes = cost::sizes(row).map(|(size, _)| size);
    let smallest = units::bytes(sizes.next()?);
    match sizes.last() {
        Some(largest) => Some(format!("{smallest} to {}", units::bytes(largest))),
        None => Some(smallest),
    }
}

pub fn mean_allocation_bytes(row: &Allocation) -> f64 {
    row.all.bytes as f64 / row.all.count.max(1) as f64
}

pub fn describe_allocation_size(row: &Allocation) -> Option<String> {
    if row.all.bytes > 0 { Some(units::bytes(mean_allocation_bytes(row))) } else { None }
}

/// "12 times", for an event that stands for several.
pub fn how_often(times: f64) -> Option<String> {
    if times > 1.0 { Some(format!("{} times", Unit::Count.write(times))) } else { None }
}
