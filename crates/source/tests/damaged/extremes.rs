//! Programs that nest, repeat or refer to themselves far more than real ones do.

use offlens_model::program::ProgramFacts;

use crate::{SourceFile, examine_soundly};

/// Just inside the limits on nesting, where the most stack is used, and far beyond them.
const DEPTHS: [usize; 4] = [15, 30, 90, 3000];

/// Text that grows with a depth. In `opening` and `closing`, `@` is the level, and `~` the level before.
struct Shape {
    name: &'static str,
    opening: &'static str,
    middle: &'static str,
    closing: &'static str,
}

const fn shape(name: &'static str, opening: &'static str, middle: &'static str, closing: &'static str) -> Shape {
    Shape { name, opening, middle, closing }
}

impl Shape {
    /// `@` in the middle is the depth.
    fn text(&self, depth: usize) -> String {
        let at =
            |text: &str, level: usize| text.replace('@', &level.to_string()).replace('~', &(level - 1).to_string());
        let opening: String = (1..=depth).map(|level| at(self.opening, level)).collect();
        let closing: String = (1..=depth).rev().map(|level| at(self.closing, level)).collect();
        opening + &at(self.middle, depth) + &closing
    }
}

/// A time loop whose kernel copies `a`, and in which `statement` runs on the CPU.
fn c_program(declarations: &str, statement: &str) -> String {
    format!(
        "#include <stdlib.h>\nint g(int x) {{ return x + 1; }}\nvoid f0(double *a) {{ a[1] = 2; }}\n{declarations}\n\
         int main(int n, char **words) {{\n  double *a = calloc(n, 8), *p = a;\n  int k = 0, index[4] = {{0}};\n\
         for (int step = 0; step < n; step++) {{\n#pragma omp target teams loop map(a[0:n])\n\
         for (int i = 0; i < n; i++) a[i] += 1;\n{statement}\n  }}\n  return a[0] + k;\n}}\n"
    )
}

fn fortran_program(declarations: &str, statement: &str) -> String {
    format!(
        "subroutine f0(a)\nreal :: a(*)\na(1) = 2\nend\n{declarations}\nprogram main\nreal, allocatable :: a(:)\n\
         integer :: n, k, step, places(4)\nread *, n, k, places\nallocate (a(n))\ndo step = 1, n\n\
         !$acc kernels copy(a)\na = a + 1\n!$acc end kernels\n{statement}\nend do\nprint *, a, k\nend\n"
    )
}

fn examine(label: &str, path: &str, text: String) -> ProgramFacts {
    examine_soundly(&format!("{label} in {path}"), &[SourceFile { path: path.to_owned(), bytes: text.into_bytes() }])
}

/// The CPU writes `a` somewhere in each of these. So a patch must copy it in the loop, however little was understood.
fn assert_write_is_not_missed(label: &str, path: &str, text: String) {
    let facts = examine(label, path, text);
    for edits in facts.groups.iter().map(|group| &group.safe_edits).filter(|edits| !edits.is_empty()) {
        let adds = |word: &str| edits.iter().any(|edit| edit.text.contains(word));
        assert!(adds("update") || !adds(" data "), "{label} in {path}: {edits:?}");
    }
    assert!(
        !facts.groups.is_empty() || !facts.remarks.is_empty(),
        "{label} in {path} gives neither copies nor a remark"
    );
}

#[test]
fn c_statements_nest() {
    let shapes = [
        shape("blocks", "{", "a[1] = 2;", "}"),
        shape("conditions", "if (k < @) ", "a[1] = 2;", ""),
        shape("else if", "if (k == @) k++; else ", "a[1] = 2;", ""),
        shape("loops", "for (int i@ = 0; i@ < n; i@++) { k += i@; ", "a[1] = 2;", "}"),
        shape("while", "while (k++ < n) ", "a[k] = 2;", ""),
        shape("switches", "switch (k) { case @: ", "a[1] = 2;", "}"),
        shape("labels", "l@: ", "a[1] = 2;", ""),
        shape("jumps back", "l@: k++; ", "a[k] = 2;", "if (k < n) goto l@;"),
        shape("regions", "\n#pragma omp target data map(k)\n{", "a[1] = 2;", "}"),
        shape("directives", "\n#pragma omp parallel\n", "a[1] = 2;", ""),
        shape("builds", "\n#ifdef B@\nk++;\n", "a[1] = 2;", "\n#endif\n"),
        shape("branches in a row", "if (g(k) % @) p = a + @; else k += k + n;\n", "*p = 2;", ""),
        shape("squares", "k = k * k + n * step + @;\n", "a[k] = 2;", ""),
        shape("halves", "k = (k + n) / 2 + k % @;\n", "a[k] = 2;", ""),
        shape("unclosed", "{(", "a[1] = 2;", ""),
    ];
    for (shape, depth) in shapes.iter().flat_map(|shape| DEPTHS.map(|depth| (shape, depth))) {
        for path in ["main.c", "main.cpp"] {
            assert_write_is_not_missed(&format!("{depth} {}", shape.name), path, c_program("", &shape.text(depth)));
        }
    }
}

