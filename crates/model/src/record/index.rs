//! Finds the row that holds the sums for a key.
//!
//! Each time step meets its keys in the same order as the first one did. So the row after the latest one is tried before
//! the hash table.

use std::hash::Hash;

use rustc_hash::FxHashMap;

use crate::Names;

pub struct RowIndex<Key> {
    /// The key of each row.
    pub keys: Vec<Key>,
    rows: FxHashMap<Key, u32>,
    expected_row: u32,
}

impl<Key> Default for RowIndex<Key> {
    fn default() -> Self {
        Self { keys: Vec::new(), rows: FxHashMap::default(), expected_row: 0 }
    }
}

impl<Key: Copy + Eq + Hash> RowIndex<Key> {
    pub fn get(&self, key: Key) -> Option<u32> {
        self.rows.get(&key).copied()
    }

    /// Like `get`, for the key of the next event in the log.
    #[inline]
    pub fn get_next(&mut self, key: Key) -> Option<u32> {
        let is_expected = self.keys.get(self.expected_row as usize) == Some(&key);
        let row = if is_expected { self.expected_row } else { self.get(key)? };
        self.expected_row = row + 1;
        Some(row)
    }

    /// The place of `key` in `rows`. A key that is new gets the row that `new_row` makes.
    #[inline]
    pub fn get_or_add<Row>(
        &mut self,
        names: &Names,
        rows: &mut Vec<Row>,
        key: Key,
        new_row: impl FnOnce() -> Row,
    ) -> u32 {
        self.get_next(key).unwrap_or_else(|| self.add(names, rows, key, new_row))
    }

    #[cold]
    fn add<Row>(&mut self, names: &Names, rows: &mut Vec<Row>, key: Key, new_row: impl FnOnce() -> Row) -> u32 {
        names.count_row();
        let row = rows.len() as u32;
        self.rows.insert(key, row);
        self.keys.push(key);
        rows.push(new_row());
        self.expected_row = row + 1;
        row
    }

    pub fn change_key(&mut self, row: u32, key: Key) {
        let old_key = std::mem::replace(&mut self.keys[row as usize], key);
        self.rows.remove(&old_key);
        self.rows.insert(key, row);
    }
}
