//! The fields of a report's protobuf messages that are read. Decoding passes over all others, such as the command line
//! and the environment.
//!
//! Text is declared as bytes, since it need not be UTF-8.

use prost::{Message, Oneof};

/// The field of a [`LaunchResult`] that lists its [`Metric`]s, which are decoded one at a time.
pub const METRICS_FIELD: usize = 13;
/// The field of [`BlockHeader::strings`] that lists them.
pub const STRINGS_FIELD: usize = 1;

#[derive(Message)]
pub struct FileHeader {
    #[prost(uint32, tag = "1")]
    pub version: u32,
}

#[derive(Message)]
pub struct BlockHeader {
    #[prost(uint32, tag = "1")]
    pub sources: u32,
    #[prost(uint32, tag = "2")]
    pub results: u32,
    /// A message with the strings that this block adds to the file's one table.
    #[prost(bytes, tag = "4")]
    pub strings: Vec<u8>,
    /// Of all that follows the header.
    #[prost(uint32, tag = "5")]
    pub bytes: u32,
    #[prost(message, tag = "6")]
    pub process: Option<Process>,
    #[prost(uint32, tag = "7")]
    pub ranges: u32,
    #[prost(uint32, tag = "8")]
    pub command_lists: u32,
    #[prost(uint32, tag = "9")]
    pub graphs: u32,
}

#[derive(Message)]
pub struct Process {
    #[prost(uint64, tag = "1")]
    pub pid: u64,
    #[prost(bytes, tag = "2")]
    pub host: Vec<u8>,
    #[prost(bytes, tag = "3")]
    pub program_path: Vec<u8>,
}

#[derive(Message)]
pub struct LaunchResult {
    #[prost(bytes, tag = "6")]
    pub function: Vec<u8>,
    /// Empty where the name is not mangled.
    #[prost(bytes, tag = "7")]
    pub demangled_name: Vec<u8>,
    #[prost(message, tag = "10")]
    pub grid: Option<Dimensions>,
    #[prost(message, tag = "11")]
    pub block: Option<Dimensions>,
}

#[derive(Message)]
pub struct Dimensions {
    #[prost(uint64, tag = "1")]
    pub x: u64,
    #[prost(uint64, tag = "2")]
    pub y: u64,
    #[prost(uint64, tag = "3")]
    pub z: u64,
}

#[derive(Message)]
pub struct Metric {
    /// An index into the table of strings.
    #[prost(uint64, tag = "1")]
    pub name: u64,
    #[prost(message, tag = "2")]
    pub value: Option<MetricValue>,
}

#[derive(Message)]
pub struct MetricValue {
    #[prost(oneof = "Value", tags = "1, 2, 3, 4, 5")]
    pub value: Option<Value>,
}

/// The type of a metric changes between releases.
#[derive(Oneof)]
pub enum Value {
    #[prost(bytes, tag = "1")]
    Text(Vec<u8>),
    #[prost(float, tag = "2")]
    Float(f32),
    #[prost(double, tag = "3")]
    Double(f64),
    #[prost(uint32, tag = "4")]
    Integer(u32),
    #[prost(uint64, tag = "5")]
    LongInteger(u64),
}

impl Value {
    /// `None` for text, and for what no counter can be. A metric that could not be measured is not a number.
    pub fn number(&self) -> Option<f64> {
        let number = match *self {
            Self::Text(_) => return None,
            Self::Float(number) => number.into(),
            Self::Double(number) => number,
            Self::Integer(number) => number.into(),
            Self::LongInteger(number) => number as f64,
        };
        (0.0..=u64::MAX as f64).contains(&number).then_some(number)
    }
}
