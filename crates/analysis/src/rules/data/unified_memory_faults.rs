use offlens_model::{
    units::{bytes, counted, seconds},
    *,
};

use crate::rules::{
    Case, Page,
    support::{about_copies, mean_bytes, warning_if, words},
};

pub const PAGE: Page = Page {
    id: "unified-memory-faults",
    what: "Managed memory moves between host and device on page faults, in small pieces.",
    why: "A kernel stands still while a fault is served, so the loss shows as kernel time and the kernel looks slow. \
          Migration on demand reaches a fraction of the link's rate. Where host and device touch the same pages in \
          turn, they move back and forth.",
    ignore_when: "The faults are the first touch of the data in a run that is otherwise long, or the data is larger \
                  than the device's memory.",
    fortran: [
        "\
call fill_on_host(u)
do concurrent (i = 1:n)
  u(i) = 2 * u(i)
end do",
        "\
call fill_on_host(u)
status = cudaMemPrefetchAsync(u, n, device, stream)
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
cudaMemPrefetchAsync(u, n * sizeof *u, device);
scale<<<blocks, threads>>>(u, n);",
    ],
};

/// A prefetch moves blocks of 2 MiB; faults move less.
const PREFETCHED_BYTES: f64 = 1e6;

/// Without sizes: faults grow their pieces from 4 kB, so pieces that all take the same time are a prefetch's.
fn on_demand(row: &Transfer) -> bool {
    let alike =
        row.time.and_then(|time| time.min.zip(time.max)).is_some_and(|(min, max)| max < 1.5 * min && min > 20e-6);
    row.cause == Cause::Migration && mean_bytes(row).map_or(!alike, |size| size < PREFETCHED_BYTES)
}

pub fn check(case: &mut Case) {
    let (process, none) = (case.process, Paging::default());
    let paging = process.paging.unwrap_or(&none);
    let rows: Vec<usize> = (0..process.transfers.len()).filter(|&at| on_demand(&process.transfers[at])).collect();
    let events = [
        (paging.gpu_fault_groups, "GPU fault or group of faults", "GPU faults or groups of faults"),
        (paging.cpu_faults, "CPU fault", "CPU faults"),
        (paging.thrashes, "thrashing event", "thrashing events"),
    ];
    let events: Vec<String> = events
        .iter()
        .filter_map(|&(number, one, many)| Some(counted(number.filter(|&number| number > 0)?, one, many)))
        .collect();
    let migrations = || rows.iter().map(|&at| &process.transfers[at]);
    let pieces = migrations().fold(0, |sum, row| row.count.saturating_add(sum));
    // A small array is prefetched in one small piece.
    let prefetches = process.api_calls(CallKind::Prefetch).fold(0, |sum, call| call.count.saturating_add(sum));
    if events.is_empty() && pieces <= prefetches {
        return;
    }
    let moved: Option<f64> = migrations().map(|row| row.bytes.map(|bytes| bytes as f64)).sum();
    let in_bulk = |row: &Transfer| {
        case.cx.machine.copy(
            row.bytes.unwrap_or(0) as f64,
            row.direction.min(Direction::ToHost),
            HostMemory::Pinned,
            Clock::Device,
        )
    };
    let bulk: Range = migrations().map(in_bulk).sum();
    let migrating: f64 = rows.iter().map(|&at| case.claim_copies(at, 1.0).estimate).sum();
    let lost = migrating.max(paging.gpu_fault_seconds.unwrap_or(0.0));
    let saved = if moved.is_some() {
        bulk.taken_from(lost) * Range::new(0.5, 1.0, 1.0)
    } else {
        Range::new(0.0, 0.3, 0.8) * lost
    };
    let thrashing = paging.thrashes > Some(0);
    let amount = moved
        .filter(|_| pieces > 0)
        .map(|moved| format!("{} migrate in pieces of {} on average", bytes(moved), bytes(moved / pieces as f64)));
    let estimated = if migrations().all(|row| row.time.is_some()) { "" } else { "an estimated " };
    let mut detail = vec![
        match amount {
            Some(amount) => format!("{amount}, which takes {estimated}{}.", seconds(migrating)),
            None if pieces > 0 => format!("The migrations take {estimated}{}.", seconds(migrating)),
            None => String::new(),
        },
        if events.is_empty() { String::new() } else { format!("The log counts {}.", words::list(&events)) },
        paging.gpu_fault_seconds.map_or_else(String::new, |waited| {
            format!("Kernels wait {} for pages, which is part of their time.", seconds(waited))
        }),
        if thrashing {
            "Thrashing means that host and device take the same pages from each other.".into()
        } else {
            String::new()
        },
    ];
    detail.retain(|sentence| !sentence.is_empty());
    let only_down =
        pieces > 0 && paging.gpu_fault_groups <= Some(0) && migrations().all(|row| row.direction == Direction::ToHost);
    let mut finding = Finding {
        severity: warning_if(saved.high > 0.0 || thrashing),
        title: match pieces {
            _ if thrashing => "Managed memory is thrashing between host and device".into(),
            0 => "Managed memory moves on page faults".into(),
            pieces => format!("Managed memory moves on page faults, in {}", counted(pieces, "piece", "pieces")),
        },
        detail: vec![detail.join(" ")],
        condition: Some(format!(
            "If it is known beforehand which arrays {} needs.",
            if only_down { "the host" } else { "each kernel" }
        )),
        advice: fix(case, only_down),
        saving: case.saving(
            saved,
            "The time of the faults or of the migrations, whichever is longer, less one bulk copy of the same bytes.",
        ),
        ..about_copies(process, &rows)
    };
    finding.evidence.push(paging.evidence.clone());
    case.add(finding, lost);
}

fn fix(case: &Case, only_down: bool) -> Prose {
    let api = if case.cx.amd() { "hip" } else { "cuda" };
    if only_down {
        format!(
            "Only the host faults. Before it reads the results, prefetch them to it with `{api}MemPrefetchAsync` and \
             `{api}CpuDeviceId`, or reduce them in a kernel."
        )
    } else if case.process.api_calls(CallKind::Prefetch).next().is_some() {
        "The program prefetches already, but not all that moves. Check that every array is prefetched whole, and again \
         after the host has touched it."
            .into()
    } else {
        format!(
            "Prefetch each array before its first kernel with `{api}MemPrefetchAsync`, or initialise it in a kernel. \
             Keep the host from touching it between kernels."
        )
    }
}
