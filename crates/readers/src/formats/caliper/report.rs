//! Makes a section of one table: its flat profile, its tree, and the GPU's work under the regions that caused it.

use offlens_model::{
    CallKind, Content, CpuFunction, Direction, HostWork, Layer, Name, Names, NodeKind, Section, SectionKind, Timing,
    TreeNode, units,
};
use rustc_hash::FxHashMap;

use super::{
    columns::{Header, Measure},
    regions::{Detail, Region, Regions, TableTimes},
};
use crate::{
    line::cite_evidence,
    names::{routine::named_routine, short_demangled_name},
    output::{ReaderOutput, add_note_once},
    profiler::{ProfilerSection, TimerRow, TimerTable, classify_call, named_timer, vendor_of_call},
};

/// Judged: the time outside the regions is then only that of starting Caliper, so the regions stand for the run.
const MIN_SHARE_OF_WHOLE_RUN: f64 = 0.95;
/// Judged: times that add up to more than this share of the run count some of it twice.
const MAX_SHARE_OF_WHOLE_RUN: f64 = 1.05;
/// Judged: a region is a wait for the GPU if the GPU's work that outlasts its own regions explains this share of it.
const MIN_SHARE_EXPLAINED_BY_GPU: f64 = 0.5;
/// A time has six decimals, so a difference below this is none.
const ROUNDED_GPU_SECONDS: f64 = 5e-6;

const NO_ROWS: &str = "The report of Caliper ends before its first row, or its rows are damaged. Write the tool's \
     output to a file, and open that file.";
const CUT: &str = "Rows of Caliper's report are missing or damaged. The time of a missing region is left out, or is \
     added to the region around it. Paste the whole report.";
const NOT_NESTED: &str = "The regions of this Caliper report add up to more than the run. So the report has lost \
     the indentation that shows which region is inside another. Write the tool's output to a file, and open that \
     file.";
const WAITS_FOR_GPU: &str = "This region has little GPU time of its own. Other regions end long before the kernels \
     that they launch. So this region probably waits for those kernels, and offlens counts most of its time as a \
     wait. To see the waits, add `profile.cuda` or `profile.hip` to `CALI_CONFIG`.";

pub fn emit(regions: Regions, header: &Header, ranks: Option<u32>, out: &mut ReaderOutput) {
    let cite = cite_evidence(&regions.header);
    let times = regions.times(header);
    let measured = regions.all.iter().zip(&times.of_regions).filter(|(region, _)| !region.name.is_empty());
    let covered_share = measured.map(|(_, times)| times.own).sum::<f64>() / times.whole;
    if regions.all.is_empty() || covered_share > MAX_SHARE_OF_WHOLE_RUN {
        add_note_once(&mut out.notes, if regions.all.is_empty() { NO_ROWS } else { NOT_NESTED }, Some(&cite));
        return;
    }

    let ranks = ranks.filter(|&ranks| ranks > 1 && header.has(Measure::MaxTime));
    let has_several_ranks = regions.ranks_differ || ranks.is_some();
    let title = title(header, &times, has_several_ranks);
    let mut report = ProfilerSection::new(SectionKind::new("caliper", Content::Functions), &title, None, &cite);
    let is_whole_run = covered_share >= MIN_SHARE_OF_WHOLE_RUN || header.is_of_mpi_calls;
    if regions.is_cut {
        report.mark_incomplete(CUT, None);
    } else if covered_share < MIN_SHARE_OF_WHOLE_RUN && !header.is_of_mpi_calls {
        let share = units::percent(covered_share);
        let why = "The rest is outside all regions, on other threads, or in rows that were not pasted.";
        report.note(&format!("The regions cover {share} of the time that Caliper measured. {why}"), None);
    }

    let gpu_work = own_gpu_work(&regions);
    let mut timers = flat_profile(&regions, &times, &mut out.names);
    if let Some(waiting) = region_that_waits(&regions, &times, &gpu_work)
        && let Some(row) = timers.row_named(&waiting.name)
    {
        row.function.work = HostWork::GpuRuntime;
        report.note(WAITS_FOR_GPU, Some(&cite_evidence(&waiting.evidence)));
    }
    if !has_several_ranks {
        timers.rows.iter_mut().for_each(|row| row.excess_of_slowest_rank = None);
    }
    add_api_calls(&regions, &times, ranks.unwrap_or(1), &mut report, &mut out.names);

    let section = report.section();
    let calls_gpu = timers.rows.iter().any(|row| row.function.work == HostWork::GpuRuntime);
    section.last = regions.last;
    section.process.merged = ranks;
    section.wall_seconds = Some(times.whole).filter(|&whole| whole > 0.0 && is_whole_run && !header.is_of_samples);
    section.host.function_basis.uses_gpu = (calls_gpu || !gpu_work.is_empty()).then_some(true);
    timers.fill(section, times.whole);
    section.host.function_basis.is_of_timers = regions.sampled_functions.is_empty();
    section.host.function_basis.samples = regions.samples;
    if !header.is_of_mpi_calls {
        add_tree(&regions, &times, has_several_ranks, section, &mut out.names);
        add_gpu_work(&regions, gpu_work, section, &mut out.names);
    }
    report.finish(out);
}

