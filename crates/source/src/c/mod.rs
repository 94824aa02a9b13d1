//! Lowers C and C++ to the small language.
//!
//! The first pass goes through the declarations of every translation unit, and fills tables of names, records and
//! routines. What a header declares is one entity for all units, unless it is `static`. The second pass lowers the
//! initialisers of global variables and the bodies of functions, which can now be linked across files. A template or a
//! generic lambda is lowered when it is called, once for each set of types.
//!
//! An expression that cannot be lowered fails up to the statement that holds it, which becomes [`Expr::Unreadable`]. A
//! statement that cannot be lowered makes its whole function unreadable.
//!
//! [`Expr::Unreadable`]: crate::program::Expr::Unreadable

mod bodies;
mod build;
mod calls;
mod clauses;
mod containers;
mod conversions;
mod declarations;
mod declarators;
mod deduction;
mod destruction;
mod dispatch;
mod expressions;
mod initialisers;
mod lambdas;
mod library;
mod locals;
mod loops;
mod names;
mod objects;
mod operators;
mod overloads;
mod pieces;
mod records;
mod routines;
mod standard;
mod statements;
mod switches;
mod templates;
#[cfg(test)]
mod tests;
mod text;
mod tree;
mod type_names;
mod types;
mod units;
mod unreadable;
mod variables;
mod vectors;

use std::{collections::VecDeque, ops::Range, rc::Rc};

use offlens_model::program::RemarkKind;
use rustc_hash::{FxHashMap, FxHashSet};

use self::{
    names::Table,
    records::{Class, Member},
    routines::{Definition, Routine},
    templates::Template,
    tree::{Node, Origin, Parser},
    types::Ty,
    units::{Shared, TranslationUnit},
};
use crate::{
    Define,
    preprocess::{Preprocessor, Unit},
    program::{
        Expr, FileId, FunctionId, Label, Place, Program, RecordId, ScopeId, Slot, Span, Statement, StatementKind,
        Syntax, VariableId,
    },
};

/// How deep the lowering may recurse, also from one function or template into another. Judged, for a 1 MB stack.
const MAX_RECURSION: usize = 200;

pub fn lower(program: &mut Program, defines: &[Define]) {
    let mut preprocessor = Preprocessor::new(&program.files, defines);
    let mut lowerer = Lowerer::new(program);
    while let Some(unit) = preprocessor.next_c_unit() {
        lowerer.declare_unit(unit);
    }
    let remarks = preprocessor.into_remarks();
    lowerer.shared.lacks_header = remarks.iter().any(|remark| matches!(remark.kind, RemarkKind::MissingFile(_)));
    lowerer.lower_bodies();
    program.remarks.extend(remarks);
}

/// Why something cannot be lowered.
#[derive(Debug)]
enum Failure {
    /// Completes "offlens cannot read ...".
    Unreadable(String),
    NestedTooDeeply,
}

type Lowered<T> = Result<T, Failure>;

fn fail<T>(what: impl Into<String>) -> Lowered<T> {
    Err(Failure::Unreadable(what.into()))
}

/// A child that the grammar promises.
fn part<'n>(node: &'n Node, field: &str) -> Lowered<&'n Rc<Node>> {
    node.field(field).ok_or_else(|| Failure::Unreadable("this syntax".into()))
}

fn first_child(node: &Node) -> Lowered<&Rc<Node>> {
    node.named().next().ok_or_else(|| Failure::Unreadable("this syntax".into()))
}

/// Where a tree stands, and which names it sees. Trees are shared between units, so they do not know.
#[derive(Clone, Copy)]
struct Site {
    unit: usize,
    /// The position in the unit's text of the top-level declaration.
    base: usize,
    scope: ScopeId,
}

/// A tree that is lowered later.
#[derive(Clone)]
struct Stored {
    node: Rc<Node>,
    site: Site,
}

