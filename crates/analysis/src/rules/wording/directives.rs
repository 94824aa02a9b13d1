//! Advice as code, in the user's language and programming model.

use offlens_model::{Direction, Language, Name, ProgrammingModel};

use crate::{Context, rules::shared::data_region::RegionClauses};

/// Arrays that are named in one clause. Judged: a longer list is not read.
const MAX_ARRAYS_PER_CLAUSE: usize = 8;
/// Clauses that are wider together get a line each. Judged: with its directive, a line then stays near 80 columns.
const MAX_CLAUSE_COLUMNS: usize = 64;

/// What the logs tell of how the program is written, and so of the terms that advice should use.
#[derive(Clone, Copy)]
pub struct Dialect {
    pub language: Option<Language>,
    pub model: Option<ProgrammingModel>,
    pub is_amd: bool,
    /// An offload runtime wrote the log, so the program has directives of some kind.
    has_runtime_trace: bool,
}

impl Dialect {
    pub fn of(analysis: &Context) -> Self {
        let run = &analysis.run;
        Self {
            language: run.language,
            model: run.programming_model,
            is_amd: analysis.is_amd(),
            has_runtime_trace: run.profile.sections.iter().any(|section| section.scope.runtime),
        }
    }

    /// "hip" or "cuda", as the names of the vendor's functions begin.
    pub fn api_prefix(self) -> &'static str {
        if self.is_amd { "hip" } else { "cuda" }
    }

    pub fn data_region(self, arrays: &RegionClauses) -> Option<String> {
        let RegionClauses { both_ways, to_device, to_host, not_copied } = arrays;
        if [both_ways, to_device, to_host, not_copied].iter().all(|names| names.is_empty()) {
            return None;
        }
        self.write(|syntax| {
            let clauses = [
                syntax.clause("copy(", "map(tofrom: ", both_ways),
                syntax.clause("copyin(", "map(to: ", to_device),
                syntax.clause("copyout(", "map(from: ", to_host),
                syntax.clause("create(", "map(alloc: ", not_copied),
            ];
            let clauses: Vec<String> = clauses.into_iter().flatten().collect();
            let body = if syntax.is_fortran {
                "the loop, unchanged"
            } else {
                "the loop, unchanged; n stands for each array's length"
            };
            syntax.block(syntax.choose("data", "target data"), &syntax.join_clauses(&clauses), body)
        })
    }

    pub fn gpu_aware_mpi(self, arrays: &[Name]) -> Option<String> {
        if arrays.is_empty() {
            return None;
        }
        let names: Vec<&str> = arrays.iter().take(MAX_ARRAYS_PER_CLAUSE).map(|name| &**name).collect();
        self.write(|syntax| {
            let openmp_clause = if syntax.is_fortran { "use_device_addr" } else { "use_device_ptr" };
            let clause = format!("{}({})", syntax.choose("use_device", openmp_clause), names.join(", "));
            syntax.block(syntax.choose("host_data", "target data"), &clause, "the MPI calls, unchanged")
        })
    }

    /// An update of the arrays, under a comment that says `when` to make it.
    pub fn update(self, arrays: &[Name], direction: Direction, when: &str) -> Option<String> {
        if arrays.is_empty() {
            return None;
        }
        let update = self.write(|syntax| {
            let words = if direction == Direction::ToDevice {
                syntax.choose("update device", "target update to")
            } else {
                syntax.choose("update self", "target update from")
            };
            syntax.directive(&format!("{words}({})", syntax.sections(arrays)))
        })?;
        Some(format!("{}\n{update}", comment(self.is_fortran(), when)))
    }

    pub fn enter_data(self, array: &Name) -> Option<String> {
        self.write(|syntax| {
            let opening = syntax.choose("enter data copyin(", "target enter data map(to: ");
            syntax.directive(&format!("{opening}{})", syntax.sections(std::slice::from_ref(array))))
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

    fn is_fortran(self) -> bool {
        self.language == Some(Language::Fortran)
    }

    /// Writes code for the program's model, or for both models where the log shows only that there are directives.
    fn write(self, code: impl Fn(DirectiveSyntax) -> String) -> Option<String> {
        let is_fortran = self.is_fortran();
        let openacc = || code(DirectiveSyntax { is_openacc: true, is_fortran });
        let openmp = || code(DirectiveSyntax { is_openacc: false, is_fortran });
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
    fn block(self, construct: &str, clauses: &str, body: &str) -> String {
        let opening = self.directive(&format!("{construct} {clauses}"));
        let body = comment(self.is_fortran, body);
        if self.is_fortran {
            format!("{opening}\n  {body}\n{}", self.directive(&format!("end {construct}")))
        } else {
            format!("{opening}\n{{\n  {body}\n}}")
        }
    }

    fn clause(self, openacc_opening: &str, openmp_opening: &str, arrays: &[Name]) -> Option<String> {
        if arrays.is_empty() {
            return None;
        }
        Some(format!("{}{})", self.choose(openacc_opening, openmp_opening), self.sections(arrays)))
    }

    fn join_clauses(self, clauses: &[String]) -> String {
        let columns: usize = clauses.iter().map(String::len).sum();
        if columns <= MAX_CLAUSE_COLUMNS {
            clauses.join(" ")
        } else if self.is_fortran {
            clauses.join(&format!(" &\n{}", self.directive(" ")))
        } else {
            clauses.join(" \\\n    ")
        }
    }

    /// "u, v" in Fortran, and "u[0:n], v[0:n]" in C.
    fn sections(self, arrays: &[Name]) -> String {
        let bounds = if self.is_fortran { "" } else { "[0:n]" };
        let mut sections: Vec<String> =
            arrays.iter().take(MAX_ARRAYS_PER_CLAUSE).map(|name| format!("{name}{bounds}")).collect();
        if arrays.len() > MAX_ARRAYS_PER_CLAUSE {
            sections.push("...".into());
        }
        sections.join(", ")
    }
}

fn comment(is_fortran: bool, text: &str) -> String {
    if is_fortran { format!("! {text}") } else { format!("// {text}") }
}
