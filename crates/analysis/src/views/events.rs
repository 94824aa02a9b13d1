//! What the charts of events share: the mark of each event, and a folded sequence laid out along an axis.

use offlens_model::{units::counted, views::*, *};

use super::{Account, Scene, activity, shapes::*, subjects_of, way};

/// Loops within loops that get a lane.
const REPEAT_LANES: usize = 3;
/// Processes that get a chart each, and the events in those charts after which no more do.
const CHARTED: usize = 64;
const EVENTS: usize = 60_000;

/// The lists that events index.
pub(super) struct Lists<'a> {
    pub kernels: &'a [Kernel],
    pub transfers: &'a [Transfer],
    pub allocations: &'a [Allocation],
    /// By row of `transfers`: some of its copies follow another of their array, precede one, or go unused.
    suspect: Vec<bool>,
}

impl<'a> Lists<'a> {
    pub fn of(account: &Account<'a>) -> Self {
        let process = account.process;
        Self::new(&process.kernels, &process.transfers, process.allocations, process.successions)
    }

    pub fn new(
        kernels: &'a [Kernel],
        transfers: &'a [Transfer],
        allocations: &'a [Allocation],
        pairs: &[Succession],
    ) -> Self {
        let mut suspect: Vec<bool> = transfers.iter().map(|row| row.unused.count > 0).collect();
        pairs.iter().flat_map(|pair| [pair.from, pair.to]).for_each(|row| suspect[row as usize] = true);
        Self { kernels, transfers, allocations, suspect }
    }

    /// `more` ends its details.
    pub fn mark(&self, scene: &Scene, event: Event, more: Option<String>) -> Mark {
        let at = |location: &Option<Location>| location.as_ref().map(|location| format!("at {location}"));
        match event {
            Event::Copy(index) => {
                let row = &self.transfers[index as usize];
                let size = size(row);
                let direction = way(row.direction);
                let detail = listed(&[Some(direction.to_ascii_lowercase()), size.clone(), at(&row.location), more]);
                let subjects = subjects_of(row.array.as_ref(), row.location.as_ref());
                let label =
                    row.array.as_deref().or(size.as_deref().filter(|_| row.sizes.len() < 2)).unwrap_or(direction);
                let style =
                    if self.suspect[index as usize] && scene.is_wasteful(row) { Style::Flagged } else { Style::Plain };
                Mark { style, ..mark(label, detail, activity(row.direction), subjects, Some(&row.evidence)) }
            }
            Event::Launch(index) => {
                let kernel = &self.kernels[index as usize];
                let (detail, subjects) = (listed(&[at(&kernel.location), more]), scene.kernel_subjects(kernel));
                let style = scene.style(&subjects);
                Mark { style, ..mark(&scene.label(kernel), detail, Activity::Kernel, subjects, Some(&kernel.evidence)) }
            }
            Event::Allocate(index) | Event::Free(index) => {
                let (row, frees) = (&self.allocations[index as usize], matches!(event, Event::Free(_)));
                let label =
                    format!("{} {}", if frees { "free" } else { "allocate" }, row.array.as_deref().unwrap_or(""));
                let size = (row.all.bytes > 0).then(|| units::bytes(mean(row.all.bytes, row.all.count)));
                let detail = listed(&[size, at(&row.location).filter(|_| !frees), more]);
                let subjects = subjects_of(row.array.as_ref(), row.location.as_ref());
                mark(label.trim_end(), detail, Activity::Allocation, subjects, Some(&row.evidence))
            }
            Event::Wait => mark("wait", listed(&[more]), Activity::Wait, Vec::new(), None),
            Event::Fill => mark("fill", listed(&[more]), Activity::DeviceMemory, Vec::new(), None),
        }
    }
}

/// "134 MB", or "2.05 kB to 268 MB" for copies of several sizes.
fn size(row: &Transfer) -> Option<String> {
    let mut sizes = crate::cost::sizes(row).map(|(size, _)| units::bytes(size));
    let smallest = sizes.next()?;
    Some(sizes.last().map_or_else(|| smallest.clone(), |largest| format!("{smallest} to {largest}")))
}

pub(super) fn mean(sum: u64, count: u64) -> f64 {
    sum as f64 / count.max(1) as f64
}

impl Scene<'_> {
    /// Whether a finding would do away with some of these copies.
    fn is_wasteful(&self, row: &Transfer) -> bool {
        let about = |finding: &&Finding| {
            let has = |subject: Option<Subject>| subject.is_some_and(|subject| finding.subjects.contains(&subject));
            has(row.array.clone().map(Subject::Array))
                && (has(row.location.clone().map(Subject::Site)) || finding.location == row.location)
        };
        self.findings
            .iter()
            .filter(|finding| crate::rules::data::finds_needless_copies(&finding.rule))
            .any(|finding| about(&finding))
    }
}

