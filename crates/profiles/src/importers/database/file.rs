//! Opens a database that anyone may have written, so that nothing in it is run.

use std::{cell::Cell, collections::BTreeSet, io, rc::Rc};

use offlens_model::units;
use offlens_readers::{DataSource, ReadError};
use offlens_sqlite::{
    ReadOnlyConnection,
    rusqlite::{self, ErrorCode, config::DbConfig, limits::Limit},
};

/// Judged: the longest values that are read, a kernel's name and an environment, are a hundred times shorter.
const LONGEST_VALUE_BYTES: i32 = 16 << 20;
/// Tables, views, indices and triggers. Judged: rocpd has about 60 for each process, and Nsight Systems 200 in all.
const MOST_SCHEMA_ENTRIES: i32 = 20_000;
const HEADER_BYTES: usize = 100;

const COPY_AGAIN: &str = "Copy it again, or have the profiler write it again.";

pub fn damaged() -> ReadError {
    ReadError(format!("This database is damaged. {COPY_AGAIN}"))
}

/// SQLite's own message may quote the file, so it is left out.
pub fn explain(error: rusqlite::Error) -> ReadError {
    match error.sqlite_error_code() {
        Some(ErrorCode::SystemIoFailure) => ReadError(
            "The file could not be read. Check that the file still exists, and that no program is still \
                 writing it."
                .into(),
        ),
        Some(ErrorCode::TooBig) => ReadError(format!(
            "This database is damaged, or it exceeds the limit of {} MiB for one value or of {} tables. {COPY_AGAIN}",
            LONGEST_VALUE_BYTES >> 20,
            units::count(MOST_SCHEMA_ENTRIES as u64)
        )),
        _ => damaged(),
    }
}

struct CountingSource {
    source: Rc<dyn DataSource>,
    bytes_read: Cell<u64>,
}

impl DataSource for CountingSource {
    fn size(&self) -> io::Result<u64> {
        self.source.size()
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        self.bytes_read.set(self.bytes_read.get() + buffer.len() as u64);
        self.source.read_at(offset, buffer)
    }
}

pub struct Database {
    source: Rc<CountingSource>,
    pub connection: ReadOnlyConnection,
    pub bytes: u64,
    /// Without views and virtual tables, which compute their rows.
    pub table_names: BTreeSet<String>,
}

impl Database {
    pub fn open(source: Rc<dyn DataSource>) -> Result<Self, ReadError> {
        let bytes = source.size()?;
        check_length(&source.read_up_to(0, HEADER_BYTES)?, bytes)?;
        let source = Rc::new(CountingSource { source, bytes_read: Cell::new(0) });
        let connection = ReadOnlyConnection::open(source.clone()).map_err(explain)?;
        distrust(&connection).map_err(explain)?;
        let table_names = plain_tables(&connection).map_err(explain)?;
        Ok(Self { source, connection, bytes, table_names })
    }

    /// All that was fetched from the source so far.
    pub fn bytes_read(&self) -> u64 {
        self.source.bytes_read.get()
    }

    /// `None` where the database has no such table.
    pub fn table(&self, name: &str) -> Result<Option<Table>, ReadError> {
        if !self.table_names.contains(name) {
            return Ok(None);
        }
        let mut table = Table { name: name.into(), columns: Vec::new(), key: None };
        let mut key_columns = 0;
        let add_column = |column: &rusqlite::Row| {
            let (name, kind): (String, String) = (column.get("name")?, column.get("type")?);
            if column.get::<_, i64>("pk")? > 0 {
                key_columns += 1;
                table.key = Some(name.clone()).filter(|_| key_columns == 1 && kind.eq_ignore_ascii_case("INTEGER"));
            }
            table.columns.push(name);
            Ok(())
        };
        // Unlike `table_xinfo`, this leaves out the columns that are computed.
        self.connection.pragma(None, "table_info", name, add_column).map_err(explain)?;
        // A column of this name would take the place of the row's id, and make every search a scan.
        let mut hides_row_id = false;
        let check_column = |column: &rusqlite::Row| {
            hides_row_id |= column.get::<_, String>("name")?.eq_ignore_ascii_case("_rowid_");
            Ok(())
        };
        self.connection.pragma(None, "table_xinfo", name, check_column).map_err(explain)?;
        if hides_row_id { Err(damaged()) } else { Ok(Some(table)) }
    }
}

pub struct Table {
    pub name: String,
    columns: Vec<String>,
    /// The column that is the row's id, if there is one.
    pub key: Option<String>,
}

impl Table {
    /// The start of a query for the row's id and then the `columns`. One that the table lacks is null.
    pub fn select<'a>(&self, columns: impl IntoIterator<Item = &'a str>) -> String {
        let mut query = String::from("SELECT _rowid_");
        for column in columns {
            if self.columns.iter().any(|present| present == column) {
                query += &format!(", \"{column}\"");
            } else {
                query += ", NULL";
            }
        }
        format!("{query} FROM \"{}\" NOT INDEXED", self.name.replace('"', "\"\""))
    }
}

/// SQLite would fill a last page that is cut with zeros. The header is described at <https://sqlite.org/fileformat2.html>.
fn check_length(header: &[u8], bytes: u64) -> Result<(), ReadError> {
    let cut = |detail: &str| ReadError(format!("This database is cut short{detail}. {COPY_AGAIN}"));
    if header.len() < HEADER_BYTES {
        return Err(cut(""));
    }
    let number_at = |at: usize, length| header[at..][..length].iter().fold(0, |sum, &byte| sum << 8 | u64::from(byte));
    let page_bytes = if number_at(16, 2) == 1 { 1 << 16 } else { number_at(16, 2) };
    if !page_bytes.is_power_of_two() {
        return Err(damaged());
    }
    let page_count_is_current = number_at(24, 4) == number_at(92, 4);
    let expected =
        if page_count_is_current { number_at(28, 4) * page_bytes } else { bytes.next_multiple_of(page_bytes) };
    if bytes < expected {
        return Err(cut(&format!(": it has {} of its {} bytes", units::count(bytes), units::count(expected))));
    }
    Ok(())
}

/// Follows <https://sqlite.org/security.html>.
fn distrust(connection: &rusqlite::Connection) -> rusqlite::Result<()> {
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_DEFENSIVE, true)?;
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_TRUSTED_SCHEMA, false)?;
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_VIEW, false)?;
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_TRIGGER, false)?;
    connection.set_limit(Limit::SQLITE_LIMIT_LENGTH, LONGEST_VALUE_BYTES)?;
    connection.set_limit(Limit::SQLITE_LIMIT_SCHEMA, MOST_SCHEMA_ENTRIES)?;
    connection.pragma_update(None, "cell_size_check", true)?;
    // The file may ask for a cache of any size. This is SQLite's default, in KiB.
    connection.pragma_update(None, "cache_size", -2000)
}

fn plain_tables(connection: &rusqlite::Connection) -> rusqlite::Result<BTreeSet<String>> {
    let query = "SELECT name FROM sqlite_schema WHERE type = 'table' AND sql LIKE 'CREATE TABLE %'";
    connection.prepare(query)?.query_map([], |table| table.get(0))?.collect()
}
