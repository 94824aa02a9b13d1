//! Arrays that the CPU reads while their only current copy is on the GPU.

use offlens_model::{Prose, RuleId, SourceFinding, code, program::SourceLocation};

use super::{MistakeSite, wording::CHECK_AGAINST_CPU};
use crate::rules::{Page, Wording};

pub const ID: RuleId = RuleId::new("stale-on-host");

pub const PAGE: Page = Page {
    rule: "stale-on-host",
    what: "A kernel changes an array, and then the CPU reads that array. The program does not copy the array back to \
           the CPU in between.",
    why: "The CPU and the GPU each have their own copy of the array, so the CPU reads old values. You do not see this \
          mistake when both use the same memory, for example in a build without offloading.",
    ignore_when: "The program always runs with unified memory, or you want the CPU to read the old values.",
    fortran: [
        "\
!$acc data copy(u)
call advance(u)
print *, u(1)
!$acc end data",
        "\
!$acc data copy(u)
call advance(u)
!$acc update self(u(1:1))
print *, u(1)
!$acc end data",
    ],
    c: [
        "\
#pragma omp target teams loop map(to: u[0:n])
for (int i = 0; i < n; i++) u[i] *= 2;
printf(\"%g\\n\", u[0]);",
        "\
#pragma omp target teams loop map(tofrom: u[0:n])
for (int i = 0; i < n; i++) u[i] *= 2;
printf(\"%g\\n\", u[0]);",
    ],
};

pub struct Facts {
    pub site: MistakeSite,
    pub array: String,
    pub written: SourceLocation,
    pub is_still_mapped: bool,
}

impl Wording for Facts {
    fn part_of_source(&self) -> Option<SourceFinding> {
        Some(SourceFinding::Mistake)
    }

    fn title(&self) -> Prose {
        format!("the CPU reads old values of {} at {}", code(&self.array), self.site.place())
    }

    fn detail(&self) -> Vec<Prose> {
        let (array, written) = (code(&self.array), self.site.paths.place(self.written));
        vec![format!(
            "A kernel changes {array} on the GPU at {written}. Nothing copies the new values back before the CPU reads \
             the array."
        )]
    }

    fn why(&self) -> Option<Prose> {
        Some(
            "The CPU and the GPU each have their own copy of the array. The CPU reads its old values, so the results \
             can be wrong."
                .into(),
        )
    }

    fn condition(&self) -> Option<Prose> {
        Some("The fix is right only if you want the CPU to read the kernel's results.".into())
    }

    fn advice(&self) -> Prose {
        let array = code(&self.array);
        self.site.advise(&if self.is_still_mapped {
            format!("Copy {array} to the CPU before this line, with `target update from` or `update self`.")
        } else {
            format!(
                "Copy {array} back to the CPU before the GPU's copy is freed. To do that, use `tofrom` or `copy` in \
                 the array's clause."
            )
        })
    }

    fn action(&self) -> Option<Prose> {
        Some(format!("Copy {} back before the CPU reads it", code(&self.array)))
    }

    fn check(&self) -> Option<Prose> {
        Some(CHECK_AGAINST_CPU.into())
    }
}
