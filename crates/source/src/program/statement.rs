//! Statements and control flow.

use super::{Expr, Label, Place, ScopeId, Span, StatementId, VariableId};
use crate::directive::{Construct, Directive, ItemRole};

pub type Block = Vec<Statement>;

#[derive(Clone, Debug, PartialEq)]
pub struct Statement {
    pub id: StatementId,
    /// All of it: with the directives that apply to it, and through its `;`, `}`, `end do` or end directive.
    pub span: Span,
    pub scope: ScopeId,
    pub slot: Slot,
    pub kind: StatementKind,
}

/// How a directive can be put right before or after a statement, so that it runs exactly when the statement does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    /// It is one of a list of statements. In Fortran it also has its lines to itself, and no label.
    InList,
    /// It is the body of a C `if`, `else`, loop or data construct, without braces.
    WithoutBraces,
    /// It is the action of a one-line Fortran `if`, which is itself `InList`. This is the text of the condition.
    AfterCondition(Span),
    /// It cannot: it comes from a macro, is made up by the front end, is a declaration in Fortran, follows a C label
    /// directly, or is the body of a loop directive. Where one statement of the source is lowered to several, they are
    /// `Fixed` inside one `Block` that has the slot.
    Fixed,
}

#[derive(Clone, Debug, PartialEq)]
pub enum StatementKind {
    Evaluate(Expr),
    /// Starts a variable's life with no value, and evaluates the bounds in its type. Then evaluates `initialise`, which
    /// assigns or binds it. Fortran's dummy arrays are declared too, after the scalars that their bounds use.
    Declare {
        variable: VariableId,
        initialise: Option<Expr>,
    },
    Block(Block),
    /// Also `switch`, `select case` and `where`, with conditions that are not followed where need be. The braces of a
    /// branch or of a loop's body are not a `Block` of their own.
    If {
        condition: Expr,
        then: Block,
        otherwise: Block,
    },
    /// The sides of an `#if` that the given macros do not decide, with an empty one for a missing `#else`. The span runs
    /// from `#if` through `#endif`.
    EitherBuild(Vec<Block>),
    Loop(Box<Loop>),
    /// `break`, `continue`, `exit`, `cycle` and `goto`. A label that is not a loop's is a `Landing` in this list of
    /// statements or in one around it.
    Jump(Label),
    Landing(Label),
    Return(Option<Expr>),
    /// Ends the program.
    Stop,
    Throw,
    Try {
        body: Block,
        handlers: Vec<Block>,
    },
    Offload(Box<Offload>),
    /// Any other OpenMP or OpenACC directive, with the statements that it applies to.
    Directed {
        directive: Box<Directive>,
        body: Block,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub struct Loop {
    /// The first part of a C `for`, unless `counter` stands for it.
    pub start: Block,
    /// A Fortran `do` with a variable, or a C `for` that only counts: its body changes neither the variable nor, by name,
    /// what the limit is computed from. Such a loop has no `condition` and no `advance`.
    pub counter: Option<Counter>,
    pub condition: Option<Expr>,
    /// Whether the condition is first tested after the body.
    pub tests_last: bool,
    pub body: Block,
    pub advance: Option<Expr>,
    /// Where `continue` and `cycle` go.
    pub next: Label,
    /// Where `break` and `exit` go.
    pub end: Label,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Counter {
    pub variable: VariableId,
    pub first: Expr,
    /// The last value that it may take: `n - 1` for `i < n`.
    pub last: Expr,
    pub step: Expr,
    /// True in C, where `last` is evaluated before every pass.
    pub rereads_last: bool,
}

/// A kernel, or a directive that maps or copies data.
#[derive(Clone, Debug, PartialEq)]
pub struct Offload {
    pub construct: Construct,
    pub directive: Directive,
    pub items: Vec<Item>,
    /// Of its `if` clause.
    pub condition: Option<Expr>,
    /// The arguments of other clauses that the CPU evaluates, such as `num_teams`.
    pub operands: Vec<Expr>,
    pub body: Block,
}

/// One variable or section in a clause.
#[derive(Clone, Debug, PartialEq)]
pub struct Item {
    /// `None` if it could not be lowered.
    pub place: Option<Place>,
    pub role: ItemRole,
    /// Indexes the directive's clauses.
    pub clause: usize,
    /// Indexes that clause's arguments.
    pub argument: usize,
}
