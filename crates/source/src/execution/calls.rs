//! Follows calls into the routines that they call.

use std::rc::Rc;

use offlens_model::program::RemarkKind;

use super::{
    Frame, Machine,
    cells::CellType,
    copying::{note_origin, site_of},
    memory::{CallChain, ObjectId, Origin},
    places::plain_type,
    store::MAX_CELLS,
    trace::{Destination, NodeKind},
    values::{Dimension, Pointer, Polynomial, Value},
};
use crate::program::{Call, Callee, Expr, FunctionId, Storage, Type, VariableId};

/// Statements and expressions that are open at once, across calls. The stack of a browser's worker holds this many.
pub(super) const MAX_DEPTH: usize = 160;
/// A routine without directives that expands to more statements is summed up instead. Judged: far above a solver's.
const MAX_EXPANDED_SIZE: u64 = 100_000;
/// Calls are summed up once only this much work is left for each statement, which is enough to finish those that run.
const RESERVED_WORK_PER_STATEMENT: u64 = 6;

pub(super) struct Argument<'p> {
    pub expr: Option<&'p Expr>,
    pub value: Value,
    /// For a Fortran allocatable or pointer, its own address, as opposed to that of its elements.
    pub descriptor: Option<Rc<Pointer>>,
}

impl<'p> Machine<'p> {
    pub(super) fn call(&mut self, call: &'p Call) -> Value {
        let arguments: Vec<Argument> = call.arguments.iter().map(|argument| self.argument(argument)).collect();
        let (functions, may_be_missing) = match &call.callee {
            Callee::OneOf(functions) => (functions.clone(), functions.is_empty()),
            Callee::Library(name) => return self.call_library(name, &arguments),
            Callee::Missing(name) => return self.call_missing(name, &arguments, site_of(call)),
            Callee::Pointer(pointer) => {
                let pointer = self.evaluate(pointer).into_pointer();
                let functions = self.functions_among(pointer.objects());
                let may_be_missing = pointer.may_be_unknown || functions.len() < pointer.targets.len().max(1);
                (functions, may_be_missing)
            }
        };
        if let ([function], false) = (&functions[..], may_be_missing) {
            return self.call_function(*function, &arguments, site_of(call));
        }
        let mut values = Vec::new();
        self.branch(None, functions.len() + usize::from(may_be_missing), &mut |machine, arm| {
            values.push(match functions.get(arm) {
                Some(&function) => machine.call_function(function, &arguments, site_of(call)),
                None => machine.call_unknown_pointer(&arguments, site_of(call)),
            });
        });
        values.into_iter().reduce(|joined, value| joined.join(&value, &mut self.symbols)).unwrap_or(Value::Number)
    }

    pub(super) fn functions_among(&self, objects: impl Iterator<Item = ObjectId>) -> Vec<FunctionId> {
        let function = |object: ObjectId| {
            if let Origin::Function(function) = self.memory[object].origin { Some(function) } else { None }
        };
        objects.filter_map(function).collect()
    }

