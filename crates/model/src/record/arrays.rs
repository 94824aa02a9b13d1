//! Remembers what last happened to each array of one process.
//!
//! An array is known by its host address where the log gives one, and else by its name and size.

use rustc_hash::FxHashMap;

use super::ArrayRef;
use crate::{NameId, limits};

/// How many arrays of different sizes are followed under one name. Judged: routines reuse a name for a few arrays. A
/// buffer whose size changes with every step pushes its own older sizes out, so memory stays bounded.
const SIZES_PER_NAME: usize = 4;

/// A copy of an array between the host and the device.
#[derive(Clone, Copy)]
pub struct LinkCopy {
    /// Indexes the section's transfers.
    pub transfer: u32,
    /// How many kernels the process had launched by then.
    pub launches_before: u64,
}

#[derive(Default)]
pub struct ArrayHistory {
    bytes: Option<u64>,
    pub last_copy: Option<LinkCopy>,
    pub freed_since_last_copy: bool,
    pub freed_since_last_allocation: bool,
    /// The allocation that holds the array now.
    pub allocation: Option<u32>,
    /// How many other arrays of the same name and size are on the device too.
    pub namesakes: u64,
}

#[derive(PartialEq, Eq, Hash)]
enum ArrayKey {
    Address(u64),
    Name(NameId),
}

#[derive(Default)]
pub struct ArrayHistories(FxHashMap<ArrayKey, Vec<ArrayHistory>>);

impl ArrayHistories {
    /// Returns `None` for an array with neither address nor name, which cannot be known again.
    pub fn of(&mut self, array: ArrayRef) -> Option<&mut ArrayHistory> {
        let key = array.address.map(ArrayKey::Address).or(array.name.map(ArrayKey::Name))?;
        if self.0.len() >= limits::FOLLOWED_ADDRESSES {
            self.0.clear();
        }
        let histories = self.0.entry(key).or_default();
        if let Some(index) = histories.iter().position(|history| history.bytes == array.bytes) {
            return Some(&mut histories[index]);
        }
        if histories.len() == SIZES_PER_NAME {
            let oldest_off_the_device = histories.iter().position(|history| history.allocation.is_none());
            histories.remove(oldest_off_the_device.unwrap_or(0));
        }
        histories.push(ArrayHistory { bytes: array.bytes, ..ArrayHistory::default() });
        histories.last_mut()
    }
}
