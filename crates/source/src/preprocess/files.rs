//! The given files: which one an `#include` means, who includes whom, and their tokens.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    lex::{self, Lexed},
    token::{Token, cost},
};
use crate::program::{File, FileId, Syntax};

pub struct Files {
    pub all: Vec<SourceFile>,
    by_path: FxHashMap<String, FileId>,
    /// Every tail of every path, with `None` where several files end in it.
    by_tail: FxHashMap<String, Option<FileId>>,
    /// The files that some line names, whether or not a build reaches that line.
    pub included: FxHashSet<FileId>,
    pub has_openmp: bool,
    pub has_openacc: bool,
    /// A header is read once for each language that includes it.
    tokens: FxHashMap<(FileId, Syntax), Rc<Tokenised>>,
}

pub struct SourceFile {
    /// Without `.` and `..`, and with `/` between its parts.
    pub path: String,
    pub bytes: Vec<u8>,
    pub syntax: Syntax,
}

pub struct Tokenised {
    pub lexed: Lexed,
    pub cost: usize,
    /// The chunks that are the `#ifndef` of an include guard.
    pub guards: FxHashSet<usize>,
    /// The macro of a guard that is around all of the file.
    pub outer_guard: Option<Rc<str>>,
}

impl Files {
    pub fn new(files: &[File]) -> Self {
        let all = files.iter().map(|file| SourceFile {
            path: normalised(&file.path),
            bytes: file.bytes.clone(),
            syntax: file.syntax,
        });
        let mut this = Files {
            all: all.collect(),
            by_path: FxHashMap::default(),
            by_tail: FxHashMap::default(),
            included: FxHashSet::default(),
            has_openmp: false,
            has_openacc: false,
            tokens: FxHashMap::default(),
        };
        for (file, id) in this.all.iter().zip((0..).map(FileId)) {
            this.by_path.entry(file.path.clone()).or_insert(id);
            let starts = std::iter::once(0).chain(file.path.match_indices('/').map(|(index, _)| index + 1));
            for start in starts {
                this.by_tail.entry(file.path[start..].to_owned()).and_modify(|only| *only = None).or_insert(Some(id));
            }
        }
        for (file, id) in files.iter().zip((0..).map(FileId)) {
            for line in file.bytes.split(|byte| *byte == b'\n') {
                this.survey(line, id, file.syntax);
            }
        }
        this
    }

    /// Notes what a line includes and whose directive it is. Comments are not told from code, which errs on the safe side.
    fn survey(&mut self, line: &[u8], file: FileId, syntax: Syntax) {
        let line = line.strip_prefix(b"\xef\xbb\xbf").unwrap_or(line).trim_ascii_start();
        let after_hash = line.strip_prefix(b"#").map(<[u8]>::trim_ascii_start);
        let include = after_hash.or(syntax.is_fortran().then_some(line)).and_then(|rest| after_word(rest, "include"));
        if let Some([b'"' | b'\'' | b'<', rest @ ..]) = include {
            let name = rest.split(|byte| b"\"'>".contains(byte)).next().unwrap_or(rest);
            self.included.extend(self.resolve(file, &String::from_utf8_lossy(name)).filter(|named| *named != file));
        }
        let directive = match line {
            [b'!' | b'c' | b'C' | b'*', b'$', rest @ ..] => Some(rest),
            _ => after_hash.and_then(|rest| after_word(rest, "pragma")),
        };
        let operator = || {
            let start = line.windows(7).position(|word| word == b"_Pragma")?;
            after_word(after_word(line[start + 7..].trim_ascii_start(), "(")?, "\"")
        };
        if let Some(directive) = directive.or_else(operator) {
            self.has_openmp |= after_word(directive, "omp").is_some();
            self.has_openacc |= after_word(directive, "acc").is_some();
        }
    }

    /// The file beside the includer, or else the only one whose path ends in this name.
    pub fn resolve(&self, includer: FileId, name: &str) -> Option<FileId> {
        let folder = self.all[includer.0 as usize].path.rsplit_once('/').map_or(".", |(folder, _)| folder);
        if let Some(file) = self.by_path.get(&normalised(&format!("{folder}/{name}"))) {
            return Some(*file);
        }
        let name = normalised(name);
        if let Some(only) = self.by_tail.get(name.trim_start_matches("../")) {
            return *only;
        }
        // Files that are dropped on the page one by one have lost their folders.
        self.by_path.get(name.rsplit('/').next()?).copied()
    }

