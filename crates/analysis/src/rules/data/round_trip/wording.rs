//! What `round-trip` says.

use offlens_model::{Prose, units::bytes};

use super::{BufferExchange, RoundTrips, TripCause};
use crate::rules::{
    Wording,
    shared::repeats::RepeatedArray,
    wording::{
        copies::{
            CALL_DETAIL, EXCHANGE_ACTION, EXCHANGE_ADVICE, EXCHANGE_CONDITION, EXCHANGE_DETAIL, LINK_IS_SLOW,
            check_for_less_copying, keep_on_gpu,
        },
        directives::Dialect,
        phrases::{at_places_near, checklist, names, times},
        region::{COPY_ONLY_WHAT_CPU_USES, WRITES_COME_BACK},
    },
};

impl RoundTrips {
    fn describe_array(&self, array: &RepeatedArray) -> Prose {
        let known_place = self.arrays.site_in_common_file();
        let down = at_places_near(&array.earlier_sites, known_place);
        let up = at_places_near(&array.later_sites, known_place);
        let in_all =
            if array.pairs.count > 1 { format!(", {} in all", times(array.pairs.count)) } else { Prose::new() };
        format!("copies {} to the CPU{down} and back to the GPU{up}{in_all}", array.name_and_size())
    }
}

impl Wording for RoundTrips {
    fn title(&self) -> Prose {
        format!(
            "The program copies {} to the CPU and back to the GPU {}",
            self.arrays.in_title(),
            self.frequency.describe()
        )
    }

    fn detail(&self) -> Vec<Prose> {
        let trips = self.arrays.describe_each(self.arrays.each.iter().map(|array| self.describe_array(array)));
        let mut detail = vec![format!("{trips} These copies move {}.", bytes(self.bytes_both_ways))];
        match self.cause {
            TripCause::UsedByCpu(cpu_use) => detail.push(cpu_use.evidence()),
            TripCause::UpdatesInEveryStep { .. } => detail.push(EXCHANGE_DETAIL.into()),
            TripCause::ClausesOrUpdates => detail.push(
                "The log does not say whether data clauses or `update` directives make these copies. The compiler's \
                 feedback does say that. Give offlens that feedback too, to get an exact fix."
                    .into(),
            ),
            TripCause::Calls => detail.push(CALL_DETAIL.into()),
            TripCause::MissingRegion(_) | TripCause::OccasionalUpdates => {}
        }
        detail
    }

    fn why(&self) -> Option<Prose> {
        Some(LINK_IS_SLOW.into())
    }

    fn condition(&self) -> Option<Prose> {
        match &self.cause {
            TripCause::MissingRegion(region) => return Some(region.condition()),
            TripCause::UsedByCpu(cpu_use) => return Some(cpu_use.condition()),
            TripCause::UpdatesInEveryStep { .. } => return Some(EXCHANGE_CONDITION.into()),
            TripCause::ClausesOrUpdates => {
                let arrays = self.arrays.second_mention();
                let unused = format!("The CPU must not use {arrays} inside the loop.");
                return Some(checklist(vec![unused, format!("{WRITES_COME_BACK}.")]));
            }
            TripCause::Calls | TripCause::OccasionalUpdates => {}
        }
        let between = match &self.lines_on_host {
            Some(lines) => {
                let later_trips =
                    if lines.has_other_uploads { ", or between any later download and the next upload" } else { "" };
                format!("between lines {} and {}{later_trips}", lines.download, lines.upload)
            }
            None => "between the download and the upload".into(),
        };
        Some(format!("The CPU must not read or change {} {between}.", self.arrays.second_mention()))
    }

    fn advice(&self) -> Prose {
        match &self.cause {
            TripCause::MissingRegion(region) => region.advice(),
            TripCause::UsedByCpu(cpu_use) => cpu_use.advice(),
            TripCause::UpdatesInEveryStep { .. } => EXCHANGE_ADVICE.into(),
            TripCause::ClausesOrUpdates => {
                format!(
                    "Look at which directives are on these lines. If they are kernels or data regions, put one data \
                     region around the loop. Let that region copy the arrays in both directions. If they are `update` \
                     directives, the CPU probably needs the data, and the rest of this advice applies. \
                     {EXCHANGE_ADVICE}"
                )
            }
            TripCause::Calls => {
                "Move the call that uploads to before the loop, and the call that downloads to after the loop. Keep \
                 the GPU's memory allocated between the two calls."
                    .into()
            }
            TripCause::OccasionalUpdates => {
                "Leave the data on the GPU. If the CPU only reads the data, keep the download and remove the upload. \
                 If the CPU resets the data, reset it in a kernel instead."
                    .into()
            }
        }
    }

    fn action(&self) -> Option<Prose> {
        Some(match self.cause {
            TripCause::UsedByCpu(_) => COPY_ONLY_WHAT_CPU_USES.into(),
            TripCause::UpdatesInEveryStep { .. } => EXCHANGE_ACTION.into(),
            TripCause::MissingRegion(_)
            | TripCause::ClausesOrUpdates
            | TripCause::Calls
            | TripCause::OccasionalUpdates => keep_on_gpu(&self.arrays.names()),
        })
    }

    fn check(&self) -> Option<Prose> {
        check_for_less_copying()
    }

    fn snippet(&self, dialect: Dialect) -> Option<String> {
        match &self.cause {
            TripCause::MissingRegion(region) => dialect.data_region(&region.clauses),
            TripCause::UpdatesInEveryStep { exchanged } => dialect.gpu_aware_mpi(exchanged),
            TripCause::UsedByCpu(_) | TripCause::ClausesOrUpdates | TripCause::Calls | TripCause::OccasionalUpdates => {
                None
            }
        }
    }

    fn assumption(&self) -> Prose {
        self.pricing.assumption("each of these downloads, and the upload that follows it")
    }
}

impl Wording for BufferExchange {
    fn title(&self) -> Prose {
        format!("The program copies buffers to and from the CPU {}, as in a halo exchange", times(self.rounds))
    }

    fn detail(&self) -> Vec<Prose> {
        let moved = format!(
            "The program copies {} to the CPU, in {}. It copies {} to the GPU, in {}.",
            bytes(self.downloaded.bytes),
            names(&self.downloaded.names),
            bytes(self.uploaded.bytes),
            names(&self.uploaded.names)
        );
        vec![moved, EXCHANGE_DETAIL.into()]
    }

    fn why(&self) -> Option<Prose> {
        Some(LINK_IS_SLOW.into())
    }

    fn condition(&self) -> Option<Prose> {
        Some(EXCHANGE_CONDITION.into())
    }

    fn advice(&self) -> Prose {
        EXCHANGE_ADVICE.into()
    }

    fn action(&self) -> Option<Prose> {
        Some(EXCHANGE_ACTION.into())
    }

    fn check(&self) -> Option<Prose> {
        check_for_less_copying()
    }

    fn snippet(&self, dialect: Dialect) -> Option<String> {
        dialect.gpu_aware_mpi(&self.exchanged)
    }

    fn assumption(&self) -> Prose {
        self.pricing.assumption("the downloads and the uploads of these buffers")
    }
}
