//! `LIBOMPTARGET_KERNEL_TRACE=2`: each call into AMD's plugin, with its time on the host.
//!
//! The calls are asynchronous, so their times are not those of the copies and kernels. They repeat
//! what the `info` lines say, without names, and so count only where those are absent.

use nom::{
    Parser,
    bytes::complete::{tag, take_till1},
    character::complete::{char, space0, space1},
};
use offlens_model::{
    CallKind, Direction, HostCall, Names, Section, Sequence, Timing, Vendor,
    record::{ArrayRef, CopyRecord, LaunchRecord, Recorder},
};

use crate::{
    line::Line,
    scan::{after, decimal_u64, hex_address, meaning_of_phrase},
};

/// More functions than the plugin has.
const FUNCTIONS: usize = 100;

pub struct Call<'a> {
    function: &'a str,
    seconds: f64,
    arguments: &'a str,
}

/// `Call  __tgt_rtl_data_alloc:  2us 0x1514 ( 0, 819200, 0x7ffc)`
pub fn parse(text: &str) -> Option<Call<'_>> {
    let name = (tag("Call"), space1, tag("__tgt_rtl_"), take_till1(|char| char == ':'), char(':'));
    let (rest, ((_, _, _, function, _), _, micros, _)) = (name, space0, decimal_u64, tag("us")).parse(text).ok()?;
    Some(Call { function, seconds: micros as f64 / 1e6, arguments: after(rest, "(").unwrap_or_default() })
}

const KINDS: &[(&str, CallKind)] = &[
    ("data_submit", CallKind::AsyncCopy(Some(Direction::ToDevice))),
    ("data_retrieve", CallKind::AsyncCopy(Some(Direction::ToHost))),
    ("data_exchange", CallKind::AsyncCopy(Some(Direction::Other))),
    ("launch_kernel", CallKind::Launch),
    ("run_target", CallKind::Launch),
    ("data_alloc", CallKind::Allocate),
    ("data_delete", CallKind::Free),
    ("lock", CallKind::Pin),
    ("synchronize", CallKind::Wait),
    ("init_", CallKind::Startup),
    ("load_binary", CallKind::Startup),
    ("has_", CallKind::Startup),
];

#[derive(Default)]
pub struct Calls(Recorder);

impl Calls {
    pub fn record(&mut self, call: &Call, line: &Line, names: &mut Names) {
        let kind = meaning_of_phrase(call.function, KINDS).unwrap_or_default();
        let argument = |at| call.arguments.split([',', ')']).nth(at).map(str::trim_ascii);
        match kind {
            CallKind::AsyncCopy(Some(direction @ (Direction::ToDevice | Direction::ToHost))) => {
                let address = argument(2 - direction as usize).and_then(|text| Some(hex_address(text).ok()?.1));
                let bytes = argument(3).filter(|_| call.arguments.ends_with(')')).and_then(|text| text.parse().ok());
                let copy =
                    CopyRecord { direction, array: ArrayRef { name: None, address, bytes }, ..Default::default() };
                self.0.copy(names, &line.cite(), copy);
            }
            // The address of its entry point is all the name that a kernel has here.
            CallKind::Launch => {
                let launch = LaunchRecord { name: argument(1).map(|entry| names.id(entry)), ..Default::default() };
                self.0.launch(names, &line.cite(), launch);
            }
            CallKind::Wait => self.0.wait(),
            _ => {}
        }
        let (calls, time) = (&mut self.0.section.host.calls, Timing::single(call.seconds));
        if let Some(known) = calls.iter_mut().find(|known| *known.name == *call.function) {
            known.count += 1;
            known.time.add(time);
        } else if calls.len() < FUNCTIONS {
            let (name, evidence) = (names.name(call.function), line.evidence());
            calls.push(HostCall { name, kind, count: 1, time, evidence, ..HostCall::default() });
        }
    }

    /// Adds the times to the section of the other lines, and the copies and launches that it lacks.
    pub fn complete(self, mut section: Section) -> Section {
        let own = self.0.finish();
        if own.host.calls.is_empty() {
            return section;
        }
        if section.gpu.kernels.is_empty() && section.gpu.transfers.is_empty() && section.gpu.allocations.is_empty() {
            section.order.sequence = own.order.sequence;
        } else if section.gpu.transfers.is_empty() && !own.gpu.transfers.is_empty() {
            // The order of the launches alone would say that nothing is copied between them.
            section.order.sequence = Sequence::default();
        }
        if section.gpu.transfers.is_empty() {
            (section.gpu.transfers, section.order.successions) = (own.gpu.transfers, own.order.successions);
        }
        if section.gpu.kernels.is_empty() {
            section.gpu.kernels = own.gpu.kernels;
        }
        section.platform.device.vendor = Some(Vendor::Amd);
        Section { host: own.host, ..section }
    }
}
