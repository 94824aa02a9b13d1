mod from_source;

use ProgrammingModel::{OpenAcc, OpenMp};

use super::*;
use crate::{
    directive::{self, Argument, ClauseLowering},
    program::{Expr, File, FileId, Place, Scope, ScopeId, Slot, Span, StatementId, StatementKind, Syntax},
};

const NOTHING: Mapping = Mapping {
    uploads: false,
    downloads: false,
    always: false,
    must_be_present: false,
    finalizes: false,
    zeroes: false,
};
const TO: Mapping = Mapping { uploads: true, ..NOTHING };
const FROM: Mapping = Mapping { downloads: true, ..NOTHING };

/// A file whose statements are picked by their text.
struct Sample(Program);

impl ClauseLowering for &Sample {
    fn item(&mut self, _: &Argument) -> Option<Place> {
        None
    }
    fn expression(&mut self, _: &Argument) -> Expr {
        Expr::Null
    }
}

impl Sample {
    fn new(syntax: Syntax, source: &str) -> Self {
        let mut program = Program::default();
        program.files.push(File { path: "sample".to_owned(), bytes: source.into(), syntax });
        program.scopes.push(Scope::default());
        Sample(program)
    }

    /// `a...b` runs from `a` through the next `b`.
    fn span(&self, pattern: &str) -> Span {
        let source = str::from_utf8(&self.0.files[0].bytes).unwrap();
        let (first, last) = pattern.split_once("...").unwrap_or((pattern, ""));
        let start = source.find(first).unwrap();
        let end = start + first.len() + source[start + first.len()..].find(last).unwrap() + last.len();
        Span { file: FileId(0), start: start as u32, end: end as u32, line: 1 }
    }

    fn statement(&self, pattern: &str, slot: Slot) -> Statement {
        let (span, file) = (self.span(pattern), &self.0.files[0]);
        let lines = directive::fortran_directive_at(&file.bytes, text::Line::first_of(file, span).start, file.syntax);
        let directive_span = Span { end: lines.map_or(span.end, |lines| lines.end as u32), ..span };
        let kind = match directive::parse(&file.bytes, directive_span, file.syntax) {
            Some(directive) => directive::lower(directive.unwrap(), Vec::new(), &mut &*self),
            None => StatementKind::If { condition: Expr::Null, then: Vec::new(), otherwise: Vec::new() },
        };
        Statement { id: StatementId(span.start), span, scope: ScopeId(0), slot, kind }
    }

    fn patched(&self, changes: &[Change]) -> String {
        let edits = write(&self.0, changes);
        assert!(edits.windows(2).all(|pair| pair[0].bytes.end < pair[1].bytes.start));
        let mut bytes = self.0.files[0].bytes.clone();
        for edit in edits.iter().rev() {
            bytes.splice(edit.bytes.start as usize..edit.bytes.end as usize, edit.text.bytes());
        }
        String::from_utf8(bytes).unwrap()
    }
}

fn items(list: &[(Mapping, &str)]) -> Vec<(Mapping, String)> {
    list.iter().map(|(mapping, item)| (*mapping, item.to_string())).collect()
}

fn insert(model: ProgrammingModel, beside: &Statement, side: Side, directive: NewDirective) -> Change<'_> {
    Change::Insert { model, beside, side, is_inside_region: false, directive, condition: None }
}

fn download<'p>(model: ProgrammingModel, beside: &'p Statement, side: Side, item: &str) -> Change<'p> {
    insert(model, beside, side, NewDirective::Download(vec![item.to_owned()]))
}

/// The file with `acc update self(a)` beside one statement.
fn with_update(syntax: Syntax, source: &str, pattern: &str, slot: Slot, side: Side) -> String {
    let sample = Sample::new(syntax, source);
    let statement = sample.statement(pattern, slot);
    assert!(has_room(&sample.0, &statement, side));
    sample.patched(&[download(OpenAcc, &statement, side, "a")])
}

