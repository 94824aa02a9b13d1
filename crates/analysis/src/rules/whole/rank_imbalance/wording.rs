//! What is said of the busiest ranks, and of the work in which they differ.

use offlens_model::{
    Prose, Unit, code,
    units::{self, count, counted, factor, seconds},
};

use super::{
    busiest::{Measure, UnevenRanks},
    difference::{Cause, Difference, KernelSize, Part},
};
use crate::rules::{
    Wording,
    wording::{
        host_work::check_by_new_profile,
        phrases::{capitalized, if_some, names, paragraph, times},
    },
};

pub(super) const SLOWEST_RANK_LIMITS: &str =
    "Ranks that exchange data must wait for each other, so the job is only as fast as its slowest rank.";

pub(super) fn check_of_balance() -> Option<Prose> {
    check_by_new_profile("The slowest rank must be closer to the mean, and the wall time must fall.")
}

impl Wording for UnevenRanks {
    fn title(&self) -> Prose {
        let imbalance = factor(self.imbalance);
        let (of_one, of_several, object) = match self.measure {
            Measure::GpuSeconds => ("keeps its GPU busy for", "keep their GPUs busy for", "the mean time"),
            Measure::BytesCopied => ("copies", "copy", "the mean number of bytes"),
            Measure::Launches => ("launches", "launch", "the mean number of kernels"),
            Measure::Threads => ("starts", "start", "the mean number of threads"),
        };
        let deeds = format!("{of_several} up to {imbalance} {object}");
        match &self.hosts {
            _ if self.slow.count == 1 => {
                format!("{} {of_one} {imbalance} {object}{}", self.busiest.short(), self.busiest.file_in_brackets())
            }
            Some(hosts) if hosts.are_slow_throughout() => format!("The ranks on {} {deeds}", hosts.name()),
            _ => format!("{} {deeds}{}", self.slow.short(), self.slow.files_in_brackets()),
        }
    }

    fn detail(&self) -> Vec<Prose> {
        let mut detail = vec![self.describe_loads()];
        let slow = (self.slow.count > 1).then(|| {
            format!("{} ranks are well above the mean: {}.", count(self.slow.count as u64), self.slow.in_full())
        });
        if slow.is_some() || self.hosts.is_some() {
            detail.push(paragraph(slow.into_iter().chain(self.hosts.as_ref().map(|hosts| hosts.describe()))));
        }
        detail.extend(self.difference.describe(&self.busiest.short()));
        detail
    }

    fn why(&self) -> Option<Prose> {
        Some(SLOWEST_RANK_LIMITS.into())
    }

    fn condition(&self) -> Option<Prose> {
        Some(
            match self.difference.cause {
                Cause::SameWorkSlower => {
                    "These must be the ranks of one job. The slow ranks must be able to run as fast as the others."
                }
                _ => "These must be the ranks of one job. It must be possible to divide the work evenly.",
            }
            .into(),
        )
    }

    fn advice(&self) -> Prose {
        let is_of_hosts = self.hosts.as_ref().is_some_and(|hosts| hosts.are_slow_throughout());
        match self.difference.cause {
            Cause::MoreWork => {
                "Divide the work so that all ranks have about the same number of cells or particles. Print that \
                 number for each rank to see how they differ now. If one rank has extra tasks, give it a smaller part."
            }
            Cause::ExtraDownloads => {
                "If these downloads are for output, write the output less often, or let each rank write its own part."
            }
            Cause::SameWorkSlower if is_of_hosts => {
                "Run the job on other nodes, for example with `sbatch --exclude=NODE`. If the job is then faster, \
                 tell the administrators. Also check that each rank on the slow node has its own GPU."
            }
            Cause::SameWorkSlower => {
                "Check that each rank has its own GPU, and runs on the cores nearest to that GPU. If both are true, \
                 print the number of cells or particles of each rank. A kernel can loop over more data with the same \
                 grid."
            }
            Cause::Unknown => {
                "Print the number of cells or particles of each rank. If the numbers differ, divide the work more \
                 evenly. If they do not, check that each rank has its own GPU, and runs on the cores nearest to that \
                 GPU."
            }
        }
        .into()
    }

    fn action(&self) -> Option<Prose> {
        Some(match self.difference.cause {
            Cause::MoreWork => "Divide the work more evenly among the ranks".into(),
            _ => format!("Find out why {} takes longer", self.busiest.short()),
        })
    }

    fn check(&self) -> Option<Prose> {
        check_of_balance()
    }