fn title(header: &Header, times: &TableTimes, has_several_ranks: bool) -> String {
    let report = if header.is_of_mpi_calls { "Caliper MPI report" } else { "Caliper report" };
    let kind = if times.were_inclusive { "exclusive times derived from inclusive ones" } else { "exclusive times" };
    format!("{report}, {kind}{}", if has_several_ranks { ", means over ranks" } else { "" })
}

fn flat_profile(regions: &Regions, times: &TableTimes, names: &mut Names) -> TimerTable {
    let mut timers = TimerTable::default();
    let were_inclusive = times.were_inclusive;
    // The samples of a region are scaled as its own time was, which makes them means over all ranks.
    let mut sampled_seconds = vec![0.0; regions.all.len()];
    for sampled in &regions.sampled_functions {
        sampled_seconds[sampled.region] += sampled.seconds;
    }
    for Detail { region, name, seconds, max_seconds, evidence } in &regions.sampled_functions {
        let function = named_routine(name.as_deref().unwrap_or_default(), None, names);
        let own_seconds =
            if *seconds > 0.0 { times.of_regions[*region].own * seconds / sampled_seconds[*region] } else { 0.0 };
        let row = TimerRow {
            function: CpuFunction { evidence: evidence.clone(), ..function },
            own_seconds,
            seconds_with_callees: None,
            excess_of_slowest_rank: max_seconds.map(|max| (max - seconds).max(0.0)),
        };
        timers.add(row, names);
    }
    for (index, (region, times)) in regions.all.iter().zip(&times.of_regions).enumerate() {
        // In a report of MPI calls, the row without a name is the time between them.
        if region.name.is_empty() || region.mean.is_none() || sampled_seconds[index] > 0.0 {
            continue;
        }
        let mut above = std::iter::successors(region.parent, |&parent| regions.all[parent].parent);
        let is_inside_itself = above.any(|parent| regions.all[parent].name == region.name);
        let mut function = named_timer(&region.name, names);
        if region.may_lack_children && were_inclusive {
            function.work = HostWork::Unnamed;
        }
        let row = TimerRow {
            function: CpuFunction { calls: region.calls, evidence: region.evidence.clone(), ..function },
            own_seconds: times.own,
            seconds_with_callees: Some(if is_inside_itself { 0.0 } else { times.inclusive }),
            excess_of_slowest_rank: times.excess_of_slowest_rank,
        };
        timers.add(row, names);
    }
    timers
}

/// The GPU's work of each region, without that of the regions inside it.
fn own_gpu_work(regions: &Regions) -> Vec<(&Detail, f64)> {
    let mut of_children: FxHashMap<(usize, Option<Name>), f64> = FxHashMap::default();
    for work in &regions.gpu_work {
        if let Some(parent) = regions.all[work.region].parent {
            *of_children.entry((parent, work.name.clone())).or_default() += work.seconds;
        }
    }
    let mut own_work = Vec::new();
    for work in &regions.gpu_work {
        // Two kernels can have one name after Caliper has cut them, so each takes off only what it can hold.
        let children = of_children.entry((work.region, work.name.clone())).or_default();
        let inside = children.min(work.seconds);
        *children -= inside;
        if work.seconds - inside > ROUNDED_GPU_SECONDS {
            own_work.push((work, work.seconds - inside));
        }
    }
    own_work
}

