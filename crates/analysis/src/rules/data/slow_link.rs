use offlens_model::{
    units::{bytes, rate},
    *,
};

use crate::{
    cost::sizes,
    rules::{
        Case, Page, Resource,
        support::{about_copies, warning_if, words},
    },
};

pub const PAGE: Page = Page {
    id: "slow-link",
    what: "Large copies run well below what the link reaches for their size.",
    why: "From ordinary, pageable memory the driver first copies the data into a pinned buffer of its own, so one \
          host core sets the pace. A download into memory that was never touched also pays for its page faults. If \
          pinned copies are slow, the process runs far from its GPU or shares the link.",
    ignore_when: "The data is copied only once: pinning a buffer costs about as much as one slow copy. Also when the \
                  link is not the one assumed; choose the right device and link.",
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

/// Smaller copies are bound by latency, not by the link.
const LARGE_BYTES: f64 = 1e6;
/// How much slower than the slow end of the pinned range a copy must be.
const MARGIN: f64 = 1.3;
/// From this many copies on, the buffers are taken to be reused.
const REUSED: f64 = 10.0;
/// No host stages an upload this slowly.
const SLOWEST_PAGEABLE_RATE: f64 = 1e9;

/// The large copies of one row.
struct Large {
    row: usize,
    count: f64,
    bytes: f64,
    seconds: f64,
    pinned: Range,
}

fn large(case: &Case, index: usize) -> Option<Large> {
    let row = &case.process.transfers[index];
    let measured = row.time.is_some() || case.process.flow(row.direction).matched;
    if !measured || row.direction == Direction::Other || row.cause == Cause::Migration || row.bundled {
        return None;
    }
    let mut sum = Large { row: index, count: 0.0, bytes: 0.0, seconds: 0.0, pinned: Range::default() };
    for (size, copies) in sizes(row).filter(|&(size, _)| size >= LARGE_BYTES) {
        (sum.count, sum.bytes) = (sum.count + copies, sum.bytes + size * copies);
        sum.pinned = sum.pinned + case.cx.machine.copy(size, row.direction, HostMemory::Pinned, Clock::Device) * copies;
    }
    let bins = row.sizes.iter().filter(|bin| bin.bytes as f64 >= LARGE_BYTES * bin.count as f64);
    sum.seconds = match bins.map(|bin| bin.seconds).sum::<f64>() {
        timed if timed > 0.0 => timed,
        _ => case.costs.copy_device[index].estimate * sum.bytes / row.bytes?.max(1) as f64,
    };
    let pageable = row.memory == Some(HostMemory::Pageable) && case.cx.machine.link().is_some();
    let bar = if pageable { sum.pinned.estimate } else { sum.pinned.high };
    (sum.count > 0.0 && sum.seconds > MARGIN * bar).then_some(sum)
}

/// The slow copies of one direction, as rates.
#[derive(Clone, Copy)]
struct Way {
    direction: Direction,
    bytes: f64,
    achieved: f64,
    pinned: Range,
}

fn way(case: &Case, slow: &[Large], direction: Direction) -> Option<Way> {
    let rows = || slow.iter().filter(|large| case.process.transfers[large.row].direction == direction);
    let bytes: f64 = rows().map(|large| large.bytes).sum();
    let Range { low, estimate, high } = rows().map(|large| large.pinned).sum();
    let achieved = bytes / rows().map(|large| large.seconds).sum::<f64>();
    let pinned = Range::new(bytes / high, bytes / estimate, bytes / low);
    (bytes > 0.0).then_some(Way { direction, bytes, achieved, pinned })
}

fn against(case: &Case, way: Way) -> Prose {
    let reaches = match case.cx.machine.link() {
        Some(_) => format!("about {}", rate(way.pinned.estimate)),
        None => format!("at least {} on any link that is assumed", rate(way.pinned.low)),
    };
    let (moved, copies) = (bytes(way.bytes), words::way(way.direction));
    format!("{moved} of large {copies} run at {}, where pinned memory reaches {reaches}.", rate(way.achieved))
}

pub fn check(case: &mut Case) {
    let process = case.process;
    let slow: Vec<Large> = (0..process.transfers.len()).filter_map(|index| large(case, index)).collect();
    if slow.is_empty() || case.cx.machine.unified() {
        return;
    }
    let unknown = case.cx.machine.is_unheard_of();
    let mut saved = Range::default();
    for large in slow.iter().filter(|_| !unknown) {
        let (left, all) = (case.unclaimed(Resource::Copy(large.row)), case.costs.copy_device[large.row].estimate);
        let part = large.pinned.taken_from(large.seconds) * (1.0 / all);
        saved = saved + case.claim_copies(large.row, left * part.high) * (part * (1.0 / part.high));
    }
    let ways = Direction::BOTH.map(|direction| way(case, &slow, direction));
    let each = |phrase: &dyn Fn(Way) -> String| ways.into_iter().flatten().map(phrase).collect::<Vec<_>>();
    let rates = each(&|way| format!("{} at {}", words::way(way.direction), rate(way.achieved)));
    let (cause, cure) = if unknown { (UNKNOWN_LINK, None) } else { likely_cause(case, &slow, ways) };
    let once = cure.is_some() && slow.iter().all(|large| large.count < REUSED);
    let (saved, assumption) = if once { (saved * Range::new(0.0, 0.5, 1.0), PINNED_ONCE) } else { (saved, PINNED) };
    let finding = Finding {
        severity: warning_if(!unknown && (!once || saved.estimate >= 0.05 * case.costs.whole())),
        title: format!("The link is slow: {}", words::list(&rates)),
        detail: vec![each(&|way| against(case, way)).join(" "), cause.into()],
        condition: Some(if cure.is_some() { IF_PINNED } else { "If the link can run at its usual rate." }.into()),
        advice: cure.unwrap_or_else(|| CHECK_THE_LINK.into()),
        saving: case.saving(saved, assumption),
        ..about_copies(process, &slow.iter().map(|large| large.row).collect::<Vec<_>>())
    };
    case.add(finding, 0.0);
}

const PINNED: &str = "The measured time of the large copies, less the model's for pinned memory.";
const PINNED_ONCE: &str = "At most the measured time of the large copies, less the model's for pinned memory. They \
                           are few, and pinning takes time too, so the estimate is half of that.";
const UNKNOWN_LINK: &str = "This GPU is not in the device table, and may have an older or narrower link on which that \
                            rate is normal. Choose the link to have this judged and priced.";
const IF_PINNED: &str = "If the host buffers are pinned once and reused, or allocated pinned from the start.";
const CHECK_THE_LINK: &str = "Check the link's generation and width (`nvidia-smi -q`, `rocm-smi --showbus`), and bind \
                              each rank to the cores next to its GPU (`nvidia-smi topo -m`, `rocm-smi --showtopo`).";

/// The cause, and the cure where that is to pin memory.
fn likely_cause(case: &Case, slow: &[Large], [up, down]: [Option<Way>; 2]) -> (&'static str, Option<Prose>) {
    let all = |memory| slow.iter().all(|large| case.process.transfers[large.row].memory == Some(memory));
    let pin = format!("Pin the host memory: {}.", case.dialect.pinning(case.cx.amd()));
    let first_touch = |down: Way| down.achieved < 0.6 * up.map_or(down.pinned.low * 0.5, |up| up.achieved);
    if all(HostMemory::Pinned) {
        let cause = "The memory is pinned already. Likely the process runs on another NUMA node than its GPU, several \
                     ranks share the link, or the link runs below its width.";
        (cause, None)
    } else if up.is_some_and(|up| up.achieved < SLOWEST_PAGEABLE_RATE) {
        ("That is too slow even for pageable memory. Likely the link runs with few lanes, or is shared.", None)
    } else if down.is_some_and(first_touch) {
        let cause = "The likely cause is pageable host memory. Downloads this slow also point to a destination that \
                     was never touched, whose page faults fall into the copy.";
        (cause, Some(format!("{pin} Failing that, write to the destination once beforehand and reuse it.")))
    } else if all(HostMemory::Pageable) {
        ("The log shows that the host memory is pageable, so the driver copies it twice.", Some(pin))
    } else {
        ("The likely cause is pageable host memory, which the driver copies twice.", Some(pin))
    }
}
