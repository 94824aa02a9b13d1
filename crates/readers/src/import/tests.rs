//! Two small importers put both kinds of access to the test, plain and packed.

use std::{cell::Cell, io, io::Write, rc::Rc};

use flate2::{Compression, write::GzEncoder};
use offlens_model::{
    Input, Position, PositionKind, Profile, Timing, limits,
    record::{Citation, LaunchRecord, Recorder},
};

use ruzstd::encoding::{CompressionLevel, compress_to_vec};

use super::{
    Access, DataSource, HEAD_BYTES, Import, ImportStep, Importer, RandomAccessImport, StreamImport,
    importer::ForwardImport, may_be_profile,
};
use crate::{error::ReadError, output::ReaderOutput};

static TEST_IMPORTERS: &[Importer] = &[
    Importer {
        recognises: |start| start.head.starts_with(DATABASE_SIGNATURE),
        access: Access::Random(|name, source| Box::new(DatabaseImport { source, launches: LaunchList::new(name) })),
    },
    Importer {
        recognises: |start| start.head.starts_with(TRACE_OPENING),
        access: Access::Forward(|start| {
            Box::new(JsonTraceImport { unread: Vec::new(), launches: LaunchList::new(start.name) })
        }),
    },
    Importer { recognises: |_| true, access: Access::Forward(|_| panic!("no test importer knows this file")) },
];

#[derive(Default)]
struct LaunchList {
    input: Input,
    recorder: Recorder,
    out: ReaderOutput,
}

impl LaunchList {
    fn new(name: &str) -> Self {
        Self { input: Input { name: name.into(), ..Input::default() }, ..Self::default() }
    }

    fn add(&mut self, kind: PositionKind, kernel: &str, seconds: f64) -> Result<(), ReadError> {
        self.input.lines_read += 1;
        let at = Position { kind, number: self.input.lines_read, ..Position::default() };
        let name = Some(self.out.names.id(kernel));
        let launch = LaunchRecord { name, time: Some(Timing::single(seconds)), ..LaunchRecord::default() };
        self.recorder.launch(&self.out.names, &Citation { at, text: kernel }, launch);
        self.out.enforce_limits(at)
    }

    fn into_profile(mut self) -> Profile {
        self.out.sections.push(self.recorder.finish());
        self.out.into_profile(self.input)
    }
}

const DATABASE_SIGNATURE: &[u8] = b"TESTDB\0";
/// A row is seven bytes of a kernel's name, and its time in seconds. A row of zeros ends the table.
const ROW_BYTES: usize = 8;

/// Its table grows backwards from the end of the file, so it cannot be read forward.
struct DatabaseImport {
    source: Rc<dyn DataSource>,
    launches: LaunchList,
}

impl RandomAccessImport for DatabaseImport {
    fn step(&mut self) -> Result<ImportStep, ReadError> {
        let bytes_done = (self.launches.input.lines_read + 1) * ROW_BYTES as u64;
        let mut row = [0; ROW_BYTES];
        self.source.read_at(self.source.size()? - bytes_done, &mut row)?;
        if row == [0; ROW_BYTES] {
            self.launches.input.tables.push("launches".into());
            return Ok(ImportStep::Finished(std::mem::take(&mut self.launches).into_profile()));
        }
        let [name @ .., seconds] = row;
        self.launches.add(PositionKind::Row { table: 0 }, &String::from_utf8_lossy(&name), seconds.into())?;
        Ok(ImportStep::Unfinished { bytes_done })
    }
}

const TABLE: &[u8] = b"\0\0\0\0\0\0\0\0stencil\x03advance\x02stencil\x01";

/// A database of five gigabytes, of which only the two ends are not zeros.
#[derive(Default)]
struct HugeDatabase {
    bytes_read: Cell<usize>,
}

impl DataSource for HugeDatabase {
    fn size(&self) -> io::Result<u64> {
        Ok(5 << 30)
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        self.bytes_read.set(self.bytes_read.get() + buffer.len());
        match offset.checked_sub(self.size()? - TABLE.len() as u64) {
            Some(offset_in_table) => TABLE.to_vec().read_at(offset_in_table, buffer),
            None => (&mut *buffer).write_all(DATABASE_SIGNATURE),
        }
    }
}

const TRACE_OPENING: &[u8] = b"{\"traceEvents\":[";

