//! The two shapes of every chart: a plot on two axes, and lanes of blocks along one.

use serde::{Deserialize, Serialize};

use super::{Mark, Style, View};
use crate::{Activity, Prose, Table, Unit};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Chart {
    pub view: View,
    /// A short lower-case word that names the files to which the chart is exported.
    pub id: String,
    pub title: String,
    /// The chart's name in a menu. Among the charts of a view that have such a name, one is shown at a time.
    pub choice: Option<String>,
    /// What it shows, how to read it, and what was assumed or left out.
    pub caption: Prose,
    pub legend: Vec<Key>,
    pub marks: Vec<Mark>,
    pub drawing: Drawing,
    /// A table to show with the chart, where it tells more than a list of the marks would.
    pub table: Option<Table>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Key {
    pub label: String,
    pub activity: Activity,
    pub style: Style,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Drawing {
    Plot(Plot),
    Lanes(Lanes),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Axis {
    pub title: String,
    /// `None` where only the order means something.
    pub unit: Option<Unit>,
    pub logarithmic: bool,
    pub range: [f64; 2],
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Plot {
    pub x: Axis,
    pub y: Axis,
    pub curves: Vec<Curve>,
    /// The most important come first, because labels are placed in this order while there is room.
    pub dots: Vec<Dot>,
    pub bars: Vec<Block>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Curve {
    pub label: String,
    pub activity: Activity,
    pub dashed: bool,
    pub points: Vec<[f64; 2]>,
    /// The low and the high value at each point. It is empty for a curve without a range.
    pub band: Vec<[f64; 2]>,
}

impl Curve {
    pub fn solid(label: String, activity: Activity, points: Vec<[f64; 2]>) -> Self {
        Self { label, activity, dashed: false, points, band: Vec::new() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Dot {
    pub at: [f64; 2],
    /// Its area, as a fraction of the largest.
    pub weight: f64,
    /// Indexes the chart's marks.
    pub mark: u32,
}

/// A rectangle. In a lane, `y` is in fractions of the lane's height, from its foot.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Block {
    pub x: [f64; 2],
    pub y: [f64; 2],
    /// Indexes the chart's marks.
    pub mark: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Lanes {
    pub x: Axis,
    pub lanes: Vec<Lane>,
    /// Positions are the log's own times, so a block's start and length are worth telling.
    pub clock: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Lane {
    pub label: String,
    /// Whether the height of a block shows a quantity. Such a lane is drawn taller, and its blocks have no labels.
    pub gauge: bool,
    /// The backdrops come first. The other blocks follow in the order of their starts.
    pub blocks: Vec<Block>,
}

impl Lane {
    pub fn new(label: &str) -> Self {
        Self { label: label.into(), ..Self::default() }
    }

    /// Adds a block that has the lane's full height.
    pub fn add_block(&mut self, x: [f64; 2], mark: u32) {
        self.blocks.push(Block { x, y: [0.0, 1.0], mark });
    }
}
