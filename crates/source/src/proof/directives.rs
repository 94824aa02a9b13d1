//! What directives do to an element: the program's own, and those that a patch adds.

use offlens_model::{
    Direction, ProgrammingModel,
    program::{ObstacleKind, SourceLocation},
};

use super::{
    Failure, Maker, Resolved, certain_uses,
    check::Check,
    edit::EditKind,
    resolve::{Action, ActionKind},
    state::{Held, State},
};
use crate::{
    directive::{Construct, Mapping},
    execution::{
        trace::{ItemKey, NodeId, NodeKind, Transfer},
        values::Section,
    },
};

/// More references than this come from an `enter data` that a loop repeats without an `exit data`.
const MAX_REFERENCES: u8 = 12;

/// Judged: eight items of one directive that may each be the array.
const MAX_CASES: usize = 256;

/// What one directive says about the array.
struct Request<'a> {
    node: NodeId,
    /// Indexes the transfer's items: the one that uploads, and the one that downloads.
    items: [usize; 2],
    section: Option<&'a Section>,
    original: Mapping,
    patched: Mapping,
    is_implicit: bool,
    /// Whether its pointer may lead to other arrays too.
    takes_turns: bool,
    is_structured: bool,
    at: SourceLocation,
}

fn combined(left: Mapping, right: Mapping) -> Mapping {
    Mapping {
        uploads: left.uploads || right.uploads,
        downloads: left.downloads || right.downloads,
        always: left.always || right.always,
        must_be_present: left.must_be_present || right.must_be_present,
        finalizes: left.finalizes || right.finalizes,
        zeroes: left.zeroes || right.zeroes,
    }
}

impl<'a, 'p> Check<'a, 'p> {
    pub(super) fn directive(
        &mut self,
        node: NodeId,
        transfer: &'a Transfer<'p>,
        state: State,
        out: &mut Vec<State>,
    ) -> Result<(), Failure> {
        if self.actions.contains_key(&node) {
            self.require_known(&state)?;
        }
        let mut cases = vec![(state, Vec::new())];
        for (index, item) in transfer.items.iter().enumerate().filter(|(_, item)| item.reference.may_mean(self.object))
        {
            for (state, meant) in std::mem::take(&mut cases) {
                for (state, is_meant) in self.cases_of_pointing(state, &item.reference) {
                    cases.push((state, meant.iter().copied().chain(is_meant.then_some(index)).collect::<Vec<usize>>()));
                }
            }
            if cases.len() > MAX_CASES {
                return Err(Failure::because(ObstacleKind::AmbiguousPointer, transfer.statement.span.location()));
            }
        }
        for (state, meant) in cases {
            let requests: Vec<Request> = meant.into_iter().map(|item| self.request(node, transfer, item)).collect();
            let mut states = vec![state];
            let is_update = matches!(self.machine.trace[node].kind, NodeKind::Update(_));
            for request in if is_update { requests } else { self.merged(requests)? } {
                for state in std::mem::take(&mut states) {
                    for &has_element in self.cases_of_holding(&state, request.section) {
                        let mut state = state.clone();
                        match self.machine.trace[node].kind {
                            NodeKind::Enter(_) => self.enter(&request, &mut state, has_element)?,
                            NodeKind::Exit(_) => self.exit(&request, &mut state, has_element)?,
                            _ => self.update(&request, &mut state, has_element)?,
                        }
                        state.tidy();
                        states.push(state);
                    }
                }
                states.sort_unstable();
                states.dedup();
            }
            out.append(&mut states);
        }
        Ok(())
    }

