//! The syntax tree. All names are in lower case.

use std::rc::Rc;

use crate::{
    directive::{Construct, Directive},
    program::Span,
};

#[derive(Clone, Debug, PartialEq)]
pub enum Expression {
    /// With its kind. A number that is too large to follow has no value.
    Integer(Option<i64>, Option<Box<Expression>>),
    /// With its kind.
    Real(Box<Expression>),
    Complex(Box<Expression>, Box<Expression>),
    Logical(bool),
    Text,
    Designator(Designator),
    Unary(String, Box<Expression>),
    /// Operators of one precedence with their operands. A long sum is wide and not deep.
    Chain(Box<Expression>, Vec<(String, Expression)>),
    Parenthesised(Box<Expression>),
    /// With whether it names its type.
    Constructor(Vec<Expression>, bool),
    ImpliedDo(Vec<Expression>, Box<Iteration>),
    /// `lower:upper:stride`.
    Range(Box<[Option<Expression>; 3]>),
    /// `*` as a bound, a length, a unit or a format.
    Star,
    /// `..` as the shape of a dummy.
    AnyRank,
    /// `*10` as an argument.
    AlternateReturn(u32),
}

impl Expression {
    pub fn number(value: i64) -> Self {
        Self::Integer(Some(value), None)
    }

    pub fn name(name: &str) -> Self {
        Self::Designator(Designator { name: name.to_owned(), parts: Vec::new() })
    }

    pub fn as_name(&self) -> Option<&str> {
        match self {
            Self::Designator(designator) if designator.parts.is_empty() => Some(&designator.name),
            _ => None,
        }
    }

    /// The lower and the upper bound that this gives to one dimension of an array.
    pub fn as_bounds(&self) -> (Option<&Expression>, Option<&Expression>) {
        let (lower, upper) = match self {
            Self::Range(range) => (range[0].as_ref(), range[1].as_ref()),
            upper => (None, Some(upper)),
        };
        (lower, upper.filter(|upper| !matches!(upper, Self::Star | Self::AnyRank)))
    }

    /// The names that a bound is computed from.
    pub fn add_names<'t>(&'t self, names: &mut Vec<&'t str>) {
        match self {
            Self::Designator(Designator { name, parts }) => {
                names.push(name);
                for part in parts {
                    let Part::Arguments(arguments) = part else { continue };
                    arguments.iter().for_each(|argument| argument.value.add_names(names));
                }
            }
            Self::Unary(_, inner) | Self::Parenthesised(inner) => inner.add_names(names),
            Self::Chain(first, rest) => {
                first.add_names(names);
                rest.iter().for_each(|(_, operand)| operand.add_names(names));
            }
            Self::Range(range) => range.iter().flatten().for_each(|bound| bound.add_names(names)),
            _ => {}
        }
    }
}

