//! The units that profilers print, as factors to seconds, bytes and fractions.

/// A factor kept as a ratio, so that 314.14 ms is the double nearest to 0.31414.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct UnitFactor {
    pub(super) times: f64,
    pub(super) per: f64,
}

impl UnitFactor {
    pub const ONE: Self = Self { times: 1.0, per: 1.0 };

    /// `kilobyte` is the bytes in this tool's "KB". `None` for a word that is no unit of time, size or share.
    pub fn parse(text: &str, kilobyte: f64) -> Option<Self> {
        let Some(slash) = text.bytes().position(|byte| byte == b'/') else { return Self::simple(text, kilobyte) };
        // A rate may count anything, as `cycle/nsecond` does.
        let amount = Self::simple(&text[..slash], kilobyte).unwrap_or(Self::ONE);
        let divisor = Self::simple(&text[slash + 1..], kilobyte).unwrap_or(Self::ONE);
        Some(Self { times: amount.times * divisor.per, per: amount.per * divisor.times })
    }

    fn simple(text: &str, kilobyte: f64) -> Option<Self> {
        // Some tools print a unit in every cell, so this must not allocate.
        let mut buffer = [0; "milliseconds".len()];
        let lower_case = buffer.get_mut(..text.len())?;
        for (lower, byte) in lower_case.iter_mut().zip(text.bytes()) {
            *lower = byte.to_ascii_lowercase();
        }
        let per = match &*lower_case {
            b"ns" | b"nsec" | b"nsecond" | b"nanoseconds" => 1e9,
            b"us" | b"\xc2\xb5s" | b"\xce\xbcs" | b"usec" | b"usecond" | b"microseconds" => 1e6,
            b"ms" | b"msec" | b"msecond" | b"milliseconds" => 1e3,
            b"%" => 100.0,
            b"s" | b"sec" | b"second" | b"seconds" | b"b" | b"byte" | b"bytes" | b"hz" => 1.0,
            [prefix, rest @ ..] => {
                let step = match rest {
                    b"b" | b"bps" | b"byte" => kilobyte,
                    b"ib" | b"ibps" => 1024.0,
                    b"hz" => 1000.0,
                    _ => return None,
                };
                let steps = b"kmgtp".iter().position(|known| known == prefix)?;
                return Some(Self { times: (0..steps).fold(step, |times, _| times * step), per: 1.0 });
            }
            [] => return None,
        };
        Some(Self { times: 1.0, per })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn factor(text: &str, kilobyte: f64) -> Option<f64> {
        UnitFactor::parse(text, kilobyte).map(|unit| unit.times / unit.per)
    }

    #[test]
    fn a_megabyte_is_the_tools_own() {
        assert_eq!(factor("MB", 1024.0), Some(1_048_576.0));
        assert_eq!(factor("MB", 1000.0), Some(1e6));
        assert_eq!(factor("KiB", 1000.0), Some(1024.0));
    }

    #[test]
    fn rates_divide_and_other_words_are_no_units() {
        assert_eq!(factor("Gbyte/second", 1000.0), Some(1e9));
        assert_eq!(factor("cycle/nsecond", 1000.0), Some(1e9));
        assert_eq!(factor("Kbyte/block", 1000.0), Some(1e3));
        assert_eq!(factor("µs", 1000.0), Some(1e-6));
        assert_eq!(factor("run_0", 1000.0), None);
    }
}
