//! Uploads that no kernel can have used.

use offlens_model::{Direction, Location, Name, Prose, RuleId, Severity, units::bytes};

use crate::{
    order::largest_first,
    rules::{
        About, CopyPricing, Detection, Gain, LooksAt, Page, Rule, RuleContext, Wording,
        shared::{
            copies::{arrays_of, is_array_sized, share_of_row, sites_of},
            lists::indices_where,
            repeats::{CopyPair, Needless, RepeatedArray, RepeatedArrays},
        },
        wording::{
            copies::check_for_less_copying,
            phrases::{at_places, at_places_near, names_or, times},
        },
    },
};

pub static RULE: Rule = Rule { id: RuleId::new("unused-transfer"), looks_at: LooksAt::EachProcess, check };

pub static PAGE: Page = Page {
    rule: RULE.id.as_str(),
    what: "The program copies an array to the GPU. Before any kernel runs, the program frees the array or copies it \
           back.",
    why: "No kernel can have used the array, so the copies are needless. The data region may name more arrays, or \
          cover more code, than its kernels need. Or a loop that should run on the GPU runs on the CPU.",
    ignore_when: "A library such as cuBLAS, rocFFT or a GPU-aware MPI uses the array while it is on the GPU. The trace \
                  of an offload runtime does not show the kernels of such a library.",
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
for (int i = 0; i < n; i++) u[i] *= 2;  // runs on the CPU",
        "\
#pragma omp target teams loop map(tofrom: u[0:n])
for (int i = 0; i < n; i++) u[i] *= 2;",
    ],
};

/// More than this share of a site's uploads must come straight back.
/// Judged: the last upload of a loop is often followed by the final download, and that is no fault.
const MIN_SHARE_RETURNED_UNUSED: f64 = 0.5;

/// Arrays are uploaded, and freed before any launch.
struct FreedUnused {
    arrays: Vec<Name>,
    sites: Vec<Location>,
    bytes: f64,
    pricing: CopyPricing,
}

/// Arrays are uploaded, and downloaded before any launch.
struct ReturnedUnused {
    arrays: RepeatedArrays,
    pricing: CopyPricing,
}

fn check(context: &mut RuleContext) -> Vec<Detection> {
    // Only a whole record of launches, in order, proves that there was none in between.
    let scope = context.process.scope;
    if context.process.sequence.is_none() || !scope.launches || scope.incomplete {
        return Vec::new();
    }
    [check_freed(context), check_returned(context)].into_iter().flatten().collect()
}

fn check_freed(context: &mut RuleContext) -> Option<Detection> {
    let process = context.process;
    let mut rows = indices_where(&process.transfers, |row| row.unused.count > 0 && is_array_sized(row.unused));
    rows.retain(|&row| !context.is_row_settled(&process.transfers[row]));
    largest_first(&mut rows, |&row| process.transfers[row].unused.bytes as f64);
    let mut gain = Gain::default();
    let mut bytes = 0.0;
    for &index in &rows {
        let row = &process.transfers[index];
        gain += context.claim_copies(index, share_of_row(row.unused.bytes, row));
        bytes += row.unused.bytes as f64;
    }
    if !gain.saves_time() {
        return None;
    }
    let facts = FreedUnused {
        arrays: arrays_of(process, &rows),
        sites: sites_of(process, &rows),
        bytes,
        pricing: context.copy_pricing(),
    };
    Some(Detection { gain, ..Detection::new(Severity::Warning, About::copies(process, &rows), facts) })
}

fn check_returned(context: &mut RuleContext) -> Option<Detection> {
    let arrays = RepeatedArrays::claim(context, Needless::Both, comes_straight_back)?;
    let (about, gain) = (arrays.about(), arrays.gain());
    let facts = ReturnedUnused { arrays, pricing: context.copy_pricing() };
    Some(Detection { gain, ..Detection::new(Severity::Warning, about, facts) })
}

fn comes_straight_back(pair: &CopyPair) -> bool {
    pair.has_directions(Direction::ToDevice, Direction::ToHost)
        && !pair.succession.kernel_between
        && !pair.succession.freed_between
        && pair.succession.tally.count as f64 > MIN_SHARE_RETURNED_UNUSED * pair.earlier.count as f64
}

const ACTION: &str = "Remove the copies that no kernel uses";
const WHY: &str = "These copies take time, but no kernel in the log can have used the data.";
const CONDITION: &str = "No library and no GPU-aware MPI call may use the data while it is on the GPU. The trace of a \
                         runtime does not show their kernels.";
const ADVICE: &str = "Check that the loop inside the data region has a directive that runs it on the GPU. If nothing \
                      should run on the GPU there, remove the array from the clause. Also remove the array's `update` \
                      directives in that region.";

impl Wording for FreedUnused {
    fn title(&self) -> Prose {
        format!(
            "The program copies {} to the GPU, and frees that memory before any kernel runs",
            names_or(&self.arrays, "data")
        )
    }

    fn detail(&self) -> Vec<Prose> {
        let (moved, sites) = (bytes(self.bytes), at_places(&self.sites));
        vec![format!(
            "The program copies {moved} to the GPU{sites}. It then frees that memory on the GPU, with no launch in \
             between."
        )]
    }

    fn why(&self) -> Option<Prose> {
        Some(WHY.into())
    }

    fn condition(&self) -> Option<Prose> {
        Some(CONDITION.into())
    }

    fn advice(&self) -> Prose {
        ADVICE.into()
    }

    fn action(&self) -> Option<Prose> {
        Some(ACTION.into())
    }

    fn check(&self) -> Option<Prose> {
        check_for_less_copying()
    }

    fn assumption(&self) -> Prose {
        self.pricing.assumption("the uploads after which no kernel runs")
    }
}

impl Wording for ReturnedUnused {
    fn title(&self) -> Prose {
        format!("The program copies {} to the GPU and back before any kernel runs", self.arrays.in_title())
    }

    fn detail(&self) -> Vec<Prose> {
        let known_place = self.arrays.site_in_common_file();
        let describe = |array: &RepeatedArray| {
            format!(
                "copies {} to the GPU{} and back{} {}, with no launch in between",
                array.name_and_size(),
                at_places_near(&array.earlier_sites, known_place),
                at_places_near(&array.later_sites, known_place),
                times(array.pairs.count)
            )
        };
        vec![self.arrays.describe_each(self.arrays.each.iter().map(describe))]
    }

    fn why(&self) -> Option<Prose> {
        Some(WHY.into())
    }

    fn condition(&self) -> Option<Prose> {
        Some(CONDITION.into())
    }

    fn advice(&self) -> Prose {
        ADVICE.into()
    }

    fn action(&self) -> Option<Prose> {
        Some(ACTION.into())
    }

    fn check(&self) -> Option<Prose> {
        check_for_less_copying()
    }

    fn assumption(&self) -> Prose {
        self.pricing.assumption("both the upload and the download")
    }
}
