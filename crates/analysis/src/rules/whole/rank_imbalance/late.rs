//! Ranks that the others wait for, although their GPUs have no more work.

use offlens_model::{
    Prose, Subject,
    units::{percent, seconds},
};

use super::{hosts::SlowHosts, wording::SLOWEST_RANK_LIMITS};
use crate::{
    balance::{LateRanks, comparable_ranks},
    rules::{
        About, Detection, RuleContext, Wording, warning_if,
        wording::{
            host_work::check_by_new_profile,
            phrases::{capitalized, if_some},
        },
    },
    run::{ProcessName, ProcessSet},
};

/// Judged: the log shows the waiting, but not its cause, so a warning takes twice the usual share of the run.
const MIN_WARNING_SHARE: f64 = 0.1;

struct RanksWait {
    late: ProcessSet,
    hosts: Option<SlowHosts>,
    latest: ProcessName,
    least_wait: f64,
    usual_wait: f64,
    lost_share: f64,
}

pub fn check(context: &RuleContext) -> Option<Detection> {
    let processes = &context.run.processes;
    let LateRanks { ranks, waits, lost_share } = LateRanks::find(context.analysis)?;
    let facts = RanksWait {
        late: ProcessSet::of(&ranks, processes),
        hosts: SlowHosts::of(&ranks, &comparable_ranks(context.run)?, processes),
        latest: processes[waits.least().process].name.clone(),
        least_wait: waits.least().load,
        usual_wait: waits.median().load,
        lost_share,
    };
    let about =
        About { subjects: ranks.iter().map(|&index| Subject::Process(index as u32)).collect(), ..About::default() };
    let detection = Detection::new(warning_if(lost_share >= MIN_WARNING_SHARE), about, facts);
    Some(Detection { stake: waits.mean - waits.least().load, ..detection })
}

impl Wording for RanksWait {
    fn title(&self) -> Prose {
        format!("The other ranks wait for {}", self.late.in_full())
    }

    fn detail(&self) -> Vec<Prose> {
        vec![
            format!(
                "{} spends {} in communication, and a typical rank spends {}. On average, the ranks lose {} of the \
                 run by waiting.",
                capitalized(&self.latest.in_full()),
                seconds(self.least_wait),
                seconds(self.usual_wait),
                percent(self.lost_share)
            ),
            format!(
                "The rank that waits least is the last to reach each exchange. Its GPU work does not explain the \
                 delay, so its CPU is probably the cause.{}",
                if_some(self.hosts.as_ref(), |hosts| format!(" {}", hosts.describe()))
            ),
        ]
    }

    fn why(&self) -> Option<Prose> {
        Some(SLOWEST_RANK_LIMITS.into())
    }

    fn condition(&self) -> Option<Prose> {
        Some("All ranks must take part in the same exchanges of data.".into())
    }

    fn advice(&self) -> Prose {
        format!(
            "Find out what the CPU of that rank does between its kernels, such as writing output or loading data. To \
             see its routines, run `{}` on that rank. Also check that it does not share a core with another rank.",
            offlens_model::commands::PERF_REPORT
        )
    }

    fn action(&self) -> Option<Prose> {
        Some(format!("Find out what delays the CPU of {}", self.latest.short()))
    }

    fn check(&self) -> Option<Prose> {
        check_by_new_profile("The time of a typical rank in communication must fall, and so must the wall time.")
    }
}
