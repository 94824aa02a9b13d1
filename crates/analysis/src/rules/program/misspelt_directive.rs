//! Lines that are meant as directives, and that the compiler ignores.

use offlens_model::{Prose, RuleId, SourceFinding, code};

use super::{MistakeSite, wording::CHECK_AGAINST_CPU};
use crate::rules::{Page, Wording};

pub const ID: RuleId = RuleId::new("misspelt-directive");

pub const PAGE: Page = Page {
    rule: "misspelt-directive",
    what: "A line looks like a directive, but it does not begin with `#pragma omp`, `#pragma acc`, `!$omp` or `!$acc`.",
    why: "The compiler reads the line as a comment or as an unknown pragma, and usually gives no warning. The loop \
          then runs on one thread, or the program does not make the copy.",
    ignore_when: "You turned the directive off on purpose.",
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
        let effect = if self.is_in_kernel {
            " The line is inside a kernel, so the threads do not share the iterations of its loop."
        } else {
            ""
        };
        vec![format!("The line begins with {}, which is not the start of a directive.{effect}", code(&self.written))]
    }

    fn why(&self) -> Option<Prose> {
        Some(
            "The program does not do what the line asks for, and the compiler usually gives no warning. A loop may \
             then run on one thread, or a copy may be missing."
                .into(),
        )
    }

    fn condition(&self) -> Option<Prose> {
        Some(
            "The fix is right only if you want this line to be a directive. The line has had no effect until now, so \
             check that its clauses are right."
                .into(),
        )
    }

    fn advice(&self) -> Prose {
        self.site.advise(&format!("Write {} instead of {}.", code(&self.meant), code(&self.written)))
    }

    fn action(&self) -> Option<Prose> {
        Some("Correct the spelling of the directive".into())
    }

    fn check(&self) -> Option<Prose> {
        Some(CHECK_AGAINST_CPU.into())
    }
}
