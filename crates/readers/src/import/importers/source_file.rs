//! A whole file of Fortran, C or C++. It keeps its path and its exact bytes, so that an edit can refer to them.
//!
//! Source has no signature, so this is the one importer that goes by a file's extension. The content has the last
//! word: a log or a numbered listing that was saved under such a name is read as any paste is.

use std::rc::Rc;

use offlens_model::{Input, Language, Note, Profile, SourceFile, SourceLine, Statement, limits};

use crate::{
    engine::LineEngine,
    error::ReadError,
    import::{
        data_source::DataSource,
        importer::{Access, ImportStep, Importer, RandomAccessImport},
    },
    source_text::{LineClassifier, LineNumbering, Resemblance, may_begin_source, note_on_cut_source},
};

pub const IMPORTER: Importer = Importer {
    recognises: |start| Language::is_source_path(start.name),
    access: Access::Random(|name, source| Box::new(SourceFileImport { path: name.into(), source })),
};

struct SourceFileImport {
    path: String,
    source: Rc<dyn DataSource>,
}

impl RandomAccessImport for SourceFileImport {
    fn step(&mut self) -> Result<ImportStep, ReadError> {
        if self.source.size()? > limits::SOURCE_FILE_BYTES as u64 {
            let limit = limits::SOURCE_FILE_BYTES >> 20;
            return Err(ReadError(format!(
                "This source file is larger than the limit of {limit} MiB. If it is a log, give it another extension."
            )));
        }
        let bytes = self.source.read_up_to(0, limits::SOURCE_FILE_BYTES)?;
        Ok(ImportStep::Finished(read_source_file(&self.path, bytes)?))
    }
}

fn read_source_file(path: &str, bytes: Vec<u8>) -> Result<Profile, ReadError> {
    // People keep a profiler's table in a comment. The engine finds it, and it also indexes the lines for the log view.
    let mut engine = LineEngine::new(path);
    engine.read_chunk(&bytes)?;
    let mut profile = engine.into_profile()?;

    let text = decode(&bytes);
    if is_paste(&text, &profile) {
        return Ok(profile);
    }
    let input = &mut profile.inputs[0];
    count_all_lines_as_read(input, &text);
    let mut file = classify_lines(&text, &mut input.notes);
    // The content comes first, because Fortran has `.h` files too.
    file.language = file.language.or(Language::of_file(path));
    file.name = Some(input.name.clone());
    file.first = input.index[0];
    file.exact_bytes = Some(bytes);
    profile.sources = vec![file];
    Ok(profile)
}

/// The text for display. What is not UTF-8 is taken for Latin-1, in which each byte is the character of that number.
fn decode(bytes: &[u8]) -> String {
    match str::from_utf8(bytes) {
        Ok(text) => text.trim_start_matches('\u{feff}').into(),
        Err(_) => bytes.iter().copied().map(char::from).collect(),
    }
}

/// Whether the text is no file that a compiler would take, despite its name. `as_log` is what the engine made of it.
fn is_paste(text: &str, as_log: &Profile) -> bool {
    let Some(first_line) = text.lines().find(|line| !line.trim_ascii().is_empty()) else { return true };
    if first_line.starts_with("```") || LineNumbering::starting_at(first_line).is_some() {
        return true;
    }
    !as_log.sections.is_empty() && !may_begin_source(first_line.trim_ascii_end())
}

fn count_all_lines_as_read(input: &mut Input, text: &str) {
    let all_lines = input.lines();
    input.lines_noise = text.lines().filter(|line| line.trim_ascii().is_empty()).count() as u64;
    input.lines_read = all_lines.saturating_sub(input.lines_noise);
    input.lines_not_understood = 0;
    input.not_understood.clear();
}

/// The lines up to the last one of code.
fn classify_lines(text: &str, notes: &mut Vec<Note>) -> SourceFile {
    let mut classifier = LineClassifier::default();
    let mut lines = Vec::new();
    let mut last_code_line = None;
    for line in text.lines() {
        if lines.len() == limits::SOURCE_LINES {
            note_on_cut_source(notes);
            break;
        }
        let class = classifier.classify(line.trim_ascii_end());
        if class.resemblance == Resemblance::Code || class.statement == Statement::Loop {
            last_code_line = Some(lines.len());
        }
        lines.push(SourceLine { text: line.into(), kind: class.statement });
    }
    if let Some(index) = last_code_line {
        lines.truncate(index + 1);
    }
    SourceFile {
        language: classifier.language,
        programming_model: classifier.programming_model,
        lines,
        ..SourceFile::default()
    }
}
