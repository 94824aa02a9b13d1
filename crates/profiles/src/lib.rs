//! Opens the files that profilers write, beside all that `offlens-readers` reads. Nothing here judges performance.
//!
//! Each module of `importers/` knows one kind of file. Those that hold a timeline give its events, in any order, to a
//! [`trace::Trace`], which puts them in order, sums them and accounts for the GPU's idle time.

mod environment;
mod importers;
pub mod trace;

use offlens_model::Profile;
use offlens_readers::{ReadError, StreamImport};

pub use self::{environment::RankInEnvironment, importers::IMPORTERS};

/// Reads an input of any kind that is all in memory.
pub fn read(name: &str, bytes: &[u8]) -> Result<Profile, ReadError> {
    let mut import = StreamImport::with_importers(IMPORTERS, name);
    import.feed(bytes)?;
    import.finish()
}
