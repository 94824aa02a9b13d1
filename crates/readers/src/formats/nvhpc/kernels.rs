//! Gathers the kernels of one routine from its `-Minfo` messages.
//!
//! The compiler says "Generating GPU code" of a kernel and of a device routine alike. So each such message begins a
//! candidate, the schedules that follow are added to it, and the end of the routine decides which were kernels.

use offlens_model::{CompiledKernel, Names, Remark, RemarkKind, ScheduledLoop};

use super::message::MinfoMessage;
use crate::scan::contains;

/// A message, with the remark that was made of it.
pub struct PlacedMessage<'a> {
    pub message: MinfoMessage<'a>,
    /// The place of its entry among those of the routine, counted from 1.
    pub entry: u64,
    pub remark: &'a Remark,
}

#[derive(Default)]
pub struct RoutineKernels {
    candidates: Vec<KernelCandidate>,
    /// Schedules belong to the last candidate, and not to a device routine or the host's fallback.
    last_candidate_is_open: bool,
    /// The entry that said that this is a device routine.
    device_routine_entry: Option<u64>,
    next_directive_asks_for_threads: bool,
    has_data_clause: bool,
}

/// Device code that may yet turn out to be a routine's.
struct KernelCandidate {
    kernel: CompiledKernel,
    entry: u64,
    is_announced: bool,
    /// It is then parallel even with no schedule to show it.
    directive_asks_for_threads: bool,
    /// The newest compute capability for which its registers were listed.
    capability: (u64, u64),
}

impl RoutineKernels {
    pub fn add(&mut self, PlacedMessage { message, entry, remark }: PlacedMessage, names: &mut Names) {
        match message {
            MinfoMessage::Kernel { is_announced, is_serial } => {
                if let Some(candidate) = self.candidate_of_entry(entry, remark, names) {
                    candidate.is_announced |= is_announced;
                    candidate.kernel.serial |= is_serial;
                }
            }
            MinfoMessage::Routine => {
                self.device_routine_entry = Some(entry);
                self.last_candidate_is_open = false;
            }
            MinfoMessage::Multicore => self.last_candidate_is_open = false,
            MinfoMessage::Directive => {
                self.next_directive_asks_for_threads =
                    contains(&remark.text, "target") && contains(&remark.text, "parallel");
            }
            MinfoMessage::Remark(RemarkKind::Data(_)) => self.has_data_clause = true,
            _ => {
                if let Some(candidate) = self.open_candidate() {
                    candidate.add_schedule(message, remark.location.line, names);
                }
            }
        }
    }

    fn open_candidate(&mut self) -> Option<&mut KernelCandidate> {
        if self.last_candidate_is_open { self.candidates.last_mut() } else { None }
    }

    /// The entry's candidate, which is begun if need be. The entry of a device routine has none.
    fn candidate_of_entry(&mut self, entry: u64, remark: &Remark, names: &Names) -> Option<&mut KernelCandidate> {
        if self.device_routine_entry == Some(entry) {
            return None;
        }
        if self.open_candidate().is_none_or(|candidate| candidate.entry != entry) {
            let Remark { location, routine, evidence, .. } = remark.clone();
            self.candidates.push(KernelCandidate {
                kernel: CompiledKernel { location, routine, evidence, ..CompiledKernel::default() },
                entry,
                is_announced: false,
                directive_asks_for_threads: std::mem::take(&mut self.next_directive_asks_for_threads),
                capability: (0, 0),
            });
            self.last_candidate_is_open = true;
            names.count_row();
        }
        self.candidates.last_mut()
    }

    pub fn finish(self) -> Vec<CompiledKernel> {
        let release_announces_kernels =
            self.candidates.iter().any(|candidate| candidate.is_announced && !candidate.kernel.serial);
        let mut kernels = Vec::new();
        for KernelCandidate { mut kernel, entry, is_announced, directive_asks_for_threads, .. } in self.candidates {
            let uses_blocks = kernel.loops.iter().any(|schedule| schedule.across_blocks);
            let uses_threads = kernel.loops.iter().any(|schedule| schedule.across_threads);
            // A `routine vector` is all device code from its first entry on, and has threads but no blocks or data.
            let is_vector_routine =
                entry == 1 && uses_threads && !uses_blocks && !self.has_data_clause && !directive_asks_for_threads;
            // Releases that announce their kernels also name the target once for each region.
            let only_names_target = release_announces_kernels && kernel.loops.is_empty();
            if !is_announced && (is_vector_routine || only_names_target) {
                continue;
            }
            if uses_blocks || uses_threads {
                kernel.serial = false;
            } else if !kernel.loops.is_empty() && !directive_asks_for_threads {
                kernel.serial = true;
            }
            kernels.push(kernel);
        }
        kernels
    }
}

impl KernelCandidate {
    fn add_schedule(&mut self, message: MinfoMessage, line: u32, names: &mut Names) {
        let kernel = &mut self.kernel;
        match message {
            MinfoMessage::Schedule { text, across_blocks, across_threads } => {
                kernel.loops.push(ScheduledLoop { line, schedule: names.name(text), across_blocks, across_threads });
                names.count_row();
            }
            MinfoMessage::Collapsed => {
                let outer = kernel.loops.last().cloned().unwrap_or_default();
                kernel.loops.push(ScheduledLoop { line, schedule: names.name("collapsed"), ..outer });
                names.count_row();
            }
            MinfoMessage::Registers { capability, registers, local_bytes } if capability >= self.capability => {
                self.capability = capability;
                kernel.registers = Some(registers);
                kernel.local_bytes = local_bytes;
            }
            _ => {}
        }
    }
}
