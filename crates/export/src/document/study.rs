//! A study in reading order, as a progress report: the verdict, the runs, what changed, the details, and the grounds.

use offlens_model::{Prose, Study, code};

use super::{DocumentBlock, GROUNDS_HEADING, table};

/// Judged: the largest come first, and the CSV and the JSON have them all.
const MAX_ROWS_OF_ITEMS: usize = 12;

pub fn study(study: &Study) -> Vec<DocumentBlock> {
    let mut blocks = vec![DocumentBlock::Lead(study.verdict.clone())];
    if !study.conclusions.is_empty() {
        blocks.push(DocumentBlock::List(study.conclusions.clone()));
    }
    let mut tables = study.tables.iter();
    blocks.extend(tables.next().into_iter().flat_map(|runs| table(runs, runs.rows.len())));
    let left_out =
        study.runs.iter().filter_map(|run| Some(format!("{}: {}", code(&run.label), run.left_out.as_ref()?)));
    blocks.extend(list("Runs that are left out", left_out.collect()));
    blocks.extend(list("What changed", study.changes.iter().map(|change| change.text.clone()).collect()));
    for details in tables {
        blocks.extend(table(details, MAX_ROWS_OF_ITEMS.max(study.runs.len())));
    }
    blocks.extend(list(GROUNDS_HEADING, [&study.grounds[..], &study.caveats].concat()));
    blocks
}

fn list(heading: &str, items: Vec<Prose>) -> Vec<DocumentBlock> {
    if items.is_empty() {
        return Vec::new();
    }
    vec![DocumentBlock::Heading(heading.into()), DocumentBlock::List(items)]
}
