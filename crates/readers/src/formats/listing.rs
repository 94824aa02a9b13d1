//! The section of a compiler's feedback. A build may compile a file twice, and then says all twice.

use offlens_model::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{reader::Output, trace::language_of};

#[derive(Default)]
pub struct Listing {
    pub section: Section,
    said: FxHashSet<(Location, Option<Name>, Name)>,
    /// The latest kernel at each place, as an index into the section's.
    kernels: FxHashMap<(Location, Option<Name>), usize>,
}

impl Listing {
    pub fn remark(&mut self, remark: Remark, names: &Names) {
        let section = &mut self.section;
        if section.compiler.remarks.is_empty() {
            section.first = remark.evidence.at;
        }
        section.last = remark.evidence.at;
        section.platform.language = section.platform.language.or_else(|| language_of(remark.location.file.as_deref()?));
        if self.said.insert((remark.location.clone(), remark.routine.clone(), remark.text.clone())) {
            names.count_row();
            section.compiler.remarks.push(remark);
        }
    }

    pub fn kernel(&mut self, kernel: CompiledKernel) {
        let kernels = &mut self.section.compiler.kernels;
        let place = (kernel.location.clone(), kernel.routine.clone());
        if self
            .kernels
            .get(&place)
            .is_none_or(|&at| (&kernels[at].loops, kernels[at].serial) != (&kernel.loops, kernel.serial))
        {
            self.kernels.insert(place, kernels.len());
            kernels.push(kernel);
        }
    }

    pub fn emit(mut self, kind: SectionKind, title: &str, toolchain: Toolchain, out: &mut Output) {
        if !self.section.compiler.remarks.is_empty() {
            (self.section.title, self.section.platform.toolchain) = (title.into(), Some(toolchain));
            self.section.kind = kind;
            self.section.scope.compilation = true;
            out.sections.push(self.section);
        }
    }
}
