//! Large copies that run well below the rate of the link.

use offlens_model::{
    Cause, Clock, Direction, HostMemory, ProgrammingModel, Prose, Range, RuleId, Toolchain, Vendor, commands,
    units::{bytes, rate},
};

use crate::{
    cost::sizes,
    rules::{
        About, Detection, Gain, LooksAt, Page, Resource, Rule, RuleContext, Wording, warning_if,
        wording::{
            copies::check_with_new_log,
            directives::Dialect,
            phrases::{copies_noun, list, paragraph},
        },
    },
};

pub static RULE: Rule = Rule { id: RuleId::new("slow-link"), looks_at: LooksAt::EachProcess, check };

pub static PAGE: Page = Page {
    rule: RULE.id.as_str(),
    what: "Large copies are much slower than the link allows for their size.",
    why: "Ordinary CPU memory is pageable. The driver first copies such memory into a pinned buffer of its own, so one \
          CPU core limits the speed. A download into memory that the program has never used also causes page faults. \
          If copies of pinned memory are slow, the process runs on cores that are far from its GPU, or it shares the \
          link.",
    ignore_when: "The program copies the data only once, because pinning a buffer takes about as long as one slow \
                  copy. Also ignore the finding if offlens assumes the wrong link. In that case, choose the right GPU \
                  and link.",
    fortran: [
        "\
real(8), allocatable :: u(:)
allocate(u(n))
!$acc update device(u)",
        "\
real(8), allocatable, pinned :: u(:)   ! CUDA Fortran
allocate(u(n))
!$acc update device(u)",
    ],
    c: [
        "\
double *u = malloc(size);
cudaMemcpy(d_u, u, size, cudaMemcpyHostToDevice);",
        "\
double *u;
cudaMallocHost((void **)&u, size);
cudaMemcpy(d_u, u, size, cudaMemcpyHostToDevice);",
    ],
};

/// Only copies of this size show the link's rate. Judged: the fixed cost of a copy dominates smaller ones.
const MIN_LARGE_BYTES: f64 = 1e6;
/// Copies are slow if they take this many times the model's time for pinned memory.
/// Judged: it leaves a margin for the error of the model.
const MIN_SLOWDOWN: f64 = 1.3;
/// From this many copies in a row of the transfers on, their buffer is taken to be reused.
/// Judged: pinning costs about one slow copy, which ten copies repay well.
const MIN_COPIES_OF_REUSED_BUFFER: f64 = 10.0;
/// The share of the gain that remains for buffers that are not reused. Judged: pinning them may cost all of it.
const GAIN_WITHOUT_REUSE: Range = Range::new(0.0, 0.5, 1.0);
/// Without reuse, the gain must be this share of the run to warn. Judged: it is less sure than other gains.
const MIN_WARNING_SHARE_WITHOUT_REUSE: f64 = 0.05;
/// A slower upload is not explained by pageable memory. Judged: any host copies more bytes a second than this.
const MIN_PAGEABLE_RATE: f64 = 1e9;
/// Downloads under this share of the uploads' rate point to untouched memory.
/// Judged: pageable memory alone slows both directions about equally.
const MAX_RATE_SHARE_OF_FIRST_TOUCH: f64 = 0.6;
/// Where no upload is slow, this share of the pinned rate stands in for theirs.
/// Judged: pageable memory usually reaches about half.
const PAGEABLE_SHARE_OF_PINNED_RATE: f64 = 0.5;

struct SlowLink {
    /// Uploads come before downloads.
    directions: Vec<SlowDirection>,
    cause: SlowLinkCause,
    is_link_known: bool,
    /// The cure is to pin buffers that are copied only a few times.
    is_pinning_doubtful: bool,
    /// NVHPC's flag for pinning also turns managed memory off, so the program must not use any.
    can_pin_by_flag: bool,
    dialect: Dialect,
}

