//! How a reader describes a table: the columns it may have, and the titles they go by.

/// What a column means, whichever tool wrote it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field {
    Name,
    /// The kind of a row, where one table holds several.
    Kind,
    Id,
    Process,
    /// A text that tells processes apart, where a table has no process id.
    ProcessGuid,
    Host,
    Device,
    Architecture,
    Stream,
    Context,
    Count,
    Share,
    Seconds,
    /// The time on the CPU, without and with what is called, where a table also has the time on the GPU.
    OwnHostSeconds,
    HostSeconds,
    Mean,
    Min,
    Max,
    Start,
    End,
    Bytes,
    BytesToHost,
    Rate,
    Source,
    Destination,
    Managed,
    CpuFaults,
    GpuFaults,
    Grid,
    GridX,
    GridY,
    GridZ,
    Block,
    BlockX,
    BlockY,
    BlockZ,
    Registers,
    MoreRegisters,
    Shared,
    MoreShared,
    Scratch,
    Metric,
    Unit,
    Value,
    Depth,
    Module,
    Place,
    Level,
    Threads,
    SlowestShare,
    Vectorized,
    VectorWidth,
    SpeedupInteger,
    SpeedupArithmetic,
    SpeedupFull,
    Imbalance,
    StrideFixed,
    StrideUnit,
    StrideConstant,
    StrideUnknown,
    StrideIndirect,
    /// A column that only has to be stepped over. It must stay last, for [`Field::COUNT`].
    Unused,
}

impl Field {
    pub(super) const COUNT: usize = Self::Unused as usize + 1;
}

/// What a cell looks like. Where only blanks part the cells, this is what tells them apart.
#[derive(Clone, Copy)]
pub enum Form {
    /// A number that the tool never prints with three decimals, so `1,234` has a group separator.
    Whole,
    /// A number in which a lone mark is the decimal mark, unless its table shows otherwise.
    Decimal,
    /// Three numbers, such as `(64 1 1)`.
    Triple,
    Word,
    /// Any number of words.
    Text,
    /// The function gives the length of the cell that a text begins with.
    Scanned(fn(&str) -> Option<usize>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Requirement {
    Optional,
    InHeader,
    InEveryRow,
}

#[derive(Clone, Copy)]
pub struct ColumnSchema {
    pub(super) field: Field,
    /// Alternatives parted by `|`: lower-case letters, digits and `%`, without blanks or punctuation.
    pub(super) titles: &'static str,
    pub(super) form: Form,
    pub(super) requirement: Requirement,
    pub(super) unit: &'static str,
    pub(super) blank_group: u8,
}

pub const fn column(field: Field, form: Form, titles: &'static str) -> ColumnSchema {
    ColumnSchema { field, titles, form, requirement: Requirement::Optional, unit: "", blank_group: 0 }
}

impl ColumnSchema {
    /// Without this column a header is another table's, and without this cell a line is no row.
    pub const fn required(self) -> Self {
        Self { requirement: Requirement::InEveryRow, ..self }
    }

    /// The header must have this column, though a row may leave it blank.
    pub const fn required_in_header(self) -> Self {
        Self { requirement: Requirement::InHeader, ..self }
    }

    /// The unit where neither the header nor the cell names one.
    pub const fn unit(self, unit: &'static str) -> Self {
        Self { unit, ..self }
    }

    /// The tool has no usual unit here, so a number is unreadable unless its table or its cell names one.
    pub const fn unit_varies(self) -> Self {
        self.unit("?")
    }

    /// Aligned text may show nothing here. Neighbours with the same number are blank together.
    pub const fn may_be_blank(self, group: u8) -> Self {
        Self { blank_group: group, ..self }
    }

    /// False for a column that a table has and its schema lacks.
    pub(super) fn is_known(&self) -> bool {
        !self.titles.is_empty()
    }

    pub(super) fn is_number(&self) -> bool {
        matches!(self.form, Form::Whole | Form::Decimal)
    }
}

pub struct TableSchema {
    /// Lower-case words, one of which is in every such header. They spare other lines the full test.
    pub cues: &'static [&'static str],
    pub columns: &'static [ColumnSchema],
    pub style: TableStyle,
}

/// How a tool writes its numbers and titles.
#[derive(Clone, Copy)]
pub struct TableStyle {
    /// The bytes in a "KB".
    pub kilobyte: f64,
    /// Numbers follow the locale, so blanks may group their digits.
    pub is_localized: bool,
    /// A title may be followed by free text, such as the name of a run.
    pub titles_have_suffixes: bool,
}

impl TableStyle {
    pub const PLAIN: Self = Self { kilobyte: 1000.0, is_localized: false, titles_have_suffixes: false };
    pub const LOCALIZED: Self = Self { is_localized: true, ..Self::PLAIN };
}
