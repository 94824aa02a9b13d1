//! Writes changes to directives as edits to the bytes of files.

use offlens_model::ProgrammingModel;

use crate::{
    directive::Mapping,
    program::{Offload, Statement},
};

/// What a patch does, in terms of statements. Items and conditions are text in the file's language.
#[derive(Clone, Debug)]
pub enum Change<'p> {
    /// A structured data region around these neighbours in one list. Regions nest or are apart. Of two around the same
    /// statements, the earlier is outside.
    Region { model: ProgrammingModel, first: &'p Statement, last: &'p Statement, items: Vec<(Mapping, String)> },
    /// A directive of its own. Several at one place keep their order. One that stands before the first statement of a
    /// region or after its last is outside the region, unless `is_inside_region`.
    Insert {
        model: ProgrammingModel,
        beside: &'p Statement,
        side: Side,
        is_inside_region: bool,
        directive: NewDirective,
        /// For an `if` clause. The condition of a `Slot::AfterCondition` is added to it by the writer.
        condition: Option<String>,
    },
    /// Takes an item out of its clause. An empty clause goes too, and so does an `update` with no item left.
    RemoveItem { statement: &'p Statement, offload: &'p Offload, item: usize },
    /// Adds an item to a kernel or a data region.
    AddItem { offload: &'p Offload, mapping: Mapping, item: String },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Side {
    Before,
    After,
}

#[derive(Clone, Debug, PartialEq)]
pub enum NewDirective {
    EnterData(Vec<(Mapping, String)>),
    ExitData(Vec<(Mapping, String)>),
    Upload(Vec<String>),
    Download(Vec<String>),
}
