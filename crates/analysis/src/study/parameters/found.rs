//! The parameters that the names of the runs and their logs give.

use offlens_model::{Parameter, ParameterKind, ParameterValue};

use super::{
    Candidate, GPUS, NUMBER, Origin, RANKS, SIZE, THREADS,
    names::{NamedFigure, figures_in},
    value_of_amount,
};
use crate::{
    compare::{is_other_size, work::largest_copy_bytes},
    order::{FirstSeenMap, smallest_first},
    study::{scaling::WorkMeasure, series::Member},
};

/// Judged: work goes with a power of its size in this range, which the number of a run or a job meets only by chance.
const EXPONENTS_OF_WORK: std::ops::RangeInclusive<f64> = 0.5..=3.5;
/// Judged: where only a time grows, smaller numbers are as likely to count the runs.
const MIN_LARGEST_SIZE: f64 = 32.0;
/// Judged: arrays whose sizes differ by less are those of one problem, with other padding or halos.
const MIN_FACTOR_BETWEEN_SIZES: f64 = 1.3;

type Values = Vec<Option<ParameterValue>>;

fn named(name: &str, kind: ParameterKind) -> Parameter {
    Parameter { name: name.into(), kind }
}

fn candidate(parameter: Parameter, origin: Origin, amounts: impl Iterator<Item = Option<f64>>) -> Candidate {
    let values = amounts.map(|amount| Some(value_of_amount(&parameter, amount?))).collect();
    Candidate { parameter, origin, values }
}

pub fn in_names(members: &[Member]) -> Vec<Candidate> {
    let figures: Vec<Vec<NamedFigure>> = members.iter().map(|member| figures_in(&member.label)).collect();
    let mut candidates = known_figures(&figures, Origin::Names);
    candidates.extend(unnamed_number(members, &figures));
    candidates
}

/// Where a name has a parameter twice, as in its folder and its file, the later counts.
fn known_figures(figures: &[Vec<NamedFigure>], origin: Origin) -> Vec<Candidate> {
    let mut by_name = FirstSeenMap::<&str, (Parameter, Values)>::default();
    for (run, figures_of_run) in figures.iter().enumerate() {
        for figure in figures_of_run {
            let NamedFigure::Known(value) = figure else { continue };
            let absent = || (value.parameter.clone(), vec![None; figures.len()]);
            by_name.entry(&value.parameter.name).or_insert_with(absent).1[run] = Some(value.clone());
        }
    }
    by_name.into_values().map(|(parameter, values)| Candidate { parameter, origin, values }).collect()
}

/// The first number without a known word that all names have and that varies. It is a size if it looks like one, or
/// if the work grows with it.
fn unnamed_number(members: &[Member], figures: &[Vec<NamedFigure>]) -> Option<Candidate> {
    let mut by_place = FirstSeenMap::<(&str, usize), (Vec<Option<f64>>, bool)>::default();
    for (run, figures_of_run) in figures.iter().enumerate() {
        let mut occurrences = FirstSeenMap::<&str, usize>::default();
        for figure in figures_of_run {
            let NamedFigure::Unnamed { word, value, is_evidently_size } = figure else { continue };
            let occurrence = occurrences.entry(word).or_default();
            *occurrence += 1;
            let (numbers, is_size) =
                by_place.entry((word, *occurrence)).or_insert_with(|| (vec![None; members.len()], false));
            numbers[run] = Some(*value);
            *is_size |= is_evidently_size;
        }
    }
    let to_candidate = |(numbers, is_evidently_size): (Vec<Option<f64>>, bool)| {
        let is_size = is_evidently_size || does_work_grow_with(members, &numbers);
        let parameter = if is_size { named(SIZE, ParameterKind::Size) } else { named(NUMBER, ParameterKind::Order) };
        candidate(parameter, Origin::Guessed, numbers.into_iter())
    };
    by_place.into_values().map(to_candidate).find(|candidate| candidate.is_usable(members) && candidate.varies(members))
}

