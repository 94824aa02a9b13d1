//! Managed memory that moves on page faults.

use offlens_model::{
    CallKind, Cause, Clock, Direction, HostMemory, Language, Paging, ProgrammingModel, Prose, Range, RuleId, Timing,
    Transfer, Vendor,
    units::{bytes, counted, seconds},
};

use crate::rules::{
    About, Detection, Gain, LooksAt, Page, Rule, RuleContext, Wording,
    shared::{
        lists::{indices_where, saturating_sum},
        profiler_cost::unprofiled_faults,
    },
    warning_if,
    wording::{
        copies::check_with_new_log,
        directives::Dialect,
        phrases::{list, paragraph},
    },
};

pub static RULE: Rule = Rule { id: RuleId::new("unified-memory-faults"), looks_at: LooksAt::EachProcess, check };

pub static PAGE: Page = Page {
    rule: RULE.id.as_str(),
    what: "Page faults move managed memory between the CPU and the GPU, in small pieces.",
    why: "A kernel waits while the driver handles a page fault. The lost time is counted as kernel time, so the kernel \
          looks slow. Page faults reach only a small part of the link's bandwidth. If the CPU and the GPU use the same \
          pages in turn, those pages move again and again.",
    ignore_when: "The page faults happen only at the first use of the data, and the run is long. Or the data is larger \
                  than the GPU's memory.",
    fortran: [
        "\
call fill_on_host(u)
do concurrent (i = 1:n)
  u(i) = 2 * u(i)
end do",
        "\
do concurrent (i = 1:n)   ! fill it on the GPU
  u(i) = first_value(i)
end do
do concurrent (i = 1:n)
  u(i) = 2 * u(i)
end do",
    ],
    c: [
        "\
fill_on_host(u, n);
scale<<<blocks, threads>>>(u, n);",
        "\
fill_on_host(u, n);
#if CUDART_VERSION >= 13000
cudaMemLocation gpu = {cudaMemLocationTypeDevice, device};
cudaMemPrefetchAsync(u, n * sizeof *u, gpu, 0, 0);
#else
cudaMemPrefetchAsync(u, n * sizeof *u, device, 0);
#endif
scale<<<blocks, threads>>>(u, n);",
    ],
};

/// Migrations of this mean size are a prefetch's. Judged: a prefetch moves blocks of 2 MiB, and faults move less.
const MIN_PREFETCH_BYTES: f64 = 1e6;
/// Without sizes, migrations are a prefetch's if the longest takes less than this many times the shortest.
/// Judged: faults grow their pieces from 4 kB, so their times vary widely.
const MAX_PREFETCH_SPREAD: f64 = 1.5;
/// The shortest of those migrations must also take longer than this. Judged: a block of 2 MiB takes longer on PCIe.
const MIN_PREFETCH_SECONDS: f64 = 20e-6;
/// The share of the time above one bulk copy that a prefetch saves. Judged: some faults usually remain.
const GAIN_WITH_SIZES: Range = Range::new(0.5, 1.0, 1.0);
/// The share of all lost time that a prefetch saves. Judged: without sizes, the cost of a bulk copy is unknown.
const GAIN_WITHOUT_SIZES: Range = Range::new(0.0, 0.3, 0.8);
/// CUDA 13 runs on no GPU of a lower compute capability.
const OLDEST_CAPABILITY_OF_CUDA_13: f64 = 7.5;

struct PageFaults {
    /// Migrations that were made on demand.
    pieces: u64,
    size: Option<MigratedSize>,
    migration_seconds: f64,
    /// From a timeline: the migrations with the driver's time between them.
    burst_seconds: Option<f64>,
    are_migrations_timed: bool,
    paging: Paging,
    is_thrashing: bool,
    is_only_on_host: bool,
    has_prefetches: bool,
    /// CUDA 13 changed the arguments of a prefetch. No log shows the version, but an old GPU rules that one out.
    is_before_cuda_13: bool,
    dialect: Dialect,
}

struct MigratedSize {
    bytes: f64,
    bytes_per_piece: f64,
}

