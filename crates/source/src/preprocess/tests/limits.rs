use super::*;

fn first_gap(source: &str) -> String {
    let (unit, remarks) = read(&[("main.c", source)]);
    assert!(!remarks.is_empty());
    unit.gaps[0].what.clone()
}

#[test]
fn a_macro_that_doubles_is_stopped() {
    let definitions: String = (1..60).map(|n| format!("#define M{n} M{0} M{0}\n", n - 1)).collect();
    assert_eq!(first_gap(&(definitions + &"M59\n".repeat(1000))), "the macro `M59`, which expands to too much code");
}

#[test]
fn deep_nesting_is_stopped() {
    let calls = format!("#define F(x) x\n{}1{}", "F(".repeat(100), ")".repeat(100));
    assert_eq!(first_gap(&calls), "the macro `F`, which is nested too deeply");
    let chain: String = (1..1000).map(|n| format!("#define M{n} M{}\n", n - 1)).collect();
    assert_eq!(first_gap(&(chain + "M999")), "the macro `M999`, which is nested too deeply");
    assert_eq!(first_gap(&"#if A\n".repeat(10_000)), "an `#if` that is nested too deeply");
    assert_eq!(sides(&c_unit(&format!("#if {}1\na\n#endif", "(".repeat(100_000)))), [["a", ""]]);
}

#[test]
fn a_file_that_includes_itself_is_stopped() {
    assert_eq!(first_gap("#include \"main.c\"\n#include \"main.c\"\n"), "an `#include` that is nested too deeply");
}

#[test]
fn broken_lines_are_gaps() {
    assert_eq!(first_gap("#endif"), "an `#endif` without its `#if`");
    assert_eq!(first_gap("#if 1"), "an `#if` without its `#endif`");
    assert_eq!(first_gap("#define F(1) x"), "this `#define`");
    assert_eq!(
        first_gap("#define F(x) x\nF(1, 2)"),
        "the macro `F`, which is used in a way that does not match its definition"
    );
    assert_eq!(first_gap("a /* b"), "a comment or a string that never ends");
}
