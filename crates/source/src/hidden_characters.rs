//! Names the characters that make source unreadable and that an editor does not show.

use offlens_model::program::{Remark, RemarkKind, SourceLocation};

use crate::program::Program;

/// A copy from a web page brings these along.
const NON_BREAKING_SPACE: &[u8] = "\u{a0}".as_bytes();

/// Remarks to stand before those on the code itself.
pub fn remarks(program: &Program) -> Vec<Remark> {
    let mut remarks = Vec::new();
    for (index, file) in (0..).zip(&program.files) {
        let mut remark = |line: u32, what: &str| {
            let at = SourceLocation { file: index, line };
            remarks.push(Remark { at, routine: None, kind: RemarkKind::Unreadable(what.into()) });
        };
        if file.bytes.trim_ascii().contains(&b'\r') && !file.bytes.contains(&b'\n') {
            remark(1, "lines that end in a carriage return alone");
        }
        let is_unread = |line: u32| program.remarks.iter().any(|own| own.at == SourceLocation { file: index, line });
        let has_space = |text: &[u8]| text.windows(2).any(|pair| pair == NON_BREAKING_SPACE);
        let mut lines = (1..).zip(file.bytes.split(|&byte| byte == b'\n'));
        if let Some((line, _)) = lines.find(|&(line, text)| has_space(text) && is_unread(line)) {
            remark(line, "the non-breaking space");
        }
    }
    remarks
}
