//! Turns the file numbers and edits of the facts into the places and fixes of a report.

use std::rc::Rc;

use offlens_model::{
    Applicability, Diff, Edit, Fix, Location, Name, Profile, Prose, SourceLine,
    program::{SourceEdit, SourceLocation},
};

use crate::{
    patch::{Patch, ProgramText, plain_path},
    rules::wording::phrases::place,
    source::Alignment,
};

pub struct Files<'a> {
    profile: &'a Profile,
    pub text: ProgramText<'a>,
    pub paths: Paths,
}

/// The path of each file. Facts that outlive [`Files`] keep this to name their places.
#[derive(Clone)]
pub struct Paths(Rc<[Name]>);

impl Paths {
    fn of(text: &ProgramText) -> Self {
        Self(text.files.iter().map(|file| Name::from(&*file.path)).collect())
    }

    pub fn location(&self, at: SourceLocation) -> Location {
        Location { file: self.0.get(at.file as usize).cloned(), line: at.line }
    }

    /// Such as "`io.f90:88`".
    pub fn place(&self, at: SourceLocation) -> Prose {
        place(&self.location(at))
    }
}

impl<'a> Files<'a> {
    pub fn new(profile: &'a Profile) -> Self {
        let text = ProgramText::of(profile);
        let paths = Paths::of(&text);
        Self { profile, text, paths }
    }

    /// Gives each paste the name that the log has for it.
    pub fn with_logged_names(mut self, alignment: &Alignment) -> Self {
        for file in self.text.files.iter_mut().filter(|file| self.profile.sources[file.source].name.is_none()) {
            if let Some(name) = alignment.logged_name(file.source) {
                file.path = name.to_owned().into();
            }
        }
        Self { paths: Paths::of(&self.text), ..self }
    }

    /// The index among the profile's sources.
    pub fn source_of(&self, file: u32) -> Option<usize> {
        Some(self.text.files.get(file as usize)?.source)
    }

    /// Each path with the index of its source.
    pub fn sources_by_path(&self) -> Vec<(Name, usize)> {
        self.paths.0.iter().cloned().zip(self.text.files.iter().map(|file| file.source)).collect()
    }

    /// The lines of the file from its first to this one. They are none for a line that the profile did not keep.
    pub fn lines_up_to(&self, at: SourceLocation) -> &'a [SourceLine] {
        let lines =
            self.source_of(at.file).and_then(|source| self.profile.sources[source].lines.get(..at.line as usize));
        lines.unwrap_or_default()
    }

    /// `None` for an empty patch.
    pub fn diff(&self, patch: &Patch) -> Option<Diff> {
        Some(self.text.diff(patch, plain_path)).filter(|diff| !diff.bytes.is_empty())
    }

    /// `None` where the edits change nothing, or do not fit the files.
    pub fn fix(&self, edits: &[SourceEdit], applicability: Applicability) -> Option<Fix> {
        let patch = self.text.patch_of([(SourceLocation::default(), edits)]);
        let diff = self.diff(&patch)?;
        let edits: Option<Vec<Edit>> = patch.edits().iter().map(|edit| self.edit_of_input(edit)).collect();
        Some(Fix { edits: edits.unwrap_or_default(), applicability, diff })
    }

    /// `None` for a paste, whose bytes are not those of its input.
    fn edit_of_input(&self, edit: &SourceEdit) -> Option<Edit> {
        let source = &self.profile.sources[self.source_of(edit.file)?];
        source.exact_bytes.as_ref()?;
        let bytes = edit.bytes.start.into()..edit.bytes.end.into();
        Some(Edit { input: source.first.input, bytes, text: edit.text.clone() })
    }
}
