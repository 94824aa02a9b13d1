//! Runs a loop until the values at its head stand for those of every pass.
//!
//! The body runs once. Each cell that comes back changed is widened: an integer becomes a fresh symbol, and a pointer
//! gains the new targets. Then that pass is dropped, and the body runs again. The last pass is the one in the trace.

use super::{
    Machine,
    accesses::Size,
    calls::MAX_DEPTH,
    cells::CellType,
    flattening::Sweep,
    memory::{CellId, CellRole},
    store::Store,
    trace::{CarriedPointer, Destination, NodeKind},
    values::{Dimension, Element, Pointer, Polynomial, Position, Time, Value},
};
use crate::program::{Counter, Expr, Label, Loop, MAX_NESTING, Statement, Type};

/// Judged: a value that is handed down a chain of variables takes a pass for each, and such chains are short.
const MAX_PASSES: usize = 40;

impl<'p> Machine<'p> {
    pub(super) fn run_loop(&mut self, repeated: &'p Loop) {
        self.run_block(&repeated.start);
        let (next, end) = (Destination::Label(repeated.next), Destination::Label(repeated.end));
        if let Some(counter) = &repeated.counter {
            return self.run_counted_loop(repeated, counter);
        }
        let mark = self.mark();
        let test = |machine: &mut Self| match &repeated.condition {
            Some(Expr::Integer(0)) => machine.jump(end),
            None | Some(Expr::Integer(_)) => {}
            Some(condition) => {
                machine.evaluate(condition);
                machine.perhaps_jump(end);
            }
        };
        // Macros wrap their statements in `do ... while (0)`.
        if repeated.tests_last && repeated.condition == Some(Expr::Integer(0)) {
            self.run_block(&repeated.body);
            self.land(next);
            return self.land(end);
        }
        let start = self.repeat(repeated.end, Vec::new(), &mut |machine| {
            if !repeated.tests_last {
                test(machine);
            }
            machine.run_block(&repeated.body);
            machine.land(next);
            if let Some(advance) = &repeated.advance {
                machine.evaluate(advance);
            }
            if repeated.tests_last {
                test(machine);
            }
        });
        self.land(end);
        self.flatten_loop(mark, start, None);
    }

    fn run_counted_loop(&mut self, repeated: &'p Loop, counter: &'p Counter) {
        let (next, end) = (Destination::Label(repeated.next), Destination::Label(repeated.end));
        let (first, mut last, step) =
            (self.integer(&counter.first), self.integer(&counter.last), self.integer(&counter.step));
        let mut address = Pointer::to_start_of(self.object_of(counter.variable));
        if let ty @ Type::Reference(_) = &self.program[counter.variable].ty {
            address = (*self.load(&address, CellType::Pointer(ty)).into_pointer()).clone();
        }
        let own_cell = address.only_target().filter(|target| target.element == Element::Nth(0));
        let own_cell = own_cell.map(|target| self.memory.cell(target.object, target.path, CellRole::Element(0)));
        let (mark, mut sweep) = (self.mark(), None);
        let start = self.repeat(repeated.end, own_cell.into_iter().collect(), &mut |machine| {
            let index = machine.symbols.fresh_symbol();
            let value = Value::Integer(Polynomial::of_symbol(index));
            machine.save(&address, &value, CellType::Integer);
            if counter.rereads_last {
                last = machine.integer(&counter.last);
            }
            machine.perhaps_jump(end);
            let body = machine.trace.nodes.len();
            machine.run_block(&repeated.body);
            machine.land(next);
            let is_undisturbed = machine.load(&address, CellType::Integer) == value;
            sweep = match step.as_constant() {
                Some(1) if is_undisturbed => Some(Sweep { index, lowest: first.clone(), highest: last.clone(), body }),
                Some(-1) if is_undisturbed => Some(Sweep { index, lowest: last.clone(), highest: first.clone(), body }),
                _ => None,
            };
        });
        self.land(end);
        self.flatten_loop(mark, start, sweep);
    }

