//! Source without a log.

use offlens_analysis::analyze_with_program;
use offlens_model::{
    Applicability, Cell, GivenSize, Options, Outcome, ProgrammingModel, Report, Severity, Totals,
    program::{Assumption, Mistake, MistakeKind, ObstacleKind, ProgramFacts, Remark, RemarkKind},
    views::View,
};

use super::facts::{CALL_LINE, KERNEL_LINE, SOURCE, alone, at, blocked, curable, insert, of_loop, profile};
use crate::support::{assert_says, finding, on_device, rules};

fn step_cell<'r>(report: &'r Report, title: &str) -> Option<&'r Cell> {
    let table = report.views.tables.iter().find(|table| table.id == "steps")?;
    Some(&table.rows[0].cells[table.columns.iter().position(|column| column.title == title)?])
}

#[test]
fn a_needless_copy_has_its_diff_and_its_size_in_symbols() {
    let report = alone(&of_loop(vec![curable("u", vec![]), curable("v", vec![])]), &Options::default());
    assert_eq!((report.outcome, rules(&report)), (Outcome::Fixable, vec!["needless-copy"]));
    assert_eq!(report.totals, Totals::default());
    let found = &report.findings[0];
    assert_says(found, &["The CPU does not use `u` or `v` between lines 3 and 9.", "Each step copies `32*n*n` bytes."]);
    assert_eq!(found.statement.as_deref(), Some("do step = 1, 100"));
    assert!(found.condition.is_none() && found.saving.is_none());

    let fix = found.fix.as_ref().unwrap();
    assert_eq!((fix.applicability, fix.edits.len()), (Applicability::Safe, 2));
    assert!(fix.diff.text().starts_with("--- a/src/solver.f90\n+++ b/src/solver.f90\n@@ -1,"), "{}", fix.diff.text());
    assert_eq!(report.safe_patch.as_ref(), Some(&fix.diff));
    assert!(report.views.offered().contains(&View::Copies));
    assert_eq!(
        report.size_symbols.iter().map(|symbol| (&*symbol.name, symbol.value)).collect::<Vec<_>>(),
        [("n", None)]
    );
    assert_eq!(step_cell(&report, "Size now"), None);
}

#[test]
fn a_given_size_turns_symbols_into_bytes_and_seconds() {
    let size = |name: &str| GivenSize { name: name.into(), value: 1000 };
    let options = Options { sizes: vec![size("N"), size("typo")], ..on_device("a100-pcie-40") };
    let report = alone(&of_loop(vec![curable("u", vec![])]), &options);
    assert_eq!(step_cell(&report, "Size now"), Some(&Cell::Number(16e6)));
    assert_eq!(step_cell(&report, "Size with the patch"), Some(&Cell::Number(0.0)));
    // Pageable copies over PCIe 4 reach 5 to 25 GB/s.
    let Some(&Cell::Number(seconds)) = step_cell(&report, "Time now") else { panic!("no time") };
    assert!((16e6 / 25e9..16e6 / 5e9).contains(&seconds), "{seconds}");
    assert!(report.caveats.iter().any(|caveat| caveat.text.ends_with("given for `typo`.")));
}

#[test]
fn a_conditional_patch_stands_apart_from_the_safe_one() {
    let missing = Assumption::MissingRoutine { name: "write_output".into(), at: at(CALL_LINE) };
    let report = alone(&of_loop(vec![curable("u", vec![missing]), curable("v", vec![])]), &Options::default());
    let [safe, conditional] = &report.findings[..] else { panic!("{:?}", rules(&report)) };
    assert!(report.safe_patch.as_ref().unwrap().text().contains("+  !$acc data copy(v)\n"));
    assert!(safe.condition.is_none());
    assert_says(
        conditional,
        &[
            "`write_output` (`solver.f90:8`) must not use, map, move or resize `u`. That routine is not among the files",
            "instead of the safe patch",
        ],
    );
    let fix = conditional.fix.as_ref().unwrap();
    assert!(fix.applicability == Applicability::Conditional && fix.diff.text().contains("data copy(u, v)"));
}

#[test]
fn source_without_a_warning_is_inconclusive_and_says_what_it_could_not_read() {
    let mut facts = of_loop(vec![blocked("u", ObstacleKind::UploadResets)]);
    facts.remarks.push(Remark { at: at(2), routine: None, kind: RemarkKind::MissingFile("grid.h".into()) });
    let report = alone(&facts, &Options::default());
    assert_says(finding(&report, "kept-copy"), &["each upload resets it"]);
    assert!(report.caveats.iter().any(|caveat| caveat.text.contains("`grid.h`, which is not among the files")));
    for report in [report, alone(&ProgramFacts::default(), &Options::default())] {
        assert!(report.outcome == Outcome::Inconclusive && report.next_step.is_some() && report.safe_patch.is_none());
    }
}

#[test]
fn each_mistake_has_its_rule_and_wrong_results_come_first() {
    let (array, written) = (|| String::from("u"), at(6));
    let kinds = [
        MistakeKind::MisspeltSentinel { written: "!acc".into(), meant: "!$acc".into(), is_in_kernel: false },
        MistakeKind::SerialTarget { lacks_teams: true, lacks_parallel: false },
        MistakeKind::StridedIndex { array: array(), parallel_index: "j".into(), contiguous_index: "i".into() },
        MistakeKind::MissingReduction { variable: "total".into(), operator: "+".into(), update: written },
        MistakeKind::StaleOnHost { array: array(), written, is_still_mapped: true },
        MistakeKind::StaleOnDevice { array: array(), written },
    ];
    let edits = vec![insert(KERNEL_LINE, "! corrected\n")];
    let mistake = |kind| Mistake { at: at(KERNEL_LINE), model: ProgrammingModel::OpenAcc, kind, edits: edits.clone() };
    let report =
        alone(&ProgramFacts { mistakes: kinds.map(mistake).into(), ..ProgramFacts::default() }, &Options::default());
    assert_eq!(
        rules(&report),
        [
            "missing-reduction",
            "stale-on-host",
            "stale-on-device",
            "misspelt-directive",
            "serial-target",
            "strided-access"
        ]
    );
    assert!(report.outcome == Outcome::Fixable && report.safe_patch.is_none());
    let pages = offlens_analysis::program_rule_pages();
    for found in &report.findings {
        assert!(found.severity == Severity::Warning && found.condition.is_some());
        assert_eq!(found.fix.as_ref().unwrap().applicability, Applicability::Conditional);
        assert!(pages.iter().any(|page| page.id == found.rule.as_str()));
    }
}

#[test]
fn a_paste_gets_a_diff_but_no_byte_offsets() {
    let facts = of_loop(vec![curable("u", vec![])]);
    let report = analyze_with_program(&profile(&[("stdin", SOURCE)]), &Options::default(), &facts).unwrap();
    let fix = report.findings[0].fix.as_ref().unwrap();
    assert!(fix.edits.is_empty() && fix.diff.text().starts_with("--- a/pasted.F90\n"));
}

#[test]
fn a_backup_beside_the_source_is_no_part_of_the_program() {
    let profile =
        profile(&[("solver.f90.orig", SOURCE), ("solver.f90", SOURCE), ("stdin", SOURCE), ("a.inc", "n = 1\n")]);
    let files = profile.program_files();
    assert_eq!(files.iter().map(|file| &*file.path).collect::<Vec<_>>(), ["solver.f90", "pasted.F90", "a.inc"]);
}
