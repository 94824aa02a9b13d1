//! Gives every kernel its demangled name, the place that its name encodes, and a short label.

mod encoded;
mod short;

use offlens_model::{Kernel, Location, Name, ProgrammingModel, Section, SectionKind, Vendor};
use rustc_hash::{FxHashMap, FxHashSet};
pub use short::{clip, short};

/// Longer symbols stay mangled, and so do those that unfold to more than this.
const SYMBOL_BYTES: usize = 16 << 10;
const DEMANGLED_BYTES: usize = 64 << 10;
/// Words added to a label to tell its kernel from others.
const DISTINGUISHING_WORDS: usize = 3;

struct Bounded(String);

impl std::fmt::Write for Bounded {
    fn write_str(&mut self, text: &str) -> std::fmt::Result {
        self.0.push_str(text);
        if self.0.len() > DEMANGLED_BYTES { Err(std::fmt::Error) } else { Ok(()) }
    }
}

/// `None` for what is no mangled C++ name.
pub fn demangle(symbol: &str) -> Option<String> {
    (symbol.starts_with("_Z") && symbol.len() <= SYMBOL_BYTES).then_some(())?;
    let mut name = Bounded(String::new());
    cpp_demangle::Symbol::new(symbol.as_bytes()).ok()?.structured_demangle(&mut name, &Default::default()).ok()?;
    Some(name.0)
}

/// The routine that a compiler outlined a parallel region from, else the function's own short name.
pub fn routine(symbol: &str) -> String {
    encoded::decode(symbol).map_or_else(|| short(demangle(symbol).as_deref().unwrap_or(symbol)), |found| found.routine)
}

/// Completes the kernels of one input. What a reader has set stays.
pub fn label_kernels(sections: &mut [Section]) {
    // Two kinds of report can spell one kernel's name differently. Its label is then what joins them, so labels are
    // told apart only within one kind.
    let mut unlabelled_by_kind: FxHashMap<SectionKind, Vec<&mut Kernel>> = FxHashMap::default();
    for section in sections {
        let without_label: Vec<bool> = section.gpu.kernels.iter().map(|kernel| kernel.label.is_empty()).collect();
        complete(section);
        let kernels = section.gpu.kernels.iter_mut().zip(without_label);
        let unlabelled = unlabelled_by_kind.entry(section.kind.clone()).or_default();
        unlabelled.extend(kernels.filter_map(|(kernel, wanted)| wanted.then_some(kernel)));
    }
    for unlabelled in unlabelled_by_kind.into_values() {
        let labels = tell_apart(&unlabelled);
        for kernel in unlabelled {
            if let Some(label) = kernel.name.as_ref().and_then(|name| labels.get(name)) {
                kernel.label = label.clone();
            }
        }
    }
}

fn complete(section: &mut Section) {
    let (mut generated, mut hand_written) = (false, false);
    for kernel in &mut section.gpu.kernels {
        let found = kernel.name.as_deref().and_then(encoded::decode);
        if let Some(name) = kernel.name.as_deref().filter(|_| found.is_none()).and_then(demangle) {
            kernel.name = Some(name.as_str().into());
        }
        if let Some(routine) = kernel.routine.as_deref().and_then(demangle) {
            kernel.routine = Some(short(&routine).as_str().into());
        }
        let name = kernel.name.as_deref().unwrap_or("");
        let kokkos = name.contains("Kokkos::").then_some(ProgrammingModel::Kokkos);
        section.platform.programming_model =
            section.platform.programming_model.or(found.as_ref().and_then(|found| found.model)).or(kokkos);
        section.platform.language = section.platform.language.or(found.as_ref().and_then(|found| found.language));
        section.platform.toolchain = section.platform.toolchain.or(found.as_ref().and_then(|found| found.toolchain));
        (generated, hand_written) = (generated || found.is_some(), hand_written || name.contains('('));
        if let Some(found) = &found {
            let file = found.file.as_deref().map(Name::from);
            kernel.location = kernel.location.take().or(found.line.map(|line| Location { file, line }));
            kernel.routine = kernel.routine.take().or_else(|| Some(found.routine.as_str().into()));
            kernel.reduction |= found.reduction;
        }
        if kernel.label.is_empty() {
            kernel.label =
                found.and_then(|found| found.label).map_or_else(|| label(kernel), |label| clip(&label)).as_str().into();
        }
    }
    if hand_written && !generated && !section.scope.runtime {
        section.platform.programming_model =
            section.platform.programming_model.or(match section.platform.device.vendor {
                Some(Vendor::Nvidia) => Some(ProgrammingModel::Cuda),
                Some(Vendor::Amd) => Some(ProgrammingModel::Hip),
                _ => None,
            });
    }
}

