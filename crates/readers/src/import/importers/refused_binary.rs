//! Knows the files that are no log and that no importer opens, and says what to do with them.

use memchr::memmem;
use offlens_model::{Input, Note, Outcome, Profile, commands};

use crate::{
    error::ReadError,
    import::importer::{Access, FileStart, ForwardImport, Importer},
    scan::ends_with_any,
};

pub const IMPORTER: Importer = Importer {
    recognises: |start| advice_for(start).is_some(),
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
    "This is a rocprof database. Use `results.json` from the same folder, or else `results.stats.csv`, \
     `results.copy_stats.csv` and `results.hip_stats.csv`.",
    None,
);
const UTF16: Advice = (
    "This text is in UTF-16, as Windows PowerShell saves it. Paste it instead, or convert it with `iconv -f UTF-16 -t UTF-8 FILE > log.txt`.",
    None,
);
const PACKED_TWICE: Advice =
    ("This file is packed twice. Unpack it once, with `gzip -d FILE` or `zstd -d FILE`.", None);
const UNKNOWN_BINARY: Advice = ("This is binary data, not a log.", None);
const UNKNOWN_DATABASE: Advice =
    ("offlens cannot open this database. It opens only Nsight Systems' `.sqlite` and rocprofv3's `.db`.", None);

const OWN_REPORT: Advice = (Note::OWN_REPORT, None);

const GMON: Advice = ("These are the raw samples of gprof.", Some(commands::GMON_TO_TEXT));
const PERF_DATA: Advice = ("These are the raw samples of perf.", Some(commands::PERF_DATA_TO_TEXT));
const CRAYPAT: Advice = ("These are the raw data of CrayPat.", Some(commands::CRAYPAT_DATA_TO_TEXT));
const CALIPER: Advice = ("These are the raw records of Caliper.", Some(commands::CALIPER_DATA_TO_TEXT));
const KOKKOS_TIMER: Advice =
    ("This looks like the binary file of Kokkos's kernel timer.", Some(commands::KOKKOS_TIMER_TO_TEXT));
const TAU: Advice =
    ("This is a raw profile of TAU. Go to the folder that contains it.", Some(commands::TAU_PROFILE_TO_TEXT));

/// The files of these tools, by the endings of their names. None of their own reports is one that offlens reads.
const WITHOUT_READABLE_REPORT: &[(&[&str], &str)] = &[
    (&[".cubex"], "a profile of Score-P"),
    (&[".otf2"], "an OTF2 trace"),
    (&[".hpcrun", ".hpctrace"], "a measurement of HPCToolkit"),
    (&[".vtune"], "a result of VTune"),
];

const SIGNATURES: &[(&[u8], Advice)] = &[
    (b"gmon\x01\0\0\0", GMON),
    (b"gmon\0\0\0\x01", GMON),
    (b"PERFILE2", PERF_DATA),
    (b"__rec=", CALIPER),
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
        let note = advice_for(start).map(|advice| Note { text: advice, evidence: None });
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
        Some(command) => format!("{text} Convert it to text with `{command}`."),
        None => text.into(),
    }
}

/// The first line of TAU's profile is like `12 templated_functions_MULTI_TIME`.
fn is_tau_profile(head: &[u8]) -> bool {
    let digits = head.iter().take_while(|byte| byte.is_ascii_digit()).count();
    digits > 0 && head[digits..].starts_with(b" templated_functions")
}

/// A report as text, Markdown or JSON. It quotes lines of its logs, which must not be read as another run.
fn is_own_report(head: &[u8]) -> bool {
    let labels = [Outcome::Failed, Outcome::Fixable, Outcome::Inconclusive, Outcome::Healthy].map(Outcome::label);
    let first_line = head.split(|&byte| byte == b'\n').next().unwrap_or_default().trim_ascii_end();
    let label = first_line.strip_prefix(b"Outcome: ").or_else(|| first_line.strip_prefix(b"**Outcome:** "));
    labels.iter().any(|known| label == Some(known.as_bytes()))
        || head.starts_with(b"{\n  \"schema\": 1,\n  \"outcome\": ")
}

/// The file has no signature, but is named `HOST-PID.dat`.
fn is_named_by_kokkos_timer(name: &str) -> bool {
    name.strip_suffix(".dat").and_then(|stem| stem.rsplit_once('-')).is_some_and(|(_, pid)| pid.parse::<u32>().is_ok())
}

/// Some of these files are archives or databases, so their names tell more than their first bytes.
fn advice_by_name(name: &str) -> Option<String> {
    if ends_with_any(name, &[".ap2", ".xf"]) {
        return Some(write_advice(CRAYPAT));
    }
    let (_, what) = WITHOUT_READABLE_REPORT.iter().find(|(endings, _)| ends_with_any(name, endings))?;
    let command = commands::PERF_REPORT;
    Some(format!("This is {what}, which offlens does not read. For the time of each routine, run `{command}`."))
}

/// `None` for text that may be a log.
fn advice_for(start: &FileStart) -> Option<String> {
    let FileStart { name, head } = *start;
    if let Some(advice) = advice_by_name(name) {
        return Some(advice);
    }
    if is_own_report(head) {
        return Some(write_advice(OWN_REPORT));
    }
    if is_tau_profile(head) {
        return Some(write_advice(TAU));
    }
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
        return Some(write_advice(if is_named_by_kokkos_timer(name) { KOKKOS_TIMER } else { UNKNOWN_BINARY }));
    }
    None
}
