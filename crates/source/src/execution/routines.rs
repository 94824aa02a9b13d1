//! What can be said of each routine without running it.

use offlens_model::program::RemarkKind;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::program::{
    Callee, Expr, FunctionId, Label, Place, Program, RecordId, Statement, StatementKind, Storage, Type, VariableId,
    visit::{Part, visit_block},
};

pub struct Routines {
    routines: Vec<Routine>,
    /// Whether an included file, as opposed to a module, is not given.
    pub lacks_header: bool,
    records_with_pointers: Vec<bool>,
    /// For a label that a later `goto` leads back to, how many of the statements after it are repeated.
    repeated_after_label: FxHashMap<Label, usize>,
}

#[derive(Default)]
pub struct Routine {
    /// Also those whose address it takes.
    pub callees: Vec<FunctionId>,
    pub callers: Vec<FunctionId>,
    pub is_address_taken: bool,
    pub has_directive: bool,
    /// Whether it or a routine that it calls has a directive.
    pub reaches_directive: bool,
    /// Whether it calls a routine that is not given or through a pointer, or holds code that cannot be read.
    pub has_unknown_effects: bool,
    /// Its statements, with those of every call counted in.
    pub expanded_size: u64,
    /// The variables that it uses and does not declare.
    pub outer_variables: Vec<VariableId>,
    /// Those of them that it may change, rather than only change what they point to.
    pub changed_variables: Vec<VariableId>,
    size: u64,
}

impl Routines {
    pub fn of(program: &Program) -> Self {
        let lacks_header = program
            .remarks
            .iter()
            .any(|remark| matches!(&remark.kind, RemarkKind::MissingFile(name) if name.contains('.')));
        let mut routines = Self {
            routines: Vec::new(),
            lacks_header,
            records_with_pointers: Vec::new(),
            repeated_after_label: FxHashMap::default(),
        };
        let mut taken = Vec::new();
        visit_block(&program.startup, &mut |part| {
            if let Part::Expr(Expr::Function(function)) = part {
                taken.push(*function);
            }
        });
        for function in &program.functions {
            routines.routines.push(describe(&function.body, &function.parameters, &mut taken));
            routines.find_goto_loops(&function.body);
        }
        taken.into_iter().for_each(|function| routines.routines[function.0 as usize].is_address_taken = true);
        for caller in 0..routines.routines.len() {
            for callee in routines.routines[caller].callees.clone() {
                routines.routines[callee.0 as usize].callers.push(FunctionId(caller as u32));
            }
        }
        let with_directive = routines.ids().filter(|&function| routines[function].has_directive).collect();
        for function in routines.closure(with_directive, |routine| &routine.callers) {
            routines.routines[function.0 as usize].reaches_directive = true;
        }
        routines.add_up_sizes();
        routines.find_records_with_pointers(program);
        routines
    }

    pub fn ids(&self) -> impl Iterator<Item = FunctionId> + use<> {
        (0..self.routines.len() as u32).map(FunctionId)
    }

    /// These routines, and all that `next` leads to from them.
    pub fn closure(&self, mut waiting: Vec<FunctionId>, next: impl Fn(&Routine) -> &[FunctionId]) -> Vec<FunctionId> {
        let (mut seen, mut found) = (FxHashSet::default(), Vec::new());
        while let Some(function) = waiting.pop() {
            if seen.insert(function) {
                found.push(function);
                waiting.extend(next(&self[function]));
            }
        }
        found
    }

    pub fn holds_pointers(&self, record: RecordId) -> bool {
        self.records_with_pointers[record.0 as usize]
    }

    pub fn statements_repeated_from(&self, label: Label) -> usize {
        self.repeated_after_label.get(&label).copied().unwrap_or(0)
    }

    /// Callees come before their callers. A routine in a cycle counts only itself.
    fn add_up_sizes(&mut self) {
        let mut callees_left: Vec<usize> = self.routines.iter().map(|routine| routine.callees.len()).collect();
        let mut ready: Vec<usize> = (0..self.routines.len()).filter(|&index| callees_left[index] == 0).collect();
        self.routines.iter_mut().for_each(|routine| routine.expanded_size = routine.size);
        while let Some(callee) = ready.pop() {
            for caller in self.routines[callee].callers.clone().into_iter().map(|caller| caller.0 as usize) {
                let size = self.routines[callee].expanded_size;
                self.routines[caller].expanded_size = self.routines[caller].expanded_size.saturating_add(size);
                callees_left[caller] -= 1;
                if callees_left[caller] == 0 {
                    ready.push(caller);
                }
            }
        }
    }

