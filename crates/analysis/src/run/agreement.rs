//! Whether two sections describe the same process of the same run.

use offlens_model::*;

use super::process::{Flow, KernelFinder, kernel_seconds, launches};

/// Copies that only one section shows may take this share of the copy time.
const UNMATCHED_TIME: f64 = 0.01;

/// A section with the sums that are compared.
pub struct Account<'a> {
    pub section: &'a Section,
    launches: Option<u64>,
    kernel_seconds: Option<f64>,
    flows: [Flow; 2],
    api_seconds: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Agreement {
    /// They have no kind of figure in common, as two files of one report.
    Complementary,
    Same,
    Different,
}

impl<'a> Account<'a> {
    pub fn new(section: &'a Section) -> Self {
        let api = section.host.calls.iter().filter(|call| call.layer == Layer::Api);
        Self {
            section,
            launches: launches(section),
            kernel_seconds: kernel_seconds(section),
            flows: Direction::BOTH.map(|way| Flow::of(section, way)),
            api_seconds: api.map(|call| call.time.seconds).reduce(|a, b| a + b),
        }
    }

    pub fn compare(&self, other: &Self) -> Agreement {
        let (own, theirs) = (self.section, other.section);
        if self.is_another_pass_of(other) {
            return Agreement::Same;
        }
        if !may_be_one_process(&own.process, &theirs.process) || own.scope.replayed != theirs.scope.replayed {
            return Agreement::Different;
        }
        let walls = own.wall_seconds.zip(theirs.wall_seconds).map(|(a, b)| close(a, b, 1e-3));
        let checks = [self.launches_agree(other), self.copies_agree(other, 0), self.copies_agree(other, 1), walls];
        let api = self.api_seconds.zip(other.api_seconds).map(|(a, b)| close(a, b, 1e-3));
        match checks.into_iter().flatten().reduce(|a, b| a && b).or(api) {
            None if own.kind == theirs.kind && own.scope.runtime => Agreement::Different,
            None => Agreement::Complementary,
            Some(true) if self.adds_to(other) || self.is_timed_like(other) => Agreement::Same,
            Some(_) => Agreement::Different,
        }
    }

    /// Counters that the hardware cannot take together come from one run of the program each.
    fn is_another_pass_of(&self, other: &Self) -> bool {
        let counted = |account: &Self| {
            let Kernel { counters: c, resources, .. } = account.section.gpu.kernels.first()?;
            let counts = [c.fp64, c.fp32, c.fp16, c.dram_read_bytes, c.dram_written_bytes];
            let shares = [c.memory_share, c.compute_share, resources.occupancy];
            Some((counts.map(|count| count.is_some()), shares.map(|share| share.is_some())))
        };
        let (own, theirs) = (self.section, other.section);
        own.scope.replayed
            && theirs.scope.replayed
            && own.process.rank == theirs.process.rank
            && counted(self) != counted(other)
            && self.launches_agree(other) == Some(true)
    }

    /// Two accounts of one kind that agree in their counts are two ranks or runs of one program,
    /// unless their times or their process ids are the same too.
    fn adds_to(&self, other: &Self) -> bool {
        let knows = |account: &Self| account.flows.map(|flow| (flow.bytes > Some(0), flow.seconds > Some(0.0)));
        let (own, theirs) = (self.section, other.section);
        own.kind != theirs.kind
            || knows(self) != knows(other)
            || (own.process.pid.is_some() && own.process.pid == theirs.process.pid)
    }

    fn is_timed_like(&self, other: &Self) -> bool {
        let times = |account: &Self| {
            [account.kernel_seconds, account.flows[0].seconds, account.flows[1].seconds, account.api_seconds]
        };
        let pairs = || times(self).into_iter().zip(times(other)).filter_map(|(a, b)| a.zip(b));
        pairs().any(|(seconds, _)| seconds > 0.0) && pairs().all(|(a, b)| close(a, b, 1e-9))
    }

    /// Profilers time the same events alike, to the digits they print. A runtime's clock differs.
    fn times_agree(&self, other: &Self, own: Option<f64>, theirs: Option<f64>) -> bool {
        let lenient = self.section.scope.runtime || other.section.scope.runtime || self.section.scope.replayed;
        lenient || own.zip(theirs).is_none_or(|(a, b)| close(a, b, 1e-3))
    }

    fn launches_agree(&self, other: &Self) -> Option<bool> {
        let (own, theirs) = self.launches.zip(other.launches)?;
        let timed_alike = self.times_agree(other, self.kernel_seconds, other.kernel_seconds);
        Some(own == theirs && timed_alike && may_be_one_program(&self.section.gpu.kernels, &other.section.gpu.kernels))
    }

    fn copies_agree(&self, other: &Self, way: usize) -> Option<bool> {
        let (own, theirs) = (self.flows[way], other.flows[way]);
        let bytes = own.bytes.zip(theirs.bytes);
        let Some((a, b)) = own.count.zip(theirs.count) else {
            return bytes.map(|(a, b)| close(a as f64, b as f64, UNMATCHED_TIME));
        };
        let fuller = if a > b { self } else { other };
        let rounded_alike =
            bytes.is_none_or(|(a, b)| a.abs_diff(b) < 1000 || close(a as f64, b as f64, UNMATCHED_TIME));
        let timed_alike = self.times_agree(other, own.seconds, theirs.seconds);
        Some(rounded_alike && timed_alike && (a == b || fuller.can_spare(way, a.abs_diff(b))))
    }

    /// Whether `extra` of this account's copies, taken to be its least, are too small to matter.
    fn can_spare(&self, way: usize, extra: u64) -> bool {
        let rows = self.section.gpu.transfers.iter().filter(|row| row.direction == Direction::BOTH[way]);
        let timed = self.flows[way].seconds.is_some();
        let least = |row: &Transfer| match row.time {
            Some(time) => time.min.unwrap_or(time.seconds / row.count.max(1) as f64),
            None if timed => f64::INFINITY,
            None => row.bytes.map_or(f64::INFINITY, |bytes| bytes as f64 / row.count.max(1) as f64),
        };
        let amount = |flow: &Flow| if timed { flow.seconds.unwrap_or(0.0) } else { flow.bytes.unwrap_or(0) as f64 };
        let kernels = self.kernel_seconds.filter(|_| timed).unwrap_or(0.0);
        let whole = self.flows.iter().map(amount).sum::<f64>() + kernels;
        extra as f64 * rows.map(least).fold(f64::INFINITY, f64::min) <= UNMATCHED_TIME * whole
    }
}

fn close(a: f64, b: f64, tolerance: f64) -> bool {
    (a - b).abs() <= tolerance * a.max(b)
}

fn may_be_one_process(one: &offlens_model::ProcessIdentity, other: &offlens_model::ProcessIdentity) -> bool {
    one.rank.zip(other.rank).is_none_or(|(a, b)| a == b) && one.pid.zip(other.pid).is_none_or(|(a, b)| a == b)
}

/// False only where both name their kernels in the same way and share none.
pub fn may_be_one_program(one: &[Kernel], other: &[Kernel]) -> bool {
    let both = |has: fn(&Kernel) -> bool| one.iter().any(has) && other.iter().any(has);
    let finder = KernelFinder::new(other);
    !(both(|kernel| kernel.name.is_some()) || both(|kernel| kernel.location.is_some()))
        || one.iter().any(|kernel| finder.find(kernel).is_some())
}
