//! Plans one data region for an array, and for those that it takes turns with.

use std::rc::Rc;

use offlens_model::{
    Direction, ProgrammingModel,
    program::{Assumption, Cure, ObstacleKind},
};

use super::{
    Planner, Window,
    names::Precedents,
    search::{Candidate, Edits, add_new, keep_better},
    site::Site,
    updates::{Placement, Residency},
};
use crate::{
    directive::Construct,
    execution::{
        memory::{CellId, ObjectId},
        trace::{NodeKind, Reference},
        values::Section,
    },
    patch::Side,
    program::{Access, Statement, Type},
    proof::{
        Failure, Resolved,
        edit::{Edit, EditKind, Name, Stretch},
        touched_by,
    },
};

/// Where downloads and uploads are tried. The first of equally good pairs is taken.
const PLACEMENTS: [[Placement; 2]; 5] = [
    [Placement::AtHostUses, Placement::AtHostUses],
    [Placement::TouchedSections, Placement::TouchedSections],
    [Placement::AtHostUses, Placement::AtKernels],
    [Placement::AtKernels, Placement::AtHostUses],
    [Placement::AtKernels, Placement::AtKernels],
];

/// Judged: arrays that take turns come in twos and threes.
const MAX_FAMILY: usize = 12;

/// A region that is being planned.
struct Region<'p> {
    stretch: Rc<Stretch<'p>>,
    window: Window,
    model: ProgrammingModel,
    precedents: Precedents<'p>,
    assumptions: Vec<Assumption>,
}

impl Region<'_> {
    fn blocked(&self, kind: ObstacleKind) -> Failure {
        Failure::because(kind, self.stretch.first().span.location())
    }
}

impl<'p> Planner<'p> {
    pub(super) fn try_region(&mut self, statements: &'p [Statement], window: Window, object: ObjectId) -> bool {
        if !self.tried.insert((statements[0].id, statements.len(), object)) {
            return false;
        }
        let Some(model) = self.model_of(object) else { return false };
        let mut region = Region {
            stretch: self.stretch_of(statements),
            window,
            model,
            precedents: Precedents::default(),
            assumptions: Vec::new(),
        };
        match self.plan_region(&mut region, object) {
            Ok(candidate) if self.is_worthwhile(&candidate, window) => {
                self.stretches.push(region.stretch.clone());
                self.adopt(candidate, Cure::KeepOnDevice, window, region.assumptions);
                return true;
            }
            Err(Failure::Obstacle(obstacle)) => self.obstacles.push((object, window, obstacle)),
            Ok(_) | Err(Failure::ChangesResult | Failure::CopiesMore) => {}
        }
        false
    }

    fn plan_region(&mut self, region: &mut Region<'p>, object: ObjectId) -> Result<Candidate<'p>, Failure> {
        let (mut family, mut keeps) = (vec![object], Edits::new());
        let mut next = 0;
        loop {
            while let Some(&member) = family.get(next) {
                next += 1;
                self.add_precedents(&mut region.precedents, member, region.window);
                let is_kept = |keep: &Rc<Resolved>| {
                    keep.beginnings().any(|(node, kept)| node == region.window.start && kept.may_mean(member))
                };
                if !keeps.iter().any(is_kept) {
                    keeps.extend(self.keep(region, member)?);
                }
                let partners = self.partners_of(member, region.window);
                self.extend_family(&mut family, partners, region)?;
            }
            let proposals = self.proposals(region, &keeps);
            // An update in a routine that is called with other arrays too needs those on the GPU as well.
            self.extend_family(&mut family, proposals.iter().flat_map(|edits| touched_by(edits)).collect(), region)?;
            if next == family.len() {
                return self.best_of(proposals);
            }
        }
    }

    fn extend_family(
        &mut self,
        family: &mut Vec<ObjectId>,
        others: Vec<ObjectId>,
        region: &Region,
    ) -> Result<(), Failure> {
        for other in others {
            if !family.contains(&other)
                && self.survey(other).arrivals.iter().any(|(node, _)| region.window.holds(*node))
            {
                family.push(other);
            }
        }
        if family.len() > MAX_FAMILY { Err(region.blocked(ObstacleKind::AmbiguousPointer)) } else { Ok(()) }
    }

    /// The arrays that a directive may mean in its place.
    pub(super) fn partners_of(&self, object: ObjectId, window: Window) -> Vec<ObjectId> {
        self.items_in(window, object).into_iter().flat_map(|(_, item)| item.reference.objects()).collect()
    }

    fn proposals(&mut self, region: &Region<'p>, keeps: &Edits<'p>) -> Vec<Edits<'p>> {
        let residencies: Vec<Residency> = (self.windows_of(&region.stretch).into_iter())
            .map(|window| {
                let kept = keeps.iter().flat_map(|keep| keep.beginnings()).filter(|(node, _)| *node == window.start);
                let sections = kept
                    .flat_map(|(_, kept)| &kept.targets)
                    .filter_map(|(object, section)| Some((*object, section.clone()?)));
                Residency { window, sections: sections.collect(), precedents: &region.precedents, model: region.model }
            })
            .collect();
        let trace = &self.prover.machine.trace;
        let is_used_on_host = residencies.iter().any(|residency| {
            let events = self.events_in(residency.window, residency.sections.iter().map(|(object, _)| *object));
            events.into_iter().any(|event| trace.usage(event).is_some_and(|used| !used.is_on_device))
        });
        if !is_used_on_host {
            return vec![keeps.clone()];
        }
        let proposals = PLACEMENTS.map(|[downloads, uploads]| {
            let mut edits = keeps.clone();
            for residency in &residencies {
                add_new(&mut edits, self.propose_updates(residency, Direction::ToHost, downloads));
                add_new(&mut edits, self.propose_updates(residency, Direction::ToDevice, uploads));
            }
            edits
        });
        proposals.into()
    }

