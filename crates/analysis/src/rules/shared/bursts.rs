//! Copies that follow one another with no kernel between, and so could travel together.
//!
//! The event sequence is folded into nested loops, and is never unfolded. Each step reports its first and its last
//! copy or launch. Two neighbouring steps meet once each time their list runs, and the end of a loop's body meets its
//! own start once for each repeat after the first.

use offlens_model::{Event, Step, Transfer};

use crate::run::Process;

/// For each row of the process's transfers, how many of its copies directly follow a copy in the same direction.
/// `None` where the order of events is unknown.
pub fn followers_by_row(process: &Process) -> Option<Vec<f64>> {
    let rows = &process.transfers;
    let mut counter = FollowerCounter { rows, seen: vec![0.0; rows.len()], followers: vec![0.0; rows.len()] };
    counter.count_in_steps(&process.sequence?.steps, 1.0);
    // The events that the sequence had no room for are taken to be like those that it kept.
    let scaled = |row: usize| counter.followers[row] * rows[row].count as f64 / counter.seen[row].max(1.0);
    Some((0..rows.len()).map(scaled).collect())
}

struct FollowerCounter<'a> {
    rows: &'a [Transfer],
    /// For each row, its copies in the sequence.
    seen: Vec<f64>,
    followers: Vec<f64>,
}

/// The first and the last copy or launch in a stretch of the sequence.
#[derive(Clone, Copy)]
struct EndEvents {
    first: Event,
    last: Event,
}

impl FollowerCounter<'_> {
    /// `runs` says how often these steps run.
    fn count_in_steps(&mut self, steps: &[Step], runs: f64) -> Option<EndEvents> {
        let mut so_far: Option<EndEvents> = None;
        for step in steps {
            let Some(next) = self.count_in_step(step, runs) else { continue };
            match &mut so_far {
                Some(ends) => {
                    self.count_neighbours(ends.last, next.first, runs);
                    ends.last = next.last;
                }
                None => so_far = Some(next),
            }
        }
        so_far
    }

    fn count_in_step(&mut self, step: &Step, runs: f64) -> Option<EndEvents> {
        match *step {
            Step::Once(event @ Event::Copy(row)) => {
                *self.seen.get_mut(row as usize)? += runs;
                Some(EndEvents { first: event, last: event })
            }
            Step::Once(event @ Event::Launch(_)) => Some(EndEvents { first: event, last: event }),
            Step::Once(_) => None,
            Step::Repeat { times, ref body } => {
                let ends = self.count_in_steps(body, runs * times as f64)?;
                self.count_neighbours(ends.last, ends.first, runs * times.saturating_sub(1) as f64);
                Some(ends)
            }
        }
    }

    fn count_neighbours(&mut self, earlier: Event, later: Event, runs: f64) {
        if let (Event::Copy(earlier), Event::Copy(later)) = (earlier, later)
            && self.rows[earlier as usize].direction == self.rows[later as usize].direction
        {
            self.followers[later as usize] += runs;
        }
    }
}