/// What holds while one function, or the startup code, is lowered.
struct Frame {
    site: Site,
    /// The statement that is being lowered. What the front end makes up has this span.
    span: Span,
    function: Option<FunctionId>,
    /// The function in the unit's text.
    text: Range<usize>,
    /// Whether this text stands in several translation units, so that none of them is its own.
    is_shared: bool,
    this: Option<VariableId>,
    result: Ty,
    /// Points to where a result that owns memory is built.
    result_slot: Option<VariableId>,
    /// Where `break` and `continue` go, each with the number of `cleanups` that stay.
    break_to: Option<(Label, usize)>,
    continue_to: Option<(Label, usize)>,
    labels: FxHashMap<String, Label>,
    /// The landings of the innermost `switch`, by the positions of its labels.
    cases: FxHashMap<usize, Label>,
    /// The objects in scope that have destructors.
    cleanups: Vec<(VariableId, Ty)>,
    /// The same for the temporaries of the expression that is being lowered.
    temporaries: Vec<(VariableId, Ty)>,
    /// The pragmas and the undecided `#if`s that have found their places.
    placed_pragmas: FxHashSet<usize>,
    placed_undecided: FxHashSet<usize>,
    /// Above zero in text that is lowered once for each side of an `#if`.
    repeats: usize,
    /// Whether only the types of a function's parameters are wanted.
    is_signature: bool,
    is_in_kernel: bool,
    /// Whether a size or a count is being lowered. A macro there is taken to stand for a number.
    is_in_size: bool,
    /// Whether a reference is bound to the expression, so that it matters where its value lies.
    wants_reference: bool,
    steps: usize,
    /// The records that the current statement has gone through, member by member.
    expanded_records: usize,
}

impl Frame {
    fn new(site: Site, span: Span) -> Self {
        Self {
            site,
            span,
            function: None,
            text: 0..0,
            is_shared: false,
            this: None,
            result: Ty::int(),
            result_slot: None,
            break_to: None,
            continue_to: None,
            labels: FxHashMap::default(),
            cases: FxHashMap::default(),
            cleanups: Vec::new(),
            temporaries: Vec::new(),
            placed_pragmas: FxHashSet::default(),
            placed_undecided: FxHashSet::default(),
            repeats: 0,
            is_signature: false,
            is_in_kernel: false,
            is_in_size: false,
            wants_reference: false,
            steps: 0,
            expanded_records: 0,
        }
    }
}

/// C and C++ are lowered first, so `tables`, `variable_types`, `classes` and `members` have the ids of the program's scopes,
/// variables, records and fields.
struct Lowerer<'p> {
    program: &'p mut Program,
    c_parser: Option<Parser>,
    cpp_parser: Option<Parser>,
    units: Vec<TranslationUnit>,
    tables: Vec<Table>,
    variable_types: Vec<Ty>,
    classes: Vec<Class>,
    members: Vec<Member>,
    routines: Vec<Routine>,
    definitions: Vec<Definition>,
    templates: Vec<Template>,
    shared: Shared,
    /// Definitions whose bodies are still to be lowered.
    waiting: VecDeque<usize>,
    frame: Frame,
    depth: usize,
}

impl<'p> Lowerer<'p> {
    fn new(program: &'p mut Program) -> Self {
        let nowhere = Span { file: FileId(0), start: 0, end: 0, line: 1 };
        Self {
            program,
            c_parser: None,
            cpp_parser: None,
            units: Vec::new(),
            tables: Vec::new(),
            variable_types: Vec::new(),
            classes: Vec::new(),
            members: Vec::new(),
            routines: Vec::new(),
            definitions: Vec::new(),
            templates: Vec::new(),
            shared: Shared::default(),
            waiting: VecDeque::new(),
            frame: Frame::new(Site { unit: 0, base: 0, scope: ScopeId(0) }, nowhere),
            depth: 0,
        }
    }

    fn unit(&self) -> &Rc<Unit> {
        &self.units[self.frame.site.unit].source
    }

    fn is_cpp(&self) -> bool {
        self.unit().syntax == Syntax::Cpp
    }

    /// In the unit's text.
    fn range(&self, node: &Node) -> Range<usize> {
        let range = node.range();
        self.frame.site.base + range.start..self.frame.site.base + range.end
    }

