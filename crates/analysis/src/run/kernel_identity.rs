//! Which kernels are the same one, within one tool's lists and between those of two tools.

use offlens_model::{Kernel, Location, Name};
use rustc_hash::FxHashMap;

/// Kernels are distinct by their full name, or else by their line and by whether they finish a reduction.
#[derive(PartialEq, Eq, Hash)]
pub(crate) enum KernelIdentity {
    Named(Name),
    Placed { location: Option<Location>, reduction: bool },
}

impl KernelIdentity {
    pub(crate) fn of(kernel: &Kernel) -> Self {
        match &kernel.name {
            Some(name) => Self::Named(name.clone()),
            None => Self::Placed { location: kernel.location.clone(), reduction: kernel.reduction },
        }
    }
}

/// Readers make labels for one input at a time. After this, one kernel has one label, and no other kernel has it.
pub(super) fn make_labels_unique<'k>(kernels: impl Iterator<Item = &'k mut Kernel>) {
    let mut labels: FxHashMap<KernelIdentity, Name> = FxHashMap::default();
    let mut uses_of_label: FxHashMap<Name, u32> = FxHashMap::default();
    for kernel in kernels {
        let label = labels.entry(KernelIdentity::of(kernel)).or_insert_with(|| {
            let uses = uses_of_label.entry(kernel.label.clone()).or_default();
            *uses += 1;
            if *uses == 1 { kernel.label.clone() } else { format!("{} #{uses}", kernel.label).as_str().into() }
        });
        kernel.label = label.clone();
    }
}

/// Finds a kernel in another tool's list: by its name, or else by a short name or a line that only one kernel has.
pub(super) struct KernelFinder<'k> {
    /// By full name and by label. A label that several kernels share leads to `None`.
    by_name: FxHashMap<&'k str, Option<&'k Kernel>>,
    /// By line number and by whether they finish a reduction.
    by_line: FxHashMap<(u32, bool), Vec<&'k Kernel>>,
    has_full_names: bool,
}

impl<'k> KernelFinder<'k> {
    pub(super) fn new(kernels: &'k [Kernel]) -> Self {
        let mut finder = Self { by_name: FxHashMap::default(), by_line: FxHashMap::default(), has_full_names: false };
        for kernel in kernels {
            finder.by_name.entry(&kernel.label).and_modify(|found| *found = None).or_insert(Some(kernel));
            if let Some(location) = &kernel.location {
                finder.by_line.entry((location.line, kernel.reduction)).or_default().push(kernel);
            }
        }
        for kernel in kernels {
            if let Some(name) = &kernel.name {
                finder.by_name.insert(name, Some(kernel));
                finder.has_full_names = true;
            }
        }
        finder
    }

    pub(super) fn find(&self, kernel: &Kernel) -> Option<&'k Kernel> {
        let named = |name: &str| self.by_name.get(name).copied().flatten();
        kernel.name.as_deref().and_then(named).or_else(|| named(&kernel.label)).or_else(|| self.find_by_line(kernel))
    }

    fn find_by_line(&self, kernel: &Kernel) -> Option<&'k Kernel> {
        let location = kernel.location.as_ref()?;
        let on_line = self.by_line.get(&(location.line, kernel.reduction))?;
        let mut in_file =
            on_line.iter().filter(|other| other.location.as_ref().is_some_and(|there| there.shares_file(location)));
        match (in_file.next(), in_file.next()) {
            (Some(only), None) => Some(only),
            _ => None,
        }
    }

    /// False only where both lists identify their kernels in the same way, and have none in common.
    pub(super) fn may_be_program_of(&self, kernels: &[Kernel]) -> bool {
        let both_have_names = self.has_full_names && kernels.iter().any(|kernel| kernel.name.is_some());
        let both_have_lines = !self.by_line.is_empty() && kernels.iter().any(|kernel| kernel.location.is_some());
        let can_be_compared = both_have_names || both_have_lines;
        !can_be_compared || kernels.iter().any(|kernel| self.find(kernel).is_some())
    }
}

/// The kernels by the words of their names on which all profilers agree. Those that share these words are left out.
///
/// Nsight Systems prints `ops::scale<float, (int)4>` and `sweep_41_gpu`. Nsight Compute prints `scale<float, 4>` and
/// `sweep_41` for the same kernels.
pub(super) fn by_common_spelling(kernels: &[Kernel]) -> FxHashMap<String, usize> {
    let mut indices: FxHashMap<String, Option<usize>> = FxHashMap::default();
    for (index, kernel) in kernels.iter().enumerate() {
        if let Some(spelling) = common_spelling(kernel) {
            indices.entry(spelling).and_modify(|found| *found = None).or_insert(Some(index));
        }
    }
    indices.into_iter().filter_map(|(spelling, index)| Some((spelling, index?))).collect()
}

fn common_spelling(kernel: &Kernel) -> Option<String> {
    let Some(name) = &kernel.name else {
        let (routine, location) = (kernel.routine.as_ref()?, kernel.location.as_ref()?);
        return if kernel.reduction { None } else { Some(format!("{routine}_{} ", location.line)) };
    };
    Some(spelling_of_name(name))
}

pub(super) fn spelling_of_name(name: &str) -> String {
    let is_in_word = |letter: char| letter.is_alphanumeric() || letter == '_';
    let mut spelling = String::new();
    let mut rest = name;
    while let Some(start) = rest.find(is_in_word) {
        let length = rest[start..].find(|letter| !is_in_word(letter)).unwrap_or(rest.len() - start);
        let word = &rest[start..start + length];
        rest = &rest[start + length..];
        let is_namespace = rest.starts_with("::") || word == "unnamed";
        let is_cast = rest.strip_prefix(')').is_some_and(|after| after.starts_with(is_in_word));
        if !is_namespace && !is_cast && word != "unsigned" {
            spelling += word.strip_suffix("_gpu").unwrap_or(word);
            spelling.push(' ');
        }
    }
    spelling
}

pub(super) fn may_be_one_program(one: &[Kernel], other: &[Kernel]) -> bool {
    KernelFinder::new(other).may_be_program_of(one)
}