/// A variable, a part of one, or a call. Only the declarations tell which.
#[derive(Clone, Debug, PartialEq)]
pub struct Designator {
    pub name: String,
    pub parts: Vec<Part>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Part {
    Arguments(Vec<Argument>),
    Component(String),
    Coindex(Vec<Argument>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Argument {
    pub keyword: Option<String>,
    pub value: Expression,
}

/// The argument with this keyword, or else the one without a keyword at this position.
pub fn find_argument<'t>(arguments: &'t [Argument], position: usize, keyword: &str) -> Option<&'t Expression> {
    let by_position = arguments.get(position).filter(|argument| argument.keyword.is_none());
    let by_keyword = arguments.iter().find(|argument| argument.keyword.as_deref() == Some(keyword));
    by_keyword.or(by_position).map(|argument| &argument.value)
}

#[derive(Clone, Debug, PartialEq)]
pub struct Iteration {
    pub variable: String,
    pub first: Expression,
    pub last: Expression,
    pub step: Option<Expression>,
}

/// The head of `forall` and of `do concurrent`.
#[derive(Clone, Debug)]
pub struct Concurrent {
    pub iterations: Vec<Iteration>,
    pub mask: Option<Expression>,
    /// Each name in `local` or `local_init`, with whether it starts with the outer variable's value.
    pub locals: Vec<(String, bool)>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum TypeSpecifier {
    /// With its kind.
    Integer(Option<Expression>),
    Logical(Option<Expression>),
    Real(Option<Expression>),
    Complex(Option<Expression>),
    /// With its length.
    Character(Option<Expression>),
    /// The name is `*` for `class(*)` and `type(*)`.
    Derived {
        name: String,
        is_polymorphic: bool,
    },
    /// With the name of its interface.
    Procedure(Option<String>),
}

#[derive(Clone, Debug)]
pub struct Attribute {
    pub name: String,
    pub arguments: Vec<Argument>,
}

#[derive(Clone, Debug, Default)]
pub struct Entity {
    pub name: String,
    pub shape: Option<Vec<Argument>>,
    pub is_coarray: bool,
    /// Of a string, as in `name*20`.
    pub length: Option<Expression>,
    /// A value of a `data` statement is not kept, and stands as `Star`.
    pub value: Option<Expression>,
}

#[derive(Clone, Debug)]
pub enum Declaration {
    /// A type declaration. Without a type it is a statement such as `dimension`, `parameter` or `data`.
    Entities {
        specifier: Option<TypeSpecifier>,
        attributes: Vec<Attribute>,
        entities: Vec<Entity>,
    },
    Use(Use),
    /// The ranges of first letters that have each type. Empty for `implicit none`.
    Implicit(Vec<(TypeSpecifier, Vec<(char, char)>)>),
    Common(Vec<(String, Vec<Entity>)>),
    Namelist(Vec<(String, Vec<Entity>)>),
    /// `equivalence`, or Cray pointers.
    Overlay(Vec<Entity>),
    Enumerators(Vec<Entity>),
    Type(Rc<TypeDefinition>),
    Interface(Rc<Interface>),
    /// `import` and `format`.
    WithoutEffect,
}

#[derive(Clone, Debug)]
pub struct Use {
    pub module: String,
    pub is_only: bool,
    /// The local name, and the module's.
    pub names: Vec<(String, String)>,
}

#[derive(Debug, Default)]
pub struct TypeDefinition {
    pub name: String,
    pub attributes: Vec<Attribute>,
    pub components: Vec<(Declaration, Source)>,
    pub bindings: Vec<Binding>,
    /// Whether it has type parameters, or a statement that could not be parsed.
    pub is_unreadable: bool,
}

#[derive(Clone, Debug)]
pub enum Binding {
    Specific { name: String, procedure: String, attributes: Vec<Attribute> },
    Generic { name: String, bindings: Vec<String> },
    Final(Vec<String>),
}

#[derive(Debug, Default)]
pub struct Interface {
    /// A name, or something like `operator(+)`.
    pub generic: Option<String>,
    pub procedures: Vec<String>,
    pub bodies: Vec<Unit>,
}

#[derive(Clone, Debug)]
pub enum Action {
    Assignment(Designator, Expression),
    PointerAssignment(Designator, Expression),
    Call(Designator),
    Allocate(Vec<Argument>),
    Deallocate(Vec<Argument>),
    Nullify(Vec<Argument>),
    InputOutput {
        keyword: &'static str,
        control: Vec<Argument>,
        items: Vec<Expression>,
    },
    /// Goes to one of the labels. A computed `goto` may also go on with the next statement.
    GoTo {
        labels: Vec<u32>,
        selector: Option<Expression>,
        may_go_on: bool,
    },
    Exit(Option<String>),
    Cycle(Option<String>),
    Return(Option<Expression>),
    Stop(Option<Expression>),
    Continue,
    Entry(Header),
    /// A statement that could not be parsed.
    Unreadable,
    /// A directive or a preprocessor line among a module's declarations. The text completes "offlens cannot read ...".
    UnreadableLine(String),
    /// An include file that is not among the files.
    MissingInclude(String),
}

#[derive(Clone, Debug)]
pub enum LoopControl {
    Forever,
    Counted(Iteration),
    While(Expression),
    Concurrent(Concurrent),
}

/// What starts a branch of `if`, `where` or `select`.
#[derive(Clone, Debug)]
pub enum Guard {
    Condition(Expression),
    Case(Vec<Argument>),
    Type(TypeSpecifier),
    Rank,
    Otherwise,
}

#[derive(Clone, Debug)]
pub struct Branch {
    pub guard: Guard,
    pub source: Source,
    pub body: Vec<Node>,
    /// Whether only some builds have it.
    pub is_conditional: bool,
}

/// Where a statement or a construct stands. The text is that of its first statement.
#[derive(Clone, Debug)]
pub struct Source {
    pub span: Span,
    /// As it is written, without blanks, comments and the contents of strings.
    pub text: Rc<str>,
    pub label: Option<u32>,
    /// Whether a line can be put right before it.
    pub starts_line: bool,
    /// Whether a line can be put right after it.
    pub ends_line: bool,
}

#[derive(Clone, Debug)]
pub struct Node {
    pub source: Source,
    /// Of a named construct.
    pub name: Option<String>,
    pub kind: NodeKind,
}

#[derive(Clone, Debug)]
pub enum NodeKind {
    Declaration(Declaration),
    Action(Action),
    /// A one-line `if`, with the text of its condition if that can be copied.
    ShortIf(Expression, Option<Span>, Box<Node>),
    If(Vec<Branch>),
    Where(Vec<Branch>),
    /// With the name that `select type` or `select rank` gives to the selector.
    Select(Option<String>, Expression, Vec<Branch>),
    Do(LoopControl, Vec<Node>),
    Forall(Concurrent, Vec<Node>),
    Associate(Vec<(String, Expression)>, Vec<Node>),
    /// `block` or `critical`.
    Block(Vec<Node>),
    /// The sides of an `#if`. A side that leaves a construct open takes in the lines after `#endif`, which are then
    /// shared by all sides.
    EitherBuild {
        sides: Vec<Vec<Node>>,
        shares_lines: bool,
    },
    Directed(Rc<DirectiveLine>, Vec<Node>),
}

#[derive(Debug)]
pub struct DirectiveLine {
    pub directive: Directive,
    /// The arguments that hold macros, each with what it expands to. That is empty if the build decides it.
    pub expansions: Vec<(String, String)>,
}

impl DirectiveLine {
    pub fn says_where_loops_run(&self) -> bool {
        self.directive.construct() == Some(Construct::Kernel) || self.directive.starts_host_threads()
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum UnitKind {
    #[default]
    Program,
    Module,
    BlockData,
    Subroutine,
    Function,
    /// `module procedure NAME`, whose dummies are declared in its interface.
    SeparateProcedure,
    /// Statements with neither a first line nor an `end`, such as an include file that nothing includes.
    Fragment,
}

#[derive(Clone, Debug, Default)]
pub struct Header {
    pub kind: UnitKind,
    pub name: String,
    /// The module or the submodule that a submodule extends.
    pub parent: Option<String>,
    /// An alternate return is `*`.
    pub dummies: Vec<String>,
    pub result: Option<String>,
    pub result_type: Option<TypeSpecifier>,
    /// Such as `pure` and `elemental`.
    pub prefixes: Vec<&'static str>,
}

#[derive(Debug)]
pub struct Unit {
    pub header: Header,
    /// The span runs through its `end`.
    pub source: Source,
    /// If there is a `fault`, only the declarations.
    pub body: Vec<Node>,
    pub contained: Vec<Unit>,
    pub fault: Option<Fault>,
}

/// Why a whole routine cannot be read.
#[derive(Clone, Debug)]
pub struct Fault {
    /// Completes "offlens cannot read ...". `None` for constructs that nest too deeply.
    pub what: Option<String>,
    pub span: Span,
}

impl Fault {
    pub fn new(what: &str, span: Span) -> Self {
        Self { what: Some(what.to_owned()), span }
    }
}
