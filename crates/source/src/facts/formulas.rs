//! Writes sizes in the program's own variables.

use offlens_model::program::{Formula, Term};

use crate::{
    execution::{
        Machine,
        values::{Meaning, Polynomial, Symbol},
    },
    program::Operator,
};

/// Operations that are nested deeper are not spelt out.
const MAX_NESTING: usize = 3;

pub fn formula_of(machine: &Machine, value: &Polynomial) -> Option<Formula> {
    formula(machine, value, MAX_NESTING)
}

fn formula(machine: &Machine, value: &Polynomial, nesting: usize) -> Option<Formula> {
    let mut terms = Vec::new();
    for term in value.terms().iter().rev() {
        let factors = term.factors().iter().map(|&symbol| name_of(machine, symbol, nesting));
        terms.push(Term { coefficient: term.coefficient, factors: factors.collect::<Option<_>>()? });
    }
    if value.constant_term() != 0 || terms.is_empty() {
        terms.push(Term { coefficient: value.constant_term(), factors: Vec::new() });
    }
    Some(Formula { terms })
}

/// The value as one number or one name.
pub fn word_for(machine: &Machine, value: &Polynomial) -> Option<String> {
    word(machine, value, MAX_NESTING)
}

fn word(machine: &Machine, value: &Polynomial, nesting: usize) -> Option<String> {
    match value.as_constant() {
        Some(constant) => Some(constant.to_string()),
        None => name_of(machine, value.as_symbol()?, nesting),
    }
}

fn name_of(machine: &Machine, symbol: Symbol, nesting: usize) -> Option<String> {
    if let Some(name) = machine.notes.name_of_symbol.get(&symbol).and_then(|&cell| machine.name_of_cell(cell)) {
        return Some(name.into());
    }
    match machine.symbols.meaning(symbol)? {
        Meaning::SizeOf(name) => Some(format!("sizeof({name})")),
        Meaning::Operation(Operator::Divide, left, right) => {
            let nesting = nesting.checked_sub(1)?;
            Some(format!("({}/{})", word(machine, left, nesting)?, word(machine, right, nesting)?))
        }
        Meaning::Operation(..) | Meaning::OutOfMemory => None,
    }
}
