use offlens_model::{units::bytes, *};

use crate::{
    order::largest_first,
    rules::{
        Case, Page,
        support::{
            about_copies,
            directives::Clauses,
            distinct,
            repeats::{ARRAY_BYTES, Blame, Pair, Repeated, Repeats},
            words::{self, agree, at, sentence, times},
        },
    },
};

pub const PAGE: Page = Page {
    id: "unused-transfer",
    what: "An array goes up to the device and is freed, or comes straight back, before any kernel has run.",
    why: "Nothing on the device can have used it. Either the data region is wider than the work inside it, or the \
          loop that was meant to run on the device runs on the host.",
    ignore_when: "A library such as cuBLAS, rocFFT or a GPU-aware MPI uses the array in between. Its kernels do not \
                  appear in an offload runtime's trace.",
    fortran: [
        "\
!$acc data copy(u, tracer)
if (with_tracer) call advect(u, tracer)
!$acc end data",
        "\
if (with_tracer) then
  !$acc data copy(u, tracer)
  call advect(u, tracer)
  !$acc end data
end if",
    ],
    c: [
        "\
#pragma omp target data map(tofrom: u[0:n])
for (int i = 0; i < n; i++) u[i] *= 2;  // runs on the host",
        "\
#pragma omp target teams loop map(tofrom: u[0:n])
for (int i = 0; i < n; i++) u[i] *= 2;",
    ],
};

const CONDITION: &str = "If no library or GPU-aware MPI call uses the data on the device in between: a runtime's \
                         trace does not show their kernels.";
const FIX: &str = "Check that the loop inside has a compute directive. If nothing is meant to run there, take the \
                   array out of the clause.";

pub fn check(case: &mut Case) {
    // Only a whole record of launches proves that there was none.
    let scope = case.process.scope;
    if case.process.sequence.is_some() && scope.launches && !scope.incomplete {
        freed_unused(case);
        straight_back(case);
    }
}

fn freed_unused(case: &mut Case) {
    let process = case.process;
    let unused = |at: usize| process.transfers[at].unused;
    let large = |&at: &usize| unused(at).count > 0 && unused(at).bytes / unused(at).count >= ARRAY_BYTES;
    let mut rows: Vec<usize> = (0..process.transfers.len()).filter(large).collect();
    largest_first(&mut rows, |&at| unused(at).bytes as f64);
    let share = |at: usize| unused(at).bytes as f64 / process.transfers[at].bytes.unwrap_or(0).max(1) as f64;
    let cost: Range = rows.iter().map(|&at| case.claim_copies(at, share(at))).sum();
    if cost.high <= 0.0 {
        return;
    }
    let names = distinct(rows.iter().filter_map(|&at| process.transfers[at].array.clone()));
    let sites: Vec<Location> = rows.iter().filter_map(|&at| process.transfers[at].location.clone()).collect();
    let subject = if names.is_empty() { "Data".into() } else { words::names(&names) };
    let moved = bytes(rows.iter().map(|&at| unused(at).bytes as f64).sum());
    let finding = Finding {
        severity: Severity::Warning,
        title: format!(
            "{subject} {} uploaded and freed before any kernel runs",
            agree(names.len().max(1), "is", "are")
        ),
        detail: vec![format!("{moved} go up{} and leave the device with no launch in between.", at(&sites, None))],
        condition: Some(CONDITION.into()),
        advice: format!("{FIX} If only the space is needed, allocate without copying."),
        snippet: case.dialect.data_region(&Clauses { neither: names, ..Clauses::default() }),
        saving: case.copy_saving(cost, "The uploads that no kernel follows"),
        ..about_copies(process, &rows)
    };
    case.add(finding, 0.0);
}

fn straight_back(case: &mut Case) {
    let idle = |pair: &Pair| {
        let Succession { kernel_between, freed_between, .. } = *pair.succession;
        // The last upload of a loop, followed by the final download, is no fault of its own.
        let mostly = pair.succession.tally.count > pair.from.count / 2;
        pair.goes(Direction::ToDevice, Direction::ToHost) && !kernel_between && !freed_between && mostly
    };
    let Some(found) = Repeats::gather(case, Blame::Both, &idle) else { return };
    let finding = found.finding(Blame::Both);
    let (home, (subject, number)) = (found.home(), found.subject());
    let describe = |array: &Repeated| {
        let (up, down, often) = (at(&array.from, home), at(&array.to, home), times(array.tally.count));
        format!("{} goes up{up} and comes down{down} with no launch in between, {often}.", array.sized())
    };
    let finding = Finding {
        title: sentence(&format!(
            "{subject} {} back from the device before any kernel runs",
            agree(number, "comes", "come")
        )),
        detail: vec![found.describe(&describe)],
        condition: Some(CONDITION.into()),
        advice: FIX.into(),
        saving: case.copy_saving(found.seconds(), "The upload and the download"),
        ..finding
    };
    case.add(finding, 0.0);
}
