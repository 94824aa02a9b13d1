//! Makes a launch of each result, as a row of the raw page does.

use std::collections::BTreeMap;

use offlens_model::{Position, PositionKind, limits, record::Citation};
use offlens_readers::{
    ReadError,
    importing::{NcuLaunches, NcuProcess, ReaderOutput, refuse_above},
};
use prost::Message;

use super::{
    messages::{BlockHeader, Dimensions, LaunchResult, METRICS_FIELD, Metric, STRINGS_FIELD, Value},
    metric_names::{Meaning, MetricNames},
    undecodable, unreadable,
};
use crate::importers::{nsight_systems::shape_of, protobuf::entries};

#[derive(Default)]
pub struct LaunchReader {
    pub out: ReaderOutput,
    launches: NcuLaunches,
    metric_names: MetricNames,
    launch_count: u64,
}

impl LaunchReader {
    fn position(&self) -> Position {
        Position { kind: PositionKind::Event, number: self.launch_count, ..Position::default() }
    }

    pub fn begin_block(&mut self, header: &BlockHeader) -> Result<(), ReadError> {
        for name in entries(&header.strings, STRINGS_FIELD) {
            self.metric_names.push(&String::from_utf8_lossy(name.map_err(undecodable)?));
            refuse_above(limits::NAMES, self.metric_names.used_count(), "names of metrics", self.position())?;
        }
        if let Some(process) = header.process.as_ref().filter(|_| header.results > 0) {
            let (path, host) = (String::from_utf8_lossy(&process.program_path), String::from_utf8_lossy(&process.host));
            // On Windows the path ends with a zero.
            let program = path.trim_end_matches('\0').rsplit(['/', '\\']).next().filter(|name| !name.is_empty());
            let process = NcuProcess { pid: Some(process.pid), program, host: Some(&host) };
            self.launches.switch_process(&process, &mut self.out.names);
        }
        Ok(())
    }

    pub fn read_result(&mut self, message: &[u8]) -> Result<(), ReadError> {
        self.launch_count += 1;
        let at = self.position();
        let result = LaunchResult::decode(message).map_err(undecodable)?;
        let (Some(grid), Some(block)) = (result.grid, result.block) else {
            return Err(unreadable("a launch lacks its grid"));
        };
        let sizes = |Dimensions { x, y, z }| [x, y, z];
        let shape = shape_of(sizes(grid), sizes(block));
        let name = if result.demangled_name.is_empty() { &result.function } else { &result.demangled_name };
        let name = String::from_utf8_lossy(name);
        let shown_shape = shape.map(|shape| format!(" <<<{}, {}>>>", shape.blocks, shape.threads)).unwrap_or_default();
        let cite = Citation { at, text: &format!("kernel{shown_shape} {name}") };

        let names = &mut self.out.names;
        let open = self.launches.begin(names, Some(&*name).filter(|name| !name.is_empty()), &cite);
        open.launch.shape = shape;
        let mut values_by_name = BTreeMap::new();
        let (mut major, mut minor) = (None, None);
        for entry in entries(message, METRICS_FIELD) {
            let Metric { name, value } = Metric::decode(entry.map_err(undecodable)?).map_err(undecodable)?;
            let meaning = self.metric_names.get(name).ok_or_else(|| unreadable("a metric has no name"))?;
            let Some(value) = value.and_then(|value| value.value) else { continue };
            match (meaning, &value, value.number()) {
                (Meaning::Metric(known), _, Some(number)) => {
                    values_by_name.insert(&known.name, (known.metric, known.in_base_unit(number)));
                }
                (Meaning::DeviceName, Value::Text(text), _) if open.device.is_none() => {
                    open.device = Some(names.name(&String::from_utf8_lossy(text)));
                }
                (Meaning::MajorCapability, _, number) => major = number,
                (Meaning::MinorCapability, _, number) => minor = number,
                _ => {}
            }
        }
        // Of two names for one metric the first counts, and the raw page is in the order of the names.
        for (metric, value) in values_by_name.into_values() {
            open.metrics.set(metric, value);
        }
        open.architecture = major.zip(minor).map(|(major, minor)| names.name(&format!("{major:.0}.{minor:.0}")));
        self.out.enforce_limits(at)
    }

    pub fn finish(mut self) -> ReaderOutput {
        self.launches.emit(&mut self.out);
        self.out
    }
}
