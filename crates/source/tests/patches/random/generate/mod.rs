//! Makes a program from a seed.
//!
//! Each program first draws a few features, and uses only those. A program with all of them at once would get no patch,
//! and so would test nothing. Most clauses are ones that a programmer would write. The rest are arbitrary, so some programs
//! use garbage or break a rule of the runtime. Running them shows which, and those are left out.

mod kernels;

use fastrand::Rng;

use super::program::*;
use crate::host_device::Language;

const MAX_DEPTH: u32 = 3;

/// Weights, of which most are zero in any one program.
struct Features {
    host_reads: u32,
    host_writes: u32,
    branches: u32,
    inner_loops: u32,
    regions: u32,
    exits: u32,
    swaps: u32,
    reallocations: u32,
    cursor_moves: u32,
    shortenings: u32,
    /// The rest are percentages.
    sections: u32,
    odd_maps: u32,
    if_clauses: u32,
}

/// What may be written at a place in the program.
#[derive(Clone)]
struct Context {
    arrays: Vec<Array>,
    /// Those that a region around this place maps.
    mapped: Vec<Array>,
    exits: Vec<Exit>,
    is_main: bool,
    may_overlap: bool,
    is_in_steps: bool,
    depth: u32,
}

struct Generator {
    random: Rng,
    features: Features,
    program: Program,
}

pub fn generate(language: Language, seed: u64) -> Program {
    let mut random = Rng::with_seed(seed * 3 + language as u64);
    let mut sometimes = |percent, weight| if random.u32(0..100) < percent { weight } else { 0 };
    let features = Features {
        host_reads: sometimes(70, 15),
        host_writes: sometimes(60, 15),
        branches: sometimes(60, 18),
        inner_loops: sometimes(30, 10),
        regions: sometimes(30, 12),
        exits: sometimes(35, 10),
        swaps: sometimes(30, 14),
        reallocations: sometimes(8, 6),
        cursor_moves: sometimes(35, 14),
        shortenings: sometimes(6, 6),
        sections: sometimes(40, 35),
        odd_maps: sometimes(35, 15),
        if_clauses: sometimes(15, 25),
    };
    let program = Program {
        number: seed,
        language,
        is_openacc: random.u32(0..3) == 0,
        has_constant_size: random.u32(0..4) == 0,
        has_rows: random.u32(0..3) == 0,
        starts_at_zero: random.u32(0..3) == 0,
        arrays: Vec::new(),
        has_alias: random.u32(0..5) == 0,
        routines: Vec::new(),
        main: Vec::new(),
    };
    let mut generator = Generator { random, features, program };
    generator.add_arrays();
    for _ in 0..generator.pick(&[0, 0, 1, 2, 3]) {
        generator.add_routine();
    }
    generator.add_main();
    generator.program
}

