//! The ranks whose logs show no kernel, although other ranks launch some. They may have fallen back to the CPU.

use offlens_model::{
    Name, Profile, Prose, SharedSort,
    file_names::{FileRanks, runs_of_digits_and_text},
};

use super::set::RankRanges;
use crate::{
    rules::{
        shared::lists::distinct,
        wording::phrases::{agree, names},
    },
    run::Process,
};

pub struct IdleRanks {
    /// In rising order. Never empty.
    pub ranks: Vec<u32>,
    first_file: Name,
    hosts: Vec<Name>,
}

impl IdleRanks {
    /// `None` also where a process without a rank launches kernels, since it may be one of those ranks.
    pub fn among(profile: &Profile, processes: &[&Process], file_ranks: &FileRanks) -> Option<Self> {
        let launching =
            || processes.iter().filter(|process| process.launches > Some(0)).map(|process| &process.identity);
        let mut busy: Vec<u32> = launching().map(|process| process.rank).collect::<Option<_>>()?;
        busy.shared_sort();
        let example = launching().next().filter(|process| process.merged.is_none())?;
        let example_path = &profile.inputs.get(example.input as usize)?.name;

        // Each as its rank, its input and its host.
        let mut logs: Vec<(u32, u32, Option<&str>)> = Vec::new();
        let mut has_section = vec![false; profile.inputs.len()];
        for process in profile.identities() {
            *has_section.get_mut(process.input as usize)? = true;
            logs.extend(file_ranks.rank_of(process).map(|rank| (rank, process.input, process.host_without_domain())));
        }
        for (index, input) in (0..).zip(&profile.inputs).filter(|(index, _)| !has_section[*index as usize]) {
            logs.extend(rank_in_sibling(&input.name, example_path, example.rank?).map(|rank| (rank, index, None)));
        }
        logs.retain(|(rank, ..)| busy.binary_search(rank).is_err());
        logs.shared_sort_by_key(|&(rank, ..)| rank);

        let first_path = &profile.inputs[logs.first()?.1 as usize].name;
        let mut ranks: Vec<u32> = logs.iter().map(|&(rank, ..)| rank).collect();
        ranks.dedup();
        Some(Self {
            ranks,
            first_file: first_path.rsplit(['/', '\\']).next().unwrap_or_default().into(),
            hosts: distinct(logs.iter().filter_map(|&(.., host)| host.map(Name::from))),
        })
    }

    pub fn describe(&self) -> Prose {
        let ranks = RankRanges::of(self.ranks.iter().copied().map(Some)).unwrap_or_default().describe();
        let hosts = match self.hosts.len() {
            0 => Prose::new(),
            count => format!(" on {} {}", agree(count, "node", "nodes"), names(&self.hosts)),
        };
        format!(
            "The logs show no kernel for {ranks}{hosts} ({}{}). Check that every rank finds its GPU.",
            agree(self.ranks.len(), "", "first in "),
            offlens_model::code(&self.first_file)
        )
    }
}

/// The number that `path` has in the place of the example's rank, if the two differ in nothing else.
fn rank_in_sibling(path: &str, example: &str, example_rank: u32) -> Option<u32> {
    let [own, theirs] = [path, example].map(|path| runs_of_digits_and_text(path).collect::<Vec<_>>());
    let mut differing = own.iter().zip(&theirs).filter(|(own, theirs)| own != theirs);
    let (number, of_example) = differing.next()?;
    let is_sibling = own.len() == theirs.len() && differing.next().is_none() && of_example.parse() == Ok(example_rank);
    number.parse().ok().filter(|_| is_sibling)
}
