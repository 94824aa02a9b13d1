use super::*;

#[test]
fn arguments_are_expanded_and_rescanned() {
    assert_gives("#define TWICE(x) ((x)+(x))\n#define F TWICE\nF(TWICE(a))", "((((a)+(a)))+(((a)+(a))))");
    assert_gives("#define f(a) a*g\n#define g(a) f(a)\nf(2)(9)", "2*9*g");
    assert_gives("#define F(x) x\nint F; F\n(1)", "int F; 1");
}

#[test]
fn a_macro_is_not_expanded_inside_itself() {
    assert_gives("#define a a + b\n#define b a * 2\na", "a + a * 2");
    assert_gives("#define ID(x) x\n#define z z[0]\nID(ID(z))", "z[0]");
}

#[test]
fn pasting_and_quoting_follow_the_standard() {
    assert_gives("#define t(x,y,z) x ## y ## z\nt(1,2,3) t(,4,5) t(6,,7) t(8,9,) t(,,) t(a,,)", "123 45 67 89 a");
    assert_eq!(c_unit("#define S(x) #x\nS(a  +\"b\\n\")").text, "\"a +\\\"b\\\\n\\\"\"\n");
    assert_eq!(c_unit("#define MINUS -\n#define NEG(x) -x\n-MINUS 1; NEG(-1)").text, "- - 1; - -1\n");
}

#[test]
fn variadic_macros_may_get_no_arguments() {
    assert_gives("#define P(f, ...) g(f, ## __VA_ARGS__)\nP(1) P(1, 2, 3)", "g(1) g(1,2,3)");
    assert_gives("#define P(f, ...) g(f __VA_OPT__(,) __VA_ARGS__)\nP(1) P(1, (2, 3))", "g(1) g(1,(2,3))");
    assert_gives("#define P(rest...) g(rest)\nP() P(1, 2)", "g() g(1,2)");
    assert_gives("#define P(a, ...) g(1, a ## __VA_ARGS__)\nP()", "g(1,)");
}

#[test]
fn an_integer_stays_a_name() {
    let unit = c_unit("#define N 1000\n#define M (N / 8 + 0x10)\n#define UNUSED 1\nint a[M];");
    assert_eq!(unit.text, "int a[M];\n");
    assert_eq!(constants(&unit), [("N", Some(1000)), ("M", Some(141))]);
}

#[test]
fn a_body_without_brackets_keeps_its_meaning() {
    assert_gives("#define N 10+2\n2*N", "2*10+2");
    assert_gives("#define N (1)+(2)\n2*N", "2*(1)+(2)");
    assert_gives("#define N (0u - 1)\nN", "(0u-1)");
}

#[test]
fn a_name_with_two_meanings_is_expanded() {
    assert_gives("#define N 1\nN\n#undef N\n#define N 2\nN", "1 2");
    assert_gives("int N;\n#define N 1\nN", "int N; 1");
    assert_gives("#define A 1\n#define B (A+1)\nB\n#undef A\n#define A 2\n", "(1+1)");
}

#[test]
fn a_constant_is_pasted_by_its_value() {
    assert_gives("#define N 3\n#define CAT(a,b) a##b\n#define XCAT(a,b) CAT(a,b)\nCAT(f,N) XCAT(f,N)", "fN f3");
}

#[test]
fn a_macro_can_be_saved_and_restored() {
    assert_gives("#define X a\n#pragma push_macro(\"X\")\n#undef X\nX\n#pragma pop_macro(\"X\")\nX", "X a");
}

#[test]
fn comments_and_strings_hide_macros_and_directives() {
    assert_gives(
        "#define X y\n/* X\n#undef X\n*/ \"X // \" X // X \\\n X\n'\"' R\"(X\n#if)\"",
        "\"X // \" y '\"' R\"(X\n#if)\"",
    );
}

#[test]
fn a_piece_of_a_directive_is_expanded_with_the_macros_of_its_place() {
    let unit = c_unit("#define N 4\n#define ALL a[0:N]\n#pragma omp target map(ALL)\n#undef ALL\n#define ALL b\nx;");
    assert_eq!(unit.expand("ALL", unit.pragmas[0].position).as_deref(), Some("a[0:N]"));
    assert_eq!(unit.pragmas[0].expanded.as_deref(), Some("#pragma omp target map(a[0:N])"));
    assert_eq!(constants(&unit), [("N", Some(4))]);
}