/// The slow copies of one direction. The rates are bytes per second.
#[derive(Clone, Copy)]
struct SlowDirection {
    direction: Direction,
    bytes: f64,
    achieved_rate: f64,
    pinned_rate: Range,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum SlowLinkCause {
    /// The GPU is not in the table, so the rate may be normal.
    UnknownDevice,
    SlowDespitePinning,
    TooSlowForPageable,
    UntouchedDestination,
    StagedByRuntime,
    KnownPageable,
    LikelyPageable,
}

impl SlowLinkCause {
    fn is_cured_by_pinning(self) -> bool {
        matches!(self, Self::UntouchedDestination | Self::StagedByRuntime | Self::KnownPageable | Self::LikelyPageable)
    }
}

/// The large copies in one row of the process's transfers.
#[derive(Default)]
struct LargeCopies {
    row: usize,
    count: f64,
    bytes: f64,
    seconds: f64,
    seconds_if_pinned: Range,
}

fn check(context: &mut RuleContext) -> Vec<Detection> {
    let (process, machine) = (context.process, &context.analysis.machine);
    let large = (0..process.transfers.len()).filter_map(|row| large_copies_in(context, row));
    let slow: Vec<LargeCopies> = large.filter(|copies| is_slow(context, copies)).collect();
    if slow.is_empty() || machine.unified() {
        return Vec::new();
    }
    let uploads = sum_direction(context, &slow, Direction::ToDevice);
    let downloads = sum_direction(context, &slow, Direction::ToHost);

    let cause = likely_cause(context, &slow, uploads, downloads);
    let is_pinning_doubtful = cause.is_cured_by_pinning()
        && !process.copies_in_every_step()
        && slow.iter().all(|copies| copies.count < MIN_COPIES_OF_REUSED_BUFFER);

    let mut gain = Gain::default();
    let mut is_serious = false;
    if cause != SlowLinkCause::UnknownDevice {
        gain = slow.iter().map(|copies| claim_speedup(context, copies)).sum();
        is_serious = gain.saves_time();
    }
    if is_pinning_doubtful {
        gain = gain * GAIN_WITHOUT_REUSE;
        is_serious = gain.seconds.estimate >= MIN_WARNING_SHARE_WITHOUT_REUSE * context.costs.whole();
    }
    let facts = SlowLink {
        directions: uploads.into_iter().chain(downloads).collect(),
        cause,
        is_link_known: machine.link().is_some(),
        is_pinning_doubtful,
        can_pin_by_flag: context.analysis.run.toolchain == Some(Toolchain::Nvhpc)
            && process.paging.is_none()
            && process.transfers.iter().all(|row| row.cause != Cause::Migration),
        dialect: context.dialect(),
    };
    let rows: Vec<usize> = slow.iter().map(|copies| copies.row).collect();
    vec![Detection { gain, ..Detection::new(warning_if(is_serious), About::copies(process, &rows), facts) }]
}

fn large_copies_in(context: &RuleContext, index: usize) -> Option<LargeCopies> {
    let row = &context.process.transfers[index];
    let is_timed = row.time.is_some() || context.process.flow(row.direction).matched;
    if !is_timed || row.direction == Direction::Other || row.cause == Cause::Migration || row.bundled {
        return None;
    }
    let mut large = LargeCopies { row: index, ..LargeCopies::default() };
    for (size, copies) in sizes(row).filter(|&(size, _)| size >= MIN_LARGE_BYTES) {
        let pinned = context.analysis.machine.copy(size, row.direction, HostMemory::Pinned, Clock::Device);
        large.count += copies;
        large.bytes += size * copies;
        large.seconds_if_pinned = large.seconds_if_pinned + pinned * copies;
    }
    if large.count == 0.0 {
        return None;
    }
    let large_bins = row.sizes.iter().filter(|bin| bin.bytes as f64 >= MIN_LARGE_BYTES * bin.count as f64);
    large.seconds = large_bins.map(|bin| bin.seconds).sum();
    // What was not timed copy by copy, such as staging, is shared out in proportion to the bytes.
    let timed_seconds: f64 = row.sizes.iter().map(|bin| bin.seconds).sum();
    let other_seconds = (context.costs.copy_device[index].estimate - timed_seconds).max(0.0);
    large.seconds += other_seconds * large.bytes / row.bytes?.max(1) as f64;
    Some(large)
}

/// Copies are compared with the slow end of the model's range, unless the log shows pageable memory on a known link.
fn is_slow(context: &RuleContext, copies: &LargeCopies) -> bool {
    let is_pageable = context.process.transfers[copies.row].memory == Some(HostMemory::Pageable);
    let expected_seconds = if is_pageable && context.analysis.machine.link().is_some() {
        copies.seconds_if_pinned.estimate
    } else {
        copies.seconds_if_pinned.high
    };
    copies.seconds > MIN_SLOWDOWN * expected_seconds
}

fn sum_direction(context: &RuleContext, slow: &[LargeCopies], direction: Direction) -> Option<SlowDirection> {
    let rows = slow.iter().filter(|copies| context.process.transfers[copies.row].direction == direction);
    let bytes: f64 = rows.clone().map(|copies| copies.bytes).sum();
    if bytes <= 0.0 {
        return None;
    }
    let seconds: f64 = rows.clone().map(|copies| copies.seconds).sum();
    let pinned: Range = rows.map(|copies| copies.seconds_if_pinned).sum();
    let pinned_rate = Range::new(bytes / pinned.high, bytes / pinned.estimate, bytes / pinned.low);
    Some(SlowDirection { direction, bytes, achieved_rate: bytes / seconds, pinned_rate })
}

fn likely_cause(
    context: &RuleContext,
    slow: &[LargeCopies],
    uploads: Option<SlowDirection>,
    downloads: Option<SlowDirection>,
) -> SlowLinkCause {
    let all_use = |memory| slow.iter().all(|copies| context.process.transfers[copies.row].memory == Some(memory));
    if context.analysis.machine.is_unheard_of() {
        SlowLinkCause::UnknownDevice
    } else if all_use(HostMemory::Pinned) && slow.iter().any(|copies| is_slow_by_staging(context, copies)) {
        SlowLinkCause::StagedByRuntime
    } else if all_use(HostMemory::Pinned) {
        SlowLinkCause::SlowDespitePinning
    } else if uploads.is_some_and(|uploads| uploads.achieved_rate < MIN_PAGEABLE_RATE) {
        SlowLinkCause::TooSlowForPageable
    } else if downloads.is_some_and(|downloads| looks_like_first_touch(downloads, uploads)) {
        SlowLinkCause::UntouchedDestination
    } else if all_use(HostMemory::Pageable) {
        SlowLinkCause::KnownPageable
    } else {
        SlowLinkCause::LikelyPageable
    }
}

/// An offload runtime copies pageable arrays through pinned buffers of its own, so the profiler calls them pinned.
fn is_slow_by_staging(context: &RuleContext, copies: &LargeCopies) -> bool {
    let on_device = context.process.transfers[copies.row].time.map(|time| time.seconds);
    on_device.is_some_and(|on_device| context.costs.copy_device[copies.row].estimate > MIN_SLOWDOWN * on_device)
}

fn looks_like_first_touch(downloads: SlowDirection, uploads: Option<SlowDirection>) -> bool {
    let pageable_rate = match uploads {
        Some(uploads) => uploads.achieved_rate,
        None => downloads.pinned_rate.low * PAGEABLE_SHARE_OF_PINNED_RATE,
    };
    downloads.achieved_rate < MAX_RATE_SHARE_OF_FIRST_TOUCH * pageable_rate
}

/// Speeds up the copies that earlier findings leave. It claims the top of the range, and scales the seconds back.
fn claim_speedup(context: &mut RuleContext, copies: &LargeCopies) -> Gain {
    let row_seconds = context.costs.copy_device[copies.row].estimate;
    let saved_share = copies.seconds_if_pinned.taken_from(copies.seconds) * (1.0 / row_seconds);
    let unclaimed = context.unclaimed_share(Resource::Copy(copies.row));
    context.claim_copies(copies.row, unclaimed * saved_share.high) * (saved_share * (1.0 / saved_share.high))
}

impl SlowLink {
    fn describe_direction(&self, slow: &SlowDirection) -> Prose {
        let pinned_rate = if self.is_link_known {
            format!("about {}", rate(slow.pinned_rate.estimate))
        } else {
            format!("at least {} on each link that offlens assumes", rate(slow.pinned_rate.low))
        };
        format!(
            "The program moves {} in large {}, at {}. With pinned memory, such copies reach {pinned_rate}.",
            bytes(slow.bytes),
            copies_noun(slow.direction),
            rate(slow.achieved_rate)
        )
    }

