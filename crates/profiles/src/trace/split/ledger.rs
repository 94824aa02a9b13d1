//! Sums the time of the steps by place and by part, and keeps what a timeline draws of it.

use std::collections::BTreeMap;

use offlens_model::{Evidence, IdleSpan, Names, Place, TimePart, TimeParts, TimeSplit, Waits, limits};
use rustc_hash::FxHashMap;

use crate::trace::{events::Interval, kinds::EventKinds, seconds, threads::Activity};

/// Judged: about one interval for every two pixels of a wide chart.
const INTERVALS: usize = 512;
/// Waits repeat if there are so many of a similar length. Judged: two can be a program's start and its end.
const MIN_REPEATED_WAITS: u64 = 3;
/// Waits are similar if their lengths lie in so many neighbouring powers of two.
const CLASSES_OF_SIMILAR_WAITS: u32 = 3;

#[derive(Default)]
struct PlaceSums {
    activity: Activity,
    parts: TimeParts,
    /// By the number of bits in their nanoseconds.
    waits: BTreeMap<u32, Waits>,
    /// The latest wait, which may go on: the kernels that came before it, and its nanoseconds.
    open_wait: Option<(u64, i64)>,
    /// The kind of the device's event that ended the first wait.
    first_waiting_work: Option<u32>,
}

pub struct Ledger {
    steps: Interval,
    /// The time that is shown as zero.
    origin: i64,
    places: Vec<PlaceSums>,
    indices: FxHashMap<Activity, u32>,
    /// The kernels that have begun so far.
    pub kernels: u64,
    pub late_starts: Waits,
    pub outside: TimeParts,
    idle_spans: Vec<IdleSpan>,
    intervals: Vec<TimeParts>,
}

impl Ledger {
    pub fn new(steps: Interval, origin: i64) -> Self {
        let mut ledger = Self {
            steps,
            origin,
            places: Vec::new(),
            indices: FxHashMap::default(),
            kernels: 0,
            late_starts: Waits::default(),
            outside: TimeParts::default(),
            idle_spans: Vec::new(),
            intervals: vec![TimeParts::default(); INTERVALS],
        };
        ledger.place_of(Activity::default());
        ledger
    }

    /// Past the limit on places, the rest share the one without a name.
    fn place_of(&mut self, activity: Activity) -> u32 {
        let activity = Activity { in_profiler: false, ..activity };
        if let Some(&index) = self.indices.get(&activity) {
            return index;
        }
        if self.places.len() >= limits::PLACES {
            return 0;
        }
        let index = self.places.len() as u32;
        self.places.push(PlaceSums { activity, ..PlaceSums::default() });
        self.indices.insert(activity, index);
        index
    }

    /// Adds time in which the GPU has work, inside the steps or outside them.
    pub fn add_work(&mut self, part: TimePart, activity: Activity, time: Interval) {
        let inside = time.within(self.steps);
        self.outside[part] += seconds(time.nanoseconds() - inside.nanoseconds());
        if inside.nanoseconds() > 0 {
            let place = self.add(part, activity, inside.nanoseconds());
            if part == TimePart::PageFaults {
                self.draw(part, place, inside);
            }
        }
    }

    /// Returns the place. Only a wait for the CPU is told apart by its call.
    pub fn add(&mut self, part: TimePart, activity: Activity, nanoseconds: i64) -> u32 {
        let place = self.place_of(Activity { call: activity.call.filter(|_| part == TimePart::Cpu), ..activity });
        self.places[place as usize].parts[part] += seconds(nanoseconds);
        place
    }

    /// Counts time that [`Self::add`] has taken as a long wait for the CPU.
    pub fn count_wait(&mut self, place: u32, nanoseconds: i64, waiting_work: Option<u32>) {
        let place = &mut self.places[place as usize];
        if place.open_wait.is_some_and(|(kernels, _)| kernels != self.kernels) {
            place.close_wait();
        }
        place.open_wait.get_or_insert((self.kernels, 0)).1 += nanoseconds;
        place.first_waiting_work = place.first_waiting_work.or(waiting_work);
    }

    /// `time` lies inside the steps.
    pub fn draw(&mut self, part: TimePart, place: u32, time: Interval) {
        if self.idle_spans.len() < limits::TIMED_EVENTS {
            let start = seconds(time.start - self.origin);
            self.idle_spans.push(IdleSpan { start, seconds: seconds(time.nanoseconds()), part, place });
        }
        let width = seconds(self.steps.nanoseconds()) / INTERVALS as f64;
        let [start, end] = [time.start, time.end].map(|time| seconds(time - self.steps.start));
        for index in (start / width) as usize..INTERVALS.min((end / width) as usize + 1) {
            let overlap = end.min((index + 1) as f64 * width) - start.max(index as f64 * width);
            self.intervals[index][part] += overlap.max(0.0);
        }
    }

    /// Fills in the fields that it keeps.
    pub fn finish(mut self, kinds: &EventKinds, names: &Names) -> TimeSplit {
        self.places.iter_mut().for_each(PlaceSums::close_wait);
        let is_drawn_whole = self.idle_spans.len() < limits::TIMED_EVENTS;
        TimeSplit {
            extent: [self.steps.start, self.steps.end].map(|time| seconds(time - self.origin)),
            places: self.places.iter().map(|place| place.finish(kinds, names, self.origin)).collect(),
            outside: self.outside,
            late_starts: self.late_starts,
            idle_spans: self.idle_spans,
            intervals: if is_drawn_whole { Vec::new() } else { self.intervals },
            ..TimeSplit::default()
        }
    }
}

impl PlaceSums {
    fn close_wait(&mut self) {
        let Some((_, nanoseconds)) = self.open_wait.take() else { return };
        let waits = self.waits.entry(i64::BITS - nanoseconds.leading_zeros()).or_default();
        waits.count += 1;
        waits.seconds += seconds(nanoseconds);
    }
    fn finish(&self, kinds: &EventKinds, names: &Names, origin: i64) -> Place {
        let Activity { range, operator, call, .. } = self.activity;
        let name_of = |kind: Option<u32>| kind.map(|kind| names.get(kinds.host[kind as usize].first.name));
        let evidence = match (call.or(operator).or(range), self.first_waiting_work) {
            (Some(kind), _) => kinds.host[kind as usize].evidence(names, origin),
            (None, Some(kind)) => kinds.device[kind as usize].evidence(names, origin),
            (None, None) => Evidence::default(),
        };
        let longest_repeated = self.waits.keys().rev().copied().find(|&class| self.do_waits_repeat(class));
        let is_repeated = |class: u32| Some(class) <= longest_repeated;
        Place {
            range: name_of(range),
            operator: name_of(operator),
            call: name_of(call),
            parts: self.parts,
            repeated_waits: self.waits_where(is_repeated),
            single_waits: self.waits_where(|class| !is_repeated(class)),
            evidence,
        }
    }

    fn do_waits_repeat(&self, longest_class: u32) -> bool {
        let is_similar = |class| class <= longest_class && class + CLASSES_OF_SIMILAR_WAITS > longest_class;
        self.waits_where(is_similar).count >= MIN_REPEATED_WAITS
    }

    fn waits_where(&self, has_class: impl Fn(u32) -> bool) -> Waits {
        let chosen = self.waits.iter().filter(|&(&class, _)| has_class(class));
        chosen.fold(Waits::default(), |sum, (_, waits)| Waits {
            count: sum.count + waits.count,
            seconds: sum.seconds + waits.seconds,
        })
    }
}
