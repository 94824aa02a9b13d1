//! What a directive applies to, what it declares, and how it changes the rules for copies.

use offlens_model::ProgrammingModel;

use super::{Argument, Clause, Construct, Directive, ItemRole, vocabulary::EXTENSION_PREFIX};
use crate::program::Syntax;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Applies {
    /// It does not run. [`Directive::declaration`] says what it declares.
    Declaration,
    /// It is a statement by itself.
    Nothing,
    /// In Fortran an end directive may follow the loop.
    NextLoop,
    /// In Fortran an end directive may follow the statement.
    NextStatement,
    /// All statements up to its end directive, which may be left out after a single `block` construct. Only in Fortran.
    UntilEnd,
    /// It is an end directive. Only in Fortran.
    End,
}

/// Names are as they are written, and a common block is `/name/`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Declaration {
    /// These variables or routines have a copy on the GPU: `declare target` and `acc declare`.
    OnDevice(Vec<String>),
    /// The same holds for all that is declared up to [`Declaration::EndOnDevice`].
    BeginOnDevice,
    EndOnDevice,
    /// A routine is compiled for the GPU. Without a name it is the next one in C, and the enclosing one in Fortran.
    Routine(Option<String>),
    ThreadPrivate(Vec<String>),
    /// A `requires` that makes the CPU and the GPU share their memory.
    SharedMemory,
    /// Mapping a value of this type may map other memory too.
    Mapper {
        type_name: String,
    },
    /// This routine may be called in place of the next one in C, or of the enclosing one in Fortran.
    Variant(String),
    Other,
}

impl Directive {
    pub fn has_word(&self, word: &str) -> bool {
        self.words.iter().any(|own| own == word)
    }

    pub fn clause(&self, name: &str) -> Option<&Clause> {
        self.clauses.iter().find(|clause| clause.name == name)
    }

    pub fn has_clause(&self, name: &str) -> bool {
        self.clause(name).is_some()
    }

    fn word_list(&self) -> Vec<&str> {
        self.words.iter().map(String::as_str).collect()
    }

    fn is_openmp(&self) -> bool {
        self.model == ProgrammingModel::OpenMp
    }

    pub fn construct(&self) -> Option<Construct> {
        let words = self.word_list();
        let words = if self.is_openmp() { words.strip_prefix(&["target"])? } else { &words };
        match words {
            ["data"] => Some(Construct::DataRegion),
            ["enter", "data"] => Some(Construct::EnterData),
            ["exit", "data"] => Some(Construct::ExitData),
            ["update"] => Some(Construct::Update),
            ["host_data"] => Some(Construct::HostData),
            ["parallel" | "kernels" | "serial", ..] => Some(Construct::Kernel),
            _ if self.is_openmp() => Some(Construct::Kernel),
            _ => None,
        }
    }

    #[rustfmt::skip]
    pub fn applies_to(&self, syntax: Syntax) -> Applies {
        let block = if syntax.is_fortran() { Applies::UntilEnd } else { Applies::NextStatement };
        match self.word_list()[..] {
            ["end", "declare" | "assumes", ..] => Applies::Declaration,
            ["end", ..] if syntax.is_fortran() => Applies::End,
            ["end" | "begin" | "declare", ..]
            | ["allocate" | "assumes" | "groupprivate" | "requires" | "routine" | "threadprivate"]
            | ["error" | "nothing"] => Applies::Declaration,
            [.., "enter" | "exit", "data"] | [.., "update"] | ["cancellation", "point"] | ["task", "iteration"]
            | ["barrier" | "cancel" | "depobj" | "flush" | "interop" | "scan" | "taskwait" | "taskyield"]
            | ["cache" | "init" | "set" | "shutdown" | "wait"] => Applies::Nothing,
            ["ordered"] if self.has_clause("depend") || self.has_clause("doacross") => Applies::Nothing,
            ["section"] if syntax.is_fortran() => Applies::Nothing,
            ["atomic"] if self.has_clause("capture") => block,
            ["atomic" | "allocators" | "dispatch"] => Applies::NextStatement,
            [.., "for" | "do" | "simd" | "loop" | "distribute" | "taskloop"]
            | ["interchange" | "reverse" | "split" | "stripe" | "tile" | "unroll"] => Applies::NextLoop,
            _ => block,
        }
    }

    /// Whether this is the end directive of `opening`. Compilers take `end parallel` for `end parallel loop` in OpenACC,
    /// but only a front end knows whether a `parallel` region is open too.
    pub fn closes(&self, opening: &Directive) -> bool {
        let Some((first, name)) = self.words.split_first() else { return false };
        self.model == opening.model && first == "end" && name == opening.words
    }

    /// Takes over the clauses that Fortran puts on an end directive. A directive that gains one is not edited.
    pub fn absorb_end(&mut self, end: Directive) {
        for clause in end.clauses {
            if matches!(clause.name.as_str(), "nowait" | "copyprivate") {
                self.clauses.push(clause);
                self.is_editable = false;
            }
        }
    }

