//! Finds the places of a log in the source that the user gave, which may be another version of the
//! file or a piece of it. Where that cannot be done with confidence, a place has no statement.

mod fit;

use fit::{Anchor, Expect, Fit, IN_STEP};
use offlens_model::{units::counted, *};
use rustc_hash::FxHashMap;

use crate::{order::largest_first, run::Run};

/// A file of the log, which may have no name, and the source that is its text.
struct Pairing {
    file: Option<Name>,
    source: usize,
    fit: Fit,
}

pub struct Alignment<'a> {
    sources: &'a [SourceFile],
    /// The best borne out first.
    pairings: Vec<Pairing>,
    /// By source: the log speaks of a file that it could be.
    expected: Vec<bool>,
}

impl<'a> Alignment<'a> {
    pub fn new(run: &Run<'a>) -> Self {
        let sources = &run.profile.sources[..];
        let (mut candidates, mut expected) = (Vec::new(), vec![false; sources.len()]);
        for (file, anchors) in if sources.is_empty() { Vec::new() } else { anchors_by_file(run) } {
            for (at, source) in sources.iter().enumerate() {
                let named = file.as_deref().zip(source.name.as_deref()).map(|(file, name)| same_file(file, name));
                if named == Some(false) {
                    continue;
                }
                expected[at] |= named.is_some() || source.name.is_none() || sources.len() == 1;
                // Without a name, one loop in the right place may be chance.
                let fit = fit::fit(&anchors, &source.lines).filter(|fit| named.is_some() || fit.landed >= 2);
                candidates.extend(fit.map(|fit| Pairing { file: file.clone(), source: at, fit }));
            }
        }
        largest_first(&mut candidates, |pairing| pairing.fit.landed as f64);
        let mut pairings: Vec<Pairing> = Vec::new();
        for next in candidates {
            let both_named = |kept: &Pairing| kept.file.is_some() && next.file.is_some();
            if !pairings.iter().any(|kept| kept.file == next.file || kept.source == next.source && both_named(kept)) {
                pairings.push(next);
            }
        }
        Self { sources, pairings, expected }
    }

    /// The indexes of the source and of its line.
    pub fn locate(&self, location: &Location) -> Option<(usize, usize)> {
        let pairing = self.pairings.iter().find(|pairing| pairing.file.as_deref() == location.file_name())?;
        let index = pairing.fit.index_of(location.line)?;
        (index < self.sources[pairing.source].lines.len()).then_some((pairing.source, index))
    }

    /// The source text of a place, without its indent.
    pub fn statement(&self, location: &Location) -> Option<Name> {
        let (source, index) = self.locate(location)?;
        Some(self.sources[source].lines[index].text.trim()).filter(|text| !text.is_empty()).map(Name::from)
    }

    /// The outermost loop around a place, going by indentation.
    pub fn outer_loop(&self, location: &Location) -> Option<Location> {
        let (source, index) = self.locate(location)?;
        let lines = &self.sources[source].lines;
        // Directives and comments are often not indented with the code.
        let is_code = |line: &SourceLine| {
            line.kind == Statement::Loop || (line.kind == Statement::Other && !line.text.starts_with(['!', '#', '/']))
        };
        let indent = |line: &SourceLine| line.text.len() - line.text.trim_start().len();
        let (mut depth, mut found) = (lines[index..].iter().find(|line| is_code(line)).map(indent)?, None);
        for (at, line) in lines[..index].iter().enumerate().rev().filter(|(_, line)| is_code(line)) {
            if indent(line) < depth {
                depth = indent(line);
                found = if line.kind == Statement::Loop { Some(at) } else { found };
            }
        }
        Some(Location { line: self.number(source, found?)?, ..location.clone() })
    }

    /// The input and the line of it that hold a place's text.
    pub fn position(&self, location: &Location) -> Option<Position> {
        let (source, index) = self.locate(location)?;
        let first = self.sources[source].first;
        Some(Position { number: first.number.saturating_add(index as u64), ..first })
    }

    fn fit(&self, source: usize) -> Option<&Fit> {
        self.pairings.iter().find(|pairing| pairing.source == source).map(|pairing| &pairing.fit)
    }

    /// The number that the log has for a line of a source; its own where the log says nothing of that source.
    pub fn number(&self, source: usize, index: usize) -> Option<u32> {
        self.fit(source).map_or(Some(index as u32 + 1), |fit| fit.line_of(index))
    }