    fn argument(&mut self, expr: &'p Expr) -> Argument<'p> {
        if let Expr::Address(place) = expr
            && let ty @ Type::Shaped { storage: Storage::Allocatable | Storage::Pointer, .. } =
                plain_type(self.program, place)
        {
            let descriptor = self.address(place);
            let value = Value::Pointer(self.view_at(descriptor.clone(), ty));
            return Argument { expr: Some(expr), value, descriptor: Some(descriptor) };
        }
        Argument { expr: Some(expr), value: self.evaluate(expr), descriptor: None }
    }

    pub(super) fn call_function(&mut self, function: FunctionId, arguments: &[Argument<'p>], site: usize) -> Value {
        let routine = &self.routines[function];
        let is_short_of_room = self.work_left < RESERVED_WORK_PER_STATEMENT * self.program.statement_count() as u64
            || self.memory.cell_count() > MAX_CELLS / 4;
        if self.frames.iter().any(|frame| frame.function == function) {
            return self.sum_up_call(function, arguments, RemarkKind::Recursion);
        }
        if self.depth > MAX_DEPTH {
            return self.sum_up_call(function, arguments, RemarkKind::NestedTooDeeply);
        }
        if is_short_of_room || (!routine.reaches_directive && routine.expanded_size > MAX_EXPANDED_SIZE) {
            return self.sum_up_call(function, arguments, RemarkKind::TooLarge);
        }
        let (caller, chains) = (self.calls, self.call_chains.len() as u32);
        self.calls = *self.call_chains.entry((caller, site)).or_insert(CallChain(chains + 1));
        let value = self.enter(function, false, &mut |machine, index, parameter| {
            if let Some(argument) = arguments.get(index) {
                machine.pass(argument, parameter);
            }
        });
        self.calls = caller;
        value
    }

    /// Runs a routine. `pass` gives each parameter its value.
    pub(super) fn enter(
        &mut self,
        function: FunctionId,
        is_root: bool,
        pass: &mut dyn FnMut(&mut Self, usize, VariableId),
    ) -> Value {
        let (program, mark) = (self.program, self.mark());
        self.notes.visited.insert(function);
        for (index, &parameter) in program[function].parameters.iter().enumerate() {
            self.begin_life(parameter);
            let object = self.object_of(parameter);
            self.memory[object].parameter_of = Some(function);
            pass(self, index, parameter);
        }
        self.frames.push(Frame { function, returned: None, is_root });
        self.depth += 1;
        self.run_block(&program[function].body);
        self.land(Destination::Return(function));
        self.depth -= 1;
        let result = program[function].result.map(|result| self.result_of(result));
        let returned = self.frames.pop().and_then(|frame| frame.returned);
        if self.has_emitted_since(mark) {
            self.gather(mark, NodeKind::Call);
        }
        result.or(returned).unwrap_or(Value::Number)
    }

    fn result_of(&mut self, result: VariableId) -> Value {
        let (address, ty) = (Rc::new(Pointer::to_start_of(self.object_of(result))), &self.program[result].ty);
        let value = self.fetch(&address, ty);
        match ty {
            Type::Shaped { storage: Storage::Pointer, .. } => Value::Pointer(self.view_at(address, ty)),
            _ => value,
        }
    }

    fn pass(&mut self, argument: &Argument<'p>, parameter: VariableId) {
        let (address, ty) = (Rc::new(Pointer::to_start_of(self.object_of(parameter))), &self.program[parameter].ty);
        let site = argument.expr.map_or(site_of(ty), site_of);
        if let Some(expr) = argument.expr {
            note_origin(self.notes.origins.entry(parameter).or_default(), expr);
        }
        let bound = match (ty, &argument.value) {
            (Type::Reference(referred), value) => Value::Pointer(self.referent(argument, value, referred, site)),
            (Type::Shaped { storage: Storage::ExplicitDummy | Storage::AssumedShape, .. }, Value::Pointer(_)) => {
                argument.value.clone()
            }
            (Type::Shaped { storage: Storage::ExplicitDummy | Storage::AssumedShape, bounds, element }, value) => {
                let shape = match value {
                    Value::Array(Some(extents)) => extents
                        .iter()
                        .map(|extent| Dimension { lower: Polynomial::ONE, extent: extent.clone() })
                        .collect(),
                    _ => self.unknown_shape(bounds.len()),
                };
                let object = self.new_object(site, Some(&address));
                let view = Rc::new(self.give_shape(object, shape, element));
                self.put(&view, element, value, site);
                Value::Pointer(view)
            }
            _ => return self.put(&address, ty, &argument.value, site),
        };
        self.save(&address, &bound, CellType::Pointer(ty));
    }

    /// What a reference parameter stands for: the argument itself, or a temporary that holds its value.
    fn referent(&mut self, argument: &Argument, value: &Value, referred: &'p Type, site: usize) -> Rc<Pointer> {
        let is_descriptor = matches!(referred, Type::Shaped { storage: Storage::Allocatable | Storage::Pointer, .. });
        let is_address = matches!(argument.expr, None | Some(Expr::Address(_)))
            || !matches!(referred, Type::Pointer(_) | Type::Unknown(_));
        match (&argument.descriptor, value) {
            (Some(descriptor), _) if is_descriptor => return descriptor.clone(),
            (_, Value::Pointer(pointer)) if is_address && (!is_descriptor || pointer.targets.is_empty()) => {
                return pointer.clone();
            }
            _ => {}
        }
        let object = self.memory.add(Origin::Allocation { site, calls: self.calls, owner: None });
        self.memory[object].is_traced = matches!(referred, Type::Record(_));
        self.memory[object].declared = self.symbols.now();
        self.clear(object);
        if self.memory[object].is_traced {
            self.emit(NodeKind::Allocated { object, at: self.at });
        }
        let temporary = Rc::new(Pointer::to_start_of(object));
        match value {
            Value::Pointer(_) if is_descriptor => self.save(&temporary, value, CellType::Pointer(referred)),
            _ => self.put(&temporary, referred, value, site),
        }
        temporary
    }
}
