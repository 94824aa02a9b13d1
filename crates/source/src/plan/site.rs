//! Finds the variables that lead to a piece of memory, or that add up to an integer, beside one statement.
//!
//! All of this only suggests. What a suggested text means is worked out again by the proof.

use rustc_hash::FxHashMap;
use typed_arena::Arena;

use super::spelling::Speller;
use crate::{
    execution::{
        Machine,
        memory::{CellId, CellRole, ObjectId, Origin},
        plain_type,
        store::Store,
        trace::NodeId,
        values::{Element, Polynomial},
    },
    patch::Side,
    program::{Expr, Operator, Place, Type, visit::Part},
};

/// Judged: `model->grid->u` is as long as names in directives get.
const MAX_POINTERS_IN_NAME: usize = 3;
/// The expressions that are tried for an integer. Judged: the right one is among the first few.
const MAX_HINTS: usize = 120;

/// Holds the places and expressions that a patch makes up, for as long as the program lives.
#[derive(Default)]
pub struct Inventions {
    places: Arena<Place>,
    exprs: Arena<Expr>,
}

pub struct Site<'m, 'p> {
    pub machine: &'m mut Machine<'p>,
    pub speller: Speller<'p>,
    inventions: &'p Inventions,
    values: Store,
    /// Integers that can be written here, with their values, the most fitting first.
    integers: Vec<(&'p Expr, Polynomial)>,
    /// The ways that were found, by object and by the number of pointers that they may follow.
    ways: FxHashMap<(ObjectId, usize), Vec<&'p Place>>,
}

fn binary(operator: Operator, left: Expr, right: Expr) -> Expr {
    Expr::Binary(operator, Box::new(left), Box::new(right))
}

fn plus_constant(expr: Expr, constant: i64) -> Expr {
    match constant {
        0 => expr,
        1.. => binary(Operator::Add, expr, Expr::Integer(constant)),
        _ => binary(Operator::Subtract, expr, Expr::Integer(constant.saturating_neg())),
    }
}

impl<'m, 'p> Site<'m, 'p> {
    pub fn beside(machine: &'m mut Machine<'p>, inventions: &'p Inventions, node: NodeId, side: Side) -> Option<Self> {
        let step = machine.trace.step(node)?;
        let speller = Speller { program: machine.program, statement: step.statement, function: step.function };
        let values = step.values(side)?.clone();
        Some(Self { machine, speller, inventions, values, integers: Vec::new(), ways: FxHashMap::default() })
    }

    pub fn peek<T>(&mut self, evaluate: impl FnOnce(&mut Machine<'p>) -> T) -> T {
        self.machine.peek(&self.values, evaluate)
    }

    pub fn keep(&self, place: Place) -> &'p Place {
        self.inventions.places.alloc(place)
    }

    /// The object's own variable, and the pointers, references and arrays that have led to it.
    pub fn ways_to(&mut self, object: ObjectId) -> Vec<&'p Place> {
        self.ways_with_pointers(object, MAX_POINTERS_IN_NAME)
    }

