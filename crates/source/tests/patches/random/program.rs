//! A random program, before it is written in a language.
//!
//! It reads a size `n`, a number of `steps` and a `mode`. All its arrays hold `n` cells of integers. Every value that the
//! CPU reads goes into one checksum, and at the end so does every element of every array.

use crate::host_device::Language;

/// The size of the arrays where it is known to the compiler.
pub const CONSTANT_SIZE: u32 = 100;

#[derive(Clone, Debug)]
pub struct Program {
    /// It ends the names that are global, so that many programs can be linked together.
    pub number: u64,
    pub language: Language,
    pub is_openacc: bool,
    pub has_constant_size: bool,
    /// Whether a cell is three integers, and not one. Fortran's arrays then have two dimensions.
    pub has_rows: bool,
    /// Whether Fortran's arrays are declared from 0. Dummies and the alias start at 1 all the same.
    pub starts_at_zero: bool,
    pub arrays: Vec<Storage>,
    /// Whether the main routine has a second name for an array, at first for the first one.
    pub has_alias: bool,
    /// Each calls only those before it.
    pub routines: Vec<Routine>,
    pub main: Block,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Storage {
    pub home: Home,
    pub kind: Kind,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Home {
    Local,
    Global,
    /// Of a structure that is local to the main routine.
    Member,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Pointer,
    /// An allocatable in Fortran. In C++ a vector, which the kernels reach through a pointer.
    Owned,
    /// Declared with the constant size.
    Fixed,
}

#[derive(Clone, Debug)]
pub struct Routine {
    pub parameters: usize,
    /// Whether it may be given one array twice. No other routine with parameters names a global array.
    pub allows_overlap: bool,
    /// In Fortran, whether the dummies are `x(:)` or `x(n)`.
    pub has_assumed_shapes: bool,
    pub body: Block,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Array {
    Declared(usize),
    Parameter(usize),
    Alias,
}

/// A range of cells.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Section {
    Whole,
    Interior,
    FirstHalf,
    SecondHalf,
    First,
    Last,
    /// Two cells, which depend on the step.
    Moving,
    /// The cell at a global integer, the cursor.
    AtCursor,
    ThroughCursor,
}

pub type Block = Vec<Statement>;

#[derive(Clone, Debug)]
pub enum Statement {
    Kernel(Kernel),
    Read(Array, Section),
    Write {
        array: Array,
        section: Section,
        style: WriteStyle,
    },
    Copy {
        from: Array,
        to: Array,
        section: Section,
    },
    Update {
        item: Item,
        condition: Option<Condition>,
    },
    Region {
        items: Vec<Item>,
        is_structured: bool,
        body: Block,
    },
    If {
        condition: Condition,
        then: Block,
        otherwise: Block,
    },
    Loop {
        kind: LoopKind,
        body: Block,
    },
    Call {
        routine: usize,
        arguments: Vec<Array>,
        /// Whether the arrays are passed without their first cell.
        skips_first: bool,
    },
    Leave(Exit, Condition),
    Swap(usize, usize),
    /// Points the alias at the first or the second cell of an array.
    Aim {
        array: usize,
        skips_first: bool,
    },
    /// Moves the cursor on by one, or to a place that an array's value gives.
    MoveCursor(Option<Array>),
    Reallocate(usize),
    /// Makes `n` smaller.
    Shorten,
}

#[derive(Clone, Debug)]
pub struct Kernel {
    pub section: Section,
    /// Without one, the kernel adds its values to the checksum.
    pub target: Option<Array>,
    /// Each with the distance of the element that is read.
    pub sources: Vec<(Array, i32)>,
    pub skips_elements: bool,
    pub items: Vec<Item>,
    pub condition: Option<Condition>,
}

#[derive(Clone, Copy, Debug)]
pub struct Item {
    pub array: Array,
    pub section: Section,
    pub map: Map,
    pub is_always: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Map {
    To,
    From,
    ToFrom,
    Alloc,
    Present,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum WriteStyle {
    Overwrite,
    Modify,
    EveryOther,
    Backwards,
    /// The loop is left early at the cursor.
    UntilCursor,
    FirstRow,
    /// `memset`, or a Fortran array assignment.
    AtOnce,
}

#[derive(Clone, Copy, Debug)]
pub enum Condition {
    StepRemainder { period: u32, remainder: u32 },
    StepAfter(u32),
    Mode(u32),
    NotMode(u32),
    ChecksumIsEven,
    ElementIsEven(Array),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LoopKind {
    Steps,
    WhileSteps,
    Twice,
    ModeTimes,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Exit {
    Break,
    Continue,
    Return,
    /// To the final checksum.
    Goto,
    /// It is caught before the final checksum.
    Throw,
    Stop,
}

impl Program {
    pub fn name_of(&self, array: Array) -> String {
        let index = match array {
            Array::Declared(index) => index,
            Array::Parameter(index) => return ["x", "y", "z"][index].into(),
            Array::Alias => return "view".into(),
        };
        let letter = self.letter_of(index);
        match (self.arrays[index].home, self.language) {
            (Home::Member, Language::Fortran) => format!("grid%{letter}"),
            (Home::Member, _) => format!("grid.{letter}"),
            _ => letter,
        }
    }

    /// The name that an array is declared with.
    pub fn letter_of(&self, index: usize) -> String {
        let letter = ["a", "b", "c", "d"][index];
        if self.arrays[index].home == Home::Global { format!("{letter}_{}", self.number) } else { letter.into() }
    }

    pub fn arrays_in(&self, home: Home) -> Vec<usize> {
        (0..self.arrays.len()).filter(|&index| self.arrays[index].home == home).collect()
    }
}

impl Section {
    pub fn has_last_cell(self) -> bool {
        matches!(self, Self::Whole | Self::SecondHalf | Self::Last)
    }
}

impl Map {
    pub fn clause(self, is_openacc: bool, is_always: bool, item: &str) -> String {
        let (openmp, openacc) = match self {
            Self::To => ("to", "copyin"),
            Self::From => ("from", "copyout"),
            Self::ToFrom => ("tofrom", "copy"),
            Self::Alloc => ("alloc", "create"),
            Self::Present => ("present, alloc", "present"),
        };
        let always = if is_always { "always, " } else { "" };
        if is_openacc { format!("{openacc}({item})") } else { format!("map({always}{openmp}: {item})") }
    }
}
