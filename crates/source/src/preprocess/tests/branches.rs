use super::*;

fn either(first: &str, second: &str, code: &str) -> String {
    format!("#ifdef A\n#define {first}\n#else\n#define {second}\n#endif\n{code}")
}

#[test]
fn the_program_and_the_given_macros_decide() {
    assert_gives("#define V 2\n#if V == 1\na\n#elif V * 2 == 4 || OTHER\nb\n#else\nc\n#endif", "b");
    assert_gives("#if 0\n#if X\ndon't\n#else\n#error\n#endif\n#endif\n#ifdef __cplusplus\na\n#endif", "");
    assert_gives("#undef X\n#if X || defined(X) || (0 && Y)\na\n#endif", "");
    let unit =
        preprocessor(&[("a.cpp", "#if X > 1 && defined __cplusplus\na[X]\n#endif")], &[("X", "2")]).unit(FileId(0));
    assert_eq!((&*unit.text, constants(&unit)), ("a[X]\n", vec![("X", Some(2))]));
}

#[test]
fn an_undecided_branch_keeps_its_sides() {
    let source = "x;\n#if A\na;\n#ifdef B\nb;\n#endif\n#elif 0\nc;\n#elif C\nd;\n#endif /* A */\ny;";
    let unit = c_unit(source);
    assert_eq!(sides(&unit), [vec!["a;b;", "d;", ""], vec!["b;", ""]]);
    assert_eq!(written(source, unit.undecided[1].span), "#ifdef B\nb;\n#endif");
    assert_eq!(unit.undecided[0].span.line, 2);
}

#[test]
fn a_side_knows_its_condition_and_not_the_other_sides() {
    let unit = c_unit("#ifdef A\n#define X a\n#ifndef A\nno\n#endif\nX\n#else\nX\n#endif");
    assert_eq!(sides(&unit), [["a", "X"]]);
}

#[test]
fn only_the_one_model_of_the_files_counts_as_switched_on() {
    let question = "#ifdef _OPENMP\na;\n#endif\n#pragma omp target\n";
    assert!(c_unit(question).undecided.is_empty());
    assert_eq!(sides(&read(&[("a.c", question), ("b.c", "#pragma acc kernels")]).0), [["a;", ""]]);
}

#[test]
fn a_default_is_a_constant_that_is_not_known() {
    let unit = read(&[
        ("a.c", "#include \"n.h\"\n#define M (N+1)\nM\n#if N > 5\nb\n#endif"),
        ("n.h", "#ifndef N\n#define N 1\n#endif"),
    ])
    .0;
    assert_eq!((&*without_blanks(&unit.text), constants(&unit)), ("(N+1)b", vec![("N", None)]));
    assert_eq!(sides(&unit), [["b", ""]]);
}

#[test]
fn a_default_that_is_a_product_keeps_its_meaning() {
    let unit = c_unit("#ifndef N\n#define N 4*256\n#endif\nx/N");
    assert_eq!(without_blanks(&unit.text), "x/build_n_0_2a*build_n_0_2b");
    assert!(unit.constants.iter().all(|constant| constant.value.is_none() && !constant.is_nameable));
}

#[test]
fn variants_that_are_alike_become_one() {
    let unit = c_unit(&either("REAL float", "REAL long double", "REAL x;"));
    assert_eq!(
        (&*unit.text, &*unit.number_types[0].name, unit.number_types[0].is_integer),
        ("REAL x;\n", "REAL", false)
    );
    assert_gives(&either("DT 1", "DT 0.5f", "DT"), "0.5f");
    assert_gives(&either("R __restrict__", "R", "int *R p;"), "int *p;");
    assert_gives(&either("I static inline __attribute__((hot))", "I static", "I int f();"), "static int f();");
    assert_gives(&either("X a", "X a", "X"), "a");
}

#[test]
fn expressions_become_a_choice() {
    assert_gives(&either("ROOT sqrtf", "ROOT sqrt", "y = ROOT(x);"), "y = (0.5 ? sqrtf(x) : sqrt(x));");
    assert_gives("#ifdef A\n#define AT(i) a[i]\n#endif\nAT(1)", "(0.5 ? a[1] : AT(1))");
}

#[test]
fn statements_become_sides() {
    let unit = c_unit(&either("SET(x) x = 1", "SET(x)", "{ SET(a); if (c) SET(b); }"));
    assert_eq!(without_blanks(&unit.text), "{a=1;;if(c){b=1;;}}");
    assert_eq!(sides(&unit), [["a=1;", ";"], ["b=1;", ";"]]);
    assert_eq!(sides(&c_unit(&either("KEEP static", "KEEP", "KEEP int x;"))), [["static", ""]]);
    let two_statements = c_unit(&either("SET a = 1; b = 2", "SET", "if (c) SET;"));
    assert!(!two_statements.text.contains('{'));
}

#[test]
fn a_pasted_variant_is_a_gap() {
    let unit = c_unit(&either("D 2", "D 3", "#define CAT(a,b) a##b\n#define XCAT(a,b) CAT(a,b)\nXCAT(f,D)();"));
    assert_eq!(unit.gaps[0].what, "the macro `XCAT`, which the build defines in several ways");
}

#[test]
fn no_build_takes_a_side_with_an_error() {
    assert_gives("#if A\n#define X a\n#else\n#error no\n#endif\nX", "a");
}

#[test]
fn a_fallback_for_a_system_macro_is_its_meaning() {
    assert_gives("#ifndef MIN\n#define MIN(a,b) (a<b?a:b)\n#endif\nMIN(x,y)", "(x<y?x:y)");
}

#[test]
fn a_name_that_is_a_macro_in_some_builds_keeps_its_other_meaning() {
    assert_gives("#ifdef A\n#define n 100\n#else\nint n;\n#endif\nx = n;", "int n; x = (0.5 ? 100 : n);");
    assert_gives("#ifdef A\n#define dt 0.25\n#else\ndouble dt;\n#endif\nx = dt;", "double dt; x = (0.5 ? 0.25 : dt);");
    assert_gives("#ifdef A\n#define trace\n#endif\ntrace(a);", "(0.5 ? (a) : trace(a));");
    assert_gives("#ifdef A\n#define R __restrict__\n#endif\nint *R p;", "int *p;");
}
