//! What `hot-kernel` says.

use offlens_model::{
    Name, Prose, code,
    units::{counted, factor, percent, seconds},
};

use super::{HostWaits, HotKernel, HotKernels, TimeBase};
use crate::{
    placement::Bound,
    rules::{
        Wording,
        kernels::checks::{Results, check_kernel_time},
        wording::phrases::{agree, if_some, kernels_with_verb, names, paragraph},
    },
};

/// Why the longest kernels matter.
pub const TUNING_SAVES_MOST_HERE: &str =
    "A change to a kernel can save only that kernel's time. So tuning saves the most in the longest kernels.";

/// The finding gives the advice for each bound that one of its kernels has, in this order.
const ADVICE_BY_BOUND: [(Bound, &str); 7] = [
    (
        Bound::Unknown,
        "Tell offlens which GPU ran the program, or measure both bytes and operations. That shows whether memory or \
         arithmetic limits the kernel.",
    ),
    (
        Bound::Memory,
        "If memory limits a kernel, make it move fewer bytes: reuse data, or fuse loops. Fuse loops only if no \
         iteration of the fused loop reads or writes what another iteration writes. A lower precision also helps, but \
         changes the results.",
    ),
    (
        Bound::Compute,
        "If instructions limit a kernel, make it do fewer operations. Compiler options such as `-ffast-math` change \
         the results.",
    ),
    (
        Bound::Cache,
        "If the caches limit a kernel, keep reused values in registers. Tiles in shared memory also help, if they \
         have no bank conflicts.",
    ),
    (
        Bound::Brief,
        "Fuse a very short kernel with its neighbours, because tuning saves little there. No iteration of the fused \
         kernel may read or write what another iteration writes.",
    ),
    (
        Bound::Latency,
        "Check the occupancy of a kernel that is far below both peaks. Also check that neighbouring threads use \
         neighbouring addresses.",
    ),
    (Bound::Underfilled, "Give more parallel work to a kernel that has few blocks."),
];

fn describe_kernel(kernel: &HotKernel) -> Prose {
    // These two readings are a grid and an estimated rate. The others bring their own first word.
    let with = if matches!(kernel.bound, None | Some(Bound::Underfilled)) { "with " } else { "" };
    let reading = if_some(kernel.reading.as_ref(), |reading| format!(", {with}{reading}"));
    let launches = counted(kernel.launches, "launch", "launches");
    format!("{} takes {} in {launches}{reading}.", code(&kernel.label), seconds(kernel.seconds))
}

fn describe_waits(waits: &HostWaits) -> Prose {
    let share = if_some(waits.share_of_run, |share| format!(" ({} of the run)", percent(share)));
    let time = seconds(waits.seconds);
    format!(
        "The CPU spends {time}{share} in synchronisation, where it waits for the GPU. That waiting is not a separate \
         cost, so it is not a saving."
    )
}

/// What `whole` gains if so many kernels take half their time.
pub fn describe_halving(kernels: usize, whole: &str, speedup: f64) -> Prose {
    let subject = agree(kernels, "this kernel", "these kernels");
    format!("If {subject} took half as long, the speedup of {whole} would be {}.", factor(speedup))
}

impl HotKernels {
    fn kernels_to_tune(&self) -> impl Iterator<Item = &HotKernel> {
        self.kernels.iter().filter(|kernel| kernel.is_left_to_tune)
    }
}

impl Wording for HotKernels {
    fn title(&self) -> Prose {
        let base = match self.share_of {
            TimeBase::WallTime => "the run",
            TimeBase::ProfiledLaunches => "the profiled time",
            TimeBase::IncompleteDeviceTime => "the GPU time that this log shows",
            TimeBase::KernelTime => "the kernel time",
            TimeBase::DeviceTime => "the GPU's time",
        };
        let labels = self.kernels.iter().map(|kernel| &kernel.label);
        format!("{} {} of {base}", kernels_with_verb(labels, "takes", "take"), percent(self.share))
    }

    fn detail(&self) -> Vec<Prose> {
        let whole = if self.share_of == TimeBase::WallTime { "the run" } else { "the measured GPU work" };
        let halving = describe_halving(self.kernels.len(), whole, self.speedup_if_halved);
        let mut detail = vec![paragraph(self.kernels.iter().map(describe_kernel).chain([halving]))];
        detail.extend(self.host_waits.as_ref().map(describe_waits));
        detail
    }

    fn why(&self) -> Option<Prose> {
        Some(TUNING_SAVES_MOST_HERE.into())
    }

    fn advice(&self) -> Prose {
        let mut sentences = Vec::new();
        if self.kernels.iter().any(|kernel| !kernel.from_library && !kernel.is_left_to_tune) {
            sentences.push("Begin with the other findings on these kernels.".into());
        }
        let command = &self.counters_command;
        if self.kernels_to_tune().any(|kernel| kernel.bound.is_none()) {
            sentences.push(format!(
                "Measure whether memory or arithmetic limits the kernel. Run `{command}`, and give its output to \
                 offlens."
            ));
        } else if self.kernels_to_tune().any(|kernel| kernel.lacks_fault_counters) {
            sentences.push(format!(
                "Measure whether some of the kernel's work is wasted. Run `{command}`, and give its output to \
                 offlens."
            ));
        }
        for (bound, advice) in ADVICE_BY_BOUND {
            if self.kernels_to_tune().any(|kernel| kernel.bound == Some(bound)) {
                sentences.push(advice.into());
            }
        }
        let in_libraries: Vec<Name> =
            self.kernels.iter().filter(|kernel| kernel.from_library).map(|kernel| kernel.label.clone()).collect();
        if !in_libraries.is_empty() {
            sentences.push(format!(
                "Call the library less often, with larger or batched problems. {} {} from a library, so you can \
                 change only your calls.",
                names(&in_libraries),
                agree(in_libraries.len(), "comes", "come")
            ));
        }
        paragraph(sentences)
    }

    /// Advice that only asks for a measurement changes nothing, so it has nothing to check.
    fn check(&self) -> Option<Prose> {
        let is_limit_known = |kernel: &HotKernel| kernel.bound.is_some_and(|bound| bound != Bound::Unknown);
        let asks_for_change =
            self.kernels_to_tune().any(is_limit_known) || self.kernels.iter().any(|kernel| kernel.from_library);
        asks_for_change.then(|| check_kernel_time(self.vendor, Results::AllMayRound))
    }
}
