//! A document as GitHub-flavoured Markdown, for a ticket. Log text appears only as code.

use offlens_model::{Comparison, Prose, Report, Study, pieces};

use crate::{
    document::{self, Card, DocumentBlock, ExcerptLine, Grid, GridColumn},
    printable, printable_with_tabs,
};

/// The characters that have a meaning in Markdown outside code.
const MARKUP_CHARACTERS: &str = "\\*_[]<>&#~$";

pub fn report(report: &Report) -> String {
    write(&document::report(report))
}

pub fn comparison(comparison: &Comparison) -> String {
    write(&document::comparison(comparison))
}

/// It has a title, because it is handed on as a document of its own.
pub fn study(study: &Study) -> String {
    format!("# Study of {} runs\n\n{}", study.runs.len(), write(&document::study(study)))
}

pub fn write(blocks: &[DocumentBlock]) -> String {
    write_blocks(blocks, "###") + "\n"
}

/// `card_heading` is the run of `#` that opens a card at this depth.
fn write_blocks(blocks: &[DocumentBlock], card_heading: &str) -> String {
    blocks.iter().map(|block| write_block(block, card_heading)).collect::<Vec<_>>().join("\n\n")
}

fn write_block(block: &DocumentBlock, card_heading: &str) -> String {
    match block {
        DocumentBlock::Lead(text) | DocumentBlock::Paragraph(text) | DocumentBlock::Aside(text) => inline(text),
        DocumentBlock::Heading(text) => format!("## {}", inline(text)),
        DocumentBlock::Labelled(label, text) => format!("**{label}:** {}", inline(text)),
        // Without the blank lines, the paragraph would be read as HTML and not as Markdown.
        DocumentBlock::Folded(label, text) => {
            format!("<details><summary>{label}</summary>\n\n{}\n\n</details>", inline(text))
        }
        DocumentBlock::List(items) => {
            items.iter().map(|item| format!("- {}", inline(item))).collect::<Vec<_>>().join("\n")
        }
        DocumentBlock::Code(code) => fenced("", code.lines().map(printable).collect()),
        DocumentBlock::Diff(diff) => fenced("diff", diff.lines().map(printable_with_tabs).collect()),
        DocumentBlock::Excerpt(lines) => fenced("", lines.iter().map(excerpt_line).collect()),
        DocumentBlock::Grid(grid) => write_grid(grid),
        DocumentBlock::Card(card) => write_card(card, card_heading),
    }
}

fn excerpt_line(line: &ExcerptLine) -> String {
    printable(&format!("{}: {}", line.place, line.text))
}

fn write_card(card: &Card, heading: &str) -> String {
    let title = format!("{heading} {} {}: {}", card.number, card.severity.word(), inline(&card.title));
    let mut paragraphs = vec![title, inline(&card.facts)];
    if !card.body.is_empty() {
        paragraphs.push(write_blocks(&card.body, "####"));
    }
    paragraphs.join("\n\n")
}

fn inline(prose: &str) -> String {
    let mut markdown = String::new();
    for (text, is_code) in pieces(prose) {
        if is_code {
            // Without a space, two quotations in a row would join their backticks.
            if markdown.ends_with('`') {
                markdown.push(' ');
            }
            markdown += &format!("`{}`", printable(text));
            continue;
        }
        for character in printable(text).chars() {
            if MARKUP_CHARACTERS.contains(character) {
                markdown.push('\\');
            }
            markdown.push(character);
        }
    }
    markdown
}

/// The fence is longer than any run of backticks inside, so that the text cannot close it.
fn fenced(language: &str, lines: Vec<String>) -> String {
    let text = lines.join("\n");
    let longest_run = text.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run.max(2) + 1);
    format!("{fence}{language}\n{text}\n{fence}")
}

fn write_grid(grid: &Grid) -> String {
    let alignment = |column: &GridColumn| String::from(if column.holds_figures { "--:" } else { "---" });
    let mut lines = vec![
        grid_row(grid.columns.iter().map(|column| grid_cell(&column.title))),
        grid_row(grid.columns.iter().map(alignment)),
    ];
    lines.extend(grid.rows.iter().map(|cells| grid_row(cells.iter().map(grid_cell))));
    lines.join("\n")
}

fn grid_row(cells: impl Iterator<Item = String>) -> String {
    format!("| {} |", cells.collect::<Vec<_>>().join(" | "))
}

fn grid_cell(prose: &Prose) -> String {
    // A backslash just before a bar would undo the bar's escape, so a space goes between them.
    inline(prose).replace("\\|", "\\ |").replace('|', "\\|")
}
