//! Chrome's trace JSON: the project's own PyTorch traces, and traces that the tests write.

mod damage;
mod forms;
mod kineto;
mod other_writers;
mod rocprof;

use std::io::Read;

use offlens_model::{Direction, Profile, Section};
use offlens_profiles::IMPORTERS;
use offlens_readers::{ReadError, StreamImport};
use serde_json::{Value, json};

const ITEM: &[u8] = include_bytes!("../../../../fixtures/profiles/chrome/item.json.gz");
const PAGEABLE: &[u8] = include_bytes!("../../../../fixtures/profiles/chrome/pageable.json.gz");

fn unpacked(fixture: &[u8]) -> String {
    let mut text = String::new();
    flate2::read::GzDecoder::new(fixture).read_to_string(&mut text).unwrap();
    text
}

fn read(file: impl AsRef<[u8]>) -> Profile {
    offlens_profiles::read("trace.json", file.as_ref()).unwrap()
}

fn read_in_chunks(file: &[u8], chunk_bytes: usize) -> Result<Profile, ReadError> {
    let mut import = StreamImport::with_importers(IMPORTERS, "trace.json");
    file.chunks(chunk_bytes).try_for_each(|chunk| import.feed(chunk))?;
    import.finish()
}

fn only_section(file: impl AsRef<[u8]>) -> Section {
    let [section] = read(file).sections.try_into().unwrap();
    section
}

fn trace_of(events: &[Value]) -> String {
    json!({ "traceEvents": events }).to_string()
}

/// Those on the file and those on its sections.
fn notes(profile: &Profile) -> String {
    let all = profile.inputs[0].notes.iter().chain(profile.sections.iter().flat_map(|section| &section.notes));
    all.map(|note| note.text.as_str()).collect::<Vec<_>>().join("\n")
}

fn nanoseconds(seconds: f64) -> u64 {
    (seconds * 1e9).round() as u64
}

/// The launches and their nanoseconds.
fn kernel_totals(section: &Section) -> (u64, u64) {
    let kernels = || section.gpu.kernels.iter();
    let seconds = kernels().map(|kernel| kernel.time.unwrap().seconds).sum();
    (kernels().map(|kernel| kernel.launches).sum(), nanoseconds(seconds))
}

/// The copies and their bytes.
fn copy_totals(section: &Section, direction: Direction) -> (u64, Option<u64>) {
    let transfers = || section.gpu.transfers.iter().filter(|transfer| transfer.direction == direction);
    (transfers().map(|transfer| transfer.count).sum(), transfers().map(|transfer| transfer.bytes).sum())
}

/// The count and the nanoseconds of a call, an operator or a range.
fn host_totals(section: &Section, name: &str) -> Option<(u64, u64)> {
    let call = section.host.calls.iter().find(|call| &*call.name == name)?;
    Some((call.count, nanoseconds(call.time.seconds)))
}
