//! Writes a random program in Fortran.

use super::{
    program::*,
    text::{Directives, Text, neighbour},
};

/// A statement or a directive is continued where its line would get longer than this.
const LINE_WIDTH: usize = 100;

struct Writer<'a> {
    program: &'a Program,
    directives: Directives<'a>,
    text: Text,
}

pub fn write(program: &Program) -> String {
    let mut writer = Writer { program, directives: Directives { program, write_item }, text: Text::default() };
    writer.module();
    writer.main();
    writer.text.written.lines().map(continued).collect()
}

/// Breaks a statement that is too long for one line.
fn continued(line: &str) -> String {
    if line.len() <= LINE_WIDTH || line.trim_start().starts_with('!') {
        return format!("{line}\n");
    }
    let (start, rest) = line.split_at(line[..LINE_WIDTH].rfind(' ').unwrap());
    format!("{start} &\n{}", continued(&format!("   {rest}")))
}

/// The first cell and the last.
fn bounds(section: Section) -> [&'static str; 2] {
    match section {
        Section::Whole => ["1", "n"],
        Section::Interior => ["2", "n - 1"],
        Section::FirstHalf => ["1", "n / 2"],
        Section::SecondHalf => ["n / 2 + 1", "n"],
        Section::First => ["1", "1"],
        Section::Last => ["n", "n"],
        Section::Moving => ["mod(step, 3) + 1", "mod(step, 3) + 2"],
        Section::AtCursor => ["cursor", "cursor"],
        Section::ThroughCursor => ["1", "cursor"],
    }
}

/// An array with subscripts. `cells` are counted from 1, and are joined by colons.
fn part_of(program: &Program, array: Array, rows: &str, cells: &[&str]) -> String {
    let is_shifted = program.starts_at_zero && matches!(array, Array::Declared(_));
    let cells: Vec<_> =
        cells.iter().map(|cell| if is_shifted { format!("{cell} - 1") } else { cell.to_string() }).collect();
    format!("{}{}", program.name_of(array), shape(program, rows, &cells.join(":")))
}

fn shape(program: &Program, rows: &str, cells: &str) -> String {
    if program.has_rows { format!("({rows}, {cells})") } else { format!("({cells})") }
}

fn subscripted(program: &Program, array: Array, section: Section) -> String {
    part_of(program, array, ":", &bounds(section))
}

fn write_item(program: &Program, item: &Item) -> String {
    // A third of the programs spell out the bounds of whole arrays.
    if item.section == Section::Whole && !program.number.is_multiple_of(3) {
        return program.name_of(item.array);
    }
    subscripted(program, item.array, item.section)
}