#[test]
fn c_expressions_nest() {
    let shapes = [
        shape("brackets", "(", "k", ")"),
        shape("sums", "k + ", "k", ""),
        shape("products", "(k + n + step + @) * ", "k", ""),
        shape("negations", "!", "k", ""),
        shape("casts", "(int)", "k", ""),
        shape("choices", "k ? @ : ", "k", ""),
        shape("conjunctions", "k++ && ", "k", ""),
        shape("assignments", "k += ", "k", ""),
        shape("updates of elements", "index[", "k", "] += 1"),
        shape("commas", "k++, ", "k", ""),
        shape("subscripts", "index[", "k", "]"),
        shape("calls", "g(", "k", ")"),
        shape("library calls", "memcmp(index, index, ", "k", ")"),
        shape("statement expressions", "({", "k", ";})"),
        shape("lambdas", "[&]{ return ", "k", ";}()"),
    ];
    for (shape, depth) in shapes.iter().flat_map(|shape| DEPTHS.map(|depth| (shape, depth))) {
        for path in ["main.c", "main.cpp"] {
            let statement = format!("a[{}] = 2;", shape.text(depth));
            assert_write_is_not_missed(&format!("{depth} {}", shape.name), path, c_program("", &statement));
        }
        let directive = format!("#pragma omp target update to(a[0:{}])\n", shape.text(depth));
        examine(&format!("{depth} {} in a clause", shape.name), "main.c", c_program("", &directive));
    }
}

#[test]
fn c_declarations_build_on_each_other() {
    let shapes = [
        ("", shape("calls", "void f@(double *a) { f~(a); }\n", "", ""), "f@(a);"),
        ("", shape("doubling calls", "void f@(double *a) { f~(a); f~(a + @); }\n", "", ""), "f@(a);"),
        (
            "",
            shape(
                "calls in loops",
                "void f@(double *a) { for (int i = 0; i < a[0]; i++) if (i) f~(a + i); }\n",
                "",
                "",
            ),
            "f@(a);",
        ),
        (
            "void r(double *a);",
            shape("recursion", "void f@(double *a) { f~(a); r(a); }\n", "void r(double *a) { f@(a); }", ""),
            "r(a);",
        ),
        ("#define M0 a[1] = 2;\n", shape("doubling macros", "#define M@ M~ M~\n", "", ""), "M@"),
        ("typedef int T0;", shape("pointer types", "typedef T~ *T@;\n", "", ""), "T@ t; a[1] = 2;"),
        ("typedef int T0;", shape("array types", "typedef T~ T@[2];\n", "", ""), "T@ t; a[sizeof t] = 2;"),
        (
            "struct S0 { double *p; };",
            shape("doubling records", "struct S@ { struct S~ x, y; };\n", "", ""),
            "struct S@ s, t; s = t; a[1] = 2;",
        ),
        (
            "struct S0 { S0() {} ~S0() {} };",
            shape("doubling objects", "struct S@ { S~ x, y; };\n", "", ""),
            "S@ s, t = s; a[1] = 2;",
        ),
        (
            "struct S0 { int x; };",
            shape("base classes", "struct S@ : S~ { virtual void m() {} };\n", "", ""),
            "S@ s; s.m(); a[s.x] = 2;",
        ),
        ("enum { E0 };", shape("constants", "enum { E@ = E~ + E~ + 1 };\n", "", ""), "a[E@] = 2;"),
        ("", shape("inner records", "struct S@ {", "int x;", "} s@;"), "a[1] = 2;"),
        ("", shape("namespaces", "namespace n@ {", "int x;", "}"), "a[1] = 2;"),
        ("int ", shape("declarators", "(*", "x", ")"), "a[1] = 2;"),
        ("int x[] = ", shape("initialisers", "{", "1", "}"), "a[1] = 2;"),
        ("", shape("template arguments", "std::vector<", "int", ">"), "a[1] = 2;"),
        ("template <class T> void t(T x) { t(&x); }", shape("endless templates", "", "", ""), "t(a); a[1] = 2;"),
        ("template <int N> struct S { S<N + 1> s; };", shape("endless classes", "", "", ""), "S<0> s; a[1] = 2;"),
        (
            "struct S : S { struct S s; }; typedef T T;",
            shape("records in themselves", "", "", ""),
            "struct S s, t; s = t; a[1] = 2;",
        ),
    ];
    for ((first, shape, statement), depth) in shapes.iter().flat_map(|shape| DEPTHS.map(|depth| (shape, depth))) {
        for path in ["main.c", "main.cpp"] {
            let program =
                c_program(&format!("{first}{};", shape.text(depth)), &statement.replace('@', &depth.to_string()));
            assert_write_is_not_missed(&format!("{depth} {}", shape.name), path, program);
        }
    }
}

