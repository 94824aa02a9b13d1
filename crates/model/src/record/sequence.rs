//! Builds a [`Sequence`] from events as they arrive, and turns what repeats into loops, also loops inside loops.
//!
//! The sequence so far is a list of steps. Each step is one event or a loop. A new event is appended as a step, and
//! then the end of the list is shortened in two ways, again and again until neither applies:
//!
//! 1. **A loop goes on.** If the steps after a loop equal its body, they are removed and the loop counts one more round:
//!    `(a b)x2 a b` becomes `(a b)x3`.
//! 2. **A loop begins.** If the list ends with the same stretch twice, both are replaced by a loop of two rounds:
//!    `a b a b` becomes `(a b)x2`.
//!
//! Neither searches the list. For the first, a loop is filed under the length that the list has when its body has come
//! round once more, so only the loops filed under the present length are compared. For the second, the steps that end
//! in the same event form a chain, and the first stretch can end only at a step of the last step's chain. So the cost of
//! an event does not grow with the length of a time step.
//!
//! In a long run nearly every event is the next one of the loop at the end of the list. Such an event is only counted.
//! If the program leaves the loop in the middle of a round, the counted events are appended after all.

use crate::{Event, Sequence, Step, limits};

/// How many earlier steps are tried as the end of a loop's first round. Judged: a time step nearly always has an event
/// that occurs in it only a few times, and its loop is found when that event comes round.
const CANDIDATE_PERIODS: usize = 8;

#[derive(Default)]
pub struct SequenceBuilder {
    steps: Vec<Step>,
    /// One for each of `steps`.
    links: Vec<StepLinks>,
    /// For each [`event_number`]: the latest step that ends in that event.
    latest_step_ending_in: Vec<Option<u32>>,
    /// For each length of `steps`: the latest loop whose body has come round once more at that length.
    latest_loop_due_at: Vec<Option<u32>>,
    /// The number of steps, with those inside loops.
    size: usize,
    dropped_events: u64,
    /// How many events have repeated the start of the last step's body. They are not in `steps` yet.
    events_into_round: usize,
}

/// A step's place in the two chains, which is also what it takes to remove the step from them again.
#[derive(Clone, Copy)]
struct StepLinks {
    /// The [`event_number`] of the event that the step ends in.
    last_event: u32,
    earlier_with_same_last_event: Option<u32>,
    due: Option<DueLoop>,
    /// The step itself and all steps inside it.
    size: u32,
}

#[derive(Clone, Copy)]
struct DueLoop {
    at_length: u32,
    earlier_due_at_same_length: Option<u32>,
}

/// Numbers the events densely, so that they can index a list.
fn event_number(event: Event) -> u32 {
    match event {
        Event::Wait => 0,
        Event::Fill => 1,
        Event::Copy(index) => 2 + 4 * index,
        Event::Launch(index) => 3 + 4 * index,
        Event::Allocate(index) => 4 + 4 * index,
        Event::Free(index) => 5 + 4 * index,
    }
}

/// The same as `==`. The derived comparison is recursive, so it would cost a call for each single event.
#[inline]
fn are_same_steps(one: &[Step], other: &[Step]) -> bool {
    let is_same = |pair| match pair {
        (&Step::Once(one), &Step::Once(other)) => one == other,
        (one, other) => one == other,
    };
    one.len() == other.len() && one.iter().zip(other).all(is_same)
}

/// Makes `step` the latest of the chain `chains[chain]`, and returns the step that was the latest before.
fn push_on_chain(chains: &mut Vec<Option<u32>>, chain: usize, step: u32) -> Option<u32> {
    if chains.len() <= chain {
        chains.resize(chain + 1, None);
    }
    chains[chain].replace(step)
}

impl SequenceBuilder {
    #[inline]
    pub fn push(&mut self, event: Event) {
        if self.dropped_events == 0
            && let Some(Step::Repeat { times, body }) = self.steps.last_mut()
            && matches!(body.get(self.events_into_round), Some(&Step::Once(next)) if next == event)
        {
            self.events_into_round += 1;
            if self.events_into_round == body.len() {
                *times += 1;
                self.events_into_round = 0;
                self.shorten();
            }
            return;
        }
        self.append_unfinished_round();
        self.append_event(event);
    }

    pub fn finish(mut self) -> Sequence {
        self.append_unfinished_round();
        Sequence { steps: self.steps, dropped: self.dropped_events }
    }

    fn append_unfinished_round(&mut self) {
        let count = std::mem::take(&mut self.events_into_round);
        if count == 0 {
            return;
        }
        let Some(Step::Repeat { body, .. }) = self.steps.last() else { return };
        let mut events = Vec::with_capacity(count);
        for step in &body[..count] {
            if let Step::Once(event) = step {
                events.push(*event);
            }
        }
        for event in events {
            self.append_event(event);
        }
    }

    fn append_event(&mut self, event: Event) {
        if self.size >= limits::SEQUENCE_STEPS {
            self.dropped_events += 1;
            return;
        }
        self.append_step(Step::Once(event), event_number(event), 1);
        self.shorten();
    }

