//! The fields of a report's protobuf messages that are read. Decoding passes over all others.
//!
//! Text that a user can choose is declared as bytes, since it need not be UTF-8.

pub mod event;

use prost::Message;

use super::problem::Problem;

pub fn decode<M: Message + Default>(bytes: &[u8]) -> Result<M, Problem> {
    Ok(M::decode(bytes)?)
}

/// A message of which only the presence counts.
#[derive(Message)]
pub struct Present {}

#[derive(Message)]
pub struct SectionTable {
    #[prost(message, repeated, tag = "1")]
    pub sections: Vec<Section>,
}

#[derive(Message)]
pub struct Section {
    #[prost(string, tag = "1")]
    pub name: String,
    #[prost(uint64, tag = "2")]
    pub offset: u64,
    #[prost(uint64, tag = "3")]
    pub length: u64,
}

#[derive(Message)]
pub struct DataOffsets {
    #[prost(string, tag = "1")]
    pub compression: String,
    /// Counted from the first frame.
    #[prost(uint64, tag = "2")]
    pub strings: u64,
}

#[derive(Message)]
pub struct SessionState {
    #[prost(message, tag = "2")]
    pub request: Option<Request>,
    #[prost(message, repeated, tag = "3")]
    pub other_machines: Vec<Present>,
    /// In nanoseconds. The times of events are counted from it.
    #[prost(int64, optional, tag = "17")]
    pub start: Option<i64>,
    #[prost(int64, optional, tag = "18")]
    pub stop: Option<i64>,
}

#[derive(Message)]
pub struct Request {
    #[prost(bytes, optional, tag = "9")]
    pub host: Option<Vec<u8>>,
    #[prost(message, repeated, tag = "26")]
    pub programs: Vec<Program>,
}

#[derive(Message)]
pub struct Program {
    #[prost(message, repeated, tag = "30")]
    pub environment: Vec<Variable>,
}

#[derive(Message)]
pub struct Variable {
    #[prost(bytes, tag = "1")]
    pub name: Vec<u8>,
    #[prost(bytes, tag = "2")]
    pub value: Vec<u8>,
}

/// Says how many of each thing the later frames hold.
#[derive(Message)]
pub struct Header {
    #[prost(uint64, tag = "1")]
    pub events: u64,
    #[prost(uint64, tag = "3")]
    pub strings: u64,
    #[prost(uint64, tag = "5")]
    pub thread_names: u64,
    #[prost(bool, tag = "10")]
    pub describes_machines: bool,
}

#[derive(Message)]
pub struct Machines {
    #[prost(message, repeated, tag = "1")]
    pub machines: Vec<Machine>,
}

#[derive(Message)]
pub struct Machine {
    #[prost(message, tag = "2")]
    pub hardware: Option<Hardware>,
}

#[derive(Message)]
pub struct Hardware {
    #[prost(message, repeated, tag = "1")]
    pub old_gpus: Vec<OldGpu>,
    #[prost(message, repeated, tag = "7")]
    pub gpus: Vec<Gpu>,
    #[prost(message, repeated, tag = "9")]
    pub cuda_devices: Vec<CudaDevice>,
}

#[derive(Message)]
pub struct Gpu {
    #[prost(uint32, tag = "1")]
    pub id: u32,
    #[prost(string, tag = "2")]
    pub name: String,
    #[prost(uint64, optional, tag = "11")]
    pub memory_bytes: Option<u64>,
    #[prost(uint32, optional, tag = "14")]
    pub multiprocessors: Option<u32>,
    #[prost(uint32, optional, tag = "41")]
    pub major: Option<u32>,
    #[prost(uint32, optional, tag = "42")]
    pub minor: Option<u32>,
}

/// A GPU as early versions describe it, once for each process. The unit of its memory differs between them.
#[derive(Message)]
pub struct OldGpu {
    #[prost(string, tag = "1")]
    pub name: String,
    #[prost(uint32, optional, tag = "9")]
    pub multiprocessors: Option<u32>,
    #[prost(uint32, optional, tag = "22")]
    pub major: Option<u32>,
    #[prost(uint32, optional, tag = "23")]
    pub minor: Option<u32>,
    #[prost(uint32, tag = "24")]
    pub id: u32,
    #[prost(uint32, optional, tag = "25")]
    pub pid: Option<u32>,
}

#[derive(Message)]
pub struct CudaDevice {
    #[prost(uint32, optional, tag = "1")]
    pub gpu_id: Option<u32>,
    #[prost(uint32, tag = "2")]
    pub cuda_id: u32,
    #[prost(uint32, tag = "3")]
    pub pid: u32,
}
