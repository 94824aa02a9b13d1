//! What a format's module implements.

use std::{cell::RefCell, rc::Rc};

use crate::{line::Line, output::ReaderOutput};

/// What a reader made of a line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LineOutcome {
    Read,
    /// The line is this format's, but there is nothing to learn from it: a rule, a legend, a banner.
    Noise,
    /// The line looks like this format's, but it is damaged or has an unknown shape.
    NotUnderstood,
    /// The line is not this format's, so the next reader is asked.
    NotMine,
}

/// Reads the lines of one rank of one input.
///
/// A reader is made when its format's `opens` first accepts a line. From then on it is offered every line of that
/// rank that no other reader takes first, blank lines too. The reader that took the previous line is asked first.
pub trait Reader {
    fn read(&mut self, line: &Line, out: &mut ReaderOutput) -> LineOutcome;

    /// The input has ended, so the reader emits whatever is still open.
    fn finish(self: Box<Self>, out: &mut ReaderOutput);
}

/// Makes the readers of one format for one input, one for each rank.
pub struct ReaderFactory {
    new_reader: Box<dyn Fn() -> Box<dyn Reader>>,
}

impl ReaderFactory {
    /// For readers that have nothing in common.
    pub fn of<R: Reader + Default + 'static>() -> Self {
        Self { new_reader: Box::new(|| Box::<R>::default()) }
    }

    /// For readers that share a value, such as a cache of the lines that all ranks print.
    pub fn sharing<S: Default + 'static, R: Reader + 'static>(new_reader: fn(Rc<RefCell<S>>) -> R) -> Self {
        let shared = Rc::default();
        Self { new_reader: Box::new(move || Box::new(new_reader(Rc::clone(&shared)))) }
    }

    pub fn new_reader(&self) -> Box<dyn Reader> {
        (self.new_reader)()
    }
}

/// The latest lines to which a reader answered [`LineOutcome::NotMine`], although they may prove to be its own.
#[derive(Clone, Copy, Debug, Default)]
pub struct DeclinedLines {
    /// The number of the first of them.
    pub first: u64,
    /// How many of them are not blank.
    pub count: u64,
}

impl DeclinedLines {
    pub fn add(&mut self, line: &Line) {
        if self.count == 0 {
            self.first = line.at.number;
        }
        self.count += 1;
    }
}
