//! The effects of code that is not followed: missing routines, libraries, unreadable code and recursion.

use offlens_model::program::{Assumption, ObstacleKind, Remark, RemarkKind};

use super::{
    Machine, Mark, Stance,
    calls::Argument,
    memory::{Forget, OUTSIDE, ObjectId},
    trace::{Effect, NodeKind, OutsideCode, Reach},
    values::{Pointer, Value},
};
use crate::program::{
    Access, FunctionId, Hazard, Place, Span, VariableId,
    visit::{Part, visit_block},
};

impl<'p> Machine<'p> {
    pub(super) fn emit_outside(&mut self, reach: Reach, effect: Effect, cause: ObstacleKind) {
        let code = OutsideCode { reach, effect, cause, at: self.at.location(), time: self.symbols.now() };
        self.emit(NodeKind::Outside(Box::new(code)));
    }

    pub(super) fn endanger(&mut self, value: &Value, hazard: Hazard) {
        let mut objects = Vec::new();
        value.for_each_pointer(&mut |pointer| objects.extend(pointer.objects()));
        if matches!(value, Value::Pointer(pointer) if pointer.may_be_unknown) {
            self.emit_outside(Reach::Exposed, Effect::Anything, hazard.into());
        }
        for object in self.memory.reachable_from(objects) {
            // Earlier passes of a loop trusted the values in it.
            self.memory.revision += u32::from(self.memory[object].obstacle.is_none());
            self.memory.obstruct(object, hazard.into(), self.at);
        }
        self.expose_all_in(value);
    }

    /// All that the arguments lead to, and whether they may lead to more.
    fn reach_of(&self, arguments: &[Argument]) -> (Vec<ObjectId>, bool) {
        let (mut objects, mut may_be_unknown) = (Vec::new(), false);
        for argument in arguments {
            objects.extend(argument.descriptor.iter().flat_map(|descriptor| descriptor.objects()));
            argument.value.for_each_pointer(&mut |pointer| {
                objects.extend(pointer.objects());
                may_be_unknown |= pointer.may_be_unknown;
            });
        }
        (self.memory.reachable_from(objects), may_be_unknown)
    }

    fn forget_all_in(&mut self, objects: &[ObjectId]) {
        for &object in objects {
            self.forget(object, Forget::Integers);
            self.forget(object, Forget::Pointers);
        }
    }

    fn expose_objects(&mut self, objects: &[ObjectId]) {
        let since = self.earliest_future();
        objects.iter().for_each(|&object| self.memory.expose(object, since));
    }

