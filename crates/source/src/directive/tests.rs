use super::*;
use crate::program::{Expr, FileId, Place, StatementKind};

fn read(source: &str, syntax: Syntax) -> Option<Result<Directive, Unreadable>> {
    let bytes = source.as_bytes();
    let range = if syntax.is_fortran() { fortran_directive_at(bytes, 0, syntax)? } else { 0..bytes.len() };
    parse(bytes, Span { file: FileId(0), start: range.start as u32, end: range.end as u32, line: 1 }, syntax)
}

fn c(text: &str) -> Directive {
    read(&format!("#pragma {text}"), Syntax::C).unwrap().unwrap()
}

fn fortran(text: &str) -> Directive {
    read(&format!("!${text}"), Syntax::FreeFortran).unwrap().unwrap()
}

fn slice(source: &str, span: Span) -> &str {
    &source[span.start as usize..span.end as usize]
}

/// The directive in one plain spelling.
fn outline(directive: &Directive) -> String {
    let mut text = directive.words.join(" ");
    for clause in &directive.clauses {
        let arguments: Vec<_> = clause.arguments.iter().map(|argument| argument.text.as_str()).collect();
        text += &format!(" {}<{}|{}>", clause.name, clause.modifiers.join(";"), arguments.join(";"));
    }
    text
}

#[test]
fn a_c_directive_has_exact_spans_across_lines_and_comments() {
    let source = "#  pragma omp target /* why */ map(to: a[0:n], \\\r\n   b[f(1, 2):m]) \\\r\n  nowait // note\r";
    let directive = read(source, Syntax::C).unwrap().unwrap();
    assert_eq!(outline(&directive), "target map<to|a[0:n];b[f(1, 2):m]> nowait<|>");
    assert!(slice(source, directive.span).ends_with("nowait"));
    assert_eq!(slice(source, directive.clauses[0].span), "map(to: a[0:n], \\\r\n   b[f(1, 2):m])");
    let second = directive.clauses[0].arguments[1].span;
    assert_eq!((slice(source, second), second.line), ("b[f(1, 2):m]", 2));
}

#[test]
fn fortran_directives_are_continued_in_both_forms() {
    let free = "  !$ACC Parallel Loop COPY(A(1:n), & ! first\n\n ! between\n  !$acc& b), gang &\n!$acc vec&\n!$acc&tor\n!$acc wait";
    let directive = read(free, Syntax::FreeFortran).unwrap().unwrap();
    assert_eq!(outline(&directive), "parallel loop copy<|A(1:n);b> gang<|> vector<|>");
    assert_eq!(directive.clauses[0].arguments[1].span.line, 4);
    let fixed = "C$OMP PARALLELDO\nC comment\nc$omp+PRIVATE(I,\n*$OMP1 J)\nC$OMP BARRIER\n";
    assert_eq!(outline(&read(fixed, Syntax::FixedFortran).unwrap().unwrap()), "parallel do private<|I;J>");
}

#[test]
fn text_after_column_72_counts_only_where_there_is_no_doubt() {
    let with_tail = |tail| read(&format!("{:72}{tail}", "!$acc data copy(a)"), Syntax::FixedFortran).unwrap();
    assert!(!with_tail("JAC00010").unwrap().is_editable);
    assert!(with_tail("copy(b)").is_err());
}

#[test]
fn colons_part_modifiers_only_where_they_should() {
    for (text, expected) in [
        ("omp target if(a ? b : c) map(ns::x)", "target if<|a ? b : c> map<|ns::x>"),
        (
            "omp target_enter_data map(always to: a) if(target enter data: c)",
            "target enter data map<always;to|a> if<target;enter;data|c>",
        ),
        ("omp simd linear(i, j: 2) reduction(&&: ok)", "simd linear<2|i;j> reduction<&&|ok>"),
        ("omp teams num_teams(4 : num)", "teams num_teams<|4;num>"),
        ("acc loop gang(num: num, static: *)", "loop gang<num;static|num;*>"),
        ("omp target map(iterator(i=0:n), to: p[i][0:m])", "target map<iterator(i=0:n);to|p[i][0:m]>"),
        ("omp ordered doacross(source:)", "ordered doacross<source|>"),
        ("omp critical (name)", "critical critical<|name>"),
    ] {
        assert_eq!(outline(&c(text)), expected);
    }
}

#[test]
fn what_is_not_understood_is_unreadable() {
    for text in [
        "omp target CLAUSES",
        "omp target MAP(a)",
        "omp metadirective when(device={arch(nvptx)}: teams)",
        "omp taget",
        "omp target map(to: a",
        "omp target map(to: a,)",
        "omp target map",
        "acc data map(a)",
        "omp",
        "ompx bare",
        "omp target(a)",
        "omp targetdata",
    ] {
        assert!(read(&format!("#pragma {text}"), Syntax::C).unwrap().is_err(), "{text}");
    }
    for text in ["!$omp target &\nx = 1", "!$omp& map(a)", "!$acc data COPY_ALL"] {
        assert!(read(text, Syntax::FreeFortran).unwrap().is_err(), "{text}");
    }
    assert!(read("c$omp+barrier", Syntax::FixedFortran).unwrap().is_err());
    assert_eq!(read("#pragma once", Syntax::C), None);
    assert_eq!(read("!$ x = 1", Syntax::FreeFortran), None);
}

