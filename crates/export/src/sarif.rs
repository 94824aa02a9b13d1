//! Findings as SARIF 2.1.0, so that editors and code review show them on their source lines.

use offlens_model::{Finding, Location, Position, Report, RulePage, units};

use crate::printable;

const SCHEMA: &str = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

/// `pages` describe the rules; those that did not fire are left out.
pub fn report(report: &Report, pages: &[RulePage]) -> String {
    let fired = pages.iter().filter(|page| report.findings.iter().any(|finding| finding.rule.as_str() == page.id));
    let rules = list(fired.map(rule).collect());
    let results = list(report.findings.iter().map(|finding| result(finding, report)).collect());
    let driver = format!(r#"{{"name":"offlens","version":"{}","rules":{rules}}}"#, env!("CARGO_PKG_VERSION"));
    format!(
        r#"{{"$schema":"{SCHEMA}","version":"2.1.0","runs":[{{"tool":{{"driver":{driver}}},"results":{results}}}]}}"#
    ) + "\n"
}

fn list(items: Vec<String>) -> String {
    format!("[\n{}\n]", items.join(",\n"))
}

fn quoted(text: &str) -> String {
    serde_json::to_string(text).unwrap_or_default()
}

/// Braces would be placeholders, and `[text](target)` a link.
fn message(text: &str) -> String {
    let text = printable(text).replace('{', "{{").replace('}', "}}").replace("](", "] (");
    format!(r#"{{"text":{}}}"#, quoted(&text))
}

fn rule(page: &RulePage) -> String {
    let (id, what, why, help) = (quoted(page.id), message(page.what), message(page.why), message(page.ignore_when));
    format!(r#"{{"id":{id},"shortDescription":{what},"fullDescription":{why},"help":{help}}}"#)
}

fn result(finding: &Finding, report: &Report) -> String {
    let saving = finding.saving.as_ref().map(|saving| format!("Saves {}.", units::seconds_range(saving.seconds)));
    let title = format!("{}.", finding.title.trim_end_matches('.'));
    let sentences = [&title].into_iter().chain(&finding.detail).chain(&finding.condition).chain([&finding.advice]);
    let text = sentences.chain(&saving).map(String::as_str).collect::<Vec<_>>().join(" ");
    let (rule, level, message) = (quoted(finding.rule.as_str()), finding.severity.word(), message(&text));
    let location = place(finding, report).map_or(String::new(), |(path, line)| {
        let (uri, line) = (uri(path), line.max(1));
        format!(r#"{{"physicalLocation":{{"artifactLocation":{{"uri":"{uri}"}},"region":{{"startLine":{line}}}}}}}"#)
    });
    format!(r#"{{"ruleId":{rule},"level":"{level}","message":{message},"locations":[{location}]}}"#)
}

/// The line of a source file among the inputs, else of the file that the log names, else of the log.
fn place<'a>(finding: &'a Finding, report: &'a Report) -> Option<(&'a str, u64)> {
    let in_input = |at: Position| Some((&*report.inputs.get(at.input as usize)?.name, at.number));
    let named = finding.location.as_ref().and_then(|at| Some((at.file.as_deref()?, at.line.into())));
    let is_named = |(path, _): &(&str, u64)| {
        finding.location.as_ref().and_then(Location::file_name).is_none_or(|file| path.rsplit('/').next() == Some(file))
    };
    let log = finding.evidence.first().map(|evidence| evidence.at).or(report.recognised.first().map(|log| log.first));
    finding.statement_at.and_then(in_input).filter(is_named).or(named).or_else(|| in_input(log?))
}

/// SARIF forbids `..` in an absolute path.
fn uri(path: &str) -> String {
    let absolute = path.starts_with('/');
    let mut steps: Vec<&str> = Vec::new();
    for step in path.split(['/', '\\']).filter(|step| !matches!(*step, "" | ".")) {
        match step {
            ".." if absolute || steps.last().is_some_and(|&last| last != "..") => drop(steps.pop()),
            _ => steps.push(step),
        }
    }
    let mut uri = String::from(if absolute { "file:///" } else { "" });
    for byte in steps.join("/").bytes() {
        if byte.is_ascii_alphanumeric() || b"/-._~".contains(&byte) {
            uri.push(byte.into());
        } else {
            uri += &format!("%{byte:02X}");
        }
    }
    uri
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_path_becomes_a_valid_reference() {
        let uris = ["/a/build/../x.c", "./../src/./my file.f90", "/../x.c"].map(super::uri);
        assert_eq!(uris, ["file:///a/x.c", "../src/my%20file.f90", "file:///x.c"]);
    }
}
