//! Follows each kernel, loop, region and other part of the time through the runs.

use offlens_model::{Activity, Basis, Direction, Layer, Part, StudyItem, StudyItemKind};

use super::{
    parts::{is_split_by_regions, seconds_outside_regions},
    series::{Member, Series},
};
use crate::{
    compare::{
        file_names::{ComparedRun, compared_runs},
        items::{self, ComparedItem},
        obstacles::anonymised_run,
        time::TimeKind,
    },
    order::{FirstSeenMap, largest_first},
    summary::breakdown::{DOWNLOADS, UPLOADS},
};

/// Judged: a region with this share of the time is a timer around the whole program or step.
const MIN_SHARE_OF_ENCLOSING_REGION: f64 = 0.9;

pub struct Item {
    pub name: String,
    pub kind: StudyItemKind,
    pub basis: Basis,
    /// One for each run of the series, as the mean of its ranks.
    pub seconds: Vec<Option<f64>>,
    /// Its share of the sampled time in each run, which a table of loops or routines may give without any seconds.
    pub coverage: Vec<Option<f64>>,
    pub exponent: Option<f64>,
}

impl Item {
    fn new(name: &str, kind: StudyItemKind, basis: Basis, runs: usize) -> Self {
        Self { name: name.into(), kind, basis, seconds: vec![None; runs], coverage: vec![None; runs], exponent: None }
    }

    pub fn has_seconds(&self) -> bool {
        self.seconds.iter().any(|&seconds| seconds > Some(0.0))
    }

    /// A measured time is never set against a modelled one.
    pub fn is_of_same_kind_as(&self, basis: Basis) -> bool {
        (self.basis == Basis::Estimated) == (basis == Basis::Estimated)
    }

    /// Whether, with these shares of two runs, it only repeats their whole time and so explains nothing.
    pub fn encloses_all(&self, shares: [f64; 2]) -> bool {
        self.kind == StudyItemKind::Region && shares.iter().all(|&share| share >= MIN_SHARE_OF_ENCLOSING_REGION)
    }

    pub fn timed(&self) -> Option<StudyItem> {
        let Self { name, kind, basis, seconds, exponent, .. } = self;
        let item =
            StudyItem { name: name.clone(), kind: *kind, basis: *basis, seconds: seconds.clone(), exponent: *exponent };
        if self.has_seconds() { Some(item) } else { None }
    }
}

/// The items with times come first, and among those the longest of the last run.
pub fn follow(series: &Series) -> Vec<Item> {
    let mut all = Vec::new();
    if do_names_match(series) {
        all.extend(kernels(series));
        all.extend(follow_paired(series, StudyItemKind::Loop, items::loops));
        all.extend(regions(series));
    }
    all.extend(copies(series));
    all.extend(other_parts(series));
    all.retain(|item| item.has_seconds() || item.coverage.iter().any(Option::is_some));
    for item in &mut all {
        item.exponent = series.exponent(&series.points(|run, _| item.seconds[run]));
    }
    let last = series.members.iter().rposition(Member::counts).unwrap_or(0);
    largest_first(&mut all, |item| item.seconds[last].or(item.coverage[last]).unwrap_or(0.0));
    largest_first(&mut all, |item| f64::from(item.has_seconds()));
    all
}

fn whole_runs<'s, 'a>(series: &'s Series<'a>) -> Vec<(usize, &'s Member<'a>)> {
    series.members.iter().enumerate().filter(|(_, member)| member.is_whole()).collect()
}

/// The aliases of an anonymised run mean nothing in another run.
pub fn do_names_match(series: &Series) -> bool {
    let profiles: Vec<_> = whole_runs(series).iter().map(|(_, member)| member.context.run.profile).collect();
    profiles.windows(2).all(|pair| anonymised_run([pair[0], pair[1]]).is_none())
}

/// There are none unless every log times its kernels, and in the same way.
fn kernels(series: &Series) -> Vec<Item> {
    let contexts = || whole_runs(series).into_iter().map(|(_, member)| &member.context);
    let are_all_timed = contexts().all(|cx| cx.run.kernels.is_empty() || cx.run.kernels[0].time.is_some());
    if !are_all_timed || !TimeKind::Kernels.is_taken_alike(contexts()) {
        return Vec::new();
    }
    follow_paired(series, StudyItemKind::Kernel, items::kernels)
}

/// Pairs the items of each run with those of the run before, as a comparison does, so that an item stays one when an
/// edit moves it to another line. An item that the run before lacks is sought by its name.
fn follow_paired(series: &Series, kind: StudyItemKind, items_of: fn(&ComparedRun) -> Vec<ComparedItem>) -> Vec<Item> {
    let mut followed: Vec<Item> = Vec::new();
    let mut followed_by_name = FirstSeenMap::<String, usize>::default();
    let mut followed_by_earlier_index = FirstSeenMap::<usize, usize>::default();
    let runs = whole_runs(series);
    for (place, &(run, member)) in runs.iter().enumerate() {
        let (_, earlier) = runs[place.saturating_sub(1)];
        let mut pairs = items::pair_items(&compared_runs([&earlier.context, &member.context], true), items_of);
        largest_first(&mut pairs, |[before, _]| f64::from(before.is_some()));
        let mut followed_by_index = FirstSeenMap::default();
        let mut is_taken = vec![false; followed.len()];
        for [before, after] in pairs {
            let Some(after) = after else { continue };
            let paired = before.and_then(|before| followed_by_earlier_index.get(&before.index));
            let named = followed_by_name.get(&after.label).filter(|&&index| is_taken.get(index) == Some(&false));
            let index = paired.or(named).copied().unwrap_or(followed.len());
            match is_taken.get_mut(index) {
                Some(is_taken) => *is_taken = true,
                None => followed.push(Item::new("", kind, Basis::Measured, series.members.len())),
            }
            set_figures(&mut followed[index], run, member, &after);
            followed_by_index.insert(after.index, index);
            followed_by_name.insert(after.label, index);
        }
        followed_by_earlier_index = followed_by_index;
    }
    followed
}

