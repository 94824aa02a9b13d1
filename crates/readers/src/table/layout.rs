//! What stands around a table's cells: comment signs, rules and Markdown's bars.

/// The line without its indentation and without the sign of a comment that it was pasted from.
pub fn uncommented(line: &str) -> &str {
    let line = line.trim_ascii_start();
    let rest = line.trim_start_matches(['#', '/', '*', '!']);
    if rest.is_empty() || rest.starts_with([' ', '\t']) { rest.trim_ascii_start() } else { line }
}

/// Whether the line is a horizontal rule. It is read from its end, since a row may begin with many blanks.
pub fn is_rule(line: &str) -> bool {
    line.bytes().rev().all(|byte| matches!(byte, b'-' | b'=' | b'+' | b'|' | b':' | b' ' | b'\t'))
        && line.contains(['-', '='])
}

pub fn without_outer_bars(line: &str) -> &str {
    let line = line.trim_ascii_start();
    let Some(inner) = line.strip_prefix('|') else { return line };
    inner.strip_suffix('|').unwrap_or(inner)
}
