//! Runs every log under `fixtures/logs/`: a snapshot of what was read, and the same totals however
//! the log was saved, pasted or cut into chunks. `INSTA_UPDATE=always` records a new fixture.

mod damage;
mod folding;
mod forecast_bounds;
mod limits;
mod merging;
mod profilers;
mod properties;
mod source_paths;
mod top_of_report;
mod views;

use std::{fmt::Write, fs, path::Path};

use offlens_analysis::{analyze, run::Run};
use offlens_model::{Options, Profile, Totals, limits::LINE_BYTES};
use offlens_readers::StreamImport;

struct Fixture {
    /// `family/file`
    name: String,
    text: String,
}

fn fixtures() -> Vec<Fixture> {
    let entries = |folder: &Path| fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures/logs");
    let mut paths: Vec<_> = entries(&root).filter(|path| path.is_dir()).flat_map(|family| entries(&family)).collect();
    paths.sort();
    assert!(!paths.is_empty());
    let fixture = |path: &Path| Fixture {
        name: path.strip_prefix(&root).unwrap().to_string_lossy().replace('\\', "/"),
        text: fs::read_to_string(path).unwrap(),
    };
    paths.iter().map(|path| fixture(path)).collect()
}

fn read(bytes: impl AsRef<[u8]>) -> Profile {
    offlens_readers::read("log", bytes.as_ref()).unwrap()
}

fn read_in_chunks<'a>(chunks: impl IntoIterator<Item = &'a [u8]>) -> Profile {
    let mut parser = StreamImport::new("log");
    chunks.into_iter().for_each(|chunk| parser.feed(chunk).unwrap());
    parser.finish().unwrap()
}

fn totals(profile: &Profile) -> Totals {
    Run::new(profile).totals()
}

fn describe(profile: &Profile) -> String {
    let mut text = String::new();
    for section in &profile.sections {
        writeln!(text, "{}, lines {} to {}", section.title, section.first.number, section.last.number).unwrap();
    }
    let input = &profile.inputs[0];
    let (read, noise, other) = (input.lines_read, input.lines_noise, input.lines_not_understood);
    writeln!(text, "{read} read, {noise} noise, {other} not understood").unwrap();
    for note in input.notes.iter().chain(profile.sections.iter().flat_map(|section| &section.notes)) {
        writeln!(text, "note: {}", note.text).unwrap();
    }
    for field in format!("{:?}", totals(profile)).split(['{', ',', '}']) {
        if let Some((name, value)) = field.split_once(": Some(") {
            let value: f64 = value.trim_end_matches([')', ' ']).parse().unwrap();
            writeln!(text, "{}: {}", name.trim(), (value * 1e9).round() / 1e9).unwrap();
        }
    }
    text
}

#[test]
fn what_each_fixture_says() {
    for Fixture { name, text } in fixtures() {
        let profile = read(&text);
        assert_eq!(profile.inputs[0].lines(), text.lines().count() as u64, "{name}");
        assert_eq!(analyze(&profile, &Options::default()).is_ok(), !profile.sections.is_empty(), "{name}");
        insta::with_settings!({ omit_expression => true, prepend_module_to_snapshot => false }, {
            insta::assert_snapshot!(name.replace(['/', '.'], "_"), describe(&profile));
        });
    }
}

#[test]
fn the_size_of_the_chunks_changes_nothing() {
    for Fixture { name, text } in fixtures() {
        let whole = read(&text);
        for size in [1, 2, 7, 64, 4096] {
            assert!(read_in_chunks(text.as_bytes().chunks(size)) == whole, "{name} in chunks of {size}");
        }
    }
}

#[test]
fn carriage_returns_alone_end_lines_where_there_is_no_line_feed() {
    let heat = include_str!("../../../../fixtures/examples/heat-cray-nsys.txt");
    let after_much_output = "step done\n".repeat(LINE_BYTES / 9) + heat;
    for text in [heat, &after_much_output] {
        let (with_returns, expected) = (text.replace('\n', "\r"), read(text));
        for size in [7, 4096, usize::MAX] {
            let profile = read_in_chunks(with_returns.as_bytes().chunks(size));
            assert!(profile.sections == expected.sections && profile.sources == expected.sources, "chunks of {size}");
        }
    }
    let after_progress_bar = read(format!("10%\r50%\r100%\n{heat}"));
    assert_eq!(after_progress_bar.inputs[0].lines(), heat.lines().count() as u64 + 1);
}

#[test]
fn evidence_and_the_index_point_at_their_lines() {
    let text = fixtures().iter().map(|fixture| fixture.text.replace('\n', "\r\n")).collect::<String>().repeat(3);
    let (profile, lines) = (read(&text), text.split('\n').collect::<Vec<_>>());
    let kernels = profile.sections.iter().flat_map(|section| &section.gpu.kernels).map(|kernel| kernel.evidence.at);
    assert!(profile.inputs[0].index.len() > 1);
    for at in kernels.chain(profile.inputs[0].index.iter().copied()) {
        assert_eq!(text[at.offset as usize..].split('\n').next(), Some(lines[at.number as usize - 1]));
    }
}
