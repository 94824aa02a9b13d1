//! Lowers `allocate` and `deallocate`, and what happens to a record when its life starts.

use super::{
    Lowerer,
    assignments::upper_bound,
    value::{Located, Resolved, Value, after, any_scalar, assign, bind, either, in_sequence, touch},
};
use crate::{
    fortran::{
        names::{Base, Holder},
        syntax::tree::{Argument, Designator, Expression, Part, find_argument},
    },
    program::{Access, Bounds, Expr, StatementKind},
};

/// A record with more components than this, counted through its inner records, is not set up one by one. Judged.
const MAX_COMPONENTS: usize = 400;
const FINALISER: &str = "a `final` procedure that runs here";

impl Lowerer<'_> {
    pub(super) fn allocate(&mut self, arguments: &[Argument]) -> Vec<Expr> {
        let source = find_argument(arguments, usize::MAX, "source");
        let mut steps = Vec::new();
        for Argument { keyword, value } in arguments {
            match (keyword.as_deref(), value) {
                (None, Expression::Designator(object)) => {
                    let model =
                        source.or(find_argument(arguments, usize::MAX, "mold")).map(|model| self.resolve(model));
                    steps.push(self.allocate_one(object, model, source.is_some()));
                }
                (Some("source" | "mold"), _) => {}
                (Some("len"), _) => steps.push(self.value(value).expr),
                _ => steps.push(self.output(value)),
            }
        }
        steps
    }

    fn allocate_one(&mut self, object: &Designator, model: Option<Resolved>, is_copy: bool) -> Expr {
        let mut parts = object.parts.clone();
        parts.pop_if(|part| matches!(part, Part::Coindex(_)));
        let shape = parts.pop_if(|part| matches!(part, Part::Arguments(_)));
        let Some(target) =
            self.target(&Designator { name: object.name.clone(), parts }).filter(|target| !target.has_effects)
        else {
            return self.unreadable("the object of this `allocate`");
        };
        let mut steps = Vec::new();
        let bounds = match (&shape, &model) {
            (Some(Part::Arguments(shape)), _) => Some(self.allocated_bounds(shape)),
            (_, Some(Resolved::Located(model))) if !model.has_effects && model.before.is_empty() => {
                let dimensions = 0..model.object.rank.unwrap_or(0);
                let bounds = |dimension| {
                    (Expr::LowerBound(model.place.clone(), dimension), upper_bound(&model.place, dimension))
                };
                Some(dimensions.map(bounds).collect())
            }
            _ => None,
        };
        match target.object.rank {
            Some(rank @ 1..) => {
                let bounds =
                    bounds.filter(|bounds| bounds.len() == rank).unwrap_or(vec![(any_scalar(), any_scalar()); rank]);
                steps.push(target.clone().using(|place| Expr::AllocateArray(place, bounds)));
            }
            Some(0) if target.is_held_by_pointer() => {
                let bytes = Box::new(Expr::SizeOf(self.names.scalar_type(&target.object.base)));
                steps.push(target.clone().using(|place| assign(place, Expr::Allocate { bytes })));
            }
            _ => {
                let operands = bounds.into_iter().flatten().flat_map(|(lower, upper)| [lower, upper]).collect();
                steps.push(target.clone().update(self.names, operands));
            }
        }
        match model {
            Some(model) if is_copy => {
                let value = model.load(self.names);
                steps.push(self.store(target.data(self.names), value));
            }
            model => {
                if let Some(Resolved::Value(Value { expr, .. })) = model {
                    steps.insert(0, expr);
                }
                steps.extend(self.default_values(&target.data(self.names), false));
            }
        }
        in_sequence(steps)
    }

    fn allocated_bounds(&mut self, shape: &[Argument]) -> Vec<(Expr, Expr)> {
        let bounds = self.bounds(shape);
        let pair = |bounds: &Bounds| {
            (bounds.lower.clone().unwrap_or(Expr::Integer(1)), bounds.upper.clone().unwrap_or(any_scalar()))
        };
        bounds.iter().map(pair).collect()
    }

    pub(super) fn deallocate(&mut self, arguments: &[Argument]) -> Vec<Expr> {
        let one = |Argument { keyword, value }: &Argument| match value {
            Expression::Designator(object) if keyword.is_none() => match self.target(object) {
                Some(target) => self.free(target),
                None => self.unreadable("the object of this `deallocate`"),
            },
            _ => self.output(value),
        };
        arguments.iter().map(one).collect()
    }

    pub fn free(&mut self, target: Located) -> Expr {
        if self.names.is_finalised(&target.object.base) || target.has_effects {
            return self.unreadable(if target.has_effects { "the object of this `deallocate`" } else { FINALISER });
        }
        if target.object.is_array() {
            return target.using(Expr::FreeArray);
        }
        if !target.is_held_by_pointer() {
            return target.update(self.names, Vec::new());
        }
        let mut steps = Vec::new();
        // The allocatable components go with it. A recursive type has been marked as not copied plainly.
        if self.names.copies_plainly(&target.object.base) {
            let mut budget = MAX_COMPONENTS;
            self.reset_components(&target.clone().data(self.names), true, false, &mut budget, &mut steps);
        }
        steps.push(target.clone().using(|place| Expr::Free(Box::new(Expr::Load(place)))));
        after(steps, assign(target.place, Expr::Null))
    }

    pub(super) fn nullify(&mut self, arguments: &[Argument]) -> Vec<Expr> {
        let one = |argument: &Argument| match &argument.value {
            Expression::Designator(pointer) => match self.target(pointer) {
                Some(pointer) => self.point(pointer, Resolved::Value(Value::unknown(Expr::Null))),
                None => self.unreadable("this pointer"),
            },
            _ => self.unreadable("this pointer"),
        };
        arguments.iter().map(one).collect()
    }

    /// Gives a variable some value, as a library routine does.
    pub fn write_to(&mut self, variable: Located) -> Expr {
        self.effect_count += 1;
        variable.update(self.names, Vec::new())
    }

    /// A variable that a statement gives some value.
    pub(super) fn output(&mut self, variable: &Expression) -> Expr {
        match variable {
            Expression::Designator(designator) => match self.target(designator) {
                Some(target) => target.update(self.names, Vec::new()),
                None => self.unreadable("the target of this assignment"),
            },
            other => self.value(other).expr,
        }
    }

    /// What happens to an `intent(out)` dummy on entry.
    pub(super) fn reset_dummy(&mut self, dummy: Located) -> Option<Expr> {
        match dummy.object.holder {
            Holder::Allocatable => Some(self.free(dummy)),
            Holder::Pointer => None,
            Holder::Plain if self.names.is_finalised(&dummy.object.base) => Some(self.unreadable(FINALISER)),
            Holder::Plain => self.default_values(&dummy, true),
        }
    }

    pub(super) fn finalisers(&mut self) -> Option<StatementKind> {
        if !self.finalises_on_return {
            return None;
        }
        self.source.text = "".into();
        Some(StatementKind::Evaluate(self.unreadable(FINALISER)))
    }

    /// Gives the components of a record their default values. With `frees`, its allocatable ones are freed first.
    pub(super) fn default_values(&mut self, record: &Located, frees: bool) -> Option<Expr> {
        let (mut steps, mut budget) = (Vec::new(), MAX_COMPONENTS);
        self.reset_components(record, frees, true, &mut budget, &mut steps);
        (!steps.is_empty()).then(|| in_sequence(steps))
    }

    fn reset_components(
        &mut self,
        record: &Located,
        frees: bool,
        sets_defaults: bool,
        budget: &mut usize,
        steps: &mut Vec<Expr>,
    ) {
        let types = self.names.dynamic_types(&record.object.base);
        let has_defaults = sets_defaults && types.iter().any(|derived| derived.has_defaults);
        let has_allocatables = frees && types.iter().any(|derived| derived.has_allocatables);
        let (Base::Derived { id, .. }, true) = (&record.object.base, has_defaults || has_allocatables) else { return };
        let components = self.names.types[id.0].components.clone();
        if types.len() > 1 || record.object.is_array() || *budget < components.len() {
            let reset = match has_allocatables {
                true => self.unreadable("the freeing of these records' components"),
                false => touch(record.clone().using(Expr::Address), Access::MayWrite),
            };
            return steps.push(reset);
        }
        *budget -= components.len();
        for component in components {
            let part = self.component(record.clone(), &component.name);
            match (part.object.holder, component.default.filter(|_| sets_defaults)) {
                (Holder::Allocatable, _) if frees && part.object.is_array() => steps.push(part.using(Expr::FreeArray)),
                (Holder::Allocatable, _) if frees => {
                    steps.push(either(Expr::Free(Box::new(Expr::Load(part.place.clone()))), any_scalar()));
                    steps.push(assign(part.place, Expr::Null));
                }
                (Holder::Pointer, Some(Expression::Designator(target))) if target.name == "null" => {
                    steps.push(if part.object.is_array() {
                        bind(part.place, Expr::Null)
                    } else {
                        assign(part.place, Expr::Null)
                    });
                }
                (Holder::Pointer, Some(_)) => steps.push(self.unreadable("a pointer component with a default target")),
                (Holder::Plain, Some(default)) if !matches!(part.object.base, Base::Derived { .. }) => {
                    let constant = self
                        .names
                        .constant(self.names.types[id.0].namespace, &default)
                        .filter(|_| part.object.base.is_followed());
                    steps.push(assign(part.place, constant.map_or(any_scalar(), Expr::Integer)));
                }
                (Holder::Plain, Some(_)) => steps.push(touch(part.using(Expr::Address), Access::MayWrite)),
                (Holder::Plain, None) => self.reset_components(&part, frees, sets_defaults, budget, steps),
                _ => {}
            }
        }
    }
}
