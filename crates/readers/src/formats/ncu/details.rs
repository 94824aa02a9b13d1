//! The details and raw pages as text: a line per launch, then sections of metrics and advice.

use offlens_model::{Names, Shape};

use super::{launches::NcuLaunches, metrics::NcuMetric};
use crate::{
    line::Line,
    reader::LineOutcome,
    scan::{contains_any, ends_with_digit, starts_with_any},
    table::{
        Field, Form, TableLine, TableReader, TableSchema, TableStyle, column, is_rule, parse_whole, product_of_numbers,
        uncommented,
    },
};

/// A unit begins in lower case unless it has a prefix, and that tells it from the last word of a metric's label.
fn unit_length(text: &str) -> Option<usize> {
    let word = text.split([' ', '\t']).next()?;
    let plain = word.trim_start_matches(['K', 'M', 'G', 'T']);
    let is_unit = word.starts_with(|first: char| first.is_ascii_lowercase() || first == '%');
    (is_unit || word == "SM" || plain.starts_with("byte") || plain.starts_with("hz")).then_some(word.len())
}

const SCHEMA: TableSchema = TableSchema {
    cues: &["metric name"],
    columns: &[
        column(Field::Metric, Form::Text, "metricname").required(),
        column(Field::Unit, Form::Scanned(unit_length), "metricunit").required_in_header().may_be_blank(1),
        column(Field::Unused, Form::Whole, "minimum|maximum"),
        column(Field::Value, Form::Whole, "metricvalue|average").required(),
    ],
    style: TableStyle::LOCALIZED,
};

/// Old versions print no header.
const HEADER: &str = "Metric Name  Metric Unit  Metric Value";
/// The same for `--print-summary per-kernel`.
const SUMMARY_HEADER: &str = "Metric Name  Metric Unit  Minimum  Maximum  Average";

/// `name (4, 1, 1)x(32, 1, 1), Context 1, Stream 7, Device 0, CC 8.6`, or with a date after the name.
pub struct LaunchHeading<'a> {
    name: &'a str,
    shape: Option<Shape>,
    architecture: Option<&'a str>,
    invocations: Option<u64>,
}

impl<'a> LaunchHeading<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        if !ends_with_digit(text) && !text.ends_with(" invocations") {
            return None;
        }
        let (front, rest) = text.rsplit_once(", Context ").or_else(|| text.rsplit_once(", Device "))?;
        if !contains_any(rest, &[", Stream ", "nvocations"]) {
            return None;
        }
        let value_of = |label| rest.split(", ").find_map(|part| part.strip_prefix(label));
        let invocations = value_of("Invocations ").or_else(|| rest.strip_suffix(" invocations")?.rsplit(", ").next());
        let (name, shape) = match split_shape(front) {
            Some((name, shape)) => (name, Some(shape)),
            None => (without_date(front), None),
        };
        Some(Self { name, shape, architecture: value_of("CC "), invocations: invocations.and_then(parse_whole) })
    }
}

/// The name of `name, 2021-Mar-01 10:15:02`.
fn without_date(text: &str) -> &str {
    match text.rsplit_once(", 2") {
        Some((name, date)) if date.contains(':') => name,
        _ => text,
    }
}

/// The name and the shape of `name (4, 1, 1)x(32, 1, 1)`, or of an old summary's `name, Block Size 32, Grid Size 4`.
fn split_shape(text: &str) -> Option<(&str, Shape)> {
    if let Some((name, sizes)) = text.rsplit_once(", Block Size ") {
        let (threads, blocks) = sizes.split_once(", Grid Size ")?;
        return Some((name, Shape { blocks: parse_whole(blocks)?, threads: parse_whole(threads)? }));
    }
    let (front, block) = text.rsplit_once(")x(")?;
    let (name, grid) = front.rsplit_once(" (")?;
    Some((name, Shape { blocks: product_of_numbers(grid)?, threads: product_of_numbers(block)? }))
}

/// Whether a launch's report can begin with this section. That shows the tool where a paste lacks the kernel's line.
pub fn is_first_section(text: &str) -> bool {
    let titles =
        ["GPU Speed Of Light", "Command line profiler metrics", "Launch Statistics", "Memory Workload Analysis"];
    text.strip_prefix("Section: ").is_some_and(|title| starts_with_any(title, &titles))
}

