//! Says where the time of a flat profile went.

use offlens_model::{
    Prose, code,
    units::{count, percent, seconds},
};

use super::LeadAndNote;
use crate::{
    rules::wording::{host_work::name_of_work, phrases::if_some},
    summary::verdict::functions::{FunctionsOverview, Measure},
};

impl FunctionsOverview {
    pub fn describe(&self) -> LeadAndNote {
        let whole = match (&self.measure, self.seconds) {
            (Measure::OtherEvent, _) => "the counted events".into(),
            (Measure::Samples, None) => "the sampled time".into(),
            (Measure::Samples, Some(time)) => format!("the sampled {}", seconds(time)),
            (Measure::Operators, Some(time)) => format!("the operators' {}", seconds(time)),
            (Measure::Timers | Measure::Operators, None) => "the time".into(),
            (Measure::Timers, Some(time)) => format!("the run's {}", seconds(time)),
        };
        let mean = match self.ranks {
            2.. => format!("These figures are the average of {} ranks.", count(self.ranks.into())),
            _ if self.are_means => "These figures are the average of the ranks.".into(),
            _ => Prose::new(),
        };
        if let Some((time, label)) = &self.device_work {
            let lead =
                format!("The GPU works for {} of {whole}, and {} has the largest part", seconds(*time), code(label));
            return LeadAndNote { lead, note: mean };
        }
        let mut parts =
            Vec::from_iter(self.hottest.as_ref().map(|row| (row.coverage, format!("in {}", code(row.shown_name())))));
        if let Some((work, share)) = self.other_work {
            let is_larger = parts.iter().all(|(own_share, _)| share > *own_share);
            parts.insert(if is_larger { 0 } else { 1 }, (share, name_of_work(work).into()));
        }
        let second = if_some(parts.get(1), |(share, place)| format!(", and {} {place}", percent(*share)));
        let lead = match parts.first() {
            Some((share, place)) => format!("The program spends {} of {whole} {place}{second}", percent(*share)),
            None => "The profile shows no time in any routine".into(),
        };
        LeadAndNote { lead, note: mean }
    }
}
