//! A C preprocessor over the given files, for C, C++ and Fortran.
//!
//! It differs from a compiler's in that it does not know the build. A macro that nobody defines may be set or not, so an
//! `#if` that asks for it is undecided and keeps all its sides. A macro that such sides define has several meanings, and
//! each use stands for all of them. A macro for an integer stays a name, so that a patch can use it.
//!
//! `lex` makes tokens, once for each file. `reader` goes through a unit, with `branches` for `#if` and `expand` for
//! macros, and `writer` makes the [`Unit`].

mod branches;
mod evaluate;
mod expand;
mod files;
mod kept;
mod lex;
mod macros;
mod reader;
mod substitute;
#[cfg(test)]
mod tests;
mod token;
mod unit;
mod variants;
mod writer;

use std::rc::Rc;

use files::Files;
use macros::{Macro, Meaning};
use offlens_model::program::{Remark, RemarkKind, SourceLocation};
use reader::Reader;
use rustc_hash::FxHashSet;
pub use unit::{Constant, Gap, Inclusion, NumberType, Pragma, Undecided, Unit};

use crate::{
    Define,
    program::{File, FileId, Span, Syntax},
};

/// What macros may make, and what files that a unit includes again may add, however small the program is. Each is about
/// 4 MB of text.
const LEAST_BUDGET: usize = 1_000_000;

pub struct Preprocessor {
    files: Files,
    defines: Vec<Define>,
    /// The C and C++ files that may still become units, last first.
    waiting: Vec<FileId>,
    /// The files that some unit has read.
    entered: FxHashSet<FileId>,
    expansion_budget: usize,
    repeat_budget: usize,
    remarks: Vec<Remark>,
    /// A header's line gets one remark, however many units include it.
    remarked: FxHashSet<SourceLocation>,
}

impl Preprocessor {
    pub fn new(given: &[File], defines: &[Define]) -> Self {
        let files = Files::new(given);
        let mut waiting: Vec<FileId> = (0..given.len() as u32).map(FileId).collect();
        waiting.retain(|file| {
            let is_read_by_includers = files.is_header(*file) && files.included.contains(file);
            !given[file.0 as usize].syntax.is_fortran() && !is_read_by_includers
        });
        waiting.sort_by_key(|file| std::cmp::Reverse((files.is_header(*file), files.included.contains(file), *file)));
        Preprocessor {
            files,
            defines: defines.to_vec(),
            waiting,
            entered: FxHashSet::default(),
            expansion_budget: LEAST_BUDGET,
            repeat_budget: LEAST_BUDGET + given.iter().map(|file| file.bytes.len()).sum::<usize>(),
            remarks: Vec::new(),
            remarked: FxHashSet::default(),
        }
    }

    /// The C and C++ sources that no other file includes, and then the headers that nobody does.
    pub fn next_c_unit(&mut self) -> Option<Unit> {
        loop {
            let file = self.waiting.pop()?;
            if !self.entered.contains(&file) {
                return Some(self.unit(file));
            }
        }
    }

    pub fn unit(&mut self, file: FileId) -> Unit {
        self.unit_as(file, self.files.all[file.0 as usize].syntax)
    }

    /// Reads a file in the syntax of another, as Fortran's `include` does.
    pub fn unit_as(&mut self, file: FileId, syntax: Syntax) -> Unit {
        let (mut unit, contested) = Reader::new(self, syntax, FxHashSet::default()).read_unit(file);
        if !contested.is_empty() {
            unit = Reader::new(self, syntax, contested).read_unit(file).0;
        }
        if !self.is_included(file) {
            self.files.forget_tokens(file);
        }
        unit
    }

    /// The file that an include line means: the one beside the includer, or else the only one whose path ends so.
    pub fn resolve(&self, includer: FileId, name: &str) -> Option<FileId> {
        self.files.resolve(includer, name)
    }

    /// Whether an `#include` or a Fortran `include` names the file.
    pub fn is_included(&self, file: FileId) -> bool {
        self.files.included.contains(&file)
    }

    pub fn into_remarks(self) -> Vec<Remark> {
        self.remarks
    }

    /// A build that leaves out the program's one model ignores a patch too, so that model counts as switched on.
    fn predefined(&self, syntax: Syntax) -> Vec<(Rc<str>, Meaning)> {
        let language = if syntax == Syntax::Cpp { Meaning::SetByBuild } else { Meaning::Undefined };
        let mut macros = vec![("__cplusplus".into(), language)];
        match (self.files.has_openmp, self.files.has_openacc) {
            (true, false) => macros.push(("_OPENMP".into(), Meaning::SetByBuild)),
            (false, true) => macros.push(("_OPENACC".into(), Meaning::SetByBuild)),
            _ => {}
        }
        let nowhere = Span { file: FileId(0), start: 0, end: 0, line: 1 };
        for define in &self.defines {
            if let [name, rest @ ..] = &lex::piece(&format!("{} {}", define.name, define.value), syntax)[..]
                && let Some(definition) = Macro::parse(rest, nowhere, 0)
            {
                macros.push((name.text.clone(), Meaning::Defined(Rc::new(definition))));
            }
        }
        macros
    }

    fn remark(&mut self, kind: RemarkKind, span: Span) {
        let at = SourceLocation { file: span.file.0, line: span.line };
        if self.remarked.insert(at) {
            self.remarks.push(Remark { at, routine: None, kind });
        }
    }
}
