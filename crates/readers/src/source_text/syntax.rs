//! Just enough of Fortran and C to tell code from prose, and loops and directives from other code.

use offlens_model::{Language, ProgrammingModel, Statement};

use crate::scan::{around, before, before_any, contains, starts_with_any};

// Each list is words parted by blanks, which match in any case.
const FORTRAN_UNITS: &str = "program module submodule subroutine function";
const FORTRAN_KEYWORDS: &str = "use implicit integer real double logical character complex type class call end enddo \
    endif if else elseif contains allocate deallocate write print read open close return stop select case where \
    interface parameter private public save dimension common data include external intrinsic procedure associate \
    block continue exit cycle pure elemental recursive attributes format goto nullify";
const FORTRAN_DECLARATION_OPENERS: &str = "integer real pure recursive elemental";
const C_OPENERS: &str = "int void double float static inline template extern class struct namespace using typedef \
    const auto unsigned long size_t bool char if else switch case return";
const C_OPENERS_THAT_FORTRAN_HAS_TOO: &str = "if double else case";
const PREPROCESSOR_WORDS: &str = "include define undef if ifdef ifndef else elif endif pragma";

/// The length of `subroutine`, the longest word with which a text can begin.
const MAX_OPENING_WORD_BYTES: usize = 10;
/// Fixed-form Fortran marks a continuation line in the column after these.
const FIXED_FORM_LABEL_COLUMNS: usize = 5;

/// How much a line looks like code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Resemblance {
    Code,
    /// The line is at home in a program, but also in its output: a comment, an assignment, a blank line.
    Neutral,
    /// The line looks like no code.
    Foreign,
}

#[derive(Clone, Copy)]
pub struct LineClass {
    pub resemblance: Resemblance,
    pub statement: Statement,
}

impl LineClass {
    const NEUTRAL: Self = Self { resemblance: Resemblance::Neutral, statement: Statement::Other };
    const FOREIGN: Self = Self { resemblance: Resemblance::Foreign, statement: Statement::Other };
}

/// Classifies the lines of one text, in their order.
#[derive(Default)]
pub struct LineClassifier {
    /// The language of the first line that was surely code.
    pub language: Option<Language>,
    /// The model of the first directive that offloads.
    pub programming_model: Option<ProgrammingModel>,
    /// The latest code closed a program, module or routine, so the text may well be over.
    pub unit_has_ended: bool,
    in_block_comment: bool,
    /// The latest statement or directive goes on in the next line.
    expects_continuation: bool,
}

impl LineClassifier {
    pub fn classify(&mut self, line: &str) -> LineClass {
        let text = line.trim_ascii_start();
        if text.is_empty() {
            return LineClass { statement: Statement::Blank, ..LineClass::NEUTRAL };
        }
        if self.in_block_comment || text.starts_with("/*") {
            self.in_block_comment = !contains(text, "*/");
            return LineClass::NEUTRAL;
        }
        if let Some(directive) = parse_directive(text) {
            return self.classify_directive(&directive, text);
        }
        if is_comment(line) {
            return LineClass::NEUTRAL;
        }
        let continues_previous_line = self.expects_continuation;
        self.expects_continuation = text.ends_with(['&', '\\', ',']);
        if is_preprocessor_line(text) {
            return LineClass { resemblance: Resemblance::Code, statement: Statement::Other };
        }
        if let Some(class) = self.classify_as_c(text).or_else(|| self.classify_as_fortran(text)) {
            return class;
        }
        let is_fixed_form_continuation = line.len() - text.len() == FIXED_FORM_LABEL_COLUMNS;
        // C needs no mark to continue a statement, so any of its lines may be part of one.
        let may_be_part_of_statement = continues_previous_line
            || self.expects_continuation
            || is_fixed_form_continuation
            || self.language == Some(Language::C);
        if may_be_part_of_statement && !self.unit_has_ended { LineClass::NEUTRAL } else { LineClass::FOREIGN }
    }

