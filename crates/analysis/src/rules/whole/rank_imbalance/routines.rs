//! Rows of a flat profile that take much longer on one rank than on average.

use offlens_model::{
    CpuFunction, HostWork, Name, Prose, code,
    units::{count, factor, percent, seconds},
};

use super::wording::{SLOWEST_RANK_LIMITS, check_of_balance};
use crate::{
    balance::MIN_IMBALANCE,
    flat_profile::FlatProfile,
    order::largest_first,
    rules::{
        About, Detection, RuleContext, Wording, warning_if,
        wording::phrases::{if_some, paragraph},
    },
    run::{ProcessName, Run},
};

/// A row's excess must be this share of the run. Judged: the slowest of many ranks always lies a little above the mean.
const MIN_EXCESS: f64 = 0.03;
/// Judged: the table cannot show that the job waits for that rank, so a warning takes twice the usual share.
const MIN_WARNING_EXCESS: f64 = 0.1;
/// Judged: waits differ more than work does, so the longest must be this many times the mean to warn.
const MIN_WARNING_SPREAD_OF_WAITS: f64 = 1.5;
/// Judged: so many rows show a cause and the waits that follow from it.
const NAMED_ROWS: usize = 3;

struct UnevenRoutines {
    /// Never empty. Work comes before waiting, since it is the cause.
    rows: Vec<UnevenRow>,
    run_seconds: Option<f64>,
}

/// Its times are shares of the run.
struct UnevenRow {
    label: Name,
    is_communication: bool,
    mean: f64,
    slowest: f64,
    imbalance: f64,
    /// `None` where one table has the means over all ranks.
    slowest_rank: Option<SlowestRank>,
}

struct SlowestRank {
    name: ProcessName,
    /// Its calls of the routine, and the mean over the ranks.
    calls: Option<[u64; 2]>,
}

pub fn check(context: &RuleContext) -> Option<Detection> {
    if context.run.are_separate_runs() && context.run.function_tables.len() > 1 {
        return None;
    }
    let profile = FlatProfile::of(context.run).filter(|profile| profile.too_few_samples().is_none())?;
    let mut uneven = Vec::new();
    for row in profile.rows.iter().filter(|row| row.work != HostWork::Unnamed && row.coverage > 0.0) {
        let slowest = row.slowest_rank_coverage.unwrap_or(0.0);
        if slowest >= MIN_IMBALANCE * row.coverage && slowest - row.coverage >= MIN_EXCESS {
            uneven.push((row, slowest - row.coverage));
        }
    }
    largest_first(&mut uneven, |&(_, excess)| excess);
    uneven.truncate(NAMED_ROWS);
    let largest_excess = uneven.first()?.1;
    let cause = uneven.iter().position(|&(row, excess)| {
        row.work != HostWork::Communication && excess >= largest_excess.min(MIN_WARNING_EXCESS) / 2.0
    });
    uneven[..=cause.unwrap_or(0)].rotate_right(1);

    let about = About::evidence(uneven.iter().map(|(row, _)| &row.evidence));
    let rows = uneven.iter().map(|&(row, excess)| UnevenRow {
        label: row.shown_name().clone(),
        is_communication: row.work == HostWork::Communication,
        mean: row.coverage,
        slowest: row.coverage + excess,
        imbalance: 1.0 + excess / row.coverage,
        slowest_rank: slowest_rank(row, context.run),
    });
    let facts = UnevenRoutines { rows: rows.collect(), run_seconds: profile.seconds };
    let lost_share = mean_wait(&profile, uneven[0].0).map_or(largest_excess, |wait| wait.min(largest_excess));
    if lost_share < MIN_EXCESS {
        return None;
    }
    let (first, first_excess) = uneven[0];
    let is_usual_spread = first.work == HostWork::Communication
        && first.coverage + first_excess < MIN_WARNING_SPREAD_OF_WAITS * first.coverage;
    let severity = warning_if(lost_share >= MIN_WARNING_EXCESS && !is_usual_spread && !profile.is_brief());
    Some(Detection { stake: profile.stake(lost_share), ..Detection::new(severity, about, facts) })
}

fn slowest_rank(mean: &CpuFunction, run: &Run) -> Option<SlowestRank> {
    let tables = Some(&run.function_tables).filter(|tables| tables.len() > 1)?;
    let rows =
        tables.iter().filter_map(|table| Some((table, table.host.functions.iter().find(|row| row.name == mean.name)?)));
    let time = |row: &CpuFunction| row.seconds.filter(|_| mean.seconds.is_some()).unwrap_or(row.coverage);
    let (table, row) = rows.reduce(|slowest, next| if time(next.1) > time(slowest.1) { next } else { slowest })?;
    Some(SlowestRank { name: run.name_of_section(table)?, calls: row.calls.zip(mean.calls).map(Into::into) })
}

/// Balancing gains no more than the ranks wait on average, even if one idle rank waits all the time. `None` where the
/// profile may not show the waiting that follows from this row.
fn mean_wait(profile: &FlatProfile, row: &CpuFunction) -> Option<f64> {
    let share = profile.share_of(HostWork::Communication);
    let sees_all_waiting = !profile.basis.is_of_timers && !profile.basis.omits_libraries && share > 0.0;
    (sees_all_waiting || row.work == HostWork::Communication).then_some(share)
}

impl UnevenRoutines {
    fn describe(&self, row: &UnevenRow) -> Prose {
        let time = |share: f64| match self.run_seconds {
            Some(run_seconds) => seconds(share * run_seconds),
            None => format!("{} of the time", percent(share)),
        };
        let calls = if_some(row.slowest_rank.as_ref().and_then(|rank| rank.calls), |[own, mean]| {
            if own == mean {
                " That rank calls the routine as often as the other ranks do.".into()
            } else {
                format!(" That rank calls the routine {} times, and the mean is {}.", count(own), count(mean))
            }
        });
        format!(
            "{} takes {} on {}, and {} on average.{calls}",
            code(&row.label),
            time(row.slowest),
            row.slowest_rank.as_ref().map_or("its slowest rank".into(), |rank| rank.name.in_full()),
            time(row.mean)
        )
    }
}

impl Wording for UnevenRoutines {
    fn title(&self) -> Prose {
        let first = &self.rows[0];
        let (rank, file) = match &first.slowest_rank {
            Some(rank) => (rank.name.short(), rank.name.file_in_brackets()),
            None => ("One rank".into(), Prose::new()),
        };
        format!("{rank} spends {} the mean time in {}{file}", factor(first.imbalance), code(&first.label))
    }

    fn detail(&self) -> Vec<Prose> {
        let mut detail = vec![paragraph(self.rows.iter().map(|row| self.describe(row)))];
        if self.rows[0].is_communication {
            detail.push(
                "A rank that spends long in communication has arrived early, or it has more or slower messages. The \
                 ranks that delay the job are those that wait the least."
                    .into(),
            );
        } else if self.rows[0].slowest_rank.is_none() {
            detail.push(
                "The table does not say which rank is the slowest, or whether that rank has less of other work.".into(),
            );
        }
        detail
    }

    fn why(&self) -> Option<Prose> {
        Some(SLOWEST_RANK_LIMITS.into())
    }

    fn advice(&self) -> Prose {
        "Print how many cells or particles each rank has, and how many neighbours. If these differ, divide the work \
         more evenly. Look for a rank with extra tasks, such as output. Also check that no two ranks share a core or \
         a GPU by mistake."
            .into()
    }

    fn action(&self) -> Option<Prose> {
        Some("Check how the work is divided among the ranks".into())
    }

    fn check(&self) -> Option<Prose> {
        check_of_balance()
    }
}
