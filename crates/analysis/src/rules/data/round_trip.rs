use offlens_model::{units::bytes, *};
use rustc_hash::FxHashMap;

use crate::{
    order::largest_first,
    rules::{
        Case, Page, Resource,
        support::{
            about_copies, distinct, mean_bytes,
            repeats::{
                ARRAY_BYTES, Blame, EXCHANGE, FIX_EXCHANGE, IF_EXCHANGE, Pair, Repeated, Repeats, missing_region,
            },
            words::{agree, at, names, sentence, times},
        },
    },
};

pub const PAGE: Page = Page {
    id: "round-trip",
    what: "An array comes down to the host and then goes up to the device again, itself or as the other half of an \
           exchange.",
    why: "Both copies are wasted unless the host reads or changes the array in between. The usual cause is a kernel \
          that maps its own arrays inside a loop with no data region around it. The link is 50 or more times slower \
          than device memory, so this often costs more than all kernels together.",
    ignore_when: "The host works on the array in between: a halo exchange, output, or a part of the step that is not \
                  ported yet. Then copy only the part that the host needs, or hand the device's buffer to a GPU-aware \
                  MPI.",
    fortran: [
        "\
do step = 1, steps
  !$acc parallel loop copy(u)
  do i = 1, n
    u(i) = u(i) * decay
  end do
end do",
        "\
!$acc data copy(u)
do step = 1, steps
  !$acc parallel loop present(u)
  do i = 1, n
    u(i) = u(i) * decay
  end do
end do
!$acc end data",
    ],
    c: [
        "\
for (int step = 0; step < steps; step++) {
  #pragma omp target teams loop map(tofrom: u[0:n])
  for (int i = 0; i < n; i++) u[i] *= decay;
}",
        "\
#pragma omp target data map(tofrom: u[0:n])
for (int step = 0; step < steps; step++) {
  #pragma omp target teams loop
  for (int i = 0; i < n; i++) u[i] *= decay;
}",
    ],
};

/// From this many trips between the same two lines, they belong to a time step.
const EVERY_STEP: u64 = 4;

pub fn check(case: &mut Case) {
    let trip = |pair: &Pair| pair.goes(Direction::ToHost, Direction::ToDevice);
    let in_loop = |pair: &Pair| pair.succession.tally.count >= EVERY_STEP;
    if let Some(found) = Repeats::gather(case, Blame::Both, &|pair| trip(pair) && pair.remapped()) {
        let (fix, snippet) = missing_region(case, &found.sites());
        let finding = common(case, &found);
        case.add_to_story(Finding {
            title: format!("A data region is missing: {}", finding.title),
            location: found.home().map_or(found.0[0].to.clone(), |_| found.sites()).into_iter().min(),
            advice: fix,
            snippet,
            ..finding
        });
    }
    if let Some(found) = Repeats::gather(case, Blame::Both, &|pair| trip(pair) && !pair.remapped() && in_loop(pair)) {
        case.add(exchange(case, &found), 0.0);
    }
    if let Some(found) = Repeats::gather(case, Blame::Both, &|pair| trip(pair) && !pair.remapped() && !in_loop(pair)) {
        let finding = common(case, &found);
        let fix = "Leave the data on the device. If the host only reads it, keep the download and drop the upload. If \
                   the host resets it, do that in a kernel."
            .into();
        case.add(Finding { title: sentence(&finding.title), advice: fix, ..finding }, 0.0);
    }
    exchange_through_buffers(case);
}

