//! Follows one element of one array through the accesses of a trace.

use offlens_model::{
    Direction,
    program::{ObstacleKind, SourceLocation},
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    Failure, MadeCopy, Maker, Outcome, Resolved, Rigour,
    flow::{Flow, Point, Walk},
    outline::Outline,
    resolve::{Action, ActionKind},
    state::{Memory, Question, SectionId, State},
};
use crate::{
    execution::{
        Machine,
        memory::ObjectId,
        trace::{Effect, NodeId, NodeKind, OutsideCode, Reference, Use},
        values::{Section, Symbol},
    },
    patch::Side,
    program::Access,
};

/// How far the patched program may get ahead of the original in copies, and how much credit it may save up. Within one
/// step it may download and upload once before the original does.
pub(super) const MAX_EXTRA_COPIES: i8 = 2;

pub(super) struct Check<'a, 'p> {
    pub machine: &'a Machine<'p>,
    pub outline: &'a Outline,
    pub object: ObjectId,
    pub rigour: Rigour,
    pub actions: FxHashMap<NodeId, Vec<(&'a Resolved<'p>, &'a Action)>>,
    /// The statements that have an update beside them. Only inside those is it remembered which sections have the element.
    bracketed: Vec<NodeId>,
    last_use_of_choice: FxHashMap<Symbol, NodeId>,
    sections: Vec<Section>,
    section_ids: FxHashMap<Section, SectionId>,
    /// The unknown code that has last made a state lost.
    pub lost_to: Option<Failure>,
    pub outcome: Outcome,
    noted_copies: FxHashSet<(NodeId, Maker, Direction)>,
    work_left: &'a mut u64,
}

pub(super) fn follow<'p>(
    machine: &Machine<'p>,
    outline: &Outline,
    object: ObjectId,
    edits: &[&Resolved<'p>],
    rigour: Rigour,
    work_left: &mut u64,
) -> Result<Outcome, Failure> {
    let mut check = Check {
        machine,
        outline,
        object,
        rigour,
        actions: FxHashMap::default(),
        bracketed: Vec::new(),
        last_use_of_choice: FxHashMap::default(),
        sections: Vec::new(),
        section_ids: FxHashMap::default(),
        lost_to: None,
        outcome: Outcome::default(),
        noted_copies: FxHashSet::default(),
        work_left,
    };
    let relevant = check.prepare(edits);
    let at_end = Walk::run(&machine.trace, outline, &relevant, &mut check, State::fresh())?;
    if at_end.iter().any(|state| state.added_references > 0) {
        return Err(Failure::ChangesResult);
    }
    check.outcome.is_left_mapped = at_end.iter().any(|state| state.references > 0);
    check.outcome.arrivals.sort_unstable();
    check.outcome.arrivals.dedup();
    Ok(check.outcome)
}

impl<'a, 'p> Check<'a, 'p> {
    /// Returns the nodes that matter to the array.
    fn prepare(&mut self, edits: &[&'a Resolved<'p>]) -> Vec<NodeId> {
        let mut relevant = self.outline.events(self.object).to_vec();
        for &node in &relevant {
            match &self.machine.trace[node].kind {
                NodeKind::Use(used) => self.note_choice(node, &used.reference),
                NodeKind::Enter(transfer) | NodeKind::Exit(transfer) | NodeKind::Update(transfer) => {
                    transfer.items.iter().for_each(|item| self.note_choice(node, &item.reference));
                }
                _ => {}
            }
        }
        let object = self.object;
        self.note_carried_choices();
        for &edit in edits {
            for action in edit.actions.iter().filter(|action| action.reference.may_mean(object)) {
                self.actions.entry(action.node).or_default().push((edit, action));
                self.note_choice(action.node, &action.reference);
                relevant.push(action.node);
                let is_partial = action.reference.section_of(object).is_some_and(|section| !section.is_whole);
                if is_partial && matches!(action.kind, ActionKind::Download | ActionKind::Upload) {
                    self.bracketed.push(action.node);
                }
                // A download after a statement serves the loop's own test.
                if is_partial && action.kind == ActionKind::Download && action.side == Side::After {
                    let is_loop = |&node: &NodeId| matches!(self.machine.trace[node].kind, NodeKind::Loop { .. });
                    self.bracketed.extend(self.outline.ancestors(action.node).find(is_loop));
                }
            }
        }
        self.actions.values_mut().for_each(|actions| actions.sort_by_key(|(_, action)| action.kind));
        relevant.extend(self.outline.unknown_code_on(self.machine, object));
        if self.rigour == Rigour::Survey {
            relevant.retain(|&node| !self.only_concerns_values(node));
        }
        relevant.sort_unstable();
        relevant.dedup();
        *self.work_left = self.work_left.saturating_sub(relevant.len() as u64);
        relevant
    }

    /// Whether the event has no bearing on what is mapped and copied.
    fn only_concerns_values(&self, node: NodeId) -> bool {
        match &self.machine.trace[node].kind {
            NodeKind::Use(used) => !used.is_on_device,
            NodeKind::Outside(code) => matches!(code.effect, Effect::AssumedHarmless | Effect::Uses),
            _ => false,
        }
    }

