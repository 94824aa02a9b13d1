use offlens_model::{units::bytes, *};

use crate::rules::{
    Case, Page,
    support::{
        directives::Clauses,
        distinct, warning_if,
        words::{self, agree, at},
    },
};

pub const PAGE: Page = Page {
    id: "implicit-copy",
    what: "The compiler added data clauses of its own, so arrays are copied around a kernel unless they are already \
           on the device.",
    why: "These copies are not in the source, and happen on every launch. A section that leaves out the edges of an \
          inner dimension is not contiguous, and costs more than the whole array would.",
    ignore_when: "A data region in a caller holds the arrays: the clause then copies nothing. A runtime trace shows \
                  which is the case.",
    fortran: [
        "\
!$acc kernels
b(2:n-1, 2:m-1) = a(2:n-1, 2:m-1)
!$acc end kernels",
        "\
!$acc data copyin(a) copy(b)   ! around the time loop
!$acc kernels default(present)
b(2:n-1, 2:m-1) = a(2:n-1, 2:m-1)
!$acc end kernels
!$acc end data",
    ],
    c: [
        "\
#pragma acc parallel loop
for (int i = 0; i < n; i++) y[i] += a * x[i];",
        "\
#pragma acc enter data copyin(x[0:n], y[0:n])  // once

#pragma acc parallel loop default(present)
for (int i = 0; i < n; i++) y[i] += a * x[i];",
    ],
};

fn clause(remark: &Remark) -> Option<DataClause> {
    let RemarkKind::Data(clause) = remark.kind else { return None };
    (clause.implicit && clause.array && (clause.to_device || clause.to_host)).then_some(clause)
}

pub fn check<'a>(case: &mut Case<'_, 'a>) {
    let run = &case.cx.run;
    let mut remarks: Vec<&Remark> =
        run.remarks.iter().copied().filter(|remark| clause(remark).is_some()).take(2000).collect();
    let same = |remark: &Remark, row: &Transfer| {
        row.location
            .as_ref()
            .is_some_and(|there| there.line == remark.location.line && there.shares_file(&remark.location))
    };
    let traced = run.transfers.iter().any(|row| row.location.is_some());
    if traced {
        remarks.retain(|remark| run.transfers.iter().any(|row| same(remark, row)));
    }
    let implicit = |row: &&Transfer| {
        let listed = || row.cause != Cause::Bookkeeping && remarks.iter().any(|remark| same(remark, row));
        (row.cause == Cause::Implicit && row.count > 1) || listed()
    };
    let rows: Vec<&Transfer> = run.transfers.iter().filter(implicit).collect();
    if remarks.is_empty() && rows.is_empty() {
        return;
    }
    let named = |keep: fn(DataClause, u32) -> bool| {
        let kept = |remark: &'a Remark| {
            let variables = remark.variables.iter().zip(0..);
            variables.filter(move |&(_, nth)| clause(remark).is_some_and(|clause| keep(clause, nth)))
        };
        distinct(remarks.iter().copied().flat_map(kept).map(|(name, _)| name.clone()))
    };
    let names = distinct(named(|_, _| true).into_iter().chain(rows.iter().filter_map(|row| row.array.clone())));
    // A runtime names the file, which the compiler often does not.
    let untraced = remarks.iter().filter(|remark| !rows.iter().any(|row| same(remark, row)));
    let sites =
        rows.iter().filter_map(|row| row.location.clone()).chain(untraced.map(|remark| remark.location.clone()));
    let (sites, interior) = (distinct(sites), named(|clause, nth| clause.interior.unbounded_shr(nth) & 1 == 1));
    let (up, down) = (named(|clause, _| clause.to_device), named(|clause, _| clause.to_host));
    let only = |these: &[Name], not: &[Name]| {
        these.iter().filter(|name| !not.contains(name) && !interior.contains(name)).cloned().collect::<Vec<_>>()
    };
    let (up, down) = (only(&up, &down), only(&down, &up));
    let both_ways = names.iter().filter(|name| !up.contains(name) && !down.contains(name)).cloned().collect();
    let seen = if rows.is_empty() {
        "That copies on every launch, unless a data region in a caller holds the data. Feedback from the compiler \
         cannot tell; a trace of a run can."
            .into()
    } else {
        let copies = rows.iter().fold(0, |sum, row| row.count.saturating_add(sum));
        let moved = rows.iter().filter_map(|row| row.bytes).fold(0, u64::saturating_add);
        let moved = if moved > 0 { format!(" of {} in all", bytes(moved as f64)) } else { String::new() };
        format!("The run shows {}{moved} there.", units::counted(copies, "copy", "copies"))
    };
    let edges = if interior.is_empty() {
        String::new()
    } else {
        format!(
            "Only the interior of {} is copied. That is not contiguous, and slower than copying the whole array.",
            words::names(&interior)
        )
    };
    let finding = Finding {
        severity: warning_if(!interior.is_empty() || (case.has_story() && !rows.is_empty())),
        title: format!(
            "The compiler copies {} without being asked",
            if names.is_empty() { "arrays".into() } else { words::names(&names) }
        ),
        detail: vec![
            format!(
                "No clause names {}{}, so the compiler chose one. {seen}",
                agree(names.len(), "the array", "the arrays"),
                at(&sites, None)
            ),
            edges,
        ],
        advice: "If the kernels run repeatedly, name the whole arrays in a data region outside that loop; a scratch \
              array needs no copy at all. With `default(present)` on the kernels, a forgotten array becomes an error \
              instead of a copy."
            .into(),
        snippet: case.dialect.data_region(&Clauses { both_ways, up, down, neither: Vec::new() }),
        location: sites.first().cloned(),
        evidence: remarks
            .iter()
            .map(|remark| &remark.evidence)
            .chain(rows.iter().map(|row| &row.evidence))
            .cloned()
            .collect(),
        subjects: names.into_iter().map(Subject::Array).collect(),
        ..Finding::default()
    };
    if case.has_story() && !rows.is_empty() { case.add_to_story(finding) } else { case.add(finding, 0.0) }
}
