use offlens_model::{
    Direction::{ToDevice, ToHost},
    units::{bytes, counted, seconds},
    *,
};
use rustc_hash::FxHashMap;

use crate::{
    order::largest_first,
    rules::{
        Case, Page,
        support::{
            about_copies, bursts, mean_bytes,
            repeats::{
                ARRAY_BYTES, Blame, EXCHANGE, FIX_EXCHANGE, IF_EXCHANGE, Pair, Repeated, Repeats, missing_region,
            },
            steps, warning_if,
            words::{self, agree, at, sentence, times},
        },
    },
};

pub const PAGE: Page = Page {
    id: "repeated-transfer",
    what: "The same array is copied in the same direction again and again, with no copy back in between.",
    why: "An upload is only needed after the host has changed the array, and a download only when the host is about \
          to read it. Coefficients and meshes that are mapped by each kernel, and updates left over from debugging, \
          cross the link every time for nothing.",
    ignore_when: "The host does write new values before each upload, or does use each download. A log shows copies, \
                  not what the host does between them.",
    fortran: [
        "\
do step = 1, steps
  !$acc parallel loop present(u) copyin(coeff)
  do i = 1, n
    u(i) = u(i) + dt * coeff(i)
  end do
end do",
        "\
!$acc data copyin(coeff)
do step = 1, steps
  !$acc parallel loop present(u, coeff)
  do i = 1, n
    u(i) = u(i) + dt * coeff(i)
  end do
end do
!$acc end data",
    ],
    c: [
        "\
for (int step = 0; step < steps; step++) {
  advance(u, n);
  #pragma omp target update from(u[0:n])
  if (step % 100 == 0) write_output(u, n);
}",
        "\
for (int step = 0; step < steps; step++) {
  advance(u, n);
  if (step % 100 == 0) {
    #pragma omp target update from(u[0:n])
    write_output(u, n);
  }
}",
    ],
};

/// A site that copies this often is inside a loop.
const IN_LOOP: u64 = 5;
/// An update in a loop is usually meant, so it takes this share of the run and this long to warn.
const DELIBERATE_SHARE: f64 = 0.1;
const DELIBERATE_SECONDS: f64 = 0.005;

pub fn check(case: &mut Case) {
    for way in Direction::BOTH {
        remapped(case, way);
        updated(case, way);
    }
    by_site(case);
}

/// An upload is redundant after its predecessor, a download before its successor.
fn blame(way: Direction) -> Blame {
    if way == ToDevice { Blame::Later } else { Blame::Earlier }
}

fn remapped(case: &mut Case, way: Direction) {
    let wanted = |pair: &Pair| pair.goes(way, way) && pair.remapped();
    let Some(found) = Repeats::gather(case, blame(way), &wanted) else { return };
    let (fix, snippet) = missing_region(case, &found.sites());
    let finding = common(case, &found, way);
    let title = if case.has_story() {
        sentence(&finding.title)
    } else {
        format!("A data region is missing: {}", finding.title)
    };
    case.add_to_story(Finding { title, advice: fix, snippet, ..finding });
}

fn updated(case: &mut Case, way: Direction) {
    let (process, followers) = (case.process, bursts::followers(case.process));
    // The host is filling or draining an array piece by piece: that is for `small-transfers`.
    let piecewise = |pair: &Pair| {
        let followers = followers.as_ref().map_or(0.0, |all| all[pair.succession.to as usize]);
        pair.to.rounds() as f64 >= 4.0 * (pair.to.count as f64 - followers).max(1.0)
    };
    // Downloads on a few steps only are output, already thinned out.
    let occasional = |pair: &Pair| {
        let rare = steps(process).is_some_and(|steps| pair.from.rounds().saturating_mul(4) <= steps);
        way == ToHost && (rare || (pair.succession.kernel_between && pair.from.rounds() < 3))
    };
    let wanted = |pair: &Pair| pair.goes(way, way) && !pair.remapped() && !piecewise(pair) && !occasional(pair);
    let Some(found) = Repeats::gather(case, blame(way), &wanted) else { return };
    let (finding, cost) = (common(case, &found, way), found.seconds().estimate);
    let costly = cost >= DELIBERATE_SECONDS && cost >= DELIBERATE_SHARE * case.costs.whole();
    let (fix, when) = if way == ToDevice {
        (
            "Upload only after the host has changed the array, and only the part that changed. If the host merely \
             resets it, do that in a kernel.",
            "only where the host has written to it",
        )
    } else {
        (
            "Download only on the steps whose result the host uses, and only the part that it reads. If the host \
             needs a norm or a sum, compute that in a kernel.",
            "only on the steps that write output",
        )
    };
    let finding = Finding {
        title: sentence(&finding.title),
        severity: warning_if(costly || found.most() < IN_LOOP),
        advice: fix.into(),
        snippet: case.dialect.update(&found.names(), way == ToDevice, when),
        ..finding
    };
    case.add(finding, 0.0);
}

