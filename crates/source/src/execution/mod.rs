//! Runs a program on symbols, and records what it does to its arrays.
//!
//! The run starts at the main program and goes into every call, so a dummy argument is simply the array that was passed.
//! It takes both sides of a branch and joins their values. It repeats a loop's body until the values at its head cover
//! every pass. Integers are polynomials, which tells whether two sections are the same. Pointers are sets of objects.
//! The result is a [`Trace`], in which each statement keeps the values before and after it, so that a directive that
//! a patch adds can be evaluated there.

mod accesses;
mod arrays;
mod calls;
mod cells;
mod copying;
mod directed;
mod expressions;
mod flattening;
mod loops;
pub mod memory;
mod offload;
mod outside;
mod places;
mod roots;
pub mod routines;
mod statements;
pub mod store;
pub mod trace;
pub mod values;

use memory::{CallChain, CellId, Memory};
use offlens_model::program::{Assumption, Remark, SourceLocation};
pub use places::plain_type;
use routines::Routines;
use rustc_hash::{FxHashMap, FxHashSet};
use store::Store;
use trace::{Destination, NodeId, NodeKind, Trace};
use values::{Symbol, Symbols, Time, Value};

use crate::program::{Expr, FileId, FunctionId, Label, Program, Span, StatementId, VariableId};

/// How code that is not among the files is taken to behave.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stance {
    /// It touches only its arguments, and passes arrays that do not overlap. This finds patches.
    Trusting,
    /// It does anything that it could. A patch that holds here is safe.
    Doubting,
}

pub struct Machine<'p> {
    pub program: &'p Program,
    routines: &'p Routines,
    stance: Stance,
    pub symbols: Symbols,
    pub memory: Memory,
    pub trace: Trace<'p>,
    pub notes: Notes<'p>,

    store: Store,
    is_reachable: bool,
    /// The finished nodes that no other node holds yet.
    emitted: Vec<NodeId>,
    /// The values that jumps bring to places that the run has not come to yet.
    pending: FxHashMap<Destination, Store>,
    frames: Vec<Frame>,
    calls: CallChain,
    call_chains: FxHashMap<(CallChain, usize), CallChain>,
    /// The statement that is running.
    at: Span,
    depth: usize,
    work_left: u64,
    /// When each of the loops that are running began, the outermost first.
    loop_starts: Vec<Time>,
    /// The cells that a loop changed the last time that it ran, to spare a pass the next time.
    changed_by_loop: FxHashMap<(Label, CallChain), Vec<(CellId, Value)>>,
    handlers: Vec<Destination>,
    exposed_to_macros: FxHashSet<FunctionId>,
    has_callbacks: bool,
    is_on_device: bool,
    is_in_host_threads: bool,
    /// Whether a data directive maps an integer, so that a kernel may see another value than the CPU.
    has_mapped_integers: bool,
    /// The values of cells that nothing has written, by the time since when that is so.
    unwritten: FxHashMap<(CellId, Time), Value>,
    /// The choice of a pointer that is loaded through another, by that one's choice and by the entries that are read.
    choices_through: FxHashMap<(Symbol, Vec<WrittenCell>), Option<Symbol>>,
}

/// A cell, and when it got the value that it has.
type WrittenCell = (CellId, Time);

struct Frame {
    function: FunctionId,
    returned: Option<Value>,
    /// Whether its callers are not given.
    is_root: bool,
}

