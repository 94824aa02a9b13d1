//! Large copies and kernels that take turns, although the GPU can do both at once.

use offlens_model::{
    Cause, Direction, HostMemory, ProgrammingModel, Prose, Range, RuleId, Severity, Vendor,
    units::{count, seconds},
};

use crate::{
    order::largest_first,
    rules::{
        About, Detection, Gain, LooksAt, Page, Resource, Rule, RuleContext, Wording,
        kernels::checks::{Results, check_wall_time},
        shared::{kernels::total_seconds, lists::indices_where},
        wording::{directives::Dialect, phrases::list},
    },
};

pub static RULE: Rule = Rule { id: RuleId::new("missed-overlap"), looks_at: LooksAt::EachProcess, check };

pub static PAGE: Page = Page {
    rule: RULE.id.as_str(),
    what: "Every step first copies data to the GPU, then runs kernels, and then copies data back. So the copies and \
           the kernels wait for each other.",
    why: "A GPU can upload, compute and download at the same time. For that, the program must split the data into \
          pieces, and use several streams. A step then takes only a little longer than the slowest of the three \
          stages.",
    ignore_when: "A kernel needs all of its input before it can start, and the input of the next step does not exist \
                  yet. Or the data could stay on the GPU, which saves more time than overlap does.",
    fortran: [
        "\
!$acc update device(u)
!$acc parallel loop present(u)
do i = 1, n
  u(i) = f(u(i))
end do
!$acc update self(u)",
        "\
do p = 1, pieces   ! u is pinned
  !$acc update device(u(lo(p):hi(p))) async(p)
  !$acc parallel loop present(u) async(p)
  do i = lo(p), hi(p)
    u(i) = f(u(i))
  end do
  !$acc update self(u(lo(p):hi(p))) async(p)
end do
!$acc wait",
    ],
    c: [
        "\
cudaMemcpy(d_u, u, n * sizeof *u, cudaMemcpyHostToDevice);
apply<<<blocks(n), 256>>>(d_u, n);
cudaMemcpy(u, d_u, n * sizeof *u, cudaMemcpyDeviceToHost);",
        "\
for (size_t p = 0, at = 0; at < n; p++, at += piece) {   // u is pinned
  size_t m = n - at < piece ? n - at : piece;
  cudaStream_t s = streams[p % 4];
  cudaMemcpyAsync(d_u + at, u + at, m * sizeof *u, cudaMemcpyHostToDevice, s);
  apply<<<blocks(m), 256, 0, s>>>(d_u + at, m);
  cudaMemcpyAsync(u + at, d_u + at, m * sizeof *u, cudaMemcpyDeviceToHost, s);
}
cudaDeviceSynchronize();",
    ],
};

/// Overlap must gain this share of the rounds' time. Judged: streams make a program harder to follow.
const MIN_GAINED_SHARE: f64 = 0.1;
/// When copies run both ways at once, this share of the shorter direction's time is added to the longer one's.
/// Measured: see "Idle time" in `docs/model.md`.
const TWO_WAY_SLOWDOWN: Range = Range::new(0.05, 0.3, 0.6);
/// The share of the other stages that stays exposed, as the first piece enters and the last leaves. It is one over the
/// number of pieces. Judged: few programs gain from more than sixteen.
const EXPOSED_SHARE: Range = Range::new(1.0 / 32.0, 1.0 / 12.0, 1.0 / 4.0);

struct MissedOverlap {
    rounds: u64,
    stages: Stages,
    busy_seconds: f64,
    has_pageable_memory: bool,
    dialect: Dialect,
}

/// The seconds of all rounds.
#[derive(Clone, Copy)]
struct Stages {
    uploads: f64,
    kernels: f64,
    downloads: f64,
}

impl Stages {
    fn in_turn(self) -> f64 {
        self.uploads + self.kernels + self.downloads
    }

    fn overlapped(self) -> Range {
        let (longer, shorter) = (self.uploads.max(self.downloads), self.uploads.min(self.downloads));
        let longest_stage = TWO_WAY_SLOWDOWN.map(|slowdown| self.kernels.max(longer + slowdown * shorter));
        longest_stage + EXPOSED_SHARE * (self.in_turn() - longest_stage.estimate)
    }
}

