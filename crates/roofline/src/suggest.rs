//! Finds the ids that a mistyped one may have meant.

/// Judged: no id is this long, and the limit bounds the work on a pasted paragraph.
const MAX_TYPED_LETTERS: usize = 64;
/// Judged: with more than one mistake in three letters, a guess is more often wrong than right.
const LETTERS_PER_MISTAKE: usize = 3;
/// Judged: more guesses than this do not fit in one sentence.
const MAX_SUGGESTIONS: usize = 4;

/// Those of `known` that are the fewest edits away from containing `typed`, if that is few enough.
pub fn nearest<'a>(typed: &str, known: &[&'a str]) -> Vec<&'a str> {
    let mut typed = letters(typed);
    typed.truncate(MAX_TYPED_LETTERS);
    let distances: Vec<usize> = known.iter().map(|id| distance_to_substring(&typed, &letters(id))).collect();
    let Some(&shortest) = distances.iter().min() else { return Vec::new() };
    if typed.is_empty() || shortest > typed.len() / LETTERS_PER_MISTAKE {
        return Vec::new();
    }
    let nearest = known.iter().zip(distances).filter(|&(_, distance)| distance == shortest);
    nearest.map(|(&id, _)| id).take(MAX_SUGGESTIONS).collect()
}

/// The letters and digits, in lower case.
fn letters(text: &str) -> Vec<u8> {
    text.bytes().filter(u8::is_ascii_alphanumeric).map(|byte| byte.to_ascii_lowercase()).collect()
}

/// The fewest edits that turn `typed` into any part of `id`.
///
/// This is Levenshtein's table, one row at a time. The first row is all zero, so the match may start anywhere in `id`.
/// The answer is the least of the last row, so the match may also end anywhere.
fn distance_to_substring(typed: &[u8], id: &[u8]) -> usize {
    let mut previous_row = vec![0; id.len() + 1];
    for typed_letter in typed {
        let mut row = vec![previous_row[0] + 1];
        for (index, id_letter) in id.iter().enumerate() {
            let by_replacing = if typed_letter == id_letter { previous_row[index] } else { previous_row[index] + 1 };
            let by_deleting = previous_row[index + 1] + 1;
            let by_inserting = row[index] + 1;
            row.push(by_replacing.min(by_deleting).min(by_inserting));
        }
        previous_row = row;
    }
    previous_row.into_iter().min().unwrap_or(0)
}