/// The runs that count with the smallest number and with the largest, and those numbers.
fn smallest_and_largest<'m, 'a>(
    members: &'m [Member<'a>],
    numbers: &[Option<f64>],
) -> Option<[(&'m Member<'a>, f64); 2]> {
    let counted = members.iter().zip(numbers).filter(|(member, _)| member.counts());
    let mut numbered: Vec<(&Member, f64)> = counted.filter_map(|(member, &number)| Some((member, number?))).collect();
    smallest_first(&mut numbered, |&(_, number)| number);
    Some([*numbered.first()?, *numbered.last()?])
}

fn does_work_grow_with(members: &[Member], numbers: &[Option<f64>]) -> bool {
    let Some([smallest, largest]) = smallest_and_largest(members, numbers) else { return false };
    let grows = |work: &dyn Fn(&Member) -> Option<f64>| {
        let factor = work(largest.0)? / work(smallest.0)?;
        Some(
            factor >= MIN_FACTOR_BETWEEN_SIZES
                && EXPONENTS_OF_WORK.contains(&(factor.ln() / (largest.1 / smallest.1).ln())),
        )
    };
    let time = |member: &Member| member.report.totals.kernel_seconds.or(member.report.totals.wall_seconds);
    grows(&|member| WorkMeasure::LoopIterations.of(member))
        .or_else(|| grows(&largest_copy_of))
        .or_else(|| grows(&time).filter(|_| largest.1 >= MIN_LARGEST_SIZE))
        .unwrap_or(false)
}

pub fn in_logs(members: &[Member]) -> Vec<Candidate> {
    let workers = |name: &str, count: fn(&Member) -> Option<u64>| {
        let counts = members.iter().map(|member| count(member).map(|count| count as f64));
        candidate(named(name, ParameterKind::Workers), Origin::Logs, counts)
    };
    let mut candidates = vec![workers(RANKS, ranks), workers(GPUS, gpus_of_one_process), workers(THREADS, threads)];
    let figures_of_command = |member: &Member| {
        let command = member.context.run.processes.iter().find_map(|process| process.identity.command.as_deref());
        figures_in(command.and_then(|command| command.split_once(' ')).map_or("", |(_program, arguments)| arguments))
    };
    let arguments = known_figures(&members.iter().map(figures_of_command).collect::<Vec<_>>(), Origin::Logs);
    candidates.retain(|candidate| candidate.parameter.name == RANKS || candidate.varies(members));
    candidates.extend(arguments.into_iter().filter(|candidate| candidate.varies(members)));
    candidates
}

/// As many as were launched, where the launcher says so. The logs may be those of only some ranks.
fn ranks(member: &Member) -> Option<u64> {
    let run = &member.context.run;
    let launched = run.processes.iter().filter_map(|process| process.identity.job.ranks).max();
    let of_flat_profile = Some(run.function_ranks).filter(|&ranks| ranks > 1);
    launched.map(u64::from).max(member.report.totals.ranks).or(of_flat_profile.map(u64::from))
}

/// Several processes may share a GPU, so their counts do not add up.
fn gpus_of_one_process(member: &Member) -> Option<u64> {
    let [process] = &member.context.run.processes[..] else { return None };
    Some(process.time_split?.devices.into())
}

fn threads(member: &Member) -> Option<u64> {
    member.context.run.loops.iter().filter_map(|row| row.threads).max()
}

fn largest_copy_of(member: &Member) -> Option<f64> {
    largest_copy_bytes(member.context.run.transfers.iter())
}

/// The size of the largest copy stands for that of the problem, where a comparison finds that the problem changed.
/// A fix may change the size of a copy too.
pub fn size_of_arrays(members: &[Member]) -> Option<Candidate> {
    let bytes: Vec<Option<f64>> = members.iter().map(|member| largest_copy_of(member).map(f64::round)).collect();
    let [(smallest, _), (largest, _)] = smallest_and_largest(members, &bytes)?;
    if !is_other_size([&smallest.context, &largest.context]) {
        return None;
    }
    Some(candidate(named("array bytes", ParameterKind::Size), Origin::Logs, bytes.into_iter()))
}
