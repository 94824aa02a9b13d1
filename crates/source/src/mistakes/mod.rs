//! Mistakes that the text of a program shows without following its data.
//!
//! A false alarm costs more than a miss, so each check is silent wherever the code could be meant as it stands.

mod accumulation;
mod loops;
mod misspelt_sentinel;
mod reduction;
mod serial_target;
mod stride;
mod strided_index;
#[cfg(test)]
mod tests;

use loops::Survey;
use offlens_model::program::Mistake;

use crate::program::Program;

/// The mistakes in the order of their lines. The edits of each stand alone, and may clash with those of another.
pub fn find(program: &Program) -> Vec<Mistake> {
    let survey = Survey::of(program);
    let mut mistakes = misspelt_sentinel::find(&survey);
    let serial: Vec<Mistake> =
        survey.kernels.iter().filter_map(|kernel| serial_target::find(&survey, kernel, &mistakes)).collect();
    mistakes.extend(serial);
    mistakes.extend(program.functions.iter().flat_map(|function| reduction::find(&survey, function)));
    mistakes.extend(survey.kernels.iter().flat_map(|kernel| strided_index::find(&survey, kernel)));
    mistakes.sort_by_key(|mistake| mistake.at);
    // A template, or a routine in a header, is lowered more than once.
    let mut distinct: Vec<Mistake> = Vec::new();
    for mistake in mistakes {
        if !distinct.iter().rev().take_while(|other| other.at == mistake.at).any(|other| other.kind == mistake.kind) {
            distinct.push(mistake);
        }
    }
    distinct
}
