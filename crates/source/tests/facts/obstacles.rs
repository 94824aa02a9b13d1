//! An array that cannot be followed gets no edit, and the reason names the line.

use offlens_model::program::{ArrayVerdict, ObstacleKind, RemarkKind};

use crate::{array, c_loop, facts_of, safe_lines};

#[track_caller]
fn obstacle(text: &str) -> (ObstacleKind, u32) {
    let facts = facts_of("a.c", text);
    assert!(safe_lines(&facts).is_empty() && facts.groups.iter().all(|group| group.conditional_edits.is_empty()));
    match &array(&facts, "u").verdict {
        ArrayVerdict::Blocked(obstacle) => (obstacle.kind.clone(), obstacle.at.line),
        verdict => panic!("{verdict:?}"),
    }
}

#[test]
fn an_array_that_a_missing_routine_is_given() {
    let text = c_loop("void exchange(double *);", "exchange(u);");
    assert_eq!(obstacle(&text), (ObstacleKind::MissingRoutine("exchange".into()), 13));
}

#[test]
fn an_array_that_moves() {
    assert_eq!(obstacle(&c_loop("", "u = realloc(u, ++n * sizeof(double));")), (ObstacleKind::Reallocated, 13));
}

#[test]
fn an_array_that_its_upload_resets() {
    let text = c_loop("double sum;", "")
        .replace("map(tofrom: u[0:n])", "map(to: u[0:n]) reduction(+: sum)")
        .replace("u[i] += 1;", "sum += ++u[i];");
    assert_eq!(obstacle(&text), (ObstacleKind::UploadResets, 11));
}

#[test]
fn an_array_of_a_kernel_that_runs_in_the_background() {
    let text = c_loop("", "#pragma omp taskwait").replace("u[0:n])", "u[0:n]) nowait");
    assert_eq!(obstacle(&text), (ObstacleKind::Asynchronous, 11));
}

#[test]
fn an_array_that_is_always_copied() {
    let text = c_loop("", "").replace("map(tofrom:", "map(always, tofrom:");
    assert_eq!(obstacle(&text), (ObstacleKind::Unsupported("always".into()), 11));
}

#[test]
fn a_character_that_an_editor_hides_is_named() {
    let first_remark =
        |text: String| facts_of("a.c", &text).remarks.first().map(|first| (first.at.line, first.kind.clone()));
    let unreadable = |line, what: &str| Some((line, RemarkKind::Unreadable(what.into())));
    let program = c_loop("", "// a\u{a0}comment");
    assert_eq!(first_remark(program.clone()), None);
    assert_eq!(first_remark(program.replace("#pragma ", "#pragma\u{a0}")), unreadable(11, "the non-breaking space"));
    assert_eq!(first_remark(program.replace('\n', "\r")), unreadable(1, "lines that end in a carriage return alone"));
}

#[test]
fn an_array_that_one_directive_maps_in_two_ways() {
    let text = c_loop("", "").replace("for (int step", "double *same = u; for (int step");
    assert_eq!(obstacle(&text.replace("u[0:n])", "u[0:n]) map(to: same[0:n])")), (ObstacleKind::MappedTwice, 11));
}
