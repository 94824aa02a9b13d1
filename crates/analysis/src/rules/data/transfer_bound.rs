//! Runs in which copies take more of the GPU's time than kernels do.

use offlens_model::{
    Cause, Direction, HostMemory, ProgrammingModel, Prose, Range, RuleId, TimeSplit, Timing,
    units::{count, counted, percent, seconds},
};

use crate::{
    order::largest_first,
    rules::{
        About, CopyPricing, Detection, Gain, LooksAt, Page, Resource, Rule, RuleContext, Wording,
        shared::lists::{indices_where, saturating_sum},
        warning_if,
        wording::{
            copies::{check_with_new_log, keep_on_gpu},
            phrases::checklist,
        },
    },
    run::Process,
};

pub static RULE: Rule = Rule { id: RuleId::new("transfer-bound"), looks_at: LooksAt::EachProcess, check };

pub static PAGE: Page = Page {
    rule: RULE.id.as_str(),
    what: "Copies between the CPU and the GPU take more of the GPU's time than the kernels do.",
    why: "Faster kernels would make the run only a little shorter. To save time, the program must copy less. Keep the \
          data on the GPU from one kernel to the next. Move the CPU's code between the kernels to the GPU, even if \
          that code is fast.",
    ignore_when: "The log is from a short test, and your real runs are longer. Copies that happen only at the start \
                  and at the end matter less when a run has more steps.",
    fortran: [
        "\
do step = 1, steps
  call flux(u, f)     ! uploads u and downloads f
  call update(u, f)   ! on the CPU
end do",
        "\
!$acc data copy(u) create(f)
do step = 1, steps
  call flux(u, f)
  call update(u, f)   ! now a kernel too
end do
!$acc end data",
    ],
    c: [
        "\
for (int step = 0; step < steps; step++) {
  cudaMemcpy(d_u, u, size, cudaMemcpyHostToDevice);
  advance<<<blocks, threads>>>(d_u);
  cudaMemcpy(u, d_u, size, cudaMemcpyDeviceToHost);
}",
        "\
cudaMemcpy(d_u, u, size, cudaMemcpyHostToDevice);
for (int step = 0; step < steps; step++)
  advance<<<blocks, threads>>>(d_u);
cudaMemcpy(u, d_u, size, cudaMemcpyDeviceToHost);",
    ],
};

/// Copies must take this share of the GPU's time. Judged: from half on, they outweigh all else.
const MIN_SHARE_OF_DEVICE_TIME: f64 = 0.5;
/// The copy time that no kernel hides must be this many times the kernel time. Judged: hidden copies cost nothing.
const MIN_EXPOSED_RATIO_TO_KERNELS: f64 = 0.5;
/// Copies must take this share of the wall time, where that is known. Judged: below it, the run is not about the GPU.
const MIN_SHARE_OF_WALL_TIME: f64 = 0.02;
/// Earlier findings explain the copies if they claim this share of them. Judged: they are then the place to start.
const MIN_EXPLAINED_SHARE: f64 = 0.25;
/// Explained copies must take this long to warn. Judged: in a shorter test, the share says little.
const MIN_WARNING_SECONDS: f64 = 0.01;
/// This many copies belong to a loop. Judged: set-up and output seldom make so many.
const MIN_COPIES_IN_LOOP: u64 = 20;
/// Copies keep pace with the kernels if there is one for every so many launches. Judged: then each step has some.
const MAX_LAUNCHES_PER_COPY: u64 = 2;
/// Uploads of PyTorch belong to its steps from this number on. Judged: people profile about ten steps.
const MIN_UPLOADS_IN_PYTORCH_STEPS: u64 = 10;
/// A row is more than set-up if it takes this many times its longest copy. Judged: no few copies explain it then.
const MIN_RATIO_TO_LONGEST_COPY: f64 = 10.0;
/// So many of a row's longest copies are taken to remain. Judged: a few arrays must go up first and come down last.
const LONGEST_COPIES_THAT_REMAIN: f64 = 4.0;
/// The share of the other copies that goes. Judged: a profile cannot show that they are of the same arrays.
const GAIN_FROM_KEEPING_DATA: Range = Range::new(0.3, 1.0, 1.0);

struct TransferBound {
    copy_seconds: f64,
    kernel_seconds: f64,
    /// The shares are of the GPU's time.
    copy_share: f64,
    kernel_share: f64,
    copies: u64,
    launches: u64,
    /// Where the copies look like set-up, the number of launches at which kernels would take as long.
    break_even_launches: Option<u64>,
    is_explained_by_other_findings: bool,
    has_gain: bool,
    is_pytorch: bool,
    has_pageable_batches: bool,
    pricing: CopyPricing,
}

