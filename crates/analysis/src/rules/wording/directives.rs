//! Advice as code, in the user's language and programming model.

use offlens_model::{Language, Name, ProgrammingModel, Vendor};

use crate::{
    Context,
    rules::shared::data_region::{RegionArray, RegionClauses, is_plain_name},
};

/// A directive is continued before it passes this column, where a line of fixed-form Fortran ends.
const MAX_COLUMNS: usize = 72;
/// Stands for bounds that the log does not show. It cannot compile, so it cannot mean something else by accident.
const UNKNOWN_C_BOUNDS: &str = "[0:<length>]";
const FIXED_FORM_EXTENSIONS: [&str; 4] = ["f", "f77", "for", "ftn"];

/// What the logs tell of how the program is written, and so of the terms that advice should use.
#[derive(Clone, Copy)]
pub struct Dialect {
    pub language: Option<Language>,
    pub model: Option<ProgrammingModel>,
    pub vendor: Vendor,
    /// An offload runtime wrote the log, so the program has directives of some kind.
    has_runtime_trace: bool,
    is_fixed_form: bool,
}

impl Dialect {
    pub fn of(analysis: &Context) -> Self {
        let run = &analysis.run;
        let kernel_sites = run.kernels.iter().filter_map(|kernel| kernel.location.as_ref());
        let sites = kernel_sites.chain(run.transfers.iter().filter_map(|row| row.location.as_ref()));
        let extension = sites.filter_map(|site| site.file_name()?.rsplit('.').next()).next().unwrap_or_default();
        Self {
            is_fixed_form: FIXED_FORM_EXTENSIONS.iter().any(|known| known.eq_ignore_ascii_case(extension)),
            language: run.language,
            model: run.programming_model,
            vendor: analysis.vendor(),
            has_runtime_trace: run.profile.sections.iter().any(|section| section.scope.runtime),
        }
    }

    /// "hip" or "cuda", as the names of the vendor's functions begin. Intel's functions are named otherwise.
    pub fn api_prefix(self) -> &'static str {
        if self.vendor == Vendor::Amd { "hip" } else { "cuda" }
    }

    pub fn data_region(self, arrays: &RegionClauses) -> Option<String> {
        arrays.named().next()?;
        self.write(|syntax| {
            let mut words = syntax.clause("copy(", "map(tofrom: ", &arrays.both_ways);
            words.extend(syntax.clause("copyin(", "map(to: ", &arrays.to_device));
            words.extend(syntax.clause("create(", "map(alloc: ", &arrays.not_copied));
            syntax.block(syntax.choose("data", "target data"), &words, "the loop, unchanged")
        })
    }

    /// `None` where one of the arrays cannot be named, since the copies of all must go together.
    pub fn gpu_aware_mpi(self, arrays: &[RegionArray]) -> Option<String> {
        if arrays.is_empty() || !arrays.iter().all(|array| is_plain_name(&array.name)) {
            return None;
        }
        self.write(|syntax| {
            // OpenMP in C needs a section, or it would take the address of the pointer. The others take no section.
            let takes_section = !syntax.is_openacc && !syntax.is_fortran;
            let spell =
                |array: &RegionArray| if takes_section { syntax.section(array) } else { array.name.to_string() };
            let words = clause_words(syntax.choose("use_device(", "use_device_addr("), arrays.iter().map(spell));
            let body = "the MPI calls. Remove the download before them and the upload after them.";
            syntax.block(syntax.choose("host_data", "target data"), &words, body)
        })
    }

    pub fn enter_data(self, array: &Name) -> Option<String> {
        if !is_plain_name(array) {
            return None;
        }
        self.write(|syntax| {
            let opening = syntax.choose("enter data copyin(", "target enter data map(to: ");
            let section = syntax.section(&RegionArray { name: array.clone(), spelling: None });
            syntax.directive(&format!("{opening}{section})"))
        })
    }

    /// A directive that spreads a nest of loops over all blocks and threads. `clauses` may be empty.
    pub fn parallel_loop(self, clauses: &str) -> Option<String> {
        self.write(|syntax| {
            let openmp = if syntax.is_fortran {
                "target teams distribute parallel do"
            } else {
                "target teams distribute parallel for"
            };
            let construct = syntax.choose("parallel loop gang vector", openmp);
            syntax.directive(format!("{construct} {clauses}").trim_end())
        })
    }

    pub fn has_directives(self) -> bool {
        matches!(self.model, Some(ProgrammingModel::OpenAcc | ProgrammingModel::OpenMp)) || self.has_runtime_trace
    }

    pub fn is_cuda_or_hip(self) -> bool {
        matches!(self.model, Some(ProgrammingModel::Cuda | ProgrammingModel::Hip))
    }

    pub fn is_fortran(self) -> bool {
        self.language == Some(Language::Fortran)
    }

    /// Writes code for the program's model, or for both models where the log shows only that there are directives.
    fn write(self, code: impl Fn(DirectiveSyntax) -> String) -> Option<String> {
        let (is_fortran, is_fixed_form) = (self.is_fortran(), self.is_fixed_form);
        let openacc = || code(DirectiveSyntax { is_openacc: true, is_fortran, is_fixed_form });
        let openmp = || code(DirectiveSyntax { is_openacc: false, is_fortran, is_fixed_form });
        match self.model {
            Some(ProgrammingModel::OpenAcc) => Some(openacc()),
            Some(ProgrammingModel::OpenMp) => Some(openmp()),
            _ if self.has_runtime_trace => {
                Some(format!("{}\n\n{}\n{}", openmp(), comment(is_fortran, "or, in OpenACC:"), openacc()))
            }
            _ => None,
        }
    }
}

