//! Turns the statements of declared units into the small language.

mod arguments;
mod assignments;
mod calls;
mod candidates;
mod constructs;
mod declarations;
mod directives;
mod expressions;
mod input_output;
mod loops;
mod memory;
mod methods;
mod places;
mod statements;
mod value;

pub use arguments::Actual;
pub use assignments::upper_bound;
use offlens_model::program::RemarkKind;
use rustc_hash::{FxHashMap, FxHashSet};
pub use value::{Located, Resolved, Value, after, any_scalar, assign, binary, in_sequence, touch};

use super::{
    names::{Declared, Declarer, Names, NamespaceId, NamespaceKind, Symbol},
    remark,
    syntax::tree::{Fault, Source, Unit, UnitKind},
};
use crate::program::{
    Block, Expr, Label, Lifetime, MAX_NESTING, Program, Slot, Statement, StatementKind, Type, VariableId,
};

/// Lowers one unit.
pub struct Lowerer<'a> {
    pub program: &'a mut Program,
    pub names: &'a mut Names,
    /// That of the innermost construct, and that of the unit.
    namespace: NamespaceId,
    unit_namespace: NamespaceId,
    routine_name: String,
    /// The statement that is being lowered.
    source: Source,
    /// The statement labels of each list around it.
    labels: Vec<FxHashMap<u32, Label>>,
    /// Where each `entry` starts.
    entry_labels: FxHashMap<String, Label>,
    open_constructs: Vec<OpenConstruct>,
    depth: usize,
    /// How many calls and subscripts stand around the present expression.
    designator_depth: usize,
    /// How many kernels and loop directives stand around the present statement.
    directive_depth: usize,
    /// Counts what may have an effect, so that it shows whether an expression can be evaluated twice.
    effect_count: usize,
    /// Whether no directive can be added or changed here.
    is_frozen: bool,
    /// Whether a `final` procedure runs when the routine returns.
    finalises_on_return: bool,
    /// The local variables that no statement declares.
    implicit_variables: Vec<VariableId>,
    /// The types that a `declare mapper` names.
    mapped_types: Vec<String>,
    fault: Option<Fault>,
}

/// What `exit` and `cycle` may name.
struct OpenConstruct {
    name: Option<String>,
    /// Only a loop has one.
    next: Option<Label>,
    end: Label,
    is_left: bool,
}

/// A host must come before the routines that it contains.
pub fn lower_units(program: &mut Program, names: &mut Names, units: &[(&Unit, Declared)]) {
    let mut mapped_types = FxHashSet::default();
    for (unit, declared) in units {
        let mut lowerer = Lowerer {
            program,
            names,
            namespace: declared.namespace,
            unit_namespace: declared.namespace,
            routine_name: unit.header.name.clone(),
            source: unit.source.clone(),
            labels: Vec::new(),
            entry_labels: FxHashMap::default(),
            open_constructs: Vec::new(),
            depth: 0,
            designator_depth: 0,
            directive_depth: 0,
            effect_count: 0,
            is_frozen: false,
            finalises_on_return: false,
            implicit_variables: Vec::new(),
            mapped_types: Vec::new(),
            fault: unit.fault.clone().or(declared.fault.clone()),
        };
        if matches!(unit.header.kind, UnitKind::Module | UnitKind::BlockData) {
            lowerer.module(unit, declared);
        } else {
            lowerer.routine(unit, declared);
        }
        mapped_types.extend(lowerer.mapped_types);
    }
    directives::mark_mapped_types(program, &mapped_types);
}