    fn classify_directive(&mut self, directive: &DirectiveLine, text: &str) -> LineClass {
        let is_continuation = self.expects_continuation || directive.clauses.starts_with('&');
        self.expects_continuation = text.ends_with('\\');
        self.programming_model = self.programming_model.or(directive.offloading_model());
        let statement = if is_continuation {
            Statement::Other
        } else if directive.clauses.get(.."end".len()).is_some_and(|start| start.eq_ignore_ascii_case("end")) {
            Statement::EndDirective
        } else {
            Statement::Directive
        };
        self.accept_as_code(directive.language, statement)
    }

    fn accept_as_code(&mut self, language: Language, statement: Statement) -> LineClass {
        self.language.get_or_insert(language);
        self.unit_has_ended = false;
        LineClass { resemblance: Resemblance::Code, statement }
    }

    fn classify_as_c(&mut self, text: &str) -> Option<LineClass> {
        if self.language == Some(Language::Fortran) {
            return None;
        }
        let code = before_any(text, &["//", "/*"]).trim_ascii_end();
        if is_c_loop(code) {
            return Some(self.accept_as_code(Language::C, Statement::Loop));
        }
        let (first_word, rest) = split_first_word(code);
        let opens_function = is_among(first_word, C_OPENERS)
            && !is_among(first_word, C_OPENERS_THAT_FORTRAN_HAS_TOO)
            && contains(rest, "(")
            && !contains(rest, "::");
        if !opens_function && !code.ends_with([';', '{', '}']) {
            return None;
        }
        let class = self.accept_as_code(Language::C, Statement::Other);
        self.unit_has_ended = code == "}";
        Some(class)
    }

    fn classify_as_fortran(&mut self, text: &str) -> Option<LineClass> {
        if self.language == Some(Language::C) {
            return None;
        }
        // A statement may have a numeric label before it and a comment after it.
        let code = before(text, "!").trim_start_matches(|letter: char| letter.is_ascii_digit() || letter == ' ');
        if is_fortran_loop(code) {
            return Some(self.accept_as_code(Language::Fortran, Statement::Loop));
        }
        let (first_word, rest) = split_first_word(code);
        let is_keyword = is_among(first_word, FORTRAN_KEYWORDS) || is_among(first_word, FORTRAN_UNITS);
        if (is_keyword && !rest.starts_with(['=', ':'])) || contains(code, " :: ") {
            // After the end of a unit only another unit can follow, so `real 0m1.2s` is the shell's.
            if self.unit_has_ended && !may_begin_source(code) && !is_among(first_word, "end contains") {
                return None;
            }
            let class = self.accept_as_code(Language::Fortran, Statement::Other);
            let (second_word, _) = split_first_word(rest);
            self.unit_has_ended =
                is_among(first_word, "end") && (rest.is_empty() || is_among(second_word, FORTRAN_UNITS));
            return Some(class);
        }
        if self.unit_has_ended {
            return None;
        }
        // An assignment to a section of an array is a loop to the compiler.
        let statement = if contains(assignment_target(code)?, ":") { Statement::Loop } else { Statement::Other };
        Some(LineClass { statement, ..LineClass::NEUTRAL })
    }
}

/// Whether source text can begin with this line. It runs on all of a program's output.
pub fn may_begin_source(line: &str) -> bool {
    let text = line.trim_ascii_start();
    let (first_word, rest) = split_first_word(text);
    if first_word.is_empty() {
        return is_comment(line) || is_preprocessor_line(text);
    }
    if !starts_with_ascii_letter(first_word) || first_word.len() > MAX_OPENING_WORD_BYTES {
        return false;
    }
    if is_comment(line) || parse_directive(text).is_some() || is_c_loop(text) || is_fortran_loop(text) {
        return true;
    }
    // A unit has one word for its name, where a sentence that begins with "program" has more.
    if is_among(first_word, FORTRAN_UNITS) && starts_with_ascii_letter(rest) {
        let (_, after_name) = split_first_word(rest);
        return !after_name.starts_with(char::is_alphabetic);
    }
    let may_declare = contains(rest, "::") || contains(rest, "(") || rest.ends_with([';', '{', '>']);
    may_declare && (is_among(first_word, C_OPENERS) || is_among(first_word, FORTRAN_DECLARATION_OPENERS))
}

