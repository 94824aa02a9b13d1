use super::*;

#[test]
fn lines_keep_their_layout_and_comments() {
    let source = "#define N 100\r\n#define AT(i) a(i+1)\r\n  x = AT(N) // 'N' ! N isn't\r\n  !$acc update self(a(:N))\r\n!$ y = 1.eq.N";
    let unit = read(&[("a.F90", source)]).0;
    assert_eq!(unit.text, "  x = a(100+1) // 'N' ! N isn't\n  !$acc update self(a(:N))\n!$ y = 1.eq.100\n");
    let start = unit.text.find("self").unwrap();
    let span = unit.span(start..start + 4);
    assert_eq!((written(source, span), span.line), ("self", 4));
    assert_eq!(unit.expand("a(:N)", start).as_deref(), Some("a(:100)"));
}

#[test]
fn fixed_form_has_comments_and_continuation_marks() {
    let unit = read(&[("a.F", "#define N 1\nC N isn't\n      x = 'a\n     #N' +\n     1N\n")]).0;
    assert_eq!(unit.text, "C N isn't\n      x = 'a\n     #N' +\n     11\n");
}

#[test]
fn what_the_build_decides_gets_a_made_up_name() {
    let source = "#ifdef S\n#define T real*4\n#else\n#define T double precision\n#endif\n#ifndef N\n#define N 9\n#endif\nT :: a(N), n\n";
    let unit = read(&[("a.F90", source)]).0;
    assert_eq!(unit.text, "real(kind=build_t_0_4) :: a(build_n_0_7), n\n");
    assert_eq!(constants(&unit), [("build_t_0_4", None), ("build_n_0_7", None)]);
}

#[test]
fn variants_are_sides_if_they_are_whole_lines() {
    let unit = read(&[(
        "a.F90",
        "#ifdef A\n#define LOG(x) print *, x\n#else\n#define LOG(x)\n#endif\n  LOG(a)\nif (c) LOG(b)\n",
    )])
    .0;
    assert_eq!(sides(&unit), [["print*,a", ""]]);
    assert_eq!(unit.gaps.iter().map(|gap| gap.span.line).collect::<Vec<_>>(), [7]);
}
