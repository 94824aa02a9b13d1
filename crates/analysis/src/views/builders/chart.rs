//! Builds a [`Chart`]: first its marks, then its legend, and last its drawing.

use offlens_model::{
    Activity,
    views::{Axis, Chart, Curve, Dot, Drawing, Key, Lane, Lanes, Mark, Plot, Style, View},
};

use crate::order::largest_first;

const ACTIVITY_LABELS: [(&str, Activity); 7] = [
    ("To the GPU", Activity::Upload),
    ("To the CPU", Activity::Download),
    ("Kernel", Activity::Kernel),
    ("Within the GPU", Activity::DeviceMemory),
    ("Allocation", Activity::Allocation),
    ("Wait", Activity::Wait),
    ("CPU", Activity::Host),
];

pub struct ChartBuilder {
    view: View,
    id: &'static str,
    title: String,
    marks: Vec<Mark>,
    legend: Vec<Key>,
}

impl ChartBuilder {
    pub fn new(view: View, id: &'static str, title: &str) -> Self {
        Self { view, id, title: title.into(), marks: Vec::new(), legend: Vec::new() }
    }

    /// Returns the index by which dots and blocks refer to the mark.
    pub fn add_mark(&mut self, mark: Mark) -> u32 {
        self.marks.push(mark);
        self.marks.len() as u32 - 1
    }

    pub fn activity_of(&self, mark: u32) -> Activity {
        self.marks[mark as usize].activity
    }

    /// Adds a key to the legend, but only if some mark looks like it.
    pub fn add_key(&mut self, label: &str, activity: Activity, style: Style) {
        let looks_like_key = |mark: &Mark| match style {
            Style::Flagged => mark.style == Style::Flagged,
            Style::Faint => mark.activity == activity && mark.style == Style::Faint,
            Style::Plain => mark.activity == activity && mark.style != Style::Faint,
        };
        if self.marks.iter().any(looks_like_key) {
            self.legend.push(Key { label: label.into(), activity, style });
        }
    }

    /// Adds a key for each kind of activity that the marks have.
    pub fn add_activity_keys(&mut self) {
        for (label, activity) in ACTIVITY_LABELS {
            self.add_key(label, activity, Style::Plain);
        }
    }

    pub fn finish(mut self, caption: &str, drawing: Drawing) -> Chart {
        self.add_key("Has a finding", Activity::Unknown, Style::Flagged);
        Chart {
            view: self.view,
            id: self.id.into(),
            title: self.title,
            choice: None,
            caption: caption.into(),
            legend: self.legend,
            marks: self.marks,
            drawing,
            table: None,
        }
    }
}

/// Turns the dots' weights from amounts into fractions of the largest, and puts the heaviest dot first.
pub fn plot_drawing(x: Axis, y: Axis, curves: Vec<Curve>, mut dots: Vec<Dot>) -> Drawing {
    dots.retain(|dot| dot.at.iter().all(|value| value.is_finite()));
    largest_first(&mut dots, |dot| dot.weight);
    let largest_weight = dots.first().map_or(1.0, |dot| dot.weight.max(f64::MIN_POSITIVE));
    for dot in &mut dots {
        dot.weight /= largest_weight;
    }
    Drawing::Plot(Plot { x, y, curves, dots, bars: Vec::new() })
}

/// Lanes whose positions are not the log's own times. Empty lanes are left out.
pub fn lanes_drawing(x: Axis, lanes: impl IntoIterator<Item = Lane>) -> Drawing {
    let lanes = lanes.into_iter().filter(|lane| !lane.blocks.is_empty()).collect();
    Drawing::Lanes(Lanes { x, lanes, clock: false })
}
