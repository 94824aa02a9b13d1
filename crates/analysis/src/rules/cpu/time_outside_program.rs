//! A flat profile in which communication, input and output, or waiting threads take much of the time.

use offlens_model::{
    CpuFunction, HostWork, Prose, RuleId,
    units::{factor, percent, seconds},
};

use crate::{
    cpu::speedup_from,
    flat_profile::{DeviceTimeByRegion, FlatProfile},
    rules::{
        About, Detection, LooksAt, Page, Rule, RuleContext, Wording, warning_if,
        wording::{
            host_work::{check_by_new_profile, rows_with_shares},
            phrases::if_some,
        },
    },
};

pub static COMMUNICATION_RULE: Rule = Rule {
    id: RuleId::new("communication-bound"),
    looks_at: LooksAt::TheRun,
    check: |context| Vec::from_iter(check(context, HostWork::Communication)),
};

pub static COMMUNICATION_PAGE: Page = Page {
    rule: COMMUNICATION_RULE.id.as_str(),
    what: "The ranks spend much of the run in MPI, or in a framework's routines that exchange data.",
    why: "A faster CPU or GPU does not shorten this time, so it limits the speedup of every other fix. Either the \
          ranks wait for a slower rank, or each rank has too little work for the number of its messages.",
    ignore_when: "The timer around the exchange also includes the wait for earlier kernels. Or you need the shortest \
                  possible run, however many nodes that takes.",
    fortran: [
        "\
call MPI_Allreduce(MPI_IN_PLACE, mass, 1, MPI_DOUBLE_PRECISION, MPI_SUM, comm)
call MPI_Allreduce(MPI_IN_PLACE, energy, 1, MPI_DOUBLE_PRECISION, MPI_SUM, comm)",
        "\
sums = [mass, energy]
call MPI_Allreduce(MPI_IN_PLACE, sums, 2, MPI_DOUBLE_PRECISION, MPI_SUM, comm)",
    ],
    c: [
        "\
exchange_halo(u);
update_interior(u, v);
update_edges(u, v);",
        "\
start_halo_exchange(u);
update_interior(u, v);   // reads no halo cell
finish_halo_exchange(u);
update_edges(u, v);",
    ],
};

pub static IO_RULE: Rule = Rule {
    id: RuleId::new("io-bound"),
    looks_at: LooksAt::TheRun,
    check: |context| Vec::from_iter(check(context, HostWork::InputOutput)),
};

pub static IO_PAGE: Page = Page {
    rule: IO_RULE.id.as_str(),
    what: "Reading and writing files take much of the run.",
    why: "A GPU does not shorten this time, so it limits the speedup of every other fix. Text takes much longer to \
          write than binary data. Many small writes take longer than one large write.",
    ignore_when: "The run is a short test, and your real runs do many more steps for each file.",
    fortran: [
        "\
do i = 1, n
  write (unit, *) u(i)
end do",
        "write (unit) u   ! opened with form=\"unformatted\"",
    ],
    c: ["for (int i = 0; i < n; i++) fprintf(file, \"%.17g\\n\", u[i]);", "fwrite(u, sizeof *u, n, file);"],
};

pub static THREADS_RULE: Rule = Rule {
    id: RuleId::new("idle-threads"),
    looks_at: LooksAt::TheRun,
    check: |context| Vec::from_iter(check(context, HostWork::ThreadRuntime)),
};

pub static THREADS_PAGE: Page = Page {
    rule: THREADS_RULE.id.as_str(),
    what: "Much of the CPU's time goes to threads that wait in the OpenMP runtime or another library of threads.",
    why: "A thread that waits does no work. Threads wait while one of them runs serial code, or when a loop is \
          divided unevenly. They also wait when there are more threads than cores. A profile adds up the time of all \
          threads, so it hides how long the serial code takes.",
    ignore_when: "The threads are idle by design, for example while one thread controls the GPU.",
    fortran: ["OMP_NUM_THREADS=128 srun -c 16 ./app", "OMP_NUM_THREADS=16 OMP_PLACES=cores srun -c 16 ./app"],
    c: ["#pragma omp parallel for", "#pragma omp parallel for schedule(dynamic, 16)"],
};

/// Judged: from this share on, the rest of the program can gain at most 5x, which a GPU would reach.
const MIN_SHARE: f64 = 0.2;
/// Judged: from this share on, the rest of the program can gain at most 3x.
const MIN_WARNING_SHARE: f64 = 1.0 / 3.0;
/// The finding names so many rows. Judged: they show which kind of call it is.
const NAMED_ROWS: usize = 3;
/// Judged: a row that is smaller than this beside the largest is not worth naming.
const MIN_SHARE_OF_LARGEST_ROW: f64 = 0.1;

struct TimeOutsideProgram {
    work: HostWork,
    share: f64,
    seconds: Option<f64>,
    /// If all else took no time.
    speedup_from_rest: f64,
    largest: Vec<CpuFunction>,
    /// The rows are timers of a program that launches kernels without waiting for them.
    may_hold_kernels: bool,
    uses_gpu: bool,
    /// The GPU works for this share of the run, which does not fit beside `share`.
    overlapping_gpu_share: Option<f64>,
}

