use super::{assert_has, body};

fn c(statements: &str) -> String {
    body("a.c", "", statements)
}

#[test]
fn a_place_with_effects_is_found_once() {
    assert_eq!(c("u[n] += v[n];"), "u[n] = scalar(u[n], v[n])");
    assert_eq!(c("u[n++] *= 2;"), "({declare %1: *r8 with %1 = &u[(n = (n + 1) - 1)]}, %1[0] = scalar(%1[0]))");
    assert_eq!(c("u++; --n; v = NULL;"), "u = &u[1]\nn = (n - 1)\nv = null");
}

#[test]
fn integers_are_followed_only_while_they_fit() {
    assert_eq!(c("n = (long)n * 010 + (1 << 4);"), "n = ((n * 8) + 16)");
    assert_eq!(c("n = (char)n; n = n * 0.5;"), "n = scalar(n)\nn = scalar(n)");
    assert_eq!(c("n = (n - 1u) % 7;"), "n = scalar((n - 1))");
    assert_eq!(c("n = n < 3 ? n : 3;"), "n = (n min 3)");
    assert_has(&c("struct { unsigned k : 2; } b; n = b.k;"), "n = scalar(b.k)");
}

#[test]
fn a_test_for_null_keeps_its_sense() {
    assert_eq!(
        c("n = !u; n = 0 != u; n = u && v;"),
        "n = (u == null)\nn = (u != null)\nn = ((u != null) and (v != null))"
    );
}

#[test]
fn names_in_brackets_are_casts_only_if_they_are_types() {
    assert_eq!(c("n = 8 / (n) * (n) - (n) * (n);"), "n = (((8 / n) * n) - (n * n))");
    assert_eq!(
        body("a.c", "typedef double *P; typedef int I;", "v = (P)&u[1]; n = 2 * (I)-n;"),
        "v = &u[1]\nn = (2 * (0 - n))"
    );
}

#[test]
fn addresses_that_cannot_be_followed_are_endangered() {
    assert_eq!(c("n = (long)u;"), "n = scalar(AddressLost(u))");
    assert_has(&c("u = (double *)(long)n;"), "unreadable<a number that is used as a pointer>(u, n)");
    assert_has(&c("union { double *d; char *c; } p; p.d = u;"), "Overlaid(&p)[0].d = Overlaid(u)");
    assert_has(&c("struct A { double *p; } a; struct B { double *q; } *b = (struct B *)&a;"), "b = Overlaid(&a)");
    assert_has(&body("a.c", "void g(int k, ...) {}", "g(1, u);"), "library:va_arg(u)");
}

#[test]
fn a_loop_counts_only_if_its_body_leaves_the_count_alone() {
    assert_has(&c("for (int i = n; i > 0; i -= 2) u[i] = 0;"), "loop i from n to 1 by -2");
    for statements in ["i++;", "n--;", "int *p = &i;"] {
        assert_has(
            &c(&format!("for (int i = 0; i < n; i++) {{ {statements} }}")),
            "loop while (i < n) advance i = (i + 1)",
        );
    }
    assert_has(&c("for (unsigned i = n; i >= 0; i--) ;"), "loop while");
}

#[test]
fn a_switch_is_a_chain_unless_a_case_falls_through() {
    assert_eq!(
        c("switch (n) { default: v[0] = 1; break; case 1: case 2: u[0] = 1; }"),
        "if ((n == 1) or (n == 2))\n  u[0] = scalar()\nelse\n  v[0] = scalar()"
    );
    assert_has(
        &c("switch (n) { case 1: u[0] = 1; case 2: break; }"),
        "!L1:\n  u[0] = scalar()\n  !L2:\n  !jump L3\n  !L3:",
    );
}

#[test]
fn lists_fill_what_they_name_and_zero_the_rest() {
    assert_has(&c("struct { int k; double *p, *q; } s = {.q = u, .k = 2};"), "(s.p = null, s.q = u, s.k = 2)");
    assert_has(&c("double *t[2][2] = {u, v, v, u};"), "(&(&t)[1])[1] = u");
    assert_has(&c("int t[8] = {n};"), "(&t)[0] = n, Overwrite(&(&t)[1], (7 * sizeof(i4)))");
}

#[test]
fn the_bound_of_an_array_is_kept_from_its_declaration() {
    assert_has(&c("double (*g)[n] = (void *)u; n = 1;"), "!declare %1: i8 with %1 = n\n  !declare g: *[%1]r8");
}

#[test]
fn exit_runs_the_handlers_and_stops() {
    assert_eq!(c("if (n) exit(1);"), "if n\n  stop");
    assert_has(&body("a.c", "void bye(void) {}", "atexit(bye); exit(0);"), "!exit()\n  !stop");
}

#[test]
fn what_is_not_understood_is_unreadable() {
    assert_eq!(c("asm(\"\" : : \"r\"(v)); u[0] = 1;"), "unreadable<assembly code>(v)\nu[0] = scalar()");
    assert_has(&c("SWAP_BUFFERS;"), "(u, v, n)");
    for (statements, what) in [
        ("u[0] = ;", "this syntax"),
        ("goto in; if (n) { in:; }", "a jump into a block"),
        ("setjmp(0);", "`setjmp`"),
        ("int k __attribute__((unused, cleanup(g)));", "the attribute `cleanup`"),
        ("#pragma omp target\nu[0] = ;", "this syntax, in code that contains offload directives"),
    ] {
        assert_eq!(c(statements), format!("!return unreadable<{what}>(u, v, n)"));
    }
    assert_has(&body("a.c", "static void g(void) {}", "g(); u[0] = ;"), "library:unread code(@g)");
}

#[test]
fn deep_nesting_is_a_remark_and_a_long_sum_is_not() {
    let deep = [
        format!("n = {}n{};", "(-".repeat(5000), ")".repeat(5000)),
        format!("{}{}", "if (n) {".repeat(5000), "}".repeat(5000)),
        format!("{}u[0] = 1;", "if (n) ".repeat(140)),
        format!("n = {}n;", "n = ".repeat(150)),
    ];
    for statements in deep {
        assert_has(&c(&statements), "unreadable<code that is nested too deeply>");
    }
    assert!(!c(&format!("u[0] = 1{};", " + v[1]".repeat(400))).contains("unreadable"));
}