    pub(super) fn call_library(&mut self, name: &str, arguments: &[Argument<'p>]) -> Value {
        let (objects, may_be_unknown) = self.reach_of(arguments);
        for &object in &objects {
            if self.memory[object].is_traced {
                self.memory.obstruct(object, ObstacleKind::Unsupported(name.into()), self.at);
                self.record_anywhere(object, Access::ReadAndWrite);
            }
        }
        if may_be_unknown {
            self.emit_outside(Reach::Exposed, Effect::Anything, ObstacleKind::Unsupported(name.into()));
            self.forget_all_in(&[OUTSIDE]);
        }
        self.call_back(&objects, &ObstacleKind::Unsupported(name.into()));
        self.forget_all_in(&objects);
        if objects.is_empty() && !may_be_unknown {
            return Value::Number;
        }
        self.expose_objects(&objects);
        Value::pointer(Pointer::unknown())
    }

    /// A routine that is handed to unknown code may run at any time from then on.
    fn call_back(&mut self, objects: &[ObjectId], cause: &ObstacleKind) {
        for function in self.functions_among(objects.iter().copied()) {
            let mark = self.mark();
            self.has_callbacks = true;
            let unknown = |_| Argument { expr: None, value: Value::pointer(Pointer::unknown()), descriptor: None };
            let arguments: Vec<Argument> = self.program[function].parameters.iter().map(unknown).collect();
            self.perhaps(|machine| machine.call_function(function, &arguments, function.0 as usize));
            self.obstruct_all_since(mark, cause);
            self.notes.untraced_functions.extend(self.routines.closure(vec![function], |routine| &routine.callees));
        }
    }

    /// A routine that was handed to a library may run when the program ends.
    pub(super) fn end_program(&mut self) {
        if self.has_callbacks && !self.notes.outside_code.is_empty() {
            self.emit_outside(Reach::Exposed, Effect::Uses, ObstacleKind::UsedInBackground);
        }
    }

    /// Puts an obstacle on every object that the nodes since `mark` use or map.
    pub(super) fn obstruct_all_since(&mut self, mark: Mark, kind: &ObstacleKind) {
        for node in &self.trace.nodes[mark.nodes..] {
            let objects: Vec<ObjectId> = match &node.kind {
                NodeKind::Use(used) => used.reference.objects().collect(),
                NodeKind::Enter(transfer) | NodeKind::Exit(transfer) | NodeKind::Update(transfer) => {
                    transfer.items.iter().flat_map(|item| item.reference.objects()).collect()
                }
                _ => continue,
            };
            objects.into_iter().for_each(|object| self.memory.obstruct(object, kind.clone(), self.at));
        }
    }

    pub(super) fn call_missing(&mut self, name: &str, arguments: &[Argument<'p>], site: usize) -> Value {
        let is_known =
            |known: &Assumption| matches!(known, Assumption::MissingRoutine { name: known, .. } if known == name);
        if !self.notes.outside_code.iter().any(is_known) && !self.is_on_device {
            self.notes.outside_code.push(Assumption::MissingRoutine { name: name.into(), at: self.at.location() });
        }
        if self.stance == Stance::Doubting && self.routines.lacks_header {
            self.expose_variables_to_macro();
        }
        self.call_outside(ObstacleKind::MissingRoutine(name.into()), arguments, site)
    }

    /// What looks like a call may be a macro from a header that is not given, and a macro can name any variable.
    fn expose_variables_to_macro(&mut self) {
        if self.frames.is_empty() || !self.exposed_to_macros.insert(self.function()) {
            return;
        }
        let mut variables = Vec::new();
        visit_block(&self.program[self.function()].body, &mut |part| {
            if let Part::Place(Place::Variable(variable)) = part {
                variables.push(*variable);
            }
        });
        let objects: Vec<ObjectId> = variables.into_iter().map(|variable| self.object_of(variable)).collect();
        self.expose_objects(&objects);
    }

    pub(super) fn call_unknown_pointer(&mut self, arguments: &[Argument<'p>], site: usize) -> Value {
        const WHAT: &str = "a call through a pointer that is set outside these files";
        self.note_unreadable(WHAT, self.at);
        self.call_outside(ObstacleKind::UnreadableCode(WHAT.into()), arguments, site)
    }

    fn note_unreadable(&mut self, what: &str, at: Span) {
        let assumption = Assumption::UnreadableCode { what: what.into(), at: at.location() };
        if !self.notes.outside_code.contains(&assumption) {
            self.notes.outside_code.push(assumption);
        }
    }

    fn call_outside(&mut self, cause: ObstacleKind, arguments: &[Argument<'p>], site: usize) -> Value {
        let (objects, may_be_unknown) = self.reach_of(arguments);
        if self.is_on_device {
            // Code on the GPU can name no variable but those that a directive declares there.
            objects.iter().for_each(|&object| self.record_anywhere(object, Access::ReadAndWrite));
            objects.iter().for_each(|&object| self.forget(object, Forget::Integers));
            if may_be_unknown {
                self.emit_outside(Reach::Exposed, Effect::Uses, cause);
            }
            return Value::Number;
        }
        self.call_back(&objects, &cause);
        self.expose_objects(&objects);
        if !objects.is_empty() {
            self.emit_outside(Reach::Objects(objects.clone()), Effect::Uses, cause.clone());
        }
        self.let_outside_code_run(cause);
        if self.stance == Stance::Doubting {
            return Value::pointer(Pointer::unknown());
        }
        for object in objects {
            self.forget(object, Forget::Integers);
            self.forget(object, Forget::Placeholders);
        }
        // What it returns may be memory of its own, which lives from the first call on.
        let object = self.memory.add(super::memory::Origin::Allocation { site, calls: self.calls, owner: None });
        if !self.loop_starts.is_empty() {
            self.memory[object].is_several = true;
            self.memory.obstruct(object, ObstacleKind::Reallocated, self.at);
        }
        self.memory[object].exposed_since.get_or_insert(0);
        self.forget(object, Forget::Placeholders);
        Value::pointer(Pointer::to_start_of(object))
    }

    pub(super) fn let_outside_code_run(&mut self, cause: ObstacleKind) {
        if self.stance == Stance::Doubting {
            self.emit_outside(Reach::Exposed, Effect::Anything, cause);
            self.forget_all_in(&[OUTSIDE]);
            return;
        }
        self.emit_outside(Reach::Exposed, Effect::AssumedHarmless, cause);
        // Before a loop it may be what sets the sizes.
        if self.loop_starts.is_empty() {
            self.forget(OUTSIDE, Forget::Placeholders);
        }
    }

    pub(super) fn run_unreadable(&mut self, what: &str, variables: &[VariableId], span: Span) -> Value {
        self.note_unreadable(what, span);
        let outer = std::mem::replace(&mut self.at, span);
        let named: Vec<ObjectId> = variables.iter().map(|&variable| self.object_of(variable)).collect();
        let objects = self.memory.reachable_from(named);
        let cause = ObstacleKind::UnreadableCode(what.into());
        self.call_back(&objects, &cause);
        self.expose_objects(&objects);
        self.emit_outside(Reach::Objects(objects.clone()), Effect::Uses, cause.clone());
        self.let_outside_code_run(cause);
        for object in objects {
            self.forget(object, Forget::Integers);
            self.forget(object, Forget::Placeholders);
        }
        self.at = outer;
        Value::pointer(Pointer::unknown())
    }

    /// Stands in for a call that is not followed: it may do anything to all that it and its callees can name.
    pub(super) fn sum_up_call(
        &mut self,
        function: FunctionId,
        arguments: &[Argument<'p>],
        reason: RemarkKind,
    ) -> Value {
        let (routines, program) = (self.routines, self.program);
        let called = routines.closure(vec![function], |routine| &routine.callees);
        self.work_left = self.work_left.saturating_sub(called.len() as u64 / 8);
        let (mut objects, may_be_unknown) = self.reach_of(arguments);
        let mut only_read = Vec::new();
        for routine in called.iter().map(|&function| &routines[function]) {
            for &variable in &routine.outer_variables {
                let object = self.object_of(variable);
                if routine.changed_variables.binary_search(&variable).is_ok() {
                    objects.push(object);
                } else {
                    only_read.push(object);
                    objects.extend(&self.memory[object].pointees);
                }
            }
        }
        let objects = self.memory.reachable_from(objects);
        let what = match reason {
            RemarkKind::Recursion => format!("the recursive calls of `{}`", program[function].name),
            _ => format!("all calls from `{}`", program[function].name),
        };
        let cause = ObstacleKind::UnreadableCode(what.clone());
        let touched: Vec<ObjectId> =
            objects.iter().chain(&only_read).copied().filter(|&object| self.memory[object].is_traced).collect();
        if routines[function].reaches_directive || !touched.is_empty() {
            let remark = Remark {
                at: program[function].span.location(),
                routine: Some(program[function].name.clone()),
                kind: reason,
            };
            if !self.notes.remarks.contains(&remark) {
                self.notes.remarks.push(remark);
            }
            // It may map them, free them, or leave them to a library.
            touched.iter().for_each(|&object| self.memory.obstruct(object, cause.clone(), self.at));
        }
        if may_be_unknown {
            self.emit_outside(Reach::Exposed, Effect::Anything, cause.clone());
            self.forget_all_in(&[OUTSIDE]);
        }
        if called.iter().any(|&function| routines[function].has_unknown_effects) {
            self.note_unreadable(&what, self.at);
            self.let_outside_code_run(cause);
        }
        self.notes.untraced_functions.extend(called);
        self.forget_all_in(&objects);
        self.expose_objects(&touched);
        Value::pointer(Pointer::unknown())
    }
}
