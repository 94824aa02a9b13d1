//! Which updates a patch adds or removes, and where it must not trust what it sees.

use offlens_model::program::{ArrayVerdict, ObstacleKind, RemarkKind};

use crate::{array, c_loop, c_main, facts_of, safe_lines};

/// The updates of the safe patch, without `#pragma omp target update`.
fn updates(path: &str, text: &str) -> Vec<String> {
    let facts = facts_of(path, text);
    let lines = safe_lines(&facts);
    lines.iter().filter_map(|line| Some(line.split_once(" update ")?.1.to_owned())).collect()
}

fn fortran_loop(declarations: &str, body: &str) -> String {
    format!(
        "program main\n{declarations}\ninteger :: i, n, step, steps\nreal(8), allocatable :: u(:)\n\
         read (*, *) n, steps\nallocate (u(n))\nu = 0\ndo step = 1, steps\n\
         !$omp target teams distribute parallel do map(tofrom: u)\ndo i = 1, n\nu(i) = u(i) + 1\nend do\n\
         {body}\nend do\nprint *, sum(u)\nend program\n"
    )
}

#[test]
fn an_element_whose_index_only_a_routine_knows_is_updated_in_that_routine() {
    let text = c_loop("void kick(double *p, int n) { int k = rand() % n; p[k] = 1; }", "kick(u, n);");
    assert_eq!(updates("a.c", &text), ["to(p[k:1])"]);
}

#[test]
fn a_halo_whose_width_is_a_variable_is_updated_alone() {
    let text = c_loop("", "for (int i = 0; i < argc; i++) u[i] = 0;");
    assert_eq!(updates("a.c", &text), ["to(u[0:argc]) if(argc > 0)"]);
}

#[test]
fn an_element_that_is_read_only_sometimes_is_updated_if_it_exists() {
    let text = c_loop("", "if (argc < n && u[argc] > 9) break;");
    assert_eq!(updates("a.c", &text), ["from(u[argc:1]) if(argc >= 0 && argc < n)"]);
    assert_eq!(updates("a.f90", &fortran_loop("", "if (u(2) > 9) u(2) = 0")), ["from(u(2:2))", "to(u(2:2))"]);
}

#[test]
fn an_index_that_could_divide_by_zero_is_not_put_in_a_directive() {
    let text = c_loop("", "if (argc > 0 && u[n / argc - 1] > 9) break;");
    assert!(updates("a.c", &text).iter().all(|update| !update.contains('/')));
}

#[test]
fn the_element_that_a_loop_tests_comes_down_after_the_kernel() {
    let text = c_main("", "while (steps-- > 0 && u[1] < 9) {\nKERNEL\n}");
    assert_eq!(updates("a.c", &text), ["from(u[1:1]) if(1 < n)"]);
}

#[test]
fn a_write_that_may_not_happen_needs_the_element_first() {
    assert_eq!(updates("a.c", &c_loop("", "u[3] = 0;")), ["to(u[3:1])"]);
    for write in
        ["#pragma omp masked filter(argc)\nu[3] = 0;", "(void)noexcept(u[3] = 0);", "#pragma omp task\nu[3] = 0;"]
    {
        assert_ne!(updates("a.cpp", &c_loop("", write)), ["to(u[3:1])"], "{write}");
    }
}

#[test]
fn a_type_of_unknown_width_gets_no_update_of_one_element() {
    let text = c_loop("typedef double pair __attribute__((vector_size(16)));", "*(pair *)u = *(pair *)(u + 4);");
    assert!(updates("a.c", &text).iter().all(|update| !update.contains(":1]")));
}

#[test]
fn the_length_of_an_array_type_is_read() {
    assert_eq!(updates("a.c", &c_loop("", "argc += sizeof(char[(int)u[1]]);")), ["from(u[1:1])"]);
}

#[test]
fn an_update_whose_condition_has_an_effect_stays() {
    let program = |condition: &str| {
        let update = format!("#pragma omp target update from(u[0:n]) if({condition})");
        let region = "#pragma omp target data map(tofrom: u[0:n])";
        c_main("", &format!("{region}\nfor (int step = 0; step < steps; step++) {{\nKERNEL\n{update}\n}}"))
    };
    let has_patch =
        |condition| facts_of("a.c", &program(condition)).groups.iter().any(|group| !group.safe_edits.is_empty());
    assert!(has_patch("argc % 2"));
    assert!(!has_patch("argc++ % 2"));
}