    fn describe_cause(&self) -> &'static str {
        match self.cause {
            SlowLinkCause::UnknownDevice => {
                "offlens does not know this GPU. The GPU may have an older or narrower link, for which this bandwidth \
                 is normal. Choose the link, so that offlens can judge the bandwidth and estimate a saving."
            }
            SlowLinkCause::SlowDespitePinning => {
                "The memory is already pinned, so there are three likely causes. The process may run on another NUMA \
                 node than its GPU. Several ranks may share the link. Or the link may use only some of its lanes."
            }
            SlowLinkCause::TooSlowForPageable => {
                "These copies are too slow even for pageable memory. The link probably uses only a few of its lanes, \
                 or is shared."
            }
            SlowLinkCause::UntouchedDestination => {
                "The arrays are probably in pageable memory on the CPU. Such slow downloads also suggest that the \
                 program has never used the destination before. In that case, page faults happen during the copy."
            }
            SlowLinkCause::StagedByRuntime => {
                "The CPU uses much of this time to move the data through a pinned buffer of the runtime."
            }
            SlowLinkCause::KnownPageable => "The log shows that the arrays are in pageable memory on the CPU.",
            SlowLinkCause::LikelyPageable => "The arrays are probably in pageable memory on the CPU.",
        }
    }

    fn how_to_pin(&self) -> &'static str {
        match self.dialect.model {
            Some(ProgrammingModel::PyTorch) => {
                "Give the `DataLoader` the argument `pin_memory=True`, or create a tensor with `pin_memory=True` and \
                 reuse it."
            }
            Some(ProgrammingModel::Kokkos) => "Put the CPU's copy of each view in `Kokkos::SharedHostPinnedSpace`.",
            Some(ProgrammingModel::OpenMp) if self.dialect.vendor == Vendor::Intel => {
                "Allocate them with `omp_target_alloc_host`, or call `ompx_target_register_host_pointer` on them once."
            }
            _ if self.dialect.vendor == Vendor::Intel => {
                "Allocate them with `sycl::malloc_host`, or in Level Zero with `zeMemAllocHost`."
            }
            _ if self.dialect.vendor == Vendor::Amd => {
                "Allocate them with `hipHostMalloc`, or call `hipHostRegister` on them once."
            }
            Some(ProgrammingModel::OpenAcc | ProgrammingModel::OpenMp) if self.can_pin_by_flag => {
                "Compile with `-gpu=mem:separate:pinnedalloc` (before NVHPC 24.5, with `-gpu=pinned`), or call \
                 `cudaHostRegister` on the arrays once."
            }
            Some(ProgrammingModel::OpenAcc | ProgrammingModel::OpenMp) => "Call `cudaHostRegister` on the arrays once.",
            _ => "Allocate them with `cudaMallocHost`, or call `cudaHostRegister` on them once.",
        }
    }
}