    pub fn note_choice(&mut self, node: NodeId, reference: &Reference) {
        if let Some(choice) = reference.choice {
            let last = self.last_use_of_choice.entry(choice).or_insert(node);
            *last = node.max(*last);
        }
    }

    /// Stops a proof. A survey takes note and goes on.
    pub fn object_to(&mut self, kind: ObstacleKind, at: SourceLocation) -> Result<(), Failure> {
        if self.rigour != Rigour::Survey {
            return Err(Failure::because(kind, at));
        }
        self.outcome.obstacle.get_or_insert(offlens_model::program::Obstacle { kind, at });
        Ok(())
    }

    pub fn section(&self, id: SectionId) -> &Section {
        &self.sections[id.0 as usize]
    }

    pub fn section_id(&mut self, section: &Section) -> SectionId {
        if let Some(&id) = self.section_ids.get(section) {
            return id;
        }
        self.sections.push(section.clone());
        *self.section_ids.entry(section.clone()).or_insert(SectionId(self.sections.len() as u32 - 1))
    }

    /// The cases in which the reference means this array, and in which it does not.
    pub fn cases_of_pointing(&self, state: State, reference: &Reference) -> Vec<(State, bool)> {
        if !reference.may_mean(self.object) || reference.is_certain() {
            return vec![(state, reference.may_mean(self.object))];
        }
        let question = reference.choice.map(Question::PointsHere);
        if let Some(answer) = question.and_then(|question| state.answer(question)) {
            return vec![(state, answer)];
        }
        let case = |answer| {
            let mut state = state.clone();
            question.into_iter().for_each(|question| state.remember(question, answer));
            (state, answer)
        };
        vec![case(true), case(false)]
    }

    /// The answers that are possible to whether the section has the element.
    pub fn cases_of_holding(&self, state: &State, section: Option<&Section>) -> &'static [bool] {
        let Some(section) = section else { return &[true, false] };
        let held = [state.original.held, state.patched.held].into_iter().flatten();
        let held = held.filter_map(|held| Some((held.section?, held.has_element)));
        let remembered = state.answers.iter().filter_map(|&(question, answer)| match question {
            Question::HasElement(section) => Some((section, answer)),
            Question::PointsHere(_) => None,
        });
        if section.is_whole {
            return &[true];
        }
        for (known, has_element) in held.chain(remembered) {
            match has_element {
                true if section.contains(self.section(known)) => return &[true],
                false if self.section(known).contains(section) => return &[false],
                _ => {}
            }
        }
        &[true, false]
    }

    pub fn remember_holding(&mut self, state: &mut State, section: Option<&Section>, has_element: bool) {
        if let Some(section) = section.filter(|section| !section.is_whole) {
            state.remember(Question::HasElement(self.section_id(section)), has_element);
        }
    }

    fn is_bracketed(&self, node: NodeId) -> bool {
        self.bracketed.iter().any(|&statement| (self.machine.trace[statement].first..statement).contains(&node))
    }

    pub fn note_copy(&mut self, node: NodeId, maker: Maker, direction: Direction, section: Option<&Section>) {
        if self.noted_copies.insert((node, maker.clone(), direction)) {
            self.outcome.copies.push(MadeCopy { node, maker, direction, section: section.cloned() });
        }
    }

    pub fn count_copies(&self, state: &mut State, patched: bool, original: bool) -> Result<(), Failure> {
        if self.rigour == Rigour::SameResultsAndNoMoreCopies {
            state.extra_copies = (state.extra_copies + i8::from(patched) - i8::from(original)).max(-MAX_EXTRA_COPIES);
        }
        if state.extra_copies > MAX_EXTRA_COPIES { Err(Failure::CopiesMore) } else { Ok(()) }
    }

    fn event(&mut self, node: NodeId, mut state: State, out: &mut Vec<State>) -> Result<(), Failure> {
        let machine = self.machine;
        match &machine.trace[node].kind {
            NodeKind::Allocated { at, .. } => {
                if state.added_references > 0 {
                    return Err(Failure::because(ObstacleKind::Reallocated, at.location()));
                }
                if state.references == 0 {
                    state = State { answers: state.answers, ..State::fresh() };
                } else {
                    self.lose(&mut state, ObstacleKind::Reallocated, at.location());
                }
                out.push(state);
            }
            // From here on the two programs are the same, unless an edit runs.
            _ if state.is_lost && self.rigour != Rigour::Survey && !self.actions.contains_key(&node) => out.push(state),
            NodeKind::Freed { at, is_certain, .. } => {
                if !is_certain {
                    out.push(state.clone());
                }
                state.exists = false;
                if state.added_references > 0 {
                    state.freed_too_early = Some(node);
                } else if state.references > 0 {
                    self.lose(&mut state, ObstacleKind::Reallocated, at.location());
                }
                out.push(state);
            }
            NodeKind::Use(used) => {
                for (state, is_meant) in self.cases_of_pointing(state, &used.reference) {
                    if is_meant { self.access(node, used, state, out)? } else { out.push(state) }
                }
            }
            NodeKind::Outside(code) => self.outside_code(code, state, out)?,
            NodeKind::Enter(transfer) | NodeKind::Exit(transfer) | NodeKind::Update(transfer) => {
                self.directive(node, transfer, state, out)?;
            }
            _ => out.push(state),
        }
        Ok(())
    }

