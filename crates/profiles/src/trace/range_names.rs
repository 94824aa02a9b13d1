//! Gives the ranges of all steps one name, although programs number them.

/// PyTorch's ranges for NVTX end in such counters.
const COUNTERS: [&str; 3] = [", seq = ", ", op_id = ", ", stashed seq = "];

/// `ProfilerStep#12` becomes `ProfilerStep`, and `step 7` becomes `step`. A number that is part of a word stays.
pub fn without_counter(name: &str) -> &str {
    let end = COUNTERS.iter().filter_map(|counter| name.find(counter)).min();
    let name = &name[..end.unwrap_or(name.len())];
    let before_digits = name.trim_end_matches(|letter: char| letter.is_ascii_digit());
    let stem = before_digits.trim_end_matches([' ', '#', '_', '=', ':', '-']);
    let is_numbered = before_digits.len() < name.len() && stem.len() < before_digits.len() && !stem.is_empty();
    if is_numbered { stem } else { name }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_counter_is_cut() {
        let names = ["ProfilerStep#12", "step 7", "iter = 3", "aten::add, seq = 4, op_id = 9", "conv1", "12", "halo:"];
        assert_eq!(names.map(without_counter), ["ProfilerStep", "step", "iter", "aten::add", "conv1", "12", "halo:"]);
    }
}