/// An item has the name that it has in the last run.
fn set_figures(item: &mut Item, run: usize, member: &Member, found: &ComparedItem) {
    let [seconds, coverage_of_loop] = found.values;
    item.name.clone_from(&found.label);
    if item.kind == StudyItemKind::Loop {
        item.seconds[run] = seconds;
        item.coverage[run] = coverage_of_loop;
    } else {
        item.seconds[run] = seconds.map(|seconds| seconds / member.logged_ranks());
    }
}

/// Items that are known by their names alone.
struct NamedItems {
    items: FirstSeenMap<String, Item>,
    runs: usize,
}

impl NamedItems {
    fn new(series: &Series) -> Self {
        Self { items: FirstSeenMap::default(), runs: series.members.len() }
    }

    fn add(&mut self, name: &str, kind: StudyItemKind, basis: Basis, run: usize, seconds: Option<f64>) -> &mut Item {
        let item = self.items.entry(name.into()).or_insert_with(|| Item::new(name, kind, basis, self.runs));
        item.basis = item.basis.max(basis);
        if let Some(seconds) = seconds {
            *item.seconds[run].get_or_insert(0.0) += seconds;
        }
        item
    }

    fn finish(self) -> Vec<Item> {
        self.items.into_values().collect()
    }
}

/// The rows of a flat profile, or else the program's own ranges and timers. Those include what lies inside them.
fn regions(series: &Series) -> Vec<Item> {
    let mut regions = NamedItems::new(series);
    let runs = whole_runs(series);
    let has_flat_profiles = runs.iter().all(|(_, member)| !member.context.run.functions.is_empty());
    for (index, member) in runs {
        let run = &member.context.run;
        if has_flat_profiles {
            for row in &run.functions {
                let item = regions.add(row.shown_name(), StudyItemKind::Region, Basis::Measured, index, row.seconds);
                *item.coverage[index].get_or_insert(0.0) += row.coverage;
            }
            continue;
        }
        for range in run.calls.iter().filter(|call| call.layer == Layer::Range) {
            let seconds = range.time.seconds / member.logged_ranks();
            regions.add(&range.name, StudyItemKind::Region, Basis::Measured, index, Some(seconds));
        }
    }
    regions.finish()
}

/// Of a timeline, the copies that no kernel hides. Else the measured times if every log that shows copies has them, and
/// else the modelled parts of the time.
fn copies(series: &Series) -> Vec<Item> {
    let mut copies = NamedItems::new(series);
    let runs = whole_runs(series);
    let has_timelines = series.time_kind() == Some(TimeKind::Steps);
    for (name, direction, activity) in
        [(UPLOADS, Direction::ToDevice, Activity::Upload), (DOWNLOADS, Direction::ToHost, Activity::Download)]
    {
        let flows: Vec<_> = runs.iter().map(|(_, member)| member.context.run.flow(direction)).collect();
        let are_measured = series.time_kind().is_none_or(|kind| kind.basis() != Basis::Estimated)
            && flows.iter().all(|flow| flow.seconds.is_some() || flow.count == Some(0));
        if are_measured && !has_timelines {
            for (&(run, member), flow) in runs.iter().zip(flows) {
                let seconds = flow.seconds.unwrap_or(0.0) / member.logged_ranks();
                copies.add(name, StudyItemKind::Copies, Basis::Measured, run, Some(seconds));
            }
            continue;
        }
        for (run, basis, part) in parts_of_runs(series) {
            if part.activity == activity && (has_timelines || basis == Basis::Estimated) {
                copies.add(&part.label, StudyItemKind::Copies, basis, run, Some(part.value));
            }
        }
    }
    copies.finish()
}

/// The parts of the time that no kernel, copy or region stands for.
fn other_parts(series: &Series) -> Vec<Item> {
    let mut others = NamedItems::new(series);
    if is_split_by_regions(series) {
        for (run, member) in whole_runs(series) {
            others.add(
                "Outside the listed regions",
                StudyItemKind::Other,
                Basis::Derived,
                run,
                seconds_outside_regions(member),
            );
        }
        return others.finish();
    }
    for (run, basis, part) in parts_of_runs(series) {
        if !matches!(part.activity, Activity::Kernel | Activity::Upload | Activity::Download) {
            others.add(&part.label, StudyItemKind::Other, basis, run, Some(part.value));
        }
    }
    others.finish()
}

fn parts_of_runs<'s>(series: &'s Series) -> Vec<(usize, Basis, &'s Part)> {
    let mut parts = Vec::new();
    for (run, member) in series.members.iter().enumerate() {
        if let Some(breakdown) = &member.breakdown {
            parts.extend(breakdown.parts.iter().map(|part| (run, breakdown.basis, part)));
        }
    }
    parts
}