impl Wording for SlowLink {
    fn title(&self) -> Prose {
        let describe =
            |slow: &SlowDirection| format!("{} reach {}", copies_noun(slow.direction), rate(slow.achieved_rate));
        format!("Large copies are slow: {}", list(self.directions.iter().map(describe)))
    }

    fn detail(&self) -> Vec<Prose> {
        vec![paragraph(self.directions.iter().map(|slow| self.describe_direction(slow))), self.describe_cause().into()]
    }

    fn why(&self) -> Option<Prose> {
        let why = if self.cause.is_cured_by_pinning() {
            "Data in pageable memory is copied twice: once by the CPU, through a pinned buffer, and once over the \
             link. So one CPU core limits the speed."
        } else {
            "With a lower bandwidth, every large copy takes longer, even if the program needs that copy."
        };
        Some(why.into())
    }

    fn condition(&self) -> Option<Prose> {
        if self.cause.is_cured_by_pinning() {
            return Some(
                "The program must pin each buffer once and reuse it, or allocate the buffer as pinned memory from the \
                 start."
                    .into(),
            );
        }
        Some("The saving is possible only if the link can reach its usual bandwidth on this node.".into())
    }

    fn advice(&self) -> Prose {
        if !self.cause.is_cured_by_pinning() {
            return format!(
                "Check the speed and the width of the link with `{}`. Run that command while the program runs, because \
                 an idle link reduces its speed. Also bind each rank to the NUMA node of its GPU. `{}` shows which \
                 NUMA node that is.",
                commands::link_width(self.dialect.vendor),
                commands::cores_near_gpu(self.dialect.vendor)
            );
        }
        let mut advice = format!("Put the CPU's arrays in pinned memory. {}", self.how_to_pin());
        if self.cause == SlowLinkCause::UntouchedDestination {
            advice += " If you cannot pin the memory, write to the destination once before the first download, and \
                       reuse it.";
        }
        advice
            + " With pinned memory, an asynchronous copy returns before it has finished. So wait for the copy before \
               the CPU uses the array."
    }

    fn action(&self) -> Option<Prose> {
        Some(if self.cause.is_cured_by_pinning() { "Use pinned memory" } else { "Check the speed of the link" }.into())
    }

    fn check(&self) -> Option<Prose> {
        check_with_new_log("the same copies in less time")
    }

    fn assumption(&self) -> Prose {
        let doubt = if self.is_pinning_doubtful {
            " There are only a few such copies, and pinning takes time too. So the estimate is half of that difference."
        } else {
            ""
        };
        format!(
            "The saving is at most the measured time of the large copies, minus the time that a model gives for pinned \
             memory.{doubt}"
        )
    }
}
