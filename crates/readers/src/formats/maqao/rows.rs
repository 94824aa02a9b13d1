//! A loop or a function from its row. With several runs, every figure is the first run's.

use offlens_model::{CpuFunction, CpuLoop, Location, Names, Strides, record::Cite};

use crate::{
    names::routine,
    table::{Field, Row, whole},
};

/// A loop that another run had, but not the first, has an empty cell there.
fn coverage(row: &Row) -> Option<f64> {
    let absent = row.table.repeats_columns() && row.raw(Field::Share).is_empty();
    row.number(Field::Share).or(absent.then_some(0.0)).filter(|&share| share <= 1.001)
}

/// Without the address that tells two copies of a function apart.
fn function(name: &str) -> String {
    routine(name.split("#0x").next().unwrap_or(name))
}

/// The first file of `a.c:5-9,a.c:12-14,b.h:3-3`, with its first and last line.
fn lines(ranges: &str) -> Option<(&str, u32, u32)> {
    let mut ranges = ranges.trim_end_matches("[...]").split(',').filter_map(|range| {
        let (file, lines) = range.trim_ascii().rsplit_once(':')?;
        let (first, last) = lines.split_once('-').unwrap_or((lines, lines));
        Some((file, first.parse::<u32>().ok()?, last.parse::<u32>().ok()?))
    });
    let first = ranges.next()?;
    Some(
        ranges
            .filter(|range| range.0 == first.0)
            .fold(first, |all, range| (all.0, all.1.min(range.1), all.2.max(range.2))),
    )
}

fn strides(row: &Row) -> Option<Strides> {
    let [fixed, unit, constant, unknown, indirect] =
        [Field::StrideFixed, Field::StrideUnit, Field::StrideConstant, Field::StrideUnknown, Field::StrideIndirect]
            .map(|field| row.number(field));
    let strides = Strides { fixed: fixed?, unit: unit?, constant: constant?, unknown: unknown?, indirect: indirect? };
    (strides != Strides::default()).then_some(strides)
}

pub fn cpu_loop(row: &Row, cite: &Cite, names: &mut Names) -> Option<CpuLoop> {
    let place = row.raw(Field::Place);
    let (module, ranges) = match row.text(Field::Module) {
        None => place.split_once(" -").map_or((None, place), |(module, ranges)| (Some(module), ranges)),
        module => (module, place),
    };
    let lines = lines(ranges).filter(|&(_, first, _)| first > 0);
    // MAQAO prints a speedup of 0 where it has none.
    let ratio = |field| row.number(field).filter(|&ratio| ratio > 0.0);
    let by_times = || Some(row.number(Field::Max)? / ratio(Field::Mean).filter(|&mean| mean > 1e-9)?);
    Some(CpuLoop {
        id: whole(row.raw(Field::Id).trim_start_matches("Loop "))?,
        module: module.map(|module| names.name(module)),
        function: row.text(Field::Name).map(|name| names.name(&function(name))),
        location: lines.map(|(file, line, _)| Location { file: Some(names.name(file)), line }),
        last_line: lines.map(|(_, _, last)| last),
        innermost: row
            .text(Field::Level)
            .map(|level| level.eq_ignore_ascii_case("Innermost") || level.eq_ignore_ascii_case("Single")),
        coverage: coverage(row)?,
        seconds: row.number(Field::Seconds),
        slowest_thread_seconds: row.number(Field::Max),
        slowest_thread_share: row.number(Field::SlowestShare),
        threads: row.count(Field::Threads),
        vectorized: row.number(Field::Vectorized),
        vector_width_used: row.number(Field::VectorWidth),
        speedup_no_scalar_integer: ratio(Field::SpeedupInteger),
        speedup_fp_vectorized: ratio(Field::SpeedupArithmetic),
        speedup_fully_vectorized: ratio(Field::SpeedupFull),
        imbalance: ratio(Field::Imbalance).or_else(by_times),
        strides: strides(row),
        evidence: cite.evidence(),
    })
}

/// A function's name, without the glyph that folds its loops.
pub fn function_name<'a>(row: &Row<'a>) -> &'a str {
    row.raw(Field::Name).trim_start_matches(|glyph: char| !glyph.is_ascii() || glyph == ' ')
}

pub fn cpu_function(row: &Row, cite: &Cite, names: &mut Names) -> Option<CpuFunction> {
    Some(CpuFunction {
        coverage: coverage(row)?,
        name: names.name(&function(function_name(row))),
        module: row.text(Field::Module).map(|module| names.name(module)),
        seconds: row.number(Field::Seconds),
        evidence: cite.evidence(),
    })
}
