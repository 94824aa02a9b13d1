//! Makes kernels and their clauses.

use super::{Context, Generator};
use crate::{host_device::Language, random::program::*};

impl Generator {
    pub(super) fn kernel(&mut self, context: &Context) -> Statement {
        let mut section = self.pick(&[Section::Whole, Section::Whole, Section::Interior]);
        if self.chance(self.features.sections) {
            section = self.section();
        }
        let target = if self.chance(90) { Some(self.pick(&context.arrays)) } else { None };
        let mut sources = Vec::new();
        for _ in 0..self.pick(&[0, 1, 1, 1, 2, 2]) {
            let source = self.pick(&context.arrays);
            let may_shift = section == Section::Interior && Some(source) != target && !context.may_overlap;
            sources.push((source, if may_shift { self.random.i32(-1..=1) } else { 0 }));
        }
        let condition = if self.chance(self.features.if_clauses) { Some(self.condition(context)) } else { None };
        let skips_elements = self.chance(12);
        let mut kernel = Kernel { section, target, sources, skips_elements, items: Vec::new(), condition };
        for &array in &context.arrays {
            if target == Some(array) || kernel.sources.iter().any(|(source, _)| *source == array) {
                let item = self.kernel_item(&kernel, array, context);
                kernel.items.extend(item);
            }
        }
        Statement::Kernel(kernel)
    }

    /// `None` leaves the array to be mapped implicitly.
    fn kernel_item(&mut self, kernel: &Kernel, array: Array, context: &Context) -> Option<Item> {
        let has_known_size = match array {
            Array::Declared(index) if self.program.arrays[index].home == Home::Member => false,
            Array::Declared(index) if self.program.arrays[index].kind == Kind::Fixed => true,
            _ => self.program.language == Language::Fortran,
        };
        if has_known_size && self.chance(25) {
            return None;
        }
        let shifts: Vec<_> = kernel.sources.iter().filter(|(source, _)| *source == array).map(|(_, by)| *by).collect();
        let may_narrow = shifts.iter().all(|by| *by == 0) && !context.may_overlap;
        let is_narrow = may_narrow && self.chance(self.features.sections * 2);
        let section = if is_narrow { kernel.section } else { Section::Whole };
        let is_overwritten = shifts.is_empty() && section == kernel.section && !kernel.skips_elements;
        let map = if context.mapped.contains(&array) && self.chance(50) {
            Map::Present
        } else if self.chance(self.features.odd_maps) {
            self.pick(&[Map::To, Map::To, Map::To, Map::From, Map::Alloc])
        } else if kernel.target != Some(array) {
            self.pick(&[Map::To, Map::To, Map::ToFrom])
        } else if is_overwritten && !context.may_overlap {
            self.pick(&[Map::From, Map::From, Map::ToFrom])
        } else {
            Map::ToFrom
        };
        let is_always = map != Map::Present && self.chance(self.features.odd_maps);
        Some(Item { array, section, map, is_always })
    }
}