/// A kernel runs on after its region has ended, and the CPU waits for it in the next region that needs its result.
/// Where the calls of the GPU's runtime are not timed, the longest region is the only one that can hold a long wait.
fn region_that_waits<'a>(regions: &'a Regions, times: &TableTimes, gpu_work: &[(&Detail, f64)]) -> Option<&'a Region> {
    if regions.all.iter().any(|region| classify_call(&region.name).is_some()) {
        return None;
    }
    let mut gpu_seconds = vec![0.0; regions.all.len()];
    for (work, seconds) in gpu_work {
        gpu_seconds[work.region] += seconds;
    }
    let own = |index: usize| times.of_regions[index].own;
    let outlasting_seconds: f64 = (0..regions.all.len()).map(|index| (gpu_seconds[index] - own(index)).max(0.0)).sum();
    let longest =
        (0..regions.all.len()).reduce(|longest, index| if own(index) > own(longest) { index } else { longest })?;
    let explained = MIN_SHARE_EXPLAINED_BY_GPU * own(longest);
    (outlasting_seconds > explained && gpu_seconds[longest] < explained).then(|| &regions.all[longest])
}

/// The list of calls needs their number, which only some options of Caliper print. It holds sums over the ranks.
fn add_api_calls(regions: &Regions, times: &TableTimes, ranks: u32, report: &mut ProfilerSection, names: &mut Names) {
    for (region, times) in regions.all.iter().zip(&times.of_regions) {
        let Some(class) = classify_call(&region.name).filter(|class| class.layer == Layer::Api) else { continue };
        let vendor = &mut report.section().platform.device.vendor;
        *vendor = vendor.or(vendor_of_call(&region.name));
        if let Some(calls) = region.calls {
            let time = Timing::total(times.own * f64::from(ranks));
            let cite = cite_evidence(&region.evidence);
            report.add_call(names, &cite, &region.name, class, calls.saturating_mul(ranks.into()), time);
        }
    }
}

fn add_tree(regions: &Regions, times: &TableTimes, has_several_ranks: bool, section: &mut Section, names: &mut Names) {
    let has_root = section.wall_seconds.is_some()
        && !regions.is_cut
        && regions.all.iter().filter(|region| region.parent.is_none()).count() == 1;
    for (region, times) in regions.all.iter().zip(&times.of_regions) {
        let kind = match classify_call(&region.name) {
            Some(class) => NodeKind::Call(class.kind),
            None if has_root && region.parent.is_none() && regions.all.len() > 1 => NodeKind::Root,
            None => NodeKind::Region,
        };
        section.host.tree.push(TreeNode {
            parent: region.parent.map(|parent| parent as u32),
            name: region.name.clone(),
            label: named_timer(&region.name, names).shown_name().clone(),
            kind,
            calls: region.calls.unwrap_or(0),
            time: Some(Timing::total(times.inclusive)),
            slowest_rank_seconds: times.slowest_inclusive.filter(|_| has_several_ranks),
            evidence: region.evidence.clone(),
        });
    }
}

fn add_gpu_work(regions: &Regions, gpu_work: Vec<(&Detail, f64)>, section: &mut Section, names: &mut Names) {
    for (work, seconds) in gpu_work {
        let kind = match section.host.tree[work.region].kind {
            NodeKind::Call(CallKind::Copy(direction) | CallKind::AsyncCopy(direction)) => {
                NodeKind::DeviceCopy(direction.unwrap_or(Direction::Other))
            }
            _ => NodeKind::DeviceWork,
        };
        // Work without a name is called after the program's region, and not after the call that launched it.
        let mut above = std::iter::successors(Some(work.region), |&region| regions.all[region].parent);
        let region = above.find(|&region| !matches!(section.host.tree[region].kind, NodeKind::Call(_)));
        let name = work.name.as_ref().unwrap_or(&regions.all[region.unwrap_or(work.region)].name);
        section.host.tree.push(TreeNode {
            parent: Some(work.region as u32),
            name: name.clone(),
            label: names.text(&short_demangled_name(name)),
            kind,
            time: Some(Timing::total(seconds)),
            evidence: work.evidence.clone(),
            ..TreeNode::default()
        });
    }
}
