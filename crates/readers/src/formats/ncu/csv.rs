//! `--csv`: the details page with a row per metric, or the raw page with a row per launch.

use offlens_model::{Names, record::Cite};

use super::{launches::Launches, metrics::Metric};
use crate::{
    line::Line,
    output::ReaderOutput,
    profiler::shape,
    reader::LineOutcome,
    table::{Field, Form, Found, Row, Schema, Style, Table, column, decimal},
};

const SCHEMA: Schema = Schema {
    cues: &["kernel name", "kernel_name"],
    columns: &[
        column(Field::Id, Form::Whole, "id"),
        column(Field::Process, Form::Whole, "processid").needed(),
        column(Field::Module, Form::Word, "processname").titled(),
        column(Field::Name, Form::Text, "kernelname").needed(),
        column(Field::Block, Form::Triple, "blocksize"),
        column(Field::Grid, Form::Triple, "gridsize"),
        column(Field::Architecture, Form::Word, "cc"),
        column(Field::Device, Form::Text, "deviceattributedisplayname"),
        column(Field::Count, Form::Whole, "invocations"),
        column(Field::Metric, Form::Text, "metricname"),
        column(Field::Unit, Form::Word, "metricunit"),
        column(Field::Value, Form::Whole, "metricvalue|average"),
    ],
    style: Style::LOCALIZED,
};

pub struct Csv {
    table: Table,
    /// The raw page's columns.
    metrics: Vec<(usize, Metric)>,
    /// What tells the open launch from the next: its id, or in a summary its kernel and shape.
    key: [String; 5],
}

impl Csv {
    pub fn open(line: &Line) -> Option<Self> {
        let table = Table::open(&SCHEMA, line.text)?;
        let metrics = table.titles().enumerate().filter(|(_, title)| title.contains("__"));
        let metrics = metrics
            .filter_map(|(index, title)| Some((index, Metric::named(&title.to_ascii_lowercase(), "")?)))
            .collect();
        Some(Self { table, metrics, key: Default::default() })
    }

    pub fn read(&mut self, line: &Line, launches: &mut Launches, out: &mut ReaderOutput) -> LineOutcome {
        let cite = line.cite();
        let row = match self.table.read(line.text) {
            Found::Row(row) => row,
            Found::Damaged => return launches.report(&cite).took(None, &cite),
            Found::Decoration => return LineOutcome::Noise,
            Found::Other => return LineOutcome::NotMine,
        };
        let key = [Field::Id, Field::Process, Field::Name, Field::Grid, Field::Block].map(|field| row.raw(field));
        if !row.table.has(Field::Value) || self.key != key {
            self.key = key.map(String::from);
            begin(&row, &cite, launches, &mut out.names);
        }
        let Some(open) = &mut launches.open else { return LineOutcome::NotUnderstood };
        let listed =
            Metric::named(row.raw(Field::Metric), row.raw(Field::Unit)).zip(row.number_in(Field::Value, Field::Unit));
        let wide = self.metrics.iter().filter_map(|&(index, metric)| Some((metric, row.number_at(index)?)));
        wide.chain(listed).for_each(|(metric, value)| open.metrics.set(metric, value));
        open.last = line.at;
        LineOutcome::Read
    }
}

fn begin(row: &Row, cite: &Cite, launches: &mut Launches, names: &mut Names) {
    launches.end(names);
    (launches.pid, launches.command) =
        (row.count(Field::Process), row.text(Field::Module).map(|program| names.name(program)));
    let open = launches.begin(names, row.text(Field::Name), cite);
    (open.launch.count, open.launch.shape) = (row.count(Field::Count).unwrap_or(1), shape(row));
    // A spreadsheet turns 9.0 into 9 or 9,0.
    let capability = row.text(Field::Architecture).and_then(decimal);
    open.architecture = capability.map(|capability| names.name(&format!("{capability:.1}")));
    open.device = row.text(Field::Device).map(|device| names.name(device));
}
