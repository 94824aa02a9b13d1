//! Fixes, and evidence that is a row or an event, in each export. The findings are made by hand.

use offlens_export::{
    csv, document, json, markdown, sarif, tables,
    text::{self, TerminalStyle},
};
use offlens_model::{
    Applicability, Caveat, Comparison, Edit, Evidence, Finding, Fix, Input, Position, PositionKind, Recognised, Report,
    RuleId, Saving, Severity, Stretch,
};
use serde_json::{Value, json};

fn input(name: &str) -> Input {
    Input { name: name.into(), ..Input::default() }
}

fn finding() -> Finding {
    Finding {
        rule: RuleId::new("round-trip"),
        severity: Severity::Warning,
        title: "An array goes back and forth".into(),
        advice: "Add a data region.".into(),
        ..Finding::default()
    }
}

/// Two edits of `src/heat.c`, out of order and with an edit of `lib/heat.c` between them.
fn finding_with_fix(applicability: Applicability) -> Finding {
    let edits = vec![
        Edit { input: 1, bytes: 90..94, text: String::new() },
        Edit { input: 2, bytes: 7..11, text: "é".into() },
        Edit { input: 1, bytes: 40..40, text: "{\r\n".into() },
    ];
    Finding { fix: Some(Fix { edits, applicability, diff: Default::default() }), ..finding() }
}

fn report_of(finding: Finding) -> Report {
    let inputs = ["job.out", "src/heat.c", "lib/heat.c"].map(input).into();
    Report { inputs, findings: vec![finding], ..Report::default() }
}

fn parse(text: &str) -> Value {
    serde_json::from_str(text).unwrap()
}

fn json_finding(report: &Report) -> Value {
    parse(&json::report(report))["findings"][0].take()
}

fn sarif_result(report: &Report) -> Value {
    let written = parse(&sarif::report(report, &[]));
    // The reader drops any key that the standard lacks.
    let read: serde_sarif::sarif::Sarif = serde_json::from_value(written.clone()).unwrap();
    assert_eq!(serde_json::to_value(read).unwrap(), written);
    written["runs"][0]["results"][0].clone()
}

#[test]
fn a_finding_without_a_fix_has_null_edits_and_no_sarif_fix() {
    let report = report_of(finding());
    let written = json_finding(&report);
    assert_eq!(written.get("edits"), Some(&Value::Null));
    assert_eq!(written.get("applicability"), Some(&Value::Null));
    assert_eq!(sarif_result(&report).get("fixes"), None);
}

#[test]
fn json_gives_each_edit_with_its_file_and_bytes() {
    let written = json_finding(&report_of(finding_with_fix(Applicability::Safe)));
    let edits = json!([
        { "file": "src/heat.c", "start": 90, "end": 94, "text": "" },
        { "file": "lib/heat.c", "start": 7, "end": 11, "text": "é" },
        { "file": "src/heat.c", "start": 40, "end": 40, "text": "{\r\n" },
    ]);
    assert_eq!(written["edits"], edits);
    assert_eq!(written["applicability"], "safe");
    assert_eq!(written["condition"], Value::Null);
}

#[test]
fn sarif_groups_the_edits_by_file_and_leaves_their_text_unescaped() {
    let replacement = |offset: u64, length: u64, text: &str, binary: &str| {
        json!({
            "deletedRegion": { "byteOffset": offset, "byteLength": length },
            "insertedContent": { "text": text, "binary": binary },
        })
    };
    let fixes = json!([{
        "description": { "text": "Add a data region." },
        "artifactChanges": [
            {
                "artifactLocation": { "uri": "src/heat.c" },
                "replacements": [replacement(40, 0, "{\r\n", "ew0K"), replacement(90, 4, "", "")],
            },
            { "artifactLocation": { "uri": "lib/heat.c" }, "replacements": [replacement(7, 4, "é", "w6k=")] },
        ],
        "properties": { "applicability": "safe" },
    }]);
    assert_eq!(sarif_result(&report_of(finding_with_fix(Applicability::Safe)))["fixes"], fixes);
}

#[test]
fn a_conditional_fix_states_its_condition() {
    let condition = "If the host does not read `u`.";
    let mut report = report_of(finding_with_fix(Applicability::Conditional));
    report.findings[0].condition = Some(condition.into());
    let fix = &sarif_result(&report)["fixes"][0];
    assert_eq!(fix["description"]["text"], format!("{condition} Add a data region."));
    assert_eq!(fix["properties"]["applicability"], "conditional");
    assert_eq!(json_finding(&report)["applicability"], "conditional");
    assert_eq!(json_finding(&report)["condition"], condition);
}

#[test]
fn a_comparison_names_the_files_of_each_findings_own_run() {
    let findings = vec![finding_with_fix(Applicability::Safe)];
    let comparison = Comparison {
        inputs: [["1.out", "old.c", "x.c"], ["2.out", "new.c", "x.c"]].map(|names| names.map(input).into()),
        fixed: findings.clone(),
        new: findings.clone(),
        remaining: findings,
        ..Comparison::default()
    };
    let written = parse(&json::comparison(&comparison));
    let files = ["fixed", "new", "remaining"].map(|list| &written[list][0]["edits"][0]["file"]);
    assert_eq!(files, ["old.c", "new.c", "new.c"]);
}