    fn assumption(&self) -> Prose {
        "The upper end is the time by which the slowest rank's GPU work exceeds the mean, after the other fixes. The \
         estimate is lower, because work can seldom be divided exactly."
            .into()
    }
}

impl UnevenRanks {
    fn describe_loads(&self) -> Prose {
        let (unit, verb, noun) = match self.measure {
            Measure::GpuSeconds => (Unit::Seconds, "has", " of work on its GPU"),
            Measure::BytesCopied => (Unit::Bytes, "copies", ""),
            Measure::Launches => (Unit::Count, "has", " launches"),
            Measure::Threads => (Unit::Count, "starts", " threads in all its launches"),
        };
        let waiting =
            if self.leaves_out_waiting { " This leaves out the kernels that wait for other ranks." } else { "" };
        let cost = if_some(self.modelled_excess_seconds, |excess| {
            format!(
                " Its copies and launches take an estimated {} longer than the mean. The log has no times, so its \
                 kernels may take longer too.",
                seconds(excess)
            )
        });
        format!(
            "{} {verb} {}{noun}. The mean of {} ranks is {}, and the least is {}.{waiting}{cost}",
            capitalized(&self.busiest.in_full()),
            unit.write(self.busiest_load),
            count(self.ranks as u64),
            unit.write(self.mean_load),
            unit.write(self.least_load)
        )
    }
}

impl Difference {
    /// `slow` is the short name of the slow rank. `None` where no part explains the difference.
    pub fn describe(&self, slow: &str) -> Option<Prose> {
        let conclusion = match self.cause {
            Cause::MoreWork => format!("So {slow} has more work."),
            Cause::ExtraDownloads => {
                format!("Only the downloads of {slow} differ, as when one rank writes the output.")
            }
            Cause::SameWorkSlower => format!("So {slow} seems to do the same work more slowly."),
            Cause::Unknown => format!("The log does not show whether {slow} has more work, or does it more slowly."),
        };
        let parts = paragraph(self.parts.iter().map(Part::describe));
        let opening = format!("The next figures compare {slow} with {}, a typical rank.", self.usual.in_full());
        (!self.parts.is_empty()).then(|| format!("{opening} {parts} {conclusion}"))
    }
}

impl Part {
    fn describe(&self) -> Prose {
        let against = |[slow, usual]: [f64; 2]| format!("{} instead of {}", seconds(slow), seconds(usual));
        match self {
            Self::Kernel { label, seconds: time, launches: [launches, 0], .. } => {
                let time = if_some(*time, |[slow, _]| format!(", for {}", seconds(slow)));
                format!(
                    "The slow rank runs {} {}{time}, and the typical rank never does.",
                    code(label),
                    times(*launches)
                )
            }
            Self::Kernel { label, seconds: time, launches, size } => {
                let launches = describe_counts(*launches, "launch", "launches");
                let size = match *size {
                    KernelSize::Larger(ratio) => format!(" Each launch is {} as large.", factor(ratio)),
                    KernelSize::FewerThreads(ratio) => {
                        format!(" Each launch on the typical rank has {} as many threads.", factor(ratio))
                    }
                    KernelSize::Same => " The grid is the same.".into(),
                    KernelSize::Unknown => Prose::new(),
                };
                match time {
                    Some(time) => format!("{} takes {}, in {launches}.{size}", code(label), against(*time)),
                    None => format!("{} has {launches}.{size}", code(label)),
                }
            }
            Self::Copies { seconds: time, bytes, copies, arrays } => {
                let copies = describe_counts(*copies, "copy", "copies");
                let amount = match bytes.map(|pair| pair.map(units::bytes)) {
                    Some([slow, usual]) if slow == usual => {
                        format!("The slow rank copies the same {slow}, in {copies}.")
                    }
                    Some([slow, usual]) => format!("The slow rank copies {slow} instead of {usual}, in {copies}."),
                    None => format!("The slow rank makes {copies}."),
                };
                let time = if_some(*time, |time| format!(" The copies take {}.", against(time)));
                let arrays = if arrays.is_empty() {
                    Prose::new()
                } else {
                    format!(" The extra bytes are in {}.", names(arrays))
                };
                format!("{amount}{time}{arrays}")
            }
        }
    }
}

/// "the same 20 launches", or "60 launches instead of 20".
fn describe_counts([slow, usual]: [u64; 2], singular: &str, plural: &str) -> Prose {
    let of_slow = counted(slow, singular, plural);
    if slow == usual { format!("the same {of_slow}") } else { format!("{of_slow} instead of {}", count(usual)) }
}