    pub fn declaration(&self, syntax: Syntax) -> Option<Declaration> {
        if self.applies_to(syntax) != Applies::Declaration {
            return None;
        }
        let first_argument = |name| self.clause(name).and_then(|clause| clause.arguments.first());
        let names = self.listed_names();
        Some(match self.word_list()[..] {
            ["declare"] => Declaration::OnDevice(names),
            ["declare", "target"] if !names.is_empty() => Declaration::OnDevice(names),
            ["declare", "target"] if syntax.is_fortran() => Declaration::Routine(None),
            ["declare", "target"] | ["begin", "declare", "target"] => Declaration::BeginOnDevice,
            ["end", "declare", "target"] => Declaration::EndOnDevice,
            ["routine"] => Declaration::Routine(first_argument("routine").map(|name| name.text.clone())),
            ["threadprivate" | "groupprivate"] => Declaration::ThreadPrivate(names),
            ["requires"] if self.has_clause("unified_shared_memory") || self.has_clause("self_maps") => {
                Declaration::SharedMemory
            }
            ["declare", "mapper"] => {
                Declaration::Mapper { type_name: first_argument("mapper").map(mapped_type).unwrap_or_default() }
            }
            ["declare", "variant"] => {
                Declaration::Variant(first_argument("variant").map(|name| name.text.clone()).unwrap_or_default())
            }
            _ => Declaration::Other,
        })
    }

    fn listed_names(&self) -> Vec<String> {
        let lists = self.clauses.iter().filter(|clause| !matches!(clause.name.as_str(), "device_type" | "indirect"));
        let name = |argument: &Argument| {
            let end = argument.text.find(['[', '(', '%', '.', '-']).unwrap_or(argument.text.len());
            argument.text[..end].replace([' ', '\t'], "")
        };
        lists.flat_map(|clause| &clause.arguments).map(name).collect()
    }

    /// Whether the CPU may go on before the directive's work is done, or the work waits for a task.
    pub fn is_asynchronous(&self) -> bool {
        ["nowait", "async", "depend"].into_iter().any(|name| self.has_clause(name))
    }

    /// The first clause, or modifier of one, whose effect on data is not followed.
    pub fn unsupported_clause(&self) -> Option<&str> {
        for clause in &self.clauses {
            let is_unsupported = match clause.name.as_str() {
                "device" => self.is_openmp(),
                "self" => self.construct() != Some(Construct::Update),
                "default" => !self.is_openmp() && self.construct() != Some(Construct::Kernel),
                "defaultmap" => !is_followed_default(clause),
                "device_num" | "device_type" | "dtype" | "uses_allocators" => true,
                "depend" => false,
                name => name.starts_with(EXTENSION_PREFIX) || self.role_of(clause) == Some(ItemRole::Other),
            };
            if is_unsupported {
                let special = |name: &&str| clause.modifiers.iter().any(|modifier| modifier.starts_with(name));
                return Some(["mapper", "iterator"].into_iter().find(special).unwrap_or(&clause.name));
            }
        }
        None
    }

    /// Whether arrays that no clause names must be on the GPU already.
    pub fn has_default_present(&self) -> bool {
        let is_present =
            |clause: &Clause| clause.arguments.iter().any(|word| word.text.eq_ignore_ascii_case("present"));
        self.clause("default").is_some_and(is_present)
            || self.default_maps().any(|(behaviour, category)| behaviour == "present" && category != "scalar")
    }

    /// Whether an update skips data that is not on the GPU, where otherwise it fails. OpenMP's does, without `present`.
    pub fn is_if_present(&self) -> bool {
        if !self.is_openmp() {
            return self.has_clause("if_present");
        }
        let mut modifiers = self.clauses.iter().flat_map(|clause| &clause.modifiers);
        self.construct() == Some(Construct::Update) && !modifiers.any(|modifier| modifier == "present")
    }

    /// Whether a kernel maps the scalars that no clause names, where otherwise it takes their values.
    pub fn copies_scalars(&self) -> bool {
        let maps_scalars = |(behaviour, category): (String, String)| {
            matches!(behaviour.as_str(), "tofrom" | "present") && matches!(category.as_str(), "scalar" | "all")
        };
        self.has_word("kernels") || self.default_maps().any(maps_scalars)
    }

    fn default_maps(&self) -> impl Iterator<Item = (String, String)> {
        self.clauses.iter().filter(|clause| clause.name == "defaultmap").map(default_map)
    }

    /// Whether its statements, when they stand outside any kernel, may run on several CPU threads or later.
    #[rustfmt::skip]
    pub fn starts_host_threads(&self) -> bool {
        let shares_work = |word: &String| matches!(
            word.as_str(),
            "parallel" | "teams" | "task" | "taskloop" | "taskgraph" | "sections" | "section" | "single" | "for" | "do"
                | "loop" | "distribute" | "workshare" | "workdistribute"
        );
        self.is_openmp() && self.construct().is_none() && self.words.iter().any(shares_work)
    }

    /// Whether it chooses, starts or stops a GPU.
    pub fn controls_device(&self) -> bool {
        matches!(self.word_list()[..], ["set" | "init" | "shutdown" | "interop"])
    }
}

/// The behaviour and the category of a `defaultmap`.
fn default_map(clause: &Clause) -> (String, String) {
    let argument = clause.arguments.first().map(|argument| argument.text.to_ascii_lowercase()).unwrap_or_default();
    match clause.modifiers.first() {
        Some(behaviour) => (behaviour.clone(), argument),
        None => (argument, "all".to_owned()),
    }
}

fn is_followed_default(clause: &Clause) -> bool {
    let (behaviour, category) = default_map(clause);
    match behaviour.as_str() {
        "present" | "default" => true,
        "tofrom" | "firstprivate" | "none" => category == "scalar",
        _ => false,
    }
}

/// The type in `struct grid g`, `grid :: g` or `type(grid) :: g`.
fn mapped_type(declaration: &Argument) -> String {
    let mut names = declaration.text.rsplit(|letter: char| !letter.is_alphanumeric() && letter != '_');
    names.by_ref().find(|variable| !variable.is_empty());
    names.find(|name| !name.is_empty()).unwrap_or_default().to_owned()
}
