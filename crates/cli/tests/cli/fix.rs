//! `offlens fix`, and `offlens analyze` on source.

use std::{fs, process::Command};

use offlens_export::saved;
use offlens_model::{GivenSize, MacroDefinition, Options};

use crate::support::{Shell, fixture_path, gunzip, read, wasteful};

const PROGRAM: &str = r#"#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
  int cells = atoi(argv[1]);
  double *salinity = calloc(cells, sizeof(double));
  for (int step = 0; step < 100; step++) {
    #pragma omp target teams distribute parallel for map(tofrom: salinity[0:cells])
    for (int i = 0; i < cells; i++) salinity[i] += i;
    // EACH STEP
  }
  printf("%g\n", salinity[1]);
  return 0;
}
"#;
const REGION: &str = "#pragma omp target data map(tofrom: salinity[0:cells])";

fn with_step(statement: &str) -> String {
    PROGRAM.replace("// EACH STEP", statement)
}

/// Standard output need not be UTF-8.
fn patch_from(shell: &Shell, arguments: &[&str]) -> Vec<u8> {
    let ran = shell.command("fix").args(arguments).output().unwrap();
    assert!(ran.status.success(), "{ran:?}");
    ran.stdout
}

fn git_apply(shell: &Shell, patch: &[u8]) {
    shell.write(".patch", patch);
    let ran = Command::new("git").args(["apply", ".patch"]).current_dir(shell.path("")).output().unwrap();
    assert!(ran.status.success(), "{ran:?}");
}

fn text_of(shell: &Shell, path: &str) -> String {
    String::from_utf8_lossy(&fs::read(shell.path(path)).unwrap()).into()
}

#[test]
fn the_patch_applies_however_the_file_is_named_and_saved() {
    let crlf = PROGRAM.trim_end().replace('\n', "\r\n");
    let (head, tail) = crlf.split_once("EACH STEP").unwrap();
    let saved = [b"\xef\xbb\xbf", head.as_bytes(), b"caf\xe9", tail.as_bytes()].concat();
    let shell = Shell::with(&[("my src/Makefile", "all:\n\tcc main.c\n"), ("my src/main.c.orig", PROGRAM)]);
    shell.write("my src/main.o", b"\x7fELF\x02\x01\x01\0\0\0\0\0");
    let absolute = shell.path("my src/main.c");
    for arguments in [&[][..], &["./my src"], &["my src/../my src/main.c"], &[absolute.to_str().unwrap()]] {
        shell.write("my src/main.c", &saved);
        git_apply(&shell, &patch_from(&shell, arguments));
        let patched = fs::read(&absolute).unwrap();
        let is_region = |line: &&[u8]| line.trim_ascii_start() == format!("{REGION}\r\n").as_bytes();
        let (added, kept): (Vec<&[u8]>, Vec<&[u8]>) =
            patched.split_inclusive(|&byte| byte == b'\n').partition(is_region);
        assert_eq!((added.len(), kept.concat()), (1, saved.clone()));
        assert_eq!(patch_from(&shell, arguments), b"");
    }
}

#[test]
fn the_reasons_go_to_standard_error_and_no_patch_is_no_failure() {
    let shell =
        Shell::with(&[("safe.c", PROGRAM), ("unknown.c", &with_step("exchange(salinity, cells);")), ("job.out", "")]);
    let safe = shell.run("fix safe.c");
    assert!(safe.out.starts_with("--- a/safe.c\n") && safe.err.contains("The CPU does not use `salinity`"), "{safe:?}");
    let unknown = shell.run("fix unknown.c");
    assert!(unknown.status == 0 && unknown.out.is_empty() && unknown.err.contains("`exchange`"), "{unknown:?}");
    shell.refuses("fix job.out", "No C, C++ or Fortran file");
    shell.refuses("fix safe.c -D 1x", "a macro's name");
}

#[test]
fn macros_and_included_pieces_are_read() {
    let program = with_step("#include \"step.inc\"");
    let shell =
        Shell::with(&[("main.c", &program), ("step.inc", "#if WITH_MPI\nexchange(salinity, cells);\n#endif\n")]);
    assert!(shell.run("fix . -D WITH_MPI=0").out.contains(REGION));
    assert_eq!(shell.run("fix . -DWITH_MPI").out, "");
}

#[test]
fn a_mistake_is_corrected_only_on_request_and_before_the_copies_are_examined() {
    let shell = Shell::with(&[("main.c", &PROGRAM.replace("#pragma omp target", "#pragma target"))]);
    let careful = shell.run("fix main.c");
    assert!(careful.out.is_empty() && careful.err.contains("misspelt-directive"), "{careful:?}");
    git_apply(&shell, &patch_from(&shell, &["main.c", "--conditional"]));
    let corrected = text_of(&shell, "main.c");
    assert!(corrected.contains("#pragma omp target teams") && corrected.contains(REGION), "{corrected}");
    assert_eq!(shell.run("fix main.c --conditional").out, "");
}

