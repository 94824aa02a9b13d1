//! The state of one element of an array, in the program as it is and as it would be with a patch.

use crate::execution::{trace::NodeId, values::Symbol};

/// Stands for a value. Only whether two are equal matters.
type Label = u8;

/// What fresh memory on the GPU holds. Where the original program reads it, the patched one may read anything.
const GARBAGE: Label = 0;
const NEW: Label = 9;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Memory {
    Host,
    Device,
}

/// The element in one of the two programs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Copies {
    host: Label,
    device: Label,
    /// What is on the GPU, if anything is.
    pub held: Option<Held>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Held {
    /// `None` once the integers that describe it have changed.
    pub section: Option<SectionId>,
    pub has_element: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SectionId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Question {
    /// Whether pointers with this choice point to the array.
    PointsHere(Symbol),
    HasElement(SectionId),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct State {
    pub original: Copies,
    pub patched: Copies,
    /// The references that the program's own directives hold, and how many of those are structured.
    pub references: u8,
    pub structured_references: u8,
    /// The references that the patch holds besides.
    pub added_references: u8,
    pub exists: bool,
    /// Unknown code has had the array, so nobody knows whether it is on the GPU.
    pub is_lost: bool,
    /// Where it was freed while the patch kept it on the GPU. That is harmless only if the program then ends.
    pub freed_too_early: Option<NodeId>,
    /// How many more copies the patched program has lately made than the original.
    pub extra_copies: i8,
    /// Sorted.
    pub answers: Vec<(Question, bool)>,
}

impl Copies {
    pub fn has_element_on_device(&self) -> bool {
        self.held.is_some_and(|held| held.has_element)
    }

    pub fn upload(&mut self) {
        if self.has_element_on_device() {
            self.device = self.host;
        }
    }

    pub fn download(&mut self) {
        if self.has_element_on_device() {
            self.host = self.device;
        }
    }

    pub fn unmap(&mut self) {
        (self.held, self.device) = (None, GARBAGE);
    }

    fn value(&mut self, memory: Memory) -> &mut Label {
        if memory == Memory::Host { &mut self.host } else { &mut self.device }
    }
}

impl State {
    /// Memory that nothing has written counts as a value too, since programs rely on what they find there.
    pub fn fresh() -> Self {
        let copies = Copies { host: 1, device: GARBAGE, held: None };
        Self {
            original: copies,
            patched: copies,
            references: 0,
            structured_references: 0,
            added_references: 0,
            exists: true,
            is_lost: false,
            freed_too_early: None,
            extra_copies: 0,
            answers: Vec::new(),
        }
    }

    /// Whether the patched program would read there what the original reads.
    pub fn agrees_on(&self, memory: Memory) -> bool {
        let (mut original, mut patched) = (self.original, self.patched);
        let expected = *original.value(memory);
        expected == GARBAGE || expected == *patched.value(memory)
    }

    /// Both programs store the same value, since all that they have read so far was the same.
    pub fn write(&mut self, memory: Memory) {
        *self.original.value(memory) = NEW;
        *self.patched.value(memory) = NEW;
        self.tidy();
    }

    /// Numbers the labels in order, so that states which differ in nothing else are equal.
    pub fn tidy(&mut self) {
        let mut seen: [Label; 4] = [GARBAGE; 4];
        let mut count = 0;
        let Self { original, patched, .. } = self;
        for label in [&mut original.host, &mut original.device, &mut patched.host, &mut patched.device] {
            if *label == GARBAGE {
                continue;
            }
            let index = seen[..count].iter().position(|known| known == label).unwrap_or_else(|| {
                seen[count] = *label;
                count += 1;
                count - 1
            });
            *label = index as Label + 1;
        }
    }

    pub fn answer(&self, question: Question) -> Option<bool> {
        self.answers.iter().find(|(asked, _)| *asked == question).map(|(_, answer)| *answer)
    }

    pub fn remember(&mut self, question: Question, answer: bool) {
        if let Err(at) = self.answers.binary_search(&(question, answer)) {
            self.answers.insert(at, (question, answer));
        }
    }
}