/// OpenACC or OpenMP, in Fortran or in C.
#[derive(Clone, Copy)]
struct DirectiveSyntax {
    is_openacc: bool,
    is_fortran: bool,
    is_fixed_form: bool,
}

impl DirectiveSyntax {
    fn choose<'a>(self, openacc: &'a str, openmp: &'a str) -> &'a str {
        if self.is_openacc { openacc } else { openmp }
    }

    fn directive(self, words: &str) -> String {
        let sentinel = if self.is_fortran { "!$" } else { "#pragma " };
        format!("{sentinel}{} {words}", self.choose("acc", "omp"))
    }

    /// A construct around a block of the user's code, for which the comment `body` stands.
    fn block(self, construct: &str, words: &[String], body: &str) -> String {
        let opening = self.continued_directive(construct, words);
        let body = comment(self.is_fortran, body);
        if self.is_fortran {
            format!("{opening}\n  {body}\n{}", self.directive(&format!("end {construct}")))
        } else {
            format!("{opening}\n{{\n  {body}\n}}")
        }
    }

    fn continued_directive(self, construct: &str, words: &[String]) -> String {
        let line_end = match (self.is_fortran, self.is_fixed_form) {
            (true, true) => "\n",
            (true, false) => " &\n",
            (false, _) => " \\\n",
        };
        let continuation = if self.is_fortran { self.choose("!$acc&", "!$omp&") } else { "   " };
        let mut lines = Vec::new();
        let mut line = self.directive(construct);
        for word in words {
            if line.len() + word.len() + line_end.len() >= MAX_COLUMNS {
                lines.push(std::mem::replace(&mut line, continuation.into()));
            }
            line = format!("{line} {word}");
        }
        lines.push(line);
        lines.join(line_end)
    }

    fn clause(self, openacc_opening: &str, openmp_opening: &str, arrays: &[RegionArray]) -> Vec<String> {
        clause_words(self.choose(openacc_opening, openmp_opening), arrays.iter().map(|array| self.section(array)))
    }

    /// The array as the log spells it, or else the whole of it.
    fn section(self, array: &RegionArray) -> String {
        match &array.spelling {
            Some(spelling) => spelling.to_string(),
            None if self.is_fortran => array.name.to_string(),
            None => format!("{}{UNKNOWN_C_BOUNDS}", array.name),
        }
    }
}

/// A clause, cut where a line may end: `copy(u,` and `v)`. It is empty where there are no items.
fn clause_words(opening: &str, items: impl ExactSizeIterator<Item = String>) -> Vec<String> {
    let last = items.len().saturating_sub(1);
    let word = |(index, item): (usize, String)| {
        format!("{}{item}{}", if index == 0 { opening } else { "" }, if index == last { ")" } else { "," })
    };
    items.enumerate().map(word).collect()
}

fn comment(is_fortran: bool, text: &str) -> String {
    if is_fortran { format!("! {text}") } else { format!("// {text}") }
}
