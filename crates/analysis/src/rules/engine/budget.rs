//! The time that fixes can remove, shared out so that no second is saved twice.

use std::{
    iter::Sum,
    ops::{AddAssign, Mul},
};

use offlens_model::Range;
use rustc_hash::FxHashMap;

/// Something that takes time, and that a fix can shorten or remove.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Resource {
    /// A row of the process's transfers.
    Copy(usize),
    /// One of the process's kernels.
    Kernel(usize),
    /// One of the run's CPU loops.
    Loop(usize),
}

/// The share of a resource's time that one fix removes.
#[derive(Clone, Copy, Debug)]
pub struct Claim {
    pub resource: Resource,
    pub share: f64,
}

/// How much of each resource is claimed so far.
#[derive(Default)]
pub struct TimeBudget {
    claimed: FxHashMap<Resource, f64>,
}

impl TimeBudget {
    pub fn unclaimed_share(&self, resource: Resource) -> f64 {
        (1.0 - self.claimed.get(&resource).unwrap_or(&0.0)).max(0.0)
    }

    /// Grants the wanted share of the resource, or what is left of it.
    pub fn claim(&mut self, resource: Resource, wanted_share: f64) -> Claim {
        let share = wanted_share.max(0.0).min(self.unclaimed_share(resource));
        *self.claimed.entry(resource).or_default() += share;
        Claim { resource, share }
    }
}

/// The wall time that a fix would save, with the claims that back it. The default is no gain.
#[derive(Clone, Default)]
pub struct Gain {
    pub seconds: Range,
    pub claims: Vec<Claim>,
}

impl Gain {
    /// A gain in time that is no [`Resource`], such as allocations, and that only one rule prices.
    pub fn without_claims(seconds: Range) -> Self {
        Self { seconds, claims: Vec::new() }
    }

    pub fn saves_time(&self) -> bool {
        self.seconds.high > 0.0
    }
}

impl AddAssign for Gain {
    fn add_assign(&mut self, other: Self) {
        self.seconds = self.seconds + other.seconds;
        self.claims.extend(other.claims);
    }
}

impl Sum for Gain {
    fn sum<I: Iterator<Item = Self>>(gains: I) -> Self {
        let mut sum = Self::default();
        for gain in gains {
            sum += gain;
        }
        sum
    }
}

/// Scales the seconds by how sure they are. The claims stay whole, so that no later rule takes the doubtful part.
impl Mul<Range> for Gain {
    type Output = Self;

    fn mul(self, factor: Range) -> Self {
        Self { seconds: self.seconds * factor, claims: self.claims }
    }
}
