//! Writes databases, and looks into their profiles.

use std::{fs, io::Read};

use flate2::read::GzDecoder;
use offlens_model::{Direction, HostCall, Profile, Section};
use offlens_sqlite::rusqlite::Connection;

pub const SECRET: &str = "planted-secret-7f3a";

/// The unpacked bytes of an export in `fixtures/profiles/databases/`.
pub fn fixture(name: &str) -> Vec<u8> {
    let path = format!("{}/../../fixtures/profiles/databases/{name}.sqlite.gz", env!("CARGO_MANIFEST_DIR"));
    let mut bytes = Vec::new();
    GzDecoder::new(fs::File::open(path).unwrap()).read_to_end(&mut bytes).unwrap();
    bytes
}

/// The bytes of a database after the statements have run on it.
pub fn changed(database: &[u8], statements: &str) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("database");
    fs::write(&path, database).unwrap();
    let connection = Connection::open(&path).unwrap();
    connection.execute_batch(&format!("PRAGMA synchronous = OFF; PRAGMA foreign_keys = OFF; {statements}")).unwrap();
    connection.close().unwrap();
    fs::read(path).unwrap()
}

pub fn database(statements: &str) -> Vec<u8> {
    changed(&[], statements)
}

pub fn read(bytes: &[u8]) -> Profile {
    offlens_profiles::read("database", bytes).unwrap()
}

pub fn error(bytes: &[u8]) -> String {
    offlens_profiles::read("database", bytes).unwrap_err().0
}

pub fn only_section(bytes: &[u8]) -> Section {
    let [section] = read(bytes).sections.try_into().unwrap();
    section
}

/// The number of copies in one direction, their bytes and their nanoseconds.
pub fn copies(section: &Section, direction: Direction) -> (u64, u64, u64) {
    let transfers = || section.gpu.transfers.iter().filter(|transfer| transfer.direction == direction);
    (
        transfers().map(|transfer| transfer.count).sum(),
        transfers().filter_map(|transfer| transfer.bytes).sum(),
        nanoseconds(transfers().filter_map(|transfer| Some(transfer.time?.seconds)).sum()),
    )
}

/// The name, the launches and the nanoseconds of each kernel.
pub fn kernels(section: &Section) -> Vec<(&str, u64, u64)> {
    let kernels = section.gpu.kernels.iter();
    kernels
        .map(|kernel| (kernel.name.as_deref().unwrap(), kernel.launches, nanoseconds(kernel.time.unwrap().seconds)))
        .collect()
}

pub fn nanoseconds(seconds: f64) -> u64 {
    (seconds * 1e9).round() as u64
}

pub fn call<'a>(section: &'a Section, name: &str) -> &'a HostCall {
    section.host.calls.iter().find(|call| &*call.name == name).unwrap_or_else(|| panic!("no call of {name}"))
}

/// The notes on the file and on its sections, as one text.
pub fn notes(profile: &Profile) -> String {
    let of_sections = profile.sections.iter().flat_map(|section| &section.notes);
    profile.inputs[0].notes.iter().chain(of_sections).map(|note| note.text.as_str()).collect()
}

pub fn assert_keeps_no_secret(profile: &Profile) {
    let everything = format!("{profile:?}");
    assert!(!everything.contains(SECRET) && !everything.contains("API_TOKEN"));
}
