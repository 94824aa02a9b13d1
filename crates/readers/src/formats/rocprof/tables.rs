//! The tables of rocprof, rocprofv3, rocpd and ROCm Compute Profiler. Times are nanoseconds.

use crate::table::{Field, Form, Schema, Style, column};

pub const STATS: Schema = Schema {
    cues: &["calls"],
    columns: &[
        column(Field::Process, Form::Whole, "processid"),
        column(Field::Name, Form::Text, "name").needed(),
        column(Field::Kind, Form::Word, "domain"),
        column(Field::Count, Form::Whole, "calls").needed(),
        column(Field::Seconds, Form::Whole, "totaldurationns|durationnsec|totalduration|duration").needed().unit("ns"),
        column(Field::Mean, Form::Decimal, "averagens|averagensec|average").unit("ns"),
        column(Field::Share, Form::Decimal, "percentage|percentinc").titled().unit("%"),
        column(Field::Min, Form::Whole, "minns|min").unit("ns"),
        column(Field::Max, Form::Whole, "maxns|max").unit("ns"),
        column(Field::Unused, Form::Decimal, "stddev"),
        column(Field::Unused, Form::Word, "hostname"),
    ],
    style: Style::PLAIN,
};

/// A row per dispatch, with any counters as further columns, or a row per dispatch and counter.
pub const DISPATCHES: Schema = Schema {
    cues: &["kernelname", "kernel_name", "kernel name"],
    columns: &[
        column(Field::Id, Form::Whole, "index|dispatchid"),
        column(Field::Name, Form::Text, "kernelname").needed(),
        column(Field::Process, Form::Whole, "pid|processid"),
        column(Field::Context, Form::Whole, "queueid"),
        column(Field::Stream, Form::Whole, "streamid"),
        column(Field::GridX, Form::Whole, "grd|gridsize|gridsizex"),
        column(Field::GridY, Form::Whole, "gridsizey"),
        column(Field::GridZ, Form::Whole, "gridsizez"),
        column(Field::BlockX, Form::Whole, "wgr|workgroupsize|workgroupsizex"),
        column(Field::BlockY, Form::Whole, "workgroupsizey"),
        column(Field::BlockZ, Form::Whole, "workgroupsizez"),
        column(Field::Shared, Form::Whole, "lds|ldsblocksize|groupsegmentsize|ldsperworkgroup"),
        column(Field::Scratch, Form::Whole, "scr|scratchsize|privatesegmentsize|scratchperworkitem"),
        column(Field::Registers, Form::Whole, "vgpr|archvgpr|vgprcount"),
        column(Field::MoreRegisters, Form::Whole, "accumvgpr|accumvgprcount"),
        column(Field::Start, Form::Whole, "beginns|starttimestamp"),
        column(Field::End, Form::Whole, "endns|endtimestamp"),
        column(Field::Metric, Form::Word, "countername"),
        column(Field::Value, Form::Decimal, "countervalue"),
    ],
    style: Style::PLAIN,
};

pub const COPIES: Schema = Schema {
    cues: &["direction"],
    columns: &[
        column(Field::Name, Form::Word, "direction").needed(),
        column(Field::Stream, Form::Whole, "streamid"),
        column(Field::Bytes, Form::Whole, "bytes|size"),
        column(Field::Start, Form::Whole, "starttimestamp").needed(),
        column(Field::End, Form::Whole, "endtimestamp").needed(),
    ],
    style: Style::PLAIN,
};

pub const CALLS: Schema = Schema {
    cues: &["function"],
    columns: &[
        column(Field::Kind, Form::Word, "domain|kind").needed(),
        column(Field::Name, Form::Text, "function").needed(),
        column(Field::Process, Form::Whole, "processid"),
        column(Field::Start, Form::Whole, "starttimestamp").needed(),
        column(Field::End, Form::Whole, "endtimestamp").needed(),
    ],
    style: Style::PLAIN,
};

/// `agent_info.csv`, the only file that names the GPU.
pub const AGENTS: Schema = Schema {
    cues: &["agent_type"],
    columns: &[
        column(Field::Kind, Form::Word, "agenttype").needed(),
        column(Field::Count, Form::Whole, "cucount").titled(),
        column(Field::Architecture, Form::Word, "name").titled(),
        column(Field::Device, Form::Text, "productname"),
    ],
    style: Style::PLAIN,
};
