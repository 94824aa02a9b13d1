//! Replaces what a log reveals of its owner, and keeps every figure.
//!
//! All text from a log passes through the saved analysis's table of names, and an entry of that
//! table is emptied unless this module has a replacement for it. A field that is forgotten here
//! therefore loses its text; it cannot leak.

mod allowed;

use offlens_model::{Layer, Location, Name, NodeKind, Options, Profile, Section};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::saved::{SavedError, join, split};

/// Names become `kernel_1`, `array_1` or `file_1.f90`; lines of the log and of the source go.
pub fn anonymize(profile: &Profile, options: &Options) -> Result<(Profile, Options), SavedError> {
    let aliases = Aliases::of(profile, options);
    rename(profile, options, &|name| aliases.given.get(name).cloned())
}

/// Names and messages stay; lines of the log and of the source go, and so does the index into the log.
pub(crate) fn without_excerpts(profile: &Profile, options: &Options) -> Result<(Profile, Options), SavedError> {
    let mut kept: FxHashSet<&Name> = FxHashSet::default();
    let aliases = Aliases::of(profile, options);
    kept.extend(aliases.given.keys());
    for section in &profile.sections {
        kept.extend(section.compiler.remarks.iter().map(|remark| &remark.text));
        kept.extend(section.errors.iter().map(|error| &error.message));
    }
    let (mut profile, options) = rename(profile, options, &|name| kept.contains(name).then(|| name.clone()))?;
    profile.inputs.iter_mut().for_each(|input| input.index.clear());
    Ok((profile, options))
}

fn rename(
    profile: &Profile,
    options: &Options,
    alias: &dyn Fn(&Name) -> Option<Name>,
) -> Result<(Profile, Options), SavedError> {
    let (json, names) = split(profile, options);
    join(&json, names.iter().map(|name| alias(name).unwrap_or_default()).collect())
}

/// Equal names get equal aliases and different names different ones, so that evidence joins as before.
#[derive(Default)]
struct Aliases {
    given: FxHashMap<Name, Name>,
    /// By kind and lower-case name: its number, and its spellings.
    numbers: FxHashMap<(&'static str, String), (usize, Vec<String>)>,
    counts: FxHashMap<&'static str, usize>,
    /// Labels whose alias a full name shares.
    shared: FxHashSet<Name>,
}

impl Aliases {
    fn of(profile: &Profile, options: &Options) -> Self {
        let mut aliases = Self::default();
        aliases.given.insert(Name::default(), Name::default());
        for section in &profile.sections {
            aliases.activity(section);
        }
        for section in &profile.sections {
            aliases.program(section);
        }
        profile.sources.iter().filter_map(|source| source.name.as_ref()).for_each(|name| aliases.file(name));
        aliases.all("log", &mut profile.inputs.iter().map(|input| &input.name));
        aliases.all("point", &mut options.points.iter().map(|point| &point.label));
        aliases
    }

    /// What ran, on which device.
    fn activity(&mut self, section: &Section) {
        self.set_allowed(section.platform.device.name.as_ref(), allowed::device);
        self.set_allowed(section.platform.device.architecture.as_ref(), allowed::device);
        for kernel in &section.gpu.kernels {
            self.labelled("kernel", &kernel.label, kernel.name.as_ref());
            self.all("routine", &mut kernel.routine.iter());
            self.all("array", &mut kernel.arrays.iter());
            self.location(kernel.location.as_ref());
        }
        let copied = section.gpu.transfers.iter().map(|transfer| (&transfer.array, &transfer.location));
        let allocated = section.gpu.allocations.iter().map(|allocation| (&allocation.array, &allocation.location));
        let failed = section.errors.iter().map(|error| (&error.variable, &error.location));
        for (array, location) in copied.chain(allocated).chain(failed) {
            self.all("array", &mut array.iter());
            self.location(location.as_ref());
        }
        for call in &section.host.calls {
            self.call(if call.layer == Layer::Range { "region" } else { "call" }, &call.name, None);
            self.location(call.location.as_ref());
        }
        for node in &section.host.tree {
            let kind = if matches!(node.kind, NodeKind::Kernel(_)) { "kernel" } else { "region" };
            self.call(kind, &node.label, Some(&node.name));
        }
    }