fn check(context: &RuleContext, work: HostWork) -> Option<Detection> {
    let profile = FlatProfile::of(context.run)?;
    let share = profile.share_of(work);
    if share < MIN_SHARE {
        return None;
    }
    let largest_share = profile.rows_of(work).next()?.coverage;
    let may_hold_kernels = profile.basis.is_of_timers && profile.uses_gpu == Some(true);
    let gpu_share = profile.seconds.map(|seconds| (gpu_seconds_of_one_rank(context) / seconds).min(1.0));
    let facts = TimeOutsideProgram {
        work,
        share,
        seconds: profile.seconds.map(|seconds| seconds * share),
        speedup_from_rest: speedup_from(1.0 - share),
        largest: profile
            .rows_of(work)
            .filter(|row| row.coverage >= largest_share * MIN_SHARE_OF_LARGEST_ROW)
            .take(NAMED_ROWS)
            .cloned()
            .collect(),
        may_hold_kernels,
        uses_gpu: profile.uses_gpu == Some(true),
        overlapping_gpu_share: gpu_share.filter(|gpu_share| share - (1.0 - gpu_share) >= MIN_SHARE),
    };
    let is_certain =
        facts.overlapping_gpu_share.is_none() && profile.too_few_samples().is_none() && !profile.is_brief();
    let severity = warning_if(share >= MIN_WARNING_SHARE && is_certain);
    let about = About::evidence(facts.largest.iter().map(|row| &row.evidence));
    Some(Detection { stake: profile.stake(share), ..Detection::new(severity, about, facts) })
}

/// A process's lists are sums over the ranks that it covers, while its tree holds means.
fn gpu_seconds_of_one_rank(context: &RuleContext) -> f64 {
    let process = context.process;
    let in_lists = process.seconds_of_one_rank(process.device_seconds());
    in_lists + DeviceTimeByRegion::of(context.run).map_or(0.0, |work| work.seconds)
}

impl Wording for TimeOutsideProgram {
    fn title(&self) -> Prose {
        let what = match self.work {
            HostWork::Communication => "Communication takes",
            HostWork::ThreadRuntime => "Starting threads and waiting for them take",
            _ => "Input and output take",
        };
        let doubt = if self.overlapping_gpu_share.is_some() { ", but this is probably a wait for kernels" } else { "" };
        format!("{what} {} of the time{doubt}", percent(self.share))
    }

    fn detail(&self) -> Vec<Prose> {
        let mut detail = vec![format!(
            "{}The most time goes to {}.",
            if_some(self.seconds, |time| format!("This is {}. ", seconds(time))),
            rows_with_shares(&self.largest)
        )];
        if let Some(share) = self.overlapping_gpu_share {
            detail.push(format!(
                "The GPU works for {} of the run, so much of its work happens during these timers. The CPU probably \
                 waits there for kernels that it launched earlier.",
                percent(share)
            ));
        }
        detail
    }

    fn why(&self) -> Option<Prose> {
        Some(match self.work {
            _ if self.overlapping_gpu_share.is_some() => {
                "These timers then show the time of the kernels under another name.".into()
            }
            HostWork::ThreadRuntime => {
                "A thread that waits does no work. It waits for serial code, for a thread with more work, or for a \
                 free core. This profile adds up the time of all threads, so serial code is a larger part of the run \
                 than it seems here."
                    .into()
            }
            _ => format!(
                "Faster kernels or routines do not shorten this time. Even if all other work took no time, the \
                 speedup would be only {}.",
                factor(self.speedup_from_rest)
            ),
        })
    }

    fn condition(&self) -> Option<Prose> {
        (self.may_hold_kernels && self.overlapping_gpu_share.is_none()).then(|| {
            "These timers must not also wait for earlier kernels. To find out, synchronise the GPU before each timer \
             starts."
                .into()
        })
    }

    fn advice(&self) -> Prose {
        if self.overlapping_gpu_share.is_some() {
            return "Synchronise the GPU before each of these timers starts, and measure again.".into();
        }
        if self.work == HostWork::ThreadRuntime {
            return "Check that `OMP_NUM_THREADS` is not larger than the number of cores of each rank, and set \
                    `OMP_PLACES=cores`. Then time the run with half as many threads. If that run is not slower, \
                    profile the program with one thread. In that profile, look for large routines that have no \
                    parallel loop."
                .into();
        }
        if self.work == HostWork::InputOutput {
            return "Read and write whole arrays in binary form, and not value by value as text. Any program that \
                    reads these files must then read the new form. Also check whether you need the files this often."
                .into();
        }
        let gpu_aware = if self.uses_gpu {
            "Check that the program sends directly from the GPU's memory, which needs a GPU-aware MPI library. "
        } else {
            ""
        };
        format!(
            "{gpu_aware}Run the same input on half as many ranks, to find the cause. If that run takes much less than \
             twice as long, each rank has too little work. Then use fewer ranks, or send fewer and larger messages. \
             Otherwise look for ranks that arrive late, because waiting for them counts as communication."
        )
    }

    fn action(&self) -> Option<Prose> {
        let action = match self.work {
            HostWork::Communication => "Run on half as many ranks to find the cause",
            HostWork::ThreadRuntime => "Find out why the threads wait",
            _ => "Reduce the time for reading and writing files",
        };
        Some(action.into())
    }

    fn check(&self) -> Option<Prose> {
        match self.work {
            _ if self.overlapping_gpu_share.is_some() => Some(
                "If the CPU was waiting for kernels, these timers are now much shorter. Remove the synchronisation \
                 afterwards, because it can slow the program down."
                    .into(),
            ),
            HostWork::InputOutput => Some(
                "Profile the same input again. The time in input and output must fall. Read the new files back: they \
                 must contain the same values."
                    .into(),
            ),
            _ => check_by_new_profile("This share of the time must fall."),
        }
    }
}