    fn ways_with_pointers(&mut self, object: ObjectId, pointers: usize) -> Vec<&'p Place> {
        if let Some(ways) = self.ways.get(&(object, pointers)) {
            return ways.clone();
        }
        let mut ways = Vec::new();
        if let Origin::Variable(variable) = self.machine.memory[object].origin
            && self.speller.program.name_at(variable, self.speller.statement).is_some()
        {
            ways.push(self.keep(Place::Variable(variable)));
        }
        if pointers > 0 {
            let holders = self.machine.memory[object].holders.iter().copied();
            for holder in holders.filter(|&holder| !self.is_out_of_reach(holder)).collect::<Vec<_>>() {
                ways.extend(self.places_of(holder, pointers - 1));
            }
        }
        self.ways.insert((object, pointers), ways.clone());
        ways
    }

    /// Whether the cell is a parameter of another routine. A structure that all routines are given has thousands of such
    /// holders, and this is much faster than looking each up by name.
    fn is_out_of_reach(&self, cell: CellId) -> bool {
        let (program, memory) = (self.speller.program, &self.machine.memory);
        let object = &memory[memory[cell].object];
        let Some(owner) = object.parameter_of.filter(|_| object.holders.is_empty()) else { return false };
        let (outer, here) = (program[owner].span, program[self.speller.function].span);
        // A routine inside another sees its parameters. In Fortran the span of a routine is only its first line.
        let has_ended = outer.end < here.end && !program[here.file].syntax.is_fortran();
        outer.file != here.file || here.start < outer.start || has_ended
    }

    fn places_of(&mut self, cell: CellId, pointers: usize) -> Vec<&'p Place> {
        let (cell, program) = (self.machine.memory[cell], self.speller.program);
        let fields = self.machine.memory.fields(cell.path);
        let mut places = Vec::new();
        let CellRole::Element(index) = cell.role else { return places };
        for way in self.ways_with_pointers(cell.object, pointers) {
            let is_own_variable = matches!(way, Place::Variable(own) if self.machine.memory[cell.object].origin == Origin::Variable(*own));
            let (mut place, mut skipped) = (way.clone(), 0);
            if !is_own_variable {
                let mut address = self.peek(|machine| machine.address(way));
                let is_inside = address.objects().any(|own| own == cell.object);
                if let (Type::Pointer(pointee), false) = (plain_type(program, way), is_inside) {
                    let (pointer, index) = (Box::new(Expr::Load(place)), Box::new(Expr::Integer(0)));
                    place = Place::Element { pointer, index, element: (**pointee).clone() };
                    let pointee = self.keep(place.clone());
                    address = self.peek(|machine| machine.address(pointee));
                }
                let target = address
                    .only_target()
                    .filter(|target| target.object == cell.object && target.element == Element::Nth(0));
                match target.map(|target| self.machine.memory.fields(target.path)) {
                    Some(before) if fields.starts_with(&before) => skipped = before.len(),
                    _ => continue,
                }
            }
            let place = fields[skipped..].iter().fold(place, |record, &field| Place::Field(Box::new(record), field));
            let place = match plain_type(program, &place).clone() {
                Type::Array { element, .. } if matches!(*element, Type::Pointer(_)) => Place::Element {
                    pointer: Box::new(Expr::Address(place)),
                    index: Box::new(Expr::Integer(index.into())),
                    element: (*element).clone(),
                },
                _ if index == 0 => place,
                _ => continue,
            };
            if self.speller.place(&place).is_some() {
                places.push(self.keep(place));
            }
        }
        places
    }

    /// Offers these expressions for naming integers, with their parts and with what their variables were set to.
    pub fn take_hints(&mut self, hints: &[&'p Expr]) {
        let mut exprs: Vec<&'p Expr> = Vec::new();
        let add_parts = |exprs: &mut Vec<&'p Expr>, whole: &'p Expr| {
            whole.visit(&mut |part| match part {
                Part::Expr(expr @ (Expr::Load(_) | Expr::Binary(..) | Expr::Extent(..)))
                    if exprs.len() < MAX_HINTS && !exprs.contains(&expr) =>
                {
                    exprs.push(expr)
                }
                _ => {}
            });
        };
        hints.iter().for_each(|hint| add_parts(&mut exprs, hint));
        for expr in exprs.clone().into_iter().filter(|expr| matches!(expr, Expr::Binary(..))) {
            if let Some(translated) = self.translated(expr, MAX_POINTERS_IN_NAME) {
                self.offer_new(translated);
            }
        }
        let mut next = 0;
        while let Some(&expr) = exprs.get(next) {
            next += 1;
            self.offer(expr);
            match expr {
                Expr::Load(Place::Variable(variable)) => {
                    let origins = self.machine.notes.origins.get(variable).into_iter().flatten();
                    origins.for_each(|origin| add_parts(&mut exprs, origin));
                }
                Expr::Load(Place::Field(_, field))
                    if matches!(self.speller.program[*field].ty, Type::Integer { .. }) =>
                {
                    let cells = self.machine.memory.cells_of_field.get(field).cloned().unwrap_or_default();
                    cells.into_iter().take(MAX_HINTS).for_each(|cell| self.offer_cell(cell));
                }
                _ => {}
            }
            self.offer_actual_arguments(expr);
        }
    }

    /// The expression with each integer that has no name here replaced by one that it may have been set from.
    fn translated(&mut self, expr: &'p Expr, calls: usize) -> Option<Expr> {
        match expr {
            _ if self.speller.integer(expr).is_some() => Some(expr.clone()),
            Expr::Binary(operator, left, right) => {
                Some(binary(*operator, self.translated(left, calls)?, self.translated(right, calls)?))
            }
            Expr::Load(Place::Variable(variable)) => {
                let origins = self.machine.notes.origins.get(variable)?.clone();
                origins.into_iter().find_map(|origin| self.translated(origin, calls.checked_sub(1)?))
            }
            Expr::Load(Place::Field(_, field)) => {
                let cells = self.machine.memory.cells_of_field.get(field)?.clone();
                let place =
                    cells.into_iter().take(MAX_HINTS).find_map(|cell| self.places_of(cell, 1).into_iter().next());
                Some(Expr::Load(place?.clone()))
            }
            _ => None,
        }
    }

    /// A dummy argument of Fortran stands for a variable that may have a name here.
    fn offer_actual_arguments(&mut self, expr: &Expr) {
        let Expr::Load(Place::Variable(dummy)) = expr else { return };
        if !matches!(&self.speller.program[*dummy].ty, Type::Reference(ty) if matches!(**ty, Type::Integer { .. })) {
            return;
        }
        let dummy = self.machine.object_of(*dummy);
        for actual in self.machine.memory[dummy].pointees.clone() {
            if let Some(&cell) = self.machine.memory[actual].cells.first() {
                self.offer_cell(cell);
            }
        }
    }

    pub fn offer_new(&mut self, expr: Expr) {
        self.offer(self.inventions.exprs.alloc(expr));
    }

    fn offer(&mut self, expr: &'p Expr) {
        if self.speller.integer(expr).is_some() && self.integers.iter().all(|(known, _)| *known != expr) {
            let value = self.peek(|machine| machine.integer(expr));
            self.integers.push((expr, value));
        }
    }

    fn offer_cell(&mut self, cell: CellId) {
        for place in self.places_of(cell, MAX_POINTERS_IN_NAME - 1) {
            self.offer_new(Expr::Load(place.clone()));
        }
    }

    /// An expression that has this value here.
    pub fn express(&mut self, value: &Polynomial) -> Option<Expr> {
        if let Some(constant) = value.as_constant() {
            return Some(self.express_constant(constant));
        }
        if let Some(expr @ Expr::Load(Place::Variable(_))) = self.nearest(value, 0) {
            return Some(expr);
        }
        for symbol in value.symbols() {
            for cell in self.machine.notes.holders_of_symbol.get(&symbol).cloned().unwrap_or_default() {
                self.offer_cell(cell);
            }
        }
        self.nearest(value, 1)
            .or_else(|| self.pair(value))
            .or_else(|| self.nearest(value, u64::MAX))
            .or_else(|| self.term_by_term(value))
    }

    /// A name is better than a number, because it stays right when somebody changes the size.
    fn express_constant(&self, constant: i64) -> Expr {
        const LITERAL_BELOW: u64 = 2;
        let named = (constant.unsigned_abs() >= LITERAL_BELOW)
            .then(|| self.nearest(&Polynomial::constant(constant), constant.unsigned_abs() / 4));
        named.flatten().unwrap_or(Expr::Integer(constant))
    }

    /// One known integer, and a constant of at most this size.
    fn nearest(&self, value: &Polynomial, at_most: u64) -> Option<Expr> {
        let near = self.integers.iter().filter_map(|(expr, known)| Some((*expr, value.excess_over(known)?)));
        let (expr, excess) =
            near.min_by_key(|(expr, excess)| (excess.unsigned_abs(), !matches!(expr, Expr::Load(Place::Variable(_)))))?;
        (excess.unsigned_abs() <= at_most).then(|| plus_constant(expr.clone(), excess))
    }

    fn pair(&self, value: &Polynomial) -> Option<Expr> {
        self.integers.iter().find_map(|(left, known)| {
            let [added, taken] = [value.minus(known)?, known.minus(value)?];
            self.integers.iter().find_map(|(right, other)| match other {
                _ if *other == added => Some(binary(Operator::Add, (*left).clone(), (*right).clone())),
                _ if *other == taken => Some(binary(Operator::Subtract, (*left).clone(), (*right).clone())),
                _ => None,
            })
        })
    }

    fn term_by_term(&self, value: &Polynomial) -> Option<Expr> {
        let mut terms: Vec<_> = value.terms().iter().rev().collect();
        terms.sort_by_key(|term| term.coefficient < 0);
        let mut sum = None;
        for term in terms {
            let coefficient = (term.coefficient.abs() != 1).then(|| Some(Expr::Integer(term.coefficient.abs())));
            let factors = term.factors().iter().map(|&symbol| self.nearest(&Polynomial::of_symbol(symbol), u64::MAX));
            let factors: Vec<Expr> = coefficient.into_iter().chain(factors).collect::<Option<_>>()?;
            let product = factors.into_iter().reduce(|left, right| binary(Operator::Multiply, left, right))?;
            sum = Some(match sum {
                None if term.coefficient > 0 => product,
                _ if term.coefficient > 0 => binary(Operator::Add, sum?, product),
                _ => binary(Operator::Subtract, sum.unwrap_or(Expr::Integer(0)), product),
            });
        }
        Some(plus_constant(sum?, value.constant_term()))
    }
}
