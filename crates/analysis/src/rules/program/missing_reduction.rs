//! Scalars that the iterations of a parallel loop update at the same time.

use offlens_model::{ProgrammingModel, Prose, RuleId, SourceFinding, code, program::SourceLocation};

use super::{MistakeSite, wording::CHECK_AGAINST_CPU};
use crate::rules::{Page, Wording};

pub const ID: RuleId = RuleId::new("missing-reduction");

pub const PAGE: Page = Page {
    rule: "missing-reduction",
    what: "The iterations of a parallel loop add to one scalar, or compute a maximum in it. No `reduction` clause \
           names that scalar.",
    why: "The threads overwrite each other's updates. Or each thread updates its own copy of the scalar, and that copy \
          is lost. The result is wrong, and it may differ from run to run.",
    ignore_when: "Your OpenACC compiler adds the reduction by itself, and says so in its feedback. Another compiler \
                  may not add it.",
    fortran: [
        "\
!$acc parallel loop
do i = 1, n
  total = total + u(i)
end do",
        "\
!$acc parallel loop reduction(+: total)
do i = 1, n
  total = total + u(i)
end do",
    ],
    c: [
        "\
#pragma omp target teams loop map(tofrom: total)
for (int i = 0; i < n; i++) total += u[i];",
        "\
#pragma omp target teams loop map(tofrom: total) reduction(+: total)
for (int i = 0; i < n; i++) total += u[i];",
    ],
};

pub struct Facts {
    pub site: MistakeSite,
    pub variable: String,
    pub operator: String,
    pub update: SourceLocation,
}

impl Wording for Facts {
    fn part_of_source(&self) -> Option<SourceFinding> {
        Some(SourceFinding::Mistake)
    }

    fn title(&self) -> Prose {
        format!("the loop at {} has no reduction for {}", self.site.place(), code(&self.variable))
    }

    fn detail(&self) -> Vec<Prose> {
        let (variable, update) = (code(&self.variable), self.site.paths.place(self.update));
        let mut detail = format!("Many threads update {variable} at {update} at the same time.");
        if self.site.model == ProgrammingModel::OpenAcc {
            detail += " NVHPC often adds the reduction by itself, but other compilers may not add it.";
        }
        vec![detail]
    }

    fn why(&self) -> Option<Prose> {
        Some(format!(
            "Without a reduction, some of the threads' updates can be lost. The value of {} can then be wrong, and can \
             differ from run to run.",
            code(&self.variable)
        ))
    }

    fn condition(&self) -> Option<Prose> {
        Some(format!(
            "The fix is right only if you want {} to combine the values of all iterations.",
            code(&self.variable)
        ))
    }

    fn advice(&self) -> Prose {
        let clause = code(&format!("reduction({}: {})", self.operator, self.variable));
        self.site.advise(&format!("Add {clause} to the directive."))
    }

    fn action(&self) -> Option<Prose> {
        Some(format!("Add a reduction for {}", code(&self.variable)))
    }

    fn check(&self) -> Option<Prose> {
        Some(CHECK_AGAINST_CPU.into())
    }
}
