//! Chooses the section and the name under which a new region maps an array.
//!
//! The region maps it even where no kernel would have, such as in a run of zero steps. So the section must be known to
//! exist, or the region gets an `if` clause that makes it so, or the patch is conditional.

use std::rc::Rc;

use offlens_model::program::{Assumption, ObstacleKind};

use super::{Planner, Window, regions::Region, search::Edits, site::Site};
use crate::{
    execution::{
        memory::ObjectId,
        trace::{NodeId, NodeKind, Reference},
        values::Section,
    },
    patch::Side,
    proof::{
        Failure, Resolved,
        edit::{Edit, EditKind, Name},
    },
};

impl<'p> Planner<'p> {
    /// The edits that map the array for the region. There are several if it is not known which pointer leads to it.
    pub(super) fn keep(&mut self, region: &mut Region<'p>, object: ObjectId) -> Result<Edits<'p>, Failure> {
        if let Some(obstacle) =
            self.prover.machine.memory[object].obstacle.clone().or(self.survey(object).obstacle.clone())
        {
            return Err(Failure::Obstacle(obstacle));
        }
        let mut failure = region.blocked(ObstacleKind::NoName);
        for section in self.sections_to_keep(region, object)? {
            let Some(mut site) =
                Site::beside(&mut self.prover.machine, self.inventions, region.window.start, Side::Before)
            else {
                break;
            };
            let mut names = site.names_for(&Reference::to(object, &section), &region.precedents);
            let is_undecided = names.is_empty();
            if is_undecided {
                names = site.undecided_names(object, &section, &region.precedents);
            }
            let mut keeps = Edits::new();
            for name in names {
                match self.keep_as(region, name) {
                    Ok(keep) => keeps.push(keep),
                    Err(why) => failure = why,
                }
                if !is_undecided && !keeps.is_empty() {
                    break;
                }
            }
            if !keeps.is_empty() {
                return Ok(keeps);
            }
        }
        Err(failure)
    }

    /// Tries the name as it is, then with a test of its pointer, and then with a test that the loop runs.
    fn keep_as(&mut self, region: &mut Region<'p>, name: Rc<Name<'p>>) -> Result<Rc<Resolved<'p>>, Failure> {
        let unguarded = self.resolve_keep(region, name.clone()).or_else(|failure| {
            let tested = self.name_with_test_of_pointer(region, &name).ok_or(failure.clone())?;
            self.resolve_keep(region, tested).map_err(|_| failure)
        });
        let is_sure =
            |planner: &mut Self, keep: &Resolved, holds: fn(&mut Self, &Reference, ObjectId, Window) -> bool| {
                planner
                    .kept_objects(region, keep)
                    .iter()
                    .all(|(window, kept, object)| holds(planner, kept, *object, *window))
            };
        let mut proved = unguarded.clone().ok().filter(|keep| is_sure(self, keep, Self::surely_exists));
        if proved.is_none() {
            let site = Site::beside(&mut self.prover.machine, self.inventions, region.window.start, Side::Before);
            let guard =
                site.and_then(|site| site.test_of_first_pass()).filter(|_| region.stretch.statements.len() == 1);
            let guarded = guard.map(|guard| Name { may_be_null: true, ..name.with_guard(guard) });
            let guarded = guarded.and_then(|guarded| self.resolve_keep(region, Rc::new(guarded)).ok());
            proved = guarded.filter(|keep| {
                is_sure(self, keep, |planner, kept, object, window| planner.is_surely_mapped(kept, object, window, 1))
            });
        }
        let is_proved = proved.is_some();
        let keep = proved.map_or(unguarded, Ok)?;
        for (window, _, object) in self.kept_objects(region, &keep) {
            self.check_pointers(window, object, &name).map_err(|kind| region.blocked(kind))?;
        }
        if !is_proved {
            region.assumptions.push(Assumption::SectionExists { section: name.text.clone() });
        }
        Ok(keep)
    }

    /// Each object that the edit may map, in each execution of the stretch.
    fn kept_objects(&self, region: &Region, keep: &Resolved) -> Vec<(Window, Reference, ObjectId)> {
        let mut objects = Vec::new();
        for window in self.windows_of(&region.stretch) {
            for (_, kept) in keep.beginnings().filter(|(node, _)| *node == window.start) {
                objects.extend(kept.objects().map(|object| (window, kept.clone(), object)));
            }
        }
        objects
    }

