//! `#if` and its sides.
//!
//! Each side of an undecided `#if` is read from the same macros: what a side changes is written in a journal, and undone
//! at its end. After `#endif` a macro has all the meanings that it had at the end of any side.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::{
    evaluate::evaluate,
    expand::Purpose,
    macros::Meanings,
    reader::Reader,
    token::{Kind, Token},
    unit::Undecided,
};
use crate::program::Span;

/// Undecided branches nest at most this deep. The code in deeper ones is not read.
const MAX_UNDECIDED_DEPTH: usize = 64;
/// A side uses what this many conditions before it say about macros. That keeps a long chain of `#elif` fast.
const REMEMBERED_CONDITIONS: usize = 8;
/// Compilers give these a value that is not 0.
const VERSION_MACROS: [&str; 3] = ["_OPENMP", "_OPENACC", "__cplusplus"];

/// An `#if` whose `#endif` is still to come.
pub struct Branch {
    pub span: Span,
    /// Whether the current side is read.
    is_read: bool,
    /// Whether no later side can be taken.
    is_settled: bool,
    /// Whether there is an entry for it in [`Reader::undecided`].
    is_undecided: bool,
}

/// What is gathered about an undecided `#if`.
pub struct Sides {
    /// Its index in the unit's list.
    entry: usize,
    start_in_text: usize,
    start_in_journal: usize,
    /// Whether the current side has an `#error`, so that no build takes it.
    has_error: bool,
    sides_that_build: usize,
    /// For each macro that sides change, its meanings at their ends, and how many they are.
    outcomes: FxHashMap<Rc<str>, (Meanings, usize)>,
    /// What follows from the conditions so far being false.
    facts: Vec<Fact>,
}

#[derive(Clone)]
struct Fact {
    name: Rc<str>,
    is_defined: bool,
}

impl Reader<'_> {
    pub fn is_skipping(&self) -> bool {
        self.branches.last().is_some_and(|branch| !branch.is_read)
    }

    pub fn open_branch(&mut self, span: Span) {
        let is_settled = self.is_skipping();
        self.branches.push(Branch { span, is_read: false, is_settled, is_undecided: false });
    }

    /// Begins the side of an `#if`, `#elif` or `#else`.
    pub fn next_side(&mut self, keyword: &str, condition: &[Token], is_guard: bool) {
        let Some(mut branch) = self.branches.pop() else { return };
        if branch.is_read && branch.is_undecided {
            self.end_side();
        }
        let fact = fact_of(keyword, condition);
        let truth = match &fact {
            _ if branch.is_settled => Some(false),
            // A header that only some builds have read so far is read again, for the others.
            Some(fact) if is_guard => Some(self.macros.latest(&fact.name).is_defined() != Some(true)),
            Some(fact) => self.macros.latest(&fact.name).is_defined().map(|is_defined| is_defined == fact.is_defined),
            None if keyword == "else" => Some(true),
            None => self.truth_of(condition),
        };
        branch.is_read = truth != Some(false);
        branch.is_settled |= truth == Some(true);
        if truth.is_none() && !branch.is_undecided {
            if self.undecided.len() < MAX_UNDECIDED_DEPTH {
                self.begin_undecided(branch.span);
                branch.is_undecided = true;
            } else {
                self.gap("an `#if` that is nested too deeply".to_owned(), branch.span);
                (branch.is_read, branch.is_settled) = (false, true);
            }
        }
        if branch.is_read && branch.is_undecided {
            self.begin_side(fact);
        }
        self.branches.push(branch);
    }

    pub fn close_branch(&mut self, end: Span) {
        self.next_side("else", &[], false);
        let Some(branch) = self.branches.pop().filter(|branch| branch.is_undecided) else { return };
        if branch.is_read {
            self.end_side();
        }
        let Some(sides) = self.undecided.pop() else { return };
        self.writer.undecided[sides.entry].span.end = end.end;
        for (name, (mut meanings, count)) in sides.outcomes {
            if count < sides.sides_that_build {
                meanings = self.macros.latest(&name).joined_with(&meanings);
            }
            self.set_macro(name, meanings);
        }
    }

    pub fn note_error_directive(&mut self) {
        if let Some(sides) = self.undecided.last_mut() {
            sides.has_error = true;
        }
    }

    fn truth_of(&mut self, condition: &[Token]) -> Option<bool> {
        if let [name] = condition
            && VERSION_MACROS.contains(&&*name.text)
        {
            return self.macros.latest(&name.text).is_defined();
        }
        let expanded = self.expanding(Purpose::Condition, |expander| expander.expand_all(condition)).ok()?;
        evaluate(&expanded)?.is_true()
    }

    fn begin_undecided(&mut self, span: Span) {
        self.undecided.push(Sides {
            entry: self.writer.undecided.len(),
            start_in_text: 0,
            start_in_journal: self.journal.len(),
            has_error: false,
            sides_that_build: 0,
            outcomes: FxHashMap::default(),
            facts: Vec::new(),
        });
        self.writer.undecided.push(Undecided { sides: Vec::new(), span });
    }

    fn begin_side(&mut self, own_fact: Option<Fact>) {
        let Some(sides) = self.undecided.last_mut() else { return };
        (sides.start_in_text, sides.has_error) = (self.writer.text.len(), false);
        let mut facts = sides.facts[sides.facts.len().saturating_sub(REMEMBERED_CONDITIONS)..].to_vec();
        if let Some(fact) = own_fact {
            sides.facts.push(Fact { name: fact.name.clone(), is_defined: !fact.is_defined });
            facts.push(fact);
        }
        for fact in facts {
            let meanings = self.macros.latest(&fact.name).given_that(fact.is_defined);
            self.set_macro(fact.name, meanings);
        }
    }

    fn end_side(&mut self) {
        let Some(mut sides) = self.undecided.pop() else { return };
        self.writer.undecided[sides.entry].sides.push(sides.start_in_text..self.writer.text.len());
        let mut before_the_side = FxHashMap::default();
        for (name, meanings) in self.journal.split_off(sides.start_in_journal) {
            before_the_side.entry(name).or_insert(meanings);
        }
        for (name, before) in before_the_side {
            if !sides.has_error {
                let now = self.macros.latest(&name);
                let (meanings, count) = sides.outcomes.entry(name.clone()).or_insert((now.clone(), 0));
                (*meanings, *count) = (meanings.joined_with(&now), *count + 1);
            }
            self.set_macro_for_good(name, before);
        }
        sides.sides_that_build += usize::from(!sides.has_error);
        self.undecided.push(sides);
    }
}

/// What a condition says, if it only asks whether one macro is defined.
fn fact_of(keyword: &str, condition: &[Token]) -> Option<Fact> {
    let fact =
        |name: &Token, is_defined| (name.kind == Kind::Name).then(|| Fact { name: name.text.clone(), is_defined });
    if keyword.ends_with("def") {
        return fact(condition.first()?, !keyword.ends_with("ndef"));
    }
    let is_negated = condition.first()?.is("!");
    match &condition[usize::from(is_negated)..] {
        [operator, name] if operator.is("defined") => fact(name, !is_negated),
        [operator, open, name, _] if operator.is("defined") && open.is("(") => fact(name, !is_negated),
        _ => None,
    }
}
