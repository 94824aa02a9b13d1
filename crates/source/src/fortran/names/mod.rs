//! What the names of a program mean: its namespaces, procedures and derived types.

mod constant;
mod declare;
mod derived;
mod drafts;
mod lookup;
mod scopes;
mod symbol;
mod variables;

use std::{cell::RefCell, rc::Rc};

pub use declare::{Declared, Declarer};
pub use derived::{DerivedType, Passed};
pub use drafts::{flattened, is_specification, may_be_specification, written_name};
pub use lookup::Meaning;
use rustc_hash::{FxHashMap, FxHashSet};
pub use symbol::{Base, Dummy, Holder, Object, Procedure, ProcedureId, Signature, Symbol, TypeId, Variable};
pub use variables::Owned;

use super::syntax::{tree::TypeSpecifier, usual_spelling};
use crate::program::{FileId, Program, Scope, ScopeId, VariableId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct NamespaceId(usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NamespaceKind {
    /// Holds the constants that stand for a file's macros.
    File,
    Module,
    MainProgram,
    Routine,
    /// `block`, `associate`, or a loop with indices of its own.
    Construct,
}

pub struct Namespace {
    pub kind: NamespaceKind,
    pub file: FileId,
    pub host: Option<NamespaceId>,
    pub scope: ScopeId,
    pub symbols: FxHashMap<String, Vec<Symbol>>,
    /// Whether it has a `save` without a list.
    pub saves_all: bool,
    /// Whether it has declarations that could not be read, so that any name may be one of them.
    pub has_unknown_names: bool,
    /// Names that only some builds declare.
    conditional_names: FxHashSet<String>,
    /// The modules that are used without `only`.
    whole_imports: Vec<Import>,
    /// For each name in the list of a `use`, the module and its name there.
    listed_imports: FxHashMap<String, Vec<(Import, String)>>,
    /// A module with one of its names that goes by another here.
    renamed: FxHashSet<(String, String)>,
    is_private_by_default: bool,
    /// Whether a name is public, if it is said to be public or private.
    stated_access: FxHashMap<String, bool>,
    implicit_rules: Vec<(TypeSpecifier, Vec<(char, char)>)>,
    is_implicit_none: bool,
    /// What has been found through `use` so far.
    imported: RefCell<FxHashMap<String, Meaning>>,
}

#[derive(Clone)]
struct Import {
    module: String,
    /// Empty if it is not among the files. There are several if the files define it more than once.
    namespaces: Rc<[NamespaceId]>,
    is_conditional: bool,
}

#[derive(Default)]
pub struct Names {
    namespaces: Vec<Namespace>,
    pub procedures: Vec<Procedure>,
    pub types: Vec<DerivedType>,
    modules: FxHashMap<String, Vec<(FileId, NamespaceId)>>,
    /// The bodies of the procedures that stand in no module, and of those in submodules.
    bodies: FxHashMap<String, Vec<(FileId, ProcedureId)>>,
    common_blocks: FxHashMap<String, Vec<variables::CommonLayout>>,
    /// The generic names with parentheses, such as `operator(+)`, that any interface or type defines.
    pub defined_operators: FxHashSet<String>,
    /// One for each name that may come from a module that is not among the files.
    foreign_variables: FxHashMap<String, VariableId>,
    pub main_program_count: usize,
    pub offloads_do_concurrent: bool,
}

/// The spelling under which a generic name is kept: `operator(==)` for `operator(.eq.)`.
pub fn generic_key(name: &str) -> String {
    match name.strip_prefix("operator(").and_then(|rest| rest.strip_suffix(')')) {
        Some(operator) => format!("operator({})", usual_spelling(operator)),
        None => name.to_owned(),
    }
}

impl std::ops::Index<NamespaceId> for Names {
    type Output = Namespace;
    fn index(&self, id: NamespaceId) -> &Namespace {
        &self.namespaces[id.0]
    }
}

impl std::ops::IndexMut<NamespaceId> for Names {
    fn index_mut(&mut self, id: NamespaceId) -> &mut Namespace {
        &mut self.namespaces[id.0]
    }
}

fn new_scope(program: &mut Program) -> ScopeId {
    program.scopes.push(Scope::default());
    ScopeId(program.scopes.len() as u32 - 1)
}

impl Names {
    pub fn add_namespace(
        &mut self,
        program: &mut Program,
        kind: NamespaceKind,
        file: FileId,
        host: Option<NamespaceId>,
    ) -> NamespaceId {
        self.namespaces.push(Namespace {
            kind,
            file,
            host,
            scope: new_scope(program),
            symbols: FxHashMap::default(),
            saves_all: false,
            has_unknown_names: false,
            conditional_names: FxHashSet::default(),
            whole_imports: Vec::new(),
            listed_imports: FxHashMap::default(),
            renamed: FxHashSet::default(),
            is_private_by_default: false,
            stated_access: FxHashMap::default(),
            implicit_rules: Vec::new(),
            is_implicit_none: false,
            imported: RefCell::default(),
        });
        NamespaceId(self.namespaces.len() - 1)
    }

    pub fn add_symbol(&mut self, namespace: NamespaceId, name: &str, symbol: Symbol) {
        self[namespace].symbols.entry(name.to_owned()).or_default().push(symbol);
    }

    /// This namespace and those around it, from the inside out.
    pub fn outwards(&self, namespace: NamespaceId) -> impl Iterator<Item = NamespaceId> {
        std::iter::successors(Some(namespace), |&inner| self[inner].host)
    }

    /// The bodies that a call of an external procedure may reach from a file.
    pub fn bodies_named(&self, name: &str, from: FileId, program: &Program) -> Vec<ProcedureId> {
        self.bodies.get(name).map_or(Vec::new(), |bodies| self.linked_with(bodies, from, program))
    }

    /// Of several definitions of one name, those that a build may join with this file. Where the files hold several
    /// programs, these are the ones in the nearest directory.
    fn linked_with<T: Copy>(&self, definitions: &[(FileId, T)], from: FileId, program: &Program) -> Vec<T> {
        let directories = |file: FileId| {
            let path = &program[file].path;
            path[..path.rfind(['/', '\\']).map_or(0, |slash| slash + 1)].split(['/', '\\'])
        };
        let nearness = |file: FileId| match self.main_program_count {
            _ if file == from => usize::MAX,
            0 | 1 => 0,
            _ => directories(file).zip(directories(from)).take_while(|(theirs, ours)| theirs == ours).count(),
        };
        let nearest = definitions.iter().map(|(file, _)| nearness(*file)).max();
        definitions.iter().filter(|(file, _)| Some(nearness(*file)) == nearest).map(|(_, found)| *found).collect()
    }
}

impl Namespace {
    fn is_public(&self, name: &str) -> bool {
        self.stated_access.get(name).copied().unwrap_or(!self.is_private_by_default)
    }
}
