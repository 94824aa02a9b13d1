//! Lowers Fortran, in free and in fixed form.
//!
//! There are three phases. `syntax` parses each file by itself. `names` then declares all units, each module before
//! those that use it. Only then does `lowering` turn statements into the small language, since a call needs the dummies
//! of a routine that may stand in any file. `library` knows the routines that are not among the files.

mod concurrency;
mod library;
mod lowering;
mod names;
mod order;
mod syntax;
#[cfg(test)]
mod tests;

use names::{Declarer, Names, NamespaceKind};
use offlens_model::program::{Remark, RemarkKind, SourceLocation};
use rustc_hash::FxHashSet;
use syntax::{Line, Reader, tree::UnitKind};

use crate::{
    Define,
    preprocess::Preprocessor,
    program::{FileId, Program, Span},
};

/// Adds the Fortran files of `program.files` to the program.
pub fn lower(program: &mut Program, defines: &[Define]) {
    if !program.files.iter().any(|file| file.syntax.is_fortran()) {
        return;
    }
    let first_remark = program.remarks.len();
    let mut preprocessor = Preprocessor::new(&program.files, defines);
    let (mut names, mut units, mut namespaces) = (Names::default(), Vec::new(), Vec::new());
    let files = (0..program.files.len() as u32).map(FileId).filter(|&file| program[file].syntax.is_fortran());
    let (included, outermost): (Vec<FileId>, Vec<FileId>) = files.partition(|&file| preprocessor.is_included(file));
    let mut is_read = FxHashSet::default();
    // An included file is read by itself only if nothing else leads to it, as when it includes itself.
    for file in outermost.into_iter().chain(included) {
        if is_read.contains(&file) {
            continue;
        }
        let Reader { lines, constants, ignored_lines, included, .. } =
            Reader::read(file, &program.files, &mut preprocessor);
        is_read.extend(included);
        program.ignored_lines.extend(ignored_lines);
        let namespace = names.add_namespace(program, NamespaceKind::File, file, None);
        for constant in constants {
            let name = constant.name.to_ascii_lowercase();
            Declarer { program, names: &mut names }.add_constant(namespace, &name, constant.value, constant.span);
        }
        // Such a file most often defines macros.
        names[namespace].has_unknown_names = lines.iter().any(Line::is_missing_header);
        for unit in syntax::units(lines) {
            if unit.header.kind != UnitKind::Fragment {
                units.push(unit);
            } else if !preprocessor.is_included(file) {
                remark(
                    program,
                    unit.source.span,
                    None,
                    RemarkKind::Unreadable("statements outside any routine".to_owned()),
                );
            }
        }
        namespaces.resize(units.len(), namespace);
    }
    program.remarks.extend(preprocessor.into_remarks());

    order::complete_separate_procedures(&mut units);
    names.offloads_do_concurrent = concurrency::offloads_do_concurrent(&units);
    names.main_program_count = units.iter().filter(|unit| unit.header.kind == UnitKind::Program).count();
    let mut declared = Vec::new();
    for index in order::modules_before_their_users(&units) {
        Declarer { program, names: &mut names }.declare_outermost(&units[index], namespaces[index], &mut declared);
    }
    lowering::lower_units(program, &mut names, &declared);
    names.fill_scopes(program);
    drop_repetitions(program, first_remark);
}

fn remark(program: &mut Program, span: Span, routine: Option<&str>, kind: RemarkKind) {
    let at = SourceLocation { file: span.file.0, line: span.line };
    program.remarks.push(Remark { at, routine: routine.map(str::to_owned), kind });
}

/// An include file is read many times, and a missing module is used in many places.
fn drop_repetitions(program: &mut Program, first_remark: usize) {
    let mut seen = FxHashSet::default();
    let mut remarks = program.remarks.split_off(first_remark);
    remarks.retain(|remark| match &remark.kind {
        RemarkKind::MissingFile(name) => seen.insert((None, name.clone())),
        kind => seen.insert((Some(remark.at), format!("{kind:?}"))),
    });
    program.remarks.extend(remarks);
    let mut seen = FxHashSet::default();
    program.ignored_lines.retain(|line| seen.insert(line.span));
}
