mod branches;
mod files;
mod fortran;
mod limits;
mod macros;
mod spans;

use offlens_model::program::Remark;

use super::{Preprocessor, Unit};
use crate::{
    Define,
    program::{File, FileId, Span, Syntax},
};

fn preprocessor(files: &[(&str, &str)], defines: &[(&str, &str)]) -> Preprocessor {
    let file = |(path, text): &(&str, &str)| {
        let syntax = match path.rsplit('.').next() {
            Some("cpp") => Syntax::Cpp,
            Some("F90") => Syntax::FreeFortran,
            Some("F") => Syntax::FixedFortran,
            _ => Syntax::C,
        };
        File { path: path.to_string(), bytes: text.as_bytes().to_vec(), syntax }
    };
    let define = |(name, value): &(&str, &str)| Define { name: name.to_string(), value: value.to_string() };
    Preprocessor::new(&files.iter().map(file).collect::<Vec<_>>(), &defines.iter().map(define).collect::<Vec<_>>())
}

/// The unit of the first file.
fn read(files: &[(&str, &str)]) -> (Unit, Vec<Remark>) {
    let mut preprocessor = preprocessor(files, &[]);
    (preprocessor.unit(FileId(0)), preprocessor.into_remarks())
}

fn c_unit(source: &str) -> Unit {
    read(&[("main.c", source)]).0
}

fn without_blanks(text: &str) -> String {
    text.split_whitespace().collect()
}

#[track_caller]
fn assert_gives(source: &str, expected: &str) {
    let unit = c_unit(source);
    assert_eq!(without_blanks(&unit.text), without_blanks(expected), "{}", unit.text);
    assert!(unit.gaps.is_empty(), "{:?}", unit.gaps);
}

fn sides(unit: &Unit) -> Vec<Vec<String>> {
    let texts =
        |entry: &super::Undecided| entry.sides.iter().map(|side| without_blanks(&unit.text[side.clone()])).collect();
    unit.undecided.iter().map(texts).collect()
}

fn constants(unit: &Unit) -> Vec<(&str, Option<i64>)> {
    unit.constants.iter().map(|constant| (&*constant.name, constant.value)).collect()
}

fn written(source: &str, span: Span) -> &str {
    &source[span.start as usize..span.end as usize]
}
