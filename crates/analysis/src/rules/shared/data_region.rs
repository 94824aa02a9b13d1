//! The data region that would keep arrays on the device: where it goes, and what it names.

use offlens_model::{Direction, Location, Name};

use super::{copies::is_array_sized, lists::first_distinct, repeats::copy_pairs};
use crate::{rules::RuleContext, run::Process, source::Alignment};

/// Arrays that are sorted into clauses. Judged: it is more than the four clauses of a snippet can show.
const MAX_ARRAYS_IN_REGION: usize = 40;

pub struct MissingRegion {
    pub place: RegionPlace,
    pub clauses: RegionClauses,
}

pub enum RegionPlace {
    /// The source shows one outermost loop around all the directives.
    AroundLoop {
        location: Location,
        statement: Option<Name>,
    },
    /// Only the directives that copy are known. The list is never empty.
    AroundDirectives(Vec<Location>),
    Unknown,
}

/// The arrays of a data region, by what must be copied.
#[derive(Default)]
pub struct RegionClauses {
    pub both_ways: Vec<Name>,
    pub to_device: Vec<Name>,
    pub to_host: Vec<Name>,
    pub not_copied: Vec<Name>,
}

impl MissingRegion {
    /// A region around the directives at `sites`.
    pub fn around(context: &RuleContext, sites: Vec<Location>) -> Self {
        Self {
            place: place_around(context.source, sites),
            clauses: RegionClauses::for_remapped_arrays(context.process),
        }
    }
}

impl RegionClauses {
    /// Names the arrays that the process maps or allocates again and again.
    pub fn for_remapped_arrays(process: &Process) -> Self {
        let remapped = copy_pairs(process).filter(|pair| pair.is_remapped() && is_array_sized(pair.succession.tally));
        let reallocated = process.allocations.iter().filter(|row| is_array_sized(row.repeated));
        let names = remapped.map(|pair| &pair.later.array).chain(reallocated.map(|row| &row.array)).flatten();

        let mut clauses = Self::default();
        for name in first_distinct(names, MAX_ARRAYS_IN_REGION) {
            let is_copied = |direction| {
                process.transfers.iter().any(|row| row.direction == direction && row.array.as_ref() == Some(name))
            };
            clauses.add(name.clone(), is_copied(Direction::ToDevice), is_copied(Direction::ToHost));
        }
        clauses
    }

    fn add(&mut self, name: Name, is_uploaded: bool, is_downloaded: bool) {
        if is_uploaded && is_downloaded {
            self.both_ways.push(name);
        } else if is_uploaded {
            self.to_device.push(name);
        } else if is_downloaded {
            self.to_host.push(name);
        } else {
            self.not_copied.push(name);
        }
    }
}

fn place_around(source: &Alignment, sites: Vec<Location>) -> RegionPlace {
    let Some((first_site, other_sites)) = sites.split_first() else { return RegionPlace::Unknown };
    if let Some(location) = source.outer_loop(first_site)
        && other_sites.iter().all(|site| source.outer_loop(site).as_ref() == Some(&location))
    {
        return RegionPlace::AroundLoop { statement: source.statement(&location), location };
    }
    RegionPlace::AroundDirectives(sites)
}
