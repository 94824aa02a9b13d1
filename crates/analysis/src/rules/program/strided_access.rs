//! Kernels whose neighbouring threads use elements that lie far apart.

use offlens_model::{Prose, RuleId, SourceFinding, code};

use super::MistakeSite;
use crate::rules::{Page, Wording};

pub const ID: RuleId = RuleId::new("strided-access");

pub const PAGE: Page = Page {
    rule: "strided-access",
    what: "The index that differs between neighbouring threads is not the one along which an array's elements are \
          neighbours in memory.",
    why: "A GPU fetches memory in blocks for 32 or 64 threads at once. With a stride, each thread needs a block of its \
          own, and the kernel can take several times as long. In Fortran the first index is contiguous, and in C the last.",
    ignore_when: "The kernel is short, or its other arrays are contiguous in the parallel index, as in a transpose.",
    fortran: [
        "\
!$acc parallel loop collapse(2)
do i = 1, n
  do j = 1, m
    u(i, j) = 2 * u(i, j)
  end do
end do",
        "\
!$acc parallel loop collapse(2)
do j = 1, m
  do i = 1, n
    u(i, j) = 2 * u(i, j)
  end do
end do",
    ],
    c: [
        "\
#pragma omp target teams loop collapse(2)
for (int j = 0; j < m; j++)
  for (int i = 0; i < n; i++) u[i][j] *= 2;",
        "\
#pragma omp target teams loop collapse(2)
for (int i = 0; i < n; i++)
  for (int j = 0; j < m; j++) u[i][j] *= 2;",
    ],
};

pub struct Facts {
    pub site: MistakeSite,
    pub array: String,
    pub parallel_index: String,
    pub contiguous_index: String,
}

impl Wording for Facts {
    fn part_of_source(&self) -> Option<SourceFinding> {
        Some(SourceFinding::Mistake)
    }

    fn title(&self) -> Prose {
        format!("the kernel at {} goes through {} with a stride", self.site.place(), code(&self.array))
    }

    fn detail(&self) -> Vec<Prose> {
        vec![format!(
            "Neighbouring threads differ in {}, but neighbouring elements of {} differ in {}. So the GPU fetches much \
             more memory than it uses.",
            code(&self.parallel_index),
            code(&self.array),
            code(&self.contiguous_index)
        )]
    }

    fn condition(&self) -> Option<Prose> {
        Some(format!("If the iterations over {} do not depend on each other.", code(&self.contiguous_index)))
    }

    fn advice(&self) -> Prose {
        let index = code(&self.contiguous_index);
        self.site.advise(&format!(
            "Make the loop over {index} the innermost parallel one, or exchange the array's dimensions."
        ))
    }
}