fn check(context: &mut RuleContext) -> Vec<Detection> {
    let process = context.process;
    let paging = process.paging.cloned().unwrap_or_default();
    let rows = indices_where(&process.transfers, is_migration_on_demand);
    let migrations: Vec<&Transfer> = rows.iter().map(|&row| &process.transfers[row]).collect();
    let pieces = saturating_sum(migrations.iter().map(|row| row.count));
    let has_gpu_faults = paging.gpu_fault_groups > Some(0);
    let is_thrashing = paging.thrashes > Some(0);
    let has_faults = has_gpu_faults || is_thrashing || paging.cpu_faults > Some(0);
    // A small array is prefetched in one small piece, which looks like a fault.
    let prefetches = saturating_sum(process.api_calls(CallKind::Prefetch).map(|call| call.count));
    if !has_faults && pieces <= prefetches {
        return Vec::new();
    }

    let claimed: Vec<Gain> = rows.iter().map(|&row| context.claim_copies(row, 1.0)).collect();
    let migration_seconds: f64 = claimed.iter().map(|gain| gain.seconds.estimate).sum();
    let burst_seconds = process.fault_burst_seconds().filter(|_| !rows.is_empty());
    let lost_seconds = burst_seconds.unwrap_or(migration_seconds.max(paging.gpu_fault_seconds.unwrap_or(0.0)));
    let migrated_bytes: Option<f64> = migrations.iter().map(|row| row.bytes.map(|bytes| bytes as f64)).sum();
    let saved_seconds = match migrated_bytes {
        Some(_) if burst_seconds.is_some() => {
            let bulk_seconds = seconds_in_bulk(context, &migrations).estimate;
            unprofiled_faults(pieces, lost_seconds).map(|lost| (lost - bulk_seconds).max(0.0)) * GAIN_WITH_SIZES
        }
        Some(_) => seconds_in_bulk(context, &migrations).taken_from(lost_seconds) * GAIN_WITH_SIZES,
        None => GAIN_WITHOUT_SIZES * lost_seconds,
    };
    let gain = Gain { seconds: saved_seconds, ..claimed.into_iter().sum() };

    let mut about = About::copies(process, &rows);
    about.evidence.push(paging.evidence.clone());
    let size = match migrated_bytes {
        Some(bytes) if pieces > 0 => Some(MigratedSize { bytes, bytes_per_piece: bytes / pieces as f64 }),
        _ => None,
    };
    let facts = PageFaults {
        pieces,
        size,
        migration_seconds,
        burst_seconds,
        are_migrations_timed: migrations.iter().all(|row| row.time.is_some()),
        paging,
        is_thrashing,
        is_only_on_host: pieces > 0
            && !has_gpu_faults
            && migrations.iter().all(|row| row.direction == Direction::ToHost),
        has_prefetches: process.api_calls(CallKind::Prefetch).next().is_some(),
        is_before_cuda_13: compute_capability(context).is_some_and(|found| found < OLDEST_CAPABILITY_OF_CUDA_13),
        dialect: context.dialect(),
    };
    let severity = warning_if(gain.saves_time() || is_thrashing);
    vec![Detection { gain, stake: lost_seconds, ..Detection::new(severity, about, facts) }]
}

fn compute_capability(context: &RuleContext) -> Option<f64> {
    let in_table = context.analysis.machine.device().map(|device| device.architecture);
    context.analysis.run.device.architecture.as_deref().or(in_table)?.parse().ok()
}

fn is_migration_on_demand(row: &Transfer) -> bool {
    row.cause == Cause::Migration && !looks_like_prefetch(row)
}

fn looks_like_prefetch(row: &Transfer) -> bool {
    if let Some(bytes) = row.bytes {
        return bytes as f64 / row.count.max(1) as f64 >= MIN_PREFETCH_BYTES;
    }
    let Some(Timing { min: Some(shortest), max: Some(longest), .. }) = row.time else { return false };
    longest < MAX_PREFETCH_SPREAD * shortest && shortest > MIN_PREFETCH_SECONDS
}

/// The time of the same bytes as one pinned copy for each row.
fn seconds_in_bulk(context: &RuleContext, migrations: &[&Transfer]) -> Range {
    let one_copy = |row: &&Transfer| {
        let direction = if row.direction == Direction::ToDevice { Direction::ToDevice } else { Direction::ToHost };
        context.analysis.machine.copy(row.bytes.unwrap_or(0) as f64, direction, HostMemory::Pinned, Clock::Device)
    };
    migrations.iter().map(one_copy).sum()
}

impl PageFaults {
    fn describe_migrations(&self) -> Option<Prose> {
        let estimated = if self.are_migrations_timed { "" } else { "an estimated " };
        let time = format!("{estimated}{}", seconds(self.migration_seconds));
        match &self.size {
            Some(size) => Some(format!(
                "Page faults move {}, in pieces of {} on average. That takes {time}.",
                bytes(size.bytes),
                bytes(size.bytes_per_piece)
            )),
            None if self.pieces > 0 => Some(format!("Moving the pages takes {time}.")),
            None => None,
        }
    }

    fn describe_events(&self) -> Option<Prose> {
        let describe = |number: Option<u64>, singular, plural| {
            number.filter(|&number| number > 0).map(|number| counted(number, singular, plural))
        };
        let events = [
            describe(self.paging.gpu_fault_groups, "GPU fault or group of faults", "GPU faults or groups of faults"),
            describe(self.paging.cpu_faults, "CPU fault", "CPU faults"),
            describe(self.paging.thrashes, "thrashing event", "thrashing events"),
        ];
        if events.iter().all(Option::is_none) {
            return None;
        }
        Some(format!("The log counts {}.", list(events.into_iter().flatten())))
    }
}

