//! Which logs look like more than one run, so that the page offers to replace or to compare.

use offlens_analysis::run::has_several_runs;
use offlens_model::Profile;

use crate::support::fixture;

fn look_like_several_runs(names: &[&str]) -> bool {
    let log = fixture("examples/stencil-llvm.txt");
    let profiles = names.iter().map(|name| offlens_readers::read(name, &log).unwrap());
    has_several_runs(&profiles.fold(Profile::default(), Profile::merge))
}

#[test]
fn the_ranks_of_a_job_are_one_run() {
    assert!(!look_like_several_runs(&["run.log"]));
    assert!(!look_like_several_runs(&["rank0.log", "rank1.log", "rank2.log"]));
}

#[test]
fn a_log_without_a_rank_is_another_run() {
    assert!(look_like_several_runs(&["before.log", "after.log"]));
    assert!(look_like_several_runs(&["rank0.log", "rank1.log", "rank2.log", "pasted text"]));
}