    fn resolve_keep(&mut self, region: &Region<'p>, name: Rc<Name<'p>>) -> Result<Rc<Resolved<'p>>, Failure> {
        let kind = EditKind::Keep { stretch: region.stretch.clone(), name, uploads: true, downloads: true };
        self.prover.resolve(Edit { model: region.model, kind })
    }

    /// `None` unless the pointer can be tested in every execution of the stretch.
    fn name_with_test_of_pointer(&mut self, region: &Region, name: &Name<'p>) -> Option<Rc<Name<'p>>> {
        let mut tested = None;
        for window in self.windows_of(&region.stretch) {
            tested = Some(
                Site::beside(&mut self.prover.machine, self.inventions, window.start, Side::Before)?
                    .with_test_of_pointer(name)?,
            );
        }
        tested
    }

    /// The sections that would serve every directive in the region, the whole array first.
    fn sections_to_keep(&mut self, region: &Region, object: ObjectId) -> Result<Vec<Section>, Failure> {
        let machine = &self.prover.machine;
        let start = machine.trace.step(region.window.start).ok_or(Failure::ChangesResult)?.start;
        for node in self.events_in(region.window, self.partners_of(object, region.window)) {
            if let NodeKind::Allocated { at, .. } = &machine.trace[node].kind {
                return Err(Failure::because(ObstacleKind::Reallocated, at.location()));
            }
        }
        let items = self.items_in(region.window, object);
        let mut sections: Vec<Section> =
            items.iter().filter_map(|(_, item)| item.reference.section_of(object).cloned()).collect();
        sections.dedup();
        let is_widest = |section: &&Section| {
            section.birth(&machine.symbols) < start && sections.iter().all(|other| section.contains(other))
        };
        let widest = sections.iter().find(is_widest).filter(|section| !section.is_whole).cloned();
        let whole = self
            .whole_at(region.window, object)
            .filter(|whole| sections.iter().any(|section| whole.barely_exceeds(section)));
        let choices: Vec<Section> = whole.into_iter().chain(widest).collect();
        if choices.is_empty() { Err(region.blocked(ObstacleKind::SectionsDiffer)) } else { Ok(choices) }
    }

    fn whole_at(&mut self, window: Window, object: ObjectId) -> Option<Section> {
        let values = self.prover.machine.trace.step(window.start)?.before.clone();
        self.prover.machine.peek(&values, |machine| machine.whole(object))
    }

    fn surely_exists(&mut self, kept: &Reference, object: ObjectId, window: Window) -> bool {
        let Some(section) = kept.section_of(object).filter(|section| !section.is_whole) else { return true };
        // A condition around the kernels may be there to keep out a negative size.
        let is_unconditional = self.items_in(window, object).iter().any(|(node, item)| {
            item.reference.section_of(object) == Some(section) && self.is_unconditional(*node, window)
        });
        let is_inside = self.whole_at(window, object).is_some_and(|whole| whole.contains_for_any_sizes(section));
        (is_inside && is_unconditional) || self.is_surely_mapped(kept, object, window, 0)
    }

    /// Whether the program itself maps the section, provided that so many loops make a first pass.
    fn is_surely_mapped(&self, kept: &Reference, object: ObjectId, window: Window, loops: usize) -> bool {
        self.unconditional_mappings(kept, object, window)
            .any(|node| self.loops_on_sure_way_to(node, window) == Some(loops))
    }

    fn unconditional_mappings(
        &self,
        kept: &Reference,
        object: ObjectId,
        window: Window,
    ) -> impl Iterator<Item = NodeId> {
        let is_same =
            move |other: &Reference| other.section_of(object) == kept.section_of(object) && other.choice == kept.choice;
        let same = self
            .items_in(window, object)
            .into_iter()
            .filter(move |(_, item)| is_same(&item.reference))
            .map(|(node, _)| node);
        same.filter(move |&node| {
            matches!(self.prover.machine.trace[node].kind, NodeKind::Enter(_)) && self.is_unconditional(node, window)
        })
    }

    /// How many loops of the window the node is in. `None` if something before it may jump away or end the program.
    fn loops_on_sure_way_to(&self, node: NodeId, window: Window) -> Option<usize> {
        let (trace, mut loops, mut child) = (&self.prover.machine.trace, 0, node);
        if trace.nodes[window.first.0 as usize..node.0 as usize]
            .iter()
            .any(|earlier| matches!(earlier.kind, NodeKind::Stop))
        {
            return None;
        }
        for parent in self.prover.outline.ancestors(node) {
            let is_loop = matches!(trace[parent].kind, NodeKind::Loop { .. });
            // A loop's own test is a child of the loop, and the jumps of its body are further down.
            if !is_loop
                && trace[parent]
                    .children
                    .iter()
                    .any(|sibling| (window.first..child).contains(sibling) && !trace[*sibling].exits.is_empty())
            {
                return None;
            }
            if parent > window.last {
                break;
            }
            (loops, child) = (loops + usize::from(is_loop), parent);
        }
        Some(loops)
    }
}
