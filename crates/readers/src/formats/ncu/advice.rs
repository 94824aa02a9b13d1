//! The figures that the details page gives only in its paragraphs of advice.

/// Judged: the advice on one launch has about 10 kB, so more than this is not Nsight Compute's.
const MAX_ADVICE_BYTES: usize = 64 << 10;

/// All advice on one launch, as one line. The page wraps its sentences anywhere.
#[derive(Default)]
pub struct Advice(String);

/// A count of sectors or passes, and the part of it that a perfect pattern would avoid.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Excess {
    pub excess: f64,
    pub total: f64,
}

impl Advice {
    pub fn add_line(&mut self, line: &str) {
        for word in line.split_ascii_whitespace() {
            if self.0.len() + word.len() < MAX_ADVICE_BYTES {
                self.0.push_str(word);
                self.0.push(' ');
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// "a total of 768 excessive sectors (75% of the total 1024 sectors)"
    pub fn global_sectors(&self) -> Option<Excess> {
        self.excess_around(" excessive sectors (", "of the total ")
    }

    /// Before 2022, up to ten instructions each have "Uncoalesced global access, expected 256 sectors, got 1024".
    pub fn global_sectors_of_worst_instructions(&self) -> Option<Excess> {
        let Excess { excess: expected, total } = self.excess_around(" sectors, got ", "")?;
        Some(Excess { excess: total - expected, total })
    }

    /// "a total of 992 excessive wavefronts (97% of the total 1024 wavefronts)"
    pub fn shared_passes(&self) -> Option<Excess> {
        self.excess_around(" excessive wavefronts (", "of the total ")
    }

    /// "992 bank conflicts, which represent 96.88% of the overall 1024 wavefronts", for loads and for stores.
    pub fn bank_conflicts(&self) -> Option<Excess> {
        self.excess_around(" bank conflicts, which ", "of the overall ")
    }

    /// "pattern for global loads from L2 might not be optimal. On average, only 8.0 of the 32 bytes"
    pub fn used_bytes_of_sector(&self, accesses: &str) -> Option<f64> {
        let (_, rest) = self.0.split_once(accesses)?;
        first_number(rest.split_once("On average, ")?.1.strip_prefix("only ")?)
    }

    /// "accounting for 40.62% of all sectors requested in L1TEX"
    pub fn local_share_of_sectors(&self) -> Option<f64> {
        Some(last_number(self.0.split_once("% of all sectors requested in L1TEX")?.0)? / 100.0)
    }

    /// "Maximum instance value is 89.44% above the average". Despite its words, that is a share of the maximum.
    pub fn l2_imbalance(&self) -> Option<f64> {
        let (_, rest) = self.0.split_once("One or more L2 Slices ")?;
        Some(first_number(rest.split_once("Maximum instance value is ")?.1)? / 100.0)
    }

    /// Sums the numbers in front of each `marker`, and those behind the `before_total` that follows it.
    fn excess_around(&self, marker: &str, before_total: &str) -> Option<Excess> {
        let pieces = self.0.split(marker);
        let counts = pieces.clone().zip(pieces.skip(1)).filter_map(|(front, back)| {
            Some(Excess { excess: last_number(front)?, total: first_number(back.split_once(before_total)?.1)? })
        });
        counts.reduce(|sum, more| Excess { excess: sum.excess + more.excess, total: sum.total + more.total })
    }
}

fn first_number(text: &str) -> Option<f64> {
    parse_number(text.split([' ', '%']).next()?)
}

fn last_number(text: &str) -> Option<f64> {
    parse_number(text.rsplit(' ').next()?)
}

/// Advice has the same plain numbers in every locale.
fn parse_number(word: &str) -> Option<f64> {
    let (whole, fraction) = word.split_once('.').unwrap_or((word, "0"));
    let scale = 10_f64.powi(i32::try_from(fraction.len()).ok()?);
    Some(whole.parse::<u64>().ok()? as f64 + fraction.parse::<u64>().ok()? as f64 / scale)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn advice(text: &str) -> Advice {
        let mut advice = Advice::default();
        text.lines().for_each(|line| advice.add_line(line));
        advice
    }

    #[test]
    fn a_sentence_may_be_wrapped_anywhere() {
        let wrapped = advice("a total of 768   \n     excessive sectors (75% of the\n  total 1024 sectors).");
        assert_eq!(wrapped.global_sectors(), Some(Excess { excess: 768.0, total: 1024.0 }));
        assert_eq!(advice("a total of 768 excessive sectors (75% of").global_sectors(), None);
    }

    #[test]
    fn the_lines_on_single_instructions_add_up() {
        let lines = advice("expected 100 sectors, got 400 (4.00x) at PC 0x10\nexpected 50 sectors, got 100 (2.00x)");
        assert_eq!(lines.global_sectors_of_worst_instructions(), Some(Excess { excess: 350.0, total: 500.0 }));
    }
}
