//! What `low-occupancy` says.

use offlens_model::{
    Prose, Vendor, code,
    units::{count, percent},
};
use offlens_roofline::OccupancyLimit;

use super::{AllowedOccupancy, LimitedKernel, LimitedKernels, allowed::GpuInUse};
use crate::rules::{
    Wording,
    kernels::checks::{Results, check_kernel_time},
    wording::{
        compiler::{NOT_TIMED, target_of},
        phrases::{MAX_NAMED, describe_first, if_some, paragraph, several},
    },
};

impl AllowedOccupancy {
    /// "50% (4 of 8 waves per SIMD)".
    pub fn describe(&self) -> Prose {
        let (group, what) = match self.unit.is_amd() {
            true => (f64::from(self.unit.partitions()), "waves per SIMD"),
            false => (1.0, "warps per multiprocessor"),
        };
        let [warps, most] = [self.now.warps, self.now.max_warps].map(|warps| f64::from(warps) / group);
        format!("{} ({warps} of {most} {what})", percent(self.now.share()))
    }

    /// What limits the occupancy, for a table.
    pub fn name_of_limit(&self) -> &'static str {
        match self.now.limit {
            OccupancyLimit::Nothing => "",
            OccupancyLimit::BlockSize => "block size",
            OccupancyLimit::Registers { .. } => "registers",
            OccupancyLimit::SharedMemory { .. } => "shared memory",
            OccupancyLimit::RegistersAndSharedMemory => "registers and shared memory",
            OccupancyLimit::ScalarRegisters => "scalar registers",
        }
    }

    fn describe_next_step(&self) -> Prose {
        let Some(next) = self.at_next_step else { return Prose::new() };
        let (most, fewer, what) = match self.now.limit {
            OccupancyLimit::Registers { next_step } => {
                (next_step.into(), self.needs.registers.saturating_sub(next_step).into(), "registers")
            }
            OccupancyLimit::SharedMemory { next_step } => {
                (next_step, self.needs.shared_bytes.saturating_sub(next_step), "bytes")
            }
            _ => return Prose::new(),
        };
        format!(
            " With {} {what}, which is {} fewer, the occupancy would be {}.",
            count(most),
            count(fewer),
            percent(next.share())
        )
    }
}

impl LimitedKernel {
    fn describe(&self) -> Prose {
        let (allowed, needs) = (&self.allowed, self.allowed.needs);
        let kind = match &self.entry.amd {
            Some(amd) if amd.matrix_registers > Some(0) => "vector and matrix ",
            Some(_) => "vector ",
            None => "",
        };
        let registers = format!("{} {kind}registers in each thread", needs.registers);
        let lds = if allowed.unit.is_amd() { " (LDS)" } else { "" };
        let shared = format!("{} bytes of shared memory{lds} in each block", count(needs.shared_bytes));
        let cause = match allowed.now.limit {
            OccupancyLimit::Registers { .. } => registers,
            OccupancyLimit::SharedMemory { .. } => shared,
            _ => format!("{registers} and {shared}"),
        };
        format!(
            "{}{} uses {cause}. With blocks of {} threads, the occupancy can reach {}.{}",
            code(&self.label),
            if_some(self.share_of_kernel_time, |share| format!(" takes {} of the kernel time and", percent(share))),
            count(needs.threads.into()),
            allowed.describe(),
            allowed.describe_next_step()
        )
    }

    fn describe_gpu(&self) -> Prose {
        match &self.allowed.gpu {
            GpuInUse::Known(architecture) if self.allowed.unit.is_amd() => {
                format!("The figures are for this GPU, a {}.", code(architecture))
            }
            GpuInUse::Known(architecture) => {
                format!("The figures are for this GPU, which has compute capability {}.", code(architecture))
            }
            GpuInUse::Target => format!(
                "The figures are for the GPU that the program was compiled for, {}.",
                code(&target_of(&self.entry))
            ),
            GpuInUse::Inferred => format!(
                "The log does not name the GPU. The compiler's figures match a GPU such as `{}`.",
                self.allowed.unit.best_known_architecture()
            ),
        }
    }

    /// The second number of `__launch_bounds__` counts blocks in CUDA, and waves per SIMD in HIP.
    fn launch_bounds(&self) -> Option<Prose> {
        let allowed = &self.allowed;
        let next = allowed.at_next_step.filter(|_| matches!(allowed.now.limit, OccupancyLimit::Registers { .. }))?;
        let least = if allowed.unit.is_amd() { next.warps.div_ceil(allowed.unit.partitions()) } else { next.blocks };
        Some(format!("`__launch_bounds__({}, {least})`", allowed.needs.threads))
    }
}

impl Wording for LimitedKernels {
    fn title(&self) -> Prose {
        match &self.kernels[..] {
            [only] => format!(
                "The occupancy of {} is limited to {} by its {}",
                code(&only.label),
                percent(only.allowed.now.share()),
                only.allowed.name_of_limit()
            ),
            all => format!(
                "{} have a low occupancy, because of their registers or shared memory",
                several(all.len(), "kernel", "kernels")
            ),
        }
    }

    fn detail(&self) -> Vec<Prose> {
        let first = &self.kernels[0];
        let assumed =
            "The size of the blocks is assumed. Shared memory that the program adds at the launch is not counted.";
        let basis = [
            Some(first.describe_gpu()),
            self.kernels.iter().any(|kernel| kernel.allowed.is_block_assumed).then(|| assumed.into()),
            first.share_of_kernel_time.is_none().then(|| NOT_TIMED.into()),
        ];
        vec![
            describe_first(&self.kernels, MAX_NAMED, LimitedKernel::describe, |kernel| code(&kernel.label)),
            paragraph(basis.into_iter().flatten()),
        ]
    }

    fn why(&self) -> Option<Prose> {
        let why = "While some threads wait for memory, the GPU runs other threads. At a low occupancy, the GPU has \
                   few other threads to run. A low occupancy alone does not prove that the kernel is slow.";
        Some(why.into())
    }

    fn condition(&self) -> Option<Prose> {
        let condition = "The fix helps only a kernel that waits for memory. The kernel must be below both the peak \
                         memory bandwidth and the peak of arithmetic.";
        Some(condition.into())
    }

    fn advice(&self) -> Prose {
        let first = &self.kernels[0];
        let change = match first.launch_bounds() {
            Some(bounds) => format!(
                "Use fewer registers: unroll loops less, or move a large and rarely used branch into its own kernel. \
                 In CUDA or HIP, write {bounds} before the kernel's name to make the compiler use fewer registers. A \
                 launch with larger blocks then fails. The compiler may also spill registers, which can cost more \
                 time than the fix saves."
            ),
            None if matches!(first.allowed.now.limit, OccupancyLimit::SharedMemory { .. }) => {
                "Use smaller tiles in shared memory. If two shared arrays are never in use at the same time, let them \
                 use the same memory. Put a barrier between the two uses."
                    .into()
            }
            None => "Use smaller tiles, and unroll loops less. One more block fits only if the kernel uses both fewer \
                     registers and less shared memory."
                .into(),
        };
        format!("{change} Undo the change if the kernel becomes slower.")
    }

    fn action(&self) -> Option<Prose> {
        Some(format!("Try to raise the occupancy of {}", code(&self.kernels[0].label)))
    }

    fn check(&self) -> Option<Prose> {
        let vendor = if self.kernels[0].allowed.unit.is_amd() { Vendor::Amd } else { Vendor::Nvidia };
        Some(check_kernel_time(vendor, Results::SumsMayRound))
    }
}
