//! Rewrites directives to what LLVM's host device runs: OpenACC becomes OpenMP, and a Fortran kernel a bare `target`.
//!
//! This shares no code with the crate under test, so that one mistake cannot hide another.

use crate::SourceFile;

struct Directive {
    is_openacc: bool,
    /// The words of its name and its clauses, in lower case, each with what its parentheses hold.
    parts: Vec<(String, Option<String>)>,
}

pub fn has_openacc(text: &str) -> bool {
    text.lines().filter_map(split_sentinel).any(|(is_openacc, _)| is_openacc)
}

/// Fixed form is left as it is.
pub fn for_host_device(file: &SourceFile) -> String {
    if file.path.ends_with(".f") {
        return file.text.clone();
    }
    let is_fortran = file.path.to_lowercase().ends_with(".f90");
    let sentinel = if is_fortran { "!$omp" } else { "#pragma omp" };
    let mut result = String::new();
    // While a Fortran loop kernel is open, the number of its `do` loops that are.
    let mut open_loops = None;
    let mut lines = file.text.lines();
    while let Some(line) = lines.next() {
        let Some((is_openacc, text)) = split_sentinel(line) else {
            result += &format!("{line}\n");
            open_loops = open_loops.map(|count: i32| count + loops_opened_by(line));
            if open_loops == Some(0) {
                result += "!$omp end target\n";
                open_loops = None;
            }
            continue;
        };
        let mut text = text.trim().to_string();
        while let Some(start) = text.strip_suffix(['\\', '&']) {
            let next = lines.next().unwrap();
            let next = split_sentinel(next).map_or(next, |(_, rest)| rest);
            text = format!("{start} {}", next.trim().trim_start_matches('&'));
        }
        let mut directive = Directive { is_openacc, parts: split_parts(&text) };
        if directive.is_openacc {
            directive = directive.to_openmp();
        }
        if is_fortran && directive.has("target") && directive.has("teams") {
            if directive.has("end") {
                continue;
            }
            directive = directive.to_bare_target();
            open_loops = Some(0);
        }
        if !directive.parts.is_empty() {
            result += &format!("{sentinel} {}\n", directive.text());
        }
    }
    result
}

/// Whether a directive's line is OpenACC, and the text after its sentinel.
fn split_sentinel(line: &str) -> Option<(bool, &str)> {
    let line = line.trim_start();
    let rest = line.strip_prefix("#pragma ").or(line.strip_prefix("!$"))?;
    let (model, text) = rest.split_at_checked(3)?;
    match model.to_lowercase().as_str() {
        "acc" => Some((true, text)),
        "omp" => Some((false, text)),
        _ => None,
    }
}

fn loops_opened_by(line: &str) -> i32 {
    let line = line.trim().to_lowercase();
    if line.starts_with("end do") || line.starts_with("enddo") { -1 } else { i32::from(line.starts_with("do ")) }
}

fn split_parts(text: &str) -> Vec<(String, Option<String>)> {
    let mut parts = Vec::new();
    let mut rest = text.trim();
    while !rest.is_empty() {
        let (word, after) = rest.split_at(rest.find([' ', '(', ',']).unwrap_or(rest.len()));
        rest = after.trim_start();
        let mut argument = None;
        if rest.starts_with('(') {
            let mut depth = 0;
            let end = rest.find(|character| {
                depth += i32::from(character == '(') - i32::from(character == ')');
                depth == 0
            });
            argument = Some(rest[1..end.unwrap()].to_string());
            rest = &rest[end.unwrap() + 1..];
        }
        parts.push((word.to_lowercase(), argument));
        rest = rest.trim_start_matches([' ', ',']);
    }
    parts
}

impl Directive {
    fn has(&self, word: &str) -> bool {
        self.parts.iter().any(|(name, _)| name == word)
    }

    fn text(&self) -> String {
        let write = |(name, argument): &(String, Option<String>)| match argument {
            Some(argument) => format!("{name}({argument})"),
            None => name.clone(),
        };
        self.parts.iter().map(write).collect::<Vec<_>>().join(" ")
    }

    fn to_openmp(&self) -> Self {
        let is_kernel = self.has("parallel") || self.has("kernels") || self.has("serial");
        if self.has("loop") && !is_kernel {
            return Self { is_openacc: false, parts: Vec::new() };
        }
        // OpenACC may update only data that is present.
        let presence = if self.has("if_present") { "" } else { "present: " };
        let mut text = String::from(if self.has("end") { "end target" } else { "target" });
        for (name, argument) in &self.parts {
            let items = argument.as_deref().unwrap_or_default();
            text += &match name.as_str() {
                "data" | "enter" | "exit" | "update" => format!(" {name}"),
                "loop" => " teams distribute".into(),
                "copy" => format!(" map(tofrom: {items})"),
                "copyin" => format!(" map(to: {items})"),
                "copyout" => format!(" map(from: {items})"),
                "create" => format!(" map(alloc: {items})"),
                "present" => format!(" map(present, alloc: {items})"),
                "delete" if self.has("finalize") => format!(" map(delete: {items})"),
                "delete" => format!(" map(release: {items})"),
                "self" | "host" => format!(" from({presence}{items})"),
                "device" => format!(" to({presence}{items})"),
                "if" | "reduction" | "private" | "firstprivate" | "collapse" => format!(" {name}({items})"),
                "end" | "parallel" | "kernels" | "serial" | "gang" | "vector" | "if_present" | "finalize" => continue,
                _ => panic!("the OpenACC word `{name}` has no translation"),
            };
        }
        Self { is_openacc: false, parts: split_parts(&text) }
    }

    fn to_bare_target(&self) -> Self {
        let mut parts = Vec::new();
        for (name, argument) in &self.parts {
            match (name.as_str(), argument) {
                ("target" | "map" | "if" | "defaultmap" | "firstprivate", _) => {
                    parts.push((name.clone(), argument.clone()));
                }
                ("reduction", Some(argument)) => {
                    let (_, variables) = argument.split_once(':').unwrap();
                    parts.push(("map".into(), Some(format!("tofrom: {variables}"))));
                }
                _ => {}
            }
        }
        Self { is_openacc: false, parts }
    }
}
