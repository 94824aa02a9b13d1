//! The changes that a patch is made of, as the proof sees them.

use std::rc::Rc;

use offlens_model::{Direction, ProgrammingModel};

use crate::{
    directive::Mapping,
    execution::{trace::ItemKey, values::Section},
    patch::Side,
    program::{Expr, Offload, Place, Program, Statement, visit::Part},
};

/// An item that a new directive names.
#[derive(Debug)]
pub struct Name<'p> {
    pub text: String,
    /// What the text means.
    pub place: &'p Place,
    /// The text of a condition for an `if` clause. Where it is false, the directive would have nothing to do.
    pub guard: Option<String>,
    /// Whether the guard makes it harmless that the pointer may be null.
    pub may_be_null: bool,
    /// The item is one element, and the guard is false unless that lies in this section.
    pub guarded_within: Option<Section>,
}

impl<'p> Name<'p> {
    pub fn new(text: String, place: &'p Place) -> Rc<Self> {
        Rc::new(Self { text, place, guard: None, may_be_null: false, guarded_within: None })
    }

    pub fn with_guard(&self, guard: String) -> Self {
        Self {
            text: self.text.clone(),
            place: self.place,
            guard: Some(guard),
            may_be_null: false,
            guarded_within: None,
        }
    }
}

/// Whether the text that names the place at one statement names it at the other too.
pub fn means_the_same(program: &Program, place: &Place, written_at: &Statement, statement: &Statement) -> bool {
    let mut is_in_scope = true;
    place.visit(&mut |part| match part {
        Part::Place(Place::Variable(variable)) => {
            let name = program.name_at(*variable, statement);
            is_in_scope &= name.is_some() && name == program.name_at(*variable, written_at);
        }
        Part::Place(Place::Field(record, field)) if is_own_object(program, record) => {
            is_in_scope &= program.variable_called(&program[*field].name, statement).is_none();
        }
        _ => {}
    });
    is_in_scope
}

/// Whether the place is `*this`, whose members a method names without it.
pub fn is_own_object(program: &Program, place: &Place) -> bool {
    let Place::Element { pointer, .. } = place else { return false };
    matches!(**pointer, Expr::Load(Place::Variable(variable)) if program[variable].name == "this")
}

/// Neighbouring statements.
#[derive(Debug)]
pub struct Stretch<'p> {
    pub statements: &'p [Statement],
    /// The statements that jump out of it. `None` if there are none and a structured region can enclose it.
    pub exits: Option<Vec<&'p Statement>>,
}

impl<'p> Stretch<'p> {
    pub fn first(&self) -> &'p Statement {
        &self.statements[0]
    }

    pub fn last(&self) -> &'p Statement {
        &self.statements[self.statements.len() - 1]
    }
}

#[derive(Clone, Debug)]
pub struct Edit<'p> {
    pub model: ProgrammingModel,
    pub kind: EditKind<'p>,
}

#[derive(Clone, Debug)]
pub enum EditKind<'p> {
    /// Keeps an array on the GPU through a stretch.
    Keep { stretch: Rc<Stretch<'p>>, name: Rc<Name<'p>>, uploads: bool, downloads: bool },
    /// Adds an update. One that `borders_loop` stands before or after the loop that it is taken out of.
    Update { beside: &'p Statement, side: Side, direction: Direction, name: Rc<Name<'p>>, borders_loop: bool },
    /// Changes which ways an item is copied. An item of an update that is copied neither way is removed.
    Narrow { statement: &'p Statement, offload: &'p Offload, item: ItemKey, mapping: Mapping },
}
