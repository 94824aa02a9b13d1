//! Reads a unified diff into the lines that the page shows.

use offlens_export::printable;
use offlens_model::Diff;

/// A number is that of the line in the file before the patch, which is how findings name lines.
#[derive(Debug, PartialEq)]
pub enum DiffLine {
    File(String),
    /// Lines that are left out between two hunks.
    Gap,
    Kept(u32, String),
    Removed(u32, String),
    Added(String),
}

/// What is left of a hunk. Only these counts tell a header from a line of code that begins with `++` or `--`.
#[derive(Default)]
struct Hunk {
    next_number: u32,
    old_lines: u32,
    new_lines: u32,
}

impl Hunk {
    /// From a line such as `@@ -12,6 +12,8 @@`. A count of 1 may be left out.
    fn from_header(line: &str) -> Option<Self> {
        let (old, rest) = line.strip_prefix("@@ -")?.split_once(" +")?;
        let start_and_count = |range: &str| {
            let (start, count) = range.split_once(',').unwrap_or((range, "1"));
            start.parse::<u32>().ok().zip(count.parse::<u32>().ok())
        };
        let (next_number, old_lines) = start_and_count(old)?;
        let (_, new_lines) = start_and_count(rest.split_once(' ')?.0)?;
        Some(Self { next_number, old_lines, new_lines })
    }

    fn is_over(&self) -> bool {
        self.old_lines == 0 && self.new_lines == 0
    }

    /// `None` for the remark that a file has no final newline.
    fn take(&mut self, line: &str) -> Option<DiffLine> {
        let (sign, text) = line.split_at_checked(1)?;
        let (is_old, is_new) = (matches!(sign, " " | "-"), matches!(sign, " " | "+"));
        let number = self.next_number;
        if is_old {
            self.next_number += 1;
            self.old_lines = self.old_lines.saturating_sub(1);
        }
        if is_new {
            self.new_lines = self.new_lines.saturating_sub(1);
        }
        match sign {
            " " => Some(DiffLine::Kept(number, text.into())),
            "-" => Some(DiffLine::Removed(number, text.into())),
            "+" => Some(DiffLine::Added(text.into())),
            _ => None,
        }
    }
}

pub fn diff_lines(diff: &Diff) -> Vec<DiffLine> {
    let mut lines = Vec::new();
    let mut hunk = Hunk::default();
    for line in diff.bytes.split(|&byte| byte == b'\n').map(shown_text) {
        if !hunk.is_over() {
            lines.extend(hunk.take(&line));
        } else if let Some(path) = line.strip_prefix("+++ ") {
            let path = path.trim_end_matches('\t').trim_matches('"');
            lines.push(DiffLine::File(path.strip_prefix("b/").unwrap_or(path).into()));
        } else if let Some(next_hunk) = Hunk::from_header(&line) {
            hunk = next_hunk;
            if !matches!(lines.last(), Some(DiffLine::File(_))) {
                lines.push(DiffLine::Gap);
            }
        }
    }
    lines
}

pub fn first_path(diff: &Diff) -> Option<String> {
    match diff_lines(diff).into_iter().next()? {
        DiffLine::File(path) => Some(path),
        _ => None,
    }
}

/// What is not UTF-8 is taken for Latin-1, as in the Source view. Tabs stay, because they are the indentation.
fn shown_text(line: &[u8]) -> String {
    let line = line.strip_suffix(b"\r").unwrap_or(line);
    let text = match str::from_utf8(line) {
        Ok(text) => text.into(),
        Err(_) => line.iter().copied().map(char::from).collect::<String>(),
    };
    text.split('\t').map(printable).collect::<Vec<_>>().join("\t")
}

#[cfg(test)]
mod tests {
    use super::{DiffLine::*, *};

    fn lines_of(bytes: &[u8]) -> Vec<DiffLine> {
        diff_lines(&Diff { bytes: bytes.into() })
    }

    #[test]
    fn lines_have_their_numbers_before_the_patch() {
        let diff = b"--- a/src/a.c\n+++ b/src/a.c\n@@ -7,2 +7,3 @@\n one\n+new\n two\n@@ -20 +21 @@\n-old\n\
            \\ No newline at end of file\n+last\n\\ No newline at end of file\n--- a/b.c\n+++ b/b.c\n@@ -1 +0,0 @@\n-gone\n";
        let expected = [
            File("src/a.c".into()),
            Kept(7, "one".into()),
            Added("new".into()),
            Kept(8, "two".into()),
            Gap,
            Removed(20, "old".into()),
            Added("last".into()),
            File("b.c".into()),
            Removed(1, "gone".into()),
        ];
        assert_eq!(lines_of(diff), expected);
    }

    #[test]
    fn code_that_looks_like_a_header_is_code() {
        let lines = lines_of(b"--- a/a.c\n+++ b/a.c\n@@ -3 +3 @@\n--- i;\n+++ i;\n");
        assert_eq!(lines[1..], [Removed(3, "-- i;".into()), Added("++ i;".into())]);
    }

    #[test]
    fn line_ends_and_controls_are_not_shown_and_latin_1_is() {
        let lines = lines_of(b"--- a/a.c\n+++ b/a.c\n@@ -1,2 +1,2 @@\n \t// d\xe9j\xe0\r\n a\xe2\x80\xaeb\r\n");
        assert_eq!(lines[1..], [Kept(1, "\t// déjà".into()), Kept(2, "a b".into())]);
    }
}
