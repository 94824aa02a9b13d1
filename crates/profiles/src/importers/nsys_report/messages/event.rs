//! The messages of events. Times are in nanoseconds, and a name is an index into the report's strings.

use prost::{Message, Oneof};

use super::Present;

#[derive(Message)]
pub struct Event {
    #[prost(oneof = "Body", tags = "102, 107, 108, 110, 113, 124, 125")]
    pub body: Option<Body>,
}

#[derive(Oneof)]
pub enum Body {
    #[prost(message, tag = "102")]
    Nvtx(Nvtx),
    #[prost(message, tag = "107")]
    Device(Device),
    #[prost(message, tag = "108")]
    Host(Host),
    #[prost(message, tag = "110")]
    Diagnostic(Diagnostic),
    #[prost(message, tag = "113")]
    ProcessStart(ProcessStart),
    #[prost(message, tag = "124")]
    CpuFault(CpuFault),
    #[prost(message, tag = "125")]
    GpuFault(GpuFault),
}

#[derive(Message)]
pub struct Nvtx {
    #[prost(uint32, tag = "1")]
    pub kind: u32,
    #[prost(int64, optional, tag = "2")]
    pub start: Option<i64>,
    #[prost(bytes, optional, tag = "7")]
    pub text: Option<Vec<u8>>,
    #[prost(uint64, optional, tag = "9")]
    pub thread: Option<u64>,
    #[prost(int64, optional, tag = "10")]
    pub end: Option<i64>,
    /// Of a registered string.
    #[prost(uint32, optional, tag = "12")]
    pub text_id: Option<u32>,
    #[prost(bool, tag = "14")]
    pub is_in_nanoseconds: bool,
}

#[derive(Message)]
pub struct Device {
    #[prost(int64, optional, tag = "1")]
    pub start: Option<i64>,
    #[prost(int64, optional, tag = "2")]
    pub end: Option<i64>,
    #[prost(uint64, optional, tag = "3")]
    pub correlation: Option<u64>,
    #[prost(uint32, tag = "4")]
    pub device: u32,
    #[prost(uint32, tag = "6")]
    pub stream: u32,
    #[prost(uint64, optional, tag = "8")]
    pub process: Option<u64>,
    #[prost(oneof = "Work", tags = "101, 102, 103, 105, 106, 107, 108, 109")]
    pub work: Option<Work>,
}

#[derive(Oneof)]
pub enum Work {
    #[prost(message, tag = "101")]
    Kernel(Kernel),
    #[prost(message, tag = "102")]
    Copy(MemoryCopy),
    #[prost(message, tag = "103")]
    Fill(Present),
    #[prost(message, tag = "105")]
    Synchronisation(Present),
    #[prost(message, tag = "106")]
    EventRecord(Present),
    #[prost(message, tag = "107")]
    Graph(Present),
    #[prost(message, tag = "108")]
    KeyRotation(Present),
    #[prost(message, tag = "109")]
    HostFunction(Present),
}

#[derive(Message)]
pub struct Kernel {
    #[prost(uint64, optional, tag = "1")]
    pub demangled_name: Option<u64>,
    #[prost(uint64, tag = "10")]
    pub grid_x: u64,
    #[prost(uint64, tag = "11")]
    pub grid_y: u64,
    #[prost(uint64, tag = "12")]
    pub grid_z: u64,
    #[prost(uint64, tag = "13")]
    pub block_x: u64,
    #[prost(uint64, tag = "14")]
    pub block_y: u64,
    #[prost(uint64, tag = "15")]
    pub block_z: u64,
    #[prost(uint32, tag = "16")]
    pub static_shared_bytes: u32,
    #[prost(uint32, tag = "17")]
    pub dynamic_shared_bytes: u32,
    #[prost(uint32, optional, tag = "18")]
    pub local_bytes_per_thread: Option<u32>,
    #[prost(uint32, optional, tag = "21")]
    pub registers: Option<u32>,
}

#[derive(Message)]
pub struct MemoryCopy {
    #[prost(uint64, optional, tag = "1")]
    pub bytes: Option<u64>,
    #[prost(uint64, tag = "2")]
    pub kind: u64,
    #[prost(uint32, optional, tag = "4")]
    pub source_memory: Option<u32>,
    #[prost(uint32, optional, tag = "5")]
    pub destination_memory: Option<u32>,
    #[prost(uint32, optional, tag = "10")]
    pub migration_cause: Option<u32>,
}

#[derive(Message)]
pub struct Host {
    #[prost(int64, optional, tag = "1")]
    pub start: Option<i64>,
    #[prost(int64, optional, tag = "2")]
    pub end: Option<i64>,
    #[prost(uint64, optional, tag = "3")]
    pub correlation: Option<u64>,
    #[prost(uint32, optional, tag = "6")]
    pub class: Option<u32>,
    #[prost(uint64, optional, tag = "7")]
    pub name: Option<u64>,
    #[prost(uint64, optional, tag = "13")]
    pub thread: Option<u64>,
    #[prost(message, tag = "25")]
    pub openacc: Option<OpenAcc>,
}

#[derive(Message)]
pub struct OpenAcc {
    #[prost(uint32, tag = "1")]
    pub event_kind: u32,
    #[prost(uint32, optional, tag = "2")]
    pub construct_kind: Option<u32>,
    #[prost(bool, tag = "4")]
    pub is_implicit: bool,
    #[prost(uint32, tag = "11")]
    pub line: u32,
    #[prost(uint32, optional, tag = "20")]
    pub file: Option<u32>,
    #[prost(message, tag = "102")]
    pub data: Option<OpenAccData>,
}

#[derive(Message)]
pub struct OpenAccData {
    #[prost(uint64, optional, tag = "1")]
    pub bytes: Option<u64>,
    #[prost(uint64, optional, tag = "2")]
    pub host_address: Option<u64>,
    #[prost(uint32, optional, tag = "4")]
    pub variable: Option<u32>,
}

#[derive(Message)]
pub struct Diagnostic {
    #[prost(bytes, tag = "4")]
    pub text: Vec<u8>,
    #[prost(uint64, tag = "5")]
    pub process: u64,
}

#[derive(Message)]
pub struct ProcessStart {
    #[prost(uint64, tag = "2")]
    pub process: u64,
    /// Entries of the form `NAME=value`, with zeros between them.
    #[prost(uint32, optional, tag = "13")]
    pub environment: Option<u32>,
}

#[derive(Message)]
pub struct CpuFault {
    #[prost(int64, optional, tag = "1")]
    pub time: Option<i64>,
    #[prost(uint64, optional, tag = "2")]
    pub process: Option<u64>,
}

#[derive(Message)]
pub struct GpuFault {
    #[prost(int64, optional, tag = "1")]
    pub start: Option<i64>,
    #[prost(int64, optional, tag = "2")]
    pub end: Option<i64>,
    #[prost(uint32, tag = "3")]
    pub device: u32,
    #[prost(uint64, optional, tag = "4")]
    pub process: Option<u64>,
}
