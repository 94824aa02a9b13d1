//! The tables of `nsys stats`. Its MB is 10^6 bytes, and its numbers follow the user's locale.

use crate::table::{Field, Form, Schema, Style, column};

/// Where one side of a copy lies.
fn memory_kind(text: &str) -> Option<usize> {
    let kinds =
        ["Pageable", "Pinned", "Device Static", "Device", "Managed Static", "Managed", "Array", "Unknown", "None"];
    kinds.iter().find(|kind| text.starts_with(*kind)).map(|kind| kind.len())
}

/// A device's name ends with its number in brackets.
fn device(text: &str) -> Option<usize> {
    let bytes = text.as_bytes();
    let numbered = memchr::memchr_iter(b')', bytes).take(3).find(|&at| at > 0 && bytes[at - 1].is_ascii_digit())?;
    bytes[0].is_ascii_alphabetic().then_some(numbered + 1)
}

pub const TIMES: Schema = Schema {
    cues: &["total time"],
    columns: &[
        column(Field::Share, Form::Decimal, "time%|time").unit("%"),
        column(Field::Seconds, Form::Whole, "totaltime").needed().unit("ns"),
        column(Field::Count, Form::Whole, "calls|numcalls|instances|operations|count").needed(),
        column(Field::Mean, Form::Decimal, "avg|average").unit("ns"),
        column(Field::Unused, Form::Decimal, "med|median|stddev"),
        column(Field::Min, Form::Whole, "min|minimum").unit("ns"),
        column(Field::Max, Form::Whole, "max|maximum").unit("ns"),
        column(Field::Grid, Form::Triple, "gridxyz"),
        column(Field::Block, Form::Triple, "blockxyz"),
        column(Field::Kind, Form::Word, "category|style|source"),
        column(Field::Name, Form::Text, "name|kernelname|operation|range").needed(),
    ],
    style: Style::LOCALIZED,
};

/// Until 2021 the header names no unit.
pub const SIZES: Schema = Schema {
    cues: &["operation", "total (m"],
    columns: &[
        column(Field::Bytes, Form::Decimal, "total").needed().unit("KiB"),
        column(Field::Count, Form::Whole, "operations|count").needed(),
        column(Field::Unused, Form::Decimal, "avg|average|med|median|min|minimum|max|maximum|stddev"),
        column(Field::Seconds, Form::Whole, "totaltime"),
        column(Field::Name, Form::Text, "name|operation").needed(),
    ],
    style: Style::LOCALIZED,
};

pub const TRACE: Schema = Schema {
    cues: &["strm"],
    columns: &[
        column(Field::Start, Form::Whole, "start").needed().unit("ns"),
        column(Field::Seconds, Form::Whole, "duration").needed().unit("ns"),
        column(Field::Id, Form::Whole, "corrid").blank(1),
        column(Field::GridX, Form::Whole, "grdx").blank(2),
        column(Field::GridY, Form::Whole, "grdy").blank(2),
        column(Field::GridZ, Form::Whole, "grdz").blank(2),
        column(Field::BlockX, Form::Whole, "blkx").blank(2),
        column(Field::BlockY, Form::Whole, "blky").blank(2),
        column(Field::BlockZ, Form::Whole, "blkz").blank(2),
        column(Field::Registers, Form::Whole, "regtrd").blank(2),
        column(Field::Shared, Form::Decimal, "stcsmem").blank(2),
        column(Field::MoreShared, Form::Decimal, "dymsmem").blank(2),
        column(Field::Bytes, Form::Decimal, "bytes").blank(3),
        column(Field::Rate, Form::Decimal, "thru|throughput").blank(3),
        column(Field::Source, Form::Scanned(memory_kind), "srcmemkd").blank(4),
        column(Field::Destination, Form::Scanned(memory_kind), "dstmemkd").blank(5),
        column(Field::Device, Form::Scanned(device), "device"),
        column(Field::Unused, Form::Whole, "ctx").blank(6),
        // Where this is blank and the stream is not, aligned text puts the stream here.
        column(Field::Context, Form::Whole, "greenctx").blank(7),
        column(Field::Stream, Form::Whole, "strm").titled().blank(8),
        column(Field::Name, Form::Text, "name").needed(),
    ],
    style: Style::LOCALIZED,
};

pub const API_TRACE: Schema = Schema {
    cues: &["corrid"],
    columns: &[
        column(Field::Start, Form::Whole, "start").needed().unit("ns"),
        column(Field::Seconds, Form::Whole, "duration").needed().unit("ns"),
        column(Field::Name, Form::Word, "name").needed(),
        column(Field::Kind, Form::Whole, "result").titled(),
        column(Field::Unused, Form::Whole, "corrid|pid|tid|tpri"),
        column(Field::Unused, Form::Text, "threadname").blank(1),
    ],
    style: Style::LOCALIZED,
};

pub const MANAGED: Schema = Schema {
    cues: &["migration size"],
    columns: &[
        column(Field::Bytes, Form::Decimal, "totalhtodmigrationsize").titled().unit("MB"),
        column(Field::BytesToHost, Form::Decimal, "totaldtohmigrationsize").titled().unit("MB"),
        column(Field::CpuFaults, Form::Whole, "totalcpupagefaults").needed(),
        column(Field::GpuFaults, Form::Whole, "totalgpupagefaults"),
        column(Field::Unused, Form::Word, "minimumvirtualaddress"),
        column(Field::Unused, Form::Word, "maximumvirtualaddress"),
    ],
    style: Style::LOCALIZED,
};
