//! Names planted in every fixture reach no export once anonymised, and every figure stays.

use std::collections::BTreeSet;

use offlens_export::{anonymize, saved};
use offlens_model::{Options, Profile, Report, SourceFile, UserPoint};

use crate::support::{Shell, every_export, fixtures, gunzip, read, report, wasteful};

const MARK: &str = "zqx";

fn in_word(c: char) -> bool {
    c.is_ascii_alphabetic()
}

/// The log with the first letters of the user's words replaced, so that columns and mangled names stay valid.
fn planted(log: &str, profile: &Profile) -> String {
    let mut names: Vec<&str> = Vec::new();
    for section in &profile.sections {
        names.extend(section.process.command.as_deref());
        for kernel in &section.gpu.kernels {
            names.push(kernel.routine.as_ref().unwrap_or(&kernel.label));
            names.extend(kernel.location.as_ref().and_then(|at| at.file.as_deref()));
        }
        names.extend(section.gpu.transfers.iter().filter_map(|row| row.array.as_deref()));
        names.extend(section.errors.iter().filter_map(|error| error.variable.as_deref()));
        names.extend(section.compiler.remarks.iter().filter_map(|remark| remark.routine.as_deref()));
        names.extend(section.host.loops.iter().filter_map(|row| row.function.as_deref()));
        names.extend(section.host.functions.iter().map(|row| &*row.name));
    }
    let words: BTreeSet<&str> = names.iter().flat_map(|name| name.split(|c| !in_word(c))).collect();
    let plant = |piece: &str| match piece.trim_end_matches(|c| !in_word(c)) {
        word if word.len() > MARK.len() && words.contains(word) => format!("{MARK}{}", &piece[MARK.len()..]),
        _ => piece.into(),
    };
    let prompt = "zqxuser@zqxhost:/home/zqxuser$ srun ./zqxprogram --key zqxsecret\n";
    prompt.to_owned() + &log.split_inclusive(|c| !in_word(c)).map(plant).collect::<String>()
}

/// The profile with the mark in every string that came from the log.
fn marked(profile: &Profile) -> Profile {
    saved::replace_names(profile, &Options::default(), |name| format!("{MARK}{name}").as_str().into()).unwrap().0
}

/// All that can leave: the exports, the page's report with its views, the file and the link.
fn everything(profile: &Profile, options: &Options) -> String {
    let report = offlens_analysis::analyze(profile, options).unwrap();
    let linked = saved::to_link(profile, options).map(|link| saved::from_link(&link).unwrap());
    let file = gunzip(&saved::save(profile, options).unwrap());
    format!("{}\n{report:?}\n{file}\n{linked:?}", every_export(&report)).to_lowercase()
}

#[test]
fn no_planted_name_survives() {
    let point =
        UserPoint { label: "zqxpoint".into(), flop: 1e12, bytes: 1e9, seconds: 1.0, is_single_precision: false };
    let options = Options { points: vec![point], ..Options::default() };
    let (logs, mut reached) = (fixtures(), 0);
    for (name, log) in &logs {
        let clean = read(name, log);
        let in_log = read("/home/zqxuser/zqx.log", &planted(log, &clean));
        reached += usize::from(in_log.sections.iter().any(|section| format!("{section:?}").contains(MARK)));
        for profile in [in_log, marked(&clean)].iter().filter(|profile| !profile.sections.is_empty()) {
            assert!(everything(profile, &options).contains(MARK));
            let (profile, options) = anonymize(profile, &options).unwrap();
            let all = everything(&profile, &options);
            let leak = all.split(['\n', '{']).find(|part| part.contains(MARK));
            assert_eq!(leak, None, "{name}");
        }
    }
    assert!(reached * 4 >= logs.len() * 3, "names were planted in only {reached} of {} logs", logs.len());
}

#[test]
fn every_figure_and_finding_stays() {
    let essence = |report: Report| {
        let findings = report.findings.iter().map(|finding| {
            let saving = finding.saving.as_ref().map(|saving| saving.seconds);
            (finding.rule.clone(), finding.severity, finding.location.as_ref().map(|at| at.line), saving)
        });
        (findings.collect::<Vec<_>>(), report.totals, report.saving, report.hardware.map(|used| used.device))
    };
    for (name, log) in fixtures() {
        let profile = read(&name, &log);
        let (anonymous, _) = anonymize(&profile, &Options::default()).unwrap();
        assert_eq!(essence(report(&anonymous)), essence(report(&profile)), "{name}");
    }
}

#[test]
fn the_option_covers_the_report_and_the_saved_file_with_the_same_aliases() {
    let shell = Shell::with(&[("secret.log", &wasteful())]);
    let text = shell.out("analyze secret.log --anonymize --save out.offlens");
    assert!(text.contains("`array_1`") && text.contains("file_1.f90:40"), "{text}");
    let file = gunzip(&std::fs::read(shell.path("out.offlens")).unwrap());
    for word in ["secret", "field", "heat", "copy to acc"] {
        assert_eq!(text.lines().chain([&*file]).find(|line| line.contains(word)), None, "{word}");
    }
    assert_eq!(shell.out("analyze out.offlens"), text);
}

#[test]
fn a_host_and_the_bytes_of_a_source_file_do_not_survive() {
    let mut profile = read("job.out", &wasteful());
    profile.sections[0].process.host = Some("zqxnode".into());
    profile.sources.push(SourceFile { exact_bytes: Some(b"zqx = 1\r\n".into()), ..SourceFile::default() });
    let (anonymous, _) = anonymize(&profile, &Options::default()).unwrap();
    assert_eq!(anonymous.sections[0].process.host.as_deref(), Some("host_1"));
    assert_eq!(anonymous.sources[0].exact_bytes, None);
    let (linked, _) = saved::from_link(&saved::to_link(&profile, &Options::default()).unwrap()).unwrap();
    assert_eq!(linked.sources[0].exact_bytes, None);
}
