//! Writes edits as a unified diff.
//!
//! The edits say what changes, so no search for differences is needed, and the time follows their size and not the
//! file's. First each edit is widened to whole lines, and edits that then share a line become one [`Change`]. Then
//! changes whose context would touch become one hunk. Only `\n` ends a line, as for `patch` and `git apply`.

use std::ops::Range;

use offlens_model::program::SourceEdit;

use super::edits::{apply, span};

/// The usual number of unchanged lines on each side of a change.
const CONTEXT_LINES: usize = 3;

/// A file's bytes, with the place where each line starts.
pub struct Lines<'a> {
    bytes: &'a [u8],
    starts: &'a [usize],
}

/// Replaces whole lines, which are counted from zero.
struct Change {
    old: Range<usize>,
    new: Vec<Vec<u8>>,
}

/// The start of the file, and the place after each `\n`.
pub fn line_starts(bytes: &[u8]) -> Vec<usize> {
    let after_newlines = (1..=bytes.len()).filter(|&place| bytes[place - 1] == b'\n');
    [0].into_iter().chain(after_newlines).collect()
}

impl<'a> Lines<'a> {
    pub fn new(bytes: &'a [u8], starts: &'a [usize]) -> Self {
        Self { bytes, starts }
    }

    fn count(&self) -> usize {
        self.starts.partition_point(|&start| start < self.bytes.len())
    }

    fn line_at(&self, place: usize) -> usize {
        self.starts.partition_point(|&start| start <= place) - 1
    }

    fn start_of(&self, line: usize) -> usize {
        self.starts.get(line).copied().unwrap_or(self.bytes.len())
    }

    fn text_of(&self, line: usize) -> &'a [u8] {
        &self.bytes[self.start_of(line)..self.start_of(line + 1)]
    }
}

/// Adds the diff of one file. `edits` are sorted, and no two overlap.
pub fn write(diff: &mut Vec<u8>, path: &str, lines: &Lines, edits: &[SourceEdit]) {
    let changes = changes(lines, edits);
    if changes.is_empty() {
        return;
    }
    // With a `diff --git` line, `git apply` would take the paths from the top of the repository and not from here.
    diff.extend(format!("--- {}\n+++ {}\n", header_path("a", path), header_path("b", path)).bytes());
    let mut gained_lines = 0;
    for hunk in changes.chunk_by(|change, next| next.old.start - change.old.end <= 2 * CONTEXT_LINES) {
        gained_lines += write_hunk(diff, lines, hunk, gained_lines);
    }
}

/// A tab ends a path that has blanks. A path with stranger characters is quoted as in C.
fn header_path(side: &str, path: &str) -> String {
    let needs_escape = |letter: char| letter.is_control() || matches!(letter, '"' | '\\');
    if !path.contains(needs_escape) {
        let end = if path.contains(' ') { "\t" } else { "" };
        return format!("{side}/{path}{end}");
    }
    let mut quoted = format!("\"{side}/");
    for letter in path.chars() {
        if needs_escape(letter) {
            quoted.extend(letter.to_string().bytes().map(|byte| format!("\\{byte:03o}")));
        } else {
            quoted.push(letter);
        }
    }
    quoted + "\""
}

fn changes(lines: &Lines, edits: &[SourceEdit]) -> Vec<Change> {
    let mut changes = Vec::new();
    let share_a_line =
        |edit: &SourceEdit, next: &SourceEdit| lines.line_at(span(edit).end) == lines.line_at(span(next).start);
    for neighbours in edits.chunk_by(share_a_line) {
        let first = lines.line_at(span(&neighbours[0]).start);
        let end = lines.count().min(lines.line_at(span(&neighbours[neighbours.len() - 1]).end) + 1);
        let text = apply(lines.bytes, lines.start_of(first)..lines.start_of(end), neighbours);

        let mut old = first..end;
        let new: Vec<&[u8]> = text.split_inclusive(|&byte| byte == b'\n').collect();
        let mut new = &new[..];
        while !old.is_empty() && new.last() == Some(&lines.text_of(old.end - 1)) {
            old.end -= 1;
            new = &new[..new.len() - 1];
        }
        while !old.is_empty() && new.first() == Some(&lines.text_of(old.start)) {
            old.start += 1;
            new = &new[1..];
        }
        if !old.is_empty() || !new.is_empty() {
            changes.push(Change { old, new: new.iter().map(|line| line.to_vec()).collect() });
        }
    }
    changes
}

/// Returns how many lines the file gains by this hunk. `gained_before` is the same for the earlier hunks together.
fn write_hunk(diff: &mut Vec<u8>, lines: &Lines, changes: &[Change], gained_before: isize) -> isize {
    let first = changes[0].old.start.saturating_sub(CONTEXT_LINES);
    let end = lines.count().min(changes[changes.len() - 1].old.end + CONTEXT_LINES);
    let gained: isize = changes.iter().map(|change| change.new.len() as isize - change.old.len() as isize).sum();
    let old = hunk_range(first, end - first);
    let new = hunk_range(first.saturating_add_signed(gained_before), (end - first).saturating_add_signed(gained));
    diff.extend(format!("@@ -{old} +{new} @@\n").bytes());

    let write_old = |diff: &mut Vec<u8>, sign: u8, range: Range<usize>| {
        range.for_each(|line| write_line(diff, sign, lines.text_of(line)));
    };
    let mut next = first;
    for change in changes {
        write_old(diff, b' ', next..change.old.start);
        write_old(diff, b'-', change.old.clone());
        change.new.iter().for_each(|line| write_line(diff, b'+', line));
        next = change.old.end;
    }
    write_old(diff, b' ', next..end);
    gained
}

/// An empty range is known by the line before it.
fn hunk_range(first: usize, count: usize) -> String {
    if count == 0 { format!("{first},0") } else { format!("{},{count}", first + 1) }
}

fn write_line(diff: &mut Vec<u8>, sign: u8, line: &[u8]) {
    diff.push(sign);
    diff.extend(line);
    if !line.ends_with(b"\n") {
        diff.extend(b"\n\\ No newline at end of file\n");
    }
}