impl Lowerer<'_> {
    fn module(&mut self, unit: &Unit, declared: &Declared) {
        self.declarations(declared, &[]);
        self.module_statements(&unit.body, declared);
    }

    fn routine(&mut self, unit: &Unit, declared: &Declared) {
        let Some(&(_, first_function)) = declared.entries.first() else { return };
        self.routine_name = self.program[first_function].name.clone();

        self.apply_declarative_directives(&unit.body, Some(first_function));
        let statement_functions = self.statement_functions(&unit.body);
        for (index, &(header, function)) in declared.entries.iter().enumerate() {
            self.source = unit.source.clone();
            let parameters = self.program[function].parameters.clone();
            let mut body =
                if index == 0 { self.declarations(declared, &parameters) } else { self.locals(declared, &parameters) };
            self.entry_labels =
                declared.entries[1..].iter().map(|(entry, _)| (entry.name.clone(), self.program.new_label())).collect();
            if let Some(&label) = self.entry_labels.get(&header.name) {
                body.push(self.fixed(StatementKind::Jump(label)));
            }
            body.extend(self.block(&unit.body[statement_functions..]));
            self.source = unit.source.clone();
            body.extend(self.finalisers().map(|kind| self.fixed(kind)));
            let implicit = self.implicit_variables.clone().into_iter();
            let declarations: Block =
                implicit.map(|variable| self.fixed(StatementKind::Declare { variable, initialise: None })).collect();
            self.program[function].body = declarations.into_iter().chain(body).collect();
        }
        if let Some(fault) = self.fault.take() {
            self.give_up(fault, unit, declared);
        }
    }

    /// Replaces the routine's body by one statement with unknown effects.
    fn give_up(&mut self, fault: Fault, unit: &Unit, declared: &Declared) {
        let kind = fault.what.clone().map_or(RemarkKind::NestedTooDeeply, RemarkKind::Unreadable);
        remark(self.program, fault.span, Some(&self.routine_name), kind);
        let what = fault.what.unwrap_or("code that is nested too deeply".to_owned());
        (self.namespace, self.source) = (self.unit_namespace, unit.source.clone());
        let variables = self.variables_in_reach(|_| true);
        for &(_, function) in &declared.entries {
            let is_known = |variable: &&VariableId| {
                self.program[function].parameters.contains(variable)
                    || !declared.variables.iter().any(|owned| {
                        owned.variable.id == **variable && self.program[**variable].lifetime == Lifetime::Local
                    })
            };
            let variables = variables.iter().filter(is_known).copied().collect();
            let unreadable = Expr::Unreadable { what: what.clone(), variables, span: fault.span };
            self.program[function].body = vec![self.fixed(StatementKind::Evaluate(unreadable))];
        }
    }

    /// Makes the whole routine unreadable.
    fn fail(&mut self, what: &str) {
        self.fault.get_or_insert(Fault::new(what, self.source.span));
    }

    /// Stands for any part of the present statement. `what` completes "offlens cannot read ...".
    pub fn unreadable(&mut self, what: &str) -> Expr {
        remark(self.program, self.source.span, Some(&self.routine_name), RemarkKind::Unreadable(what.to_owned()));
        self.unknown_effects(what)
    }

    /// The same, where the cause has its remark already.
    fn unknown_effects(&mut self, what: &str) -> Expr {
        self.effect_count += 1;
        // A statement function, a namelist or an internal procedure uses variables that the statement does not name.
        let text = self.source.text.to_ascii_lowercase();
        let mut symbols = self.routine_namespaces().flat_map(|level| &self.names[level].symbols);
        let is_indirect =
            |symbol: &Symbol| matches!(symbol, Symbol::Procedure(_) | Symbol::Generic(..) | Symbol::Namelist(..));
        let reaches_all = text.is_empty()
            || symbols.any(|(name, symbols)| symbols.iter().any(is_indirect) && text.contains(name.as_str()));
        let variables = self.variables_in_reach(|name| reaches_all || text.contains(name));
        Expr::Unreadable { what: what.to_owned(), variables, span: self.source.span }
    }

    /// The namespaces around the statement, up to that of the outermost routine.
    fn routine_namespaces(&self) -> impl Iterator<Item = NamespaceId> {
        let is_in_routine =
            |level: &NamespaceId| !matches!(self.names[*level].kind, NamespaceKind::Module | NamespaceKind::File);
        self.names.outwards(self.namespace).take_while(is_in_routine)
    }

    fn variables_in_reach(&self, is_wanted: impl Fn(&str) -> bool) -> Vec<VariableId> {
        let symbols = self.routine_namespaces().flat_map(|level| &self.names[level].symbols);
        let variable = |symbol: &Symbol| if let Symbol::Variable(variable) = symbol { Some(variable.id) } else { None };
        let mut variables: Vec<_> =
            symbols.filter(|(name, _)| is_wanted(name)).flat_map(|(_, symbols)| symbols).filter_map(variable).collect();
        variables.sort_unstable();
        variables
    }

    fn declarer(&mut self) -> Declarer<'_> {
        Declarer { program: self.program, names: self.names }
    }

    fn temporary(&mut self, ty: Type) -> VariableId {
        let span = self.source.span;
        self.declarer().add_variable(String::new(), ty, Lifetime::Local, span)
    }

    /// A statement that the front end makes up, at the place of the present one.
    fn fixed(&mut self, kind: StatementKind) -> Statement {
        let (id, scope) = (self.program.new_statement_id(), self.names[self.namespace].scope);
        Statement { id, span: self.source.span, scope, slot: Slot::Fixed, kind }
    }

    fn evaluation(&mut self, expr: Expr) -> Statement {
        self.fixed(StatementKind::Evaluate(expr))
    }

    /// Runs a statement in the middle of an expression.
    pub fn embedded(&mut self, kind: StatementKind) -> Expr {
        self.effect_count += 1;
        Expr::Statements(vec![self.fixed(kind)])
    }

    /// Lowers something that the small language nests so many levels deeper. `None` if that is too deep.
    fn nested<T>(&mut self, levels: usize, lower: impl FnOnce(&mut Self) -> T) -> Option<T> {
        if self.depth + levels > MAX_NESTING {
            self.fault.get_or_insert(Fault { what: None, span: self.source.span });
            return None;
        }
        self.depth += levels;
        let lowered = lower(self);
        self.depth -= levels;
        Some(lowered)
    }

    /// Lowers something in a namespace of its own.
    fn in_construct<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.namespace;
        self.namespace =
            self.names.add_namespace(self.program, NamespaceKind::Construct, self.names[outer].file, Some(outer));
        let lowered = lower(self);
        self.namespace = outer;
        lowered
    }

    fn freezing<T>(&mut self, freezes: bool, lower: impl FnOnce(&mut Self) -> T) -> T {
        let was_frozen = self.is_frozen;
        self.is_frozen |= freezes;
        let lowered = lower(self);
        self.is_frozen = was_frozen;
        lowered
    }
}
