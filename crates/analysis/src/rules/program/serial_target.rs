//! `target` loops that use only a small part of the GPU.

use offlens_model::{Prose, RuleId, SourceFinding};

use super::MistakeSite;
use crate::rules::{Page, Wording};

pub const ID: RuleId = RuleId::new("serial-target");

pub const PAGE: Page = Page {
    rule: "serial-target",
    what: "An OpenMP `target` loop lacks `teams` or `parallel`.",
    why: "`target` alone runs the loop on one GPU thread. `teams distribute` shares it among the GPU's compute units, and \
          `parallel for` among the threads of each. A GPU needs both.",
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
        format!("the loop at {} runs on {runs_on}", self.site.place())
    }

    fn detail(&self) -> Vec<Prose> {
        let lack = match (self.lacks_teams, self.lacks_parallel) {
            (true, true) => "No directive shares the loop among teams or threads.",
            (true, false) => "No `teams distribute` shares the loop among the GPU's compute units.",
            (false, _) => "No `parallel` shares the loop among the threads of a team.",
        };
        vec![format!("{lack} Most of the GPU stays idle.")]
    }

    fn condition(&self) -> Option<Prose> {
        Some("If the iterations of the loop do not depend on each other.".into())
    }

    fn advice(&self) -> Prose {
        self.site.advise("Share the loop among teams and threads, with `teams distribute parallel`.")
    }
}
