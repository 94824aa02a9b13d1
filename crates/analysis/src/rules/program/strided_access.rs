//! Kernels whose neighbouring threads use elements that lie far apart.

use offlens_model::{Prose, RuleId, SourceFinding, code};

use super::{MistakeSite, wording::CHECK_FASTER_KERNEL};
use crate::rules::{Page, Wording};

pub const ID: RuleId = RuleId::new("strided-access");

pub const PAGE: Page = Page {
    rule: "strided-access",
    what: "Neighbouring threads use elements of an array that are far apart in memory. The distance between these \
           elements is the stride.",
    why: "A GPU reads memory in pieces, each of which can serve 32 or 64 neighbouring threads. With a stride, each \
          thread needs its own piece, and the kernel can take several times as long. Elements are neighbours in memory \
          along the first index in Fortran, and along the last index in C.",
    ignore_when: "The kernel takes little time. Or neighbouring threads use neighbouring elements of the kernel's \
                  other arrays, as in a transpose.",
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
        format!("the kernel at {} accesses {} with a stride", self.site.place(), code(&self.array))
    }

    fn detail(&self) -> Vec<Prose> {
        vec![format!(
            "Neighbouring threads have different values of {}. But the elements of {} are neighbours in memory along \
             {}. So neighbouring threads use elements that are far apart.",
            code(&self.parallel_index),
            code(&self.array),
            code(&self.contiguous_index)
        )]
    }

    fn why(&self) -> Option<Prose> {
        Some(
            "The GPU reads memory in pieces that contain several neighbouring elements. With a stride, the GPU reads \
             much more memory than the kernel uses."
                .into(),
        )
    }

    fn condition(&self) -> Option<Prose> {
        Some(format!("The iterations over {} must not depend on each other.", code(&self.contiguous_index)))
    }

    fn advice(&self) -> Prose {
        let index = code(&self.contiguous_index);
        self.site.advise(&format!(
            "Make the loop over {index} the innermost parallel loop, or exchange the array's dimensions."
        ))
    }

    fn action(&self) -> Option<Prose> {
        Some("Let neighbouring threads use neighbouring elements".into())
    }

    fn check(&self) -> Option<Prose> {
        Some(CHECK_FASTER_KERNEL.into())
    }
}