    /// Like [`Files::resolve`] for `<name>`, where `<sys/time.h>` must not be taken for the program's `time.h`.
    pub fn resolve_angled(&self, name: &str) -> Option<FileId> {
        self.by_tail.get(&normalised(name)).copied().flatten()
    }

    pub fn is_header(&self, file: FileId) -> bool {
        let extension = self.all[file.0 as usize].path.rsplit('.').next().unwrap_or("").to_ascii_lowercase();
        !matches!(&*extension, "c" | "cc" | "cpp" | "cxx" | "c++" | "cu" | "hip")
    }

    pub fn tokenised(&mut self, file: FileId, syntax: Syntax) -> Rc<Tokenised> {
        let syntax = if syntax == Syntax::Cpp { Syntax::C } else { syntax };
        if let Some(known) = self.tokens.get(&(file, syntax)) {
            return known.clone();
        }
        let lexed = lex::file(&self.all[file.0 as usize].bytes, file, syntax);
        let (guards, outer_guard) = find_guards(&lexed, self.is_header(file) || self.included.contains(&file));
        let tokenised = Rc::new(Tokenised { cost: cost(&lexed.tokens), lexed, guards, outer_guard });
        self.tokens.insert((file, syntax), tokenised.clone());
        tokenised
    }

    /// Frees the tokens of a file that is not needed again.
    pub fn forget_tokens(&mut self, file: FileId) {
        for syntax in [Syntax::C, Syntax::FreeFortran, Syntax::FixedFortran] {
            self.tokens.remove(&(file, syntax));
        }
    }
}

fn after_word<'a>(text: &'a [u8], word: &str) -> Option<&'a [u8]> {
    let (start, rest) = text.split_at_checked(word.len())?;
    start.eq_ignore_ascii_case(word.as_bytes()).then(|| rest.trim_ascii_start())
}

fn normalised(path: &str) -> String {
    let mut parts: Vec<&str> = Vec::new();
    for part in path.split(['/', '\\']).filter(|part| !part.is_empty() && *part != ".") {
        if part == ".." && parts.last().is_some_and(|last| *last != "..") {
            parts.pop();
        } else {
            parts.push(part);
        }
    }
    parts.join("/")
}

/// A guard is `#ifndef X`, `#define X`, something more, and no `#else`. It is around all of a header, or its name says
/// what it is. `#ifndef N`, `#define N 100`, `#endif` is a default, and no guard.
fn find_guards(lexed: &Lexed, is_header: bool) -> (FxHashSet<usize>, Option<Rc<str>>) {
    let tokens = |index: usize| &lexed.tokens[lexed.chunks[index].tokens.clone()];
    let has_code = |index: &usize| !tokens(*index).iter().all(Token::is_layout);
    let chunks: Vec<usize> = (0..lexed.chunks.len()).filter(has_code).collect();
    let directive = |place: usize| -> Vec<&str> {
        let index = chunks.get(place).filter(|index| lexed.chunks[**index].is_directive);
        index.map_or(Vec::new(), |index| tokens(*index)[1..].iter().map(|token| &*token.text).collect())
    };
    let (mut guards, mut outer_guard) = (FxHashSet::default(), None);
    // The place of each open `#if`, while it has no `#else`.
    let mut open: Vec<Option<usize>> = Vec::new();
    for place in 0..chunks.len() {
        match directive(place).first().copied() {
            Some("if" | "ifdef" | "ifndef") => open.push(Some(place)),
            Some("else" | "elif" | "elifdef" | "elifndef") => drop(open.last_mut().map(Option::take)),
            Some("endif") => {
                let Some(start) = open.pop().flatten() else { continue };
                let (["ifndef", name] | ["if", "!", "defined", name] | ["if", "!", "defined", "(", name, ")"]) =
                    directive(start)[..]
                else {
                    continue;
                };
                let defines_it =
                    matches!(directive(start + 1)[..], ["define", same] | ["define", same, "1"] if same == name);
                let is_around_all = is_header && start == 0 && place + 1 == chunks.len();
                let last_word = name.trim_end_matches('_').rsplit('_').next().unwrap_or("").to_ascii_lowercase();
                let is_named_so = is_header && matches!(&*last_word, "h" | "hh" | "hpp" | "hxx" | "inc" | "included");
                if defines_it && place > start + 2 && (is_around_all || is_named_so) {
                    guards.insert(chunks[start]);
                    outer_guard = is_around_all.then(|| name.into());
                }
            }
            _ => {}
        }
    }
    (guards, outer_guard)
}
