//! Puts new directives, and the braces that they need, beside statements.
//!
//! First the changes are sorted by statement. Then each side of each statement gets its lines, from the outside in: the
//! braces of a body that had none, directives outside new regions, those regions, and directives inside them. Last, the
//! lines that several statements have at one place are put in order: what follows an inner statement comes before what
//! follows an outer one, and both come before what precedes the next.

use std::{cmp::Reverse, collections::BTreeMap};

use offlens_model::{ProgrammingModel, program::SourceEdit};

use super::{
    Change, NewDirective, Side,
    anchor::{Anchor, Placed},
    clauses::Writer,
    room::condition_text,
    style::{Style, Styles},
    text::{self, Line},
};
use crate::{
    directive::{Applies, Mapping},
    program::{File, FileId, Program, Slot, Statement, StatementKind},
};

struct Region<'c> {
    model: ProgrammingModel,
    first: &'c Statement,
    last: &'c Statement,
    items: &'c [(Mapping, String)],
    condition: Option<&'c str>,
    has_braces: bool,
}

struct Insert<'c> {
    model: ProgrammingModel,
    is_inside_region: bool,
    directive: &'c NewDirective,
    condition: Option<&'c str>,
}

/// What stands on one side of a statement.
#[derive(Default)]
struct Beside<'c> {
    inserts: Vec<Insert<'c>>,
    /// Indices of the regions that start or end here, the outermost first.
    regions: Vec<usize>,
}

impl Beside<'_> {
    fn is_inside(&self, insert: &Insert) -> bool {
        insert.is_inside_region && !self.regions.is_empty()
    }
}

/// A statement, with what stands before it and after it.
struct Surrounded<'c> {
    statement: &'c Statement,
    sides: [Beside<'c>; 2],
}

/// The lines for one side of one statement.
struct Lines {
    file: FileId,
    anchor: Anchor,
    /// Orders the lines of several statements at one place.
    rank: (bool, Reverse<u32>),
    /// A brace for the end of the line that the anchor breaks.
    ends_header: bool,
    /// Whether the last line is a brace that an `else` should follow on its line.
    ends_body: bool,
    lines: Vec<String>,
}

pub(super) fn edits(program: &Program, changes: &[Change], styles: &Styles) -> Vec<SourceEdit> {
    let (regions, statements) = sort_by_statement(program, changes);
    let mut edits = Vec::new();
    let mut all_lines = Vec::new();
    for surrounded in &statements {
        let file = surrounded.statement.span.file;
        let placed = Placed { file: &program[file], statement: surrounded.statement };
        for side in [Side::Before, Side::After] {
            let mut lines = surrounded.lines(placed, side, &regions, styles.of(file));
            if surrounded.needs_braces() {
                edits.extend(add_brace(&mut lines, placed, side, styles.of(file)));
            }
            if !lines.lines.is_empty() || lines.ends_header {
                all_lines.push(lines);
            }
        }
    }
    all_lines.sort_by_key(|lines| (lines.file, lines.anchor.bytes.start, lines.rank));
    for group in all_lines.chunk_by(|one, next| one.file == next.file && one.anchor.bytes == next.anchor.bytes) {
        edits.push(join(group, &program[group[0].file], styles.of(group[0].file)));
    }
    edits
}

fn sort_by_statement<'c>(program: &Program, changes: &'c [Change]) -> (Vec<Region<'c>>, Vec<Surrounded<'c>>) {
    let mut regions = Vec::new();
    let mut sides: BTreeMap<_, Surrounded> = BTreeMap::new();
    // A statement that is lowered twice still stands in the file once.
    let key = |statement: &Statement| (statement.span.file, statement.span.start, statement.span.end);
    let untouched = |statement| Surrounded { statement, sides: Default::default() };
    for change in changes {
        match change {
            Change::Region { model, first, last, items, condition } if !items.is_empty() => {
                regions.push(Region {
                    model: *model,
                    first,
                    last,
                    items,
                    condition: condition.as_deref(),
                    has_braces: false,
                });
            }
            Change::Insert { model, beside, side, is_inside_region, directive, condition } => {
                let (model, is_inside_region, condition) = (*model, *is_inside_region, condition.as_deref());
                let surrounded = sides.entry(key(beside)).or_insert(untouched(*beside));
                surrounded.sides[*side as usize].inserts.push(Insert { model, is_inside_region, directive, condition });
            }
            _ => {}
        }
    }
    regions.sort_by_key(|region| (region.first.span.file, region.first.span.start, Reverse(region.last.span.end)));
    for index in 0..regions.len() {
        let Region { first, last, .. } = regions[index];
        sides.entry(key(first)).or_insert(untouched(first)).sides[Side::Before as usize].regions.push(index);
        sides.entry(key(last)).or_insert(untouched(last)).sides[Side::After as usize].regions.push(index);
        let file = &program[first.span.file];
        let holds_one_region =
            regions.get(index + 1).is_some_and(|next| key(next.first) == key(first) && key(next.last) == key(last));
        let holds_inserts =
            sides[&key(first)].sides.iter().flat_map(|side| &side.inserts).any(|insert| insert.is_inside_region);
        let holds_one_statement = key(first) == key(last) && !holds_inserts && can_follow_directive(file, first);
        regions[index].has_braces = !file.syntax.is_fortran() && !holds_one_region && !holds_one_statement;
    }
    (regions, sides.into_values().collect())
}

