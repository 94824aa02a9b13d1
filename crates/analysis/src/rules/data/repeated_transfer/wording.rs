//! What `repeated-transfer` says.

use offlens_model::{
    Direction, Prose,
    units::{bytes, counted, seconds},
};

use super::{ArrayTotal, BusySite, BusySites, RepeatCause, RepeatedCopies};
use crate::rules::{
    Wording,
    shared::repeats::RepeatedArray,
    wording::{
        copies::{
            EXCHANGE_ACTION, EXCHANGE_ADVICE, EXCHANGE_CONDITION, EXCHANGE_DETAIL, LINK_IS_SLOW,
            check_for_less_copying, keep_on_gpu,
        },
        directives::Dialect,
        phrases::{MAX_NAMED, at_places, at_places_near, checklist, copies_noun, describe_first, several, times},
        region::{COPY_ONLY_WHAT_CPU_USES, WRITES_COME_BACK},
    },
};

impl RepeatedCopies {
    fn is_upload(&self) -> bool {
        self.direction == Direction::ToDevice
    }

    fn describe_array(&self, array: &RepeatedArray, total: &ArrayTotal) -> Prose {
        let all_sites = [array.earlier_sites.as_slice(), array.later_sites.as_slice()].concat();
        let sites = at_places_near(&all_sites, self.arrays.site_in_common_file());
        let name = array.name_and_size();
        if !self.is_upload() {
            format!("copies {name} to the CPU {}{sites}", times(total.copies))
        } else if total.is_never_downloaded {
            format!("copies {name} to the GPU {}{sites}, and never copies that array back", times(total.copies))
        } else {
            format!(
                "repeats the upload of {name} {}{sites}, with no download since the previous upload",
                times(array.pairs.count)
            )
        }
    }
}

impl Wording for RepeatedCopies {
    fn title(&self) -> Prose {
        let destination = if self.is_upload() { "GPU" } else { "CPU" };
        format!("The program copies {} to the {destination} {}", self.arrays.in_title(), self.frequency.describe())
    }

    fn detail(&self) -> Vec<Prose> {
        let predicates =
            self.arrays.each.iter().zip(&self.totals).map(|(array, total)| self.describe_array(array, total));
        let mut detail = vec![format!(
            "{} The repeated copies move {}.",
            self.arrays.describe_each(predicates),
            bytes(self.arrays.bytes)
        )];
        if let RepeatCause::UsedByCpu(cpu_use) = self.cause {
            detail.push(cpu_use.evidence());
        }
        detail
    }

    fn why(&self) -> Option<Prose> {
        Some(LINK_IS_SLOW.into())
    }

    fn condition(&self) -> Option<Prose> {
        match &self.cause {
            RepeatCause::MissingRegion(region) => return Some(region.condition()),
            RepeatCause::UsedByCpu(cpu_use) => return Some(cpu_use.condition()),
            RepeatCause::Updates => {}
        }
        let arrays = self.arrays.second_mention();
        if self.is_upload() {
            return Some(checklist(vec![
                format!("The CPU must not change {arrays} between the uploads."),
                "No upload may be meant to reset values that a kernel wrote.".into(),
            ]));
        }
        Some(format!(
            "For the full saving, the CPU must need only the last download of {arrays}. Each other download that the \
             CPU uses makes the saving smaller by {}.",
            seconds(self.seconds_per_repeat)
        ))
    }

    fn advice(&self) -> Prose {
        match &self.cause {
            RepeatCause::MissingRegion(region) => return region.advice(),
            RepeatCause::UsedByCpu(cpu_use) => return cpu_use.advice(),
            RepeatCause::Updates => {}
        }
        let advice = if self.is_upload() {
            "Copy the array to the GPU only after the CPU has changed it. Copy only the part that changed. If the CPU \
             only resets the array, reset it in a kernel instead."
        } else {
            "Copy the array to the CPU only in the steps in which the CPU uses it. Copy only the part that the CPU \
             reads. If the CPU needs a norm or a sum, compute that number in a kernel."
        };
        advice.into()
    }

    fn action(&self) -> Option<Prose> {
        Some(match self.cause {
            RepeatCause::MissingRegion(_) => keep_on_gpu(&self.arrays.names()),
            RepeatCause::Updates if self.is_upload() => "Copy only the data that the CPU has changed".into(),
            RepeatCause::Updates | RepeatCause::UsedByCpu(_) => COPY_ONLY_WHAT_CPU_USES.into(),
        })
    }

    fn check(&self) -> Option<Prose> {
        check_for_less_copying()
    }

    fn snippet(&self, dialect: Dialect) -> Option<String> {
        let RepeatCause::MissingRegion(region) = &self.cause else { return None };
        dialect.data_region(&region.clauses)
    }

    fn assumption(&self) -> Prose {
        self.pricing.assumption("the repeated copies")
    }
}

impl Wording for BusySites {
    fn title(&self) -> Prose {
        format!("{} data inside a loop", several(self.sites.len(), "directive copies", "directives copy"))
    }

    fn detail(&self) -> Vec<Prose> {
        let mut detail = vec![describe_first(&self.sites, MAX_NAMED, describe_site, name_site)];
        if self.is_update {
            detail.push(EXCHANGE_DETAIL.into());
        }
        detail.push(
            "This log does not name the arrays, so it cannot show whether the program copies the same data each time. \
             The log also leaves out the time that the CPU needs to copy the data into the runtime's own buffers. So \
             the saving can be much larger than the estimate."
                .into(),
        );
        detail
    }

    fn why(&self) -> Option<Prose> {
        Some(LINK_IS_SLOW.into())
    }

    fn condition(&self) -> Option<Prose> {
        if self.is_update {
            return Some(EXCHANGE_CONDITION.into());
        }
        Some(checklist(vec![
            "Each directive must copy the same arrays each time.".into(),
            "The CPU must not change or need these arrays between the copies.".into(),
            format!("{WRITES_COME_BACK}."),
        ]))
    }

    fn advice(&self) -> Prose {
        if self.is_update {
            return EXCHANGE_ADVICE.into();
        }
        "Put a data region around the loop, and let it copy the arrays in both directions. If the CPU sets or reads a \
         flag or an array in the loop, leave that variable out of the region."
            .into()
    }

    fn action(&self) -> Option<Prose> {
        Some(if self.is_update { EXCHANGE_ACTION.into() } else { keep_on_gpu(&[]) })
    }

    fn check(&self) -> Option<Prose> {
        check_for_less_copying()
    }

    fn assumption(&self) -> Prose {
        self.pricing.assumption("all copies of each source line, except those that the line makes the first time")
    }
}

fn describe_site(site: &BusySite) -> Prose {
    format!("{} take {}.", name_site(site), seconds(site.seconds))
}

fn name_site(site: &BusySite) -> Prose {
    format!("{}{}", counted(site.copies, "copy", copies_noun(site.direction)), at_places(site.location.as_slice()))
}
