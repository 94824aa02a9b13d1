//! What `runtime-error` says of a defect that a checker such as compute-sanitizer saw.

use offlens_model::{Access, Defect, DefectKind, MemorySpace, Prose, code, units::count};

use super::{RunFailure, explanation::exact_bytes};
use crate::rules::{
    Wording,
    wording::phrases::{at_places, if_some, paragraph, times},
};

/// A global address below this is a null pointer with an index. Judged: no allocation lies so low.
const MIN_ADDRESS: u64 = 1 << 20;
/// An address this far from every allocation is the CPU's. Judged: it is a terabyte, which is more than a GPU has.
const MIN_DISTANCE_OF_HOST_ADDRESS: u64 = 1 << 40;

pub(super) struct CheckedDefect {
    pub defect: Defect,
    pub stops_kernel: bool,
    pub failure: RunFailure,
}

/// Whether the program's results may be right all the same.
pub fn spares_run(kind: DefectKind) -> bool {
    matches!(kind, DefectKind::Leak | DefectKind::Unused | DefectKind::PossibleRace | DefectKind::FailedQuery)
}

impl Wording for CheckedDefect {
    fn title(&self) -> Prose {
        let kernel = self.failure.kernel.as_ref().map_or("A kernel".into(), |name| code(name));
        let site = at_places(self.failure.location.as_slice());
        let verb = match self.defect.access {
            Some(Access::Read) => "reads",
            Some(Access::Write) => "writes",
            Some(Access::Atomic) => "atomically updates",
            None => "accesses",
        };
        let memory = match self.defect.space {
            Some(MemorySpace::Shared) => "shared memory",
            Some(MemorySpace::Local) => "local memory",
            Some(MemorySpace::Global) | None => "memory",
        };
        match self.defect.kind {
            DefectKind::OutOfBounds => format!("{kernel} {verb} {memory} out of bounds{site}"),
            DefectKind::Misaligned => format!("{kernel} {verb} {memory} at a misaligned address{site}"),
            DefectKind::InvalidAccess => format!("{kernel} {verb} {memory} that it is not allowed to use{site}"),
            DefectKind::Uninitialized if self.failure.kernel.is_none() => {
                "GPU memory is read before it is written".into()
            }
            DefectKind::Uninitialized => format!("{kernel} reads {memory} that was never written{site}"),
            DefectKind::Race => format!("{kernel} has a race on shared memory{site}"),
            DefectKind::PossibleRace => format!("{kernel} may have a race on shared memory{site}"),
            DefectKind::Barrier => format!("{kernel} uses a barrier wrongly{site}"),
            DefectKind::Aborted => format!("{kernel} stops at a failed check{site}"),
            DefectKind::StackOverflow => format!("{kernel} overflows its stack{site}"),
            DefectKind::BadFree => format!("{kernel} frees memory that is not allocated{site}"),
            DefectKind::Unused => "GPU memory is allocated and never written".into(),
            DefectKind::Leak => "GPU memory is never freed".into(),
            DefectKind::FailedCall | DefectKind::FailedQuery => "A CUDA call returned an error".into(),
            DefectKind::NotChecked => "The sanitizer could not check the program".into(),
            DefectKind::Other => {
                let kernel = if_some(self.failure.kernel.as_ref(), |name| format!(" in {}", code(name)));
                format!("The sanitizer found an error{kernel}{site}")
            }
        }
    }

    fn detail(&self) -> Vec<Prose> {
        let failure = &self.failure;
        let said = failure.message.as_ref().map(|message| format!("The sanitizer says {}.", code(message)));
        let other_line = self.defect.other_line.map(|line| format!("The other access is on line {line}."));
        let first = paragraph([said, self.describe_address(), other_line].into_iter().flatten());
        let repeats = match self.defect.bytes {
            Some(bytes) if self.defect.kind == DefectKind::Leak => {
                Some(format!("The leaks add up to {}.", exact_bytes(bytes)))
            }
            _ if failure.reports > 1 => Some(format!(
                "The sanitizer reports this error {}. The first report is shown here.",
                times(failure.reports)
            )),
            _ => None,
        };
        let ranks = failure.describe_ranks().filter(|_| !failure.ranks.is_empty());
        let echoes = "Errors of later calls, such as a failed launch, are only consequences of this one.";
        let echoes = self.stops_kernel.then(|| echoes.into());
        let lacks_line = failure.kernel.is_some() && failure.location.is_none();
        let line = lacks_line.then(|| "Build with `-lineinfo` (NVHPC: `-gpu=lineinfo`) to get the source line.".into());
        let second = paragraph([repeats, ranks, echoes, line].into_iter().flatten());
        [first, second].into_iter().filter(|text| !text.is_empty()).collect()
    }

    fn why(&self) -> Option<Prose> {
        let why = match self.defect.kind {
            DefectKind::Leak => "A leak in every step can fill the GPU's memory in a long run.",
            DefectKind::Unused => "The memory is wasted, or a kernel does not write all that it should.",
            DefectKind::PossibleRace => "If the race is real, the results can change from one run to the next.",
            DefectKind::FailedQuery => return None,
            DefectKind::FailedCall => "If the program ignores the error, it may continue with wrong data.",
            DefectKind::NotChecked => "This log therefore does not show whether the program is correct.",
            _ => "The results can be wrong, even in a run that seems to work without the sanitizer.",
        };
        Some(why.into())
    }

    fn action(&self) -> Option<Prose> {
        Some("Fix this error, and run the sanitizer again".into())
    }

