//! Nsight Compute's reports: `.ncu-rep`, and `.ncu-repz`, which is the same file packed with zstd.
//!
//! The layout is in Nsight Compute's Customization Guide. After the magic bytes and a header come blocks. Each has a
//! header of its own, then sources, then one result for each launch. Every message has its length in front of it.

mod launches;
mod messages;
mod metric_names;
mod parts;

use offlens_model::{Input, Profile, commands};
use offlens_readers::{
    ReadError,
    importing::{Access, ForwardImport, Importer, add_note_once},
};
use prost::Message;

use self::{
    launches::LaunchReader,
    messages::{BlockHeader, FileHeader},
    parts::Parts,
};

const MAGIC: &[u8] = b"NVR\0";

pub const IMPORTER: Importer = Importer {
    recognises: |start| start.head.starts_with(MAGIC),
    access: Access::Forward(|start| Box::new(ReportImport::new(start.name))),
};

/// Every release from 2020.2 to 2026.1 writes this one.
const KNOWN_VERSION: u32 = 7;
const LENGTH_BYTES: usize = 4;
/// Judged: a header holds the names of the metrics, which take about 150 kB.
const LARGEST_HEADER_BYTES: usize = 16 << 20;
/// Judged: a browser's tab can spare this. A result with the counters of each instruction takes a few megabytes.
const LARGEST_RESULT_BYTES: usize = 128 << 20;

const CUT: &str = "This Nsight Compute report is cut short, so its last launches are missing. Copy it again, or let \
                   Nsight Compute end by itself.";
const NO_LAUNCH: &str = "This Nsight Compute report contains no launch of a kernel.";
const OTHER_RESULTS: &str = "This report has results for whole ranges or graphs. They are left out, since their counters \
                             do not belong to one kernel.";

/// `what` is a clause of our own about the report.
fn unreadable(what: &str) -> ReadError {
    ReadError(format!(
        "This Nsight Compute report is damaged, or of a version that offlens does not know: {what}. Convert it to \
         text with `{}`.",
        commands::NCU_REPORT_TO_TEXT
    ))
}

fn undecodable<E>(_: E) -> ReadError {
    unreadable("one of its records cannot be decoded")
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Record {
    FileHeader,
    BlockHeader,
    Source,
    Result,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Expected {
    LengthOf(Record),
    Content(Record),
}

/// What is still to come of the current block.
#[derive(Default)]
struct Block {
    sources: u32,
    results: u32,
    bytes: usize,
}

struct ReportImport {
    input: Input,
    parts: Parts,
    expected: Expected,
    block: Block,
    launches: LaunchReader,
}

impl ReportImport {
    fn new(name: &str) -> Self {
        let mut parts = Parts::default();
        parts.skip(MAGIC.len());
        parts.ask_for(LENGTH_BYTES);
        Self {
            input: Input { name: name.into(), ..Input::default() },
            parts,
            expected: Expected::LengthOf(Record::FileHeader),
            block: Block::default(),
            launches: LaunchReader::default(),
        }
    }

    fn read_length(&mut self, record: Record, bytes: &[u8]) -> Result<(), ReadError> {
        let length = u32::from_le_bytes(bytes.try_into().map_err(undecodable)?) as usize;
        if let Record::Source | Record::Result = record {
            let rest = self.block.bytes.checked_sub(LENGTH_BYTES).and_then(|rest| rest.checked_sub(length));
            self.block.bytes = rest.ok_or_else(|| unreadable("a record is longer than its block"))?;
        }
        if record == Record::Source {
            self.parts.skip(length);
            self.expect_next_record();
            return Ok(());
        }
        // A header always has a field. Zeros are what a crash leaves in a file.
        let limit = if record == Record::Result { LARGEST_RESULT_BYTES } else { LARGEST_HEADER_BYTES };
        if !(1..=limit).contains(&length) {
            return Err(unreadable("a record is empty, or too large to fit in memory"));
        }
        self.parts.ask_for(length);
        self.expected = Expected::Content(record);
        Ok(())
    }

    fn read_content(&mut self, record: Record, message: &[u8]) -> Result<(), ReadError> {
        match record {
            Record::FileHeader => {
                let version = FileHeader::decode(message).map_err(undecodable)?.version;
                if version != KNOWN_VERSION {
                    return Err(unreadable(&format!("its format is {version}, not {KNOWN_VERSION}")));
                }
            }
            Record::BlockHeader => {
                let header = BlockHeader::decode(message).map_err(undecodable)?;
                self.launches.begin_block(&header)?;
                if header.ranges > 0 || header.command_lists > 0 || header.graphs > 0 {
                    add_note_once(&mut self.launches.out.notes, OTHER_RESULTS, None);
                }
                self.block = Block { sources: header.sources, results: header.results, bytes: header.bytes as usize };
            }
            Record::Result => self.launches.read_result(message)?,
            Record::Source => {}
        }
        self.expect_next_record();
        Ok(())
    }

    fn expect_next_record(&mut self) {
        let record = if self.block.sources > 0 {
            self.block.sources -= 1;
            Record::Source
        } else if self.block.results > 0 {
            self.block.results -= 1;
            Record::Result
        } else {
            self.parts.skip(std::mem::take(&mut self.block.bytes));
            Record::BlockHeader
        };
        self.parts.ask_for(LENGTH_BYTES);
        self.expected = Expected::LengthOf(record);
    }
}

impl ForwardImport for ReportImport {
    fn feed(&mut self, mut chunk: &[u8]) -> Result<(), ReadError> {
        self.input.bytes += chunk.len() as u64;
        while let Some(part) = self.parts.take(&mut chunk) {
            match self.expected {
                Expected::LengthOf(record) => self.read_length(record, &part)?,
                Expected::Content(record) => self.read_content(record, &part)?,
            }
        }
        Ok(())
    }

    /// The launches in front of a cut are whole, and are kept.
    fn finish(self: Box<Self>) -> Result<Profile, ReadError> {
        let is_cut = self.expected != Expected::LengthOf(Record::BlockHeader) || self.parts.is_amid_part();
        let mut out = self.launches.finish();
        if out.sections.is_empty() {
            add_note_once(&mut out.notes, if is_cut { CUT } else { NO_LAUNCH }, None);
        }
        for section in out.sections.iter_mut().filter(|_| is_cut) {
            section.scope.incomplete = true;
            add_note_once(&mut section.notes, CUT, None);
        }
        Ok(out.into_profile(self.input))
    }
}