    fn shorten(&mut self) {
        while self.continue_loop() || self.begin_loop() {}
    }

    fn append_step(&mut self, step: Step, last_event: u32, size: u32) {
        let index = self.steps.len() as u32;
        let earlier_with_same_last_event = push_on_chain(&mut self.latest_step_ending_in, last_event as usize, index);
        let due = match &step {
            Step::Once(_) => None,
            Step::Repeat { body, .. } => {
                let at_length = index + 1 + body.len() as u32;
                let earlier_due_at_same_length = push_on_chain(&mut self.latest_loop_due_at, at_length as usize, index);
                Some(DueLoop { at_length, earlier_due_at_same_length })
            }
        };
        self.links.push(StepLinks { last_event, earlier_with_same_last_event, due, size });
        self.size += size as usize;
        self.steps.push(step);
    }

    /// Removes the steps from `length` on, from the chains too.
    fn truncate(&mut self, length: usize) {
        for links in self.links.drain(length..).rev() {
            self.latest_step_ending_in[links.last_event as usize] = links.earlier_with_same_last_event;
            if let Some(due) = links.due {
                self.latest_loop_due_at[due.at_length as usize] = due.earlier_due_at_same_length;
            }
            self.size -= links.size as usize;
        }
        self.steps.truncate(length);
    }

    /// Returns whether the list ended with one more round of a loop.
    fn continue_loop(&mut self) -> bool {
        let mut candidate = self.latest_loop_due_at.get(self.steps.len()).copied().flatten();
        while let Some(index) = candidate {
            let index = index as usize;
            let (up_to_loop, after_loop) = self.steps.split_at_mut(index + 1);
            if let Some(Step::Repeat { times, body }) = up_to_loop.last_mut()
                && are_same_steps(body, after_loop)
            {
                *times += 1;
                self.truncate(index + 1);
                return true;
            }
            candidate = self.links[index].due.and_then(|due| due.earlier_due_at_same_length);
        }
        false
    }

    /// Returns whether the list ended with the same stretch twice.
    fn begin_loop(&mut self) -> bool {
        let length = self.steps.len();
        let last = self.links[length - 1];
        let mut candidate = last.earlier_with_same_last_event;
        for _ in 0..CANDIDATE_PERIODS {
            let Some(end_of_first_round) = candidate else { return false };
            let second_round = end_of_first_round as usize + 1;
            let period = length - second_round;
            let Some(first_round) = second_round.checked_sub(period) else { return false };
            if are_same_steps(&self.steps[first_round..second_round], &self.steps[second_round..]) {
                let body = self.steps.split_off(second_round);
                let size_of_body: u32 = self.links[second_round..].iter().map(|links| links.size).sum();
                self.truncate(first_round);
                self.append_step(Step::Repeat { times: 2, body }, last.last_event, size_of_body + 1);
                return true;
            }
            candidate = self.links[end_of_first_round as usize].earlier_with_same_last_event;
        }
        false
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fold(kernels: impl IntoIterator<Item = u32>) -> Vec<Step> {
        let mut builder = SequenceBuilder::default();
        kernels.into_iter().for_each(|kernel| builder.push(Event::Launch(kernel)));
        builder.finish().steps
    }

    fn unfold(steps: &[Step]) -> Vec<u32> {
        let one = |step: &Step| match step {
            Step::Once(Event::Launch(kernel)) => vec![*kernel],
            Step::Once(other) => panic!("{other:?} was never pushed"),
            Step::Repeat { times, body } => unfold(body).repeat(*times as usize),
        };
        steps.iter().flat_map(one).collect()
    }

    #[test]
    fn a_loop_in_a_loop_folds_to_two_levels() {
        let step = [vec![1], vec![2; 64], vec![3]].concat();
        let once = |kernel| Step::Once(Event::Launch(kernel));
        let inner = Step::Repeat { times: 64, body: vec![once(2)] };
        let outer = Step::Repeat { times: 4735, body: vec![once(1), inner, once(3)] };
        assert_eq!(fold([vec![0], step.repeat(4735), vec![4]].concat()), [once(0), outer, once(4)]);
    }

    #[test]
    fn steps_inside_loops_count_towards_the_limit() {
        let mut builder = SequenceBuilder::default();
        let loops = (0..100).flat_map(|at| [at * 1000..at * 1000 + 1000, at * 1000..at * 1000 + 1000]);
        loops.flatten().for_each(|kernel| builder.push(Event::Launch(kernel)));
        let Sequence { steps, dropped } = builder.finish();
        assert_eq!(unfold(&steps).len() as u64 + dropped, 200_000);
        assert!(dropped > 150_000);
    }

    #[test]
    fn folding_keeps_every_event_in_order() {
        for kinds in 2..6 {
            let events: Vec<u32> =
                (0..5000u32).map(|at| (at.wrapping_mul(at).wrapping_mul(2_654_435_761) >> 13) % kinds).collect();
            assert_eq!(unfold(&fold(events.clone())), events);
        }
    }
}
