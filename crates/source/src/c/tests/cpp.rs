use super::{assert_has, body, lowered};

fn cpp(declarations: &str, statements: &str) -> String {
    body("a.cpp", declarations, statements)
}

#[test]
fn what_looks_like_a_declaration_or_a_template_may_be_neither() {
    assert_has(&cpp("", "std::vector<double> a(n * n);"), "allocate_array(a, 0:((n * n) - 1))");
    assert_has(&cpp("", "if (n < 1 && n > (n)) return;"), "if ((n < 1) and (n > n))");
    assert_eq!(cpp("double &at(int);", "at(n) = 0;"), "missing:at(n)[0] = scalar()");
    assert_has(&cpp("", "auto rows = new double *[n];"), "rows: **r8 with rows = allocate((n * sizeof(*r8)))");
}

#[test]
fn a_reference_is_bound_to_the_very_element() {
    assert_has(&cpp("void g(double *&p) {}", "double **p = &u; g(*p);"), "g(&p[0])");
    assert_has(&cpp("", "const double &m = std::max(u[1], u[2]);"), "(scalar() ? &u[1] : &u[2])");
    assert_has(&cpp("", "double w; const double &m = n ? u[1] : w;"), "(n ? &u[1] : &w)");
}

#[test]
fn a_move_keeps_the_elements_of_a_vector() {
    assert_has(
        &cpp("", "std::vector<double> a, b = std::move(a), c = b;"),
        "move_array(a to b)\n  !declare c: vector<r8> with c = b",
    );
    assert_has(&cpp("", "std::vector<double> a, b; std::swap(a, b);"), "move_array(b to a), move_array(%1 to b)");
    let program = lowered(&[("a.cpp", "struct F { std::vector<double> v; }; F make() { F f; return f; }")]);
    assert_has(&program.display_function("make"), "return move_array(f.v to %1[0].v)");
}

#[test]
fn a_vector_that_grows_may_stay_where_it_is() {
    let lowered = cpp("", "std::vector<double> a; a.resize(n); a = {1, 2}; a.push_back(1);");
    assert_has(&lowered, "allocate_array(a, 0:(%1 - 1))");
    assert!(!lowered.contains("move_array"), "{lowered}");
}

#[test]
fn destructors_run_on_every_way_out() {
    let guard = "struct G { ~G() {} };";
    assert_has(&cpp(guard, "while (n) { G g; if (n) break; }"), "!~G(&g)\n      !jump L1\n  !~G(&g)");
    assert_has(&cpp(guard, "G g; return;"), "return ({~G(&g)}, 0)");
    assert_has(&cpp(guard, "try { G g; n = 1; } catch (...) {}"), "catch\n    !~G(&g)\n    !throw");
}

#[test]
fn a_library_throws_only_if_something_catches() {
    assert!(!cpp("", "std::vector<int> a; a.at(n) = 1;").contains("throw"));
    assert_has(&cpp("", "std::vector<int> a; try { a.at(n) = 1; } catch (...) {}"), "if scalar(); throw");
}

#[test]
fn overloads_follow_the_types_and_the_order_of_declarations() {
    let called = |text: &str| {
        let program = lowered(&[("a.cpp", text)]);
        let call = format!("{:?}", program.functions.iter().find(|function| function.name == "f").unwrap().body);
        (0..program.functions.len()).filter(|id| call.contains(&format!("FunctionId({id})"))).collect::<Vec<_>>()
    };
    assert_eq!(called("void g(const double *) {} void g(double *) {} void f(double *u) { g(u); }"), [1]);
    assert_eq!(called("void g(int) {} void g(double) {} void f(float x) { g(x); }"), [1]);
    assert_eq!(called("void g(int) {} void g(double) {} void f(real x) { g(x); }"), [0, 1]);
    assert_eq!(called("void g(long) {} void f() { g(1); } void g(int) {}"), [0]);
}

#[test]
fn a_virtual_call_reaches_every_override() {
    let program = lowered(&[(
        "a.cpp",
        "struct B { virtual void g() {} }; void f(B *b) { b->g(); } struct D : B { void g() {} };",
    )]);
    assert_eq!(program.display_block(&program.functions.last().unwrap().body), "!return g|g(%1)\n");
}

#[test]
fn a_lambda_captures_a_value_or_a_variable() {
    let text = "void f(double *u, double *v) { auto g = [=, &v] { u[0] = v[0]; }; g(); }";
    let program = lowered(&[("a.cpp", text)]);
    assert_has(&program.display_function("f"), "%1[0]. = &v, %1[0]. = u)\nlambda(&g)");
    assert_has(
        &program.display_function("lambda"),
        "v => %1[0].\n!declare u: &*r8 with u => &%1[0].\nu[0] = scalar(v[0])",
    );
}

#[test]
fn a_template_is_frozen_once_it_has_two_instances() {
    let frozen = |calls: &str| {
        let program = lowered(&[(
            "a.cpp",
            &format!("template <class T> void g(T *p) {{ p[0] = 1; }} void f(int *i, float *x) {{ {calls} }}"),
        )]);
        program
            .functions
            .iter()
            .filter(|function| function.name == "g")
            .map(|function| function.is_frozen)
            .collect::<Vec<_>>()
    };
    assert_eq!(frozen("g(x); g<float>(x);"), [false]);
    assert_eq!(frozen("g(x); g(i);"), [true, true]);
}

#[test]
fn a_function_with_structured_bindings_gets_no_directive() {
    let program = lowered(&[("a.cpp", "void f(double *u) { auto [p, k] = std::make_pair(u, 2); p[k] = 1; }")]);
    assert_has(&program.display_function("f"), "p => &%1.first");
    assert!(program.functions[0].is_frozen);
}

#[test]
fn streams_read_and_write_their_operands() {
    assert_eq!(cpp("", "std::cout << u[0] << std::endl;"), "scalar(u[0])");
    assert_eq!(cpp("", "std::cin >> u[n];"), "u[n] = scalar(u[n])");
}

#[test]
fn objects_and_templates_without_end_are_unreadable() {
    let mut doubling = "struct S0 { S0() {} ~S0() {} };".to_owned();
    for level in 1..=30 {
        doubling += &format!("struct S{level} {{ S{} x, y; }};", level - 1);
    }
    assert_has(&cpp(&doubling, "S30 s;"), "unreadable<an object with too many parts>");
    let endless = "template <int N> int g() { return g<N + 1>(); } template <class T> struct A { A<T *> *next; };";
    assert!(!lowered(&[("a.cpp", &format!("{endless} int f() {{ A<int> a; return g<0>(); }}"))]).remarks.is_empty());
}
