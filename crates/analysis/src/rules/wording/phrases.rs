//! Small phrases: lists, numbers and places.

use offlens_model::{Direction, Location, Name, Prose, code, units::count};

use crate::{order::smallest_first, rules::shared::lists::distinct};

/// A finding names this many things, and counts the rest. Judged: a longer list is not read.
pub const MAX_NAMED: usize = 4;
/// "And 1 more" would be no shorter than the item itself.
const MAX_LISTED: usize = MAX_NAMED + 1;

/// "a", "a and b", "a, b, c, d and 7 more".
pub fn list(items: impl IntoIterator<Item = Prose>) -> Prose {
    let items: Vec<Prose> = items.into_iter().collect();
    list_beginning_with(&items, items.len())
}

/// A list of `total` items, of which at least the first [`MAX_LISTED`] are given.
fn list_beginning_with(items: &[Prose], total: usize) -> Prose {
    if total > MAX_LISTED {
        return format!("{} and {} more", items[..MAX_NAMED].join(", "), count((total - MAX_NAMED) as u64));
    }
    match items {
        [] => Prose::new(),
        [only] => only.clone(),
        [others @ .., last] => format!("{} and {last}", others.join(", ")),
    }
}

/// "`u` and `v`".
pub fn names(names: &[Name]) -> Prose {
    let first: Vec<Prose> = names.iter().take(MAX_LISTED).map(|name| code(name)).collect();
    list_beginning_with(&first, names.len())
}

/// Like [`names`], with a phrase for when the log names nothing.
pub fn names_or(known: &[Name], unnamed: &str) -> Prose {
    if known.is_empty() { unnamed.into() } else { names(known) }
}

/// Joins sentences into a paragraph.
pub fn paragraph(sentences: impl IntoIterator<Item = Prose>) -> Prose {
    sentences.into_iter().collect::<Vec<_>>().join(" ")
}

/// A condition from checks that must all be true. Several make a list, in which each line begins with "- ".
pub fn checklist(checks: Vec<Prose>) -> Prose {
    if checks.len() > 1 { format!("- {}", checks.join("\n- ")) } else { checks.concat() }
}

/// A sentence on each of the first `limit` items, and one that names the rest.
pub fn describe_first<T>(
    items: &[T],
    limit: usize,
    describe: impl Fn(&T) -> Prose,
    name: impl Fn(&T) -> Prose,
) -> Prose {
    let (first, rest) = items.split_at(items.len().min(limit));
    let on_the_rest =
        (!rest.is_empty()).then(|| format!("This finding is also about {}.", list(rest.iter().map(name))));
    paragraph(first.iter().map(describe).chain(on_the_rest))
}

/// The phrase for a value, or nothing where there is no value.
pub fn if_some<T>(value: Option<T>, phrase: impl FnOnce(T) -> Prose) -> Prose {
    value.map(phrase).unwrap_or_default()
}

/// Chooses the word that agrees with a subject of `number` things.
pub fn agree<'a>(number: usize, singular: &'a str, plural: &'a str) -> &'a str {
    if number == 1 { singular } else { plural }
}

/// Chooses the word that agrees with [`names_or`], whose phrase for no names is singular.
pub fn agree_with_names<'a>(names: &[Name], singular: &'a str, plural: &'a str) -> &'a str {
    if names.len() > 1 { plural } else { singular }
}

/// "One kernel", "Five kernels" or "34 kernels", to open a sentence.
pub fn several(number: usize, singular: &str, plural: &str) -> Prose {
    const NUMBER_WORDS: [&str; 10] = ["No", "One", "Two", "Three", "Four", "Five", "Six", "Seven", "Eight", "Nine"];
    let noun = agree(number, singular, plural);
    match NUMBER_WORDS.get(number) {
        Some(word) => format!("{word} {noun}"),
        None => format!("{} {noun}", count(number as u64)),
    }
}

/// "once", "twice", "1,200 times".
pub fn times(number: u64) -> Prose {
    match number {
        1 => "once".into(),
        2 => "twice".into(),
        _ => format!("{} times", count(number)),
    }
}