    fn best_of(&mut self, proposals: Vec<Edits<'p>>) -> Result<Candidate<'p>, Failure> {
        let (mut best, mut first_failure) = (None, None);
        for proposal in proposals {
            match self.prune(proposal) {
                Ok(candidate) => {
                    let has_updates =
                        candidate.edits.iter().any(|edit| matches!(edit.edit.kind, EditKind::Update { .. }));
                    keep_better(&mut best, candidate);
                    if !has_updates {
                        break;
                    }
                }
                Err(failure) => first_failure = first_failure.or(Some(failure)),
            }
        }
        best.ok_or(first_failure.unwrap_or(Failure::ChangesResult))
    }

    /// Every execution of the stretch.
    fn windows_of(&self, stretch: &Stretch) -> Vec<Window> {
        let (trace, outline) = (&self.prover.machine.trace, &self.prover.outline);
        let ends = outline.steps(stretch.last().id);
        let window = |&start| {
            Some(Window {
                first: trace[start].first,
                start,
                last: *ends.get(ends.partition_point(|&end| end < start))?,
            })
        };
        outline.steps(stretch.first().id).iter().filter_map(window).collect()
    }

    /// The edits that map the array for the region. There are several if it is not known which pointer leads to it.
    fn keep(&mut self, region: &mut Region<'p>, object: ObjectId) -> Result<Edits<'p>, Failure> {
        if let Some(obstacle) =
            self.prover.machine.memory[object].obstacle.clone().or(self.survey(object).obstacle.clone())
        {
            return Err(Failure::Obstacle(obstacle));
        }
        let mut failure = region.blocked(ObstacleKind::NoName);
        for (section, surely_exists) in self.sections_to_keep(region, object)? {
            let Some(mut site) =
                Site::beside(&mut self.prover.machine, self.inventions, region.window.start, Side::Before)
            else {
                break;
            };
            let mut names = site.names_for(&Reference::to(object, &section), &region.precedents, region.model);
            let is_undecided = names.is_empty();
            if is_undecided {
                names = site.undecided_names(object, &section, &region.precedents);
            }
            let mut keeps = Edits::new();
            for name in names {
                match self.keep_as(region, object, &name) {
                    Ok(keep) => keeps.push(keep),
                    Err(why) => failure = why,
                }
                if let Some(keep) = keeps.first().filter(|_| !is_undecided) {
                    region
                        .assumptions
                        .extend((!surely_exists).then(|| Assumption::SectionExists { section: name.text.clone() }));
                    return Ok(vec![keep.clone()]);
                }
            }
            if !keeps.is_empty() && surely_exists {
                return Ok(keeps);
            }
        }
        Err(failure)
    }

    fn keep_as(
        &mut self,
        region: &Region<'p>,
        object: ObjectId,
        name: &Rc<Name<'p>>,
    ) -> Result<Rc<Resolved<'p>>, Failure> {
        let kind =
            EditKind::Keep { stretch: region.stretch.clone(), name: name.clone(), uploads: true, downloads: true };
        let keep = self.prover.resolve(Edit { model: region.model, kind })?;
        for window in self.windows_of(&region.stretch) {
            let kept = keep.beginnings().filter(|(node, _)| *node == window.start).flat_map(|(_, kept)| kept.objects());
            for object in kept.chain((window.start == region.window.start).then_some(object)) {
                self.check_pointers(window, object, name).map_err(|kind| region.blocked(kind))?;
            }
        }
        Ok(keep)
    }

    /// The sections that would serve every directive in the region, with whether each exists even if no kernel runs.
    fn sections_to_keep(&mut self, region: &Region, object: ObjectId) -> Result<Vec<(Section, bool)>, Failure> {
        let machine = &self.prover.machine;
        let step = machine.trace.step(region.window.start).ok_or(Failure::ChangesResult)?;
        let (start, values) = (step.start, step.before.clone());
        if let Some(failure) =
            self.events_in(region.window, [object]).into_iter().find_map(|node| match &machine.trace[node].kind {
                NodeKind::Allocated { at, .. } => Some(Failure::because(ObstacleKind::Reallocated, at.location())),
                _ => None,
            })
        {
            return Err(failure);
        }
        let items = self.items_in(region.window, object);
        let sections: Vec<(&Section, bool)> = (items.iter())
            .filter_map(|(node, item)| {
                Some((item.reference.section_of(object)?, self.is_unconditional(*node, region.window)))
            })
            .collect();
        let widest = sections.iter().find(|(section, _)| {
            section.birth(&machine.symbols) < start && sections.iter().all(|(other, _)| section.contains(other))
        });
        let widest = widest.map(|(widest, _)| ((*widest).clone(), sections.contains(&(*widest, true))));
        let sections: Vec<Section> = sections.into_iter().map(|(section, _)| section.clone()).collect();
        let whole = self.prover.machine.peek(&values, |machine| machine.whole(object));

        let mut choices = Vec::new();
        choices.extend(
            whole
                .clone()
                .filter(|whole| sections.iter().any(|section| whole.barely_exceeds(section)))
                .map(|whole| (whole, true)),
        );
        if let Some((section, is_unconditional)) = widest.filter(|(section, _)| !section.is_whole) {
            let surely_exists = is_unconditional && whole.is_some_and(|whole| whole.contains_for_any_sizes(&section));
            choices.push((section, surely_exists));
        }
        if choices.is_empty() { Err(region.blocked(ObstacleKind::SectionsDiffer)) } else { Ok(choices) }
    }

    /// A member pointer or a Fortran descriptor has a copy on the GPU, which is set when the array is mapped and not
    /// after. So it must be the one that the kernels use, and must not change.
    fn check_pointers(&mut self, window: Window, object: ObjectId, name: &Name<'p>) -> Result<(), ObstacleKind> {
        let machine = &mut self.prover.machine;
        let Some(first) = machine.trace.step(window.start) else { return Ok(()) };
        let (before, is_fortran) =
            (first.before.clone(), machine.program[first.statement.span.file].syntax.is_fortran());
        let (pointer, member) = machine
            .peek(&before, |machine| (machine.pointer_cell_of(name.place), machine.member_pointer_of(name.place)));
        if let Some(cell) = pointer.filter(|_| is_fortran || member.is_some()) {
            let written = |values: &crate::execution::store::Store| values.get(cell).map(|entry| entry.written);
            let steps = (window.first.0..=window.last.0)
                .filter_map(|node| machine.trace.step(crate::execution::trace::NodeId(node)));
            if steps
                .flat_map(|step| [Some(&step.before), step.after.as_ref()])
                .flatten()
                .any(|values| written(values) != written(&before))
            {
                return Err(ObstacleKind::AmbiguousPointer);
            }
        }
        for (_, item) in self.items_in(window, object) {
            let is_other_member = item.member.is_some() && item.member != member;
            if item.member.is_some_and(|cell| is_other_member && (is_fortran || self.is_record_kept(cell))) {
                return Err(ObstacleKind::PartOfStructure);
            }
        }
        match member {
            Some(cell) if self.could_pin_other_members(window, cell, is_fortran) => Err(ObstacleKind::PartOfStructure),
            _ => Ok(()),
        }
    }

    /// Whether a data directive maps the record that the cell is in.
    fn is_record_kept(&self, cell: CellId) -> bool {
        let machine = &self.prover.machine;
        let mut transfers = self
            .prover
            .outline
            .events(machine.memory[cell].object)
            .iter()
            .filter_map(|&node| machine.trace.transfer(node));
        transfers.any(|transfer| transfer.offload.construct != Construct::Kernel)
    }

    /// Mapping members puts a part of their record on the GPU: in Fortran always, and with some C compilers all that lies
    /// between the pointers. A kernel that uses other members would then find them missing, or out of date.
    fn could_pin_other_members(&self, window: Window, cell: CellId, is_fortran: bool) -> bool {
        let (machine, program) = (&self.prover.machine, self.prover.machine.program);
        let uses: Vec<_> = self
            .events_in(window, [machine.memory[cell].object])
            .into_iter()
            .filter_map(|node| machine.trace.usage(node))
            .collect();
        if !uses.iter().any(|used| used.is_on_device) {
            return false;
        }
        let fields = machine
            .memory
            .last_field(machine.memory[cell].path)
            .map_or(&[][..], |field| &program[program[field].record].fields);
        let pointers: Vec<usize> =
            (0..fields.len()).filter(|&index| matches!(program[fields[index]].ty, Type::Pointer(_))).collect();
        let are_pointers_adjacent = pointers.windows(2).all(|pair| pair[1] == pair[0] + 1);
        is_fortran || (!are_pointers_adjacent && uses.iter().any(|used| used.access != Access::Read))
    }
}
