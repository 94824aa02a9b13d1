//! Writes changes to directives as edits to the bytes of files.
//!
//! `room` says where a directive can stand. `insert` puts new directives and braces there, and `rewrite` changes the
//! directives that exist. Both take their words from `clauses` and their line breaks from `layout`, and both follow the
//! habits that `style` finds in the file.

mod anchor;
mod clauses;
mod insert;
mod layout;
mod rewrite;
mod room;
mod style;
#[cfg(test)]
mod tests;
pub(crate) mod text;

use offlens_model::{ProgrammingModel, program::SourceEdit};
pub(crate) use rewrite::{NewClause, renamed, with_clause};
pub use room::{can_enclose, has_room};
use style::Styles;

use crate::{
    directive::Mapping,
    program::{Offload, Program, Statement},
};

/// The edits that make these changes, sorted and apart.
///
/// Each `Insert` must pass [`has_room`], each `Region` must pass [`can_enclose`], and a directive that is changed must be
/// editable. Two calls that change one directive, or insert at one place, give edits that cannot be applied together.
pub fn write(program: &Program, changes: &[Change]) -> Vec<SourceEdit> {
    let styles = Styles::near(program, changes);
    let mut edits = insert::edits(program, changes, &styles);
    edits.extend(rewrite::edits(program, changes, &styles));
    merged(edits)
}

/// Sorts edits and joins those that touch. Insertions at one place keep their order.
pub(crate) fn merged(mut edits: Vec<SourceEdit>) -> Vec<SourceEdit> {
    edits.sort_by_key(|edit| (edit.file, edit.bytes.start, edit.bytes.end));
    let mut merged: Vec<SourceEdit> = Vec::new();
    for edit in edits {
        match merged.last_mut() {
            Some(last) if last.file == edit.file && edit.bytes.start <= last.bytes.end => {
                last.bytes.end = last.bytes.end.max(edit.bytes.end);
                last.text += &edit.text;
            }
            _ => merged.push(edit),
        }
    }
    merged
}

/// What a patch does, in terms of statements. Items and conditions are text in the file's language.
#[derive(Clone, Debug)]
pub enum Change<'p> {
    /// A structured data region around these neighbours in one list. Regions nest or are apart. Of two around the same
    /// statements, the earlier is outside.
    Region {
        model: ProgrammingModel,
        first: &'p Statement,
        last: &'p Statement,
        items: Vec<(Mapping, String)>,
        condition: Option<String>,
    },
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
    /// Takes an item out of its clause. An empty clause goes too, and so does any directive but a kernel with no item left.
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