    fn find_records_with_pointers(&mut self, program: &Program) {
        let mut containers = vec![Vec::new(); program.records.len()];
        let mut waiting = Vec::new();
        for (index, record) in program.records.iter().enumerate() {
            for &field in &record.fields {
                let mut ty = &program[field].ty;
                while let Type::Array { element, .. } | Type::Shaped { element, storage: Storage::Own, .. } = ty {
                    ty = element;
                }
                match ty {
                    Type::Integer { .. } | Type::Number { .. } => {}
                    Type::Record(inner) => containers[inner.0 as usize].push(index),
                    _ => waiting.push(index),
                }
            }
        }
        self.records_with_pointers = vec![false; program.records.len()];
        while let Some(record) = waiting.pop() {
            if !std::mem::replace(&mut self.records_with_pointers[record], true) {
                waiting.extend(&containers[record]);
            }
        }
    }

    fn find_goto_loops(&mut self, body: &[Statement]) {
        self.find_goto_loops_in(body);
        visit_block(body, &mut |part| match part {
            Part::Statement(statement) => {
                statement.blocks().into_iter().for_each(|block| self.find_goto_loops_in(block))
            }
            Part::Expr(Expr::Statements(block)) => self.find_goto_loops_in(block),
            _ => {}
        });
    }

    fn find_goto_loops_in(&mut self, block: &[Statement]) {
        if !block.iter().any(|statement| matches!(statement.kind, StatementKind::Landing(_))) {
            return;
        }
        let mut last_jumps = FxHashMap::default();
        for (index, statement) in block.iter().enumerate() {
            statement.visit(&mut |part| {
                if let Part::Statement(Statement { kind: StatementKind::Jump(label), .. }) = part {
                    last_jumps.insert(*label, index);
                }
            });
        }
        // A loop that begins inside another is made to end inside it too.
        let mut later_loops: Vec<(usize, usize)> = Vec::new();
        for (index, statement) in block.iter().enumerate().rev() {
            let StatementKind::Landing(label) = statement.kind else { continue };
            let Some(mut last) = last_jumps.get(&label).copied().filter(|&last| last > index) else { continue };
            while let Some(&(_, end)) = later_loops.last().filter(|(start, _)| *start < last) {
                last = last.max(end);
                later_loops.pop();
            }
            later_loops.push((index, last));
            self.repeated_after_label.insert(label, last - index);
        }
    }
}

fn describe(body: &[Statement], parameters: &[VariableId], address_taken: &mut Vec<FunctionId>) -> Routine {
    let mut routine = Routine::default();
    let mut declared: FxHashSet<VariableId> = parameters.iter().copied().collect();
    let (mut used, mut changed) = (Vec::new(), Vec::new());
    visit_block(body, &mut |part| match part {
        Part::Statement(statement) => {
            routine.size += 1;
            match &statement.kind {
                StatementKind::Declare { variable, .. } => declared.extend([*variable]),
                StatementKind::Offload(_) => routine.has_directive = true,
                StatementKind::Loop(repeated) => {
                    changed.extend(repeated.counter.as_ref().map(|counter| counter.variable))
                }
                _ => {}
            }
        }
        Part::Place(Place::Variable(variable)) => used.push(*variable),
        Part::Place(_) => {}
        Part::Expr(expr) => match expr {
            Expr::Assign(place, _) | Expr::Bind(place, _) | Expr::Address(place) => changed.extend(own_variable(place)),
            Expr::AllocateArray(place, _) | Expr::FreeArray(place) => changed.extend(own_variable(place)),
            Expr::MoveArray { from, to } => changed.extend([from, to].into_iter().filter_map(own_variable)),
            Expr::Function(function) => {
                routine.callees.push(*function);
                address_taken.push(*function);
            }
            Expr::Call(call) => match &call.callee {
                Callee::OneOf(functions) => routine.callees.extend(functions),
                Callee::Pointer(_) | Callee::Missing(_) => routine.has_unknown_effects = true,
                Callee::Library(_) => {}
            },
            Expr::Unreadable { variables, .. } => {
                routine.has_unknown_effects = true;
                changed.extend(variables);
            }
            _ => {}
        },
    });
    used.extend(&changed);
    for (mut variables, outer) in [(used, &mut routine.outer_variables), (changed, &mut routine.changed_variables)] {
        variables.retain(|variable| !declared.contains(variable));
        variables.sort_unstable();
        variables.dedup();
        *outer = variables;
    }
    routine
}

/// The variable that holds a place itself, and not through a pointer.
fn own_variable(place: &Place) -> Option<VariableId> {
    match place {
        Place::Variable(variable) => Some(*variable),
        Place::Field(base, _) | Place::Subscripted(base, _) => own_variable(base),
        Place::Element { .. } | Place::Slice { .. } => None,
    }
}

impl std::ops::Index<FunctionId> for Routines {
    type Output = Routine;
    fn index(&self, id: FunctionId) -> &Routine {
        &self.routines[id.0 as usize]
    }
}
