//! Arrays that a kernel reads while their only current copy is on the CPU.

use offlens_model::{Prose, RuleId, SourceFinding, code, program::SourceLocation};

use super::MistakeSite;
use crate::rules::{Page, Wording};

pub const ID: RuleId = RuleId::new("stale-on-device");

pub const PAGE: Page = Page {
    rule: "stale-on-device",
    what: "The CPU changes an array, and a kernel then reads it, with no upload in between.",
    why: "The kernel reads old or undefined values. A clause on the kernel does not help, because it copies nothing for \
          an array that is on the GPU already.",
    ignore_when: "The program always runs with unified memory, or the kernel is meant to read the old values.",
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
        vec![format!("The CPU changes {array} at {written}. Nothing copies that to the GPU before this kernel.")]
    }

    fn condition(&self) -> Option<Prose> {
        Some("If the kernel is meant to see the CPU's values.".into())
    }

    fn advice(&self) -> Prose {
        let array = code(&self.array);
        self.site.advise(&format!(
            "Copy {array} to the GPU after the CPU changes it. If it is on the GPU by then, use `target update to` or \
             `update device`. If not, use `to` or `copyin` in its clause."
        ))
    }
}
