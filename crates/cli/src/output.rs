//! Standard output and standard error.

use std::io::{self, Write};

use anyhow::Context;
use console::Term;
use offlens_export::{
    document::DocumentBlock,
    printable,
    text::{self, TerminalStyle},
};

/// Judged: output to a file or a pipe is later read in an editor or a CI log, where 120 columns usually fit.
const WIDTH_WITHOUT_TERMINAL: usize = 120;

/// It is no error if the reader has gone away, as `head` does.
pub fn print(bytes: &[u8]) -> anyhow::Result<()> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(bytes).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result.context("cannot write the output"),
    }
}

/// Writes one line on standard error.
pub fn remark(kind: &str, text: &str) {
    let kind = console::style(format!("{kind}:")).for_stderr().red().bold();
    // If standard error is closed, the exit status still tells what happened.
    let _ = writeln!(io::stderr(), "{kind} {}", printable(text));
}

/// Writes a document on standard error.
pub fn explain(blocks: &[DocumentBlock]) {
    let width = Term::stderr().size_checked().map_or(WIDTH_WITHOUT_TERMINAL, |(_rows, columns)| columns.into());
    let text = text::write(blocks, TerminalStyle { colour: console::colors_enabled_stderr(), width });
    let _ = io::stderr().write_all(text.as_bytes());
}

/// Lays a document out for standard output.
pub fn text(blocks: &[DocumentBlock]) -> String {
    lay_out(blocks, WIDTH_WITHOUT_TERMINAL)
}

/// Like [`text`], but a file or a pipe gets every table whole, however wide it is.
pub fn wide_text(blocks: &[DocumentBlock]) -> String {
    lay_out(blocks, u16::MAX.into())
}

fn lay_out(blocks: &[DocumentBlock], width_without_terminal: usize) -> String {
    let width = match Term::stdout().size_checked() {
        Some((_rows, columns)) => columns.into(),
        None => width_without_terminal,
    };
    text::write(blocks, TerminalStyle { colour: console::colors_enabled(), width })
}
