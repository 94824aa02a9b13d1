//! Lines that are meant as directives, and that the compiler ignores.

use offlens_model::{
    ProgrammingModel,
    program::{Mistake, MistakeKind, SourceEdit},
};

use super::loops::Survey;
use crate::{
    directive::{Applies, FIXED_FORM_COLUMNS, Misspelling, misspelling, parse_text},
    patch::text::Line,
    program::{File, Span, Syntax},
};

/// The directive that a misspelt end directive closes is looked for among this many slips.
const MAX_SLIPS_BEFORE_END: usize = 100;
/// A directive's loop is looked for in this many lines below it.
const MAX_LINES_BEFORE_LOOP: usize = 50;

struct Slip<'p> {
    span: Span,
    line: Line<'p>,
    found: Misspelling,
    /// The end directive with the same slip.
    end: Option<(Line<'p>, Misspelling)>,
}

pub(super) fn find(survey: &Survey) -> Vec<Mistake> {
    let program = survey.program;
    let mut spans: Vec<Span> = program.ignored_lines.iter().map(|line| line.span).collect();
    spans.sort();
    spans.dedup_by_key(|span| (span.file, span.line));
    let mut slips: Vec<Slip> = Vec::new();
    for span in spans {
        let line = Line::first_of(&program[span.file], span);
        let Some(found) = misspelling(line.bytes(), program[span.file].syntax) else { continue };
        let ["end", name @ ..] = &found.words[..] else {
            slips.push(Slip { span, line, found, end: None });
            continue;
        };
        // Alone, a misspelt end directive is harmless or stops the compiler.
        let mut earlier =
            slips.iter_mut().rev().take(MAX_SLIPS_BEFORE_END).take_while(|slip| slip.span.file == span.file);
        if let Some(opening) = earlier.find(|slip| slip.found.words == name).filter(|slip| slip.end.is_none()) {
            opening.end = Some((line, found));
        }
    }
    slips.retain(|slip| !has_lost_its_loop(&program[slip.span.file], slip));
    slips.iter().map(|slip| mistake(survey, slip)).collect()
}

fn applies_to(file: &File, slip: &Slip) -> Option<Applies> {
    let text = format!("{} {}", model_word(slip.found.models[0]), slip.found.words.join(" "));
    Some(parse_text(&text, slip.span, file.syntax)?.ok()?.applies_to(file.syntax))
}

/// Whether a Fortran directive for a loop has no loop below it, or one that is commented out. Then so is the directive.
fn has_lost_its_loop(file: &File, slip: &Slip) -> bool {
    if !file.syntax.is_fortran() || applies_to(file, slip) != Some(Applies::NextLoop) {
        return false;
    }
    for line in slip.line.onwards().skip(1).take(MAX_LINES_BEFORE_LOOP) {
        let text = String::from_utf8_lossy(line.after_comment_mark().unwrap_or(line.bytes())).to_ascii_lowercase();
        // A name or a label may stand before `do`, and in fixed form no blank need follow it.
        let statement = text.split_once(':').filter(|(name, _)| !name.contains('(')).map_or(&*text, |(_, rest)| rest);
        let is_loop = statement.trim_start_matches(|letter: char| !letter.is_alphabetic()).starts_with("do");
        if line.is_code() {
            return !is_loop;
        }
        if is_loop && statement.contains('=') && statement.contains(',') {
            return true;
        }
    }
    false
}

fn model_word(model: ProgrammingModel) -> &'static str {
    if model == ProgrammingModel::OpenMp { "omp" } else { "acc" }
}

fn mistake(survey: &Survey, slip: &Slip) -> Mistake {
    let file = &survey.program[slip.span.file];
    let prefers_openacc = survey.files_with_openacc.contains(&slip.span.file);
    let model = slip.found.models[if prefers_openacc { slip.found.models.len() - 1 } else { 0 }];
    let (start, name) = slip.line.bytes()[slip.found.start.start..].split_at(slip.found.start.len());
    let first_word = String::from_utf8_lossy(&name[..slip.found.words[0].len()]);
    let sentinel = right_sentinel(file.syntax, start, model);
    // The blanks before a sentinel are the mistake in fixed form.
    let indentation = if file.syntax == Syntax::FixedFortran { slip.line.indentation() } else { "" };
    let kind = MistakeKind::MisspeltSentinel {
        written: format!("{indentation}{}{first_word}", String::from_utf8_lossy(start)),
        meant: format!("{sentinel} {first_word}"),
        is_in_kernel: is_in_kernel(survey, slip.span),
    };
    Mistake { at: slip.span.location(), model, kind, edits: edits(file, slip, &sentinel).unwrap_or_default() }
}

fn right_sentinel(syntax: Syntax, written: &[u8], model: ProgrammingModel) -> String {
    let word = model_word(model);
    if !syntax.is_fortran() {
        return format!("#pragma {word}");
    }
    let is_fixed_mark = syntax == Syntax::FixedFortran && matches!(written[0], b'c' | b'C' | b'*');
    let mark = if is_fixed_mark { char::from(written[0]) } else { '!' };
    let is_upper_case = !written[1..].iter().any(u8::is_ascii_lowercase);
    format!("{mark}${}", if is_upper_case { word.to_ascii_uppercase() } else { word.to_owned() })
}

fn is_in_kernel(survey: &Survey, span: Span) -> bool {
    let after = survey.kernels.partition_point(|kernel| kernel.statement.span < span);
    let before = survey.kernels[..after].last().map(|kernel| kernel.statement.span);
    before.is_some_and(|kernel| kernel.file == span.file && span.start < kernel.end)
}

/// Mends the line, its continuations and its end directive. `None` if any of them cannot be mended.
fn edits(file: &File, slip: &Slip, sentinel: &str) -> Option<Vec<SourceEdit>> {
    if slip.end.is_none() && applies_to(file, slip) == Some(Applies::UntilEnd) {
        return None;
    }
    let is_fixed = file.syntax == Syntax::FixedFortran;
    let mend = |line: Line, start: usize, end: usize, text: String| {
        let start = if is_fixed { 0 } else { start };
        let is_too_long = is_fixed && line.bytes().len() - end + text.len() > FIXED_FORM_COLUMNS;
        let bytes = (line.start + start) as u32..(line.start + end) as u32;
        (!is_too_long).then_some(SourceEdit { file: slip.span.file.0, bytes, text })
    };
    let start = &slip.found.start;
    let mut edits = vec![mend(slip.line, start.start, start.end, format!("{sentinel} "))?];
    let written = slip.line.bytes()[start.clone()].trim_ascii();
    let mut line = slip.line;
    while file.syntax == Syntax::FreeFortran && line.trimmed().ends_with(b"&") {
        line = line.next()?;
        if line.trimmed().starts_with(written) {
            let indentation = line.indentation().len();
            edits.push(mend(line, indentation, indentation + written.len(), sentinel.to_owned())?);
        } else {
            line.after_sentinel()?;
        }
    }
    // In fixed form, nothing tells a misspelt continuation from a comment.
    if is_fixed && line.next().is_some_and(|next| next.trimmed().starts_with(written)) {
        return None;
    }
    if let Some((line, found)) = &slip.end {
        edits.push(mend(*line, found.start.start, found.start.end, format!("{sentinel} "))?);
    }
    Some(edits)
}
