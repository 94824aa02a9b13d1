//! OpenMP and OpenACC directives, in all three languages.
//!
//! `lines` joins a directive's lines and drops its comments, `grammar` reads the result with the words in `vocabulary`, and
//! `meaning` and `items` say what it does. A directive that is not understood in full is [`Unreadable`].

mod grammar;
mod items;
mod lines;
mod meaning;
mod misspelling;
#[cfg(test)]
mod tests;
mod vocabulary;

pub use items::{ClauseLowering, lower};
pub use lines::fortran_directive_at;
pub use meaning::{Applies, Declaration};
pub use misspelling::{Misspelling, looks_misspelt, misspelling};
use offlens_model::ProgrammingModel;

use crate::program::{Span, Syntax};

/// The last column that a compiler reads of a line in fixed form, unless it is told otherwise.
pub const FIXED_FORM_COLUMNS: usize = 72;

/// Reads the directive in `span` of a file's bytes, which runs from `#` or the sentinel through the last continuation line.
/// Returns `None` for a pragma or a comment that is neither OpenMP nor OpenACC.
pub fn parse(bytes: &[u8], span: Span, syntax: Syntax) -> Option<Result<Directive, Unreadable>> {
    let read = |columns| Some(grammar::directive(&lines::join(bytes, span, syntax, columns)?, syntax));
    let whole = read(usize::MAX)?;
    if syntax != Syntax::FixedFortran {
        return Some(whole);
    }
    // A compiler's option decides whether the columns after the 72nd count.
    Some(match (whole, read(FIXED_FORM_COLUMNS)?) {
        (Ok(whole), Ok(cut)) if whole != cut => {
            Err(Unreadable { what: "a directive that continues after column 72".to_owned(), model: whole.model })
        }
        (Err(_), Ok(cut)) => Ok(Directive { is_editable: false, ..cut }),
        (whole, _) => whole,
    })
}

/// Reads text such as `omp target`, which a `_Pragma` or a macro at `span` gives.
pub fn parse_text(text: &str, span: Span, syntax: Syntax) -> Option<Result<Directive, Unreadable>> {
    Some(grammar::directive(&lines::from_text(text.as_bytes(), span)?, syntax))
}

/// An OpenMP or OpenACC directive whose effects are not known.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unreadable {
    /// Completes "offlens cannot read ...".
    pub what: String,
    pub model: ProgrammingModel,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Directive {
    pub model: ProgrammingModel,
    /// In lower case, such as `target`, `teams`, `distribute`.
    pub words: Vec<String>,
    pub clauses: Vec<Clause>,
    /// From `#pragma` or the sentinel through its last continuation line, without a comment at the end.
    pub span: Span,
    /// From the first of its words through the last.
    pub name_span: Span,
    /// False if it comes from `_Pragma` or from a macro, so that its text cannot be changed.
    pub is_editable: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Clause {
    /// In lower case. What stands in brackets after a directive's name, as in `critical(x)`, is a clause with the name of
    /// the last word.
    pub name: String,
    /// What stands before the colon, in lower case: `always`, `tofrom`, `+`, `readonly`. In `linear` and
    /// `aligned` it stands after the colon.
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

impl Argument {
    /// The variable that an item starts with, as it is written: `grid` for `grid->u[0:n]` and for `(*grid).u`.
    pub fn base_name(&self) -> &str {
        let text = self.text.trim_start_matches(['(', '*', '&', ' ']);
        let end = text.find(|letter: char| letter.is_ascii() && !is_name_byte(letter as u8)).unwrap_or(text.len());
        &text[..end]
    }
}

fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$' || !byte.is_ascii()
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