#[cfg(unix)]
#[test]
fn write_keeps_links_and_permissions_and_spares_a_read_only_file() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let shell = Shell::with(&[("real/main.c", PROGRAM)]);
    symlink("real/main.c", shell.path("link.c")).unwrap();
    let set_mode = |mode| fs::set_permissions(shell.path("real/main.c"), fs::Permissions::from_mode(mode)).unwrap();
    set_mode(0o444);
    shell.refuses("fix link.c --write", "read-only");
    assert_eq!(text_of(&shell, "link.c"), PROGRAM);

    set_mode(0o640);
    assert!(shell.run("fix link.c --write").out.starts_with("--- a/real/main.c\n"));
    assert!(text_of(&shell, "real/main.c").contains(REGION) && shell.path("link.c").is_symlink());
    assert_eq!(fs::metadata(shell.path("link.c")).unwrap().permissions().mode() & 0o777, 0o640);
    assert_eq!(fs::read_dir(shell.path("real")).unwrap().count(), 1);
}

#[test]
fn write_spares_a_file_that_has_changed_since_it_was_saved() {
    let shell = Shell::with(&[("main.c", PROGRAM)]);
    shell.out("analyze main.c --save old.offlens");
    let edited = with_step("salinity[0] = 0;");
    shell.write("main.c", edited.as_bytes());
    shell.refuses("fix old.offlens --write", "differs from the text that was examined");
    assert_eq!(text_of(&shell, "main.c"), edited);
}

#[test]
fn the_guide_shows_the_patch_of_its_program() {
    let shell = Shell::with(&[("heat.c", &fs::read_to_string(fixture_path("guide/heat.c")).unwrap())]);
    let guide = fs::read_to_string(fixture_path("../docs/guide.md")).unwrap();
    let shown = guide.split("```diff\n").nth(1).unwrap().split("```").next().unwrap();
    let changes = |diff: &str| {
        Vec::from_iter(diff.lines().filter(|line| line.starts_with("+ ") || line.starts_with("- ")).map(String::from))
    };
    assert_eq!(changes(&shell.run("fix heat.c").out), changes(shown));
}

#[test]
fn every_format_carries_the_same_patch() {
    let shell = Shell::with(&[("main.c", PROGRAM)]);
    let patch = shell.run("fix main.c").out;
    let report = shell.json("analyze main.c --size cells=1e6");
    let finding = &report["findings"][0];
    assert_eq!([&report["outcome"], &finding["applicability"], &finding["diff"]], ["fixable", "safe", &patch]);
    assert!(finding["detail"].as_str().unwrap().contains("`16*cells` bytes (16.00"), "{finding}");

    let sarif: serde_json::Value = serde_json::from_str(&shell.out("analyze main.c --format sarif")).unwrap();
    let replacement = &sarif["runs"][0]["results"][0]["fixes"][0]["artifactChanges"][0]["replacements"][0];
    assert_eq!(replacement["deletedRegion"]["byteOffset"], finding["edits"][0]["start"]);
    assert_eq!(replacement["insertedContent"]["text"], finding["edits"][0]["text"]);
    assert_eq!(sarif["runs"][0]["tool"]["driver"]["rules"][0]["id"], "needless-copy");

    assert!(shell.out("analyze main.c --format markdown").contains(&format!("```diff\n{patch}```")));
    assert!(shell.out("analyze main.c").contains(REGION));
}

#[test]
fn nothing_of_the_source_gets_into_a_link_or_an_anonymised_analysis() {
    let secrets = ["salinity", "cells", "pragma omp target teams", "SECRET"];
    let shell = Shell::with(&[("main.c", PROGRAM), ("job.out", &wasteful())]);
    let analyze = "analyze job.out main.c --size cells=10 -D SECRET=SECRET --save run.offlens";
    let saved_text = || gunzip(&fs::read(shell.path("run.offlens")).unwrap());
    shell.out(analyze);
    assert!(secrets.iter().all(|secret| saved_text().contains(secret)));
    for format in ["text", "json", "markdown", "sarif", "csv"] {
        let shown = shell.out(&format!("{analyze} --anonymize --format {format}")) + &saved_text();
        assert!(!secrets.iter().any(|secret| shown.contains(secret)) && !shown.contains("exact_bytes\":\""), "{shown}");
    }

    let options = Options {
        sizes: vec![GivenSize { name: "cells".into(), value: 10 }],
        defines: Vec::from_iter(MacroDefinition::parse("SECRET")),
        ..Options::default()
    };
    for name in ["main.c", "pasted text"] {
        let link = saved::to_link(&read("job.out", &wasteful()).merge(read(name, PROGRAM)), &options).unwrap();
        let opened = saved::from_link(&link).unwrap();
        let all = format!("{opened:?}");
        assert!(!opened.0.has_program() && !secrets.iter().any(|secret| all.contains(secret)), "{all}");
        assert!(saved::to_link(&read(name, PROGRAM), &options).is_err());
    }
}

#[test]
fn a_patch_includes_the_edits_that_it_makes_possible() {
    let kernel = "    #pragma omp target teams distribute parallel for map(tofrom: salinity[0:cells])\n";
    let in_some_steps = PROGRAM.replace(kernel, &format!("    if (argc == 2)\n{kernel}"));
    let (start, end) = (in_some_steps.find("  for (int step").unwrap(), in_some_steps.find("  printf").unwrap());
    let two_loops = [&in_some_steps[..end], &in_some_steps[start..]].concat();
    let shell = Shell::with(&[("main.c", &two_loops)]);
    assert!(shell.run("fix main.c --write").err.contains("more safe changes possible"));
    assert_eq!(text_of(&shell, "main.c").matches(REGION).count(), 3);
    assert_eq!(shell.run("fix main.c").out, "");
}