    /// Runs the statements between a label and the last `goto` that leads back to it.
    pub(super) fn run_goto_loop(&mut self, label: Label, statements: &'p [Statement]) {
        let end = Destination::Unnamed(self.symbols.now());
        // The first pass may begin with a jump into the middle.
        self.is_reachable = true;
        if self.depth > MAX_DEPTH + MAX_NESTING {
            self.notes.gave_up = Some(statements[0].span);
            return;
        }
        self.depth += 1;
        self.repeat(label, Vec::new(), &mut |machine| {
            machine.run_statements(statements);
            machine.jump(end);
            machine.land(Destination::Label(label));
        });
        self.depth -= 1;
        self.land(end);
    }

    /// Leaves one loop node in the trace, and returns when it began. `counters` are known to change.
    fn repeat(&mut self, label: Label, counters: Vec<CellId>, pass: &mut dyn FnMut(&mut Self)) -> Time {
        let (mark, start) = (self.mark(), self.symbols.now());
        let (entry, pending) = (self.store.clone(), self.pending.clone());
        let returned = self.frames.last().and_then(|frame| frame.returned.clone());
        let known = self.changed_by_loop.remove(&(label, self.calls));
        let mut widened = known.unwrap_or_else(|| counters.into_iter().map(|cell| (cell, Value::Number)).collect());
        let mut carried = Vec::new();
        self.loop_starts.push(start);
        for passes in 1.. {
            let revision = self.memory.revision;
            let head = self.widen(&widened, start);
            pass(self);
            carried = self.carried_pointers(&widened, &entry, &head);
            let is_stable = !self.is_reachable || self.covers_next_pass(&head, &mut widened, start);
            if passes == MAX_PASSES {
                self.notes.gave_up.get_or_insert(self.at);
            }
            if (is_stable && self.memory.revision == revision) || self.notes.gave_up.is_some() {
                break;
            }
            self.rewind(mark);
            (self.store, self.pending, self.is_reachable) = (entry.clone(), pending.clone(), true);
            if let Some(frame) = self.frames.last_mut() {
                frame.returned.clone_from(&returned);
            }
        }
        self.loop_starts.pop();
        self.changed_by_loop.insert((label, self.calls), widened);
        self.gather(mark, NodeKind::Loop { start, carried });
        self.is_reachable = false;
        start
    }

    fn carried_pointers(&mut self, widened: &[(CellId, Value)], entry: &Store, head: &Store) -> Vec<CarriedPointer> {
        let (end, mut carried) = (self.store.clone(), Vec::new());
        for &(cell, _) in widened.iter().filter(|(_, value)| matches!(value, Value::Pointer(_))) {
            let [at_head, in_first_pass, in_next_pass] = [head, entry, &end].map(|store| {
                let pointer = self.peek_cell(store, cell, true).into_pointer();
                self.reference(&pointer, &Size::Unknown).0
            });
            if let Some(choice) = at_head.choice.filter(|_| !at_head.targets.is_empty() && !at_head.may_be_unknown) {
                carried.push(CarriedPointer { choice, in_first_pass, in_next_pass });
            }
        }
        carried
    }

    fn widen(&mut self, widened: &[(CellId, Value)], start: Time) -> Store {
        let values = widened.iter().map(|(cell, later)| {
            let value = match (self.memory[*cell].role, later) {
                (CellRole::Alive | CellRole::Forgotten(_), _) => Value::Number,
                (_, Value::Pointer(_)) => {
                    let joined = self.value_for_joining(*cell, true).join(later, &mut self.symbols);
                    Value::pointer(self.renamed(&joined.into_pointer(), start))
                }
                _ => Value::Integer(self.symbols.fresh()),
            };
            (*cell, value)
        });
        let values = values.collect();
        self.overwrite_cells(values);
        self.store.clone()
    }

