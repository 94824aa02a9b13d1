//! APEX: the task tree as text or CSV, and the summary printed at exit.
//!
//! Neither has a timeline, and the tree has no sizes. A `GPU:` timer is work that its parent caused,
//! not time inside it. The summary's timers include those nested in them, and have few digits.

mod screen;
mod text;
mod timers;
mod tree;

use offlens_model::{Timing, limits};
use rustc_hash::FxHashMap;
use screen::Screen;
use timers::ROOT;
use tree::{Node, Tree};

use crate::{
    format::{LineHints, LogFormat},
    line::Line,
    output::ReaderOutput,
    profiler::DAMAGED,
    reader::{LineOutcome, Reader, ReaderFactory},
    table::{Field, Form, Found, Row, Schema, Style, Table, column, uncommented},
};

pub const FORMAT: LogFormat = LogFormat {
    name: "APEX",
    command: "apex_exec --apex:tasktree --apex:kokkos --apex:hip ./app   # or --apex:cuda; writes apex_tasktree.csv",
    versions: "2015 to 2.7: `tasktree.N.txt`, `apex_tasktree.csv`, `apex-treesummary.py --ascii` and the screen summary. Trees other than that of 2.5 follow APEX's source and are untried on real files",
    tells: "wall time; which region or Kokkos loop caused each kernel, copy and wait; time that no timer covers",
    cannot_tell: "when things happened, or why a kernel is slow. Only the screen summary has sizes of copies, to three digits",
    units: None,
    opens,
    reader_factory: ReaderFactory::of::<Apex>,
    line_hints: LineHints::NONE,
};

/// `inclusive time` is a task's lifetime, and is not read.
const CSV: Schema = Schema {
    cues: &["parent index", "parent_index"],
    columns: &[
        column(Field::Process, Form::Whole, "processrank").needed(),
        column(Field::Depth, Form::Whole, "depth").needed(),
        column(Field::Name, Form::Text, "name").needed(),
        column(Field::Count, Form::Whole, "calls").needed(),
        column(Field::Seconds, Form::Decimal, "totaltime").needed(),
        column(Field::Min, Form::Decimal, "minimumtime"),
        column(Field::Max, Form::Decimal, "maximumtime"),
        column(Field::Unused, Form::Decimal, "nodeindex|threads|inclusivetime|meantime|stddevtime"),
        column(Field::Unused, Form::Word, "parentindex"),
    ],
    style: Style::PLAIN,
};

fn opens(line: &Line) -> bool {
    text::has_figures(line.text)
        || screen::elapsed(uncommented(line.text)).is_some()
        || screen::header(line.text).is_some()
        || Table::open(&CSV, line.text).is_some()
}

#[derive(Default)]
struct Apex {
    text_tree: Option<Tree>,
    csv: Option<Table>,
    ranks: Ranks,
    screen: Screen,
}

/// The trees of a CSV file, which all ranks share.
#[derive(Default)]
struct Ranks {
    trees: Vec<Tree>,
    indices: FxHashMap<u64, usize>,
}

impl Reader for Apex {
    fn read(&mut self, line: &Line, out: &mut ReaderOutput) -> LineOutcome {
        match self.csv.as_mut().map(|table| table.read(line.text)) {
            Some(Found::Row(row)) if self.ranks.row(&row, line, out).is_some() => return LineOutcome::Read,
            Some(Found::Row(_) | Found::Damaged) => return damaged(self.ranks.trees.last_mut(), line, out),
            Some(Found::Decoration) => return LineOutcome::Noise,
            Some(Found::Other) | None => {}
        }
        let text = uncommented(line.text);
        if text::has_figures(text) {
            return self.tree_line(text, line, out);
        }
        if let Some(tree) = &mut self.text_tree {
            if let Some((depth, seconds)) = text::remainder(text) {
                tree.remainder(depth, seconds);
                return tree.report.took(Some(()), &line.cite());
            } else if text.ends_with(" total graph nodes") {
                return LineOutcome::Noise;
            } else if text.starts_with('|') && text.contains("|-> ") && !text.contains(" sec ") {
                return tree.report.took(None, &line.cite());
            }
        }
        if let Some(table) = Table::open(&CSV, line.text) {
            self.ranks.flush(out);
            self.csv = Some(table);
            return LineOutcome::Noise;
        }
        self.screen.read(line, out)
    }

    fn finish(mut self: Box<Self>, out: &mut ReaderOutput) {
        self.text_tree.into_iter().for_each(|tree| tree.finish(out));
        self.ranks.flush(out);
        self.screen.finish(out);
    }
}

fn damaged(tree: Option<&mut Tree>, line: &Line, out: &mut ReaderOutput) -> LineOutcome {
    let Some(tree) = tree else {
        out.note(DAMAGED, line);
        return LineOutcome::NotUnderstood;
    };
    tree.report.took(None, &line.cite())
}

impl Apex {
    fn tree_line(&mut self, text: &str, line: &Line, out: &mut ReaderOutput) -> LineOutcome {
        let cite = line.cite();
        let Some(text::TreeLine { mut node, is_summary, percent }) = text::node(text) else {
            return damaged(self.text_tree.as_mut(), line, out);
        };
        if let Some(earlier) = self.text_tree.take_if(|_| node.name == ROOT) {
            earlier.finish(out);
        }
        let tree = self.text_tree.get_or_insert_with(|| Tree::new(&cite, !is_summary));
        // A timer that never stopped is printed with the time of the whole run and no share of it.
        node.time.take_if(|time| percent == 0.0 && time.seconds > 0.0 && Some(time.seconds) == tree.wall_seconds());
        tree.add(&node, &cite, &mut out.names);
        LineOutcome::Read
    }
}

impl Ranks {
    fn row(&mut self, row: &Row, line: &Line, out: &mut ReaderOutput) -> Option<()> {
        let (rank, seconds, max) = (row.count(Field::Process)?, row.number(Field::Seconds)?, row.number(Field::Max));
        // A timer that never stopped borrows its parent's total, and has no longest call.
        let time = (max != Some(0.0) || seconds < 1e-3 || row.count(Field::Depth)? == 0).then(|| Timing {
            seconds,
            min: row.number(Field::Min),
            max,
        });
        let depth = row.count(Field::Depth)?.try_into().ok()?;
        let node = Node {
            depth,
            name: row.text(Field::Name)?,
            calls: row.count(Field::Count)?,
            time,
            ranks: 1,
            slowest_rank_seconds: None,
        };
        (rank < limits::RANKS as u64 || self.trees.len() < limits::RANKS).then_some(())?;
        let index = *self.indices.entry(rank).or_insert(self.trees.len());
        if index == self.trees.len() {
            let mut tree = Tree::new(&line.cite(), false);
            tree.report.section().process.rank = rank.try_into().ok();
            self.trees.push(tree);
        }
        self.trees[index].add(&node, &line.cite(), &mut out.names);
        Some(())
    }

    fn flush(&mut self, out: &mut ReaderOutput) {
        std::mem::take(self).trees.into_iter().for_each(|tree| tree.finish(out));
    }
}