    fn check(&self) -> Option<Prose> {
        (self.defect.kind != DefectKind::FailedQuery).then(|| {
            "Run the sanitizer again, with the same options and input. It must check the whole run, and no longer \
             print this message."
                .into()
        })
    }

    fn advice(&self) -> Prose {
        let advice = match self.defect.kind {
            DefectKind::OutOfBounds if self.is_null() => {
                "Check that the array was allocated on the GPU, and that the allocation succeeded."
            }
            DefectKind::OutOfBounds if self.is_host_address() => {
                "Copy the array to the GPU, and give the kernel the pointer to that copy. A pointer inside a \
                 structure or a derived type needs its own copy or mapping. If the pointer is right, check the index."
            }
            DefectKind::OutOfBounds if self.defect.space == Some(MemorySpace::Shared) => {
                "Compare the index with the size of the shared array, and with the bytes of shared memory that the \
                 launch asks for."
            }
            DefectKind::OutOfBounds | DefectKind::InvalidAccess => {
                "Compare the index with the array's size. Include the extra threads of the last block, and neighbours \
                 such as `i + 1`. If the index is right, check that the pointer points to GPU memory that is still \
                 allocated. Also check that the allocation's size was given in bytes."
            }
            DefectKind::Misaligned => {
                "Make the address a multiple of the size of the value. Look for a pointer that was cast to a wider \
                 type."
            }
            DefectKind::Uninitialized => "Fill the array, or copy it to the GPU, before it is read.",
            DefectKind::Race | DefectKind::PossibleRace => {
                "Put `__syncthreads()` between the two accesses, at a place that every thread of the block reaches. \
                 Within one warp, `__syncwarp()` is enough. Where several threads update one value, use an atomic \
                 operation."
            }
            DefectKind::Barrier => {
                "Move the barrier out of the branch. Every thread of the block, or every thread that the mask names, \
                 must reach the same barrier."
            }
            DefectKind::Aborted => {
                "Find the `assert` or the trap in the kernel, and the data that triggers it. Do not just remove the \
                 check."
            }
            DefectKind::StackOverflow => {
                "Replace the recursion with a loop, or make its local arrays smaller. Or give each thread more stack, \
                 with `cudaDeviceSetLimit(cudaLimitStackSize, BYTES)` (NVHPC: `NV_ACC_CUDA_STACKSIZE=BYTES`)."
            }
            DefectKind::BadFree => {
                "In a kernel, free only memory that `malloc` returned in a kernel. Free it once, and in only one \
                 thread."
            }
            DefectKind::Leak => {
                "Free the memory if the sanitizer's backtrace shows an allocation inside a loop. Otherwise the leak \
                 does no harm."
            }
            DefectKind::Unused => {
                "Allocate less memory, or check that the kernel which should fill the array writes all of it."
            }
            DefectKind::FailedQuery => {
                "Nothing to fix: libraries make this call to ask a question, and they expect the error. The option \
                 `--report-api-errors no` hides the message."
            }
            DefectKind::FailedCall => {
                "Find the call in the sanitizer's backtrace, and check its arguments. If a library makes the call and \
                 then continues, `--report-api-errors no` hides the message."
            }
            DefectKind::NotChecked => {
                "Check that the program runs and uses the GPU without the sanitizer. Use the sanitizer of the CUDA \
                 release that built the program. If a script or a launcher starts the program, add \
                 `--target-processes all`."
            }
            DefectKind::Other => "Read the sanitizer's whole output, and fix the first error in it.",
        };
        advice.into()
    }
}

impl CheckedDefect {
    fn is_null(&self) -> bool {
        self.defect.space == Some(MemorySpace::Global)
            && self.defect.address.is_some_and(|address| address < MIN_ADDRESS)
    }

    fn is_host_address(&self) -> bool {
        let distance =
            self.defect.address.zip(self.defect.allocation).map(|(address, [start, _])| address.abs_diff(start));
        distance >= Some(MIN_DISTANCE_OF_HOST_ADDRESS)
    }

    fn describe_address(&self) -> Option<Prose> {
        if self.defect.kind != DefectKind::OutOfBounds {
            return None;
        }
        if self.is_null() {
            return Some("The address is near zero, so the pointer is probably null.".into());
        }
        if self.is_host_address() {
            return Some("The address is far from all GPU memory, so it probably points to the CPU's memory.".into());
        }
        let (address, [start, end]) = self.defect.address.zip(self.defect.allocation)?;
        let size = end.saturating_sub(start);
        let (place, distance) = match (start.saturating_sub(address), address.checked_sub(end)) {
            (0, None) => ("inside".into(), 0),
            (0, Some(0)) => ("right at the end of".into(), 0),
            (0, Some(past)) => (format!("{} past the end of", exact_bytes(past)), past),
            (before, _) => (format!("{} before the start of", exact_bytes(before)), before),
        };
        let meaning = match self.defect.bytes {
            _ if distance > size => {
                " This distance is more than the allocation's size, so the pointer may be meant for another array."
                    .into()
            }
            Some(bytes) if address >= end && bytes > 0 && size % bytes == 0 => format!(
                " With elements of {}, this is index {} in an array of {} elements, counted from 0.",
                exact_bytes(bytes),
                count(address.saturating_sub(start) / bytes),
                count(size / bytes)
            ),
            _ => Prose::new(),
        };
        Some(format!("The access begins {place} the nearest allocation, which has {}.{meaning}", exact_bytes(size)))
    }
}
