//! Saved analyses and links: they reopen whole, those of earlier versions too, and a damaged one is refused.

use std::fs;

use offlens_export::saved::{from_link, open, save, to_link};
use offlens_model::{
    CustomFigures, HardwareChoice, Options, Position, PositionKind, Profile, SourceFile, UserPoint, WhatIf, limits,
};
use proptest::{
    prelude::{ProptestConfig, any, prop, prop_assert, proptest},
    sample::Index,
    test_runner::RngSeed,
};
use serde_json::{Value, json};

use crate::support::{
    ARRAY_BYTES, Shell, every_export, fixture_path, fixtures, gunzip, gzip, healthy, read, report, wasteful,
};

/// Each format version that was ever released has its file and its link in `fixtures/saved/`, never to change.
const VERSIONS: [u32; 2] = [1, 2];

fn saved_json(log: &str) -> String {
    gunzip(&save(&read("job.out", log), &Options::default()).unwrap())
}

#[test]
fn every_fixture_reopens_as_it_was() {
    for (name, log) in fixtures() {
        let analysis = (read(&name, &log), Options::default());
        assert!(open(&save(&analysis.0, &analysis.1).unwrap()).unwrap() == analysis, "{name}");
        let (linked, _) = from_link(&to_link(&analysis.0, &analysis.1).unwrap()).unwrap();
        let [linked, whole] = [&linked, &analysis.0].map(report);
        assert_eq!(
            (linked.verdict, linked.totals, linked.saving),
            (whole.verdict, whole.totals, whole.saving),
            "{name}"
        );
    }
}

#[test]
fn exact_bytes_hosts_rows_and_events_reopen_as_they_were() {
    let mut profile = read("job.out", &wasteful());
    profile.inputs[0].tables = vec!["KERNELS".into()];
    let section = &mut profile.sections[0];
    section.process.host = Some("node7".into());
    section.first = Position { kind: PositionKind::Row { table: 0 }, number: 12, ..Position::default() };
    section.last = Position { kind: PositionKind::Event, number: 40, ..Position::default() };
    let exact_bytes = Some(b"\xef\xbb\xbf! caf\xe9 \r\n\tend".into());
    profile.sources.push(SourceFile { exact_bytes, ..SourceFile::default() });
    assert_eq!(open(&save(&profile, &Options::default()).unwrap()).unwrap().0, profile);
}

/// The keys under which a number is an index into the table of names.
const NAME_KEYS: &str = "architecture array arrays command file function host label message module name routine \
                         schedule tables text variable variables";

/// The JSON of a saved file, with each index into the table of names replaced by the name.
fn with_names_spelt_out(file: &[u8]) -> Value {
    fn spell_out(value: &mut Value, holds_names: bool, names: &Value) {
        match value {
            Value::Number(index) if holds_names => *value = names[index.as_u64().unwrap() as usize].clone(),
            Value::Array(items) => items.iter_mut().for_each(|item| spell_out(item, holds_names, names)),
            Value::Object(fields) => {
                for (key, field) in fields {
                    spell_out(field, NAME_KEYS.split(' ').any(|known| known == key), names);
                }
            }
            _ => {}
        }
    }
    let mut json: Value = serde_json::from_str(&gunzip(file)).unwrap();
    let names = json.as_object_mut().unwrap().remove("names").unwrap();
    spell_out(&mut json, false, &names);
    json
}

/// Where the newest format holds a field that version 1 had directly in a section.
fn moved_field<'v>(section: &'v Value, key: &str) -> Option<&'v Value> {
    if key == "compiled_kernels" {
        return section.pointer("/compiler/kernels");
    }
    ["platform", "gpu", "order", "host", "compiler"].iter().find_map(|group| section.get(group)?.get(key))
}

/// Asserts that every value of `stored` is in `resaved` too.
fn assert_kept(stored: &Value, resaved: &Value, path: &str) {
    match (stored, resaved) {
        (Value::Object(fields), _) => {
            for (key, value) in fields {
                let path = format!("{path}.{key}");
                // A field without a value need not be written.
                let kept = resaved.get(key).or_else(|| moved_field(resaved, key)).unwrap_or(&Value::Null);
                assert_kept(value, kept, &path);
            }
        }
        (Value::Array(old), Value::Array(new)) if old.len() == new.len() => {
            old.iter().zip(new).for_each(|(old, new)| assert_kept(old, new, path));
        }
        _ => assert_eq!(stored, resaved, "{path}"),
    }
}