/// The file, which starts with a directive, without the items at these indices and with others.
fn rewritten(syntax: Syntax, source: &str, pattern: &str, removed: &[usize], added: &[(Mapping, &str)]) -> String {
    let sample = Sample::new(syntax, source);
    let statement = sample.statement(pattern, Slot::InList);
    let StatementKind::Offload(offload) = &statement.kind else { panic!("{pattern} moves no data") };
    let removals = removed.iter().map(|item| Change::RemoveItem { statement: &statement, offload, item: *item });
    let additions = items(added).into_iter().map(|(mapping, item)| Change::AddItem { offload, mapping, item });
    sample.patched(&removals.chain(additions).collect::<Vec<_>>())
}

#[test]
fn a_region_around_one_loop_follows_the_habits_of_the_file() {
    let sample = Sample::new(
        Syntax::C,
        "\t// Steps.\r\n\t#pragma unroll\r\n\tfor (;;) {\r\n# pragma omp target map(to : a,b)\r\n\t\tf();\r\n\t}\r\n",
    );
    let steps = sample.statement("for...}", Slot::InList);
    let items = items(&[(TO, "a"), (NOTHING, "t"), (TO, "b")]);
    let patched =
        sample.patched(&[Change::Region { condition: None, model: OpenMp, first: &steps, last: &steps, items }]);
    assert!(
        patched.starts_with("\t// Steps.\r\n# pragma omp target data map(to : a,b) map(alloc : t)\r\n\t#pragma unroll")
    );
    assert!(patched.ends_with("f();\r\n\t}\r\n"));
}

#[test]
fn regions_and_directives_at_one_place_nest() {
    let sample =
        Sample::new(Syntax::C, "  #pragma acc wait\n\n  /* One,\n     two. */\n  f(); // Why.\n  g();\n  h();\n");
    let [f, g, h] = ["f();", "g();", "h();"].map(|text| sample.statement(text, Slot::InList));
    let upload = NewDirective::Upload(vec!["a".to_owned()]);
    let changes = [
        download(OpenAcc, &h, Side::Before, "next"),
        Change::Insert {
            model: OpenAcc,
            beside: &f,
            side: Side::Before,
            is_inside_region: true,
            directive: upload,
            condition: Some("n > 0".to_owned()),
        },
        Change::Region { condition: None, model: OpenAcc, first: &g, last: &g, items: items(&[(NOTHING, "c")]) },
        Change::Region { condition: None, model: OpenAcc, first: &f, last: &g, items: items(&[(TO, "a")]) },
        Change::Region { condition: None, model: OpenAcc, first: &f, last: &g, items: items(&[(FROM, "b")]) },
        insert(OpenAcc, &g, Side::After, NewDirective::ExitData(items(&[(NOTHING, "d")]))),
        insert(OpenAcc, &f, Side::Before, NewDirective::EnterData(items(&[(NOTHING, "d")]))),
    ];
    let expected = "  #pragma acc wait

  #pragma acc enter data create(d)
  #pragma acc data copyin(a)
  #pragma acc data copyout(b)
  {
  #pragma acc update device(a) if(n > 0)
  /* One,
     two. */
  f(); // Why.
  #pragma acc data create(c)
  g();
  }
  #pragma acc exit data delete(d)
  #pragma acc update self(next)
  h();
";
    assert_eq!(sample.patched(&changes), expected);
}

#[test]
fn a_body_without_braces_gets_them() {
    let update = "#pragma acc update self(a)";
    for (source, side, expected) in [
        ("  if (c) f(); // Why.\n", Side::Before, "  if (c) {\n@\n    f(); // Why.\n  }\n"),
        ("  if (c) f(); else g();\n", Side::After, "  if (c) {\n    f();\n@\n  } else g();\n"),
        ("  if (c)\n    f();\n  else\n    g();\n", Side::Before, "  if (c) {\n@\n    f();\n  } else\n    g();\n"),
        ("  if (c) // Why.\n    f();\n", Side::Before, "  if (c) // Why.\n  {\n@\n    f();\n  }\n"),
        ("  do f(); while (c);", Side::After, "  do {\n    f();\n@\n  } while (c);"),
        (
            "  for (;;)\n  {\n    if (c) f();\n  }\n",
            Side::Before,
            "  for (;;)\n  {\n    if (c)\n    {\n@\n      f();\n    }\n  }\n",
        ),
        ("#pragma acc data copy(a)\n  f();\n", Side::After, "#pragma acc data copy(a)\n  {\n  f();\n@\n  }\n"),
    ] {
        assert_eq!(with_update(Syntax::C, source, "f();", Slot::WithoutBraces, side), expected.replace('@', update));
    }
}

