//! Broken and extreme source gets a remark and unknown effects, and never a panic or a hang.

use offlens_model::program::RemarkKind;

use super::{body, lower, lower_files};

fn routine(statements: &str) -> String {
    format!("subroutine s(a, n)\nreal a(n)\n{statements}\nend")
}

#[test]
fn what_cannot_be_parsed_has_unknown_effects() {
    let broken = [
        "a(1 = 2",
        "call t(a,, n)",
        "if (n > 0) then",
        "end do",
        "!$acc data copy(a)",
        "!$acc parallel loop\nn = 1",
        "!$omp target mapp(a)\n!$omp end target",
        "assign 10 to n",
        "a = 1 + &",
        "contains\nMACRO subroutine t\na = 0\nend subroutine",
    ];
    for statements in broken {
        let program = lower(&routine(statements));
        assert!(body(&program).contains("unreadable<") && body(&program).contains("(a"), "{statements}");
        assert!(matches!(program.remarks[0].kind, RemarkKind::Unreadable(_)), "{statements}");
    }
}

#[test]
fn deep_nesting_gets_a_remark() {
    const DEPTH: usize = 5000;
    let nested = [
        format!("{}{}", "if (n > 0) then\n".repeat(DEPTH), "end if\n".repeat(DEPTH)),
        format!("n = {}1{}", "(".repeat(DEPTH), ")".repeat(DEPTH)),
        format!("{}n = 1\n{}", "!$omp parallel\n".repeat(DEPTH), "!$omp end parallel\n".repeat(DEPTH)),
        format!("n = n{}", "%n".repeat(DEPTH)),
    ];
    for statements in nested {
        assert_eq!(lower(&routine(&statements)).remarks[0].kind, RemarkKind::NestedTooDeeply);
    }
}

#[test]
fn long_lists_are_not_deep() {
    const LENGTH: usize = 5000;
    let wide = [
        format!("n = n{}", " + n".repeat(LENGTH)),
        format!("a = a{}", " * a".repeat(LENGTH)),
        format!("if (n == 0) then\n{}end if", "else if (n == 1) then\na = 0\n".repeat(LENGTH)),
    ];
    for statements in wide {
        assert_eq!(lower(&routine(&statements)).remarks, []);
    }
}

#[test]
fn circles_end() {
    let modules = "module a\nuse b\ntype t\ntype(t) inner\nend type\nend\nmodule b\nuse a\nend\n";
    let files =
        [("a.f90", modules), ("s.f90", "subroutine s\nuse a\ninclude 'i.inc'\nend"), ("i.inc", "include 'i.inc'")];
    assert!(body(&lower_files(&files)).contains("files that include each other"));
    assert_eq!(lower("program s\ninclude 'main.F90'\nend").remarks.len(), 1);
}

#[test]
fn every_cut_of_a_file_can_be_lowered() {
    let text = "module m\n type t\n  real, pointer :: p(:) => null()\n contains\n  procedure :: f\n \
        end type\ncontains\nfunction f(x, n)\n  class(t) x\n#if A\n  !$acc kernels &\n  !$acc copy(x%p(1:n))\n#endif\n  do 1 i = 1, n\n\
        1 if (i > 2) x%p(i) = x%f(n) + sum([(j, j = 1, 3)]) ! é\n#if A\n  !$acc end kernels\n#endif\n end\nend";
    assert_eq!(lower(text).remarks, []);
    for (cut, _) in text.char_indices().skip(1) {
        assert!(!lower(&text[..cut]).remarks.is_empty() || text[..cut].ends_with("end"), "{}", &text[..cut]);
        lower_files(&[("a.f90", &text[cut..]), ("b.f", &text[..cut])]);
    }
}
