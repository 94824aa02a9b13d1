//! Writes a random program in C or C++.

use super::{
    program::*,
    text::{Directives, Text, neighbour},
};
use crate::host_device::Language;

pub const C_HEADERS: &str = "#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>\n";
pub const CPP_HEADERS: &str = "#include <utility>\n#include <vector>\n";

struct Writer<'a> {
    program: &'a Program,
    directives: Directives<'a>,
    text: Text,
    checksum: String,
}

pub fn write(program: &Program) -> String {
    let directives = Directives { program, write_item };
    let mut writer = Writer { program, directives, text: Text::default(), checksum: format!("sum_{}", program.number) };
    writer.globals();
    for (index, routine) in program.routines.iter().enumerate() {
        writer.routine(index, routine);
    }
    writer.main();
    writer.text.written
}

/// The first cell, the one after the last, and their number.
fn bounds(program: &Program, section: Section) -> [String; 3] {
    let cursor = format!("cursor_{}", program.number);
    let after_cursor = format!("{cursor} + 1");
    let bounds = match section {
        Section::Whole => ["0", "n", "n"],
        Section::Interior => ["1", "n - 1", "n - 2"],
        Section::FirstHalf => ["0", "n / 2", "n / 2"],
        Section::SecondHalf => ["n / 2", "n", "n - n / 2"],
        Section::First => ["0", "1", "1"],
        Section::Last => ["n - 1", "n", "1"],
        Section::Moving => ["step % 3", "step % 3 + 2", "2"],
        Section::AtCursor => [&cursor, &after_cursor, "1"],
        Section::ThroughCursor => ["0", &after_cursor, &after_cursor],
    };
    bounds.map(String::from)
}

/// The number of integers in these cells.
fn integers(program: &Program, cells: &str) -> String {
    if program.has_rows { format!("({cells}) * 3") } else { cells.into() }
}

/// The index of a cell's integer in the row `j`.
fn index(program: &Program, cell: &str) -> String {
    integers(program, cell) + if program.has_rows { " + j" } else { "" }
}

fn loop_over_rows(program: &Program) -> &'static str {
    if program.has_rows { "for (int j = 0; j < 3; j++) " } else { "" }
}

fn write_item(program: &Program, item: &Item) -> String {
    let [first, _, length] = bounds(program, item.section);
    format!("{}[{}:{}]", program.name_of(item.array), integers(program, &first), integers(program, &length))
}

fn loop_over(program: &Program, section: Section) -> String {
    let [first, end, _] = bounds(program, section);
    format!("for (int i = {first}; i < {end}; i++) {}", loop_over_rows(program))
}

