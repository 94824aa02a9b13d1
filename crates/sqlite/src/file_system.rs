//! A file system for SQLite in which there is one database, which never changes, and nothing else.

use std::{cell::Cell, rc::Rc, time::Duration};

use offlens_readers::DataSource;
use rsqlite_vfs::{
    AccessMode, DeviceCharacteristics, LockLevel, OpenAccess, OpenOptions, OpenRequest, OpenedFile, OsCallback,
    SQLiteIoMethods, SQLiteVfs, SyncOptions, VfsError, VfsErrorCode, VfsFile, VfsResult, VfsStore,
};

use crate::blocks::Blocks;

thread_local! {
    /// SQLite passes only a name to the file system, so the source waits here while its connection is being opened.
    pub static SOURCE_TO_OPEN: Cell<Option<Rc<dyn DataSource>>> = const { Cell::new(None) };
}

fn refuse<T>(code: VfsErrorCode) -> VfsResult<T> {
    Err(VfsError::new(code, "only one database can be read".into()))
}

pub struct FileSystem;

impl SQLiteIoMethods for FileSystem {
    type Store = Self;
}

impl SQLiteVfs<Self> for FileSystem {
    type Os = Self;

    fn os(_: &()) -> &Self {
        &Self
    }
}

/// Reading waits for no lock, and needs neither chance nor the time.
impl OsCallback for FileSystem {
    fn sleep(&self, _: Duration) {}

    fn random(&self, _: &mut [u8]) -> usize {
        0
    }

    fn epoch_timestamp_in_ms(&self) -> VfsResult<i64> {
        refuse(VfsErrorCode::Error)
    }
}

impl VfsStore for FileSystem {
    type File = Blocks;
    type AppData = ();

    fn open_file(_: &(), _: OpenRequest) -> VfsResult<OpenedFile<Blocks>> {
        match SOURCE_TO_OPEN.take() {
            Some(source) => Ok(OpenedFile { file: Blocks::new(source), access: OpenAccess::ReadOnly }),
            None => refuse(VfsErrorCode::CantOpen),
        }
    }

    fn close_file(_: &(), _: Option<&str>, _: Blocks, _: OpenOptions) -> VfsResult<()> {
        Ok(())
    }

    fn access(_: &(), _: &str, _: AccessMode) -> VfsResult<bool> {
        Ok(false)
    }

    fn full_pathname(_: &(), name: &str) -> VfsResult<String> {
        Ok(name.into())
    }

    fn delete_file(_: &(), _: &str, _: bool) -> VfsResult<()> {
        refuse(VfsErrorCode::ReadOnly)
    }
}

impl VfsFile for Blocks {
    /// SQLite then takes no locks, and looks for no journal.
    fn device_characteristics(&self) -> DeviceCharacteristics {
        DeviceCharacteristics::IMMUTABLE
    }

    fn read(&mut self, buffer: &mut [u8], offset: u64) -> VfsResult<usize> {
        self.read_at(offset, buffer).map_err(|error| VfsError::new(VfsErrorCode::IoRead, error.to_string().into()))
    }

    fn size(&self) -> VfsResult<u64> {
        self.source_size().map_err(|error| VfsError::new(VfsErrorCode::IoStat, error.to_string().into()))
    }

    fn write(&mut self, _: &[u8], _: u64) -> VfsResult<()> {
        refuse(VfsErrorCode::ReadOnly)
    }

    fn truncate(&mut self, _: u64) -> VfsResult<()> {
        refuse(VfsErrorCode::ReadOnly)
    }

    fn sync(&mut self, _: SyncOptions) -> VfsResult<()> {
        Ok(())
    }

    fn lock(&mut self, _: LockLevel) -> VfsResult<()> {
        Ok(())
    }

    fn unlock(&mut self, _: LockLevel) -> VfsResult<()> {
        Ok(())
    }

    fn check_reserved_lock(&self) -> VfsResult<bool> {
        Ok(false)
    }
}