fn common(case: &Case, found: &Repeats) -> Finding {
    let finding = found.finding(Blame::Both);
    let home = found.home();
    let (subject, number) = found.subject();
    let trip = |array: &Repeated| {
        let (down, up) = (at(&array.from, home), at(&array.to, home));
        format!(
            "{} comes down{down} and goes up again{up}{}.",
            array.sized(),
            if array.tally.count > 1 { format!(", {} in all", times(array.tally.count)) } else { String::new() }
        )
    };
    let between = match (found.0[0].from.iter().min(), found.0[0].to.iter().min()) {
        (Some(down), Some(up)) if down.file == up.file && down.line < up.line && found.0.len() == 1 => {
            let others = if found.0[0].to.iter().any(|other| other != up) { ", nor on the later trips" } else { "" };
            format!("between lines {} and {}{others}", down.line, up.line)
        }
        _ => "between the download and the upload".into(),
    };
    Finding {
        title: format!("{subject} {} to the host and back {}", agree(number, "travels", "travel"), found.how_often()),
        detail: vec![
            format!("{} That is {} over the link.", found.describe(&trip), bytes(2.0 * found.bytes())),
            found.doubt(case.process),
        ],
        condition: Some(format!("If the host neither reads nor changes {} {between}.", found.them())),
        saving: case.copy_saving(found.seconds(), "The download and the upload of each trip"),
        ..finding
    }
}

/// The program asks for these copies in every step, so it most likely needs the data on the host.
fn exchange(case: &Case, found: &Repeats) -> Finding {
    let mut finding = common(case, found);
    finding.detail.insert(1, EXCHANGE.into());
    Finding {
        title: sentence(&finding.title),
        condition: Some(IF_EXCHANGE.into()),
        advice: FIX_EXCHANGE.into(),
        snippet: case.dialect.gpu_aware_mpi(&found.names()),
        ..finding
    }
}

/// As much goes up as comes down, as often, but in other arrays: send and receive buffers.
fn exchange_through_buffers(case: &mut Case) {
    let process = case.process;
    let asked_for = |&at: &usize| {
        let row = &process.transfers[at];
        let buffer = row.array.is_some() && mean_bytes(row) >= Some(ARRAY_BYTES as f64) && row.rounds() >= EVERY_STEP;
        buffer && matches!(row.cause, Cause::Update | Cause::Unknown) && case.unclaimed(Resource::Copy(at)) > 0.9
    };
    let mut rows: Vec<usize> = (0..process.transfers.len()).filter(asked_for).collect();
    let mut moved: FxHashMap<u64, [f64; 3]> = FxHashMap::default();
    for row in rows.iter().map(|&at| &process.transfers[at]) {
        moved.entry(row.rounds()).or_default()[row.direction as usize] += row.bytes.unwrap_or(0) as f64;
    }
    rows.retain(|&at| {
        let [up, down, _] = moved[&process.transfers[at].rounds()];
        (0.5..=2.0).contains(&(up / down))
    });
    if rows.is_empty() || process.sequence.is_none() {
        return;
    }
    largest_first(&mut rows, |&at| case.costs.copy_wall[at].estimate);
    let of = |way| rows.iter().map(|&at| &process.transfers[at]).filter(move |row| row.direction == way);
    let [up, down] = Direction::BOTH.map(|way| distinct(of(way).filter_map(|row| row.array.clone())));
    let [bytes_up, bytes_down] =
        Direction::BOTH.map(|way| bytes(of(way).map(|row| row.bytes.unwrap_or(0) as f64).sum()));
    let cost = rows.iter().map(|&at| case.claim_copies(at, 1.0)).sum();
    let finding = Finding {
        severity: Severity::Warning,
        title: format!(
            "Buffers pass through the host {}, as in a halo exchange",
            times(process.transfers[rows[0]].rounds())
        ),
        detail: vec![
            format!("{bytes_down} come down in {}, and {bytes_up} go up in {}.", names(&down), names(&up)),
            EXCHANGE.into(),
        ],
        condition: Some(IF_EXCHANGE.into()),
        advice: FIX_EXCHANGE.into(),
        snippet: case.dialect.gpu_aware_mpi(&distinct(down.iter().take(2).chain(up.iter().take(2)).cloned())),
        saving: case.copy_saving(cost, "The downloads and the uploads of these buffers"),
        ..about_copies(process, &rows)
    };
    case.add(finding, 0.0);
}