impl Wording for PageFaults {
    fn title(&self) -> Prose {
        if self.is_thrashing {
            "The CPU and the GPU take the same managed memory from each other again and again".into()
        } else if self.pieces == 0 {
            "Page faults move managed memory between the CPU and the GPU".into()
        } else {
            format!("Page faults move managed memory in {}", counted(self.pieces, "piece", "pieces"))
        }
    }

    fn detail(&self) -> Vec<Prose> {
        let mut sentences = Vec::new();
        sentences.extend(self.describe_migrations());
        sentences.extend(self.describe_events());
        if let Some(stalled) = self.burst_seconds {
            sentences.push(format!(
                "The driver also works between the pieces. In all, the kernels and the CPU wait {}.",
                seconds(stalled)
            ));
        } else if let Some(waited) = self.paging.gpu_fault_seconds {
            sentences
                .push(format!("Kernels wait {} for pages. That waiting is counted as kernel time.", seconds(waited)));
        }
        if self.is_thrashing {
            sentences.push(
                "Thrashing means that the CPU and the GPU both use the same pages, so those pages move many times."
                    .into(),
            );
        }
        vec![paragraph(sentences)]
    }

    fn why(&self) -> Option<Prose> {
        Some(
            "At each page fault, the kernel or the CPU stops until the driver has moved the page. Many small pieces \
             take much longer than one large copy."
                .into(),
        )
    }

    fn condition(&self) -> Option<Prose> {
        let user = if self.is_only_on_host { "the CPU" } else { "each kernel" };
        Some(format!("You must know in advance which arrays {user} needs."))
    }

    fn advice(&self) -> Prose {
        let api = self.dialect.api_prefix();
        if self.is_only_on_host {
            format!(
                "Prefetch the results to the CPU with `{api}MemPrefetchAsync`, before the CPU reads them. Only the CPU \
                 causes page faults here. If the CPU needs only a sum or a maximum, compute that in a kernel instead."
            )
        } else if self.has_prefetches {
            "Prefetch the whole of every array, and prefetch an array again after the CPU has used it. The program \
             already prefetches some data, but not all the data that moves."
                .into()
        } else {
            format!(
                "Prefetch each array with `{api}MemPrefetchAsync` before its first kernel, or initialise the array in \
                 a kernel. Do not let the CPU use the array between kernels."
            )
        }
    }

    fn action(&self) -> Option<Prose> {
        Some("Prefetch the managed memory".into())
    }

    fn check(&self) -> Option<Prose> {
        check_with_new_log("fewer page faults, and less time for moving pages")
    }

    /// The placeholders are in angle brackets, so that they cannot compile.
    fn snippet(&self, dialect: Dialect) -> Option<String> {
        let is_c_or_cpp = dialect.language == Some(Language::C)
            || matches!(dialect.model, Some(ProgrammingModel::Cuda | ProgrammingModel::Hip | ProgrammingModel::Kokkos));
        let is_fortran = dialect.language == Some(Language::Fortran);
        if is_fortran || !is_c_or_cpp || (self.has_prefetches && !self.is_only_on_host) {
            return None;
        }
        let api = dialect.api_prefix();
        let (opening, device, location, closing) = if self.is_only_on_host {
            let opening = "// after the last kernel, before the CPU reads the array\n".to_owned();
            let closing = format!("\n{api}DeviceSynchronize();");
            (opening, format!("{api}CpuDeviceId"), "cudaMemLocationTypeHost, 0", closing)
        } else {
            let opening = format!(
                "// after the CPU has written the array, before the kernel\nint prefetch_gpu;\n\
                 {api}GetDevice(&prefetch_gpu);\n"
            );
            (opening, "prefetch_gpu".into(), "cudaMemLocationTypeDevice, prefetch_gpu", String::new())
        };
        let by_number = format!("{api}MemPrefetchAsync(<array>, <bytes>, {device}, 0);");
        if dialect.vendor == Vendor::Amd || self.is_before_cuda_13 {
            return Some(format!("{opening}{by_number}{closing}"));
        }
        Some(format!(
            "{opening}#if CUDART_VERSION >= 13000\nstruct cudaMemLocation prefetch_place = {{{location}}};\n\
             cudaMemPrefetchAsync(<array>, <bytes>, prefetch_place, 0, 0);\n#else\n{by_number}\n#endif{closing}"
        ))
    }

    fn assumption(&self) -> Prose {
        if self.burst_seconds.is_some() {
            return "The estimate starts from the measured time of waiting for pages. It subtracts the profiler's own \
                    cost, and the time of one large copy of the same data."
                .into();
        }
        "The estimate starts from the time of the page faults or the time of moving the pages, whichever is longer. It \
         subtracts the time of one large copy of the same data."
            .into()
    }
}