/// Makes the first letter a capital. Quoted log text begins with a backtick, so it stays as it is.
pub fn capitalized(phrase: &str) -> Prose {
    let mut letters = phrase.chars();
    if_some(letters.next(), |first| format!("{}{}", first.to_ascii_uppercase(), letters.as_str()))
}

/// The reverse of [`capitalized`], for a sentence that becomes part of another.
/// A name in capitals, such as GCC, stays as it is.
pub fn uncapitalized(sentence: &str) -> Prose {
    if sentence.as_bytes().get(1).is_some_and(u8::is_ascii_uppercase) {
        return sentence.into();
    }
    let mut letters = sentence.chars();
    if_some(letters.next(), |first| format!("{}{}", first.to_ascii_lowercase(), letters.as_str()))
}

/// "line 25", or "`a.f90:25`".
pub fn place(location: &Location) -> Prose {
    if location.file.is_some() { code(&location.to_string()) } else { location.to_string() }
}

/// " at `a.f90:12` and `b.f90:3`", with its leading space. It is empty where no line is known.
pub fn at_places(locations: &[Location]) -> Prose {
    at_places_near(locations, None)
}

/// Like [`at_places`], but " at lines 12 and 14" where all places lie in the file of `known_place`.
pub fn at_places_near(locations: &[Location], known_place: Option<&Location>) -> Prose {
    let mut locations = distinct(locations.iter().filter(|location| location.line > 0));
    let Some(&first) = locations.first() else { return Prose::new() };
    if locations.iter().all(|location| location.file == first.file) {
        smallest_first(&mut locations, |location| location.line.into());
    }
    if let Some(known_place) = known_place
        && locations.iter().all(|location| location.file_name() == known_place.file_name())
    {
        let lines = list(locations.iter().map(|location| location.line.to_string()));
        return format!(" at {} {lines}", agree(locations.len(), "line", "lines"));
    }
    format!(" at {}", list(locations.into_iter().map(place)))
}

/// "`name` runs" for one kernel, and "Three kernels run" for more.
pub fn kernels_with_verb<'a>(
    mut labels: impl ExactSizeIterator<Item = &'a Name>,
    singular: &str,
    plural: &str,
) -> Prose {
    let number = labels.len();
    match labels.next() {
        Some(only) if number == 1 => format!("{} {singular}", code(only)),
        _ => format!("{} {plural}", several(number, "kernel", "kernels")),
    }
}

/// "The kernel at line 3 runs", or "The kernels at line 3 and line 9 run".
pub fn kernels_at_with_verb(sites: &[Location], singular: &str, plural: &str) -> Prose {
    let (noun, verb) = (agree(sites.len(), "kernel", "kernels"), agree(sites.len(), singular, plural));
    format!("The {noun}{} {verb}", at_places(sites))
}

/// The plural noun for copies in one direction.
pub fn copies_noun(direction: Direction) -> &'static str {
    match direction {
        Direction::ToDevice => "uploads",
        Direction::ToHost => "downloads",
        Direction::Other => "copies within the GPU",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_never_ends_in_one_more() {
        let numbers_up_to = |last: u32| list((1..=last).map(|number| number.to_string()));
        assert_eq!(numbers_up_to(2), "1 and 2");
        assert_eq!(numbers_up_to(5), "1, 2, 3, 4 and 5");
        assert_eq!(numbers_up_to(6), "1, 2, 3, 4 and 2 more");
    }

    #[test]
    fn only_several_checks_make_a_list() {
        assert_eq!(checklist(vec!["One.".into()]), "One.");
        assert_eq!(checklist(vec!["One.".into(), "Two.".into()]), "- One.\n- Two.");
    }

    #[test]
    fn lines_of_another_file_carry_its_name() {
        let line = |file: &str, line| Location { file: Some(file.into()), line };
        let known = line("src/a.c", 1);
        assert_eq!(at_places_near(&[line("a.c", 14), line("a.c", 12)], Some(&known)), " at lines 12 and 14");
        assert_eq!(at_places_near(&[line("b.c", 3)], Some(&known)), " at `b.c:3`");
    }
}
