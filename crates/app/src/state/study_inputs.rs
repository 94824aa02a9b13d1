//! What the user has given for a study, and how files and folders become its runs.

use std::rc::Rc;

use offlens_export::study_page::TypedField;
use offlens_model::{Options, Prose, code, limits};

use super::{change::name_sources, source::InputSource};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct StudyInputs {
    pub runs: Vec<RunSources>,
    /// The parameter's name and values, as far as the user has typed them.
    pub typed: Vec<TypedField>,
    /// Those that hold for every run, such as the hardware.
    pub options: Rc<Options>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct RunSources {
    /// The name of its file or folder. No two runs of a study have the same.
    pub label: String,
    /// Never empty.
    pub sources: Vec<InputSource>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum StudyEdit {
    /// Adds a run for each file or folder. One folder that holds them all is no run itself.
    AddRuns(Vec<InputSource>),
    /// Adds one run that has all these sources.
    AddRun(Vec<InputSource>),
    /// Names the run by its label, as `Split` does.
    Remove(String),
    /// Makes a run of each file or folder of this run.
    Split(String),
    Type(TypedField),
}

impl StudyEdit {
    /// Completes the sentence "You …".
    pub fn deed(&self) -> Prose {
        match self {
            Self::AddRuns(sources) | Self::AddRun(sources) => format!("added {} to the study", name_sources(sources)),
            Self::Remove(label) => format!("removed {} from the study", code(label)),
            Self::Split(label) => format!("split {} into runs", code(label)),
            Self::Type(_) => "changed the parameter of the study".into(),
        }
    }
}

impl StudyInputs {
    pub fn edit(&mut self, edit: StudyEdit) -> Result<(), Prose> {
        match edit {
            StudyEdit::AddRuns(sources) => self.add_runs(sources)?,
            StudyEdit::AddRun(sources) => self.add_run(sources)?,
            StudyEdit::Remove(label) => drop(self.take_run(&label)),
            StudyEdit::Split(label) => {
                let sources = self.take_run(&label);
                self.add_runs(sources)?;
            }
            StudyEdit::Type(field) => {
                self.typed.retain(|typed| typed.id != field.id);
                self.typed.push(field);
            }
        }
        Ok(())
    }

    pub fn shares_run_with(&self, other: &Self) -> bool {
        self.runs.iter().any(|run| other.runs.contains(run))
    }

    /// The URL fragment that opens all its runs. Only an example has one.
    pub fn address(&self) -> Option<String> {
        let address = self.runs.first()?.sources[0].address.as_ref();
        address.filter(|_| self.runs.iter().all(|run| run.sources[0].address.as_ref() == address)).cloned()
    }

    fn take_run(&mut self, label: &str) -> Vec<InputSource> {
        match self.runs.iter().position(|run| run.label == label) {
            Some(index) => self.runs.remove(index).sources,
            None => Vec::new(),
        }
    }

    /// The files of a folder stand together in `sources`.
    fn add_runs(&mut self, sources: Vec<InputSource>) -> Result<(), Prose> {
        let shared_length = shared_folder(&sources).len();
        let folder_of = |source: &InputSource| Some(source.name[shared_length..].split_once('/')?.0.to_owned());
        let is_in_same_folder =
            |one: &InputSource, other: &InputSource| folder_of(one).is_some() && folder_of(one) == folder_of(other);
        for run in sources.chunk_by(is_in_same_folder) {
            let name = folder_of(&run[0]).unwrap_or_else(|| run[0].name[shared_length..].to_owned());
            self.add_named_run(&name, run.to_vec())?;
        }
        Ok(())
    }

    fn add_run(&mut self, sources: Vec<InputSource>) -> Result<(), Prose> {
        let Some(first) = sources.first() else { return Ok(()) };
        let name = shared_folder(&sources).strip_suffix('/').unwrap_or(&first.name).to_owned();
        self.add_named_run(&name, sources)
    }

    fn add_named_run(&mut self, name: &str, sources: Vec<InputSource>) -> Result<(), Prose> {
        if self.runs.len() >= limits::STUDY_RUNS {
            return Err(format!(
                "A study has at most {} runs. If the files are the ranks of one job, add their folder as one run.",
                limits::STUDY_RUNS
            ));
        }
        let mut label = name.to_owned();
        let mut number = 1;
        while self.runs.iter().any(|run| run.label == label) {
            number += 1;
            label = format!("{name} ({number})");
        }
        self.runs.push(RunSources { label, sources });
        Ok(())
    }
}

/// The path, with its last slash, of the innermost folder that holds all sources. Empty where there is none.
fn shared_folder(sources: &[InputSource]) -> &str {
    let Some(first) = sources.first() else { return "" };
    let mut folder = "";
    for part in first.name.split_inclusive('/') {
        let inner = &first.name[..folder.len() + part.len()];
        if !inner.ends_with('/') || !sources.iter().all(|source| source.name.starts_with(inner)) {
            break;
        }
        folder = inner;
    }
    folder
}
