//! The profilers' own files: plain, packed and piped, cut short, and with a secret in their environment.

use std::{fs, io::Read};

use flate2::read::MultiGzDecoder;
use offlens_export::saved;
use offlens_model::limits;
use serde_json::Value;

use crate::support::{Shell, every_export, fixture_path, gunzip, gzip, report, wasteful, zstd};

/// Each was recorded with `SLURM_PROCID=3` and `API_TOKEN=planted-secret-7f3a` in its environment.
const WITH_ENVIRONMENT: [&str; 2] = ["nsys/planted.nsys-rep", "nsys/planted.sqlite.gz"];
const EACH_KIND: [&str; 4] =
    ["nsys/planted.nsys-rep", "nsys/planted.sqlite.gz", "ncu/planted.ncu-rep.gz", "chrome/pageable.json.gz"];

/// The file as its profiler wrote it.
fn profile_file(name: &str) -> Vec<u8> {
    let stored = fs::read(fixture_path("profiles").join(name)).unwrap();
    if !name.ends_with(".gz") {
        return stored;
    }
    let mut bytes = Vec::new();
    MultiGzDecoder::new(&stored[..]).read_to_end(&mut bytes).unwrap();
    bytes
}

#[test]
fn each_kind_gives_one_report_plain_packed_piped_and_in_a_folder() {
    let files = EACH_KIND.map(|name| (name, profile_file(name)));
    for (kind, bytes) in files.into_iter().chain([("a log", wasteful().into_bytes())]) {
        let shell = Shell::with(&[]);
        shell.write("folder/file", &bytes);
        let expected = shell.json("analyze folder");
        assert!(expected["totals"]["kernel_launches"].as_u64().unwrap() > 0, "{kind}");
        for form in [gzip(&bytes), zstd(&bytes), bytes] {
            shell.write("file", &form);
            assert_eq!(shell.json("analyze file"), expected, "{kind}");
            let piped: Value = serde_json::from_str(&shell.pipe(&form, "analyze --format json").out).unwrap();
            assert_eq!(piped, expected, "{kind}");
        }
    }
}

#[test]
fn a_cut_file_is_refused_or_flagged() {
    let shell = Shell::with(&[]);
    for kind in EACH_KIND {
        let bytes = profile_file(kind);
        for form in [gzip(&bytes), zstd(&bytes), bytes] {
            shell.write("file", &form[..form.len() * 2 / 3]);
            let ran = shell.run("analyze file");
            let words: Vec<&str> = ran.out.split_whitespace().chain(ran.err.split_whitespace()).collect();
            assert!(words.join(" ").contains("cut short"), "{kind}: {ran:?}");
        }
    }
}

#[test]
fn a_database_too_large_for_memory_goes_through_a_temporary_file() {
    let mut database = profile_file("nsys/planted.sqlite.gz");
    let shell = Shell::with(&[]);
    shell.write("file", &database);
    let expected = shell.json("analyze file");
    // SQLite takes the count of pages from the header, and ignores what follows them.
    database.resize(limits::GATHERED_STREAM_BYTES + (1 << 20), 0);
    let piped: Value = serde_json::from_str(&shell.pipe(&database, "analyze --format json").out).unwrap();
    assert_eq!(piped, expected);

    shell.write("file", &database);
    let mut without_room = shell.command("analyze");
    without_room.env("TMPDIR", shell.path("missing")).stdin(fs::File::open(shell.path("file")).unwrap());
    let message = String::from_utf8(without_room.output().unwrap().stderr).unwrap();
    assert!(message.contains("TMPDIR"), "{message}");
}

#[test]
fn of_the_environment_only_the_rank_is_kept() {
    let holds_secret = |text: &str| text.contains("planted-secret") || text.contains("API_TOKEN");
    assert!(holds_secret(&String::from_utf8_lossy(&profile_file("nsys/planted.sqlite.gz"))));
    for kind in EACH_KIND {
        let shell = Shell::with(&[]);
        shell.write("file", &profile_file(kind));
        let mut outputs = Vec::from(
            ["text", "json", "markdown", "sarif", "csv"]
                .map(|format| shell.out(&format!("analyze file --format {format} --save file.offlens"))),
        );
        outputs.push(shell.out("compare file file.offlens"));
        let saved_file = fs::read(shell.path("file.offlens")).unwrap();
        let (profile, options) = saved::open(&saved_file).unwrap();
        let linked = saved::from_link(&saved::to_link(&profile, &options).unwrap()).unwrap();
        outputs.extend([gunzip(&saved_file), format!("{linked:?}"), every_export(&report(&profile))]);
        for output in outputs {
            assert!(!output.is_empty() && !holds_secret(&output), "{kind}: {output}");
        }
        if WITH_ENVIRONMENT.contains(&kind) {
            assert_eq!([&profile, &linked.0].map(|kept| kept.sections[0].process.rank), [Some(3); 2], "{kind}");
        }
    }
}