#[test]
fn no_braces_go_around_a_declaration() {
    for declaration in ["typedef double real;", "enum { WIDTH = 3 };", "struct point { int x; };", "static int calls;"]
    {
        let facts = facts_of("a.c", &c_main("", &format!("KERNEL\n{declaration}\nKERNEL")));
        assert!(safe_lines(&facts)[0].starts_with("#pragma omp target enter data"), "{declaration}");
    }
}

#[test]
fn an_array_of_characters_is_left_alone() {
    let text = fortran_loop("character(4) :: names(256)", "print *, names(3)")
        .replace("map(tofrom: u)", "map(tofrom: u, names)")
        .replace("u(i) = u(i) + 1", "names(i) = 'cell'");
    let verdict = array(&facts_of("a.f90", &text), "names").verdict.clone();
    assert!(matches!(verdict, ArrayVerdict::Blocked(obstacle) if obstacle.kind == ObstacleKind::NotPortable));
}

#[test]
fn members_that_one_directive_maps_get_one_region_or_none() {
    let program = |after_kernel: &str| {
        let body = format!(
            "struct grid g = {{u, calloc(n, 8)}};\nfor (int step = 0; step < steps; step++) {{\n\
             #pragma omp target map(tofrom: g.a[0:n], g.b[0:n])\nfor (int i = 0; i < n; i++) g.a[i] += g.b[i]++;\n\
             {after_kernel}\n}}"
        );
        facts_of("a.c", &c_main("struct grid { double *a, *b; };", &body))
    };
    assert_eq!(safe_lines(&program("")), ["#pragma omp target data map(tofrom: g.a[0:n]) map(to: g.b[0:n])"]);
    assert_eq!(safe_lines(&program("g.b = realloc(g.b, n * 8);")), [""; 0]);
}

#[test]
fn copies_that_cannot_be_followed_get_a_remark() {
    let remarks = |text: &str| facts_of("a.c", text).remarks.into_iter().map(|remark| remark.kind).collect::<Vec<_>>();
    let in_threads = "#pragma omp parallel\n#pragma omp single\nfor (int step = 0; step < steps; step++) {\nKERNEL\n}";
    assert_eq!(remarks(&c_main("", in_threads)), [RemarkKind::LaunchedByThreads]);
    assert_eq!(
        remarks(&c_main("", "double *v = 0;\nmemcpy(&u, &v, argc);\nKERNEL")),
        [RemarkKind::UnknownArray("u[0:n]".into())]
    );
}

#[test]
fn fortran_members_do_not_go_around_one_that_is_on_the_gpu_already() {
    let program = |before: &str| {
        let text = format!(
            "program main\ntype grid\nreal, allocatable :: a(:), b(:), c(:)\nend type\ntype(grid) :: g\ninteger :: n, step\n\
             read (*, *) n\nallocate (g%a(n), g%b(n), g%c(n), source=1.0)\n{before}\n\
             do step = 1, n\ncall add(g%a, g%c)\nend do\nprint *, g%a\ncontains\n\
             subroutine add(x, y)\nreal :: x(:), y(:)\n!$omp target map(tofrom: x) map(to: y)\nx(1) = x(1) + y(1)\n\
             !$omp end target\nend subroutine\nend program\n"
        );
        safe_lines(&facts_of("a.f90", &text)).join("\n")
    };
    assert!(program("").contains("map(tofrom: g%a) map(to: g%c)"));
    let beside_another = program("!$omp target enter data map(to: g%b)");
    assert!(!(beside_another.contains("g%a") && beside_another.contains("g%c")), "{beside_another}");
}

#[test]
fn a_clause_is_not_narrowed_if_its_array_moves_inside_the_construct() {
    let program = |inside: &str| {
        let text = format!(
            "program main\nreal, allocatable :: a(:), b(:)\ninteger :: n\nread (*, *) n\nallocate (a(n), source=1.0)\n\
             !$omp target data map(tofrom: a)\n{inside}\n!$omp end target data\nprint *, a\nend program\n"
        );
        facts_of("a.f90", &text).groups.iter().any(|group| !group.safe_edits.is_empty())
    };
    assert!(program("print *, n"));
    assert!(!program("call move_alloc(a, b)\ncall move_alloc(b, a)"));
}
