//! Knows by their first bytes the files that are not text and that no importer opens, and says what to do with them.

use memchr::memmem;
use offlens_model::{Input, Note, Profile, commands};

use crate::{
    error::ReadError,
    import::importer::{Access, FileStart, ForwardImport, Importer},
};

pub const IMPORTER: Importer = Importer {
    recognises: |start| advice_for(start.head).is_some(),
    access: Access::Forward(|start| Box::new(RefusedFile::new(start))),
};

/// Where a tar archive has its signature. The file name before it is padded with zeros.
const TAR_SIGNATURE_OFFSET: usize = 257;
/// Judged: only the start is searched for control bytes, since a crashed job can leave a hole of zeros in a good log.
const SAMPLE_BYTES: usize = 1024;
/// Judged: text has next to no control bytes, while about one in ten random bytes is one.
const MAX_CONTROL_BYTE_PERCENT: usize = 4;

/// What to say of a file, and the command that makes text of it, if there is one for that kind.
type Advice = (&'static str, Option<&'static str>);

const NVVP: Advice =
    ("This is a binary profile of nvprof, which comes with CUDA 12 and older.", Some(commands::NVPROF_PROFILE_TO_TEXT));
const ROCPROF: Advice = (
    "This is a rocprof database. Use `results.json` beside it, or else `results.stats.csv`, `results.copy_stats.csv` and `results.hip_stats.csv`.",
    None,
);
const UTF16: Advice = (
    "This text is in UTF-16, as Windows PowerShell saves it. Paste it instead, or convert it with `iconv -f UTF-16 -t UTF-8 FILE > log.txt`.",
    None,
);
const PACKED_TWICE: Advice =
    ("This file is packed twice. Unpack it once, with `gzip -d FILE` or `zstd -d FILE`.", None);
const UNKNOWN_DATABASE: Advice = (
    "This is a database, but none of those that offlens opens: Nsight Systems' `.sqlite` and rocprofv3's `.db`.",
    None,
);

const SIGNATURES: &[(&[u8], Advice)] = &[
    (b"\xff\xfe", UTF16),
    (b"\xfe\xff", UTF16),
    (b"PK\x03\x04", ("This is a zip archive or a spreadsheet. Unpack it, or save the sheet as CSV.", None)),
    (b"\x1f\x8b", PACKED_TWICE),
    (b"\x28\xb5\x2f\xfd", PACKED_TWICE),
    (b"\xfd7zXZ\0", ("This file is packed with xz. Unpack it with `xz -d FILE`.", None)),
    (b"BZh91AY&SY", ("This file is packed with bzip2. Unpack it with `bzip2 -d FILE`.", None)),
];

/// A tool's database is known by a table that the others lack.
const DATABASES: &[(&[u8], Advice)] = &[(b"StringTable", NVVP), (b"KernelName", ROCPROF)];

/// The file's profile is empty but for a note with the advice.
struct RefusedFile {
    input: Input,
}

impl RefusedFile {
    fn new(start: &FileStart) -> Self {
        let note = advice_for(start.head).map(|advice| Note { text: advice, evidence: None });
        Self { input: Input { name: start.name.into(), notes: Vec::from_iter(note), ..Input::default() } }
    }
}

impl ForwardImport for RefusedFile {
    fn feed(&mut self, _: &[u8]) -> Result<(), ReadError> {
        Ok(())
    }

    fn wants_more(&self) -> bool {
        false
    }

    fn finish(self: Box<Self>) -> Result<Profile, ReadError> {
        Ok(Profile { inputs: vec![self.input], ..Profile::default() })
    }
}

fn write_advice((text, command): Advice) -> String {
    match command {
        Some(command) => format!("{text} Make text of it with `{command}`."),
        None => text.into(),
    }
}

/// `None` for text.
fn advice_for(head: &[u8]) -> Option<String> {
    if let Some((_, advice)) = SIGNATURES.iter().find(|(signature, _)| head.starts_with(signature)) {
        return Some(write_advice(*advice));
    }
    if head.starts_with(b"SQLite format 3\0") {
        let known = DATABASES.iter().find(|(table, _)| memmem::find(head, table).is_some());
        return Some(write_advice(known.map_or(UNKNOWN_DATABASE, |&(_, advice)| advice)));
    }
    if let Some((file_name, rest)) = head.split_at_checked(TAR_SIGNATURE_OFFSET)
        && rest.starts_with(b"ustar")
        && file_name.contains(&0)
    {
        return Some("This is a tar archive. Unpack it with `tar -xf FILE`, and give offlens the folder.".into());
    }
    let sample = &head[..head.len().min(SAMPLE_BYTES)];
    let control_bytes = sample.iter().filter(|byte| matches!(byte, 0..=6 | 14..=26 | 28..=31)).count();
    if control_bytes * 100 > sample.len() * MAX_CONTROL_BYTE_PERCENT {
        return Some("This is binary data, not a log.".into());
    }
    None
}
