//! The places that Back and Forward lead to. The browser's history holds only their indexes.

use std::rc::Rc;

use super::place::Place;

/// What entering a place does to the history.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum HistoryStep {
    Push,
    Replace,
    /// Back or Forward has led to the entry with this index.
    Revisit(usize),
}

#[derive(Clone)]
pub struct VisitedPlaces {
    /// Never empty.
    places: Vec<Rc<Place>>,
    current_index: usize,
    pub was_pushed: bool,
}

impl VisitedPlaces {
    pub fn starting_at(place: Place) -> Self {
        Self { places: vec![Rc::new(place)], current_index: 0, was_pushed: false }
    }

    pub fn current(&self) -> &Rc<Place> {
        &self.places[self.current_index]
    }

    pub fn current_index(&self) -> usize {
        self.current_index
    }

    pub fn get(&self, index: usize) -> Option<&Place> {
        self.places.get(index).map(Rc::as_ref)
    }

    pub fn enter(&mut self, place: Place, step: HistoryStep) {
        let place = Rc::new(place);
        self.was_pushed = step == HistoryStep::Push;
        match step {
            HistoryStep::Replace => self.places[self.current_index] = place,
            HistoryStep::Revisit(index) if index < self.places.len() => {
                self.current_index = index;
                self.places[index] = place;
            }
            // A push can drop an entry while its report is still being made. Its place then becomes a new entry.
            HistoryStep::Push | HistoryStep::Revisit(_) => {
                self.current_index += 1;
                self.places.truncate(self.current_index);
                self.places.push(place);
            }
        }
    }
}
