//! Where the slow ranks run. If they fill their hosts, the host is the likely cause and not the rank.

use offlens_model::{Name, Prose, SharedSort};

use crate::{
    rules::{
        shared::lists::distinct,
        wording::phrases::{agree, names, several},
    },
    run::Process,
};

pub struct SlowHosts {
    /// Never empty.
    pub names: Vec<Name>,
    slow_ranks: usize,
    /// All the ranks on those hosts.
    ranks_there: usize,
}

impl SlowHosts {
    /// `None` unless every rank names its host, and some host has no slow rank.
    pub fn of(slow: &[usize], ranks: &[usize], processes: &[Process]) -> Option<Self> {
        let hosts_of = |indices: &[usize]| -> Option<Vec<Name>> {
            indices.iter().map(|&index| processes[index].identity.host_without_domain().map(Name::from)).collect()
        };
        let (of_slow, of_all) = (hosts_of(slow)?, hosts_of(ranks)?);
        let mut names = distinct(of_slow);
        names.shared_sort();
        let ranks_there = of_all.iter().filter(|host| names.binary_search(host).is_ok()).count();
        (ranks_there < ranks.len()).then_some(Self { names, slow_ranks: slow.len(), ranks_there })
    }

    /// Whether several ranks share each of the hosts, and all of those are slow.
    pub fn are_slow_throughout(&self) -> bool {
        self.slow_ranks == self.ranks_there && self.slow_ranks > self.names.len()
    }

    /// "node `nid7`".
    pub fn name(&self) -> Prose {
        format!("{} {}", agree(self.names.len(), "node", "nodes"), names(&self.names))
    }

    pub fn describe(&self) -> Prose {
        let subject = if self.slow_ranks == 1 { "This rank runs" } else { "These ranks all run" };
        let rest = match self.ranks_there - self.slow_ranks {
            0 if self.slow_ranks == 1 => String::new(),
            0 => " Every rank there is slow, and no rank on another node is slow.".into(),
            fast => format!(" {} not slow.", several(fast, "other rank there is", "other ranks there are")),
        };
        format!("{subject} on {}.{rest}", self.name())
    }
}
