//! The blocks of a document as HTML.

use offlens_model::Prose;

use super::{escape, inline};
use crate::document::{DocumentBlock, Grid, GridColumn};

pub fn write(blocks: &[DocumentBlock]) -> String {
    let mut html = String::new();
    let mut heading = "";
    for block in blocks {
        if let DocumentBlock::Heading(text) = block {
            heading = text;
        }
        html += &write_block(block, heading);
        html.push('\n');
    }
    html
}

/// `heading` is the one that the block stands under.
fn write_block(block: &DocumentBlock, heading: &str) -> String {
    match block {
        DocumentBlock::Lead(text) => format!("<p class=\"lead\">{}</p>", inline(text)),
        DocumentBlock::Heading(text) => format!("<h2>{}</h2>", inline(text)),
        DocumentBlock::Paragraph(text) => format!("<p>{}</p>", inline(text)),
        DocumentBlock::Labelled(label, text) => format!("<p><strong>{label}:</strong> {}</p>", inline(text)),
        DocumentBlock::Aside(text) => format!("<p class=\"aside\">{}</p>", inline(text)),
        DocumentBlock::Folded(label, text) => {
            format!("<details><summary>{label}</summary><p>{}</p></details>", inline(text))
        }
        DocumentBlock::List(items) => {
            let items: Vec<String> = items.iter().map(|item| format!("<li>{}</li>", inline(item))).collect();
            format!("<ul>\n{}\n</ul>", items.join("\n"))
        }
        DocumentBlock::Code(text) | DocumentBlock::Diff(text) => preformatted(text.lines().map(String::from)),
        DocumentBlock::Excerpt(lines) => {
            preformatted(lines.iter().map(|line| format!("{}: {}", line.place, line.text)))
        }
        DocumentBlock::Grid(grid) => write_grid(grid, heading),
        DocumentBlock::Card(card) => {
            format!(
                "<h3>{}</h3>\n<p class=\"aside\">{}</p>\n{}",
                inline(&card.title),
                inline(&card.facts),
                write(&card.body)
            )
        }
    }
}

fn preformatted(lines: impl Iterator<Item = String>) -> String {
    format!("<pre>{}</pre>", lines.map(|line| escape(&line)).collect::<Vec<_>>().join("\n"))
}

/// A wide table scrolls sideways, so the keyboard must be able to reach it.
fn write_grid(grid: &Grid, heading: &str) -> String {
    let mut html =
        format!("<div class=\"table\" tabindex=\"0\" role=\"group\" aria-label=\"{}\"><table>\n", escape(heading));
    html += &write_row("th", grid.columns.iter().map(|column| &column.title), &grid.columns);
    for cells in &grid.rows {
        html += &write_row("td", cells.iter(), &grid.columns);
    }
    html + "</table></div>"
}

fn write_row<'a>(tag: &str, cells: impl Iterator<Item = &'a Prose>, columns: &[GridColumn]) -> String {
    let write_cell = |(cell, column): (&Prose, &GridColumn)| {
        let class = if column.holds_figures { " class=\"number\"" } else { "" };
        format!("<{tag}{class}>{}</{tag}>", inline(cell))
    };
    format!("<tr>{}</tr>\n", cells.zip(columns).map(write_cell).collect::<String>())
}
