//! Copies that the compiler added by itself.

use offlens_model::{
    Cause, DataClause, Location, Name, Prose, Remark, RemarkKind, RuleId, Subject, Tally, Transfer,
    units::{bytes, counted},
};
use rustc_hash::FxHashSet;

use crate::{
    rules::{
        About, Detection, LooksAt, Page, Rule, RuleContext, Wording,
        shared::{
            copies::has_array_sized_copies,
            data_region::{MissingRegion, RegionArray, RegionClauses, Unnameable, is_plain_name},
            lists::{distinct, saturating_sum},
            sites::SiteSet,
        },
        warning_if,
        wording::{
            copies::{CHECK_RESULTS, LINK_IS_SLOW, check_for_less_copying, keep_on_gpu},
            directives::Dialect,
            phrases::{agree, at_places, names, names_or},
        },
    },
    run::Run,
};

pub static RULE: Rule = Rule { id: RuleId::new("implicit-copy"), looks_at: LooksAt::TheRun, check };

pub static PAGE: Page = Page {
    rule: RULE.id.as_str(),
    what: "The compiler added data clauses that are not in the source. So the program copies arrays before and after a \
           kernel, unless those arrays are already on the GPU.",
    why: "You cannot see these copies in the source, and they happen at every launch. The compiler may also copy a \
          section that leaves out the edges of an inner dimension. Such a section is not contiguous, so its copy takes \
          longer than a copy of the whole array.",
    ignore_when: "A data region in a calling routine already keeps the arrays on the GPU. The added clause then copies \
                  nothing. The trace of a run shows whether that is so.",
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

struct ImplicitCopies {
    arrays: Vec<Name>,
    sites: Vec<Location>,
    /// The arrays of which only the interior is copied.
    interior_arrays: Vec<Name>,
    /// The copies that a trace shows at the sites. `None` where there is only compiler feedback.
    traced_copies: Option<Tally>,
    region: MissingRegion,
}

/// A remark on a data clause that the compiler chose for arrays.
struct ImplicitClause<'a> {
    remark: &'a Remark,
    clause: DataClause,
}

fn check(context: &mut RuleContext) -> Vec<Detection> {
    let mut clauses = implicit_clauses(context.run);
    clauses.retain(|ImplicitClause { remark, .. }| {
        !remark.variables.iter().any(|array| context.is_settled_by_source(Some(&remark.location), Some(array)))
    });
    let clause_sites = SiteSet::of(clauses.iter().map(|implicit| &implicit.remark.location));
    let is_wanted = |row: &&Transfer| is_implicit(row, &clause_sites) && !context.is_row_settled(row);
    let rows: Vec<&Transfer> = context.run.transfers.iter().filter(is_wanted).collect();
    if clauses.is_empty() && rows.is_empty() {
        return Vec::new();
    }
    let in_remarks = clauses.iter().flat_map(|implicit| &implicit.remark.variables);
    let arrays = distinct(in_remarks.chain(rows.iter().filter_map(|row| row.array.as_ref())).cloned());
    let interior_arrays = distinct(clauses.iter().flat_map(ImplicitClause::interior_arrays));
    let traced_copies = Tally {
        count: saturating_sum(rows.iter().map(|row| row.count)),
        bytes: saturating_sum(rows.iter().filter_map(|row| row.bytes)),
    };
    let sites = sites(&clauses, &rows);
    let facts = ImplicitCopies {
        region: MissingRegion::around(context.source, sites.clone(), region_clauses(context, &clauses, &rows)),
        sites,
        traced_copies: if rows.is_empty() { None } else { Some(traced_copies) },
        arrays,
        interior_arrays,
    };

    let evidence = clauses.iter().map(|implicit| &implicit.remark.evidence).chain(rows.iter().map(|row| &row.evidence));
    let about = About {
        location: facts.sites.first().cloned(),
        subjects: facts.arrays.iter().cloned().map(Subject::Array).collect(),
        further_subjects: facts.sites.iter().cloned().map(Subject::Site).collect(),
        evidence: evidence.cloned().collect(),
    };
    let is_from_missing_region = context.is_data_region_missing() && !rows.is_empty();
    let severity = warning_if(is_from_missing_region || !facts.interior_arrays.is_empty());
    vec![Detection { is_from_missing_region, ..Detection::new(severity, about, facts) }]
}

impl<'a> ImplicitClause<'a> {
    fn of(remark: &'a Remark) -> Option<Self> {
        let RemarkKind::Data(clause) = remark.kind else { return None };
        let copies_arrays = clause.array && (clause.to_device || clause.to_host);
        if clause.implicit && copies_arrays { Some(Self { remark, clause }) } else { None }
    }

    /// The clause has one bit for each of the remark's variables.
    fn interior_arrays(&self) -> Vec<Name> {
        let is_interior = |position: u32| self.clause.interior.unbounded_shr(position) & 1 == 1;
        let variables = self.remark.variables.iter().zip(0..);
        variables.filter(|&(_, position)| is_interior(position)).map(|(name, _)| name.clone()).collect()
    }
}