#[test]
fn a_directive_gets_a_line_of_its_own() {
    for (source, side, expected) in [
        ("  e(); f(); g();\n", Side::Before, "  e();\n@\n  f(); g();\n"),
        ("  if (c) { f(); }\n", Side::After, "  if (c) { f();\n@\n  }\n"),
        ("  f(); /* One,\n  two. */\n", Side::After, "  f();\n@\n  /* One,\n  two. */\n"),
        ("  e(); /* One,\n  // two. */\n  f();\n", Side::Before, "  e(); /* One,\n  // two. */\n@\n  f();\n"),
        ("  e(); /* One,\n  /* two. */\n  f();\n", Side::Before, "  e(); /* One,\n  /* two. */\n@\n  f();\n"),
        ("  f();", Side::After, "  f();\n@"),
    ] {
        let expected = expected.replace('@', "#pragma acc update self(a)");
        assert_eq!(with_update(Syntax::C, source, "f();", Slot::InList, side), expected);
    }
}

#[test]
fn fixed_form_keeps_its_case_and_its_72_columns() {
    let sample = Sample::new(
        Syntax::FixedFortran,
        "C     STEPS\n      DO K=1,N\nC$OMP TARGET\nC$OMP+MAP(TO:A,B)\n      END DO\n",
    );
    let steps = sample.statement("DO K...END DO", Slot::InList);
    let names = ["DENSITY", "VELOCITY", "PRESSURE", "TEMPERATURE", "VISCOSITY", "ENTHALPY", "ENTROPY"];
    let items = items(&names.map(|name| (TO, name)));
    let expected = "\
C$OMP TARGET DATA MAP(TO:DENSITY,VELOCITY,PRESSURE,TEMPERATURE,
C$OMP+ VISCOSITY,ENTHALPY,ENTROPY)
C     STEPS
      DO K=1,N
C$OMP TARGET
C$OMP+MAP(TO:A,B)
      END DO
C$OMP END TARGET DATA
";
    assert_eq!(
        sample.patched(&[Change::Region { condition: None, model: OpenMp, first: &steps, last: &steps, items }]),
        expected
    );
}

#[test]
fn the_action_of_a_one_line_if_lends_its_condition() {
    let sample = Sample::new(Syntax::FreeFortran, "  if (mod(k, 9) == 0 .and. k > 1) &\n      call show(a)\n");
    let action = sample.statement("call show(a)", Slot::AfterCondition(sample.span("mod...> 1")));
    let whole = sample.statement("if...(a)", Slot::InList);
    assert!(has_room(&sample.0, &action, Side::Before));
    let patched =
        sample.patched(&[download(OpenAcc, &action, Side::Before, "a"), download(OpenAcc, &whole, Side::Before, "k")]);
    assert!(
        patched.starts_with("  !$acc update self(k)\n  !$acc update self(a) if(mod(k, 9) == 0 .and. k > 1)\n  if"),
        "{patched}"
    );
}

#[test]
fn a_condition_that_is_too_long_is_split_between_tokens() {
    let condition = ["first_long_name > 0"; 3].join(" .and. ");
    let sample = Sample::new(Syntax::FixedFortran, "      X = 1\n");
    let statement = sample.statement("X = 1", Slot::InList);
    let directive = NewDirective::Upload(vec!["a".to_owned()]);
    let change = Change::Insert {
        model: OpenAcc,
        beside: &statement,
        side: Side::Before,
        is_inside_region: false,
        directive,
        condition: Some(condition.clone()),
    };
    let patched = sample.patched(&[change]);
    assert!(patched.lines().all(|line| line.len() <= 72));
    assert_eq!(patched.replace("\n!$acc&", ""), format!("!$acc update device(a) if({condition})\n      X = 1\n"));
}