/// What a run learns besides the trace.
#[derive(Default)]
pub struct Notes<'p> {
    /// Statements that ran at least once without a node of their own, so that a directive beside them cannot be checked.
    pub untraced_statements: FxHashSet<StatementId>,
    /// The same for whole routines.
    pub untraced_functions: FxHashSet<FunctionId>,
    pub visited: FxHashSet<FunctionId>,
    /// The routines that the run started from.
    pub roots: Vec<FunctionId>,
    /// One for each routine or piece of code whose effects are not known.
    pub outside_code: Vec<Assumption>,
    pub remarks: Vec<Remark>,
    remarked_directives: FxHashSet<SourceLocation>,
    /// Where the run gave up. The trace then proves nothing.
    pub gave_up: Option<Span>,
    /// Some expressions that each integer variable was set to, and some that gave each array its size.
    pub origins: FxHashMap<VariableId, Vec<&'p Expr>>,
    pub size_origins: FxHashMap<memory::ObjectId, Vec<&'p Expr>>,
    /// The cells that have held each symbol, in order.
    pub holders_of_symbol: FxHashMap<Symbol, Vec<CellId>>,
    /// The first cell whose value was just that symbol.
    pub name_of_symbol: FxHashMap<Symbol, CellId>,
    /// Whether code that is not known may call the routines that are.
    pub is_open: bool,
}

/// A point to which the trace can be wound back, or from which its nodes are gathered.
#[derive(Clone, Copy)]
struct Mark {
    emitted: usize,
    nodes: usize,
}

/// The statements that a run may execute for each one in the source, and besides. Judged: real programs need under ten.
const WORK_PER_STATEMENT: u64 = 30;
const WORK_ALLOWANCE: u64 = 500_000;

impl<'p> Machine<'p> {
    fn new(program: &'p Program, routines: &'p Routines, stance: Stance) -> Self {
        Self {
            program,
            routines,
            stance,
            symbols: Symbols::default(),
            memory: Memory::new(),
            trace: Trace::default(),
            notes: Notes::default(),
            store: Store::default(),
            is_reachable: true,
            emitted: Vec::new(),
            pending: FxHashMap::default(),
            frames: Vec::new(),
            calls: CallChain::default(),
            call_chains: FxHashMap::default(),
            at: Span { file: FileId(0), start: 0, end: 0, line: 1 },
            depth: 0,
            work_left: WORK_ALLOWANCE + WORK_PER_STATEMENT * program.statement_count() as u64,
            loop_starts: Vec::new(),
            changed_by_loop: FxHashMap::default(),
            handlers: Vec::new(),
            exposed_to_macros: FxHashSet::default(),
            has_callbacks: false,
            is_on_device: false,
            is_in_host_threads: false,
            has_mapped_integers: false,
            unwritten: FxHashMap::default(),
            choices_through: FxHashMap::default(),
        }
    }

    /// Evaluates something with the values that a statement saw, and leaves the trace as it is.
    pub fn peek<T>(&mut self, store: &Store, evaluate: impl FnOnce(&mut Self) -> T) -> T {
        let mark = self.mark();
        let own = std::mem::replace(&mut self.store, store.clone());
        self.is_reachable = true;
        let result = evaluate(self);
        self.store = own;
        self.rewind(mark);
        result
    }

    fn mark(&self) -> Mark {
        Mark { emitted: self.emitted.len(), nodes: self.trace.nodes.len() }
    }

    fn rewind(&mut self, mark: Mark) {
        self.emitted.truncate(mark.emitted);
        self.trace.nodes.truncate(mark.nodes);
    }

    fn has_emitted_since(&self, mark: Mark) -> bool {
        self.emitted.len() > mark.emitted
    }

    fn emit(&mut self, kind: NodeKind<'p>) {
        self.gather(self.mark(), kind);
    }

    /// Makes the nodes since `mark` the children of a new one.
    fn gather(&mut self, mark: Mark, kind: NodeKind<'p>) {
        let children = self.emitted.split_off(mark.emitted);
        let node = self.trace.add(kind, children);
        self.emitted.push(node);
    }

    fn function(&self) -> FunctionId {
        self.frames.last().map_or(FunctionId(0), |frame| frame.function)
    }

    /// The earliest moment that can come after this one: in a loop, all of the loop may run again.
    fn earliest_future(&mut self) -> Time {
        let now = self.symbols.now();
        self.loop_starts.first().copied().unwrap_or(now)
    }
}
