//! Lowers `if`, `select`, `where`, `associate` and `block`.

use std::rc::Rc;

use super::{
    Lowerer, OpenConstruct,
    value::{Located, Resolved, any_scalar, assign, binary, bind},
};
use crate::{
    fortran::{
        names::{Base, Holder, Object},
        syntax::tree::{Action, Argument, Branch, Expression, Guard, Node, NodeKind},
    },
    program::{Block, Bounds, Expr, Hazard, Operator, Place, Statement, StatementKind, Storage, Type},
};

/// More branches than this are lowered one after the other, with jumps, and not one inside the other. Judged.
const MAX_NESTED_BRANCHES: usize = 8;

type ConditionAndBody = (Option<Expr>, Block);

/// A lowered branch. One without a condition is taken if no other is.
struct Arm {
    condition: Option<Expr>,
    /// Stands at the branch's first statement.
    marker: Statement,
    body: Block,
}

impl Lowerer<'_> {
    pub(super) fn construct(&mut self, node: &Node) -> Vec<StatementKind> {
        let end = self.program.new_label();
        self.open_constructs.push(OpenConstruct { name: node.name.clone(), next: None, end, is_left: false });
        let lowered = self.nested(1, |this| match &node.kind {
            NodeKind::If(branches) => this.branches(branches, &mut |this, branch| this.if_arm(branch)),
            NodeKind::Select(None, selector, branches) => this.select_case(selector, branches),
            NodeKind::Select(Some(name), selector, branches) => {
                this.branches(branches, &mut |this, branch| this.select_type_arm(name, selector, branch))
            }
            NodeKind::Where(branches) => {
                this.where_construct(branches).into_iter().map(StatementKind::Evaluate).collect()
            }
            NodeKind::Forall(head, body) => this.forall(head, body),
            NodeKind::Associate(names, body) => vec![StatementKind::Block(this.associate(names, None, body))],
            NodeKind::Block(body) => vec![StatementKind::Block(this.block_construct(body))],
            _ => Vec::new(),
        });
        let mut kinds = lowered.unwrap_or_default();
        if self.open_constructs.pop().is_some_and(|open| open.is_left) {
            kinds.push(StatementKind::Landing(end));
        }
        kinds
    }

    fn block_construct(&mut self, body: &[Node]) -> Block {
        self.in_construct(|this| {
            let namespace = this.namespace;
            let declared = this.declarer().declare_list(body, namespace, None);
            this.fault = this.fault.take().or(declared.fault.clone());
            this.apply_declarative_directives(body, None);
            let mut block = this.declarations(&declared, &[]);
            block.extend(this.block(body));
            block
        })
    }

    fn branches(
        &mut self,
        branches: &[Branch],
        lower: &mut dyn FnMut(&mut Self, &Branch) -> ConditionAndBody,
    ) -> Vec<StatementKind> {
        let is_nested = branches.len() <= MAX_NESTED_BRANCHES;
        let (mut arms, end) = (Vec::new(), self.source.span.end);
        for (index, branch) in branches.iter().enumerate() {
            self.source = branch.source.clone();
            let mut marker = self.evaluation(Expr::Null);
            marker.span.end = marker.span.end.max(end);
            let levels = if is_nested { index } else { 1 };
            let (condition, body) = self.nested(levels, |this| lower(this, branch)).unwrap_or_default();
            let condition =
                if branch.is_conditional { Some(Expr::Scalar(condition.into_iter().collect())) } else { condition };
            arms.push(Arm { condition, marker, body });
        }
        let default = arms.iter().position(|arm| arm.condition.is_none());
        let otherwise = default.map_or(Vec::new(), |position| arms.remove(position).body);
        if is_nested { nested_arms(arms, otherwise) } else { self.arms_with_jumps(arms, otherwise) }
    }

    fn arms_with_jumps(&mut self, arms: Vec<Arm>, otherwise: Block) -> Vec<StatementKind> {
        let (mut kinds, end) = (Vec::new(), self.program.new_label());
        for Arm { condition, mut body, .. } in arms {
            body.push(self.fixed(StatementKind::Jump(end)));
            kinds.push(StatementKind::If {
                condition: condition.unwrap_or(any_scalar()),
                then: body,
                otherwise: Vec::new(),
            });
        }
        kinds.extend([StatementKind::Block(otherwise), StatementKind::Landing(end)]);
        kinds
    }

    fn if_arm(&mut self, branch: &Branch) -> ConditionAndBody {
        let condition =
            if let Guard::Condition(condition) = &branch.guard { Some(self.integer(condition)) } else { None };
        (condition, self.block(&branch.body))
    }

    fn select_case(&mut self, selector: &Expression, branches: &[Branch]) -> Vec<StatementKind> {
        let effect_count = self.effect_count;
        let selector = self.value(selector);
        let followed =
            Some(selector.expr.clone()).filter(|_| selector.is_followed() && self.effect_count == effect_count);
        let mut kinds = Vec::new();
        if followed.is_none() {
            kinds.push(StatementKind::Evaluate(selector.expr));
        }
        kinds.extend(self.branches(branches, &mut |this, branch| {
            let condition = match (&branch.guard, &followed) {
                (Guard::Otherwise, _) => None,
                (Guard::Case(values), Some(selector)) => Some(this.case_condition(selector, values)),
                _ => Some(any_scalar()),
            };
            (condition, this.block(&branch.body))
        }));
        kinds
    }

    fn case_condition(&mut self, selector: &Expr, values: &[Argument]) -> Expr {
        match values {
            [Argument { value, .. }] if !matches!(value, Expression::Range(_)) => {
                binary(Operator::Equal, selector.clone(), self.integer(value))
            }
            _ => Expr::Scalar(vec![selector.clone()]),
        }
    }

    fn select_type_arm(&mut self, name: &str, selector: &Expression, branch: &Branch) -> ConditionAndBody {
        let base = match &branch.guard {
            Guard::Type(specifier) => Some(self.names.base(self.namespace, specifier)),
            _ => None,
        };
        if matches!(branch.guard, Guard::Rank) {
            self.fail("`select rank`");
        }
        let body = self.associate(&[(name.to_owned(), selector.clone())], base, &branch.body);
        ((!matches!(branch.guard, Guard::Otherwise)).then(any_scalar), body)
    }

    /// All masks are read, and all branches run, each on some elements.
    pub(super) fn where_construct(&mut self, branches: &[Branch]) -> Vec<Expr> {
        let mut steps = Vec::new();
        for branch in branches {
            self.source = branch.source.clone();
            if let Guard::Condition(mask) = &branch.guard {
                steps.push(self.value(mask).expr);
            }
            for node in &branch.body {
                self.source = node.source.clone();
                match &node.kind {
                    NodeKind::Action(Action::Assignment(target, value)) => {
                        steps.push(self.assignment(target, value, true))
                    }
                    NodeKind::Where(inner) => steps.extend(self.where_construct(inner)),
                    _ => self.fail("this statement inside `where`"),
                }
            }
        }
        steps
    }

    /// `base` is the type that `select type` has found.
    fn associate(&mut self, names: &[(String, Expression)], base: Option<Base>, body: &[Node]) -> Block {
        let selectors: Vec<Resolved> = names.iter().map(|(_, selector)| self.resolve(selector)).collect();
        self.in_construct(|this| {
            let mut block = Vec::new();
            for ((name, _), selector) in names.iter().zip(selectors) {
                let object = Object {
                    base: base.clone().unwrap_or(selector.base().clone()),
                    rank: selector.rank(),
                    holder: Holder::Plain,
                };
                let declaration = match selector {
                    Resolved::Located(variable) if !variable.has_vector_subscript() => {
                        this.name_variable(name, object, variable)
                    }
                    value => this.name_value(name, object, value),
                };
                block.push(this.fixed(declaration));
            }
            block.extend(this.block(body));
            block
        })
    }

    fn name_variable(&mut self, name: &str, object: Object, selector: Located) -> StatementKind {
        let mut ty = self.names.object_type(&object, Storage::AssumedShape);
        let is_whole = !matches!(selector.place, Place::Subscripted(..)) && selector.is_contiguous;
        match &mut ty {
            Type::Shaped { bounds, .. } if is_whole => {
                let is_known = selector.before.is_empty() && !selector.has_effects;
                let lower = |dimension| {
                    if is_known { Expr::LowerBound(selector.place.clone(), dimension) } else { any_scalar() }
                };
                *bounds =
                    (0..bounds.len()).map(|dimension| Bounds { lower: Some(lower(dimension)), upper: None }).collect();
            }
            Type::Shaped { .. } => {}
            scalar => *scalar = Type::Reference(Rc::new(scalar.clone())),
        }
        // Writing through the name of a part must not count as overwriting the whole.
        let is_part = selector.is_partial && object.rank.is_some();
        let mut address = selector.address(self.names);
        if is_part {
            address = Expr::Endanger(Box::new(address), Hazard::Overlaid);
        }
        let variable = self.add_local(name, object, ty);
        StatementKind::Declare { variable, initialise: Some(bind(Place::Variable(variable), address)) }
    }

    fn name_value(&mut self, name: &str, object: Object, selector: Resolved) -> StatementKind {
        let holder = if object.is_array() { Holder::Allocatable } else { Holder::Plain };
        let ty = self.names.object_type(&Object { holder, ..object.clone() }, Storage::Own);
        let (variable, value) = (self.add_local(name, object, ty), selector.load(self.names).expr);
        StatementKind::Declare { variable, initialise: Some(assign(Place::Variable(variable), value)) }
    }
}

fn nested_arms(arms: Vec<Arm>, mut otherwise: Block) -> Vec<StatementKind> {
    if arms.is_empty() {
        return vec![StatementKind::Block(otherwise)];
    }
    for Arm { condition, marker, body } in arms.into_iter().rev() {
        let kind = StatementKind::If { condition: condition.unwrap_or(any_scalar()), then: body, otherwise };
        otherwise = vec![Statement { kind, ..marker }];
    }
    otherwise.into_iter().map(|first| first.kind).collect()
}
