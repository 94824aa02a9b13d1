//! Tells apart kernels that have the same short label: `scale<float>` and `scale<double>`.
//!
//! The kernels of one label are a group, and each full name is a list of words. The group is parted at the first word
//! in which its names differ, and that word is added to the label of each part. Then each part is parted again.

use offlens_model::{Kernel, Name};
use rustc_hash::{FxHashMap, FxHashSet};

use super::short::{clip, distinguishing_words};

/// Judged: with more added words, a label no longer fits a sentence.
const MAX_ADDED_WORDS: usize = 3;

struct NameInWords<'a> {
    name: &'a Name,
    words: Vec<&'a str>,
}

/// New labels, by full name, for the kernels that share one.
pub fn distinct_labels(kernels: &[&mut Kernel]) -> FxHashMap<Name, Name> {
    let mut names_by_label = FxHashMap::<&Name, Vec<&Name>>::default();
    let mut seen = FxHashSet::default();
    for kernel in kernels {
        // A kernel with a location has a generated name. Those differ in hashes, which tell a person nothing.
        if let Some(name) = &kernel.name
            && kernel.location.is_none()
            && seen.insert(name)
        {
            names_by_label.entry(&kernel.label).or_default().push(name);
        }
    }
    let mut labels = FxHashMap::default();
    for (label, names) in names_by_label {
        if names.len() > 1 {
            let group = names.into_iter().map(|name| NameInWords { name, words: words_of(name) }).collect();
            label_group(label, &[], group, &mut labels);
        }
    }
    labels
}

/// A word that is too long for a label, as those of cuBLAS are, counts as its parts.
fn words_of(name: &str) -> Vec<&str> {
    let parts_of = |word| str::splitn(word, if clip(word) == word { 1 } else { usize::MAX }, '_');
    distinguishing_words(name).into_iter().flat_map(parts_of).collect()
}

fn label_group(label: &str, added_words: &[&str], group: Vec<NameInWords>, labels: &mut FxHashMap<Name, Name>) {
    if added_words.len() < MAX_ADDED_WORDS
        && let Some(index) = first_differing_word(&group)
    {
        // A name that has ended before this word adds none.
        let mut parts = FxHashMap::<Option<&str>, Vec<NameInWords>>::default();
        for member in group {
            parts.entry(member.words.get(index).copied()).or_default().push(member);
        }
        for (word, part) in parts {
            label_group(label, &[added_words, word.as_slice()].concat(), part, labels);
        }
    } else if !added_words.is_empty() {
        let label = Name::from(format!("{label}<{}>", clip(&added_words.join(", "))).as_str());
        labels.extend(group.into_iter().map(|member| (member.name.clone(), label.clone())));
    }
}

fn first_differing_word(group: &[NameInWords]) -> Option<usize> {
    let first = &group[0].words;
    let differing = group.iter().filter(|member| member.words != *first);
    differing.map(|member| member.words.iter().zip(first).take_while(|(one, other)| one == other).count()).min()
}