#[test]
fn directives_know_what_they_apply_to() {
    for (text, applies, construct) in [
        ("omp target teams distribute parallel do simd", Applies::NextLoop, Some(Construct::Kernel)),
        ("omp target teams", Applies::UntilEnd, Some(Construct::Kernel)),
        ("omp target data map(a)", Applies::UntilEnd, Some(Construct::DataRegion)),
        ("omp target update to(a)", Applies::Nothing, Some(Construct::Update)),
        ("omp parallel do", Applies::NextLoop, None),
        ("omp atomic update", Applies::NextStatement, None),
        ("omp atomic capture", Applies::UntilEnd, None),
        ("omp enddo nowait", Applies::End, None),
        ("omp end target", Applies::End, None),
        ("acc exit data delete(a)", Applies::Nothing, Some(Construct::ExitData)),
        ("acc host_data use_device(a)", Applies::UntilEnd, Some(Construct::HostData)),
        ("acc routine seq", Applies::Declaration, None),
    ] {
        let directive = fortran(text);
        assert_eq!((directive.applies_to(Syntax::FreeFortran), directive.construct()), (applies, construct), "{text}");
    }
    assert!(fortran("OMP ENDPARALLELDO").closes(&fortran("omp parallel do")));
    assert!(!fortran("omp end target").closes(&fortran("omp target data map(a)")));
}

#[test]
fn declarations_name_their_variables() {
    let names = |names: &[&str]| names.iter().map(|name| name.to_string()).collect::<Vec<_>>();
    let in_c = |text| c(text).declaration(Syntax::C).unwrap();
    let in_fortran = |text| fortran(text).declaration(Syntax::FreeFortran).unwrap();
    assert_eq!(in_c("omp declare target"), Declaration::BeginOnDevice);
    assert_eq!(in_c("omp end declare target"), Declaration::EndOnDevice);
    assert_eq!(in_c("omp declare target to(a) link(b) device_type(any)"), Declaration::OnDevice(names(&["a", "b"])));
    assert_eq!(in_c("omp declare mapper(id: struct grid g) map(g)"), Declaration::Mapper { type_name: "grid".into() });
    assert_eq!(in_c("omp requires unified_shared_memory"), Declaration::SharedMemory);
    assert_eq!(in_fortran("omp declare target"), Declaration::Routine(None));
    assert_eq!(in_fortran("acc routine(f) seq"), Declaration::Routine(Some("f".into())));
    assert_eq!(in_fortran("acc declare create(a(:), / b /)"), Declaration::OnDevice(names(&["a", "/b/"])));
}

#[test]
fn every_item_has_its_role() {
    let none = Mapping::default();
    let (to, from) = (Mapping { uploads: true, ..none }, Mapping { downloads: true, ..none });
    let both = Mapping { uploads: true, ..from };
    for (text, role) in [
        ("omp target map(a)", ItemRole::Map(both)),
        ("omp target map(always, close, from: a)", ItemRole::Map(Mapping { always: true, ..from })),
        ("omp target map(present, alloc: a)", ItemRole::Map(Mapping { must_be_present: true, ..none })),
        ("omp target enter data map(a)", ItemRole::Map(to)),
        ("omp target exit data map(a)", ItemRole::Map(from)),
        ("omp target exit data map(release: a)", ItemRole::Map(none)),
        ("omp target exit data map(delete: a)", ItemRole::Map(Mapping { finalizes: true, ..none })),
        ("omp target map(DIRECTION: a)", ItemRole::Other),
        ("omp target update to(present: a)", ItemRole::Upload),
        ("omp target update from(mapper(m): a)", ItemRole::Other),
        ("omp target simd lastprivate(a)", ItemRole::Reduction),
        ("acc data present_or_copy(a)", ItemRole::Map(both)),
        ("acc data pcopyin(readonly: a)", ItemRole::Map(to)),
        ("acc data create(zero: a)", ItemRole::Map(Mapping { zeroes: true, ..none })),
        ("acc exit data copyout(a) finalize", ItemRole::Map(Mapping { finalizes: true, ..from })),
        ("acc update device(a)", ItemRole::Upload),
        ("acc update host(a)", ItemRole::Download),
        ("acc parallel no_create(a)", ItemRole::Other),
    ] {
        assert_eq!(c(text).items().map(|(role, _)| role).collect::<Vec<_>>(), [role], "{text}");
    }
}

