//! Diffs, as `git apply` and `patch` take them.

use std::{fs, process::Command};

use offlens_analysis::patch::{ProgramText, plain_path};
use offlens_model::{
    Applicability, Profile, SourceFile,
    program::{CopyGroup, ProgramFacts, SourceEdit},
};
use proptest::prelude::*;

use super::facts::{at, curable, of_loop};

fn profile_of(path: &str, bytes: &[u8]) -> Profile {
    let source = SourceFile { name: Some(path.into()), exact_bytes: Some(bytes.into()), ..SourceFile::default() };
    Profile { sources: vec![source], ..Profile::default() }
}

/// One group for each edit, in this order.
fn facts_of(edits: &[SourceEdit]) -> ProgramFacts {
    let group = of_loop(vec![curable("u", vec![])]).groups.remove(0);
    let with_edit =
        |(edit, line): (&SourceEdit, u32)| CopyGroup { at: at(line), safe_edits: vec![edit.clone()], ..group.clone() };
    ProgramFacts { groups: edits.iter().zip(1..).map(with_edit).collect(), ..ProgramFacts::default() }
}

fn edit(start: usize, end: usize, text: &str) -> SourceEdit {
    SourceEdit { file: 0, bytes: start as u32..end as u32, text: text.into() }
}

fn applied_by(tool: &[&str], path: &str, before: &[u8], diff: &[u8]) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join(path);
    fs::create_dir_all(file.parent().unwrap()).unwrap();
    fs::write(&file, before).unwrap();
    fs::write(folder.path().join("fix.patch"), diff).unwrap();
    let ran = Command::new(tool[0]).args(&tool[1..]).arg("fix.patch").current_dir(&folder).output().unwrap();
    assert!(ran.status.success(), "{ran:?}\n{}", String::from_utf8_lossy(diff));
    fs::read(file).unwrap()
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(100))]

    #[test]
    fn a_diff_gives_the_bytes_that_its_edits_give(
        path in proptest::sample::select(&["a.c", "./src//b c.c", "we\"ird\\ \t.c", "größe.f90"][..]),
        pieces in proptest::collection::vec(
            proptest::sample::select(vec![&b"\n"[..], b"x\n", b"y\r\n", b"\r", b"\xe9", b"\xef\xbb\xbf", b"-- a", b"\t}"]),
            1..80,
        ),
        steps in proptest::collection::vec((0..40_usize, 0..4_usize, "(#p|\n|\r\n){0,3}"), 1..5),
    ) {
        // The first line keeps the file from becoming empty, which a tool takes for its removal.
        let before = [b"int n;\n", &pieces.concat()[..]].concat();
        let (mut expected, mut edits, mut end) = (vec![before[0]], Vec::new(), 1);
        for (skipped, replaced, text) in steps {
            let start = before.len().min(end + skipped);
            expected.extend([&before[end..start], text.as_bytes()].concat());
            end = before.len().min(start + replaced);
            edits.push(edit(start, end, &text));
        }
        expected.extend(&before[end..]);

        let profile = profile_of(path, &before);
        let text = ProgramText::of(&profile);
        let patch = text.patch_of_copies(&facts_of(&edits), Applicability::Safe);
        prop_assert_eq!(&text.patched_files(&patch)[0].1, &expected);
        let diff = text.diff(&patch, plain_path).bytes;
        if expected != before {
            for tool in [&["git", "apply"][..], &["patch", "-p1", "--fuzz=0", "-i"]] {
                prop_assert_eq!(&applied_by(tool, path, &before, &diff), &expected);
            }
        }
    }
}

#[test]
fn edits_that_overlap_others_or_leave_the_file_are_left_out() {
    let profile = profile_of("a.c", b"0123456789\n");
    let text = ProgramText::of(&profile);
    let edits = [edit(2, 5, "a"), edit(3, 3, "x"), edit(4, 7, "x"), edit(5, 5, "b"), edit(9, 99, "x"), edit(0, 9, "x")];
    let patch = text.patch_of_copies(&facts_of(&edits), Applicability::Safe);
    assert_eq!(text.patched_files(&patch)[0].1, b"01ab56789\n");
    assert_eq!(patch.left_out, [2, 3, 5, 6].map(at));
}
