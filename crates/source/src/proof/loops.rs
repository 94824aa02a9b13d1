//! What changes for an element at the head of a loop.

use super::{
    Rigour,
    check::{Check, MAX_EXTRA_COPIES},
    outline::between,
    state::{Question, SectionId, State},
};
use crate::execution::{
    trace::{CarriedPointer, NodeId, NodeKind, Reference},
    values::{Symbol, Time},
};

/// Judged: buffers that take turns need two or three pointers. Any more are left undecided.
const MAX_CARRIED_POINTERS: usize = 5;

impl<'a> Check<'a, '_> {
    /// When the loop began, and its pointers that may lead to the array.
    fn head_of(&self, node: NodeId) -> (Time, Vec<&'a CarriedPointer>) {
        let NodeKind::Loop { start, carried } = &self.machine.trace[node].kind else { return (0, Vec::new()) };
        let leads_here = |pointer: &&CarriedPointer| {
            pointer.in_first_pass.may_mean(self.object) || pointer.in_next_pass.may_mean(self.object)
        };
        (*start, carried.iter().filter(leads_here).take(MAX_CARRIED_POINTERS).collect())
    }

    pub(super) fn note_carried_choices(&mut self) {
        for &node in self.outline.carrying_loops(self.object) {
            for pointer in self.head_of(node).1 {
                self.note_choice(node, &pointer.in_first_pass);
                self.note_choice(node, &pointer.in_next_pass);
            }
        }
    }

    pub(super) fn enter_loop(&self, node: NodeId, states: &mut Vec<State>) {
        // For counting copies, a loop with directives is taken to run at least once.
        if self.rigour == Rigour::SameResultsAndNoMoreCopies {
            let events = between(self.outline.events(self.object), self.machine.trace[node].first, node);
            if events.iter().any(|&event| self.machine.trace[event].has_directive) {
                states.iter_mut().for_each(|state| state.extra_copies = -MAX_EXTRA_COPIES);
            }
        }
        let (start, carried) = self.head_of(node);
        self.begin_pass(
            start,
            carried.iter().map(|pointer| (pointer.choice, &pointer.in_first_pass)).collect(),
            states,
        );
    }

    pub(super) fn begin_next_pass(&self, node: NodeId, states: &mut Vec<State>) {
        let (start, carried) = self.head_of(node);
        self.begin_pass(start, carried.iter().map(|pointer| (pointer.choice, &pointer.in_next_pass)).collect(), states);
    }

    /// What was known of the symbols that are born in the loop is forgotten. Each carried pointer takes over what is known
    /// of the one that it is set from, so that after a swap it is known that just one of two pointers leads to the array.
    fn begin_pass(&self, start: Time, carried: Vec<(Symbol, &Reference)>, states: &mut Vec<State>) {
        let mut cases: Vec<(State, Vec<bool>)> = states.drain(..).map(|state| (state, Vec::new())).collect();
        for (_, source) in &carried {
            for (state, answers) in std::mem::take(&mut cases) {
                let more = self.cases_of_pointing(state, source).into_iter();
                cases.extend(more.map(|(state, answer)| (state, [&answers[..], &[answer]].concat())));
            }
        }
        let symbols = &self.machine.symbols;
        let is_older = |section: &SectionId| self.section(*section).birth(symbols) < start;
        for (mut state, answers) in cases {
            state.answers.retain(|(question, _)| match question {
                Question::PointsHere(choice) => symbols.birth(*choice) < start,
                Question::HasElement(section) => is_older(section),
            });
            for held in [&mut state.original.held, &mut state.patched.held].into_iter().flatten() {
                held.section = held.section.filter(is_older);
            }
            carried
                .iter()
                .zip(answers)
                .for_each(|((choice, _), answer)| state.remember(Question::PointsHere(*choice), answer));
            states.push(state);
        }
    }
}