#[test]
fn every_version_opens_whole() {
    assert!(saved_json(&healthy()).starts_with(&format!(r#"{{"offlens_analysis":{},"#, VERSIONS.last().unwrap())));
    for version in VERSIONS {
        let file = fs::read(fixture_path(&format!("saved/v{version}.offlens"))).unwrap();
        let (profile, options) = open(&file).unwrap();
        let stored = with_names_spelt_out(&file);
        let resaved = with_names_spelt_out(&save(&profile, &options).unwrap());
        assert_eq!(stored["offlens_analysis"], version);
        assert_kept(&stored["profile"], &resaved["profile"], "profile");
        assert_kept(&stored["options"], &resaved["options"], "options");
        assert!(!offlens_analysis::analyze(&profile, &options).unwrap().findings.is_empty());

        let link = fs::read_to_string(fixture_path(&format!("saved/v{version}.link"))).unwrap();
        assert_eq!(report(&from_link(&link).unwrap().0).totals.bytes_to_device, Some(20 * ARRAY_BYTES));
    }
}

#[test]
fn sections_of_every_version_get_the_kind_and_the_file_that_a_reader_gives_them_today() {
    let fresh: Vec<_> = fixtures().iter().flat_map(|(name, log)| read(name, log).sections).collect();
    for version in VERSIONS {
        let (profile, _) = open(&fs::read(fixture_path(&format!("saved/v{version}.offlens"))).unwrap()).unwrap();
        for section in &profile.sections {
            let same_title = fresh.iter().find(|other| other.title == section.title).expect(&section.title);
            assert_eq!((&section.kind, section.process.input), (&same_title.kind, section.first.input));
        }
    }
}

/// For a version that is not yet released: `cargo test -p offlens -- --ignored write_the_newest_version`.
#[test]
#[ignore = "writes to fixtures/saved/"]
fn write_the_newest_version() {
    let mut profile = Profile::default();
    for (name, log) in &fixtures() {
        profile = profile.merge(offlens_readers::read(name, log.as_bytes()).unwrap());
    }
    let source = b"\xef\xbb\xbf! caf\xe9\r\nprogram demo\r\n\tdo i = 1, n\r\n\tend do\r\nend program\r\n";
    profile = profile.merge(offlens_readers::read("src/demo.f90", source).unwrap());
    assert!(profile.sources.iter().any(|source| source.exact_bytes.is_some()));
    assert!(profile.sections.iter().any(|section| section.process.host.is_some()));
    let sweep = fs::read_to_string(fixture_path("sweeps/h100.csv")).unwrap();
    let options = Options {
        hardware: HardwareChoice {
            device: Some("h100-sxm".into()),
            link: Some("pcie5-x16".into()),
            custom: CustomFigures { link_rate: Some(5e10), memory_rate: Some(3e12), ..CustomFigures::default() },
            calibration: offlens_roofline::read_sweep(&sweep).unwrap(),
        },
        wall_seconds: Some(60.0),
        points: vec![UserPoint {
            label: "matmul".into(),
            flop: 1e11,
            bytes: 4e8,
            seconds: 2.0,
            is_single_precision: false,
        }],
        what_if: WhatIf { unfixed: vec!["round-trip-1".into()], pin_memory: true, device: Some("gh200".into()) },
        ..Options::default()
    };
    let path = fixture_path(&format!("saved/v{}", VERSIONS.last().unwrap()));
    fs::write(path.with_extension("offlens"), save(&profile, &options).unwrap()).unwrap();
    fs::write(path.with_extension("link"), to_link(&read("job.out", &wasteful()), &Options::default()).unwrap())
        .unwrap();
}

#[test]
fn an_analysis_keeps_its_options_and_can_be_priced_again() {
    let shell = Shell::with(&[("run/job.out", &wasteful()), ("more.log", &healthy())]);
    let first = shell.out("analyze run --device t4 --wall 3 --save run/job.offlens");
    assert_eq!(shell.out("analyze run/job.offlens"), first);
    assert_eq!(shell.pipe(&fs::read(shell.path("run/job.offlens")).unwrap(), "analyze").out, first);
    assert_eq!(shell.out("analyze run --device t4 --wall 3 --save run/job.offlens"), first);
    assert_eq!(shell.json("analyze run/job.offlens --device h200"), shell.json("analyze run --device h200 --wall 3"));
    assert_eq!(shell.json("analyze more.log run/job.offlens")["totals"]["kernel_launches"], 40);
}

#[test]
fn saving_never_costs_a_log() {
    let shell = Shell::with(&[("a.log", &wasteful()), ("b.log", &healthy())]);
    shell.refuses("analyze --save a.log b.log", "is not a saved analysis");
    assert_eq!(fs::read_to_string(shell.path("a.log")).unwrap(), wasteful());
    shell.refuses("analyze a.log --save nowhere/a.offlens", "does not exist");
}

#[test]
fn a_page_with_a_saved_analysis_opens_and_is_never_overwritten() {
    let shell = Shell::with(&[("a.log", &wasteful())]);
    let start = "<!doctype html>\n<html lang=\"en\" data-mode=\"single\"><body>";
    // A link is the same bytes, in the other alphabet of base64 and without padding.
    let link = to_link(&read("a.log", &wasteful()), &Options::default()).unwrap();
    let base64 = link.replace('-', "+").replace('_', "/") + &"=".repeat(link.len().next_multiple_of(4) - link.len());
    let page = format!(r#"{start}<script type="application/octet-stream" data-asset="analysis">{base64}</script>"#);
    shell.write("saved.html", page.as_bytes());
    assert_eq!(shell.json("analyze saved.html")["totals"], shell.json("analyze a.log")["totals"]);
    shell.refuses("analyze a.log --save saved.html", "does not replace it");

    shell.write("cut.html", &page.as_bytes()[..page.len() - 50]);
    shell.refuses("analyze cut.html", "cut short");
    shell.write("empty.html", start.as_bytes());
    shell.refuses("analyze empty.html", "contains no saved analysis");
}

#[test]
fn a_damaged_or_newer_file_is_refused_with_the_cause() {
    let (json, shell) = (saved_json(&wasteful()), Shell::with(&[]));
    let many = format!(r#""sections":[{}"#, "{},".repeat(500_000));
    for (from, to, cause) in [
        (r#""offlens_analysis":2"#, r#""offlens_analysis":3"#, "a newer offlens"),
        (r#"{"Launch":0}"#, r#"{"Launch":9}"#, "is not there"),
        (r#""label":"#, r#""label":99"#, "a value of the wrong kind"),
        (r#""first":{"input":0"#, r#""first":{"input":7"#, "belongs to no input"),
        (r#""wall_seconds":null"#, r#""wall_seconds":-1"#, "negative"),
        (r#""wall_seconds":null"#, r#""wall_seconds":1e308"#, "impossibly large"),
        // Empty sections would take hundreds of times more memory than text, so the first one is refused.
        (r#""sections":["#, &many, "a field is missing"),
        (r#""sections":["#, r#""sections":[[],"#, "a field is missing"),
        (r#""sections":["#, r#""sections":[,"#, "not valid JSON"),
    ] {
        assert!(json.contains(from), "{from}");
        shell.write("a.offlens", &gzip(json.replace(from, to).as_bytes()));
        shell.refuses("analyze a.offlens", cause);
    }
    let whole = gzip(json.as_bytes());
    shell.write("a.offlens", &whole[..whole.len() - 20]);
    shell.refuses("analyze a.offlens", "cut short");
}

#[test]
fn a_figure_that_could_not_be_opened_is_not_saved() {
    let options = Options { wall_seconds: Some(f64::NAN), ..Options::default() };
    assert!(save(&read("job.out", &healthy()), &options).unwrap_err().0.contains("cannot be saved: a figure"));
}

#[test]
fn a_link_holds_names_but_no_log_line_and_knows_when_it_is_cut_or_too_long() {
    let link = to_link(&read("job.out", &wasteful()), &Options::default()).unwrap();
    let held = format!("{:?}", from_link(&link).unwrap());
    assert!(held.contains("field") && !held.contains("ACC:"));
    assert!(from_link(&link[..link.len() - 9]).unwrap_err().0.contains("cut short"));
    assert!(from_link(&"A".repeat(limits::LINK_CHARS + 1)).unwrap_err().0.contains("over the limit"));
}

fn numbers(value: &mut Value) -> Vec<&mut Value> {
    match value {
        Value::Number(_) => vec![value],
        Value::Array(items) => items.iter_mut().flat_map(numbers).collect(),
        Value::Object(fields) => fields.values_mut().flat_map(numbers).collect(),
        _ => Vec::new(),
    }
}

#[test]
fn no_changed_number_makes_the_analysis_panic() {
    let files: Vec<Value> = fixtures().iter().map(|(_, log)| serde_json::from_str(&saved_json(log)).unwrap()).collect();
    let extremes = vec![json!(0), json!(1), json!(70), json!(u32::MAX), json!(u64::MAX), json!(1e-50), json!(1e39)];
    let changes = prop::collection::vec((any::<Index>(), prop::sample::select(extremes)), 1..4);
    let config = ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() };
    proptest!(config, |(file in any::<Index>(), changes in changes)| {
        let mut stored = file.get(&files).clone();
        let mut places = numbers(&mut stored["profile"]);
        changes.into_iter().for_each(|(at, value)| **at.get_mut(&mut places) = value);
        let [version, names, profile, options] = ["offlens_analysis", "names", "profile", "options"].map(|key| &stored[key]);
        let text = format!(r#"{{"offlens_analysis":{version},"names":{names},"profile":{profile},"options":{options}}}"#);
        if let Ok((profile, options)) = open(&gzip(text.as_bytes())) {
            let exports = offlens_analysis::analyze(&profile, &options).map(|report| every_export(&report));
            prop_assert!(text.contains("NaN") || !exports.is_ok_and(|text| text.contains("NaN")));
        }
    });
}