fn check(context: &mut RuleContext) -> Vec<Detection> {
    let process = context.process;
    let Some(rounds) = process.time_split.map(|split| split.rounds) else { return Vec::new() };
    let stages =
        Stages { uploads: rounds.upload_seconds, kernels: rounds.kernel_seconds, downloads: rounds.download_seconds };
    let gain_alone = stages.overlapped().taken_from(rounds.busy_seconds);
    if !rounds.do_repeat() || gain_alone.estimate <= MIN_GAINED_SHARE * rounds.busy_seconds {
        return Vec::new();
    }

    let mut rows =
        indices_where(&process.transfers, |row| row.direction != Direction::Other && row.cause != Cause::Migration);
    largest_first(&mut rows, |&row| context.costs.copy_device[row].estimate);
    let copies_left = |direction| {
        let going = rows.iter().filter(|&&row| process.transfers[row].direction == direction);
        share_left(context, going.map(|&row| (Resource::Copy(row), context.costs.copy_device[row].estimate)))
    };
    let kernels =
        process.kernels.iter().enumerate().map(|(index, kernel)| (Resource::Kernel(index), total_seconds(kernel)));
    let left = Stages {
        uploads: stages.uploads * copies_left(Direction::ToDevice),
        kernels: stages.kernels * share_left(context, kernels),
        downloads: stages.downloads * copies_left(Direction::ToHost),
    };
    let saved = left.overlapped().taken_from(left.in_turn() * rounds.busy_seconds / stages.in_turn());

    // The copies count as the time that goes, whichever stage is the longest.
    let hidden_share = (saved.high / (left.uploads + left.downloads).max(f64::MIN_POSITIVE)).min(1.0);
    let claim_hidden = |&row: &usize| {
        let copy = Resource::Copy(row);
        context.claim(copy, hidden_share * context.unclaimed_share(copy))
    };
    let gain = Gain { seconds: saved, claims: rows.iter().map(claim_hidden).collect() };
    let facts = MissedOverlap {
        rounds: rounds.count,
        stages,
        busy_seconds: rounds.busy_seconds,
        has_pageable_memory: rows.first().is_some_and(|&row| process.transfers[row].memory != Some(HostMemory::Pinned)),
        dialect: context.dialect(),
    };
    let severity = if gain.saves_time() { Severity::Warning } else { Severity::Note };
    vec![Detection { gain, ..Detection::new(severity, About::copies(process, &rows), facts) }]
}

/// The share of these resources' seconds that earlier findings leave.
fn share_left(context: &RuleContext, resources: impl Iterator<Item = (Resource, f64)>) -> f64 {
    let (mut left, mut all) = (0.0, 0.0);
    for (resource, seconds) in resources {
        left += seconds * context.unclaimed_share(resource);
        all += seconds;
    }
    if all > 0.0 { left / all } else { 1.0 }
}

impl Wording for MissedOverlap {
    fn title(&self) -> Prose {
        format!("copies and kernels run one after another, {} times, and could overlap", count(self.rounds))
    }

    fn detail(&self) -> Vec<Prose> {
        let Stages { uploads, kernels, downloads } = self.stages;
        let stages = [(uploads, "uploads"), (kernels, "kernels"), (downloads, "downloads")];
        let times = stages
            .iter()
            .filter(|(time, _)| *time > 0.0)
            .map(|(time, name)| format!("the {name} take {}", seconds(*time)));
        vec![format!("In total, {}. Together they take {}.", list(times), seconds(self.busy_seconds))]
    }

    fn why(&self) -> Option<Prose> {
        Some(
            "The GPU can upload, compute and download at the same time. Without overlap, the link is idle during each \
             kernel, and no kernel runs during a copy."
                .into(),
        )
    }

    fn condition(&self) -> Option<Prose> {
        let condition = "You must be able to split the data into pieces, so that a kernel needs only one piece. Or \
                         the copies of one step must not touch the data that the kernels of another step use.";
        Some(condition.into())
    }

    fn advice(&self) -> Prose {
        let how = match self.dialect.model {
            Some(ProgrammingModel::OpenAcc) => {
                "Split the data into pieces, and give the `update` directives and the loop of each piece their own \
                 `async` queue"
                    .into()
            }
            Some(ProgrammingModel::OpenMp) => {
                "Split the data into pieces, and put `nowait` on the `update` directives and the loop of each piece. \
                 Keep their order with `depend`"
                    .into()
            }
            Some(ProgrammingModel::PyTorch) => format!(
                "Copy the next batch while the GPU computes the current batch. Use `non_blocking=True` on a second \
                 `torch.{}.Stream`",
                if self.dialect.vendor == Vendor::Intel { "xpu" } else { "cuda" }
            ),
            _ if self.dialect.vendor == Vendor::Intel => {
                "Split each step into 8 to 16 pieces, and use several in-order queues. Put the copies and kernels of \
                 one piece on the same queue"
                    .into()
            }
            _ => format!(
                "Split each step into 8 to 16 pieces, and use several streams. Put the `{}MemcpyAsync` calls and the \
                 kernels of one piece on the same stream",
                self.dialect.api_prefix()
            ),
        };
        let pinning = if self.has_pageable_memory {
            " Use pinned memory on the CPU, because only such copies can overlap with kernels."
        } else {
            ""
        };
        format!("{how}.{pinning} Wait until a piece is finished before you use its data or write to its buffer again.")
    }

    fn action(&self) -> Option<Prose> {
        Some("Overlap the copies with the kernels".into())
    }

    fn check(&self) -> Option<Prose> {
        Some(check_wall_time(Results::RunInParallel))
    }

    fn assumption(&self) -> Prose {
        "This assumes that each step is split into 12 pieces. The step then takes as long as its slowest stage, plus \
         one piece of the other stages. Uploads and downloads that run at the same time slow each other."
            .into()
    }
}