    /// What the user should know of how a source fits the log. `None` where it is in step.
    pub fn account(&self, source: usize) -> Option<Prose> {
        let name = self.sources[source].name.as_deref();
        let name = name.map_or_else(|| "The pasted source".into(), |name| format!("The source {}", code(name)));
        let Some(fit) = self.fit(source) else {
            let text =
                "does not match the log's line numbers, so nothing is placed on it. Is it the version that was built?";
            return self.expected[source].then(|| format!("{name} {text}"));
        };
        let mut sentences = Vec::new();
        if let Some(moved) = fit.stretches.iter().find(|stretch| stretch.shift != IN_STEP) {
            let lines = counted((moved.shift - IN_STEP).unsigned_abs(), "line", "lines");
            let how = if moved.shift < IN_STEP { "short of" } else { "longer than" };
            let own = (i64::from(moved.first) + moved.shift + 1).max(1);
            let more = fit.stretches.iter().any(|other| other.first > moved.first && other.shift != moved.shift);
            sentences.push(format!(
                "{name} is {lines} {how} the file that was built, from its line {own} on{}. It was realigned by its \
                 loops and directives; line numbers are the log's.",
                if more { ", and shifts again later" } else { "" },
            ));
        }
        if fit.lost > 0 {
            let lines = counted(fit.lost as u64, "line", "lines");
            sentences.push(format!("{name} has no sure match for {lines} of the log, shown without source."));
        }
        (!sentences.is_empty()).then(|| sentences.join(" "))
    }

    pub fn caveats(&self) -> Vec<Caveat> {
        let caveat = |(at, source): (usize, &SourceFile)| {
            let first = source.lines.first().map(|line| Evidence { at: source.first, text: line.text.clone() });
            Some(Caveat { text: self.account(at)?, evidence: first })
        };
        self.sources.iter().enumerate().filter_map(caveat).collect()
    }
}

/// A source's name may have folders, or a number that orders the files of a paste.
fn same_file(file: &str, name: &str) -> bool {
    let Some((before, end)) = name.len().checked_sub(file.len()).and_then(|at| name.split_at_checked(at)) else {
        return false;
    };
    let before = before.rsplit(['/', '\\']).next().unwrap_or("");
    end.eq_ignore_ascii_case(file) && !before.contains(char::is_alphabetic)
}

fn expected_at(remark: &Remark) -> Expect {
    use Obstacle::{Aliasing, ArrayDependence, NeedsPrivate, ScalarDependence};
    match remark.kind {
        RemarkKind::Parallelizable
        | RemarkKind::Vectorized
        | RemarkKind::Obstacle(Aliasing | ArrayDependence | NeedsPrivate | ScalarDependence) => Expect::Loop,
        RemarkKind::Kernel | RemarkKind::Schedule => Expect::Construct,
        _ => Expect::Edge,
    }
}

/// The lines that the log names in each file, rising, each with the most telling thing said of it.
fn anchors_by_file(run: &Run) -> Vec<(Option<Name>, Vec<Anchor>)> {
    let (mut files, mut index) = (Vec::<(Option<Name>, Vec<Anchor>)>::new(), FxHashMap::default());
    // A parallel algorithm is a call like any other.
    let calls = run.programming_model == Some(ProgrammingModel::StdPar) && run.language != Some(Language::Fortran);
    let mut add = |location: &Location, line: u32, expect: Expect| {
        let expect = if calls { Expect::Edge } else { expect };
        let file = location.file_name().map(Name::from);
        let at = *index.entry(file.clone()).or_insert(files.len());
        if at == files.len() {
            files.push((file, Vec::new()));
        }
        files[at].1.push(Anchor { line, expect });
    };
    for kernel in &run.compiled_kernels {
        add(&kernel.location, kernel.location.line, Expect::Construct);
        kernel.loops.iter().for_each(|scheduled| add(&kernel.location, scheduled.line, Expect::Construct));
    }
    run.remarks.iter().for_each(|remark| add(&remark.location, remark.location.line, expected_at(remark)));
    let sections = || run.profile.sections.iter();
    for place in sections().flat_map(|section| &section.gpu.kernels).filter_map(|kernel| kernel.location.as_ref()) {
        add(place, place.line, Expect::Construct);
    }
    let copies = run.transfers.iter().map(|row| &row.location);
    let errors = sections().flat_map(|section| &section.errors).map(|error| &error.location);
    for place in copies.chain(errors).chain(run.loops.iter().map(|row| &row.location)).flatten() {
        add(place, place.line, Expect::Edge);
    }
    for (_, anchors) in &mut files {
        largest_first(anchors, |anchor| -(f64::from(anchor.line) * 4.0 + f64::from(anchor.expect as u8)));
        anchors.dedup_by_key(|anchor| anchor.line);
    }
    files
}

#[cfg(test)]
mod tests {
    use super::same_file;

    #[test]
    fn folders_and_ordinals_are_no_part_of_a_name() {
        assert!(["src/heat.F90", "01-heat.f90", "heat.F90"].iter().all(|name| same_file("heat.F90", name)));
        assert!(!["preheat.F90", "old_heat.F90", "t.F90"].iter().any(|name| same_file("heat.F90", name)));
    }
}
