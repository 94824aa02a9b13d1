//! Words the item of a new directive, such as `u[0:n]` or `grid%u(:,1:1)`.

use std::rc::Rc;

use super::site::Site;
use crate::{
    execution::{
        memory::ObjectId,
        plain_type,
        trace::Reference,
        values::{Polynomial, Position, Section},
    },
    program::{Expr, Place, Statement, Storage, Subscript, Type, visit::Part},
    proof::edit::{Name, means_the_same},
};

/// How the program's own directives write an array.
#[derive(Default)]
pub struct Precedents<'p> {
    /// With the text and the statement of those that stand in the routine at hand.
    pub items: Vec<(&'p Place, Option<(&'p str, &'p Statement)>)>,
    /// Expressions that its size or the wanted section may be made of.
    pub hints: Vec<&'p Expr>,
}

impl<'p> Precedents<'p> {
    pub fn add_hints_of(&mut self, statement: &'p Statement) {
        statement.visit(&mut |part| {
            if let Part::Expr(expr) = part {
                self.hints.push(expr);
            }
        });
    }
    pub fn add(&mut self, place: &'p Place, text: Option<(&'p str, &'p Statement)>) {
        /// Judged: the directives for one array repeat themselves.
        const MAX_ITEMS: usize = 12;
        if self.items.len() == MAX_ITEMS || self.items.iter().any(|(known, _)| *known == place) {
            return;
        }
        self.items.push((place, text));
        place.visit(&mut |part| {
            if let Part::Expr(expr) = part {
                self.hints.push(expr);
            }
        });
    }
}

fn means(found: &Reference, wanted: &Reference) -> bool {
    found.targets == wanted.targets && found.choice == wanted.choice
}