/// Where a trace shows the sites of copies, only the clauses that did copy are kept.
fn implicit_clauses<'a>(run: &Run<'a>) -> Vec<ImplicitClause<'a>> {
    let mut clauses: Vec<ImplicitClause> = run.remarks.iter().copied().filter_map(ImplicitClause::of).collect();
    let traced_sites = SiteSet::of(run.transfers.iter().filter_map(|row| row.location.as_ref()));
    if !traced_sites.is_empty() {
        clauses.retain(|implicit| traced_sites.contains(&implicit.remark.location));
    }
    clauses
}

fn is_implicit(row: &Transfer, clause_sites: &SiteSet) -> bool {
    match row.cause {
        // A flag or a scalar has to travel.
        _ if has_array_sized_copies(row) == Some(false) => false,
        Cause::Implicit if row.count > 1 => true,
        Cause::Bookkeeping => false,
        _ => row.location.as_ref().is_some_and(|site| clause_sites.contains(site)),
    }
}

/// A trace's own location is preferred, because a runtime names the file and the compiler often does not.
fn sites(clauses: &[ImplicitClause], rows: &[&Transfer]) -> Vec<Location> {
    let traced = rows.iter().filter_map(|row| row.location.as_ref());
    let traced_sites = SiteSet::of(traced.clone());
    let untraced = clauses.iter().map(|implicit| &implicit.remark.location).filter(|site| !traced_sites.contains(site));
    distinct(traced.chain(untraced).cloned())
}

/// A trace shows more than the compiler's feedback, which has neither addresses nor the bounds of whole arrays.
fn region_clauses(context: &RuleContext, clauses: &[ImplicitClause], rows: &[&Transfer]) -> RegionClauses {
    if rows.iter().any(|row| row.array.is_some()) {
        return context.region_plan().clauses.clone();
    }
    let downloading = clauses.iter().filter(|implicit| implicit.clause.to_host);
    let downloaded: FxHashSet<&Name> = downloading.flat_map(|implicit| &implicit.remark.variables).collect();
    // The names of two routines cannot stand in one directive.
    let is_one_routine = clauses.iter().all(|implicit| implicit.remark.routine == clauses[0].remark.routine);
    let mut region = RegionClauses { is_by_name: true, ..RegionClauses::default() };
    for name in distinct(clauses.iter().flat_map(|implicit| &implicit.remark.variables)) {
        let array = RegionArray { name: name.clone(), spelling: None };
        if !is_plain_name(name) {
            region.unnameable.push((Unnameable::PartOfStructure, Some(name.clone())));
        } else if !is_one_routine || region.is_full() {
            region.unnameable.push((Unnameable::NotShown, Some(name.clone())));
        } else if downloaded.is_empty() {
            region.to_device.push(array);
        } else {
            if !downloaded.contains(name) {
                region.possible_aliases.push(name.clone());
            }
            region.both_ways.push(array);
        }
    }
    region
}

impl ImplicitCopies {
    fn describe_copies(&self) -> Prose {
        let Some(traced) = self.traced_copies else {
            return "That clause copies the data at every launch, unless a data region in a calling routine keeps the \
                    data on the GPU. The compiler's feedback does not show which is true, but the trace of a run does."
                .into();
        };
        let size =
            if traced.bytes > 0 { format!(", with {} in all", bytes(traced.bytes as f64)) } else { Prose::new() };
        format!("The log shows {} there{size}.", counted(traced.count, "copy", "copies"))
    }
}

impl Wording for ImplicitCopies {
    fn title(&self) -> Prose {
        format!("The compiler adds copies of {} that the source does not ask for", names_or(&self.arrays, "arrays"))
    }

    fn detail(&self) -> Vec<Prose> {
        let mut detail = vec![format!(
            "No clause names {}{}, so the compiler added a clause. {}",
            agree(self.arrays.len(), "the array", "the arrays"),
            at_places(&self.sites),
            self.describe_copies()
        )];
        if !self.interior_arrays.is_empty() {
            detail.push(format!(
                "The program copies only the interior of {}. The interior is not contiguous in memory, so its copy \
                 takes longer than a copy of the whole array.",
                names(&self.interior_arrays)
            ));
        }
        detail
    }

    fn why(&self) -> Option<Prose> {
        Some(LINK_IS_SLOW.into())
    }

    fn condition(&self) -> Option<Prose> {
        Some(self.region.condition())
    }

    fn advice(&self) -> Prose {
        format!("{} This fix helps only if the kernels run in a loop.", self.region.advice())
    }

    fn action(&self) -> Option<Prose> {
        Some(keep_on_gpu(&self.arrays))
    }

    fn check(&self) -> Option<Prose> {
        if self.traced_copies.is_some() {
            return check_for_less_copying();
        }
        Some(format!(
            "{CHECK_RESULTS} Also record the trace of a run. It must show no copies of these arrays inside the loop."
        ))
    }

    fn snippet(&self, dialect: Dialect) -> Option<String> {
        dialect.data_region(&self.region.clauses)
    }
}
