//! Writes a report as text, Markdown, JSON, SARIF or CSV and a timeline for Perfetto, and saves, shares and
//! anonymises an analysis. Nothing here computes a figure, and log text stays text in every format.
//!
//! An internal part of offlens, with no stable interface.

mod anonymize;
pub mod chrome;
pub mod csv;
pub mod document;
pub mod html;
pub mod json;
pub mod markdown;
mod position;
mod released_names;
pub mod sarif;
pub mod saved;
pub mod study_page;
pub mod tables;
pub mod text;

pub use anonymize::anonymize;

/// Puts a space in place of each character that controls a terminal, ends a line or changes the direction of writing.
pub fn printable(text: &str) -> String {
    text.replace(is_unprintable, " ")
}

/// As [`printable`], for a line of source, whose tabs are its indentation.
pub fn printable_with_tabs(line: &str) -> String {
    line.replace(|character| character != '\t' && is_unprintable(character), " ")
}

/// A finding's condition for a format that has no lists: its checks follow each other as sentences.
fn condition_in_one_line(finding: &offlens_model::Finding) -> Option<String> {
    Some(finding.condition.as_ref()?.trim_start_matches("- ").replace("\n- ", " "))
}

fn is_unprintable(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}
