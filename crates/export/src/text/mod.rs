//! A document for a terminal: wrapped, aligned and, if wanted, coloured.

mod colour;
mod layout;

use offlens_model::pieces;

use self::{
    colour::{ColouredText, TerminalColour},
    layout::{MIN_CUT_WIDTH, align_row, break_into_lines, column_widths, draw_bar, shorten, width},
};
use crate::{
    document::{Card, DocumentBlock, ExcerptLine, Grid},
    printable,
};

#[derive(Clone, Copy, Debug)]
pub struct TerminalStyle {
    pub colour: bool,
    /// The number of columns of the terminal.
    pub width: usize,
}

/// Judged: with fewer columns, an indented card would have only a word or two on each line.
const MIN_TERMINAL_WIDTH: usize = 40;
/// Judged: sentences are hard to follow in longer lines. Tables may use the whole width.
const MAX_PROSE_WIDTH: usize = 100;
/// Judged: at an eighth of a column, a bar of this length already shows a third of a percent.
const MAX_BAR_WIDTH: usize = 40;

const BLOCK_INDENT: usize = 2;
const CODE_INDENT: usize = 4;
const EXCERPT_SEPARATOR: &str = " │ ";

pub fn write(blocks: &[DocumentBlock], style: TerminalStyle) -> String {
    let style = TerminalStyle { width: style.width.max(MIN_TERMINAL_WIDTH), ..style };
    let mut writer = TerminalWriter { output: String::new(), style };
    writer.write_blocks(blocks, 0);
    writer.output
}

/// Outside a card, blocks stand apart. Inside one, a blank line comes before each label.
fn needs_blank_line(previous: Option<&DocumentBlock>, block: &DocumentBlock, is_inside_card: bool) -> bool {
    match (previous, block) {
        (Some(DocumentBlock::Heading(_)), _) => false,
        (_, DocumentBlock::Code(_) | DocumentBlock::Diff(_) | DocumentBlock::Aside(_)) => false,
        (_, DocumentBlock::Card(_)) => true,
        (Some(_), DocumentBlock::Labelled(..)) => true,
        _ => !is_inside_card,
    }
}

struct TerminalWriter {
    output: String,
    style: TerminalStyle,
}

impl TerminalWriter {
    /// Only the blocks of a card have an `indent`.
    fn write_blocks(&mut self, blocks: &[DocumentBlock], indent: usize) {
        let mut previous = None;
        for block in blocks {
            if !self.output.is_empty() && needs_blank_line(previous, block, indent > 0) {
                self.output.push('\n');
            }
            self.write_block(block, indent);
            previous = Some(block);
        }
    }

    fn write_block(&mut self, block: &DocumentBlock, indent: usize) {
        match block {
            DocumentBlock::Lead(text) => self.write_prose(text, TerminalColour::BOLD, indent),
            DocumentBlock::Heading(text) => self.write_prose(text, TerminalColour::HEADING, indent),
            DocumentBlock::Paragraph(text) => self.write_prose(text, TerminalColour::PLAIN, indent),
            DocumentBlock::Aside(text) => self.write_prose(text, TerminalColour::DIM, indent.max(BLOCK_INDENT)),
            DocumentBlock::Folded(label, text) => {
                self.write_prose(&format!("{label}: {text}"), TerminalColour::DIM, indent)
            }
            DocumentBlock::Labelled(label, text) => {
                let mut texts = vec![ColouredText::new(format!("{label}: "), TerminalColour::BOLD)];
                texts.extend(self.colour_prose(text, TerminalColour::PLAIN));
                self.write_wrapped("", &texts, indent);
            }
            DocumentBlock::List(items) => {
                for item in items {
                    self.write_wrapped("- ", &self.colour_prose(item, TerminalColour::PLAIN), indent + BLOCK_INDENT);
                }
            }
            DocumentBlock::Code(code) => {
                for line in code.lines() {
                    self.write_line(&[ColouredText::new(printable(line), TerminalColour::CODE)], indent + CODE_INDENT);
                }
            }
            DocumentBlock::Diff(diff) => {
                for line in diff.lines() {
                    let text = printable(&line.replace('\t', "    "));
                    self.write_line(
                        &[ColouredText::new(text, TerminalColour::of_diff_line(line))],
                        indent + CODE_INDENT,
                    );
                }
            }
            DocumentBlock::Excerpt(lines) => self.write_excerpt(lines, indent),
            DocumentBlock::Grid(grid) => self.write_grid(grid, indent + BLOCK_INDENT),
            DocumentBlock::Card(card) => self.write_card(card, indent),
        }
    }