#[test]
fn clauses_that_are_not_followed_surface() {
    for (text, expected) in [
        ("omp target device(1)", Some("device")),
        ("omp target map(mapper(m), to: a)", Some("mapper")),
        ("omp target defaultmap(to: aggregate)", Some("defaultmap")),
        ("omp target teams ompx_bare", Some("ompx_bare")),
        ("acc parallel self(c)", Some("self")),
        ("acc update self(a) device(b) if_present", None),
        ("omp target defaultmap(tofrom: scalar) map(to: a) nowait", None),
    ] {
        assert_eq!(c(text).unsupported_clause(), expected, "{text}");
    }
    assert!(c("omp target defaultmap(tofrom: scalar)").copies_scalars() && !c("acc parallel").copies_scalars());
    assert!(fortran("acc parallel DEFAULT(PRESENT)").has_default_present());
    assert!(c("omp parallel for").starts_host_threads() && !c("omp target parallel for").starts_host_threads());
    let mut kernel = fortran("omp target");
    kernel.absorb_end(fortran("omp end target nowait"));
    assert!(kernel.is_asynchronous());
}

#[test]
fn only_the_condition_of_the_target_decides_where_a_kernel_runs() {
    struct Numbers;
    impl ClauseLowering for Numbers {
        fn item(&mut self, _: &Argument) -> Option<Place> {
            None
        }
        fn expression(&mut self, argument: &Argument) -> Expr {
            Expr::Integer(argument.text.parse().unwrap())
        }
    }
    let directive =
        c("omp target parallel for if(parallel: 1) if(target: 2) schedule(static, 3) collapse(4) map(a, b)");
    let StatementKind::Offload(offload) = lower(directive, Vec::new(), &mut Numbers) else { panic!("no kernel") };
    assert_eq!(offload.condition, Some(Expr::Integer(2)));
    assert_eq!(offload.operands, [Expr::Integer(1), Expr::Integer(3)]);
    assert_eq!(offload.items.iter().map(|item| (item.clause, item.argument)).collect::<Vec<_>>(), [(4, 0), (4, 1)]);
}

#[test]
fn slips_are_told_from_comments_and_other_pragmas() {
    let check = |syntax, expected, lines: &[&str]| {
        for line in lines {
            assert_eq!(looks_misspelt(line.as_bytes(), syntax), expected, "{line}");
        }
    };
    check(
        Syntax::C,
        true,
        &[
            "  #pragma parallel for reduction(+: t)",
            "#pragma opm for",
            "#pragma openmp target \\",
            "#pragma OMP simd",
            "#pragma kernels",
        ],
    );
    check(
        Syntax::C,
        false,
        &[
            "#pragma omp for",
            "//#pragma omp for",
            "#pragma unroll",
            "#pragma simd",
            "#pragma parallel",
            "#pragma loop count(8)",
            "#pragma oss task",
            "#pragma optimize",
        ],
    );
    check(
        Syntax::FreeFortran,
        true,
        &[
            "!omp parallel do",
            "!$ omp do",
            " ! $acc loop gang",
            "$!omp barrier",
            "!$opm target map(a, &",
            "!$ompparallel do",
        ],
    );
    check(
        Syntax::FreeFortran,
        false,
        &[
            "!$omp do",
            "!!$omp do",
            "! !$acc loop",
            "! omp parallel do",
            "!acc data is moved here",
            "!$ x = 1",
            "!dir$ simd",
            "!",
        ],
    );
    check(Syntax::FixedFortran, true, &["      !$omp parallel do", "c $omp do", "COMP PARALLEL DO"]);
    check(Syntax::FixedFortran, false, &["c$omp do", "cc$omp do", "COMPUTE DATA", "c     acc data"]);
}

proptest::proptest! {
    #[test]
    fn the_spans_of_any_directive_lie_in_order(
        pieces in proptest::collection::vec(proptest::sample::select(&[
            "target", "data", "loop", "end", "map", "map(to:a", "copy(a", "gang", "if", "linear(", " ", " ", "(", ")", ")",
            "[", ",", ":", "?", "a", "\u{e9}", "'", "\"", "!", "&", "/*", "*/", "\\\n", "\r", "&\n!$omp& ", "\n!$acc+",
        ][..]), 0..12),
    ) {
        let rest = pieces.concat();
        for (start, syntax) in [("#pragma omp target ", Syntax::C), ("!$omp target ", Syntax::FreeFortran), ("!$acc data ", Syntax::FixedFortran)] {
            misspelling(format!("{}{rest}", start.replace('$', " $").replace("omp", "opm")).as_bytes(), syntax);
            let source = format!("{start}{rest}");
            let Some(Ok(directive)) = read(&source, syntax) else { continue };
            let mut offsets = vec![directive.span.start, directive.name_span.start, directive.name_span.end];
            for clause in &directive.clauses {
                offsets.push(clause.span.start);
                offsets.extend(clause.arguments.iter().flat_map(|argument| [argument.span.start, argument.span.end]));
                offsets.push(clause.span.end);
            }
            offsets.extend([directive.span.end, source.len() as u32]);
            proptest::prop_assert!(offsets.is_sorted(), "{source:?}");
        }
    }
}