impl<'p> Site<'_, 'p> {
    /// Texts that mean just these sections here, the most familiar first.
    pub fn names_for(&mut self, wanted: &Reference, precedents: &Precedents<'p>) -> Vec<Rc<Name<'p>>> {
        let Some((object, Some(section))) = wanted.targets.first() else { return Vec::new() };
        let mut names = Vec::<Rc<Name>>::new();
        for &(place, text) in &precedents.items {
            if let Some(text) = self.reusable(place, text)
                && means(&self.peek(|machine| machine.reference_of_item(place)), wanted)
            {
                names.push(Name::new(text.into(), place));
            }
        }
        let mut ways = self.ways_to(*object);
        if ways.is_empty() {
            return names;
        }
        self.take_hints(&precedents.hints);
        let is_familiar =
            |way: &Place| precedents.items.iter().any(|(place, _)| place.first_variable() == way.first_variable());
        ways.sort_by_key(|way| !is_familiar(way));
        for way in ways {
            let found = if self.speller.is_fortran() {
                self.fortran_item(way, wanted, section)
            } else {
                self.c_item(way, wanted, section)
            };
            let Some((place, text)) = found else { continue };
            let place = self.keep(place);
            if means(&self.peek(|machine| machine.reference_of_item(place)), wanted)
                && names.iter().all(|name| name.text != text)
            {
                names.push(Name::new(text, place));
            }
        }
        names
    }

    fn reusable(&self, place: &Place, written: Option<(&'p str, &Statement)>) -> Option<&'p str> {
        let (text, at) = written?;
        (means_the_same(self.speller.program, place, at, self.speller.statement) && !place.has_effects())
            .then_some(text)
    }

    /// The program's own items that may mean the array here, or may mean one that it takes turns with.
    pub fn undecided_names(
        &mut self,
        object: ObjectId,
        section: &Section,
        precedents: &Precedents<'p>,
    ) -> Vec<Rc<Name<'p>>> {
        let (mut names, mut choices) = (Vec::new(), Vec::new());
        for &(place, text) in &precedents.items {
            let Some(text) = self.reusable(place, text) else {
                continue;
            };
            let meant = self.peek(|machine| machine.reference_of_item(place));
            if meant.section_of(object) == Some(section) && !choices.contains(&meant.choice) {
                choices.push(meant.choice);
                names.push(Name::new(text.into(), place));
            }
        }
        names
    }

    fn c_item(&mut self, way: &'p Place, wanted: &Reference, section: &Section) -> Option<(Place, String)> {
        let (text, ty) = (self.speller.place(way)?, plain_type(self.speller.program, way));
        let (pointer, element, address) = match ty {
            Type::Array { length: Some(_), .. } | Type::Record(_) if section.is_whole => {
                return Some((way.clone(), text));
            }
            Type::Array { element, .. } => {
                (Expr::Address(way.clone()), element, self.peek(|machine| machine.locate(way)))
            }
            Type::Pointer(element) => (Expr::Load(way.clone()), element, self.peek(|machine| machine.pointer_in(way))),
            // Compilers refuse `v.data()[0:n]`, so a vector needs a pointer of the program's own.
            _ => return None,
        };
        let target = address.targets.iter().find(|target| target.object == wanted.targets[0].0)?;
        let (Position::Bytes(offset), [range]) = (&target.position, &section.ranges[..]) else { return None };
        let size = self.peek(|machine| machine.size_of(element));
        let (start, length) = (range.start.minus(offset)?.divided_by(&size)?, range.length.divided_by(&size)?);
        if start.as_constant().is_some_and(|start| start < 0)
            || matches!(&**element, Type::Unknown(name) if &**name == "void")
        {
            return None;
        }
        let (start, length) = (self.express(&start)?, self.express(&length)?);
        let text = format!("{text}[{}:{}]", self.speller.integer(&start)?, self.speller.integer(&length)?);
        let (pointer, start, length) = (Box::new(pointer), Box::new(start), Some(Box::new(length)));
        Some((Place::Slice { pointer, start, length, element: (**element).clone() }, text))
    }

    fn fortran_item(&mut self, way: &'p Place, wanted: &Reference, section: &Section) -> Option<(Place, String)> {
        let text = self.speller.place(way)?;
        let is_assumed_size = match plain_type(self.speller.program, way) {
            Type::Shaped { bounds, storage, .. } => {
                *storage == Storage::ExplicitDummy && bounds.last()?.upper.is_none()
            }
            Type::Record(_) => false,
            _ => return None,
        };
        if !is_assumed_size && means(&self.peek(|machine| machine.reference_of_item(way)), wanted) {
            return Some((way.clone(), text));
        }
        let view = self.peek(|machine| machine.locate(way));
        let (shape, target) =
            (view.shape.clone()?, view.targets.iter().find(|target| target.object == wanted.targets[0].0)?);
        let starts: Vec<(usize, Polynomial)> = match &target.position {
            Position::Whole => (0..shape.len()).map(|axis| (axis, Polynomial::ZERO)).collect(),
            Position::Exactly { ranges, axes: Some(axes) } => {
                axes.iter().map(|&axis| (axis, ranges[axis].start.clone())).collect()
            }
            _ => return None,
        };
        let (mut subscripts, mut texts) = (Vec::new(), Vec::new());
        for (index, ((axis, start), dimension)) in starts.iter().zip(shape.iter()).enumerate() {
            let range = section.ranges.get(*axis)?;
            if range.start == *start && range.length == dimension.extent {
                subscripts.push(Subscript::Range { lower: None, upper: None, stride: None });
                texts.push(":".into());
                continue;
            }
            let lower = range.start.minus(start)?.plus(&dimension.lower)?;
            let upper = lower.plus(&range.length)?.minus(&Polynomial::ONE)?;
            if !is_assumed_size {
                self.offer_new(Expr::Extent(way.clone(), Some(index)));
                self.offer_new(Expr::LowerBound(way.clone(), index));
            }
            let (lower, upper) = (self.express(&lower)?, self.express(&upper)?);
            texts.push(format!("{}:{}", self.speller.integer(&lower)?, self.speller.integer(&upper)?));
            subscripts.push(Subscript::Range { lower: Some(lower.into()), upper: Some(upper.into()), stride: None });
        }
        Some((Place::Subscripted(Box::new(way.clone()), subscripts), format!("{text}({})", texts.join(","))))
    }
}