/// One event of a folded sequence, which stands for `times` of them.
pub(super) struct Placed {
    pub event: Event,
    pub times: f64,
    pub x: [f64; 2],
}

/// A sequence with the body of each loop laid out once.
#[derive(Default)]
pub(super) struct Folded {
    pub events: Vec<Placed>,
    /// A bracket over each loop, outermost first.
    pub repeats: [Lane; REPEAT_LANES],
    pub end: f64,
}

/// The width of an event, given its index among those placed.
type Width<'a> = &'a dyn Fn(usize, Event) -> f64;

impl Folded {
    pub fn new(steps: &[Step], width: Width, sketch: &mut Sketch) -> Self {
        let mut folded = Self::default();
        folded.repeats[0].label = "Repeats".into();
        folded.lay_out(steps, 1.0, 0, width, sketch);
        folded
    }

    fn lay_out(&mut self, steps: &[Step], outer: f64, depth: usize, width: Width, sketch: &mut Sketch) {
        for step in steps {
            let (from, first) = (self.end, self.events.len());
            match step {
                Step::Once(event) => {
                    self.end += Some(width(first, *event)).filter(|width| width.is_finite()).unwrap_or(0.0);
                    self.events.push(Placed { event: *event, times: outer, x: [from, self.end] });
                }
                Step::Repeat { times, body } => {
                    self.lay_out(body, outer * *times as f64, depth + 1, width, sketch);
                    let Some(lane) = self.repeats.get_mut(depth).filter(|_| self.end > from) else { continue };
                    let inside = &self.events[first..];
                    let computes = inside.iter().any(|placed| matches!(placed.event, Event::Launch(_)));
                    let label =
                        format!("{}× {}", if computes && depth == 0 { "step " } else { "" }, units::count(*times));
                    let events = inside.iter().map(|placed| placed.times).sum::<f64>() / outer / *times as f64;
                    let detail = format!("{} each time, drawn once", counted(events.round() as u64, "event", "events"));
                    let mark = sketch.add(mark(&label, detail, Activity::Unknown, Vec::new(), None), Style::Plain);
                    lane.blocks.push(block(from, self.end, mark));
                }
            }
        }
    }
}

/// "12 times", for an event that stands for several.
pub(super) fn how_often(times: f64) -> Option<String> {
    (times > 1.0).then(|| format!("{} times", Unit::Count.write(times)))
}

/// What a caption says of the events that a sequence had no room for.
pub(super) fn left_out(sequence: &Sequence) -> String {
    match sequence.dropped {
        0 => String::new(),
        dropped => format!(" The last {} are not drawn; all sums hold them.", counted(dropped, "event", "events")),
    }
}

/// Adds the charts that `draw` makes of each process, as alternatives. The busiest come first to the budget.
pub(super) fn add_per_process(scene: &Scene, views: &mut Views, draw: fn(&Scene, &Account) -> Vec<Chart>) {
    let mut accounts: Vec<&Account> = scene.accounts.iter().collect();
    crate::order::largest_first(&mut accounts, |account| account.costs.accounted.estimate);
    let (mut charts, mut processes, mut events, mut rest) = (Vec::new(), 0, 0, accounts.iter());
    while processes < CHARTED
        && events < EVENTS
        && let Some(account) = rest.next()
    {
        let own = draw(scene, account);
        processes += usize::from(!own.is_empty());
        let alone = own.len() == 1;
        for mut chart in own {
            chart.choice.take_if(|_| alone);
            if let Drawing::Lanes(drawing) = &chart.drawing {
                events += drawing.lanes.iter().map(|lane| lane.blocks.len()).sum::<usize>();
            }
            charts.push((*account, chart));
        }
    }
    crate::order::largest_first(&mut charts, |(account, _)| -(account.index as f64));
    for (account, mut chart) in charts {
        if scene.accounts.len() > 1 {
            chart.choice = Some(listed(&[Some(account.label()), chart.choice.map(|it| it.to_ascii_lowercase())]));
            chart.title = format!("{}, {}", chart.title, account.label());
            chart.subject = Some(account.subject());
        }
        if rest.len() > 0 {
            chart.caption += &format!(" Of {} processes, the {processes} busiest have a chart.", accounts.len());
        }
        views.charts.push(chart);
    }
}