/// A line such as `!$acc parallel loop` or `#pragma omp target`.
struct DirectiveLine<'a> {
    language: Language,
    /// `acc`, `omp` or `cuf`, in any case.
    sentinel: &'a str,
    clauses: &'a str,
}

impl DirectiveLine<'_> {
    fn offloading_model(&self) -> Option<ProgrammingModel> {
        let (construct, _) = split_first_word(self.clauses);
        if self.sentinel.eq_ignore_ascii_case("acc") {
            Some(ProgrammingModel::OpenAcc)
        } else if construct.eq_ignore_ascii_case("target") {
            Some(ProgrammingModel::OpenMp)
        } else {
            None
        }
    }
}

fn parse_directive(text: &str) -> Option<DirectiveLine<'_>> {
    let (language, rest) = match text.as_bytes() {
        [b'!' | b'c' | b'C' | b'*', b'$', ..] => (Language::Fortran, &text["!$".len()..]),
        _ => (Language::C, text.strip_prefix('#')?.trim_ascii_start().strip_prefix("pragma")?.trim_ascii_start()),
    };
    let (sentinel, clauses) = split_first_word(rest);
    if !is_among(sentinel, "acc omp cuf") {
        return None;
    }
    Some(DirectiveLine { language, sentinel, clauses })
}

/// What stands left of the `=` of a Fortran assignment.
fn assignment_target(code: &str) -> Option<&str> {
    let (variable, rest) = split_first_word(code);
    let (target, _) = around(code, "=")?;
    if variable.is_empty() || !rest.starts_with(['=', '(', '%']) || contains(target, "::") {
        return None;
    }
    Some(target)
}

fn is_comment(line: &str) -> bool {
    let is_fixed_form_comment =
        matches!(line.as_bytes(), [b'c' | b'C' | b'*'] | [b'c' | b'C' | b'*', b' ' | b'-' | b'*' | b'=', ..]);
    is_fixed_form_comment || starts_with_any(line.trim_ascii_start(), &["!", "//", "/*"])
}

fn is_preprocessor_line(text: &str) -> bool {
    let Some(rest) = text.strip_prefix('#') else { return false };
    let (word, _) = split_first_word(rest);
    is_among(word, PREPROCESSOR_WORDS)
}

fn is_c_loop(text: &str) -> bool {
    let (first_word, rest) = split_first_word(text);
    (matches!(first_word, "for" | "while") && rest.starts_with('(')) || text.starts_with("std::for_each")
}

fn is_fortran_loop(text: &str) -> bool {
    let (mut keyword, mut control) = split_first_word(text);
    // A loop may have a name: `rows: do i = 1, n`.
    if let Some(after_name) = control.strip_prefix(':') {
        (keyword, control) = split_first_word(after_name.trim_ascii_start());
    }
    if !is_among(keyword, "do forall") {
        return false;
    }
    let is_counted = contains(control, "=") && contains(control, ",");
    let (second_word, _) = split_first_word(control);
    control.is_empty() || is_counted || is_among(second_word, "while concurrent")
}

fn is_among(word: &str, words: &str) -> bool {
    !word.is_empty() && words.split(' ').any(|known| known.eq_ignore_ascii_case(word))
}

fn starts_with_ascii_letter(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_alphabetic())
}

/// The identifier that the text begins with, which may be empty, and what follows it and any blanks.
fn split_first_word(text: &str) -> (&str, &str) {
    let length = text.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'_').count();
    (&text[..length], text[length..].trim_ascii_start())
}
