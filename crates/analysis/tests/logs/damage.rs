//! Logs as they really arrive give the totals of the clean log.

use std::io::Write;

use flate2::{Compression, write::GzEncoder};
use offlens_model::Totals;

use crate::{Fixture, fixtures, read, read_in_chunks, totals};

pub fn prefixed(text: &str, prefix: &str) -> String {
    text.lines().map(|line| format!("{prefix}{line}\n")).collect()
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut packer = GzEncoder::new(Vec::new(), Compression::default());
    packer.write_all(bytes).unwrap();
    packer.finish().unwrap()
}

/// What happened to a log, and the text afterwards.
type NamedLogEdit = (&'static str, fn(&str) -> String);

/// Names every fixture whose totals differ once it is damaged.
fn assert_harmless(damages: &[NamedLogEdit], compared: fn(Totals) -> Totals) {
    let mut wrong = Vec::new();
    for Fixture { name, text } in fixtures() {
        let clean = compared(totals(&read(&text)));
        let harms = |(_, damage): &&NamedLogEdit| compared(totals(&read(damage(&text)))) != clean;
        wrong.extend(damages.iter().filter(harms).map(|(how, _)| format!("{name}: {how}")));
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn saving_and_pasting_change_no_total() {
    assert_harmless(
        &[
            ("CRLF", |text| text.replace('\n', "\r\n")),
            ("BOM", |text| format!("\u{feff}{text}")),
            ("no last line break", |text| text.trim_end().into()),
            ("trailing blanks", |text| text.replace('\n', "  \n")),
            ("indented", |text| prefixed(text, "    ")),
            ("quoted", |text| prefixed(text, "> ")),
            ("non-breaking spaces", |text| text.replace("  ", "\u{a0} ")),
            ("autocorrected", |text| text.replace(" - ", " – ")),
            ("coloured", |text| prefixed(text, "\x1b[1;32m").replace('\n', "\x1b[0m\x1b[K\n")),
            ("fenced", |text| format!("Why is this slow?\n\n```console\n$ srun ./app\n{text}\n```\nThanks!\n")),
            ("timed", |text| prefixed(text, "1719000000.123456 ")),
            ("from CI", |text| prefixed(text, "2025-03-01T10:15:02.1234567Z ")),
        ],
        |totals| totals,
    );
}

#[test]
fn a_rank_label_changes_no_total_but_the_ranks() {
    assert_harmless(
        &[
            ("srun", |text| prefixed(text, " 7: ")),
            ("Open MPI", |text| prefixed(text, "[1,7]<stderr>:")),
            ("MPICH", |text| prefixed(text, "[7] ")),
        ],
        |totals| Totals { ranks: None, ..totals },
    );
}

#[test]
fn gzip_changes_nothing_even_in_several_members() {
    for Fixture { name, text } in fixtures() {
        let (first, second) = text.as_bytes().split_at(text.len() / 2);
        let packed = [gzip(first), gzip(second)].concat();
        for size in [1, 4096] {
            assert!(read_in_chunks(packed.chunks(size)) == read(&text), "{name} in chunks of {size}");
        }
    }
}
