//! What the shell says about the selection.

use offlens_model::{Finding, Prose, Report, Subject, code};

/// Whether the finding is the subject, or names it among its own.
pub fn is_about(finding: &Finding, subject: &Subject) -> bool {
    match subject {
        Subject::Finding(id) => finding.id == *id,
        _ => finding.subjects.contains(subject),
    }
}

/// A subject in a few words.
pub fn subject_name(report: &Report, subject: &Subject) -> Prose {
    let listed_name_or = |kind: &str| code(&name_in_tables(report, subject).unwrap_or_else(|| kind.to_owned()));
    match subject {
        Subject::Array(name) | Subject::Kernel(name) => code(name),
        Subject::Site(location) => code(&location.to_string()),
        Subject::Loop(_) => listed_name_or("loop"),
        Subject::Node(_) => listed_name_or("timer"),
        Subject::Process(index) => {
            let name = report.views.rank_menu.as_ref().and_then(|menu| menu.names.get(*index as usize));
            code(name.map_or("rank", String::as_str))
        }
        Subject::Finding(id) => match report.findings.iter().find(|finding| finding.id == *id) {
            Some(finding) => finding.title.clone(),
            None => id.clone(),
        },
    }
}

/// Loops and timers are selected by an index. Their name is in the first cell of their row.
fn name_in_tables(report: &Report, subject: &Subject) -> Option<String> {
    for table in &report.views.tables {
        let Some(row) = table.rows.iter().find(|row| row.subjects.contains(subject)) else { continue };
        let (Some(column), Some(cell)) = (table.columns.first(), row.cells.first()) else { continue };
        // A timer has a name. A loop may have only a number, which needs the column's title before it.
        if matches!(subject, Subject::Node(_)) {
            return Some(cell.write(column));
        }
        return Some(format!("{} {}", column.title, cell.write(column)));
    }
    None
}
