//! Knows files that are not text by their first bytes, and says how to make text of them.

use memchr::memmem;
use offlens_model::{Input, Note, Profile};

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

const NSYS: &str = "This is a binary Nsight Systems report. Make text of it with `nsys stats --report cuda_api_sum,cuda_gpu_kern_sum,cuda_gpu_mem_time_sum,cuda_gpu_mem_size_sum,cuda_gpu_trace FILE > nsys.txt`.";
const NCU: &str =
    "This is a binary Nsight Compute report. Make text of it with `ncu --import FILE --page raw --csv > ncu.csv`.";
const NVVP: &str = "This is a binary nvprof profile. Make text of it with `nvprof --import-profile FILE --print-gpu-trace --log-file nvprof.txt`.";
const ROCPD: &str = "This is a rocprofv3 database. Make text of it with `rocpd convert -i FILE --output-format csv`.";
const ROCPROF: &str = "This is a rocprof database. Use the CSV files that `rocprof --stats --hip-trace ./app` writes beside it: `results.stats.csv`, `results.copy_stats.csv` and `results.hip_stats.csv`.";
const DATABASE: &str = "This is a database. If a profiler wrote it, make text of it: `nsys stats FILE > nsys.txt` for `.sqlite`, `nvprof --import-profile FILE --log-file nvprof.txt` for `.nvvp`, or `rocpd convert -i FILE --output-format csv` for `.db`.";
const UTF16: &str = "This text is in UTF-16, as Windows PowerShell saves it. Paste it instead, or convert it with `iconv -f UTF-16 -t UTF-8 FILE > log.txt`.";

const SIGNATURES: &[(&[u8], &str)] = &[
    (b"NVIDIA Tegra Profiler Report", NSYS),
    (b"NVR\0", NCU),
    (b"\xff\xfe", UTF16),
    (b"\xfe\xff", UTF16),
    (b"PK\x03\x04", "This is a zip archive or a spreadsheet. Unpack it, or save the sheet as CSV."),
    (b"\x28\xb5\x2f\xfd", "This file is packed with zstd. Unpack it with `zstd -d FILE`."),
    (b"\xfd7zXZ\0", "This file is packed with xz. Unpack it with `xz -d FILE`."),
    (b"BZh91AY&SY", "This file is packed with bzip2. Unpack it with `bzip2 -d FILE`."),
];

/// A tool's database is known by a table that the others lack.
const DATABASES: &[(&[u8], &str)] =
    &[(b"rocpd_", ROCPD), (b"StringIds", NSYS), (b"StringTable", NVVP), (b"KernelName", ROCPROF)];

/// The file's profile is empty but for a note with the advice.
struct RefusedFile {
    input: Input,
}

impl RefusedFile {
    fn new(start: &FileStart) -> Self {
        let note = advice_for(start.head).map(|advice| Note { text: advice.into(), evidence: None });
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

/// `None` for text.
fn advice_for(head: &[u8]) -> Option<&'static str> {
    if let Some((_, advice)) = SIGNATURES.iter().find(|(signature, _)| head.starts_with(signature)) {
        return Some(advice);
    }
    if head.starts_with(b"SQLite format 3\0") {
        let known = DATABASES.iter().find(|(table, _)| memmem::find(head, table).is_some());
        return Some(known.map_or(DATABASE, |(_, advice)| advice));
    }
    if let Some((file_name, rest)) = head.split_at_checked(TAR_SIGNATURE_OFFSET)
        && rest.starts_with(b"ustar")
        && file_name.contains(&0)
    {
        return Some("This is a tar archive. Unpack it with `tar -xf FILE`, and give offlens the folder.");
    }
    let sample = &head[..head.len().min(SAMPLE_BYTES)];
    let control_bytes = sample.iter().filter(|byte| matches!(byte, 0..=6 | 14..=26 | 28..=31)).count();
    if control_bytes * 100 > sample.len() * MAX_CONTROL_BYTE_PERCENT {
        return Some("This is binary data, not a log.");
    }
    None
}