#[derive(Default)]
pub struct NcuDetailsPage {
    table: Option<TableReader>,
    /// A title or header was the line before, so a rule opens a table and does not close one.
    follows_title: bool,
    is_between_rules: bool,
    /// The indentation of the advice that is being printed.
    advice_indentation: Option<usize>,
    /// The title of the launch's first section. Where the kernels' lines were left out, its return marks the next launch.
    first_section: String,
}

impl NcuDetailsPage {
    pub fn read(&mut self, line: &Line, launches: &mut NcuLaunches, names: &mut Names) -> LineOutcome {
        let text = uncommented(line.text);
        if let Some(heading) = LaunchHeading::parse(text) {
            let open = launches.begin(names, Some(heading.name), &line.cite());
            // A launch that failed is listed with a grid of zero.
            open.launch.shape = heading.shape.filter(|shape| shape.all_threads() > 0);
            open.launch.count = heading.invocations.unwrap_or(1);
            open.architecture = heading.architecture.map(|capability| names.name(capability));
            self.begin_launch(if heading.invocations.is_some() { SUMMARY_HEADER } else { HEADER }, line);
            return LineOutcome::Read;
        }
        if is_first_section(text) && (launches.open.is_none() || text == self.first_section) {
            launches.begin(names, None, &line.cite());
            self.begin_launch(HEADER, line);
        }
        let Some(open) = &mut launches.open else { return LineOutcome::NotMine };
        if self.table.is_some() && self.read_frame_line(text, line) {
            if self.advice_indentation.is_some() {
                open.metrics.read_advice(text);
            }
            return LineOutcome::Noise;
        }
        let Some(table) = &mut self.table else { return LineOutcome::NotMine };
        if let Some(device) = text.strip_prefix("device__attribute_display_name") {
            open.device = Some(names.name(device.trim_ascii()));
        } else if let TableLine::Row(row) = table.read(line.text) {
            let metric = NcuMetric::named(row.raw_text(Field::Metric), row.raw_text(Field::Unit));
            match metric.zip(row.number_in(Field::Value, Field::Unit)) {
                Some((metric, value)) => open.metrics.set(metric, value),
                None => return if self.is_between_rules { LineOutcome::Noise } else { LineOutcome::NotMine },
            }
        } else if self.is_between_rules {
            table.resume();
            return LineOutcome::Noise;
        } else {
            return LineOutcome::NotMine;
        }
        open.last = line.at;
        LineOutcome::Read
    }

    fn begin_launch(&mut self, header: &str, line: &Line) {
        let comment = &line.text[..line.text.len() - uncommented(line.text).len()];
        *self = Self {
            table: TableReader::open(&SCHEMA, &format!("{comment}{header}")),
            follows_title: true,
            ..Self::default()
        };
    }

    /// Reads what stands around the metrics: a title, a header, a rule or advice. Returns whether the line is one.
    fn read_frame_line(&mut self, text: &str, line: &Line) -> bool {
        let indentation = line.text.len() - text.len();
        let continues_advice = !text.is_empty() && self.advice_indentation.is_some_and(|advice| indentation > advice);
        if continues_advice {
            return true;
        }
        self.advice_indentation = None;
        if is_rule(text) {
            self.is_between_rules = std::mem::take(&mut self.follows_title);
        } else if text.starts_with("Section: ") {
            if self.first_section.is_empty() {
                self.first_section = text.into();
            }
            self.follows_title = true;
        } else if let Some(table) = TableReader::open(&SCHEMA, line.text) {
            self.table = Some(table);
            self.follows_title = true;
        } else if starts_with_any(text, &["OPT ", "INF ", "WRN ", "ERR "]) {
            self.advice_indentation = Some(indentation);
            self.follows_title = false;
        } else {
            self.is_between_rules &= !text.is_empty();
            return text.starts_with("Warning: Data collection");
        }
        if let Some(table) = &mut self.table {
            table.resume();
        }
        true
    }
}