    fn access(&mut self, node: NodeId, used: &Use, state: State, out: &mut Vec<State>) -> Result<(), Failure> {
        if used.is_on_device && state.references == 0 {
            self.object_to(ObstacleKind::NotMapped, used.at.location())?;
        }
        // A kernel touches only what the original program has mapped for it.
        if self.rigour == Rigour::Survey || (used.is_on_device && !state.original.has_element_on_device()) {
            out.push(state);
            return Ok(());
        }
        let memory = if used.is_on_device { Memory::Device } else { Memory::Host };
        let section = used.reference.section_of(self.object);
        let cases = self.cases_of_holding(&state, section);
        if matches!(used.access, Access::Read | Access::ReadAndWrite)
            && cases.contains(&true)
            && !state.agrees_on(memory)
        {
            return Err(Failure::ChangesResult);
        }
        let is_remembered = used.access != Access::Read && self.is_bracketed(node);
        if used.access != Access::Read && cases.contains(&true) {
            let mut written = state.clone();
            written.write(memory);
            if is_remembered {
                self.remember_holding(&mut written, section, true);
            }
            out.push(written);
        }
        let mut untouched = state;
        if used.access != Access::Overwrite || cases.contains(&false) {
            if used.access == Access::Overwrite && is_remembered {
                self.remember_holding(&mut untouched, section, false);
            }
            out.push(untouched);
        }
        Ok(())
    }

    fn outside_code(&mut self, code: &OutsideCode, mut state: State, out: &mut Vec<State>) -> Result<(), Failure> {
        let is_ignored = match code.effect {
            Effect::AssumedHarmless => state.added_references > 0,
            Effect::MayMove => state.references + state.added_references == 0,
            Effect::Uses | Effect::Anything => false,
        };
        if is_ignored {
            out.push(state);
            return Ok(());
        }
        if state.added_references > 0 || !state.agrees_on(Memory::Host) || !state.agrees_on(Memory::Device) {
            return Err(Failure::because(code.cause.clone(), code.at));
        }
        if matches!(code.effect, Effect::Anything | Effect::MayMove) {
            self.lose(&mut state, code.cause.clone(), code.at);
        } else if code.effect == Effect::Uses {
            state.write(Memory::Host);
            if state.original.has_element_on_device() {
                state.write(Memory::Device);
            }
        }
        out.push(state);
        Ok(())
    }

    fn lose(&mut self, state: &mut State, kind: ObstacleKind, at: SourceLocation) {
        state.is_lost = true;
        self.lost_to = Some(Failure::because(kind, at));
    }

    fn beside_statement(&mut self, node: NodeId, side: Side, states: &mut Vec<State>) -> Result<(), Failure> {
        let actions = self.actions.get(&node).cloned().unwrap_or_default();
        let actions: Vec<_> = actions.into_iter().filter(|(_, action)| action.side == side).collect();
        if !actions.is_empty() {
            let mut out = Vec::new();
            std::mem::take(states)
                .into_iter()
                .try_for_each(|state| self.added_directives(&actions, state, &mut out))?;
            *states = out;
        }
        if side == Side::After && states.iter().any(|state| !state.answers.is_empty()) {
            let is_bracketed = self.is_bracketed(node);
            for state in states {
                state.answers.retain(|(question, _)| match question {
                    Question::PointsHere(choice) => {
                        self.last_use_of_choice.get(choice).is_some_and(|&last| last > node)
                    }
                    Question::HasElement(_) => is_bracketed,
                });
            }
        }
        Ok(())
    }
}

impl Flow for Check<'_, '_> {
    type State = State;
    type Error = Failure;

    fn pass(&mut self, point: Point, states: &mut Vec<State>) -> Result<(), Failure> {
        *self.work_left = self.work_left.saturating_sub(1 + states.len() as u64);
        match point {
            Point::Event(node) if *self.work_left == 0 => return Err(self.too_many_states(node)),
            Point::Event(node) => {
                let mut out = Vec::with_capacity(2 * states.len());
                std::mem::take(states).into_iter().try_for_each(|state| self.event(node, state, &mut out))?;
                *states = out;
            }
            Point::BeforeStatement(node) => self.beside_statement(node, Side::Before, states)?,
            Point::AfterStatement(node) => self.beside_statement(node, Side::After, states)?,
            Point::BeforeLoop(node) => self.enter_loop(node, states),
            Point::NextPass(node) => self.begin_next_pass(node, states),
        }
        Ok(())
    }

    fn too_many_states(&mut self, node: NodeId) -> Failure {
        let statement =
            [node].into_iter().chain(self.outline.ancestors(node)).find_map(|node| self.machine.trace.step(node));
        Failure::because(
            ObstacleKind::TooComplex,
            statement.map(|step| step.statement.span.location()).unwrap_or_default(),
        )
    }
}
