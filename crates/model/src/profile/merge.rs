//! Puts the profiles of several inputs together.

use super::{Evidence, Input, Note, Position, ProcessIdentity, Profile, Section};
use crate::TableRun;

impl Profile {
    /// Stands in for a file of a folder that is left out, so that the report says so.
    pub fn of_unreadable_file(name: &str) -> Self {
        let text = "A file of the folder could not be read, so no figure includes it.".into();
        let input = Input { name: name.into(), notes: vec![Note { text, evidence: None }], ..Input::default() };
        Self { inputs: vec![input], ..Self::default() }
    }

    /// This profile followed by `later`, whose inputs are numbered after this one's.
    ///
    /// Merging is associative, and the empty profile changes nothing. So files can be read on separate threads or
    /// nodes and merged in any grouping. Sections stay apart here: the analysis decides which describe one process.
    /// The time is in proportion to the size of `later`.
    #[must_use]
    pub fn merge(mut self, mut later: Self) -> Self {
        for group in later.sections.iter_mut().filter_map(|section| section.group.as_mut()) {
            *group = group.saturating_add(self.sections.len() as u32);
        }
        later.shift_inputs(self.inputs.len() as u32);
        self.inputs.append(&mut later.inputs);
        self.sections.append(&mut later.sections);
        self.sources.append(&mut later.sources);
        self
    }

    /// For each input, the first process that it tells of. Source files and unknown text have none.
    pub fn process_of_each_input(&self) -> Vec<Option<&ProcessIdentity>> {
        let mut processes = vec![None; self.inputs.len()];
        for process in self.identities() {
            processes[process.input as usize].get_or_insert(process);
        }
        processes
    }

    /// For each input, whether it is a log or a profile.
    pub fn inputs_with_sections(&self) -> Vec<bool> {
        self.process_of_each_input().iter().map(Option::is_some).collect()
    }

    /// Removes all that was read from the marked inputs. They keep their numbers and names. False, with nothing
    /// removed, if one of them is part of the sums of folded ranks.
    #[must_use]
    pub fn empty_inputs(&mut self, is_marked: &[bool]) -> bool {
        let mut folded_ranks = self.sections.iter().flat_map(Section::folded_ranks);
        if folded_ranks.any(|rank| is_marked[rank.process.input as usize]) {
            return false;
        }
        self.sections.retain(|section| !is_marked[section.process.input as usize]);
        self.sources.retain(|source| !is_marked[source.first.input as usize]);
        for (input, _) in self.inputs.iter_mut().zip(is_marked).filter(|(_, is_marked)| **is_marked) {
            *input = Input { name: input.name.clone(), ..Input::default() };
        }
        true
    }

    /// Adds `shift` to every reference to an input.
    fn shift_inputs(&mut self, shift: u32) {
        if shift == 0 {
            return;
        }
        for input in &mut self.inputs {
            positions_of_input(input).for_each(|position| position.input += shift);
        }
        for section in &mut self.sections {
            section.shift_inputs(shift);
        }
        for source in &mut self.sources {
            source.first.input += shift;
        }
    }
}

fn evidence_of_notes(notes: &mut [Note]) -> impl Iterator<Item = &mut Evidence> {
    notes.iter_mut().filter_map(|note| note.evidence.as_mut())
}

fn positions_of_input(input: &mut Input) -> impl Iterator<Item = &mut Position> {
    let stretches = input.not_understood.iter_mut().map(|stretch| &mut stretch.first);
    let evidence = stretches.chain(evidence_of_notes(&mut input.notes));
    evidence.map(|evidence| &mut evidence.at).chain(&mut input.index)
}

impl Section {
    fn shift_inputs(&mut self, shift: u32) {
        self.evidence_mut().for_each(|evidence| evidence.at.input += shift);
        for input in [&mut self.process.input, &mut self.first.input, &mut self.last.input] {
            *input += shift;
        }
        let Some(folded) = &mut self.folded else { return };
        folded.with_remainders.shift_inputs(shift);
        for rank in &mut folded.ranks {
            for input in [&mut rank.process.input, &mut rank.first.input, &mut rank.last.input] {
                *input += shift;
            }
        }
    }

    /// The evidence of all its rows.
    pub fn evidence_mut(&mut self) -> impl Iterator<Item = &mut Evidence> {
        let Self { gpu, order, time_split, host, compiler, errors, notes, .. } = self;
        evidence_of_notes(notes)
            .chain(time_split.iter_mut().flat_map(|split| &mut split.places).map(|place| &mut place.evidence))
            .chain(gpu.kernels.iter_mut().map(|row| &mut row.evidence))
            .chain(gpu.transfers.iter_mut().map(|row| &mut row.evidence))
            .chain(gpu.allocations.iter_mut().map(|row| &mut row.evidence))
            .chain(gpu.fills.iter_mut().map(|row| &mut row.evidence))
            .chain(gpu.paging.iter_mut().map(|row| &mut row.evidence))
            .chain(order.successions.iter_mut().map(|row| &mut row.evidence))
            .chain(host.calls.iter_mut().map(|row| &mut row.evidence))
            .chain(host.tree.iter_mut().map(|row| &mut row.evidence))
            .chain(host.loops.iter_mut().map(|row| &mut row.evidence))
            .chain(host.functions.iter_mut().map(|row| &mut row.evidence))
            .chain(host.table_runs.iter_mut().flat_map(TableRun::evidence_mut))
            .chain(compiler.kernels.iter_mut().map(|row| &mut row.evidence))
            .chain(compiler.assembled.iter_mut().map(|row| &mut row.evidence))
            .chain(compiler.remarks.iter_mut().map(|row| &mut row.evidence))
            .chain(errors.iter_mut().map(|row| &mut row.evidence))
    }
}
