//! A small Fortran program, with the facts that the reader of source would give for it and its variants.

use offlens_analysis::analyze_with_program;
use offlens_model::{
    Direction, Options, Profile, ProgrammingModel, Report,
    program::{
        ArrayFacts, ArrayVerdict, Assumption, CopyGroup, Cure, Formula, Frequency, HostUse, Obstacle, ObstacleKind,
        ProgramFacts, SourceCopy, SourceEdit, SourceLocation, Term,
    },
};

use crate::logs::{MAP_IN, MAP_OUT, MB, Trace};

pub const SOURCE: &str = "\
subroutine solver(u, v, n)
  real(8) :: u(n, n), v(n, n)
  do step = 1, 100
    !$acc parallel loop copy(u, v)
    do i = 1, n
      u(:, i) = 2 * v(:, i)
    end do
    call write_output(u)
  end do
end subroutine
";
pub const LOOP_LINE: u32 = 3;
pub const KERNEL_LINE: u32 = 4;
pub const KERNEL_END: u32 = 7;
pub const CALL_LINE: u32 = 8;
pub const STEPS: u32 = 100;
/// That of `n` = 1000.
pub const ARRAY_BYTES: u64 = 8 * MB;

pub fn at(line: u32) -> SourceLocation {
    SourceLocation { file: 0, line }
}

/// Eight bytes times these symbols.
pub fn doubles(symbols: &[&str]) -> Option<Formula> {
    Some(Formula { terms: vec![Term { coefficient: 8, factors: symbols.iter().map(|&name| name.into()).collect() }] })
}

pub fn copy(name: &str, line: u32, direction: Direction, frequency: Frequency) -> SourceCopy {
    let last_line = if line == KERNEL_LINE { KERNEL_END } else { line };
    let bytes = doubles(&["n", "n"]);
    SourceCopy { at: at(line), last_line, item: name.into(), direction, is_implicit: false, bytes, frequency }
}

fn both_ways(name: &str, line: u32, frequency: &Frequency) -> Vec<SourceCopy> {
    Direction::BOTH.map(|direction| copy(name, line, direction, frequency.clone())).into()
}

pub fn with_verdict(name: &str, verdict: ArrayVerdict) -> ArrayFacts {
    let copies = both_ways(name, KERNEL_LINE, &Frequency::EveryStep);
    ArrayFacts { name: name.into(), verdict, host_uses: Vec::new(), copies_after: copies.clone(), copies }
}

pub fn curable(name: &str, assumptions: Vec<Assumption>) -> ArrayFacts {
    let verdict = ArrayVerdict::Curable { cure: Cure::KeepOnDevice, assumptions };
    ArrayFacts { copies_after: both_ways(name, LOOP_LINE, &Frequency::Once), ..with_verdict(name, verdict) }
}

pub fn blocked(name: &str, kind: ObstacleKind) -> ArrayFacts {
    with_verdict(name, ArrayVerdict::Blocked(Obstacle { kind, at: at(CALL_LINE) }))
}

pub fn read_by_output(frequency: Frequency) -> Vec<HostUse> {
    vec![HostUse { at: at(CALL_LINE), routine: Some("write_output".into()), reads: true, writes: false, frequency }]
}

pub fn insert(line: u32, text: &str) -> SourceEdit {
    let start = SOURCE.split_inclusive('\n').take(line as usize - 1).map(str::len).sum::<usize>() as u32;
    SourceEdit { file: 0, bytes: start..start, text: text.into() }
}

pub fn of_loop(arrays: Vec<ArrayFacts>) -> ProgramFacts {
    let region = |with_assumptions: bool| {
        let is_cured = |array: &&ArrayFacts| matches!(&array.verdict, ArrayVerdict::Curable { assumptions, .. } if with_assumptions || assumptions.is_empty());
        let names: Vec<&str> = arrays.iter().filter(is_cured).map(|array| array.name.as_str()).collect();
        if names.is_empty() {
            return Vec::new();
        }
        vec![insert(LOOP_LINE, &format!("  !$acc data copy({})\n", names.join(", "))), insert(10, "  !$acc end data\n")]
    };
    let (safe_edits, all_edits) = (region(false), region(true));
    let conditional_edits = if all_edits == safe_edits { Vec::new() } else { all_edits };
    let model = ProgrammingModel::OpenAcc;
    let group = CopyGroup {
        at: at(LOOP_LINE),
        last_line: 9,
        is_loop: true,
        loop_line: Some(LOOP_LINE),
        model,
        arrays,
        unmapped_scalars: Vec::new(),
        safe_edits,
        conditional_edits,
    };
    ProgramFacts { groups: vec![group], kernels: 1, ..ProgramFacts::default() }
}

/// The program's trace, with these arrays.
pub fn trace(arrays: &[&str]) -> String {
    let mut trace = Trace::new();
    for _ in 0..STEPS {
        for array in arrays {
            trace.moves(KERNEL_LINE, MAP_IN, array, ARRAY_BYTES);
        }
        trace.kernel(KERNEL_LINE);
        for array in arrays {
            trace.moves(KERNEL_END, MAP_OUT, array, ARRAY_BYTES);
        }
    }
    trace.0
}

pub fn profile(files: &[(&str, &str)]) -> Profile {
    let read = |(name, text): &(&str, &str)| offlens_readers::read(name, text.as_bytes()).unwrap();
    files.iter().map(read).fold(Profile::default(), Profile::merge)
}

pub fn with_log(log: &str, facts: &ProgramFacts) -> Report {
    analyze_with_program(&profile(&[("job.out", log), ("src/solver.f90", SOURCE)]), &Options::default(), facts).unwrap()
}

pub fn alone(facts: &ProgramFacts, options: &Options) -> Report {
    analyze_with_program(&profile(&[("./src/solver.f90", SOURCE)]), options, facts).unwrap()
}