fn check(context: &mut RuleContext) -> Vec<Detection> {
    let (process, costs) = (context.process, context.costs);
    let kernel_seconds = process.kernel_seconds.unwrap_or(0.0);
    if kernel_seconds <= 0.0 || process.copy_seconds().is_none() {
        return Vec::new();
    }
    let mut rows =
        indices_where(&process.transfers, |row| row.direction != Direction::Other && row.cause != Cause::Migration);
    largest_first(&mut rows, |&row| costs.copy_device[row].estimate);
    let copy_seconds: f64 = rows.iter().map(|&row| costs.copy_device[row].estimate).sum();
    if !do_copies_dominate(context, copy_seconds, kernel_seconds) {
        return Vec::new();
    }

    let is_explained = claimed_seconds(context, &rows) >= MIN_EXPLAINED_SHARE * copy_seconds;
    // Where the log follows each array, the earlier rules have already claimed all that can go.
    // What PyTorch copies in each step is mostly a new batch.
    let is_pytorch = context.run.programming_model == Some(ProgrammingModel::PyTorch);
    let may_be_in_loop = process.time_split.is_none_or(are_copies_in_steps);
    let gain = if process.successions.is_empty() && may_be_in_loop && !is_explained && !is_pytorch {
        claim_copies_in_loop(context, &rows)
    } else {
        Gain::default()
    };
    let launches = process.launches.unwrap_or(0);
    let copies = saturating_sum(rows.iter().map(|&row| process.transfers[row].count));
    let has_pageable_batches = is_pytorch && rows.first().is_some_and(|&row| are_pageable_batches(process, row));
    let is_in_loop = gain.saves_time()
        || has_pageable_batches
        || process.copies_in_every_step()
        || (may_be_in_loop && copies >= MIN_COPIES_IN_LOOP && keeps_pace(copies, launches));
    let break_even_launches = (copy_seconds / kernel_seconds * launches as f64).round() as u64;
    let facts = TransferBound {
        copy_seconds,
        kernel_seconds,
        copy_share: copy_seconds / busy_seconds(process),
        kernel_share: kernel_seconds / busy_seconds(process),
        copies,
        launches,
        break_even_launches: if is_in_loop { None } else { Some(break_even_launches) },
        is_explained_by_other_findings: is_explained,
        has_gain: gain.saves_time(),
        is_pytorch,
        has_pageable_batches,
        pricing: context.copy_pricing(),
    };
    let severity = warning_if(
        gain.saves_time() || ((is_explained || has_pageable_batches) && copy_seconds >= MIN_WARNING_SECONDS),
    );
    vec![Detection { gain, stake: copy_seconds, ..Detection::new(severity, About::copies(process, &rows), facts) }]
}

fn are_copies_in_steps(split: &TimeSplit) -> bool {
    split.has_steps && split.parts().copies() > split.outside.copies()
}

fn busy_seconds(process: &Process) -> f64 {
    process.device_seconds() + process.staging_seconds(Direction::ToDevice) + process.staging_seconds(Direction::ToHost)
}

fn do_copies_dominate(context: &RuleContext, copy_seconds: f64, kernel_seconds: f64) -> bool {
    let exposed_seconds = copy_seconds * (1.0 - context.costs.hidden_copy_share.unwrap_or(0.0));
    copy_seconds / busy_seconds(context.process) >= MIN_SHARE_OF_DEVICE_TIME
        && exposed_seconds >= MIN_EXPOSED_RATIO_TO_KERNELS * kernel_seconds
        && context.costs.wall.is_none_or(|wall| copy_seconds >= MIN_SHARE_OF_WALL_TIME * wall)
}

/// The device time of these rows that earlier findings remove.
fn claimed_seconds(context: &RuleContext, rows: &[usize]) -> f64 {
    let claimed_share = |row: usize| 1.0 - context.unclaimed_share(Resource::Copy(row));
    rows.iter().map(|&row| context.costs.copy_device[row].estimate * claimed_share(row)).sum()
}

/// Whether a row of PyTorch's table is uploads from pageable memory, as many as some kernel has launches. The table has
/// no sizes, so `slow-link` cannot judge them.
fn are_pageable_batches(process: &Process, row: usize) -> bool {
    let row = &process.transfers[row];
    (row.direction, row.memory, row.bytes) == (Direction::ToDevice, Some(HostMemory::Pageable), None)
        && row.count >= MIN_UPLOADS_IN_PYTORCH_STEPS
        && process.kernels.iter().any(|kernel| kernel.launches == row.count)
}

