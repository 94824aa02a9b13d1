//! `target` loops that use only a small part of the GPU.

use offlens_model::{Prose, RuleId, SourceFinding};

use super::{MistakeSite, wording::CHECK_FASTER_KERNEL};
use crate::rules::{Page, Wording};

pub const ID: RuleId = RuleId::new("serial-target");

pub const PAGE: Page = Page {
    rule: "serial-target",
    what: "An OpenMP `target` loop has no `teams`, or no `parallel`.",
    why: "`target` alone runs the loop on one thread of the GPU. `teams distribute` divides the iterations among \
          teams, which run on different parts of the GPU. `parallel for` divides them among the threads of each team. \
          A loop needs both to use the whole GPU.",
    ignore_when: "The loop is very short, or its iterations depend on each other.",
    fortran: [
        "\
!$omp target
do i = 1, n
  u(i) = 2 * u(i)
end do
!$omp end target",
        "\
!$omp target teams distribute parallel do
do i = 1, n
  u(i) = 2 * u(i)
end do",
    ],
    c: [
        "\
#pragma omp target parallel for map(tofrom: u[0:n])
for (int i = 0; i < n; i++) u[i] *= 2;",
        "\
#pragma omp target teams distribute parallel for map(tofrom: u[0:n])
for (int i = 0; i < n; i++) u[i] *= 2;",
    ],
};

pub struct Facts {
    pub site: MistakeSite,
    pub lacks_teams: bool,
    pub lacks_parallel: bool,
}

impl Wording for Facts {
    fn part_of_source(&self) -> Option<SourceFinding> {
        Some(SourceFinding::Mistake)
    }

    fn title(&self) -> Prose {
        let runs_on = match (self.lacks_teams, self.lacks_parallel) {
            (true, true) => "one GPU thread",
            (true, false) => "one team of threads",
            (false, _) => "one thread of each team",
        };
        format!("the loop at {} runs on only {runs_on}", self.site.place())
    }

    fn detail(&self) -> Vec<Prose> {
        let lack = match (self.lacks_teams, self.lacks_parallel) {
            (true, true) => "No directive divides the iterations of the loop among teams or threads.",
            (true, false) => {
                "The loop has no `teams distribute`, which would divide its iterations among several teams."
            }
            (false, _) => {
                "The loop has no `parallel`, which would divide its iterations among the threads of each team."
            }
        };
        vec![lack.into()]
    }

    fn why(&self) -> Option<Prose> {
        Some(
            "A GPU is fast only when thousands of threads work at the same time. During this loop, most of the GPU is \
             idle."
                .into(),
        )
    }

    fn condition(&self) -> Option<Prose> {
        Some("The iterations of the loop must not depend on each other.".into())
    }

    fn advice(&self) -> Prose {
        self.site.advise("Use `teams distribute parallel`, to divide the iterations among teams and threads.")
    }

    fn action(&self) -> Option<Prose> {
        Some("Divide the loop among teams and threads".into())
    }

    fn check(&self) -> Option<Prose> {
        Some(CHECK_FASTER_KERNEL.into())
    }
}
