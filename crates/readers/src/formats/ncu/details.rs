//! The details and raw pages as text: a line per launch, then sections of metrics and advice.

use offlens_model::{Names, Shape};

use super::{launches::Launches, metrics::Metric};
use crate::{
    line::Line,
    reader::LineOutcome,
    table::{Field, Form, Found, Schema, Style, Table, column, is_rule, product, uncommented, whole},
};

/// Units begin in lower case, but for a prefix, and so differ from the last word of a label.
fn unit(text: &str) -> Option<usize> {
    let word = text.split([' ', '\t']).next()?;
    let plain = word.trim_start_matches(['K', 'M', 'G', 'T']);
    let is_unit = word.starts_with(|first: char| first.is_ascii_lowercase() || first == '%');
    (is_unit || word == "SM" || plain.starts_with("byte") || plain.starts_with("hz")).then_some(word.len())
}

const SCHEMA: Schema = Schema {
    cues: &["metric name"],
    columns: &[
        column(Field::Metric, Form::Text, "metricname").needed(),
        column(Field::Unit, Form::Scanned(unit), "metricunit").titled().blank(1),
        column(Field::Unused, Form::Whole, "minimum|maximum"),
        column(Field::Value, Form::Whole, "metricvalue|average").needed(),
    ],
    style: Style::LOCALIZED,
};

/// Old versions print no header.
const HEADER: &str = "Metric Name  Metric Unit  Metric Value";
/// With `--print-summary per-kernel`.
const SUMMARY_HEADER: &str = "Metric Name  Metric Unit  Minimum  Maximum  Average";

/// `name (4, 1, 1)x(32, 1, 1), Context 1, Stream 7, Device 0, CC 8.6`, or with a date after the name.
pub struct Heading<'a> {
    name: &'a str,
    shape: Option<Shape>,
    architecture: Option<&'a str>,
    invocations: Option<u64>,
}

impl<'a> Heading<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        text.bytes().next_back().filter(|last| last.is_ascii_digit() || text.ends_with(" invocations"))?;
        let (front, rest) = text.rsplit_once(", Context ").or_else(|| text.rsplit_once(", Device "))?;
        (rest.contains(", Stream ") || rest.contains("nvocations")).then_some(())?;
        let after = |label| rest.split(", ").find_map(|part| part.strip_prefix(label));
        let shaped = split_shape(front);
        let undated =
            || front.rsplit_once(", 2").filter(|(_, date)| date.contains(':')).map_or(front, |(name, _)| name);
        Some(Self {
            name: shaped.map_or_else(undated, |(name, _)| name),
            shape: shaped.map(|(_, shape)| shape),
            architecture: after("CC "),
            invocations: after("Invocations ")
                .or_else(|| rest.strip_suffix(" invocations")?.rsplit(", ").next())
                .and_then(whole),
        })
    }
}

/// The name and the shape of `name (4, 1, 1)x(32, 1, 1)`, or of an old summary's `name, Block Size 32, Grid Size 4`.
fn split_shape(text: &str) -> Option<(&str, Shape)> {
    if let Some((name, sizes)) = text.rsplit_once(", Block Size ") {
        let (threads, blocks) = sizes.split_once(", Grid Size ")?;
        return Some((name, Shape { blocks: whole(blocks)?, threads: whole(threads)? }));
    }
    let (front, block) = text.rsplit_once(")x(")?;
    let (name, grid) = front.rsplit_once(" (")?;
    Some((name, Shape { blocks: product(grid)?, threads: product(block)? }))
}

/// Before the first kernel's line, as when the paste begins below it, only a few titles show the tool.
pub fn is_first_section(text: &str) -> bool {
    let titles =
        ["GPU Speed Of Light", "Command line profiler metrics", "Launch Statistics", "Memory Workload Analysis"];
    text.strip_prefix("Section: ").is_some_and(|title| titles.iter().any(|known| title.starts_with(known)))
}

#[derive(Default)]
pub struct Details {
    table: Option<Table>,
    /// A title or header was the line before, so a rule opens a table and does not close one.
    titled: bool,
    between_rules: bool,
    /// The indentation of the advice that is being printed.
    advice: Option<usize>,
    /// Where kernel lines were left out, the first section's coming again marks the next launch.
    first_section: String,
}

impl Details {
    pub fn read(&mut self, line: &Line, launches: &mut Launches, names: &mut Names) -> LineOutcome {
        let text = uncommented(line.text);
        if let Some(heading) = Heading::parse(text) {
            let open = launches.begin(names, Some(heading.name), &line.cite());
            (open.launch.shape, open.launch.count) = (heading.shape, heading.invocations.unwrap_or(1));
            open.architecture = heading.architecture.map(|capability| names.name(capability));
            self.begin_launch(if heading.invocations.is_some() { SUMMARY_HEADER } else { HEADER }, line);
            return LineOutcome::Read;
        }
        if is_first_section(text) && (launches.open.is_none() || text == self.first_section) {
            launches.begin(names, None, &line.cite());
            self.begin_launch(HEADER, line);
        }
        let Some(open) = launches.open.as_mut().filter(|_| self.table.is_some()) else { return LineOutcome::NotMine };
        if self.is_frame(text, line) {
            return LineOutcome::Noise;
        }
        let Some(table) = &mut self.table else { return LineOutcome::NotMine };
        if let Some(device) = text.strip_prefix("device__attribute_display_name") {
            open.device = Some(names.name(device.trim_ascii()));
        } else if let Found::Row(row) = table.read(line.text) {
            let metric = Metric::named(row.raw(Field::Metric), row.raw(Field::Unit));
            match metric.zip(row.number_in(Field::Value, Field::Unit)) {
                Some((metric, value)) => open.metrics.set(metric, value),
                None => return if self.between_rules { LineOutcome::Noise } else { LineOutcome::NotMine },
            }
        } else if self.between_rules {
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
        *self = Self { table: Table::open(&SCHEMA, &format!("{comment}{header}")), titled: true, ..Self::default() };
    }

    /// Titles, headers, rules and advice.
    fn is_frame(&mut self, text: &str, line: &Line) -> bool {
        let indentation = line.text.len() - text.len();
        if self.advice.take_if(|advice| text.is_empty() || indentation <= *advice).is_none() && self.advice.is_some() {
            return true;
        }
        if is_rule(text) {
            self.between_rules = std::mem::take(&mut self.titled);
        } else if text.starts_with("Section: ") {
            if self.first_section.is_empty() {
                self.first_section = text.into();
            }
            self.titled = true;
        } else if let Some(table) = Table::open(&SCHEMA, line.text) {
            (self.table, self.titled) = (Some(table), true);
        } else if ["OPT ", "INF ", "WRN ", "ERR "].iter().any(|start| text.starts_with(start)) {
            (self.advice, self.titled) = (Some(indentation), false);
        } else {
            self.between_rules &= !text.is_empty();
            return text.starts_with("Warning: Data collection");
        }
        self.table.iter_mut().for_each(Table::resume);
        true
    }
}
