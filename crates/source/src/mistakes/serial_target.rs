//! OpenMP `target` loops that leave most of the GPU idle.

use offlens_model::{
    ProgrammingModel,
    program::{Mistake, MistakeKind, SourceEdit},
};

use super::loops::{Directed, Survey, may_carry_dependence, only_statement};
use crate::{
    patch,
    program::{
        Loop, StatementKind,
        visit::{Part, any_part},
    },
};

/// A loop of this many passes or fewer cannot fill a GPU however it is shared.
const SHORT_LOOP_PASSES: i64 = 256;

/// `misspelt` are the misspelt directives, in order. One inside the kernel explains why it is serial.
pub(super) fn find(survey: &Survey, kernel: &Directed, misspelt: &[Mistake]) -> Option<Mistake> {
    if kernel.directive.model != ProgrammingModel::OpenMp || holds_misspelt_directive(survey, kernel, misspelt) {
        return None;
    }
    // The directives from the `target` down to its loop. A kernel that does more than one loop is left alone.
    let mut chain = vec![*kernel];
    let mut innermost = *kernel;
    while let Some(inner) = only_statement(innermost.body).and_then(Directed::of) {
        chain.push(inner);
        innermost = inner;
    }
    let StatementKind::Loop(repeated) = &only_statement(innermost.body)?.kind else { return None };
    let has = |word| chain.iter().any(|directed| directed.directive.has_word(word));
    let is_deliberate = |directed: &Directed| directed.asks_for_one(&["num_teams", "num_threads", "thread_limit"]);
    // Compilers spread `loop`, and Cray's spreads `simd`, over the threads of a team.
    let has_threads = has("parallel") || has("loop") || (has("teams") && has("simd"));
    let has_teams = has("teams") || (has("loop") && !has("parallel"));
    if (has_teams && has_threads)
        || chain.iter().any(is_deliberate)
        || is_short(survey, &innermost, repeated, has_threads)
    {
        return None;
    }
    // With `teams` or `parallel` and no directive for the loop, the threads pick their own work.
    let is_plain_loop = !innermost.is_loop_directive();
    if is_plain_loop && (has_teams || has_threads || !could_be_parallel(repeated)) {
        return None;
    }
    if !has_threads && survey.may_hold_parallel_work(&repeated.body) {
        return None;
    }
    let kind = MistakeKind::SerialTarget { lacks_teams: !has_teams, lacks_parallel: !has_threads };
    let edits = edits(survey, &chain, repeated).unwrap_or_default();
    Some(Mistake { at: kernel.directive.span.location(), model: ProgrammingModel::OpenMp, kind, edits })
}

fn holds_misspelt_directive(survey: &Survey, kernel: &Directed, misspelt: &[Mistake]) -> bool {
    let span = kernel.statement.span;
    let Some(next) = misspelt.get(misspelt.partition_point(|mistake| mistake.at < span.location())) else {
        return false;
    };
    let text = &survey.program[span.file].bytes[span.start as usize..span.end as usize];
    next.at.file == span.file.0
        && (next.at.line - span.line) as usize <= text.iter().filter(|byte| **byte == b'\n').count()
}

fn is_short(survey: &Survey, directed: &Directed, repeated: &Loop, has_threads: bool) -> bool {
    let loops = directed.loops().unwrap_or_else(|| vec![repeated]);
    let passes = loops.iter().try_fold(1_i64, |product, next| product.checked_mul(survey.passes(next)?));
    let is_long_loop = |part| match part {
        Part::Statement(statement) => {
            matches!(&statement.kind, StatementKind::Loop(inner) if survey.passes(inner).is_none_or(|passes| passes > SHORT_LOOP_PASSES))
        }
        _ => false,
    };
    let has_more_to_share = !has_threads && any_part(&loops[loops.len() - 1].body, is_long_loop);
    passes.is_some_and(|passes| passes <= SHORT_LOOP_PASSES) && !has_more_to_share
}

/// A search, a recurrence or a scan is put into a bare `target` on purpose, to keep its data on the GPU.
fn could_be_parallel(repeated: &Loop) -> bool {
    let leaves = |part| match part {
        Part::Statement(statement) => statement.kind == StatementKind::Jump(repeated.end),
        _ => false,
    };
    repeated.counter.is_some() && !any_part(&repeated.body, leaves) && !may_carry_dependence(repeated)
}

/// Only a loop that a directive already calls parallel is spread further.
fn edits(survey: &Survey, chain: &[Directed], repeated: &Loop) -> Option<Vec<SourceEdit>> {
    let innermost = chain.last()?;
    let directive = innermost.directive;
    let needs_one_team = |part| match part {
        Part::Statement(statement) => {
            Directed::of(statement).is_some_and(|inner| !inner.has_any_word(&["atomic", "simd"]))
        }
        _ => false,
    };
    // Teams take none of these, nor `reduction(task, ...)`, nor a variable that is both firstprivate and lastprivate.
    let has_obstacle = innermost.has_any_clause(&["ordered", "linear", "copyin"])
        || directive.clauses.iter().any(|clause| clause.name == "reduction" && clause.modifiers.len() > 1)
        || (directive.has_clause("firstprivate") && directive.has_clause("lastprivate"))
        || any_part(&repeated.body, needs_one_team);
    if !directive.is_editable || has_obstacle {
        return None;
    }
    let words = directive.words.join(" ");
    let words = if directive.has_word("distribute") {
        let is_fortran = survey.program[directive.span.file].syntax.is_fortran();
        words + if is_fortran { " parallel do" } else { " parallel for" }
    } else {
        // Nothing may stand between `target` and `teams`, not even a declaration.
        let follows_target = chain.len() == 1 || (chain.len() == 2 && has_no_declaration(&chain[0]));
        let is_parallel_loop = directive.has_word("parallel") && innermost.has_any_word(&["for", "do"]);
        if !follows_target || !is_parallel_loop {
            return None;
        }
        words.replace("parallel", "teams distribute parallel")
    };
    Some(patch::renamed(survey.program, innermost.statement, directive, &words))
}

fn has_no_declaration(target: &Directed) -> bool {
    let mut block = target.body;
    while let [only] = block {
        let StatementKind::Block(inner) = &only.kind else { return true };
        block = inner;
    }
    false
}