    /// What the program is made of.
    fn program(&mut self, section: &Section) {
        self.all("command", &mut section.process.command.iter());
        for kernel in &section.compiler.kernels {
            self.location(Some(&kernel.location));
            self.all("routine", &mut kernel.routine.iter());
            kernel.loops.iter().for_each(|one| self.set_allowed(Some(&one.schedule), allowed::schedule));
        }
        for remark in &section.compiler.remarks {
            self.location(Some(&remark.location));
            self.all("routine", &mut remark.routine.iter());
            self.all("array", &mut remark.variables.iter());
        }
        for one in &section.host.loops {
            self.location(one.location.as_ref());
            self.all("routine", &mut one.function.iter());
            self.all("module", &mut one.module.iter());
        }
        for function in &section.host.functions {
            self.all("routine", &mut [&function.name].into_iter());
            self.all("module", &mut function.module.iter());
        }
    }

    fn set(&mut self, name: &Name, alias: &dyn Fn(&mut Self) -> String) {
        if !self.given.contains_key(name) {
            let alias = alias(self);
            self.given.insert(name.clone(), alias.as_str().into());
        }
    }

    fn set_allowed(&mut self, name: Option<&Name>, allowed: fn(&str) -> String) {
        name.into_iter().for_each(|name| self.set(name, &|_| allowed(name)));
    }

    fn all(&mut self, kind: &'static str, names: &mut dyn Iterator<Item = &Name>) {
        names.for_each(|name| self.set(name, &|aliases| aliases.numbered(kind, name)));
    }

    /// Names that differ only in case, and so are one in Fortran, get aliases that differ only in case.
    fn numbered(&mut self, kind: &'static str, name: &str) -> String {
        let (number, spellings) = self.numbers.entry((kind, name.to_ascii_lowercase())).or_insert_with(|| {
            let count = self.counts.entry(kind).or_default();
            *count += 1;
            (*count, Vec::new())
        });
        let spelling = spellings.iter().position(|known| known == name).unwrap_or_else(|| {
            spellings.push(name.into());
            spellings.len() - 1
        });
        let letter = |(at, c): (usize, char)| if spelling >> at & 1 == 1 { c.to_ascii_uppercase() } else { c };
        format!("{}_{number}", kind.char_indices().map(letter).collect::<String>())
    }

    /// The first full name behind a label gets the label's alias.
    fn labelled(&mut self, kind: &'static str, label: &Name, name: Option<&Name>) {
        self.all(kind, &mut [label].into_iter());
        if let Some(name) = name.filter(|_| !label.is_empty() && self.shared.insert(label.clone())) {
            self.set(name, &|aliases| aliases.given[label].to_string());
        }
        self.all(kind, &mut name.into_iter());
    }

    fn call(&mut self, kind: &'static str, label: &Name, name: Option<&Name>) {
        for text in [label].into_iter().chain(name).filter(|text| allowed::is_api_call(text)) {
            self.set(text, &|_| text.to_string());
        }
        self.labelled(kind, label, name);
    }

    fn location(&mut self, location: Option<&Location>) {
        location.and_then(|location| location.file.as_ref()).into_iter().for_each(|path| self.file(path));
    }

    /// A file has one alias in whatever folder it is named.
    fn file(&mut self, path: &Name) {
        self.set(path, &|aliases| {
            let (folder, file) = path.rsplit_once(['/', '\\']).map_or((None, &**path), |(dir, file)| (Some(dir), file));
            let folder = folder.map_or(String::new(), |folder| aliases.numbered("folder", folder) + "/");
            format!("{folder}{}{}", aliases.numbered("file", file), allowed::extension(file))
        });
    }
}
