use offlens_model::program::RemarkKind;

use super::*;

#[test]
fn the_file_beside_the_includer_comes_first() {
    let main = "#include \"a.h\"\n#include <lib/b.h>\n#include \"../c.h\"\n#include <sys/time.h>\n";
    let files =
        [("src/main.c", main), ("src/a.h", "a"), ("x/a.h", "no"), ("inc/lib/b.h", "b"), ("c.h", "c"), ("time.h", "no")];
    let (unit, remarks) = read(&files);
    assert_eq!((&*unit.text, remarks), ("a\nb\nc\n", vec![]));
    assert_eq!(&unit.text[unit.inclusions[1].range.clone()], "b\n");
}

#[test]
fn a_file_that_is_missing_or_not_unique_is_a_remark() {
    let (unit, remarks) = read(&[("main.c", "#include \"mpi.h\"\n#include \"a.h\""), ("x/a.h", "x"), ("y/a.h", "y")]);
    assert_eq!((&*unit.text, unit.gaps.len()), ("", 0));
    assert_eq!((remarks.len(), remarks[0].at.line, &remarks[0].kind), (1, 2, &RemarkKind::MissingFile("a.h".into())));
}

#[test]
fn a_file_that_is_missing_inside_a_routine_is_a_gap() {
    assert_eq!(c_unit("void f() {\n#include \"body.inc\"\n}").gaps.len(), 1);
    assert!(c_unit("extern \"C\" {\n#include \"api.h\"\n}").gaps.is_empty());
}

#[test]
fn guards_keep_a_header_from_being_read_twice() {
    let main = "#include \"a.h\"\n#include \"b.h\"\n#include \"a.h\"\n#include \"b.h\"\n";
    let a = "/* A */\n#if !defined(GUARD)\n#define GUARD 1\n#include \"b.h\"\na\n#endif\n";
    let unit = read(&[("main.c", main), ("a.h", a), ("b.h", "#pragma once\n#include \"a.h\"\nb")]).0;
    assert_eq!((&*unit.text, unit.undecided.len(), unit.pragmas.len()), ("b\na\n", 0, 0));
}

#[test]
fn a_header_that_only_some_builds_have_read_is_read_again() {
    let main = "#ifdef X\n#include \"a.h\"\n#endif\n#include \"a.h\"\nY";
    let unit = read(&[("main.c", main), ("a.h", "#ifndef A_H\n#define A_H\n#define Y y\n#endif")]).0;
    assert_eq!((&*unit.text, unit.undecided.len()), ("y\n", 0));
}

#[test]
fn units_are_the_sources_and_the_headers_that_nobody_includes() {
    let files = [
        ("lone.h", ""),
        ("part.c", ""),
        ("a.h", ""),
        ("main.c", "#include \"a.h\"\n#include \"part.c\""),
        ("f.F90", "include 'f.h'"),
        ("f.h", ""),
    ];
    let mut preprocessor = preprocessor(&files, &[]);
    let units: Vec<u32> = std::iter::from_fn(|| preprocessor.next_c_unit()).map(|unit| unit.file.0).collect();
    assert_eq!(units, [3, 0]);
}