fn common(case: &Case, found: &Repeats, way: Direction) -> Finding {
    let finding = found.finding(blame(way));
    let (home, them, (subject, number)) = (found.home(), found.them(), found.subject());
    let mut copies: FxHashMap<(&Name, Direction), u64> = FxHashMap::default();
    for (name, row) in case.process.transfers.iter().filter_map(|row| Some((row.array.as_ref()?, row))) {
        let sum = copies.entry((name, row.direction)).or_default();
        *sum = sum.saturating_add(row.rounds());
    }
    let copies = |array: &Repeated, way| array.name.as_ref().map(|name| copies.get(&(name, way)).copied().unwrap_or(0));
    let all = |array: &Repeated| copies(array, way).unwrap_or(0).max(array.tally.count.saturating_add(1));
    let one_way = |array: &Repeated| copies(array, ToHost) == Some(0);
    let describe = |array: &Repeated| {
        let (again, sites) = (times(array.tally.count), at(&[&array.from[..], &array.to].concat(), home));
        match way {
            ToDevice if one_way(array) => {
                format!("{} goes up {}{sites} and never comes back.", array.sized(), times(all(array)))
            }
            ToDevice => {
                format!("{} goes up again {again}{sites}, with no download since its last upload.", array.sized())
            }
            _ => format!("{} comes down {}{sites}.", array.sized(), times(all(array))),
        }
    };
    let verb = if way == ToDevice { "uploaded" } else { "downloaded" };
    let most = found.0.iter().map(all).max().unwrap_or(0);
    let up_to = if found.0.iter().all(|array| all(array) == most) { "" } else { "up to " };
    Finding {
        title: format!("{subject} {} {verb} {up_to}{}", agree(number, "is", "are"), times(most)),
        detail: vec![
            format!("{} The repeats move {}.", found.describe(&describe), bytes(found.bytes())),
            found.doubt(case.process),
        ],
        condition: Some(if way == ToDevice {
            format!(
                "If the host does not change {them} between the uploads, and no upload is meant to undo what a kernel \
                 wrote."
            )
        } else {
            format!(
                "If the host needs only the last download of {them}. For each one that it does use, the saving \
                 shrinks by {}.",
                seconds(found.0[0].seconds.estimate / found.0[0].tally.count.max(1) as f64)
            )
        }),
        saving: case.copy_saving(found.seconds(), "The repeated copies"),
        ..finding
    }
}

/// Where the log sums copies by line and names no array, a busy line is all there is to go by.
fn by_site(case: &mut Case) {
    let process = case.process;
    let busy = |&at: &usize| {
        let row = &process.transfers[at];
        let small = mean_bytes(row).is_some_and(|bytes| bytes < ARRAY_BYTES as f64);
        let unfollowed = row.array.is_none() && row.location.is_some() && (row.sizes.is_empty() || row.bundled);
        unfollowed
            && row.rounds() >= IN_LOOP
            && !small
            && row.direction != Direction::Other
            && row.cause != Cause::Bookkeeping
    };
    let mut rows: Vec<usize> = (0..process.transfers.len()).filter(busy).collect();
    if rows.is_empty() || process.scope.interleaved || !process.successions.is_empty() {
        return;
    }
    largest_first(&mut rows, |&at| case.costs.copy_wall[at].estimate);
    let costliest = case.costs.copy_wall[rows[0]].estimate;
    rows.retain(|&at| case.costs.copy_wall[at].estimate >= 0.15 * costliest);
    let repeats = |at: usize| 1.0 - 1.0 / process.transfers[at].rounds() as f64;
    let cost: Range = rows.iter().map(|&at| case.claim_copies(at, repeats(at))).sum();
    let line = |&index: &usize| {
        let row = &process.transfers[index];
        let amount = counted(row.count, "copy", words::way(row.direction));
        format!(
            "{amount}{} take {}",
            at(row.location.as_slice(), None),
            seconds(case.costs.copy_device[index].estimate)
        )
    };
    let explicit = process.transfers[rows[0]].cause == Cause::Update;
    let (condition, fix) = if explicit { (IF_EXCHANGE, FIX_EXCHANGE) } else { (IF_SAME_ARRAYS, FIX_REGION) };
    let meant = if explicit { EXCHANGE } else { "" };
    let directives = words::several(rows.len(), "directive copies", "directives copy");
    let finding = Finding {
        severity: warning_if(!explicit || cost.estimate >= DELIBERATE_SHARE * case.costs.whole()),
        title: format!("{directives} data inside a loop"),
        detail: vec![
            format!("{}.", words::list(&rows.iter().map(line).collect::<Vec<_>>())),
            meant.into(),
            "This log does not name the arrays, so it cannot show whether the same data travels each time. It also \
             leaves out the host's copy into the runtime's own buffers, so the saving can be much larger."
                .into(),
        ],
        condition: Some(condition.into()),
        advice: fix.into(),
        saving: case.copy_saving(Range { low: 0.0, ..cost }, "All but the first round of each line"),
        ..about_copies(process, &rows)
    };
    case.add(finding, 0.0);
}

const IF_SAME_ARRAYS: &str =
    "If these are the same arrays each time, and the host neither changes nor needs them in between.";
const FIX_REGION: &str =
    "Open a data region outside the loop. Where the host does need the data, update only that part.";