    fn write_card(&mut self, card: &Card, indent: usize) {
        let severity = format!("{}: ", card.severity.word());
        let mut headline = vec![ColouredText::new(severity, TerminalColour::of_severity(card.severity))];
        headline.extend(self.colour_prose(&card.title, TerminalColour::BOLD));
        let marker = format!("{} ", card.number);
        self.write_wrapped(&marker, &headline, indent);
        let body_indent = indent + width(&marker);
        self.write_prose(&card.facts, TerminalColour::FACTS, body_indent);
        self.write_blocks(&card.body, body_indent);
    }

    fn write_excerpt(&mut self, lines: &[ExcerptLine], indent: usize) {
        let margin = lines.iter().map(|line| width(&line.place)).max().unwrap_or(0);
        let room = self.style.width.saturating_sub(indent + margin + width(EXCERPT_SEPARATOR)).max(MIN_CUT_WIDTH);
        for ExcerptLine { place, text } in lines {
            let text = shorten(&text.split_whitespace().collect::<Vec<_>>().join(" "), room);
            let line = printable(&format!("{place:>margin$}{EXCERPT_SEPARATOR}{text}"));
            self.write_line(&[ColouredText::new(line, TerminalColour::DIM)], indent);
        }
    }

    fn write_grid(&mut self, grid: &Grid, indent: usize) {
        let titles: Vec<String> = grid.columns.iter().map(|column| column.title.clone()).collect();
        let without_backticks = |row: &Vec<String>| row.iter().map(|cell| printable(cell).replace('`', "")).collect();
        let rows: Vec<Vec<String>> = grid.rows.iter().map(without_backticks).collect();
        let room = self.style.width.saturating_sub(indent);
        let widths = column_widths(&grid.columns, &rows, room);
        if titles.iter().any(|title| !title.is_empty()) {
            let header = align_row(&titles, &grid.columns, &widths);
            self.write_line(&[ColouredText::new(header, TerminalColour::DIM)], indent);
        }
        for (index, row) in rows.iter().enumerate() {
            let cells = align_row(row, &grid.columns, &widths);
            let bar_room = room.saturating_sub(width(&cells)).min(MAX_BAR_WIDTH);
            let mut line = vec![ColouredText::new(cells, TerminalColour::PLAIN)];
            if let Some(bar) = grid.bars.get(index) {
                line.push(ColouredText::new(draw_bar(bar.share, bar_room), TerminalColour::of_activity(bar.activity)));
            }
            self.write_line(&line, indent);
        }
        if widths.len() < titles.len() {
            let left_out = titles[widths.len()..].join(", ");
            self.write_prose(
                &format!("The terminal is too narrow for these columns: {left_out}."),
                TerminalColour::DIM,
                indent,
            );
        }
    }

    fn write_prose(&mut self, prose: &str, colour: TerminalColour, indent: usize) {
        self.write_wrapped("", &self.colour_prose(prose, colour), indent);
    }

    /// Code gets a colour of its own. Where there is no colour, it keeps its backticks.
    fn colour_prose(&self, prose: &str, colour: TerminalColour) -> Vec<ColouredText> {
        let mut texts = Vec::new();
        for (text, is_code) in pieces(prose) {
            let text = printable(text);
            texts.push(if !is_code {
                ColouredText::new(text, colour)
            } else if self.style.colour {
                ColouredText::new(text, TerminalColour::CODE)
            } else {
                ColouredText::new(format!("`{text}`"), TerminalColour::CODE)
            });
        }
        texts
    }

    /// The first line starts with `marker`, and the later lines start where it ends.
    fn write_wrapped(&mut self, marker: &str, texts: &[ColouredText], indent: usize) {
        let room = self.style.width.min(MAX_PROSE_WIDTH).saturating_sub(indent + width(marker));
        for (index, mut line) in break_into_lines(texts, room).into_iter().enumerate() {
            let margin = if index == 0 { marker.to_owned() } else { " ".repeat(width(marker)) };
            line.insert(0, ColouredText::new(margin, TerminalColour::PLAIN));
            self.write_line(&line, indent);
        }
    }

    /// Writes one line without spaces at its end. Neighbours of one colour share their escape sequences.
    fn write_line(&mut self, texts: &[ColouredText], indent: usize) {
        let Some(last_visible) = texts.iter().rposition(|piece| !piece.text.trim().is_empty()) else {
            self.output.push('\n');
            return;
        };
        self.output += &" ".repeat(indent);
        let mut groups = texts[..=last_visible].chunk_by(|piece, next| piece.colour == next.colour).peekable();
        while let Some(group) = groups.next() {
            let text: String = group.iter().map(|piece| piece.text.as_str()).collect();
            let text = if groups.peek().is_some() { &text } else { text.trim_end() };
            let colour = if self.style.colour { group[0].colour } else { TerminalColour::PLAIN };
            self.output += &colour.paint(text);
        }
        self.output.push('\n');
    }
}
