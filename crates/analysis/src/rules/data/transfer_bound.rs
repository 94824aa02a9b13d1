use offlens_model::{
    units::{count, counted, percent, seconds},
    *,
};

use crate::{
    order::largest_first,
    rules::{
        Case, Page, Resource,
        support::{about_copies, warning_if},
    },
};

pub const PAGE: Page = Page {
    id: "transfer-bound",
    what: "Copies between host and device take more of the GPU's time than the kernels do.",
    why: "Faster kernels would hardly change the run. The gain is in moving less: keep data on the device across \
          kernels, and port the host code between them even where it is cheap.",
    ignore_when: "This is a short test of a longer run. Copies made once at the start and the end fade as the number \
                  of steps grows.",
    fortran: [
        "\
do step = 1, steps
  call flux(u, f)     ! copies u up and f down
  call update(u, f)   ! on the host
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

/// A row whose time is that of this many of its longest copies is not set-up alone.
const REPEATED: f64 = 10.0;
/// This many copies each way, or this many at the pace of the launches, belong to a loop.
const IN_LOOP: u64 = 20;

pub fn check(case: &mut Case) {
    let process = case.process;
    let Some(kernels) = process.kernel_seconds.filter(|&seconds| seconds > 0.0) else { return };
    let copied = |row: &Transfer| {
        row.direction != Direction::Other && row.cause != Cause::Migration && process.copy_seconds().is_some()
    };
    let mut rows: Vec<usize> = (0..process.transfers.len()).filter(|&at| copied(&process.transfers[at])).collect();
    largest_first(&mut rows, |&at| case.costs.copy_device[at].estimate);
    let copies: f64 = rows.iter().map(|&at| case.costs.copy_device[at].estimate).sum();
    let (share, exposed) = (copies / process.device_seconds(), copies * (1.0 - case.costs.hidden.unwrap_or(0.0)));
    if share < 0.5 || exposed < kernels / 2.0 || case.costs.wall.is_some_and(|wall| copies < 0.02 * wall) {
        return;
    }
    let claimed = |&at: &usize| case.costs.copy_device[at].estimate * (1.0 - case.unclaimed(Resource::Copy(at)));
    let explained = rows.iter().map(claimed).sum::<f64>() >= 0.25 * copies;
    let saved = if process.successions.is_empty() && !explained { repeated(case, &rows) } else { Range::default() };
    let launches = process.launches.unwrap_or(0);
    let number = rows.iter().fold(0, |sum, &at| process.transfers[at].count.saturating_add(sum));
    let outlook = if saved.high > 0.0 || (number >= IN_LOOP && number >= launches / 2) {
        format!("There are {} for {}.", counted(number, "copy", "copies"), counted(launches, "launch", "launches"))
    } else {
        let needed = (copies / kernels * launches as f64).round() as u64;
        format!(
            "If a longer run launches more kernels between the same copies, kernels dominate from about {} launches \
             on; this run has {}.",
            count(needed),
            count(launches)
        )
    };
    let finding = Finding {
        severity: warning_if(saved.high > 0.0 || (explained && copies >= 0.01)),
        title: format!("Copies take {} of the GPU's time", percent(share)),
        detail: vec![
            format!(
                "Copies take {} and kernels {}, so even kernels that took no time would save only {} of it.",
                seconds(copies),
                seconds(kernels),
                percent(kernels / process.device_seconds())
            ),
            outlook,
        ],
        condition: (saved.high > 0.0).then(|| {
            "If the same arrays travel in every step and can stay on the device. A profile does not name them; an \
             offload runtime's trace does."
                .into()
        }),
        advice: if explained {
            "Start with the other findings about copies, and leave the kernels for later.".into()
        } else {
            "Keep the arrays on the device across kernels: copy them once before the loop, and back only what the host \
             needs. What must travel can overlap with kernels, from pinned memory."
                .into()
        },
        saving: case.copy_saving(
            saved,
            "All copies but the equal of a few of the longest, which stand for the first upload and the last download",
        ),
        ..about_copies(process, &rows)
    };
    case.add(finding, copies);
}

/// Claims what would go if the data stayed, of the rows that are clearly more than set-up.
fn repeated(case: &mut Case, rows: &[usize]) -> Range {
    let process = case.process;
    let launches = process.launches.unwrap_or(0);
    let back_and_forth = process.flows.iter().all(|flow| flow.count >= Some(IN_LOOP));
    let mut saved = Range::default();
    for &at in rows {
        let row = &process.transfers[at];
        let longest = row.time.and_then(|time| Some(time.max? / time.seconds)).unwrap_or(1.0 / row.count as f64);
        let in_loop = row.count.min(launches) >= IN_LOOP && (back_and_forth || row.count >= launches / 2);
        if row.array.is_none() && in_loop && longest * REPEATED <= 1.0 {
            saved = saved + case.claim_copies(at, 1.0 - 4.0 * longest) * Range::new(0.3, 1.0, 1.0);
        }
    }
    saved
}
