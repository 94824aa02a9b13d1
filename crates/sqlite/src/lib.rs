//! Lets SQLite read a database through a [`DataSource`], in the same way natively and in a browser.
//!
//! SQLite reaches its files through a virtual file system. Registering one is the project's only `unsafe` call, which
//! is why this is a crate of its own.

mod blocks;
mod file_system;

use std::{marker::PhantomData, ops::Deref, rc::Rc, sync::Once};

use offlens_readers::DataSource;
pub use rusqlite;
use rusqlite::{Connection, OpenFlags};

use self::file_system::{FileSystem, SOURCE_TO_OPEN};

const FILE_SYSTEM_NAME: &str = "offlens";

/// Unlike a plain [`Connection`] it cannot move to another thread, because it shares its source through an [`Rc`].
pub struct ReadOnlyConnection {
    connection: Connection,
    source: PhantomData<Rc<dyn DataSource>>,
}

impl ReadOnlyConnection {
    pub fn open(source: Rc<dyn DataSource>) -> rusqlite::Result<Self> {
        static REGISTRATION: Once = Once::new();
        REGISTRATION.call_once(register_file_system);
        SOURCE_TO_OPEN.set(Some(source));
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let connection = Connection::open_with_flags_and_vfs("source", flags, FILE_SYSTEM_NAME);
        SOURCE_TO_OPEN.set(None);
        Ok(Self { connection: connection?, source: PhantomData })
    }
}

impl Deref for ReadOnlyConnection {
    type Target = Connection;

    fn deref(&self) -> &Connection {
        &self.connection
    }
}

/// If this fails, SQLite reports the missing file system when a database is opened.
#[allow(unsafe_code)]
fn register_file_system() {
    // SAFETY: The callbacks and the file layout are the library's own defaults, and there is no shared data. `Once`
    // keeps the name from being registered twice. SQLite is thread-safe natively, and a wasm module has one thread.
    let registration = unsafe { rsqlite_vfs::register_vfs::<FileSystem, FileSystem>(FILE_SYSTEM_NAME, (), false) };
    if let Ok(registration) = registration {
        registration.into_raw();
    }
}
