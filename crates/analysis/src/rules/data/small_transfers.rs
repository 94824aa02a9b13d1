use offlens_model::{
    units::{bytes, count, seconds},
    *,
};

use crate::{
    cost::sizes,
    order::largest_first,
    rules::{
        Case, Page, Resource,
        support::{about_copies, bursts, distinct, words},
    },
};

pub const PAGE: Page = Page {
    id: "small-transfers",
    what: "Many small copies follow one another where one larger copy would do.",
    why: "Each copy has a fixed cost of several microseconds, and more through an offload runtime. Below some hundred \
          kilobytes that cost outweighs the bytes, so a faster link does not help: only fewer copies do.",
    ignore_when: "Each copy depends on the result of the one before, or the copies run asynchronously behind kernels.",
    fortran: [
        "\
do j = 1, ny
  !$acc update device(u(:, j))
end do",
        "!$acc update device(u(:, 1:ny))",
    ],
    c: [
        "\
for (int row = 0; row < rows; row++) {
  #pragma omp target update to(u[row * width:width])
}",
        "#pragma omp target update to(u[0:rows * width])",
    ],
};

/// Copies up to this size, or this brief where the log has no sizes, are mostly fixed cost.
const SMALL_BYTES: f64 = 512e3;
const SMALL_SECONDS: f64 = 10e-6;
/// It takes this many copies that could be spared.
const MANY: f64 = 50.0;

/// The small copies of one row.
struct Small {
    row: usize,
    count: f64,
    bytes: Option<f64>,
    /// Their share of the row's cost.
    share: f64,
}

fn small(case: &Case, index: usize) -> Option<Small> {
    let row = &case.process.transfers[index];
    if row.bundled || row.cause == Cause::Migration || case.unclaimed(Resource::Copy(index)) < 0.5 {
        return None;
    }
    let brief = row.time.map(|time| time.seconds <= SMALL_SECONDS * row.count as f64);
    if row.bytes.is_none() {
        return brief?.then_some(Small { row: index, count: row.count as f64, bytes: None, share: 1.0 });
    }
    let (mut number, mut moved, mut cost, mut all) = (0.0, 0.0, 0.0, 0.0);
    for (size, copies) in sizes(row) {
        let seconds = one_copy(case, row, size) * copies;
        all += seconds;
        if size <= SMALL_BYTES {
            (number, moved, cost) = (number + copies, moved + size * copies, cost + seconds);
        }
    }
    (number > 0.0).then(|| Small { row: index, count: number, bytes: Some(moved), share: cost / all })
}

fn one_copy(case: &Case, row: &Transfer, bytes: f64) -> f64 {
    let way = if row.direction == Direction::ToHost { row.direction } else { Direction::ToDevice };
    let memory = row.memory.unwrap_or(HostMemory::Pageable);
    case.cx.as_measured.copy(bytes, way, memory, Clock::Device).estimate + case.costs.copy_overhead.estimate
}

pub fn check(case: &mut Case) {
    let process = case.process;
    let mut rows: Vec<Small> = (0..process.transfers.len()).filter_map(|index| small(case, index)).collect();
    let followers = bursts::followers(process);
    // Without the order, one copy each way per launch is taken to be needed.
    let needed = process.launches.filter(|_| !process.scope.interleaved).map(|launches| launches as f64 + 1.0);
    let each_way = |way| {
        rows.iter().filter(|small| process.transfers[small.row].direction == way).map(|small| small.count).sum::<f64>()
    };
    let totals = [Direction::ToDevice, Direction::ToHost, Direction::Other].map(each_way);
    let spare = |small: &Small| {
        let row = &process.transfers[small.row];
        match (&followers, needed) {
            (Some(followers), _) => followers[small.row] / row.count.max(1) as f64,
            (None, Some(needed)) => (1.0 - needed / totals[row.direction as usize]).max(0.0),
            (None, None) => 0.0,
        }
    };
    rows.retain(|small| spare(small) >= 0.5);
    largest_first(&mut rows, |small| small.count);
    if rows.iter().map(|small| small.count * spare(small)).sum::<f64>() < MANY {
        return;
    }
    let mut saved = Range::default();
    for small in &rows {
        let (row, batches) = (&process.transfers[small.row], (small.count * (1.0 - spare(small))).max(1.0));
        let moved = small.bytes.unwrap_or(0.0);
        let kept =
            one_copy(case, row, moved / batches) * batches / (one_copy(case, row, moved / small.count) * small.count);
        saved = saved + case.claim_copies(small.row, small.share * (1.0 - kept));
    }
    if followers.is_none() {
        saved = saved * Range::new(0.3, 0.8, 1.0);
    }
    let finding = describe(case, &rows, followers.is_some());
    case.add(
        Finding { saving: case.copy_saving(saved, "The fixed cost of the copies that batching spares"), ..finding },
        0.0,
    );
}

fn describe(case: &Case, rows: &[Small], ordered: bool) -> Finding {
    let process = case.process;
    let indices: Vec<usize> = rows.iter().map(|small| small.row).collect();
    let (main, copies) = (&process.transfers[indices[0]], rows.iter().map(|small| small.count).sum::<f64>());
    let cost: f64 = rows.iter().map(|small| case.costs.copy_wall[small.row].estimate * small.share).sum();
    let moved: Option<f64> = rows.iter().map(|small| small.bytes).sum();
    let size = moved.map_or_else(String::new, |moved| format!(" of {} on average", bytes(moved / copies)));
    let names = distinct(indices.iter().filter_map(|&at| process.transfers[at].array.clone()));
    let of = if names.is_empty() { String::new() } else { format!(" of {}", words::names(&names)) };
    let sites: Vec<Location> = indices.iter().filter_map(|&at| process.transfers[at].location.clone()).collect();
    let company = if ordered {
        "Most follow another copy directly, with no kernel in between.".into()
    } else {
        format!("There are only {} between them.", units::counted(process.launches.unwrap_or(0), "launch", "launches"))
    };
    let one_way = indices.iter().all(|&at| process.transfers[at].direction == main.direction);
    let (fix, snippet) = match main.cause {
        Cause::Bookkeeping => (
            "These are array descriptors and pointers that the runtime sends along. Map the arrays once in an outer \
             data region, and pass explicit-shape arrays to the routines that hold kernels.",
            None,
        ),
        _ if main.direction == Direction::Other => {
            ("Replace the loop of copies by one copy, a two-dimensional copy or a kernel.", None)
        }
        _ => (
            "Copy a contiguous range at once. Where the pieces lie apart, pack them into one buffer and let a kernel \
             spread them.",
            case.dialect.update(
                &names[..names.len().min(1)],
                main.direction == Direction::ToDevice,
                "once, in place of the loop of updates",
            ),
        ),
    };
    Finding {
        severity: Severity::Warning,
        title: format!(
            "{} small {}{size} could be batched",
            count(copies as u64),
            if one_way { words::way(main.direction) } else { "copies" }
        ),
        detail: vec![format!(
            "The copies{of}{} cost about {} each with the host's share, and most of that is the same for any size. \
             {company}",
            words::at(&sites, None),
            seconds(cost / copies)
        )],
        condition: Some("If the copies between two kernels can travel together.".into()),
        advice: fix.into(),
        snippet,
        ..about_copies(process, &indices)
    }
}
