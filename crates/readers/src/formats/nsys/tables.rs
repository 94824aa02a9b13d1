//! The tables of `nsys stats`. Its MB is 10^6 bytes, and its numbers follow the user's locale.

use crate::table::{Field, Form, TableSchema, TableStyle, column};

/// The kind of memory on one side of a copy. Where one name begins another, the longer comes first.
fn memory_kind_length(text: &str) -> Option<usize> {
    let kinds =
        ["Pageable", "Pinned", "Device Static", "Device", "Managed Static", "Managed", "Array", "Unknown", "None"];
    kinds.iter().find(|kind| text.starts_with(*kind)).map(|kind| kind.len())
}

/// A device's name ends with its number in brackets.
fn device_length(text: &str) -> Option<usize> {
    // Judged: a name has at most two brackets of its own, and the search must not run on into the kernel's name.
    const MAX_BRACKETS: usize = 3;
    let bytes = text.as_bytes();
    let numbered =
        memchr::memchr_iter(b')', bytes).take(MAX_BRACKETS).find(|&at| at > 0 && bytes[at - 1].is_ascii_digit())?;
    bytes[0].is_ascii_alphabetic().then_some(numbered + 1)
}

pub const TIMES: TableSchema = TableSchema {
    cues: &["total time"],
    columns: &[
        column(Field::Share, Form::Decimal, "time%|time").unit("%"),
        column(Field::Seconds, Form::Whole, "totaltime").required().unit("ns"),
        column(Field::Count, Form::Whole, "calls|numcalls|instances|operations|count").required(),
        column(Field::Mean, Form::Decimal, "avg|average").unit("ns"),
        column(Field::Unused, Form::Decimal, "med|median|stddev"),
        column(Field::Min, Form::Whole, "min|minimum").unit("ns"),
        column(Field::Max, Form::Whole, "max|maximum").unit("ns"),
        column(Field::Grid, Form::Triple, "gridxyz"),
        column(Field::Block, Form::Triple, "blockxyz"),
        column(Field::Kind, Form::Word, "category|style|source"),
        column(Field::Name, Form::Text, "name|kernelname|operation|range").required(),
    ],
    style: TableStyle::LOCALIZED,
};

/// Until 2021 the header names no unit.
pub const SIZES: TableSchema = TableSchema {
    cues: &["operation", "total (m"],
    columns: &[
        column(Field::Bytes, Form::Decimal, "total").required().unit("KiB"),
        column(Field::Count, Form::Whole, "operations|count").required(),
        column(Field::Unused, Form::Decimal, "avg|average|med|median|min|minimum|max|maximum|stddev"),
        column(Field::Seconds, Form::Whole, "totaltime"),
        column(Field::Name, Form::Text, "name|operation").required(),
    ],
    style: TableStyle::LOCALIZED,
};

pub const TRACE: TableSchema = TableSchema {
    cues: &["strm"],
    columns: &[
        column(Field::Start, Form::Whole, "start").required().unit("ns"),
        column(Field::Seconds, Form::Whole, "duration").required().unit("ns"),
        column(Field::Id, Form::Whole, "corrid").may_be_blank(1),
        column(Field::GridX, Form::Whole, "grdx").may_be_blank(2),
        column(Field::GridY, Form::Whole, "grdy").may_be_blank(2),
        column(Field::GridZ, Form::Whole, "grdz").may_be_blank(2),
        column(Field::BlockX, Form::Whole, "blkx").may_be_blank(2),
        column(Field::BlockY, Form::Whole, "blky").may_be_blank(2),
        column(Field::BlockZ, Form::Whole, "blkz").may_be_blank(2),
        column(Field::Registers, Form::Whole, "regtrd").may_be_blank(2),
        column(Field::Shared, Form::Decimal, "stcsmem").may_be_blank(2),
        column(Field::MoreShared, Form::Decimal, "dymsmem").may_be_blank(2),
        column(Field::Bytes, Form::Decimal, "bytes").may_be_blank(3),
        column(Field::Rate, Form::Decimal, "thru|throughput").may_be_blank(3),
        column(Field::Source, Form::Scanned(memory_kind_length), "srcmemkd").may_be_blank(4),
        column(Field::Destination, Form::Scanned(memory_kind_length), "dstmemkd").may_be_blank(5),
        column(Field::Device, Form::Scanned(device_length), "device"),
        column(Field::Unused, Form::Whole, "ctx").may_be_blank(6),
        // Where this is blank and the stream is not, aligned text puts the stream here.
        column(Field::Context, Form::Whole, "greenctx").may_be_blank(7),
        column(Field::Stream, Form::Whole, "strm").required_in_header().may_be_blank(8),
        column(Field::Name, Form::Text, "name").required(),
    ],
    style: TableStyle::LOCALIZED,
};

pub const API_TRACE: TableSchema = TableSchema {
    cues: &["corrid"],
    columns: &[
        column(Field::Start, Form::Whole, "start").required().unit("ns"),
        column(Field::Seconds, Form::Whole, "duration").required().unit("ns"),
        column(Field::Name, Form::Word, "name").required(),
        column(Field::Kind, Form::Whole, "result").required_in_header(),
        column(Field::Unused, Form::Whole, "corrid|pid|tid|tpri"),
        column(Field::Unused, Form::Text, "threadname").may_be_blank(1),
    ],
    style: TableStyle::LOCALIZED,
};

pub const MANAGED: TableSchema = TableSchema {
    cues: &["migration size"],
    columns: &[
        column(Field::Bytes, Form::Decimal, "totalhtodmigrationsize").required_in_header().unit("MB"),
        column(Field::BytesToHost, Form::Decimal, "totaldtohmigrationsize").required_in_header().unit("MB"),
        column(Field::CpuFaults, Form::Whole, "totalcpupagefaults").required(),
        column(Field::GpuFaults, Form::Whole, "totalgpupagefaults"),
        column(Field::Unused, Form::Word, "minimumvirtualaddress"),
        column(Field::Unused, Form::Word, "maximumvirtualaddress"),
    ],
    style: TableStyle::LOCALIZED,
};