impl Writer<'_> {
    fn module(&mut self) {
        let program = self.program;
        self.text.open(format!("module model_{}", program.number));
        self.text.line("implicit none");
        self.text.line("integer :: checksum = 0");
        self.text.line("integer :: cursor = 1");
        self.declare(Home::Global);
        if !program.arrays_in(Home::Member).is_empty() {
            self.text.open("type grid_type");
            self.declare(Home::Member);
            self.text.close("end type");
        }
        self.text.line("contains");
        for (index, routine) in program.routines.iter().enumerate() {
            self.routine(index, routine);
        }
        self.text.close("end module");
    }

    /// The attribute that lets the alias point to an array.
    fn target(&self) -> &'static str {
        if self.program.has_alias { ", target" } else { "" }
    }

    fn declare(&mut self, home: Home) {
        let target = if home == Home::Member { "" } else { self.target() };
        for index in self.program.arrays_in(home) {
            let name = self.program.letter_of(index);
            let deferred = shape(self.program, ":", ":");
            let cells = if self.program.starts_at_zero {
                format!("0:{}", CONSTANT_SIZE - 1)
            } else {
                CONSTANT_SIZE.to_string()
            };
            self.text.line(match self.program.arrays[index].kind {
                Kind::Pointer => format!("integer, pointer :: {name}{deferred}"),
                Kind::Owned => format!("integer, allocatable{target} :: {name}{deferred}"),
                Kind::Fixed => format!("integer{target} :: {name}{}", shape(self.program, "3", &cells)),
            });
        }
    }

    fn declare_temporaries(&mut self) {
        let deferred = shape(self.program, ":", ":");
        self.text.line("integer :: i, j, part, pass1, pass2, pass3, pass4, pass5, pass6");
        self.text.line(format!("integer, pointer :: spare{deferred}, view{deferred}"));
        self.text.line(format!("integer, allocatable{} :: held{deferred}", self.target()));
    }

    fn routine(&mut self, index: usize, routine: &Routine) {
        let dummies: Vec<_> = (0..routine.parameters).map(|at| self.program.name_of(Array::Parameter(at))).collect();
        let list: String = dummies.iter().map(|name| format!("{name}, ")).collect();
        self.text.open(format!("subroutine work{index}({list}n, step, mode)"));
        self.text.line("integer, intent(in) :: n, step, mode");
        for name in dummies {
            let [rows, cells] = if routine.has_assumed_shapes { [":", ":"] } else { ["3", "n"] };
            self.text.line(format!("integer :: {name}{}", shape(self.program, rows, cells)));
        }
        self.declare_temporaries();
        self.block(&routine.body);
        self.text.close("end subroutine");
    }

    fn main(&mut self) {
        let program = self.program;
        self.text.open("program main");
        self.text.line(format!("use model_{}", program.number));
        self.text.line("implicit none");
        let constant = format!("integer, parameter :: n = {CONSTANT_SIZE}");
        self.text.line(if program.has_constant_size { &constant } else { "integer :: n" });
        self.text.line("integer :: cells, steps, mode, step");
        self.declare(Home::Local);
        if !program.arrays_in(Home::Member).is_empty() {
            self.text.line(format!("type(grid_type){} :: grid", self.target()));
        }
        self.declare_temporaries();
        self.text.line(format!("read (*, *) {}, steps, mode", if program.has_constant_size { "cells" } else { "n" }));
        self.text.line("step = 0");
        for index in 0..program.arrays.len() {
            self.create(index);
        }
        if program.has_alias {
            self.statement(&Statement::Aim { array: 0, skips_first: false });
        }
        self.block(&program.main);
        if self.text.written.contains("goto") {
            self.text.line("99 continue");
        }
        for index in 0..program.arrays.len() {
            self.statement(&Statement::Read(Array::Declared(index), Section::Whole));
        }
        self.text.line("print *, checksum");
        self.text.line("flush (6)");
        self.text.close("end program");
    }

    fn create(&mut self, index: usize) {
        let array = Array::Declared(index);
        if self.program.arrays[index].kind != Kind::Fixed {
            self.text.line(format!("allocate ({})", part_of(self.program, array, "3", &["1", "n"])));
        }
        self.write(array, Section::Whole, WriteStyle::Overwrite);
    }

    fn directive(&mut self, text: &str) {
        let mut line = String::from("!$");
        for clause in text.split_inclusive(") ") {
            if line.len() > 2 && line.len() + clause.len() > LINE_WIDTH {
                self.text.line(line + "&");
                line = format!("!${} ", &text[..3]);
            }
            line += clause;
        }
        self.text.line(line);
    }

    fn block(&mut self, block: &[Statement]) {
        for statement in block {
            self.statement(statement);
        }
    }

    fn statement(&mut self, statement: &Statement) {
        let program = self.program;
        match statement {
            Statement::Kernel(kernel) => self.kernel(kernel),
            Statement::Read(array, section) => {
                self.for_elements(*array, *section, |element, _| {
                    format!("checksum = modulo(checksum * 31 + {element}, 1000003)")
                });
            }
            Statement::Write { array, section, style } => self.write(*array, *section, *style),
            Statement::Copy { .. } | Statement::Call { .. } => self.text.line(self.one_line(statement).unwrap()),
            Statement::Update { item, condition } => {
                self.directive(&(self.directives.update(item) + &self.if_clause(*condition)));
            }
            Statement::Region { items, is_structured: true, body } => {
                self.directive(&(self.directives.data("data") + &self.directives.maps(items)));
                self.block(body);
                self.directive(if program.is_openacc { "acc end data" } else { "omp end target data" });
            }
            Statement::Region { items, is_structured: false, body } => {
                self.directive(&self.directives.enter_data(items));
                self.block(body);
                self.directive(&self.directives.exit_data(items));
            }
            Statement::If { condition, then, otherwise } => self.branch(*condition, then, otherwise),
            Statement::Loop { kind, body } => self.repeat(*kind, body),
            Statement::Leave(Exit::Stop, condition) => {
                self.text.open(format!("if ({}) then", self.condition(*condition)));
                self.text.line("print *, checksum");
                self.text.line("stop");
                self.text.close("end if");
            }
            Statement::Leave(exit, condition) => {
                let action = match exit {
                    Exit::Break => "exit",
                    Exit::Continue => "cycle",
                    Exit::Return => "return",
                    Exit::Goto => "goto 99",
                    Exit::Throw | Exit::Stop => unreachable!(),
                };
                self.text.line(format!("if ({}) {action}", self.condition(*condition)));
            }
            Statement::Swap(first, second) => {
                let is_pointer = program.arrays[*first].kind == Kind::Pointer;
                let [first, second] = [first, second].map(|index| program.name_of(Array::Declared(*index)));
                let third = String::from(if is_pointer { "spare" } else { "held" });
                for (from, to) in [(&first, &third), (&second, &first), (&third, &second)] {
                    let line =
                        if is_pointer { format!("{to} => {from}") } else { format!("call move_alloc({from}, {to})") };
                    self.text.line(line);
                }
            }
            Statement::Aim { array, skips_first } => {
                let first = if *skips_first { "2" } else { "1" };
                self.text.line(format!("view => {}", part_of(program, Array::Declared(*array), ":", &[first, "n"])));
            }
            Statement::MoveCursor(array) => {
                let value = array.map_or("cursor".into(), |array| part_of(program, array, "1", &["1"]));
                self.text.line(format!("cursor = modulo({value}, 4) + 1"));
            }
            Statement::Reallocate(index) => {
                self.text.line(format!("deallocate ({})", program.name_of(Array::Declared(*index))));
                self.create(*index);
            }
            Statement::Shorten => self.text.line("if (n > 6) n = n - 1"),
        }
    }

    /// The text of a statement that can follow a condition on the same line.
    fn one_line(&self, statement: &Statement) -> Option<String> {
        let program = self.program;
        match statement {
            Statement::Copy { from, to, section } => {
                Some(format!("{} = {}", subscripted(program, *to, *section), subscripted(program, *from, *section)))
            }
            Statement::Call { routine, arguments, skips_first } => {
                let argument = |array: &Array| {
                    (if *skips_first { part_of(program, *array, ":", &["2", "n"]) } else { program.name_of(*array) })
                        + ", "
                };
                let arguments: String = arguments.iter().map(argument).collect();
                Some(format!("call work{routine}({arguments}{}, step, mode)", if *skips_first { "n - 1" } else { "n" }))
            }
            _ => None,
        }
    }

    fn branch(&mut self, condition: Condition, then: &[Statement], otherwise: &[Statement]) {
        let head = format!("if ({})", self.condition(condition));
        if let ([action], []) = (then, otherwise)
            && let Some(action) = self.one_line(action)
        {
            return self.text.line(format!("{head} {action}"));
        }
        self.text.open(head + " then");
        self.block(then);
        if !otherwise.is_empty() {
            self.text.depth -= 1;
            self.text.open("else");
            self.block(otherwise);
        }
        self.text.close("end if");
    }

    fn repeat(&mut self, kind: LoopKind, body: &[Statement]) {
        match kind {
            LoopKind::Steps => self.text.open("do step = 1, steps"),
            LoopKind::WhileSteps => {
                self.text.line("step = 0");
                self.text.open("do while (step < steps)");
                self.text.line("step = step + 1");
            }
            LoopKind::Twice => self.text.open(format!("do pass{} = 1, 2", self.text.depth)),
            LoopKind::ModeTimes => self.text.open(format!("do pass{} = 1, mode", self.text.depth)),
        }
        self.block(body);
        self.text.close("end do");
    }

    /// Writes a statement for each integer of a section, from that integer and its cell. One cell does without its loop.
    fn for_elements(&mut self, array: Array, section: Section, statement: impl Fn(&str, &str) -> String) {
        let [first, last] = bounds(section);
        let cell = if first == last { first } else { "i" };
        let statement = statement(&part_of(self.program, array, "j", &[cell]), cell);
        if first == last {
            return self.for_rows(&statement);
        }
        self.text.open(format!("do i = {first}, {last}"));
        self.for_rows(&statement);
        self.text.close("end do");
    }

    fn for_rows(&mut self, statement: &str) {
        if !self.program.has_rows {
            return self.text.line(statement);
        }
        self.text.open("do j = 1, 3");
        self.text.line(statement);
        self.text.close("end do");
    }

    fn write(&mut self, array: Array, section: Section, style: WriteStyle) {
        let (program, salt) = (self.program, self.text.salt());
        let [first, last] = bounds(section);
        let whole = subscripted(program, array, section);
        let destination = match style {
            WriteStyle::Overwrite => {
                return self
                    .for_elements(array, section, |element, cell| format!("{element} = {cell} + step * 7 + {salt}"));
            }
            WriteStyle::Modify => {
                return self.for_elements(array, section, |element, _| format!("{element} = {element} + {salt}"));
            }
            WriteStyle::Backwards | WriteStyle::UntilCursor => {
                if style == WriteStyle::Backwards {
                    self.text.open(format!("do i = {last}, {first}, -1"));
                } else {
                    self.text.open(format!("do i = {first}, {last}"));
                    self.text.line("if (i == cursor + 1) exit");
                }
                self.text.line(format!("{} = i + step + {salt}", part_of(program, array, ":", &["i"])));
                return self.text.close("end do");
            }
            WriteStyle::EveryOther => format!("{}:2)", whole.strip_suffix(')').unwrap()),
            WriteStyle::FirstRow => part_of(program, array, "1", &[first, last]),
            WriteStyle::AtOnce if section == Section::Whole => program.name_of(array),
            WriteStyle::AtOnce => whole,
        };
        self.text.line(format!("{destination} = step + {salt}"));
    }

    fn kernel(&mut self, kernel: &Kernel) {
        let program = self.program;
        let words = if program.is_openacc { "acc parallel loop" } else { "omp target teams distribute parallel do" };
        let clauses = self.directives.maps(&kernel.items) + &self.if_clause(kernel.condition);
        let mut value = format!("i + step * 5 + {}", self.text.salt());
        for (factor, (source, shift)) in (2..).zip(&kernel.sources) {
            value += &format!(" + {factor} * {}", part_of(program, *source, "j", &[neighbour(*shift)]));
        }
        let guard = if kernel.skips_elements { "if (mod(i, 3) /= 1) " } else { "" };
        let assignment = if let Some(target) = kernel.target {
            self.directive(&format!("{words}{clauses}"));
            format!("{} = modulo({value}, 10007)", part_of(program, target, "j", &["i"]))
        } else {
            self.text.line("part = 0");
            self.directive(&format!("{words} reduction(+: part){clauses}"));
            format!("part = part + modulo({value}, 10007) * i")
        };
        self.text.open(format!("do i = {}", bounds(kernel.section).join(", ")));
        self.for_rows(&format!("{guard}{assignment}"));
        self.text.close("end do");
        if kernel.target.is_none() {
            self.text.line("checksum = modulo(checksum + part, 1000003)");
        }
    }

    fn if_clause(&self, condition: Option<Condition>) -> String {
        condition.map(|condition| format!(" if({})", self.condition(condition))).unwrap_or_default()
    }

    fn condition(&self, condition: Condition) -> String {
        match condition {
            Condition::StepRemainder { period, remainder } => format!("mod(step, {period}) == {remainder}"),
            Condition::StepAfter(step) => format!("step > {step}"),
            Condition::Mode(mode) => format!("mode == {mode}"),
            Condition::NotMode(mode) => format!("mode /= {mode}"),
            Condition::ChecksumIsEven => "mod(checksum, 2) == 0".into(),
            Condition::ElementIsEven(array) => format!("mod({}, 2) == 0", part_of(self.program, array, "1", &["2"])),
        }
    }
}
