//! Chooses the routines that a run starts from.

use offlens_model::program::{Assumption, ObstacleKind};

use super::{
    Machine, Stance,
    cells::CellType,
    memory::{CallChain, CellRole, Forget, OUTSIDE, PathId},
    routines::Routines,
    trace::{Effect, NodeKind, Reach},
    values::{Pointer, Value},
};
use crate::program::{FunctionId, Lifetime, Program, VariableId};

impl<'p> Machine<'p> {
    /// Runs each main program, and then each routine that leads to a directive and that nothing has called.
    pub fn run_trusting(program: &'p Program, routines: &'p Routines) -> Self {
        let mut candidates: Vec<FunctionId> = routines
            .ids()
            .filter(|&function| program[function].is_main || routines[function].reaches_directive)
            .collect();
        candidates.sort_by_key(|&function| (!program[function].is_main, !routines[function].callers.is_empty()));
        Self::new(program, routines, Stance::Trusting).run_from(&candidates, |machine, function| {
            let is_new = |function| {
                !machine.notes.visited.contains(function) && !machine.notes.untraced_functions.contains(function)
            };
            let called = routines.closure(vec![function], |routine| &routine.callees);
            program[function].is_main
                || (is_new(&function) && called.iter().any(|called| routines[*called].has_directive && is_new(called)))
        })
    }

    /// Runs the same routines again. Where some code is not known, it may also call any that leads to an `edited` one.
    pub fn run_doubting(&self, edited: Vec<FunctionId>) -> Self {
        let (program, routines) = (self.program, self.routines);
        let mut roots = self.notes.roots.clone();
        for function in routines.closure(edited, |routine| &routine.callers) {
            if self.notes.is_open
                && (program[function].is_public || routines[function].is_address_taken)
                && !roots.contains(&function)
            {
                roots.push(function);
            }
        }
        Self::new(program, routines, Stance::Doubting).run_from(&roots, |_, _| true)
    }

    fn run_from(mut self, candidates: &[FunctionId], is_wanted: impl Fn(&Self, FunctionId) -> bool) -> Self {
        let everything = self.mark();
        self.run_block(&self.program.startup);
        self.give_values_to_foreign_globals();
        self.branch_over_roots(candidates, is_wanted);
        self.gather(everything, NodeKind::Sequence);
        self
    }

    /// A variable that only another file defines has the value that it is given there.
    fn give_values_to_foreign_globals(&mut self) {
        let used = self.routines.ids().flat_map(|function| &self.routines[function].outer_variables);
        for &variable in used.collect::<std::collections::BTreeSet<_>>() {
            let declared = &self.program[variable];
            if declared.lifetime != Lifetime::Global || declared.is_constant || !self.may_hold_pointers(&declared.ty) {
                continue;
            }
            let object = self.object_of(variable);
            if self.memory[object].declared == 0 {
                self.forget(
                    object,
                    if self.stance == Stance::Trusting { Forget::Placeholders } else { Forget::Pointers },
                );
                let what = format!("the definition of `{}`", declared.name);
                self.notes.outside_code.push(Assumption::UnreadableCode { what, at: declared.span.location() });
            }
        }
    }

    /// The runs do not go on after their ends, so their values need no joining.
    fn branch_over_roots(&mut self, candidates: &[FunctionId], is_wanted: impl Fn(&Self, FunctionId) -> bool) {
        let (mark, started) = (self.mark(), self.store.clone());
        for &function in candidates {
            if self.notes.gave_up.is_some() || !is_wanted(self, function) {
                continue;
            }
            (self.store, self.is_reachable, self.at) = (started.clone(), true, self.program[function].span);
            let chains = self.call_chains.len() as u32;
            self.calls =
                *self.call_chains.entry((CallChain::default(), function.0 as usize)).or_insert(CallChain(chains + 1));
            self.notes.roots.push(function);
            let start = self.mark();
            self.run_root(function);
            // A routine that no main program calls is dead code, unless that program has parts that are not known.
            if self.program[function].is_main || self.notes.roots.len() == 1 {
                self.notes.is_open = !self.notes.outside_code.is_empty();
            }
            self.gather(start, NodeKind::Sequence);
        }
        self.gather(mark, NodeKind::Branch(None));
    }

    fn run_root(&mut self, function: FunctionId) {
        let name = &self.program[function].name;
        if self.program[function].is_main {
            self.enter(function, false, &mut |machine, _, parameter| machine.give_own_memory(parameter));
            return self.end_program();
        }
        self.notes.outside_code.push(Assumption::UnknownCallers { routine: name.clone() });
        let cause = ObstacleKind::UnreadableCode(format!("the callers of `{name}`"));
        self.forget(OUTSIDE, Forget::Integers);
        if self.stance == Stance::Trusting {
            self.forget(OUTSIDE, Forget::Placeholders);
        } else {
            self.let_outside_code_run(cause.clone());
        }
        let result = self.enter(function, true, &mut |machine, _, parameter| match machine.stance {
            Stance::Trusting => machine.give_own_memory(parameter),
            Stance::Doubting => {
                let address = std::rc::Rc::new(Pointer::to_start_of(machine.object_of(parameter)));
                let (ty, unknown) = (&machine.program[parameter].ty, Value::pointer(Pointer::unknown()));
                match CellType::of(ty) {
                    Some(cell @ (CellType::Pointer(_) | CellType::Unknown)) => machine.save(&address, &unknown, cell),
                    _ => machine.put(&address, ty, &unknown, 0),
                }
            }
        });
        self.expose_all_in(&result);
        self.emit_outside(Reach::Exposed, Effect::Uses, cause);
    }

    fn give_own_memory(&mut self, parameter: VariableId) {
        let (object, ty) = (self.object_of(parameter), &self.program[parameter].ty);
        match CellType::of(ty) {
            Some(CellType::Pointer(ty)) => {
                let cell = self.memory.cell(object, PathId::EMPTY, CellRole::Element(0));
                let value = self.given_pointer(cell, ty);
                self.write(cell, value);
            }
            _ => self.forget(object, Forget::Placeholders),
        }
    }
}