impl Writer<'_> {
    fn is_cpp(&self) -> bool {
        self.program.language == Language::Cpp
    }

    fn globals(&mut self) {
        self.text.written += C_HEADERS;
        if self.is_cpp() {
            self.text.written += CPP_HEADERS;
        }
        self.text.line(format!("static unsigned {};", self.checksum));
        self.text.line(format!("static int cursor_{};", self.program.number));
        for index in self.program.arrays_in(Home::Global) {
            self.text.line(self.declaration(index));
        }
    }

    fn declaration(&self, index: usize) -> String {
        let (name, size) = (self.program.letter_of(index), integers(self.program, "n"));
        match self.program.arrays[index].kind {
            Kind::Pointer => format!("unsigned *{name};"),
            Kind::Owned => {
                format!("std::vector<unsigned> {name}_store({size}); unsigned *{name} = {name}_store.data();")
            }
            Kind::Fixed => format!("unsigned {name}[{}];", integers(self.program, &CONSTANT_SIZE.to_string())),
        }
    }

    fn routine(&mut self, index: usize, routine: &Routine) {
        let parameter = |index| format!("unsigned *{}, ", self.program.name_of(Array::Parameter(index)));
        let parameters: String = (0..routine.parameters).map(parameter).collect();
        self.text.open(format!("void work{index}_{}({parameters}int n, int step, int mode) {{", self.program.number));
        self.block(&routine.body);
        self.text.close("}");
    }

    fn main(&mut self) {
        let program = self.program;
        self.text.open("int main(void) {");
        self.text.line("int size, steps, mode, step = 0;");
        self.text.line("if (scanf(\"%d %d %d\", &size, &steps, &mode) != 3) return 1;");
        let constant = format!("const int n = {CONSTANT_SIZE};");
        self.text.line(if program.has_constant_size { &constant } else { "int n = size;" });
        for index in program.arrays_in(Home::Local) {
            self.text.line(self.declaration(index));
        }
        let members: Vec<_> =
            program.arrays_in(Home::Member).into_iter().map(|index| self.declaration(index)).collect();
        if !members.is_empty() {
            self.text.line(format!("struct Grid {{ {} }} grid;", members.join(" ")));
        }
        for index in 0..program.arrays.len() {
            self.create(index);
        }
        if program.has_alias {
            self.text.line(format!("unsigned *view = {};", program.name_of(Array::Declared(0))));
        }
        let start = self.text.written.len();
        self.block(&program.main);
        if self.text.written.contains("throw") {
            self.text.written.insert_str(start, "  try {\n");
            self.text.line("} catch (int) {}");
        }
        if self.text.written.contains("goto") {
            self.text.line("done:");
        }
        for index in 0..program.arrays.len() {
            self.statement(&Statement::Read(Array::Declared(index), Section::Whole));
        }
        self.text.line(format!("printf(\"%u\\n\", {});", self.checksum));
        self.text.line("return 0;");
        self.text.close("}");
    }

    fn create(&mut self, index: usize) {
        let array = Array::Declared(index);
        if self.program.arrays[index].kind == Kind::Pointer {
            let size = integers(self.program, "n");
            let memory = if self.is_cpp() {
                format!("new unsigned[{size}]")
            } else {
                format!("malloc({size} * sizeof(unsigned))")
            };
            self.text.line(format!("{} = {memory};", self.program.name_of(array)));
        }
        self.write(array, Section::Whole, WriteStyle::Overwrite);
    }

    /// The CPU uses a vector under its own name.
    fn host_name(&self, array: Array) -> String {
        match array {
            Array::Declared(index) if self.program.arrays[index].kind == Kind::Owned => {
                self.program.name_of(array) + "_store"
            }
            _ => self.program.name_of(array),
        }
    }

    fn address(&self, array: Array, skips_first: bool) -> String {
        let name = self.program.name_of(array);
        if skips_first { format!("{name} + {}", integers(self.program, "1")) } else { name }
    }

    fn block(&mut self, block: &[Statement]) {
        for statement in block {
            self.statement(statement);
        }
    }

    fn body(&mut self, head: &str, block: &[Statement]) {
        let is_one_line = matches!(block, [Statement::Read(..) | Statement::Write { .. } | Statement::Call { .. }]);
        self.text.open(if is_one_line { head.into() } else { format!("{head} {{") });
        self.block(block);
        if is_one_line { self.text.depth -= 1 } else { self.text.close("}") }
    }

    fn statement(&mut self, statement: &Statement) {
        let program = self.program;
        match statement {
            Statement::Kernel(kernel) => self.kernel(kernel),
            Statement::Read(array, section) => {
                let (head, index) = elements(program, *section);
                let (sum, name) = (&self.checksum, self.host_name(*array));
                self.text.line(format!("{head}{sum} = ({sum} * 31 + {name}[{index}]) % 1000003;"));
            }
            Statement::Write { array, section, style } => self.write(*array, *section, *style),
            Statement::Copy { from, to, section } => {
                let [first, _, length] = bounds(program, *section).map(|cells| integers(program, &cells));
                let (from, to) = (self.host_name(*from), self.host_name(*to));
                self.text.line(format!("memmove(&{to}[{first}], &{from}[{first}], ({length}) * sizeof(unsigned));"));
            }
            Statement::Update { item, condition } => {
                self.text.line(format!("#pragma {}{}", self.directives.update(item), self.if_clause(*condition)));
            }
            Statement::Region { items, is_structured: true, body } => {
                self.text.line(format!("#pragma {}{}", self.directives.data("data"), self.directives.maps(items)));
                self.text.open("{");
                self.block(body);
                self.text.close("}");
            }
            Statement::Region { items, is_structured: false, body } => {
                self.text.line(format!("#pragma {}", self.directives.enter_data(items)));
                self.block(body);
                self.text.line(format!("#pragma {}", self.directives.exit_data(items)));
            }
            Statement::If { condition, then, otherwise } => {
                self.body(&format!("if ({})", self.condition(*condition)), then);
                if !otherwise.is_empty() {
                    self.body("else", otherwise);
                }
            }
            Statement::Loop { kind, body } => self.repeat(*kind, body),
            Statement::Call { routine, arguments, skips_first } => {
                let arguments: String =
                    arguments.iter().map(|array| self.address(*array, *skips_first) + ", ").collect();
                let size = if *skips_first { "n - 1" } else { "n" };
                self.text.line(format!("work{routine}_{}({arguments}{size}, step, mode);", program.number));
            }
            Statement::Leave(exit, condition) => {
                let action = match exit {
                    Exit::Break => "break;",
                    Exit::Continue => "continue;",
                    Exit::Return => "return;",
                    Exit::Goto => "goto done;",
                    Exit::Throw => "throw 1;",
                    Exit::Stop => &format!("{{ printf(\"%u\\n\", {}); exit(0); }}", self.checksum),
                };
                self.text.line(format!("if ({}) {action}", self.condition(*condition)));
            }
            Statement::Swap(first, second) => {
                let [first, second] = [first, second].map(|index| program.name_of(Array::Declared(*index)));
                if self.is_cpp() {
                    self.text.line(format!("std::swap({first}, {second});"));
                } else {
                    self.text.line(format!("{{ unsigned *spare = {first}; {first} = {second}; {second} = spare; }}"));
                }
            }
            Statement::Aim { array, skips_first } => {
                self.text.line(format!("view = {};", self.address(Array::Declared(*array), *skips_first)));
            }
            Statement::MoveCursor(array) => {
                let [cursor, next, _] = bounds(program, Section::AtCursor);
                let value = array.map_or(next, |array| self.host_name(array) + "[0]");
                self.text.line(format!("{cursor} = ({value}) % 4;"));
            }
            Statement::Reallocate(index) => {
                let name = program.name_of(Array::Declared(*index));
                self.text.line(if self.is_cpp() { format!("delete[] {name};") } else { format!("free({name});") });
                self.create(*index);
            }
            Statement::Shorten => self.text.line("if (n > 6) n--;"),
        }
    }

    fn repeat(&mut self, kind: LoopKind, body: &[Statement]) {
        let counter = format!("pass{}", self.text.depth);
        let head = match kind {
            LoopKind::Steps => "for (step = 1; step <= steps; step++)".into(),
            LoopKind::WhileSteps => {
                self.text.line("step = 0;");
                "while (step++ < steps)".into()
            }
            LoopKind::Twice => format!("for (int {counter} = 0; {counter} < 2; {counter}++)"),
            LoopKind::ModeTimes => format!("for (int {counter} = 0; {counter} < mode; {counter}++)"),
        };
        self.body(&head, body);
    }

    fn write(&mut self, array: Array, section: Section, style: WriteStyle) {
        let program = self.program;
        let (name, salt) = (self.host_name(array), self.text.salt());
        let (head, at) = elements(program, section);
        let [first, end, length] = bounds(program, section);
        let [cursor, ..] = bounds(program, Section::AtCursor);
        let store = format!("{}{name}[{}] = i + step + {salt};", loop_over_rows(program), index(program, "i"));
        let forwards = format!("for (int i = {first}; i < {end}; i++)");
        self.text.line(match style {
            WriteStyle::Overwrite => format!("{head}{name}[{at}] = {at} + step * 7 + {salt};"),
            WriteStyle::Modify => format!("{head}{name}[{at}] += step + {salt};"),
            WriteStyle::EveryOther => format!("for (int i = {first}; i < {end}; i += 2) {store}"),
            WriteStyle::Backwards => format!("for (int i = {end} - 1; i >= {first}; --i) {store}"),
            WriteStyle::UntilCursor => format!("{forwards} {{ if (i == {cursor} + 1) break; {store} }}"),
            WriteStyle::FirstRow => format!("{forwards} {name}[{}] = i + step + {salt};", integers(program, "i")),
            WriteStyle::AtOnce => {
                let (first, length) = (integers(program, &first), integers(program, &length));
                format!("memset(&{name}[{first}], step + {salt}, ({length}) * sizeof(unsigned));")
            }
        });
    }

    fn kernel(&mut self, kernel: &Kernel) {
        let program = self.program;
        let words = if program.is_openacc { "acc parallel loop" } else { "omp target teams distribute parallel for" };
        let clauses = self.directives.maps(&kernel.items) + &self.if_clause(kernel.condition);
        let mut value = format!("i + step * 5 + {}", self.text.salt());
        for (factor, (source, shift)) in (2..).zip(&kernel.sources) {
            value += &format!(" + {factor} * {}[{}]", program.name_of(*source), index(program, neighbour(*shift)));
        }
        let head = loop_over(program, kernel.section) + if kernel.skips_elements { "if (i % 3 != 1) " } else { "" };
        if let Some(target) = kernel.target {
            self.text.line(format!("#pragma {words}{clauses}"));
            self.text.line(format!("{head}{}[{}] = ({value}) % 10007;", program.name_of(target), index(program, "i")));
            return;
        }
        self.text.open("{");
        self.text.line("unsigned part = 0;");
        self.text.line(format!("#pragma {words} reduction(+: part){clauses}"));
        self.text.line(format!("{head}part += ({value}) % 10007 * (i + 1);"));
        self.text.line(format!("{} += part;", self.checksum));
        self.text.close("}");
    }

    fn if_clause(&self, condition: Option<Condition>) -> String {
        condition.map(|condition| format!(" if({})", self.condition(condition))).unwrap_or_default()
    }

    fn condition(&self, condition: Condition) -> String {
        match condition {
            Condition::StepRemainder { period, remainder } => format!("step % {period} == {remainder}"),
            Condition::StepAfter(step) => format!("step > {step}"),
            Condition::Mode(mode) => format!("mode == {mode}"),
            Condition::NotMode(mode) => format!("mode != {mode}"),
            Condition::ChecksumIsEven => format!("{} % 2 == 0", self.checksum),
            Condition::ElementIsEven(array) => format!("{}[1] % 2 == 0", self.host_name(array)),
        }
    }
}

/// The heads of the loops over a section, and the index in them. One cell does without its loop.
fn elements(program: &Program, section: Section) -> (String, String) {
    match bounds(program, section) {
        [first, _, length] if length == "1" => (loop_over_rows(program).into(), index(program, &first)),
        _ => (loop_over(program, section), index(program, "i")),
    }
}
