//! What the built-in examples say, word for word. `INSTA_UPDATE=always` records a change.

use std::{fmt::Write, fs};

use offlens_model::{Location, units};

use crate::support::{report, root, text, verdict_with_notes};

#[test]
fn what_each_example_says() {
    for entry in fs::read_dir(root().join("fixtures/examples")).unwrap() {
        let path = entry.unwrap().path();
        if path.extension().is_none_or(|extension| extension != "txt") {
            continue;
        }
        let report = report(fs::read(&path).unwrap());
        let mut said = verdict_with_notes(&report) + "\n";
        for finding in &report.findings {
            let place = finding.location.as_ref().map(Location::to_string).unwrap_or_default();
            let saving = finding.saving.as_ref().map(|saving| units::seconds_range(saving.seconds));
            let head = [finding.severity.word(), &finding.id, &place, &saving.unwrap_or_default()].join(" | ");
            writeln!(said, "\n{}\n{}", head.trim_end_matches([' ', '|']), text(finding)).unwrap();
        }
        insta::assert_snapshot!(path.file_stem().unwrap().to_str().unwrap(), said.replace('\u{a0}', " "));
    }
}