impl Generator {
    fn chance(&mut self, percent: u32) -> bool {
        self.random.u32(0..100) < percent
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(0..choices.len())]
    }

    fn storage(&mut self) -> Storage {
        let home = self.pick(&[Home::Local, Home::Local, Home::Local, Home::Global, Home::Global, Home::Member]);
        let mut kinds = vec![Kind::Pointer];
        match self.program.language {
            Language::Fortran => kinds.extend([Kind::Owned; 2]),
            Language::Cpp if home == Home::Local => kinds.push(Kind::Owned),
            _ => {}
        }
        if self.program.has_constant_size && home != Home::Member {
            kinds.extend([Kind::Fixed; 2]);
        }
        Storage { home, kind: self.pick(&kinds) }
    }

    fn add_arrays(&mut self) {
        let usual = self.storage();
        for _ in 0..self.random.u32(2..=4) {
            let storage = if self.chance(70) { usual } else { self.storage() };
            self.program.arrays.push(storage);
        }
    }

    fn add_routine(&mut self) {
        let globals: Vec<_> = self.program.arrays_in(Home::Global).into_iter().map(Array::Declared).collect();
        let parameters = if !globals.is_empty() && self.chance(50) { 0 } else { self.random.usize(1..=3) };
        // Fortran forbids changing an array that a routine has under two names.
        let allows_overlap = parameters > 0 && self.program.language != Language::Fortran && self.chance(40);
        let mut arrays: Vec<_> = (0..parameters).map(Array::Parameter).collect();
        if parameters == 0 || allows_overlap {
            arrays.extend(globals);
        }
        let mut exits = vec![Exit::Return, Exit::Return];
        // No exception may leave a data region, and a caller may have one.
        if self.program.language == Language::Cpp && self.features.regions == 0 {
            exits.push(Exit::Throw);
        }
        let (mapped, may_overlap) = (Vec::new(), allows_overlap);
        let context = Context { arrays, mapped, exits, is_main: false, may_overlap, is_in_steps: false, depth: 1 };
        let body = self.block(&context, 1, 3);
        let has_assumed_shapes = self.chance(50);
        self.program.routines.push(Routine { parameters, allows_overlap, has_assumed_shapes, body });
    }

    fn add_main(&mut self) {
        let arrays = (0..self.program.arrays.len()).map(Array::Declared).collect();
        let (mapped, exits) = (Vec::new(), vec![Exit::Goto, Exit::Stop]);
        let context =
            Context { arrays, mapped, exits, is_main: true, may_overlap: false, is_in_steps: false, depth: 0 };
        let mut main = self.block(&context, 0, 1);
        let has_region = self.features.regions > 0 && self.chance(60);
        main.push(if has_region { self.region(&context, true) } else { self.time_loop(&context) });
        main.extend(self.block(&context, 0, 1));
        if self.chance(15) {
            main.push(self.time_loop(&context));
        }
        self.program.main = main;
    }

    fn time_loop(&mut self, outer: &Context) -> Statement {
        let mut context = Context { is_in_steps: true, depth: 1, ..outer.clone() };
        context.exits.extend([Exit::Break, Exit::Break, Exit::Continue, Exit::Continue]);
        let mut body = self.block(&context, 1, 4);
        let kernel = self.call(&context).unwrap_or_else(|| self.kernel(&context));
        body.insert(self.random.usize(0..=body.len()), kernel);
        Statement::Loop { kind: self.pick(&[LoopKind::Steps, LoopKind::Steps, LoopKind::WhileSteps]), body }
    }

    fn block(&mut self, context: &Context, fewest: u32, most: u32) -> Block {
        let mut block = Vec::new();
        for _ in 0..self.random.u32(fewest..=most) {
            block.extend(self.statements(context));
        }
        block
    }

    /// One statement, with the updates that belong to it.
    fn statements(&mut self, context: &Context) -> Block {
        type Make = fn(&mut Generator, &Context) -> Option<Block>;
        let Features { host_reads, host_writes, branches, inner_loops, regions, exits, swaps, .. } = self.features;
        let nests = u32::from(context.depth < MAX_DEPTH);
        let choices: [(u32, Make); 14] = [
            (30, |this, context| Some(vec![this.kernel(context)])),
            (25, |this, context| Some(vec![this.call(context)?])),
            (host_reads, |this, context| Some(this.host_read(context))),
            (host_writes, |this, context| Some(this.host_write(context))),
            (branches * nests, |this, context| Some(vec![this.branch(context)])),
            (inner_loops * nests, |this, context| Some(vec![this.inner_loop(context)])),
            (regions * nests / 2, |this, context| Some(vec![this.region(context, false)])),
            (regions * 2, |this, context| this.needless_update(context)),
            (exits, |this, context| this.exit(context)),
            (swaps, |this, context| this.swap(context)),
            (self.features.cursor_moves, |this, context| Some(vec![this.move_cursor(context)])),
            (6, |this, context| this.aim(context)),
            (self.features.reallocations, |this, context| this.reallocate(context)),
            (self.features.shortenings, |this, context| this.shorten(context)),
        ];
        loop {
            let mut drawn = self.random.u32(0..choices.iter().map(|(weight, _)| weight).sum::<u32>());
            for (weight, make) in choices {
                if drawn >= weight {
                    drawn -= weight;
                } else if let Some(block) = make(self, context) {
                    return block;
                } else {
                    break;
                }
            }
        }
    }

    fn section(&mut self) -> Section {
        use Section::*;
        if self.features.cursor_moves > 0 && self.chance(40) {
            return self.pick(&[AtCursor, AtCursor, ThroughCursor]);
        }
        self.pick(&[Whole, Whole, Whole, Interior, FirstHalf, SecondHalf, First, First, Last, Last, Moving])
    }

    fn call(&mut self, context: &Context) -> Option<Statement> {
        let routine = self.random.choice(0..self.program.routines.len())?;
        let Routine { parameters, allows_overlap, .. } = self.program.routines[routine];
        let mut arguments = context.arrays.clone();
        let has_only_parameters = arguments.iter().all(|array| matches!(array, Array::Parameter(_)));
        if allows_overlap || parameters == 0 {
            // The callee names global arrays, which may be this routine's parameters too.
            if has_only_parameters && !context.may_overlap {
                return None;
            }
            arguments = (0..parameters).map(|_| self.pick(&context.arrays)).collect();
        } else if arguments.len() < parameters || context.may_overlap {
            return None;
        }
        self.random.shuffle(&mut arguments);
        arguments.truncate(parameters);
        let skips_first = context.is_main && parameters > 0 && !allows_overlap && self.chance(self.features.sections);
        Some(Statement::Call { routine, arguments, skips_first })
    }

    fn host_array(&mut self, context: &Context, section: Section) -> Array {
        // The alias may start at the second cell, and is then a cell short.
        if context.is_main && self.program.has_alias && !section.has_last_cell() && self.chance(60) {
            return Array::Alias;
        }
        self.pick(&context.arrays)
    }

    /// In a region the CPU usually has the updates that it needs, and often larger ones.
    fn update_for(&mut self, context: &Context, array: Array, section: Section, map: Map) -> Block {
        if !context.mapped.contains(&array) || self.chance(15) {
            return Vec::new();
        }
        let item = Item { array, section: self.pick(&[section, Section::Whole]), map, is_always: false };
        let condition = if self.chance(self.features.if_clauses) { Some(self.condition(context)) } else { None };
        vec![Statement::Update { item, condition }]
    }

    fn needless_update(&mut self, context: &Context) -> Option<Block> {
        let array = *self.random.choice(&context.mapped)?;
        let section = self.section();
        let maps: &[Map] = self.pick(&[&[Map::From][..], &[Map::To], &[Map::From, Map::To]]);
        Some(maps.iter().flat_map(|&map| self.update_for(context, array, section, map)).collect())
    }

    fn host_read(&mut self, context: &Context) -> Block {
        let section = self.section();
        let array = self.host_array(context, section);
        let mut block = self.update_for(context, array, section, Map::From);
        let read = Statement::Read(array, section);
        block.push(self.now_and_then(context, read));
        block
    }

    fn host_write(&mut self, context: &Context) -> Block {
        use WriteStyle::*;
        let section = self.section();
        let (array, from) = (self.host_array(context, section), self.host_array(context, section));
        let mut write = Statement::Write {
            array,
            section,
            style: self.pick(&[Overwrite, Overwrite, Modify, EveryOther, Backwards, UntilCursor, FirstRow, AtOnce]),
        };
        if from != array && self.chance(30) {
            write = Statement::Copy { from, to: array, section };
        }
        let mut block = self.update_for(context, array, section, Map::From);
        block.push(self.now_and_then(context, write));
        block.extend(self.update_for(context, array, section, Map::To));
        block
    }

    fn now_and_then(&mut self, context: &Context, statement: Statement) -> Statement {
        if self.chance(50) {
            return statement;
        }
        Statement::If { condition: self.condition(context), then: vec![statement], otherwise: Vec::new() }
    }

    fn condition(&mut self, context: &Context) -> Condition {
        match self.random.u32(0..10) {
            0..4 => Condition::StepRemainder { period: self.random.u32(2..5), remainder: self.random.u32(0..2) },
            4 => Condition::StepAfter(self.random.u32(1..5)),
            5 | 6 => Condition::Mode(self.random.u32(0..3)),
            7 => Condition::NotMode(self.random.u32(0..3)),
            8 => Condition::ChecksumIsEven,
            _ => Condition::ElementIsEven(self.host_array(context, Section::First)),
        }
    }

    fn branch(&mut self, outer: &Context) -> Statement {
        let context = Context { depth: outer.depth + 1, ..outer.clone() };
        let (condition, then) = (self.condition(outer), self.block(&context, 1, 2));
        Statement::If { condition, then, otherwise: self.block(&context, 0, 1) }
    }

    fn inner_loop(&mut self, outer: &Context) -> Statement {
        let mut context = Context { depth: outer.depth + 1, ..outer.clone() };
        context.exits.extend([Exit::Break, Exit::Continue]);
        Statement::Loop { kind: self.pick(&[LoopKind::Twice, LoopKind::ModeTimes]), body: self.block(&context, 1, 3) }
    }

    fn region(&mut self, outer: &Context, holds_time_loop: bool) -> Statement {
        let mut context = Context { depth: outer.depth + 1, exits: Vec::new(), ..outer.clone() };
        let mut items = Vec::new();
        for &array in &outer.arrays {
            if items.is_empty() || self.chance(60) {
                let is_odd = self.chance(self.features.odd_maps);
                let odd_maps = [Map::From, Map::Alloc];
                let map = self.pick(if is_odd { &odd_maps } else { &[Map::ToFrom, Map::ToFrom, Map::To] });
                items.push(Item { array, section: Section::Whole, map, is_always: false });
                context.mapped.push(array);
            }
        }
        let body = if holds_time_loop { vec![self.time_loop(&context)] } else { self.block(&context, 1, 3) };
        // An array that is swapped may stay mapped after `exit data`, and then must not be freed.
        let is_structured = self.features.reallocations > 0 || self.chance(55);
        Statement::Region { items, is_structured, body }
    }

    fn exit(&mut self, context: &Context) -> Option<Block> {
        let exit = *self.random.choice(&context.exits)?;
        Some(vec![Statement::Leave(exit, self.condition(context))])
    }

    /// The arrays that can be given other memory here.
    fn movable_arrays(&self, context: &Context) -> Vec<usize> {
        let mut movable = Vec::new();
        for array in &context.arrays {
            let Array::Declared(index) = *array else { continue };
            let kind = self.program.arrays[index].kind;
            if kind == Kind::Pointer || (kind == Kind::Owned && self.program.language == Language::Fortran) {
                movable.push(index);
            }
        }
        movable
    }

    fn swap(&mut self, context: &Context) -> Option<Block> {
        let movable = self.movable_arrays(context);
        let (first, second) = (*self.random.choice(&movable)?, *self.random.choice(&movable)?);
        if first == second || self.program.arrays[first].kind != self.program.arrays[second].kind {
            return None;
        }
        let swap = Statement::Swap(first, second);
        Some(vec![if self.chance(40) { self.now_and_then(context, swap) } else { swap }])
    }

    fn aim(&mut self, context: &Context) -> Option<Block> {
        if !context.is_main || !self.program.has_alias {
            return None;
        }
        let aim =
            Statement::Aim { array: self.random.usize(0..self.program.arrays.len()), skips_first: self.chance(50) };
        Some(vec![self.now_and_then(context, aim)])
    }

    fn move_cursor(&mut self, context: &Context) -> Statement {
        let array = if self.chance(25) { Some(self.pick(&context.arrays)) } else { None };
        self.now_and_then(context, Statement::MoveCursor(array))
    }

    fn reallocate(&mut self, context: &Context) -> Option<Block> {
        if !context.is_main || !context.mapped.is_empty() || self.program.has_alias {
            return None;
        }
        let movable = self.movable_arrays(context);
        let reallocate = Statement::Reallocate(*self.random.choice(&movable)?);
        Some(vec![self.now_and_then(context, reallocate)])
    }

    fn shorten(&mut self, context: &Context) -> Option<Block> {
        let is_possible = context.is_in_steps && context.mapped.is_empty() && !self.program.has_constant_size;
        is_possible.then(|| vec![Statement::Shorten])
    }
}
