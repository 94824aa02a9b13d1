//! Where the lines go that are put before or after a statement.

use std::ops::Range;

use super::{
    Side,
    style::Style,
    text::{self, Line},
};
use crate::program::{File, Slot, Statement};

/// A comment, or the header of an `if` or a loop, is looked for this many lines above a statement.
const SEARCHED_LINES: usize = 50;
/// A `/*` that is never closed is looked for this far before a comment.
const SEARCHED_BYTES: usize = 4096;

pub(super) struct Anchor {
    /// Empty at the start of a line. Within a line, the blanks that the new lines replace.
    pub bytes: Range<usize>,
    /// Within a line, the indentation of what is left of it.
    pub rest_of_line: Option<String>,
}

/// A statement in its file.
#[derive(Clone, Copy)]
pub(super) struct Placed<'a> {
    pub file: &'a File,
    pub statement: &'a Statement,
}

impl<'a> Placed<'a> {
    /// For the action of a one-line `if`, the line of that `if`.
    pub fn first_line(self) -> Line<'a> {
        match self.statement.slot {
            Slot::AfterCondition(condition) => Line::first_of(self.file, condition),
            _ => Line::first_of(self.file, self.statement.span),
        }
    }

    /// What stands before the statement on its line.
    pub fn text_before(self) -> &'a [u8] {
        &self.file.bytes[self.first_line().start..self.statement.span.start as usize]
    }

    pub fn starts_line(self) -> bool {
        self.file.syntax.is_fortran() || (self.text_before().trim_ascii().is_empty() && !self.first_line().is_spliced())
    }

    /// The indentation that the statement has, or gets when it is moved to a line of its own.
    pub fn indentation(self, style: &Style) -> String {
        let line = self.first_line();
        if self.starts_line() {
            let is_in_margin = !line.is_code() && line.indentation().is_empty();
            let code = line.onwards().take(SEARCHED_LINES).find(|line| line.is_code()).filter(|_| is_in_margin);
            return code.unwrap_or(line).indentation().to_owned();
        }
        let count = |brace| self.text_before().iter().filter(|byte| **byte == brace).count();
        let is_nested = self.statement.slot == Slot::WithoutBraces || count(b'{') > count(b'}');
        let has_one_line = self.statement.span.end as usize <= line.next_start;
        format!("{}{}", line.indentation(), if is_nested && has_one_line { &style.step } else { "" })
    }

    /// The indentation of the `if`, the loop or the directive whose body the statement is.
    pub fn header_indentation(self, style: &Style) -> String {
        if !self.starts_line() {
            return self.first_line().indentation().to_owned();
        }
        let own = self.indentation(style);
        let top = self.top_line(true);
        if !top.previous().is_some_and(Line::is_code) {
            return own;
        }
        let mut headers = top.above().take(SEARCHED_LINES).filter(|line| line.is_code());
        let header = headers.find(|line| line.indentation().len() <= own.len());
        header.map_or(own, |line| line.indentation().to_owned())
    }

    pub fn anchor(self, side: Side, style: &Style, goes_above_comments: bool) -> Anchor {
        let bytes = &self.file.bytes;
        let span = self.statement.span;
        if side == Side::Before {
            if self.starts_line() {
                let start = self.top_line(goes_above_comments).start;
                return Anchor { bytes: start..start, rest_of_line: None };
            }
            let blanks = self.text_before().iter().rev().take_while(|byte| text::is_blank(**byte)).count();
            let start = span.start as usize;
            return Anchor { bytes: start - blanks..start, rest_of_line: Some(self.indentation(style)) };
        }
        let line = Line::last_of(self.file, span);
        let end = (span.end as usize).min(line.end);
        let rest = &bytes[end..line.end];
        if self.file.syntax.is_fortran() || text::is_only_comments(rest) {
            return Anchor { bytes: line.next_start..line.next_start, rest_of_line: None };
        }
        let blanks = rest.iter().take_while(|byte| text::is_blank(**byte)).count();
        let leaves_body = self.statement.slot == Slot::WithoutBraces || rest[blanks..].starts_with(b"}");
        let indentation = if leaves_body { self.header_indentation(style) } else { self.indentation(style) };
        Anchor { bytes: end..end + blanks, rest_of_line: Some(indentation) }
    }

    /// The first of the lines that belong to the statement. Another compiler's hint, such as `#pragma unroll`, must stay
    /// right above it, and a comment right above it should.
    pub fn top_line(self, includes_comments: bool) -> Line<'a> {
        let (mut top, mut reached) = (self.first_line(), self.first_line());
        let mut has_passed_blank = false;
        for _ in 0..SEARCHED_LINES {
            let Some(line) = reached.previous() else { break };
            if line.trimmed().is_empty() {
                (reached, has_passed_blank) = (line, true);
            } else if is_hint(line) {
                (top, reached, has_passed_blank) = (line, line, false);
            } else if let Some(start) = self.comment_ending_on(line) {
                reached = start;
                if includes_comments && !has_passed_blank {
                    top = start;
                }
            } else {
                break;
            }
        }
        top
    }

    /// The first line of a comment that has its lines to itself. `line` must end outside any comment.
    fn comment_ending_on(self, line: Line<'a>) -> Option<Line<'a>> {
        if self.file.syntax.is_fortran() {
            // A `$` near the mark makes it a directive of some compiler, or a statement for OpenMP.
            let comment = line.after_comment_mark()?;
            return (!comment.iter().take("dir$".len()).any(|byte| *byte == b'$')).then_some(line);
        }
        let content = line.trimmed();
        if content.starts_with(b"//") && text::find(content, b"*/").is_none() {
            return (!line.is_spliced()).then_some(line);
        }
        if !content.ends_with(b"*/") {
            return None;
        }
        let window_start = line.start.saturating_sub(SEARCHED_BYTES);
        let window = self.file.bytes[window_start..line.end].trim_ascii_end().strip_suffix(b"*/")?;
        let after_last_comment = text::find_last(window, b"*/").map_or(0, |close| close + 2);
        let open = window_start + after_last_comment + text::find(&window[after_last_comment..], b"/*")?;
        let first = Line::at(self.file, open);
        (first.start + first.indentation().len() == open && !first.is_spliced()).then_some(first)
    }
}

/// Whether a line is another compiler's directive for the statement below it.
#[rustfmt::skip]
fn is_hint(line: Line) -> bool {
    const PRAGMAS: &[&str] = &[
        "unroll", "nounroll", "ivdep", "vector", "novector", "simd", "loop", "nofusion", "prefetch", "noprefetch",
        "inline", "noinline", "forceinline", "distribute_point", "block_loop", "parallel", "noparallel", "clang loop",
        "GCC unroll", "GCC ivdep", "GCC novector", "_CRI", "_NEC", "nv_abi",
    ];
    const SENTINELS: &[&str] = &["dir$", "dec$", "gcc$", "pgi$", "nec$", "ocl ", "ibm*"];
    if let Some(pragma) = line.pragma() {
        return !line.is_spliced() && PRAGMAS.iter().any(|hint| text::starts_with_word(pragma, hint));
    }
    let Some(comment) = line.after_comment_mark() else { return false };
    let Some(sentinel) = SENTINELS.iter().find(|sentinel| text::starts_with_word(comment, sentinel)) else { return false };
    let words = comment[sentinel.len()..].trim_ascii_start();
    !["attributes", "ignore_tkr"].iter().any(|declaration| text::starts_with_word(words, declaration))
}