/// Whether a statement of C can be the body of a directive without braces, in every build.
fn can_follow_directive(file: &File, statement: &Statement) -> bool {
    match &statement.kind {
        StatementKind::Offload(offload) => offload.directive.applies_to(file.syntax) != Applies::Nothing,
        StatementKind::Directed { directive, .. } => directive.applies_to(file.syntax) != Applies::Nothing,
        StatementKind::Loop(_) | StatementKind::If { .. } => true,
        _ => false,
    }
}

impl Surrounded<'_> {
    fn needs_braces(&self) -> bool {
        let has_outer_insert = |side: &Beside| side.inserts.iter().any(|insert| !side.is_inside(insert));
        self.statement.slot == Slot::WithoutBraces && self.sides.iter().any(has_outer_insert)
    }

    fn lines(&self, placed: Placed, side: Side, regions: &[Region], style: &Style) -> Lines {
        let beside = &self.sides[side as usize];
        let indentation = placed.indentation(style);
        let (mut outside, mut borders, mut inside) = (Vec::new(), Vec::new(), Vec::new());
        for insert in &beside.inserts {
            let condition = full_condition(placed, insert.condition);
            let writer = Writer { model: insert.model, style };
            let lines = if beside.is_inside(insert) { &mut inside } else { &mut outside };
            lines.extend(writer.standalone(insert.directive, condition.as_deref(), &indentation));
        }
        for region in beside.regions.iter().map(|index| &regions[*index]) {
            let writer = Writer { model: region.model, style };
            let indentation = Placed { statement: region.first, ..placed }.indentation(style);
            if side == Side::Before {
                borders.push(writer.region_start(region.items, region.condition, &indentation));
            } else if style.syntax.is_fortran() {
                borders.push(writer.region_end(&indentation));
            }
            if region.has_braces {
                borders.push(indentation + if side == Side::Before { "{" } else { "}" });
            }
        }
        // A region without braces reads as a part of its statement, so the statement's comment stays above both.
        let is_part_of_statement = !style.syntax.is_fortran()
            && !self.needs_braces()
            && beside.inserts.is_empty()
            && beside.regions.iter().all(|index| !regions[*index].has_braces);
        let span = self.statement.span;
        let (rank, lines) = if side == Side::Before {
            // The action of a one-line `if` ends where the `if` does, and is inside it.
            let is_action = matches!(self.statement.slot, Slot::AfterCondition(_));
            ((true, Reverse(span.end - u32::from(is_action))), [outside, borders, inside].concat())
        } else {
            borders.reverse();
            ((false, Reverse(span.start)), [inside, borders, outside].concat())
        };
        let anchor = placed.anchor(side, style, !is_part_of_statement);
        Lines { file: span.file, anchor, rank, ends_header: false, ends_body: false, lines }
    }
}

/// A directive's own condition, and that of the one-line `if` whose action it belongs to.
fn full_condition(placed: Placed, own: Option<&str>) -> Option<String> {
    let Slot::AfterCondition(span) = placed.statement.slot else { return own.map(str::to_owned) };
    match (condition_text(placed.file, span), own) {
        (Some(outer), Some(own)) => Some(format!("({outer}) .and. ({own})")),
        (outer, own) => outer.or(own.map(str::to_owned)),
    }
}

/// Adds one of the braces around a body that had none. Returns an edit if it goes at the end of the line above.
fn add_brace(lines: &mut Lines, placed: Placed, side: Side, style: &Style) -> Option<SourceEdit> {
    let indentation = placed.header_indentation(style);
    if side == Side::After {
        lines.lines.push(indentation + "}");
        lines.ends_body = !style.has_braces_on_own_lines;
        return None;
    }
    if !style.has_braces_on_own_lines && !placed.starts_line() {
        lines.ends_header = true;
        return None;
    }
    let has_no_comment = |line: &Line| text::find(line.bytes(), b"//").is_none() && !line.trimmed().ends_with(b"*/");
    let header = Line::at(placed.file, lines.anchor.bytes.start).previous().filter(|line| line.is_code());
    if let Some(header) = header.filter(|line| !style.has_braces_on_own_lines && has_no_comment(line)) {
        let end = (header.start + header.bytes().trim_ascii_end().len()) as u32;
        return Some(SourceEdit { file: lines.file.0, bytes: end..end, text: " {".to_owned() });
    }
    lines.lines.insert(0, indentation + "{");
    None
}

/// One edit for all lines at one place.
fn join(group: &[Lines], file: &File, style: &Style) -> SourceEdit {
    let last = &group[group.len() - 1];
    let mut bytes = last.anchor.bytes.clone();
    let mut text = if group[0].ends_header { " {".to_owned() } else { String::new() };
    let lacks_last_line_end = bytes.start == file.bytes.len() && !file.bytes.ends_with(b"\n");
    if last.anchor.rest_of_line.is_some() || lacks_last_line_end {
        text += style.line_end;
    }
    let lines: Vec<&str> = group.iter().flat_map(|lines| &lines.lines).map(String::as_str).collect();
    text += &lines.join(style.line_end);

    let blanks = file.bytes[bytes.end..].iter().take_while(|byte| text::is_blank(**byte)).count();
    let following = &file.bytes[bytes.end + blanks..];
    let word_length = following.iter().take_while(|byte| byte.is_ascii_alphanumeric() || **byte == b'_').count();
    let is_do_while = &following[..word_length] == b"while" && last.anchor.rest_of_line.is_some();
    if last.ends_body && (&following[..word_length] == b"else" || is_do_while) {
        bytes.end += blanks;
        text += " ";
    } else {
        if !lines.is_empty() && !lacks_last_line_end {
            text += style.line_end;
        }
        text += last.anchor.rest_of_line.as_deref().unwrap_or_default();
    }
    SourceEdit { file: last.file.0, bytes: bytes.start as u32..bytes.end as u32, text }
}
