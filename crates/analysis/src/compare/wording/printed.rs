//! Says what the programs' own output shows.

use offlens_model::{PrintedLine, Prose, code, units};

use super::ORDINALS;
use crate::compare::printed::{CHECKED_LINES_AT_EACH_END, CHECKED_LINES_OF_LATER_RANK, LinePair, PrintedComparison};

/// Judged: the first few lines show what went wrong, and later ones usually follow from them.
const MAX_QUOTED_DIFFERENCES: usize = 3;
const HOW_TO_CHECK: &str = "Let the program print a checksum, and keep its output in the log: `./app > run.log 2>&1`.";

pub fn quote(line: &PrintedLine) -> Prose {
    let text = line.text.split_whitespace().collect::<Vec<_>>().join(" ");
    format!("{} (line {})", code(&text), units::count(line.number))
}

fn describe(pair: &LinePair) -> Prose {
    match pair {
        [Some(before), Some(after)] => {
            format!("The first run prints {}. The second prints {}.", quote(before), quote(after))
        }
        [Some(before), None] => format!("Only the first run prints {}.", quote(before)),
        [None, Some(after)] => format!("Only the second run prints {}.", quote(after)),
        [None, None] => Prose::new(),
    }
}

pub fn differences(printed: &PrintedComparison) -> Vec<Prose> {
    let differences = &printed.differences;
    let lines = units::counted(differences.len() as u64, "line", "lines");
    let condition = if printed.is_divided_otherwise { ", and these numbers do not depend on the ranks" } else { "" };
    let mut reasons = vec![format!(
        "The printed results differ in {lines}. If both runs had the same input{condition}, the change has probably \
         broken the program."
    )];
    reasons.extend(differences.iter().take(MAX_QUOTED_DIFFERENCES).map(describe));
    reasons.push(
        "If these numbers are times, print each with a unit such as `s`. offlens then ignores them when it compares \
         the results."
            .into(),
    );
    reasons
}

/// For outputs that do not differ.
pub fn checks(printed: &PrintedComparison) -> Vec<Prose> {
    let mut checks = vec![summary(printed)];
    checks.extend(limit_of_check(printed));
    if let Some(first) = printed.lone_lines.first() {
        let lines = units::counted(printed.lone_lines.len() as u64, "line is", "lines are");
        checks.push(format!("{lines} in only one of the outputs. {}", describe(first)));
    }
    checks
}

fn summary(printed: &PrintedComparison) -> Prose {
    let unchecked = |why: &str| format!("The results were not checked, because {why}. {HOW_TO_CHECK}");
    if printed.has_output == [false, false] {
        return unchecked("neither log contains the program's output");
    }
    if let Some(run) = printed.has_output.iter().position(|has_output| !has_output) {
        return unchecked(&format!("the {} log contains no output of the program", ORDINALS[run]));
    }
    if let Some(pair) = printed.undecided.last() {
        return format!(
            "offlens cannot tell whether the results agree. The outputs differ in {}, but only in very small numbers \
             or by one iteration. A solver's residuals often differ in this way on other ranks or processors. {} \
             Compare a result of the whole problem, such as a norm of the solution.",
            units::counted(printed.undecided.len() as u64, "line", "lines"),
            describe(pair)
        );
    }
    if printed.agreeing_lines == 0 {
        return unchecked("the logs have no printed result in common");
    }
    let lines = units::counted(printed.agreeing_lines, "line", "lines");
    match &printed.first_rounding {
        Some(pair) => format!(
            "The printed results differ only in their last digits. This is normal when a sum is added up in a \
             different order. {}",
            describe(pair)
        ),
        None if printed.agree_on_computed_results => {
            format!("Both runs print the same results in {lines}, apart from times.")
        }
        None => {
            format!(
                "Both runs print the same text in {lines}, apart from times. Check that these lines include the \
                 program's results."
            )
        }
    }
}

pub fn limit_of_check(printed: &PrintedComparison) -> Option<Prose> {
    if !printed.is_partial || printed.has_output != [true, true] {
        return None;
    }
    if printed.is_shortened {
        return Some(format!(
            "The job is large, so for most ranks only the first and last {CHECKED_LINES_OF_LATER_RANK} lines of \
             output were compared."
        ));
    }
    Some(format!("The output is long, so only its first and last {CHECKED_LINES_AT_EACH_END} lines were compared."))
}
