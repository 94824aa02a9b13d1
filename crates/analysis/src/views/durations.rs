//! How long each event of a folded sequence takes.

use offlens_model::*;
use rustc_hash::FxHashMap;

use super::{Account, Scene, events::Placed};

/// The mean time of all such events, and whether the log gives it.
fn mean(scene: &Scene, account: &Account, event: Event) -> (f64, bool) {
    let Account { process, costs, .. } = account;
    match event {
        Event::Copy(index) => {
            let row = &process.transfers[index as usize];
            let known = row.time.is_some() || costs.copy_basis != Basis::Estimated;
            (account.copy_seconds(index as usize) / row.count.max(1) as f64, known)
        }
        Event::Launch(index) => {
            let kernel = &process.kernels[index as usize];
            let launches = kernel.launches.max(1) as f64;
            let least = || (scene.cx.least_kernel_seconds(kernel) / launches + costs.launch.estimate, false);
            kernel.time.map_or_else(least, |time| (time.seconds / launches, true))
        }
        Event::Allocate(index) | Event::Free(index) => (costs.allocation[index as usize].estimate / 2.0, false),
        Event::Fill => {
            let timed = process.fills.and_then(|fills| Some(fills.time?.seconds / fills.count.max(1) as f64));
            (timed.unwrap_or(costs.launch.estimate), timed.is_some())
        }
        Event::Wait => (0.0, false),
    }
}

/// Unrolls `steps` beside the timed events, and adds each to the number and seconds of its place.
/// `None` once they run out or differ.
fn unroll(steps: &[Step], spans: &mut &[Span], place: &mut usize, sums: &mut [[f64; 2]]) -> Option<()> {
    for step in steps {
        match step {
            Step::Once(Event::Allocate(_) | Event::Free(_) | Event::Wait) => *place += 1,
            Step::Once(event) => {
                let span = spans.split_off_first().filter(|span| span.event == *event)?;
                sums[*place] = [sums[*place][0] + 1.0, sums[*place][1] + span.seconds];
                *place += 1;
            }
            Step::Repeat { times, body } => {
                let (first, left) = (*place, spans.len());
                for _ in 0..*times {
                    *place = first;
                    unroll(body, spans, place, sums)?;
                    if spans.len() == left {
                        break;
                    }
                }
            }
        }
    }
    Some(())
}

/// For each of `places`: the time of one event there, and whether the log gives it.
///
/// A profiler's copies have no site, so a small one in every step and a large one at the end are one
/// kind of event. Where events were timed one by one, each place therefore has its own mean, and the
/// places beyond those events share what is left of their kind's time.
pub(super) fn of(scene: &Scene, account: &Account, sequence: &Sequence, places: &[Placed]) -> Vec<(f64, bool)> {
    let mut sums = vec![[0.0; 2]; places.len()];
    if let Some(section) = account.process.timed.filter(|section| std::ptr::eq(&section.order.sequence, sequence)) {
        unroll(&sequence.steps, &mut &section.order.timeline.spans[..], &mut 0, &mut sums);
    }
    let mut left = FxHashMap::<Event, [f64; 2]>::default();
    for (place, [timed, seconds]) in places.iter().zip(&sums) {
        let (mean, rest) = (mean(scene, account, place.event).0, left.entry(place.event).or_default());
        let (events, own) = if *timed > 0.0 { (0.0, seconds / timed) } else { (place.times, 0.0) };
        *rest = [rest[0] + events, rest[1] + (mean - own) * place.times];
    }
    let one = |(place, [timed, seconds]): (&Placed, &[f64; 2])| {
        let ([events, rest], (mean, known)) = (left[&place.event], mean(scene, account, place.event));
        match *timed > 0.0 {
            true => (seconds / timed, true),
            false => (if rest > 0.0 { rest / events } else { mean }, known),
        }
    };
    places.iter().zip(&sums).map(one).collect()
}
