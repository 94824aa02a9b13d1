//! The waste in a kernel's loads and stores, from the efficiencies that NVIDIA's profilers give.

/// A kernel's loads, or its stores, in one kind of memory.
#[derive(Clone, Copy, Default)]
pub struct Accesses {
    /// The bytes that the threads ask for, over the bytes that move. It is zero where there is no access.
    pub efficiency: Option<f64>,
    pub transactions: Option<f64>,
    /// The transactions for one instruction of a warp.
    pub per_request: Option<f64>,
}

/// The transactions that a warp needs if its threads use neighbouring addresses.
pub struct MemorySpace {
    for_4_byte_words: f64,
    for_16_byte_words: f64,
}

/// A transaction is a sector of 32 bytes.
pub const GLOBAL_MEMORY: MemorySpace = MemorySpace { for_4_byte_words: 4.0, for_16_byte_words: 16.0 };
/// A transaction is one pass through 32 banks of 4 bytes.
pub const SHARED_MEMORY: MemorySpace = MemorySpace { for_4_byte_words: 1.0, for_16_byte_words: 4.0 };

impl MemorySpace {
    /// The share of the transactions that a perfect pattern would avoid. Loads and stores weigh the same unless both
    /// were counted.
    pub fn wasted_share(&self, loads: Accesses, stores: Accesses) -> Option<f64> {
        let weights = loads.transactions.zip(stores.transactions);
        let (load_weight, store_weight) = weights.unwrap_or((1.0, 1.0));
        match (self.waste_in(loads), self.waste_in(stores)) {
            (None, None) => None,
            (only, None) | (None, only) if weights.is_none() => only,
            (in_loads, in_stores) => {
                let wasted = in_loads.unwrap_or(0.0) * load_weight + in_stores.unwrap_or(0.0) * store_weight;
                share_of(Some(wasted), Some(load_weight + store_weight))
            }
        }
    }

    fn waste_in(&self, accesses: Accesses) -> Option<f64> {
        let excess_over = |needed: f64| Some(1.0 - needed / accesses.per_request?.max(needed));
        match accesses.efficiency.filter(|&efficiency| efficiency > 0.0) {
            // Threads that all read one address have a low efficiency too, but they need few transactions.
            Some(efficiency) => Some((1.0 - efficiency).clamp(0.0, excess_over(self.for_4_byte_words).unwrap_or(1.0))),
            // The size of a word is unknown, so only what the widest cannot need is certainly waste.
            None => excess_over(self.for_16_byte_words).filter(|&excess| excess > 0.0),
        }
    }
}

/// The part of a count, as a fraction. A part of nothing is zero.
pub fn share_of(part: Option<f64>, whole: Option<f64>) -> Option<f64> {
    Some((part? / whole?.max(1.0)).clamp(0.0, 1.0))
}

/// `None` if no count is known.
pub fn sum_of_known(counts: &[Option<f64>]) -> Option<f64> {
    counts.iter().flatten().copied().reduce(|sum, count| sum + count)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn waste_of_loads(efficiency: Option<f64>, per_request: Option<f64>) -> Option<f64> {
        GLOBAL_MEMORY.wasted_share(Accesses { efficiency, per_request, transactions: None }, Accesses::default())
    }

    #[test]
    fn a_broadcast_and_wide_words_are_no_waste() {
        assert_eq!(waste_of_loads(Some(0.125), Some(32.0)), Some(0.875));
        assert_eq!(waste_of_loads(Some(0.125), Some(1.0)), Some(0.0));
        assert_eq!(waste_of_loads(None, Some(16.0)), None);
        assert_eq!(waste_of_loads(None, Some(32.0)), Some(0.5));
    }

    #[test]
    fn a_few_bad_stores_weigh_little() {
        let counted = |efficiency, transactions| Accesses {
            efficiency: Some(efficiency),
            transactions: Some(transactions),
            per_request: None,
        };
        assert_eq!(GLOBAL_MEMORY.wasted_share(counted(1.0, 700.0), counted(0.5, 100.0)), Some(0.0625));
    }
}
