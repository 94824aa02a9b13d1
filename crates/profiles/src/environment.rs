//! Takes a process's rank from its environment. Other variables can hold secrets, so nothing else is kept.

/// A launcher's own variable comes before Slurm's, which `mpirun` inside a job leaves the same for all ranks of a node.
const RANK_VARIABLES: &[&str] =
    &["OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "MV2_COMM_WORLD_RANK", "PALS_RANKID", "RANK", "SLURM_PROCID"];

#[derive(Clone, Copy, Debug, Default)]
pub struct RankInEnvironment {
    /// The variable's place in [`RANK_VARIABLES`], and its value.
    best: Option<(usize, u32)>,
}

impl RankInEnvironment {
    pub fn consider(&mut self, variable: &str, value: &str) {
        let Some(place) = RANK_VARIABLES.iter().position(|known| *known == variable) else { return };
        if let Ok(rank) = value.trim().trim_matches('"').parse()
            && self.best.is_none_or(|(best, _)| place < best)
        {
            self.best = Some((place, rank));
        }
    }

    pub fn rank(self) -> Option<u32> {
        self.best.map(|(_, rank)| rank)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_launchers_rank_comes_before_slurms() {
        let mut environment = RankInEnvironment::default();
        environment.consider("TOKEN", "12");
        assert_eq!(environment.rank(), None);
        for (variable, value) in [("SLURM_PROCID", "0"), ("OMPI_COMM_WORLD_RANK", "5"), ("PMI_RANK", "x")] {
            environment.consider(variable, value);
        }
        assert_eq!(environment.rank(), Some(5));
    }
}
