//! OpenMP and OpenACC directives, in all three languages.

use offlens_model::ProgrammingModel;

use crate::program::Span;

#[derive(Clone, Debug, PartialEq)]
pub struct Directive {
    pub model: ProgrammingModel,
    /// In lower case, such as `target`, `teams`, `distribute`.
    pub words: Vec<String>,
    pub clauses: Vec<Clause>,
    /// From `#pragma` or the sentinel through its last continuation line, without a comment at the end.
    pub span: Span,
    /// False if it comes from `_Pragma` or from a macro, so that its text cannot be changed.
    pub is_editable: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Clause {
    /// In lower case.
    pub name: String,
    /// What stands before the colon, in lower case: `always`, `tofrom`, `+`, `readonly`.
    pub modifiers: Vec<String>,
    pub arguments: Vec<Argument>,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Argument {
    /// Without continuation marks and comments. Macros are not expanded.
    pub text: String,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Construct {
    /// `target`, and OpenACC's `parallel`, `kernels` and `serial`, alone or combined.
    Kernel,
    DataRegion,
    EnterData,
    ExitData,
    Update,
    /// `host_data`. An OpenMP data region with `use_device_ptr` stays a `DataRegion`.
    HostData,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ItemRole {
    /// Counts a reference, and copies when the count leaves or reaches zero. `exit data` with `release`, or with
    /// OpenACC's `delete`, copies neither way.
    Map(Mapping),
    /// In an `update`.
    Upload,
    Download,
    Private,
    FirstPrivate,
    /// Also `lastprivate`: the result comes back to the variable.
    Reduction,
    /// `use_device`, `is_device_ptr`, `deviceptr`, `attach`, `no_create`, a mapper, an iterator, and what is not known.
    Other,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Mapping {
    pub uploads: bool,
    pub downloads: bool,
    /// `always`: it copies whatever the count is.
    pub always: bool,
    /// `present`: it is an error if the data is not mapped.
    pub must_be_present: bool,
    /// OpenMP's `delete` and OpenACC's `finalize`: the count drops to zero.
    pub finalizes: bool,
    /// OpenACC's `zero`.
    pub zeroes: bool,
}
