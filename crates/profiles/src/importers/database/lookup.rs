//! Finds rows by their ids, so that a table of names need not be held in memory.

use std::rc::Rc;

use offlens_model::{Position, limits};
use offlens_readers::ReadError;
use rustc_hash::FxHashMap;

use super::{
    file::{Database, damaged, explain},
    row::Row,
};

/// Judged: more than the kernels and calls of any program, in a few megabytes.
const REMEMBERED_VALUES: usize = 1 << 16;
/// Judged: as above, for their texts.
const REMEMBERED_TEXT_BYTES: usize = 4 << 20;

/// Some columns of a table that has a column `id`.
pub struct Lookup {
    database: Rc<Database>,
    /// `None` where the database lacks the table.
    query: Option<String>,
    /// Only where the ids are not those of the rows, as in a table that was copied with `CREATE TABLE AS`.
    row_ids: Option<FxHashMap<i64, i64>>,
}

impl Lookup {
    pub fn new(database: &Rc<Database>, table: &str, columns: &[&str]) -> Result<Self, ReadError> {
        let mut lookup = Self { database: Rc::clone(database), query: None, row_ids: None };
        let Some(table) = database.table(table)? else { return Ok(lookup) };
        lookup.query = Some(format!("{} WHERE _rowid_ = ?", table.select(columns.iter().copied())));
        if table.key.as_deref() != Some("id") {
            let query = format!("{} LIMIT {}", table.select(["id"]), limits::ROWS + 1);
            let mut statement = database.connection.prepare(&query).map_err(explain)?;
            let pairs = statement.query_map([], |row| Ok((row.get(1)?, row.get(0)?))).map_err(explain)?;
            let pairs: Vec<(i64, i64)> = pairs.collect::<Result<_, _>>().map_err(explain)?;
            if pairs.len() > limits::ROWS {
                return Err(damaged());
            }
            lookup.row_ids = Some(pairs.into_iter().collect());
        }
        Ok(lookup)
    }

    /// What `read` makes of the row. `None` where there is no such row.
    pub fn find<Found>(
        &self,
        id: Option<i64>,
        read: impl FnOnce(&mut Row) -> Option<Found>,
    ) -> Result<Option<Found>, ReadError> {
        let row_id = match &self.row_ids {
            Some(row_ids) => id.and_then(|id| row_ids.get(&id).copied()),
            None => id,
        };
        let (Some(query), Some(row_id)) = (&self.query, row_id) else { return Ok(None) };
        let mut statement = self.database.connection.prepare_cached(query).map_err(explain)?;
        let mut rows = statement.query([row_id]).map_err(explain)?;
        Ok(rows.next().map_err(explain)?.and_then(|row| read(&mut Row::new(Position::default(), row))))
    }
}

/// A table of strings.
pub struct Strings {
    lookup: Lookup,
    recent: Remembered<Rc<str>>,
    recent_bytes: usize,
}

impl Strings {
    pub fn new(database: &Rc<Database>, table: &str, column: &str) -> Result<Self, ReadError> {
        Ok(Self { lookup: Lookup::new(database, table, &[column])?, recent: Remembered::default(), recent_bytes: 0 })
    }

    /// `None` where the string is missing or empty.
    pub fn get(&mut self, id: Option<i64>) -> Result<Option<Rc<str>>, ReadError> {
        if self.recent_bytes > REMEMBERED_TEXT_BYTES {
            self.recent = Remembered::default();
            self.recent_bytes = 0;
        }
        self.recent.get_or_make(id, || {
            self.lookup.find(id, |row| {
                let [text] = row.take();
                let text = text.text()?;
                self.recent_bytes += text.len();
                Some(text.into())
            })
        })
    }
}

/// What was made of the ids that came last. Most rows repeat a few.
pub struct Remembered<Made>(FxHashMap<i64, Option<Made>>);

impl<Made> Default for Remembered<Made> {
    fn default() -> Self {
        Self(FxHashMap::default())
    }
}

impl<Made: Clone> Remembered<Made> {
    pub fn get_or_make(
        &mut self,
        id: Option<i64>,
        make: impl FnOnce() -> Result<Option<Made>, ReadError>,
    ) -> Result<Option<Made>, ReadError> {
        let Some(id) = id else { return Ok(None) };
        if let Some(made) = self.0.get(&id) {
            return Ok(made.clone());
        }
        if self.0.len() == REMEMBERED_VALUES {
            self.0.clear();
        }
        let made = make()?;
        self.0.insert(id, made.clone());
        Ok(made)
    }
}
