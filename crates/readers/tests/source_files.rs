//! Whole source files, as opposed to source that is pasted beside a log.

use offlens_model::{Language, Profile, SourceFile, Statement, limits};
use offlens_readers::read;

fn only_source(profile: &Profile) -> &SourceFile {
    let [source] = &profile.sources[..] else { panic!("{:?}", profile.sources) };
    source
}

fn texts(source: &SourceFile) -> Vec<&str> {
    source.lines.iter().map(|line| &*line.text).collect()
}

#[test]
fn a_file_keeps_its_path_and_bytes_and_is_not_cleaned_like_a_log() {
    let text = "\u{feff}// “quoted” – dash\r\nint f(int n) {\r\n\treturn n\r\n> 2 ?\r\n10: 20;\r\n}\r\n";
    let profile = read("../src/solver/f.c", text.as_bytes()).unwrap();
    let source = only_source(&profile);
    assert_eq!(source.name.as_deref(), Some("../src/solver/f.c"));
    assert_eq!(source.exact_bytes.as_deref(), Some(text.as_bytes()));
    assert_eq!(texts(source), ["// “quoted” – dash", "int f(int n) {", "\treturn n", "> 2 ?", "10: 20;", "}"]);
    assert_eq!((profile.inputs[0].lines_read, profile.inputs[0].lines_not_understood), (6, 0));
}

#[test]
fn latin_1_is_shown_as_text_and_kept_as_bytes() {
    let bytes = b"! Z\xfcrich\nprogram p\ndo i = 1, 3\nend do\nend";
    let profile = read("p.F90", bytes).unwrap();
    let source = only_source(&profile);
    assert_eq!(source.exact_bytes.as_deref(), Some(&bytes[..]));
    assert_eq!((texts(source)[0], source.lines[2].kind), ("! Zürich", Statement::Loop));
    assert_eq!(source.language, Some(Language::Fortran));
}

#[test]
fn a_table_in_a_comment_is_read_and_the_file_is_still_source() {
    let text =
        "// Time(%)  Time  Calls  Avg  Min  Max  Name\n// 100.00%  2.0ms  2  1.0ms  1.0ms  1.0ms  add(int)\nint n;\n";
    let profile = read("add.cu", text.as_bytes()).unwrap();
    assert_eq!(profile.sections[0].gpu.kernels[0].launches, 2);
    assert_eq!(only_source(&profile).exact_bytes.as_deref(), Some(text.as_bytes()));
}

#[test]
fn a_log_or_a_numbered_listing_with_the_name_of_a_source_file_is_a_paste() {
    let log = read("trace.f90", b"ACC: Execute kernel k from a.f90:1\n").unwrap();
    assert_eq!((log.sections.len(), log.sources.len()), (1, 0));

    let listing = read("p.f90", b"1\tprogram p\n2\tdo i = 1, 3\n3\tend do\n4\tend\n").unwrap();
    let source = only_source(&listing);
    assert_eq!((texts(source)[0], source.name.as_deref(), &source.exact_bytes), ("program p", Some("p.f90"), &None));
}

#[test]
fn a_file_past_the_size_limit_is_refused_and_one_past_the_line_limit_keeps_its_bytes() {
    let error = read("big.c", &vec![b'\n'; limits::SOURCE_FILE_BYTES + 1]).unwrap_err();
    assert!(error.0.contains("limit of 16 MiB"), "{error}");

    let text = "int n;\n".repeat(limits::SOURCE_LINES + 1);
    let profile = read("long.c", text.as_bytes()).unwrap();
    let source = only_source(&profile);
    assert_eq!((source.lines.len(), source.exact_bytes.as_deref()), (limits::SOURCE_LINES, Some(text.as_bytes())));
    assert!(profile.inputs[0].notes[0].text.contains("limit of 100,000 lines"));
}