    fn request(&self, node: NodeId, transfer: &'a Transfer, index: usize) -> Request<'a> {
        let item = &transfer.items[index];
        let narrowed =
            self.actions.get(&node).into_iter().flatten().rev().find_map(|(resolved, _)| match resolved.edit.kind {
                EditKind::Narrow { item: key, mapping, .. } if key == item.key => Some(mapping),
                _ => None,
            });
        Request {
            node,
            items: [index; 2],
            section: item.reference.section_of(self.object),
            original: item.mapping,
            patched: narrowed.unwrap_or(item.mapping),
            is_implicit: matches!(item.key, ItemKey::Implicit(_)),
            takes_turns: item.reference.targets.len() > 1,
            is_structured: matches!(transfer.offload.construct, Construct::Kernel | Construct::DataRegion),
            at: transfer.offload.directive.span.location(),
        }
    }

    /// One directive counts one reference, however many of its items are this array.
    fn merged(&mut self, mut requests: Vec<Request<'a>>) -> Result<Vec<Request<'a>>, Failure> {
        while requests.len() > 1 {
            let other = requests.remove(1);
            let first = &mut requests[0];
            if first.section != other.section {
                self.object_to(ObstacleKind::SectionsDiffer, first.at)?;
            }
            // With `map(to: x) map(tofrom: y)` for one array, runtimes differ on which copies they make. The standards
            // forbid it, so two pointers that take turns are not suspected of meeting.
            let is_unchanged = first.original == first.patched && other.original == other.patched;
            if (first.original != other.original && !(first.takes_turns && other.takes_turns)) || !is_unchanged {
                self.object_to(ObstacleKind::MappedTwice, first.at)?;
            }
            for (index, is_copied) in [first.original.uploads, first.original.downloads].into_iter().enumerate() {
                if !is_copied {
                    first.items[index] = other.items[index];
                }
            }
            first.original = combined(first.original, other.original);
            first.patched = combined(first.patched, other.patched);
        }
        Ok(requests)
    }

    fn require_known(&self, state: &State) -> Result<(), Failure> {
        match &self.lost_to {
            Some(failure) if state.is_lost => Err(failure.clone()),
            _ => Ok(()),
        }
    }

    fn held_section(&self, held: Option<Held>) -> Option<&Section> {
        Some(self.section(held?.section?))
    }

    /// A directive that meets a mapping must mean that one. Another piece of the same array would be a second mapping.
    fn require_same_mapping(&mut self, request: &Request, state: &State) -> Result<(), Failure> {
        let is_original = state.references > 0;
        let held = self.held_section(if is_original { state.original.held } else { state.patched.held });
        let is_same = match (held, request.section) {
            _ if state.references + state.added_references == 0 => true,
            (Some(held), _) if held.is_whole => true,
            // The original program is taken to be valid, so what overlaps one of its mappings lies within it.
            (Some(held), Some(section)) => {
                held.contains(section) || (is_original && (request.is_implicit || held.starts_with(section)))
            }
            _ => false,
        };
        if is_same { Ok(()) } else { self.object_to(ObstacleKind::SectionsDiffer, request.at) }
    }

    fn enter(&mut self, request: &Request, state: &mut State, has_element: bool) -> Result<(), Failure> {
        self.require_same_mapping(request, state)?;
        let is_new = [state.references == 0, state.references + state.added_references == 0];
        if is_new[0] && request.original.must_be_present {
            self.object_to(ObstacleKind::NotMapped, request.at)?;
        }
        if request.original.zeroes || state.references == MAX_REFERENCES {
            let clause = if request.original.zeroes { "zero" } else { "enter data" };
            return self.object_to(ObstacleKind::Unsupported(clause.into()), request.at);
        }
        let held = Held { section: request.section.map(|section| self.section_id(section)), has_element };
        let programs = [(&mut state.original, request.original), (&mut state.patched, request.patched)];
        let mut uploads = [false; 2];
        for (index, (copies, mapping)) in programs.into_iter().enumerate() {
            if is_new[index] {
                copies.held = Some(held);
            }
            uploads[index] = mapping.uploads && (is_new[index] || mapping.always);
            if uploads[index] && has_element {
                copies.upload();
            }
        }
        state.references += 1;
        state.structured_references += u8::from(request.is_structured);
        if is_new[1] && !request.original.must_be_present {
            self.outcome.arrivals.push((request.node, request.items[0]));
        }
        self.note_own_copy(request, state, uploads, Direction::ToDevice)
    }

    fn exit(&mut self, request: &Request, state: &mut State, has_element: bool) -> Result<(), Failure> {
        if state.references + state.added_references == 0 {
            return Ok(());
        }
        // OpenMP and OpenACC differ on an `exit data` that has no `enter data` of its own.
        let is_unmatched = !request.is_structured && state.references == state.structured_references;
        let takes_all = request.original.finalizes && state.structured_references + state.added_references > 0;
        if is_unmatched || takes_all || state.references == 0 {
            return self.object_to(ObstacleKind::Unsupported("exit data".into()), request.at);
        }
        self.require_same_mapping(request, state)?;
        state.references = if request.original.finalizes { 0 } else { state.references - 1 };
        state.structured_references = state.structured_references.saturating_sub(request.is_structured.into());
        let is_last = [state.references == 0, state.references + state.added_references == 0];
        let programs = [(&mut state.original, request.original), (&mut state.patched, request.patched)];
        let mut downloads = [false; 2];
        for (index, (copies, mapping)) in programs.into_iter().enumerate() {
            downloads[index] = mapping.downloads && (is_last[index] || mapping.always);
            if downloads[index] && has_element {
                copies.download();
            }
            if is_last[index] {
                copies.unmap();
            }
        }
        self.note_own_copy(request, state, downloads, Direction::ToHost)
    }

    fn update(&mut self, request: &Request, state: &mut State, has_element: bool) -> Result<(), Failure> {
        if state.references == 0 {
            self.require_same_mapping(request, state)?;
        }
        let direction = if request.original.uploads { Direction::ToDevice } else { Direction::ToHost };
        let programs = [(&mut state.original, request.original), (&mut state.patched, request.patched)];
        let mut copied = [false; 2];
        for (index, (copies, mapping)) in programs.into_iter().enumerate() {
            copied[index] = copies.held.is_some() && (mapping.uploads || mapping.downloads);
            match direction {
                _ if !copied[index] || !has_element => {}
                Direction::ToDevice => copies.upload(),
                _ => copies.download(),
            }
        }
        if self.is_small(request.section, state) {
            copied[0] = copied[1];
        }
        self.note_own_copy(request, state, copied, direction)
    }

    fn is_small(&self, section: Option<&Section>, state: &State) -> bool {
        section.zip(self.held_section(state.patched.held)).is_some_and(|(section, held)| section.is_small_beside(held))
    }

    fn note_own_copy(
        &mut self,
        request: &Request,
        state: &mut State,
        [original, patched]: [bool; 2],
        direction: Direction,
    ) -> Result<(), Failure> {
        if patched {
            self.note_copy(
                request.node,
                Maker::Item(request.items[usize::from(direction == Direction::ToHost)]),
                direction,
                request.section,
            );
        }
        self.count_copies(state, patched, original)
    }

    /// The directives that a patch adds at one place, in order.
    pub(super) fn added_directives(
        &mut self,
        actions: &[(&Resolved, &Action)],
        state: State,
        out: &mut Vec<State>,
    ) -> Result<(), Failure> {
        let references_before = state.added_references;
        let mut states = vec![state];
        for &(resolved, action) in actions {
            for state in std::mem::take(&mut states) {
                for (state, is_meant) in self.cases_of_pointing(state, &action.reference) {
                    if !is_meant {
                        states.push(state);
                        continue;
                    }
                    let at = self
                        .machine
                        .trace
                        .step(action.node)
                        .map(|step| step.statement.span.location())
                        .unwrap_or_default();
                    self.require_known(&state)?;
                    self.require_alive(&state, at)?;
                    // Two names in one directive would be the same array.
                    if action.kind == ActionKind::Enter && state.added_references > references_before {
                        return Err(Failure::because(ObstacleKind::AmbiguousPointer, at));
                    }
                    for &has_element in self.cases_of_holding(&state, action.reference.section_of(self.object)) {
                        let mut state = state.clone();
                        self.added_directive(resolved, action, &mut state, has_element, at)?;
                        state.tidy();
                        states.push(state);
                    }
                }
            }
            states.sort_unstable();
            states.dedup();
        }
        out.append(&mut states);
        Ok(())
    }

    fn require_alive(&self, state: &State, at: SourceLocation) -> Result<(), Failure> {
        match state.freed_too_early.map(|node| &self.machine.trace[node].kind) {
            Some(NodeKind::Freed { at, .. }) => Err(Failure::because(ObstacleKind::Reallocated, at.location())),
            _ if !state.exists => Err(Failure::because(ObstacleKind::MayNotExist, at)),
            _ => Ok(()),
        }
    }

    fn added_directive(
        &mut self,
        resolved: &Resolved,
        action: &Action,
        state: &mut State,
        has_element: bool,
        at: SourceLocation,
    ) -> Result<(), Failure> {
        let sections_differ = Failure::because(ObstacleKind::SectionsDiffer, at);
        let section = action.reference.section_of(self.object).ok_or(sections_differ.clone())?;
        let held = self.held_section(state.patched.held);
        let is_mapped = state.references + state.added_references > 0;
        let (name, direction) = match (&resolved.edit.kind, action.kind) {
            (EditKind::Keep { .. }, _) if is_mapped && !held.is_some_and(|held| held.contains(section)) => {
                return Err(sections_differ);
            }
            (EditKind::Keep { name, uploads, .. }, ActionKind::Enter) => {
                state.added_references += 1;
                if state.added_references > MAX_REFERENCES {
                    return Err(Failure::ChangesResult);
                }
                if !is_mapped {
                    state.patched.held = Some(Held { section: Some(self.section_id(section)), has_element });
                }
                (name, (!is_mapped && *uploads).then_some(Direction::ToDevice))
            }
            (EditKind::Keep { name, downloads, .. }, _) => {
                state.added_references = state
                    .added_references
                    .checked_sub(1)
                    .ok_or(Failure::because(ObstacleKind::AmbiguousPointer, at))?;
                let is_last = state.references + state.added_references == 0;
                // What stays on the GPU would be larger than the program's own directives expect.
                if state.added_references == 0 && state.patched.held != state.original.held && !is_last {
                    return Err(sections_differ);
                }
                (name, (is_last && *downloads).then_some(Direction::ToHost))
            }
            // In OpenMP an update of what is not on the GPU does nothing. In OpenACC it is an error.
            (EditKind::Update { .. }, _) if !is_mapped && resolved.edit.model == ProgrammingModel::OpenMp => {
                return Ok(());
            }
            (EditKind::Update { .. }, _) if !is_mapped => return Err(Failure::because(ObstacleKind::NoRoom, at)),
            (EditKind::Update { name, direction, borders_loop, .. }, _) => {
                let is_guarded = |held: &Section| name.guarded_within.as_ref() == Some(held);
                if !held.is_some_and(|held| is_guarded(held) || self.is_valid_update(action.node, section, held)) {
                    return Err(sections_differ);
                }
                let counts = !borders_loop && !self.is_small(Some(section), state);
                self.count_copies(state, counts, false)?;
                if !has_element && *direction == Direction::ToHost {
                    self.remember_holding(state, Some(section), false);
                }
                (name, Some(*direction))
            }
            (EditKind::Narrow { .. }, _) => return Ok(()),
        };
        if let Some(direction) = direction {
            self.note_copy(action.node, Maker::Added(name.text.as_str().into()), direction, Some(section));
            match direction {
                _ if !has_element => {}
                Direction::ToDevice => state.patched.upload(),
                _ => state.patched.download(),
            }
        }
        if state.references + state.added_references == 0 {
            state.patched.unmap();
        }
        Ok(())
    }

    /// A part of the array is known to be within its bounds only because the statement itself touches it.
    fn is_valid_update(&self, statement: NodeId, section: &Section, held: &Section) -> bool {
        if section == held || (section.is_whole && held.is_whole) {
            return true;
        }
        let mut uses = Vec::new();
        certain_uses(&self.machine.trace, statement, &mut uses);
        let is_touched = |touched: &Section| {
            touched.ranges.len() == held.ranges.len() && touched.made_contiguous(held).ranges == section.ranges
        };
        held.contains(section)
            && uses.iter().any(|(_, used)| used.reference.section_of(self.object).is_some_and(is_touched))
    }
}
