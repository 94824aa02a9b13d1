//! `--csv`: the details page with a row per metric, or the raw page with a row per launch.

use offlens_model::{Names, record::Citation};

use super::{
    launches::{NcuLaunches, NcuProcess},
    metrics::NcuMetric,
};
use crate::{
    line::Line,
    profiler::shape_of_row,
    reader::LineOutcome,
    table::{Field, Form, TableLine, TableReader, TableRow, TableSchema, TableStyle, column, parse_decimal},
};

const SCHEMA: TableSchema = TableSchema {
    cues: &["kernel name", "kernel_name"],
    columns: &[
        column(Field::Id, Form::Whole, "id"),
        column(Field::Process, Form::Whole, "processid").required(),
        column(Field::Module, Form::Word, "processname").required_in_header(),
        column(Field::Host, Form::Word, "hostname"),
        column(Field::Name, Form::Text, "kernelname").required(),
        column(Field::Block, Form::Triple, "blocksize"),
        column(Field::Grid, Form::Triple, "gridsize"),
        column(Field::Architecture, Form::Word, "cc"),
        column(Field::Device, Form::Text, "deviceattributedisplayname"),
        column(Field::Count, Form::Whole, "invocations"),
        column(Field::Metric, Form::Text, "metricname"),
        column(Field::Unit, Form::Word, "metricunit"),
        column(Field::Value, Form::Whole, "metricvalue|average"),
    ],
    style: TableStyle::LOCALIZED,
};

/// These tell a launch from the next: its id, or in a summary its kernel and shape.
const LAUNCH_KEY: [Field; 5] = [Field::Id, Field::Process, Field::Name, Field::Grid, Field::Block];

pub struct NcuCsvTable {
    table: TableReader,
    /// The columns of the raw page that are known metrics.
    metric_columns: Vec<(usize, NcuMetric)>,
    key_of_open_launch: [String; LAUNCH_KEY.len()],
}

impl NcuCsvTable {
    pub fn open(line: &Line) -> Option<Self> {
        let table = TableReader::open(&SCHEMA, line.text)?;
        let is_raw_name = |title: &str| title.contains('_');
        let raw_names = table.titles().enumerate().filter(|(_, title)| is_raw_name(title));
        let metric_columns = raw_names
            .filter_map(|(index, title)| Some((index, NcuMetric::named(&title.to_ascii_lowercase(), "")?)))
            .collect();
        Some(Self { table, metric_columns, key_of_open_launch: Default::default() })
    }

    pub fn read(&mut self, line: &Line, launches: &mut NcuLaunches, names: &mut Names) -> LineOutcome {
        let cite = line.cite();
        let row = match self.table.read(line.text) {
            TableLine::Row(row) => row,
            TableLine::Damaged => return launches.report(&cite).reject_row(&cite),
            TableLine::Decoration => return LineOutcome::Noise,
            TableLine::Other => return LineOutcome::NotMine,
        };
        let key = LAUNCH_KEY.map(|field| row.raw_text(field));
        let has_row_per_launch = !row.table.has(Field::Value);
        if has_row_per_launch || self.key_of_open_launch != key {
            self.key_of_open_launch = key.map(String::from);
            begin_launch(&row, &cite, launches, names);
        }
        let Some(open) = &mut launches.open else { return LineOutcome::NotUnderstood };
        let metric_of_row = NcuMetric::named(row.raw_text(Field::Metric), row.raw_text(Field::Unit))
            .zip(row.number_in(Field::Value, Field::Unit));
        let metrics_of_columns =
            self.metric_columns.iter().filter_map(|&(index, metric)| Some((metric, row.number_at(index)?)));
        for (metric, value) in metrics_of_columns.chain(metric_of_row) {
            open.metrics.set(metric, value);
        }
        let is_advice = !has_row_per_launch && row.raw_text(Field::Metric).is_empty();
        if is_advice {
            open.metrics.read_advice(line.text);
        }
        open.last = line.at;
        LineOutcome::Read
    }
}

fn begin_launch(row: &TableRow, cite: &Citation, launches: &mut NcuLaunches, names: &mut Names) {
    let process =
        NcuProcess { pid: row.count(Field::Process), program: row.text(Field::Module), host: row.text(Field::Host) };
    launches.switch_process(&process, names);
    let open = launches.begin(names, row.text(Field::Name), cite);
    open.launch.count = row.count(Field::Count).unwrap_or(1);
    open.launch.shape = shape_of_row(row);
    // A spreadsheet turns 9.0 into 9 or 9,0.
    let capability = row.text(Field::Architecture).and_then(parse_decimal);
    open.architecture = capability.map(|capability| names.name(&format!("{capability:.1}")));
    open.device = row.text(Field::Device).map(|device| names.name(device));
}
