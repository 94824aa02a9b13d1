//! nvprof's tables. Its KB, MB and GB are powers of 1024, and its units change from cell to cell.

use crate::{
    scan::{starts_with_any, starts_with_digit},
    table::{Field, Form, TableSchema, TableStyle, column},
};

const STYLE: TableStyle = TableStyle { kilobyte: 1024.0, ..TableStyle::PLAIN };

/// This stands in for the header of rows that were pasted without one.
pub const SUMMARY_HEADER: &str = "Type  Time(%)  Time  Calls  Avg  Min  Max  Name";

/// `GPU activities:`, on the first row of a group.
pub fn group_label_length(text: &str) -> Option<usize> {
    // Judged: the longest label, `OpenACC (excl):`, fits this.
    const MAX_LABEL_BYTES: usize = 20;
    let colon = text.bytes().take(MAX_LABEL_BYTES).position(|byte| byte == b':')?;
    starts_with_any(text, &["GPU act", "API calls", "OpenACC", "OpenMP", "Range"]).then_some(colon + 1)
}

fn first_word(text: &str) -> Option<&str> {
    text.split_ascii_whitespace().next()
}

/// A word, or two where the first is `PC`.
fn managed_cell_length(text: &str) -> Option<usize> {
    let skipped = if text.starts_with("PC ") { "PC ".len() } else { 0 };
    Some(skipped + first_word(&text[skipped..])?.len())
}

fn address_length(text: &str) -> Option<usize> {
    first_word(text).filter(|word| *word == "-" || word.starts_with("0x")).map(str::len)
}

fn size_length(text: &str) -> Option<usize> {
    first_word(text).filter(|word| *word == "-" || word.ends_with('B')).map(str::len)
}

/// A name that ends at a wide gap.
fn kernel_name_length(text: &str) -> Option<usize> {
    if starts_with_digit(text) { None } else { text.find("  ") }
}

/// A number, or a level such as `Low (1)`.
fn metric_value_length(text: &str) -> Option<usize> {
    let word = first_word(text)?;
    let is_level = matches!(word, "Idle" | "Low" | "Mid" | "High" | "Max");
    if is_level {
        Some(text.find(')')? + 1)
    } else {
        word.starts_with(|first: char| first.is_ascii_digit() || first == '<').then_some(word.len())
    }
}

pub const SUMMARY: TableSchema = TableSchema {
    cues: &["calls"],
    columns: &[
        column(Field::Kind, Form::Scanned(group_label_length), "type").may_be_blank(1),
        column(Field::Share, Form::Decimal, "time%").required_in_header().unit("%"),
        column(Field::Seconds, Form::Decimal, "time").required().unit_varies(),
        column(Field::Count, Form::Whole, "calls").required(),
        column(Field::Mean, Form::Decimal, "avg").required_in_header().unit_varies(),
        column(Field::Min, Form::Decimal, "min").unit_varies(),
        column(Field::Max, Form::Decimal, "max").unit_varies(),
        column(Field::Name, Form::Text, "name").required(),
    ],
    style: STYLE,
};

pub const TRACE: TableSchema = TableSchema {
    cues: &["duration"],
    columns: &[
        column(Field::Start, Form::Decimal, "start").required().unit_varies(),
        column(Field::Seconds, Form::Decimal, "duration").required_in_header().unit_varies(),
        column(Field::Grid, Form::Triple, "gridsize"),
        column(Field::Block, Form::Triple, "blocksize"),
        column(Field::GridX, Form::Whole, "gridx").may_be_blank(1),
        column(Field::GridY, Form::Whole, "gridy").may_be_blank(1),
        column(Field::GridZ, Form::Whole, "gridz").may_be_blank(1),
        column(Field::BlockX, Form::Whole, "blockx").may_be_blank(1),
        column(Field::BlockY, Form::Whole, "blocky").may_be_blank(1),
        column(Field::BlockZ, Form::Whole, "blockz").may_be_blank(1),
        column(Field::Registers, Form::Whole, "regs|registersperthread"),
        column(Field::Shared, Form::Decimal, "ssmem|staticsmem"),
        column(Field::MoreShared, Form::Decimal, "dsmem|dynamicsmem"),
        column(Field::Bytes, Form::Decimal, "size").unit_varies(),
        column(Field::Rate, Form::Decimal, "throughput").unit_varies(),
        column(Field::Source, Form::Word, "srcmemtype"),
        column(Field::Destination, Form::Word, "dstmemtype"),
        column(Field::Device, Form::Text, "device").required_in_header(),
        column(Field::Context, Form::Whole, "context"),
        column(Field::Stream, Form::Whole, "stream").required_in_header(),
        column(Field::Unused, Form::Text, "srcdev"),
        column(Field::Unused, Form::Text, "dstdev"),
        column(Field::Unused, Form::Whole, "srcctx|dstctx|correlationid"),
        column(Field::Managed, Form::Scanned(managed_cell_length), "unifiedmemory"),
        column(Field::Unused, Form::Scanned(address_length), "virtualaddress"),
        column(Field::Name, Form::Text, "name").required(),
    ],
    style: STYLE,
};

/// `--print-api-trace` alone. Only nvprof's banner tells it from any other list of times.
pub const API_TRACE: TableSchema = TableSchema {
    cues: &["duration"],
    columns: &[
        column(Field::Start, Form::Decimal, "start").required().unit_varies(),
        column(Field::Seconds, Form::Decimal, "duration").required().unit_varies(),
        column(Field::Name, Form::Text, "name").required(),
    ],
    style: STYLE,
};

/// In CSV the name has no title.
pub const MANAGED: TableSchema = TableSchema {
    cues: &["avg size"],
    columns: &[
        column(Field::Device, Form::Text, "device"),
        column(Field::Count, Form::Whole, "count").required_in_header(),
        column(Field::Unused, Form::Decimal, "avgsize|minsize|maxsize"),
        column(Field::Bytes, Form::Scanned(size_length), "totalsize").required().unit_varies(),
        column(Field::Seconds, Form::Decimal, "totaltime").required_in_header().unit_varies(),
        column(Field::Name, Form::Text, "name"),
    ],
    style: STYLE,
};

pub const METRICS: TableSchema = TableSchema {
    cues: &["invocations"],
    columns: &[
        column(Field::Device, Form::Text, "device"),
        column(Field::Name, Form::Text, "kernel"),
        column(Field::Count, Form::Whole, "invocations").required(),
        column(Field::Metric, Form::Word, "metricname|eventname").required(),
        column(Field::Unused, Form::Text, "metricdescription"),
        column(Field::Min, Form::Scanned(metric_value_length), "min").required_in_header(),
        column(Field::Max, Form::Scanned(metric_value_length), "max"),
        column(Field::Value, Form::Scanned(metric_value_length), "avg").required_in_header(),
        column(Field::Unused, Form::Whole, "total"),
    ],
    style: STYLE,
};

/// `--metrics` with `--print-gpu-trace`: a row per launch, and a column per metric.
pub const METRIC_TRACE: TableSchema = TableSchema {
    cues: &["context"],
    columns: &[
        column(Field::Device, Form::Text, "device").required(),
        column(Field::Context, Form::Whole, "context").required(),
        column(Field::Stream, Form::Whole, "stream").required(),
        column(Field::Name, Form::Scanned(kernel_name_length), "kernel").required(),
        column(Field::Unused, Form::Whole, "correlationid"),
    ],
    style: STYLE,
};