    /// Adds to `widened` what the values at the head do not cover.
    fn covers_next_pass(&mut self, head: &Store, widened: &mut Vec<(CellId, Value)>, start: Time) -> bool {
        let mut is_covered = true;
        widened.sort_by_key(|(cell, _)| *cell);
        let known = widened.len();
        for cell in self.store.differences(head) {
            let object = &self.memory[self.memory[cell].object];
            if object.declared > start {
                continue;
            }
            let at = widened[..known].binary_search_by_key(&cell, |(cell, _)| *cell).ok();
            let [first, next] = [head, &self.store].map(|store| store.get(cell).map(|entry| entry.value.clone()));
            let is_cell_covered = match (&first, &next) {
                (Some(Value::Pointer(first)), _) => {
                    let next = self.value_for_joining(cell, true);
                    at.is_some() && (next == Value::Number || self.covers(first, &next.into_pointer(), start))
                }
                (_, Some(Value::Pointer(_))) => false,
                (Some(Value::Integer(_)), _) if at.is_none() => {
                    first == next && self.value_for_joining(cell, false) == self.peek_cell(head, cell, false)
                }
                (_, None) if self.memory[cell].role == CellRole::Alive => true,
                _ => at.is_some(),
            };
            if is_cell_covered {
                continue;
            }
            is_covered = false;
            let joined = self.joined_value(cell, head);
            match at {
                Some(at) => widened[at].1 = joined,
                None => widened.push((cell, joined)),
            }
        }
        is_covered
    }

    fn peek_cell(&mut self, store: &Store, cell: CellId, is_pointer: bool) -> Value {
        let own = std::mem::replace(&mut self.store, store.clone());
        let value = self.value_for_joining(cell, is_pointer);
        self.store = own;
        value
    }

    fn covers(&self, head: &Pointer, next: &Pointer, start: Time) -> bool {
        // Only widening puts a symbol that is younger than the loop at its head.
        let covers = |head: &Polynomial, next: &Polynomial| head == next || self.symbols.birth_of(head) > start;
        let has_targets = next.targets.iter().all(|next| {
            head.targets.iter().any(|own| {
                let has_position = match (&own.position, &next.position) {
                    (Position::Bytes(own), Position::Bytes(next)) => covers(own, next),
                    (own, next) => own == next || *own == Position::Anywhere,
                };
                (own.object, own.path) == (next.object, next.path)
                    && has_position
                    && (own.element == next.element || own.element == Element::Any)
            })
        });
        let has_shape = match (&head.shape, &next.shape) {
            (Some(own), Some(next)) => own
                .iter()
                .zip(next.iter())
                .all(|(own, next)| covers(&own.lower, &next.lower) && covers(&own.extent, &next.extent)),
            (own, next) => own.is_some() || next.is_none(),
        };
        has_targets
            && has_shape
            && head.may_be_unset >= next.may_be_unset
            && head.may_be_null >= next.may_be_null
            && head.may_be_unknown >= next.may_be_unknown
    }

    /// The pointer with a fresh choice, and with fresh symbols for its integers that were born since then.
    pub(super) fn renamed(&mut self, pointer: &Pointer, since: Time) -> Pointer {
        let mut renamed = pointer.clone();
        renamed.choice = pointer.choice.map(|_| self.symbols.fresh_symbol());
        let symbols = &mut self.symbols;
        for target in &mut renamed.targets {
            let is_young = |value: &Polynomial| symbols.birth_of(value) >= since;
            target.position = match &target.position {
                Position::Bytes(offset) if is_young(offset) => Position::Bytes(symbols.fresh()),
                Position::Exactly { ranges, .. } | Position::Within(ranges)
                    if ranges.iter().any(|range| is_young(&range.start) || is_young(&range.length)) =>
                {
                    Position::Anywhere
                }
                position => position.clone(),
            };
        }
        let mut rename =
            |value: &Polynomial| if symbols.birth_of(value) >= since { symbols.fresh() } else { value.clone() };
        renamed.shape = (pointer.shape.as_ref()).map(|shape| {
            shape.iter().map(|own| Dimension { lower: rename(&own.lower), extent: rename(&own.extent) }).collect()
        });
        renamed
    }
}
