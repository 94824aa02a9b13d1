//! A whole file is the file of the log that has its path, line for line. It is never realigned, because a patch must not
//! be priced by a guess. The only question is whether it plainly is another version than the one that was built.

use offlens_model::{SourceLine, Statement, limits};

use super::{
    anchors::{Anchor, AnchorMatch, ExpectedStatement},
    fit::{self, SourceFit},
    shifts::IN_STEP,
};

/// Judged: a shorter word in capitals is a variable, and not a macro.
const MIN_MACRO_LETTERS: usize = 3;

/// `None` for another version. `are_kernels_at_directives` says that the log names a kernel's directive, and never its loop.
pub fn fit(anchors: &[Anchor], lines: &[SourceLine], are_kernels_at_directives: bool) -> Option<SourceFit> {
    let in_step = SourceFit::in_step(anchors, lines);
    let mut telling = anchors.to_vec();
    telling.retain(|anchor| anchor.expected != ExpectedStatement::RegionEdge && !may_hold_anything(anchor.line, lines));

    let is_impossible = |anchor: &Anchor| match line_of(anchor.line, lines).map(|line| line.kind) {
        _ if anchor.expected != ExpectedStatement::Construct => false,
        None | Some(Statement::Blank) => true,
        Some(kind) => are_kernels_at_directives && kind != Statement::Directive,
    };
    if telling.iter().any(is_impossible) {
        return None;
    }
    if telling.iter().all(|anchor| anchor.match_at(IN_STEP, lines) != AnchorMatch::Contradiction) {
        return Some(in_step);
    }
    // Compilers also name lines that look like no loop, such as an assignment to a whole array. So a few contradictions
    // count only if a shift explains them.
    let is_shifted = fit::fit(&telling, lines).is_some_and(|fit| fit.is_shifted());
    if is_shifted || in_step.confirmed_anchors == 0 { None } else { Some(in_step) }
}

fn line_of(number: u32, lines: &[SourceLine]) -> Option<&SourceLine> {
    lines.get((number as usize).checked_sub(1)?)
}

/// Whether the kind of the line says nothing: it continues another, is a macro or a pragma of unusual form, or was not kept.
fn may_hold_anything(number: u32, lines: &[SourceLine]) -> bool {
    let Some(line) = line_of(number, lines) else { return number == 0 || number as usize > limits::SOURCE_LINES };
    if line.kind != Statement::Other {
        return false;
    }
    let is_continued = line_of(number - 1, lines).is_some_and(|above| above.text.trim_end().ends_with(['\\', '&']));
    let first_word = line.text.trim_start().split(|letter: char| !letter.is_alphanumeric() && letter != '_').next();
    let is_macro = first_word.is_some_and(|word| word.len() >= MIN_MACRO_LETTERS && !word.contains(char::is_lowercase));
    is_continued || is_macro || line.text.contains("ragma") || line.text.contains('$')
}
