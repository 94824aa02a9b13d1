//! The places that Undo and Redo lead to.
//!
//! A place has its sources, and they have the script's Blobs. So no earlier input is freed while the page is open.

use std::rc::Rc;

use offlens_model::Prose;

use super::place::Place;

#[derive(Clone, Debug)]
pub struct UndoStep {
    pub place: Rc<Place>,
    /// The [`super::change::InputChange::deed`] that the step takes back, or repeats.
    pub deed: Prose,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum UndoDirection {
    Undo,
    Redo,
}

#[derive(Clone, Debug, Default)]
pub struct UndoHistory {
    done: Vec<UndoStep>,
    undone: Vec<UndoStep>,
}

impl UndoHistory {
    pub fn record(&mut self, before: Place, deed: Prose) {
        self.done.push(UndoStep { place: Rc::new(before), deed });
        self.undone.clear();
    }

    pub fn next_step(&self, direction: UndoDirection) -> Option<&UndoStep> {
        if direction == UndoDirection::Undo { self.done.last() } else { self.undone.last() }
    }

    /// The opposite direction then leads to `current`.
    pub fn take_step(&mut self, direction: UndoDirection, current: Place) -> Option<UndoStep> {
        let (from, to) = match direction {
            UndoDirection::Undo => (&mut self.done, &mut self.undone),
            UndoDirection::Redo => (&mut self.undone, &mut self.done),
        };
        let step = from.pop()?;
        to.push(UndoStep { place: Rc::new(current), deed: step.deed.clone() });
        Some(step)
    }

    pub fn forget_last_step(&mut self) {
        self.done.pop();
    }
}