#[test]
fn fortran_statements_nest() {
    let shapes = [
        shape("blocks", "block\n", "a(1) = 2\n", "end block\n"),
        shape("conditions", "if (k < @) then\n", "a(1) = 2\n", "end if\n"),
        shape("conditions on one line", "if (k < @) ", "a(1) = 2\n", ""),
        shape("else if", "if (k == @) then\nk = 1\nelse ", "\na(1) = 2\nend if\n", ""),
        shape("loops", "do i@ = 1, n\nk = k + i@\n", "a(k) = 2\n", "end do\n"),
        shape("loops with one label", "do 10 i@ = 1, n\n", "10 a(1) = 2\n", ""),
        shape("selections", "select case (k)\ncase (@)\n", "a(1) = 2\n", "end select\n"),
        shape("masks", "where (a > @)\n", "a = 2\n", "end where\n"),
        shape("associations", "associate (a => a(2:))\n", "a(1) = 2\n", "end associate\n"),
        shape("jumps back", "@ k = k + 1\n", "a(k) = 2\n", "if (k < n) goto @\n"),
        shape("regions", "!$acc data copy(places)\n", "a(1) = 2\n", "!$acc end data\n"),
        shape("builds", "#ifdef B@\nk = k + 1\n", "a(1) = 2\n", "#endif\n"),
        shape("unclosed", "do\n", "a(1) = 2\n", ""),
    ];
    for (shape, depth) in shapes.iter().flat_map(|shape| DEPTHS.map(|depth| (shape, depth))) {
        assert_write_is_not_missed(
            &format!("{depth} {}", shape.name),
            "main.F90",
            fortran_program("", &shape.text(depth)),
        );
    }
}

#[test]
fn fortran_expressions_nest() {
    let shapes = [
        shape("brackets", "(", "k", ")"),
        shape("sums", "k + ", "k", ""),
        shape("powers", "k ** ", "k", ""),
        shape("squares", "(", "k + n", ") ** 2"),
        shape("signs", "-(", "k", ")"),
        shape("negations", ".not. ", "k", ""),
        shape("subscripts", "places(", "k", ")"),
        shape("intrinsics", "modulo(k, abs(", "k", "))"),
        shape("extremes", "max(n, ", "k", ")"),
        shape("constructors", "[", "k", "]"),
        shape("implied loops", "[(", "k", ", i@ = 1, 2)]"),
        shape("components", "k%", "k", ""),
        shape("continuations", "k + &\n", "k", ""),
    ];
    for (shape, depth) in shapes.iter().flat_map(|shape| DEPTHS.map(|depth| (shape, depth))) {
        let label = format!("{depth} {}", shape.name);
        assert_write_is_not_missed(&label, "main.f90", fortran_program("", &format!("a({}) = 2", shape.text(depth))));
        examine(&label, "clause.f90", fortran_program("", &format!("!$acc update device(a(1:{}))", shape.text(depth))));
    }
}

#[test]
fn fortran_declarations_build_on_each_other() {
    let use_it = "block\nuse m@\ntype(t@) :: x, y\nx = y\nend block\na(1) = 2";
    let shapes = [
        ("", shape("calls", "subroutine f@(a)\nreal a(*)\ncall f~(a)\nend\n", "", ""), "call f@(a)"),
        (
            "",
            shape("doubling calls", "subroutine f@(a)\nreal a(*)\ncall f~(a)\ncall f~(a(@))\nend\n", "", ""),
            "call f@(a)",
        ),
        ("", shape("inner routines", "subroutine s@\ncontains\n", "", "end subroutine\n"), "a(1) = 2"),
        ("", shape("interfaces", "subroutine s@\ninterface\n", "", "end interface\nend subroutine\n"), "a(1) = 2"),
        ("", shape("modules in a ring", "module m~\nuse m@\nend\n", "module m@\nuse m0\nend\n", ""), use_it),
        (
            "module m0\ntype t0\nreal, allocatable :: x(:)\nend type\nend\n",
            shape("doubling types", "module m@\nuse m~\ntype t@\ntype(t~) :: x, y\nend type\nend\n", "", ""),
            use_it,
        ),
        (
            "module m0\ntype t0\nend type\nend\n",
            shape("extensions", "module m@\nuse m~\ntype, extends(t~) :: t@\nreal x@\nend type\nend\n", "", ""),
            use_it,
        ),
        (
            "module m\ninteger, parameter :: p0 = 1\n",
            shape("constants", "integer, parameter :: p@ = p~ + p~\n", "real :: big(p@)\nend\n", ""),
            "block\nuse m\na(p@) = size(big)\nend block",
        ),
        (
            "subroutine s(a)\nreal a(*)\ng0(x) = x\n",
            shape("statement functions", "g@(x) = g~(x) + g~(x)\n", "a(1) = g@(1.0)\nend\n", ""),
            "call s(a)",
        ),
        ("include 'main.f90'\ninclude 'main.f90'\n", shape("includes itself", "", "", ""), "a(1) = 2"),
    ];
    for ((first, shape, statement), depth) in shapes.iter().flat_map(|shape| DEPTHS.map(|depth| (shape, depth))) {
        let program =
            fortran_program(&format!("{first}{}", shape.text(depth)), &statement.replace('@', &depth.to_string()));
        assert_write_is_not_missed(&format!("{depth} {}", shape.name), "main.f90", program);
    }
}
