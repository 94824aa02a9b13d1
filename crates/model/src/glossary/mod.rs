//! The field's own terms, each explained once. The page, `offlens explain` and `docs/glossary.md` all show these.

mod terms;

pub use terms::TERMS;

#[derive(Debug, PartialEq)]
pub struct Term {
    pub name: &'static str,
    /// Other spellings of the term in a sentence. A plural in "s" needs no entry.
    pub other_forms: &'static [&'static str],
    /// Plain text, without backticks.
    pub meaning: &'static str,
}

impl Term {
    /// Whatever the case of the letters, and with hyphens in place of spaces too.
    pub fn named(name: &str) -> Option<&'static Self> {
        let name = name.replace('-', " ");
        let is_name = |form: &str| !name.is_empty() && length_of_form(&name, &form.replace('-', " ")) == name.len();
        TERMS.iter().find(|term| term.forms().any(is_name))
    }

    fn forms(&self) -> impl Iterator<Item = &'static str> {
        [self.name].into_iter().chain(self.other_forms.iter().copied())
    }
}

/// Splits `text` into pieces, each with the term that it is, if any.
pub fn find_terms(text: &str) -> Vec<(&str, Option<&'static Term>)> {
    let mut pieces = Vec::new();
    let mut plain_start = 0;
    let mut is_inside_word = false;
    for (index, character) in text.char_indices() {
        if index >= plain_start
            && !is_inside_word
            && let Some((term, length)) = term_at_start(&text[index..])
        {
            pieces.push((&text[plain_start..index], None));
            plain_start = index + length;
            pieces.push((&text[index..plain_start], Some(term)));
        }
        is_inside_word = is_part_of_word(character);
    }
    pieces.push((&text[plain_start..], None));
    pieces.retain(|(piece, _)| !piece.is_empty());
    pieces
}

/// The longest term that `text` begins with, and its length there.
fn term_at_start(text: &str) -> Option<(&'static Term, usize)> {
    let mut longest = None;
    for term in TERMS {
        for form in term.forms() {
            let length = length_of_form(text, form);
            if length > longest.map_or(0, |(_, length)| length) {
                longest = Some((term, length));
            }
        }
    }
    longest
}

/// How many bytes at the start of `text` spell `form` or its plural, as whole words. Zero if they do not.
fn length_of_form(text: &str, form: &str) -> usize {
    let Some((_, rest)) = text.split_at_checked(form.len()).filter(|(start, _)| start.eq_ignore_ascii_case(form))
    else {
        return 0;
    };
    let rest = rest.strip_prefix('s').unwrap_or(rest);
    if rest.starts_with(is_part_of_word) { 0 } else { text.len() - rest.len() }
}

fn is_part_of_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_' || character == '-'
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(text: &str) -> Vec<(&str, &str)> {
        let pieces = find_terms(text);
        assert_eq!(pieces.iter().map(|(piece, _)| *piece).collect::<String>(), text);
        pieces.into_iter().filter_map(|(piece, term)| Some((piece, term?.name))).collect()
    }

    #[test]
    fn plurals_capitals_and_other_forms_are_found() {
        assert_eq!(found("Kernels wait 5 µs for 3 launches."), [("Kernels", "kernel"), ("launches", "launch")]);
    }

    #[test]
    fn the_longest_term_wins() {
        assert_eq!(found("a safe patch, or a patch"), [("safe patch", "safe patch"), ("patch", "patch")]);
    }

    #[test]
    fn a_part_of_a_word_is_no_term() {
        assert_eq!(found("dispatch, hot-kernel, my_kernel, kernelé, ranking"), []);
    }

    #[test]
    fn each_form_names_its_own_term() {
        for term in TERMS {
            for form in term.forms() {
                assert_eq!(Term::named(form), Some(term), "{form}");
                assert_eq!(Term::named(&form.replace(' ', "-").to_uppercase()), Some(term), "{form}");
            }
        }
        assert_eq!(Term::named("kernel time travel"), None);
    }

    #[test]
    fn the_terms_are_in_alphabetical_order() {
        assert!(TERMS.is_sorted_by_key(|term| term.name.to_lowercase()));
    }
}
