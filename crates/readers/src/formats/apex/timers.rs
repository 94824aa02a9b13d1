//! What an APEX timer is, by its name, and its place in the flat lists of a section.

use offlens_model::{Layer, Names, NodeKind, ProgrammingModel, Vendor};

use crate::{
    names::{clip, demangle, short},
    profiler::{Activity, Call, Report, Summed, activity, call},
};

pub const ROOT: &str = "APEX MAIN";

pub struct Timer<'a> {
    /// For a kernel, the index is yet to be filled in.
    pub kind: NodeKind,
    /// Without APEX's prefix, for work on the device.
    pub name: &'a str,
    pub label: String,
    /// The program gave this dispatch a label, which names its kernel better than any type does.
    pub is_labelled: bool,
    pub call: Option<Call>,
}

impl<'a> Timer<'a> {
    pub fn new(name: &'a str) -> Self {
        let plain = |kind, label: &str| Self { kind, name, label: clip(label), is_labelled: false, call: None };
        if let Some(work) = name.strip_prefix("GPU: ") {
            let name = work.strip_prefix("[HIP] ").or_else(|| work.strip_prefix("[CUDA] ")).unwrap_or(work);
            let kind = match activity(name) {
                Activity::Kernel => NodeKind::Kernel(0),
                Activity::Copy(direction, _) => NodeKind::DeviceCopy(direction),
                Activity::Fill => NodeKind::DeviceFill,
                _ => NodeKind::DeviceIdle,
            };
            Self { name, ..plain(kind, &short(demangle(name).as_deref().unwrap_or(name))) }
        } else if let Some((space, label)) = dispatch(name) {
            // Kokkos labels a loop with its functor's mangled type where the program gave no label.
            let functor = demangle(&format!("_ZTS{label}"))
                .filter(|_| label.starts_with(|first: char| first == 'Z' || first == 'N' || first.is_ascii_digit()));
            let functor = functor.map(|name| short(name.trim_start_matches("typeinfo name for ")));
            let on_host = ["OpenMP", "Serial", "Threads", "HPX"]
                .iter()
                .any(|host| space.split([':', ',']).any(|word| word.trim_ascii() == *host));
            let kind = match (on_host, label.contains("_mirror]")) {
                (false, _) => NodeKind::Dispatch,
                (true, true) => NodeKind::DeepCopy,
                (true, false) => NodeKind::Region,
            };
            let label = functor.as_deref().unwrap_or(label).trim_start_matches("Kokkos::");
            Self {
                is_labelled: functor.is_none() && !label.is_empty(),
                ..plain(kind, if label.is_empty() { name } else { label })
            }
        } else if name.starts_with("Kokkos deep copy") {
            plain(NodeKind::DeepCopy, name.trim_start_matches("Kokkos "))
        } else if let Some(call) = call(name) {
            Self { call: Some(call), ..plain(NodeKind::Call(call.kind), name) }
        } else {
            plain(
                if name == ROOT { NodeKind::Root } else { NodeKind::Region },
                name.trim_start_matches("Kokkos region, "),
            )
        }
    }

    /// `nested` is for a call that another call of the API made, whose time is in that one's.
    pub fn list(&self, row: &Summed, nested: bool, report: &mut Report, names: &mut Names) {
        let section = report.section();
        if self.name.starts_with("Kokkos") {
            section.platform.programming_model = Some(ProgrammingModel::Kokkos);
        }
        if self.call.is_some_and(|call| call.layer == Layer::Api) {
            section.platform.device.vendor = Some(if self.name.contains("hip") { Vendor::Amd } else { Vendor::Nvidia });
        }
        if self.kind.on_device() {
            report.summed(names, row);
        } else if self.kind != NodeKind::Root {
            let call = self.call.unwrap_or(Call::other(Layer::Range));
            report.summed_call(names, row, if nested { Call { layer: Layer::Construct, ..call } } else { call });
        }
    }
}

/// The execution space and the label of `Kokkos::parallel_for [HIP, Dev:0] label`.
fn dispatch(name: &str) -> Option<(&str, &str)> {
    let (space, label) = name.strip_prefix("Kokkos::parallel_")?.split_once('[')?.1.split_once(']')?;
    Some((space, label.trim_ascii()))
}
