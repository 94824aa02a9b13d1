//! Each export is read back by a real reader of its format, and log text stays text in it.

use offlens_export::{csv, document, markdown, sarif, tables, text};
use offlens_model::Report;
use pulldown_cmark::{Event, Options, Parser, Tag};
use serde_json::Value;
use serde_sarif::sarif::Sarif;

use crate::support::{fixtures, read, report, summary, trace, wasteful};

const AWKWARD: [&str; 6] = [
    "<img src=x onerror=go()>",
    "=1+1",
    "@SUM(A1);-2",
    "a|b`c``` [x](y) ![x](y) {0}",
    "a\\|<b>\\",
    "a\x1b]0;title\x07\u{9b}2J\u{202e}b",
];

/// Every name of a trace and of a profile replaced by `text`.
fn awkward_reports() -> impl Iterator<Item = Report> {
    let logs = [wasteful(), summary(&[("flux", 90.0, 5000), ("halo", 1.0, 1)])];
    logs.into_iter().flat_map(|log| {
        let profile = read("job.out", &log);
        AWKWARD.map(|text| {
            let replaced = offlens_export::saved::replace_names(&profile, &Default::default(), |_| text.into());
            report(&replaced.unwrap().0)
        })
    })
}

fn reports() -> impl Iterator<Item = Report> {
    fixtures().into_iter().map(|(name, log)| report(&read(&name, &log))).chain(awkward_reports())
}

#[test]
fn sarif_is_read_whole_by_a_sarif_reader() {
    for report in reports() {
        let written = sarif::report(&report, &offlens_analysis::rule_pages());
        let read: Sarif = serde_json::from_str(&written).unwrap();
        // The reader drops a property that the standard lacks.
        assert_eq!(serde_json::to_value(&read).unwrap(), serde_json::from_str::<Value>(&written).unwrap());
        let (rules, results) =
            (read.runs[0].tool.driver.rules.as_ref().unwrap(), read.runs[0].results.as_ref().unwrap());
        assert_eq!(results.len(), report.findings.len());
        for result in results {
            assert!(rules.iter().any(|rule| Some(&rule.id) == result.rule_id.as_ref()), "{result:?}");
            let place = result.locations.as_ref().unwrap()[0].physical_location.as_ref().unwrap();
            let uri = place.artifact_location.as_ref().unwrap().uri.as_ref().unwrap();
            assert!(uri.bytes().all(|byte| byte.is_ascii_alphanumeric() || b":/%-._~".contains(&byte)), "{uri}");
            assert!(place.region.as_ref().unwrap().start_line >= Some(1));
        }
    }
}

fn sarif_fingerprints(report: &Report) -> Vec<String> {
    let written: Value = serde_json::from_str(&sarif::report(report, &[])).unwrap();
    let results = written["runs"][0]["results"].as_array().unwrap();
    let fingerprint = |result: &Value| result["partialFingerprints"]["offlensFinding/v1"].as_str().unwrap().to_owned();
    results.iter().map(fingerprint).collect()
}

#[test]
fn a_sarif_fingerprint_survives_shifted_lines_and_other_figures() {
    let of_trace =
        |array, line, steps| sarif_fingerprints(&report(&read("job.out", &trace(array, line, steps, false))));
    let fingerprints = of_trace("field", 40, 20);
    assert!(!fingerprints.is_empty());
    assert_eq!(of_trace("field", 107, 30), fingerprints);
    assert_ne!(of_trace("other", 40, 20)[0], fingerprints[0]);
}

#[test]
fn no_two_findings_of_a_report_have_the_same_sarif_fingerprint() {
    for report in reports() {
        let distinct: std::collections::HashSet<String> = sarif_fingerprints(&report).into_iter().collect();
        assert_eq!(distinct.len(), report.findings.len());
    }
}

#[test]
fn markdown_holds_no_markup_from_the_log() {
    const OWN_HTML: [&str; 2] = ["<details><summary>How the saving was estimated</summary>", "</details>"];
    for report in reports() {
        let written = markdown::report(&report);
        for event in Parser::new_ext(&written, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH) {
            let is_markup = match &event {
                Event::Start(tag) => matches!(tag, Tag::Link { .. } | Tag::Image { .. } | Tag::Emphasis),
                Event::Html(line) => !OWN_HTML.contains(&line.trim_end()),
                event => matches!(event, Event::InlineHtml(_)),
            };
            assert!(!is_markup, "{event:?} in {written}");
        }
    }
}

#[test]
fn csv_keeps_every_row_and_holds_no_formula() {
    let mut defused = 0;
    for report in reports() {
        for table in report.views.tables.iter().chain([&tables::findings(&report)]) {
            let written = csv::table(table);
            let rows: Vec<_> =
                ::csv::Reader::from_reader(written.as_bytes()).into_records().map(Result::unwrap).collect();
            assert_eq!(rows.len(), table.rows.len());
            for cell in rows.iter().flatten() {
                assert!(cell.parse::<f64>().is_ok() || !cell.trim_start().starts_with(['=', '+', '-', '@']), "{cell}");
                defused += usize::from(cell == "'=1+1");
            }
        }
    }
    assert!(defused > 0);
}

#[test]
fn text_fits_the_terminal_and_cannot_steer_it() {
    for report in reports() {
        for width in [60, 80, 200] {
            let written = text::write(&document::report(&report), text::TerminalStyle { colour: false, width });
            assert!(!written.contains(|c: char| c != '\n' && (c.is_control() || c == '\u{202e}')), "{written}");
            let mut own = written.lines().filter(|line| !line.contains('│'));
            assert_eq!(own.find(|line| line.contains("NaN") || line.contains(" inf ")), None);
            // Code is never broken, so that it can be copied, and neither is a word.
            let code = every_code_line(&report);
            let breakable = |line: &&str| {
                let mut outside_code = line.trim_start_matches([' ', '-']).split('`').step_by(2);
                outside_code.any(|text| text.contains(' ')) && !code.contains(&line.trim())
            };
            let long = written.lines().filter(breakable).find(|line| line.chars().count() > width);
            assert_eq!(long, None, "{width}");
        }
    }
}

#[test]
fn a_command_inside_a_sentence_stays_on_one_line() {
    let command = offlens_model::commands::NSYS_GPU_TRACE;
    let blocks = [document::DocumentBlock::Paragraph(format!("Measure it again with `{command}`, and compare."))];
    for colour in [false, true] {
        let written = text::write(&blocks, text::TerminalStyle { colour, width: 60 });
        assert!(written.contains(command) && written.lines().count() == 3, "{written}");
    }
}

fn every_code_line(report: &Report) -> Vec<&str> {
    let snippets = report.findings.iter().filter_map(|finding| finding.snippet.as_ref());
    snippets
        .chain(report.next_logs.iter().chain(&report.next_step).map(|next| &next.command))
        .flat_map(|code| code.lines().map(str::trim))
        .collect()
}
