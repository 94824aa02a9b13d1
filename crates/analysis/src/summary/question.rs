//! Asks whether several files are the ranks of one job, where they do not say.

use offlens_model::{Input, Prose, Question, code};

use crate::run::{Run, Sign, length_of_shared_folders};

pub fn question(run: &Run) -> Option<Question> {
    let relation = run.relation?;
    let [one, other] = quoted_names(&run.profile.inputs, relation.examples);
    let grounds = match relation.sign {
        Sign::CountsFromOne => {
            format!("The numbers in names such as {one} and {other} start at 1, but ranks start at 0.")
        }
        Sign::NamedAfterProcesses => {
            format!("Files such as {one} and {other} are named after process ids, and do not give a rank.")
        }
        Sign::StrayFile => {
            format!("{other} gives a rank, but {one} does not. If that file is not part of the job, remove it.")
        }
        Sign::NoRank => {
            format!("{one} and {other} are logs of the same kind, and the first file does not give a rank.")
        }
        Sign::RepeatedRank(rank) => {
            format!("Both {one} and {other} contain rank {rank}. If one file is from an earlier run, remove it.")
        }
        Sign::DifferentJobs => format!("{one} and {other} come from different jobs."),
    };
    let assumption = if relation.assumes_ranks() {
        "This report assumes that they are ranks."
    } else {
        "This report assumes that they are separate runs, and does not compare them. The totals add up all runs. \
         The savings are those of the longest run."
    };
    let text = format!("Are these files the ranks of one job, or separate runs? {grounds} {assumption}");
    Some(Question { text, assumes_ranks: relation.assumes_ranks() })
}

fn quoted_names(inputs: &[Input], indices: [u32; 2]) -> [Prose; 2] {
    let paths = indices.map(|index| inputs.get(index as usize).map_or("", |input| &*input.name));
    paths.map(|path| code(&path[length_of_shared_folders(&paths)..]))
}