/// Parses each event once all of it has arrived, and keeps only the bytes after it.
struct JsonTraceImport {
    unread: Vec<u8>,
    launches: LaunchList,
}

impl ForwardImport for JsonTraceImport {
    fn feed(&mut self, chunk: &[u8]) -> Result<(), ReadError> {
        self.unread.extend_from_slice(chunk);
        let mut rest = self.unread.strip_prefix(TRACE_OPENING).unwrap_or(&self.unread);
        loop {
            rest = rest.strip_prefix(b",").unwrap_or(rest);
            let mut events = serde_json::Deserializer::from_slice(rest).into_iter::<serde_json::Value>();
            let Some(Ok(event)) = events.next() else { break };
            let seconds = event["dur"].as_f64().unwrap() / 1e6;
            self.launches.add(PositionKind::Event, event["name"].as_str().unwrap(), seconds)?;
            rest = &rest[events.byte_offset()..];
        }
        self.unread = rest.to_vec();
        Ok(())
    }

    fn finish(self: Box<Self>) -> Result<Profile, ReadError> {
        if self.unread != b"]}" {
            return Err(ReadError("The trace is cut short.".into()));
        }
        Ok(self.launches.into_profile())
    }
}

fn json_trace(kernels: impl Iterator<Item = String>) -> Vec<u8> {
    let events: Vec<String> = kernels.map(|name| format!(r#"{{"name":"{name}","dur":500000}}"#)).collect();
    [TRACE_OPENING, events.join(",").as_bytes(), b"]}"].concat()
}

fn gzipped(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn zstd(bytes: &[u8]) -> Vec<u8> {
    compress_to_vec(bytes, CompressionLevel::Fastest)
}

fn skippable_frame(length: u32) -> Vec<u8> {
    [b"\x5e\x2a\x4d\x18", &length.to_le_bytes()[..], &vec![b'x'; length as usize]].concat()
}

fn read_stream(bytes: &[u8], chunk_bytes: usize) -> Result<Profile, ReadError> {
    let mut stream = StreamImport::with_importers(TEST_IMPORTERS, "file");
    for chunk in bytes.chunks(chunk_bytes) {
        stream.feed(chunk)?;
    }
    stream.finish()
}

/// Each kernel with its launches, its time and its first evidence.
fn describe_kernels(profile: &Profile) -> Vec<String> {
    let describe = |kernel: &offlens_model::Kernel| {
        let Position { kind, number, .. } = kernel.evidence.at;
        format!("{} x{} {} s, {} {number}", &*kernel.label, kernel.launches, kernel.time.unwrap().seconds, kind.word())
    };
    profile.sections[0].gpu.kernels.iter().map(describe).collect()
}

const DATABASE_KERNELS: [&str; 2] = ["stencil x2 4 s, row 1", "advance x1 2 s, row 2"];

#[test]
fn random_access_reads_only_what_it_asks_for_and_reports_progress() {
    let database = Rc::new(HugeDatabase::default());
    let Ok(Import::RandomAccess(mut import)) = Import::begin_with(TEST_IMPORTERS, "file", database.clone()) else {
        panic!("the database is not read by random access");
    };
    let mut progress = Vec::new();
    let profile = loop {
        match import.step().unwrap() {
            ImportStep::Unfinished { bytes_done } => progress.push(bytes_done),
            ImportStep::Finished(profile) => break profile,
        }
    };
    assert_eq!(describe_kernels(&profile), DATABASE_KERNELS);
    assert_eq!(progress, [8, 16, 24]);
    assert_eq!(database.bytes_read.get(), HEAD_BYTES + TABLE.len());
}

#[test]
fn an_importer_that_needs_random_access_also_reads_a_pipe_and_packed_files() {
    let database = [DATABASE_SIGNATURE, &[0; 2 * HEAD_BYTES], TABLE].concat();
    assert_eq!(describe_kernels(&read_stream(&database, 1000).unwrap()), DATABASE_KERNELS);
    for packed in [gzipped(&database), zstd(&database)] {
        assert_eq!(describe_kernels(&read_stream(&packed, 1).unwrap()), DATABASE_KERNELS);
        assert!(matches!(Import::begin_with(TEST_IMPORTERS, "file", Rc::new(packed)), Ok(Import::Forward(_))));
    }
}

#[test]
fn a_stream_is_gathered_only_up_to_the_limit() {
    let mut stream = StreamImport::with_importers(TEST_IMPORTERS, "file");
    stream.feed(DATABASE_SIGNATURE).unwrap();
    let error = stream.feed(&vec![0; limits::GATHERED_STREAM_BYTES]).unwrap_err();
    assert!(error.0.contains("limit of 128 MiB"), "{error}");
}

#[test]
fn json_is_streamed_in_chunks_cut_anywhere() {
    // It is one line, and longer than any line that the line engine would read.
    let trace = json_trace((0..40_000).map(|index| format!("kernel_{}", index % 2)));
    assert!(trace.len() > limits::LINE_BYTES);
    for (bytes, chunk_bytes) in [(&trace, 13), (&trace, trace.len()), (&gzipped(&trace), 100)] {
        let kernels = describe_kernels(&read_stream(bytes, chunk_bytes).unwrap());
        assert_eq!(kernels, ["kernel_0 x20000 10000 s, event 1", "kernel_1 x20000 10000 s, event 2"]);
    }
}

#[test]
fn zstd_may_have_several_frames_and_skippable_ones() {
    let trace = json_trace((0..40_000).map(|index| format!("kernel_{}", index % 2)));
    let (first, second) = trace.split_at(300_001);
    let stored = compress_to_vec(second, CompressionLevel::Uncompressed);
    let frames = [skippable_frame(4), zstd(first), skippable_frame(400_000), zstd(b""), stored, skippable_frame(0)];
    let expected = read_stream(&trace, 1 << 16).unwrap();
    for chunk_bytes in [1, 70_001, usize::MAX] {
        assert_eq!(read_stream(&frames.concat(), chunk_bytes).unwrap(), expected);
    }
}

#[test]
fn zstd_that_is_cut_or_damaged_is_refused() {
    let packed = zstd(&b"ACC: Execute kernel k from a.f90:1\n".repeat(500));
    let mut wrong_checksum = packed.clone();
    *wrong_checksum.last_mut().unwrap() ^= 1;
    let mut files: Vec<Vec<u8>> = (4..packed.len()).map(|length| packed[..length].into()).collect();
    files.extend([wrong_checksum, [&packed, &b"more"[..]].concat(), [&packed, &skippable_frame(9)[..12]].concat()]);
    for file in files {
        let error = super::read("log", &file).unwrap_err();
        assert!(error.0.starts_with("The zstd data is cut short or damaged."), "{error}");
    }
}

#[test]
fn zstd_past_a_limit_is_refused() {
    let error = super::read("log", &zstd(&[b'x'; 1 << 20]).repeat(60)).unwrap_err();
    assert!(error.0.contains("600 times"), "{error}");
    let header_with_window_of_2_gib = b"\x28\xb5\x2f\xfd\x00\xa8";
    let error = super::read("log", header_with_window_of_2_gib).unwrap_err();
    assert!(error.0.contains("limit of 128 MiB"), "{error}");
}

#[test]
fn a_profile_is_told_from_a_log_also_in_gzip() {
    let profiles = ["NVIDIA Tegra Profiler Report 1.", "NVR\0", "SQLite format 3\0", "\u{feff}\n{ \"a", "[\n {"];
    let logs = ["", "ACC: Start", "[0] ACC: Start", "[1,0]<stderr>:", "{rank 0}", "NVRM: Xid"];
    for (texts, expected) in [(&profiles[..], true), (&logs[..], false)] {
        for bytes in texts.iter().map(|text| text.as_bytes()) {
            assert_eq!([may_be_profile(bytes), may_be_profile(&gzipped(bytes))], [expected; 2], "{bytes:?}");
            assert!(may_be_profile(&zstd(bytes)));
        }
    }
}

#[test]
fn a_limit_that_is_passed_names_the_event() {
    let trace = json_trace((0..=limits::NAMES).map(|index| format!("k{index}")));
    let error = read_stream(&trace, 1 << 16).unwrap_err();
    assert!(error.0.starts_with("Up to event 250,001, "), "{error}");
}

#[test]
fn reading_past_the_end_of_a_source_is_an_error() {
    let source = b"0123".to_vec();
    assert_eq!(source.read_up_to(1, 100).unwrap(), b"123");
    assert!(source.read_at(1, &mut [0; 4]).is_err());
}
