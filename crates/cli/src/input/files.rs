//! Turns arguments into the files and streams to read, each once and in a fixed order.

use std::{
    collections::HashSet,
    fs::{self, File},
    io::{self, Cursor, IsTerminal, Read},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail};
use offlens_model::file_names::natural_order;
use offlens_readers::{CHECKSUM_BYTES, checksum_of_start};
use walkdir::{DirEntry, WalkDir};

pub type ByteStream = Box<dyn Read + Send>;

#[derive(Clone, Copy, PartialEq)]
pub enum InputKind {
    /// A log, or anything else on which the importers decide.
    Log,
    SavedAnalysis,
    Sweep,
}

pub struct InputFile {
    pub name: String,
    pub kind: InputKind,
    /// A pipe has no size.
    pub size: Option<u64>,
    /// Of its first bytes, by which a saved analysis knows it.
    pub checksum: u32,
    /// Whether the file was found in a folder, and not given as an argument.
    pub is_from_folder: bool,
    pub bytes: InputBytes,
}

pub enum InputBytes {
    /// The file stays closed until its turn, since a job may have more ranks than a process may have open files.
    OnDisk(PathBuf),
    Stream(ByteStream),
    /// An entry of a folder that could not be opened or listed.
    Unreadable(io::Error),
}

impl InputBytes {
    pub fn into_stream(self) -> io::Result<ByteStream> {
        match self {
            Self::OnDisk(path) => Ok(Box::new(File::open(path)?)),
            Self::Stream(stream) => Ok(stream),
            Self::Unreadable(error) => Err(error),
        }
    }
}

/// A saved analysis and a sweep both show what they are within these bytes.
fn read_head(stream: impl Read) -> io::Result<Vec<u8>> {
    let mut head = Vec::with_capacity(CHECKSUM_BYTES);
    stream.take(CHECKSUM_BYTES as u64).read_to_end(&mut head)?;
    Ok(head)
}

fn kind_of(head: &[u8]) -> InputKind {
    if offlens_export::saved::is_saved(head) {
        InputKind::SavedAnalysis
    } else if offlens_roofline::is_sweep(&String::from_utf8_lossy(head)) {
        InputKind::Sweep
    } else {
        InputKind::Log
    }
}

impl InputFile {
    fn from_stream(name: String, mut stream: ByteStream) -> io::Result<Self> {
        let head = read_head(&mut stream)?;
        let (kind, checksum) = (kind_of(&head), checksum_of_start(&head));
        let bytes = InputBytes::Stream(Box::new(Cursor::new(head).chain(stream)));
        Ok(Self { name, kind, size: None, checksum, is_from_folder: false, bytes })
    }

    fn from_path(path: &Path) -> io::Result<Self> {
        let file = File::open(path)?;
        let metadata = file.metadata()?;
        let input = Self::from_stream(path.display().to_string(), Box::new(file))?;
        // A named pipe cannot be opened a second time.
        if !metadata.is_file() {
            return Ok(input);
        }
        Ok(Self { size: Some(metadata.len()), bytes: InputBytes::OnDisk(path.into()), ..input })
    }

    /// A regular file of a folder, before [`Self::look_inside`].
    fn unopened(path: &Path, size: u64) -> Self {
        let (name, bytes) = (path.display().to_string(), InputBytes::OnDisk(path.into()));
        Self { name, kind: InputKind::Log, size: Some(size), checksum: 0, is_from_folder: true, bytes }
    }

    fn look_inside(&mut self) {
        let InputBytes::OnDisk(path) = &self.bytes else { return };
        match File::open(path).and_then(read_head) {
            Ok(head) => (self.kind, self.checksum) = (kind_of(&head), checksum_of_start(&head)),
            Err(error) => *self = Self::unreadable(path, error),
        }
    }

    fn unreadable(path: &Path, error: io::Error) -> Self {
        let bytes = InputBytes::Unreadable(error);
        Self {
            name: path.display().to_string(),
            kind: InputKind::Log,
            size: Some(0),
            checksum: 0,
            is_from_folder: true,
            bytes,
        }
    }
}

pub fn list_inputs(paths: &[PathBuf]) -> Result<Vec<InputFile>> {
    if paths.is_empty() {
        if io::stdin().is_terminal() {
            bail!("Name a log or a folder of logs, or pipe a log in. To paste a log, give - as the name.");
        }
        return list_inputs(&["-".into()]);
    }
    let mut inputs = Vec::new();
    let mut seen = HashSet::new();
    let mut is_new = |path: &Path| seen.insert(fs::canonicalize(path).unwrap_or_else(|_| path.into()));
    for path in paths {
        if !is_new(path) {
            continue;
        }
        if path == Path::new("-") {
            inputs.push(InputFile::from_stream("stdin".into(), Box::new(io::stdin())).context("stdin")?);
        } else if path.is_dir() {
            for (file, input) in files_in(path)? {
                // A sweep is not of the run.
                if input.kind != InputKind::Sweep && is_new(&file) {
                    inputs.push(InputFile { is_from_folder: true, ..input });
                }
            }
        } else {
            inputs.push(InputFile::from_path(path).with_context(|| path.display().to_string())?);
        }
    }
    Ok(inputs)
}

/// The files at any depth, but not the hidden ones. A link to a file is followed, and a link to a folder is not.
/// What cannot be opened, such as another user's subfolder or a link to nothing, is listed as unreadable.
fn files_in(folder: &Path) -> Result<Vec<(PathBuf, InputFile)>> {
    // Only the folder that the user named must be readable.
    fs::read_dir(folder).with_context(|| folder.display().to_string())?;
    let is_shown = |entry: &DirEntry| entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".");
    let walk = WalkDir::new(folder)
        .sort_by(|one, other| natural_order(&one.file_name().to_string_lossy(), &other.file_name().to_string_lossy()));
    let mut files = Vec::new();
    for entry in walk.into_iter().filter_entry(is_shown) {
        let (path, opened) = match entry {
            Ok(entry) => match fs::metadata(entry.path()) {
                Ok(metadata) if !metadata.is_file() => continue,
                Ok(metadata) => (entry.path().to_owned(), Ok(InputFile::unopened(entry.path(), metadata.len()))),
                Err(error) => (entry.into_path(), Err(error)),
            },
            Err(error) => {
                let path = error.path().unwrap_or(folder).to_owned();
                (path, Err(error.into_io_error().unwrap_or_else(|| io::Error::other("a loop of links"))))
            }
        };
        let input = opened.unwrap_or_else(|error| InputFile::unreadable(&path, error));
        files.push((path, input));
    }
    if files.is_empty() {
        bail!("{}: This folder contains no file.", folder.display());
    }
    // This is a pass of its own, because glibc cannot reuse the aligned memory of a gzip decoder once a name is allocated
    // next to it. Measured: in one pass, listing 16,384 files could take 450 MB.
    files.iter_mut().for_each(|(_, input)| input.look_inside());
    Ok(files)
}
