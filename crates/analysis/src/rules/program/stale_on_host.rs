//! Arrays that the CPU reads while their only current copy is on the GPU.

use offlens_model::{Prose, RuleId, SourceFinding, code, program::SourceLocation};

use super::MistakeSite;
use crate::rules::{Page, Wording};

pub const ID: RuleId = RuleId::new("stale-on-host");

pub const PAGE: Page = Page {
    rule: "stale-on-host",
    what: "A kernel changes an array, and the CPU then reads it, with no copy back in between.",
    why: "The CPU and the GPU each have their own copy, so the CPU reads old values. The fault is hidden where the two \
          share memory, as in a build without offloading.",
    ignore_when: "The program always runs with unified memory, or the CPU is meant to read the old values.",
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
        vec![format!("A kernel changes {array} on the GPU at {written}. Nothing copies it back before this line.")]
    }

    fn condition(&self) -> Option<Prose> {
        Some("If the CPU is meant to see the kernel's results.".into())
    }

    fn advice(&self) -> Prose {
        let array = code(&self.array);
        self.site.advise(&if self.is_still_mapped {
            format!("Copy {array} to the CPU before this line, with `target update from` or `update self`.")
        } else {
            format!("Copy {array} back when it leaves the GPU, with `tofrom` or `copy` in its clause.")
        })
    }
}
