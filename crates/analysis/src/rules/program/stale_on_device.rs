//! Arrays that a kernel reads while their only current copy is on the CPU.

use offlens_model::{Prose, RuleId, SourceFinding, code, program::SourceLocation};

use super::{MistakeSite, wording::CHECK_AGAINST_CPU};
use crate::rules::{Page, Wording};

pub const ID: RuleId = RuleId::new("stale-on-device");

pub const PAGE: Page = Page {
    rule: "stale-on-device",
    what: "The CPU changes an array, and then a kernel reads that array. The program does not copy the array to the \
           GPU in between.",
    why: "The kernel reads old or undefined values. A clause on the kernel does not help if the array is already on \
          the GPU, because the clause then copies nothing.",
    ignore_when: "The program always runs with unified memory, or you want the kernel to read the old values.",
    fortran: [
        "\
!$acc data copy(u)
u(1) = inflow
call advance(u)
!$acc end data",
        "\
!$acc data copy(u)
u(1) = inflow
!$acc update device(u(1:1))
call advance(u)
!$acc end data",
    ],
    c: [
        "\
#pragma omp target data map(tofrom: u[0:n])
{
  u[0] = inflow;
  advance(u, n);
}",
        "\
#pragma omp target data map(tofrom: u[0:n])
{
  u[0] = inflow;
  #pragma omp target update to(u[0:1])
  advance(u, n);
}",
    ],
};

pub struct Facts {
    pub site: MistakeSite,
    pub array: String,
    pub written: SourceLocation,
}

impl Wording for Facts {
    fn part_of_source(&self) -> Option<SourceFinding> {
        Some(SourceFinding::Mistake)
    }

    fn title(&self) -> Prose {
        format!("the kernel at {} reads old values of {}", self.site.place(), code(&self.array))
    }

    fn detail(&self) -> Vec<Prose> {
        let (array, written) = (code(&self.array), self.site.paths.place(self.written));
        vec![format!(
            "The CPU changes {array} at {written}. Nothing copies the new values to the GPU before this kernel runs."
        )]
    }

    fn why(&self) -> Option<Prose> {
        Some(
            "The CPU and the GPU each have their own copy of the array. The kernel reads old or undefined values, so \
             the results can be wrong."
                .into(),
        )
    }

    fn condition(&self) -> Option<Prose> {
        Some("The fix is right only if you want the kernel to read the values that the CPU wrote.".into())
    }

    fn advice(&self) -> Prose {
        let array = code(&self.array);
        self.site.advise(&format!(
            "Copy {array} to the GPU after the CPU changes it. If the array is already on the GPU at that point, use \
             `target update to` or `update device`. Otherwise, use `to` or `copyin` in the array's clause."
        ))
    }

    fn action(&self) -> Option<Prose> {
        Some(format!("Copy {} to the GPU before the kernel runs", code(&self.array)))
    }

    fn check(&self) -> Option<Prose> {
        Some(CHECK_AGAINST_CPU.into())
    }
}
