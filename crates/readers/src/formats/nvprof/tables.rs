//! nvprof's tables. Its KB, MB and GB are powers of 1024, and its units change from cell to cell.

use crate::table::{Field, Form, Schema, Style, column};

const STYLE: Style = Style { kilo: 1024.0, ..Style::PLAIN };

/// For rows that were pasted without their header.
pub const SUMMARY_HEADER: &str = "Type  Time(%)  Time  Calls  Avg  Min  Max  Name";

/// `GPU activities:`, on the first row of a group.
pub fn group_label(text: &str) -> Option<usize> {
    let colon = text.bytes().take(20).position(|byte| byte == b':')?;
    ["GPU act", "API calls", "OpenACC", "OpenMP", "Range"]
        .iter()
        .any(|label| text.starts_with(label))
        .then_some(colon + 1)
}

fn word(text: &str) -> Option<&str> {
    text.split_ascii_whitespace().next()
}

/// A word, or two where the first is `PC`.
fn managed_cell(text: &str) -> Option<usize> {
    let skipped = if text.starts_with("PC ") { 3 } else { 0 };
    Some(skipped + word(&text[skipped..])?.len())
}

fn address(text: &str) -> Option<usize> {
    word(text).filter(|word| *word == "-" || word.starts_with("0x")).map(str::len)
}

fn size_cell(text: &str) -> Option<usize> {
    word(text).filter(|word| *word == "-" || word.ends_with('B')).map(str::len)
}

/// A name that ends at a wide gap.
fn cut_name(text: &str) -> Option<usize> {
    text.starts_with(|first: char| !first.is_ascii_digit()).then(|| text.find("  "))?
}

/// A number, or a level such as `Low (1)`.
fn metric_value(text: &str) -> Option<usize> {
    let word = word(text)?;
    let is_level = matches!(word, "Idle" | "Low" | "Mid" | "High" | "Max");
    if is_level {
        Some(text.find(')')? + 1)
    } else {
        word.starts_with(|first: char| first.is_ascii_digit() || first == '<').then_some(word.len())
    }
}

pub const SUMMARY: Schema = Schema {
    cues: &["calls"],
    columns: &[
        column(Field::Kind, Form::Scanned(group_label), "type").blank(1),
        column(Field::Share, Form::Decimal, "time%").titled().unit("%"),
        column(Field::Seconds, Form::Decimal, "time").needed().unit_varies(),
        column(Field::Count, Form::Whole, "calls").needed(),
        column(Field::Mean, Form::Decimal, "avg").titled().unit_varies(),
        column(Field::Min, Form::Decimal, "min").unit_varies(),
        column(Field::Max, Form::Decimal, "max").unit_varies(),
        column(Field::Name, Form::Text, "name").needed(),
    ],
    style: STYLE,
};

pub const TRACE: Schema = Schema {
    cues: &["duration"],
    columns: &[
        column(Field::Start, Form::Decimal, "start").needed().unit_varies(),
        column(Field::Seconds, Form::Decimal, "duration").titled().unit_varies(),
        column(Field::Grid, Form::Triple, "gridsize"),
        column(Field::Block, Form::Triple, "blocksize"),
        column(Field::GridX, Form::Whole, "gridx").blank(1),
        column(Field::GridY, Form::Whole, "gridy").blank(1),
        column(Field::GridZ, Form::Whole, "gridz").blank(1),
        column(Field::BlockX, Form::Whole, "blockx").blank(1),
        column(Field::BlockY, Form::Whole, "blocky").blank(1),
        column(Field::BlockZ, Form::Whole, "blockz").blank(1),
        column(Field::Registers, Form::Whole, "regs|registersperthread"),
        column(Field::Shared, Form::Decimal, "ssmem|staticsmem"),
        column(Field::MoreShared, Form::Decimal, "dsmem|dynamicsmem"),
        column(Field::Bytes, Form::Decimal, "size").unit_varies(),
        column(Field::Rate, Form::Decimal, "throughput").unit_varies(),
        column(Field::Source, Form::Word, "srcmemtype"),
        column(Field::Destination, Form::Word, "dstmemtype"),
        column(Field::Device, Form::Text, "device").titled(),
        column(Field::Context, Form::Whole, "context"),
        column(Field::Stream, Form::Whole, "stream").titled(),
        column(Field::Unused, Form::Text, "srcdev"),
        column(Field::Unused, Form::Text, "dstdev"),
        column(Field::Unused, Form::Whole, "srcctx|dstctx|correlationid"),
        column(Field::Managed, Form::Scanned(managed_cell), "unifiedmemory"),
        column(Field::Unused, Form::Scanned(address), "virtualaddress"),
        column(Field::Name, Form::Text, "name").needed(),
    ],
    style: STYLE,
};

/// `--print-api-trace` alone. Only nvprof's banner tells it from any other list of times.
pub const API_TRACE: Schema = Schema {
    cues: &["duration"],
    columns: &[
        column(Field::Start, Form::Decimal, "start").needed().unit_varies(),
        column(Field::Seconds, Form::Decimal, "duration").needed().unit_varies(),
        column(Field::Name, Form::Text, "name").needed(),
    ],
    style: STYLE,
};

/// In CSV the name has no title.
pub const MANAGED: Schema = Schema {
    cues: &["avg size"],
    columns: &[
        column(Field::Device, Form::Text, "device"),
        column(Field::Count, Form::Whole, "count").titled(),
        column(Field::Unused, Form::Decimal, "avgsize|minsize|maxsize"),
        column(Field::Bytes, Form::Scanned(size_cell), "totalsize").needed().unit_varies(),
        column(Field::Seconds, Form::Decimal, "totaltime").titled().unit_varies(),
        column(Field::Name, Form::Text, "name"),
    ],
    style: STYLE,
};

pub const METRICS: Schema = Schema {
    cues: &["invocations"],
    columns: &[
        column(Field::Device, Form::Text, "device"),
        column(Field::Name, Form::Text, "kernel"),
        column(Field::Count, Form::Whole, "invocations").needed(),
        column(Field::Metric, Form::Word, "metricname|eventname").needed(),
        column(Field::Unused, Form::Text, "metricdescription"),
        column(Field::Min, Form::Scanned(metric_value), "min").titled(),
        column(Field::Max, Form::Scanned(metric_value), "max"),
        column(Field::Value, Form::Scanned(metric_value), "avg").titled(),
        column(Field::Unused, Form::Whole, "total"),
    ],
    style: STYLE,
};

/// `--metrics` with `--print-gpu-trace`: a row per launch, and a column per metric.
pub const METRIC_TRACE: Schema = Schema {
    cues: &["context"],
    columns: &[
        column(Field::Device, Form::Text, "device").needed(),
        column(Field::Context, Form::Whole, "context").needed(),
        column(Field::Stream, Form::Whole, "stream").needed(),
        column(Field::Name, Form::Scanned(cut_name), "kernel").needed(),
        column(Field::Unused, Form::Whole, "correlationid"),
    ],
    style: STYLE,
};
