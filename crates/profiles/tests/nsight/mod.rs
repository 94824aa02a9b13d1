//! What the tests of Nsight's two kinds of report share.

use offlens_model::{Profile, Section};
use proptest::{prelude::*, sample::Index};
use serde_json::Value;

pub const PLANTED_SECRET: &str = "planted-secret-7f3a";

pub fn fixture(path: &str) -> Vec<u8> {
    std::fs::read(format!("{}/../../fixtures/profiles/{path}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

pub fn read_fixture(path: &str) -> Profile {
    offlens_profiles::read(path, &fixture(path)).unwrap()
}

pub fn holds(bytes: &[u8], text: &str) -> bool {
    memchr::memmem::find(bytes, text.as_bytes()).is_some()
}

/// The keys that say where in its file a figure stands.
const PLACES: [&str; 3] = ["evidence", "first", "last"];

/// Lists the figures in which two sections differ, by more than `is_close` allows for numbers.
pub fn differences(one: &Section, other: &Section, is_close: fn(f64, f64) -> bool) -> Vec<String> {
    let [one, other] = [one, other].map(|section| {
        let mut section = section.clone();
        section.host.calls.sort_by_key(|call| (call.name.to_string(), call.count));
        serde_json::to_value(section).unwrap()
    });
    let mut found = Vec::new();
    compare("", &one, &other, is_close, &mut found);
    found
}

fn compare(path: &str, one: &Value, other: &Value, is_close: fn(f64, f64) -> bool, found: &mut Vec<String>) {
    match (one, other) {
        (Value::Object(one), Value::Object(other)) if one.keys().eq(other.keys()) => {
            for key in one.keys().filter(|key| !PLACES.contains(&key.as_str())) {
                compare(&format!("{path}.{key}"), &one[key], &other[key], is_close, found);
            }
        }
        (Value::Array(one), Value::Array(other)) if one.len() == other.len() => {
            for (index, (one, other)) in one.iter().zip(other).enumerate() {
                compare(&format!("{path}[{index}]"), one, other, is_close, found);
            }
        }
        (Value::Number(one), Value::Number(other)) if is_close(one.as_f64().unwrap(), other.as_f64().unwrap()) => {}
        _ if one == other => {}
        _ => found.push(format!("{path}: {one} and {other}")),
    }
}

/// `original` with a few bytes changed, among the `reach` bytes at its start.
pub fn damaged(original: Vec<u8>, reach: usize) -> impl Strategy<Value = Damaged> {
    let byte = prop_oneof![any::<u8>(), Just(0), Just(0x7f), Just(0xff)];
    prop::collection::vec((any::<Index>(), byte, 1..=8_usize), 1..4).prop_map(move |changes| {
        let mut bytes = original.clone();
        let mut runs = Vec::new();
        for (index, byte, length) in changes {
            let start = index.index(reach.min(original.len()));
            bytes[start..original.len().min(start + length)].fill(byte);
            runs.push((start, length, byte));
        }
        Damaged { bytes, runs }
    })
}

pub struct Damaged {
    pub bytes: Vec<u8>,
    /// The start, the length and the new byte of each.
    runs: Vec<(usize, usize, u8)>,
}

impl std::fmt::Debug for Damaged {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.runs.fmt(f)
    }
}

/// Writes a protobuf message, for what no measured report holds.
#[derive(Clone, Default)]
pub struct Fields(pub Vec<u8>);

pub fn push_varint(bytes: &mut Vec<u8>, value: u64) {
    prost::encode_length_delimiter(value as usize, bytes).unwrap();
}

impl Fields {
    pub fn numbers(numbers: &[(u64, u64)]) -> Self {
        let mut bytes = Vec::new();
        for &(field, value) in numbers {
            push_varint(&mut bytes, field << 3);
            push_varint(&mut bytes, value);
        }
        Self(bytes)
    }

    /// Adds a string or a message.
    pub fn with(mut self, field: u64, content: impl AsRef<[u8]>) -> Self {
        push_varint(&mut self.0, field << 3 | 2);
        push_varint(&mut self.0, content.as_ref().len() as u64);
        self.0.extend(content.as_ref());
        self
    }

    pub fn list(field: u64, entries: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Self {
        entries.into_iter().fold(Self::default(), |list, entry| list.with(field, entry))
    }
}

impl AsRef<[u8]> for Fields {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}
