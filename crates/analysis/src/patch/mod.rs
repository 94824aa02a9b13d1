//! Puts the edits that the source's facts offer together into one patch.

mod diff;
mod edits;

use std::{
    cell::OnceCell,
    collections::{BTreeMap, BTreeSet},
};

use offlens_model::{
    Applicability, Diff, Profile, ProgramFile, SharedSort,
    program::{CopyGroup, ProgramFacts, SourceEdit, SourceLocation},
};

use self::edits::{apply, join_rounds, span};

/// The files of a program, ready to be edited.
pub struct ProgramText<'a> {
    pub files: Vec<ProgramFile<'a>>,
    line_starts: Vec<OnceCell<Vec<usize>>>,
}

/// Edits to a [`ProgramText`]. They are sorted, and no two overlap.
#[derive(Default)]
pub struct Patch {
    edits: Vec<SourceEdit>,
    /// The groups or mistakes whose edits would have overlapped others.
    pub left_out: Vec<SourceLocation>,
}

impl<'a> ProgramText<'a> {
    pub fn of(profile: &'a Profile) -> Self {
        let files = profile.program_files();
        Self { line_starts: vec![OnceCell::new(); files.len()], files }
    }

    /// The patch for needless copies. [`Applicability::Conditional`] adds the edits that rest on assumptions.
    pub fn patch_of_copies(&self, facts: &ProgramFacts, applicability: Applicability) -> Patch {
        let mut groups: Vec<&CopyGroup> = facts.groups.iter().collect();
        // One group may end at the very byte where the next begins.
        groups.shared_sort_by_key(|group| group.at);
        self.patch_of(groups.into_iter().map(|group| {
            let is_conditional = applicability == Applicability::Conditional && !group.conditional_edits.is_empty();
            (group.at, if is_conditional { &group.conditional_edits[..] } else { &group.safe_edits[..] })
        }))
    }

    /// The patch that corrects the mistakes. It makes another program, of which the other facts say nothing.
    pub fn patch_of_mistakes(&self, facts: &ProgramFacts) -> Patch {
        let mut places = BTreeSet::new();
        // Two corrections of one directive may each add the same clause, so the second waits for another examination.
        let correctable = facts.mistakes.iter().filter(|mistake| !mistake.edits.is_empty());
        let corrections = correctable.filter(|mistake| places.insert(mistake.at));
        self.patch_of(corrections.map(|mistake| (mistake.at, &mistake.edits[..])))
    }

    /// Takes each set of edits whole or not at all. Two insertions at one place keep their order.
    pub(crate) fn patch_of<'e>(&self, sets: impl IntoIterator<Item = (SourceLocation, &'e [SourceEdit])>) -> Patch {
        let mut taken: BTreeMap<(u32, u32, u32), String> = BTreeMap::new();
        let mut left_out = Vec::new();
        for (at, edits) in sets {
            let overlaps_taken = |edit: &SourceEdit| {
                let before_its_end = taken.range(..(edit.file, edit.bytes.end, 0)).next_back();
                before_its_end.is_some_and(|(&(file, _, end), _)| file == edit.file && end > edit.bytes.start)
            };
            if !self.can_apply(edits) || edits.iter().any(overlaps_taken) {
                left_out.push(at);
                continue;
            }
            for edit in edits {
                taken.entry((edit.file, edit.bytes.start, edit.bytes.end)).or_default().push_str(&edit.text);
            }
        }
        let edits = taken.into_iter().map(|((file, start, end), text)| SourceEdit { file, bytes: start..end, text });
        Patch { edits: edits.collect(), left_out }
    }

    fn can_apply(&self, edits: &[SourceEdit]) -> bool {
        let lies_in_file = |edit: &SourceEdit| {
            self.files.get(edit.file as usize).is_some_and(|file| file.bytes.get(span(edit)).is_some())
        };
        let are_in_order =
            |pair: &[SourceEdit]| (pair[0].file, pair[0].bytes.end) <= (pair[1].file, pair[1].bytes.start);
        edits.iter().all(lies_in_file) && edits.windows(2).all(are_in_order)
    }

    /// `path_in_diff` spells the path of a file for the diff's header.
    pub fn diff(&self, patch: &Patch, path_in_diff: impl Fn(&str) -> String) -> Diff {
        let mut bytes = Vec::new();
        for edits in patch.by_file() {
            let index = edits[0].file as usize;
            let file = &self.files[index];
            let starts = self.line_starts[index].get_or_init(|| diff::line_starts(&file.bytes));
            diff::write(&mut bytes, &path_in_diff(&file.path), &diff::Lines::new(&file.bytes, starts), edits);
        }
        Diff { bytes }
    }

    /// Each file that the patch changes, with its new bytes.
    pub fn patched_files(&self, patch: &Patch) -> Vec<(&ProgramFile<'a>, Vec<u8>)> {
        let patched = |edits: &[SourceEdit]| {
            let file = &self.files[edits[0].file as usize];
            (file, apply(&file.bytes, 0..file.bytes.len(), edits))
        };
        patch.by_file().map(patched).collect()
    }
}

impl Patch {
    pub fn edits(&self) -> &[SourceEdit] {
        &self.edits
    }

    pub fn is_empty(&self) -> bool {
        self.edits.is_empty()
    }

    /// One patch that does what this one and then `later` do. `between` is the program after this one.
    #[must_use]
    pub fn followed_by(&self, between: &ProgramText, later: &Self) -> Self {
        let mut edits = Vec::new();
        for (index, file) in (0..).zip(&between.files) {
            edits.extend(join_rounds(self.of_file(index), &file.bytes, later.of_file(index)));
        }
        Self { edits, left_out: later.left_out.clone() }
    }

    fn by_file(&self) -> impl Iterator<Item = &[SourceEdit]> {
        self.edits.chunk_by(|edit, next| edit.file == next.file)
    }

    fn of_file(&self, file: u32) -> &[SourceEdit] {
        let start = self.edits.partition_point(|edit| edit.file < file);
        &self.edits[start..self.edits.partition_point(|edit| edit.file <= file)]
    }
}

/// A path as `git apply` takes it, which is without `.`, an empty folder or a leading slash.
pub fn plain_path(path: &str) -> String {
    path.split('/').filter(|part| !matches!(*part, "" | ".")).collect::<Vec<_>>().join("/")
}