fn keeps_pace(copies: u64, launches: u64) -> bool {
    copies >= launches / MAX_LAUNCHES_PER_COPY
}

/// Claims what would go if the data stayed on the device, in the rows that are clearly more than set-up.
fn claim_copies_in_loop(context: &mut RuleContext, rows: &[usize]) -> Gain {
    let process = context.process;
    let launches = process.launches.unwrap_or(0);
    let is_busy_both_ways = process.flows.iter().all(|flow| flow.count >= Some(MIN_COPIES_IN_LOOP));
    let mut gain = Gain::default();
    for &index in rows {
        let row = &process.transfers[index];
        if context.is_row_settled(row) {
            continue;
        }
        let share_of_longest = match row.time {
            Some(Timing { seconds, max: Some(longest), .. }) => longest / seconds,
            _ => 1.0 / row.count as f64,
        };
        let is_in_loop =
            row.count.min(launches) >= MIN_COPIES_IN_LOOP && (is_busy_both_ways || keeps_pace(row.count, launches));
        if row.array.is_none() && is_in_loop && share_of_longest * MIN_RATIO_TO_LONGEST_COPY <= 1.0 {
            let removed_share = 1.0 - LONGEST_COPIES_THAT_REMAIN * share_of_longest;
            gain += context.claim_copies(index, removed_share) * GAIN_FROM_KEEPING_DATA;
        }
    }
    gain
}

impl Wording for TransferBound {
    fn title(&self) -> Prose {
        format!("Copies take {}, and kernels take {}", seconds(self.copy_seconds), seconds(self.kernel_seconds))
    }

    fn detail(&self) -> Vec<Prose> {
        let share = format!("Copies take {} of the time in which the GPU is busy.", percent(self.copy_share));
        let outlook = match self.break_even_launches {
            Some(break_even) => format!(
                "A longer run may launch more kernels and make no more copies. In that case, kernels take longer than \
                 copies after about {} launches. This run has {}.",
                count(break_even),
                counted(self.launches, "launch", "launches")
            ),
            None => format!(
                "The program makes {} and {}.",
                counted(self.copies, "copy", "copies"),
                counted(self.launches, "launch", "launches")
            ),
        };
        vec![format!("{share} {outlook}")]
    }

    fn why(&self) -> Option<Prose> {
        Some(format!(
            "Faster kernels cannot remove the time of the copies. Even kernels that took no time would save only {} of \
             the time in which the GPU is busy.",
            percent(self.kernel_share)
        ))
    }

    fn condition(&self) -> Option<Prose> {
        if self.has_pageable_batches {
            return Some(
                "The fix helps only if the program repeats the uploads in every step. Their number suggests that it \
                 does. The profiler's trace would show whether that is true."
                    .into(),
            );
        }
        // Without a gain, the advice still asks to keep arrays on the GPU, unless it only points to other findings.
        (self.has_gain || !self.is_explained_by_other_findings).then(|| {
            checklist(vec![
                "The program must copy the same arrays in every step. A profile does not name the arrays, but the \
                 trace of an offload runtime does."
                    .into(),
                "The CPU must not read or change these arrays between the kernels.".into(),
                "No upload may be meant to reset values that a kernel wrote.".into(),
            ])
        })
    }

    fn advice(&self) -> Prose {
        if self.is_explained_by_other_findings {
            return "Fix the other findings about copies first, and work on the kernels later.".into();
        }
        if self.has_pageable_batches {
            return "Copy data that does not change, such as weights, to the GPU once before the loop. The other data \
                    comes from pageable memory. To use pinned memory instead, give the `DataLoader` the argument \
                    `pin_memory=True`."
                .into();
        }
        if self.is_pytorch {
            return "Copy data that does not change, such as weights or a small data set, to the GPU once before the \
                    loop. Copy the other data in its smallest type, and convert it on the GPU."
                .into();
        }
        "Keep the arrays on the GPU from one kernel to the next. Copy them to the GPU once, before the loop. Copy back \
         only what the CPU needs. The remaining copies can overlap with kernels, if they use pinned memory."
            .into()
    }

    fn action(&self) -> Option<Prose> {
        if self.is_explained_by_other_findings {
            return Some("Begin with the other findings about copies".into());
        }
        Some(if self.is_pytorch { "Copy unchanging data to the GPU only once".into() } else { keep_on_gpu(&[]) })
    }

    fn check(&self) -> Option<Prose> {
        check_with_new_log("less time in copies")
    }

    fn assumption(&self) -> Prose {
        let counted = self.pricing.assumption("all copies, less the time of a few of the longest");
        format!("This assumes that only the first upload and the last download are needed. {counted}")
    }
}
