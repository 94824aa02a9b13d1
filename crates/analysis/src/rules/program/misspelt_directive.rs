//! Lines that are meant as directives, and that the compiler ignores.

use offlens_model::{Prose, RuleId, SourceFinding, code};

use super::MistakeSite;
use crate::rules::{Page, Wording};

pub const ID: RuleId = RuleId::new("misspelt-directive");

pub const PAGE: Page = Page {
    rule: "misspelt-directive",
    what: "A line looks like a directive, but it does not begin with `#pragma omp`, `#pragma acc`, `!$omp` or `!$acc`.",
    why: "The compiler takes the line for a comment or an unknown pragma, and usually says nothing. The loop then runs on \
          one thread, or the copy is not made.",
    ignore_when: "The directive was turned off on purpose.",
    fortran: [
        "\
!acc parallel loop
do i = 1, n
  u(i) = 2 * u(i)
end do",
        "\
!$acc parallel loop
do i = 1, n
  u(i) = 2 * u(i)
end do",
    ],
    c: [
        "\
#pragma parallel for reduction(+: sum)
for (int i = 0; i < n; i++) sum += u[i];",
        "\
#pragma omp parallel for reduction(+: sum)
for (int i = 0; i < n; i++) sum += u[i];",
    ],
};

pub struct Facts {
    pub site: MistakeSite,
    pub written: String,
    pub meant: String,
    pub is_in_kernel: bool,
}

impl Wording for Facts {
    fn part_of_source(&self) -> Option<SourceFinding> {
        Some(SourceFinding::Mistake)
    }

    fn title(&self) -> Prose {
        format!("the compiler ignores the directive at {}", self.site.place())
    }

    fn detail(&self) -> Vec<Prose> {
        let effect =
            if self.is_in_kernel { " Inside the kernel, its loop is then not shared among threads." } else { "" };
        vec![format!("The line begins with {}, which is no directive.{effect}", code(&self.written))]
    }

    fn condition(&self) -> Option<Prose> {
        Some("If the line is meant to be a directive. It has had no effect so far, so check its clauses.".into())
    }

    fn advice(&self) -> Prose {
        self.site.advise(&format!("Write {}.", code(&self.meant)))
    }
}