    fn span(&self, node: &Node) -> Span {
        match node.origin() {
            Origin::Directive(span) => span,
            Origin::Shifted(_) => self.unit().span(self.range(node)),
        }
    }

    fn store(&self, node: &Rc<Node>) -> Stored {
        Stored { node: node.clone(), site: self.frame.site }
    }

    /// Runs one level of the recursion.
    fn deeper<T>(&mut self, lower: impl FnOnce(&mut Self) -> Lowered<T>) -> Lowered<T> {
        /// Judged: several times what a function of 10,000 lines takes.
        const MAX_STEPS: usize = 2_000_000;
        self.frame.steps += 1;
        if self.depth >= MAX_RECURSION || self.frame.steps > MAX_STEPS {
            return Err(Failure::NestedTooDeeply);
        }
        self.depth += 1;
        let result = lower(self);
        self.depth -= 1;
        result
    }

    /// Lowers text from elsewhere, such as a default argument, as a part of this function.
    fn at<T>(&mut self, site: Site, lower: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.frame.site, site);
        let result = lower(self);
        self.frame.site = outer;
        result
    }

    fn in_scope<T>(&mut self, scope: ScopeId, lower: impl FnOnce(&mut Self) -> T) -> T {
        self.at(Site { scope, ..self.frame.site }, lower)
    }

    fn in_size<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.frame.is_in_size, true);
        let result = lower(self);
        self.frame.is_in_size = outer;
        result
    }

    /// Lowers something that is no part of this function.
    fn in_frame<T>(&mut self, site: Site, span: Span, lower: impl FnOnce(&mut Self) -> T) -> T {
        let outer = Box::new(std::mem::replace(&mut self.frame, Frame::new(site, span)));
        let result = lower(self);
        self.frame = *outer;
        result
    }

    /// A statement that the front end makes up.
    fn made_up(&mut self, kind: StatementKind) -> Statement {
        let id = self.program.new_statement_id();
        Statement { id, span: self.frame.span, scope: self.frame.site.scope, slot: Slot::Fixed, kind }
    }

    fn evaluate(&mut self, value: Expr) -> Statement {
        self.made_up(StatementKind::Evaluate(value))
    }

    fn run(&mut self, kind: StatementKind) -> Expr {
        Expr::Statements(vec![self.made_up(kind)])
    }

    fn class(&self, record: RecordId) -> &Class {
        &self.classes[record.0 as usize]
    }

    fn class_mut(&mut self, record: RecordId) -> &mut Class {
        &mut self.classes[record.0 as usize]
    }

    fn type_of(&self, variable: VariableId) -> &Ty {
        &self.variable_types[variable.0 as usize]
    }
}

/// An expression that is lowered, but not yet used. Its type is never a reference.
#[derive(Clone)]
struct Value {
    form: Form,
    ty: Ty,
}

#[derive(Clone)]
enum Form {
    Computed(Expr),
    Place(Place),
    /// The result of `std::move`.
    Movable(Place),
    /// A part of the place that has no place of its own, such as a bit-field or the real part of a number.
    Part(Place),
    /// An object that `build` constructs wherever the pointer `slot` points.
    Fresh {
        slot: VariableId,
        build: Expr,
    },
    /// The name of a function, with the template arguments that follow it.
    Routines(Vec<usize>, Vec<types::TemplateArgument>),
    List(Vec<initialisers::Entry>),
}

impl Value {
    fn computed(value: Expr, ty: Ty) -> Self {
        Self { form: Form::Computed(value), ty }
    }

    fn place(place: Place, ty: Ty) -> Self {
        Self { form: Form::Place(place), ty }
    }

    fn void(effects: Expr) -> Self {
        Self::computed(effects, types::Kind::Void.into())
    }

    fn is_null(&self) -> bool {
        matches!(self.form, Form::Computed(Expr::Null | Expr::Integer(0)))
    }

    /// The same object, which may now be moved from.
    fn moved(self) -> Self {
        match self.form {
            Form::Place(place) if !self.ty.is_const => Self { form: Form::Movable(place), ty: self.ty },
            _ => self,
        }
    }
}