fn label(kernel: &Kernel) -> String {
    let suffix = if kernel.reduction { " (reduction)" } else { "" };
    match (&kernel.name, &kernel.routine, &kernel.location) {
        (Some(name), ..) => short(name),
        (None, Some(routine), Some(location)) => format!("{}:{}{suffix}", clip(routine), location.line),
        (None, None, Some(location)) => format!("{}{suffix}", clip(&location.to_string())),
        (None, routine, None) => format!("{}{suffix}", clip(routine.as_deref().unwrap_or("unnamed kernel"))),
    }
}

/// New labels, by full name, for kernels that share one: `scale<float>` and `scale<double>`.
fn tell_apart(kernels: &[&mut Kernel]) -> FxHashMap<Name, Name> {
    let (mut sharing, mut seen) = (FxHashMap::<&Name, Vec<&Name>>::default(), FxHashSet::default());
    for kernel in kernels {
        // Generated names differ in hashes, which tell a person nothing.
        if let Some(name) = kernel.name.as_ref().filter(|name| kernel.location.is_none() && seen.insert(*name)) {
            sharing.entry(&kernel.label).or_default().push(name);
        }
    }
    let mut labels = FxHashMap::default();
    for (label, names) in sharing.into_iter().filter(|(_, names)| names.len() > 1) {
        let group = names.into_iter().map(|name| (name, short::words(name))).collect();
        split(label, &[], group, &mut labels);
    }
    labels
}

/// Parts a group at the first word in which its names differ, and each part again.
fn split(label: &str, added: &[&str], group: Vec<(&Name, Vec<&str>)>, labels: &mut FxHashMap<Name, Name>) {
    let first = &group[0].1;
    let differs =
        |words: &Vec<&str>| (words != first).then(|| words.iter().zip(first).take_while(|(a, b)| a == b).count());
    let at = group.iter().filter_map(|(_, words)| differs(words)).min().filter(|_| added.len() < DISTINGUISHING_WORDS);
    let Some(at) = at else {
        if !added.is_empty() {
            let label = Name::from(format!("{label}<{}>", clip(&added.join(", "))).as_str());
            labels.extend(group.into_iter().map(|(name, _)| (name.clone(), label.clone())));
        }
        return;
    };
    let mut parts = FxHashMap::<Option<&str>, Vec<_>>::default();
    for (name, words) in group {
        parts.entry(words.get(at).copied()).or_default().push((name, words));
    }
    for (word, part) in parts {
        split(label, &[added, word.as_slice()].concat(), part, labels);
    }
}

#[cfg(test)]
mod tests {
    use offlens_model::GpuActivity;

    use super::*;

    fn labelled(names: &[&str]) -> Vec<Kernel> {
        let kernels = names.iter().map(|&name| Kernel { name: Some(name.into()), ..Kernel::default() }).collect();
        let mut sections = [Section { gpu: GpuActivity { kernels, ..Default::default() }, ..Section::default() }];
        label_kernels(&mut sections);
        std::mem::take(&mut sections[0].gpu.kernels)
    }

    #[test]
    fn labels_keep_only_what_tells_kernels_apart() {
        let kernels = labelled(&[
            "void ops::map<4, ops::Abs<float>, 2>(int)",
            "void ops::map<4, ops::Add<float>, 2>(int)",
            "void ops::map<4, ops::Add<double>, 2>(int)",
            "void ops::sum<4>(int)",
        ]);
        let labels: Vec<&str> = kernels.iter().map(|kernel| &*kernel.label).collect();
        assert_eq!(labels, ["map<Abs>", "map<Add, float>", "map<Add, double>", "sum"]);
    }

    #[test]
    fn a_cutlass_kernel_is_called_by_its_argument() {
        assert_eq!(
            &*labelled(&["void cutlass::Kernel2<cutlass_80_dgemm_64x64>(Params)"])[0].label,
            "cutlass_80_dgemm_64x64"
        );
    }

    #[test]
    fn mangled_names_are_demangled_and_generated_ones_placed() {
        let kernels = labelled(&["_Z5saxpyifPfS_", "__omp_offloading_30_7b_main_l20", "_Znonsense"]);
        assert_eq!(kernels[0].name.as_deref(), Some("saxpy(int, float, float*, float*)"));
        assert_eq!(
            (&*kernels[1].label, kernels[1].location.clone()),
            ("main_l20", Some(Location { file: None, line: 20 }))
        );
        assert_eq!(&*kernels[2].label, "_Znonsense");
    }
}