/// A report whose evidence, caveat, section and unread stretch all start at number 17 of this kind.
fn report_with_evidence(kind: PositionKind) -> Report {
    let at = Position { kind, number: 17, ..Position::default() };
    let evidence = Evidence { at, text: "stencil".into() };
    let last = Position { number: 20, ..at };
    Report {
        inputs: vec![Input {
            tables: vec!["COPIES".into(), "KERNELS".into()],
            not_understood: vec![Stretch { first: evidence.clone(), lines: 2 }],
            ..input("run.db")
        }],
        recognised: vec![Recognised { kind: None, title: "a trace".into(), first: at, last, processes: 1 }],
        caveats: vec![Caveat { text: "It is cut.".into(), evidence: Some(evidence.clone()) }],
        findings: vec![Finding { evidence: vec![evidence], ..finding() }],
        ..Report::default()
    }
}

const ROW: PositionKind = PositionKind::Row { table: 1 };

#[test]
fn json_gives_a_line_number_only_to_a_line() {
    let evidence = |kind| json_finding(&report_with_evidence(kind))["evidence"][0].take();
    assert_eq!(evidence(PositionKind::Line), json!({ "input": 0, "line": 17, "text": "stencil" }));
    assert_eq!(evidence(PositionKind::Event), json!({ "input": 0, "line": null, "event": 17, "text": "stencil" }));
    assert_eq!(evidence(ROW), json!({ "input": 0, "line": null, "table": "KERNELS", "row": 17, "text": "stencil" }));
}

#[test]
fn sarif_names_a_row_or_an_event_and_gives_it_no_region() {
    for (kind, name) in [(ROW, "row 17 of KERNELS"), (PositionKind::Event, "event 17")] {
        let location = json!({
            "physicalLocation": { "artifactLocation": { "uri": "run.db" } },
            "message": { "text": name },
        });
        assert_eq!(sarif_result(&report_with_evidence(kind))["locations"][0], location);
    }
}

#[test]
fn text_and_markdown_name_rows_and_events() {
    for (kind, place, extent) in [
        (ROW, "log, row 17 of KERNELS", "(rows 17 to 20 of `KERNELS`)"),
        (PositionKind::Event, "log, event 17", "(events 17 to 20)"),
    ] {
        let report = report_with_evidence(kind);
        let terminal = text::write(&document::report(&report), TerminalStyle { colour: false, width: 100 });
        for written in [terminal, markdown::report(&report)] {
            assert_eq!(written.matches(place).count(), 2, "{written}");
            assert!(written.contains(extent), "{written}");
            assert!(!written.contains(":17") && !written.contains("line"), "{written}");
        }
    }
}

#[test]
fn a_section_that_spans_two_tables_names_both() {
    let mut report = report_with_evidence(ROW);
    report.recognised[0].first.kind = PositionKind::Row { table: 0 };
    assert!(markdown::report(&report).contains("(row 17 of `COPIES` to row 20 of `KERNELS`)"));
}

#[test]
fn the_table_of_unread_input_gives_a_row_no_line_number() {
    let last_record = |kind| {
        let written = csv::table(&tables::unread(&report_with_evidence(kind)));
        written.lines().last().unwrap().to_owned()
    };
    assert_eq!(last_record(PositionKind::Line), r#""run.db",17,2,"stencil""#);
    assert_eq!(last_record(ROW), r#""run.db","",2,"stencil","row 17 of KERNELS""#);
}

#[test]
fn a_finding_reads_in_order_with_its_checks_as_a_list_and_its_estimate_folded() {
    let report = report_of(Finding {
        detail: vec!["It happens.".into()],
        why: Some("It is slow.".into()),
        condition: Some("- The CPU must not read `u`.\n- No `goto` may leave.".into()),
        check: Some("Run it again.".into()),
        saving: Some(Saving { assumption: "The estimate counts `u`.".into(), ..Saving::default() }),
        ..finding()
    });
    let expected = "It happens.\n\n**Why it costs time:** It is slow.\n\n**Condition:** All of these must be true.\n\n\
                    - The CPU must not read `u`.\n- No `goto` may leave.\n\n**What to change:** Add a data region.\n\n\
                    **How to check:** Run it again.\n\n<details><summary>How the saving was estimated</summary>\n\n\
                    The estimate counts `u`.\n\n</details>";
    let written = markdown::report(&report);
    assert!(written.contains(expected), "{written}");
    let in_sarif = "It is slow. The CPU must not read `u`. No `goto` may leave. Add a data region. Run it again.";
    assert!(sarif::report(&report, &[]).contains(in_sarif));
    let written = csv::table(&tables::findings(&report));
    assert!(
        written.contains(r#""The CPU must not read `u`. No `goto` may leave.","Add a data region. Run it again.""#)
    );
    let written = text::write(&document::report(&report), TerminalStyle { colour: false, width: 100 });
    assert!(written.contains("     - The CPU must not read `u`.\n     - No `goto` may leave.\n"), "{written}");
    assert!(
        written.contains("Run it again.\n   How the saving was estimated: The estimate counts `u`.\n"),
        "{written}"
    );
}
