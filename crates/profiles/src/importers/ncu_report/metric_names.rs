//! The table of strings by which a report names its metrics. The names are those of the raw page.

use offlens_readers::importing::NcuMetric;
use rustc_hash::FxHashMap;

pub enum Meaning {
    Metric(KnownMetric),
    DeviceName,
    MajorCapability,
    MinorCapability,
    Unused,
}

pub struct KnownMetric {
    pub name: String,
    pub metric: NcuMetric,
}

impl KnownMetric {
    /// A report has no units. It gives times in nanoseconds, shares in percent, and all else without a prefix.
    pub fn in_base_unit(&self, value: f64) -> f64 {
        if self.name.contains("pct") {
            value / 100.0
        } else if self.name.starts_with("gpu__time_") {
            value / 1e9
        } else {
            value
        }
    }
}

#[derive(Default)]
pub struct MetricNames {
    count: u64,
    /// Only those that are used.
    meanings: FxHashMap<u64, Meaning>,
}

impl MetricNames {
    pub fn push(&mut self, name: &str) {
        let meaning = match name {
            "device__attribute_display_name" => Some(Meaning::DeviceName),
            "device__attribute_compute_capability_major" => Some(Meaning::MajorCapability),
            "device__attribute_compute_capability_minor" => Some(Meaning::MinorCapability),
            _ => NcuMetric::named(name, "").map(|metric| Meaning::Metric(KnownMetric { name: name.into(), metric })),
        };
        if let Some(meaning) = meaning {
            self.meanings.insert(self.count, meaning);
        }
        self.count += 1;
    }

    pub fn used_count(&self) -> usize {
        self.meanings.len()
    }

    /// `None` for an index that the table does not have.
    pub fn get(&self, index: u64) -> Option<&Meaning> {
        (index < self.count).then(|| self.meanings.get(&index).unwrap_or(&Meaning::Unused))
    }
}
