//! Destructors, `new` and `delete`.

use super::{
    Lowered, Lowerer, Value,
    build::{self, unknown},
    fail, first_child, part,
    tree::Node,
    types::{Kind, Signature, Ty},
};
use crate::program::{Callee, Expr, FunctionId, Place, RecordId, VariableId};
use std::rc::Rc;

impl Lowerer<'_> {
    pub(super) fn destroy_variable(&mut self, variable: VariableId, ty: &Ty) -> Expr {
        match self.destroy(&Place::Variable(variable), ty) {
            Ok(steps) => build::sequence(steps),
            Err(failure) => self.unreadable_text(&[], failure, vec![variable]),
        }
    }

    /// Runs the destructors of an object and of its parts.
    pub(super) fn destroy(&mut self, place: &Place, ty: &Ty) -> Lowered<Vec<Expr>> {
        if !self.traits(ty).is_destructed {
            return Ok(Vec::new());
        }
        match &ty.kind {
            Kind::Record(record) => {
                let callee = Callee::OneOf(vec![self.destroyer(self.completed(*record))?]);
                Ok(vec![self.call_of(callee, vec![Expr::Address(place.clone())])])
            }
            Kind::Array { element, .. } => self.destroy_elements(Expr::Address(place.clone()), element),
            _ => self.destroy_owned(place, ty),
        }
    }

    /// Ends what a vector or a smart pointer owns.
    pub(super) fn destroy_owned(&mut self, place: &Place, ty: &Ty) -> Lowered<Vec<Expr>> {
        match &ty.kind {
            Kind::Vector(element) => self.destroy_elements(Expr::Data(place.clone()), element),
            Kind::Owner { target, is_shared } => {
                let deleted = self.deleted(Expr::Load(place.clone()), target, false)?;
                Ok(vec![if *is_shared { build::perhaps(deleted) } else { deleted }])
            }
            _ => Ok(Vec::new()),
        }
    }

    pub(super) fn destroy_elements(&mut self, first: Expr, element: &Ty) -> Lowered<Vec<Expr>> {
        let steps = self.deeper(|this| this.destroy(&build::element(first, unknown(), element), element))?;
        Ok(if steps.is_empty() { steps } else { vec![self.repeatedly(build::sequence(steps))] })
    }

    /// The function that runs a class's destructor, and then those of its parts.
    fn destroyer(&mut self, record: RecordId) -> Lowered<FunctionId> {
        if self.class(record).has_unread_constructor {
            return fail(format!("the destructor of `{}`", self.program[record].name));
        }
        if let Some(known) = self.class(record).destroyer {
            return Ok(known);
        }
        let function = self.add_function(&format!("~{}", self.program[record].name), self.frame.span);
        self.class_mut(record).destroyer = Some(function);
        let this = Ty::from(Kind::Record(record)).pointer();
        let signature =
            Signature { result: Kind::Void.into(), parameters: vec![this], is_variadic: false, is_const: false };
        self.write_function(function, &signature, |this, mut values| {
            this.frame.is_shared = true;
            let object = this.dereference(values.remove(0))?;
            let steps = this.deeper(|this| this.destroy_parts(object, record));
            let variables = this.program[function].parameters.clone();
            Ok(Value::void(steps.unwrap_or_else(|failure| this.unreadable_text(&[], failure, variables))))
        })?;
        Ok(function)
    }

    fn destroy_parts(&mut self, object: Value, record: RecordId) -> Lowered<Expr> {
        let (place, mut steps) = (self.place_of(object.clone())?, Vec::new());
        if let Some(destructor) = self.class(record).destructor {
            let call = self.call_chosen(&[destructor], Some(object), Vec::new(), false)?;
            steps.push(self.discarded(call)?);
        }
        for field in self.class(record).own_fields.clone().into_iter().rev() {
            steps.extend(self.destroy(&build::field(&place, field), &self.member(field).ty.clone())?);
        }
        for base in self.class(record).bases.clone().into_iter().rev() {
            steps.extend(self.destroy(&place, &Kind::Record(base).into())?);
        }
        Ok(build::sequence(steps))
    }

    /// A pointer to a new object, which `build` initialises.
    pub(super) fn allocated(
        &mut self,
        ty: &Ty,
        build: impl FnOnce(&mut Self, &Place) -> Lowered<Expr>,
    ) -> Lowered<Expr> {
        let mut steps = Vec::new();
        let pointer =
            self.pinned(Expr::Allocate { bytes: Box::new(Expr::SizeOf(ty.lowered())) }, &ty.pointer(), &mut steps);
        steps.push(build(self, &build::target(pointer.clone(), ty))?);
        Ok(build::after(steps, pointer))
    }

    /// A pointer to new elements.
    pub(super) fn allocated_elements(&mut self, count: Expr, element: &Ty, is_zeroed: bool) -> Lowered<Expr> {
        let allocate = |count| Expr::Allocate { bytes: Box::new(build::bytes_of(count, element)) };
        if !is_zeroed && !self.traits(element).is_constructed {
            return Ok(allocate(count));
        }
        let mut steps = Vec::new();
        let count = self.pinned(count, &Ty::size(), &mut steps);
        let pointer = self.pinned(allocate(count.clone()), &element.pointer(), &mut steps);
        steps.push(self.default_elements(pointer.clone(), count, element, is_zeroed)?);
        Ok(build::after(steps, pointer))
    }

    pub(super) fn new_expression(&mut self, node: &Rc<Node>) -> Lowered<Value> {
        if node
            .field("placement")
            .is_some_and(|placement| !placement.text().contains("nothrow") && !placement.text().contains("align_val_t"))
        {
            return fail("a placement `new`");
        }
        let (specifier, arguments) = (part(node, "type")?, node.field("arguments"));
        let mut ty = self.specified_type(specifier)?;
        for _ in specifier.text_after().bytes().take_while(|byte| b"* \n".contains(byte)).filter(|byte| *byte == b'*') {
            ty = ty.pointer();
        }
        let dimensions = std::iter::successors(node.field("declarator"), |outer| outer.child("new_declarator"));
        let mut lengths: Vec<Expr> =
            dimensions.map(|own| self.integer(part(own, "length")?)).collect::<Lowered<_>>()?;
        while lengths.len() > 1 {
            ty = Kind::Array { element: Rc::new(ty), length: lengths.pop().map(Rc::new), is_value: false }.into();
        }
        let pointer = match (lengths.pop(), arguments) {
            (Some(count), Some(list)) if !list.children.is_empty() => {
                let array =
                    Kind::Array { element: Rc::new(ty.clone()), length: Some(Rc::new(count)), is_value: false }.into();
                self.allocated(&array, |this, place| this.initialise_from(place, &array, list))?
            }
            (Some(count), _) => self.allocated_elements(count, &ty, arguments.is_some())?,
            (None, Some(arguments)) => {
                self.allocated(&ty, |this, place| this.initialise_from(place, &ty, arguments))?
            }
            (None, None) => {
                self.allocated(&ty, |this, place| this.default_steps(place, &ty, false).map(build::sequence))?
            }
        };
        Ok(Value::computed(pointer, ty.pointer()))
    }

    pub(super) fn delete_expression(&mut self, node: &Rc<Node>) -> Lowered<Value> {
        let pointer = self.value(first_child(node)?)?;
        let target = pointer.ty.pointee().cloned().unwrap_or_else(|| Kind::Void.into());
        let pointer = self.read(pointer)?;
        Ok(Value::void(self.deleted(pointer, &target, node.child("[").is_some())?))
    }

    /// Destroys and frees what a pointer points to. That may be an object of a derived class.
    fn deleted(&mut self, pointer: Expr, target: &Ty, is_array: bool) -> Lowered<Expr> {
        let mut types = vec![target.clone()];
        let descendants = self.record_of(target).map_or(&[][..], |record| &self.class(record).descendants);
        types.extend(descendants.iter().map(|descendant| Kind::Record(*descendant).into()));
        if !types.iter().any(|ty| self.traits(ty).is_destructed) {
            return Ok(Expr::Free(Box::new(pointer)));
        }
        let (mut steps, is_certain) = (Vec::new(), types.len() == 1);
        let pointer = self.pinned(pointer, &target.pointer(), &mut steps);
        for ty in types {
            let end = match is_array {
                true => self.destroy_elements(pointer.clone(), &ty)?,
                false => self.deeper(|this| this.destroy(&build::target(pointer.clone(), &ty), &ty))?,
            };
            // The pointer may be null, or point to another class.
            steps.push(if is_array && is_certain {
                build::sequence(end)
            } else {
                build::perhaps(build::sequence(end))
            });
        }
        Ok(build::after(steps, Expr::Free(Box::new(pointer))))
    }
}
