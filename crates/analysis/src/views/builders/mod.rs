//! The parts from which every view builds its tables and charts.

pub mod axes;
pub mod cells;
mod chart;
pub mod roofs;
mod table;

use offlens_model::{Activity, Column, Direction, Location, Name, Subject, Unit};

pub use self::{
    chart::{ChartBuilder, lanes_drawing, plot_drawing},
    table::TableBuilder,
};

/// The subjects for an array and a site, each where it is known.
pub fn array_and_site(array: Option<&Name>, location: Option<&Location>) -> Vec<Subject> {
    array.cloned().map(Subject::Array).into_iter().chain(location.cloned().map(Subject::Site)).collect()
}

pub fn only_arrays(subjects: &[Subject]) -> Vec<Subject> {
    subjects.iter().filter(|subject| matches!(subject, Subject::Array(_))).cloned().collect()
}

/// The names of the arrays, kernels and sites among `subjects`, with commas between them.
pub fn subject_names(subjects: &[Subject]) -> String {
    join_known(subjects.iter().map(|subject| match subject {
        Subject::Array(name) | Subject::Kernel(name) => Some(name.to_string()),
        Subject::Site(location) => Some(location.to_string()),
        _ => None,
    }))
}

/// Joins the parts that are known and not empty with commas.
pub fn join_known(parts: impl IntoIterator<Item = Option<String>>) -> String {
    parts.into_iter().flatten().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(", ")
}

pub fn copy_activity(direction: Direction) -> Activity {
    match direction {
        Direction::ToDevice => Activity::Upload,
        Direction::ToHost => Activity::Download,
        Direction::Other => Activity::DeviceMemory,
    }
}

pub fn direction_label(direction: Direction) -> &'static str {
    match direction {
        Direction::ToDevice => "To the GPU",
        Direction::ToHost => "To the CPU",
        Direction::Other => "Within the GPU",
    }
}

/// The [`direction_label`] for the middle of a phrase.
pub fn direction_phrase(direction: Direction) -> &'static str {
    match direction {
        Direction::ToDevice => "to the GPU",
        Direction::ToHost => "to the CPU",
        Direction::Other => "within the GPU",
    }
}

/// The column of the bytes that were copied in one direction.
pub fn copied_bytes_column(direction: Direction) -> Column {
    let released_title = if direction == Direction::ToDevice { "To device" } else { "To host" };
    Column::figures(direction_label(direction), Unit::Bytes).in_csv(released_title).with_bars(copy_activity(direction))
}

pub fn source_line_column() -> Column {
    Column::text("Source line").in_csv("Site")
}

/// Adds to a sum that is unknown until its first known part.
pub fn add_if_known(sum: &mut Option<f64>, part: Option<f64>) {
    if let Some(part) = part {
        *sum.get_or_insert(0.0) += part;
    }
}
