//! Replaces a kernel, or a loop without directives, by a short list of what it reads and writes.
//!
//! No directive is ever put inside either, so their control flow does not matter. A loop that steps through an array
//! becomes one access to the section that it sweeps, which is what lets a patch update only a halo.

use rustc_hash::FxHashSet;

use super::{
    Machine, Mark,
    memory::{ObjectId, Origin},
    trace::{NodeId, NodeKind, OutsideCode, Use},
    values::{Polynomial, Range, Section, Symbol, Time},
};
use crate::program::Access;

/// A loop that counts `index` through every integer from `lowest` to `highest`.
pub(super) struct Sweep {
    pub index: Symbol,
    pub lowest: Polynomial,
    pub highest: Polynomial,
    /// The number of the first node of its body.
    pub body: usize,
}

#[derive(Default)]
struct Contents {
    /// With whether each happens every time that the whole does.
    uses: Vec<(Use, bool)>,
    outside_code: Vec<OutsideCode>,
    local_objects: FxHashSet<ObjectId>,
    allocates: bool,
    may_leave_early: bool,
}

impl Machine<'_> {
    /// The nodes since `mark` are a loop that began at `start`, and the landing after it.
    pub(super) fn flatten_loop(&mut self, mark: Mark, start: Time, sweep: Option<Sweep>) {
        let nodes = self.emitted[mark.emitted..].to_vec();
        let lands = |destination| {
            nodes.iter().any(|&node| matches!(self.trace[node].kind, NodeKind::Landing(own) if own == destination))
        };
        let repeated = &self.trace[nodes[0]];
        if repeated.has_directive || !repeated.exits.iter().all(|&exit| lands(exit)) {
            return;
        }
        let sweep = sweep
            .filter(|sweep| [&sweep.lowest, &sweep.highest].iter().all(|bound| self.symbols.birth_of(bound) < start));
        let mut contents = Contents::default();
        for &child in &repeated.children {
            match &sweep {
                Some(sweep) if child.0 as usize >= sweep.body => self.collect(child, true, &mut contents),
                _ => {
                    let may_leave_early = contents.may_leave_early;
                    self.collect(child, false, &mut contents);
                    contents.may_leave_early = may_leave_early;
                }
            }
        }
        if !self.is_on_device && (contents.allocates || !contents.outside_code.is_empty()) {
            return;
        }
        self.replace(mark, start, contents, sweep.as_ref());
    }

    pub(super) fn flatten_kernel(&mut self, mark: Mark, start: Time) {
        let mut contents = Contents::default();
        for &node in &self.emitted[mark.emitted..] {
            self.collect(node, true, &mut contents);
        }
        contents.may_leave_early |= self.has_mapped_integers;
        self.replace(mark, start, contents, None);
    }

    fn collect(&self, node: NodeId, is_certain: bool, contents: &mut Contents) {
        let node = &self.trace[node];
        match &node.kind {
            NodeKind::Use(used) => contents.uses.push(((**used).clone(), is_certain)),
            NodeKind::Outside(code) => contents.outside_code.push((**code).clone()),
            NodeKind::Allocated { object, .. } if matches!(self.memory[*object].origin, Origin::Variable(_)) => {
                contents.local_objects.insert(*object);
            }
            NodeKind::Allocated { .. } | NodeKind::Freed { .. } => contents.allocates = true,
            NodeKind::Jump(_) | NodeKind::Stop => contents.may_leave_early = true,
            _ => {}
        }
        let is_certain = is_certain && !matches!(node.kind, NodeKind::Branch(_) | NodeKind::Loop { .. });
        node.children.iter().for_each(|&child| self.collect(child, is_certain, contents));
    }

    fn replace(&mut self, mark: Mark, start: Time, contents: Contents, sweep: Option<&Sweep>) {
        for node in &self.trace.nodes[mark.nodes..] {
            if let NodeKind::Statement(step) = &node.kind {
                self.notes.untraced_statements.insert(step.statement.id);
            }
        }
        self.rewind(mark);
        for code in contents.outside_code {
            self.emit(NodeKind::Outside(Box::new(code)));
        }
        let (mut uses, mut seen) = (Vec::new(), FxHashSet::default());
        for (mut used, is_certain) in contents.uses {
            used.reference.targets.retain(|(object, _)| !contents.local_objects.contains(object));
            // A choice that is made in the loop may fall otherwise in each pass.
            if used.reference.choice.is_some_and(|choice| self.symbols.birth(choice) > start) {
                used.reference.targets.iter_mut().for_each(|(_, section)| *section = None);
            }
            for (object, section) in &mut used.reference.targets {
                let certain = section.take().filter(|_| is_certain && !contents.may_leave_early);
                *section = certain.and_then(|section| self.swept(*object, &section, start, sweep));
                if section.is_none() && used.access == Access::Overwrite {
                    used.access = Access::MayWrite;
                }
            }
            if !used.reference.targets.is_empty()
                && seen.insert((used.reference.clone(), used.access, used.is_on_device))
            {
                uses.push(used);
            }
        }
        // One pass may read what a later one writes.
        uses.sort_by_key(|used| matches!(used.access, Access::MayWrite | Access::Overwrite));
        uses.into_iter().for_each(|used| self.emit(NodeKind::Use(Box::new(used))));
    }

    /// All that a section covers as the loop runs, if that is a box without gaps.
    fn swept(&self, object: ObjectId, section: &Section, start: Time, sweep: Option<&Sweep>) -> Option<Section> {
        let is_fixed = |value: &Polynomial| self.symbols.birth_of(value) < start;
        let Some(sweep) = sweep else { return (section.birth(&self.symbols) < start).then(|| section.clone()) };
        let passes = sweep.highest.minus(&sweep.lowest)?.plus(&Polynomial::ONE)?;
        let mut ranges = section.ranges.to_vec();
        let mut moving = ranges.iter_mut().filter(|range| !is_fixed(&range.start) || !is_fixed(&range.length));
        match (moving.next(), moving.next()) {
            // Without a pass there is no access, and the section need not exist.
            (None, _) => return passes.as_constant().is_some_and(|passes| passes > 0).then(|| section.clone()),
            (Some(range), None) => {
                let (slope, rest) = range.start.split_by(sweep.index)?;
                let leftmost = match &slope {
                    _ if !is_fixed(&slope) || !is_fixed(&rest) || !is_fixed(&range.length) => return None,
                    slope if *slope == range.length => &sweep.lowest,
                    slope if slope.plus(&range.length)? == Polynomial::ZERO => &sweep.highest,
                    _ => return None,
                };
                *range = Range { start: slope.times(leftmost)?.plus(&rest)?, length: range.length.times(&passes)? };
            }
            _ => return None,
        }
        let is_whole = self.whole(object).is_some_and(|whole| *whole.ranges == *ranges);
        Some(Section { ranges: ranges.into(), is_whole })
    }
}