#[test]
fn there_is_no_room_where_a_directive_would_change_the_program() {
    let room = |syntax, source, pattern, condition: &str, side| {
        let sample = Sample::new(syntax, source);
        let slot = if condition.is_empty() { Slot::InList } else { Slot::AfterCondition(sample.span(condition)) };
        has_room(&sample.0, &sample.statement(pattern, slot), side)
    };
    assert!(!room(Syntax::C, "again:\n  // Why.\n  f();\n", "f();", "", Side::Before));
    assert!(!room(Syntax::C, "again:\n  f();\n", "again:", "", Side::After));
    assert!(!room(Syntax::C, "#if A\n  if (c)\n#endif\n  f();\n", "if (c)...;", "", Side::After));
    assert!(!room(Syntax::FreeFortran, "if (next() > 0) a = 0\n", "a = 0", "next() > 0", Side::Before));
    assert!(!room(Syntax::FreeFortran, "if (a > 0) a = 0\n", "a = 0", "a > 0", Side::After));
    assert!(room(Syntax::FreeFortran, "if (a > 0) a = 0\n", "a = 0", "a > 0", Side::Before));
}

#[test]
fn items_leave_their_clauses() {
    let source = "  #pragma acc update device(a, b, \\\n      c), self(d) if(k) // Why.\n  f();\n";
    for (removed, expected) in [
        (&[0][..], "  #pragma acc update device(b, \\\n      c), self(d) if(k) // Why.\n  f();\n"),
        (&[1], "  #pragma acc update device(a, \\\n      c), self(d) if(k) // Why.\n  f();\n"),
        (&[2, 3], "  #pragma acc update device(a, b), if(k) // Why.\n  f();\n"),
        (&[0, 1, 2], "  #pragma acc update self(d) if(k) // Why.\n  f();\n"),
        (&[0, 1, 2, 3], "  f();\n"),
    ] {
        assert_eq!(rewritten(Syntax::C, source, "#pragma...if(k)", removed, &[]), expected);
    }
    let source = "!$acc data copy(a) &\n!$acc& copy(b) &\n!$acc& copy(c)\ncall f\n!$acc end data ! Why.\ncall g\n";
    let without = |removed| rewritten(Syntax::FreeFortran, source, "!$acc data...end data", removed, &[]);
    assert!(without(&[1]).starts_with("!$acc data copy(a) &\n!$acc& copy(c)\ncall f\n!$acc end"));
    assert!(without(&[1, 2]).starts_with("!$acc data copy(a)\ncall f\n!$acc end"));
    assert_eq!(without(&[0, 1, 2]), "call f\ncall g\n");
}

#[test]
fn clauses_are_narrowed_and_extended() {
    let source = "#pragma omp target map(to: c) map(tofrom: a[0:n], b) nowait\n";
    for (removed, added, expected) in [
        (&[1, 2][..], &[(FROM, "a[0:n]"), (FROM, "b")][..], "map(to: c) map(from: a[0:n], b) nowait"),
        (&[2], &[(TO, "b")], "map(to: c, b) map(tofrom: a[0:n]) nowait"),
        (&[1], &[(NOTHING, "a[0:n]")], "map(to: c) map(tofrom: b) map(alloc: a[0:n]) nowait"),
        (&[0, 1, 2], &[], "nowait"),
    ] {
        assert_eq!(
            rewritten(Syntax::C, source, "#...nowait", removed, added),
            format!("#pragma omp target {expected}\n")
        );
    }
    let source = "  !$acc parallel loop gang vector collapse(2) private(first, second) copy(a)\n";
    let patched = rewritten(Syntax::FreeFortran, source, "!...copy(a)", &[], &[(TO, "b"), (TO, "c")]);
    assert_eq!(patched, source.replace('\n', " &\n  !$acc& copyin(b, c)\n"));
}
