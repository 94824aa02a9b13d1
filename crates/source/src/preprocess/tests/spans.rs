use std::ops::Range;

use super::*;

fn range_of(unit: &Unit, text: &str) -> Range<usize> {
    let start = unit.text.find(text).unwrap_or_else(|| panic!("{text} is not in {}", unit.text));
    start..start + text.len()
}

#[test]
fn an_expansion_has_the_span_of_its_use() {
    let source = "#define BOTH(x) x = 1; x = 2\n\n  BOTH( a\n ); /* c */ b = 3;";
    let unit = c_unit(source);
    let both = range_of(&unit, "a = 1; a = 2;");
    assert_eq!((written(source, unit.span(both.clone())), unit.span(both.clone()).line), ("BOTH( a\n );", 3));
    assert!(unit.is_exact(both));
    assert!(!unit.is_exact(range_of(&unit, "a = 1;")));
    assert!(!unit.is_exact(range_of(&unit, "a = 2;")));
    let last = unit.span(range_of(&unit, "b = 3;"));
    assert_eq!((written(source, last), last.line), ("b = 3;", 4));
}

#[test]
fn a_pragma_keeps_its_continuations_and_comments() {
    let source = "for (;;)\r\n  #  pragma omp target /* a\r\n b */ \\ \r\n map(x) // c\r\n f();";
    let unit = c_unit(source);
    let pragma = &unit.pragmas[0];
    assert_eq!(pragma.raw, "#  pragma omp target /* a\r\n b */ \\ \r\n map(x)");
    assert_eq!(pragma.expanded.as_deref(), Some("#pragma omp target map(x)"));
    let statement = pragma.position..range_of(&unit, "f();").end;
    assert!(unit.is_exact(statement.clone()) && pragma.is_editable);
    assert_eq!(written(source, unit.span(statement)), &source[12..]);
}

#[test]
fn a_pragma_operator_cannot_be_edited() {
    let source =
        "#define N 8\n#define DO(x) _Pragma(#x)\n#define OMP(x) a = 1; DO(omp x)\nOMP(target map(a[0:N])) f();";
    let unit = c_unit(source);
    let pragma = &unit.pragmas[0];
    assert_eq!((&*pragma.raw, pragma.is_editable), ("#pragma omp target map(a[0:N])", false));
    assert_eq!(written(source, pragma.span), "OMP(target map(a[0:N]))");
    assert!(!unit.is_exact(range_of(&unit, "a = 1;")), "nothing may come between the pragma and its statement");
}

#[test]
fn a_range_over_two_files_is_not_exact() {
    let unit = read(&[("a.c", "x =\n#include \"b.h\"\n"), ("b.h", "1;")]).0;
    assert!(!unit.is_exact(0..unit.text.len()));
    assert_eq!(unit.span(range_of(&unit, "1;")).file, FileId(1));
}

#[test]
fn files_as_people_save_them_read_like_clean_ones() {
    let bytes = b"\xef\xbb\xbf#define N 2\r\nint a\\\r\nb[N]; /* \xe9 */\r\n\tchar *s = \"\xe9\";".to_vec();
    let unit =
        Preprocessor::new(&[File { path: "a.c".into(), bytes: bytes.clone(), syntax: Syntax::C }], &[]).unit(FileId(0));
    assert_eq!(without_blanks(&unit.text), "intab[N];char*s=\"?\";");
    let span = unit.span(range_of(&unit, "char *s = \"?\";"));
    assert_eq!((span.line, span.end as usize, bytes[span.start as usize]), (4, bytes.len(), b'c'));
}
