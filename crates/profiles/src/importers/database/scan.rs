//! Gives the rows of a database to its reader, a part of one table at a time, and then replays the trace.

use std::{collections::VecDeque, ops::RangeInclusive, rc::Rc};

use offlens_model::{Input, Position, PositionKind, Profile};
use offlens_readers::{ImportStep, RandomAccessImport, ReadError};

use super::{
    file::{Database, Table, damaged, explain},
    row::Row,
};
use crate::trace::{Replay, SHARE_OF_READING};

/// Judged: a browser reads so many rows in a tenth of a second.
const ROWS_PER_STEP: usize = 30_000;
/// The pages of a small table can lie all over the file, and a browser frees what it has read only between steps.
/// Judged: a tab can spare this much.
const BYTES_PER_STEP: u64 = 8 << 20;

/// How one table is read.
pub struct TableReader<Reader> {
    pub table: &'static str,
    /// In groups that several tables share. `read` takes their values in this order.
    pub columns: &'static [&'static [&'static str]],
    pub read: fn(&mut Reader, &mut Row) -> Result<(), ReadError>,
}

/// Makes a trace of one tool's tables.
pub trait DatabaseReader: Sized + 'static {
    /// In the order in which they are read. Any of them may be absent.
    const TABLES: &[&[TableReader<Self>]];

    /// The tables are read once for each of these ends of their names.
    fn suffixes(&self) -> Vec<String> {
        vec![String::new()]
    }

    /// Says from which tables the next rows come.
    fn turn_to(&mut self, _suffix: &str) -> Result<(), ReadError> {
        Ok(())
    }

    fn into_replay(self, input: Input) -> Replay;

    /// Corrects the profile that the replay has made.
    fn complete(_profile: &mut Profile) {}
}

/// The reading of one table.
struct Scan<Reader: 'static> {
    reader: &'static TableReader<Reader>,
    suffix: String,
    query: String,
    kind: PositionKind,
    unread_ids: RangeInclusive<i64>,
}

impl<Reader> Scan<Reader> {
    /// `None` for an empty table.
    fn new(
        database: &Database,
        table: &Table,
        reader: &'static TableReader<Reader>,
        kind: PositionKind,
    ) -> Result<Option<Self>, ReadError> {
        let first_id = |order: &str| {
            let query = format!("{} ORDER BY _rowid_ {order} LIMIT 1", table.select([]));
            let mut statement = database.connection.prepare(&query)?;
            statement.query_map([], |row| row.get::<_, i64>(0))?.next().transpose()
        };
        let (Some(first), Some(last)) = (first_id("ASC").map_err(explain)?, first_id("DESC").map_err(explain)?) else {
            return Ok(None);
        };
        let query = format!("{} WHERE _rowid_ >= ? ORDER BY _rowid_", table.select(reader.columns.concat()));
        let suffix = table.name[reader.table.len()..].into();
        Ok(Some(Self { reader, suffix, query, kind, unread_ids: first..=last }))
    }

    /// It is exact unless rows were deleted.
    fn unread_rows(&self) -> f64 {
        self.unread_ids.end().abs_diff(*self.unread_ids.start()) as f64 + 1.0
    }

    /// Returns whether that was the end of the table.
    ///
    /// The ids must rise to the last one. So the pages of a damaged table can neither repeat rows nor end it early.
    fn read_some_rows(&mut self, database: &Database, reader: &mut Reader) -> Result<bool, ReadError> {
        let enough_bytes = database.bytes_read() + BYTES_PER_STEP;
        let mut statement = database.connection.prepare_cached(&self.query).map_err(explain)?;
        let mut rows = statement.query([self.unread_ids.start()]).map_err(explain)?;
        for _ in 0..ROWS_PER_STEP {
            let row = rows.next().map_err(explain)?.ok_or_else(damaged)?;
            let id: i64 = row.get(0).map_err(explain)?;
            if !self.unread_ids.contains(&id) {
                return Err(damaged());
            }
            let at = Position { kind: self.kind, number: id.max(0).cast_unsigned(), ..Position::default() };
            (self.reader.read)(reader, &mut Row::new(at, row))?;
            if id == *self.unread_ids.end() {
                return if rows.next().map_err(explain)?.is_none() { Ok(true) } else { Err(damaged()) };
            }
            self.unread_ids = id + 1..=*self.unread_ids.end();
            if database.bytes_read() >= enough_bytes {
                break;
            }
        }
        Ok(false)
    }
}

pub struct DatabaseImport<Reader: 'static> {
    database: Rc<Database>,
    input: Input,
    scans: VecDeque<Scan<Reader>>,
    all_rows: f64,
    /// The reader makes way for the replay once all rows are read.
    reader: Option<Reader>,
    replay: Option<Replay>,
}

impl<Reader: DatabaseReader> DatabaseImport<Reader> {
    pub fn new(name: &str, database: Rc<Database>, reader: Reader) -> Result<Self, ReadError> {
        let mut input = Input { name: name.into(), bytes: database.bytes, ..Input::default() };
        let mut scans = VecDeque::new();
        for suffix in reader.suffixes() {
            for table_reader in Reader::TABLES.iter().copied().flatten() {
                let Some(table) = database.table(&format!("{}{suffix}", table_reader.table))? else { continue };
                let kind = PositionKind::Row { table: input.tables.len().try_into().map_err(|_| damaged())? };
                if let Some(scan) = Scan::new(&database, &table, table_reader, kind)? {
                    input.tables.push(table_reader.table.into());
                    scans.push_back(scan);
                }
            }
        }
        let all_rows = scans.iter().map(Scan::unread_rows).sum();
        Ok(Self { database, input, scans, all_rows, reader: Some(reader), replay: None })
    }

    fn bytes_done(&self) -> u64 {
        if let Some(replay) = &self.replay {
            return replay.bytes_done();
        }
        let unread_rows: f64 = self.scans.iter().map(Scan::unread_rows).sum();
        let share_read = 1.0 - unread_rows / self.all_rows.max(1.0);
        (share_read * SHARE_OF_READING * self.database.bytes as f64) as u64
    }
}

impl<Reader: DatabaseReader> RandomAccessImport for DatabaseImport<Reader> {
    fn step(&mut self) -> Result<ImportStep, ReadError> {
        if let (Some(scan), Some(reader)) = (self.scans.front_mut(), &mut self.reader) {
            reader.turn_to(&scan.suffix)?;
            if scan.read_some_rows(&self.database, reader)? {
                self.scans.pop_front();
            }
        } else if let Some(reader) = self.reader.take() {
            self.replay = Some(reader.into_replay(std::mem::take(&mut self.input)));
        } else if let Some(mut profile) = self.replay.as_mut().and_then(Replay::step) {
            Reader::complete(&mut profile);
            return Ok(ImportStep::Finished(profile));
        }
        Ok(ImportStep::Unfinished { bytes_done: self.bytes_done() })
    }
}
