//! Whether the logs of an analysis seem to be of more than one run. The page then offers to replace or to compare.

use offlens_model::{Profile, Section};

use super::{Run, Sign};

pub fn has_several_runs(profile: &Profile) -> bool {
    let run = Run::new(profile);
    if let Some(relation) = run.relation {
        // A log without a rank beside the ranks of a job is seldom one of them.
        return !relation.assumes_ranks() || relation.sign == Sign::StrayFile;
    }
    // Hardware counters always come from runs of their own, and still belong with a trace.
    let has_unmatched_log = run.set_aside.iter().any(|process| !process.scope.replayed);
    let without_rank = run.processes.iter().filter(|process| process.is_active() && process.identity.rank.is_none());
    let is_repeated = |has_table: fn(&Section) -> bool| {
        let lacks_rank = |section: &&Section| run.file_ranks.rank_of(&section.process).is_none();
        profile.sections.iter().filter(lacks_rank).filter(|section| has_table(section)).count() > 1
    };
    has_unmatched_log
        || without_rank.count() > 1
        || is_repeated(|section| !section.host.loops.is_empty())
        || is_repeated(|section| !section.host.functions.is_empty())
}
